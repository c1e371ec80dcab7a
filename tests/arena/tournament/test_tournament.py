import importlib.metadata
import json

import numpy as np
import pyarrow.parquet
import pytest

import future_energy_env as fe
from future_energy_env.arena import run_tournament
from future_energy_env.arena.runs.worker import rank
from future_energy_env.bots.entrants import enter
from tests.arena.helpers import query, short_game, stored_games, write_program


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    out = tmp_path_factory.mktemp("tournament")
    return run_tournament(["random", "greedy", "random"], deals=12, seed=1, out=out)


def test_the_stronger_entrant_is_found_and_named_first(results):
    first, second, third = results.standings.entrants
    assert results.answer.startswith("greedy is the strongest entrant.")
    assert first.clearly_ahead_of == [second.name, third.name]
    assert first.rating.low > second.rating.high
    assert second.clearly_ahead_of == []
    assert sum(e.win_share.mean for e in (first, second, third)) == pytest.approx(1)
    json.dumps(results.to_dict(), allow_nan=False)


def test_deals_too_few_for_any_result_are_called_so(tmp_path):
    # Six straight leads have a chance of 1 in 32, which does not survive a correction for 6 tests.
    results = run_tournament(["random", "greedy", "random"], deals=6, seed=1, out=tmp_path)
    assert results.answer.startswith("There are too few deals to name a winner.")
    assert "even the largest lead needs 8 deals" in results.answer
    verdicts = results.report.sections[1].blocks[0].rows
    assert [cell.note for row in verdicts for cell in row[2:]] == [""] * 4


def test_the_figures_are_those_of_the_replayed_records(results):
    scores, tolls, meetings, ahead, offers, joins = [], 0, 0, 0.0, 0, 0
    for game in range(36):
        record = results.record(game)
        state, names = record.replay(), np.array(record.players)
        own, rivals = np.flatnonzero(names == "random"), np.flatnonzero(names == "greedy")
        scores += [state.scores()[seat] for seat in own]
        meetings += len(own) * len(rivals)
        final = list(zip(state.scores(), state.position["tiebreak"][0], strict=False))
        ahead += sum(
            (final[a] > final[b]) + (final[a] == final[b]) / 2 for a in own for b in rivals
        )
        for event in state.full_history():
            if event.player in own and event.other in rivals:
                tolls += event.amount * (event.kind == "toll")
                joins += event.kind == "joint_build"
            offers += event.kind == "offer" and event.player in rivals and event.other in own
    standings = results.standings
    entrant = next(e for e in standings.entrants if e.name == "random")
    rates = {(t.title, t.is_acceptance): t.rates["random"]["greedy"].mean for t in standings.pairs}
    assert entrant.score.mean == pytest.approx(np.mean(scores))
    assert standings.finished_ahead["random"]["greedy"].mean == pytest.approx(ahead / meetings)
    assert min(tolls, joins) > 0
    assert rates == pytest.approx(
        {
            ("Joint builds", False): joins / meetings,
            ("Joint builds", True): joins / offers,
            ("Tolls paid", False): tolls / meetings,
        }
    )


def test_a_game_taken_out_saves_and_loads_as_a_record(results, tmp_path):
    results.record(35).save(tmp_path / "game.json")
    (stored,) = query(
        results.path, "SELECT score_0, score_1, score_2, score_3 FROM games WHERE game = 35"
    )
    assert fe.load_record(tmp_path / "game.json").replay().scores() == list(stored)
    with pytest.raises(fe.OptionError, match="no game 36; round 0 has games 0 to 35"):
        results.record(36)


def test_a_record_does_not_take_a_label_for_the_agent_of_that_name(results, tmp_path):
    assert results.record(0).agents == ()
    entrants = {"ppo": "greedy", "mcts": write_program(tmp_path / "bot")}
    game = short_game(num_players=2, max_rounds=1)
    record = run_tournament(entrants, game, deals=1, out=tmp_path, sandbox=False).record(0)
    assert dict(zip(record.players, record.agents, strict=True)) == {"ppo": "greedy", "mcts": ""}


def test_equal_entrants_beyond_the_seats_have_no_winner(tmp_path):
    results = run_tournament(
        ["random"] * 5, short_game(num_players=2), deals=20, seed=0, out=tmp_path
    )
    assert results.answer.startswith("There is no clear winner")
    assert results.standings.deals_to_settle > 20
    assert {entrant.games for entrant in results.standings.entrants} == {40}


