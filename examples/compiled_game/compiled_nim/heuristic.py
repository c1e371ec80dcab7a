"""What `greedy` and `mcts` know of the game: only that taking the last stone wins."""

from future_energy_env.compiled import rule

TEMPERATURE = 1.0
SPREAD = 0.1


@rule
def rate(rules, state, actions, num_actions, ratings):
    for index in range(num_actions):
        ratings[index] = actions[index] + 1 == state.left


@rule
def evaluate(rules, state, values):
    for player in range(rules.num_players):
        values[player] = state.points[player]
