"""Moving the crew. Routes are found by trying every link, paid and by pass, from every route."""

from collections import deque
from typing import NamedTuple

from .table import ask


class Route(NamedTuple):
    """The fields stand in the order in which routes are ranked, so the least is the cheapest."""

    paid: int
    to_rivals: int
    passes: int
    links: int
    spaces: tuple  # space numbers, the origin first
    passed: tuple  # which links, counted from 0, were crossed by pass


def toll(table, player, link):
    """What crossing the link costs, as the amount for the bank and the amount for each seat."""
    owners = table.lines.get(link)
    if not owners:
        return table.rules["tolls"]["bank"], {}
    if player.seat in owners:
        return 0, {}
    return 0, dict.fromkeys(owners, table.rules["tolls"]["rival"])


class Trip:
    """One move of the crew, with the means that the player has when it sets off."""

    def __init__(self, table, player):
        board = table.board
        matching = table.matching_sites(player)
        self.money = player.money
        self.passes = player.nuclear_board
        self.goals = {board.numbers[site] for site in matching}
        self.outset = Route(0, 0, 0, 0, (board.numbers[table.crew],), ())
        self.exits = {}
        for space, neighbours in board.neighbours.items():
            if space not in table.tiles:
                exits = self.exits[board.numbers[space]] = []
                for neighbour, link in neighbours.items():
                    if neighbour in matching or neighbour not in table.tiles:
                        bank, shares = toll(table, player, link)
                        rivals = sum(shares.values())
                        exits.append((board.numbers[neighbour], bank + rivals, rivals))

    def is_complete(self, route):
        return route.spaces[-1] in self.goals

    def extensions(self, route):
        """Every way of crossing one more link."""
        paid, to_rivals, passes, links, spaces, passed = route
        for space, cost, rivals in self.exits[spaces[-1]]:
            if space not in spaces:
                onward = (*spaces, space)
                if paid + cost <= self.money:
                    yield Route(paid + cost, to_rivals + rivals, passes, links + 1, onward, passed)
                if cost and passes < self.passes:
                    yield Route(paid, to_rivals, passes + 1, links + 1, onward, (*passed, links))

    def all_routes(self, route):
        """Every route that begins with this one, complete or not. There can be many millions."""
        yield route
        if not self.is_complete(route):
            for longer in self.extensions(route):
                yield from self.all_routes(longer)

    def completions(self, route):
        """The complete routes, dropping any beaten by one to the same space with as many passes.

        That loses no cheapest route: whatever follows the beaten route can follow the better one,
        and should that visit a space twice, cutting out the loop makes it better still.
        """
        best = {}
        waiting = deque([route])
        while waiting:
            route = waiting.popleft()
            if self.is_complete(route):
                yield route
                continue
            for longer in self.extensions(route):
                reached = longer.spaces[-1], longer.passes
                if reached not in best or longer < best[reached]:
                    best[reached] = longer
                    waiting.append(longer)


def cheapest_by_destination(routes):
    return {route.spaces[-1]: route for route in sorted(routes, reverse=True)}


def crew_moves(table, trip, walked):
    names = table.board.names
    cheapest = cheapest_by_destination(trip.completions(walked))
    moves = {f"move {names[goal]}": route for goal, route in cheapest.items()}
    if table.options["routes"] == "free":
        for longer in trip.extensions(walked):
            if any(trip.completions(longer)):
                verb = "pass" if longer.passes > walked.passes else "step"
                moves[f"{verb} {names[longer.spaces[-1]]}"] = longer
            else:
                table.note("move: a dead end is withheld")
    return moves


def cross(table, player, space, *, by_pass):
    link = table.board.neighbours[table.crew][space]
    owners = table.lines.get(link, [])
    table.crew = space
    table.note("move: across the start", space == table.board.start)
    if by_pass:
        table.note(f"pass: on a link with {len(owners)} lines")
        return
    bank, shares = toll(table, player, link)
    player.money -= bank + sum(shares.values())
    for seat, share in shares.items():
        table.players[seat].money += share
    own = int(player.seat in owners)
    table.note(f"toll: {own} own and {len(owners) - own} rival lines")


def move_crew(table, player):
    """Move the crew onto a matching tile, and say whether that was possible."""
    trip = Trip(table, player)
    walked = trip.outset
    if not any(trip.completions(walked)):
        table.note("move: none, out of reach" if trip.goals else "move: none, nothing matches")
        return False
    while not trip.is_complete(walked):
        route = yield from ask(player, crew_moves(table, trip, walked))
        for leg in range(walked.links, route.links):
            space = table.board.names[route.spaces[leg + 1]]
            cross(table, player, space, by_pass=leg in route.passed)
        table.note("move: destination in mid-walk", 0 < walked.links < route.links - 1)
        walked = route
    table.note("move: six links or more", walked.links >= 6)
    table.note("move: with the last money", walked.paid and not player.money)
    table.note("pass: two in one move", walked.passes >= 2)
    return True
