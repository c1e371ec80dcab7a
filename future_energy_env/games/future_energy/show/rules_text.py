"""The rules in prose with this variant's numbers, for the table's page and for language models."""

from typing import Any

from future_energy_env.core.ruleset import seat_name
from future_energy_env.core.text import commas
from future_energy_env.drawing.guide import RuleSection, sections_as_text
from future_energy_env.games.future_energy.setup.variant import Variant
from future_energy_env.games.future_energy.show.narration import describe_effect

PLANNING, MOVING, BUILDING, JOINING = "Planning", "Moving the crew", "Building", "Joint builds"
TILES, PUBLIC_CONTRACTS = "Tiles", "Public contracts"


def primer(variant: Variant) -> list[str]:
    return [
        "Goal: the most points. You score by completing contracts and, at the end, for the most "
        "plants in each region and for lines that reach many regions.",
        f"Each turn you get €{variant.components.revenue.base} or more. Plan: buy lines or a "
        "contract. Then move the shared crew to a tile whose icon is on one of your contracts, and "
        "build there. Your own lines make the way free.",
        "The end comes when the contract stack runs out, when someone lays their last line, or "
        f"after round {variant.options.max_rounds}.",
    ]


def rulebook(variant: Variant) -> list[RuleSection]:
    parts = variant.components
    sections = {
        "The goal": (
            f"Future Energy is played here by {variant.num_players} players. Most points wins, and "
            "a tie goes to the most money.\n"
            "A contract is a row of icons, with one of your plants waiting under each. One crew, "
            "shared by all, travels between sites and builds those plants on matching tiles. Once "
            "a contract is empty, on anyone's turn, it scores its points and pays "
            f"€{parts.payouts.completion}.\n"
            "Rivals' certificates and the order of the stacks are hidden."
        ),
        "A turn": (
            f"You get €{parts.revenue.base}, and €{parts.revenue.per_investor} for each of your "
            "investors. Then you plan, move the crew, and build."
        ),
        PLANNING: _planning(variant),
        MOVING: (
            "If you can pay the way, the crew must go to a tile whose icon has one of your plants "
            "under it. It passes only through sites with no tile. If it can reach none, it stays "
            "and you build nothing.\n"
            "A link with your line is free. One with only rivals' lines costs "
            f"€{parts.tolls.rival} to each of them, and a bare one €{parts.tolls.bank} to the bank."
            + "\nA move takes the cheapest route. You may instead walk link by link, entering no "
            "site twice." * (variant.options.routes == "free")
        ),
        BUILDING: (
            "You take a plant from under the tile's icon and put it on the site. Then you take the "
            f"tile, which acts. You may have at most {parts.limits.plants_per_site} plants on a "
            "site."
        ),
        TILES: _tiles(variant),
        JOINING: (
            "After a build, rivals are asked clockwise until one joins. They need a plant under "
            "the icon from which the builder took theirs, whatever the tile was. "
            f"They pay the builder €{parts.prices.joint_build} and build that plant there "
            "too, with no tile action."
        )
        * variant.options.joint_building,
        PUBLIC_CONTRACTS: _public_contracts(variant),
        "The end": (
            "When someone lays their last line, or the contract stack runs out, the round is "
            f"finished and is the last. So is round {variant.options.max_rounds}. Then you add:\n"
            + "\n".join(f"- {rule}" for rule in final_scoring(variant).values())
        ),
    }
    return [RuleSection(title, text) for title, text in sections.items() if text]


def rules_text(variant: Variant) -> str:
    notation = (
        "On the table, Name[x] is a site with the tile x, and Name(012) a site with no tile and a "
        "plant for each seat number listed. A dash on a contract is an emptied space. In moves, "
        "C01.2 is the second space of the contract C01. `move` takes the cheapest route"
        + ", and `step` walks one link" * (variant.options.routes == "free")
        + "; `pass` is a step that uses a nuclear tile" * variant.has_new_grounds
    )
    return "\n\n".join(
        [sections_as_text(rulebook(variant)), f"{notation}.", _board(variant), _cards(variant)]
    )


def final_scoring(variant: Variant) -> dict[str, str]:
    """The rule of each item that final scoring adds, by its key in `score_items`."""
    points, options = variant.components.points, variant.options
    reach = "best grid" if options.region_bonus == "best_grid" else "lines, joined or not"
    majority = commas(variant.setup.majority) or 0
    rules = {
        "empty_spaces": f"{points.empty_space} for each emptied space of an unfinished contract.",
        "certificates": "The points printed on your CO₂ certificates.",
        "majorities": (
            f"In each region, by rank in plants there: {majority} for the most, and down from "
            "there. It takes a plant, and ties share their places' points, rounded down."
            if variant.setup.majority[1:]
            else f"In each region, {majority} for the most plants. A tie shares that, rounded down."
        ),
        "regions": (
            f"{commas(points.regions)} for reaching 1, 2… regions with your {reach}. A grid is a "
            f"connected set of your own lines. The start, {variant.spaces[0]}, is in no region."
        ),
    }
    if "largest_grid" in options.modules:
        rules["largest_grid"] = (
            f"{points.largest_grid} for each of your plants in the grid that has most of them."
        )
    return rules


