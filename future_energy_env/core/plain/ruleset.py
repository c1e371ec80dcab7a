"""`PlainRuleset`: the names, layouts and words of a `GameRules`, made from the little it states."""

import functools
import inspect
import itertools
import json
import re
from collections.abc import Sequence
from enum import IntEnum
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator

from future_energy_env.core.backend import DECISION, NOBODY, NONE, RawEvent
from future_energy_env.core.balance_hooks import BalanceHooks, EventCount, Intervention
from future_energy_env.core.layouts import ActionGroup, ActionLayout, Block, ObservationLayout
from future_energy_env.core.plain.backend import CHANCE, PlainBackend, PlainPosition, stream_of
from future_energy_env.core.plain.checks import QUICK, Checker, Findings
from future_energy_env.core.plain.leaves import leaves_of, spelt
from future_energy_env.core.plain.rules import GameRules, defines
from future_energy_env.core.ruleset import BaseOptions, Ruleset, seat_name
from future_energy_env.core.user_rules import values
from future_energy_env.core.user_rules.code import RuleCode
from future_energy_env.drawing import SEATS, Canvas
from future_energy_env.drawing.scoreboard import draw_scoreboard
from future_energy_env.io.components import BaseComponents
from future_energy_env.io.errors import DataError, RuleError, listing, unknown
from future_energy_env.io.schema import Whole, numbered

_MOST_ACTIONS = 65_535  # a results file keeps each move in two bytes
_MOST_COUNTED = 200  # actions, for reports to count each by itself
_MOST_SHOWN = 120  # numbers of an observation, in place of a text


class EventKind(IntEnum):
    DECISION = DECISION
    CHANCE = CHANCE
    SECRET_MOVE = 2  # what a rival sees in place of the decision


class _Variant:
    """Equal if the backends' rules and options are, so that each variant is checked only once."""

    def __init__(self, backend: PlainBackend) -> None:
        self.backend = backend

    def __hash__(self) -> int:
        return hash(self.backend.identity)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Variant) and other.backend.identity == self.backend.identity


@functools.lru_cache(maxsize=1024)
def _quick_check(variant: _Variant) -> Findings:
    return Checker(variant.backend, QUICK).run()


class PlainRuleset(Ruleset):
    """`plain_ruleset` makes a subclass for each game. Its layouts depend on the options.

    Attributes:
        hidden_actions: The moves that a rival's history does not name.
    """

    components_schema = BaseComponents
    event_kinds = EventKind
    chance_events: ClassVar = frozenset({CHANCE})
    code: RuleCode
    backend: PlainBackend

    def __init__(self, options: BaseOptions, components: BaseComponents) -> None:
        super().__init__(options, components)
        self.backend = backend = PlainBackend(self.code, dict(options))
        self._rules = rules = backend.rules
        try:
            action_of = numbered("action", backend.names)
            declared = [action_of(name, "secret_actions") for name in rules.secret_actions or ()]
        except DataError as error:
            raise RuleError(f"{self.code.title}: {error}") from None
        if len(backend.names) > _MOST_ACTIONS:
            raise RuleError(f"{self.code.title}: at most {_MOST_ACTIONS:,} actions are allowed")
        found = _quick_check(_Variant(backend))
        # One secret move shows that there may be others, which the check has not met.
        self.hidden_actions = frozenset(
            range(len(backend.names)) if found.secret_actions else declared
        )
        backend.has_secret_scores = found.has_secret_scores
        backend.max_score = rules.max_score or 10 * max(10, found.largest_score)
        features = tuple(f"feature_{number}" for number in range(backend.observation_size))
        layout = ObservationLayout(Block("features", 1, features))
        vars(self).update(observation_layout=layout, action_layout=_by_first_word(backend.names))

    def make_backend(self) -> PlainBackend:
        return self.backend

    def action_names(self) -> Sequence[str]:
        return self.backend.names

    def max_score(self) -> int:
        return self.backend.max_score

    def max_decisions(self) -> int:
        return self._rules.max_moves

    def redraw_unseen(self, position: PlainPosition, seed: int) -> None:
        position.stream = stream_of(seed, NONE)

    def describe_event(self, event: RawEvent) -> str:
        if event.kind == EventKind.SECRET_MOVE:
            return f"{seat_name(event.player)} makes a secret move"
        return super().describe_event(event)

    def visible_events(
        self, events: Sequence[RawEvent], position: PlainPosition, viewer: int | None
    ) -> Sequence[RawEvent]:
        return [
            RawEvent(EventKind.SECRET_MOVE, event.player, NOBODY, NONE, 0)
            if event.subject in self.hidden_actions and event.player != viewer
            else event
            for event in events
            if event.kind == DECISION  # whether a move drew from `rng` may tell what it was
        ]

    def save_position(self, position: PlainPosition) -> dict[str, Any]:
        return {spelt(path): leaf for path, leaf in leaves_of(position).items()}

    def visible_position(self, position: PlainPosition, viewer: int | None) -> dict[str, Any]:
        seen = super().visible_position(position, viewer)
        seen["text"] = self.render_text(position, viewer)
        if (seat := self._onlooker(position, viewer)) is not None:
            seen["observation"] = self.backend.observation(position, seat).tolist()
        if not defines(self._rules, "resample"):
            seen["value"] = self._as_data(position)
        return seen

    def _as_data(self, position: PlainPosition) -> Any:
        try:
            return values.to_json(position.value, self.code.classes, keeps_order=False)
        except (RuleError, RecursionError):  # it holds more than plain data
            return self.save_position(position)

    def _onlooker(self, position: PlainPosition, viewer: int | None) -> int | None:
        """The seat through whose eyes the viewer looks. A spectator may use none with secrets."""
        is_open = viewer is None and not defines(self._rules, "resample")
        return max(0, position.player) if is_open else viewer

    def _own_text(self, position: PlainPosition, viewer: int | None) -> str:
        if (seat := self._onlooker(position, viewer)) is None:
            return "This game has secrets, so only a seat sees its table."
        if defines(self._rules, "text"):
            return str(self.backend.ask(position, self._rules.text, seat))
        if defines(self._rules, "resample"):
            seen = self.backend.observation(position, seat).tolist()
            numbers = [f"{number:.3g}" for number in seen[:_MOST_SHOWN]]
            rows = (" ".join(numbers[first : first + 20]) for first in range(0, len(numbers), 20))
            return "\n".join(["Observation:", *rows, *["…"] * (len(seen) > _MOST_SHOWN)])
        data = self._as_data(position)
        parts = data.items() if isinstance(data, dict) else [("position", data)]
        return "\n".join(f"{key}: {json.dumps(part, ensure_ascii=False)}" for key, part in parts)

    def render_text(self, position: PlainPosition, viewer: int | None) -> str:
        return f"{self._own_text(position, viewer)}\n{super().render_text(position, viewer)}"

    def draw(self, canvas: Canvas, position: PlainPosition, viewer: int | None) -> None:
        box = draw_scoreboard(canvas, self.backend.scores(position), position.player)
        seat = self._onlooker(position, viewer)
        if seat is not None and defines(self._rules, "draw"):
            canvas.image(box, self.backend.ask(position, self._rules.draw, seat))
        else:
            canvas.block(box, self._own_text(position, viewer))

    def balance_hooks(self) -> BalanceHooks:
        names = self.backend.names
        is_counted = len(self.action_layout.groups) < len(names) <= _MOST_COUNTED
        gifts = [
            Intervention("gift", name, functools.partial(self._gift, name))
            for name in self._gifts_for(0)
        ]
        uses = [EventCount("Moves", DECISION, names)] * is_counted
        return BalanceHooks(uses=uses, interventions=gifts)

    def _gifts_for(self, seat: int) -> dict[str, dict[str, Any]]:
        try:
            return {str(name): dict(options) for name, options in self._rules.gifts(seat).items()}
        except Exception as error:
            raise self.code.error(error, f"while the gifts of seat {seat} were listed") from error

    def _gift(self, name: str, seat: int) -> dict[str, Any]:
        if name not in (gifts := self._gifts_for(seat)):
            raise RuleError(f"{self.code.title}: gifts has {name!r} for seat 0, but not for {seat}")
        return gifts[name]


