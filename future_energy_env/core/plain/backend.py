"""`PlainBackend`: plays a `GameRules`, and checks whatever that returns."""

import hashlib
import json
import operator
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from future_energy_env.core.backend import (
    DECISION,
    EVENT,
    ILLEGAL,
    NOBODY,
    NONE,
    Backend,
    Floats,
    Masks,
    Positions,
    Results,
)
from future_energy_env.core.plain.rules import GameRules, defines
from future_energy_env.core.user_rules import values
from future_energy_env.core.user_rules.code import RuleCode
from future_energy_env.io.errors import DataError, RuleError
from future_energy_env.io.schema import require

CHANCE = 1  # the kind of event that follows a move which drew from `rng`

_FIELDS = "value", "stream", "seed", "moves", "player", "legal", "final", "disqualified"
_LARGEST_SCORE = 10**8
_PCG_INCREMENT = 0x5851F42D4C957F2D14057B7EF767814F  # the default of PCG's reference code


def stream_of(*numbers: int) -> int:
    """A state for PCG64, from which nobody can work back to the numbers."""
    return int.from_bytes(hashlib.blake2b(repr(numbers).encode(), digest_size=16).digest())


class _Chance(threading.local):
    """Each thread's `rng`, which is lent to one game after another. Making one takes far longer."""

    def __init__(self) -> None:
        self._bits = np.random.PCG64(0)
        self._rng = np.random.Generator(self._bits)
        self._unused: int | None = None  # its stream, if nothing has been drawn from that

    def lend(self, stream: int) -> np.random.Generator:
        if stream != self._unused:
            state = {"state": stream, "inc": _PCG_INCREMENT}
            whole: Any = {"bit_generator": "PCG64", "state": state, "has_uint32": 0, "uinteger": 0}
            self._bits.state = whole
        self._unused = None
        return self._rng

    def take_back(self, lent: int) -> int:
        """The stream as the draws have left it."""
        stream: int = self._bits.state["state"]["state"]
        self._unused = stream if stream == lent else None
        return stream


_CHANCE = _Chance()


class PlainPosition:
    """The user's position, as `value`, with what is kept beside it.

    Attributes:
        stream: The state of the game's `rng`.
        seed: The deal's, for error messages. A redrawn position has none.
        final: The scores, once the game is over.
        disqualified: Seats that come last. The first is the forfeiter.
    """

    __slots__ = ("code", *_FIELDS)

    def __init__(
        self, code: RuleCode, value: Any, stream: int, seed: int | None = None, moves: int = 0
    ) -> None:
        self.code, self.value, self.stream, self.seed, self.moves = code, value, stream, seed, moves
        self.player = NOBODY
        self.legal: list[int] = []  # replaced, and never changed in place
        self.final: list[int] | None = None
        self.disqualified: tuple[int, ...] = ()

    def copy(self) -> "PlainPosition":
        try:
            value = values.clone(self.value)
        except Exception as error:
            raise self.code.error(error, f"while the position was copied {self.when()}") from error
        twin = PlainPosition(self.code, value, self.stream, self.seed, self.moves)
        twin.player, twin.legal = self.player, self.legal
        twin.final, twin.disqualified = self.final, self.disqualified
        return twin

    def when(self) -> str:
        """For error messages, as "after move 7 with seed 3"."""
        moment = f"after move {self.moves}" if self.moves else "at the deal"
        return f"{moment} {self.where()}"

    def where(self) -> str:
        return "in a sampled game" if self.seed is None else f"with seed {self.seed}"

    def to_bytes(self) -> bytes:
        fields = [getattr(self, name) for name in _FIELDS]
        try:
            return values.to_bytes(fields, self.code.classes)
        except Exception as error:
            raise self.code.error(error, f"while the position was pickled {self.when()}") from error

    @staticmethod
    def from_bytes(code: RuleCode, raw: bytes) -> "PlainPosition":
        position, fields = PlainPosition(code, None, 0), values.from_bytes(raw, code.classes)
        for name, field in zip(_FIELDS, fields, strict=True):
            setattr(position, name, field)
        return position

    def __reduce__(self) -> tuple[Any, ...]:
        return PlainPosition.from_bytes, (self.code, self.to_bytes())


