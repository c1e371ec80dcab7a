"""Saved states and records that are cut off, edited or from a later release."""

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
        ("state", lambda d: d.update(format=3), "format: version 3 is newer"),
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


def test_the_end_of_a_record_with_forfeits_keeps_them():
    state = fe.load_game("future_energy", max_rounds=1).new_state(0)
    while not state.is_terminal:
        state.apply(state.legal_actions()[0])
    record = fe.Record.from_state(Adjudged(state, [0], (Forfeit(0, 2, "crash"),)))
    ended = record.replay()
    for same in ended, ended.clone(), pickle.loads(pickle.dumps(ended)):
        assert fe.Record.from_state(same).to_dict() == record.to_dict()
        assert same.end_cause == state.end_cause
