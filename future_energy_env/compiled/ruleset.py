"""`CompiledRuleset`: the `Ruleset` of a game whose rules are compiled, and access to records."""

import functools
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from types import ModuleType
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from future_energy_env.compiled import BasePosition, BaseRules, bit, rule
from future_energy_env.compiled.backend import CompiledBackend
from future_energy_env.compiled.backend import PositionArray as PositionArray
from future_energy_env.compiled.engine import Engine, engine_for
from future_energy_env.compiled.jit.declare import INTERPRETED
from future_energy_env.core.backend import DECISION, RawEvent, unpacked
from future_energy_env.core.layouts import to_bytes
from future_energy_env.core.ruleset import Ruleset
from future_energy_env.io.components import BaseComponents
from future_energy_env.io.per_seat import for_each_seat, per_seat_keys

MAX_TOTAL = 100_000_000  # of a seat's money or points in a saved position


class _OnlyMoves(IntEnum):
    DECISION = DECISION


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
    """An array's one record, with its fields as attributes, as compiled code reads and sets them.

    Scalar fields are read as Python's own numbers.
    """
    return _Fields(array)


def set_of(members: Iterable[int]) -> int:
    """The numbers as a bit set, which is how a record holds a set."""
    return sum(map(bit, set(members)))


@rule
def open_points(rules: BaseRules, state: BasePosition, player: int) -> float:
    """The default for `BalanceHooks.standing`."""
    return state.points[player]


@rule
def no_cards(rules: BaseRules, state: BasePosition, deck: int, player: int) -> int:
    """The default for `BalanceHooks.cards_for`."""
    return 0


class CompiledRuleset(Ruleset):
    """Turns a variant's options and components into the `Rules` record that its engine reads."""

    components_schema: ClassVar[type[BaseComponents]] = BaseComponents  # without a component file
    event_kinds: ClassVar[type[IntEnum]] = _OnlyMoves
    # Holds all compiled sources: `Rules`, `Position` and what `templates/entry_points.py` calls.
    engine_package: ClassVar[ModuleType]
    # For `greedy` and `mcts`, as `future_energy_agents.greedy` describes it. That package has the
    # built-in games' own.
    heuristic: ClassVar[ModuleType | None] = None
    # If `Position` has a field `phase`, the name of each of its values. With a `currency`, it has
    # a field `money`.
    phases: ClassVar[tuple[str, ...]] = ()
    # For a faster compact batch: whether `observe` keeps to what `jit/quantised.py` supports. Then
    # `Rules` has `blank_observation` for `copy_blank`, and `blank_bytes`, which is filled from it.
    writes_bytes: ClassVar[bool] = False

    @classmethod
    def engine(cls) -> Engine:
        return engine_for(cls.game_id(), cls.engine_package)

    def make_backend(self) -> CompiledBackend:
        return CompiledBackend(
            self.engine(),
            self.rules,
            num_actions=self.action_layout.size,
            observation_size=self.observation_layout.size,
            max_score=self.max_score(),
            writes_bytes=self.writes_bytes and not INTERPRETED,
            save_position=self.save_position,
            load_position=self.load_position,
        )

    @functools.cached_property
    def rules(self) -> NDArray[np.void]:
        """The `Rules` record. Each of its tables is filled from the components of that name."""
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
        if self.writes_bytes:
            rules["blank_bytes"] = to_bytes(rules["blank_observation"])
        rules.flags.writeable = False
        return rules

    def standings(self, position: PositionArray) -> Sequence[float]:
        rules, state = fields(self.rules), fields(position)
        return [float(self._standing(rules, state, seat)) for seat in range(rules.num_players)]

    @functools.cached_property
    def _standing(self) -> Callable[[Any, Any, int], float]:
        return self.balance_hooks().standing or open_points

    @abstractmethod
    def fill_rules(self, rules: Any) -> None:
        """Fill in the rest of the `Rules` record, or raise `OptionError` if options do not fit."""

    @abstractmethod
    def load_position(self, data: Any, position: PositionArray) -> None:
        """Fill in a zeroed record, or raise `DataError` for anything the engine could trip on."""

    def phase(self, position: PositionArray) -> str:
        return self.phases[position["phase"].item()] if self.phases else super().phase(position)

    def money(self, position: PositionArray) -> list[int]:
        if not self.currency:
            return super().money(position)
        money: list[int] = position["money"].tolist()[0][: self.options.num_players]
        return money

    def adjust(self, position: PositionArray, seat: int, money: int, points: int) -> None:
        position["points"][0, seat] += points
        if money:
            position["money"][0, seat] += money

    def with_adjusted_points(self, data: dict[str, Any], position: PositionArray) -> dict[str, Any]:
        """A position as JSON data, with "adjusted_points" for each of its players who has any."""
        for seat, player in enumerate(data["players"]):
            if points := self.adjusted_points(position, seat):
                player["adjusted_points"] = points
        return data

    def foresee(self, position: PositionArray, action: int) -> list[RawEvent]:
        """What an action and the forced moves after it would cause, secrets included."""
        self.backend.play(self.backend.copy(position), action, log := bytearray())
        return list(unpacked(log))
