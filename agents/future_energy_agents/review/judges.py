"""Who judges a game: a policy where it was trained for the rules, and else `mcts` and `greedy`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from future_energy_agents.batches import choose
from future_energy_agents.guided import GuidedAgent
from future_energy_agents.mcts import MctsAgent
from future_energy_agents.policy import Policy
from future_energy_agents.search.evaluator import Reals
from future_energy_agents.search.rollouts import play_rollouts
from future_energy_env import States
from future_energy_env.core.backend import NONE
from future_energy_env.io.checks import Numbers

# The rollout policy makes the next decisions, in which a move's point usually shows. It must be
# random, or a game with few cards left would take one course in every rollout and seem certain.
_ROLLOUT_DECISIONS = 48
_TEMPERATURE = 0.7  # of a policy
_EPSILON = 0.05  # the share of greedy's moves that are random instead
FINISHER = "greedy"  # plays on to the end where no network gives the chances

Move = tuple[int, ...]
"""The actions of one move. Most have one; a high bid has several, and they reveal nothing."""


def rollout_starts(
    position: States, moves: Sequence[Move], determinizations: Numbers
) -> tuple[States, Numbers, Numbers]:
    """The arguments of `play_rollouts` that play each move in each determinization, in turn."""
    starts = position.take(np.zeros(len(moves), np.int64))
    for step in range(max(map(len, moves)) - 1):
        starts.apply([move[step] if step < len(move) - 1 else NONE for move in moves])
    rows, last = starts.rows.repeat(len(determinizations)), np.array([move[-1] for move in moves])
    return starts.take(rows), last[rows], np.tile(determinizations, len(moves))


class Judge(ABC):
    """Finds the best move in a position, and plays positions on to see what they are worth."""

    name: str
    """The agent whose moves count as the best."""

    @abstractmethod
    def best_actions(self, states: States, seeds: Numbers) -> Numbers:
        """For each row, from only what its mover may know."""

    @abstractmethod
    def rollout_actions(self, leaves: States, rows: Numbers, uniform: Reals) -> Numbers:
        """Its `RolloutPolicy`."""

    def win_chances(self, states: States) -> Reals | None:
        """Rows × seats, if it can tell them without playing on."""
        return None

    def outcomes(self, position: States, moves: Sequence[Move], determinizations: Numbers) -> Reals:
        """Moves × determinizations × seats: the chance of winning or, in solo play, the score.

        The action NONE leaves the move to the rollout policy.
        """
        states, first, seeds = rollout_starts(position, moves, determinizations)
        play_rollouts(states, first, seeds, self.rollout_actions, decisions=_ROLLOUT_DECISIONS)
        if (chances := self.win_chances(states)) is None:
            states.play_out(FINISHER, seeds)
        results = states.results()
        found = results.scores.astype(float) if states.game.num_players == 1 else results.win_shares
        if chances is not None:
            found = np.where(states.done[:, None], found, chances)
        return found.reshape(len(moves), len(determinizations), -1)


class PolicyJudge(Judge):
    """`guided` finds the best move, and its policy plays on."""

    name = "guided"

    def __init__(self, policy: Policy, guided: GuidedAgent) -> None:
        self._policy, self._guided = policy, guided
        guided.start(policy.game, 0, 0)

    def best_actions(self, states: States, seeds: Numbers) -> Numbers:
        return self._guided.analyse(states, seeds).action

    def rollout_actions(self, leaves: States, rows: Numbers, uniform: Reals) -> Numbers:
        outputs = self._policy.score_legal(leaves)
        return outputs.actions[choose(outputs.rows, outputs.logits, _TEMPERATURE, uniform)]

    def win_chances(self, states: States) -> Reals | None:
        chances = self._policy.predict(states).win_chances if states.game.num_players > 1 else None
        return None if chances is None else chances.astype(float)


class HeuristicJudge(Judge):
    """`mcts` finds the best move, and ε-greedy plays on. Both read the rules that are in force."""

    name = "mcts"

    def __init__(self, simulations: int) -> None:
        self._simulations = simulations

    def best_actions(self, states: States, seeds: Numbers) -> Numbers:
        # An agent has one tree, so each thread needs its own.
        return states.act(MctsAgent(self._simulations), seeds)

    def rollout_actions(self, leaves: States, rows: Numbers, uniform: Reals) -> Numbers:
        seeds = (uniform * 2**53).astype(np.int64)
        actions = leaves.act("greedy", seeds)
        if len(explored := np.flatnonzero(uniform < _EPSILON)):
            actions[explored] = leaves.take(explored).act("random", seeds[explored])
        return actions
