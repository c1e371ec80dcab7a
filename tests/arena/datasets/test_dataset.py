import functools
import json

import numpy as np
import pyarrow.parquet as pq
import pytest

import future_energy_env as fe
from future_energy_agents.greedy import GreedyAgent
from future_energy_env.arena import evaluate, write_dataset
from tests.contract.variants import every_game, load
from tests.support import ROOT

SHORT = {"num_players": 3, "max_rounds": 5}


def written(path, game, agents, deals=2, **settings):
    write_dataset(game, agents, path, deals, seed=3, **settings)
    return pq.read_table(path)


@every_game
def test_the_rows_replay_as_the_games_that_they_describe(tmp_path, variant):
    game, path = load(variant), tmp_path / "games.parquet"
    count = write_dataset(game, ["greedy", "random"], path, deals=2, seed=3)
    table = pq.read_table(path)
    assert json.loads(table.schema.metadata[b"future_energy_env"])["options"] == game.options
    rows = table.to_pylist()
    assert len(rows) == count
    for number in range(2):
        own = [row for row in rows if row["game"] == number]
        state = game.new_state(own[0]["seed"])
        for move, row in enumerate(own):
            assert (row["move"], row["seat"]) == (move, state.current_player)
            assert row["agent"] == ["greedy", "random"][(number + row["seat"]) % 2]
            np.testing.assert_array_equal(row["observation"], state.observation(row["seat"]))
            np.testing.assert_array_equal(row["action_mask"], state.action_mask())
            state.apply(row["action"])
        assert state.is_terminal
        for row in own:
            assert row["outcome"] == state.payoffs()[row["seat"]]
            assert row["score"] == state.scores()[row["seat"]]


def test_it_is_written_in_chunks_and_a_failure_leaves_no_file(tmp_path):
    def interrupt(done):
        raise KeyboardInterrupt

    game = fe.load_game("future_energy", max_rounds=2)
    with pytest.raises(KeyboardInterrupt):
        write_dataset(game, ["random"], tmp_path / "games.parquet", 100, 1, progress=interrupt)
    assert not list(tmp_path.iterdir())
    write_dataset(game, ["random"], tmp_path / "games.parquet", 100, 1)
    assert pq.ParquetFile(tmp_path / "games.parquet").num_row_groups == 4


def test_evaluate_keeps_clear_of_training_deals_unless_it_is_given_their_seed(tmp_path):
    class DealsSeen(fe.Agent):
        def act(self, view):
            seen.add(view.observation.tobytes())
            return view.legal_actions[0]

    def openings(play, **seed):
        seen.clear()
        play(deals=3, **seed)
        return set(seen)

    game, seen = fe.load_game("future_energy", num_players=2, max_rounds=1), set()
    dataset = functools.partial(write_dataset, game, [DealsSeen()], tmp_path / "games.parquet")
    match = functools.partial(evaluate, game, DealsSeen(), DealsSeen())
    learnt, held_out = openings(dataset), openings(match)
    assert learnt and held_out and learnt.isdisjoint(held_out)
    assert openings(match, seed="held-out") == held_out and openings(match, seed=0) == learnt
    with pytest.raises(fe.OptionError, match="seed"):
        dataset(seed=2**63)


@pytest.mark.parametrize("reward", ["win", "score"])
def test_a_steps_reward_is_what_its_seat_gains_until_its_next_decision(tmp_path, reward):
    game = fe.load_game("future_energy", **SHORT, reward=reward)
    rows = written(tmp_path / "games.parquet", game, ["greedy"]).to_pylist()
    for number in range(2):
        own = [row for row in rows if row["game"] == number]
        state, paid = game.new_state(own[0]["seed"]), [0.0] * 3
        for place, row in enumerate(own):
            seat = row["seat"]
            assert paid[seat] == pytest.approx(state.payoffs()[seat])
            assert row["terminated"] == all(later["seat"] != seat for later in own[place + 1 :])
            paid[seat] += row["reward"]
            state.apply(row["action"])
        assert paid == pytest.approx(state.payoffs())
    assert any(row["reward"] and not row["terminated"] for row in rows) == (reward == "score")


@pytest.mark.parametrize(
    "agent", ["random", "greedy", "mcts:simulations=8", "ppo:temperature=1", "guided:simulations=4"]
)
def test_asking_for_shares_changes_no_move(tmp_path, agent):
    game, path = fe.load_game("future_energy", num_players=2, max_rounds=3), tmp_path / "a.parquet"
    rated, plain = written(path, game, [agent]), written(path, game, [agent], shares=False)
    assert rated.drop_columns("shares").equals(plain)
    shares, masks = (np.array(rated[name].to_pylist()) for name in ("shares", "action_mask"))
    np.testing.assert_allclose(shares.sum(1), 1, atol=1e-5)
    assert not shares[masks == 0].any()
    if agent not in ("random", "ppo:temperature=1"):
        chosen = shares[np.arange(len(shares)), rated["action"].to_numpy()]
        assert (chosen == shares.max(1)).all()


class Contrary(GreedyAgent):
    """The `rate` that it inherits says nothing of how it plays."""

    def act(self, view):
        return view.legal_actions[-1]


class Wavering(fe.Agent):
    def act(self, view):
        return self.rng.choice(view.legal_actions)

    def rate(self, view):
        return {self.act(view): 1.0}


def test_shares_are_those_of_the_agent_that_played_or_else_missing(tmp_path):
    game = fe.load_game("future_energy", num_players=2, max_rounds=2)
    for row in written(tmp_path / "a.parquet", game, [Contrary(), Wavering()]).to_pylist():
        is_missing = np.isnan(row["shares"]).all()
        assert is_missing if row["agent"] == "Contrary" else row["shares"][row["action"]] == 1


@pytest.mark.parametrize("answer", [None, {}, {0: 2.0}, {0: float("nan")}, {709: 1.0}, {"a": 1}])
def test_unsound_shares_are_refused(tmp_path, answer):
    agent = Wavering()
    agent.rate = lambda view: answer
    with pytest.raises(fe.AgentError, match=r"Wavering\.rate must .* --no-shares"):
        written(tmp_path / "a.parquet", load("future_energy-4"), [agent])
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_workers_write_the_same_rows(tmp_path):
    game = fe.load_game("future_energy", num_players=3, max_rounds=2)
    agents = ["greedy", Wavering(), ROOT / "examples" / "my_bot.py"]
    here = written(tmp_path / "here.parquet", game, agents, 4, shares=False)
    assert written(tmp_path / "far.parquet", game, agents, 4, shares=False, workers=2).equals(here)
