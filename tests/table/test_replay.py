"""The replay page's content, and the command that writes it."""

import dataclasses
import json
import re

import future_energy_env as fe
from future_energy_env.table import replay_page
from tests.support import finished, run_command
from tests.table.helpers import MARKUP, future_energy, with_markup_in_names


def record_of(game, players=()):
    return fe.Record.from_state(finished(game), players)


def data_in(page):
    return json.loads(re.search(r'<script id="data"[^>]*>(.*?)</script>', page, re.DOTALL)[1])


def test_the_page_holds_every_position_word_and_score():
    record = record_of(future_energy(max_rounds=2), ["human:Ada", "greedy"])
    data, mover = data_in(replay_page(record)), 0
    for frame, state in zip(data["frames"], record.states(), strict=True):
        lines = [line for start, stop in frame["picture"] for line in data["lines"][start:stop]]
        assert "\n".join(lines) == state.draw(mover, ["Ada", "greedy"])
        assert frame["scores"] == state.scores()
        mover = state.current_player
    told = [text for frame in data["frames"] for _, text in frame["log"]]
    assert told == state.game.ruleset.guide().retell(state.full_history())
    assert data["result"]["winners"] == state.winners()


def test_names_cannot_break_out_of_the_page():
    page = replay_page(record_of(with_markup_in_names(), [f"human:{MARKUP}", "a\ud800\nb"]))
    assert page.count("</script>") == 2
    assert "<img" not in page
    assert [seat["name"] for seat in data_in(page)["seats"]] == [MARKUP, "a  b"]


def test_an_unplayed_and_a_forfeited_game_have_pages():
    state = future_energy().new_state(0)
    data = data_in(replay_page(fe.Record.from_state(state)))
    assert (len(data["frames"]), data["result"]) == (1, None)
    state.forfeit()
    data = data_in(replay_page(fe.Record.from_state(state)))
    assert data["result"] and data["frames"][-1]["clock"] == "Ended by a forfeit"


def test_the_command_writes_the_page(tmp_path, capsys):
    record = record_of(future_energy(max_rounds=1))
    record.save(file := tmp_path / "game.json")
    assert run_command(capsys, "replay", file, "--html", tmp_path / "new" / "game.html")[0] == 0
    page = (tmp_path / "new" / "game.html").read_text(encoding="utf-8")
    assert len(data_in(page)["frames"]) == len(record.actions) + 1


def test_a_record_that_stops_replaying_is_shown_up_to_there(tmp_path, capsys):
    record = record_of(future_energy(max_rounds=1))
    dataclasses.replace(record, actions=(*record.actions[:2], "shift left")).save(tmp_path / "a")
    code, _, errors = run_command(capsys, "replay", tmp_path / "a", "--html", tmp_path / "a.html")
    assert code == 2
    data = data_in((tmp_path / "a.html").read_text(encoding="utf-8"))
    assert len(data["frames"]) == 3
    assert "move 3" in data["problem"] and "move 3" in errors
