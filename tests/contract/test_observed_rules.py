"""`observe_rules=True` appends the rule vector wherever an observation is made."""

import pickle

import gymnasium
import numpy as np
import pytest

import future_energy_env as fe

every_game = pytest.mark.parametrize("name", fe.game_ids())


def observations(game):
    state, states, batch = game.new_state(1), game.states(3, seed=1), game.batch(3, seed=1)
    yield state.observation(1)
    yield state.view(1).observation
    yield states.observation()
    yield states.observation(1, out=np.ones((3, game.observation_size), np.float32))
    yield batch.reset().observation.copy()
    batch.step(batch.sample_actions()).observation[:] = -1  # as one who normalises in place might
    yield batch.step(batch.sample_actions()).observation

    class Watcher(fe.Agent):
        def act(self, view):
            return view.legal_actions[0]

        def act_batch(self, views):
            self.seen = views.observation
            return views.action_mask.argmax(axis=1)

    states.act(watcher := Watcher())
    yield watcher.seen


@every_game
def test_every_observation_is_the_plain_one_and_then_the_rules(name):
    plain, game = fe.load_game(name), fe.load_game(name, observe_rules=True)
    block = game.observation_layout["rules"]
    assert (block.offset, block.features) == (plain.observation_size, game.rule_names)
    assert list(game.observation_layout) == [*plain.observation_layout, "rules"]
    assert game.observation_size == block.stop
    for usual, extended in zip(observations(plain), observations(game), strict=True):
        assert np.array_equal(extended[..., : block.offset], usual)
        assert (extended[..., block.offset :] == game.rule_vector).all()


@every_game
def test_environments_show_the_rules_within_their_spaces(name):
    aec = getattr(fe, name).env(observe_rules=True)
    aec.reset(seed=0)
    seen = aec.last()[0]
    assert aec.observation_space(aec.agent_selection).contains(seen)
    assert seen["observation"][-5:].tolist() == aec.unwrapped.game.rule_vector[-5:].tolist()
    env_id = next(
        key for key, spec in gymnasium.registry.items() if spec.kwargs.get("game") == name
    )
    for env in (
        gymnasium.make(env_id, observe_rules=True),
        gymnasium.make_vec(env_id, 2, observe_rules=True),
    ):
        seen, vector = env.reset(seed=0)[0], env.unwrapped.game.rule_vector
        assert env.observation_space.contains(seen)
        assert (seen[..., -len(vector) :] == vector).all()


def test_saved_and_pickled_games_keep_the_setting(tmp_path):
    state = fe.load_game("future_energy", observe_rules=True).new_state(0)
    state.save(tmp_path / "state.json")
    fe.Record.from_state(state).save(tmp_path / "record.json")
    for again in (
        fe.load_state(tmp_path / "state.json"),
        fe.load_record(tmp_path / "record.json").replay(),
        pickle.loads(pickle.dumps(state)),
    ):
        assert np.array_equal(again.observation(0), state.observation(0))
    plain = fe.load_game("future_energy")
    assert "observe_rules" not in plain.describe()
    assert len(plain.state_from_dict(state.to_dict()).observation(0)) == plain.observation_size
    with pytest.raises(fe.OptionError, match="observe_rules"):
        fe.States.of([state, plain.new_state(0)])


def test_the_setting_is_a_switch():
    with pytest.raises(fe.OptionError, match="observe_rules: should be true or false"):
        fe.load_game("future_energy", observe_rules="no")
