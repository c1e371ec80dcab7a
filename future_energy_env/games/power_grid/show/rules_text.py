"""The rules in prose with this variant's numbers, for the table's page and for language models."""

from typing import Any

from future_energy_env.core.ruleset import seat_name
from future_energy_env.core.text import commas
from future_energy_env.drawing.guide import RuleSection, sections_as_text
from future_energy_env.games.power_grid.setup.components import FUELS
from future_energy_env.games.power_grid.setup.variant import Variant
from future_energy_env.games.power_grid.show.text import plant_text
from future_energy_env.io.per_seat import amounts

AUCTIONS, FUEL, BUILDING, POWERING = "Auctions", "Buying fuel", "Building", "Powering"

# The wording for each value of the options on which the two rule sets differ.
_READINGS = {
    "winner": {
        "powered": "Whoever can then power the most of their own cities wins. That takes plants "
        "and the fuel for them. A tie goes to the most money, and then the most cities.",
        "connected": "Whoever has the most cities wins. A tie goes to the most money.",
    },
    "end": {"after_building": "at once", "after_round": "after that round's powering"},
    "building": {
        "through_any": "any city",
        "through_full": "only your own cities and those with no slot free in this step",
    },
    "obsolete": {"up_to_network": "no higher than", "below_network": "lower than"},
    "step2": {
        "after_building": "after the building phase in which a network reaches {} cities, and the "
        "lowest plant is replaced once",
        "at_once": "as soon as a network reaches {} cities, and while it lasts the lowest plant is "
        "replaced after every building phase",
    },
    "step3": {"next_phase": "with the next phase", "at_once": "at once, or after the auctions"},
    "next_chooser": {"turn_order": "in turn order", "clockwise": "clockwise from the first"},
    "scrapping": {
        "older": "an older one, and fuel that no longer fits returns to the supply",
        "any": "any one, and fuel that no longer fits leaves the game",
    },
    "first_round": {"must_buy": ", and must in round 1", "may_pass": ""},
    "no_sale": {
        "replace_lowest": " If nothing is sold in a round, the lowest plant is replaced.",
        "nothing": "",
    },
    "first_city": {
        "empty_if_any": "an empty one, while there is any",
        "empty_only": "an empty one",
        "any": "any with a free slot",
    },
}


def primer(variant: Variant) -> list[str]:
    return [
        f"Goal: the game ends once someone has {variant.length.end_cities} cities, or in round "
        f"{variant.options.max_rounds}. {reading(variant, 'winner')}",
        "Each round: bid for a power plant, buy fuel for your plants, build in cities, and then "
        "run your plants. The more of your cities you power, the more Elektro you earn.",
    ]


def rulebook(variant: Variant) -> list[RuleSection]:
    parts = variant.components
    houses = " / ".join(map(str, amounts(parts.supply.houses)))  # by seat, if they differ
    storage = (
        "a hybrid burns only fuel that could have lain on it"
        if variant.options.strict_storage
        else "your fuel is one pool"
    )
    sections = {
        "The goal": (
            f"Power Grid is played here by {variant.num_players} players. You buy plants at "
            "auction, buy their fuel, connect cities, and earn Elektro by powering them.\n"
            f"When a building phase ends with a network of {variant.length.end_cities} cities, or "
            f"in round {variant.options.max_rounds}, the game ends {reading(variant, 'end')}. "
            f"{reading(variant, 'winner')}\n"
            f"Only the order of the deck is hidden, and which {variant.length.plants_removed} "
            "plants were left out."
        ),
        "A round": (
            "Its phases are the auctions, buying fuel, building, and powering. First the turn "
            "order is set: most cities first, then the highest plant. In round 1 it is random, and "
            "is redone after the auctions."
        ),
        AUCTIONS: _auctions(variant),
        FUEL: (
            "In reverse turn order, you buy fuel for your plants, a token at a time. A plant "
            f"stores enough for {parts.market.storage} runs, and {storage}. A hybrid takes any mix "
            f"of coal and oil.\n{_fuel(variant)}"
        ),
        BUILDING: (
            "In reverse turn order, you build in as many cities as you like. A city's slots cost "
            f"{commas(parts.prices.slots)}, plus the cheapest path from your network, which may "
            f"cross {reading(variant, 'building')}. You may have one house in a city and {houses} "
            f"in all. Your first city must be {reading(variant, 'first_city')}.\n"
            f"A market plant whose number is {reading(variant, 'obsolete')} the size of the "
            "largest network is replaced."
        ),
        POWERING: (
            "Each plant may run once, on a full load of fuel. For powering 0, 1, 2… of your cities "
            f"you earn {commas(parts.prices.payout)}, and the last for any more.\n"
            "Then fuel is resupplied, and the market's highest plant goes under the deck and is "
            "replaced."
        ),
        "Steps": _steps(variant),
    }
    return [RuleSection(*section) for section in sections.items()]


