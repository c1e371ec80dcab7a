import numpy as np
import pytest

import future_energy_env as fe
from tests.plain.games import Pig


@pytest.mark.parametrize("name", ["future_energy", Pig])
@pytest.mark.parametrize("temperature", [0.5, 1])
def test_it_draws_from_greedys_shares(name, temperature):
    game = fe.load_game(name)
    state, greedy = game.new_state(0), fe.make_agent("greedy")
    greedy.start(game, state.current_player, 0)
    shares = greedy.rate(state.view(state.current_player))
    wanted = np.array([*shares.values()]) ** (1 / temperature)
    drawn = fe.States.of([state] * 1000).act(f"noisy_greedy:temperature={temperature}", seed=0)
    found = np.bincount(drawn, minlength=game.num_actions)[list(shares)] / len(drawn)
    assert found == pytest.approx(wanted / wanted.sum(), abs=0.04) and found.max() < 0.99
