"""Setting up a game, and resampling the plans that a seat cannot see."""

from future_energy_env.compiled import NONE, all_below, below, bit, count, has, nth_member, rule
from future_energy_env.games.powerline.engine.planning import clear_plan, extend_plan, legal_moves
from future_energy_env.games.powerline.engine.records import Position, Rules
from future_energy_env.games.powerline.engine.rounds import begin_round
from future_energy_env.games.powerline.engine.terms import NUM_WORKERS, TILES_IN_PLAY, Stream


@rule
def draw_from(state: Position, stream: int, choices: int) -> int:
    """A random member of the set."""
    return nth_member(choices, below(state.streams, stream, count(choices)))


@rule
def set_up(rules: Rules, state: Position) -> None:
    drawn = 0
    for place in range(TILES_IN_PLAY):
        state.tiles[place] = draw_from(state, Stream.TILES, rules.tile_piles[place] & ~drawn)
        drawn |= bit(state.tiles[place])
    boards = all_below(rules.num_boards)
    for seat in range(rules.num_players):
        if rules.given_boards[seat] != NONE:
            boards &= ~bit(rules.given_boards[seat])
    for seat in range(rules.num_players):
        board = rules.given_boards[seat]
        state.board[seat] = draw_from(state, Stream.BOARDS, boards) if board == NONE else board
        boards &= ~bit(state.board[seat])
        state.points[seat] = rules.supply.points[seat]
        state.jokers[seat] = rules.supply.jokers[seat]
        state.has_vacation[seat] = rules.vacation
        for column in range(1, NUM_WORKERS + 1):
            state.chart[seat, column] = rules.chart_tiles[seat, column]
        clear_plan(rules, state, seat)
    begin_round(state)


@rule
def resample(rules: Rules, state: Position, player: int) -> None:
    """Give each rival who has finished planning a random plan. Any other rival starts over."""
    for rival in range(rules.num_players):
        if rival == player:
            continue
        was_ready = has(state.ready, rival)
        clear_plan(rules, state, rival)
        while was_ready and not has(state.ready, rival):
            action = draw_from(state, Stream.REDRAWN_PLANS, legal_moves(rules, state, rival))
            extend_plan(rules, state, rival, action)
