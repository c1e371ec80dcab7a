"""Phase 2: choosing a plant, bidding for it and scrapping another.

Each play returns whether the same auction needs more decisions.
"""

from future_energy_env.core.kit import (
    NOBODY,
    NONE,
    allow,
    allow_set,
    bit,
    count,
    lowest,
    members,
    note,
    rule,
)
from future_energy_env.games.power_grid.engine.fuel import (
    count_plant,
    discard,
    discard_overflow,
    room_for,
)
from future_energy_env.games.power_grid.engine.market import current_market, draw
from future_energy_env.games.power_grid.engine.records import Position, Rules
from future_energy_env.games.power_grid.engine.terms import MAX_RAISE, Act, Event, Fuel, Phase


@rule
def next_clockwise(players: int, seat: int) -> int:
    """The first of the players who sits after the seat."""
    later = players & ~(bit(seat + 1) - 1)
    return lowest(later if later else players)


@rule
def allow_offers(rules: Rules, state: Position) -> None:
    """Nobody may pass in the first round, unless no plant is within their means."""
    money, may_pass = state.money[state.player], True
    for plant in members(current_market(rules, state)):
        if rules.number[plant] <= money:
            allow(state, Act.OFFER + plant)
            may_pass = state.round > 1
        if rules.number[plant] < money:
            allow(state, Act.OFFER_HIGHER + plant)
    if may_pass:
        allow(state, Act.PASS)


@rule
def allow_raises(state: Position) -> None:
    spare = max(0, state.money[state.player] - state.price)
    allow_set(state, Act.RAISE, bit(min(spare, MAX_RAISE)) - 1)
    if spare > MAX_RAISE:
        allow(state, Act.RAISE_MORE)
    if state.phase == Phase.BID:
        allow(state, Act.DROP)


@rule
def scrappable(rules: Rules, state: Position) -> int:
    return state.plants[state.player] & ~(0 if rules.scrap_any else bit(state.lot))


@rule
def play_bid(rules: Rules, state: Position, action: int) -> bool:
    """An offer, a raise, or dropping out. The last bidder left buys the plant."""
    player = state.player
    if state.phase == Phase.OFFER:
        state.lot = action - (Act.OFFER if action < Act.OFFER_HIGHER else Act.OFFER_HIGHER)
        state.price, state.bidders = rules.number[state.lot], state.waiting
    elif action != Act.DROP:
        state.price += min(action - Act.RAISE + 1, MAX_RAISE)
    if action == Act.RAISE_MORE or Act.OFFER_HIGHER <= action < Act.PASS:
        state.phase = Phase.RAISE
        return True
    if action == Act.DROP:
        state.bidders &= ~bit(player)
    else:
        state.leader = player
        note(state, Event.BID, player, NOBODY, state.lot, state.price)
    if count(state.bidders) > 1:
        state.phase, state.player = Phase.BID, next_clockwise(state.bidders, player)
        return True

    buyer = state.leader
    note(state, Event.SALE, buyer, NOBODY, state.lot, state.price)
    state.money[buyer] -= state.price
    state.market &= ~bit(state.lot)
    count_plant(rules, state, buyer, state.lot)
    draw(rules, state)
    state.waiting &= ~bit(buyer)
    state.has_sold = True
    state.price, state.leader, state.bidders = 0, NOBODY, 0
    state.phase, state.player = Phase.SCRAP, buyer
    return count(state.plants[buyer]) > rules.max_plants


@rule
def play_scrap(rules: Rules, state: Position, action: int) -> bool:
    """Scrapping, or giving up a token where the hybrids have room for coal or oil but not both."""
    player = state.player
    if state.phase == Phase.SCRAP:
        count_plant(rules, state, player, action - Act.SCRAP)
        discard_overflow(rules, state, player)
    else:
        discard(rules, state, player, action - Act.DISCARD, 1)
    state.phase, state.lot = Phase.DISCARD, NONE
    return room_for(state, player, Fuel.COAL, rules.storage) < 0
