import json
import warnings

import numpy as np
import pyarrow.parquet as pq
import pytest

import future_energy_env as fe
from future_energy_env.arena import evaluate, write_dataset
from tests.contract.variants import every_game, load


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


def test_testing_on_the_deals_of_training_data_is_warned_of(tmp_path):
    game = fe.load_game("powerline", num_players=1)
    with pytest.warns(UserWarning, match="the deals that `evaluate` plays by default"):
        write_dataset(game, ["random"], tmp_path / "default.parquet", 1)
    write_dataset(game, ["random"], tmp_path / "games.parquet", 1, seed=7001)
    game.batch(1, seed=7002)
    for seed in (7001, 7002):
        with pytest.warns(UserWarning, match=f"Seed {seed} has also dealt"):
            evaluate(game, "ppo", deals=1, seed=seed)
    with warnings.catch_warnings(action="error"):
        evaluate(game, "ppo", deals=1, seed=7003)
        evaluate(game, "greedy", deals=1, seed=7001)
