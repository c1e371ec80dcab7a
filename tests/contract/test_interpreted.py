"""With `NUMBA_DISABLE_JIT=1` all compiled code runs as plain Python, and gives the same results."""

import hashlib

import numpy as np
import pytest

import future_energy_env as fe
from future_energy_env.arena import evaluate
from future_energy_env.compiled.jit.interpreted import InterpretedArray, InterpretedRecord
from tests.golden.digests import digest, rounded
from tests.golden.playthroughs import CASES, FOLDER
from tests.support import run_python

pytestmark = pytest.mark.slow
SHORT_GAMES = {
    "future_energy": {"num_players": 3, "modules": "all", "max_rounds": 4},
    "power_grid": {"num_players": 3, "max_rounds": 3},
    "powerline": {"adventure_island": True, "overrides": {"scoring_rounds": [2, 3, 5]}},
}


def interpreted(code):
    return run_python(code, NUMBA_DISABLE_JIT="1", PYTHONWARNINGS="error::RuntimeWarning")


class LastMove(fe.Agent):
    def act(self, view):
        return view.legal_actions[-1]


def results_of_states(game):
    """Every member of `States`, and through them the runner with compiled and Python agents."""
    states = game.states(2, seed=0)
    states.play_out("random", decisions=9)
    states = states.take([0, 1, 1])
    states.resample(0, seed=1)
    states.apply(chosen := states.act("greedy"))
    states.put([0], states[1].view(0).sample_states(1, seed=2))
    states.deal([1], [3])
    seen = rounded(states.observation()).tobytes() + states.action_mask().tobytes()
    states.play_out(["greedy", *[LastMove()] * (game.num_players - 1)])
    endings = states.scores(), states.winners(), states.payoffs().round(4)
    return chosen.tolist(), hashlib.sha256(seen).hexdigest(), [each.tolist() for each in endings]


def results(name):
    game = fe.load_game(name, **SHORT_GAMES[name])
    batch, seen = game.batch(2, seed=0), hashlib.sha256()
    step = batch.reset()
    for _ in range(60):
        for array in (rounded(step.observation), step.action_mask, step.reward, step.done):
            seen.update(array.tobytes())
        step = batch.step(batch.sample_actions())
    agents = ["greedy", "random", "mcts:simulations=3,rollout=1"]
    return [
        *(digest(game, seed, agent) for seed, agent in enumerate(agents, 1)),
        seen.hexdigest(),
        game.playouts(2, seed=0).scores.tolist(),
        results_of_states(game),
        evaluate(game, "greedy", "random", deals=2, seed=0).score.mean,
    ]


@pytest.mark.parametrize("name", [game_id.removesuffix("_v0") for game_id in fe.game_ids()])
def test_games_observations_and_agents_are_those_of_compiled_code(name):
    process = interpreted(f"from {__name__} import results; print(results({name!r}))")
    assert process.stdout.strip() == str(results(name))
    assert not process.stderr


@pytest.mark.parametrize("case", CASES)
def test_a_whole_golden_game_is_played_as_recorded(case):
    code = f"from tests.golden.playthroughs import playthrough; print(ascii(playthrough({case!r})))"
    assert interpreted(code).stdout.strip() == ascii((FOLDER / f"{case}.txt").read_text("utf-8"))


def test_a_debugger_stops_in_a_rule_and_sees_the_position():
    process = interpreted(
        """
import io, pdb
import future_energy_env as fe
from future_energy_env.games.future_energy.engine.turns import revenue
game = fe.load_game("future_energy", overrides={"supply.money": 77})
commands = io.StringIO("break revenue\\ncontinue\\np ('has', state.money[player])\\ncontinue\\n")
pdb.Pdb(stdin=commands, stdout=__import__("sys").stdout).run("game.new_state(0)", globals())
"""
    )
    assert "('has', 77)" in process.stdout


def test_numbers_are_read_wide_and_stored_narrow():
    record = InterpretedRecord(np.zeros(1, [("small", "i1", (2,)), ("word", "i8")])[0])
    record.small[0] = 100
    assert record.small[0] * 3 == 300
    record.small[1], record.word = 200, 1 << 63
    assert (record.small[1], record.word) == (-56, -(1 << 63))
    flags = InterpretedArray(np.ones(2, bool))
    assert flags[0] + flags[1] == 2
    with pytest.raises(IndexError):
        record.small[2]
