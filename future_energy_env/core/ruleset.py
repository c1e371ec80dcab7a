"""`Ruleset`: all that a game supplies. Its `Backend` plays, and the rest names and explains."""

import functools
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from pathlib import Path
from typing import Any, ClassVar

from future_energy_env.core.backend import DECISION, NOBODY, Backend, Position, RawEvent
from future_energy_env.core.balance_hooks import BalanceHooks
from future_energy_env.core.inventory import Inventory
from future_energy_env.core.layouts import ActionLayout, Board, ObservationLayout
from future_energy_env.core.user_rules.code import CodeText, RuleCode
from future_energy_env.drawing import Canvas, Choice, Guide
from future_energy_env.drawing.scoreboard import draw_scoreboard
from future_energy_env.io.components import BaseComponents
from future_energy_env.io.errors import OptionError
from future_energy_env.io.schema import Schema, Whole


def seat_name(player: int) -> str:
    return f"player_{player}"


class BaseOptions(Schema):
    """A game's options. A subclass gives `num_players` its range and default."""

    num_players: Whole


class Ruleset(ABC):
    """One variant of a game: the game with its options and components fixed.

    A `viewer` is a seat, or None for a spectator. What is returned for a viewer must hold nothing
    that is hidden from them. A compiled game subclasses `CompiledRuleset`. Whatever is only for
    show, such as words and pictures, has a plain default.
    """

    name: ClassVar[str]
    version: ClassVar[int] = 0
    title: ClassVar[str]
    player_counts: ClassVar[Sequence[int]]  # in rising order
    options_schema: ClassVar[type[BaseOptions]]
    components_schema: ClassVar[type[BaseComponents]]
    component_file: ClassVar[Path | None] = None
    # For `components check`: what some components hold, given them and the shipped ones.
    take_inventory: ClassVar[Callable[..., Inventory] | None] = None
    # For `generate_components`: other boards and cards, given the shipped ones and a generator.
    draw_stand_ins: ClassVar[Callable[..., dict[str, Any]] | None] = None
    observation_layout: ClassVar[ObservationLayout]
    action_layout: ClassVar[ActionLayout]
    event_kinds: ClassVar[type[IntEnum]]  # numbered from 0, which is DECISION
    chance_events: ClassVar[frozenset[int]]  # the kinds that may show a card or a die
    # True gives the game a `parallel_env`; `envs/parallel.py` lists what the game then promises.
    simultaneous: ClassVar[bool] = False
    currency: ClassVar[str] = ""  # how a sum of money is written, as "€{}", if the game has any
    # For a house rule that changes who sits where: the dotted keys of `visible_position` that name
    # a seat, and those of the lists with an entry for each seat. "*" stands for any key or index.
    seat_keys: ClassVar[tuple[str, ...]] = ("to_move",)
    keys_by_seat: ClassVar[tuple[str, ...]] = ("scores",)
    code: RuleCode | None = None  # the user's own game or house rule, if it has one

    def __init__(self, options: BaseOptions, components: BaseComponents) -> None:
        self.options = options
        self.components = components

    @classmethod
    def game_id(cls) -> str:
        """A user's own game has its code with it, so that `load_game` finds it by this."""
        name = f"{cls.name}_v{cls.version}"
        return name if cls.code is None else CodeText(name, cls.code)

    @functools.cached_property
    def backend(self) -> Backend:
        return self.make_backend()

    @abstractmethod
    def make_backend(self) -> Backend:
        """The rules of this variant. Raises `OptionError` if the options do not fit together."""

    def options_in_force(self) -> dict[str, Any]:
        """For the rule vector: the value of each option that was left to follow from others."""
        return {}

    def board(self) -> Board:
        """The sites and links, in the order of the observation's rows."""
        return Board((), ())

    @abstractmethod
    def action_names(self) -> Sequence[str]:
        """A different name for every action id, those that this variant never uses included."""

    def other_action_names(self) -> Mapping[str, int]:
        """Further names that `parse_action` accepts, such as a link's with its ends swapped."""
        return {}

    @abstractmethod
    def max_score(self) -> int:
        """An upper bound on any score, which is what a forfeit costs under `reward="margin"`."""

    @abstractmethod
    def max_decisions(self) -> int:
        """An upper bound on the length of any game."""

    @abstractmethod
    def redraw_unseen(self, position: Position, seed: int) -> None:
        """Draw future cards and dice again. Unlike `resample`, this keeps each seat's secrets.

        Raises `OptionError` if the options have fixed them.
        """

    def rules_text(self) -> str:
        """The rules with this variant's numbers, for a reader who has only `render_text`."""
        options = ", ".join(f"{key}={value}" for key, value in self.options)
        about = inspect.cleandoc(type(self).__doc__ or "")
        return "\n\n".join(filter(None, [self.title, about, f"Options: {options}"]))

    def table_notes(self, position: Position, viewer: int | None) -> list[str]:
        """Lines with what the viewer may know, but `render_text` leaves out."""
        return []

    def prompt(self, position: Position) -> str:
        """What the player to move is asked, as in "choose where the crew goes"."""
        return "choose a move"

    def why_illegal(self, position: Position, action: int) -> str:
        """Why an action that the mask leaves out cannot be played."""
        return "the rules do not allow it now"

    def describe_event(self, event: RawEvent) -> str:
        """The event as a sentence, or "" to leave it out of the history."""
        if event.kind != DECISION:
            return ""
        return f"{seat_name(event.player)}: {self.action_names()[event.subject]}"

    @abstractmethod
    def visible_events(
        self, events: Sequence[RawEvent], position: Position, viewer: int | None
    ) -> Sequence[RawEvent]:
        """The game's events so far, less what the viewer may not know yet."""

    @abstractmethod
    def save_position(self, position: Position) -> dict[str, Any]:
        """The whole position except its random streams, as JSON data in names."""

    def visible_position(self, position: Position, viewer: int | None) -> dict[str, Any]:
        """What the viewer may know of the position, as JSON data in names."""
        backend, mover = self.backend, self.backend.player(position)
        return {
            "round": backend.round(position),
            "to_move": None if mover == NOBODY else mover,
            "scores": backend.scores(position),
        }

    def render_text(self, position: Position, viewer: int | None) -> str:
        """The table as text."""
        backend, mover = self.backend, self.backend.player(position)
        scores = ", ".join(f"{seat_name(s)} {n}" for s, n in enumerate(backend.scores(position)))
        status = "the game is over" if mover == NOBODY else f"{seat_name(mover)} to move"
        return f"Round {backend.round(position)}, {status}. Points: {scores}"

    def draw(self, canvas: Canvas, position: Position, viewer: int | None) -> None:
        """Draw the table, and declare each part that `choices` names for the seat to move."""
        box = draw_scoreboard(canvas, self.backend.scores(position), self.backend.player(position))
        canvas.block(box, self.render_text(position, viewer))

    def choices(self, position: Position, actions: Sequence[int]) -> list[Choice]:
        """These legal actions, in the same order, as a person is offered them."""
        names = self.action_names()
        return [Choice(action, names[action]) for action in actions]

    def score_items(self, position: Position) -> list[dict[str, int]]:
        """Each seat's score, split by source, with the same keys in every position."""
        return [{"points": score} for score in self.backend.scores(position)]

    def standings(self, position: Position) -> Sequence[float]:
        """How each seat is doing during play, secrets included. Reports say who leads by it."""
        return self.backend.scores(position)

    def end_cause(self, position: Position) -> str:
        """Why a finished game ended."""
        return "finished"

    def phase(self, position: Position) -> str:
        """What is being decided, in a word, for `State.phase`."""
        return "play"

    def turn(self, position: Position) -> int | None:
        """Whose turn it is, if another seat can be asked out of turn."""
        return None

    def money(self, position: Position) -> list[int]:
        raise OptionError(f"{self.title} has no money")

    def committed_money(self, position: Position, seat: int) -> int:
        """What the seat needs for something that it has begun, so that `adjust` may not take it."""
        return 0

    def adjust(self, position: Position, seat: int, money: int, points: int) -> None:
        """Add to a seat's money and points. `State.adjust` has checked both amounts."""
        raise OptionError(f"{self.title} has no adjust; change its position in its own rules")

    def adjusted_points(self, position: Position, seat: int) -> int:
        """The sum of the points from `adjust`, which `score_items` leaves out."""
        return 0

    def solo_rating(self, score: float) -> str | None:
        """What the game calls a solo player with this score, if it has such a table."""
        return None

    def guide(self) -> Guide:
        """What the table and replays explain: icons, the log, final scoring and tie-breaks."""
        return Guide()

    def balance_hooks(self) -> BalanceHooks:
        """What tournaments and balance experiments watch, beyond scores and kinds of action."""
        return BalanceHooks()
