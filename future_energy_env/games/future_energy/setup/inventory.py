"""What a component file holds, and where it contradicts the rulebook or looks like a slip."""

from collections import Counter
from collections.abc import Iterator

from future_energy_env.core.inventory import (
    Inventory,
    MapSite,
    SiteMap,
    against_rulebook,
    changed_from_print,
)
from future_energy_env.games.future_energy.engine.terms import CONTRACT_SPACES, START
from future_energy_env.games.future_energy.setup.components import (
    SIZED_EFFECTS,
    BoardSide,
    Components,
    NewGround,
    PublicContract,
)
from future_energy_env.io.errors import listing

_PRINTED = (
    *("certificates", "supply", "revenue", "tolls", "payouts", "limits", "points", "tiles"),
    *(f"prices.{key}" for key in ("one_line", "two_lines", "public_contract", "joint_build")),
    *("prices.display.1", "prices.display.2"),
    *(
        f"players.{count}.{key}"
        for count in "234"
        for key in ("close_sites", "tiles_removed", "contracts_removed", "majority")
    ),
)
_CONTRACTS_BY_SIZE = {2: 10, 3: 8, 4: 6}
_REGIONS = {"2": 4, "3": 4, "4": 5}  # by the number of players
_LINKS_AT_START = _CLOSED_SITES = 8


def take_inventory(parts: Components, shipped: Components) -> Inventory:
    maps = [_site_map(name, board) for name, board in parts.boards.items()]
    counts = [
        f"{site_map.title}: {len(board.sites)} sites in {len(board.regions)} regions, "
        f"{len(board.links)} links, {len(board.neighbours(False)[START])} of them at the start"
        + (f", {closed} sites closed" if (closed := _closed(board)) else "")
        for site_map, board in zip(maps, parts.boards.values(), strict=True)
    ]
    sizes = Counter(len(card.icons) for card in parts.contracts.values())
    by_size = listing(f"{count} with {size} spaces" for size, count in sorted(sizes.items()))
    counts += [
        f"{len(parts.contracts)} contracts: {by_size}",
        f"{len(parts.starting_contracts)} starting contracts, {len(parts.public_contracts)} public "
        f"contracts and {len(parts.new_grounds)} new grounds",
        f"{sum(n for _, n in parts.tiles)} tiles and {len(parts.certificates)} certificates",
    ]
    remarks = [
        *_board_remarks(parts, maps),
        *_card_remarks(parts, shipped, sizes),
        *changed_from_print(parts.model_dump(), shipped.model_dump(), _PRINTED),
    ]
    contracts = parts.contracts | parts.starting_contracts
    cards = {
        "contracts": {n: f"{listing(c.icons)}: {c.points} points" for n, c in contracts.items()},
        "public contracts": {
            name: f"{listing(card.tiles)}: {_effect(card)}, {card.points} points"
            for name, card in parts.public_contracts.items()
        },
        "new grounds": {name: _effect(ground) for name, ground in parts.new_grounds.items()},
    }
    return Inventory(counts, list(dict.fromkeys(remarks)), maps, cards)


def _effect(card: PublicContract | NewGround) -> str:
    return card.effect.replace("_", " ") + f" {card.amount}" * (card.effect in SIZED_EFFECTS)


def _closed(board: BoardSide) -> int:
    return sum(site.closed for site in board.sites)


def _site_map(name: str, board: BoardSide) -> SiteMap:
    sites = [MapSite(board.start.name, board.start.x, board.start.y, note="S")]
    sites += [
        MapSite(site.name, site.x, site.y, board.regions[region], "×" * site.closed)
        for site, region in zip(board.sites, board.site_regions(), strict=True)
    ]
    key = "S is the start." + " × is closed in games with fewer players." * bool(_closed(board))
    return SiteMap(f"the {name} board", "site", sites, board.link_ends(), key=key)


def _board_remarks(parts: Components, maps: list[SiteMap]) -> Iterator[str]:
    for site_map, board in zip(maps, parts.boards.values(), strict=True):
        title, around = site_map.title, board.neighbours(False)
        yield from against_rulebook(
            f"links at the start of {title}", len(around[START]), _LINKS_AT_START
        )
        for count in (count for count in parts.players if parts.board_for(count) is board):
            yield from against_rulebook(f"regions on {title}", len(board.regions), _REGIONS[count])
            if parts.players[count].close_sites:
                yield from against_rulebook(
                    f"closed sites on {title}", _closed(board), _CLOSED_SITES
                )
        yield from site_map.remarks()
        for space in (space for space, near in around.items() if len(near) == 1):
            yield f"On {title}, {board.space_names[space]} has only one link."
        for region in (r for r in board.regions if r not in site_map.region_sizes()):
            yield f"On {title}, the region {region} has no site."


def _card_remarks(parts: Components, shipped: Components, sizes: Counter[int]) -> Iterator[str]:
    for deck in parts.numbered_tables:
        found, printed = (len(getattr(each, deck)) for each in (parts, shipped))
        yield from against_rulebook(deck.replace("_", " "), found, printed)
    for size in sorted({*sizes, *_CONTRACTS_BY_SIZE}):
        what = f"contracts with {size} spaces"
        yield from against_rulebook(what, sizes[size], _CONTRACTS_BY_SIZE.get(size, 0))
    for name, card in parts.starting_contracts.items():
        yield from against_rulebook(f"spaces on {name}", len(card.icons), CONTRACT_SPACES)

    cards, first = parts.contracts | parts.starting_contracts, dict[tuple[str, ...], str]()
    for name, card in cards.items():
        if (twin := first.setdefault(tuple(card.icons), name)) != name:
            yield f"The contracts {twin} and {name} have the same icons."
        peers = [
            c.points for n, c in cards.items() if len(c.icons) == len(card.icons) and n != name
        ]
        if len(peers) > 2 and len(set(peers)) == 1 and card.points != peers[0]:
            yield f"{name} scores {card.points}, but every other contract of its size {peers[0]}."
