"""The opponent model: which rivals play more like a given agent than like the evaluator."""

from collections.abc import Callable

import numpy as np

from future_energy_agents.batches import choose
from future_energy_agents.search.evaluator import PriorsAndValues
from future_energy_agents.search.rollouts import ModelledRivals
from future_energy_env import Agent, State, States, View

# Added to the agent's lead at each move. A rival that searches on the agent's priors matches the
# agent only slightly more often than the evaluator, while a network clearly matches the evaluator.
_BIAS = 0.05


class OpponentModel:
    """One seat's tally, for each rival, of who has predicted more of its moves in this game.

    It expects that seat's views in order. Any other view starts a new tally.
    """

    def __init__(self, agent: Agent, evaluate: Callable[[States], PriorsAndValues]) -> None:
        self._agent, self._evaluate = agent, evaluate
        self._last: View | None = None

    def rivals(self, view: View) -> ModelledRivals | None:
        """Update the tally, and return the rivals for whom the agent is the better predictor."""
        last, self._last = self._last, view
        is_same_seat = last and (last.game, last.player) == (view.game, view.player)
        if last and is_same_seat and (moves := view.moves_since(last)) is not None:
            self._count(_replayed(last, moves))
        else:
            self._leads = np.zeros(view.game.num_players)
        return ModelledRivals(self._agent, self._leads > 0) if (self._leads > 0).any() else None

    def _count(self, choices: list[tuple[State, int]]) -> None:
        if not choices:
            return
        states, played = States.of([state for state, _ in choices]), [a for _, a in choices]
        found = self._evaluate(states)
        expected = found.actions[choose(found.rows, found.logits, 0, states.rows)]
        leads = (states.act(self._agent, 0) == played).astype(int) - (expected == played)
        np.add.at(self._leads, states.player, leads + _BIAS)


def _replayed(view: View, moves: list[tuple[int, int]]) -> list[tuple[State, int]]:
    """Replay the moves in one determinization of the view, and list the rivals' choices.

    It stops at the first move that the determinization's cards or dice make illegal.
    """
    state, choices = view.sample_state(0), []
    for seat, action in moves:
        if seat != state.current_player or not state.action_mask()[action]:
            break
        if seat != view.player:
            choices.append((state.clone(), action))
        state.apply(action)
    return choices
