import numpy as np
import pytest
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported

import future_energy_env as fe
from future_energy_training import SelfPlayVecEnv

GAME = fe.load_game("future_energy", max_rounds=6)
TO_MOVE = GAME.observation_layout["player"].offset + GAME.observation_layout[
    "player"
].features.index("to_move")


def test_every_transition_is_the_learners_own_and_its_losses_reach_it():
    envs, endings = SelfPlayVecEnv(GAME, 16, [("greedy", 1.0)], seed=0), []
    assert is_masking_supported(envs)
    last = envs.reset()
    for _ in range(60):
        kept, masks = last.copy(), get_action_masks(envs)
        assert masks.any(axis=1).all() and last[:, TO_MOVE].all()
        observations, rewards, done, infos = envs.step(masks.argmax(1))
        # The learner stores an observation only after the next step.
        np.testing.assert_array_equal(last, kept)
        assert not rewards[~done].any()
        for row in np.flatnonzero(done):
            assert not infos[row]["terminal_observation"][TO_MOVE]
            assert rewards[row] == pytest.approx((4 * infos[row]["win_share"] - 1) / 3)
            endings.append(rewards[row])
        last = observations
    assert len(endings) >= 16 and np.mean(endings) < -0.25


def test_opponents_are_drawn_by_weight_and_asked_in_batches():
    class First(fe.Agent):
        def __init__(self):
            self.sizes = []

        def act(self, view):
            raise AssertionError("asked for one decision")

        def act_batch(self, views):
            self.sizes.append(len(views))
            return views.action_mask.argmax(1)

    often, seldom = First(), First()
    SelfPlayVecEnv(GAME, 600, [(often, 3.0), (seldom, 1.0)], seed=0).reset()
    assert sum(often.sizes) / sum(seldom.sizes) == pytest.approx(3, rel=0.25)
    assert max(often.sizes) > 200
