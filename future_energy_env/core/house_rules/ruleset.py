"""`HouseRuleset`: a game under a house rule, presented to every tool as one game."""

import dataclasses
import functools
import inspect
import json
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator

from future_energy_env.core.backend import DECISION, NOBODY, RawEvent
from future_energy_env.core.balance_hooks import BalanceHooks, EventCount
from future_energy_env.core.game import Game
from future_energy_env.core.history import SharedEvent
from future_energy_env.core.house_rules.backend import HouseBackend
from future_energy_env.core.house_rules.guide import HouseGuide
from future_energy_env.core.house_rules.position import HousePosition, next_stream
from future_energy_env.core.house_rules.rule import (
    HOUSE_RULE,
    LOOKAHEAD,
    Additions,
    HouseRule,
    defined,
)
from future_energy_env.core.house_rules.seating import by_player, renamed, renumber, seat_of
from future_energy_env.core.layouts import Board
from future_energy_env.core.ruleset import BaseOptions, Ruleset, seat_name
from future_energy_env.core.state import ADJUSTMENTS
from future_energy_env.core.user_rules import values
from future_energy_env.core.user_rules.code import RuleCode
from future_energy_env.drawing import Canvas, Choice, Guide, RuleSection
from future_energy_env.io.checks import as_whole
from future_energy_env.io.components import BaseComponents
from future_energy_env.io.errors import OptionError, RuleError
from future_energy_env.io.schema import Whole, fold

ANSWERS_TITLE = "House rule's answers"  # their count in a balance run

_MOST_ACTIONS = 10_000
_Lookahead = Annotated[
    Whole | None, BeforeValidator(lambda given: None if fold(str(given)) == "none" else given)
]
_INHERITED = (
    *("name", "version", "title", "player_counts", "components_schema", "component_file"),
    *("event_kinds", "currency"),
)


def rule_options(code: RuleCode) -> dict[str, tuple[Any, Any]]:
    """The type and default of each: the annotated fields, and `lookahead` unless it is computed."""
    rule: Any = code.kind
    is_option = rule.actions and (rule.lookahead is None or type(rule.lookahead) is int)
    return code.fields | ({LOOKAHEAD: (_Lookahead, rule.lookahead)} if is_option else {})


@functools.lru_cache(maxsize=64)
def under_house_rule(game: type[Ruleset], code: RuleCode) -> type["HouseRuleset"]:
    """The class of that game under that rule. Its options are the game's and the rule's."""
    more = {name: field for name, field in rule_options(code).items() if name not in code.fields}
    attributes = {name: getattr(game, name) for name in _INHERITED} | {
        "plain_class": game,
        "code": code,
        "options_schema": code.options_schema(game.options_schema, house_rule=(Any, None), **more),
        "chance_events": game.chance_events | {SharedEvent.ROLL},
    }
    return type(f"{game.__name__}{code.kind.__name__}", (HouseRuleset,), attributes)