class PlainBackend(Backend):
    """It asks for every move, even a lone legal one: skipping that could give a secret away.

    Attributes:
        rules: The user's object.
        observation_size: How many numbers `observe` returned for the first deal.
        has_secret_scores: Whether scores depend on secrets, and so count as 0 until the end.
    """

    has_secret_scores = False

    def __init__(self, code: RuleCode, options: Mapping[str, Any]) -> None:
        identity = json.dumps([code.digest, options], default=str).encode()
        super().__init__(options["num_players"], 0, identity)
        self.code = code
        self.rules: GameRules = code.instance(options)
        try:
            names = self.rules.actions
        except Exception as error:
            raise code.error(error, "while its actions were listed") from error
        is_list = isinstance(names, list | tuple) and all(isinstance(n, str) for n in names)
        if not (is_list and names and all(name.strip() for name in names)):
            raise RuleError(f"{code.title}: actions must be a tuple of names, not {names!r:.60}")
        self.names = tuple(names)
        self._seats = range(self.num_players)
        self.observation_size = len(self.observation(self.deal(0, bytearray()), 0))

    def ask(self, position: PlainPosition, method: Callable[..., Any], *arguments: Any) -> Any:
        """Call one of the user's methods on the position."""
        try:
            return method(position.value, *arguments)
        except Exception as error:
            raise self.code.error(error, position.when()) from error

    def broken(self, position: PlainPosition, promise: str) -> RuleError:
        return RuleError(f"{self.code.title}: {promise} ({position.when()})")

    def deal(self, seed: int, log: bytearray) -> PlainPosition:
        position = PlainPosition(self.code, None, stream_of(seed), seed)
        try:
            position.value = self.rules.deal(_CHANCE.lend(position.stream))
        except Exception as error:
            raise self.code.error(error, position.when()) from error
        if position.value is None:
            raise self.broken(position, "deal must return the position")
        position.stream = _CHANCE.take_back(position.stream)
        self.refresh(position)
        return position

    def refresh(self, position: PlainPosition, player: int = NOBODY) -> None:
        if position.disqualified:
            return
        try:
            mover = self.rules.player(position.value)
            listed = [] if mover is None else list(self.rules.legal(position.value))
        except Exception as error:
            raise self.code.error(error, position.when()) from error
        if mover is None:
            position.player, position.legal, position.final = NOBODY, [], self.true_scores(position)
            return
        if getattr(mover, "ndim", 0) or mover not in self._seats:
            last = self.num_players - 1
            raise self.broken(position, f"player gave {mover!r:.40}, not None or 0 to {last}")
        if not listed:
            raise self.broken(position, f"no legal move for seat {mover}, but the game goes on")
        try:
            legal = sorted(set(map(operator.index, listed)))
        except TypeError:
            legal = [NONE]
        if legal[0] < 0 or legal[-1] >= len(self.names) or type(listed[0]) is bool:
            last = len(self.names) - 1
            raise self.broken(position, f"legal gave {listed!r:.60}, not ids from 0 to {last}")
        if position.moves >= self.rules.max_moves:
            raise self.broken(
                position,
                f"no end: the game goes on past the limit of {self.rules.max_moves:,} moves. "
                "Give it a last round, or raise max_moves",
            )
        position.player, position.legal, position.final = int(mover), legal, None

    def player(self, position: PlainPosition) -> int:
        return position.player

    def legal(self, position: PlainPosition) -> list[int]:
        return position.legal.copy()

    def play(self, position: PlainPosition, action: int, log: bytearray) -> int:
        if action not in position.legal:
            return ILLEGAL
        seat, before = position.player, position.stream
        try:
            self.rules.play(position.value, action, _CHANCE.lend(before))
        except Exception as error:
            move = f"move {position.moves + 1}, {self.names[action]!r} by seat {seat},"
            raise self.code.error(error, f"at {move} {position.where()}") from error
        position.stream = _CHANCE.take_back(before)
        position.moves += 1
        log += EVENT.pack(DECISION, seat, NOBODY, action, 0)
        if position.stream != before:
            log += EVENT.pack(CHANCE, seat, NOBODY, NONE, 0)
        self.refresh(position)
        return position.player

    def observation(self, position: PlainPosition, seat: int) -> NDArray[np.float32]:
        """As the user gave it, of whatever size."""
        try:
            given = self.rules.observe(position.value, seat)
        except Exception as error:
            raise self.code.error(error, position.when()) from error
        try:
            if given is not None:
                return np.array(given, np.float32).ravel()
        except (TypeError, ValueError):
            pass
        raise self.broken(position, f"observe must return a list of numbers, not {given!r:.60}")

    def observe(self, position: PlainPosition, seat: int, out: Floats) -> None:
        seen, size = self.observation(position, seat), self.observation_size
        if len(seen) != size:
            change = f"from {size} numbers to {len(seen)}"
            raise self.broken(position, f"the observation changes size for seat {seat}, {change}")
        out[:size] = seen

    def mask(self, position: PlainPosition, seat: int, out: Masks) -> None:
        out.fill(0)
        if seat == position.player:
            for action in position.legal:
                out[action] = 1

    def resample(self, position: PlainPosition, seat: int, seed: int) -> None:
        # With a seed that an agent knows, it could undo a shuffle and so learn the true order.
        secret = stream_of(seed, position.stream, position.moves)
        position.stream, position.seed = stream_of(seed, NONE), None
        if position.player != NOBODY and defines(self.rules, "resample"):
            self.ask(position, self.rules.resample, seat, _CHANCE.lend(secret))
            self.refresh(position)

    def true_scores(self, position: PlainPosition) -> list[int]:
        """The user's scores, even if they are still secret."""
        given = self.ask(position, lambda value: list(self.rules.scores(value)))
        try:
            scores = list(map(int, given))
        except (TypeError, ValueError, OverflowError):
            scores = []
        if scores != given or len(scores) != self.num_players:
            wanted = f"a whole number for each of the {self.num_players} seats"
            raise self.broken(position, f"scores must give {wanted}, not {given!r:.60}")
        if max(map(abs, scores)) > _LARGEST_SCORE:
            raise self.broken(position, f"a score is beyond the limit of ±{_LARGEST_SCORE:,}")
        return scores

    def scores(self, position: PlainPosition) -> list[int]:
        if position.final is not None:
            return position.final.copy()
        return [0] * self.num_players if self.has_secret_scores else self.true_scores(position)

    def round(self, position: PlainPosition) -> int:
        if not defines(self.rules, "round"):
            return 1 + max(0, position.moves - (position.player == NOBODY)) // self.num_players
        number: int = self.ask(position, lambda value: operator.index(self.rules.round(value)))
        return number

    def forfeit(self, position: PlainPosition) -> None:
        position.final, position.disqualified = self.scores(position), (position.player,)
        position.player, position.legal = NOBODY, []

    def disqualify(self, position: PlainPosition, seats: Sequence[int]) -> None:
        scores = self.scores(position)
        position.final = [min(0, *scores) if s in seats else scores[s] for s in self._seats]
        position.disqualified = tuple(seats)

    def forfeiter(self, position: PlainPosition) -> int:
        return position.disqualified[0] if position.disqualified else NOBODY

    def tiebreaks(self, position: PlainPosition) -> list[int]:
        return [-(seat in position.disqualified) for seat in self._seats]

    def results(self, positions: Positions, reward: str) -> Results:
        # An environment asks about one game, and array arithmetic would take most of its time.
        one = positions[0] if len(positions) == 1 and reward == "win" else None
        if one is None or one.final is None or one.disqualified:
            return super().results(positions, reward)
        seats, best = self.num_players, max(one.final)
        won = [score == best for score in one.final]
        payoffs = [(seats * each / sum(won) - 1) / (seats - 1) for each in won]
        return Results(np.array([payoffs], "f4"), np.array([one.final], "i4"), np.array([won]))

    def copy(self, position: PlainPosition) -> PlainPosition:
        return position.copy()

    def to_bytes(self, position: PlainPosition) -> bytes:
        return position.to_bytes()

    def from_bytes(self, raw: bytes) -> PlainPosition:
        return PlainPosition.from_bytes(self.code, raw)

    def save(self, position: PlainPosition) -> dict[str, Any]:
        value = values.to_json(position.value, self.code.classes)
        return {
            "position": {"value": value, "moves": position.moves},
            "forfeiter": position.disqualified[0] if position.disqualified else None,
            "streams": [f"{position.stream:032x}"],
        }

    def load(self, saved: Mapping[str, Any]) -> PlainPosition:
        kept, streams = saved["position"], saved["streams"]
        require(kept.keys() == {"value", "moves"}, "position", "expected the keys value and moves")
        moves = kept["moves"]
        require(type(moves) is int and moves >= 0, "position.moves", "expected a count")
        try:
            (stream,) = (int(each, 16) for each in streams)
        except (TypeError, ValueError):
            stream = NONE
        require(0 <= stream < 1 << 128, "streams", "expected one hexadecimal number of 32 digits")
        value = values.from_json(kept["value"], self.code.classes)
        position = PlainPosition(self.code, value, stream, None, moves)
        try:
            self.refresh(position)
            for seat in self._seats:
                self.observe(position, seat, np.empty(self.observation_size, np.float32))
            if saved["forfeiter"] is not None:
                position.player = saved["forfeiter"]
                self.forfeit(position)
        except RuleError as error:
            raise DataError(f"position: cannot be played: {error}") from None
        return position
