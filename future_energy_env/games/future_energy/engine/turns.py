"""The order of play: revenue, the joint-build offer, and the end of turns, rounds and the game."""

from future_energy_env.core.kit import NOBODY, NONE, has, note, rule
from future_energy_env.games.future_energy.engine.contracts import contracts_within, trigger_end
from future_energy_env.games.future_energy.engine.records import Position, Rules
from future_energy_env.games.future_energy.engine.scoring import finish_game
from future_energy_env.games.future_energy.engine.terms import End, Event, Phase
from future_energy_env.games.future_energy.engine.tiles import build_at_crew, use_tile


@rule
def revenue(rules: Rules, state: Position, player: int) -> int:
    return rules.base_revenue + state.investors[player] * rules.investor_revenue


@rule
def begin_turn(rules: Rules, state: Position, player: int) -> None:
    """A player with no plant on a contract must buy one, or else may buy only lines."""
    state.turn = state.player = player
    state.phase = state.window = Phase.PLAN
    if player == 0:
        state.round += 1
        note(state, Event.ROUND, NOBODY, NOBODY, state.round, 0)
    if state.round == 1 and rules.given_tile[player] != NONE:
        use_tile(rules, state, rules.given_tile[player], NONE)
    income = revenue(rules, state, player)
    state.money[player] += income
    note(state, Event.REVENUE, player, NOBODY, 0, income)
    if state.contracts[player] == 0 and state.phase == Phase.PLAN:
        state.lines_only = contracts_within(rules, state, player, False) == 0
        state.phase = Phase.PLAN if state.lines_only else Phase.MUST_BUY


@rule
def end_turn(rules: Rules, state: Position) -> None:
    """A triggered end waits for the round's last turn."""
    state.plans_taken = 0
    state.lines_only = False
    following = state.turn + 1 if state.turn + 1 < rules.num_players else 0
    if following == 0 and state.round >= rules.max_rounds:
        trigger_end(state, End.ROUND_LIMIT)
    if following == 0 and state.end_cause != NONE:
        finish_game(rules, state)
    else:
        begin_turn(rules, state, following)


@rule
def close_turn(rules: Rules, state: Position) -> None:
    """The last chance to use public contracts, for a player who holds any."""
    state.player = state.turn
    state.phase = state.window = Phase.CLOSE
    state.built_tile = state.built_ground = state.built_icon = state.built_from = NONE
    state.passes = 0
    if state.public_hand[state.turn] == 0:
        end_turn(rules, state)


@rule
def can_join(rules: Rules, state: Position, player: int) -> bool:
    """Whether the player could accept the joint-build offer on the table."""
    return state.money[player] >= rules.joint_fee and has(state.icons[player], state.built_icon)


@rule
def offer_to_next(rules: Rules, state: Position) -> None:
    """Ask clockwise from the player who decided last."""
    asked = state.player
    while rules.joint_building:
        asked = asked + 1 if asked + 1 < rules.num_players else 0
        if asked == state.turn:
            break
        if can_join(rules, state, asked):
            state.player = asked
            state.phase = Phase.OFFER
            note(state, Event.OFFER, state.turn, asked, state.built_icon, 1)
            return
    close_turn(rules, state)


@rule
def join(rules: Rules, state: Position, slot: int) -> None:
    joiner = state.player
    state.money[joiner] -= rules.joint_fee
    state.money[state.turn] += rules.joint_fee
    note(state, Event.JOINT_BUILD, joiner, state.turn, state.crew, rules.joint_fee)
    build_at_crew(rules, state, joiner, slot)
    if state.wildcards:
        state.wildcards -= 1
        state.substitutes[joiner] += 1
