"""Moving the crew: tolls, nuclear passes, and which routes are open.

A route's key orders it: least paid, least paid to rivals, fewest passes, fewest links.
"""

from future_energy_env.core.kit import (
    NOBODY,
    Ints,
    allow,
    allow_set,
    bit,
    has,
    inlined,
    members,
    note,
    rule,
    scratch,
)
from future_energy_env.games.future_energy.engine.board import sites_matching
from future_energy_env.games.future_energy.engine.records import Position, Rules
from future_energy_env.games.future_energy.engine.terms import (
    MAX_PASSES,
    MAX_PLAYERS,
    MAX_SPACES,
    Act,
    Event,
)

LINK_KEY, PASS_KEY, RIVAL_KEY, PAID_KEY = 1, 1 << 6, 1 << 8, 1 << 28
UNLIMITED = 1 << 32

# A search's result has a row for each number of passes spent: each space's key, then the set of
# spaces that have one.
_ROW = MAX_SPACES + 1
FOUND_SIZE = (MAX_PASSES + 1) * _ROW
_QUEUE_SIZE = 5 * (MAX_PASSES + 1) * MAX_SPACES + 1


@inlined
def reached_with(found: Ints, passes: int) -> int:
    return found[passes * _ROW + MAX_SPACES]


@inlined
def key_of(found: Ints, passes: int, space: int) -> int:
    return found[passes * _ROW + space]


