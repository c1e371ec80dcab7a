"""Listing and playing actions. Plans are secret, so seats can simply plan one after another."""

from future_energy_env.compiled import all_below, allow_set, has, lowest, rule
from future_energy_env.games.powerline.engine.planning import extend_plan, legal_moves
from future_energy_env.games.powerline.engine.records import Position, Rules
from future_energy_env.games.powerline.engine.rounds import end_round


@rule
def list_legal(rules: Rules, state: Position) -> bool:
    allow_set(state, 0, legal_moves(rules, state, state.player))
    return False


@rule
def play(rules: Rules, state: Position, action: int) -> None:
    extend_plan(rules, state, state.player, action)
    if has(state.ready, state.player):
        planning = all_below(rules.num_players) & ~state.ready
        if planning:
            state.player = lowest(planning)
        else:
            end_round(rules, state)
