"""Enter it with: future-energy tournament random greedy examples/my_bot.py:MyBot"""

import future_energy_env as fe


class MyBot(fe.Agent):
    """Tries each move in a guess at the hidden cards, and keeps the one that scores most."""

    def act(self, view: fe.View) -> int:
        guess = view.sample_state(seed=int(self.rng.integers(2**32)))

        def points_after(action: int) -> int:
            state = guess.clone()
            state.apply(action)
            return state.scores()[view.player]

        # Shuffled, so that ties fall at random.
        actions = self.rng.permutation(view.legal_actions).tolist()
        return max(actions, key=points_after)
