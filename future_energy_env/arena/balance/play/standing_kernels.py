"""Kernel template: how well each seat is doing, by the game's `standing` hook."""

from typing import Any

from future_energy_env.compiled import kernel
from future_energy_env.compiled.signatures import Numbers, Positions, Reals, RulesArray

game: Any
heuristic: Any  # `BalanceHooks.standing`


@kernel
def rate_seats(rules: RulesArray, states: Positions, rows: Numbers, out: Reals) -> None:
    seats = rules[0].num_players
    for index in range(len(rows)):
        for seat in range(seats):
            out[index * seats + seat] = heuristic(rules[0], states[rows[index]], seat)
