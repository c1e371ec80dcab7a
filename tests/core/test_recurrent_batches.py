"""An agent with a memory plays in batches exactly as it plays one game at a time."""

import copy
import pickle

import pytest

import future_energy_env as fe
from future_energy_agents.batches import BatchAgent
from future_energy_env.arena import evaluate, run_tournament
from future_energy_env.envs.vector import SeatVectorEnv

GAME = fe.load_game("power_grid", num_players=3, max_rounds=2)


class Counter(fe.Agent):
    """Its move depends on how many it has made in this game."""

    def start(self, game, player, seed):
        self.moves = 0

    def act(self, view):
        self.moves += 1
        return view.legal_actions[self.moves % len(view.legal_actions)]


class BatchCounter(BatchAgent):
    def __init__(self):
        super().__init__()
        self.moves = {}

    def act_batch(self, views):
        actions = []
        keys = zip(views.game_index, views.player, strict=True)
        for key, is_new, mask in zip(keys, views.episode_start, views.action_mask, strict=True):
            self.moves[key] = 1 if is_new else self.moves[key] + 1
            actions.append(mask.nonzero()[0][self.moves[key] % mask.sum()])
        return actions


class AskedAlone(BatchCounter):
    def act(self, view):
        return super().act(view)


def trace(envs, steps=60):
    seen = []
    for _ in range(steps):
        for env in envs:
            seen.append(env.step(env.action_masks().argmax(1))[0].tobytes())
    return seen


def two_environments(agent):
    envs = [SeatVectorEnv(GAME, size, agent) for size in (3, 2)]
    for seed, env in enumerate(envs):
        env.reset(seed=seed)
    return envs


@pytest.mark.parametrize("kind", [BatchCounter, AskedAlone])
def test_one_object_keeps_the_games_of_two_environments_apart(kind):
    assert trace(two_environments(kind())) == trace(two_environments(Counter()))


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copied_environments_go_on_with_their_memories(duplicate):
    trace(envs := two_environments(BatchCounter()), 5)
    assert trace(duplicate(envs)[::-1], 10) == trace(envs[::-1], 10)


def test_later_matches_reuse_the_indices():
    evaluate(GAME, agent := BatchCounter(), agent, deals=2)
    used = set(agent.moves)
    evaluate(GAME, agent, agent, deals=2)
    assert set(agent.moves) == used


def test_a_bot_in_another_process_is_told_when_its_game_begins(tmp_path):
    results = run_tournament([BatchCounter()], GAME, deals=1, seed=5, out=tmp_path)
    states = GAME.states(1, 5)
    states.play_out(Counter())
    assert results.record(0).replay().position.tobytes() == states.positions.tobytes()
