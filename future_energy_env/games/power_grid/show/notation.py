"""The names of actions, as records and `parse_action` spell them."""

from future_energy_env.games.power_grid.engine.terms import (
    MAX_RAISE,
    MIXES,
    NUM_ACTIONS,
    Act,
    Fuel,
)
from future_energy_env.games.power_grid.setup.components import FUELS
from future_energy_env.games.power_grid.setup.variant import Variant

_PLAIN = (Act.PASS, Act.DROP, Act.END_BUYING, Act.END_BUILDING, Act.END_POWERING)


def action_names(variant: Variant) -> list[str]:
    """An id that these components leave unused is called "unused 97"."""
    names = {int(action): action.label.replace("_", " ") for action in _PLAIN}
    for index, (number, plant) in enumerate(zip(variant.numbers, variant.plants, strict=True)):
        names[Act.OFFER + index] = f"offer {number}"
        names[Act.OFFER_HIGHER + index] = f"offer {number} and raise"
        names[Act.SCRAP + index] = f"scrap {number}"
        names[Act.RUN + index * MIXES] = f"run {number}"
        for oil in range(plant.amount + 1 if plant.fuel == Fuel.HYBRID.label else 0):
            mix = "+".join(["coal"] * (plant.amount - oil) + ["oil"] * oil)
            names[Act.RUN + index * MIXES + oil] = f"run {number} on {mix}"
    for amount in range(1, MAX_RAISE + 1):
        names[Act.RAISE + amount - 1] = f"raise {amount}"
    names[Act.RAISE_MORE] = f"raise {MAX_RAISE} and more"
    for index, fuel in enumerate(FUELS):
        names[Act.DISCARD + index] = f"discard {fuel}"
        names[Act.BUY + index] = f"buy {fuel}"
    for index, city in enumerate(variant.cities):
        names[Act.BUILD + index] = f"build {city}"
    return [names.get(action, f"unused {action}") for action in range(NUM_ACTIONS)]
