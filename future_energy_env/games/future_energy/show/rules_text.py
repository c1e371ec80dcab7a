"""The rules in prose with this variant's numbers, as a language model's prompt needs them."""

from typing import Any

from future_energy_env.core.ruleset import seat_name
from future_energy_env.core.text import commas
from future_energy_env.games.future_energy.setup.variant import Variant
from future_energy_env.games.future_energy.show.narration import describe_effect


def rules_text(variant: Variant) -> str:
    sections = _overview, _turn, _tiles, _public_contracts, _end, _board, _cards
    return "\n\n".join(filter(None, (section(variant) for section in sections)))


def _overview(variant: Variant) -> str:
    return (
        f"Future Energy, for {variant.num_players} players. Most points wins, then most money. "
        "One crew, shared by all, travels between sites and builds plants. Your contracts are rows "
        "of icons with a plant under each. A contract that is emptied, on anyone's turn, scores "
        f"its points and pays €{variant.components.payouts.completion}. Rivals' certificates and "
        "the order of the stacks are hidden.\n"
        "On the table, Name[x] is a site with the tile x, and Name(012) a site with no tile and a "
        "plant for each seat number listed. A dash on a contract is an emptied space. In moves, "
        "C01.2 is the second space of the contract C01."
    )


def _turn(variant: Variant) -> str:
    parts, options = variant.components, variant.options
    prices, tolls = parts.prices, parts.tolls
    walking = (
        " Or choose the route link by link with `step`, entering no site twice."
        if options.routes == "free"
        else ""
    )
    offer = (
        "\n5. Offer. Clockwise, rivals with a plant under the same icon are asked until one joins: "
        f"they pay you €{prices.joint_build} and build that plant there too, with no tile action."
        if options.joint_building
        else ""
    )
    return (
        "A turn:\n"
        f"1. Revenue. You get €{parts.revenue.base}, and €{parts.revenue.per_investor} for each of "
        "your investors.\n"
        "2. Planning. Each of your engineers may take a different one of these actions: one line "
        f"on a free link for €{prices.one_line}; two lines for €{prices.two_lines}; a contract "
        f"from the display, priced {commas(f'€{price}' for price in prices.display)} from the "
        "left, which you fill with plants from your supply. If you begin with no plant on a "
        "contract, you must buy one if you can, and can otherwise buy only lines.\n"
        "3. Moving. If you can pay the way, the crew must go, through sites with no tile, to a "
        "tile whose icon has one of your plants under it. A link with your line is free; one with "
        f"only rivals' lines costs €{tolls.rival} to each; a bare one €{tolls.bank} to the bank. "
        f"`move` takes the cheapest route.{walking}\n"
        "4. Building. You put that plant on the site and take the tile, which acts. You may have "
        f"at most {parts.limits.plants_per_site} plants on a site.{offer}"
    )


def _tiles(variant: Variant) -> str:
    parts = variant.components
    limits = parts.limits
    nuclear = "you may lay a free line, even beside a rival's"
    ground = f"pays €{parts.payouts.ground}"
    if variant.has_new_grounds:
        nuclear = (
            f"keep up to {limits.nuclear_board} on your nuclear board; each waives the toll of one "
            "link a turn (`pass` is a step that uses one)"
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
        "Tiles:\n"
        "- coal: you may return a plant from a contract to your supply, which empties its space.\n"
        f"- gas: draw a secret certificate, from a stack that began as {commas(parts.certificates)}"
        " points.\n"
        f"- nuclear: {nuclear}.\n"
        f"- oil: you may add up to {limits.oil_extras} more plants to the site, from the oil "
        "spaces of your other contracts.\n"
        f"- investor, engineer: keep it, up to {limits.investors} investors and {limits.engineers} "
        "engineers.\n"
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
        "Public contracts. You keep the coal, gas, nuclear and oil tiles that you take. The "
        "planning action that buys a contract can instead buy a public one for "
        f"€{parts.prices.public_contract}, from its display or its stack. Use one on your own "
        f"turn, while planning ({owed} buying a contract that you owe), before moving, or after "
        "the offer: hand in the tiles shown, for its points and its effect. Substitutes can "
        "replace all tiles but one, and then it scores no points. Grounds, and investors and "
        "engineers that you have no room for, are substitutes, and so is the wildcard that a joint "
        "build earns while any are left.\n" + "\n".join(cards)
    )


def _end(variant: Variant) -> str:
    points, options = variant.components.points, variant.options
    reach = "best grid" if options.region_bonus == "best_grid" else "lines, joined or not"
    largest = (
        f"\n- {points.largest_grid} for each of your plants in the grid that has most of them."
        if "largest_grid" in options.modules
        else ""
    )
    return (
        "The end. When someone lays their last line, or the contract stack runs out, the round is "
        f"finished and is the last. So is round {options.max_rounds}. Then you add these points:\n"
        "- your certificates.\n"
        f"- {points.empty_space} for each emptied space of an unfinished contract.\n"
        f"- in each region, by rank in plants there: {commas(variant.setup.majority) or 0}. It "
        "takes a plant, and ties share their places' points, rounded down.\n"
        f"- {commas(points.regions)} for reaching 1, 2... regions with your {reach}. A grid is a "
        f"connected set of your own lines.{largest}"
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
