"""What tournaments and balance experiments watch in Power Grid."""

from collections.abc import Callable
from typing import Any

from future_energy_env.core.kit import count, rule
from future_energy_env.core.kit.study import Intervention, Study, Use
from future_energy_env.games.power_grid.engine.records import Position, Rules
from future_energy_env.games.power_grid.engine.terms import Act, Event
from future_energy_env.games.power_grid.setup.components import FUELS
from future_energy_env.games.power_grid.setup.variant import Variant


@rule
def standing(rules: Rules, state: Position, player: int) -> float:
    """The cities that the player's plants could power, given fuel."""
    cities = count(state.network[player])
    return cities if rules.winner_connected else min(cities, state.capacity[player])


def study(variant: Variant) -> Study:
    plants = [f"plant {number}" for number in variant.numbers]
    seats = variant.num_players
    places = [
        Intervention("place in the first turn order", str(place + 1), _placing(seats, place))
        for place in range(seats if variant.options.order is None else 0)
    ]
    uses = [
        Use("Plants bought", Event.SALE, plants),
        Use("Plants scrapped", Event.DECISION, plants, Act.SCRAP),
        Use("Fuel bought", Event.FUEL_BOUGHT, FUELS),
        Use("Cities built in", Event.CITY_BUILT, variant.cities),
    ]
    return Study(uses=uses, interventions=places, standing=standing)


def _placing(seats: int, place: int) -> Callable[[int], dict[str, Any]]:
    """The order runs clockwise, with the seat in that place."""
    return lambda seat: {"order": [(seat - place + n) % seats for n in range(seats)]}
