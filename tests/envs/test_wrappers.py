"""What wrappers and vectorisers do to an environment."""

import copy
import pickle
import random

import gymnasium
import numpy as np
import pytest
from pettingzoo.utils.wrappers import BaseWrapper

import future_energy_env as fe
from future_energy_env import powerline_v0

KINDS = {
    "aec": powerline_v0.env,
    "parallel": powerline_v0.parallel_env,
    "single": lambda: gymnasium.make("Powerline-v0"),
    "vector": lambda: gymnasium.make_vec("Powerline-v0", 2),
}


@pytest.mark.parametrize("kind", KINDS)
def test_reset_refuses_the_games_own_options_and_no_others(kind):
    env = KINDS[kind]()
    env.reset(seed=0, options={"options": 1})
    for key in ("num_players", "vacation", "overrides", "reward", "Opponents"):
        with pytest.raises(fe.OptionError, match=f"cannot change {key};"):
            env.reset(seed=0, options={key: 2, "mine": 1})


def test_reset_takes_the_learners_seat_for_one_game():
    single = gymnasium.make("Powerline-v0", num_players=3, seat=0)
    vector = gymnasium.make_vec("Powerline-v0", 2, num_players=3, seat=0)
    for env in single, vector:
        assert np.all(env.reset(seed=0, options={"seat": 2})[1]["seat"] == 2)
        assert np.all(env.reset()[1]["seat"] == 0)
        with pytest.raises(fe.OptionError, match="seat"):
            env.reset(options={"seat": 3})


class Limit(BaseWrapper):
    def __init__(self, env, flags, agents):
        super().__init__(env)
        self.flags, self.ended, self.moves = flags, agents, 0

    def step(self, action):
        super().step(action)
        self.moves += 1
        if self.moves == 3:
            getattr(self.unwrapped, self.flags).update(dict.fromkeys(self.ended, True))


@pytest.mark.parametrize("on_illegal", ["raise", "forfeit"])
@pytest.mark.parametrize("flags", ["truncations", "terminations"])
@pytest.mark.parametrize("agents", [["player_0", "player_1", "player_2"], ["player_1"]])
def test_a_wrapper_can_end_an_aec_game(on_illegal, flags, agents):
    env, left = Limit(powerline_v0.env(num_players=3, on_illegal=on_illegal), flags, agents), {}
    env.reset(seed=0)
    for agent in env.agent_iter(50):
        seen, reward, terminated, truncated, info = env.last()
        if terminated or truncated:
            with pytest.raises(fe.IllegalActionError, match="allowed: None"):
                env.step(0)
            left[agent] = terminated, reward, info["forfeited"]
        env.step(None if agent in left else seen["action_mask"].argmax())
    ended = agents if flags == "terminations" else []
    assert left == {agent: (agent in ended, 0, 0) for agent in env.possible_agents}
    assert not env.agents and not env.game_state.is_terminal
    env.reset()
    env.step(env.last()[0]["action_mask"].argmax())
    assert not any(env.truncations.values())


def play_parallel(env, seen, steps=1000):
    rng, told = random.Random(0), []
    while env.agents and len(told) < steps:
        told.append(env.step({a: rng.choice(np.flatnonzero(seen[a]["action_mask"])) for a in seen}))
        seen = told[-1][0]
    return told


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("players", [1, 2, 4])
@pytest.mark.parametrize("steps", [0, 2, 4, 23, 1000])
def test_a_copy_of_the_parallel_environment_goes_on_alike_and_alone(duplicate, players, steps):
    env = duplicate(powerline_v0.parallel_env(num_players=players, on_illegal="raise"))
    start = env.reset(seed=0)
    seen = [start, *play_parallel(env, start[0], steps)][-1][0]
    twin = duplicate(env)
    np.testing.assert_equal(play_parallel(twin, seen), play_parallel(env, seen))
    assert twin.game_state.history() == env.game_state.history()
    np.testing.assert_equal(twin.reset(), env.reset())


def test_the_infos_of_a_restart_overwrite_no_result_and_still_read_as_zero():
    env = powerline_v0.parallel_env(num_players=2)
    final = play_parallel(env, env.reset(seed=0)[0])[-1][-1]["player_0"]
    seen, infos = env.reset()
    assert final["win_share"] > 0 and {**final, **infos["player_0"]} == final
    assert [infos["player_0"][key] for key in final] == [0, 0, 0]
    assert play_parallel(env, seen, 1)[0][-1]["player_0"] == dict.fromkeys(final, 0)


def test_last_lists_every_key_after_a_restart():
    env = powerline_v0.env(on_illegal="forfeit")
    env.reset(seed=0)
    env.step(env.game.parse_action("wait"))
    env.reset()
    assert env.last()[-1] == {"score": 0, "win_share": 0, "forfeited": 0}
