"""`core` runs on any backend: here one in plain Python, and a house rule round a compiled one."""

import pickle
import random
from enum import IntEnum
from pathlib import Path

import numpy as np
import pytest
from pettingzoo.test import api_test

import future_energy_env as fe
from future_energy_env.core.backend import DECISION, ILLEGAL, NOBODY, REWARDS, Backend, RawEvent
from future_energy_env.core.layouts import ActionGroup, ActionLayout, Block, ObservationLayout
from future_energy_env.core.ruleset import BaseOptions, Ruleset
from future_energy_env.core.seeds import child_seeds
from future_energy_env.envs.aec import AecEnv
from future_energy_env.envs.single import SeatEnv
from future_energy_env.envs.vector import SeatVectorEnv
from future_energy_env.io.schema import Schema
from tests.support import run_python


class NimBackend(Backend):
    """Take one to three stones from a heap of secret size. Whoever takes the last one wins."""

    def deal(self, seed, log):
        heap, scores = random.Random(seed).randint(10, 20), [0] * self.num_players
        return {"heap": heap, "taken": 0, "turn": 0, "scores": scores, "out": NOBODY}

    def player(self, position):
        goes_on = position["taken"] < position["heap"] and position["out"] == NOBODY
        return position["turn"] if goes_on else NOBODY

    def legal(self, position):
        return [] if self.player(position) == NOBODY else [0, 1, 2][: 2 + position["taken"] % 2]

    def play(self, position, action, log):
        if action not in self.legal(position):
            return ILLEGAL
        seat = position["turn"]
        log += RawEvent(DECISION, seat, NOBODY, action, 0).packed()
        position["taken"] += action + 1
        position["scores"][seat] = int(position["taken"] >= position["heap"])
        position["turn"] = (seat + 1) % self.num_players
        return self.player(position)

    def observe(self, position, seat, out):
        out[0] = position["taken"] / 23

    def resample(self, position, seat, seed):
        if self.player(position) != NOBODY:
            position["heap"] = random.Random(seed).randint(max(10, position["taken"] + 1), 20)

    def scores(self, position):
        return list(position["scores"])

    def forfeit(self, position):
        position["out"] = position["turn"]

    def disqualify(self, position, seats):
        position["scores"] = [0 if s in seats else n for s, n in enumerate(position["scores"])]
        position["out"] = seats[0]

    def forfeiter(self, position):
        return position["out"]

    def save(self, position):
        forfeiter = None if position["out"] == NOBODY else position["out"]
        return {"position": self.copy(position), "forfeiter": forfeiter, "streams": []}

    def load(self, saved):
        return self.copy(saved["position"])


class NoComponents(Schema):
    pass


class Nim(Ruleset):
    name, title, player_counts = "nim", "Nim", range(2, 4)
    options_schema, components_schema, component_file = BaseOptions, NoComponents, Path()
    observation_layout = ObservationLayout(Block("heap", 1, ("taken",)))
    action_layout = ActionLayout([ActionGroup("take", 0, 3, variants=3)])
    event_kinds = IntEnum("Kind", {"DECISION": DECISION})

    def make_backend(self):
        return NimBackend(self.options.num_players, 1, b"")

    def action_names(self):
        return ["take 1", "take 2", "take 3"]

    def describe_event(self, event):
        return f"player_{event.player} takes {event.subject + 1}"

    def visible_events(self, events, position, viewer):
        return events

    def why_illegal(self, position, action):
        return "three only after an odd number"

    def end_cause(self, position):
        return "last_stone"


Nim.__abstractmethods__ = frozenset()  # the rest is for show
NIM = fe.Game(Nim(BaseOptions(num_players=3), NoComponents()))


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


each_backend = pytest.mark.parametrize("game", [NIM, power_grid(True)], ids=["plain", "house rule"])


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


def test_a_plain_view_hides_the_secret_and_pickles():
    views = [NIM.new_state(seed).view(0) for seed in range(5)]
    assert len({NIM.new_state(seed).position["heap"] for seed in range(5)}) > 1
    assert len({pickle.dumps(view) for view in views}) == 1
    assert pickle.loads(pickle.dumps(views[0])).legal_actions == [0, 1]
    assert pickle.loads(pickle.dumps(NIM.new_state(1))).position == NIM.new_state(1).position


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
