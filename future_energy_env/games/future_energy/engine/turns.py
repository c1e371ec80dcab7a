"""The order of play: revenue, the joint-build offer, and the end of turns, rounds and the game."""

from future_energy_env.compiled import NOBODY, NONE, has, next_seat, note, only_if, rule
from future_energy_env.games.future_energy.engine.contracts import trigger_end
from future_energy_env.games.future_energy.engine.planning import can_buy_owed_contract
from future_energy_env.games.future_energy.engine.records import Position, Rules
from future_energy_env.games.future_energy.engine.scoring import finish_game
from future_energy_env.games.future_energy.engine.terms import EndCause, EventKind, Phase
from future_energy_env.games.future_energy.engine.tiles import (
    build_at_crew,
    needs_a_build,
    use_tile,
)


@rule
def revenue(rules: Rules, state: Position, player: int) -> int:
    return rules.revenue.base + state.investors[player] * rules.revenue.per_investor


@rule
def begin_turn(rules: Rules, state: Position, player: int) -> None:
    """Collect revenue. A player with no plant on a contract must then buy one if they can."""
    state.turn = state.player = player
    state.phase = state.window = Phase.PLAN
    if player == 0:
        state.round += 1
        note(state, EventKind.ROUND, NOBODY, NOBODY, state.round, 0)
    if state.round == 1 and rules.given_tiles[player] != NONE and not needs_a_build(rules, player):
        use_tile(rules, state, rules.given_tiles[player], NONE)
    income = revenue(rules, state, player)
    state.money[player] += income
    note(state, EventKind.REVENUE, player, NOBODY, 0, income)
    if state.contracts[player] == 0 and state.phase == Phase.PLAN:
        state.owes_contract = True
        if can_buy_owed_contract(rules, state):
            state.phase = Phase.MUST_BUY


@rule
def end_turn(rules: Rules, state: Position) -> None:
    """Pass to the next player. Once the end is triggered, the round is still played out."""
    state.plans_taken = 0
    state.owes_contract = False
    following = next_seat(rules, state.turn)
    if following == 0 and state.round >= rules.max_rounds:
        trigger_end(state, EndCause.ROUND_LIMIT)
    if following == 0 and state.end_cause != NONE:
        finish_game(rules, state)
    else:
        begin_turn(rules, state, following)


@rule
def close_turn(rules: Rules, state: Position) -> None:
    """After building, a player who holds public contracts gets a last chance to use them."""
    state.player = state.turn
    state.phase = state.window = Phase.CLOSE
    state.built_tile = state.built_ground = state.built_icon = state.built_from = NONE
    state.passes = 0
    if state.public_hand[state.turn] == 0:
        end_turn(rules, state)


@rule
def icons_to_join_with(rules: Rules, state: Position, player: int) -> int:
    """The icons for which the player could join a build: it takes the fee and such a plant."""
    can_pay = state.money[player] >= rules.prices.joint_build
    return only_if(rules.joint_building & can_pay, state.icons[player])


@rule
def can_join(rules: Rules, state: Position, player: int) -> bool:
    """Whether the player could accept the joint-build offer on the table."""
    return has(icons_to_join_with(rules, state, player), state.built_icon)


@rule
def offer_to_next(rules: Rules, state: Position) -> None:
    """Offer the joint build to the next rival clockwise who could join, or else close the turn."""
    asked = next_seat(rules, state.player)
    while asked != state.turn:
        if can_join(rules, state, asked):
            state.player = asked
            state.phase = Phase.OFFER
            note(state, EventKind.OFFER, state.turn, asked, state.built_icon, 1)
            return
        asked = next_seat(rules, asked)
    close_turn(rules, state)


@rule
def join(rules: Rules, state: Position, slot: int) -> None:
    """Accept a joint build: pay the builder, build on that site, and take a wildcard."""
    joiner = state.player
    state.money[joiner] -= rules.prices.joint_build
    state.money[state.turn] += rules.prices.joint_build
    note(state, EventKind.JOINT_BUILD, joiner, state.turn, state.crew, rules.prices.joint_build)
    build_at_crew(rules, state, joiner, slot)
    if state.wildcards:
        state.wildcards -= 1
        state.substitutes[joiner] += 1
