"""The rules in prose with this variant's numbers, as a language model's prompt needs them."""

from typing import Any

from future_energy_env.core.ruleset import seat_name
from future_energy_env.core.text import commas
from future_energy_env.games.power_grid.setup.components import FUELS
from future_energy_env.games.power_grid.setup.variant import Variant
from future_energy_env.io.per_seat import amounts

# The wording for each value of the options on which the two rule sets differ.
_READINGS = {
    "winner": {
        "powered": "Whoever can then power most cities wins, then most money, then most cities.",
        "connected": "Most cities wins, then most money.",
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


def rules_text(variant: Variant) -> str:
    return "\n\n".join(section(variant) for section in (_overview, _round, _steps, _fuel, _lists))


def _reading(variant: Variant, option: str) -> str:
    return _READINGS[option][variant.options.in_force(option)]


def _overview(variant: Variant) -> str:
    return (
        f"Power Grid, for {variant.num_players} players. You buy plants at auction, buy their "
        "fuel, connect cities, and earn Elektro by powering them. When a building phase ends with "
        f"a network of {variant.length.end_cities} cities, or in round {variant.options.max_rounds}"
        f", the game ends {_reading(variant, 'end')}. {_reading(variant, 'winner')} Only the order "
        f"of the deck is hidden, and which {variant.length.plants_removed} plants were left out.\n"
        "On the table, `7 [3 oil > 2]` is plant 7, which burns 3 oil to power 2 cities. A hybrid "
        "takes any mix of coal and oil. Name(02) is a city with houses of the seats 0 and 2; a "
        "number after it is its price for the player who is building."
    )


def _round(variant: Variant) -> str:
    parts = variant.components
    houses = " / ".join(map(str, amounts(parts.supply.houses)))  # by seat, if they differ
    reserved = "".join(
        f" Only {seat_name(seat)} may open plant {plant}, and nobody may bid against that."
        for seat, plant in variant.options.reserved_plants.items()
    )
    storage = (
        "a hybrid burns only fuel that could have lain on it"
        if variant.options.strict_storage
        else "your fuel is one pool"
    )
    return (
        "A round:\n"
        "1. Turn order: most cities first, then the highest plant. In round 1 it is random, and is "
        "redone after the auctions.\n"
        f"2. Auctions. Choosers follow {_reading(variant, 'next_chooser')}. A chooser passes for "
        f"the round, or opens one of the {len(parts.market.current)} lowest plants of the market "
        "at its number or more. Bids go clockwise, and whoever drops out is out for that plant. "
        "The market is refilled from the deck. You may buy one plant a round"
        f"{_reading(variant, 'first_round')}. With more than {variant.setup.max_plants} you scrap "
        f"{_reading(variant, 'scrapping')}.{_reading(variant, 'no_sale')}{reserved}\n"
        "3. Fuel, in reverse order, a token at a time. A plant stores enough for "
        f"{parts.market.storage} runs, and {storage}.\n"
        f"4. Building, in reverse order. A city's slots cost {commas(parts.prices.slots)}, plus "
        f"the cheapest path from your network, which may cross {_reading(variant, 'building')}. "
        f"You may have one house in a city and {houses} in all. Your first city must "
        f"be {_reading(variant, 'first_city')}. A market plant whose number is "
        f"{_reading(variant, 'obsolete')} the size of the largest network is replaced.\n"
        "5. Powering. Each plant may run once, on a full load. For powering 0, 1, 2... of your "
        f"cities you earn {commas(parts.prices.payout)}, and the last for any more. Then fuel is "
        "resupplied, and the market's highest plant goes under the deck and is replaced."
    )


def _steps(variant: Variant) -> str:
    step2 = _reading(variant, "step2").format(variant.length.step2_cities)
    return (
        f"Steps. A city takes as many houses as the number of the step. Step 2 begins {step2}. "
        "The step 3 card lies under the original deck. When it is drawn, the plants beneath it are "
        "shuffled, it leaves with the lowest plant, and step 3 begins "
        f"{_reading(variant, 'step3')}. Then the whole market is for sale, and each round ends by "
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
    plants = (
        f"{number} [{f'{plant.amount} {plant.fuel}' if plant.amount else 'no fuel'} > "
        f"{plant.cities}]"
        for number, plant in zip(variant.numbers, variant.plants, strict=True)
    )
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
