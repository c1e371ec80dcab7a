"""Telling from their moves which rivals play more like a given agent than like the evaluator."""

from collections.abc import Callable

import numpy as np

from future_energy_agents.batches import choose
from future_energy_agents.search.evaluator import PriorsAndValues
from future_energy_agents.search.lines import Rivals
from future_energy_env import Agent, State, States, View

# Added for each move. A search on the agent's priors follows them only a little more than the
# evaluator's, whereas another network clearly follows the evaluator.
_BIAS = 0.05


class Watch:
    """One seat's tally for one game. It needs that seat's views in order, and else begins anew."""

    def __init__(self, agent: Agent, ask: Callable[[States], PriorsAndValues]) -> None:
        self._agent, self._ask = agent, ask
        self._last: View | None = None

    def rivals(self, view: View) -> Rivals | None:
        """Those of whose moves the agent has foreseen more than the evaluator has."""
        last, self._last = self._last, view
        is_same_seat = last and (last.game, last.player) == (view.game, view.player)
        if last and is_same_seat and (moves := view.moves_since(last)) is not None:
            self._count(_replayed(last, moves))
        else:
            self._leads = np.zeros(view.game.num_players)
        return Rivals(self._agent, self._leads > 0) if (self._leads > 0).any() else None

    def _count(self, choices: list[tuple[State, int]]) -> None:
        if not choices:
            return
        states, played = States.of([state for state, _ in choices]), [a for _, a in choices]
        opinion = self._ask(states)
        expected = opinion.actions[choose(opinion.rows, opinion.logits, 0, states.rows)]
        leads = (states.act(self._agent) == played).astype(int) - (expected == played)
        np.add.at(self._leads, states.player, leads + _BIAS)


def _replayed(view: View, moves: list[tuple[int, int]]) -> list[tuple[State, int]]:
    """Rivals' choices, in a world that fits the view, until its cards or dice rule a move out."""
    state, choices = view.sample_state(0), []
    for seat, action in moves:
        if seat != state.current_player or not state.action_mask()[action]:
            break
        if seat != view.player:
            choices.append((state.clone(), action))
        state.apply(action)
    return choices
