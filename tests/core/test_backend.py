"""`core` runs on any backend: here one in plain Python, and a house rule round a compiled one."""

import numpy as np
import pytest
from pettingzoo.test import api_test

import future_energy_env as fe
from future_energy_env.core.backend import ILLEGAL, REWARDS, Backend
from future_energy_env.core.seeds import child_seed, child_seeds
from future_energy_env.envs.aec import AecEnv
from future_energy_env.envs.single import SeatEnv
from future_energy_env.envs.vector import SeatVectorEnv
from tests.plain.games import KITES
from tests.support import run_python

PLAIN = fe.load_game(KITES, num_players=3, rounds=2)


class HouseRule(Backend):
    """Wraps another game's positions, and may forbid the highest action where there is a choice."""

    def __init__(self, inner, forbids):
        super().__init__(inner.num_players, inner.max_score, inner.identity + bytes([forbids]))
        self.inner, self.forbids = inner, forbids

    def legal(self, position):
        legal = self.inner.legal(position)
        return legal[:-1] if self.forbids and legal[1:] else legal

    def play(self, position, action, log):
        return self.inner.play(position, action, log) if action in self.legal(position) else ILLEGAL


def _forwarded(name):
    return lambda self, *arguments: getattr(self.inner, name)(*arguments)


for _name in {*HouseRule.__abstractmethods__, "round", "tiebreaks", "play_forced", "copy"}:
    setattr(HouseRule, _name, _forwarded(_name))
HouseRule.__abstractmethods__ = frozenset()


def power_grid(forbids=None, **options):
    game = fe.load_game("power_grid", num_players=3, max_rounds=2, **options)
    if forbids is not None:
        game.backend = HouseRule(game.backend, forbids)
    return game


class Sampler(fe.Agent):
    def act(self, view):
        assert view.sample_states(2, 0).action_mask().tolist() == [view.action_mask.tolist()] * 2
        return self.rng.choice(view.legal_actions)


class BatchSampler(Sampler):
    def act_batch(self, views):
        assert (views.sample_states(1).observation() == views.observation).all()
        counts = views.action_mask.cumsum(1)
        return (counts > (views.uniform * counts[:, -1])[:, None]).argmax(1)


each_backend = pytest.mark.parametrize(
    "game", [PLAIN, power_grid(True)], ids=["plain", "house rule"]
)


@each_backend
def test_a_state_plays_and_is_recorded_saved_and_copied(game):
    state = game.new_state(4)
    with pytest.raises(fe.IllegalActionError, match="Allowed"):
        state.apply(state.action_mask().argmin())
    state.apply(state.legal_actions()[-1])
    twins = [state.clone(), game.state_from_dict(state.to_dict())]
    for each in (state, *twins):
        while not each.is_terminal:
            each.apply(each.legal_actions()[-1])
    assert [each.scores() for each in twins] == [state.scores()] * 2
    assert state.winners() and sum(state.payoffs()) == pytest.approx(0, abs=1e-6)
    assert fe.Record.from_state(state).replay().history() == state.history()


@each_backend
def test_agents_play_states_as_they_play_single_games(game):
    states = game.states(3, seed=1)
    branch = states.take([0, 0, 2])
    branch.play_out([Sampler(), BatchSampler(), BatchSampler()], seed=0)
    assert branch.done.all() and not states.done.any() and None not in branch.end_causes()
    singles = [game.new_state(int(seed)) for seed in child_seeds(1, range(3))]
    while not states.done.all():
        states.apply(actions := states.act(BatchSampler()))
        for state, action in zip(singles, actions.tolist(), strict=True):
            if action != -1:
                state.apply(action)
    assert states.payoffs().tolist() == [state.payoffs() for state in singles]


@each_backend
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_environments_run(game):
    api_test(AecEnv(game), num_cycles=20)
    env, is_over = SeatEnv(game, Sampler()), False
    env.reset(seed=0)
    while not is_over:
        is_over = env.step(env.action_masks().argmax())[2]
    assert fe.Record.from_state(env.game_state).replay().is_terminal
    envs, ended = SeatVectorEnv(game, 2, BatchSampler()), 0
    envs.reset(seed=0)
    while ended < 3:
        ended += envs.step(envs.action_masks().argmax(1))[2].sum()


def test_a_house_rule_changes_what_is_legal():
    allowed = power_grid().new_state(0).legal_actions()
    assert power_grid(True).new_state(0).legal_actions() == allowed[:-1]


@pytest.mark.parametrize("reward", REWARDS)
def test_the_plain_loops_give_what_the_kernels_do(reward):
    games = [power_grid(rule, reward=reward, on_illegal="forfeit") for rule in (None, False)]
    compiled, plain = (game.batch(4, seed=3) for game in games)
    steps, forfeits, ends = [compiled.reset(), plain.reset()], 0, 0
    for number in range(150):
        actions = compiled.sample_actions()
        np.testing.assert_array_equal(actions, plain.sample_actions())
        if number % 20 == 19:
            actions[0] = steps[0].action_mask[0].argmin()
        steps = [compiled.step(actions), plain.step(actions)]
        np.testing.assert_equal(*map(vars, steps))
        forfeits, ends = forfeits + steps[0].forfeited.sum(), ends + steps[0].done.sum()
    assert 0 < forfeits < ends
    np.testing.assert_equal(*(vars(game.playouts(3, seed=5)) for game in games))


def test_core_loads_no_compiled_code():
    run_python("import sys, future_energy_env; assert 'numba' not in sys.modules")


def test_one_child_seed_is_that_of_the_array():
    seeds, numbers = [0, 2**63 - 1, 12345], [0, 49, 2**43]
    assert list(map(child_seed, seeds, numbers)) == child_seeds(seeds, numbers).tolist()
