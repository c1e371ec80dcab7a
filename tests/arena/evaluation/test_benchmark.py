"""The benchmark's machinery, on a tiny suite. `test_suites.py` pins the real ones."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import future_energy_env as fe
from future_energy_agents.policy.shipped import shipped_path
from future_energy_env.arena import interquartile_mean, run_benchmark
from future_energy_env.arena.evaluation import suites
from future_energy_env.arena.evaluation.benchmark import stratified_share
from future_energy_env.arena.evaluation.match import HELD_OUT, Interval, Match, deal_seeds
from future_energy_env.cli import main
from tests.arena.helpers import write_bot

TINY = """
game = "future_energy_v0"
rivals = { greedy = "noisy_greedy:temperature=0.1", random = "random" }

[[scenarios]]
name = "two"
against = ["greedy"]
deals = 16
options = { num_players = 2, max_rounds = 3 }

[[scenarios]]
name = "three"
against = ["greedy", "random"]
deals = 8
options = { num_players = 3, max_rounds = 3 }
overrides = { "supply.money" = 5 }
"""
BOT = """
import pathlib

class Bot(fe.Agent):
    def act(self, view):
        {before}
        return view.legal_actions[int(pathlib.Path(__file__).with_name("choice").read_text())]
"""


@pytest.fixture(autouse=True)
def _tiny_suite(tmp_path, monkeypatch):
    (tmp_path / "suites").mkdir()
    (tmp_path / "suites" / "tiny-1.toml").write_text(TINY)
    monkeypatch.setattr(suites, "_FOLDER", tmp_path / "suites")
    monkeypatch.chdir(tmp_path)


def bot(folder, before="pass", choice=0):
    (folder / "choice").write_text(str(choice))
    return write_bot(folder, BOT.format(before=before))


def figures(result):
    return result.score, [each.per_deal for each in result.scenarios]


def stop_after(games):
    def progress(done, planned):
        if done >= games:
            raise KeyboardInterrupt

    return progress


def test_the_json_is_enough_to_play_each_scenario_again():
    told = json.loads(json.dumps(run_benchmark("greedy").to_dict()))
    for scenario in told["scenarios"]:
        game = fe.load_game(told["game"], overrides=scenario["overrides"], **scenario["options"])
        seeds = np.array(scenario["per_deal"]["seed"], np.int64)
        again = Match(game, told["spec"], scenario["against"]).play(seeds)
        assert again.win_shares.tolist() == scenario["per_deal"]["win_share"]
        assert not set(seeds) & {*deal_seeds(HELD_OUT, 1000), *deal_seeds(0, 1000)}
    shares = [scenario["win_share"]["mean"] for scenario in told["scenarios"]]
    assert told["score"]["mean"] == pytest.approx(np.mean(shares))


def test_a_subset_has_the_first_deals_and_a_name_that_repeats_it():
    whole = run_benchmark("greedy")
    for subset, name in ({"quick": True}, "tiny-1-quick"), ({"deals": 3}, "tiny-1-first-3"):
        part = run_benchmark("greedy", **subset)
        assert part.suite == name and figures(part) == figures(run_benchmark("greedy", suite=name))
        for short, long in zip(part.scenarios, whole.scenarios, strict=True):
            assert short.per_deal["score"] == long.per_deal["score"][: short.deals]


def test_an_interrupted_run_resumes_to_the_same_result(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run_benchmark("greedy", out="out", progress=stop_after(20))
    seen = []
    resumed = run_benchmark("greedy", out="out", progress=lambda done, _: seen.append(done))
    assert 20 <= seen[0] < seen[-1] == 56
    assert figures(resumed) == figures(run_benchmark("greedy"))
    assert figures(run_benchmark("random", out="out")) == figures(run_benchmark("random"))
    for file in (tmp_path / "out").glob("*.npz"):
        file.write_bytes(file.read_bytes()[:100])
    with pytest.warns(UserWarning, match="is damaged"):
        assert figures(run_benchmark("greedy", out="out")) == figures(resumed)


def test_a_bot_never_inherits_games_from_before_its_weights_changed(tmp_path):
    path = bot(tmp_path)
    first = run_benchmark(path, deals=2, out="out")
    bot(tmp_path, choice=-1)
    assert figures(run_benchmark(path, deals=2, out="out")) != figures(first)
    with pytest.raises(KeyboardInterrupt):
        run_benchmark(path, deals=2, out="out", progress=stop_after(4))
    bot(tmp_path, choice=0)
    with pytest.raises(fe.AgentError, match=r"no longer plays as .* --trust-unchanged"):
        run_benchmark(path, deals=2, out="out")
    assert run_benchmark(path, deals=2, out="out", trust_unchanged=True).score


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("[0, 0][self.game.num_players - 1]", "IndexError at bot.py, line 7"),
        ("if self.game.num_players == 3: return 0", "Bot played illegally"),
    ],
)
def test_an_agent_that_cannot_play_a_scenario_gets_no_score(tmp_path, capsys, fault, cause):
    with pytest.raises(SystemExit, match="1"):
        main(["benchmark", f"Ada={bot(tmp_path, fault)}", "--deals", "2", "--json"])
    printed = capsys.readouterr()
    told = json.loads(printed.out)
    two, three = told["scenarios"]
    assert told["score"] is None and two["win_share"] and three["win_share"] is None
    assert cause in three["error"]
    assert f'Ada has no score on tiny-1-first-2. It cannot play "three": {cause}' in printed.err


def test_a_policy_for_another_game_is_told_so_once():
    result = run_benchmark(shipped_path("ppo_v0", "powerline_v0"), deals=1)
    assert result.score is None and result.answer.count("a policy for powerline_v0") == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gredy"], "gredy"),
        (["greedy", "random"], "--over-seeds"),
        (["greedy", "--over-seeds"], "at least 3"),
        (["greedy", "--quick", "--deals", "2"], "one subset"),
        (["greedy", "--deals", "9"], "deals"),
        (["greedy", "--suite", "tiny-2"], "tiny-1"),
        (["greedy", "--game", "powerline"], "powerline_v0 has no benchmark suite"),
        (["greedy", "--game", "powerline", "--suite", "tiny-1"], "is for future_energy_v0"),
        (["greedy", "--out", "suites/tiny-1.toml"], "is a file"),
    ],
)
def test_bad_arguments_are_refused_and_nothing_is_written(tmp_path, capsys, arguments, message):
    with pytest.raises(SystemExit, match="2"):
        main(["benchmark", *arguments])
    assert message in capsys.readouterr().err and not (tmp_path / "runs").exists()


def test_a_variant_is_refused_rather_than_ignored():
    assert run_benchmark("random", fe.load_game("future_energy"), deals=1).score
    with pytest.raises(fe.OptionError, match="its own rules"):
        run_benchmark("random", fe.load_game("future_energy", modules="all"))


def test_the_command_gives_the_interquartile_mean_of_seeds(tmp_path, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["benchmark", "greedy", "random", "noisy_greedy", "--over-seeds", "--out", "a.json"])
    told = json.loads((tmp_path / "a.json").read_text())
    assert told["score"]["mean"] == pytest.approx(
        np.mean([s["score"]["mean"] for s in told["seeds"]])
    )
    assert "interquartile mean of 3 seeds" in capsys.readouterr().out


@pytest.mark.filterwarnings("ignore:Precision loss")
def test_the_interquartile_mean_and_its_interval_are_scipys():
    base = run_benchmark("random", deals=1)
    scores = np.array([0.0, 0.41, 0.43, 0.44, 0.47, 0.48, 0.52, 0.9])
    results = [replace(base, score=Interval(score, score, score)) for score in scores]
    found = interquartile_mean(results)
    assert found.mean == pytest.approx(stats.trim_mean(scores, 0.25))
    # Against a constant, Yuen's test for two samples is the test for one.
    at_the_end = stats.ttest_ind(scores, [found.high] * 8, equal_var=False, trim=0.25)
    assert at_the_end.pvalue == pytest.approx(0.05)
    with pytest.raises(fe.OptionError, match="different suites"):
        interquartile_mean([*results, replace(base, suite="tiny-2")])


@pytest.mark.parametrize("deals", [2, 16])
def test_the_scores_interval_holds_the_truth_often_enough(deals):
    rng, chances = np.random.default_rng(0), np.linspace(0.02, 0.7, 14)
    trials = rng.binomial(4, chances[:, None], (400, 14, deals)) / 4
    held = [low <= chances.mean() <= high for _, low, high in map(stratified_share, trials)]
    assert 0.92 < np.mean(held) < 0.98


def test_names_stay_text_in_a_notebook():
    page = run_benchmark("<b>Ada=random", deals=1)._repr_html_()
    assert "&lt;b&gt;Ada scores" in page and "<td" in page and "<b>" not in page
