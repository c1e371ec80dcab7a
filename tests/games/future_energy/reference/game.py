"""Rounds and turns, and the model's outside: a position, its legal moves, and `play`."""

from .building import build_at_crew
from .cards import card_moves, use_card
from .deal import set_up
from .planning import contract_moves, owed_moves, purchase, purchase_moves, unused_actions
from .routes import move_crew
from .scoring import final_scoring, result
from .table import Table, Turn, ask


class Model:
    def __init__(self, components, options, dealt):
        self.table = Table(components, options)
        set_up(self.table, dealt)
        self.decision = None
        self.result = None
        self._flow = play_game(self.table)
        self._advance(None)

    @property
    def moves(self):
        return self.decision.moves if self.decision else {}

    def position(self):
        return self.table.position(self.decision.seat if self.decision else None)

    def play(self, move):
        if move not in self.moves:
            raise ValueError(f"the model does not allow {move!r}")
        self._advance(move)

    def _advance(self, move):
        try:
            self.decision = self._flow.send(move)
        except StopIteration:
            self.decision = None
            self.result = result(self.table)


def play_game(table):
    while True:
        for player in table.players:
            yield from play_turn(table, player)
        if table.end_cause or table.round == table.options["max_rounds"]:
            break
        table.round += 1
    table.end_cause = table.end_cause or "round_limit"
    table.note(f"end: {table.end_cause}")
    final_scoring(table)


def play_turn(table, player):
    turn = table.turn = Turn(player)
    revenue = table.rules["revenue"]
    player.money += revenue["base"] + player.investors * revenue["per_investor"]

    owe_contract_if_idle(table, player)
    yield from plan(table, player)
    turn.planning = False
    if turn.arrived or (yield from move_crew(table, player)):
        yield from build_at_crew(table, player)
    while choice := (yield from ask(player, card_moves(table, player) | {"end turn": None})):
        yield from use_card(table, player, choice[1])


def owe_contract_if_idle(table, player):
    if table.filled_slots(player):
        return
    table.turn.owes_contract = True
    is_possible = bool(contract_moves(table, player))
    table.note("planning: compulsory contract" if is_possible else "planning: lines-only turn")
    table.turn.lines_only = not is_possible and not table.options["cards_before_purchase"]


def plan(table, player):
    was_due = owed_moves(table, player)
    while not table.turn.arrived:
        moves = purchase_moves(table, player, unused_actions(table.turn))
        if not owed_moves(table, player):
            moves |= card_moves(table, player) | {"end planning": ("end", None)}
        elif table.options["cards_before_purchase"]:
            table.note("owed contract: made possible by a card", not was_due)
            table.note("owed contract: after a free one", table.filled_slots(player))
            moves |= card_moves(table, player)
        action, item = yield from ask(player, moves)
        if action == "end":
            return
        if action == "use":
            yield from use_card(table, player, item)
        else:
            yield from take_action(table, player, action, item)


def take_action(table, player, action, item):
    table.turn.actions.append(action)
    table.note(f"planning: {action}")
    table.note("planning: three actions", len(table.turn.actions) == 3)
    yield from purchase(table, player, action, item)
