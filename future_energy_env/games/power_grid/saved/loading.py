"""Reading a saved position. Compiled rules check no bounds, so a bad one is refused here."""

from collections import Counter
from typing import Annotated, Any

from pydantic import StrictBool

from future_energy_env.compiled import NOBODY, NONE, count, has
from future_energy_env.compiled.ruleset import MAX_TOTAL, set_of
from future_energy_env.games.power_grid.engine import terms
from future_energy_env.games.power_grid.engine.fuel import room_for
from future_energy_env.games.power_grid.engine.terms import EndCause, Fuel, Phase, StepCard
from future_energy_env.games.power_grid.setup.components import FUELS, Tokens
from future_energy_env.games.power_grid.setup.options import MAX_ROUNDS, Seat
from future_energy_env.games.power_grid.setup.variant import Variant
from future_energy_env.io.per_seat import of_seat
from future_energy_env.io.schema import Name, Schema, Whole, one_of, require, validate, within

Money = Annotated[Whole, within(0, MAX_TOTAL)]


class Stock(Schema):
    coal: Tokens
    oil: Tokens
    garbage: Tokens
    uranium: Tokens

    def tokens(self) -> list[int]:
        return [getattr(self, fuel) for fuel in FUELS]


class SavedPlayer(Schema):
    money: Money
    plants: list[Whole]
    fuel: Stock
    final_power: Annotated[Whole, within(0, terms.MAX_CITIES)] | None
    adjusted_points: Annotated[Whole, within(-MAX_TOTAL, MAX_TOTAL)] = 0


class Auction(Schema):
    has_sold: StrictBool
    chooser: Seat | None
    plant: Whole | None
    price: Money
    leader: Seat | None
    bidders: list[Seat]


class SavedPosition(Schema):
    round: Annotated[Whole, within(1, MAX_ROUNDS)]
    step: Annotated[Whole, within(1, terms.NUM_STEPS)]
    phase: Annotated[str, one_of("phase", Phase.labels())]
    to_move: Seat | None
    order: list[Seat]
    waiting: list[Seat]
    end_cause: Annotated[str, one_of("end cause", EndCause.labels())] | None
    regions: list[Name]
    houses: dict[Name, list[Seat]]
    market: list[Whole]
    deck: list[Whole]
    removed: list[Whole]
    step3_card: Annotated[str, one_of("place", StepCard.labels())]
    buried: list[Whole]
    follows_given_shuffle: StrictBool
    fuel_market: Stock
    fuel_supply: Stock
    players: list[SavedPlayer]
    auction: Auction
    running: list[Whole]


def _or_nobody(seat: int | None) -> int:
    return NOBODY if seat is None else seat


def load_position(variant: Variant, data: Any, state: Any) -> None:
    """Fill in all but the derived fields. `check_position` must follow once those are there."""
    saved = validate(SavedPosition, data)
    seats, auction = variant.num_players, saved.auction
    require(len(saved.players) == seats, "players", f"expected {seats}")
    require(sorted(saved.order) == list(range(seats)), "order", "must list each seat once")
    require(saved.round <= variant.options.max_rounds, "round", "is beyond max_rounds")
    named = {
        "to_move": [saved.to_move or 0],
        "waiting": saved.waiting,
        "auction": [auction.chooser or 0, auction.leader or 0, *auction.bidders],
        "houses": [seat for owners in saved.houses.values() for seat in owners],
    }
    for place, listed in named.items():
        require(max(listed, default=0) < seats, place, f"there are only {seats} seats")

    state.round, state.step, state.phase = saved.round, saved.step, Phase[saved.phase.upper()]
    state.player, state.waiting = _or_nobody(saved.to_move), set_of(saved.waiting)
    state.order[:seats] = saved.order
    state.end_cause = NONE if saved.end_cause is None else EndCause[saved.end_cause.upper()]
    state.has_sold, state.chooser = auction.has_sold, _or_nobody(auction.chooser)
    state.price, state.leader = auction.price, _or_nobody(auction.leader)
    state.bidders = set_of(auction.bidders)
    for seat, player in enumerate(saved.players):
        is_measured = player.final_power is not None
        place = f"players.{seat}.final_power"
        require(is_measured == bool(saved.end_cause), place, "goes together with end_cause")
        state.money[seat], state.final_power[seat] = player.money, player.final_power or 0
        state.points[seat] = player.adjusted_points  # `derive_fields` adds the cities
    _load_houses(variant, saved, state)
    _load_plants(variant, saved, state)
    _load_fuel(variant, saved, state)


