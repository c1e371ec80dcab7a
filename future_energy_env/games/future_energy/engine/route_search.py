"""Finding the cheapest ways over the board, by Dijkstra's method on whole sets of spaces.

A way's `cost` is one number that ranks it: by what is paid, then by what of that goes to rivals,
then by nuclear passes spent, then by links. Each weight exceeds all that the later ones add up to.
"""

from enum import auto

from future_energy_env.core.kit import (
    Code,
    Ints,
    bit,
    has,
    inlined,
    is_subset,
    members,
    only_if,
    rule,
    scratch,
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

# A search writes to an array `found`, with a row for each number of passes spent: the cost of
# each space, then the set of spaces that have one.
_ROW = MAX_SPACES + 1
FOUND_SIZE = (MAX_PASSES + 1) * _ROW
_QUEUE_SIZE = 5 * (MAX_PASSES + 1) * MAX_SPACES + 1


class Ranking(Code):
    PRICE = auto()  # and passes: enough to tell what is within reach, and quicker
    FULL = auto()


@inlined
def cost_of_paying(due: Toll, ranking: int) -> int:
    tie_breaks = due.rivals * due.to_each_rival * PER_EURO_TO_RIVALS + PER_LINK
    return price_of(due) * PER_EURO + (tie_breaks if ranking == Ranking.FULL else 0)


@inlined
def cost_of_a_pass(ranking: int) -> int:
    return PER_PASS + (PER_LINK if ranking == Ranking.FULL else 0)


@inlined
def passes_in(cost: int) -> int:
    return cost >> _PASS_PLACE & MAX_PASSES


@inlined
def reached_with(found: Ints, passes: int) -> int:
    """The spaces to which spending exactly that many passes is cheaper than spending fewer."""
    return found[passes * _ROW + MAX_SPACES]


@inlined
def cost_with(found: Ints, passes: int, space: int) -> int:
    """Meaningful only for a space in `reached_with`."""
    return found[passes * _ROW + space]


@inlined
def price_with(found: Ints, passes: int, space: int) -> int:
    return cost_with(found, passes, space) >> _PRICE_PLACE


@inlined
def least_price(found: Ints, passes: int, space: int) -> int:
    """What the way to the space costs in euros with at most that many passes, or UNLIMITED."""
    least = UNLIMITED
    for spent in range(passes + 1):
        # No branch, since whether a space was reached is hard to predict.
        saving = UNLIMITED - price_with(found, spent, space)
        least = min(least, UNLIMITED - only_if(has(reached_with(found, spent), space), saving))
    return least


@inlined
def crossable_spaces(rules: Rules, state: Position) -> int:
    """The crew crosses only spaces without a tile, and none twice in a move."""
    return rules.open_spaces & ~(state.tiled | state.visited | bit(state.crew))


@inlined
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
    crossable, too_dear = crossable_spaces(rules, state) | sources, (money + 1) * PER_EURO
    for spent in range(passes + 1):
        found[spent * _ROW + MAX_SPACES] = 0
    costs, groups = scratch(_QUEUE_SIZE), scratch(_QUEUE_SIZE)
    costs[0], groups[0], size = 0, sources, 1
    reached, of_interest = 0, ~state.tiled | goals
    while size:
        size -= 1
        cost, spaces = costs[size], groups[size]
        spent, settled = passes_in(cost), 0
        for fewer in range(spent + 1):
            settled |= reached_with(found, fewer)

        # Settle these spaces at this cost, and gather where their links lead.
        own_line = no_line = one_rival = two_rivals = 0
        spaces &= ~settled
        while spaces:
            settled |= spaces
            reached |= spaces
            found[spent * _ROW + MAX_SPACES] |= spaces
            for space in members(spaces):
                found[spent * _ROW + space] = cost
                onward = only_if(has(crossable, space), of_interest)
                ways = ways_from(rules, state, player, space, onward)
                own_line |= ways.own_line
                no_line |= ways.no_line
                one_rival |= ways.one_rival
                two_rivals |= ways.two_rivals
            # What own lines reach at no further cost need not go through the queue.
            spaces = own_line & ~settled if over_own_line == 0 else 0

        if is_subset(goals, reached):
            break
        size = _enqueue(costs, groups, size, cost + over_own_line, own_line & ~settled, too_dear)
        size = _enqueue(costs, groups, size, cost + over_no_line, no_line & ~settled, too_dear)
        size = _enqueue(costs, groups, size, cost + over_one_rival, one_rival & ~settled, too_dear)
        size = _enqueue(
            costs, groups, size, cost + over_two_rivals, two_rivals & ~settled, too_dear
        )
        if spent < passes:
            tolled = (no_line | one_rival | two_rivals) & ~settled
            size = _enqueue(costs, groups, size, cost + cost_of_a_pass(ranking), tolled, too_dear)
    return reached


@inlined
def search_prices(
    rules: Rules,
    state: Position,
    player: int,
    found: Ints,
    sources: int,
    goals: int,
    money: int,
    passes: int,
) -> int:
    """What is within reach, and for `least_price` at what price."""
    return _search(rules, state, player, found, sources, goals, money, passes, Ranking.PRICE)


@inlined
def search_best_routes(rules: Rules, state: Position, found: Ints, destination: int) -> None:
    """Backwards, so that each space's cost is that of the best route on from there."""
    player, end, crew = state.turn, bit(destination), bit(state.crew)
    _search(rules, state, player, found, end, crew, state.money[player], state.passes, Ranking.FULL)


@inlined
def search_from_crew(
    rules: Rules, state: Position, player: int, found: Ints, goals: int, money: int, passes: int
) -> int:
    """The goals that the player could move the crew to."""
    return goals & search_prices(rules, state, player, found, bit(state.crew), goals, money, passes)
