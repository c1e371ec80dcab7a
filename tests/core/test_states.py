"""`States` does what as many single states would, tells no secret, and checks all it is given."""

import copy
import pickle
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import future_energy_env as fe
from future_energy_env.arena import evaluate
from future_energy_env.core.seeds import child_seeds
from future_energy_env.core.specs import agent_label
from tests.contract.variants import every_game, load
from tests.support import finished, one_of_each_decision, varied_action

SIZE = 5
GAME = fe.load_game("power_grid", num_players=3, max_rounds=3)


def assert_same(states, singles):
    movers = [-1 if s.is_terminal else s.current_player for s in singles]
    assert len(states) == len(singles)
    assert [s.position.tobytes() for s in states] == [s.position.tobytes() for s in singles]
    assert states.player.tolist() == movers
    assert states.done.tolist() == [s.is_terminal for s in singles]
    assert states.scores().tolist() == [s.scores() for s in singles]
    assert states.payoffs().tolist() == [s.payoffs() for s in singles]
    assert [row.nonzero()[0].tolist() for row in states.winners()] == [s.winners() for s in singles]
    np.testing.assert_array_equal(states.action_mask(), [s.action_mask() for s in singles])
    seen = [s.observation(max(mover, 0)) for s, mover in zip(singles, movers, strict=True)]
    np.testing.assert_array_equal(states.observation(), seen)
    np.testing.assert_array_equal(states.observation(1), [s.observation(1) for s in singles])


@every_game
@settings(max_examples=4)
@given(seed=st.integers(0, 2**32))
def test_states_and_single_states_take_the_same_walk(variant, seed):
    game, rng = load(variant), random.Random(seed)
    states = game.states(SIZE, seed)
    singles = [game.new_state(int(own)) for own in child_seeds(seed, range(SIZE))]
    while not all(state.is_terminal for state in singles):
        step, seeds = rng.random(), [rng.getrandbits(63) for _ in range(SIZE)]
        if step < 0.04:
            rows = rng.choices(range(SIZE), k=SIZE)
            states, singles = states.take(rows), [singles[row].clone() for row in rows]
        elif step < 0.08:
            targets, sources = rng.sample(range(SIZE), 2), rng.choices(range(SIZE), k=2)
            copies = [singles[row].clone() for row in sources]
            states.put(targets, fe.States.of(copies) if step < 0.06 else states.take(sources))
            for row, state in zip(targets, copies, strict=True):
                singles[row] = state
        elif step < 0.14:
            seats = rng.choices(range(game.num_players), k=SIZE)
            states.resample(seats, seeds)
            singles = [s.sample(*draw) for s, *draw in zip(singles, seats, seeds, strict=True)]
        elif step < 0.143:
            states.deal([2], seeds[:1])
            singles[2] = game.new_state(seeds[0])
        else:
            skips = [state.is_terminal or rng.random() < 0.1 for state in singles]
            actions = [
                -1 if skip else varied_action(s, rng)
                for s, skip in zip(singles, skips, strict=True)
            ]
            states.apply(actions)
            for state, action in zip(singles, actions, strict=True):
                if action != -1:
                    state.apply(action)
        assert_same(states, singles)


def test_a_batch_begins_with_the_deals_of_states():
    np.testing.assert_array_equal(
        GAME.batch(7, 31).reset().observation, GAME.states(7, 31).observation()
    )


def test_what_is_taken_out_is_a_copy():
    states = GAME.states(2, 0)
    before = states.positions.tobytes()
    for twin in (states.take([0, 1]), copy.copy(states), pickle.loads(pickle.dumps(states))):
        twin.play_out("random")
        assert twin.done.all()
    states[-1].apply(states[1].legal_actions()[0])
    states.player[:] = states.scores()[:] = 9
    assert states.act("random").min() >= 0
    assert states.positions.tobytes() == before
    states.put([1, 0], states)
    assert states.take([1, 0]).positions.tobytes() == before


def test_no_rows_are_no_fault():
    states = GAME.states(3, 0).take([])
    states.apply([])
    states.resample(0, 1)
    states.play_out("greedy")
    assert states.observation().shape == (0, GAME.observation_size)
    assert len(states.act("ppo")) == len(states.payoffs()) == 0


def test_arrays_are_filled_in_place():
    states = GAME.states(3, 0)
    seen, masks = np.ones_like(states.observation()), np.ones_like(states.action_mask())
    assert states.observation(out=seen) is seen and states.action_mask(out=masks) is masks
    assert (seen == states.observation()).all() and (masks == states.action_mask()).all()


def test_one_seed_gives_each_row_a_world_of_its_own():
    view = GAME.new_state(0).view(0)
    worlds = [state.position.tobytes() for state in view.sample_states(20, seed=4)]
    assert len(set(worlds)) == 20
    assert worlds[0] == view.sample_state(4).position.tobytes()
    assert worlds[:5] == [state.position.tobytes() for state in view.sample_states(5, seed=4)]
    same = GAME.states(1, 0).take([0] * 20)
    assert len(set(same.act("random"))) > 1


