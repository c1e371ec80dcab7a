"""`Game`: one variant of a game, from which states and batches are made."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from future_energy_env.core.backend import Positions
from future_energy_env.core.batch import Batch, Playouts, play_random_games
from future_energy_env.core.deciders import play_states
from future_energy_env.core.definition import GameDefinition
from future_energy_env.core.pickling import public
from future_energy_env.core.restoring import state_from_dict
from future_energy_env.core.ruleset import Ruleset
from future_energy_env.core.seeds import check_seed, child_seeds
from future_energy_env.core.state import State
from future_energy_env.core.states import States
from future_energy_env.io.checks import Numbers, check_whole

BUILT_IN_GAMES = "future_energy_env.games"


class Game(GameDefinition):
    """Made by `load_game`. It never changes, so any number of states and threads can share it.

    Attributes:
        name: The game's id, with its version.
        num_players: The number of seats.
        num_actions: Actions are numbered from 0 to one less than this.
        observation_size: The length of an observation.
        action_layout: The groups of actions.
        observation_layout: The blocks of an observation, by name.
        reward: The kind of reward, as given to `load_game` or by default.
        observe_rules: Whether observations end with `rule_vector`, as the block "rules".
    """

    def new_state(self, seed: int | None = None) -> State:
        """A fresh deal. One seed gives the same decks and dice, whatever is played."""
        seed, log = check_seed(seed), bytearray()
        return State(self, self.backend.deal(seed, log), seed, log)

    def state_from_dict(self, data: Mapping[str, Any]) -> State:
        """The state that `State.to_dict` described. Raises `DataError` if it cannot be played."""
        return state_from_dict(self, data)

    def states(self, size: int, seed: int | None = None) -> States:
        """That many fresh deals: those with which a batch of this seed begins."""
        states = States.blank(self, check_whole("size", size, 0, States.MAX_ROWS))
        states.deal(states.rows, child_seeds(check_seed(seed), states.rows))
        return states

    def batch(
        self, size: int, seed: int | None = None, threads: int = 1, compact: bool = False
    ) -> Batch:
        """That many games to step together, which restart as they end.

        A `compact` batch gives observations as bytes, and its arrays are read-only.
        `observation_layout.to_floats` turns the bytes into floats again.
        """
        return Batch(self, size, seed, threads, compact)

    def playouts(self, games: int, seed: int | None = None, threads: int = 1) -> Playouts:
        """Play whole games with uniformly random legal moves."""
        return play_random_games(self, games, seed, threads)

    # A state makes a `States`, and a `States` runs agents, by asking its game.

    def states_at(self, positions: Positions) -> States:
        return States(self, positions)

    def _play_states(
        self, states: States, agent: Any, seeds: Numbers, decisions: int | None
    ) -> NDArray[np.int32]:
        return play_states(states, agent, seeds, decisions)

    def __reduce__(self) -> tuple[Any, ...]:
        ruleset = self.ruleset
        if not (ruleset.code or type(ruleset).__module__.startswith(BUILT_IN_GAMES)):
            # It has no name to load by.
            parts = type(ruleset), ruleset.options, ruleset.components
            return _unpickle, (*parts, self.reward, self.on_illegal, self.observe_rules)
        load = functools.partial(
            public("load_game"),
            components=self.components,
            reward=self.reward,
            on_illegal=self.on_illegal,
            observe_rules=self.observe_rules,
            **self.options,
        )
        return load, (self.name,), {"source": self.source}

    def __copy__(self) -> "Game":
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> "Game":
        return self


def _unpickle(ruleset: type[Ruleset], options: Any, components: Any, *settings: Any) -> Game:
    """Stored pickles call this by its name."""
    return Game(ruleset(options, components), *settings)
