"""Building where the crew has arrived: the plant, the tile's action and the joint-build offer."""

from .effects import free_contract, lay_lines, place_plant, return_plant
from .table import ENERGIES, ask, named, offer, plant_moves


def build_at_crew(table, player):
    tile = table.tiles.pop(table.crew)
    kind = table.kind(tile)
    slots = table.filled_slots(player, None if kind == "ground" else kind)
    first = yield from ask(player, plant_moves(slots))
    build_from(table, player, first, kind, "first plant")
    table.note(f"tile: {kind}")
    if kind == "nuclear" and "new_grounds" in table.modules:
        yield from extend_life_span(table, player)
    else:
        store(table, player, kind)
        yield from tile_action(table, player, tile, first)
    if table.options["joint_building"]:
        yield from offer_joint_build(table, player, first.icon, kind)


def build_from(table, player, slot, kind, occasion):
    """Build at the crew. Only an oil site takes both plants of a doubled space."""
    held = player.contracts[slot.contract][slot.place]
    count = min(held, table.room_on(player, table.crew)) if kind == "oil" else 1
    if count == 2:
        table.note(f"doubled oil: both as {occasion}")
    elif held == 2:
        table.note(f"doubled oil: one as {occasion} on {kind}")
    table.build(player, slot, table.crew, count)


def store(table, player, kind):
    limits = table.rules["limits"]
    if kind == "investor" and player.investors < limits["investors"]:
        player.investors += 1
    elif kind == "engineer" and player.engineers < limits["engineers"]:
        player.engineers += 1
    elif "public_contracts" not in table.modules:
        table.note(f"stored: {kind} discarded")
    elif kind in ENERGIES:
        player.tiles[kind] += 1
    else:
        table.note(f"stored: {kind} as a substitute")
        player.substitutes += 1


def extend_life_span(table, player):
    places = []
    if player.nuclear_board < table.rules["limits"]["nuclear_board"]:
        places.append("board")
    if "public_contracts" in table.modules:
        places.append("collection")
    place = yield from offer(player, named("nuclear", places))
    table.note(f"nuclear: {place or 'discarded'}, {'chosen' if len(places) == 2 else 'no choice'}")
    if place == "board":
        player.nuclear_board += 1
    elif place == "collection":
        player.tiles["nuclear"] += 1


def tile_action(table, player, tile, first):
    if tile == "nuclear":
        used = yield from lay_lines(table, player, 1, sharing=True, optional=True)
    elif tile == "coal":
        used = yield from return_plant(table, player, optional=True)
    elif tile == "oil":
        used = yield from oil_extras(table, player, first)
    elif tile == "gas":
        used = bool(table.certificates)
        if used:
            player.certificates.append(table.certificates.pop(0))
    elif tile == "ground":
        used = True
        player.money += table.rules["payouts"]["ground"]
    elif tile in table.rules["new_grounds"]:
        used = yield from ground_action(table, player, **table.rules["new_grounds"][tile])
    else:
        return
    table.note(f"action: {tile} {'used' if used else 'unused'}")


def oil_extras(table, player, first):
    picks = 0
    while picks < table.rules["limits"]["oil_extras"] and table.room_on(player, table.crew) > 0:
        slots = [
            slot for slot in table.filled_slots(player, "oil") if slot.contract != first.contract
        ]
        slot = yield from offer(player, plant_moves(slots), optional=True)
        if slot is None:
            table.note("oil: declined in part", slots and picks)
            break
        build_from(table, player, slot, "oil", "extra plant")
        picks += 1
    table.note("oil: two extras", picks == 2)
    return picks > 0


def ground_action(table, player, effect, amount=None):
    if effect == "lines":
        return (yield from lay_lines(table, player, amount, sharing=True, optional=True))
    if effect == "free_contract":
        return (yield from free_contract(table, player, optional=True))
    if effect == "extra_plant":
        own = [site for site in table.board.sites if table.plants_on(player, site)]
        return (yield from place_plant(table, player, own, optional=True))
    if effect == "money":
        player.money += amount
    else:
        assert effect == "points", effect
        player.score["grounds"] += amount
    return True


def offer_joint_build(table, builder, icon, kind):
    fee = table.rules["prices"]["joint_build"]
    clockwise = table.players[builder.seat + 1 :] + table.players[: builder.seat]
    declined = False
    for rival in clockwise:
        slots = table.filled_slots(rival, icon)
        if not slots or rival.money < fee:
            table.note("joint: too poor to be asked", slots)
            continue
        slot = yield from offer(rival, plant_moves(slots), optional=True)
        if slot is None:
            declined = True
            continue
        rival.money -= fee
        builder.money += fee
        build_from(table, rival, slot, kind, "joint plant")
        table.note("joint: accepted after a refusal" if declined else "joint: accepted")
        table.note("joint: on a ground", kind == "ground")
        if "public_contracts" in table.modules:
            table.note("joint: wildcard" if table.wildcards else "joint: no wildcard left")
            if table.wildcards:
                table.wildcards -= 1
                rival.substitutes += 1
        return
