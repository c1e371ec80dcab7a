"""Kernels through which the game's Python code asks the compiled rules."""

from future_energy_env.compiled import NONE, kernel, members, scratch
from future_energy_env.compiled.signatures import Numbers, Positions, RulesArray
from future_energy_env.games.future_energy.engine import (
    board,
    contracts,
    planning,
    routes,
    scoring,
    turns,
)
from future_energy_env.games.future_energy.engine.terms import (
    CONTRACT_SPACES,
    LINK_WORDS,
    MAX_PLAYERS,
    MAX_SPACES,
    Phase,
    link_at,
)


@kernel
def final_points(rules: RulesArray, states: Positions, player: int) -> tuple[int, ...]:
    """What final scoring gives for empty spaces, certificates, majorities, regions and the grid."""
    return (
        scoring.empty_space_points(rules[0], states[0], player),
        scoring.certificate_points(rules[0], states[0], player),
        scoring.majority_points(rules[0], states[0], player),
        scoring.region_points(rules[0], states[0], player),
        scoring.largest_grid_points(rules[0], states[0], player),
    )


@kernel
def forecast(rules: RulesArray, states: Positions, player: int) -> tuple[int, int]:
    """The player's revenue, and what final scoring would add now without the certificates."""
    return (
        turns.revenue(rules[0], states[0], player),
        scoring.public_final_points(rules[0], states[0], player),
    )


@kernel
def route_of(
    rules: RulesArray, states: Positions, action: int, route: Numbers, owed: Numbers
) -> tuple[int, int]:
    """Write a legal crew move's route and the tolls for it. Returns what `plan_route` does."""
    length, by_pass = routes.plan_route(rules[0], states[0], action, route)
    routes.tolls_along(rules[0], states[0], route, length, by_pass, owed)
    return length, by_pass


@kernel
def derive_fields(rules: RulesArray, states: Positions) -> None:
    """Compute the derived fields of a position that has just been loaded, where they are zero."""
    state = states[0]
    for space in range(MAX_SPACES):
        if state.tile[space] != NONE:
            board.put_tile(state, space, state.tile[space], state.ground[space])
    words = scratch(LINK_WORDS)
    for player in range(MAX_PLAYERS):
        for space in range(MAX_SPACES):
            plants = state.plants[player, space]
            if plants:
                state.plants[player, space] = 0
                board.put_plants(rules[0], state, player, space, plants)
        for word in range(LINK_WORDS):
            words[word], state.lines[player, word] = state.lines[player, word], 0
            for offset in members(words[word]):
                board.add_line(rules[0], state, player, link_at(word, offset))
        board.recount_grids(rules[0], state, player)
        for card in members(state.contracts[player]):
            for space in range(CONTRACT_SPACES):
                contracts.add_to_slot(state, card * CONTRACT_SPACES + space, 0)
        contracts.update_icons(rules[0], state, player)
    if rules[0].cards_before_purchase and state.phase in (Phase.MUST_BUY, Phase.PLAN):
        state.phase = Phase.MUST_BUY if planning.is_purchase_due(rules[0], state) else Phase.PLAN
