"""Kernel template: single-observer ISMCTS with PUCT, in which each seat maximises its own wins."""

import math
from typing import Any

from future_energy_agents.mcts.tree import (
    END,
    MAX_CHILDREN,
    NODE_SIZE,
    ROOT,
    SOLO_BASELINE,
    Node,
    Setting,
    add_node,
    most_visited,
)
from future_energy_env.compiled import (
    MAX_SEATS,
    NOBODY,
    NONE,
    Floats,
    below,
    is_legal,
    kernel,
    list_actions,
    rule,
    scratch,
    scratch_floats,
)
from future_energy_env.compiled.payoffs import win_share
from future_energy_env.compiled.signatures import (
    PositionRecord,
    Positions,
    Reals,
    RulesRecord,
    Streams,
)

game: Any
heuristic: Any
policy: Any
NUM_ACTIONS: int

_MIN_PRIOR = 0.02  # relative to the best action's
_UNTRIED_PENALTY = 0.02  # first-play urgency: an untried action is valued below the mean by this
_RESULT_WEIGHT = 0.5  # of the true result at the end, beside the smoother one from the scores
_SEED_LIMIT = (1 << 31) - 1


@rule
def expand(rules: Any, state: Any, tree: Floats, parent: int, temperature: float) -> None:
    """Give the best-rated legal actions a node each, if they have none and there is room."""
    actions, ratings = scratch(NUM_ACTIONS), scratch_floats(NUM_ACTIONS)
    num_actions = list_actions(state, actions)
    heuristic.rate(rules, state, actions, num_actions, ratings)
    top = 0.0
    for rank in range(min(MAX_CHILDREN, num_actions)):
        best = rank
        for index in range(rank + 1, num_actions):
            best = index if ratings[index] > ratings[best] else best
        action, rating = actions[best], ratings[best]
        actions[best], ratings[best] = actions[rank], ratings[rank]
        top = rating if rank == 0 else top
        prior = math.exp((rating - top) / temperature)
        if (prior < _MIN_PRIOR and rank > 1) or tree[END] + NODE_SIZE > len(tree):
            return
        child = int(tree[parent + Node.FIRST_CHILD])
        while child and (
            tree[child + Node.ACTION] != action or tree[child + Node.PLAYER] != state.player
        ):
            child = int(tree[child + Node.SIBLING])
        if child == 0:
            tree[add_node(tree, parent, action, state.player) + Node.PRIOR] = max(prior, _MIN_PRIOR)


@rule
def select(state: Any, tree: Floats, parent: int, exploration: float) -> tuple[int, bool]:
    """By PUCT, the best child that is legal in this determinization, and whether all were."""
    visits = total = priors = 0.0
    all_legal = True
    child = int(tree[parent + Node.FIRST_CHILD])
    legal, num_legal = scratch(NUM_ACTIONS), 0
    while child:
        is_mover = tree[child + Node.PLAYER] == state.player
        if is_mover and is_legal(state, int(tree[child + Node.ACTION])):
            legal[num_legal] = child
            num_legal += 1
            visits += tree[child + Node.VISITS]
            total += tree[child + Node.TOTAL]
            priors += tree[child + Node.PRIOR]
        else:
            all_legal = False
        child = int(tree[child + Node.SIBLING])
    if num_legal == 0:
        return 0, all_legal
    untried = total / max(visits, 1.0) - _UNTRIED_PENALTY
    bonus = exploration * math.sqrt(visits + 1) / priors
    best, best_score = 0, -math.inf
    for index in range(num_legal):
        child = legal[index]
        tried = tree[child + Node.VISITS]
        score = tree[child + Node.TOTAL] / tried if tried else untried
        score += bonus * tree[child + Node.PRIOR] / (1 + tried)
        if score > best_score:
            best, best_score = child, score
    return best, all_legal


