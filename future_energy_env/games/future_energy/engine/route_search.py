"""The cheapest routes for the crew, by Dijkstra's algorithm on whole sets of spaces at a time.

A route's `cost` packs four criteria into one integer, most important first: euros paid, euros paid
to rivals, nuclear passes spent, and links crossed. Each weight exceeds the largest possible sum of
the later ones.
"""

from enum import auto

from future_energy_env.compiled import (
    EVERYTHING,
    LANES,
    Code,
    Column,
    Ints,
    bit,
    column,
    is_subset,
    members,
    only_if,
    put_column,
    rule,
    scratch,
    smaller,
    where,
)
from future_energy_env.games.future_energy.engine.records import Position, Rules
from future_energy_env.games.future_energy.engine.terms import MAX_PASSES, MAX_SPACES
from future_energy_env.games.future_energy.engine.tolls import (
    Toll,
    exits_from,
    price_of,
    toll_without_own_line,
)

_PRICE_PLACE, _PASS_PLACE = 28, 6  # the bits of a cost where those two criteria begin
PER_EURO, PER_EURO_TO_RIVALS, PER_PASS, PER_LINK = 1 << _PRICE_PLACE, 1 << 8, 1 << _PASS_PLACE, 1
UNLIMITED = 1 << 32  # more euros than anyone has
UNREACHED = UNLIMITED * PER_EURO

# A search writes each space's cost to `distances`, which has a row for each number of passes spent.
_ROWS = MAX_PASSES + 1
DISTANCES_SIZE = _ROWS * LANES
_QUEUE_SIZE = 5 * _ROWS * MAX_SPACES + 1


class Ranking(Code):
    """How much a search works out. The fewer criteria and costs it needs, the faster it is."""

    REACH = auto()  # ranks by price and passes; writes costs only for spaces that can be crossed
    PRICE = auto()  # ranks by price and passes; writes costs for all spaces
    FULL = auto()  # ranks by all four criteria; writes costs as REACH does, and for the goals


@rule
def cost_of_paying(due: Toll, ranking: int) -> int:
    tie_breaks = due.rivals * due.to_each_rival * PER_EURO_TO_RIVALS + PER_LINK
    return price_of(due) * PER_EURO + (tie_breaks if ranking == Ranking.FULL else 0)


@rule
def cost_of_a_pass(ranking: int) -> int:
    return PER_PASS + (PER_LINK if ranking == Ranking.FULL else 0)


@rule
def passes_in(cost: int) -> int:
    return cost >> _PASS_PLACE & MAX_PASSES


@rule
def cost_with(distances: Ints, passes: int, space: int) -> int:
    """The cost of the space with exactly that many passes; UNREACHED if fewer do as well."""
    return distances[passes * LANES + space]


@rule
def least_price(distances: Ints, passes: int, space: int) -> int:
    """The cheapest toll to the space in euros, with at most that many passes, or UNLIMITED."""
    least = cost_with(distances, 0, space)
    for spent in range(1, _ROWS):
        least = min(least, cost_with(distances, min(spent, passes), space))
    return least >> _PRICE_PLACE


@rule
def least_prices(distances: Ints, passes: int) -> Column:
    """`least_price` for every space."""
    least = column(distances, 0, LANES)
    for spent in range(1, passes + 1):
        least = smaller(least, column(distances, spent * LANES, LANES))
    return least >> _PRICE_PLACE


@rule
def crossable_spaces(rules: Rules, state: Position) -> int:
    """The crew crosses only spaces without a tile, and none twice in a move."""
    return rules.open_spaces & ~(state.tiled | state.visited | bit(state.crew))


@rule
def _enqueue(costs: Ints, groups: Ints, size: int, cost: int, spaces: int, too_dear: int) -> int:
    """Add spaces to the priority queue, and return its new size.

    The queue has one set of spaces for each cost, sorted with the cheapest last.
    """
    if spaces == 0 or cost >= too_dear:
        return size
    place = size
    while place and costs[place - 1] < cost:
        place -= 1
    if place and costs[place - 1] == cost:
        groups[place - 1] |= spaces
        return size
    for entry in range(size, place, -1):
        costs[entry], groups[entry] = costs[entry - 1], groups[entry - 1]
    costs[place], groups[place] = cost, spaces
    return size + 1


