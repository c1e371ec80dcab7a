"""The environments' render modes."""

import copy
import functools

import gymnasium
import matplotlib
import numpy as np
import pytest
from pettingzoo.test import render_test

import future_energy_env as fe
from future_energy_env.drawing import HEIGHT, WIDTH
from future_energy_env.envs.aec import AecEnv
from tests.table.helpers import future_energy, sized


@pytest.fixture(autouse=True)
def no_display():
    matplotlib.use("agg")


@pytest.mark.parametrize(
    "name",
    [fe.game_ids()[0], *(pytest.param(n, marks=pytest.mark.slow) for n in fe.game_ids()[1:])],
)
def test_pettingzoos_render_test_passes(name):
    make = functools.partial(AecEnv, sized(name, -1))
    assert make().metadata["render_modes"] == ["human", "ansi", "rgb_array"]
    render_test(make, {"rgb_array": lambda image: image.shape == (HEIGHT, WIDTH, 3)})


def test_without_a_display_human_mode_prints_the_table(capsys):
    env = AecEnv(future_energy(), render_mode="human")
    env.reset(seed=0)
    assert capsys.readouterr().out.strip() == env.game_state.render().strip()
    copy.deepcopy(env).render()
    assert "Future Energy" in capsys.readouterr().out
    env.close()

    envs = gymnasium.make_vec("FutureEnergy-v0", 2, render_mode="human")
    envs.step(envs.reset(seed=0)[1]["action_mask"].argmax(1))
    assert capsys.readouterr().out.count("Future Energy") == 2


@pytest.mark.slow
def test_record_video_records_a_game(tmp_path):
    moviepy = pytest.importorskip("moviepy")
    env = gymnasium.make("FutureEnergy-v0", num_players=2, max_rounds=3, render_mode="rgb_array")
    env = gymnasium.wrappers.RecordVideo(env, str(tmp_path / "videos"))
    _, info = env.reset(seed=0)
    steps, done = 0, False
    while not done:
        _, _, done, _, info = env.step(np.flatnonzero(info["action_mask"])[0])
        steps += 1
    last = env.unwrapped.render().astype(int)
    env.close()
    (file,) = (tmp_path / "videos").glob("*.mp4")
    with moviepy.VideoFileClip(file) as clip:
        frames = [np.abs(frame - last).mean() for frame in clip.iter_frames()]
    assert len(frames) == steps + 1
    assert frames[-1] < 3
    assert frames[-1] < frames[0]