def _load_houses(variant: Variant, saved: SavedPosition, state: Any) -> None:
    area = variant.area_named(saved.regions)
    state.area = list(variant.areas).index(area)
    for name, owners in saved.houses.items():
        city, place = variant.city_index(name, "houses"), f"houses.{name}"
        require(city in variant.areas[area], place, "the city is not in play")
        require(not state.houses[city], place, "occurs twice")
        require(len(set(owners)) == len(owners), place, "has two houses of one player")
        require(len(owners) <= saved.step, place, f"has too many houses for step {saved.step}")
        state.house[city, : len(owners)], state.houses[city] = owners, len(owners)


def _load_plants(variant: Variant, saved: SavedPosition, state: Any) -> None:
    """A plant that the file does not list anywhere has left the game."""
    places = {key: getattr(saved, key) for key in ("market", "deck", "removed", "buried")}
    places |= {f"players.{seat}.plants": player.plants for seat, player in enumerate(saved.players)}
    found = {place: [variant.plant_index(n, place) for n in places[place]] for place in places}
    for number, times in Counter(n for numbers in places.values() for n in numbers).items():
        require(times == 1, "plants", f"plant {number} occurs {times} times")

    market, removed = variant.components.market, variant.length.plants_removed
    card = StepCard[saved.step3_card.upper()]
    require(len(saved.removed) == removed, "removed", f"expected {removed} plants")
    size = len(market.current + market.future) - (card == StepCard.MARKET)
    require(len(saved.market) <= size, "market", f"holds at most {size} plants")
    require(card == StepCard.DECK or not saved.buried, "buried", "the step 3 card is drawn")
    require(card == StepCard.GONE or saved.step < 3, "step3_card", "is gone in step 3")
    if card == StepCard.DECK and (top := set(market.top_of_deck)):
        is_below = top & {*saved.deck[1:], *saved.removed}
        require(not is_below, "deck", f"plant {min(top)} can only be on top")

    pile = sorted(found["removed"]) + found["deck"][::-1]
    state.pile[: len(pile)], state.pile_size = pile, len(pile)
    state.market, state.buried = set_of(found["market"]), set_of(found["buried"])
    state.step_card, state.follows_given_shuffle = card, saved.follows_given_shuffle
    for seat in range(variant.num_players):
        state.plants[seat] = set_of(found[f"players.{seat}.plants"])
    lot = saved.auction.plant
    state.lot = NONE if lot is None else variant.plant_index(lot, "auction.plant")
    running = {variant.plant_index(number, "running") for number in saved.running}
    state.running = set_of(running)
    state.supplied = sum(variant.plants[plant].cities for plant in running)


def _load_fuel(variant: Variant, saved: SavedPosition, state: Any) -> None:
    state.fuel_market[:] = saved.fuel_market.tokens()
    state.fuel_supply[:] = saved.fuel_supply.tokens()
    for seat, player in enumerate(saved.players):
        state.fuel[seat] = player.fuel.tokens()
    may_be_boxed = variant.options.follows_summary("scrapping")
    for fuel, (name, market) in enumerate(zip(FUELS, variant.markets, strict=True)):
        spaces = len(market.spaces)
        require(state.fuel_market[fuel] <= spaces, f"fuel_market.{name}", f"has {spaces} spaces")
        total = state.fuel_market[fuel] + state.fuel_supply[fuel] + state.fuel[:, fuel].sum()
        fits = total == market.total or (may_be_boxed and total < market.total)
        require(fits, f"fuel_supply.{name}", f"the tokens add up to {total}, not {market.total}")


