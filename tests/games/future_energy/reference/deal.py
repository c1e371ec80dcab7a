"""Set-up. Only what chance decided is copied from a dealt position, and it is checked."""

from collections import Counter

PUBLIC_DISPLAY = 4


class IllegalDealError(AssertionError):
    pass


def require(holds, rule):
    if not holds:
        raise IllegalDealError(f"the deal breaks a set-up rule: {rule}")


def set_up(table, dealt):
    table.tiles = dict(dealt["tiles"])
    for pile in ("display", "stack", "removed", "public_display", "public_stack", "certificates"):
        setattr(table, pile, list(dealt[pile]))
    check_tiles(table)
    check_piles(table)

    hands = [list(player["contracts"]) for player in dealt["players"]]
    require([len(hand) for hand in hands] == [1] * len(table.players), "one contract a player")
    starting = [hand[0] for hand in hands]
    require(
        len(set(starting) & set(table.rules["starting_contracts"])) == len(starting),
        "each player has a different starting contract",
    )
    for player, contract in zip(table.players, starting, strict=True):
        table.fill_contract(player, contract)
        table.stand_plants(player, table.board.start, 1)
        player.plants -= 1


def check_tiles(table):
    rules, board = table.rules, table.board
    require(set(table.tiles) == set(board.sites), "one tile on each open site, and no others")

    box = Counter(rules["tiles"])
    if "new_grounds" in table.modules:
        del box["ground"]
        box.update(list(rules["new_grounds"]))
    require(Counter(table.tiles.values()) <= box, "every tile comes from the box")

    in_play = Counter(table.kind(tile) for tile in box.elements())
    in_play.subtract(dict.fromkeys(in_play, table.seating["tiles_removed"]))
    kinds = Counter(table.kind(tile) for tile in table.tiles.values())
    require(kinds <= +in_play, "tiles of each kind are left out with fewer players")

    nearby = Counter(table.kind(table.tiles[site]) for site in board.neighbours[board.start])
    require(
        max(nearby.values()) <= rules["limits"]["alike_at_start"],
        "few tiles of one kind lie next to the start",
    )


def check_piles(table):
    rules = table.rules
    require(
        sorted(table.display + table.stack + table.removed) == sorted(rules["contracts"]),
        "each contract is displayed, stacked or removed",
    )
    require(len(table.display) == len(rules["prices"]["display"]), "the display is full")
    require(len(table.removed) == table.seating["contracts_removed"], "contracts are removed")
    require(sorted(table.certificates) == sorted(rules["certificates"]), "all certificates")
    public = list(rules["public_contracts"]) if "public_contracts" in table.modules else []
    require(
        sorted(table.public_display + table.public_stack) == sorted(public)
        and len(table.public_display) == min(PUBLIC_DISPLAY, len(public)),
        "four public contracts are displayed and the rest stacked",
    )
