"""What the first release stored opens, under the rules that it was played by.

That release made these samples, at places where its reading of the rules has since been corrected.
"""

import lzma
import pickle

import pytest

import future_energy_env as fe
from tests.support import ROOT

SAMPLES = ROOT / "tests" / "samples" / "first_release"


@pytest.fixture(params=["future_energy", "power_grid", "powerline"])
def pickled(request):
    by_game = pickle.loads(lzma.decompress((SAMPLES / "objects.pickle.xz").read_bytes()))
    return by_game[request.param]


def close_to(observation):
    return pytest.approx(observation, abs=1e-6)


def test_a_pickled_state_and_view_show_what_they_did(pickled):
    state, view, expected = pickled["state"], pickled["view"], pickled["expected"]
    for each in (view, state.view(view.player), pickle.loads(pickle.dumps(view))):
        assert list(each.legal_actions) == expected["legal"]
        assert each.observation == close_to(expected["observation"])
        assert each.render() == expected["text"]
    assert view.sample_state(0).legal_actions() == expected["legal"]
    assert state.history()[:3] == pickled["history"]


def test_a_pickled_record_replays_and_can_be_saved(pickled):
    record = pickled["record"]
    assert fe.Record.from_dict(record.to_dict()).replay().scores() == record.result["scores"]


def test_a_pickled_game_and_its_parts_are_whole(pickled):
    game, options, components = (pickled[key] for key in ("game", "options", "components"))
    again = fe.load_game(game.name, components=components.model_dump(), **options.model_dump())
    assert again.describe() == game.describe()
    assert (again.playouts(2, 0).scores == pickled["playouts"].scores).all()
    observations, actions, board = pickled["layouts"]
    assert (observations, board) == (game.observation_layout, game.board)
    assert actions.groups == game.action_layout.groups
    assert isinstance(pickled["error"], fe.DataError)


def test_a_pickled_batch_and_environment_go_on(pickled):
    batch, env, expected = pickled["batch"], pickled["env"], pickled["expected"]
    for _ in range(5):
        step = batch.step(batch.sample_actions())
    assert step.observation == close_to(expected["five_steps_on"])
    seen = env.observe(env.agent_selection)
    assert seen["observation"] == close_to(expected["env"])
    env.step(seen["action_mask"].argmax())
