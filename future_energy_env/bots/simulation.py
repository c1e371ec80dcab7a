"""The protocol's `simulate`: lookahead with our engine for a bot in any language.

An answer is made only of the bot's `View`, the seed that it was told, and its query. So it cannot
hold anything that the seat may not know.
"""

import functools
import json
import math
import time
from typing import Annotated, Any, Literal, NotRequired

import numpy as np
from pydantic import (
    BeforeValidator,
    ConfigDict,
    FailFast,
    Field,
    TypeAdapter,
    ValidationError,
    with_config,
)
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from future_energy_env.bots.limits import Clock
from future_energy_env.core.backend import NOBODY
from future_energy_env.core.deciders import decider_for
from future_energy_env.core.game import Game
from future_energy_env.core.runner import Runner
from future_energy_env.core.seeds import agent_seeds, child_seeds
from future_energy_env.core.state import View
from future_energy_env.core.states import States
from future_energy_env.io.checks import Numbers
from future_energy_env.io.errors import IllegalActionError, InputError, unknown

MOST_ROLLOUTS = 1000  # in one query
MAX_WORLD = 2**53  # so that every language writes one exactly
FINISHERS = ("random", "greedy")
_BATCH = 256  # rollouts that are dealt together
_SLICE_SECONDS = 0.02  # of play between two looks at the clock
_GAME_LENGTH = 100  # decisions, roughly; it sets how many rollouts share a slice


class QueryError(InputError):
    """The query cannot be answered. The bot is told why, and may go on."""


def _as_whole(number: object) -> object:
    """Some languages write 3 as 3.0."""
    return int(number) if isinstance(number, float) and number.is_integer() else number


@with_config(ConfigDict(strict=True, extra="forbid"))  # or a misspelt "then" would go unnoticed
class _Rollout(TypedDict):
    moves: Annotated[list[str], FailFast()]
    world: Annotated[int, Field(ge=0, le=MAX_WORLD), BeforeValidator(_as_whole)]
    then: NotRequired[Literal["random", "greedy"] | None]


@with_config(ConfigDict(strict=True))
class _Query(TypedDict):
    simulate: Annotated[list[_Rollout], FailFast()]
    positions: NotRequired[bool | None]


_EXPECTED = {
    "simulate": 'a list such as [{"moves": [], "world": 0}]',
    "positions": "true or false",
    "rollout": 'an object such as {"moves": [], "world": 0}',
    "moves": "a list of actions' names",
    "world": "a whole number from 0 to 2^53",
    "then": " or ".join(FINISHERS),
}


@functools.cache
def _validator() -> TypeAdapter[_Query]:
    return TypeAdapter(_Query)


def _checked(query: dict[str, Any]) -> _Query:
    if isinstance(listed := query["simulate"], list) and len(listed) > MOST_ROLLOUTS:
        raise QueryError(
            f"simulate: {len(listed):,} rollouts are more than the limit of {MOST_ROLLOUTS:,} "
            "in one query; send several"
        )
    try:
        return _validator().validate_python(query)
    except ValidationError as error:
        problem = error.errors()[0]
    top, index, key = (*problem["loc"], None, None)[:3]
    place = top if index is None else f"{top}[{index}]" + (f".{key}" if key else "")
    if problem["type"] == "extra_forbidden":
        raise QueryError(f"{top}[{index}]: {unknown('key', key, _Rollout.__annotations__)}")
    expected = _EXPECTED[str(top if index is None else key or "rollout")]
    found = None if problem["type"] == "missing" else problem["input"]
    kinds = {list: "a list", dict: "an object", type(None): "nothing"}
    shown = kinds.get(type(found)) or json.dumps(found)[:60]
    raise QueryError(f"{place}: expected {expected}, found {shown}")