def _planning(variant: Variant) -> str:
    prices = variant.components.prices
    return (
        "Each of your engineers may make one purchase, and each a different one:\n"
        f"- One line on a free link, for €{prices.one_line}.\n"
        f"- Two lines, for €{prices.two_lines}.\n"
        f"- A contract from the display, priced {commas(f'€{price}' for price in prices.display)} "
        "from the left. You fill it with plants from your supply.\n"
        "If you begin with no plant on a contract, you must buy one if you can. If you cannot, you "
        "may buy only lines."
    )


def _tiles(variant: Variant) -> str:
    parts = variant.components
    limits = parts.limits
    nuclear = "you may lay a free line, even beside a rival's"
    ground = f"pays €{parts.payouts.ground}"
    if variant.has_new_grounds:
        nuclear = (
            f"keep up to {limits.nuclear_board} on your nuclear board; each waives the toll of one "
            "link a turn"
        )
        ground = "acts by its name. " + "; ".join(
            f"{name}: {describe_effect(tile.effect, tile.amount)}"
            for name, tile in parts.new_grounds.items()
        )
    given = "".join(
        f"\nIn its first turn, {seat_name(seat)} also gets the action of the tile {tile}."
        for seat, tile in variant.options.given_tiles.items()
    )
    return (
        "Each kind has its action:\n"
        "- coal: you may return a plant from a contract to your supply, which empties its space.\n"
        f"- gas: draw a secret certificate, from a stack that began as {commas(parts.certificates)}"
        " points.\n"
        f"- nuclear: {nuclear}.\n"
        f"- oil: you may add up to {limits.oil_extras} more plants to the site, from the oil "
        "spaces of your other contracts.\n"
        f"- investor: keep it for more revenue, up to {limits.investors} investors.\n"
        f"- engineer: keep it for one more purchase a turn, up to {limits.engineers} engineers.\n"
        f"- ground: takes a plant from under any icon, and {ground}.{given}"
    )


def _public_contracts(variant: Variant) -> str:
    if not variant.has_public_contracts:
        return ""
    parts = variant.components
    owed = "even before" if variant.options.cards_before_purchase else "only after"
    cards = (
        f"- {name} [{' '.join(card.tiles)}] {card.points} points: "
        + describe_effect(card.effect, card.amount)
        for name, card in parts.public_contracts.items()
    )
    return (
        "You keep the coal, gas, nuclear and oil tiles that you take. The planning action that "
        f"buys a contract can instead buy a public one for €{parts.prices.public_contract}, from "
        "its display or its stack.\n"
        f"Use one on your own turn: while planning ({owed} buying a contract that you owe), before "
        "moving, or after the joint build. Hand in the tiles shown, for its points and its effect."
        "\nSubstitutes can replace all tiles but one, and then it scores no points. Grounds, and "
        "investors and engineers that you have no room for, are substitutes, and so is the "
        "wildcard that a joint build earns while any are left.\n" + "\n".join(cards)
    )


def _board(variant: Variant) -> str:
    rows = (
        f"{variant.spaces[site]}: {' '.join(variant.spaces[other] for other in sorted(near))}"
        for site, near in sorted(variant.neighbours.items())
    )
    start = variant.spaces[0]
    return f"The links from each site. The start, {start}, is in no region.\n" + "\n".join(rows)


def _cards(variant: Variant) -> str:
    cards = (
        f"{name} [{' '.join(card.icons)}] {card.points}"
        for name, card in variant.components.contracts.items()
    )
    return (
        f"The contracts with their points, of which {variant.setup.contracts_removed} are left out "
        f"unseen: {'; '.join(cards)}"
    )


def table_notes(variant: Variant, seen: dict[str, Any]) -> list[str]:
    """Facts that the position's text leaves out. `seen` comes from `visible_position`."""
    pending = seen["pending"]
    turn = {
        "planning actions taken": commas(pending["plans_taken"]),
        "only lines may be bought": "yes" if pending["lines_only"] else "",
        "sites crossed": commas(pending["visited"]),
        "nuclear passes left": pending["passes"],
        "tile taken": pending["tile"],
        "icon built": pending["icon"],
        "from contract": pending["contract"],
        "picked": pending["picked"],
    }
    so_far = "".join(f"; {label}: {fact}" for label, fact in turn.items() if fact)
    sold = commas(seen["sold_certificates"])
    notes = [
        f"It is {seat_name(seen['turn'])}'s turn{so_far}",
        f"Contracts not yet seen: {' '.join(seen['unseen_contracts']) or 'none'}",
        f"Certificates left: {seen['certificates_left']}" + (f"; sold: {sold}" if sold else ""),
    ]
    if variant.has_public_contracts:
        unseen = " ".join(seen["unseen_public_contracts"]) or "none"
        notes.append(f"Public stack, in no order: {unseen}. Wildcards left: {seen['wildcards']}")
    return notes
