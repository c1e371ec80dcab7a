import csv
import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pyarrow.parquet
import pytest

import future_energy_env as fe
from future_energy_env.arena import open_results, run_balance, run_tournament
from future_energy_env.arena.runs.storage import schema
from future_energy_env.arena.runs.storage.writer import ResultsWriter
from tests.arena.helpers import query, short_game, stored_games
from tests.support import run_command

SETTINGS = {"deals": 30, "seed": 5}


def play(out, entrants=("greedy", "random"), game=None, **settings):
    return run_tournament(entrants, game or short_game(), out=out, **SETTINGS | settings)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return play(tmp_path_factory.mktemp("whole")).path


@pytest.fixture
def copy(whole, tmp_path):
    return Path(shutil.copy(whole, tmp_path))


def edit(path, sql):
    db = sqlite3.connect(path)
    with db:
        db.execute(sql)
    db.close()


def test_an_interrupted_run_opens_and_resumes_to_the_same_games(whole, tmp_path):
    def interrupt(done, planned):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        play(tmp_path, progress=interrupt)
    assert "unfinished: 2 of 60 games" in open_results(tmp_path).answer
    assert stored_games(play(tmp_path).path) == stored_games(whole)


def test_only_the_missing_deals_are_played(whole, copy):
    edit(copy, "DELETE FROM games WHERE deal IN (3, 17)")
    edit(copy, "UPDATE games SET worker = 'earlier'")
    play(copy)
    assert stored_games(copy) == stored_games(whole)
    assert query(copy, "SELECT DISTINCT deal FROM games WHERE worker != 'earlier'") == [(3,), (17,)]


def test_a_run_can_grow_by_more_deals(whole, tmp_path):
    play(tmp_path, deals=7)
    assert stored_games(play(tmp_path).path) == stored_games(whole)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"seed": 6}, "seed was 5, not 6"),
        ({"deals": 29}, "deals was 30, not 29"),
        ({"move_time": 1}, "move_time was 5.0, not 1.0"),
        ({"memory": 500}, "memory was null, not 500"),
        ({"game": {"num_players": 3}}, "options.num_players was 4, not 3"),
        ({"game": {"overrides": {"tolls.bank": 2}}}, "components.tolls.bank was 1, not 2"),
    ],
)
def test_resuming_with_other_settings_names_them_and_changes_nothing(whole, copy, other, message):
    with pytest.raises(fe.OptionError, match=message):
        play(copy, **other | {"game": short_game(**other.get("game", {}))})
    for table in ("run", "entrants", "conditions", "games"):
        assert query(copy, f"SELECT * FROM {table}") == query(whole, f"SELECT * FROM {table}")


def test_a_balance_run_does_not_take_over_a_tournament(copy):
    with pytest.raises(fe.OptionError, match="it is a tournament run"):
        run_balance(out=copy, strong=None)


def test_another_release_reads_a_run_but_adds_no_games_to_it(copy):
    edit(copy, """UPDATE run SET value = '"0.0.1"' WHERE key = 'release'""")
    with pytest.raises(fe.OptionError, match=r"begun with release 0\.0\.1"):
        play(copy, deals=31)
    assert open_results(copy).standings.games == 60


def test_a_later_release_goes_on_with_a_run_of_0_2(copy, monkeypatch):
    edit(copy, """UPDATE run SET value = '"0.2.0"' WHERE key = 'release'""")
    monkeypatch.setattr("future_energy_env.arena.runs.storage.writer.release", lambda: "9.9")
    assert play(copy, deals=31).standings.games == 62


def test_a_second_run_on_one_file_is_refused_even_through_a_link(whole, copy, tmp_path):
    (tmp_path / "link.sqlite").symlink_to(copy)
    with ResultsWriter(copy):
        with pytest.raises(fe.DataError, match="another run is writing to it"):
            play(tmp_path / "link.sqlite", deals=40)
        assert open_results(copy).standings.games == 60
    assert stored_games(copy) == stored_games(whole)


def test_a_file_that_cannot_grow_is_explained_and_can_be_resumed(tmp_path, monkeypatch):
    connect = sqlite3.connect

    def cramped(*arguments, **options):
        db = connect(*arguments, **options)
        db.execute("PRAGMA max_page_count = 12")
        return db

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", cramped)
        with pytest.raises(fe.DataError, match=r"the disk is full.*same command again"):
            play(tmp_path, deals=600)
    kept = stored_games(tmp_path / schema.FILE_NAME)
    assert 0 < len(kept) < 1200
    resumed = stored_games(play(tmp_path, deals=600).path)
    assert (len(resumed), resumed[: len(kept)]) == (1200, kept)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.write_text("name,score\n" * 99), "not a file of tournament or balance"),
        (lambda path: edit(path, "PRAGMA application_id = 0"), "not a file of tournament or bal"),
        (lambda path: edit(path, "PRAGMA user_version = 3"), "version 3 is newer"),
        (lambda path: path.write_bytes(path.read_bytes()[:40000]), "is damaged"),
        (lambda path: edit(path, "UPDATE run SET value = '{'"), "is damaged"),
        (lambda path: edit(path, "DELETE FROM games WHERE game = 3"), "lacks some of its games"),
        (lambda path: edit(path, "UPDATE games SET tallies = x'01'"), "wrong length"),
    ],
)
def test_a_foreign_or_damaged_file_is_named_as_such_and_not_replaced(copy, damage, message):
    damage(copy)
    size = copy.stat().st_size
    for use in (open_results, play):
        with pytest.raises(fe.DataError, match=message):
            use(copy).to_dict()
    assert copy.stat().st_size == size


def test_large_and_negative_tallies_survive():
    counts = np.array([[1, -5, 127], [128, 0, -70000], [0, 0, 0]], np.int32)
    assert (schema.unpack_tallies(schema.pack_tallies(counts), 3) == counts).all()


def test_csv_and_parquet_hold_the_same_row_for_each_game(whole, tmp_path):
    for name in ("games.csv", "games.PARQUET"):
        open_results(whole).export(tmp_path / name)
    with (tmp_path / "games.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    typed = pyarrow.parquet.read_table(tmp_path / "games.PARQUET").to_pylist()
    assert rows == [{k: "" if v is None else str(v) for k, v in row.items()} for row in typed]
    stored = query(whole, "SELECT seed, score_2, entrant_2 FROM games ORDER BY game")
    assert [(r["seed"], r["score_2"], r["entrant_2"] == "random") for r in typed] == stored
    assert sum(row["exchange: Tolls paid: 1 to 0"] for row in typed) > 0
    with pytest.raises(fe.OptionError, match=r"must end in \.csv or \.parquet"):
        open_results(whole).export(tmp_path / "games.xlsx")


@pytest.mark.parametrize("name", ["games.csv", "games.parquet"])
def test_an_export_replaces_an_export_but_no_other_data(copy, tmp_path, capsys, name):
    command = ["tournament", "--open", copy, "--export", path := tmp_path / name]
    open_results(copy).export(path)
    assert run_command(capsys, *command)[0] == 0
    if name.endswith("csv"):
        path.write_text("name,score\nAda,3\n")
    else:
        pyarrow.parquet.write_table(pyarrow.table({"observation": [1]}), path)
    before = path.read_bytes()
    code, _, errors = run_command(capsys, *command)
    assert code == 2 and "other than an export" in " ".join(errors.split())
    assert path.read_bytes() == before
