"""`CompiledBackend`: the interface of `core/backend.py`, over a compiled game's kernels.

Its position is an array of one `Position` record, and many positions are a longer array.
"""

import functools
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from future_energy_env.compiled.engine import Engine
from future_energy_env.compiled.payoffs import Reward
from future_energy_env.compiled.position import EVENT_FIELDS, NUM_STREAMS
from future_energy_env.core.backend import (
    ILLEGAL,
    NOBODY,
    NONE,
    Backend,
    Positions,
    Results,
    Streams,
)
from future_energy_env.core.definition import GameDefinition
from future_energy_env.io.checks import Numbers
from future_energy_env.io.errors import DataError, OptionError
from future_energy_env.io.files import errors_from
from future_energy_env.io.schema import Schema, sized, validate

PositionArray = NDArray[np.void]

_LOGGED_DECISIONS = 4  # how many decisions' events one call of `apply_one` can report
_EVENT_BYTES = 4 * EVENT_FIELDS
_MOST_CACHED = 6 << 20  # bytes of observations that can be expected to stay in the CPU's cache
_REWARD_CODES = {reward.label: int(reward) for reward in Reward}
_FLOAT, _INT, _BOOL = np.dtype(np.float32), np.dtype(np.int32), np.dtype(bool)
_FIRST_ROW = np.zeros(1, np.int64)


class _SavedStreams(Schema):
    streams: Annotated[
        list[Annotated[str, Field(pattern="^[0-9a-fA-F]{1,16}$")]], sized(NUM_STREAMS, NUM_STREAMS)
    ]


