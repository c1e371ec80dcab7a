"""A compact batch plays the games of a usual one, and its bytes are that one's floats, rounded."""

import pickle

import numpy as np
import pytest

import future_energy_env as fe
from future_energy_env.core.layouts import Block, ObservationLayout
from tests.contract.variants import every_game, every_variant, load
from tests.house_rules.rules import Loan
from tests.plain.games import Nim


def assert_rounded(compact, usual):
    assert compact.observation.dtype == np.uint8
    rounded = np.rint(usual.observation * np.float32(255))
    for name, expected in (vars(usual) | {"observation": rounded}).items():
        assert np.array_equal(getattr(compact, name), expected), name


def play_both(game, size, steps, threads=1):
    """Compare every step, and return the number of games that ended."""
    usual, compact = game.batch(size, seed=1), game.batch(size, 1, threads, compact=True)
    assert_rounded(compact.reset(), usual.reset())
    ended = 0
    for _ in range(steps):
        actions = usual.sample_actions()
        assert_rounded(step := compact.step(actions), usual.step(actions))
        ended += step.done.sum()
    return ended


@every_variant
def test_whole_games_are_observed_as_with_floats(variant):
    assert load(variant).backend.writes_bytes
    assert play_both(load(variant), 6, 600)


def test_a_batch_that_is_streamed_past_the_cache_keeps_its_block_of_rules():
    play_both(load("future_energy-4-modules", observe_rules=True), 2200, 3, threads=2)


def test_a_plain_game_is_converted():
    assert play_both(fe.load_game(Nim, stones=4, observe_rules=True), 530, 3, threads=2)


def test_a_game_under_a_house_rule_is_converted():
    play_both(fe.load_game("future_energy", house_rule=Loan), 2, 30)


@every_game
def test_references_zeros_and_ones_come_back_exactly(variant):
    game = load(variant)
    layout, batches = game.observation_layout, [game.batch(32, 0, compact=c) for c in (False, True)]
    usual, compact = (batch.reset() for batch in batches)
    for _ in range(100):
        usual, compact = (batch.step(batch.sample_actions()) for batch in batches)
    true, floats = usual.observation, layout.to_floats(compact.observation)
    assert floats.dtype == np.float32 and 0 < abs(floats - true).max() < 0.002
    assert np.array_equal(floats[true % 1 == 0], true[true % 1 == 0])
    assert np.array_equal(layout.to_floats(compact.observation[0]), floats[0])
    expected, divided = layout.entities(true), layout.entities(compact.observation / 255)
    for name, block in layout.items():
        columns = [block.features.index(feature) for feature in block.references]
        assert np.array_equal(block.of(floats)[..., columns], block.of(true)[..., columns])
        np.testing.assert_equal(divided[name][1:], expected[name][1:])


def test_a_byte_numbers_up_to_255_rows():
    for count in range(1, 256):
        layout = ObservationLayout(Block("row", count, ("next",), {"next": "row"}))
        true = (np.arange(1, count + 1) / count).astype(np.float32)
        assert np.array_equal(layout.to_floats(np.rint(true * 255).astype(np.uint8)), true)
    game = fe.load_game(Nim)
    game.observation_layout = ObservationLayout(Block("row", 256, ("next",), {"next": "row"}))
    with pytest.raises(fe.OptionError, match="256 rows"):
        game.batch(1, compact=True)


def test_its_arrays_are_read_only_and_it_pickles():
    batch = load("powerline-3", observe_rules=True).batch(3, seed=0, compact=True)
    batch.reset()
    twin = pickle.loads(pickle.dumps(batch))
    steps = [each.step(each.sample_actions()) for each in (batch, twin)]
    np.testing.assert_equal(*map(vars, steps))
    assert twin.compact and not batch.game.batch(1).compact
    assert not any(array.flags.writeable for step in steps for array in vars(step).values())


def test_mistakes_are_named(monkeypatch):
    game = fe.load_game(Nim)
    layout, usual, compact = game.observation_layout, game.batch(1), game.batch(1, compact=True)
    with pytest.raises(fe.OptionError, match="true or false"):
        game.batch(1, compact="no")
    with pytest.raises(fe.OptionError, match="call to_floats"):
        layout.entities(compact.reset().observation)
    with pytest.raises(fe.OptionError, match="expected uint8, not float32"):
        layout.to_floats(usual.reset().observation)
    with pytest.raises(fe.OptionError, match="expected an array"):
        layout.to_floats(np.zeros((2, 99), np.uint8))
    monkeypatch.setattr(Nim, "observe", lambda *given: [7])  # as if loading had missed it
    with pytest.raises(fe.DataError, match="observes 7, and a compact batch"):
        compact.step([0])
