"""The three planning actions."""

from .effects import lay_lines

ACTIONS = ("one_line", "two_lines", "contract")


def contract_moves(table, player):
    prices = table.rules["prices"]["display"]
    return {
        f"contract {contract}": ("contract", contract)
        for contract, price in zip(table.display, prices, strict=False)
        if price <= player.money and table.fits_supply(player, contract)
    }


def owed_moves(table, player):
    """The purchases that would settle a contract that is owed, if one can be made now."""
    turn = table.turn
    is_due = turn.owes_contract and turn.planning and not turn.lines_only
    return contract_moves(table, player) if is_due and unused_actions(turn) else {}


def purchase_moves(table, player, actions):
    """What the player could buy with one of these planning actions."""
    if owed := owed_moves(table, player):
        return owed if "contract" in actions else {}
    prices = table.rules["prices"]
    moves = {}
    if "one_line" in actions and player.lines and player.money >= prices["one_line"]:
        moves |= {f"line {link}": ("one_line", link) for link in table.open_links(player)}
    if (
        "two_lines" in actions
        and player.lines >= 2
        and player.money >= prices["two_lines"]
        and len(table.open_links(player)) >= 2
    ):
        moves["two lines"] = ("two_lines", None)
    if "contract" in actions and not table.turn.owes_contract:
        moves |= contract_moves(table, player)
        if player.money >= prices["public_contract"]:
            cards = table.public_display + (["stack"] if table.public_stack else [])
            moves |= {f"public {card}": ("contract", card) for card in cards}
    return moves


def unused_actions(turn):
    if len(turn.actions) >= turn.player.engineers:
        return []
    return [action for action in ACTIONS if action not in turn.actions]


def purchase(table, player, action, item):
    prices = table.rules["prices"]
    if action == "one_line":
        player.money -= prices["one_line"]
        table.lay_line(player, item)
    elif action == "two_lines":
        player.money -= prices["two_lines"]
        yield from lay_lines(table, player, 2, sharing=False)
    elif item in table.display:
        player.money -= prices["display"][table.display.index(item)]
        table.take_contract(player, item)
        table.turn.owes_contract = False
    else:
        player.money -= prices["public_contract"]
        take_public_contract(table, player, item)


def take_public_contract(table, player, card):
    if card == "stack":
        table.note("public contract: bought blind")
        player.public_contracts.append(table.public_stack.pop(0))
        return
    table.note("public contract: bought with the stack empty", not table.public_stack)
    player.public_contracts.append(card)
    table.public_display.remove(card)
    if table.public_stack:
        table.public_display.append(table.public_stack.pop(0))
