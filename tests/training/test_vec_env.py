import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3.common.vec_env import VecMonitor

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


PAIR = fe.load_game("powerline", num_players=2)


def test_attributes_and_methods_are_each_games_own():
    envs = VecMonitor(SelfPlayVecEnv([PAIR, fe.load_game("powerline")], 3, seed=0))
    assert envs.has_attr("action_masks") and not envs.has_attr("nothing")
    observations = envs.reset()
    seats = [info["seat"] for info in envs.unwrapped.reset_infos]
    for row, state in enumerate(envs.get_attr("game_state")):
        np.testing.assert_array_equal(state.observation(seats[row]), observations[row])
        np.testing.assert_array_equal(envs.get_attr("action_masks", row)[0](), state.action_mask())
    envs.set_attr("level", 1)
    envs.set_attr("level", 2, indices=[1])
    assert envs.env_method("get_wrapper_attr", "level", indices=[1, 2]) == [2, 1]
    assert envs.get_attr("num_envs", 0) == [3]
    assert not any(i["TimeLimit.truncated"] for i in envs.step(envs.action_masks().argmax(1))[3])
    envs.switch(1)
    assert envs.get_attr("level") == [1, 2, 1] and envs.get_attr("game", 0)[0] is not PAIR
    for name in ("opponents", "num_players", "reward_scale", "render_mode"):
        with pytest.raises(fe.OptionError, match=f"{name} is fixed"):
            envs.set_attr(name, 2)


def test_its_games_are_drawn_side_by_side():
    envs = SelfPlayVecEnv(PAIR, 2, seed=0, render_mode="rgb_array")
    envs.reset()
    first, second = envs.get_images()
    assert (first != second).any() and envs.render().size == 2 * first.size


def test_reset_refuses_the_games_own_options_once():
    envs = SelfPlayVecEnv(PAIR, 2)
    envs.set_options({"num_players": 3})
    with pytest.raises(fe.OptionError, match="cannot change num_players"):
        envs.reset()
    assert len(envs.reset()) == 2


def test_opponents_may_be_named_as_they_are_elsewhere():
    def first_step(opponents):
        envs = SelfPlayVecEnv(PAIR, 4, opponents, seed=0)
        envs.reset()
        return [state.moves() for state in envs.get_attr("game_state")]

    for opponents in ("greedy", ["greedy"], {"greedy": 2}, fe.make_agent("greedy")):
        assert first_step(opponents) == first_step([("greedy", 1.0)]) != first_step("random")


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: SelfPlayVecEnv("powerline", 2), "what load_game returns"),
        (lambda: SelfPlayVecEnv(PAIR, 2, []), "at least one opponent"),
        (lambda: SelfPlayVecEnv(PAIR, 2, [("greedy", -1)]), "an agent and its weight"),
        (lambda: SelfPlayVecEnv(PAIR, 2, model()), "an agent is a name"),
        (lambda: SelfPlayVecEnv(PAIR, 2).action_masks(), r"call reset\(\)"),
        (lambda: SelfPlayVecEnv(PAIR, 2).get_images(), "rgb_array"),
    ],
)
def test_what_it_cannot_do_is_refused_in_words(attempt, message):
    with pytest.raises(fe.InputError, match=message):
        attempt()


def model():
    return MaskablePPO("MlpPolicy", SelfPlayVecEnv(PAIR, 2), n_steps=32)