@rule
def evaluate_leaf(rules: Any, state: Any, tree: Floats, spread: float, chances: Floats) -> None:
    """Each seat's chance of winning or, in solo play, of beating the first simulation's score."""
    heuristic.evaluate(rules, state, chances)
    if rules.num_players == 1:
        if tree[ROOT + Node.VISITS] == 0:
            tree[SOLO_BASELINE] = chances[0]
        chances[0] = 1 / (1 + math.exp((tree[SOLO_BASELINE] - chances[0]) / spread))
        return
    top, total = chances[0], 0.0
    for player in range(rules.num_players):
        top = max(top, chances[player])
    for player in range(rules.num_players):
        chances[player] = math.exp((chances[player] - top) / spread)
        total += chances[player]
    for player in range(rules.num_players):
        chances[player] /= total
        if state.player == NOBODY:
            chances[player] += _RESULT_WEIGHT * (win_share(rules, state, player) - chances[player])


@rule
def rng_fingerprint(state: Any) -> Any:
    """Changes whenever the game draws a random number."""
    mark = state.streams[0]
    for stream in range(1, len(state.streams)):
        mark ^= state.streams[stream]
    return mark


@rule
def simulate(
    rules: Any, root: Any, stream: Any, settings: Floats, spare: Any, tree: Floats
) -> None:
    """One simulation: determinize, select and expand, roll out with greedy, and back up."""
    spare[0] = root
    state = spare[0]
    seed = below(stream, 0, _SEED_LIMIT) << 31 | below(stream, 0, _SEED_LIMIT)
    game.resample(rules, state, root.player, seed)
    # A house rule may have taken some of the root's actions away.
    for word in range(len(root.legal)):
        state.legal[word] = root.legal[word]
    state.num_legal = root.num_legal
    node, before = ROOT, rng_fingerprint(state)
    while state.player != NOBODY and (node == ROOT or tree[node + Node.VISITS]):
        # Below a roll of dice one node would stand for all rolls, and play worse than greedy.
        if rng_fingerprint(state) != before:
            break
        child, all_legal = select(state, tree, node, settings[Setting.EXPLORATION])
        if child == 0 or not all_legal:
            expand(rules, state, tree, node, settings[Setting.TEMPERATURE])
            child = select(state, tree, node, settings[Setting.EXPLORATION])[0]
        if child == 0:
            break
        node = child
        game.advance(rules, state, int(tree[node + Node.ACTION]))
    for _ in range(int(settings[Setting.ROLLOUT])):
        if state.player != NOBODY:
            game.advance(rules, state, policy.choose(rules, state, stream, settings, spare, tree))
    chances = scratch_floats(MAX_SEATS)
    evaluate_leaf(rules, state, tree, settings[Setting.SPREAD], chances)
    while node:
        tree[node + Node.VISITS] += 1
        tree[node + Node.TOTAL] += chances[int(tree[node + Node.PLAYER])]
        node = int(tree[node + Node.PARENT])


@rule
def search(
    rules: Any,
    root: Any,
    stream: Any,
    settings: Floats,
    spare: Any,
    tree: Floats,
    done: int,
    more: int,
) -> int:
    if done == 0:
        tree[END] = ROOT
        add_node(tree, 0, NONE, root.player)
    for _ in range(more):
        simulate(rules, root, stream, settings, spare, tree)
    return most_visited(tree)


@kernel
def grow(
    rules: RulesRecord,
    state: PositionRecord,
    stream: Streams,
    settings: Reals,
    spare: Positions,
    workspace: Reals,
    done: int,
    more: int,
) -> int:
    """Add simulations to the `done` that the workspace holds. Returns the best action so far."""
    return search(rules, state, stream, settings, spare, workspace, done, more)


@kernel
def choose(
    rules: RulesRecord,
    state: PositionRecord,
    stream: Streams,
    settings: Reals,
    spare: Positions,
    workspace: Reals,
) -> int:
    simulations = int(settings[Setting.SIMULATIONS])
    return search(rules, state, stream, settings, spare, workspace, 0, simulations)
