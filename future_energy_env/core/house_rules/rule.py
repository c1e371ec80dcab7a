"""`HouseRule`, the class that users write, and what it adds to a game's layouts."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np

from future_energy_env.core.house_rules.position import Memory, RuleState
from future_energy_env.core.layouts import ActionGroup, ActionLayout, Block, ObservationLayout
from future_energy_env.core.user_rules.code import UserRules
from future_energy_env.io.schema import Schema, Whole, validate, within

HOUSE_RULE = "house_rule"  # the option, the block of the observation, and the kind of action
LOOKAHEAD = "lookahead"  # an option of every rule that has `actions`


class HouseRule(UserRules):
    """Changes a built-in game without touching its engine. Every method is optional.

    Give the class to `load_game` as `house_rule`. Each annotated field of a subclass is an option.
    One object serves all games, so keep what changes in `memory`, a dict that belongs to one game.
    `state` is the built-in game's `State`, with `standings`, `roll` and `reseat` added. Its history
    holds only the last move, and what has happened since.
    """

    game: str | Sequence[str] = ()
    """The game that it is for, or several. By default it is for any."""
    actions: Sequence[str] = ()
    """The answers to its questions. They are numbered after the game's own actions."""
    lookahead: int | None = None
    """Within how many of the game's moves an answer has had its effect on the position.

    The built-in agents then stop their rollouts there, which is faster and less noisy. By default
    they play them to the end. It is also an option, so that its values can be compared.
    """
    max_moves: int = 10_000
    """The most moves that it may add to one game. More raise `RuleError`."""
    num_players: int
    """The number of seats in force."""

    def start(self, state: RuleState, memory: Memory) -> None:
        """Called once, after the deal and before the first move."""

    def question(self, state: RuleState, memory: Memory) -> tuple[int, Iterable[str]] | None:
        """Before each decision: None, or a seat and the `actions` among which it first chooses."""
        return None

    def answer(self, state: RuleState, memory: Memory, seat: int, name: str) -> None:
        """Take note of a seat's answer. `question` is then called again."""

    def allow(self, state: RuleState, memory: Memory, legal: list[int]) -> Iterable[int]:
        """Which of the game's legal actions remain. One alone is played without asking."""
        return legal

    def after(self, state: RuleState, memory: Memory, seat: int, action: int) -> None:
        """Called after each of the game's own moves, those that were the only choice included."""

    def observe(self, state: RuleState, memory: Memory, seat: int) -> Sequence[float]:
        """Numbers in [0, 1], always as many, to append as the block "house_rule"."""
        return ()

    def text(self, state: RuleState, memory: Memory, seat: int | None) -> str:
        """A line for people and language models, with what the seat, or a spectator, may know."""
        return ""

    def resample(
        self, state: RuleState, memory: Memory, seat: int, rng: np.random.Generator
    ) -> None:
        """Draw again, in place, all in `memory` that the seat cannot know.

        Without this, `memory` and all answers are public. With it, an answer is seen only by the
        seat that gave it.
        """


def defined(rule: HouseRule, name: str) -> Any:
    """The rule's method of that name, or None if it has only the default."""
    method = getattr(rule, name)
    return None if getattr(method, "__func__", None) is getattr(HouseRule, name) else method


class _SavedAdditions(Schema):
    actions: list[str] = []  # noqa: RUF012 (pydantic copies it)
    features: Annotated[Whole, within(0, 1_000_000)] = 0


class Additions(NamedTuple):
    """What a house rule adds to a network's inputs and outputs. A policy file records it."""

    actions: tuple[str, ...] = ()
    features: int = 0

    def to_data(self) -> dict[str, Any]:
        """As JSON data, which is empty if nothing is added."""
        return {"actions": list(self.actions), "features": self.features} if any(self) else {}

    @staticmethod
    def from_data(data: Any) -> "Additions":
        checked = validate(_SavedAdditions, data or {}, place=HOUSE_RULE)
        return Additions(tuple(checked.actions), checked.features)

    def extend(
        self, observations: ObservationLayout, actions: ActionLayout
    ) -> tuple[ObservationLayout, ActionLayout]:
        """A game's own layouts, with these at their ends."""
        blocks, groups = [*observations.values()], [*actions.groups]
        if self.features:
            blocks.append(Block(HOUSE_RULE, 1, tuple(map(str, range(self.features)))))
        if count := len(self.actions):
            groups.append(ActionGroup(HOUSE_RULE, int(actions.size), count, None, count))
        return ObservationLayout(*blocks), ActionLayout(groups)
