"""What is legal in each phase, and what each action leads to.

Where nothing can be done, `decline` is the one legal action, which the engine plays itself.
"""

from future_energy_env.compiled import NOBODY, NONE, allow, allow_set, has, note, rule
from future_energy_env.games.future_energy.engine.contracts import allow_plants, contracts_for_sale
from future_energy_env.games.future_energy.engine.effects import (
    allow_effect,
    apply_effect,
    first_choice,
)
from future_energy_env.games.future_energy.engine.planning import (
    allow_purchases,
    is_purchase,
    is_purchase_due,
    open_plans,
    purchase,
)
from future_energy_env.games.future_energy.engine.public_contracts import (
    allow_payments,
    allow_uses,
    pay_for_public,
)
from future_energy_env.games.future_energy.engine.records import Position, Rules
from future_energy_env.games.future_energy.engine.routes import allow_moves, move_crew
from future_energy_env.games.future_energy.engine.scoring import certificates_held
from future_energy_env.games.future_energy.engine.terms import (
    CONTRACT_SPACES,
    Act,
    Effect,
    EventKind,
    Phase,
    fuels_paid,
    kind_of,
)
from future_energy_env.games.future_energy.engine.tiles import (
    arrive,
    begin_effect,
    build_at_crew,
    offer_effect,
    use_given_tile,
    use_tile,
)
from future_energy_env.games.future_energy.engine.turns import (
    close_turn,
    end_turn,
    join,
    offer_to_next,
)


@rule
def list_legal(rules: Rules, state: Position) -> bool:
    """Allow the legal actions. Returns whether to ask the player even if there is only one."""
    player, phase = state.player, state.phase
    if phase == Phase.PLAN:
        allow_purchases(rules, state, open_plans(state))
        allow_uses(rules, state)
        allow(state, Act.END_PLANNING)
    elif phase == Phase.MOVE:
        if not allow_moves(rules, state):
            allow(state, Act.DECLINE)
    elif phase == Phase.BUILD:
        allow_plants(rules, state, state.contracts[player], state.built_tile)
    elif phase == Phase.OFFER:
        allow_plants(rules, state, state.contracts[player], state.built_icon)
        allow(state, Act.DECLINE)
    elif phase == Phase.EFFECT:
        if not allow_effect(rules, state) or (state.optional and state.picked == NONE):
            allow(state, Act.DECLINE)
        # Skipping this choice would show that the player's certificates are all alike.
        return state.effect == Effect.SELL_CERTIFICATE and certificates_held(state, player) > 1
    elif phase == Phase.MUST_BUY:
        allow_set(state, Act.CONTRACT, contracts_for_sale(rules, state, player))
        if rules.cards_before_purchase:
            allow_uses(rules, state)
    elif phase == Phase.PAY:
        allow_payments(rules, state)
    else:
        allow_uses(rules, state)
        allow(state, Act.END_TURN)
    return False


@rule
def play_effect(rules: Rules, state: Position, action: int) -> bool:
    """One decision within an effect. Returns whether the effect needs more."""
    if action == Act.DECLINE:
        return False
    picked = first_choice(state, action)
    if picked != NONE:
        state.picked = picked
        return True
    apply_effect(rules, state, action)
    return state.amount > 0


@rule
def play_payment(rules: Rules, state: Position, fuels: int) -> bool:
    """Pay for the chosen public contract. Returns whether its effect needs decisions."""
    card = state.picked
    state.picked = NONE
    pay_for_public(rules, state, card, fuels)
    effect, amount = rules.public_contract_effect[card], rules.public_contract_amount[card]
    if effect == Effect.DOUBLE_OIL:
        return offer_effect(state, effect, amount)
    return begin_effect(state, effect, amount)


@rule
def play_build(rules: Rules, state: Position, slot: int) -> bool:
    """Build the chosen plant and use the tile. Returns whether the tile needs decisions."""
    state.built_from = slot // CONTRACT_SPACES
    state.built_icon = rules.contract_icons[state.built_from, slot % CONTRACT_SPACES]
    build_at_crew(rules, state, state.turn, slot)
    return use_tile(rules, state, state.built_tile, state.built_ground)


@rule
def finish_action(rules: Rules, state: Position) -> None:
    """Go on to building, to the joint-build offer, or back to the phase that was interrupted."""
    state.effect, state.amount, state.optional = NONE, 0, False
    if has(state.tiled, state.crew):
        arrive(state)
    elif state.window == Phase.BUILD:
        if not use_given_tile(rules, state):
            offer_to_next(rules, state)
    elif is_purchase_due(rules, state):
        state.phase = Phase.MUST_BUY
    else:
        state.phase = state.window


@rule
def play(rules: Rules, state: Position, action: int) -> None:
    phase = state.phase
    goes_on = True
    if action == Act.END_PLANNING:
        state.phase = Phase.MOVE
        state.passes = state.nuclear_board[state.turn]
    elif phase == Phase.MOVE and action != Act.DECLINE:
        move_crew(rules, state, action)
        goes_on = not has(state.tiled, state.crew)
    elif phase == Phase.MOVE:
        note(state, EventKind.CREW_STAYS, state.turn, NOBODY, state.crew, 1)
        close_turn(rules, state)
    elif phase == Phase.BUILD:
        goes_on = play_build(rules, state, action - Act.PLANT)
    elif phase == Phase.OFFER and action == Act.DECLINE:
        goes_on = False
    elif phase == Phase.OFFER:
        join(rules, state, action - Act.PLANT)
        close_turn(rules, state)
    elif action == Act.END_TURN:
        end_turn(rules, state)
    elif kind_of(action) == Act.USE:
        state.phase, state.picked = Phase.PAY, action - Act.USE
    elif phase == Phase.PAY:
        goes_on = play_payment(rules, state, fuels_paid(action))
    elif is_purchase(state, action):
        purchase(rules, state, action)
        goes_on = action == Act.TWO_LINES and begin_effect(state, Effect.BOUGHT_LINES, 2)
    else:
        goes_on = play_effect(rules, state, action)
    if not goes_on:
        finish_action(rules, state)
