"""Rating each legal action by what it gains at once."""

from future_energy_agents.greedy.future_energy.lines import grid_worth, line_gain, rate_joining
from future_energy_agents.greedy.future_energy.worth import (
    PLANT_POINTS,
    Outlook,
    best_plant_gain,
    collecting_gain,
    contract_gain,
    effect_worth,
    fuels_lacking,
    outlook_of,
    pass_worth,
    plant_gain,
    public_worth,
    site_gain,
    tile_gain,
)
from future_energy_env.compiled import (
    NONE,
    Floats,
    Ints,
    bit,
    count,
    has,
    members,
    only_if,
    rule,
    scratch,
    scratch_floats,
)
from future_energy_env.games.future_energy.engine.board import ends_of, matching_sites
from future_energy_env.games.future_energy.engine.contracts import stack_size
from future_energy_env.games.future_energy.engine.effects import shifted_slot
from future_energy_env.games.future_energy.engine.planning import is_purchase, purchase_price
from future_energy_env.games.future_energy.engine.public_contracts import points_for_paying
from future_energy_env.games.future_energy.engine.records import Position, Rules
from future_energy_env.games.future_energy.engine.route_search import (
    DISTANCES_SIZE,
    UNLIMITED,
    least_price,
    search_from_crew,
)
from future_energy_env.games.future_energy.engine.routes import passes_of
from future_energy_env.games.future_energy.engine.scoring import public_score
from future_energy_env.games.future_energy.engine.terms import (
    CONTRACT_SPACES,
    MAX_SPACES,
    NUM_TILES,
    TO_COLLECTION,
    TO_NUCLEAR_BOARD,
    Act,
    Effect,
    Phase,
    Tile,
    fuels_paid,
    kind_of,
)
from future_energy_env.games.future_energy.engine.tolls import price_of, toll
from future_energy_env.games.future_energy.engine.turns import icons_to_join_with

# A single step's rating against the best whole move, whose cheapest route is nearly always right.
SINGLE_STEP = -6.0
_JOINING_CHANCE = 0.7


@rule
def rate_destinations(
    rules: Rules, state: Position, outlook: Outlook, gains: Floats, distances: Ints
) -> int:
    """Write what building on each site in reach would gain, before tolls. Returns those sites."""
    player = outlook.player
    matching, passes = matching_sites(state, player), passes_of(state, player)
    budget = state.money[player] + rules.tolls.bank
    sites = search_from_crew(rules, state, player, distances, matching, budget, passes)
    joiners = 0
    for rival in range(rules.num_players):
        joiners |= only_if(rival != player, icons_to_join_with(rules, state, rival))
    for tile in range(NUM_TILES):
        if sites & state.sites_with[tile]:
            gain = tile_gain(rules, state, tile, outlook) + best_plant_gain(
                rules, state, tile, outlook
            )
            # A joiner pays the fee, but also gains a plant on the builder.
            joined = rules.prices.joint_build * outlook.coin - PLANT_POINTS / (
                rules.num_players - 1
            )
            gain += _JOINING_CHANCE * joined * has(joiners, tile)
            for site in members(sites & state.sites_with[tile]):
                gains[site] = gain + site_gain(rules, state, site, outlook)
                ground = state.ground[site]
                if ground != NONE:
                    effect, amount = (
                        rules.new_ground_effect[ground],
                        rules.new_ground_amount[ground],
                    )
                    gains[site] += effect_worth(effect, amount, outlook)
    return sites


@rule
def best_destination(
    state: Position, outlook: Outlook, sites: int, gains: Floats, distances: Ints, money: int
) -> tuple[int, float]:
    """The best site that this much money reaches, and its gain after tolls."""
    best, best_gain = NONE, 0.0
    for site in members(sites):
        paid = least_price(distances, state.nuclear_board[outlook.player], site)
        gain = gains[site] - paid * outlook.coin
        if paid <= money and gain > best_gain:
            best, best_gain = site, gain
    return best, best_gain


