"""Finding the cheapest ways over the board, by Dijkstra's method on whole sets of spaces.

A way's `cost` is one number that ranks it: by what is paid, then by what of that goes to rivals,
then by nuclear passes spent, then by links. Each weight exceeds all that the later ones add up to.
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
    price_of,
    toll_without_own_line,
    ways_from,
)

_PRICE_PLACE, _PASS_PLACE = 28, 6  # where those parts begin among a cost's bits
PER_EURO, PER_EURO_TO_RIVALS, PER_PASS, PER_LINK = 1 << _PRICE_PLACE, 1 << 8, 1 << _PASS_PLACE, 1
UNLIMITED = 1 << 32  # more euros than anyone has
UNREACHED = UNLIMITED * PER_EURO

# A search writes each space's cost to an array `found`, with a row for each number of passes spent.
_ROWS = MAX_PASSES + 1
FOUND_SIZE = _ROWS * LANES
_QUEUE_SIZE = 5 * _ROWS * MAX_SPACES + 1


class Ranking(Code):
    REACH = auto()  # by price and passes, with no cost noted for the tiles where ways end
    PRICE = auto()  # by price and passes
    FULL = auto()  # with costs noted as for REACH, and for the goals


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
def cost_with(found: Ints, passes: int, space: int) -> int:
    """UNREACHED, unless spending exactly that many passes is cheaper than spending fewer."""
    return found[passes * LANES + space]


@rule
def least_price(found: Ints, passes: int, space: int) -> int:
    """What the way to the space costs in euros with at most that many passes, or UNLIMITED."""
    least = cost_with(found, 0, space)
    for spent in range(1, _ROWS):
        least = min(least, cost_with(found, min(spent, passes), space))
    return least >> _PRICE_PLACE


@rule
def least_prices(found: Ints, passes: int) -> Column:
    """`least_price` for every space."""
    least = column(found, 0, LANES)
    for spent in range(1, passes + 1):
        least = smaller(least, column(found, spent * LANES, LANES))
    return least >> _PRICE_PLACE


@rule
def crossable_spaces(rules: Rules, state: Position) -> int:
    """The crew crosses only spaces without a tile, and none twice in a move."""
    return rules.open_spaces & ~(state.tiled | state.visited | bit(state.crew))


@rule
def _enqueue(costs: Ints, groups: Ints, size: int, cost: int, spaces: int, too_dear: int) -> int:
    """The queue has one group of spaces for each cost, the cheapest last. Returns its new size."""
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
    found: Ints,
    sources: int,
    goals: int,
    money: int,
    passes: int,
    ranking: int,
) -> int:
    """The spaces that the money and passes reach from the sources. It stops once all goals are.

    A way costs the same in both directions, so the sources may as well be where it ends.
    """
    over_own_line = cost_of_paying(Toll(0, 0, 0), ranking)
    over_no_line = cost_of_paying(toll_without_own_line(rules, 0), ranking)
    over_one_rival = cost_of_paying(toll_without_own_line(rules, 1), ranking)
    over_two_rivals = cost_of_paying(toll_without_own_line(rules, 2), ranking)
    settled = scratch(_ROWS)  # with at most that many passes
    for spent in range(passes + 1):
        put_column(found, spent * LANES, UNREACHED, LANES)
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
                    found[row + space] = cost
                ways = ways_from(rules, state, player, space, EVERYTHING)
                own_line |= ways.own_line
                no_line |= ways.no_line
                one_rival |= ways.one_rival
                two_rivals |= ways.two_rivals
            # What own lines reach at no further cost need not go through the queue.
            joined = only_if(over_own_line == 0, own_line & rest & ~spaces)
            spaces |= joined
            waiting = joined & crossable
        if ranking == Ranking.PRICE:
            put_column(found, row, where(spaces, cost, column(found, row, LANES)), LANES)
        for allowed in range(passes + 1):
            settled[allowed] |= only_if(allowed >= spent, spaces)
        if is_subset(goals, settled[passes]):
            break

        rest &= ~spaces
        if over_one_rival == over_no_line:  # as by the printed tolls; one entry then does for both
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


# Each of these compiles the usual case, without passes, apart: that makes it much quicker.


@rule
def search_reach(rules: Rules, state: Position, found: Ints, sources: int, goals: int) -> int:
    """For the player to move. `least_price` then knows the sources and the crossable spaces."""
    player, money, passes = state.turn, state.money[state.turn], state.passes
    if passes == 0:
        return _search(rules, state, player, found, sources, goals, money, 0, Ranking.REACH)
    return _search(rules, state, player, found, sources, goals, money, passes, Ranking.REACH)


@rule
def search_best_routes(rules: Rules, state: Position, found: Ints, destination: int) -> None:
    """Backwards, so that each space's cost is that of the best route on from there."""
    player, end, crew = state.turn, bit(destination), bit(state.crew)
    money = state.money[player]
    if state.passes == 0:
        _search(rules, state, player, found, end, crew, money, 0, Ranking.FULL)
    else:
        _search(rules, state, player, found, end, crew, money, state.passes, Ranking.FULL)


@rule
def search_from_crew(
    rules: Rules, state: Position, player: int, found: Ints, goals: int, money: int, passes: int
) -> int:
    """The goals that the player could move the crew to, and for `least_price` at what price."""
    crew = bit(state.crew)
    if passes == 0:
        return goals & _search(rules, state, player, found, crew, goals, money, 0, Ranking.PRICE)
    return goals & _search(rules, state, player, found, crew, goals, money, passes, Ranking.PRICE)
