"""Effects that tiles and cards share. Each returns whether it did anything."""

from .table import ask, named, offer, plant_moves


def lay_lines(table, player, count, *, sharing, optional=False):
    laid = 0
    while laid < count and player.lines:
        links = table.open_links(player, sharing=sharing)
        link = yield from offer(player, named("line", links), optional=optional)
        if link is None:
            break
        table.lay_line(player, link)
        laid += 1
    table.note("line: an effect lays only some", 0 < laid < count)
    return laid > 0


def return_plant(table, player, *, optional=False):
    slot = yield from offer(player, plant_moves(table.filled_slots(player)), optional=optional)
    if slot is None:
        return False
    table.note("doubled oil: one returned", player.contracts[slot.contract][slot.place] == 2)
    table.take_plants(player, slot, 1)
    player.plants += 1
    table.note("contract: completed by returning a plant", slot.contract in player.completed)
    return True


def free_contract(table, player, *, optional=False):
    fitting = [contract for contract in table.display if table.fits_supply(player, contract)]
    contract = yield from offer(player, named("contract", fitting), optional=optional)
    if contract is None:
        return False
    table.take_contract(player, contract)
    return True


def place_plant(table, player, sites, *, optional=False):
    """Put any one plant from a contract on one of the sites that has room for it."""
    with_room = [site for site in sites if table.room_on(player, site) > 0]
    table.note("site: withheld because it is full", len(with_room) < len(sites))
    slots = table.filled_slots(player) if with_room else []
    slot = yield from offer(player, plant_moves(slots), optional=optional)
    if slot is None:
        return False
    site = yield from ask(player, named("site", with_room))
    table.note("doubled oil: one placed", player.contracts[slot.contract][slot.place] == 2)
    table.build(player, slot, site)
    return True