def check_position(variant: Variant, state: Any, next_in_order: int) -> None:
    """The checks that need the derived fields."""
    phase = Phase(state.phase)
    is_over = phase == Phase.OVER or state.forfeiter != NOBODY
    require((state.player == NOBODY) == is_over, "to_move", "is null exactly at the game's end")
    mover = state.player if state.forfeiter == NOBODY else state.forfeiter
    for seat in range(variant.num_players):
        _check_player(variant, state, seat, phase if seat == mover else Phase.OVER)

    def holds(players: int, seat: int) -> bool:
        return seat != NOBODY and has(players, seat)

    is_auction, is_bidding = terms.is_auction(phase), phase in (Phase.BID, Phase.RAISE)
    is_last_powering = phase == Phase.POWER and variant.options.follows_summary("end")
    has_ended = state.end_cause != NONE
    own = int(state.plants[mover]) if mover != NOBODY else 0
    lots = state.market if is_bidding else own if phase == Phase.SCRAP else 0
    follows_order = not is_auction or not variant.options.follows_summary("next_chooser")
    acts_in_order = phase == Phase.OFFER or not is_auction
    must_wait = phase not in (Phase.SCRAP, Phase.DISCARD, Phase.OVER)
    fits = {
        "to_move": not (acts_in_order and follows_order) or mover == next_in_order,
        "waiting": holds(state.waiting, mover) == must_wait,
        "end_cause": has_ended == (phase == Phase.OVER) or is_last_powering,
        "step3_card": state.step_card != StepCard.MARKET or is_auction,
        "step": state.step_card != StepCard.GONE
        or state.step == 3
        or phase in (Phase.BUILD, Phase.OVER),
        "running": not state.running & ~(own if phase == Phase.POWER else 0),
        "auction.has_sold": is_auction or not state.has_sold,
        "auction.chooser": (state.chooser != NOBODY) == is_auction
        and (phase != Phase.OFFER or state.chooser == mover),
        "auction.plant": holds(lots, state.lot) or not (is_bidding or lots or state.lot != NONE),
        "auction.bidders": holds(state.bidders, mover) and not state.bidders & ~state.waiting
        if is_bidding
        else not (state.bidders or state.price),
        "auction.leader": holds(state.bidders, state.leader) and state.leader != mover
        if state.leader != NOBODY
        else phase != Phase.BID,
    }
    for key, fit in fits.items():
        require(fit, key, f"does not fit the phase {phase.label}")
    if is_bidding:
        payer, least = (mover, state.price + 1) if phase == Phase.RAISE else (state.leader, 0)
        require(state.price >= variant.numbers[state.lot], "auction.price", "is below face value")
        require(state.money[payer] >= max(least, state.price), "auction.price", "cannot be paid")


def _check_player(variant: Variant, state: Any, seat: int, phase: Phase) -> None:
    """`phase` is OVER unless the player is to move."""
    place, parts, most = f"players.{seat}", variant.components, variant.setup.max_plants
    plants, cities = count(state.plants[seat]), count(state.network[seat])
    if phase == Phase.SCRAP:
        require(plants == most + 1, f"{place}.plants", f"one scraps when holding {most + 1}")
    else:
        require(plants <= most, f"{place}.plants", f"the limit is {most}")
    houses = of_seat(parts.supply.houses, seat)
    require(cities <= houses, "houses", f"seat {seat} has more than the supply")
    require(state.final_power[seat] <= cities, f"{place}.final_power", "exceeds the network")

    storage = parts.market.storage
    for fuel, name in enumerate(FUELS):
        lacks_room = room_for(state, seat, fuel, storage) < 0
        if phase == Phase.DISCARD and terms.suits_hybrids(fuel):
            most = storage * (state.burn[seat, fuel] + state.burn[seat, Fuel.HYBRID])
            has_choice = lacks_room and state.fuel[seat, fuel] <= most
            require(has_choice, f"{place}.fuel", "leaves no choice between coal and oil")
        else:
            require(not lacks_room, f"{place}.fuel.{name}", "more than the plants can store")
