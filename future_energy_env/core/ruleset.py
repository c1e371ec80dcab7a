"""What a game supplies: its compiled engine, and the Python that names and explains it."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from future_energy_env.compiled import EVENT_FIELDS, Code, bit
from future_energy_env.compiled.engine import Engine, engine_for
from future_energy_env.core.balance_hooks import Study
from future_energy_env.core.layouts import ActionLayout, Board, ObservationLayout
from future_energy_env.drawing import Canvas, Choice, Guide
from future_energy_env.io.components import BaseComponents
from future_energy_env.io.per_seat import for_each_seat, per_seat_keys
from future_energy_env.io.schema import Schema, Whole

# An array of exactly one record: the form in which kernels take a position.
PositionArray = NDArray[np.void]


class _Fields:
    def __init__(self, array: PositionArray) -> None:
        vars(self)["_array"] = array

    def __getattr__(self, name: str) -> Any:
        column = self._array[name]
        if column.dtype.names:
            return _Fields(column)
        if column.ndim == 1:
            return column.item()
        vars(self)[name] = column[0]
        return column[0]

    def __setattr__(self, name: str, value: Any) -> None:
        self._array[name] = value


def fields(array: PositionArray) -> Any:
    """The one record of an array, read and set as compiled code does. Scalars are Python's own."""
    return _Fields(array)


def set_of(members: Iterable[int]) -> int:
    """The numbers as a record's field holds a set: one bit for each."""
    return sum(map(bit, set(members)))


def seat_name(player: int) -> str:
    return f"player_{player}"


class BaseOptions(Schema):
    """A game's options. A subclass gives `num_players` its range and default."""

    num_players: Whole

    @classmethod
    def as_first_released(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        """Options stored by the first release, with those added that give its reading of the rules.

        A game overrides this when it corrects a rule, and keeps the old reading as an option.
        """
        return dict(options)


class RawEvent(NamedTuple):
    """What compiled code passed to `note`."""

    kind: int
    player: int
    other: int
    subject: int
    amount: int


class Ruleset(ABC):
    """One variant of a game: its options and components, turned into a `rules` record.

    A `viewer` is a seat, or None for a spectator. What is returned for one must hold nothing that
    is hidden from it.
    """

    name: ClassVar[str]
    version: ClassVar[int] = 0
    title: ClassVar[str]
    player_counts: ClassVar[range]
    options_schema: ClassVar[type[BaseOptions]]
    components_schema: ClassVar[type[BaseComponents]]
    component_file: ClassVar[Path]
    # Holds all compiled sources: `Rules`, `Position` and what `templates/entry_points.py` calls.
    engine_package: ClassVar[ModuleType]
    observation_layout: ClassVar[ObservationLayout]
    action_layout: ClassVar[ActionLayout]
    event_kinds: ClassVar[type[Code]]  # begins with DECISION
    chance_events: ClassVar[frozenset[int]]  # the kinds that may show a card or a die
    # True gives the game a `parallel_env`; `envs/parallel.py` lists what the game then promises.
    simultaneous: ClassVar[bool] = False

    def __init__(self, options: BaseOptions, components: BaseComponents) -> None:
        self.options = options
        self.components = components

    @classmethod
    def game_id(cls) -> str:
        return f"{cls.name}_v{cls.version}"

    @classmethod
    def engine(cls) -> Engine:
        return engine_for(cls.game_id(), cls.engine_package)

    @functools.cached_property
    def rules(self) -> NDArray[np.void]:
        rules = np.zeros(1, self.engine().rules_dtype)
        rules["num_players"] = seats = self.options.num_players
        per_seat = per_seat_keys(self.components_schema)
        for table in rules.dtype.names or ():
            for key in rules.dtype[table].names or ():
                numbers = getattr(getattr(self.components, table), key)
                if (table, key) in per_seat:
                    numbers = for_each_seat(f"{table}.{key}", numbers, seats)
                rules[table][key].flat[: np.size(numbers)] = np.ravel(numbers)
        self.fill_rules(fields(rules))
        rules.flags.writeable = False
        return rules

    @abstractmethod
    def fill_rules(self, rules: Any) -> None:
        """Fill in the rest of the `Rules` record, or raise `OptionError` if options do not fit."""

    @abstractmethod
    def board(self) -> Board: ...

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
    def redraw_unseen(self, position: PositionArray, seed: int) -> None:
        """Draw afresh the cards and dice to come. Unlike `resample`, it keeps each seat's secrets.

        Raises `OptionError` if the options have fixed them.
        """

    @abstractmethod
    def rules_text(self) -> str:
        """The rules with this variant's numbers, for a reader who has only `render_text`."""

    def table_notes(self, position: PositionArray, viewer: int | None) -> list[str]:
        """Lines with what the viewer may know, but `render_text` leaves out."""
        return []

    @abstractmethod
    def prompt(self, position: PositionArray) -> str:
        """What the player to move is asked, as in "choose where the crew goes"."""

    @abstractmethod
    def why_illegal(self, position: PositionArray, action: int) -> str:
        """Why an action that the mask leaves out cannot be played."""

    @abstractmethod
    def describe_event(self, event: RawEvent) -> str:
        """The event as a sentence, or "" to leave it out of the history."""

    @abstractmethod
    def visible_events(
        self, events: Sequence[RawEvent], position: PositionArray, viewer: int | None
    ) -> Sequence[RawEvent]:
        """The game's events so far, less what the viewer may not know yet."""

    @abstractmethod
    def save_position(self, position: PositionArray) -> dict[str, Any]:
        """All of the position but its streams, as JSON data in names."""

    @abstractmethod
    def load_position(self, data: Any, position: PositionArray) -> None:
        """Fill in a zeroed record, or raise `DataError` for anything the engine could trip on."""

    @abstractmethod
    def visible_position(self, position: PositionArray, viewer: int | None) -> dict[str, Any]: ...

    @abstractmethod
    def render_text(self, position: PositionArray, viewer: int | None) -> str: ...

    @abstractmethod
    def draw(self, canvas: Canvas, position: PositionArray, viewer: int | None) -> None:
        """Draw the table, and declare each part that `choices` names for the seat to move."""

    @abstractmethod
    def choices(self, position: PositionArray, actions: Sequence[int]) -> list[Choice]:
        """These legal actions, in the same order, as a person is offered them."""

    @abstractmethod
    def score_items(self, position: PositionArray) -> list[dict[str, int]]:
        """Each seat's `points`, split by source, with the same keys in every position."""

    @abstractmethod
    def end_cause(self, position: PositionArray) -> str:
        """Why a finished game ended."""

    def solo_rating(self, score: float) -> str | None:
        """What the game calls a solo player with this score, if it has such a table."""
        return None

    def guide(self) -> Guide:
        """What the table and replays explain: icons, the log, final scoring and tie-breaks."""
        return Guide()

    def foresee(self, position: PositionArray, action: int) -> list[RawEvent]:
        """The first events that a legal action would cause, secret ones too. Nothing changes."""
        log = np.empty((4 * (1 + position.dtype["events"].shape[0]), EVENT_FIELDS), np.int32)
        logged, _, _ = self.engine().kernels.apply_one(self.rules, position.copy(), action, log)
        return [RawEvent(*row) for row in log[: max(logged, 0)].tolist()]

    def study(self) -> Study:
        """What tournaments and balance experiments watch, beyond scores and kinds of action."""
        return Study()
