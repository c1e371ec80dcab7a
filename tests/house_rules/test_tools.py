"""Every tool takes a house rule."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, parallel_api_test

import future_energy_env as fe
from future_energy_agents import load_policy, review_record
from future_energy_env import arena, powerline_v0
from future_energy_env.arena.balance.play.tallies import BalanceTallier, make_condition
from future_energy_env.arena.runs.schedule import schedule_of
from future_energy_env.core.deciders import runner_for
from future_energy_env.table.replay import replay_page
from tests.house_rules import rules
from tests.house_rules.rules import AUCTION, OFFERS, SHORT
from tests.support import ROOT, finished, run_command

BOTS = ROOT / "examples" / "bots"


def short(rule, **options):
    return fe.load_game("future_energy", house_rule=rule, max_rounds=2, **options)


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command in a folder that has the examples."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples" / "house_rules", tmp_path, dirs_exist_ok=True)

    def run(line, fails=False):
        code, out, errors = run_command(capsys, *line.split())
        assert bool(code) == fails, errors
        return errors if fails else out

    return run


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("rule", [OFFERS, AUCTION])
def test_the_environments_pass_their_libraries_checks(rule):
    api_test(fe.aec_env(short(rule)), 200)
    check_env(
        fe.gym_env(short(rule, on_illegal="forfeit"), opponents="random"), skip_render_check=True
    )


@pytest.mark.filterwarnings("ignore")
def test_the_parallel_environment_takes_turns():
    env = powerline_v0.parallel_env(num_players=2, house_rule=rules.Loan)
    parallel_api_test(env, 50)
    seen, _ = env.reset(seed=0)
    state = env.game.new_state(0)
    while env.agents:
        assert seen[f"player_{state.current_player}"]["action_mask"].argmax() == min(
            state.legal_actions()
        )
        seen, *_ = env.step({agent: own["action_mask"].argmax() for agent, own in seen.items()})
        state.apply(min(state.legal_actions()))
    assert env.game_state.to_dict() == state.to_dict()


@pytest.mark.filterwarnings("ignore")
def test_a_seat_that_has_no_move_left_can_still_forfeit_the_parallel_environment():
    env = powerline_v0.parallel_env(num_players=2, house_rule=rules.Empty)
    seen, _ = env.reset(seed=0)
    while True:
        (ahead := env.game_state.clone()).apply(min(ahead.legal_actions()))
        if ahead.is_terminal:
            break
        seen, *_ = env.step({agent: own["action_mask"].argmax() for agent, own in seen.items()})
    mover = env.game_state.current_player
    action, waiting = min(env.game_state.legal_actions()), f"player_{1 - mover}"
    _, rewards, _, _, infos = env.step(dict.fromkeys(env.agents, action))
    assert not env.agents and rewards[waiting] == -1 and infos[waiting]["forfeited"]
    assert fe.Record.from_state(env.game_state).replay().winners() == [mover]


def test_open_spiel_plays_under_it():
    import pyspiel

    from future_energy_env.envs.open_spiel import wrap_game

    game = wrap_game(fe.load_game("future_energy", house_rule=AUCTION, max_rounds=1))
    pyspiel.random_sim_test(game, num_sims=1, serialize=False, verbose=False)


def test_a_batch_plays_the_same_games_as_single_states():
    game = short(AUCTION, observe_rules=True)
    batch = game.batch(3, seed=0, threads=2)
    step, state = batch.reset(), batch.state(1)
    while not state.is_terminal:
        assert np.array_equal(step.observation[1], state.observation(state.current_player))
        state.apply((actions := batch.sample_actions())[1])
        step = batch.step(actions)
    assert (step.done[1], step.reward[1].tolist()) == (True, state.payoffs())
    assert "max_bid" in game.rule_names


@pytest.mark.parametrize("name", SHORT)
def test_an_empty_rule_is_tallied_like_none(name):
    options, found = {"num_players": 3} | ({} if name == "powerline" else {"max_rounds": 6}), []
    for rule in None, rules.Empty:
        game, details = fe.load_game(name, house_rule=rule, **options), {"cards": 1, "standings": 1}
        condition = make_condition("baseline", "", game, [0], range(3), **details)
        runner, schedule = runner_for(game, 3, ["greedy"]), schedule_of(condition, 0, np.arange(3))
        runner.deal(runner.states.rows, schedule.seeds)
        tallied = BalanceTallier(game, condition).play(runner, schedule)
        counts = {
            (section, title): tallied.counts[:, place].tolist()
            for section in {block.section for block in condition.tallies}
            for title, place in condition.slices(section).items()
            if title != "adjustments"
        }
        found.append((counts, tallied.notes.tolist(), tallied.seat_moves.tolist()))
    assert found[0] == found[1]


def test_a_run_resumes_and_replays_only_with_the_same_rule(run):
    tournament = "tournament greedy random --set house_rule=offers.py --set max_rounds=2 --deals 1"
    result = json.loads(run(f"{tournament} --out t --workers 1 --json --record 0"))
    assert result["options"]["house_rule"].startswith("PricedOffers@")
    assert "answers" in run("replay t/game-0.json --house-rule offers.py")
    assert "name them: --house-rule" in run("replay t/game-0.json", fails=True)
    assert "greedy" in run("tournament --open t")

    rule = Path("offers.py")
    rule.write_text(rule.read_text("utf-8").replace("range(7)", "range(6)"), "utf-8")
    assert "house_rule" in run(f"{tournament} --out t", fails=True)
    assert "edited" in run("replay t/game-0.json --house-rule offers.py", fails=True)


def test_an_exception_keeps_the_games_so_far(tmp_path):
    class Unlucky(fe.HouseRule):
        def after(self, state, memory, seat, action):
            memory["luck"] = 1 / (state.roll(200) - 1) if state.is_terminal else None

    game = fe.load_game("future_energy", house_rule=Unlucky, max_rounds=1)
    with pytest.raises(fe.RuleError, match=r"test_tools.py, line \d+: ZeroDivisionError.*at move"):
        arena.run_tournament(
            ["random", "greedy"], game=game, deals=999, seed=0, out=tmp_path, workers=1
        )
    assert arena.open_results(tmp_path).stored.played[0] > 0


def test_a_replay_shows_the_answers():
    page = replay_page(fe.Record.from_state(finished(short(AUCTION, num_players=2), 1)))
    assert "answers" in page
    assert "the bid for place 1" in page


def test_a_policy_that_does_not_know_the_rule_sees_the_plain_game():
    game, plain = short(rules.Loan), short(None)
    policy, state = load_policy("ppo_v0", game), game.new_state(0)
    assert policy.predict(state).probabilities[0, -2:].tolist() == [0.5, 0.5]
    assert policy.untrained_for(game)[0] == "house_rule"
    for _ in range(4):
        state.apply(game.parse_action("abstain"))
    found, wanted = policy.predict(state), load_policy("ppo_v0", plain).predict(plain.new_state(0))
    assert np.array_equal(found.probabilities[:, :-2], wanted.probabilities)
    assert found.value == wanted.value


@pytest.mark.parametrize("agent", ["guided:simulations=4", "noisy_greedy"])
def test_the_other_agents_play_under_it(agent):
    states = fe.load_game("future_energy", house_rule=OFFERS, max_rounds=1).states(1, 0)
    states.play_out(agent, 0)
    assert states.done.all()


@pytest.mark.slow
def test_evaluate_and_datasets_take_it(run):
    flags = "--set house_rule=offers.py --set max_rounds=2 --deals 2"
    assert "PricedOffers" in run(f"evaluate greedy --against random {flags} --json")
    run(f"dataset greedy {flags} --out data.parquet")
    import pyarrow.parquet

    assert (
        max(pyarrow.parquet.read_table("data.parquet")["action"].to_pylist())
        >= short(None).num_actions
    )


@pytest.mark.slow
def test_balance_compares_it_with_none_on_the_same_deals(run):
    Path("rich.py").write_text(
        "import future_energy_env as fe\nclass Rich(fe.HouseRule):\n    gift: int = 50\n"
        "    def start(self, state, memory): state.adjust(3, points=self.gift)\n"
    )
    common = "--deals 8 --strong none --set max_rounds=2 --workers 1"
    run(f"balance --vary house_rule=none,rich.py:Rich,offers.py {common} --out a")
    with arena.open_results("a").stored.reading() as db:
        query = "SELECT score_0, score_3 FROM games WHERE condition < 2 ORDER BY condition, game"
        plain, rich = np.split(np.array(db.execute(query).fetchall()), 2)
    assert (rich - plain == [0, 50]).all()
    assert "house rule Rich" in run("balance --open a")
    run(f"balance --set house_rule=rich.py --vary gift=0,9 {common} --out b")
    run(f"balance --set house_rule=rich.py --set gift=3 --vary house_rule=none {common} --out c")
    Path("rich.py").write_text(Path("rich.py").read_text().replace("adjust(3", "adjust(2"))
    again = f"balance --vary house_rule=none,rich.py:Rich,offers.py {common} --out a"
    assert "house_rule" in run(again, fails=True)
    game = short(None)
    arena.run_balance(
        game, vary={"house_rule": [None, rules.Rotated]}, deals=4, strong=None, out="d"
    )


@pytest.mark.slow
def test_bots_of_every_kind_play_it_alike_on_two_workers(tmp_path):
    entrants, played = ["greedy", BOTS / "python", BOTS / "python_class"], []
    for workers in 1, 2:
        options = {"deals": 1, "seed": 0, "workers": workers, "out": tmp_path / str(workers)}
        game, sandbox = short(AUCTION, num_players=3), bool(shutil.which("bwrap"))
        results = arena.run_tournament(entrants, game=game, sandbox=sandbox, **options)
        records = [results.record(number) for number in range(3)]
        assert not any(record.forfeits for record in records)
        played.append([record.actions for record in records])
    assert played[0] == played[1]


@pytest.mark.slow
def test_a_review_finds_a_bad_answer():
    game = fe.load_game(
        "future_energy", house_rule=rules.Loan, interest=30, max_rounds=1, num_players=2
    )
    state = game.new_state(0)
    for name in "borrow", "abstain":
        state.apply(game.parse_action(name))
    first = review_record(fe.Record.from_state(state)).verdicts[0]
    assert (first.best, first.is_mistake) == ("abstain", True)
