"""The order of keys means nothing in what we write, since other programs reorder them."""

import json
import random
import tomllib

import pytest
import tomlkit

import future_energy_env as fe
from future_energy_env.arena import open_results, run_tournament
from future_energy_env.arena.runs.storage.database import connected
from future_energy_env.core.component_files import export_components
from tests.support import finished, walk

OPTIONS = {
    "future_energy": {"modules": "all", "given_contracts": {0: "S2", 1: "S1"}, "max_rounds": 8},
    "power_grid": {"max_rounds": 5},
    "powerline": {"scoring_tiles": "any"},
}
ORDERS = {
    "sorted": sorted,
    "reversed": lambda keys: keys[::-1],
    "shuffled": lambda keys: random.Random(0).sample(keys, len(keys)),
}
each_game = pytest.mark.parametrize("name", OPTIONS)
each_order = pytest.mark.parametrize("order", ORDERS.values(), ids=ORDERS)


def reordered(data, order):
    if isinstance(data, dict):
        return {key: reordered(data[key], order) for key in order(list(data))}
    return [reordered(item, order) for item in data] if isinstance(data, list) else data


def essence(game):
    names = list(map(game.action_name, range(game.num_actions)))
    return game.backend.rules.tobytes(), names, game.board, game.describe()


@each_game
@each_order
def test_a_record_replays(name, order):
    state = finished(fe.load_game(name, **OPTIONS[name]))
    record = fe.Record.from_dict(reordered(fe.Record.from_state(state).to_dict(), order))
    assert essence(record.game) == essence(state.game)
    assert record.replay().to_dict() == state.to_dict()


@each_game
@each_order
def test_a_state_is_the_same(name, order, tmp_path):
    game = fe.load_game(name, **OPTIONS[name])
    state = next(state for state in walk(game, 0) if state.round == 4)
    data = reordered(state.to_dict(), order)
    (tmp_path / "state.json").write_text(json.dumps(data))
    for loaded in (fe.load_state(tmp_path / "state.json"), game.state_from_dict(data)):
        assert loaded.to_dict() == state.to_dict()
        assert loaded.legal_actions() == state.legal_actions()
        assert (loaded.observation(0) == state.observation(0)).all()


@each_game
@each_order
def test_an_exported_component_file_gives_the_same_game(name, order, tmp_path):
    data = reordered(tomllib.loads(export_components(name)), order)
    (tmp_path / "box.toml").write_text(tomlkit.dumps(data), "utf-8")
    game = fe.load_game(name, components=tmp_path / "box.toml")
    assert essence(game) == essence(fe.load_game(name))


def test_a_stored_game_of_a_tournament_replays(tmp_path):
    results = run_tournament(["random"], fe.load_game("powerline"), deals=1, seed=0, out=tmp_path)
    expected = results.record(0).replay().to_dict()
    with connected(results.path) as db:
        (stored,) = db.execute("SELECT components FROM conditions").fetchone()
        resorted = json.dumps(json.loads(stored), sort_keys=True)
        db.execute("UPDATE conditions SET components = ?", (resorted,))
    assert open_results(tmp_path).record(0).replay().to_dict() == expected


def test_a_table_without_a_fitting_list_is_numbered_as_it_is_written():
    parts = fe.load_game("future_energy").components
    parts["contracts"] = {"New": parts["contracts"].pop("C24"), **parts["contracts"]}
    game = fe.load_game("future_energy", components=parts)
    assert game.components["numbering"]["contracts"][:2] == ["New", "C01"]

    grounds = reordered(parts["new_grounds"], ORDERS["reversed"])
    game = fe.load_game("future_energy", overrides={"new_grounds": grounds})
    assert game.components["numbering"]["new_grounds"] == list(grounds)
    with pytest.raises(fe.DataError, match=r"components\.numbering\.new_grounds"):
        game.state_from_dict(fe.load_game("future_energy").new_state(0).to_dict())


def test_a_list_for_an_unknown_table_is_refused():
    parts = fe.load_game("powerline").components
    parts["numbering"]["station"] = parts["numbering"].pop("stations")
    with pytest.raises(fe.DataError, match=r"numbering: .*did you mean 'stations'"):
        fe.load_game("powerline", components=parts)
