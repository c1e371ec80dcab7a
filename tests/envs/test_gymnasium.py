"""One learner's seat, alone and in vectors."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

import future_energy_env as fe

ID = "future_energy_env:FutureEnergy-v0"
DECLINE = fe.load_game("future_energy").parse_action("decline")


def masked_choice(masks, rng):
    return (masks * (1 + rng.random(masks.shape))).argmax(-1)


def episode(env, seed):
    rng, steps = np.random.default_rng(0), [env.reset(seed=seed)]
    while len(steps) == 1 or not steps[-1][2]:
        steps.append(env.step(masked_choice(steps[-1][-1]["action_mask"], rng)))
    return steps


@pytest.mark.parametrize("opponents", ["random", ["greedy", "random", "mcts:simulations=3"]])
def test_a_seed_fixes_the_opponents_play_too(opponents):
    env = gymnasium.make(ID, opponents=opponents)
    first, other, again = (episode(env, seed) for seed in (1, 2, 1))
    assert data_equivalence(first, again, exact=True)
    assert not data_equivalence(first, other)
    (observation, *_, info), (later, *_, later_info) = first[1:3]
    assert not np.shares_memory(observation, later)
    assert not np.shares_memory(info["action_mask"], later_info["action_mask"])


def test_the_learner_is_told_of_its_loss():
    env = gymnasium.make(ID, opponents="greedy", seat=2)
    _, *steps = episode(env, 0)
    assert [step[1] for step in steps] == pytest.approx([0] * (len(steps) - 1) + [-1 / 3])
    info = steps[-1][-1]
    assert (info["seat"], info["win_share"]) == (2, 0)
    assert info["score"] == env.unwrapped.game_state.scores()[2]


def test_the_seat_is_drawn_evenly():
    _, info = gymnasium.make_vec(ID, num_envs=800).reset(seed=0)
    assert np.bincount(info["seat"]) == pytest.approx([200] * 4, abs=45)


def test_the_mask_is_reached_through_wrappers():
    env = gymnasium.wrappers.RecordEpisodeStatistics(gymnasium.make(ID))
    _, info = env.reset(seed=0)
    np.testing.assert_array_equal(env.get_wrapper_attr("action_masks")(), info["action_mask"])


def test_an_illegal_action_forfeits_with_one_warning():
    env = gymnasium.make(ID, seat=0)
    with pytest.warns(UserWarning, match="forfeited") as caught:
        for seed in range(2):
            env.reset(seed=seed)
            _, reward, terminated, truncated, info = env.step(DECLINE)
            assert (terminated, truncated, info["forfeited"]) == (True, False, True)
            assert reward == pytest.approx(-1 / 3)
    assert len(caught) == 1
    with pytest.raises(fe.IllegalActionError, match="the game is over"):
        env.step(0)


@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("FutureEnergy-v0", {"opponents": "greedy", "max_rounds": 3, "reward": "score"}),
        ("PowerGrid-v0", {"max_rounds": 2}),
        ("Powerline-v0", {}),
        ("Powerline-v0", {"max_episode_steps": 7, "disable_env_checker": True}),
        # Some of these games end before the limit, some at it, and some would end after it.
        ("PowerGrid-v0", {"max_rounds": 2, "max_episode_steps": 12}),
    ],
)
def test_the_native_vector_matches_syncvectorenv_step_for_step(name, options, mode):
    native = gymnasium.make_vec(name, 5, autoreset_mode=mode, **options)
    plain = gymnasium.make_vec(name, 5, "sync", {"autoreset_mode": mode}, **options)
    assert native.metadata["autoreset_mode"] == mode
    rng, endings, kinds = np.random.default_rng(0), 0, set()
    np.testing.assert_equal(native.reset(seed=7), plain.reset(seed=7))
    for _ in range(200):
        actions = masked_choice(native.action_masks(), rng)
        ours, theirs = native.step(actions), plain.step(actions)
        assert data_equivalence(ours, theirs, exact=True)
        ended = ours[2] | ours[3]
        endings += ended.sum()
        kinds |= set(zip(ours[2][ended].tolist(), ours[3][ended].tolist(), strict=True))
        if mode == AutoresetMode.DISABLED and ended.any():
            resets = [env.reset(options={"reset_mask": ended.copy()}) for env in (native, plain)]
            np.testing.assert_equal(*resets)
    assert endings >= 5
    assert len(kinds) == (3 if options.get("max_episode_steps") == 12 else 1)


@pytest.mark.parametrize("limit", [0, 2.5, "5"])
def test_a_bad_time_limit_is_refused(limit):
    with pytest.raises(fe.OptionError, match="max_episode_steps must be"):
        gymnasium.make_vec("Powerline-v0", 2, max_episode_steps=limit)


def test_seeds_may_be_numpys():
    envs = gymnasium.make_vec("Powerline-v0", 3)
    expected = envs.reset(seed=[254, 255, 256])
    for seed in (np.arange(254, 257), np.arange(254, 257, dtype=np.uint64), np.uint8(254)):
        np.testing.assert_equal(envs.reset(seed=seed), expected)
    for seed in (np.arange(2), np.ones(3), np.ones((3, 1), int)):
        with pytest.raises(fe.OptionError, match="seed"):
            envs.reset(seed=seed)


def test_call_and_get_attr_tell_what_syncvectorenv_does():
    made = {"num_envs": 3, "num_players": 2, "render_mode": "ansi"}
    both = [
        gymnasium.make_vec("Powerline-v0", vectorization_mode=m, **made) for m in (None, "sync")
    ]
    told = []
    for envs in both:
        envs.step(envs.reset(seed=4)[1]["action_mask"].argmax(1))
        envs.set_attr("label", ["a", "b", "c"])
        envs.set_attr("level", 2)
        names = ["action_masks", "render", "render_mode", "np_random_seed", "label", "level"]
        told.append(
            [envs.call(name) for name in (*names, "observation_space", "action_space")]
            + [state.to_dict() for state in envs.get_attr("game_state")]
            + [game.options for game in envs.get_attr("game")]
            + [rng.random() for rng in envs.get_attr("np_random")]
        )
        with pytest.raises(AttributeError, match="nothing"):
            envs.get_attr("nothing")
    np.testing.assert_equal(*told)


@pytest.mark.parametrize("name", ["opponents", "num_players", "game", "render_mode", "game_state"])
def test_set_attr_refuses_what_would_not_reach_the_games(name):
    with pytest.raises(fe.OptionError, match=f"{name} is fixed"):
        gymnasium.make_vec("Powerline-v0", 2).set_attr(name, 2)


def test_the_action_for_a_finished_game_is_not_looked_at():
    envs = gymnasium.make_vec(ID, 1, max_rounds=1, on_illegal="raise")
    envs.reset(seed=0)
    while not envs.step(envs.action_masks().argmax(1))[2][0]:
        pass
    assert envs.step(np.array([-5]))[4]["action_mask"].any()


def make_env():
    return gymnasium.make(ID, on_illegal="raise")


@pytest.mark.slow
@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_masks_work_in_subprocesses(method):
    vec_env = pytest.importorskip("stable_baselines3.common.vec_env")
    from sb3_contrib.common.maskable.utils import get_action_masks

    envs, endings = vec_env.SubprocVecEnv([make_env] * 2, method), 0
    envs.reset()
    for _ in range(150):
        endings += envs.step(masked_choice(get_action_masks(envs), np.random.default_rng(0)))[
            2
        ].sum()
    envs.close()
    assert endings >= 2
