"""Self-play REINFORCE in JAX, with the games stepped from inside one jitted `lax.scan`.

    pip install jax
    python examples/with_jax.py

The engine runs on the CPU, and `io_callback` calls it from the compiled loop. So the policy and its
update can be on an accelerator, and Python runs only for that one call at each step.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import io_callback

import future_energy_env as fe

GAMES, STEPS, UPDATES = 32, 64, 20
DISCOUNT, LEARNING_RATE = 0.97, 0.5

game = fe.load_game("future_energy", num_players=2, reward="score")
batch = game.batch(GAMES, seed=0)
groups = game.action_layout.groups


def arrays(step):
    """Copies, since the batch overwrites its arrays and JAX may keep using their memory."""
    player = step.player.astype(np.int32)  # JAX has no 64-bit numbers by default
    seen = step.observation.copy(), step.action_mask.astype(bool), player
    return seen, step.reward.copy(), step.done.copy()


first = arrays(batch.reset())


def step_games(actions):
    """It has a side effect, so it must be an ordered `io_callback`, never a `pure_callback`."""
    return io_callback(lambda a: arrays(batch.step(np.asarray(a))), first, actions, ordered=True)


def policy(weights, observation, mask):
    """Masked logits. Each action is scored from the features of the row that it is about."""
    entities = game.observation_layout.entities(observation)
    parts = [
        entities[g.block or "global"].features @ w for g, w in zip(groups, weights, strict=True)
    ]
    logits = jnp.concatenate([part.reshape(*part.shape[:-2], -1) for part in parts], axis=-1)
    return jnp.where(mask, logits, -1e9)


@jax.jit
def update(weights, seen, key):
    def play(seen, key):
        actions = jax.random.categorical(key, policy(weights, *seen[:2]))
        following, reward, done = step_games(actions)
        return following, (*seen, actions, reward, done)

    def look_back(later, step):  # each seat has its own return: games × seats
        reward, done = step
        returns = reward + DISCOUNT * later * ~done[:, None]
        return returns, returns

    seen, rollout = jax.lax.scan(play, seen, jax.random.split(key, STEPS))
    observations, masks, players, actions, rewards, dones = rollout
    _, returns = jax.lax.scan(look_back, jnp.zeros_like(rewards[0]), (rewards, dones), reverse=True)
    own = jnp.take_along_axis(returns, players[..., None], axis=-1)[..., 0]
    advantages = own - own.mean(axis=1, keepdims=True)

    def objective(weights):
        log_chances = jax.nn.log_softmax(policy(weights, observations, masks))
        chosen = jnp.take_along_axis(log_chances, actions[..., None], axis=-1)[..., 0]
        return (advantages * chosen).mean()

    gradients = jax.grad(objective)(weights)
    weights = jax.tree.map(lambda w, g: w + LEARNING_RATE * g, weights, gradients)
    return weights, seen, rewards.sum() / (STEPS * GAMES)


widths = [len(game.observation_layout[g.block or "global"].feature_names) for g in groups]
weights = [jnp.zeros((width, g.variants)) for width, g in zip(widths, groups, strict=True)]
seen, earned = first[0], []
for key in jax.random.split(jax.random.key(0), UPDATES):
    weights, seen, points = update(weights, seen, key)
    earned.append(float(points))

assert any(w.any() for w in weights), "the weights did not change"
print(f"Learnt from {GAMES * STEPS * UPDATES} steps.")
print(f"Points a move: {np.mean(earned[:5]):.3f} at first, {np.mean(earned[-5:]):.3f} at last.")
