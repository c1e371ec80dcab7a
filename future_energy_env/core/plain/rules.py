"""`GameRules`: a turn-based game as one class in plain Python."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from future_energy_env.core.user_rules.code import UserRules


class GameRules(UserRules, ABC):
    """Subclass this, write the six abstract methods, and give the class to `load_game`.

    Each annotated field, such as `stones: int = 15`, is an option. A *position* is any value that
    pickles. All that changes during a game belongs in it, since one object of this class serves
    many games at once. The class's docstring is the game's `rules_text`.

    A game must either set `perfect_information` or define `resample`. The other methods that are
    not abstract are optional. `check_game` tests the promises that the docstrings here state.
    """

    name: str
    """In lower case, such as "nim". By default it is made from the class's name."""
    version: int = 0
    """The game's id ends with it, as "nim_v0" does."""
    player_counts: Sequence[int] = (2,)
    """The numbers of seats allowed, from 1 to 6. The first is the default."""
    num_players: int
    """The number of seats in force. It is set before `__init__`, as the options are."""
    actions: Sequence[str]
    """A name for each action id. It may be a property, if it depends on the options."""
    perfect_information: bool = False
    """Whether every seat may know the whole position. Dice still to be rolled do not count."""
    secret_actions: Sequence[str] | None = None
    """The moves that rivals do not see in the history, such as sealed bids."""
    max_moves: int = 10_000
    """A game that is not over after so many moves is stopped with a `RuleError`."""
    max_score: int | None = None
    """The most by which a score can differ from another, or from 0. By default it is estimated.

    A forfeit costs that under `reward="margin"`, and OpenSpiel is given it as a bound.
    """

    @abstractmethod
    def deal(self, rng: np.random.Generator) -> Any:
        """A new position. All chance, here and in the other methods, must come from `rng`."""

    @abstractmethod
    def player(self, position: Any) -> int | None:
        """The seat to move, counted from 0, or None once the game is over."""

    @abstractmethod
    def legal(self, position: Any) -> Iterable[int]:
        """The ids of the actions that the seat to move may play. There must be at least one."""

    @abstractmethod
    def play(self, position: Any, action: int, rng: np.random.Generator) -> None:
        """Play a legal action, changing the position in place."""

    @abstractmethod
    def observe(self, position: Any, seat: int) -> Any:
        """What the seat may know, as floats in [0, 1]. There are always as many."""

    @abstractmethod
    def scores(self, position: Any) -> Sequence[int]:
        """A whole number for each seat, at any time. At the end the highest wins or shares."""

    def resample(self, position: Any, seat: int, rng: np.random.Generator) -> None:
        """Draw again, in place, all that the seat cannot know, such as rivals' hands and the deck.

        Agents are given only positions that have been through this.
        """
        raise NotImplementedError

    def round(self, position: Any) -> int:
        """The round being played, from 1. By default a round is one move for each seat."""
        raise NotImplementedError

    def text(self, position: Any, seat: int) -> str:
        """What the seat may know, for people and language models."""
        raise NotImplementedError

    def draw(self, position: Any, seat: int) -> str:
        """What the seat may know, as an SVG document. Without it, the table shows `text`."""
        raise NotImplementedError

    def rate(self, position: Any, action: int) -> float:
        """How good a legal action looks for the seat to move. More is better.

        `greedy` plays by it, and `mcts` uses it in rollouts. Without it, `greedy` looks one move
        ahead, and rollouts are random.
        """
        raise NotImplementedError

    def gifts(self, seat: int) -> Mapping[str, Mapping[str, Any]]:
        """For `balance --worth` and `--cards`: by name, the options that give that seat a card."""
        return {}


def defines(rules: GameRules, method: str) -> bool:
    """Whether the game has its own version of an optional method."""
    return getattr(type(rules), method) is not getattr(GameRules, method)