def rules_text(variant: Variant) -> str:
    notation = (
        "On the table, `7 [3 oil > 2]` is plant 7, which burns 3 oil to power 2 cities. Name(02) "
        "is a city with houses of the seats 0 and 2; a number after it is its price for the player "
        "who is building."
    )
    return "\n\n".join([sections_as_text(rulebook(variant)), notation, _lists(variant)])


def reading(variant: Variant, option: str) -> str:
    """The words for the option's value in force."""
    return _READINGS[option][variant.options.in_force(option)]


def _auctions(variant: Variant) -> str:
    reserved = "".join(
        f" Only {seat_name(seat)} may open plant {plant}, and nobody may bid against that."
        for seat, plant in variant.options.reserved_plants.items()
    )
    return (
        "A plant shows its number, which is its lowest price, the fuel that it burns, and the "
        "cities that it powers.\n"
        f"Choosers follow {reading(variant, 'next_chooser')}. A chooser passes for the round, or "
        f"opens one of the {len(variant.components.market.current)} lowest plants of the market at "
        "its number or more. Bids go clockwise, and whoever drops out is out for that plant. The "
        "market is refilled from the deck.\n"
        f"You may buy one plant a round{reading(variant, 'first_round')}. With more than "
        f"{variant.setup.max_plants} you scrap {reading(variant, 'scrapping')}."
        f"{reading(variant, 'no_sale')}{reserved}"
    )


def _steps(variant: Variant) -> str:
    step2 = reading(variant, "step2").format(variant.length.step2_cities)
    return (
        f"A city takes as many houses as the number of the step. Step 2 begins {step2}.\n"
        "The step 3 card lies under the original deck. When it is drawn, the plants beneath it are "
        "shuffled, it leaves with the lowest plant, and step 3 begins "
        f"{reading(variant, 'step3')}. Then the whole market is for sale, and each round ends by "
        "replacing its lowest plant instead of its highest."
    )


def _fuel(variant: Variant) -> str:
    rows = (
        f"- {fuel}: {market.per_price} at each of {commas(market.prices)}; resupply "
        + commas(step[number] for step in variant.setup.resupply)
        for number, (fuel, market) in enumerate(zip(FUELS, variant.markets, strict=True))
    )
    return (
        "The fuel market's spaces, which empty from the cheapest and fill from the dearest, and "
        "what the supply adds each round in steps 1, 2 and 3:\n" + "\n".join(rows)
    )


def _lists(variant: Variant) -> str:
    plants = (plant_text(variant, number) for number in variant.numbers)
    top = "".join(f" Plant {n} begins on top." for n in variant.components.market.top_of_deck)
    links = (f"{variant.cities[a]}-{variant.cities[b]} {cost}" for a, b, cost in variant.links)
    return (
        f"The plants: {commas(plants)}.{top}\n\n"
        f"The connections and their costs. Only the {variant.setup.regions} regions listed on the "
        f"table are in play, for paths too: {commas(links)}"
    )


def table_notes(seen: dict[str, Any]) -> list[str]:
    """Facts that the position's text leaves out. `seen` comes from `visible_position`."""
    auction, depth = seen["auction"], seen["step3_depth"]
    is_auction = seen["phase"] in ("offer", "bid", "raise", "scrap", "discard")
    facts = {
        "Not yet done with this phase": commas(map(seat_name, seen["waiting"])),
        "Still bidding": auction["plant"] and commas(map(seat_name, auction["bidders"])),
        "A plant was sold this round": is_auction and ("yes" if auction["has_sold"] else "no"),
        "Plants run in this turn": commas(seen["running"]),
        "Fuel supply": commas(f"{fuel} {tokens}" for fuel, tokens in seen["fuel_supply"].items()),
        "Plants that may be in the deck": commas(seen["unseen_plants"]),
        "Plants above the step 3 card": depth is not None and str(depth),
        "Plants under it": commas(seen["buried"]),
    }
    return [f"{label}: {fact}" for label, fact in facts.items() if fact]