@rule
def last_leg(rules: Rules, state: Position, site: int, distances: Ints) -> int:
    """The two ends of the last link on a cheapest route to the site, if that link has a toll."""
    if site == NONE:
        return 0
    player = state.player
    for before in members(rules.neighbours[site] & ~state.tiled):
        price = price_of(toll(rules, state, player, before, site))
        if price and least_price(distances, 0, before) + price == least_price(distances, 0, site):
            return bit(before) | bit(site)
    return 0


@rule
def ending_gain(rules: Rules, state: Position, player: int) -> float:
    """What triggering the end of the game is worth: positive only for the leader."""
    best_rival = own = 0
    for seat in range(rules.num_players):
        standing = public_score(rules, state, seat)
        own = standing if seat == player else own
        best_rival = best_rival if seat == player else max(best_rival, standing)
    return 0.0 if state.end_cause != NONE else max(-3.0, min(3.0, 0.3 * (own - best_rival)))


@rule
def rate_card(rules: Rules, state: Position, action: int, outlook: Outlook) -> float:
    """Rate buying, using or paying for a public contract."""
    player, kind = outlook.player, kind_of(action)
    if kind == Act.PUBLIC_STACK:
        return 0.8 * min(1.0, outlook.turns / 6) / (1 + count(state.public_hand[player]))
    if kind == Act.PUBLIC:
        # Cards in hand compete for the same tiles.
        rivalry = 1 + 1.5 * count(state.public_hand[player])
        return 0.6 * public_worth(rules, state, action - Act.PUBLIC, outlook) / rivalry
    if kind == Act.PAY:
        fuels = fuels_paid(action)
        return points_for_paying(rules, state.picked, fuels) - 0.3 * count(fuels)
    card = action - Act.USE
    effect = effect_worth(
        rules.public_contract_effect[card], rules.public_contract_amount[card], outlook
    )
    if fuels_lacking(rules, state, player, card) == 0:
        return rules.public_contract_points[card] + effect
    return effect - public_worth(rules, state, card, outlook) - 0.3


@rule
def rate_plant(rules: Rules, state: Position, slot: int, outlook: Outlook) -> float:
    card, space = divmod(slot, CONTRACT_SPACES)
    if state.effect == Effect.DOUBLE_OIL:
        return 0.3 * min(outlook.turns - 2, count(state.sites_with[Tile.OIL]) - 1)
    if state.effect == Effect.SHIFT_PLANT:
        return -0.3 * count(state.sites_with[rules.contract_icons[card, space]])
    gain = plant_gain(rules, state, slot, outlook)
    if state.phase == Phase.OFFER:
        to_rival = outlook_of(rules, state, state.turn).coin / (rules.num_players - 1)
        gain += site_gain(rules, state, state.crew, outlook)
        gain -= rules.prices.joint_build * (outlook.coin + to_rival)
    return gain


@rule
def rate_site(rules: Rules, state: Position, site: int, outlook: Outlook) -> float:
    """Rate a site as the target of an effect."""
    if state.effect == Effect.JOINT_PLANTS or state.effect == Effect.EXTRA_PLANT:
        return site_gain(rules, state, site, outlook)
    matching = matching_sites(state, outlook.player)
    is_near = has(rules.neighbours[state.crew], site)
    if state.effect == Effect.SWAP_TILES and state.picked == NONE:
        return has(matching, site) * tile_gain(rules, state, state.tile[site], outlook) - is_near
    if state.effect == Effect.SWAP_TILES:
        return 1.0 * is_near
    if has(state.tiled, site):
        return tile_gain(rules, state, state.tile[site], outlook) - 1
    nearby = count(
        rules.neighbours[site] & (matching if state.window == Phase.PLAN else state.tiled)
    )
    return 0.3 * nearby if state.window == Phase.PLAN else -0.3 * nearby


@rule
def rate_lifting(rules: Rules, state: Position, link: int, outlook: Outlook) -> float:
    """Rate picking up a line to move it. One at the end of a branch costs the least."""
    player, grid, tips = outlook.player, state.widest_grid[outlook.player], 0
    for end in members(ends_of(rules, link)):
        tips |= only_if(count(state.wired[player, end]) == 1, bit(end))
    kept = grid_worth(rules, state, grid & ~tips, outlook)
    return kept - 5.0 * (tips == 0 and has(grid, rules.link_ends[link, 0]))


