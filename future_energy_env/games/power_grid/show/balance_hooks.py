"""What tournaments and balance experiments watch in Power Grid."""

import functools
from collections.abc import Callable
from typing import Any

from future_energy_env.compiled import bit, count, is_legal, members, only_if, rule
from future_energy_env.core.balance_hooks import (
    BalanceHooks,
    Deck,
    EventCount,
    Glossary,
    Intervention,
    MoveKind,
    Places,
    adding,
)
from future_energy_env.games.power_grid.engine.records import Position, Rules
from future_energy_env.games.power_grid.engine.rounds import adjusted_points
from future_energy_env.games.power_grid.engine.terms import Act, EventKind, Phase
from future_energy_env.games.power_grid.setup.components import FUELS
from future_energy_env.games.power_grid.setup.variant import Variant

_MOVES = (
    MoveKind("pass", "sitting out a round's auctions"),
    MoveKind("offer_higher", "opening an auction above the plant's number"),
    MoveKind("raise", "outbidding a rival", ["raise", "raise_more"]),
    MoveKind("buy", "buying fuel"),
    MoveKind("build", "building in a city"),
    MoveKind("run", "running a plant"),
)
_GLOSSARY = Glossary(
    score="cities",
    settings={
        "supply.money": ("starting money", "{} Elektro"),
        "prices.slots": ("the prices of a city's houses", "{} Elektro"),
        "market.storage": ("the runs for which a plant stores fuel", "{}"),
        "players.*.end_cities": ("the cities that end the game", "{}"),
        "players.*.step2_cities": ("the cities that start step 2", "{}"),
        "players.*.max_plants": ("the plants that a player may keep", "{}"),
        "plants.*.cities": ("the cities that plant {} powers", "{}"),
        "plants.*.amount": ("the fuel that plant {} burns", "{}"),
        "fuels.*.start": ("the {} on the market at the start", "{}"),
        "map": ("the map", "{}"),
        "max_rounds": ("the limit on rounds", "{}"),
    },
    counts={
        "moves.build": "build {} houses",
        "moves.buy": "buy {} tokens of fuel",
        "moves.raise": "make {} higher bids",
        "moves.scrap": "scrap {} plants",
    },
    sources={"connected": "their network", "unpowered": "lack of power"},
    endings={"cities": "when a network is large enough", "round_limit": "at the limit on rounds"},
)


@rule
def standing(rules: Rules, state: Position, player: int) -> float:
    """The cities that the player's plants could power, given fuel, plus any adjustments."""
    cities = count(state.network[player])
    powered = cities if rules.winner_connected else min(cities, state.capacity[player])
    return powered + adjusted_points(rules, state, player)


@rule
def cards_for(rules: Rules, state: Position, deck: int, player: int) -> int:
    """The plants that the player could offer, or is asked to bid for."""
    plants = bit(state.lot) if state.phase == Phase.BID else 0
    for plant in members(state.market):
        plants |= only_if(is_legal(state, Act.OFFER + plant), bit(plant))
    return plants


def balance_hooks(variant: Variant) -> BalanceHooks:
    plants = [f"plant {number}" for number in variant.numbers]
    seats = variant.num_players
    places = [
        Intervention("place in the first turn order", str(place + 1), _placing(seats, place))
        for place in range(seats if variant.options.order is None else 0)
    ]
    uses = [
        EventCount("Plants bought", EventKind.SALE, plants),
        EventCount("Plants scrapped", EventKind.DECISION, plants, Act.SCRAP),
        EventCount("Fuel bought", EventKind.FUEL_BOUGHT, FUELS),
        EventCount("Cities built in", EventKind.CITY_BUILT, variant.cities),
    ]
    deck = Deck(
        "plant",
        list(map(str, variant.numbers)),
        EventKind.SALE,
        paid=EventKind.SALE,
        cost_unit="Elektro",
        gift="It is reserved for a seat, which alone may buy it, at its number.",
    )
    reserved = variant.options.reserved_plants
    reserve = functools.partial(adding, "reserved_plants", reserved)
    reservations = [
        Intervention(deck.group, str(n), reserve(n), n, f"plants.{n}.cities")
        for n in variant.numbers
        if n not in reserved.values()
    ]
    return BalanceHooks(
        uses=uses,
        interventions=[*places, *reservations],
        standing=standing,
        decks=[deck],
        cards_for=cards_for,
        setup=f"the map {variant.map_name}",
        unused_keys=_unused_keys(variant),
        moves=_MOVES,
        places=_places(variant),
        glossary=_GLOSSARY,
    )


def _places(variant: Variant) -> Places:
    points = {city.name: (city.x, city.y) for city in variant.map.cities}
    actions = {name: [Act.BUILD + city] for city, name in enumerate(variant.cities)}
    links = [[points[variant.cities[end]] for end in link[:2]] for link in variant.links]
    return Places("city", "cities", "build there", actions, points, links)


def _unused_keys(variant: Variant) -> dict[str, str]:
    parts = variant.components
    unused = {f"maps.{name}": f"map={name}" for name in parts.maps if name != variant.map_name}
    unused |= {f"players.{count}": f"num_players={count}" for count in parts.players}
    del unused[f"players.{variant.num_players}"]
    if not variant.is_short:
        unused["short_two_players"] = "num_players=2 and two_players=short"
    return unused


def _placing(seats: int, place: int) -> Callable[[int], dict[str, Any]]:
    """The options that put a seat at that place in the first turn order, which runs clockwise."""
    return lambda seat: {"order": [(seat - place + n) % seats for n in range(seats)]}
