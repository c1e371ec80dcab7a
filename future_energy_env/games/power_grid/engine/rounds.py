"""The order of play: turn order, phases, steps, and the end of the game."""

from future_energy_env.compiled import NOBODY, NONE, all_below, count, has, lowest, note, rule
from future_energy_env.games.power_grid.engine.auction import next_clockwise
from future_energy_env.games.power_grid.engine.fuel import resupply
from future_energy_env.games.power_grid.engine.market import (
    bury_highest,
    draw,
    is_obsolete,
    remove_lowest,
    replace_lowest,
    resolve_step_card,
)
from future_energy_env.games.power_grid.engine.network import city_price, find_paths, put_house
from future_energy_env.games.power_grid.engine.power import cities_powered, powerable
from future_energy_env.games.power_grid.engine.records import Position, Rules
from future_energy_env.games.power_grid.engine.terms import (
    MAX_CITIES,
    EndCause,
    EventKind,
    Phase,
    Removal,
    StepCard,
)


@rule
def rank(state: Position, player: int) -> tuple[int, int]:
    """The key for turn order: most cities, then the highest plant.

    Plants are indexed by rising number, so the set with the highest plant is the larger integer.
    """
    return count(state.network[player]), state.plants[player]


@rule
def determine_order(rules: Rules, state: Position) -> None:
    """Phase 1: sort the players by `rank`, highest first."""
    for placed in range(1, rules.num_players):
        player, hole = state.order[placed], placed
        while hole > 0 and rank(state, state.order[hole - 1]) < rank(state, player):
            state.order[hole] = state.order[hole - 1]
            hole -= 1
        state.order[hole] = player


@rule
def next_waiting(rules: Rules, state: Position) -> int:
    """The next player in this phase. Fuel is bought and cities are built in reverse turn order."""
    is_reversed = state.phase == Phase.FUEL or state.phase == Phase.BUILD
    for place in range(rules.num_players):
        player = state.order[rules.num_players - 1 - place if is_reversed else place]
        if has(state.waiting, player):
            return player
    return NOBODY


@rule
def begin_step(rules: Rules, state: Position, step: int) -> None:
    state.step = step
    note(state, EventKind.STEP, NOBODY, NOBODY, step, 0)
    if rules.building_through_full:
        find_paths(rules, state)


@rule
def begin_phase(rules: Rules, state: Position, phase: int) -> None:
    if state.step_card == StepCard.GONE and state.step < 3:
        begin_step(rules, state, 3)
    if phase == Phase.OFFER:
        state.round += 1
        note(state, EventKind.ROUND, NOBODY, NOBODY, state.round, 0)
    state.phase, state.waiting = phase, all_below(rules.num_players)
    state.player = next_waiting(rules, state)
    state.chooser = state.player if phase == Phase.OFFER else NOBODY


@rule
def next_auction(rules: Rules, state: Position) -> None:
    """After a sale or a pass, find who chooses next. A chooser who was outbid chooses again."""
    state.phase, state.lot = Phase.OFFER, NONE
    if state.waiting == 0:
        if not state.has_sold and not rules.no_sale_nothing:
            replace_lowest(rules, state, Removal.NO_SALE)
        state.has_sold = False
        resolve_step_card(rules, state)
        if state.round == 1:
            determine_order(rules, state)
        begin_phase(rules, state, Phase.FUEL)
        return
    if not rules.next_chooser_clockwise:
        state.chooser = next_waiting(rules, state)
    elif not has(state.waiting, state.chooser):
        state.chooser = next_clockwise(state.waiting, state.chooser)
    state.player = state.chooser


@rule
def is_step2_due(rules: Rules, state: Position) -> bool:
    has_cities = state.largest_network >= rules.step2_cities
    return has_cities and state.step == 1 and state.step_card == StepCard.DECK


@rule
def build(rules: Rules, state: Position, city: int) -> None:
    """Build in the city, and replace the market's plants that this makes obsolete."""
    player = state.player
    price = city_price(rules, state, player, city)
    state.money[player] -= price
    note(state, EventKind.CITY_BUILT, player, NOBODY, city, price)
    put_house(rules, state, player, city)
    state.points[player] += 1
    if rules.step2_at_once and is_step2_due(rules, state):
        begin_step(rules, state, 2)
    while state.market and is_obsolete(rules, state, lowest(state.market)):
        replace_lowest(rules, state, Removal.OBSOLETE)
        resolve_step_card(rules, state)
    if rules.step3_at_once and state.step_card == StepCard.GONE and state.step < 3:
        begin_step(rules, state, 3)
    if rules.building_through_full:
        find_paths(rules, state)


@rule
def money_then_cities(state: Position, player: int) -> int:
    return int(state.money[player]) * (MAX_CITIES + 1) + count(state.network[player])


@rule
def score(rules: Rules, state: Position) -> None:
    """Final scoring: by default, a city that is not powered loses the point it got when built.

    Money breaks ties, and then cities connected.
    """
    for player in range(rules.num_players):
        cities = count(state.network[player])
        if not rules.winner_connected:
            state.points[player] -= cities - state.final_power[player]
        state.tiebreak[player] = money_then_cities(state, player)


@rule
def adjusted_points(rules: Rules, state: Position, player: int) -> int:
    """The part of the player's points that no city accounts for: those from `State.adjust`."""
    counts_power = state.phase == Phase.OVER and not rules.winner_connected
    cities = state.final_power[player] if counts_power else count(state.network[player])
    return state.points[player] - cities


@rule
def finish_game(rules: Rules, state: Position) -> None:
    state.phase, state.player = Phase.OVER, NOBODY
    score(rules, state)


@rule
def is_last_round(rules: Rules, state: Position) -> bool:
    return state.largest_network >= rules.end_cities or state.round >= rules.max_rounds


@rule
def end_building(rules: Rules, state: Position) -> None:
    """After phase 4: check for the end of the game and the start of step 2."""
    if is_last_round(rules, state):
        has_cities = state.largest_network >= rules.end_cities
        state.end_cause = EndCause.CITIES if has_cities else EndCause.ROUND_LIMIT
        note(state, EventKind.END_TRIGGERED, NOBODY, NOBODY, state.end_cause, 0)
        for player in range(rules.num_players):
            state.final_power[player] = powerable(rules, state, player)
            note(state, EventKind.FINAL_POWER, player, NOBODY, 0, state.final_power[player])
        if not rules.end_after_round:
            finish_game(rules, state)
            return
    starts_step2 = is_step2_due(rules, state)
    if starts_step2:
        begin_step(rules, state, 2)
    if starts_step2 or (rules.step2_at_once and state.step == 2):
        replace_lowest(rules, state, Removal.STEP_2)
        resolve_step_card(rules, state)
    begin_phase(rules, state, Phase.POWER)


@rule
def collect_income(rules: Rules, state: Position) -> None:
    player = state.player
    cities = cities_powered(state, player)
    state.money[player] += rules.prices.payout[cities]
    note(state, EventKind.INCOME, player, NOBODY, cities, rules.prices.payout[cities])
    state.running, state.supplied = 0, 0


@rule
def end_round(rules: Rules, state: Position) -> None:
    """The end of phase 5: resupply the fuel market and update the plant market."""
    resupply(rules, state)
    if state.step < 3:
        bury_highest(state)
    else:
        remove_lowest(state, Removal.STEP_3)
    draw(rules, state)
    resolve_step_card(rules, state)
    if state.end_cause != NONE:
        finish_game(rules, state)
    else:
        determine_order(rules, state)
        begin_phase(rules, state, Phase.OFFER)
