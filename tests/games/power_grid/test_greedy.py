import pytest

import future_energy_env as fe
from future_energy_env.arena.evaluation.match import evaluate
from tests.games.power_grid.tables import FAR, game_for, play, table

STEP_3 = {"step": 3, "step3_card": "gone", "buried": []}


def choice(state):
    greedy = fe.make_agent("greedy")
    greedy.start(state.game, state.current_player, 0)
    return state.game.action_name(greedy.act(state.view(state.current_player)))


@pytest.mark.parametrize(
    "options",
    [{}, {"map": "usa"}, {"rules": "summary"}, {"num_players": 2}, {"strict_storage": True}],
)
def test_greedy_beats_random(options):
    game = fe.load_game("power_grid", **options)
    assert evaluate(game, "greedy", "random", deals=25).win_share.mean >= 0.9


@pytest.mark.slow
def test_mcts_wins_more_than_its_share_against_greedy():
    result = evaluate(fe.load_game("power_grid"), "mcts:simulations=30", "greedy", deals=12)
    assert result.win_share.low > result.fair_share


@pytest.mark.parametrize(("rival_plants", "ends"), [([18], True), ([37, 39], False)])
def test_greedy_ends_the_game_only_when_it_would_win(rival_plants, ends):
    given = {"plants": [[33], rival_plants], "networks": [FAR[:16], FAR[:12]], "money": [200]}
    fuel = [{}, {"uranium": int(39 in rival_plants)}]
    state = table(game_for(), "build", fuel=fuel, **given, **STEP_3)
    assert choice(state).startswith("build") == ends


@pytest.mark.parametrize("players", [2, 4, 6])
def test_greedy_players_build_up_to_the_end_under_the_summarys_rules(players):
    states = fe.load_game("power_grid", num_players=players, rules="summary").states(20, seed=0)
    states.play_out("greedy")
    assert {states[row].end_cause for row in range(20)} == {"cities"}


def test_greedy_runs_only_the_plants_that_it_needs():
    given = {"plants": [[7, 16, 18]], "fuel": [{"oil": 5}], "networks": [FAR[:5]]}
    state, moves = table(game_for(), "power", **given), []
    while state.current_player == 0:
        moves.append(choice(state))
        play(state, moves[-1])
    assert sorted(moves) == ["end powering", "run 16", "run 18"]
