"""Kernel template: `rollouts.plan_values` for our own network in a compiled game.

It plays the same rollouts as that function does, and a test compares the two.
"""

import math
from typing import Any

import numpy as np

from future_energy_agents.policy.incremental import (
    CHUNK,
    add_rectified,
    apply_layer,
    apply_tile,
    list_nonzero,
    rectify,
    update_layer,
)
from future_energy_agents.policy.kernels import (
    ActionColumn,
    IndexMatrix,
    Indices,
    Matrix,
    Tiles,
    Vector,
)
from future_energy_agents.search import rollouts
from future_energy_env.compiled import (
    NOBODY,
    NONE,
    copy_array,
    is_legal,
    kernel,
    list_actions,
    rule,
)
from future_energy_env.compiled.payoffs import payoff
from future_energy_env.compiled.signatures import Positions, Reals, RulesArray

engine: Any
game: Any
policy: Any  # the kernels of our network
HEAD_WIDTH: int


@rule
def write_context(
    layer: Any, plans: Any, trunk: Any, actions: Any, listed: Any, factors: Any, context: Any
) -> None:
    """Compute only the tiles of the context that these actions read."""
    count, start, stop = list_nonzero(trunk, layer.shape[1] - 1, listed, factors), 0, 0
    for action in actions:
        first = plans[action, ActionColumn.CONTEXT]
        last = first + (2 * HEAD_WIDTH - 1 if plans[action, ActionColumn.WIDTH] else 0)
        if first // CHUNK < start or last // CHUNK >= stop:
            start, stop = first // CHUNK, last // CHUNK + 1
            for tile in range(start, stop):
                apply_tile(layer, tile, listed, factors, count, context)


@rule
def sample(actions: Any, logits: Any, temperature: float, key: Any) -> int:
    """An action drawn from the softmax of the logits; NONE if one is not finite."""
    best, best_score = NONE, -math.inf
    for index in range(len(actions)):
        score = logits[index] + temperature * rollouts.gumbel(key, np.uint64(actions[index]))
        if not math.isfinite(score):
            return NONE
        if score > best_score:
            best, best_score = actions[index], score
    return best


@kernel
def plan_values(
    rules: RulesArray,
    roots: Positions,
    rows: Indices,
    plans: IndexMatrix,
    determinizations: Indices,
    rounds: Indices,
    values: Reals,
    reward: int,
    max_score: int,
    value_scale: float,
    counts_points: bool,
    whole: IndexMatrix,
    summed: IndexMatrix,
    mean: Vector,
    scale: Vector,
    entry: Tiles,
    middle: Tiles,
    value_hidden: Tiles,
    value_output: Tiles,
    context: Tiles,
    action_plans: IndexMatrix,
    references: IndexMatrix,
    weights: Matrix,
    embeddings: Matrix,
    spare: Positions,
    inputs: Matrix,
    summary: Matrix,
    floats: Matrix,
    indices: IndexMatrix,
    factors: Reals,
) -> None:
    """Write each rollout's value; NaN if the network's outputs were not finite.

    The arguments from `spare` on are working space, in rows that are long enough for any layer.
    """
    contexts, before, sums, trunk = floats[:1], floats[1], floats[2], floats[3]
    units, logits, padded = floats[4], floats[5], floats[6]
    listed, legal, zeros = indices[0], indices[1], indices[2]
    width = middle.shape[1] - 1
    for rollout in range(len(rows)):
        spare[0] = roots[rows[rollout]]
        state, seed = spare[0], determinizations[rollout]
        seat, horizon = state.player, state.round + rounds[rollout]
        game.resample(rules[0], state, seat, seed)
        game.advance(rules[0], state, state.forced)
        for action in plans[rollout]:
            if state.player != seat or not is_legal(state, action):
                break
            game.advance(rules[0], state, action)

        total, readings, made = 0.0, 0, 0
        while state.player != NOBODY:
            engine.observe(rules[0], state, state.player, inputs[0])
            policy.summarise(inputs, whole, summed, mean, scale, padded, summary)
            if made == 0:
                apply_layer(entry, summary[0], listed, factors, sums)
                copy_array(before, summary[0])
            else:
                update_layer(entry, summary[0], before, listed, factors, sums)
            rectify(sums, width, trunk)
            apply_layer(middle, trunk, listed, factors, units)
            add_rectified(units, width, trunk)

            if state.player == seat and state.round >= horizon:
                apply_layer(value_hidden, trunk, listed, factors, units)
                rectify(units, value_output.shape[1] - 1, units)
                apply_layer(value_output, units, listed, factors, units)
                total += units[0] / value_scale + counts_points * state.points[seat]
                readings += 1
                if readings == rollouts.VALUES_PER_ROLLOUT:
                    break

            actions = legal[: list_actions(state, legal)]
            write_context(context, action_plans, trunk, actions, listed, factors, contexts[0])
            heads = action_plans, references, weights, embeddings
            pairs = inputs, zeros[: len(actions)], actions
            policy.score(*pairs, *heads, contexts, units[:HEAD_WIDTH], logits)
            is_own = state.player == seat
            temperature = rollouts.OWN_TEMPERATURE if is_own else rollouts.RIVAL_TEMPERATURE
            key = rollouts.noise_key(
                np.uint64(seed), np.uint64(state.player), np.uint64(state.round), np.uint64(made)
            )
            action = sample(actions, logits, temperature, key)
            if action == NONE:
                total = math.nan
                break
            game.advance(rules[0], state, action)
            made += 1

        if state.player == NOBODY:
            values[rollout] = payoff(rules[0], state, seat, reward, max_score)
        else:
            values[rollout] = total / rollouts.VALUES_PER_ROLLOUT
