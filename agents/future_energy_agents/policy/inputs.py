"""What a network reads: the game's own observation, then the rules that it names."""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from future_energy_env import DataError, Game
from future_energy_env.core.layouts import Block, ObservationLayout

RULES_BLOCK = "rules"


def input_layout(own: ObservationLayout, rules: Sequence[str]) -> ObservationLayout:
    """The game's observation layout, with one more block for the rules."""
    return ObservationLayout(*own.values(), Block(RULES_BLOCK, 1, tuple(rules)))


@functools.lru_cache(maxsize=64)
def rule_values(game: Game, rules: tuple[str, ...]) -> NDArray[np.float32]:
    """The named entries of the game's `rule_vector`."""
    known = dict(zip(game.rule_names, game.rule_vector, strict=True)) if rules else {}
    for name in (name for name in rules if name not in known):
        raise DataError(f"the policy reads the rule {name!r:.60}, which {game.name} does not have")
    return np.array([known[name] for name in rules], np.float32)


def inputs_for(
    game: Game, observations: NDArray[np.float32], rules: tuple[str, ...]
) -> NDArray[np.float32]:
    """The network's input rows. They are the same with or without the game's `observe_rules`."""
    own = game.ruleset.observation_layout.size
    if not rules and observations.shape[1] == own:
        return observations
    inputs = np.empty((len(observations), own + len(rules)), np.float32)
    inputs[:, :own], inputs[:, own:] = observations[:, :own], rule_values(game, rules)
    return inputs
