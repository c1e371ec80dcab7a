import copy
import json
import pickle
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import future_energy_env as fe
from future_energy_env.core.seeds import child_seed
from tests.contract.variants import every_game, every_variant, load
from tests.support import finished, one_of_each_decision, varied_action, walk

seeds = st.integers(0, 2**63 - 1)


@every_variant
@settings(max_examples=3)
@given(seed=seeds)
def test_a_game_ends_with_a_legal_action_at_every_decision(variant, seed):
    game = load(variant)
    for decisions, state in enumerate(walk(game, seed)):
        assert decisions < 20_000
        legal = state.legal_actions()
        assert np.flatnonzero(state.action_mask()).tolist() == legal
        assert bool(legal) != state.is_terminal
        observation = state.observation(decisions % game.num_players)
        assert observation.min() >= 0 and observation.max() <= 1
    assert state.winners()
    assert state.scores() == [sum(items.values()) for items in state.score_items()]
    assert max(state.scores()) <= game.ruleset.max_score()


@every_game
def test_every_kind_of_copy_continues_identically_from_any_decision(variant):
    game = load(variant)
    for number, state in enumerate(one_of_each_decision(game, range(4))):
        before = state.to_dict()
        copies = [
            state.clone(),
            copy.deepcopy(state),
            pickle.loads(pickle.dumps(state)),
            game.state_from_dict(json.loads(json.dumps(before))),
        ]
        assert copies[2].history() == state.history()
        original, rng = state.clone(), random.Random(number)
        for step in range(10_000):
            if step < 5:
                seen = original.observation(step % game.num_players)
                for other in copies:
                    assert np.array_equal(other.observation(step % game.num_players), seen)
            if original.is_terminal:
                break
            action = varied_action(original, rng)
            for other in (original, *copies):
                other.apply(action)
        assert [other.to_dict() for other in copies] == [original.to_dict()] * len(copies)
        assert [other.winners() for other in copies] == [original.winners()] * len(copies)
        assert state.to_dict() == before


@every_game
def test_every_illegal_action_is_explained_and_changes_nothing(variant):
    game = load(variant)
    for state in one_of_each_decision(game, [0]):
        before, legal = (state.position.tobytes(), state.num_events), set(state.legal_actions())
        for group in game.action_layout.groups:
            for action in {group.first, group.first + group.count // 2} - legal:
                with pytest.raises(fe.IllegalActionError, match=r"Allowed: |the game is over"):
                    state.apply(action)
        assert (state.position.tobytes(), state.num_events) == before


@every_variant
def test_action_names_lead_back_to_their_actions(variant):
    game = load(variant)
    actions = list(range(game.num_actions))
    assert [game.parse_action(game.action_name(action).upper()) for action in actions] == actions


@every_variant
def test_a_record_replays_to_its_result(variant, tmp_path):
    state = finished(load(variant))
    fe.Record.from_state(state).save(tmp_path / "game.json")
    replayed = fe.load_record(tmp_path / "game.json").replay()
    assert replayed.to_dict() == state.to_dict()
    assert replayed.full_history() == state.full_history()


@every_game
def test_a_batch_plays_as_single_states_do(variant):
    game = load(variant, reward="score")
    batch = game.batch(3, seed=5)
    step, state = batch.reset(), game.new_state(child_seed(5, 1))
    earned = np.zeros(game.num_players)
    while not state.is_terminal:
        assert step.player[1] == state.current_player
        assert np.array_equal(step.observation[1], state.observation(state.current_player))
        assert np.array_equal(step.action_mask[1], state.action_mask())
        actions = batch.sample_actions()
        state.apply(actions[1])
        step = batch.step(actions)
        earned += step.reward[1]
        assert step.done[1] == state.is_terminal
    assert step.final_scores[1].tolist() == earned.tolist() == state.scores()
    assert np.flatnonzero(step.winners[1]).tolist() == state.winners()
    assert step.action_mask[1].any() and batch.state(1).round == 1


@every_game
def test_references_in_an_observation_point_to_whole_rows(variant):
    game = load(variant)
    layout = game.observation_layout
    observation = [state.observation(0) for state in walk(game, 0)][40]
    for block in layout.values():
        for feature, target in block.references.items():
            rows = block.of(observation)[:, block.features.index(feature)] * layout[target].count
            assert rows == pytest.approx(rows.round(), abs=1e-4)
    for group in game.action_layout.groups:
        assert group.count <= group.variants * (layout[group.block].count if group.block else 1)
