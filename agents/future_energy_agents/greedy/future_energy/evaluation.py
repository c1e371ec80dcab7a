"""Each seat's expected final score, for search that stops short of the end."""

from future_energy_agents.greedy.future_energy.lines import grid_worth
from future_energy_agents.greedy.future_energy.worth import (
    PLANT_POINTS,
    Outlook,
    engineer_worth,
    finishing_bonus,
    finishing_chance,
    investor_worth,
    outlook_of,
    pass_worth,
    plants_waiting,
    public_worth,
)
from future_energy_env.compiled import Floats, count, members, rule
from future_energy_env.games.future_energy.engine.records import Position, Rules
from future_energy_env.games.future_energy.engine.scoring import (
    certificate_points,
    empty_space_points,
    majority_points,
)
from future_energy_env.games.future_energy.engine.terms import Phase

_TURN_POINTS = 6.0


@rule
def prospects(rules: Rules, state: Position, outlook: Outlook) -> float:
    """The points that the player's money, tiles and cards are expected to bring later."""
    player, turns = outlook.player, outlook.turns
    worth = state.money[player] * outlook.coin
    worth += state.investors[player] * investor_worth(rules, outlook)
    worth += state.nuclear_board[player] * pass_worth(rules, outlook)
    for engineers in range(1, state.engineers[player]):
        worth += engineer_worth(engineers, outlook)
    waiting = plants_waiting(state, player)
    for card in members(state.contracts[player]):
        left = count(state.filled[card])
        chance = finishing_chance(left + (waiting - left) // 3, turns)
        # The plants still to be built would otherwise have served another contract.
        bonus = finishing_bonus(rules, card, outlook)
        worth += chance * (bonus - left * (PLANT_POINTS - 1) * 0.65)
    worth += min(1.0, turns / 2) * 0.35 * count(state.icons[player])
    rivalry = 1.0
    for card in members(state.public_hand[player]):
        worth += 0.7 * public_worth(rules, state, card, outlook) / rivalry
        rivalry += 0.7
    lines_laid = rules.supply.lines[player] - state.line_supply[player]
    return worth + lines_laid * 0.1 * min(turns, 6.0) * rules.tolls.rival * outlook.coin


@rule
def evaluate(rules: Rules, state: Position, values: Floats) -> None:
    for player in range(rules.num_players):
        values[player] = state.points[player]
        if state.phase == Phase.OVER:
            continue
        outlook = outlook_of(rules, state, player)
        has_yet_to_build = state.window == Phase.PLAN or state.phase == Phase.BUILD
        to_come = outlook.turns + (player == state.turn and has_yet_to_build)
        # Majorities are open until late; before that, a plant is about as good in any region.
        settled = 1 / (1 + 0.15 * outlook.turns)
        plants = 0
        for region in range(rules.num_regions):
            plants += state.region_plants[player, region]
        lasting = min(1.0, 0.4 + 0.6 * settled + 0.1 * rules.largest_grid)
        values[player] += (
            empty_space_points(rules, state, player)
            + certificate_points(rules, state, player)
            + settled * majority_points(rules, state, player)
            + (1 - settled) * plants
            + lasting * grid_worth(rules, state, state.widest_grid[player], outlook)
            + prospects(rules, state, outlook)
            + _TURN_POINTS * to_come
        )
