"""The loops that `speed.py` times: uniformly random legal play, in our games and in the peers.

Each function sets one up, and returns `work`, which plays a while and returns the decisions made,
and the size of an observation. Libraries are imported inside, so that start-up can be timed.
Each peer is run in the fastest way that it offers, which is not always that of its tutorial.
"""

import importlib
import random

import numpy as np

BATCH = 256


def _game(name):
    import future_energy_env as fe

    return fe.load_game(name, num_players=4)


def _aec(env):
    def work():
        env.reset(seed=random.getrandbits(30))
        decisions = 0
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
                continue
            env.step(int(random.choice(np.flatnonzero(observation["action_mask"]))))
            decisions += 1
        return decisions

    return work, int(np.prod(env.observation_space(env.possible_agents[0])["observation"].shape))


def our_aec(name):
    import future_energy_env as fe

    return _aec(getattr(fe, f"{name}_v0").env(num_players=4))


def our_state(name):
    game = _game(name)

    def work():
        state, decisions = game.new_state(random.getrandbits(60)), 0
        while not state.is_terminal:
            state.observation(state.current_player)
            state.action_mask()
            state.apply(random.choice(state.legal_actions()))
            decisions += 1
        return decisions

    return work, game.observation_size


def our_batch(name, size=BATCH, threads=1, **options):
    batch = _game(name).batch(size, seed=0, threads=threads, **options)
    batch.reset()

    def work(steps=10):
        for _ in range(steps):
            batch.step(batch.sample_actions())
        return steps * size

    # Until the games have drifted apart, all would be in their cheap opening.
    work(600)
    return work, batch.game.observation_size


def our_compact_batch(name, size=BATCH, threads=1):
    return our_batch(name, size, threads, compact=True)


def our_playouts(name):
    game = _game(name)
    return lambda: int(game.playouts(200, seed=random.getrandbits(60)).decisions.sum()), 0


def writing_alone(name):
    """No game at all: only filling a batch's observations and masks with zeros."""
    game = _game(name)
    arrays = np.ones((BATCH, game.observation_size), "f4"), np.ones((BATCH, game.num_actions), "i1")

    def work():
        for array in arrays:
            array.view(np.uint8).fill(0)
        return BATCH

    return work, game.observation_size


def pettingzoo_aec(name):
    """Without the checking wrappers of `env()`, which take half of the time."""
    game = name.partition("-")[0]
    return _aec(importlib.import_module(f"pettingzoo.classic.{game}.{game}").raw_env())


def open_spiel_state(name):
    """Observes into a buffer, since `observation_tensor` builds a list."""
    import pyspiel
    from open_spiel.python.observation import make_observation

    game = pyspiel.load_game(name)
    observation, over = make_observation(game), int(pyspiel.PlayerId.TERMINAL)

    def work():
        state, decisions = game.new_initial_state(), 0
        while (player := state.current_player()) != over:
            # The outcomes of chance are drawn uniformly too, which is the quickest way.
            if player >= 0:
                observation.set_from(state, player)
                state.legal_actions_mask()
                decisions += 1
            state.apply_action(random.choice(state.legal_actions()))
        return decisions

    return work, observation.tensor.size


def open_spiel_playouts(name, with_chance=False):
    """Its C++ loop. As in every other loop, the cards dealt are no decisions."""
    import pyspiel

    game = pyspiel.load_game(name)
    bots = [pyspiel.make_uniform_random_bot(seat, seat) for seat in range(game.num_players())]

    def play(games):
        states = [game.new_initial_state() for _ in range(games)]
        for state in states:
            pyspiel.evaluate_bots(state, bots, random.getrandbits(30))
        return states

    # Telling the two apart is slow in Python, so their shares are measured beforehand.
    movers = [move.player for state in play(5000) for move in state.full_history()]
    share = 1 if with_chance else np.mean(np.array(movers) != int(pyspiel.PlayerId.CHANCE))
    return lambda: share * sum(state.move_number() for state in play(50)), 0


def open_spiel_playouts_with_chance(name):
    return open_spiel_playouts(name, with_chance=True)


def pgx_batch(name):
    """Ten steps are compiled as one call, as in a learner that is written in JAX."""
    import jax
    import pgx
    from pgx.experimental import act_randomly, auto_reset

    env = pgx.make(name)
    step_all = jax.vmap(auto_reset(env.step, env.init))

    def step(_, carried):
        state, key = carried
        key, for_actions, for_steps = jax.random.split(key, 3)
        actions = act_randomly(for_actions, state.legal_action_mask)
        return step_all(state, actions, jax.random.split(for_steps, BATCH)), key

    ten_steps = jax.jit(lambda state, key: jax.lax.fori_loop(0, 10, step, (state, key)))
    key = jax.random.key(0)
    carried = [jax.jit(jax.vmap(env.init))(jax.random.split(key, BATCH)), key]

    def work():
        carried[:] = ten_steps(*carried)
        carried[0].observation.block_until_ready()
        return 10 * BATCH

    return work, int(np.prod(env.observation_shape))


def catanatron_playouts(name):
    """On one map, and with moves unchecked."""
    from catanatron import Color, Game, RandomPlayer
    from catanatron.models.map import BASE_MAP_TEMPLATE, CatanMap

    board = CatanMap.from_template(BASE_MAP_TEMPLATE)

    def work():
        game, decisions = Game([RandomPlayer(colour) for colour in Color], catan_map=board), 0
        while game.winning_color() is None and decisions < 1000:
            game.execute(random.choice(game.state.playable_actions), validate_action=False)
            decisions += 1
        return decisions

    return work, 0