@rule
def _search(
    rules: Rules,
    state: Position,
    player: int,
    distances: Ints,
    sources: int,
    goals: int,
    money: int,
    passes: int,
    ranking: int,
) -> int:
    """The spaces that can be reached from the sources with that money and those passes.

    It stops once all goals are reached. A route costs the same in both directions, so the sources
    may also be destinations.
    """
    over_own_line = cost_of_paying(Toll(0, 0, 0), ranking)
    over_no_line = cost_of_paying(toll_without_own_line(rules, 0), ranking)
    over_one_rival = cost_of_paying(toll_without_own_line(rules, 1), ranking)
    over_two_rivals = cost_of_paying(toll_without_own_line(rules, 2), ranking)
    settled = scratch(_ROWS)  # for each number of passes, the spaces whose cost is final
    for spent in range(passes + 1):
        put_column(distances, spent * LANES, UNREACHED, LANES)
        settled[spent] = 0
    crossable = crossable_spaces(rules, state) | sources | only_if(ranking == Ranking.FULL, goals)
    of_interest = ~state.tiled | goals | sources
    costs, groups = scratch(_QUEUE_SIZE), scratch(_QUEUE_SIZE)
    costs[0], groups[0], size, too_dear = 0, sources, 1, (money + 1) * PER_EURO
    while size:
        size -= 1
        cost = costs[size]
        spent = min(passes_in(cost), passes)
        rest = of_interest & ~settled[spent]
        row, spaces = spent * LANES, groups[size] & rest

        # Settle these spaces at this cost, and gather where their links lead.
        own_line = no_line = one_rival = two_rivals = 0
        waiting = spaces & crossable
        while waiting:
            for space in members(waiting):
                if ranking != Ranking.PRICE:
                    distances[row + space] = cost
                exits = exits_from(rules, state, player, space, EVERYTHING)
                own_line |= exits.own_line
                no_line |= exits.no_line
                one_rival |= exits.one_rival
                two_rivals |= exits.two_rivals
            # What own lines reach at no further cost need not go through the queue.
            joined = only_if(over_own_line == 0, own_line & rest & ~spaces)
            spaces |= joined
            waiting = joined & crossable
        if ranking == Ranking.PRICE:
            put_column(distances, row, where(spaces, cost, column(distances, row, LANES)), LANES)
        for allowed in range(passes + 1):
            settled[allowed] |= only_if(allowed >= spent, spaces)
        if is_subset(goals, settled[passes]):
            break

        rest &= ~spaces
        if over_one_rival == over_no_line:  # true of the printed tolls; one queue entry serves both
            no_line, one_rival = no_line | one_rival, 0
        size = _enqueue(costs, groups, size, cost + over_two_rivals, two_rivals & rest, too_dear)
        size = _enqueue(costs, groups, size, cost + over_one_rival, one_rival & rest, too_dear)
        size = _enqueue(costs, groups, size, cost + over_no_line, no_line & rest, too_dear)
        if spent < passes:
            tolled = (no_line | one_rival | two_rivals) & rest
            size = _enqueue(costs, groups, size, cost + cost_of_a_pass(ranking), tolled, too_dear)
        if over_own_line:
            size = _enqueue(costs, groups, size, cost + over_own_line, own_line & rest, too_dear)
    return settled[passes]


# Each of these calls `_search` twice, so that the usual case, no passes, gets its own faster code.


@rule
def search_reach(rules: Rules, state: Position, distances: Ints, sources: int, goals: int) -> int:
    """Search with the money and passes of the player whose turn it is.

    Afterwards `least_price` is valid for the sources and the crossable spaces.
    """
    player, money, passes = state.turn, state.money[state.turn], state.passes
    if passes == 0:
        return _search(rules, state, player, distances, sources, goals, money, 0, Ranking.REACH)
    return _search(rules, state, player, distances, sources, goals, money, passes, Ranking.REACH)


@rule
def search_best_routes(rules: Rules, state: Position, distances: Ints, destination: int) -> None:
    """Search back from the destination, so a space's cost is that of the rest of the route."""
    player, end, crew = state.turn, bit(destination), bit(state.crew)
    money = state.money[player]
    if state.passes == 0:
        _search(rules, state, player, distances, end, crew, money, 0, Ranking.FULL)
    else:
        _search(rules, state, player, distances, end, crew, money, state.passes, Ranking.FULL)


@rule
def search_from_crew(
    rules: Rules, state: Position, player: int, distances: Ints, goals: int, money: int, passes: int
) -> int:
    """The goals that the player could move the crew to. `least_price` then gives their tolls."""
    crew = bit(state.crew)
    if passes == 0:
        return goals & _search(
            rules, state, player, distances, crew, goals, money, 0, Ranking.PRICE
        )
    return goals & _search(
        rules, state, player, distances, crew, goals, money, passes, Ranking.PRICE
    )
