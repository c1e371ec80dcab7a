"""`Agent`, the one class that a bot needs, and what the runner needs to know about one."""

import contextlib
import contextvars
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from future_energy_env.core.definition import AnyGame
from future_energy_env.core.ruleset import seat_name
from future_energy_env.core.seeds import check_seed
from future_energy_env.core.state import State, View
from future_energy_env.io.errors import AgentError

_WAYS = "kernels", "act_batch", "act"


class Agent(ABC):
    """Subclass this and write `act`.

    It may also write `act_batch(views: ViewBatch)`, returning one action for each row. Vector
    environments and matches then start it once and ask it for many games at a time. To remember
    anything, it keeps a memory for each `views.game_index` and `views.player`, and resets that at
    `views.episode_start`.
    """

    game: AnyGame
    """The game being played; set by `start`."""
    player: int
    """The agent's seat; set by `start`."""
    rng: np.random.Generator
    """Seeded by `start`. Draw from it, and a game can be repeated."""

    def start(self, game: Any, player: int, seed: int) -> None:
        """Called before each game. The seed is the agent's own, and says nothing of the deal."""
        self.game, self.player, self.rng = game, player, np.random.default_rng(check_seed(seed))

    @abstractmethod
    def act(self, view: View) -> int:
        """One of `view.legal_actions`."""

    def rate(self, view: View) -> dict[int, float]:
        """How much the agent likes each legal action, as shares that sum to 1. Used for hints."""
        return {self.act(view): 1.0}


class ExternalAgent(Agent):
    """An agent that plays in another process, so that a copy cannot take over its game."""

    @abstractmethod
    def finish(self, ended: State | None = None) -> None:
        """Its game is over, or without a state has been abandoned."""


def way_to_ask(agent: Agent) -> str:
    """The fastest of "kernels", "act_batch" and "act" that no subclass has overridden."""
    is_compiled = getattr(agent, "plays_batches", False)
    for owner in (agent, *type(agent).__mro__):
        for way in _WAYS:
            if vars(owner).get(way) and (way != "kernels" or is_compiled):
                return way
    return "act"


def rates_its_moves(agent: Agent) -> bool:
    """Whether it has a `rate` of its own, and no subclass has since changed how it plays."""
    for owner in (agent, *type(agent).__mro__):
        if vars(owner).get("rate"):
            return owner is not Agent
        if any(map(vars(owner).get, _WAYS)):
            break
    return False


def require_decision(view: View) -> None:
    """Raise unless the view's seat is to move."""
    if not view.is_to_move:
        raise AgentError(f"{seat_name(view.player)} has nothing to decide in this view")


_collected: contextvars.ContextVar[list[Any]] = contextvars.ContextVar("collected")


class SlowToLoad(ABC):
    """An agent, or a part of one, with kernels to load. A host loads them before timing moves."""

    def __new__(cls, *_: Any, **__: Any) -> Self:
        made = super().__new__(cls)  # copies and unpickled objects come this way too
        _collected.get([]).append(made)
        return made

    @staticmethod
    @contextlib.contextmanager
    def collect() -> Iterator[list["SlowToLoad"]]:
        """A list of all that are made within the block, such as while a bot loads."""
        token = _collected.set([])
        try:
            yield _collected.get()
        finally:
            _collected.reset(token)

    @abstractmethod
    def preload(self, game: Any) -> None:
        """May raise `InputError` for a game that it does not suit."""
