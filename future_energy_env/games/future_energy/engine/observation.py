"""Writing a seat's observation: the entry point, and the `player` and `global` blocks.

`features.py` names the blocks and their columns.
"""

from future_energy_env.compiled import (
    NONE,
    Floats,
    centred,
    copy_blank,
    count,
    has,
    largest,
    rule,
    scratch,
    seat_from,
    squash,
    squash_count,
    where,
)
from future_energy_env.games.future_energy.engine import features as at
from future_energy_env.games.future_energy.engine.contracts import stack_size
from future_energy_env.games.future_energy.engine.features import (
    CardFeature,
    GlobalFeature,
    PlayerFeature,
    PublicFeature,
)
from future_energy_env.games.future_energy.engine.observed_board import (
    cheapness_of_spaces,
    nearness_to_new_region,
    observe_links,
    observe_regions,
    observe_sites,
    picked_sites,
)
from future_energy_env.games.future_energy.engine.observed_cards import (
    observe_cards,
    observe_displays,
)
from future_energy_env.games.future_energy.engine.planning import idle_engineers, is_lines_only
from future_energy_env.games.future_energy.engine.records import Position, Rules
from future_energy_env.games.future_energy.engine.scoring import certificates_held, public_score
from future_energy_env.games.future_energy.engine.terms import (
    CERTIFICATE_VALUES,
    CONTRACT_SPACES,
    MAX_PLAYERS,
    NUM_FUELS,
    Effect,
    Phase,
    PlanningAction,
    Tile,
)


@rule
def observe_players(rules: Rules, state: Position, observer: int, out: Floats) -> None:
    standing, total = scratch(MAX_PLAYERS), 0
    for player in range(rules.num_players):
        standing[player] = public_score(rules, state, player)
        total += standing[player]
    for player in range(rules.num_players):
        row = at.PLAYERS + seat_from(rules, observer, player) * at.PLAYER_WIDTH
        lead = standing[player] - total / rules.num_players
        out[row + PlayerFeature.SEATED] = 1
        out[row + PlayerFeature.HAS_TURN] = player == state.turn
        out[row + PlayerFeature.TO_MOVE] = player == state.player
        out[row + PlayerFeature.TURN_ORDER] = player / (rules.num_players - 1)
        out[row + PlayerFeature.MONEY] = squash_count(state.money[player], 5)
        out[row + PlayerFeature.POINTS] = squash(max(state.points[player], 0), 30)
        out[row + PlayerFeature.STANDING] = squash(max(standing[player], 0), 50)
        out[row + PlayerFeature.LEAD] = centred(lead, 10)
        out[row + PlayerFeature.PLANTS] = squash_count(state.plant_supply[player], 6)
        out[row + PlayerFeature.LINES] = squash_count(state.line_supply[player], 6)
        out[row + PlayerFeature.INVESTORS] = squash_count(state.investors[player], 1)
        out[row + PlayerFeature.ENGINEERS] = squash_count(state.engineers[player], 2)
        out[row + PlayerFeature.NUCLEAR_BOARD] = squash_count(state.nuclear_board[player], 1)
        out[row + PlayerFeature.CERTIFICATES] = squash_count(certificates_held(state, player), 2)
        out[row + PlayerFeature.CONTRACTS] = squash_count(count(state.contracts[player]), 2)
        nearness = where(state.widest_grid[player], nearness_to_new_region(rules, state, player), 0)
        out[row + PlayerFeature.NEAR_NEW_REGION] = largest(nearness)
        out[row + PlayerFeature.GRID_REGIONS] = (
            count(state.grid_regions[player]) / rules.num_regions
        )
        out[row + PlayerFeature.GRID_PLANTS] = squash_count(state.grid_plants[player], 6)
        if rules.public_contracts:
            for fuel in range(NUM_FUELS):
                out[row + PlayerFeature.COAL + fuel] = squash_count(
                    state.collection[player, fuel], 1
                )
            out[row + PlayerFeature.SUBSTITUTES] = squash_count(state.substitutes[player], 2)


@rule
def observe_pick(rules: Rules, state: Position, out: Floats) -> None:
    """Mark what the player picked as the first of two choices."""
    picked = state.picked
    out[at.GLOBALS + GlobalFeature.SECOND_CHOICE] = 1
    if state.phase == Phase.PAY:
        out[at.PUBLICS + picked * at.PUBLIC_WIDTH + PublicFeature.MARKED] = 1
    elif not picked_sites(rules, state):
        card, space = divmod(picked, CONTRACT_SPACES)
        out[at.CARDS + card * at.CARD_WIDTH + CardFeature.MARKED] = 1
        out[at.GLOBALS + GlobalFeature.PICKED_SPACE] = (space + 1) / CONTRACT_SPACES


@rule
def observe_turn(rules: Rules, state: Position, observer: int, out: Floats) -> None:
    row = at.GLOBALS
    out[row + GlobalFeature.ROUND] = squash_count(state.round, 8)
    out[row + GlobalFeature.ROUNDS_LEFT] = squash_count(rules.max_rounds - state.round, 4)
    out[row + GlobalFeature.LAST_ROUND] = state.end_cause != NONE or state.round == rules.max_rounds
    out[row + GlobalFeature.STACK] = squash_count(stack_size(rules, state), 5)
    out[row + GlobalFeature.PUBLIC_STACK] = squash_count(state.public_stack_size, 5)
    out[row + GlobalFeature.CERTIFICATES] = squash_count(state.certificate_stack_size, 5)
    out[row + GlobalFeature.WILDCARDS] = squash_count(state.wildcards, 5)
    for plan in range(PlanningAction.CONTRACT + 1):
        out[row + GlobalFeature.ONE_LINE_TAKEN + plan] = has(state.plans_taken, plan)
    idle = idle_engineers(state) if state.window == Phase.PLAN else 0
    out[row + GlobalFeature.ENGINEERS_LEFT] = squash_count(idle, 1)
    out[row + GlobalFeature.LINES_ONLY] = is_lines_only(state)
    out[row + GlobalFeature.PASSES] = squash_count(state.passes, 1)
    out[row + GlobalFeature.BEFORE_MOVE] = state.window == Phase.PLAN
    out[row + GlobalFeature.AFTER_OFFER] = state.window == Phase.CLOSE
    out[row + GlobalFeature.REMAINING] = squash_count(state.amount, 1)
    out[row + GlobalFeature.OIL_SITE] = state.built_tile == Tile.OIL
    out[at.PHASES + state.phase] = 1
    if state.phase == Phase.EFFECT:
        out[at.EFFECTS + state.effect] = 1
        if state.effect == Effect.OIL_EXTRAS:
            out[at.CARDS + state.built_from * at.CARD_WIDTH + CardFeature.MARKED] = 1
    if state.picked != NONE:
        observe_pick(rules, state, out)
    for value in range(CERTIFICATE_VALUES):
        out[at.OWN_CERTIFICATES + value] = squash_count(state.certificates[observer, value], 1)
        out[at.SOLD_CERTIFICATES + value] = squash_count(state.sold_certificates[value], 1)


@rule
def observe(rules: Rules, state: Position, observer: int, out: Floats) -> None:
    copy_blank(out, rules.blank_observation, rules.blank_bytes, at.CARDS)
    cheapness = cheapness_of_spaces(rules, state, observer)
    observe_sites(rules, state, observer, cheapness, out)
    observe_cards(rules, state, observer, cheapness, out)
    observe_links(rules, state, observer, out)
    observe_displays(rules, state, observer, out)
    observe_regions(rules, state, observer, out)
    observe_players(rules, state, observer, out)
    observe_turn(rules, state, observer, out)