class _Buffers(threading.local):
    """Arrays for kernels to write to. Each thread has its own, since kernels release the GIL."""

    def __init__(self, position_dtype: np.dtype[Any], num_actions: int) -> None:
        rows = _LOGGED_DECISIONS * (1 + position_dtype["events"].shape[0])
        events = np.empty((rows, EVENT_FIELDS), np.int32)
        raw = events.data.cast("B")
        # With the bytes of the first n events ready for each n, since slicing takes time.
        self.events = events, [raw[: n * _EVENT_BYTES] for n in range(rows + 1)]
        self.one_decision = events[: rows // _LOGGED_DECISIONS]
        self.actions = np.empty(num_actions, np.int64)


def _kernel(name: str, *, checked: bool = True, takes_rules: bool = True) -> Any:
    """A kernel of `templates/kernels.py` as a method. It loads at first use, and costs no frame.

    Numba's check of the arguments' types can take longer than the kernel. It is skipped only
    where core has made all the arrays itself.
    """

    def load(backend: "CompiledBackend") -> Any:
        unit = backend.engine.kernels
        kernel = getattr(unit if checked else unit.unchecked, name)
        return functools.partial(kernel, backend.rules) if takes_rules else kernel

    return functools.cached_property(load)


class CompiledBackend(Backend):
    """Made by `CompiledRuleset.make_backend`.

    Attributes:
        engine: The game's compiled code, which all its variants share.
        rules: This variant's `Rules` record, in an array of one.
    """

    observe = _kernel("observe_one", checked=False)
    mask = _kernel("mask_one", checked=False, takes_rules=False)
    observe_with_mask = _kernel("observe_with_mask", checked=False)
    resample = _kernel("resample_one", checked=False)
    observe_rows = _kernel("observe_rows")
    mask_rows = _kernel("mask_rows", takes_rules=False)
    first_illegal = _kernel("first_illegal", takes_rules=False)
    deal_rows = _kernel("start_rows")
    resample_rows = _kernel("resample_rows")
    play_rows = _kernel("apply_rows")
    play_and_record = _kernel("record_rows")
    play_randomly = _kernel("play_randomly")
    find_due = _kernel("find_due", takes_rules=False)
    _deal_one = _kernel("deal_one", checked=False)
    _apply_one = _kernel("apply_one", checked=False)
    _list_one = _kernel("list_one", checked=False, takes_rules=False)
    _refresh_one = _kernel("refresh_one", checked=False)
    _result_rows = _kernel("result_rows", checked=False)

    def __init__(
        self,
        engine: Engine,
        rules: NDArray[np.void],
        *,
        num_actions: int,
        observation_size: int,
        max_score: int,
        writes_bytes: bool,
        save_position: Callable[[PositionArray], dict[str, Any]],
        load_position: Callable[[Any, PositionArray], None],
    ) -> None:
        super().__init__(int(rules["num_players"][0]), max_score, rules.tobytes())
        self.engine, self.rules = engine, rules
        self.writes_bytes = writes_bytes
        self._dtype, self._observation_size = engine.position_dtype, observation_size
        self._save_position, self._load_position = save_position, load_position
        self._buffers = _Buffers(self._dtype, num_actions)

    def deal(self, seed: int, log: bytearray) -> PositionArray:
        self.play_forced(position := self.set_up(seed, log), log)
        return position

    # For house rules, which act between any two decisions: see `house_rules.backend.Stepwise`.

    def set_up(self, seed: int, log: bytearray) -> PositionArray:
        position, (events, first) = np.zeros(1, self._dtype), self._buffers.events
        log += first[self._deal_one(position, seed, events)]
        return position

    def decide(self, position: PositionArray, action: int, is_forced: bool, log: bytearray) -> int:
        buffers = self._buffers
        logged, player, _ = self._apply_one(position, action, buffers.one_decision)
        if is_forced:
            buffers.one_decision[0, -1] = True
        log += buffers.events[1][logged]
        return player  # type: ignore[no-any-return]

    def forced(self, position: PositionArray) -> int:
        return int(position["forced"].item())

    def narrowed(self, position: PositionArray, legal: Sequence[int]) -> PositionArray:
        """A copy in which only these of its legal actions are left, for an agent to choose from."""
        position = self.copy(position)
        words = sum(1 << action for action in legal).to_bytes(position["legal"].nbytes, "little")
        position["legal"], position["num_legal"] = np.frombuffer(words, "<i8"), len(legal)
        return position

    def player(self, position: PositionArray) -> int:
        return int(position["player"].item())

    def legal(self, position: PositionArray) -> list[int]:
        actions = self._buffers.actions
        return actions[: self._list_one(position, actions)].tolist()  # type: ignore[no-any-return]

    def play(self, position: PositionArray, action: int, log: bytearray) -> int:
        events, first = self._buffers.events
        while True:  # again only after more forced moves than the buffer has room for
            logged, player, action = self._apply_one(position, action, events)
            if logged < 0:
                return ILLEGAL
            log += first[logged]
            if action < 0:
                return player  # type: ignore[no-any-return]

    def play_forced(self, position: PositionArray, log: bytearray) -> int:
        forced = position["forced"].item()
        return self.player(position) if forced == NONE else self.play(position, forced, log)

    def refresh(self, position: PositionArray, player: int = NOBODY) -> None:
        if player != NOBODY:
            position["player"] = player
        self._refresh_one(position)

    def scores(self, position: PositionArray) -> list[int]:
        scores: list[int] = position["points"].tolist()[0][: self.num_players]
        return scores

    def tiebreaks(self, position: PositionArray) -> list[int]:
        tiebreaks: list[int] = self.tiebreak_rows(position)[0].tolist()
        return tiebreaks

    def round(self, position: PositionArray) -> int:
        return int(position["round"].item())

    def forfeit(self, position: PositionArray) -> None:
        self.play_rows(position, _FIRST_ROW, np.full(1, NONE))

    def disqualify(self, position: PositionArray, seats: Sequence[int]) -> None:
        position["points"][0, seats] = min(0, *self.scores(position))
        position["tiebreak"][0, seats] = np.iinfo(position["tiebreak"].dtype).min
        position["forfeiter"] = seats[0]

    def forfeiter(self, position: PositionArray) -> int:
        return int(position["forfeiter"].item())

    def save(self, position: PositionArray) -> dict[str, Any]:
        forfeiter = self.forfeiter(position)
        return {
            "position": self._save_position(position),
            "forfeiter": None if forfeiter == NOBODY else forfeiter,
            # As text, since many JSON readers round large numbers.
            "streams": [f"{stream:016x}" for stream in position["streams"][0].tolist()],
        }

    def load(self, saved: Mapping[str, Any]) -> PositionArray:
        position = np.zeros(1, self._dtype)
        streams = validate(_SavedStreams, {"streams": saved["streams"]}).streams
        position["streams"] = [[np.uint64(int(stream, 16)) for stream in streams]]
        position["forfeiter"] = NOBODY if saved["forfeiter"] is None else saved["forfeiter"]
        with errors_from("position"):
            self._load_position(saved["position"], position)
        if saved["forfeiter"] is not None and self.player(position) != NOBODY:
            raise DataError("forfeiter: set, though the game goes on")
        self.refresh(position)
        return position

    # NumPy copies a record field by field, which is many times slower than copying its bytes.

    def copy(self, position: PositionArray) -> PositionArray:
        return np.frombuffer(bytearray(position.tobytes()), self._dtype)

    def to_bytes(self, position: PositionArray) -> bytes:
        return position.tobytes()

    def from_bytes(self, raw: bytes) -> PositionArray:
        return np.frombuffer(bytearray(raw), self._dtype)

    def stack(self, positions: Sequence[PositionArray]) -> Positions:
        return np.frombuffer(bytearray().join(each.tobytes() for each in positions), self._dtype)

    def take(self, positions: Positions, rows: Numbers) -> Positions:
        return np.frombuffer(_bytes_of(positions).take(rows, axis=0), self._dtype)

    def put(self, positions: Positions, rows: Numbers, others: Positions) -> None:
        _bytes_of(positions)[rows] = _bytes_of(others)

    def blank(self, size: int) -> Positions:
        positions = np.zeros(size, self._dtype)
        positions["player"] = positions["forfeiter"] = NOBODY
        return positions

    def as_rows(self, position: PositionArray) -> Positions:
        return position

    def row(self, positions: Positions, row: int) -> PositionArray:
        return positions[row : row + 1]

    def player_rows(self, positions: Positions) -> Numbers:
        return positions["player"]

    def forfeiter_rows(self, positions: Positions) -> Numbers:
        return positions["forfeiter"]

    def round_rows(self, positions: Positions) -> Numbers:
        return positions["round"]

    def score_rows(self, positions: Positions) -> NDArray[np.int32]:
        return positions["points"][:, : self.num_players]

    def tiebreak_rows(self, positions: Positions) -> Numbers:
        return positions["tiebreak"][:, : self.num_players]

    def random_actions(self, positions: Positions, streams: Streams) -> Numbers:
        actions = np.empty(len(positions), np.int64)
        self.engine.kernels.sample_rows(positions, streams, actions)
        return actions

    def results(self, positions: Positions, reward: str) -> Results:
        shape = (len(positions), self.num_players)
        out = Results(np.empty(shape, _FLOAT), np.empty(shape, _INT), np.empty(shape, _BOOL))
        self._result_rows(positions, _REWARD_CODES[reward], self.max_score, *out)
        return out

    def play_deals(self, *arrays: Any) -> None:
        self.engine.kernels.play_deals(self.rules, self.blank(1), *arrays)

    def step_batch(
        self, reward: str, batch_bytes: int, positions: Positions, *arrays: NDArray[Any]
    ) -> None:
        # A large batch makes each observation in a draft, and streams it past the CPU's cache.
        actions, seeds, paid, seen, *outputs = arrays
        draft = np.empty(self._observation_size if batch_bytes > _MOST_CACHED else 0, seen.dtype)
        kernels = self.engine.kernels if seen.dtype == _FLOAT else self.engine.compact_kernels
        settings = _REWARD_CODES[reward], self.max_score, draft
        kernels.step_batch(self.rules, positions, actions, seeds, *settings, paid, seen, *outputs)


def _bytes_of(positions: Positions) -> NDArray[np.uint8]:
    return positions.view(np.uint8).reshape(len(positions), positions.itemsize)


def compiled_backend(game: GameDefinition) -> CompiledBackend:
    """The game's backend, for code that is itself compiled against its `engine` and `rules`."""
    if not isinstance(game.backend, CompiledBackend):
        raise OptionError(f"this needs a compiled game, which {game.name} is not")
    return game.backend
