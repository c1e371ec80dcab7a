"""Nothing that a table, a replay or a review does may lose a saved game."""

import dataclasses
import io
import sys

import pytest

import future_energy_env as fe
from future_energy_env.table import Table
from tests.support import finished, run_command, run_python
from tests.table.helpers import future_energy, play_on


def resumed(path, *against, **settings):
    return Table.resume(path, *against, hint="random", **settings)


@pytest.fixture
def saved(new_table):
    """The file of a game in progress, which no table has open."""
    with new_table(name="Ada") as table:
        play_on(table, 4)
    return table.file


@pytest.mark.only_if(sys.platform != "win32", "makes a link")
def test_a_second_table_on_one_file_is_refused_until_the_first_is_closed(new_table, tmp_path):
    first = new_table()
    play_on(first, 2)
    (link := tmp_path / "link.json").symlink_to(first.file)
    before = first.file.read_text()
    for path in (first.file, first.file.name, link):
        with pytest.raises(fe.DataError, match="another table is playing in this file"):
            resumed(path)
    assert first.file.read_text() == before
    first.close()
    with pytest.raises(fe.IllegalActionError, match="the table is closed"):
        first.play(first.view().legal_actions[0])
    play_on(second := resumed(link), 1)
    assert fe.load_record(first.file).actions == second.record().actions
    del second
    resumed(first.file).close()
    assert sorted(file.name for file in tmp_path.iterdir()) == [first.file.name, "link.json"]


@pytest.mark.slow
def test_another_process_is_refused_and_one_that_died_is_not_in_the_way(saved):
    opening = (
        f"from future_energy_env.table import Table\nTable.resume({str(saved)!r}, hint='random')"
    )
    with resumed(saved), pytest.raises(AssertionError, match="another table is playing"):
        run_python(opening)
    run_python(f"{opening.replace('Table.resume', 'held = Table.resume')}\nimport os; os._exit(0)")
    assert resumed(saved).file == saved


def test_an_agent_under_anothers_name_is_resumed_as_itself(new_table):
    with new_table(against="greedy=random") as table:
        play_on(table, 2)
    assert set(resumed(table.file).agents.values()) == {"greedy=random"}


def test_an_object_named_like_a_built_in_agent_is_not_resumed_as_that_one(new_table):
    class Greedy(fe.Agent):
        def act(self, view):
            return view.legal_actions[0]

    new_table(against=Greedy()).close()
    with pytest.raises(fe.AgentError, match="cannot seat 'my Greedy'"):
        resumed("game-0.json")


def make_another_move(table, line):
    repeated = line[len(table.state.moves())]
    table.play(next(action for action in table.view().legal_actions if action != repeated))


@pytest.mark.parametrize("is_resumed", [False, True])
def test_a_finished_game_stays_when_it_is_undone_and_played_otherwise(new_table, is_resumed):
    table, finished_games = new_table(future_energy(max_rounds=1)), {}
    for name in ("game-0-branch.json", "game-0-branch-2.json"):
        play_on(table, 99)
        line, old = table.state.moves(), table.file
        finished_games[old] = old.read_bytes()
        table.undo()
        if is_resumed:
            table.close()
            table = resumed(old)
        make_another_move(table, line)
        assert (table.file.name, table.finished_file, table.save_problem) == (name, old, "")
        assert fe.load_record(table.file).actions == table.record().actions
        with resumed(old) as again:
            assert again.is_over
        with pytest.raises(fe.DataError, match="another table is playing"):
            resumed(table.file)
    assert {file: file.read_bytes() for file in finished_games} == finished_games


def test_a_game_resumes_where_undo_left_it_and_can_be_redone(new_table, tmp_path):
    table, places = new_table(), []
    for _ in range(5):
        play_on(table, 1)
        places.append(table.state.moves())
    for _ in range(3):
        table.undo()
    table.close()
    assert resumed(table.file, "greedy", file="other.json").state.moves() == places[1]
    with resumed(table.file) as again:
        assert (again.file, again.state.moves()) == (table.file, places[1])
        again.undo()
        assert again.state.moves() == places[0]
    for place in places[1:]:
        with resumed(table.file) as again:
            again.redo()
            assert again.state.moves() == place
    assert not resumed(table.file).can_redo
    assert sorted(file.name for file in tmp_path.iterdir()) == [table.file.name, "other.json"]


def test_an_undo_file_counts_only_for_the_moves_that_it_was_made_for(saved):
    with resumed(saved) as table:
        line = table.state.moves()
        table.undo()
        noted = (undo_file := saved.with_suffix(".json.undo")).read_text()
        make_another_move(table, line)
    undo_file.write_text(noted)  # as if the program had been killed between its two writes
    assert resumed(saved).state.moves() == table.state.moves()
    undo_file.write_text(noted[:20])
    with pytest.raises(fe.DataError, match=r"json\.undo: not valid JSON.*delete it"):
        resumed(saved)


