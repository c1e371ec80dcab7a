"""An agent object is the user's own: how it is seated, copied and asked."""

import copy
import functools
import sqlite3
import threading
import zlib

import gymnasium
import numpy as np
import pytest

import future_energy_env as fe
from future_energy_agents.greedy import GreedyAgent
from future_energy_agents.mcts import MctsAgent
from future_energy_agents.ppo import PpoAgent
from future_energy_env.arena import evaluate, run_tournament
from future_energy_env.core.copies import copy_agent
from future_energy_env.core.seeds import child_seed
from future_energy_env.envs.single import SeatEnv
from future_energy_env.envs.vector import SeatVectorEnv
from future_energy_env.table import Table
from tests.arena.helpers import write_bot

GAME = fe.load_game("power_grid", num_players=3, max_rounds=2)
STARTS = []


class Keeper(fe.Agent):
    """Fails if it is asked for another seat or game than the one it was started for."""

    style = "a"

    def start(self, game, player, seed):
        super().start(game, player, seed)
        self.seen = ()
        STARTS.append((self, self.style))

    def act(self, view):
        assert (view.player, view.game) == (self.player, self.game)
        assert view.history[: len(self.seen)] == self.seen
        self.seen = view.history
        return self.rng.choice(view.legal_actions)


@pytest.fixture(autouse=True)
def _forget_starts():
    STARTS.clear()


def test_the_object_itself_plays_one_seat_of_every_game():
    agent = Keeper()
    evaluate(GAME, agent, agent, deals=2)
    assert len(STARTS) == 6 * 3
    assert [seated is agent for seated, _ in STARTS] == [True, False, False] * 6


def test_a_change_between_games_holds_in_every_seat():
    agent = Keeper()
    envs = gymnasium.make_vec("PowerGrid-v0", 2, opponents=agent, num_players=3)
    envs.reset(seed=0)
    agent.style = "b"
    envs.reset(seed=0)
    assert [style for _, style in STARTS] == ["a"] * 4 + ["b"] * 4
    assert len({id(seated) for seated, _ in STARTS[4:]}) == 4


def test_one_object_in_two_environments_plays_as_two_would():
    def games(first, second):
        envs = [SeatEnv(GAME, first), SeatEnv(fe.load_game("power_grid", max_rounds=2), second)]
        for seed, env in enumerate(envs):
            env.reset(seed=seed)
        while live := [env for env in envs if not env.game_state.is_terminal]:
            for env in live:
                env.step(env.game_state.legal_actions()[0])
        return [env.game_state.moves() for env in envs]

    agent = Keeper()
    assert games(agent, agent) == games(Keeper(), Keeper())


class BatchKeeper(Keeper):
    def act_batch(self, views):
        assert views.game is self.game
        return views.action_mask.cumsum(1).argmax(1)


@pytest.mark.parametrize("kind", [Keeper, BatchKeeper])
def test_variants_in_training_do_not_share_an_opponent(kind):
    from future_energy_training import SelfPlayVecEnv

    variants = [GAME, fe.load_game("power_grid", num_players=2, max_rounds=3)]
    env = SelfPlayVecEnv(variants, 2, [(kind(), 1.0)], seed=0)
    env.reset()
    ended = 0
    for step in range(60):
        env.switch(step % 2)
        ended += env.step(env.action_masks().cumsum(1).argmax(1))[2].sum()
    assert ended


class Memory:
    def __init__(self):
        self.lock, self.notes = threading.Lock(), []


def test_a_copy_is_deep_but_for_what_cannot_be_copied():
    agent = Keeper()
    agent.memory, agent.database, agent.library = Memory(), sqlite3.connect(":memory:"), np
    agent.nested = {"event": threading.Event(), "seen": [[]], "inner": PpoAgent()}
    agent.nested["inner"].start(GAME, 0, 0)
    twin = copy_agent(agent)
    twin.memory.notes.append(1)
    twin.nested["seen"][0].append(1)
    assert (agent.memory.notes, agent.nested["seen"]) == ([], [[]])
    assert twin.memory.lock is agent.memory.lock and twin.database is agent.database
    assert twin.nested["event"] is agent.nested["event"] and twin.library is np
    assert twin.nested["inner"] is not agent.nested["inner"]
    agent.database.close()


