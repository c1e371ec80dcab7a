"""A game between a person and bots: moves, undo, hints, saving and resuming."""

import dataclasses

import pytest

import future_energy_env as fe
from future_energy_env.table import Table
from future_energy_env.table.seating import display_names
from tests.support import walk
from tests.table.helpers import future_energy, let_bots_play, play_on


class FirstBot(fe.Agent):
    def act(self, view):
        assert view.player == self.player
        return view.legal_actions[0]


class Rater(FirstBot):
    def __init__(self, shares):
        self.shares = shares

    def rate(self, view):
        return dict(zip(view.legal_actions, self.shares, strict=False))


def test_every_move_is_kept_and_the_game_resumes_from_its_file(new_table):
    table = new_table(future_energy(3), ["random", "RANDOM"], seat=1, name="Zoë")
    play_on(table, 9)
    table.close()
    again = Table.resume(table.file, hint="random")
    assert again.state.to_dict() == table.state.to_dict()
    assert (again.seat, again.names, again.file) == (1, ["RANDOM", "Zoë", "random"], table.file)
    movers = [state.current_player for state in table.record().states()][:-1]
    again.undo()
    assert again.state.moves() == table.state.moves()[: len(movers) - movers[::-1].index(1) - 1]


def test_undo_takes_back_one_own_move_and_the_bots_answers(new_table):
    table, earlier = new_table(seat=1), []
    let_bots_play(table)
    for _ in range(8):
        earlier.append((table.state.to_dict(), table.view().history))
        play_on(table, 1)
    saved, last = table.file.read_text(), (table.state.to_dict(), table.view().history)
    for position in reversed(earlier):
        table.undo()
        assert (table.state.to_dict(), table.view().history) == position
    with pytest.raises(fe.IllegalActionError, match="no move of yours"):
        table.undo()
    assert table.file.read_text() == saved
    for position in [*earlier[1:], last]:
        table.redo()
        assert (table.state.to_dict(), table.view().history) == position
    with pytest.raises(fe.IllegalActionError, match="no move to make again"):
        table.redo()
    table.undo()
    assert (table.state.to_dict(), table.view().history) == earlier[-1]


def test_the_file_keeps_what_was_taken_back_until_a_different_move(new_table):
    table = new_table()
    play_on(table, 12)
    line, saved = table.state.moves(), table.file.read_text()
    while table.can_undo:
        table.undo()
    for _ in range(6):
        table.play(line[len(table.state.moves())])
        let_bots_play(table)
    place = len(table.state.moves())
    assert (table.state.moves(), table.file.read_text()) == (line[:place], saved)
    assert table.can_redo and place > 6
    table.play(other := next(a for a in table.view().legal_actions if a != line[place]))
    assert fe.load_record(table.file).replay().moves() == [*line[:place], other]
    assert not table.can_redo


def test_a_move_of_several_actions_is_made_whole_or_not_at_all(new_table):
    table = new_table(fe.load_game("power_grid", num_players=2, order=[0, 1]))
    offer, more, one = map(
        table.game.parse_action, ["offer 3 and raise", "raise 10 and more", "raise 1"]
    )
    for then, reason in ([more] * 5, "is illegal"), ([one, one], "your turn ends"):
        with pytest.raises(fe.IllegalActionError, match=reason):
            table.play(offer, then)
        assert table.state.moves() == []
    table.play(offer, [more, one])
    assert table.view().history[-1].text == "player_0 bids 14 for plant 3"
    table.undo()
    assert table.state.moves() == []


def test_a_finished_game_can_be_taken_back(new_table):
    table = new_table(future_energy(max_rounds=1))
    play_on(table, 99)
    with pytest.raises(fe.IllegalActionError, match="the game is over"):
        table.play(0)
    table.undo()
    assert table.is_persons_turn


def test_the_person_cannot_move_for_a_bot(new_table):
    table = new_table(seat=1)
    with pytest.raises(fe.IllegalActionError, match="not your turn"):
        table.play(table.state.legal_actions()[0])
    assert table.state.moves() == []


def test_bots_moves_come_one_at_a_time(new_table):
    table = new_table(future_energy(3), FirstBot(), seat=2)
    for count in (1, 2, 3):
        table.advance()
        assert [move.choice.action for move in table.recent] == table.state.moves()
        assert len(table.recent) == count
    let_bots_play(table)
    assert {move.seat for move in table.recent} >= {0}