def test_resuming_keeps_the_very_names(saved):
    players = ("human:Ada", "random #2")
    dataclasses.replace(fe.load_record(saved), players=players).save(saved)
    play_on(table := resumed(saved), 1)
    assert (table.file, fe.load_record(saved).players) == (saved, players)


@pytest.mark.parametrize(
    "change",
    [{"against": "greedy"}, {"name": "Ben"}, {"seat": 1, "against": "random"}, {"move": 2}],
)
def test_other_players_or_an_earlier_move_get_a_new_file(saved, change):
    before = saved.read_text()
    play_on(table := resumed(saved, **change), 2)
    assert fe.load_record(table.file).to_dict() == table.record().to_dict()
    with pytest.raises(fe.OptionError, match="would change its players or moves"):
        resumed(saved, file=saved, **change)
    assert saved.read_text() == before


def test_a_game_is_taken_up_after_any_move_but_its_last(new_table):
    with new_table(future_energy(max_rounds=1)) as table:
        play_on(table, 99)
    actions = table.record().actions
    for move in (0, 3, len(actions) - 1):
        assert resumed(table.file, move=move).record().actions == actions[:move]
    for move, reason in (
        (len(actions), "the game is over"),
        (len(actions) + 1, "move"),
        (-1, "move"),
    ):
        with pytest.raises(fe.OptionError, match=reason):
            resumed(table.file, move=move)


@pytest.mark.parametrize("kind", ["as saved", "renamed", "of an earlier release"])
def test_a_saved_copy_stays_as_it_is(saved, kind):
    copy = resumed(saved).save_copy()
    if kind == "renamed":
        copy = copy.rename(copy.with_name("before the auction.json"))
    elif kind == "of an earlier release":
        copy.chmod(0o644)
    before = copy.read_text()
    play_on(table := resumed(copy), 2)
    assert copy.read_text() == before
    assert len(fe.load_record(table.file).actions) > len(fe.load_record(copy).actions)


@pytest.mark.parametrize("command", ["replay", "review"])
@pytest.mark.parametrize("flag", ["--html", "--out"])
def test_no_report_replaces_a_saved_game(saved, tmp_path, capsys, command, flag):
    text = saved.read_text()
    future_energy().new_state(0).save(tmp_path / "state.json")
    others = [text.encode(), text.encode("utf-16"), text[:200].encode(), b"SQLite format 3\0"]
    others += [(tmp_path / "state.json").read_bytes(), *[b"[prices]"] * (flag == "--html")]
    for content in others:
        (other := tmp_path / "b.json").write_bytes(content)
        code, _, errors = run_command(capsys, command, saved, flag, other)
        assert code == 2 and f"{flag} {other}: that holds" in errors
        assert other.read_bytes() == content
    code, _, errors = run_command(capsys, command, saved, flag, saved, "--force")
    assert code == 2 and f"{flag} {saved}: that is the record itself" in errors
    assert saved.read_text() == text


def test_a_report_replaces_a_report_and_anything_by_force(tmp_path, capsys):
    record = fe.Record.from_state(finished(future_energy(max_rounds=1)))
    record.save(file := tmp_path / "a.json")
    record.save(other := tmp_path / "b.json")
    for force in (["--force"], []):
        assert run_command(capsys, "replay", file, "--html", other, *force)[0] == 0
        assert other.read_text().startswith("<!doctype html>")
    code, _, errors = run_command(capsys, "replay", file, "--html", other, "--out", other)
    assert code == 2 and "also the file for --html" in errors
    code, _, errors = run_command(capsys, "evaluate", "random", "--deals", 2, "--out", file)
    assert code == 2 and "holds a saved game" in errors
    assert fe.load_record(file).to_dict() == record.to_dict()


def test_the_terminal_resumes_an_undone_ending_and_names_both_files(new_table, capsys, monkeypatch):
    with new_table(future_energy(max_rounds=1)) as table:
        play_on(table, 99)
        line = table.state.moves()
        table.undo()
    repeated = line[len(table.state.moves())]
    other = next(c.action for c in table.choices() if c.action != repeated and not c.warning)
    monkeypatch.setattr(sys, "stdin", io.StringIO(f"{table.game.action_name(other)}\n"))
    arguments = "play", "--resume", "game-0.json", "--terminal", "--hint", "random"
    code, output, _ = run_command(capsys, *arguments)
    assert code == 0
    assert "The finished game stays in game-0.json. This one is in game-0-branch.json." in output
    assert fe.load_record("game-0.json").replay().moves() == line