def test_one_entrant_and_one_deal_still_give_a_report(tmp_path):
    results = run_tournament("random", short_game(), deals=1, out=tmp_path)
    assert "no other entrant" in results.answer
    assert results.to_dict()["entrants"][0]["score"]["low"] is None
    assert "Mean score" in results.write_report().read_text()


def test_without_a_seed_each_tournament_has_a_secret_one_that_a_resume_keeps(tmp_path):
    seeds = [
        run_tournament("random", short_game(), deals=deals, out=tmp_path / name).stored.settings[
            "seed"
        ]
        for name, deals in [("a", 1), ("b", 1), ("a", 2)]
    ]
    assert seeds[0] == seeds[2] != seeds[1]


@pytest.mark.parametrize("change", ["a price", "the order of cards"])
def test_the_json_has_all_that_is_needed_to_repeat_the_run(tmp_path, change):
    rules = {"overrides": {"prices.joint_build": 0}}
    if change == "the order of cards":
        cards = short_game().components
        cards["numbering"]["contracts"].reverse()
        rules = {"components": cards}
    game = short_game(num_players=2, **rules)
    first = run_tournament(["Ada=greedy", "random"], game, deals=2, seed=77, out=tmp_path / "a")
    told = json.loads(json.dumps(first.to_dict()))
    assert told["overrides"] == rules.get("overrides", {})
    assert told["release"] == importlib.metadata.version("future-energy-env")
    keys = {key: told[key] for key in ("components", "overrides")}
    settings = {key: told["settings"][key] for key in ("deals", "move_time", "start_time")}
    again = run_tournament(
        told["settings"]["entrants"],
        fe.load_game(told["game"], **keys, **told["options"]),
        seed=told["seed"],
        out=tmp_path / "b",
        **settings,
    )
    assert again.stored.settings == first.stored.settings
    assert stored_games(again.path) == stored_games(first.path)


def test_the_json_keeps_a_secret_seed_secret(tmp_path):
    for _ in range(2):  # begun, and resumed
        results = run_tournament("random", short_game(), deals=1, out=tmp_path)
        assert results.to_dict()["seed"] is None
        assert str(results.stored.settings["seed"]) not in json.dumps(results.to_dict())
    results.export(tmp_path / "games.parquet")
    metadata = pyarrow.parquet.read_schema(tmp_path / "games.parquet").metadata
    assert json.loads(metadata[b"future_energy_env"])["settings"]["seed"] is None


def test_entrants_can_be_named_and_equal_names_are_numbered():
    entrants = enter(["Ada=greedy", "mcts:simulations=5", "B=mcts:simulations=5", "Ada=random"])
    assert [(entrant.name, entrant.agent) for entrant in entrants] == [
        ("Ada", "greedy"),
        ("mcts:simulations=5", "mcts:simulations=5"),
        ("B", "mcts:simulations=5"),
        ("Ada #2", "random"),
    ]


def test_places_follow_scores_then_tiebreaks_and_a_forfeit_is_last():
    scores, money = np.array([[9, 9, 9, 3]] * 2), np.array([[1, 2, 2, 7]] * 2)
    forfeited = np.array([[False] * 4, [False, True, True, False]])
    assert rank(scores, money, forfeited).tolist() == [[3, 1, 1, 4], [1, 4, 4, 2]]


@pytest.mark.parametrize(
    ("entrants", "settings", "message"),
    [
        ([], {}, "1 to 1,000 entrants"),
        (["random"] * 1001, {}, "not 1,001"),
        (["random"], {"memory": 0}, "memory must be"),
        (["gredy"], {}, "did you mean 'greedy'"),
        (["missing.py:Bot"], {}, "missing.py: there is no such file"),
        ([3], {}, "an agent is a name"),
        (["random"], {"deals": 0}, "deals must be"),
        (["random"], {"move_time": float("nan")}, "move_time must be"),
        (["random"], {"workers": 0}, "workers must be"),
        (["random"], {"seed": -1}, "seed must be"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(tmp_path, entrants, settings, message):
    with pytest.raises(fe.InputError, match=message):
        run_tournament(entrants, out=tmp_path, **settings)
    assert not list(tmp_path.iterdir())