def test_saved_copies_are_never_overwritten(new_table):
    table = new_table()
    first = table.save_copy()
    table.play(table.view().legal_actions[0])
    second = table.save_copy()
    assert [len(fe.load_record(path).actions) for path in (first, second)] == [0, 1]


def test_a_new_game_leaves_an_existing_file_alone(new_table, tmp_path):
    (file := tmp_path / "mine.json").write_text("precious")
    with pytest.raises(fe.InputError, match="exists already"):
        new_table(file=file)
    assert file.read_text() == "precious"


def test_a_failed_save_is_reported_and_the_game_goes_on(new_table):
    table = new_table()
    table.file.unlink()
    table.file.mkdir()
    play_on(table, 1)
    assert "cannot be written" in table.save_problem
    table.file.rmdir()
    play_on(table, 1)
    assert table.save_problem == ""
    assert fe.load_record(table.file).replay().moves() == table.state.moves()


def test_a_record_of_bots_is_taken_up_in_a_new_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    state = next(s for s in walk(future_energy(), 0) if s.round == 3)
    fe.Record.from_state(state, ["random", "random"]).save("bots.json")
    before = (tmp_path / "bots.json").read_text()
    table = Table.resume("bots.json", seat=1, hint="random")
    play_on(table, 2)
    assert table.names == ["random", "Human"]
    assert fe.load_record(table.file).replay().moves()[: len(state.moves())] == state.moves()
    assert (tmp_path / "bots.json").read_text() == before


def test_resuming_runs_no_code_that_the_record_names(new_table, tmp_path):
    (bot := tmp_path / "bot.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    table = new_table()
    dataclasses.replace(table.record(), players=("human:Ada", str(bot))).save(table.file)
    with pytest.raises(fe.AgentError, match="a record never runs code"):
        Table.resume(table.file)
    assert not (tmp_path / "ran").exists()
    assert Table.resume(table.file, "random", hint="random").names == ["Ada", "random"]


def test_a_tournaments_names_are_seated_if_they_are_agents(new_table):
    table = new_table()
    dataclasses.replace(table.record(), players=("random", "random #2")).save(table.file)
    assert Table.resume(table.file, hint="random").agents == {1: "random"}
    dataclasses.replace(table.record(), players=("random", "Ada")).save(table.file)
    with pytest.raises(fe.AgentError, match=r"cannot seat 'Ada'.*--against"):
        Table.resume(table.file, hint="random")


def test_an_entrant_that_is_only_called_like_an_agent_is_not_taken_for_it(new_table):
    record = dataclasses.replace(new_table().record(), players=("greedy", "ppo"))
    dataclasses.replace(record, agents=("random", "")).save("entered.json")
    with pytest.raises(fe.AgentError, match=r"cannot seat 'ppo' .that is only the name.*--against"):
        Table.resume("entered.json", hint="random")
    table = Table.resume("entered.json", seat=1, hint="random")
    assert (table.agents, fe.load_record(table.file).agents) == ({0: "random"}, ())


def test_a_hint_lists_the_rated_moves_best_first_and_changes_nothing(new_table):
    table = new_table(hint=Rater([0.2, 0, 0.8]))
    actions, version = table.view().legal_actions, table.version
    assert [(c.action, share) for c, share in table.hint()] == [
        (actions[2], 0.8),
        (actions[0], 0.2),
    ]
    assert (table.version, table.state.moves()) == (version, [])


@pytest.mark.parametrize("shares", [[], [float("nan")], ["much"]])
def test_a_useless_hint_is_an_error(new_table, shares):
    with pytest.raises(fe.AgentError, match="Rater gave no"):
        new_table(hint=Rater(shares)).hint()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"against": ["random"] * 2}, "one for each of the 1 rivals"),
        ({"against": "randon"}, "did you mean 'random'"),
        ({"hint": "nobody"}, "unknown agent 'nobody'"),
        ({"seat": 2}, "seat"),
        ({"name": " "}, "name: needs"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_settings_are_refused_before_a_file_is_made(new_table, tmp_path, settings, message):
    with pytest.raises(fe.InputError, match=message):
        new_table(**settings)
    assert list(tmp_path.iterdir()) == []


def test_names_are_short_and_different():
    labels = ["human:a/b", "mcts", "runs/x/policy.onnx", "mcts", "ppo:path=a/b.onnx", ""]
    shown = ["a/b", "mcts 1", "policy.onnx", "mcts 2", "ppo:path=a/b.onnx", "player_5"]
    assert display_names(labels, 6) == shown
