"""Saved states and records that are cut off, edited or from a later release."""

import dataclasses
import json
import pickle

import pytest

import future_energy_env as fe
from future_energy_env.core.forfeits import Adjudged, Forfeit
from tests.support import finished, walk

GAME = fe.load_game("future_energy", modules="all", overrides={"prices.one_line": 2})
READERS = {"state": fe.load_state, "record": lambda path: fe.load_record(path).replay()}


def saved(kind):
    if kind == "record":
        return fe.Record.from_state(finished(GAME)).to_dict()
    return next(state for state in walk(GAME, 0) if state.round == 4).to_dict()


@pytest.mark.parametrize("kind", READERS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_carries_its_variant_and_opens_after_a_windows_editor(tmp_path, kind, encoding):
    path = tmp_path / "game.json"
    path.write_text(json.dumps(saved(kind), indent=1), encoding, newline="\r\n")
    assert READERS[kind](path).game.describe() == GAME.describe()


@pytest.mark.parametrize("kind", READERS)
def test_a_cut_off_file_is_named(tmp_path, kind):
    (tmp_path / "game.json").write_text(json.dumps(saved(kind))[:-200])
    with pytest.raises(fe.DataError, match=r"game\.json: not valid JSON, or cut off"):
        READERS[kind](tmp_path / "game.json")


def first_player(data):
    return data["position"]["players"][0]


@pytest.mark.parametrize(
    ("kind", "spoil", "message"),
    [
        ("state", lambda d: d.update(format=4), "format: version 4 is newer"),
        ("state", lambda d: d.update(disqualified=[4]), "disqualified: there is no seat 4"),
        ("state", lambda d: d.update(disqualified=[0]), "disqualified: .*the game goes on"),
        ("record", lambda d: d.update(agents=["ppo"]), "agents: expected 4"),
        ("state", lambda d: d.update(kind="record"), "expected a saved state"),
        ("state", lambda d: d.update(game="future_energy_v1"), "game: .*future_energy_v0"),
        ("state", lambda d: first_player(d).update(money=2**40), r"players\.0\.money"),
        ("state", lambda d: first_player(d).update(money=-1), r"players\.0\.money"),
        ("state", lambda d: d["position"].update(crew="Atlantis"), "crew.*Atlantis"),
        ("state", lambda d: d["position"]["players"].pop(), "players"),
        ("state", lambda d: d["position"]["stack"].extend(d["position"]["stack"]), "contract"),
        ("state", lambda d: d["streams"].pop(), "streams"),
        ("record", lambda d: d.update(format=3), "format: version 3 is newer"),
        ("record", lambda d: d["actions"].insert(5, "fly away"), "move 6: .*fly away"),
        ("record", lambda d: d["actions"].insert(0, "decline"), "move 1: .*illegal"),
        ("record", lambda d: d["actions"].pop(), "result: .*unfinished"),
        ("record", lambda d: d["result"]["scores"].append(1), "result: the record says"),
        ("record", lambda d: d["components"].pop("tiles"), "components: .*tiles"),
        ("record", lambda d: d.update(players=["one"]), "players: expected 4"),
    ],
)
def test_an_edit_is_named_with_its_file_and_place(tmp_path, kind, spoil, message):
    data = saved(kind)
    spoil(data)
    (tmp_path / "game.json").write_text(json.dumps(data))
    with pytest.raises(fe.DataError, match=rf"game\.json: .*{message}"):
        READERS[kind](tmp_path / "game.json")


def test_a_state_is_refused_by_another_variant():
    with pytest.raises(fe.DataError, match="options"):
        fe.load_game("future_energy", num_players=2).state_from_dict(saved("state"))


def test_a_record_whose_moves_no_longer_replay_still_opens():
    data = saved("record")
    data["actions"][0] = "decline"
    assert fe.Record.from_dict(data).result == data["result"]


@pytest.mark.parametrize("players", [["one"], "four"])
def test_no_record_is_made_with_names_that_could_not_be_read_back(players):
    with pytest.raises(fe.OptionError, match="players: expected a list of 4"):
        fe.Record.from_state(GAME.new_state(0), players)


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "game.json"
    GAME.new_state(0).save(path)
    before = path.read_bytes()
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(fe.DataError, match=r"game\.json: cannot be written: No space"):
        GAME.new_state(1).save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]


@pytest.mark.parametrize("name", fe.game_ids())
@pytest.mark.parametrize("seats", [[0], [2, 0], [0, 1, 2]])
def test_the_end_of_a_record_with_forfeits_keeps_them(name, seats, tmp_path):
    def facts(state):
        return state.scores(), state.score_items(), state.winners(), state.payoffs(), state.forfeits

    options = {} if name == "powerline_v0" else {"max_rounds": 2}
    state = finished(fe.load_game(name, num_players=3, **options))
    forfeits = tuple(Forfeit(seat, 2, "crash") for seat in seats)
    record = fe.Record.from_state(Adjudged(state, seats, forfeits))
    ended = record.replay()
    for same in ended, ended.clone(), pickle.loads(pickle.dumps(ended)):
        assert fe.Record.from_state(same).to_dict() == record.to_dict()
    ended.save(tmp_path / "state.json")
    loaded = fe.load_state(tmp_path / "state.json")
    assert facts(loaded) == facts(ended)
    assert all(loaded.payoffs()[seat] <= 0 for seat in seats)
    assert loaded.end_cause == state.end_cause and not set(loaded.winners()) & set(seats)


def test_a_record_keeps_the_agents_behind_its_labels():
    plain = fe.Record.from_state(GAME.new_state(0), list("abcd"))
    record = dataclasses.replace(plain, agents=("", "ppo", "greedy", "greedy"))
    assert fe.Record.from_dict(record.to_dict()).agents == record.agents
    assert "agents" not in plain.to_dict()


@pytest.mark.parametrize(
    ("moves", "cause"), [([0], "no move 0"), ([10**6], "no move 1000000"), ([1, 2], "a seat twice")]
)
def test_a_forfeit_that_cannot_have_happened_is_refused(moves, cause):
    saved = fe.Record.from_state(finished(GAME)).to_dict()
    saved["forfeits"] = [{"seat": 0, "move": move, "kind": "crash"} for move in moves]
    with pytest.raises(fe.DataError, match=f"forfeits: .*{cause}"):
        fe.Record.from_dict(saved)


def test_a_name_that_is_not_unicode_is_saved_and_read_back(tmp_path):
    fe.Record.from_state(GAME.new_state(0), ["b\udce9", *"bcd"]).save(tmp_path / "game.json")
    assert fe.load_record(tmp_path / "game.json").players[0] == "b\udce9"
