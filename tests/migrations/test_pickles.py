"""Pickles load and play on: those that each release made, and today's."""

import functools
import lzma
import pickle
import pickletools

import pytest

import future_energy_env as fe
from tests.support import ROOT

SAMPLES = ROOT / "tests" / "samples"
GAMES = ["future_energy", "power_grid", "powerline"]
KINDS = ["game", "state", "view", "states", "record", "forfeited_record", "forfeited", "batch"]
KINDS += ["env", "restarted_env", "history", "playouts"]


@functools.cache
def stored(release):
    if release == "today":
        return pickle.dumps(pickle.loads(stored("0.2")))
    folder = {"0.1": "first_release", "0.2": "format_2", "0.3": "third_release"}[release]
    return lzma.decompress((SAMPLES / folder / "objects.pickle.xz").read_bytes())


@pytest.fixture(scope="module", params=["0.1", "0.2", "0.3", "today"])
def by_game(request):
    return pickle.loads(stored(request.param))


@pytest.fixture(params=GAMES)
def pickled(by_game, request):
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
    assert (options, components) == (again.ruleset.options, again.ruleset.components)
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


@pytest.mark.parametrize("release", ["0.2", "0.3", "today"])
def test_what_came_with_the_second_release_goes_on(release):
    for pickled in pickle.loads(stored(release)).values():
        expected, states, env = pickled["expected"], pickled["states"], pickled["restarted_env"]
        assert pickled["game"].reward == "rank"
        assert states.scores().tolist() == expected["scores"]
        states.play_out("random")
        assert states.done.all()
        for ended in (pickled["forfeited"], pickled["forfeited_record"].replay()):
            assert (ended.scores(), ended.winners(), ended.end_cause) == expected["forfeited"]
            assert [forfeit.kind for forfeit in ended.forfeits] == ["timeout"]
        assert env.infos[env.agent_selection]["score"] == 0
        env.step(env.last()[0]["action_mask"].argmax())
        assert pickled["env"].render() == pickled["env"].game_state.render()


def test_todays_pickles_name_only_public_paths():
    objects = [each[kind] for each in pickle.loads(stored("0.2")).values() for kind in KINDS]
    texts = {text for _, text, _ in pickletools.genops(pickle.dumps(objects)) if type(text) is str}
    ours = {text for text in texts if text.startswith("future_energy_env")}
    assert "future_energy_env:load_game" in ours
    for path in ours - {"future_energy_env.envs.aec"}:  # the manual shows `envs.aec.AecEnv`
        assert path.removeprefix("future_energy_env:").partition(".")[0] in fe.__all__, path
    assert "_QuietInfo" not in texts
