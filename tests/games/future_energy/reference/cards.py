"""Using public contracts. Each effect returns whether it did anything."""

from itertools import combinations

from .effects import free_contract, lay_lines, place_plant, return_plant
from .planning import owed_moves, purchase, purchase_moves
from .table import ENERGIES, ask, named, offer, plant_moves

WITH_AMOUNT = ("money", "sell_certificate", "joint_plants", "lines")


def payments(table, player, card):
    """Each choice of shown tiles that the player can pay, with substitutes for the rest."""
    shown = sorted(table.rules["public_contracts"][card]["tiles"], key=ENERGIES.index)
    held = [tile for tile in shown if player.tiles[tile]]
    fewest = max(1, len(shown) - player.substitutes)
    return [paid for size in range(fewest, len(held) + 1) for paid in combinations(held, size)]


def card_moves(table, player):
    return {
        f"use {card}": ("use", card)
        for card in player.public_contracts
        if payments(table, player, card)
    }


def effect_label(printed):
    effect = printed["effect"]
    return f"{effect} {printed['amount']}" if effect in WITH_AMOUNT else effect


def use_card(table, player, card):
    printed = table.rules["public_contracts"][card]
    choices = {"pay " + "+".join(paid): paid for paid in payments(table, player, card)}
    paid = yield from ask(player, choices)
    replaced = len(printed["tiles"]) - len(paid)
    for tile in paid:
        player.tiles[tile] -= 1
    player.substitutes -= replaced
    player.public_contracts.remove(card)
    if not replaced:
        player.score["public_contracts"] += printed["points"]
    table.note(f"public contract: used {'before' if table.turn.planning else 'after'} the move")
    if table.turn.owes_contract and table.turn.planning:
        when = "before the owed purchase" if owed_moves(table, player) else "on a lines-only turn"
        table.note(f"public contract: used {when}")

    if (yield from card_effect(table, player, printed["effect"], printed.get("amount"))):
        how = "with substitutes" if replaced else "paid in full"
        table.note(f"card: {effect_label(printed)}, {how}")
    else:
        table.note(f"card: {printed['effect']}, to no effect")


def card_effect(table, player, effect, amount):
    if effect == "money":
        player.money += amount
        return True
    steps = {
        "move_line": lambda: move_line(table, player, sharing=False),
        "move_line_anywhere": lambda: move_line(table, player, sharing=True),
        "sell_certificate": lambda: sell_certificate(table, player, amount),
        "shift_plant": lambda: shift_plant(table, player),
        "free_step": lambda: free_step(table, player),
        "return_plant": lambda: return_plant(table, player),
        "joint_plants": lambda: joint_plants(table, player, amount),
        "free_contract": lambda: free_contract(table, player),
        "swap_tiles": lambda: swap_tiles(table, player),
        "double_oil": lambda: double_oil(table, player),
        "lines": lambda: lay_lines(table, player, amount, sharing=True),
        "repeat_action": lambda: repeat_action(table, player),
    }
    return (yield from steps[effect]())


def move_line(table, player, *, sharing):
    targets = table.open_links(player, sharing=sharing)
    own = [link for link, owners in table.lines.items() if player.seat in owners]
    origin = yield from offer(player, named("lift", own if targets else []))
    if origin is None:
        return False
    target = yield from ask(player, named("line", targets))
    table.lift_line(player, origin)
    table.put_line(player, target)
    return True


def sell_certificate(table, player, bonus):
    if not player.certificates:
        return False
    several = len(player.certificates) >= 2
    moves = named("sell", player.certificates)
    table.note("certificate: asked among equal values", several and len(moves) == 1)
    value = yield from ask(player, moves, even_if_forced=several)
    player.certificates.remove(value)
    table.sold_certificates.append(value)
    player.money += value + bonus
    return True


def shifts(player, slot):
    row = player.contracts[slot.contract]
    sides = {"shift left": slot.place - 1, "shift right": slot.place + 1}
    return {name: to for name, to in sides.items() if 0 <= to < len(row) and row[to] == 0}


def shift_plant(table, player):
    movable = [slot for slot in table.filled_slots(player) if shifts(player, slot)]
    slot = yield from offer(player, plant_moves(movable))
    if slot is None:
        return False
    to = yield from ask(player, shifts(player, slot))
    row = player.contracts[slot.contract]
    table.note("doubled oil: one shifted", row[slot.place] == 2)
    row[slot.place] -= 1
    row[to] += 1
    return True


def free_step(table, player):
    may_end_planning = table.turn.planning and not owed_moves(table, player)
    matching = table.matching_sites(player) if may_end_planning else set()
    spaces = [
        space
        for space in table.board.neighbours[table.crew]
        if space not in table.tiles or space in matching
    ]
    space = yield from offer(player, named("site", spaces))
    if space is None:
        return False
    table.crew = space
    if space in matching:
        table.turn.arrived = True
    table.note("free step: onto a tile" if space in matching else "free step: to an empty space")
    return True


def joint_plants(table, player, count):
    placed = False
    for _ in range(count):
        beside_rivals = [
            site
            for site, plants in table.plants.items()
            if site != table.board.start and sum(plants) > plants[player.seat]
        ]
        placed |= yield from place_plant(table, player, beside_rivals)
    return placed


def swap_tiles(table, player):
    old_plants = {site: tile for site, tile in table.tiles.items() if tile in ENERGIES}
    if len(set(old_plants.values())) < 2:
        return False
    one = yield from ask(player, named("site", old_plants))
    unlike = [site for site, tile in old_plants.items() if tile != old_plants[one]]
    other = yield from ask(player, named("site", unlike))
    table.tiles[one], table.tiles[other] = old_plants[other], old_plants[one]
    return True


def double_oil(table, player):
    single = [
        slot
        for slot in table.filled_slots(player, "oil")
        if player.plants and player.contracts[slot.contract][slot.place] == 1
    ]
    slot = yield from offer(player, plant_moves(single), optional=True)
    if slot is None:
        table.note("doubled oil: declined", single)
        return False
    player.contracts[slot.contract][slot.place] += 1
    player.plants -= 1
    return True


def repeat_action(table, player):
    choice = yield from offer(player, purchase_moves(table, player, table.turn.actions))
    if choice is None:
        return False
    table.note(f"repeated: {choice[0]}")
    table.note("repeated: after the move", not table.turn.planning)
    yield from purchase(table, player, *choice)
    return True