class Dice(fe.Agent):
    """Notes one draw for each time that it is asked."""

    def act(self, view):
        DRAWS.append(self.rng.random())
        return view.legal_actions[0]


class BatchDice(Dice):
    def act_batch(self, views):
        DRAWS.extend([self.rng.random(), *views.uniform])
        return views.action_mask.argmax(1)


DRAWS = []
LOOPS = {
    "act": lambda states, agent: states.apply(states.act(agent)),
    "act on a copy": lambda states, agent: states.apply(states.take([0]).act(agent)),
    "act on a single": lambda states, agent: states.apply(fe.States.of(states).act(agent)),
    "play_out": lambda states, agent: states.play_out(agent, decisions=1),
    "branch": lambda states, agent: states.take([0]).play_out(agent, decisions=1),
    "sample": lambda states, agent: states[0].view(0).sample_states(1, len(DRAWS)).act(agent),
}


@pytest.mark.parametrize("kind", [Dice, BatchDice])
@pytest.mark.parametrize("loop", LOOPS)
def test_without_a_seed_every_call_draws_afresh_and_the_program_repeats(loop, kind):
    runs = []
    for seed in (0, 0, 1):
        DRAWS.clear()
        states, agent = GAME.states(1, seed), kind()
        for _ in range(8):
            LOOPS[loop](states, agent)
        runs.append(DRAWS.copy())
    assert len(set(runs[0])) == len(runs[0]) >= 8
    assert runs[0] == runs[1] and (runs[0] != runs[2] or loop == "sample")


class Digester(fe.Agent):
    """Its choice changes with any byte of the worlds that it is given."""

    def act(self, view):
        worlds = view.sample_states(2, int(self.rng.integers(99))).positions.tobytes()
        return random.Random(worlds + view.redrawn.tobytes()).choice(view.legal_actions)


class BatchDigester(Digester):
    def act_batch(self, views):
        worlds = views.sample_states(2)
        assert (worlds.observation(views.player.repeat(2))[::2] == views.observation).all()
        self.views = views
        return [
            random.Random(worlds.take([2 * row, 2 * row + 1]).positions.tobytes()).choice(
                mask.nonzero()[0].tolist()
            )
            for row, mask in enumerate(views.action_mask)
        ]


@every_game
def test_hidden_facts_change_neither_sampled_worlds_nor_choices(variant):
    game = load(variant)
    singles = [state for state in one_of_each_decision(game, range(2)) if not state.is_terminal]
    true, twins = fe.States.of(singles), fe.States.of(singles)
    twins.resample(twins.player, 11)
    for state, twin, seat in zip(singles, twins, true.player.tolist(), strict=True):
        assert twin.position.tobytes() != state.position.tobytes()
        worlds = [each.view(seat).sample_states(3, 5).positions.tobytes() for each in (state, twin)]
        assert worlds[0] == worlds[1]
    for agent in (
        "random",
        "greedy",
        "mcts:simulations=8,rollout=4",
        "ppo",
        Digester(),
        BatchDigester(),
    ):
        chosen = true.act(agent, seed=3)
        assert true.action_mask()[true.rows, chosen].all()
        np.testing.assert_array_equal(chosen, twins.act(agent, seed=3))


def test_a_batchs_worlds_do_not_depend_on_the_other_rows_and_end_with_the_call():
    states, agent = GAME.states(6, 0), BatchDigester()
    together = states.act(agent, seed=range(6))
    assert [states.take([row]).act(agent, [row])[0] for row in range(6)] == together.tolist()
    with pytest.raises(fe.InputError, match="only during the act_batch"):
        agent.views.sample_states(1)
    assert len(pickle.loads(pickle.dumps(agent.views))) == 1


@pytest.mark.parametrize("agent", ["greedy", "ppo", Digester()], ids=agent_label)
def test_playing_out_gives_the_games_of_evaluate(agent):
    seeds, states = child_seeds(8, range(3)), GAME.states(3, 8)
    states.play_out([agent, "random", "random"], seeds)
    others = [GAME.states(3, 8), GAME.states(3, 8)]
    others[0].play_out(["random", agent, "random"], seeds)
    others[1].play_out(["random", "random", agent], seeds)
    scores = [each.scores()[:, seat] for seat, each in enumerate([states, *others])]
    assert np.mean(scores) == pytest.approx(evaluate(GAME, agent, "random", 3, 8).score.mean)


class First(fe.Agent):
    def start(self, game, player, seed):
        self.is_fresh = True

    def act(self, view):
        HISTORIES.append((self.is_fresh, len(view.history)))
        self.is_fresh = False
        return view.legal_actions[0]


HISTORIES = []


