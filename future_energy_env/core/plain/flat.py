"""`FlatGame`: all that a network needs to know of a `GameRules`, as data that holds no code."""

from typing import NamedTuple

from future_energy_env.core.definition import GameDefinition
from future_energy_env.core.layouts import ActionGroup, ActionLayout, Block, ObservationLayout
from future_energy_env.core.plain.ruleset import PlainRuleset


class FlatGame(NamedTuple):
    """A built-in game's network is made from its `Ruleset` class, and a plain game's from this.

    A plain game's class would not do, since its sizes depend on the options.
    """

    name: str
    features: int
    actions: int
    seats: int  # the most

    @staticmethod
    def of(game: GameDefinition) -> "FlatGame | None":
        if not isinstance(ruleset := game.ruleset, PlainRuleset):
            return None
        sizes = ruleset.observation_layout.size, game.num_actions, max(ruleset.player_counts)
        return FlatGame(str(game.name), *sizes)

    def game_id(self) -> str:
        return self.name

    @property
    def player_counts(self) -> tuple[int, ...]:
        return (self.seats,)

    @property
    def observation_layout(self) -> ObservationLayout:
        return ObservationLayout(Block("features", 1, tuple(map(str, range(self.features)))))

    @property
    def action_layout(self) -> ActionLayout:
        return ActionLayout([ActionGroup("move", 0, self.actions, variants=self.actions)])
