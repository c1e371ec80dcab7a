"""Counts the events of finished games. The game's `BalanceHooks` say which events matter."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.runs import python_tallies, tally_kernels
from future_energy_env.arena.runs.conditions import Condition, TallyBlock, tally_slices
from future_energy_env.arena.runs.schedule import Schedule
from future_energy_env.arena.runs.tally_kernels import NUM_NOTES, PAIR_AMOUNTS, PAIRS, SUBJECTS
from future_energy_env.compiled import NONE
from future_energy_env.compiled.backend import CompiledBackend
from future_energy_env.compiled.engine import Engine
from future_energy_env.compiled.jit.unit import Unit
from future_energy_env.compiled.ruleset import open_points
from future_energy_env.core.game import Game
from future_energy_env.core.runner import Runner

ACTIONS_TITLE = "Moves by kind"


class Tallied(NamedTuple):
    """One row for each game."""

    moves: NDArray[np.int32]  # padded with meaningless values
    counts: NDArray[np.int32]  # laid out as the condition's `tallies`
    seat_moves: NDArray[np.int64]  # the decisions of each seat
    notes: NDArray[np.int64]  # its columns are named in `tally_kernels`


def exchange_blocks(game: Game) -> tuple[TallyBlock, ...]:
    """What passes between seats: payments, offers made and offers accepted. Every run counts it."""
    hooks, seats = game.ruleset.balance_hooks(), range(game.num_players)
    pairs = tuple(f"{player} to {other}" for player in seats for other in seats)
    blocks = [TallyBlock("exchange", exchange.title, pairs) for exchange in hooks.exchanges]
    for offer in hooks.offers:
        blocks += [TallyBlock(part, offer.title, pairs) for part in ("offered", "accepted")]
    return tuple(blocks)


@functools.cache
def bound_kernels(engine: Engine, template: str, rule: Callable[..., Any]) -> Unit:
    """A template's kernels, compiled for this game with `rule` as their `heuristic`."""
    bindings = {"game": engine.decisions, "heuristic": rule}
    return engine.unit(template, "tallies", bindings=bindings)


class Tallier:
    """Counts what a condition's `tallies` ask for, by replaying the games."""

    def __init__(self, game: Game, condition: Condition) -> None:
        hooks, blocks = game.ruleset.balance_hooks(), condition.tallies
        self._game, self._standing = game, hooks.standing or open_points
        self._width = sum(len(block.names) for block in blocks)

        wanted = [("use", use.title, use.kind, SUBJECTS, use.first) for use in hooks.uses]
        for exchange in hooks.exchanges:
            mode = PAIR_AMOUNTS if exchange.by_amount else PAIRS
            wanted.append(("exchange", exchange.title, exchange.kind, mode, 0))
        for offer in hooks.offers:
            wanted.append(("offered", offer.title, offer.made, PAIRS, 0))
            wanted.append(("accepted", offer.title, offer.accepted, PAIRS, 0))
        watches = [
            (kind, mode, place.start, first, place.stop - place.start)
            for section, title, kind, mode, first in wanted
            if (place := tally_slices(blocks, section).get(title))
        ]
        self._watches = np.array(watches, np.int64).reshape(-1, 5)

        self._kind_of_action = np.full(game.num_actions, NONE, np.int64)
        if place := tally_slices(blocks, "action").get(ACTIONS_TITLE):
            sizes = [group.count for group in game.action_layout.groups]
            self._kind_of_action[:] = np.arange(place.start, place.stop).repeat(sizes)

    def play(self, runner: Runner, schedule: Schedule) -> Tallied:
        """Play the dealt games and count them. A subclass may play some of them again."""
        runner.play(runner.states.rows, schedule.seating, schedule.agent_seeds)
        return self.tally(runner)

    def tally(
        self, runner: Runner, accepted: int = NONE, chosen_offers: NDArray[np.int64] | None = None
    ) -> Tallied:
        """Count the events of finished games.

        In each game, the event of kind `accepted` that `chosen_offers` numbers goes into `notes`.
        """
        game, size = self._game, len(runner.states)
        tallied = Tallied(
            runner.moves[:, : max(1, runner.num_moves.max())].copy(),
            np.zeros((size, self._width), np.int32),
            np.zeros((size, game.num_players), np.int64),
            np.zeros((size, NUM_NOTES), np.int64),
        )
        chosen = np.zeros(size, np.int64) if chosen_offers is None else chosen_offers
        wanted = self._watches, self._kind_of_action, int(accepted), chosen
        outputs = tallied.counts, tallied.seat_moves, tallied.notes
        if not isinstance(backend := game.backend, CompiledBackend):
            python_tallies.tally_games(runner, *wanted, *outputs)
            return tallied
        kernel = bound_kernels(backend.engine, tally_kernels.__name__, self._standing).tally_games
        positions = runner.states.positions, np.zeros(1, backend.engine.position_dtype)
        kernel(backend.rules, *positions, runner.seeds, tallied.moves, *wanted, *outputs)
        return tallied