@pytest.mark.parametrize("agent", ["ppo", First()], ids=agent_label)
def test_playing_out_stops_after_so_many_decisions(agent):
    states, stepwise = GAME.states(3, 0), GAME.states(3, 0)
    states.play_out(agent, decisions=0)
    states.play_out(agent, decisions=7)
    for _ in range(7):
        stepwise.apply(stepwise.act(agent))
    assert states.positions.tobytes() == stepwise.positions.tobytes()


def test_a_python_agent_starts_afresh_with_an_empty_history():
    states = fe.States.of([GAME.new_state(0), GAME.new_state(1), finished(GAME)])
    states.play_out("greedy", decisions=9)
    HISTORIES.clear()
    assert states.act(First())[2] == -1
    assert HISTORIES == [(True, 0)] * 2
    states.play_out(First(), decisions=5)
    assert HISTORIES[2] == (True, 0) and HISTORIES[6][1] >= 4


def another(**options):
    return fe.load_game("power_grid", **{"num_players": 3, "max_rounds": 3, **options})


def test_games_that_are_loaded_alike_mix():
    assert len(fe.States.of([GAME.new_state(0), another().new_state(0)])) == 2


WIDE = np.zeros((3, GAME.observation_size), np.float32)
BAD = {
    "actions must be 3 whole numbers": lambda s: s.apply([0, 0]),
    "type float64": lambda s: s.apply([1.0, 1.0, 1.0]),
    r"game 1: action 409 \(end powering\) is illegal": lambda s: s.apply(
        [s.act("greedy")[0], 409, -1]
    ),
    "game 2: .* the game is over": lambda s: s.apply([-1, -1, 0]),
    "game 0: an action must be .* not np.int64.-2": lambda s: s.apply([-2, -1, -1]),
    "game 0: an action must be a whole number": lambda s: s.apply(np.full(3, 2**64 - 1, np.uint64)),
    "rows must .* from 0 to 2, not 3": lambda s: s.take([0, 3]),
    "rows must .* from 0 to 2, not -1": lambda s: s.take([-1]),
    r"rows must .* shape \(1, 1\)": lambda s: s.take([[0]]),
    "np.flatnonzero turns a mask": lambda s: s.take(s.done),
    "rows: at most": lambda s: s.take(np.zeros(2**18 + 1, int)),
    "row must be a whole number from -3 to 2": lambda s: s[3],
    "row must .* not slice": lambda s: s[:2],
    "row 1 is named twice": lambda s: s.put([1, 1], s.take([0, 2])),
    "2 are named, but other has 1": lambda s: s.put([0, 1], s.take([2])),
    "other must be a States": lambda s: s.put([0], s[1]),
    "cannot be mixed: options.max_rounds is 3 and 4": lambda s: s.put(
        [0], another(max_rounds=4).states(1)
    ),
    "cannot be mixed: reward": lambda s: fe.States.of([s[0], another(reward="rank").new_state()]),
    "cannot be mixed: game": lambda s: s.put([0], fe.load_game("powerline").states(1)),
    "list of 1 to": lambda s: fe.States.of([]),
    "State objects": lambda s: fe.States.of([s[0].view(0)]),
    "seeds must be 2 whole numbers": lambda s: s.deal([0, 1], 5),
    "seeds must .* not -4": lambda s: s.deal([0, 1], [5, -4]),
    "player must .* from 0 to 2, not 3": lambda s: s.observation(3),
    "player must .* not True": lambda s: s.resample(True, 0),
    "player must be 3 whole numbers": lambda s: s.resample([0, 1], 0),
    "player: -1 in row 1": lambda s: s.observation([0, -1, -1]),
    "seed must be 3 whole numbers": lambda s: s.resample(0, [1, 2]),
    "seed must .* not 0.5": lambda s: s.act("greedy", 0.5),
    r"out must .* not of shape \(2, ": lambda s: s.observation(out=WIDE[:2]),
    "out must .* type float64": lambda s: s.observation(out=WIDE.astype(float)),
    "out must .* non-contiguous": lambda s: s.observation(out=np.asfortranarray(WIDE)),
    "out must .* not a list": lambda s: s.action_mask(out=[]),
    "one for each of the 3 seats, not 2": lambda s: s.play_out(["greedy"] * 2),
    "unknown agent 'gready'": lambda s: s.play_out(["greedy", "greedy", "gready"]),
    "decisions must": lambda s: s.play_out("greedy", decisions=-1),
    "worlds must": lambda s: s[0].view(0).sample_states(0),
    "size must": lambda s: s.game.states(10**9),
}


@pytest.mark.parametrize("message", BAD)
def test_bad_input_is_named_and_changes_nothing(message):
    states = fe.States.of([GAME.new_state(0), GAME.new_state(1), finished(GAME)])
    before = states.positions.tobytes()
    with pytest.raises(fe.InputError, match=message):
        BAD[message](states)
    assert states.positions.tobytes() == before
