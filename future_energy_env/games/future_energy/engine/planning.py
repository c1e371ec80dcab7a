"""Planning: buying lines, construction contracts and public contracts."""

from future_energy_env.core.kit import (
    NOBODY,
    allow,
    allow_set,
    bit,
    count,
    has,
    note,
    rule,
)
from future_energy_env.games.future_energy.engine.board import links_with_room, put_line
from future_energy_env.games.future_energy.engine.contracts import (
    contracts_within,
    display_place,
    take_from_display,
    trigger_end,
)
from future_energy_env.games.future_energy.engine.public_contracts import take_public
from future_energy_env.games.future_energy.engine.records import Position, Rules
from future_energy_env.games.future_energy.engine.terms import LINK_WORDS, Act, End, Event, Plan

ALL_PLANS = (1 << len(Plan)) - 1


@rule
def count_links_with_room(rules: Rules, state: Position, share: bool) -> int:
    total = 0
    for word in range(LINK_WORDS):
        total += count(links_with_room(rules, state, state.turn, word, share))
    return total


@rule
def allow_lines(rules: Rules, state: Position, share: bool) -> bool:
    found = 0
    for word in range(LINK_WORDS):
        links = links_with_room(rules, state, state.turn, word, share)
        allow_set(state, Act.LINE + 64 * word, links)
        found |= links
    return found != 0


@rule
def lay_line(rules: Rules, state: Position, link: int) -> None:
    """Place a line from the supply. The last one triggers the end."""
    put_line(rules, state, state.turn, link)
    state.line_supply[state.turn] -= 1
    if state.line_supply[state.turn] == 0:
        trigger_end(state, End.LAST_LINE)


@rule
def open_plans(state: Position) -> int:
    """The planning actions that an idle engineer could take."""
    is_idle = count(state.plans_taken) < state.engineers[state.turn]
    return ALL_PLANS & ~state.plans_taken if is_idle else 0


@rule
def allow_purchases(rules: Rules, state: Position, plans: int) -> bool:
    """Allow what these planning actions can buy. Returns whether there is anything."""
    player = state.turn
    money, lines = state.money[player], state.line_supply[player]
    found = False
    if has(plans, Plan.ONE_LINE) and money >= rules.one_line_price and lines >= 1:
        found = allow_lines(rules, state, False)
    if (
        has(plans, Plan.TWO_LINES)
        and money >= rules.two_lines_price
        and min(lines, count_links_with_room(rules, state, False)) >= 2
    ):
        allow(state, Act.TWO_LINES)
        found = True
    if has(plans, Plan.CONTRACT) and not state.lines_only:
        cards = contracts_within(rules, state, player, False)
        allow_set(state, Act.CONTRACT, cards)
        found |= cards != 0
        if rules.public_contracts and money >= rules.public_price:
            allow_set(state, Act.PUBLIC, state.public_display)
            found |= state.public_display != 0
            if state.public_stack_size:
                allow(state, Act.PUBLIC_STACK)
                found = True
    return found


@rule
def purchase_terms(rules: Rules, state: Position, action: int) -> tuple[int, int]:
    """The planning action that a purchase takes, and its price."""
    if action < Act.LIFT:
        return Plan.ONE_LINE, rules.one_line_price
    if action == Act.TWO_LINES:
        return Plan.TWO_LINES, rules.two_lines_price
    if action < Act.PLANT:
        return Plan.CONTRACT, rules.display_prices[display_place(state, action - Act.CONTRACT)]
    return Plan.CONTRACT, rules.public_price


@rule
def purchase(rules: Rules, state: Position, action: int) -> None:
    """Pay for a planning action and carry it out; the caller then has two lines laid."""
    player = state.turn
    plan, price = purchase_terms(rules, state, action)
    state.plans_taken |= bit(plan)
    state.money[player] -= price
    note(state, Event.PURCHASE, player, NOBODY, plan, price)
    if plan == Plan.ONE_LINE:
        lay_line(rules, state, action - Act.LINE)
    elif plan == Plan.CONTRACT and action < Act.PLANT:
        take_from_display(rules, state, player, action - Act.CONTRACT)
    elif plan == Plan.CONTRACT:
        take_public(state, action)