class HouseRuleset(Ruleset):
    """Made by `under_house_rule`. It asks the plain game, and adds what the rule has to say.

    Attributes:
        plain: The game without the rule.
        rule: The user's object.
        additions: Its actions and the number of its features.
    """

    plain_class: ClassVar[type[Ruleset]]
    code: RuleCode

    def __init__(self, options: BaseOptions, components: BaseComponents) -> None:
        super().__init__(options, components)
        schema, given = self.plain_class.options_schema, dict(options)
        shared = {key: given[key] for key in schema.model_fields}
        checked = schema.model_construct(options.model_fields_set & shared.keys(), **shared)
        self.plain = Game(self.plain_class(checked, components))
        self._game = self.plain.ruleset
        if not hasattr(self.plain.backend, "decide"):
            raise OptionError(f"a house rule needs a compiled game; change {self.title} itself")
        own = {key: given[key] for key in rule_options(self.code)}
        self.rule: HouseRule = self.code.instance({**own, "num_players": options.num_players})
        self._check_rule()
        self._own_options = options.model_dump(mode="json", include=set(own))
        self._backend = HouseBackend(
            self.plain, self.rule, self.code, json.dumps(self._own_options)
        )
        self._has_secrets = bool(defined(self.rule, "resample"))
        self._may_interrupt = bool(defined(self.rule, "question") or defined(self.rule, "allow"))
        self._names = self._backend.names
        self.additions = Additions(tuple(self.rule.actions), self._backend.num_features)
        layouts = self.additions.extend(self._game.observation_layout, self._game.action_layout)
        vars(self).update(observation_layout=layouts[0], action_layout=layouts[1])

    @classmethod
    def game_id(cls) -> str:
        return cls.plain_class.game_id()

    def _check_rule(self) -> None:
        rule, taken = self.rule, set(map(fold, self._game.action_names()))

        def refuse(problem: str) -> RuleError:
            return RuleError(f"{self.code.title}: {problem}")

        if not isinstance(rule.actions, tuple | list) or len(rule.actions) > _MOST_ACTIONS:
            raise refuse(f"actions must be a tuple of at most {_MOST_ACTIONS} names")
        for name in rule.actions:
            if not (isinstance(name, str) and name.isprintable() and name.strip()):
                raise refuse(f"actions: {name!r:.60} is no name")
            if fold(name) in taken:
                raise refuse(f"actions: there is already one called {name!r}")
            taken.add(fold(name))
        if rule.lookahead is not None and (as_whole(rule.lookahead) or 0) < 1:
            raise refuse(f"lookahead must be None or at least 1, not {rule.lookahead!r:.60}")
        if getattr(self.options, LOOKAHEAD, rule.lookahead) != rule.lookahead:
            raise refuse("lookahead is an option, so set it in the class and not in __init__")
        if (as_whole(rule.max_moves) or 0) < 1:
            raise refuse(f"max_moves must be at least 1, not {rule.max_moves!r:.60}")

    def make_backend(self) -> HouseBackend:
        return self._backend

    def options_in_force(self) -> dict[str, Any]:
        return self._game.options_in_force()

    def board(self) -> Board:
        return self._game.board()

    def action_names(self) -> Sequence[str]:
        return self._names

    def other_action_names(self) -> Mapping[str, int]:
        return self._game.other_action_names()

    def max_score(self) -> int:
        return self._game.max_score()

    def max_decisions(self) -> int:
        return self._game.max_decisions() + 2 * self.rule.max_moves

    def redraw_unseen(self, position: HousePosition, seed: int) -> None:
        self._game.redraw_unseen(position.table, seed)
        position.stream = next_stream(seed)

    # Words.

    def rules_text(self) -> str:
        return "\n".join([self._game.rules_text(), "", *self._section()]).rstrip()

    def _section(self) -> RuleSection:
        about = inspect.cleandoc(type(self.rule).__doc__ or "")
        options = ", ".join(f"{key}={self._own_options[key]}" for key in self.code.fields)
        heading = f"House rule: {self.code.kind.__name__}" + f" ({options})" * bool(options)
        return RuleSection(heading, about)

    def _text(self, position: HousePosition, seat: int | None) -> str:
        return renamed(position, str(self._backend.read(position, self.rule.text, seat) or ""))

    def table_notes(self, position: HousePosition, viewer: int | None) -> list[str]:
        notes = self._game.table_notes(position.table, seat_of(position, viewer))
        return [renamed(position, note) for note in notes]

    def prompt(self, position: HousePosition) -> str:
        asked = renamed(position, self._game.prompt(position.table))
        asked = "answer for the house rule" if position.is_question else asked
        text = self._text(position, position.seat) if position.seat != NOBODY else ""
        return f"{asked} ({text})" if text else asked

    def why_illegal(self, position: HousePosition, action: int) -> str:
        if position.is_question:
            return "the house rule asks for one of its answers"
        if action >= self.plain.num_actions:
            return "the house rule is not asking anything"
        if action in self.plain.backend.legal(position.table):
            return "the house rule forbids it"
        return renamed(position, self._game.why_illegal(position.table, action))

    def _is_answer(self, event: RawEvent) -> bool:
        return event.kind == DECISION and event.subject >= self.plain.num_actions

    def describe_event(self, event: RawEvent) -> str:
        if self._is_answer(event):
            return f'{seat_name(event.player)} answers "{self._names[event.subject]}"'
        return self._game.describe_event(event)

    def visible_events(
        self, events: Sequence[RawEvent], position: HousePosition, viewer: int | None
    ) -> Sequence[RawEvent]:
        # Both the events and the viewer go by player, which is all that the game compares.
        seen = self._game.visible_events(events, position.table, viewer)
        if not self._has_secrets:
            return seen
        return [event for event in seen if event.player == viewer or not self._is_answer(event)]

    def save_position(self, position: HousePosition) -> dict[str, Any]:
        saved: dict[str, Any] = self._backend.save(position)["position"]
        del saved[HOUSE_RULE]["stream"]
        return saved

    def visible_position(self, position: HousePosition, viewer: int | None) -> dict[str, Any]:
        seen = self._game.visible_position(position.table, seat := seat_of(position, viewer))
        renumber(position, self._game, seen)
        memory = None if self._has_secrets else values.to_json(position.memory, self.code.classes)
        seen[HOUSE_RULE] = {
            "asks": self._backend.player(position) if position.is_question else None,
            "seating": list(position.players),
            "memory": memory,
            "text": self._text(position, seat),
        }
        return seen

    def render_text(self, position: HousePosition, viewer: int | None) -> str:
        seat = seat_of(position, viewer)
        lines = [renamed(position, self._game.render_text(position.table, seat))]
        if text := self._text(position, seat):
            lines.append(f"House rule: {text}")
        elif position.memory and not self._has_secrets:
            lines.append(f"House rule: {position.memory}")
        if position.is_question:
            lines.append(
                f"First {seat_name(self._backend.player(position))} answers for the house rule."
            )
        return "\n".join(lines)

    # Pictures.

    def draw(self, canvas: Canvas, position: HousePosition, viewer: int | None) -> None:
        with canvas.seated(position.players):
            self._game.draw(canvas, position.table, seat_of(position, viewer))
        canvas.status = renamed(position, canvas.status)
        if position.is_question:
            canvas.status = "is to answer for the house rule"
        if position.seat != NOBODY and (text := self._text(position, seat_of(position, viewer))):
            canvas.status += f" ({text})"

    def choices(self, position: HousePosition, actions: Sequence[int]) -> list[Choice]:
        if position.is_question:
            names = (self._names[action] for action in actions)
            return [
                Choice(a, name[0].upper() + name[1:])
                for a, name in zip(actions, names, strict=True)
            ]
        say = functools.partial(renamed, position)
        return [
            each._replace(label=say(each.label), detail=say(each.detail), warning=say(each.warning))
            for each in self._game.choices(position.table, actions)
        ]

    def guide(self) -> Guide:
        return HouseGuide(
            self._game.guide(), self._section(), self.plain.num_actions, self._may_interrupt
        )

    # Money and points.

    def phase(self, position: HousePosition) -> str:
        return HOUSE_RULE if position.is_question else self._game.phase(position.table)

    def turn(self, position: HousePosition) -> int | None:
        seat = self._game.turn(position.table)
        return position.players[self.plain.backend.player(position.table) if seat is None else seat]

    def money(self, position: HousePosition) -> list[int]:
        return by_player(position, self._game.money(position.table))

    def committed_money(self, position: HousePosition, seat: int) -> int:
        return self._game.committed_money(position.table, position.players.index(seat))

    def adjust(self, position: HousePosition, seat: int, money: int, points: int) -> None:
        self._game.adjust(position.table, position.players.index(seat), money, points)

    def score_items(self, position: HousePosition) -> list[dict[str, int]]:
        table = position.table
        items = [
            own | {ADJUSTMENTS: self._game.adjusted_points(table, seat)}
            for seat, own in enumerate(self._game.score_items(table))
        ]
        return by_player(position, items)

    def standings(self, position: HousePosition) -> Sequence[float]:
        return by_player(position, self._game.standings(position.table))

    def end_cause(self, position: HousePosition) -> str:
        return self._game.end_cause(position.table)

    def solo_rating(self, score: float) -> str | None:
        return self._game.solo_rating(score)

    def balance_hooks(self) -> BalanceHooks:
        hooks = self._game.balance_hooks()
        answers = EventCount(ANSWERS_TITLE, DECISION, self.rule.actions, self.plain.num_actions)
        # Such a rule may leave no way to refuse an offer at the move that accepted it.
        unrefusable = [dataclasses.replace(offer, refusal=None) for offer in hooks.offers]
        return dataclasses.replace(
            hooks,
            uses=[*hooks.uses, answers] if self.rule.actions else hooks.uses,
            offers=unrefusable if self._may_interrupt else hooks.offers,
        )


def without_house_rule(game: Game) -> Game:
    """The game itself, if it has none."""
    return game.ruleset.plain if isinstance(game.ruleset, HouseRuleset) else game


def additions_of(game: Game) -> Additions:
    return game.ruleset.additions if isinstance(game.ruleset, HouseRuleset) else Additions()
