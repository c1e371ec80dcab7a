"""A starter bot that has the game's own engine to look ahead with."""

import json
from pathlib import Path

import future_energy_env as fe

from .brain import value

WEIGHTS = json.loads(Path("weights.json").read_text())  # a bot runs in its own folder


class Starter(fe.Agent):
    def act(self, view: fe.View) -> int:
        guess = view.sample_state(seed=int(self.rng.integers(2**32)))
        # Shuffled, so that ties fall at random.
        actions = self.rng.permutation(view.legal_actions).tolist()
        return max(actions, key=lambda action: value(guess, action, view.player, WEIGHTS))
