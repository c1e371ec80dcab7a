"""The commands take a game from a file, and stored files never run it or mistake it for another."""

import inspect
import json
import shutil
from pathlib import Path

import pytest

import future_energy_env as fe
from future_energy_env import arena
from future_energy_env.cli import main
from tests.plain.games import Kuhn, Nim, Pig, Roshambo

BOTS = Path(__file__).parents[2] / "examples" / "bots"


@pytest.fixture
def nim(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = f"import future_energy_env as fe\n{inspect.getsource(Nim)}"
    (file := tmp_path / "nim.py").write_text(text)
    return file


@pytest.fixture
def run(capsys):
    def run(line, fails=False):
        with pytest.raises(SystemExit) as ended:
            main(line.split())
        printed = capsys.readouterr()
        assert bool(ended.value.code) == fails, printed.err
        return printed.err if fails else printed.out

    return run


def test_a_run_resumes_and_replays_only_with_the_same_rules(nim, run):
    tournament = "tournament greedy random --game nim.py:Nim --set stones=6 --deals 2 --out t"
    result = json.loads(run(f"{tournament} --json --record 0"))
    assert result["source_digest"] == fe.load_game(nim).describe()["source_digest"]
    assert "kept its promises" in run("check-game nim.py --players 2 --games 1")
    assert "verified" in run("replay t/game-0.json --game nim.py:Nim")
    assert "name them: --game" in run("replay t/game-0.json", fails=True)
    assert "greedy" in run("tournament --open t")
    run("tournament --open t --record 1 --game nim.py:Nim")

    nim.write_text(nim.read_text().replace("min(3,", "min(2,"))
    assert "source_digest was" in run(tournament, fails=True)
    assert "edited" in run("replay t/game-0.json --game nim.py:Nim", fails=True)
    with pytest.raises(fe.DataError, match="edited"):
        arena.open_results("t", "nim.py:Nim").record(0)


def test_a_stored_file_cannot_name_code_to_run(nim):
    record = fe.Record.from_state(fe.load_game(nim).new_state(0)).to_dict()
    built_in = fe.Record.from_state(fe.load_game("powerline").new_state(0)).to_dict()
    Path("trap.py").write_text("open('sprung', 'w')")
    without_digest = {key: value for key, value in record.items() if key != "source_digest"}
    for name in ("trap.py:Trap", "trap.py", "trap:Trap"):
        under_rule = built_in | {"options": built_in["options"] | {"house_rule": name}}
        for data in (record | {"game": name}, without_digest | {"game": name}, under_rule):
            with pytest.raises(fe.DataError):
                fe.Record.from_dict(data)
    assert not Path("sprung").exists()


def test_an_exception_names_its_line_and_move_and_keeps_the_games_so_far(tmp_path):
    class Unlucky(Kuhn):
        def deal(self, rng):
            return super().deal(rng) | {"omen": int(rng.integers(40))}

        def play(self, position, action, rng):
            position["bets"] += "pb"[action] if position["omen"] else None

    message = r"test_tools.py, line \d+: TypeError.*at move 1, '\w+' by seat 0, with seed \d+"
    with pytest.raises(fe.RuleError, match=message):
        arena.run_tournament(["random", "greedy"], game=Unlucky, deals=500, seed=1, out=tmp_path)
    assert 0 < arena.open_results(tmp_path).stored.played[0] < 1000


def test_a_gift_is_valued_and_an_option_is_tuned(tmp_path):
    class Favoured(Pig):
        favourite: int = -1

        def scores(self, position):
            return [n + 500 * (seat == self.favourite) for seat, n in enumerate(position["points"])]

        def gifts(self, seat):
            return {"fortune": {"favourite": seat}}

    game, quick = fe.load_game(Favoured, turns=1), {"deals": 20, "strong": None}
    worth = arena.run_balance(game, worth="all", out=tmp_path / "worth", **quick)
    assert "fortune" in worth.answer and max(worth.record(0, 1).replay().scores()) >= 500
    unfair, search = fe.load_game(Favoured, favourite=0), {"trials": 2, "trial_deals": 20}
    tune = {"tune": {"favourite": [1, 2]}, "targets": "seats", "out": tmp_path / "tune"}
    assert "to 2" in arena.run_balance(unfair, **tune, **search, **quick).answer


def test_what_the_game_lacks_is_named(nim, run):
    assert "no component file" in run("components export --game nim.py --out a.toml", fails=True)
    assert "a method gifts" in run("balance --game nim.py --cards", fails=True)
    assert "add an option" in run("balance --game nim.py --boards 2", fails=True)
    assert "train a policy" in run("evaluate ppo --game nim.py", fails=True)


@pytest.mark.slow
def test_balance_finds_which_seat_wins_nim(tmp_path):
    for stones in range(1, 13):
        game = fe.load_game(Nim, stones=stones)
        results = arena.run_balance(
            game, agent="mcts", strong=None, deals=8, out=tmp_path / str(stones)
        )
        assert ("win 100%, 0%" if stones % 4 else "win 0%, 100%") in results.answer


@pytest.mark.slow
def test_bots_of_every_kind_play_it_alike_on_two_workers(tmp_path):
    entrants = ["mcts:simulations=5", BOTS / "python", BOTS / "python_class"]
    played = []
    for workers in 1, 2:
        options = {"deals": 2, "seed": 0, "workers": workers, "out": tmp_path / str(workers)}
        sandbox = bool(shutil.which("bwrap"))
        results = arena.run_tournament(entrants, game=Roshambo, sandbox=sandbox, **options)
        records = [results.record(number) for number in range(6)]
        assert not any(record.forfeits for record in records)
        played.append([record.actions for record in records])
    assert played[0] == played[1]


@pytest.mark.slow
def test_sampling_cfr_finds_the_value_of_kuhn_poker():
    import numpy as np
    from open_spiel.python.algorithms.external_sampling_mccfr import ExternalSamplingSolver

    from future_energy_env.envs.open_spiel import wrap_game

    game = wrap_game(fe.load_game(Kuhn, reward="score"))
    np.random.seed(0)
    solver = ExternalSamplingSolver(game)
    for _ in range(2000):
        solver.iteration()
    policy = solver.average_policy()

    def value(state):
        if state.is_terminal():
            return state.returns()[0]
        return sum(p * value(state.child(a)) for a, p in policy.action_probabilities(state).items())

    deals = {}  # one state for each of the six deals, which are equally likely
    for outcome in range(256):
        state = game.new_initial_state()
        while state.is_chance_node():
            state.apply_action(outcome)
        deals[tuple(state.game_state.position.value["cards"])] = state
    assert len(deals) == 6
    assert np.mean([*map(value, deals.values())]) == pytest.approx(-1 / 18, abs=0.015)
