"""Phase 2: choosing a plant, bidding for it, and scrapping an old one.

Each `play_*` function returns whether the same auction needs more decisions.
"""

from future_energy_env.compiled import (
    NOBODY,
    NONE,
    all_below,
    allow,
    allow_set,
    bit,
    count,
    has,
    lowest,
    members,
    note,
    rule,
)
from future_energy_env.games.power_grid.engine.fuel import (
    discard,
    discard_overflow,
    gain_plant,
    lose_plant,
    room_for,
)
from future_energy_env.games.power_grid.engine.market import current_market, draw
from future_energy_env.games.power_grid.engine.records import Position, Rules
from future_energy_env.games.power_grid.engine.terms import (
    MAX_RAISE,
    Act,
    EventKind,
    Fuel,
    Phase,
    kind_of,
    raised_by,
)


@rule
def next_clockwise(players: int, seat: int) -> int:
    """The first player in the set who sits after the seat, clockwise."""
    later = players & ~all_below(seat + 1)
    return lowest(later if later else players)


@rule
def must_buy(rules: Rules, state: Position) -> bool:
    """Everyone must buy a plant in the first round, unless `first_round="may_pass"`."""
    return state.round == 1 and not rules.first_round_may_pass


@rule
def allow_offers(rules: Rules, state: Position) -> None:
    """Allow each affordable plant for sale. A player who can afford none may always pass."""
    money, may_pass = state.money[state.player], True
    for plant in members(current_market(rules, state) & ~rules.barred_plants[state.player]):
        if rules.plant_number[plant] <= money:
            allow(state, Act.OFFER + plant)
            may_pass = not must_buy(rules, state)
        if rules.plant_number[plant] < money:
            allow(state, Act.OFFER_HIGHER + plant)
    if may_pass:
        allow(state, Act.PASS)


@rule
def allow_raises(state: Position) -> None:
    spare = max(0, state.money[state.player] - state.price)
    allow_set(state, Act.RAISE, all_below(min(spare, MAX_RAISE)))
    if spare > MAX_RAISE:
        allow(state, Act.RAISE_MORE)
    if state.phase == Phase.BID:
        allow(state, Act.DROP)


@rule
def scrappable(rules: Rules, state: Position) -> int:
    """The plants that may be scrapped: not the one just bought, unless `scrapping="any"`."""
    plants = state.plants[state.player]
    return plants if rules.scrapping_any else plants & ~bit(state.lot)


@rule
def sell_lot(rules: Rules, state: Position) -> bool:
    """Sell the plant to the highest bidder. Returns whether they now own one too many."""
    buyer = state.leader
    note(state, EventKind.SALE, buyer, NOBODY, state.lot, state.price)
    state.money[buyer] -= state.price
    state.market &= ~bit(state.lot)
    gain_plant(rules, state, buyer, state.lot)
    draw(rules, state)
    state.waiting &= ~bit(buyer)
    state.has_sold = True
    state.price, state.leader, state.bidders = 0, NOBODY, 0
    state.phase, state.player = Phase.SCRAP, buyer
    return count(state.plants[buyer]) > rules.max_plants


@rule
def play_bid(rules: Rules, state: Position, action: int) -> bool:
    """Open an auction, raise, or drop out. Bids go clockwise, and the last bidder left buys."""
    player, kind = state.player, kind_of(action)
    if kind == Act.OFFER or kind == Act.OFFER_HIGHER:
        state.lot = action - kind
        state.price, state.bidders = rules.plant_number[state.lot], state.waiting
        if has(rules.reserved_plants, state.lot):
            state.bidders = bit(player)
    elif kind == Act.RAISE or kind == Act.RAISE_MORE:
        state.price += raised_by(action)

    if kind == Act.OFFER_HIGHER or kind == Act.RAISE_MORE:
        state.phase = Phase.RAISE
        return True
    if kind == Act.DROP:
        state.bidders &= ~bit(player)
    else:
        state.leader = player
        note(state, EventKind.BID, player, NOBODY, state.lot, state.price)
    if count(state.bidders) <= 1:
        return sell_lot(rules, state)
    state.phase, state.player = Phase.BID, next_clockwise(state.bidders, player)
    return True


@rule
def play_scrap(rules: Rules, state: Position, action: int) -> bool:
    """Scrap a plant, or discard a token when the hybrids cannot hold all the coal and oil."""
    player = state.player
    if state.phase == Phase.SCRAP:
        lose_plant(rules, state, player, action - Act.SCRAP)
        discard_overflow(rules, state, player)
    else:
        discard(rules, state, player, action - Act.DISCARD, 1)
    state.phase, state.lot = Phase.DISCARD, NONE
    return room_for(state, player, Fuel.COAL, rules.market.storage) < 0
