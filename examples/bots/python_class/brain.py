def value(state, action, player, weights):
    """What the scores are worth to the player after the action."""
    after = state.clone()
    after.apply(action)
    scores = after.scores()
    return weights["own"] * scores[player] + weights["rivals"] * (sum(scores) - scores[player])