class Simulator:
    """Answers queries in one game. Get it from `simulator_for`, which keeps what it has loaded."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._names = np.array(list(map(game.action_name, range(game.num_actions))), object)
        self._action = functools.lru_cache(game.num_actions)(game.parse_action)
        self._decider = functools.cache(lambda name: decider_for(name, game))
        self._slices = dict.fromkeys(FINISHERS, 1)  # each one's decisions in `_SLICE_SECONDS`

    def warm_up(self) -> None:
        """Compile or load all that a query may need, so that no move is charged for it."""
        state = self._game.new_state(0)
        if (seat := state.current_player) is not None:
            view, move = state.view(seat), self._names[state.legal_actions()[0]]
            self.answer(view, 0, {"simulate": [{"moves": [move], "world": 0}]}, Clock(math.inf, ""))
            for name in FINISHERS:
                view.sample_states(1, 0).play_out(name, 0, decisions=1)

    def answer(
        self, view: View, seed: int, query: dict[str, Any], clock: Clock
    ) -> list[dict[str, Any]]:
        """A result for each rollout. Raises `QueryError`, or `Fault` once the clock has run out."""
        checked, results = _checked(query), []
        rollouts, viewer = checked["simulate"], view.player if checked.get("positions") else None
        moves = self._moves(rollouts)
        for first in range(0, len(rollouts), _BATCH):
            batch = rollouts[first : first + _BATCH]
            seeds = child_seeds(seed, [rollout["world"] for rollout in batch])
            states = view.as_states().repeated(len(batch))
            states.resample(view.player, seeds)
            played = self._play_moves(states, moves[first : first + _BATCH], clock)
            finishers = np.array([rollout.get("then") for rollout in batch], object)
            for name in FINISHERS:
                if len(rows := np.flatnonzero((finishers == name) & ~states.done)):
                    self._finish(states, rows, name, seeds, clock)
            results += self._results(states, played, viewer, clock)
        return results

    def _moves(self, rollouts: list[_Rollout]) -> list[list[int]]:
        moves: list[list[int]] = []
        try:
            for rollout in rollouts:
                moves.append(list(map(self._action, rollout["moves"])))
        except IllegalActionError as error:
            cause = str(error).partition("; allowed:")[0]
            raise QueryError(f"simulate[{len(moves)}].moves: {cause}") from None
        return moves

    def _masks(self, states: States, rows: Numbers) -> Any:
        masks = np.empty((len(rows), self._game.num_actions), np.int8)
        self._game.backend.mask_rows(states.positions, rows, masks)
        return masks

    def _play_moves(self, states: States, moves: list[list[int]], clock: Clock) -> Numbers:
        """Play each row's moves up to the first that is illegal. Returns how many that were."""
        played, rows, step = np.zeros(len(states), np.int64), states.rows, 0
        lengths = np.array(list(map(len, moves)))
        while len(rows := rows[lengths[rows] > step]):
            clock.check()
            actions = np.array([moves[row][step] for row in rows.tolist()])
            is_legal = self._masks(states, rows)[np.arange(len(rows)), actions] != 0
            rows = rows[is_legal]
            self._game.backend.play_rows(states.positions, rows, actions[is_legal])
            played[rows] = step = step + 1
        return played

    def _finish(
        self, states: States, rows: Numbers, name: str, seeds: Numbers, clock: Clock
    ) -> None:
        """As `States.play_out`, in slices of time. How it is sliced changes no game."""
        runner = Runner(states, [self._decider(name)])
        streams = agent_seeds(seeds, self._game.num_players)
        while len(rows):
            part, rows = np.split(rows, [max(1, self._slices[name] // _GAME_LENGTH)])
            runner.seat(part, 0, streams[part])
            while len(part):
                clock.check()
                before, began = runner.num_moves.sum(), time.perf_counter()
                runner.run(part, decisions=max(1, self._slices[name] // len(part)))
                seconds, made = time.perf_counter() - began, int(runner.num_moves.sum() - before)
                fitting = int(made * _SLICE_SECONDS / max(seconds, 1e-9))
                self._slices[name] = max(1, min(8 * self._slices[name], fitting))
                part = part[runner.players()[part] != NOBODY]

    def _results(
        self, states: States, played: Numbers, viewer: int | None, clock: Clock
    ) -> list[dict[str, Any]]:
        _, scores, winners = states.results()
        # As bit sets, so that rollouts with the same winners share one list.
        seat_sets = winners @ (1 << np.arange(self._game.num_players))
        columns = (column.tolist() for column in (played, scores, seat_sets))
        results = [
            {
                "played": count,
                "done": True,
                "to_move": None,
                "legal": [],
                "scores": points,
                "winners": _seats_in(won),
            }
            for count, points, won in zip(*columns, strict=True)
        ]
        live = np.flatnonzero(~states.done)
        movers, masks = states.player[live].tolist(), self._masks(states, live) != 0
        for row, mover, mask in zip(live.tolist(), movers, masks, strict=True):
            results[row].update(done=False, to_move=mover, legal=self._names[mask].tolist())
        if viewer is not None:
            for state, result in zip(states, results, strict=True):
                clock.check()
                result["position"] = state.view(viewer).position
        return results


@functools.lru_cache(maxsize=4)
def simulator_for(game: Game) -> Simulator:
    return Simulator(game)


@functools.cache
def _seats_in(bits: int) -> list[int]:
    return [seat for seat in range(bits.bit_length()) if bits >> seat & 1]
