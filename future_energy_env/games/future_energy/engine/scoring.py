"""Final scoring, item by item."""

from future_energy_env.compiled import NOBODY, count, members, only_if, rule
from future_energy_env.games.future_energy.engine.records import Position, Rules
from future_energy_env.games.future_energy.engine.terms import (
    CERTIFICATE_VALUES,
    MAX_REGIONS,
    Phase,
)


@rule
def empty_space_points(rules: Rules, state: Position, player: int) -> int:
    """Points for the emptied spaces of unfinished contracts."""
    empty = 0
    for card in members(state.contracts[player]):
        empty += rules.contract_size[card] - count(state.filled[card])
    return empty * rules.points.empty_space


@rule
def certificate_points(rules: Rules, state: Position, player: int) -> int:
    points = 0
    for value in range(CERTIFICATE_VALUES):
        points += state.certificates[player, value] * rules.certificate_points[value]
    return points


@rule
def certificates_held(state: Position, player: int) -> int:
    held = 0
    for value in range(CERTIFICATE_VALUES):
        held += state.certificates[player, value]
    return held


@rule
def majority_points(rules: Rules, state: Position, player: int) -> int:
    points = 0
    for region in range(MAX_REGIONS):
        points += state.majority[player, region]
    return points


@rule
def points_for_regions(rules: Rules, regions: int) -> int:
    return only_if(regions, rules.points.regions[max(regions, 1) - 1])


@rule
def region_points(rules: Rules, state: Position, player: int) -> int:
    """Points for the number of regions that the player's widest grid reaches."""
    return points_for_regions(rules, count(state.grid_regions[player]))


@rule
def largest_grid_points(rules: Rules, state: Position, player: int) -> int:
    return rules.points.largest_grid * state.grid_plants[player] if rules.largest_grid else 0


@rule
def public_final_points(rules: Rules, state: Position, player: int) -> int:
    """What final scoring would add now, without the certificates, which are secret."""
    return (
        empty_space_points(rules, state, player)
        + majority_points(rules, state, player)
        + region_points(rules, state, player)
        + largest_grid_points(rules, state, player)
    )


@rule
def public_score(rules: Rules, state: Position, player: int) -> int:
    """The player's score if the game ended now, without their secret certificates."""
    to_come = 0 if state.phase == Phase.OVER else public_final_points(rules, state, player)
    return state.points[player] + to_come


@rule
def finish_game(rules: Rules, state: Position) -> None:
    """Final scoring. Money breaks ties."""
    for player in range(rules.num_players):
        state.points[player] += public_final_points(rules, state, player)
        state.points[player] += certificate_points(rules, state, player)
        state.tiebreak[player] = state.money[player]
    state.phase = Phase.OVER
    state.player = NOBODY
