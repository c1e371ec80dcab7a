"""Planning: buying lines, construction contracts and public contracts."""

from future_energy_env.compiled import (
    NOBODY,
    all_below,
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
    contracts_for_sale,
    display_place,
    take_from_display,
    trigger_end,
)
from future_energy_env.games.future_energy.engine.public_contracts import take_public
from future_energy_env.games.future_energy.engine.records import Position, Rules
from future_energy_env.games.future_energy.engine.terms import (
    LINK_WORDS,
    Act,
    Effect,
    EndCause,
    EventKind,
    Phase,
    Placement,
    PlanningAction,
    kind_of,
    link_at,
)

ALL_PLANS = all_below(len(PlanningAction))


@rule
def count_links_with_room(rules: Rules, state: Position, room: int) -> int:
    total = 0
    for word in range(LINK_WORDS):
        total += count(links_with_room(rules, state, state.turn, word, room))
    return total


@rule
def allow_lines(rules: Rules, state: Position, room: int) -> bool:
    found = 0
    for word in range(LINK_WORDS):
        links = links_with_room(rules, state, state.turn, word, room)
        allow_set(state, Act.LINE + link_at(word, 0), links)
        found |= links
    return found != 0


@rule
def lay_line(rules: Rules, state: Position, link: int) -> None:
    """Place a line from the supply. The last one triggers the end."""
    put_line(rules, state, state.turn, link)
    state.line_supply[state.turn] -= 1
    if state.line_supply[state.turn] == 0:
        trigger_end(state, EndCause.LAST_LINE)


@rule
def idle_engineers(state: Position) -> int:
    return state.engineers[state.turn] - count(state.plans_taken)


@rule
def open_plans(state: Position) -> int:
    """The planning actions still available: each engineer takes one, and none is taken twice."""
    return ALL_PLANS & ~state.plans_taken if idle_engineers(state) > 0 else 0


@rule
def can_buy_owed_contract(rules: Rules, state: Position) -> bool:
    """Whether the player owes a contract and has the engineer, money and plants to buy one."""
    if not state.owes_contract or idle_engineers(state) <= 0:
        return False
    return contracts_for_sale(rules, state, state.turn) != 0


@rule
def is_purchase_due(rules: Rules, state: Position) -> bool:
    """Whether the owed contract must be bought now, after a public contract has made it possible.

    Without the option `cards_before_purchase`, that is decided only once, as the turn begins.
    """
    is_planning = rules.cards_before_purchase and state.window == Phase.PLAN
    return is_planning and can_buy_owed_contract(rules, state)


@rule
def is_lines_only(state: Position) -> bool:
    """A player who owes a contract but cannot buy one may buy only lines."""
    return state.owes_contract and state.phase != Phase.MUST_BUY


@rule
def allow_purchases(rules: Rules, state: Position, plans: int) -> bool:
    """Allow what these planning actions can buy. Returns whether there is anything."""
    player = state.turn
    money, lines = state.money[player], state.line_supply[player]
    found = False
    if has(plans, PlanningAction.ONE_LINE) and money >= rules.prices.one_line and lines >= 1:
        found = allow_lines(rules, state, Placement.EMPTY_LINK)
    if (
        has(plans, PlanningAction.TWO_LINES)
        and money >= rules.prices.two_lines
        and min(lines, count_links_with_room(rules, state, Placement.EMPTY_LINK)) >= 2
    ):
        allow(state, Act.TWO_LINES)
        found = True
    if has(plans, PlanningAction.CONTRACT) and not state.owes_contract:
        cards = contracts_for_sale(rules, state, player)
        allow_set(state, Act.CONTRACT, cards)
        found |= cards != 0
        if rules.public_contracts and money >= rules.prices.public_contract:
            allow_set(state, Act.PUBLIC, state.public_display)
            found |= state.public_display != 0
            if state.public_stack_size:
                allow(state, Act.PUBLIC_STACK)
                found = True
    return found


@rule
def is_purchase(state: Position, action: int) -> bool:
    """Whether the action is a purchase, as opposed to a free effect or a line already paid for."""
    if state.phase == Phase.EFFECT and state.effect != Effect.REPEAT_ACTION:
        return False
    kind = kind_of(action)
    is_card = kind == Act.CONTRACT or kind == Act.PUBLIC or kind == Act.PUBLIC_STACK
    return is_card or kind == Act.LINE or kind == Act.TWO_LINES


@rule
def plan_of(action: int) -> int:
    """The planning action that a purchase takes."""
    kind = kind_of(action)
    if kind == Act.LINE:
        return PlanningAction.ONE_LINE
    return PlanningAction.TWO_LINES if kind == Act.TWO_LINES else PlanningAction.CONTRACT


@rule
def purchase_price(rules: Rules, state: Position, action: int) -> int:
    kind = kind_of(action)
    if kind == Act.LINE:
        return rules.prices.one_line
    if kind == Act.TWO_LINES:
        return rules.prices.two_lines
    if kind == Act.CONTRACT:
        return rules.prices.display[display_place(state, action - Act.CONTRACT)]
    return rules.prices.public_contract


@rule
def purchase(rules: Rules, state: Position, action: int) -> None:
    """Pay for a planning action and carry it out. Two lines are laid afterwards, as an effect."""
    player, kind = state.turn, kind_of(action)
    plan, price = plan_of(action), purchase_price(rules, state, action)
    state.plans_taken |= bit(plan)
    state.money[player] -= price
    note(state, EventKind.PURCHASE, player, NOBODY, plan, price)
    if kind == Act.LINE:
        lay_line(rules, state, action - Act.LINE)
    elif kind == Act.CONTRACT:
        state.owes_contract = False
        take_from_display(rules, state, player, action - Act.CONTRACT)
    elif kind == Act.PUBLIC or kind == Act.PUBLIC_STACK:
        take_public(state, action)
