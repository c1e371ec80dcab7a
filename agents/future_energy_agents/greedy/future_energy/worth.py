"""What money, plants, tiles and cards are worth to a player, in points."""

from typing import NamedTuple

from future_energy_env.compiled import NONE, bit, count, has, members, rule
from future_energy_env.games.future_energy.engine.board import majority_with
from future_energy_env.games.future_energy.engine.contracts import plants_under, stack_size
from future_energy_env.games.future_energy.engine.public_contracts import fuels_held
from future_energy_env.games.future_energy.engine.records import Position, Rules
from future_energy_env.games.future_energy.engine.terms import (
    CERTIFICATE_VALUES,
    CONTRACT_SPACES,
    START,
    Effect,
    Tile,
    is_fuel,
)
from future_energy_env.games.future_energy.engine.tiles import has_room_on_board

# The pace of a game between sensible players, for each player and round.
PLANTS_A_ROUND = 1.7
CONTRACTS_A_ROUND = 0.5
LINES_A_ROUND = 1.0

PLANT_POINTS = 2.2  # a plant's usual share of its contract
COIN_POINTS = 0.55


class Outlook(NamedTuple):
    """What every estimate for one player depends on."""

    player: int
    turns: float  # how many more turns the player can expect, not counting the current one
    coin: float  # what one euro is worth, in points


@rule
def rounds_after_this(rules: Rules, state: Position) -> float:
    """The expected number of rounds after this one, at the usual pace."""
    if state.end_cause != NONE:
        return 0.0
    fewest_lines = state.line_supply[0]
    for player in range(1, rules.num_players):
        fewest_lines = min(fewest_lines, state.line_supply[player])
    by_contracts = stack_size(rules, state) / (CONTRACTS_A_ROUND * rules.num_players)
    until_trigger = min(by_contracts, fewest_lines / LINES_A_ROUND)
    # The trigger's round is played out, which adds half a round on average.
    rounds = until_trigger + (state.turn + 0.5) / rules.num_players - 0.5
    return max(0.0, min(rounds, rules.max_rounds - state.round))


@rule
def outlook_of(rules: Rules, state: Position, player: int) -> Outlook:
    turns = rounds_after_this(rules, state) + (player > state.turn)
    # Money is worth less the more there is of it, and at the end only breaks ties.
    plenty = 1 + max(0, state.money[player] - 2 * rules.prices.joint_build) / (2 + 2 * turns)
    return Outlook(player, turns, 0.02 + COIN_POINTS * min(1.0, turns / 2) / plenty)


@rule
def plants_waiting(state: Position, player: int) -> int:
    """How many spaces of the player's contracts still hold a plant."""
    waiting = 0
    for card in members(state.contracts[player]):
        waiting += count(state.filled[card])
    return waiting


@rule
def finishing_bonus(rules: Rules, card: int, outlook: Outlook) -> float:
    """What a completed contract gives beyond its empty spaces."""
    empty_spaces = rules.contract_size[card] * rules.points.empty_space
    return rules.contract_points[card] - empty_spaces + rules.payouts.completion * outlook.coin


@rule
def finishing_chance(plants: int, turns: float) -> float:
    """The estimated chance of building that many plants in that many turns."""
    if plants == 0:
        return 1.0
    return 0.95 * turns * turns / (turns * turns + 0.7 * plants * plants)


@rule
def plant_gain(rules: Rules, state: Position, slot: int, outlook: Outlook) -> float:
    """The gain from taking this plant off its contract. Icons with few tiles left go first."""
    card, space = divmod(slot, CONTRACT_SPACES)
    left = count(state.filled[card])
    progress = finishing_chance(left - 1, outlook.turns) - finishing_chance(left, outlook.turns)
    later = min(1.0, outlook.turns / 3)
    tiles = count(state.sites_with[rules.contract_icons[card, space]])
    return (
        rules.points.empty_space
        + progress * finishing_bonus(rules, card, outlook)
        + later * (0.6 + 0.5 / left + 1.2 / (1 + tiles))
        + 0.5 * (state.on_contract[card, space] - 1)
    )


@rule
def best_plant_gain(rules: Rules, state: Position, icon: int, outlook: Outlook) -> float:
    """The highest `plant_gain` among the plants that a tile of this kind can take."""
    best = 0.0
    for card in members(state.contracts[outlook.player]):
        for space in members(plants_under(rules, state, card, icon)):
            best = max(best, plant_gain(rules, state, card * CONTRACT_SPACES + space, outlook))
    return best


@rule
def site_gain(rules: Rules, state: Position, site: int, outlook: Outlook) -> float:
    """The gain in majorities and the largest grid from one more plant on this site."""
    if site == START:
        return 0.0
    player, region = outlook.player, rules.region_of[site]
    now = majority_with(rules, state, player, region, 0)
    # Standings still change, so a plant also counts for what a second one would then gain.
    lasting = 1 / (1 + 0.3 * outlook.turns)
    gain = lasting * (majority_with(rules, state, player, region, 1) - now)
    gain += (1 - lasting) * 0.35 * (majority_with(rules, state, player, region, 2) - now + 1)
    if rules.largest_grid:
        is_joined = has(state.widest_grid[player], site)
        is_near = (rules.neighbours[site] & state.widest_grid[player]) != 0
        gain += rules.points.largest_grid * (
            1.0 if is_joined else (1 - lasting) * (0.4 + 0.3 * is_near)
        )
    return gain