@inlined
def passes_in(key: int) -> int:
    return (key // PASS_KEY) & MAX_PASSES


@inlined
def least_paid(found: Ints, passes: int, space: int) -> int:
    """What a search found the space to cost with at most that many passes, or UNLIMITED."""
    least = UNLIMITED
    for spent in range(passes + 1):
        # Masked rather than branched on: whether a space was reached is hard to predict.
        is_found = -has(reached_with(found, spent), space)
        paid = (key_of(found, spent, space) & is_found) // PAID_KEY
        least = min(least, paid | (UNLIMITED & ~is_found))
    return least


@rule
def toll_key(rules: Rules, state: Position, player: int, here: int, there: int) -> int:
    """What one link adds to a key when it is paid for."""
    if has(state.wired[player, here], there):
        return LINK_KEY
    owners = has(state.wired_once[here], there) + has(state.wired_twice[here], there)
    if owners == 0:
        return rules.bank_toll * PAID_KEY + LINK_KEY
    return owners * rules.rival_toll * (PAID_KEY + RIVAL_KEY) + LINK_KEY


@inlined
def toll(rules: Rules, state: Position, player: int, here: int, there: int) -> int:
    return toll_key(rules, state, player, here, there) // PAID_KEY


@inlined
def crossable_spaces(rules: Rules, state: Position) -> int:
    return rules.open_spaces & ~(state.tiled | state.visited | bit(state.crew))


@inlined
def _enqueue(keys: Ints, sets: Ints, size: int, key: int, spaces: int, limit: int) -> int:
    if spaces == 0 or key >= limit:
        return size
    for entry in range(size):
        if keys[entry] == key:
            sets[entry] |= spaces
            return size
    keys[size], sets[size] = key, spaces
    return size + 1


@rule
def search(
    rules: Rules,
    state: Position,
    player: int,
    sources: int,
    crossable: int,
    goals: int,
    budget: int,
    passes: int,
    break_ties: bool,
    found: Ints,
) -> int:
    """Dijkstra's search, settling a whole set of spaces at a time. Returns all that were reached.

    It stops once every goal is reached. Without `break_ties`, keys count only money and passes.
    """
    link = LINK_KEY if break_ties else 0
    rival = rules.rival_toll * (PAID_KEY + (RIVAL_KEY if break_ties else 0))
    limit = (budget + 1) * PAID_KEY
    for spent in range(passes + 1):
        found[spent * _ROW + MAX_SPACES] = 0
    keys, sets = scratch(_QUEUE_SIZE), scratch(_QUEUE_SIZE)
    keys[0], sets[0], size = 0, sources, 1
    crossable |= sources
    reached = 0
    while size and goals & ~reached:
        first = 0
        for entry in range(1, size):
            first = entry if keys[entry] < keys[first] else first
        key, waiting = keys[first], sets[first]
        size -= 1
        keys[first], sets[first] = keys[size], sets[size]

        spent = passes_in(key)
        known = 0
        for fewer in range(spent + 1):
            known |= reached_with(found, fewer)
        waiting &= ~known
        own = empty = single = double = 0
        while waiting:
            known |= waiting
            reached |= waiting
            found[spent * _ROW + MAX_SPACES] |= waiting
            for space in members(waiting):
                found[spent * _ROW + space] = key
                onward = -has(crossable, space) & ~state.wired[player, space]
                own |= -has(crossable, space) & state.wired[player, space]
                empty |= onward & rules.neighbours[space] & ~state.wired_once[space]
                single |= onward & state.wired_once[space] & ~state.wired_twice[space]
                double |= onward & state.wired_twice[space]
            # Own lines add nothing to a plain key, so what they reach is settled with it.
            waiting = 0 if break_ties else own & ~known

        key += link
        size = _enqueue(keys, sets, size, key, own & ~known, limit)
        size = _enqueue(keys, sets, size, key + rules.bank_toll * PAID_KEY, empty & ~known, limit)
        size = _enqueue(keys, sets, size, key + rival, single & ~known, limit)
        size = _enqueue(keys, sets, size, key + 2 * rival, double & ~known, limit)
        if spent < passes:
            tolled = (empty | single | double) & ~known
            size = _enqueue(keys, sets, size, key + PASS_KEY, tolled, limit)
    return reached


@rule
def allow_moves(rules: Rules, state: Position) -> bool:
    """Allow each destination, and each link after which one is still within reach."""
    player, crew, passes = state.turn, state.crew, state.passes
    money = state.money[player]
    crossable = crossable_spaces(rules, state)
    matching = sites_matching(state, state.icons[player])
    found = scratch(FOUND_SIZE)
    destinations = matching & search(
        rules, state, player, bit(crew), crossable, matching, money, passes, False, found
    )
    allow_set(state, Act.MOVE, destinations)
    if destinations == 0 or not rules.free_routes:
        return destinations != 0

    steps = rules.neighbours[crew] & (crossable | destinations)
    # With passes a step also needs the dearer ways on that spend fewer, so search to the end.
    goals = -1 if passes else steps
    search(rules, state, player, destinations, crossable, goals, money, passes, False, found)
    for space in members(steps):
        price = toll(rules, state, player, crew, space)
        if price + least_paid(found, passes, space) <= money:
            allow(state, Act.STEP + space)
        if passes and price and least_paid(found, passes - 1, space) <= money:
            allow(state, Act.PASS + space)
    return True


@rule
def cheapest_route(rules: Rules, state: Position, destination: int, route: Ints) -> tuple[int, int]:
    """Write the spaces after the crew's. Returns their number, and the places with a pass."""
    player, here = state.turn, state.crew
    crossable = crossable_spaces(rules, state)
    found = scratch(FOUND_SIZE)
    money = state.money[player]
    goal = bit(destination)
    search(rules, state, player, goal, crossable, bit(here), money, state.passes, True, found)
    passes = 0
    while not has(reached_with(found, passes), here):
        passes += 1

    # Equally good routes may have spent different numbers of passes so far; follow them all.
    unspent, length = bit(passes), 0
    while here != destination:
        for there in members(rules.neighbours[here] & (crossable | goal)):
            paid = toll_key(rules, state, player, here, there)
            onward = 0
            for left in members(unspent):
                for after in range(max(left - 1, 0), left + 1):
                    step = paid if after == left else PASS_KEY + LINK_KEY
                    if has(reached_with(found, after), there) and (
                        key_of(found, after, there) + step == key_of(found, left, here)
                    ):
                        onward |= bit(after)
            if onward:
                route[length], here, unspent = there, there, onward
                length += 1
                break

    by_pass = 0
    for _ in range(passes):
        dearest, dearest_key, here = 0, 0, state.crew
        for place in range(length):
            key = toll_key(rules, state, player, here, route[place])
            if key > dearest_key and not has(by_pass, place):
                dearest, dearest_key = place, key
            here = route[place]
        by_pass |= bit(dearest)
    return length, by_pass


@rule
def tolls_along(
    rules: Rules, state: Position, route: Ints, length: int, by_pass: int, owed: Ints
) -> None:
    """Write what each seat is owed for the route and, after them, what the bank is."""
    for payee in range(MAX_PLAYERS + 1):
        owed[payee] = 0
    here = state.crew
    for place in range(length):
        there = route[place]
        if not (has(by_pass, place) or has(state.wired[state.turn, here], there)):
            owed[MAX_PLAYERS] += 0 if has(state.wired_once[here], there) else rules.bank_toll
            for owner in range(MAX_PLAYERS):
                owed[owner] += rules.rival_toll * has(state.wired[owner, here], there)
        here = there


PAYEES = MAX_PLAYERS + 1


@rule
def plan_route(rules: Rules, state: Position, action: int, route: Ints) -> tuple[int, int]:
    """The route of a move, a step or a pass, in the form that `cheapest_route` gives."""
    if action < Act.STEP:
        return cheapest_route(rules, state, action - Act.MOVE, route)
    by_pass = action >= Act.PASS
    route[0] = action - (Act.PASS if by_pass else Act.STEP)
    return 1, int(by_pass)


@rule
def move_crew(rules: Rules, state: Position, action: int) -> None:
    route, owed = scratch(MAX_SPACES), scratch(PAYEES)
    length, by_pass = plan_route(rules, state, action, route)
    tolls_along(rules, state, route, length, by_pass, owed)
    player = state.turn
    for payee in range(PAYEES):
        if owed[payee]:
            state.money[player] -= owed[payee]
            if payee < MAX_PLAYERS:
                state.money[payee] += owed[payee]
            note(
                state, Event.TOLL, player, payee if payee < MAX_PLAYERS else NOBODY, 0, owed[payee]
            )
    for place in members(by_pass):
        state.passes -= 1
        note(state, Event.PASS_SPENT, player, NOBODY, route[place], 1)
    state.visited |= bit(state.crew)
    state.crew = route[length - 1]
