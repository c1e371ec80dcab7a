"""`mcts` for a plain game: multiple-observer ISMCTS with UCB1, and a solver if nothing is hidden.

See Cowling, Powley and Whitehouse, "Information Set Monte Carlo Tree Search" (2012), and Winands,
Björnsson and Saito, "Monte-Carlo Tree Search Solver" (2008).
"""

import math
import random
from collections.abc import Hashable
from typing import Any

from future_energy_agents.plain.greedy import best_of, own_ratings, sampled_world, win_shares
from future_energy_env.core.backend import NOBODY, NONE
from future_energy_env.core.plain.backend import PlainPosition
from future_energy_env.core.plain.rules import defines
from future_energy_env.core.plain.ruleset import PlainRuleset

SIMULATIONS = 500
_RANDOM_SHARE = 0.25  # of a rollout's moves, in a game that has `rate`
_LEAD_WEIGHT = 0.5
_PRIOR_BONUS = 0.5  # for the move that `rate` likes best; it fades with visits

Values = list[float]  # one for each seat


class Node:
    """One seat's decision, in all the worlds that look the same to it. Lists follow `legal`."""

    __slots__ = ("favourite", "legal", "proven", "seat", "totals", "visits")

    def __init__(self, position: PlainPosition, favourite: int) -> None:
        self.seat, self.legal, self.favourite = position.player, position.legal, favourite
        self.visits, self.totals = [0] * len(self.legal), [0.0] * len(self.legal)
        self.proven: dict[int, Values] = {}  # by index: the result with best play

    def solution(self) -> Values | None:
        """The result with best play, once a move is proven to win or all are proven."""
        best = max(self.proven.values(), key=lambda values: values[self.seat], default=None)
        is_win = best is not None and len(best) > 1 and best[self.seat] == 1
        return best if is_win or len(self.proven) == len(self.legal) else None


class Search:
    """The search for one decision. Each seat maximises its share of the win, or alone its score.

    Args:
        rollout: How many moves are played from a new node before the leader counts as the winner.
            None plays to the end.
    """

    def __init__(
        self,
        ruleset: PlainRuleset,
        position: PlainPosition,
        chance: random.Random,
        exploration: float,
        rollout: int | None,
    ) -> None:
        self._backend, self._hidden_actions = ruleset.backend, ruleset.hidden_actions
        self._position, self._chance, self._seed = position, chance, chance.getrandbits(62)
        self._widest_lead = 1
        self._exploration, self._rollout = exploration, rollout
        self._has_secrets = defines(self._backend.rules, "resample")
        self._has_rate = defines(self._backend.rules, "rate")
        self._random_share = _RANDOM_SHARE if self._has_rate else 1
        self._nodes: dict[Hashable, Node] = {}
        # The range of values. In solo play it is that of the scores seen so far.
        self._low: float = math.inf if self._backend.num_players == 1 else 0
        self._high: float = -math.inf if self._backend.num_players == 1 else 1
        self.root = self._new_node(position)

    def _new_node(self, world: PlainPosition) -> Node:
        return Node(world, self._rated_best(world) if self._has_rate else NONE)

    def _rated_best(self, world: PlainPosition) -> int:
        return best_of(world.legal, own_ratings(self._backend, world), self._chance)

    def simulate(self) -> None:
        backend, log = self._backend, bytearray()
        # Common random numbers: each root move's nth simulation meets the same cards, and at each
        # later move the same dice and the same random choice.
        index = self._select(self.root)
        common = random.Random(self._seed + self.root.visits[index])
        world = sampled_world(backend, self._position, common)
        # For each seat, its last node and the moves that it has seen since.
        trails: list[Any] = [()] * backend.num_players
        path: list[tuple[Node, int]] = []
        node, is_new, is_exact = self.root, False, not self._has_secrets
        while True:
            path.append((node, index))
            if values := node.proven.get(index):
                proven: Values | None = values
                break
            world.stream = stream = common.getrandbits(128)
            common.random()  # as a rollout's move would
            backend.play(world, action := node.legal[index], log)
            is_exact &= world.stream == stream
            if is_new or world.player == NOBODY:
                is_exact &= world.player == NOBODY
                result, values = self._finish(world, common)
                proven = result if is_exact else None
                break
            seen = NONE if action in self._hidden_actions else action
            trails = [(trail, seen) for trail in trails]
            trails[node.seat] = node, action
            key: Hashable = world.player, trails[world.player], is_exact
            if not is_exact:
                key = key, backend.observation(world, world.player).tobytes(), *world.legal
            if is_new := key not in self._nodes:
                self._nodes[key] = self._new_node(world)
            index = self._select(node := self._nodes[key])
        self._back_up(path, values, proven)

    def _select(self, node: Node) -> int:
        if untried := [index for index, visits in enumerate(node.visits) if not visits]:
            liked = [index for index in untried if node.legal[index] == node.favourite]
            return self._chance.choice(liked or untried)
        spread, log_visits = (self._high - self._low) or 1, math.log(sum(node.visits))

        def bound(index: int) -> float:
            if index in node.proven:
                return node.proven[index][node.seat] / spread
            visits = node.visits[index]
            bonus = self._exploration * math.sqrt(2 * log_visits / visits)
            bonus += _PRIOR_BONUS * (node.legal[index] == node.favourite) / math.sqrt(visits)
            return node.totals[index] / visits / spread + bonus

        return max(range(len(node.legal)), key=bound)

    def _finish(self, world: PlainPosition, common: random.Random) -> tuple[Values, Values]:
        """A rollout's result, and the same blended with the lead in points, which is less noisy."""
        backend, log = self._backend, bytearray()
        limit = math.inf if self._rollout is None else world.moves + self._rollout
        while world.player != NOBODY and world.moves < limit:
            world.stream, draw = common.getrandbits(128), common.random() / self._random_share
            action = (
                world.legal[int(draw * len(world.legal))] if draw < 1 else self._rated_best(world)
            )
            backend.play(world, action, log)
        scores = world.final or backend.true_scores(world)
        if len(scores) == 1:
            self._low, self._high = min(self._low, scores[0]), max(self._high, scores[0])
            return [scores[0]], [scores[0]]
        second, first = sorted(scores)[-2:]
        leads = [score - (second if score == first else first) for score in scores]
        self._widest_lead = max(self._widest_lead, -min(leads))
        shares, scale = win_shares(scores), 2 * self._widest_lead
        pairs = zip(shares, leads, strict=True)
        return shares, [won + _LEAD_WEIGHT * (0.5 + lead / scale - won) for won, lead in pairs]

    def _back_up(self, path: list[tuple[Node, int]], values: Values, proven: Values | None) -> None:
        for node, index in reversed(path):
            node.visits[index] += 1
            node.totals[index] += values[node.seat]
            if proven is not None:
                node.proven[index] = proven
                proven = node.solution()

    def weights(self) -> list[float]:
        """Each legal action's visits, or almost none if it is proven worse. Means break ties."""
        root = self.root
        if (solution := root.solution()) is not None:
            best = [i for i, each in root.proven.items() if each[root.seat] == solution[root.seat]]
        else:
            loses = {i for i, each in root.proven.items() if len(each) > 1 and not each[root.seat]}
            best = [index for index in range(len(root.legal)) if index not in loses]
        scale, spread = 1 / (2 + 2 * sum(root.visits)), (self._high - self._low) or 1
        means = [
            (total / n - self._low) / spread if n else 0
            for total, n in zip(root.totals, root.visits, strict=True)
        ]
        return [
            (n + 1 + means[i] / 2) * (1 if i in best else scale) for i, n in enumerate(root.visits)
        ]
