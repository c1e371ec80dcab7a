"""Template: what the picture asks of the rules, beyond the engine's own queries."""

from future_energy_env.core.compiled import kernel
from future_energy_env.core.compiled.signatures import Positions, RulesArray
from future_energy_env.games.future_energy.engine import planning, scoring, turns


@kernel
def price_of(rules: RulesArray, states: Positions, action: int) -> int:
    """For a legal purchase."""
    return planning.purchase_terms(rules[0], states[0], action)[1]


@kernel
def outlook(rules: RulesArray, states: Positions, player: int) -> tuple[int, int]:
    """The player's revenue, and what final scoring would add now without the certificates."""
    return (
        turns.revenue(rules[0], states[0], player),
        scoring.open_final_points(rules[0], states[0], player),
    )
