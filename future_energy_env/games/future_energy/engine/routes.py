"""Moving the crew: where it may go, by which route, and paying for that."""

from future_energy_env.compiled import (
    EVERYTHING,
    NOBODY,
    Ints,
    allow_set,
    bit,
    has,
    members,
    note,
    only_if,
    rule,
    scratch,
)
from future_energy_env.games.future_energy.engine.board import matching_sites
from future_energy_env.games.future_energy.engine.records import Position, Rules
from future_energy_env.games.future_energy.engine.route_search import (
    DISTANCES_SIZE,
    UNREACHED,
    Ranking,
    cost_of_a_pass,
    cost_of_paying,
    cost_with,
    crossable_spaces,
    least_price,
    search_best_routes,
    search_reach,
)
from future_energy_env.games.future_energy.engine.terms import (
    MAX_PLAYERS,
    MAX_SPACES,
    Act,
    EventKind,
    Phase,
    kind_of,
)
from future_energy_env.games.future_energy.engine.tolls import price_of, toll

BANK = MAX_PLAYERS  # the bank's index among the payees, after the seats
PAYEES = MAX_PLAYERS + 1


@rule
def passes_of(state: Position, player: int) -> int:
    """The player's nuclear passes: those left in the current move, or else those for their next."""
    is_moving = state.phase == Phase.MOVE and state.turn == player
    return state.passes if is_moving else state.nuclear_board[player]


@rule
def allow_steps(rules: Rules, state: Position, destinations: int, distances: Ints) -> None:
    """Allow crossing one link, by toll or by pass, if a destination stays affordable."""
    player, money, passes = state.turn, state.money[state.turn], state.passes
    steps = rules.neighbours[state.crew] & (crossable_spaces(rules, state) | destinations)
    # With passes, dearer routes that spend fewer of them matter too, so the search must not stop.
    search_reach(rules, state, distances, destinations, EVERYTHING if passes else steps)
    by_paying = by_pass = 0
    for space in members(steps):
        price = price_of(toll(rules, state, player, state.crew, space))
        by_paying |= only_if(price + least_price(distances, passes, space) <= money, bit(space))
        if passes and price and least_price(distances, passes - 1, space) <= money:
            by_pass |= bit(space)
    allow_set(state, Act.STEP, by_paying)
    allow_set(state, Act.PASS, by_pass)


@rule
def allow_moves(rules: Rules, state: Position) -> bool:
    """Allow each matching tile that the player can afford to reach. False if there is none."""
    matching, distances = matching_sites(state, state.turn), scratch(DISTANCES_SIZE)
    destinations = matching & search_reach(rules, state, distances, bit(state.crew), matching)
    allow_set(state, Act.MOVE, destinations)
    if destinations and rules.free_routes:
        allow_steps(rules, state, destinations, distances)
    return destinations != 0


@rule
def cost_of_link(rules: Rules, state: Position, here: int, there: int) -> int:
    return cost_of_paying(toll(rules, state, state.turn, here, there), Ranking.FULL)


@rule
def passes_needed_after(distances: Ints, here: int, there: int, link_cost: int, needed: int) -> int:
    """How many passes the rest of a best route may spend after this link, as a set of numbers.

    It is empty if the link is on no best route. Equally good routes may spend their passes on
    different links, which is why `needed`, the passes before the link, is a set too.
    """
    onward = 0
    for before in members(needed):
        for after in range(max(before - 1, 0), before + 1):
            step = link_cost if after == before else cost_of_a_pass(Ranking.FULL)
            is_best = step + cost_with(distances, after, there) == cost_with(
                distances, before, here
            )
            onward |= only_if(is_best, bit(after))
    return onward


@rule
def dearest_links(rules: Rules, state: Position, route: Ints, length: int, links: int) -> int:
    """Where to spend passes: the set of the route's dearest steps, the earliest on ties."""
    chosen = 0
    for _ in range(links):
        dearest, most, here = 0, 0, state.crew
        for place in range(length):
            cost = cost_of_link(rules, state, here, route[place])
            if cost > most and not has(chosen, place):
                dearest, most = place, cost
            here = route[place]
        chosen |= bit(dearest)
    return chosen


@rule
def cheapest_route(rules: Rules, state: Position, destination: int, route: Ints) -> tuple[int, int]:
    """Write the route's spaces, without the crew's.

    Returns its length and the steps that use a pass.

    Of equally good routes, it takes the one that turns to the lower-numbered space first.
    """
    here, distances = state.crew, scratch(DISTANCES_SIZE)
    search_best_routes(rules, state, distances, destination)
    passes = 0
    while cost_with(distances, passes, here) == UNREACHED:
        passes += 1

    enterable = crossable_spaces(rules, state) | bit(destination)
    needed, length = bit(passes), 0
    while here != destination:
        for there in members(rules.neighbours[here] & enterable):
            link_cost = cost_of_link(rules, state, here, there)
            onward = passes_needed_after(distances, here, there, link_cost, needed)
            if onward:
                route[length], here, needed = there, there, onward
                length += 1
                break
    return length, dearest_links(rules, state, route, length, passes)


@rule
def plan_route(rules: Rules, state: Position, action: int, route: Ints) -> tuple[int, int]:
    """The route of a move, a step or a pass, in the form that `cheapest_route` gives."""
    kind = kind_of(action)
    if kind == Act.MOVE:
        return cheapest_route(rules, state, action - kind, route)
    route[0] = action - kind
    return 1, bit(0) if kind == Act.PASS else 0


@rule
def tolls_along(
    rules: Rules, state: Position, route: Ints, length: int, by_pass: int, owed: Ints
) -> None:
    """Write what each payee is owed for the route. Nobody is paid for a link crossed by pass."""
    for payee in range(PAYEES):
        owed[payee] = 0
    here = state.crew
    for place in range(length):
        there = route[place]
        if not has(by_pass, place):
            due = toll(rules, state, state.turn, here, there)
            owed[BANK] += due.to_bank
            for owner in range(MAX_PLAYERS):
                owed[owner] += only_if(has(state.wired[owner, here], there), due.to_each_rival)
        here = there


@rule
def move_crew(rules: Rules, state: Position, action: int) -> None:
    """Move the crew along the action's route, paying tolls and spending passes."""
    route, owed = scratch(MAX_SPACES), scratch(PAYEES)
    length, by_pass = plan_route(rules, state, action, route)
    tolls_along(rules, state, route, length, by_pass, owed)
    player = state.turn
    for payee in range(PAYEES):
        if owed[payee]:
            state.money[player] -= owed[payee]
            if payee != BANK:
                state.money[payee] += owed[payee]
            note(state, EventKind.TOLL, player, NOBODY if payee == BANK else payee, 0, owed[payee])
    for place in members(by_pass):
        state.passes -= 1
        note(state, EventKind.PASS_SPENT, player, NOBODY, route[place], 1)
    state.visited |= bit(state.crew)
    state.crew = route[length - 1]
