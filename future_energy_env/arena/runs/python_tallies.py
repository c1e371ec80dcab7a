"""What `tally_kernels.py` counts, in plain Python, for a game that has no kernels of its own."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.runs.tally_kernels import (
    HALFWAY_PLACE,
    LEAD_CHANGES,
    OFFER_MAKER,
    OFFER_MOVE,
    OFFER_TAKER,
    count_event,
)
from future_energy_env.core.backend import DECISION, EVENT, NOBODY, NONE, Position
from future_energy_env.core.house_rules.backend import HouseBackend
from future_energy_env.core.runner import Runner
from future_energy_env.io.checks import Numbers


def tally_games(
    runner: Runner,
    watches: Numbers,
    kind_of_action: Numbers,
    accepted: int,
    chosen_offers: Numbers,
    counts: NDArray[np.int32],
    seat_moves: Numbers,
    notes: Numbers,
) -> None:
    """Replay the runner's games, and add to the zeroed outputs as the kernel of this name does."""
    backend, seats = runner.game.backend, runner.game.num_players
    last_rounds, winners = runner.states.round.tolist(), runner.states.winners()
    watches_of = {kind: watches[watches[:, 0] == kind] for kind in watches[:, 0].tolist()}
    kinds = kind_of_action.tolist()
    standings = runner.game.ruleset.standings
    for row, (out, note) in enumerate(zip(counts, notes, strict=True)):
        log, ends, leader, last_round = bytearray(), [], NOBODY, 0
        for position, is_chosen in _decisions(runner, row, log):
            if (now := backend.round(position)) != last_round and last_round:
                scores = standings(position)
                if scores.count(max(scores)) == 1:
                    note[LEAD_CHANGES] += leader not in (NOBODY, scores.index(max(scores)))
                    leader = scores.index(max(scores))
            if 2 * (last_round := now) > last_rounds[row] and not note[HALFWAY_PLACE]:
                note[HALFWAY_PLACE] = _place_of_winner(standings(position), winners[row])
            if is_chosen:
                seat_moves[row, backend.player(position)] += 1
                ends.append(len(log))
        note[LEAD_CHANGES] += leader != NOBODY and not winners[row, leader]
        note[HALFWAY_PLACE] = max(note[HALFWAY_PLACE], 1)

        offers = 0
        for number, (kind, player, other, subject, amount) in enumerate(EVENT.iter_unpack(log)):
            if kind == DECISION:
                amount = 0
                if kinds[subject] != NONE:
                    out[kinds[subject]] += 1
            elif kind == accepted:
                if offers == chosen_offers[row]:
                    move = np.searchsorted(ends, number * EVENT.size, side="right") - 1
                    note[[OFFER_MOVE, OFFER_TAKER, OFFER_MAKER]] = move, player, other
                offers += 1
            if kind in watches_of:
                count_event(watches_of[kind], seats, kind, player, other, subject, amount, out)


def _decisions(runner: Runner, row: int, log: bytearray) -> Iterator[tuple[Position, bool]]:
    """Replay a game. Yields the position before each decision, and whether that was chosen.

    Under a house rule it stops where the kernel does, so that the two can be compared.
    """
    backend, seed = runner.game.backend, int(runner.seeds[row])
    moves = runner.moves[row, : runner.num_moves[row]].tolist()
    if isinstance(backend, HouseBackend):
        yield from ((each, each.forced == NONE) for each in backend.replay(seed, moves, log))
        return
    position = backend.deal(seed, log)
    for action in moves:
        yield position, True
        backend.play(position, action, log)


def _place_of_winner(scores: Sequence[float], winners: NDArray[np.bool_]) -> int:
    best = max((score for score, won in zip(scores, winners, strict=True) if won), default=0)
    return 1 + sum(score > best for score in scores)
