"""Everything on the table, the ways pieces move on it, and how a player is asked to choose."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from .board import Board

ENERGIES = ("coal", "gas", "nuclear", "oil")


class Decision(NamedTuple):
    seat: int
    moves: dict  # move name -> what it stands for


def ask(player, moves, *, even_if_forced=False):
    """Have the player choose a move, and return what it stands for."""
    assert moves, "a decision needs a move"
    if len(moves) == 1 and not even_if_forced:
        return next(iter(moves.values()))
    name = yield Decision(player.seat, moves)
    return moves[name]


def offer(player, moves, *, optional=False):
    """Like `ask`, but None if there is nothing to choose from or the player declines."""
    if not moves:
        return None
    return (yield from ask(player, {**moves, "decline": None} if optional else moves))


class Slot(NamedTuple):
    """One space of a contract."""

    contract: str
    place: int
    icon: str


def plant_moves(slots):
    return {f"plant {slot.contract}.{slot.place + 1}": slot for slot in slots}


def named(verb, things):
    return {f"{verb} {thing}": thing for thing in things}


@dataclass
class Player:
    seat: int
    money: int
    plants: int
    lines: int
    engineers: int
    investors: int = 0
    nuclear_board: int = 0
    substitutes: int = 0
    contracts: dict = field(default_factory=dict)
    completed: list = field(default_factory=list)
    certificates: list = field(default_factory=list)
    public_contracts: list = field(default_factory=list)
    tiles: dict = field(default_factory=lambda: dict.fromkeys(ENERGIES, 0))
    score: Counter = field(default_factory=Counter)

    def position(self):
        return {
            "money": self.money,
            "points": sum(self.score.values()),
            "plants": self.plants,
            "lines": self.lines,
            "investors": self.investors,
            "engineers": self.engineers,
            "nuclear_board": self.nuclear_board,
            "contracts": self.contracts,
            "completed": sorted(self.completed),
            "certificates": sorted(self.certificates),
            "public_contracts": sorted(self.public_contracts),
            "tiles": self.tiles,
            "substitutes": self.substitutes,
        }


@dataclass
class Turn:
    player: Player
    owes_contract: bool = False
    lines_only: bool = False  # for the whole turn, under cards_before_purchase=False
    planning: bool = True
    actions: list = field(default_factory=list)
    arrived: bool = False


class Table:
    """A table with the players' supplies on it and nothing dealt yet."""

    def __init__(self, components, options):
        self.rules = components
        self.options = options
        self.modules = set(options["modules"])
        self.board = Board(components, options["num_players"])
        self.seating = components["players"][str(options["num_players"])]
        self.cards = components["contracts"] | components["starting_contracts"]
        supply = components["supply"]
        start = [supply[key] for key in ("money", "plants", "lines", "engineers")]
        self.players = [
            Player(seat, *(each[seat] if isinstance(each, list) else each for each in start))
            for seat in range(options["num_players"])
        ]
        self.wildcards = supply["wildcards"] if "public_contracts" in self.modules else 0
        self.crew = self.board.start
        self.tiles, self.plants, self.lines = {}, {}, {}
        self.display, self.stack, self.removed = [], [], []
        self.public_display, self.public_stack = [], []
        self.certificates, self.sold_certificates = [], []
        self.round = 1
        self.turn = Turn(self.players[0])
        self.end_cause = None
        self.events = Counter()

    def note(self, event, happened=True):
        """Count an event, so that a run can show which rules it reached."""
        if happened:
            self.events[event] += 1

    def trigger_end(self, cause):
        self.note("end: both triggers", self.end_cause not in (None, cause))
        self.end_cause = self.end_cause or cause

    def kind(self, tile):
        return "ground" if tile in self.rules["new_grounds"] else tile

    def filled_slots(self, player, icon=None):
        """The player's contract spaces that hold a plant, under one icon or any."""
        return [
            Slot(contract, place, shown)
            for contract, row in player.contracts.items()
            for place, shown in enumerate(self.cards[contract]["icons"])
            if row[place] and icon in (None, shown)
        ]

    def matching_sites(self, player):
        icons = {slot.icon for slot in self.filled_slots(player)}
        if icons:
            icons |= {"ground", *self.rules["new_grounds"]}
        return {site for site, tile in self.tiles.items() if tile in icons}

    def plants_on(self, player, space):
        return self.plants[space][player.seat] if space in self.plants else 0

    def room_on(self, player, site):
        return self.rules["limits"]["plants_per_site"] - self.plants_on(player, site)

    def stand_plants(self, player, space, count):
        self.plants.setdefault(space, [0] * len(self.players))[player.seat] += count

    def take_plants(self, player, slot, count):
        """Take plants off a contract space, completing the contract if that empties it."""
        row = player.contracts[slot.contract]
        row[slot.place] -= count
        if not any(row):
            del player.contracts[slot.contract]
            player.completed.append(slot.contract)
            player.score["contracts"] += self.cards[slot.contract]["points"]
            player.money += self.rules["payouts"]["completion"]
            own_turn = player is self.turn.player
            self.note("contract: completed" if own_turn else "contract: completed out of turn")

    def build(self, player, slot, site, count=1):
        self.take_plants(player, slot, count)
        self.stand_plants(player, site, count)
        self.note("site: limit of plants reached", self.room_on(player, site) == 0)

    def fits_supply(self, player, contract):
        return len(self.cards[contract]["icons"]) <= player.plants

    def fill_contract(self, player, contract):
        size = len(self.cards[contract]["icons"])
        player.contracts[contract] = [1] * size
        player.plants -= size

    def take_contract(self, player, contract):
        self.fill_contract(player, contract)
        self.display.remove(contract)
        self.note("contract: taken with the stack empty", not self.stack)
        if self.stack:
            self.display.append(self.stack.pop(0))
            if not self.stack:
                self.trigger_end("last_contract")

    def open_links(self, player, *, sharing=False):
        """The empty links, and with `sharing` those that hold exactly one rival's line."""
        return [
            link
            for link in self.board.links
            if link not in self.lines
            or (sharing and len(self.lines[link]) == 1 and player.seat not in self.lines[link])
        ]

    def put_line(self, player, link):
        self.note("line: laid beside a rival's", link in self.lines)
        self.lines[link] = sorted([*self.lines.get(link, []), player.seat])

    def lift_line(self, player, link):
        self.lines[link].remove(player.seat)
        self.note("line: lifted from a shared link", self.lines[link])
        if not self.lines[link]:
            del self.lines[link]

    def lay_line(self, player, link):
        self.put_line(player, link)
        player.lines -= 1
        if player.lines == 0:
            self.trigger_end("last_line")

    def position(self, to_move):
        return {
            "round": self.round,
            "turn": self.turn.player.seat,
            "to_move": to_move,
            "end_cause": self.end_cause,
            "crew": self.crew,
            "tiles": self.tiles,
            "plants": self.plants,
            "lines": self.lines,
            "display": self.display,
            "stack": self.stack,
            "removed": sorted(self.removed),
            "certificates": self.certificates,
            "sold_certificates": sorted(self.sold_certificates),
            "public_display": sorted(self.public_display),
            "public_stack": self.public_stack,
            "wildcards": self.wildcards,
            "players": [player.position() for player in self.players],
        }
