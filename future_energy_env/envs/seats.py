"""Games seen from one learner's seat each, with the other seats played by agents.

The Gymnasium environment, its vector form and Stable-Baselines3's `VecEnv` all wrap this class.
"""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from future_energy_env.core.backend import NOBODY
from future_energy_env.core.deciders import runner_for
from future_energy_env.core.game import Game
from future_energy_env.core.runner import CALLER
from future_energy_env.core.seeds import check_seed, next_deals, seating_draws
from future_energy_env.core.specs import AgentLike, one_or_each
from future_energy_env.core.state import State
from future_energy_env.core.states import States
from future_energy_env.io.checks import Numbers, check_whole
from future_energy_env.io.errors import InputError, OptionError

Opponents = AgentLike | Sequence[AgentLike]

_MOST_REDEALS = 100


class LearnerSeats:
    """A transition runs from a learner's decision to that same seat's next one.

    Args:
        opponents: One agent for all rivals, or one for each, clockwise from the learner.
        seat: The learner's seat, or None to draw it for each game.
    """

    def __init__(self, game: Game, size: int, opponents: Opponents, seat: int | None) -> None:
        self.game = game
        rivals = game.num_players - 1
        named = one_or_each("opponents", opponents, rivals, "rivals")
        self._fixed_seat = None if seat is None else check_whole("seat", seat, 0, rivals)
        self.size = size = check_whole("the number of games", size, 1, States.MAX_ROWS)
        self.runner = runner_for(game, size, named if rivals else [])
        self.states, self.rows = self.runner.states, self.runner.states.rows
        self.seats = np.zeros(size, np.int64)
        self._next_seeds = np.full(size, -1, np.int64)
        self._paid = np.zeros(size, np.float32)
        self._has_warned = False
        self.results = self.states.results()

    @property
    def done(self) -> NDArray[np.bool_]:
        return self.states.done

    def rivals_for(self, rows: Numbers) -> NDArray[np.int64]:
        """The agents' numbers for these new games (rows × rivals), clockwise from the learner."""
        rivals = np.arange(self.game.num_players - 1) % max(1, len(self.runner.deciders))
        return np.tile(rivals, (len(rows), 1))

    def reset(
        self, rows: Numbers, seeds: Sequence[int | None] | None = None, seat: int | None = None
    ) -> None:
        """Deal these games anew. Without a seed, a row's deal follows from its last one.

        A `seat` is the learner's for these games only.
        """
        last = self.game.num_players - 1
        seat = self._fixed_seat if seat is None else check_whole("seat", seat, 0, last)
        checked = [None if seed is None else check_seed(seed) for seed in seeds or ()]
        for row, seed in zip(rows.tolist(), checked, strict=False):
            if seed is not None:
                self._next_seeds[row] = seed
        for row in rows[self._next_seeds[rows] < 0].tolist():
            self._next_seeds[row] = check_seed(None)
        self._paid[rows] = 0
        # Edited components can end a game before the learner has a decision.
        for _ in range(_MOST_REDEALS):
            self._deal(rows, seat)
            rows = rows[self.done[rows]]
            if not len(rows):
                return
        raise OptionError("with these options and components the learner never has a decision")

    def _deal(self, rows: Numbers, seat: int | None) -> None:
        seeds, players = self._next_seeds[rows], self.game.num_players
        self._next_seeds[rows] = next_deals(seeds)
        self.seats[rows] = seating_draws(seeds) % players if seat is None else seat
        clockwise = np.column_stack([np.full(len(rows), CALLER), self.rivals_for(rows)])
        places = (np.arange(players) - self.seats[rows, None]) % players
        seating = np.take_along_axis(clockwise, places, axis=1)
        self.runner.seat(rows, seating, self.runner.deal(rows, seeds))
        self.runner.run(rows)

    def step(self, rows: Numbers, actions: NDArray[np.int64]) -> NDArray[np.float32]:
        """Play the learners' actions and then the opponents'. Returns a reward for every row."""
        self.require_reset()
        if self.game.on_illegal == "raise":
            self.states.refuse_illegal(rows, actions)
        self.runner.apply(rows, actions)
        if not self._has_warned and self.forfeited.any():
            self._has_warned = True
            warnings.warn(
                "An illegal action forfeited a game. Choose among info['action_mask'] or "
                "action_masks(); on_illegal='raise' says why an action is illegal.",
                stacklevel=3,
            )
        self.runner.run(rows)
        self.results = self.states.results()
        payoffs = self.results.payoffs[self.rows, self.seats]
        rewards = np.zeros_like(payoffs)
        rewards[rows] = (payoffs - self._paid)[rows]
        self._paid[rows] = payoffs[rows]
        return rewards

    def require_reset(self) -> None:
        if self._next_seeds.min() < 0:
            raise InputError("the environment has no game yet; call reset() first")

    @property
    def forfeited(self) -> NDArray[np.bool_]:
        forfeited: NDArray[np.bool_] = self.states.forfeiter != NOBODY
        return forfeited

    def state(self, row: int) -> State:
        """A copy of one game, with its history."""
        self.require_reset()
        return self.runner.state(row).clone()

    def observe(self, rows: Numbers) -> tuple[NDArray[np.float32], NDArray[np.int8]]:
        return self.runner.observe(rows, self.seats[rows])

    def facts(self) -> dict[str, NDArray[Any]]:
        """The entries of `info` besides the mask. Score and win share are zero until the end."""
        done, own = self.done, (self.rows, self.seats)
        return {
            "seat": self.seats.copy(),
            "score": np.where(done, self.results.scores[own], 0).astype(np.int64),
            "win_share": np.where(done, self.results.win_shares[own], 0.0),
            "forfeited": self.forfeited,
        }