def test_a_trained_model_shares_its_weights_wherever_the_agent_holds_it():
    import torch
    from sb3_contrib import MaskablePPO

    class Trained(fe.Agent):
        def __init__(self, model):
            self.predict, self.parts = functools.partial(model.predict), [torch.nn.LSTM(1, 1)]

        def act(self, view):
            return self.predict(view.observation, action_masks=view.action_mask)[0]

    model = MaskablePPO("MlpPolicy", SeatEnv(GAME), n_steps=64, n_epochs=1).learn(64)
    agent = Trained(model)
    twin = copy_agent(agent)
    copied = twin.predict.func.__self__
    assert copied.rollout_buffer is model.rollout_buffer and copied.env is model.env
    assert copied.policy.optimizer is model.policy.optimizer
    for own, other in ((model.policy, copied.policy), (agent.parts[0], twin.parts[0])):
        assert own is not other
        assert list(map(id, own.parameters())) == list(map(id, other.parameters()))
    assert twin.parts[0](torch.ones(1, 1))[0] == agent.parts[0](torch.ones(1, 1))[0]
    assert evaluate(GAME, "random", agent, deals=1).games == 3


def test_each_seat_has_a_recurrent_network_of_its_own():
    import torch

    class Recurrent(Keeper):
        def __init__(self):
            self.net = torch.nn.Sequential(torch.nn.GRUCell(1, 2))
            self.net.register_buffer("seat", torch.zeros(()))
            self.net.lock = threading.Lock()

        def start(self, game, player, seed):
            super().start(game, player, seed)
            self.net.seat.fill_(player)
            self.net.hidden = self.own = self.net(torch.ones(1))  # with gradients

        def act(self, view):
            assert self.net.seat == view.player and self.net.hidden is self.own
            self.net.hidden = self.own = self.net[0](torch.ones(1), self.net.hidden)
            return super().act(view)

    evaluate(GAME, agent := Recurrent(), agent, deals=1)
    assert len({id(seated.net) for seated, _ in STARTS[:3]}) == 3
    assert len({id(seated.net[0].weight_hh) for seated, _ in STARTS}) == 1


def test_a_network_in_a_closure_is_each_seats_own():
    import torch

    agent, net, log = Keeper(), torch.nn.Linear(1, 1), []
    agent.parts = lambda: (agent, net, log)
    twin = copy_agent(agent)
    its_agent, its_net, its_log = twin.parts()
    assert its_agent is twin and its_log is log
    assert its_net is not net and its_net.weight is net.weight
    assert agent.parts()[:2] == (agent, net)


def test_a_copied_environment_gives_each_game_an_agent_of_its_own():
    envs = SeatVectorEnv(fe.load_game("power_grid", num_players=2, max_rounds=2), 2, Keeper())
    envs.reset(seed=0)
    envs, ended = copy.deepcopy(envs), 0
    while ended < 6:
        ended += envs.step(envs.action_masks().argmax(1))[2].sum()


@pytest.mark.parametrize("kind", [PpoAgent, GreedyAgent, MctsAgent, BatchKeeper])
def test_a_subclass_that_overrides_act_is_asked_through_it(kind):
    class Last(fe.Agent):
        def act(self, view):
            return view.legal_actions[-1]

    child = type("Child", (kind,), {"act": Last.act})
    grandchild = type("Grandchild", (child,), {})
    patched = kind()
    patched.act = Last().act
    expected = evaluate(GAME, Last(), deals=2).score
    assert [evaluate(GAME, a, deals=2).score for a in (grandchild(), patched)] == [expected] * 2
    assert evaluate(GAME, "ppo", deals=2).score != expected