@rule
def rate_choice(rules: Rules, state: Position, action: int, outlook: Outlook) -> float:
    """Rate any action other than laying a line or moving the crew."""
    kind = kind_of(action)
    if kind == Act.LIFT:
        return rate_lifting(rules, state, action - Act.LIFT, outlook)
    if kind == Act.SITE:
        return rate_site(rules, state, action - Act.SITE, outlook)
    if kind == Act.CONTRACT:
        gain = contract_gain(rules, state, action - Act.CONTRACT, outlook)
        is_last = stack_size(rules, state) == 1
        return gain + (ending_gain(rules, state, outlook.player) if is_last else 0.0)
    if kind == Act.PLANT:
        return rate_plant(rules, state, action - Act.PLANT, outlook)
    if kind == Act.PUBLIC or kind == Act.PUBLIC_STACK or kind == Act.USE or kind == Act.PAY:
        return rate_card(rules, state, action, outlook)
    if kind == Act.SELL:
        return rules.certificate_points[action - Act.SELL] * (outlook.coin - 1)
    if kind == Act.SHIFT:
        card, space = divmod(shifted_slot(state.picked, action), CONTRACT_SPACES)
        return 0.3 * count(state.sites_with[rules.contract_icons[card, space]])
    if action == TO_NUCLEAR_BOARD:
        return pass_worth(rules, outlook)
    if action == TO_COLLECTION:
        return collecting_gain(rules, state, Tile.NUCLEAR, outlook)
    return 0.0


@rule
def rate_moves(
    rules: Rules, state: Position, actions: Ints, num_actions: int, ratings: Floats
) -> None:
    outlook = outlook_of(rules, state, state.player)
    gains, distances = scratch_floats(MAX_SPACES), scratch(DISTANCES_SIZE)
    rate_destinations(rules, state, outlook, gains, distances)
    best = -float(UNLIMITED)
    # Destinations come before single links in the list.
    for index in range(num_actions):
        site = actions[index] - Act.MOVE
        if kind_of(actions[index]) == Act.MOVE:
            paid = least_price(distances, state.passes, site)
            ratings[index] = gains[site] - paid * (1.15 * outlook.coin)
            best = max(best, ratings[index])
        else:
            ratings[index] = best + SINGLE_STEP


@rule
def rate(rules: Rules, state: Position, actions: Ints, num_actions: int, ratings: Floats) -> None:
    if state.phase == Phase.MOVE:
        rate_moves(rules, state, actions, num_actions, ratings)
        return
    player, outlook = state.player, outlook_of(rules, state, state.player)
    gains, distances, joining = (
        scratch_floats(MAX_SPACES),
        scratch(DISTANCES_SIZE),
        scratch_floats(MAX_SPACES),
    )
    sites = route = 0
    best_move = for_last_line = 0.0
    if state.window == Phase.PLAN:
        sites = rate_destinations(rules, state, outlook, gains, distances)
        site, best_move = best_destination(
            state, outlook, sites, gains, distances, state.money[player]
        )
        route = last_leg(rules, state, site, distances)
    if kind_of(actions[0]) == Act.LINE:
        rate_joining(rules, state, outlook, joining)
        if state.line_supply[player] == 1 and state.picked == NONE:
            for_last_line = ending_gain(rules, state, player)

    best_line, last_price, cost = 0.8, NONE, 0.0
    for index in range(num_actions):
        action = actions[index]
        if kind_of(action) == Act.LINE:
            ratings[index] = (
                line_gain(rules, state, action, outlook, joining, route) + for_last_line
            )
            best_line = max(best_line, ratings[index])
        elif action == Act.TWO_LINES:
            ratings[index] = 1.7 * best_line
        else:
            ratings[index] = rate_choice(rules, state, action, outlook)
        if is_purchase(state, action):
            price = purchase_price(rules, state, action)
            if price != last_price:
                # Spending may also put the best move out of reach.
                left = state.money[player] - price
                move = best_destination(state, outlook, sites, gains, distances, left)[1]
                last_price, cost = price, price * outlook.coin + 0.8 * (best_move - move)
            ratings[index] -= cost