@rule
def contract_gain(rules: Rules, state: Position, card: int, outlook: Outlook) -> float:
    """The gain from taking this contract now rather than later."""
    player, size = outlook.player, rules.contract_size[card]
    waiting = plants_waiting(state, player)
    buildable = PLANTS_A_ROUND * outlook.turns + 1
    icons = tiles_lacking = 0
    for space in range(size):
        icons |= bit(rules.contract_icons[card, space])
        tiles_lacking += state.sites_with[rules.contract_icons[card, space]] == 0
    urgency = max(0.0, min(1.0, (min(7.0, buildable + 1) - waiting) / 5))
    chance = finishing_chance(size + waiting // 2 + 2 * tiles_lacking, outlook.turns + 1)
    per_plant = rules.points.empty_space + chance * finishing_bonus(rules, card, outlook) / size
    return urgency * (per_plant * (1.2 + 0.3 * size) + 0.5 * count(icons & ~state.icons[player]))


@rule
def mean_certificate(rules: Rules) -> float:
    total = cards = 0
    for value in range(CERTIFICATE_VALUES):
        total += rules.certificate_points[value] * rules.certificate_counts[value]
        cards += rules.certificate_counts[value]
    return total / max(cards, 1)


@rule
def effect_worth(effect: int, amount: int, outlook: Outlook) -> float:
    """A rough price for an effect, before its choices are known."""
    if effect == Effect.MONEY:
        return amount * outlook.coin * 0.7
    if effect == Effect.POINTS:
        return float(amount)
    if effect == Effect.JOINT_PLANTS or effect == Effect.EXTRA_PLANT:
        return amount * (PLANT_POINTS + 1)
    if effect == Effect.RETURN_PLANT:
        return PLANT_POINTS
    if effect == Effect.LINES:
        return amount * 1.3
    if effect == Effect.FREE_CONTRACT:
        return 3 * outlook.coin
    return -1.5 if effect == Effect.SELL_CERTIFICATE else 0.2


@rule
def fuels_lacking(rules: Rules, state: Position, player: int, card: int) -> int:
    return rules.public_contract_tiles[card] & ~fuels_held(state, player)


@rule
def public_worth(rules: Rules, state: Position, card: int, outlook: Outlook) -> float:
    """A public contract's points and effect, times the chance of collecting its tiles in time."""
    lacking = count(fuels_lacking(rules, state, outlook.player, card))
    chance = finishing_chance(2 * lacking, outlook.turns + 0.5)
    effect = effect_worth(
        rules.public_contract_effect[card], rules.public_contract_amount[card], outlook
    )
    return chance * (rules.public_contract_points[card] + effect)


@rule
def collecting_gain(rules: Rules, state: Position, fuel: int, outlook: Outlook) -> float:
    """The gain from keeping a fuel tile towards a public contract."""
    player, gain = outlook.player, 0.15 * rules.public_contracts
    if state.collection[player, fuel] == 0:
        for card in members(state.public_hand[player]):
            lacking = fuels_lacking(rules, state, player, card)
            if has(lacking, fuel):
                gain = max(gain, rules.public_contract_points[card] / count(lacking) ** 1.5)
    return gain


@rule
def pass_worth(rules: Rules, outlook: Outlook) -> float:
    return 0.75 * outlook.turns * max(rules.tolls.bank, rules.tolls.rival) * outlook.coin


@rule
def investor_worth(rules: Rules, outlook: Outlook) -> float:
    return 0.8 * outlook.turns * rules.revenue.per_investor * outlook.coin


@rule
def engineer_worth(engineers: int, outlook: Outlook) -> float:
    """What one more engineer is worth to a player who has that many."""
    return outlook.turns * (0.3 if engineers == 1 else 0.04)


@rule
def tile_gain(rules: Rules, state: Position, tile: int, outlook: Outlook) -> float:
    """The gain from a tile's action. A new ground is rated by `effect_worth` instead."""
    player = outlook.player
    gain = collecting_gain(rules, state, tile, outlook) if is_fuel(tile) else 0.0
    if tile == Tile.COAL:
        return gain + (PLANT_POINTS if plants_waiting(state, player) > 1 else 0.0)
    if tile == Tile.GAS:
        return gain + (mean_certificate(rules) if state.certificate_stack_size else 0.0)
    if tile == Tile.NUCLEAR and rules.new_grounds:
        has_room = has_room_on_board(rules, state, player, tile)
        return max(gain, pass_worth(rules, outlook) * has_room)
    if tile == Tile.NUCLEAR:
        return gain + effect_worth(Effect.LINES, min(1, state.line_supply[player]), outlook)
    if tile == Tile.OIL:
        oil = 0
        for card in members(state.contracts[player]):
            oil += plants_under(rules, state, card, Tile.OIL) != 0
        return gain + (PLANT_POINTS + 1) * max(0, min(oil - 1, rules.limits.oil_extras))
    if tile == Tile.INVESTOR:
        return investor_worth(rules, outlook) * has_room_on_board(rules, state, player, tile)
    if tile == Tile.ENGINEER:
        has_room = has_room_on_board(rules, state, player, tile)
        return engineer_worth(state.engineers[player], outlook) * has_room
    return 0.0 if rules.new_grounds else rules.payouts.ground * outlook.coin
