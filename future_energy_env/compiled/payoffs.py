"""Who won, and what each reward mode pays for it."""

from enum import auto

from future_energy_env.compiled.jit.declare import Code, rule
from future_energy_env.compiled.position import BasePosition, BaseRules
from future_energy_env.core.backend import NOBODY


class Reward(Code):
    """The reward modes."""

    WIN = auto()
    RANK = auto()
    MARGIN = auto()
    SCORE = auto()


@rule
def is_ahead(state: BasePosition, player: int, rival: int) -> bool:
    """Whether the player ranks above the rival: by points, then tie-break. A forfeit ranks last."""
    if state.forfeiter in (player, rival):
        return player != state.forfeiter
    if state.points[player] != state.points[rival]:
        return state.points[player] > state.points[rival]
    return state.tiebreak[player] > state.tiebreak[rival]


@rule
def is_winner(rules: BaseRules, state: BasePosition, player: int) -> bool:
    for rival in range(rules.num_players):
        if is_ahead(state, rival, player):
            return False
    return player != state.forfeiter


@rule
def win_share(rules: BaseRules, state: BasePosition, player: int) -> float:
    """1 for a sole winner, an equal share for tied winners, and 0 for the rest."""
    if not is_winner(rules, state, player):
        return 0.0
    winners = 0
    for seat in range(rules.num_players):
        winners += is_winner(rules, state, seat)
    return 1 / winners


@rule
def payoff(rules: BaseRules, state: BasePosition, player: int, mode: int, max_score: int) -> float:
    """The sum of the player's rewards so far."""
    if mode == Reward.SCORE:
        return 0.0 if player == state.forfeiter else float(state.points[player])
    if state.player != NOBODY:
        return 0.0
    rivals = rules.num_players - 1
    if mode == Reward.WIN:
        return (rules.num_players * win_share(rules, state, player) - 1) / rivals
    if mode == Reward.MARGIN and state.forfeiter != NOBODY:
        return float(-max_score) if player == state.forfeiter else max_score / rivals
    lead = 0
    for rival in range(rules.num_players):
        if mode == Reward.RANK:
            lead += int(is_ahead(state, player, rival)) - int(is_ahead(state, rival, player))
        else:
            lead += state.points[player] - state.points[rival]
    return lead / rivals
