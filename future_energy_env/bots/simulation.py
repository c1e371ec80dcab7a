"""The protocol's `simulate`: lookahead with our engine for a bot in any language.

An answer is made only of the bot's `View`, the seed that it was told, and its query. So it cannot
hold anything that the seat may not know.
"""

import functools
import json
import math
import time
from typing import Any, NamedTuple

import numpy as np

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


class _Rollout(NamedTuple):
    moves: list[int]
    world: int
    then: str | None


class Simulator:
    """Answers queries in one game. Get it from `simulator_for`, which keeps what it has loaded."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._names = np.array(list(map(game.action_name, range(game.num_actions))), object)
        self._actions = {name: action for action, name in enumerate(self._names)}
        self._slices = dict.fromkeys(FINISHERS, 1)  # how many decisions of each fit into one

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
        rollouts, with_positions = self._rollouts(query["simulate"]), query.get("positions")
        if not isinstance(with_positions, bool | None):
            raise _wrong("positions", "true or false", with_positions)
        results = []
        for first in range(0, len(rollouts), _BATCH):
            batch = rollouts[first : first + _BATCH]
            seeds = child_seeds(seed, [rollout.world for rollout in batch])
            states = view.as_states().repeated(len(batch))
            states.resample(view.player, seeds)
            played = self._play_moves(states, [rollout.moves for rollout in batch], clock)
            for name in FINISHERS:
                if rows := [row for row, rollout in enumerate(batch) if rollout.then == name]:
                    self._finish(states, np.array(rows), name, seeds, clock)
            results += self._results(states, played, view.player if with_positions else None, clock)
        return results

    def _rollouts(self, listed: Any) -> list[_Rollout]:
        if not isinstance(listed, list):
            raise _wrong("simulate", 'a list such as [{"moves": [], "world": 0}]', listed)
        if len(listed) > MOST_ROLLOUTS:
            raise QueryError(
                f"simulate: {len(listed):,} rollouts are more than the limit of {MOST_ROLLOUTS:,} "
                "in one query; send several"
            )
        rollouts = []
        for index, each in enumerate(listed):
            try:
                rollouts.append(self._rollout(each))
            except QueryError as error:
                raise QueryError(f"simulate[{index}]{error}") from None
        return rollouts

    def _rollout(self, given: Any) -> _Rollout:
        if not isinstance(given, dict):
            raise _wrong("", 'an object such as {"moves": [], "world": 0}', given)
        world: Any = given.get("world")
        moves, then = given.get("moves"), given.get("then")
        if not isinstance(moves, list):
            raise _wrong(".moves", "a list of actions' names", moves)
        if type(world) not in (int, float) or not 0 <= world <= MAX_WORLD or world % 1:
            raise _wrong(".world", "a whole number from 0 to 2^53", world)
        if not isinstance(then, str | None):
            raise _wrong(".then", "an agent's name", then)
        if then is not None and then not in FINISHERS:
            raise QueryError(f".then: {unknown('agent', then, FINISHERS)}")
        return _Rollout(list(map(self._action, moves)), int(world), then)

    def _action(self, name: Any) -> int:
        if not isinstance(name, str):
            raise _wrong(".moves", "actions' names", name)
        try:
            return self._actions[name] if name in self._actions else self._game.parse_action(name)
        except IllegalActionError as error:
            raise QueryError(f".moves: {str(error).partition('; allowed:')[0]}") from None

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
        runner = Runner(states, [decider_for(name, self._game)])
        streams = agent_seeds(seeds, self._game.num_players)
        rows = rows[~states.done[rows]]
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
        live = np.flatnonzero(~states.done)
        masks = dict(zip(live.tolist(), self._masks(states, live), strict=True))
        columns = (states.player, played, scores, winners)
        results = [
            {
                "played": count,
                "done": player == NOBODY,
                "to_move": None if player == NOBODY else player,
                "legal": self._names[masks[row] != 0].tolist() if row in masks else [],
                "scores": points,
                "winners": [seat for seat, has_won in enumerate(won) if has_won],
            }
            for row, (player, count, points, won) in enumerate(
                zip(*(column.tolist() for column in columns), strict=True)
            )
        ]
        if viewer is not None:
            for state, result in zip(states, results, strict=True):
                clock.check()
                result["position"] = state.view(viewer).position
        return results


@functools.lru_cache(maxsize=4)
def simulator_for(game: Game) -> Simulator:
    return Simulator(game)


def _wrong(place: str, expected: str, found: Any) -> QueryError:
    kinds = {list: "a list", dict: "an object", type(None): "nothing"}
    shown = kinds.get(type(found)) or json.dumps(found)[:60]
    return QueryError(f"{place}: expected {expected}, found {shown}")
