"""Two states that differ only in what is hidden from a seat must look the same to it.

Each game's own tests show that `sample` really redraws each of its hidden facts.
"""

import gc
import pickle
import types

import numpy as np

import future_energy_env as fe
from future_energy_env.envs.aec import AecEnv
from tests.contract.variants import every_game, every_variant, load
from tests.support import one_of_each_decision

AGENTS = ["random", "greedy", "mcts:simulations=8,rollout=4", "ppo"]


def all_that_is_shown(state, seat):
    view = state.view(seat)
    env = AecEnv(state.game)
    env.reset(seed=0)
    env._state = state
    return {
        "observation": state.observation(seat).tobytes(),
        "mask": state.action_mask(seat).tobytes(),
        "environment": [array.tobytes() for array in env.observe(f"player_{seat}").values()],
        "text": state.render(seat),
        "view": (view.observation.tobytes(), view.legal_actions, view.position, view.render()),
        # A sample has no history, so the state is asked without its own.
        "prompt": fe.State(state.game, state.position).view(seat).prompt(),
        "inside the view": view.redrawn.tobytes(),
        "sample": view.sample_state(3).position.tobytes(),
    }


@every_variant
def test_hidden_facts_change_nothing_that_a_seat_is_shown(variant):
    game = load(variant)
    for state in one_of_each_decision(game, [0]):
        for seat in range(game.num_players):
            twin = state.sample(seat, seed=11)
            assert twin.position.tobytes() != state.position.tobytes()
            assert all_that_is_shown(twin, seat) == all_that_is_shown(state, seat)


@every_game
def test_hidden_facts_change_no_choice_of_a_built_in_agent(variant):
    game = load(variant)
    agents = [fe.make_agent(name) for name in AGENTS]
    for state in one_of_each_decision(game, range(3)):
        if state.is_terminal:
            continue
        seat = state.current_player
        for agent in agents:
            choices = set()
            for shown in (state, state.sample(seat, 1), state.sample(seat, 2)):
                agent.start(game, seat, 7)
                choices.add(agent.act(shown.view(seat)))
                if hasattr(agent, "kernels"):
                    # In a batch a compiled agent is handed the true state.
                    stream, arguments = np.array([7], np.uint64), agent.arguments(game)
                    choose = agent.kernels(game).choose_one
                    choices.add(choose(game.backend.rules, shown.position, stream, *arguments))
            assert len(choices) == 1 and choices <= set(state.legal_actions())


@every_game
def test_no_reference_leads_from_a_view_to_the_state_or_its_seed(variant):
    seed = 0x1234_5678_9ABC_DEF
    state = load(variant).new_state(seed)
    view = state.view(0)
    assert view.history is not None and view.observation.any()
    reached, waiting = {}, [view]
    while waiting:
        thing = waiting.pop()
        is_code = isinstance(thing, type | types.ModuleType | types.FunctionType)
        if id(thing) not in reached and not is_code and "numba" not in type(thing).__module__:
            reached[id(thing)] = thing
            waiting += gc.get_referents(thing)
    assert id(state) not in reached and id(state.position) not in reached
    assert seed not in [thing for thing in reached.values() if type(thing) is int]
    assert not np.shares_memory(view.redrawn, state.position)
    for secret in (seed, *state.position["streams"][0].tolist()):
        assert secret.to_bytes(8, "little") not in pickle.dumps(view)
