"""Kernels through which the game's Python code asks the compiled rules."""

from future_energy_env.compiled import bit, has, kernel, members
from future_energy_env.compiled.signatures import Positions, RulesArray
from future_energy_env.games.powerline.engine import planning, scoring
from future_energy_env.games.powerline.engine.terms import NUM_SCORINGS


@kernel
def derive_fields(rules: RulesArray, states: Positions) -> None:
    """Compute the derived fields of a position that has just been loaded, with every plan empty."""
    state = states[0]
    for seat in range(rules[0].num_players):
        for line in members(rules[0].lines):
            if state.tokens[seat, line] == rules[0].line_sections[line]:
                state.cities[seat] |= bit(line)
            elif state.tokens[seat, line]:
                state.unfinished[seat] |= bit(line)
        state.stations[seat] = scoring.connected_stations(rules[0], state.cities[seat])
        if state.scorings_done == NUM_SCORINGS:
            state.tiebreak[seat] = scoring.tiebreak(rules[0], state, seat)
        planning.clear_plan(rules[0], state, seat)


@kernel
def try_move(rules: RulesArray, states: Positions, seat: int, action: int) -> bool:
    """Add the action to the seat's plan if it is legal."""
    is_legal = has(planning.legal_moves(rules[0], states[0], seat), action)
    if is_legal:
        planning.extend_plan(rules[0], states[0], seat, action)
    return is_legal
