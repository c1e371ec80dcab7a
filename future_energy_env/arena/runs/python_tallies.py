"""What `tally_kernels.py` counts, in plain Python, for a game that has no kernels of its own."""

import struct
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.runs import tally_kernels as names
from future_energy_env.core.backend import DECISION, NOBODY, NONE
from future_energy_env.core.runner import Runner
from future_energy_env.io.checks import Numbers

_EVENT = struct.Struct("=5i")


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
    watched, kinds = watches.tolist(), kind_of_action.tolist()
    for row, (out, note) in enumerate(zip(counts, notes, strict=True)):
        position = backend.deal(int(runner.seeds[row]), log := bytearray())
        ends, leader, last_round = [len(log)], NOBODY, backend.round(position)
        for action in runner.moves[row, : runner.num_moves[row]].tolist():
            if (now := backend.round(position)) != last_round:
                last_round, scores = now, backend.scores(position)
                if scores.count(max(scores)) == 1:
                    note[names.LEAD_CHANGES] += leader not in (NOBODY, scores.index(max(scores)))
                    leader = scores.index(max(scores))
            if 2 * now > last_rounds[row] and not note[names.HALFWAY_PLACE]:
                note[names.HALFWAY_PLACE] = _place_of_winner(backend.scores(position), winners[row])
            seat_moves[row, backend.player(position)] += 1
            backend.play(position, action, log)
            ends.append(len(log))
        note[names.LEAD_CHANGES] += leader != NOBODY and not winners[row, leader]
        note[names.HALFWAY_PLACE] = max(note[names.HALFWAY_PLACE], 1)

        offers = 0
        for number, (kind, player, other, subject, amount) in enumerate(_EVENT.iter_unpack(log)):
            if kind == DECISION:
                amount = 0
                if kinds[subject] != NONE:
                    out[kinds[subject]] += 1
            elif kind == accepted:
                if offers == chosen_offers[row]:
                    move = np.searchsorted(ends, number * _EVENT.size, side="right") - 1
                    note[[names.OFFER_MOVE, names.OFFER_TAKER, names.OFFER_MAKER]] = (
                        move,
                        player,
                        other,
                    )
                offers += 1
            for _, mode, counter, first, width in (each for each in watched if each[0] == kind):
                if mode == names.SUBJECTS:
                    if 0 <= subject - first < width:
                        out[counter + subject - first] += 1
                elif 0 <= player < seats and 0 <= other < seats:
                    out[counter + player * seats + other] += (
                        amount if mode == names.PAIR_AMOUNTS else 1
                    )


def _place_of_winner(scores: Sequence[int], winners: NDArray[np.bool_]) -> int:
    best = max((score for score, won in zip(scores, winners, strict=True) if won), default=0)
    return 1 + sum(score > best for score in scores)
