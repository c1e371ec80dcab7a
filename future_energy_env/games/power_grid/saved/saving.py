"""A position as JSON data: all of it, or what the players may see."""

from typing import Any, NamedTuple

from future_energy_env.compiled import NONE, members
from future_energy_env.games.power_grid.engine.terms import EndCause, Phase, StepCard
from future_energy_env.games.power_grid.setup.components import FUELS
from future_energy_env.games.power_grid.setup.variant import Variant


class DerivedFacts(NamedTuple):
    """What the compiled rules work out from a position."""

    current: int  # the set of plants for sale
    powerable: list[int]  # for each seat
    city_prices: list[int]  # for the player to move; NONE where they may not build
    fuel_prices: list[int | None]  # None where the market is empty


def _numbers(variant: Variant, plants: int) -> list[int]:
    return [variant.numbers[plant] for plant in members(plants)]


def _by_fuel(tokens: Any) -> dict[str, int]:
    return dict(zip(FUELS, tokens.tolist(), strict=True))


def _seat(player: int) -> int | None:
    return None if player < 0 else player


def save_position(variant: Variant, state: Any) -> dict[str, Any]:
    pile = [variant.numbers[plant] for plant in state.pile[: state.pile_size].tolist()]
    removed = variant.length.plants_removed
    cities = zip(variant.cities, state.house.tolist(), state.houses.tolist(), strict=False)
    has_ended = state.end_cause != NONE
    return {
        "round": state.round,
        "step": state.step,
        "phase": Phase(state.phase).label,
        "to_move": _seat(state.player),
        "order": state.order[: variant.num_players].tolist(),
        "waiting": list(members(state.waiting)),
        "end_cause": EndCause(state.end_cause).label if has_ended else None,
        "regions": [variant.map.regions[region] for region in list(variant.areas)[state.area]],
        "houses": {city: owners[:houses] for city, owners, houses in cities if houses},
        "market": _numbers(variant, state.market),
        "deck": pile[removed:][::-1],
        "removed": pile[:removed],
        "step3_card": StepCard(state.step_card).label,
        "buried": _numbers(variant, state.buried),
        "follows_given_shuffle": state.follows_given_shuffle,
        "fuel_market": _by_fuel(state.fuel_market),
        "fuel_supply": _by_fuel(state.fuel_supply),
        "players": [
            {
                "money": int(state.money[seat]),
                "plants": _numbers(variant, state.plants[seat]),
                "fuel": _by_fuel(state.fuel[seat]),
                "final_power": int(state.final_power[seat]) if has_ended else None,
            }
            for seat in range(variant.num_players)
        ],
        "auction": {
            "has_sold": state.has_sold,
            "chooser": _seat(state.chooser),
            "plant": None if state.lot == NONE else variant.numbers[state.lot],
            "price": state.price,
            "leader": _seat(state.leader),
            "bidders": list(members(state.bidders)),
        },
        "running": _numbers(variant, state.running),
    }


def visible_position(variant: Variant, state: Any, derived: DerivedFacts) -> dict[str, Any]:
    """What every viewer sees: the saved form without the deck's order, plus prices and totals."""
    seen = save_position(variant, state)
    deck, removed = seen.pop("deck"), seen.pop("removed")
    del seen["follows_given_shuffle"], seen["market"]
    has_card = state.step_card == StepCard.DECK
    seen["unseen_plants"] = sorted(deck + removed if has_card else deck)
    seen["deck_size"] = len(deck) + has_card + len(seen["buried"])
    seen["step3_depth"] = len(deck) if has_card else None
    seen["current"] = _numbers(variant, derived.current)
    seen["future"] = _numbers(variant, state.market & ~derived.current)
    seen["fuel_prices"] = dict(zip(FUELS, derived.fuel_prices, strict=True))
    prices = zip(variant.cities, derived.city_prices, strict=True)
    seen["city_prices"] = {city: price for city, price in prices if price != NONE}
    for seat, player in enumerate(seen["players"]):
        player["cities"] = [variant.cities[city] for city in members(state.network[seat])]
        player["capacity"] = int(state.capacity[seat])
        player["powerable"] = derived.powerable[seat]
    return seen
