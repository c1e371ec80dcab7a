"""The PettingZoo environments under other libraries' automatic resets."""

import numpy as np
import pytest
import supersuit
from pettingzoo.utils.conversions import turn_based_aec_to_parallel
from torchrl.envs import PettingZooWrapper

from future_energy_env import power_grid_v0, powerline_v0

KINDS = {
    "parallel": lambda: powerline_v0.parallel_env(num_players=2, reward="score"),
    "in turns": lambda: turn_based_aec_to_parallel(
        power_grid_v0.env(num_players=2, max_rounds=4, reward="score")
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_supersuit_passes_on_each_games_result(kind):
    env = KINDS[kind]()
    env.reset(seed=0)  # SuperSuit pickles it for each copy
    envs = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(env), 2)
    rng, (seen, _), points, results = np.random.default_rng(0), envs.reset(seed=0), np.zeros(4), []
    while len(results) < 12:
        masks = seen["action_mask"]
        seen, rewards, ended, _, infos = envs.step(
            (masks * (1 + rng.random(masks.shape))).argmax(1)
        )
        points += rewards
        for row in np.flatnonzero(ended):
            assert infos[row]["score"] == points[row]
            results.append(infos[row])
            points[row] = 0
    assert sum(info["win_share"] for info in results) == len(results) / 2
    assert kind == "parallel" or any(info["score"] for info in results)  # chance builds no line


def test_torchrl_plays_one_parallel_game_after_another():
    env = PettingZooWrapper(KINDS["parallel"](), use_mask=True, categorical_actions=True, seed=0)
    for _ in range(3):
        played = env.rollout(1000)["next", "player"]
        assert played["info", "win_share"].sum(1).tolist() == [0] * (len(played) - 1) + [1]
