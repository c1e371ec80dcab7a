"""`GameDefinition`: the part of `Game` that describes a variant. `Game` adds ways to play it."""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from future_energy_env.core.backend import REWARDS
from future_energy_env.core.layouts import Block, Board, ObservationLayout
from future_energy_env.core.rule_vector import scaled_rules
from future_energy_env.core.ruleset import Ruleset
from future_energy_env.core.user_rules.code import CodeText
from future_energy_env.io.checks import check_action
from future_energy_env.io.errors import DataError, IllegalActionError, OptionError, unknown
from future_energy_env.io.schema import differences, numbered

SOURCE_DIGEST = "source_digest"  # in the description of a game that is not built in
_ON_ILLEGAL = ("raise", "forfeit")


class GameDefinition:
    """A variant's options, layouts and action names, with its `ruleset` and its `backend`."""

    source = ""  # for reports: what the user's own components are called

    def __init__(
        self,
        ruleset: Ruleset,
        reward: str | None = None,
        on_illegal: str = "raise",
        observe_rules: bool = False,
    ) -> None:
        self.ruleset = ruleset
        self.name = ruleset.game_id()
        self.num_players: int = ruleset.options.num_players
        if not isinstance(observe_rules, bool):
            raise OptionError(f"observe_rules: should be true or false, not {observe_rules!r:.60}")
        self.observe_rules = observe_rules
        self.observation_layout = ruleset.observation_layout
        if observe_rules:
            blocks = (*self.observation_layout.values(), Block("rules", 1, self.rule_names))
            self.observation_layout = ObservationLayout(*blocks)
        self.action_layout = ruleset.action_layout
        self.observation_size = self.observation_layout.size
        self.num_actions = ruleset.action_layout.size

        solo = self.num_players == 1
        self.reward = ("score" if solo else "win") if reward is None else reward
        if self.reward not in REWARDS:
            raise OptionError(unknown("reward", reward, REWARDS))
        if solo and self.reward != "score":
            raise OptionError(f"reward {reward!r} needs rivals; solo play allows only 'score'")
        if on_illegal not in _ON_ILLEGAL:
            raise OptionError(unknown("on_illegal", on_illegal, _ON_ILLEGAL))
        self.on_illegal = on_illegal

        self.backend = ruleset.backend
        self._action_names = tuple(ruleset.action_names())
        self._actions = numbered("action", self._action_names, ruleset.other_action_names().items())

    @property
    def options(self) -> dict[str, Any]:
        """The game's own options, defaults included, and any `house_rule` with its options."""
        options, code = self.ruleset.options.model_dump(mode="json"), self.ruleset.code
        return options | {"house_rule": code.stamp} if code and "house_rule" in options else options

    @property
    def components(self) -> dict[str, Any]:
        """The component file's content, with overrides applied."""
        return self.ruleset.components.model_dump(mode="json")

    @functools.cached_property
    def board(self) -> Board:
        """The `sites` by name and the `links` by their ends, in the observation's order."""
        return self.ruleset.board()

    @functools.cached_property
    def rule_names(self) -> tuple[str, ...]:
        """What each entry of `rule_vector` is. They are the same for all variants of a game."""
        return tuple(self._scaled_rules)

    @functools.cached_property
    def rule_vector(self) -> NDArray[np.float32]:
        """The rule numbers and options, each in [0, 1]. Read-only."""
        vector = np.array(list(self._scaled_rules.values()), np.float32)
        vector.flags.writeable = False
        return vector

    @functools.cached_property
    def _scaled_rules(self) -> dict[str, float]:
        return scaled_rules(self.ruleset)

    def append_rules(self, observations: NDArray[np.float32]) -> NDArray[np.float32]:
        """Fill in the block "rules", if there is one. A backend writes only those before it."""
        if self.observe_rules:
            observations[..., self.ruleset.observation_layout.size :] = self.rule_vector
        return observations

    def describe(self) -> dict[str, Any]:
        """All that defines this variant, as JSON data."""
        described = {"game": self.name, "options": self.options, "components": self.components}
        if isinstance(self.name, CodeText):
            described[SOURCE_DIGEST] = self.name.code.digest
        return described | ({"observe_rules": True} if self.observe_rules else {})

    def rules_text(self) -> str:
        """The rules in plain text, with this variant's numbers. It goes with `View.prompt`."""
        return self.ruleset.rules_text()

    def action_name(self, action: int) -> str:
        """The name by which records and `parse_action` know the action."""
        return self._action_names[check_action(action, self.num_actions)]

    def parse_action(self, name: str) -> int:
        """The action of that name, in any letter case, and with a link's ends in either order."""
        try:
            return self._actions(name)
        except DataError as error:
            raise IllegalActionError(str(error)) from None

    def require_same(self, other: "GameDefinition") -> None:
        """Raise unless positions of the other game can be played as this one's."""
        if other is not self and other._identity != self._identity:
            mine, theirs = ({**game.describe(), "reward": game.reward} for game in (self, other))
            found = (f"{key} is {a!r:.40} and {b!r:.40}" for key, a, b in differences(mine, theirs))
            cause = next(found, "their components are in another order")
            raise OptionError(f"states of different games cannot be mixed: {cause}")

    @functools.cached_property
    def _identity(self) -> tuple[Any, ...]:
        rules = self.backend.identity, self._action_names
        return self.name, self.reward, self.observe_rules, rules

    def __repr__(self) -> str:
        options = ", ".join(f"{key}={value!r}" for key, value in self.options.items())
        return f"Game({self.name}, {options}{', observe_rules=True' * self.observe_rules})"


class AnyGame(GameDefinition, Any):  # type: ignore[misc]
    """The annotation for a `Game` in the modules that `game.py` imports. It has no instances.

    Type checkers know a definition's attributes on it, and accept it wherever a `Game` is wanted.
    """