def _by_first_word(names: Sequence[str]) -> ActionLayout:
    """A kind for each run of names with one first word, as "take 1" and "take 2" have."""
    runs = [(word, [*run]) for word, run in itertools.groupby(names, lambda name: name.split()[0])]
    words, groups, first = [word for word, _ in runs], [], 0
    for word, run in runs:
        is_one_kind = len(run) > 1 and words.count(word) == 1
        for kind, count in [(word, len(run))] if is_one_kind else [(name, 1) for name in run]:
            groups.append(ActionGroup(kind, first, count, variants=count))
            first += count
    return ActionLayout(groups)


def plain_ruleset(code: RuleCode) -> type[PlainRuleset]:
    """Raises `RuleError` if the class lacks something that every game must state."""
    kind: type[GameRules] = code.kind
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", kind.__name__).lower()
    name, counts = getattr(kind, "name", words.strip("_")), kind.player_counts
    has_resample = kind.resample is not GameRules.resample
    are_counts = isinstance(counts, tuple | list | range) and all(type(n) is int for n in counts)
    for holds, demand in (
        (not inspect.isabstract(kind), f"write {listing(sorted(kind.__abstractmethods__))}"),
        (
            isinstance(name, str) and re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name),
            f"its name must be up to 40 small letters, digits and underscores, not {name!r:.60}",
        ),
        (
            are_counts and counts and min(counts) >= 1 and max(counts) <= len(SEATS),
            f"player_counts must be a tuple of numbers from 1 to {len(SEATS)}, such as (2, 3)",
        ),
        (
            has_resample or kind.perfect_information is True,
            "define resample, which redraws what a seat cannot know; or, if nothing is secret, "
            "set perfect_information = True",
        ),
        (
            not (has_resample and kind.perfect_information),
            "a game of perfect_information has nothing to resample; remove one of the two",
        ),
    ):
        if not holds:
            raise RuleError(f"{code.title}: {demand}")

    def allowed(count: int) -> int:
        if count not in counts:
            raise ValueError(unknown("number of players", count, sorted(counts)))
        return count

    seats = Annotated[Whole, AfterValidator(allowed)], counts[0]
    members = {
        "__doc__": kind.__doc__,
        "name": name,
        "version": kind.version,
        "title": name.replace("_", " ").title(),
        "player_counts": tuple(sorted(set(counts))),
        "options_schema": code.options_schema(BaseOptions, num_players=seats),
        "code": code,
    }
    return type(kind.__name__, (PlainRuleset,), members)
