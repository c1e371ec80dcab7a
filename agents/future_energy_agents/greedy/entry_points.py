"""Kernel template: a game's heuristic, compiled once and linked into both greedy and mcts."""

from typing import Any

from future_energy_env.compiled import kernel
from future_energy_env.compiled.signatures import Numbers, PositionRecord, Reals, RulesRecord

heuristic: Any


@kernel
def rate(
    rules: RulesRecord, state: PositionRecord, actions: Numbers, num_actions: int, ratings: Reals
) -> None:
    heuristic.rate(rules, state, actions, num_actions, ratings)


@kernel
def evaluate(rules: RulesRecord, state: PositionRecord, values: Reals) -> None:
    heuristic.evaluate(rules, state, values)
