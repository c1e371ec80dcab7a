"""What tournaments and balance experiments watch in Future Energy."""

from collections.abc import Callable, Mapping
from typing import Any

from future_energy_env.core.kit import rule
from future_energy_env.core.kit.study import Exchange, Intervention, Offer, Study, Use
from future_energy_env.games.future_energy.engine.records import Position, Rules
from future_energy_env.games.future_energy.engine.scoring import (
    certificate_points,
    open_standing,
)
from future_energy_env.games.future_energy.engine.terms import Act, Event, Tile
from future_energy_env.games.future_energy.setup.options import GIVEN_TILES
from future_energy_env.games.future_energy.setup.variant import Variant

_CAVEAT = (
    "The boards and cards that come with this package are stand-ins for the published ones. "
    "Results hold for the components that were played."
)


@rule
def standing(rules: Rules, state: Position, player: int) -> float:
    """The player's score if the game ended now."""
    return open_standing(rules, state, player) + certificate_points(rules, state, player)


def study(variant: Variant) -> Study:
    options, components = variant.options, variant.components
    uses = [
        Use("Tiles taken", Event.TILE_TAKEN, Tile.labels()),
        Use("Contracts taken", Event.DECISION, list(components.contracts), Act.CONTRACT),
        Use("Contracts completed", Event.COMPLETION, variant.cards),
        Use("Sites built on", Event.PLANT_BUILT, variant.spaces),
    ]
    if variant.has_public_contracts:
        uses.append(Use("Public contracts used", Event.PUBLIC_USED, variant.publics))
    if variant.has_new_grounds:
        uses.append(Use("New grounds used", Event.NEW_GROUND, variant.grounds))
    contracts = [
        Intervention(
            "starting contract", name, _giving("given_contracts", options.given_contracts, name)
        )
        for name in components.starting_contracts
        if name not in options.given_contracts.values()
    ]
    tiles = [
        Intervention("tile", name, _giving("given_tiles", options.given_tiles, name))
        for name in GIVEN_TILES
    ]
    return Study(
        uses=uses,
        exchanges=[Exchange("Tolls paid", Event.TOLL, by_amount=True)],
        offers=[Offer("Joint builds", Event.OFFER, Event.JOINT_BUILD, Act.DECLINE)],
        interventions=[*contracts, *tiles],
        standing=standing,
        caveat=_CAVEAT,
    )


def _giving(option: str, given: Mapping[int, str], name: str) -> Callable[[int], dict[str, Any]]:
    return lambda seat: {option: {**given, seat: name}}
