"""What tournaments and balance experiments watch in Power Grid."""

import functools
from collections.abc import Callable
from typing import Any

from future_energy_env.compiled import bit, count, is_legal, members, only_if, rule
from future_energy_env.core.balance_hooks import (
    BalanceHooks,
    Deck,
    EventCount,
    Intervention,
    adding,
)
from future_energy_env.games.power_grid.engine.records import Position, Rules
from future_energy_env.games.power_grid.engine.terms import Act, EventKind, Phase
from future_energy_env.games.power_grid.setup.components import FUELS
from future_energy_env.games.power_grid.setup.variant import Variant


@rule
def standing(rules: Rules, state: Position, player: int) -> float:
    """The cities that the player's plants could power, given fuel."""
    cities = count(state.network[player])
    return cities if rules.winner_connected else min(cities, state.capacity[player])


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
    )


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
