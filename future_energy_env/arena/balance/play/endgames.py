"""Looking for a kingmaker: a player who can no longer win, but whose move decides who does.

Each late decision of a loser is tried with its other moves, and the game is played out. A first
pass uses one determinization. A decision that passes it is tried again in many fresh ones, so that
a win which the dice decide is not put down to the move.
"""

import numpy as np

from future_energy_env.arena.balance.play.replays import fork, replay
from future_energy_env.arena.runs.statistics import Reals
from future_energy_env.core.backend import NONE
from future_energy_env.core.runner import Decider, Runner
from future_energy_env.core.seeds import agent_seeds, child_seeds
from future_energy_env.core.states import States
from future_energy_env.io.checks import Numbers

COUNTERS = ("move", "seat")  # of a game's last such decision, or NONE
WORLDS, SURE_WORLDS = 12, 10  # a move decides the winner if the same rival wins in so many
MOST_DECISIONS, MOST_MOVES = 32, 8  # that are tried in a game, and at a decision

# Late decisions are those of the last round, but at least and at most so many for each seat.
_FEWEST_LATE, _MOST_LATE = 2, 32
_MOST_ROLLOUTS = 2048  # side by side
_SAMPLE_CHILD = 996  # of a deal's seed


def find_kingmakers(played: Runner, finisher: Decider) -> Numbers:
    """Games × `COUNTERS`. `finisher` plays every seat of the games that are played out."""
    found = np.full((len(played.states), len(COUNTERS)), NONE)
    late = _late_decisions(played)
    for start in range(0, len(late), step := _MOST_ROLLOUTS // MOST_MOVES):
        rows, moves = late[start : start + step].T.copy()
        states = fork(played, rows, moves, []).states
        seeds = child_seeds(child_seeds(played.seeds[rows], _SAMPLE_CHILD), moves)
        # The move that was played comes first, and then others at random.
        order = child_seeds(seeds[:, None], np.arange(played.game.num_actions)) / 2.0**63
        order[states.rows, played.moves[rows, moves]] = -1
        masks = states.action_mask()
        options = np.where(masks, order, np.inf).argsort(axis=1)[:, :MOST_MOVES]
        options[np.take_along_axis(masks, options, axis=1) == 0] = NONE

        suspects = states.rows[_decides(states, _wins(states, options, seeds, 1, finisher), 1)]
        for part in np.array_split(suspects, len(suspects) * WORLDS // step + 1):
            again = states.take(part)
            wins = _wins(again, options[part], child_seeds(seeds[part], NONE), WORLDS, finisher)
            for index in part[_decides(again, wins, SURE_WORLDS)]:
                found[rows[index]] = moves[index], states.player[index]
    return found


def _late_decisions(played: Runner) -> Numbers:
    """Pairs of a row and a move, in order. The game's winners could win, so theirs are left out."""
    seats, last_round = played.game.num_players, played.states.round
    winners = played.states.winners()
    is_late = np.zeros((len(played.states), played.num_moves.max()), bool)
    for move, _, rows, movers, rounds, _ in replay(played):
        left = played.num_moves[rows] - move
        in_last_round = (rounds == last_round[rows]) & (left <= _MOST_LATE * seats)
        is_near_the_end = in_last_round | (left <= _FEWEST_LATE * seats)
        is_late[rows, move] = is_near_the_end & ~winners[rows, movers]
    for row in np.flatnonzero(is_late.sum(axis=1) > MOST_DECISIONS):  # keep a random sample
        moves = np.flatnonzero(is_late[row])
        shuffled = moves[child_seeds(played.seeds[row], moves).argsort()]
        is_late[row, shuffled[MOST_DECISIONS:]] = False
    return np.argwhere(is_late)


def _wins(
    states: States, options: Numbers, seeds: Numbers, worlds: int, finisher: Decider
) -> Reals:
    """Rows × options × seats: the wins after that move. All moves meet the same worlds."""
    seats = states.game.num_players
    wins = np.zeros((*options.shape, seats))
    if len(states):
        rows, columns = (index.repeat(worlds) for index in np.nonzero(options != NONE))
        own_seeds = child_seeds(seeds[rows], np.arange(len(rows)) % worlds)
        ahead = states.take(rows)
        ahead.resample(ahead.player, own_seeds)
        ahead.apply(options[rows, columns])
        Runner(ahead, [finisher]).play(ahead.rows, 0, agent_seeds(own_seeds, seats))
        np.add.at(wins, (rows, columns), ahead.results().win_shares)
    return wins


def _decides(states: States, wins: Reals, sure: int) -> np.ndarray:
    """Where the mover never wins, and it has moves that make two different rivals win."""
    is_hopeless = ~wins[states.rows, :, states.player].any(axis=1)
    found: np.ndarray = is_hopeless & ((wins >= sure).any(axis=1).sum(axis=1) > 1)
    return found