@pytest.mark.parametrize("name", ["random", "greedy", "mcts", "ppo"])
def test_a_built_in_agents_start_sets_what_the_manual_says(name):
    agent = fe.make_agent(name)
    agent.start(GAME, 2, 7)
    assert (agent.game, agent.player) == (GAME, 2)
    assert agent.rng.random() == np.random.default_rng(7).random()


def test_a_label_may_stand_before_a_name_anywhere(tmp_path):
    (folder := tmp_path / "rate=0.1").mkdir()
    bot = write_bot(folder, STEADY)
    result = evaluate(GAME, f"Ada={bot}:Steady", ["Bo=mcts:simulations=1", bot], deals=1)
    assert (result.agent, result.against) == ("Ada", ("Bo", bot))
    with pytest.raises(fe.AgentError, match="options follow a colon"):
        fe.make_agent("mcts simulations=5")


STEADY = """
    import zlib

    class Steady(fe.Agent):
        def start(self, game, player, seed):
            self.moves = 0

        def act(self, view):
            self.moves += 1
            story = repr((self.moves, view.history, view.position)).encode()
            return view.legal_actions[zlib.crc32(story) % len(view.legal_actions)]
"""


class Steady(fe.Agent):
    """Deterministic, but any difference in its memory, history or view changes its game."""

    def start(self, game, player, seed):
        self.moves = 0

    def act(self, view):
        self.moves += 1
        story = repr((self.moves, view.history, view.position)).encode()
        return view.legal_actions[zlib.crc32(story) % len(view.legal_actions)]


@pytest.mark.slow
@pytest.mark.parametrize("name", fe.game_ids())
def test_one_bot_gets_the_same_games_everywhere(name, tmp_path):
    options = {} if name == "powerline_v0" else {"max_rounds": 3}
    game, file = fe.load_game(name, num_players=3, **options), write_bot(tmp_path, STEADY)
    seeds, expected = [child_seed(5, deal) for deal in range(2)], []
    for seed in seeds:
        state, bots = game.new_state(seed), [Steady() for _ in range(3)]
        for seat, bot in enumerate(bots):
            bot.start(game, seat, 0)
        while (seat := state.current_player) is not None:
            state.apply(bots[seat].act(state.view(seat)))
        expected.append(state)
    moves = [state.moves() for state in expected]

    for number, agent in enumerate([Steady(), file]):
        score = evaluate(game, agent, agent, deals=2, seed=5).score
        assert score.mean == pytest.approx(np.mean([state.scores() for state in expected]))
        results = run_tournament([agent], game, deals=2, seed=5, out=tmp_path / f"run{number}")
        assert [results.record(deal).replay().moves() for deal in range(2)] == moves
        env, learner = SeatEnv(game, agent, seat=1), Steady()
        for seed, played in zip(seeds, moves, strict=True):
            env.reset(seed=seed)
            learner.start(game, 1, 0)
            while not env.game_state.is_terminal:
                env.step(learner.act(env.game_state.view(1)))
            assert env.game_state.moves() == played

    table = Table.new(game, file, seed=seeds[0], hint="random", file=tmp_path / "table.json")
    learner.start(game, 0, 0)
    while not table.is_over:
        table.play(learner.act(table.view())) if table.is_persons_turn else table.advance()
    assert table.state.moves() == moves[0]


class OnlyBatches(fe.Agent):
    def act(self, view):
        raise NotImplementedError

    def act_batch(self, views):
        return views.action_mask.argmax(1)


def test_a_bot_in_another_process_is_asked_in_the_same_way(tmp_path):
    results = run_tournament([OnlyBatches()], GAME, deals=1, seed=5, out=tmp_path)
    assert not results.standings.forfeits
    states = GAME.states(1, 5)
    states.play_out(OnlyBatches())
    assert results.record(0).replay().position.tobytes() == states.positions.tobytes()
