"""`Agent`, the one class that a bot needs, and its compiled kind."""

import weakref
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from future_energy_env.compiled.engine import TEMPLATES, Engine
from future_energy_env.compiled.jit.unit import Unit
from future_energy_env.core.game import Game
from future_energy_env.core.ruleset import seat_name
from future_energy_env.core.seeds import check_seed
from future_energy_env.core.view import View
from future_energy_env.io.errors import AgentError

_WAYS = "kernels", "act_batch", "act"


class Agent(ABC):
    """Subclass this and write `act`.

    An agent that keeps nothing between decisions may also write `act_batch(views: ViewBatch)`,
    returning one action for each row. Vector environments and matches then start it once and ask
    it for many games at a time.
    """

    game: Game
    """The game being played; set by `start`."""
    player: int
    """The agent's seat; set by `start`."""
    rng: np.random.Generator
    """Seeded by `start`. Draw from it, and a game can be repeated."""

    def start(self, game: Game, player: int, seed: int) -> None:
        """Called before each game. The seed is the agent's own, and says nothing of the deal."""
        self.game, self.player, self.rng = game, player, np.random.default_rng(check_seed(seed))

    @abstractmethod
    def act(self, view: View) -> int:
        """One of `view.legal_actions`."""

    def rate(self, view: View) -> dict[int, float]:
        """How much the agent likes each legal action, as shares that sum to 1. Used for hints."""
        return {self.act(view): 1.0}


def way_to_ask(agent: Agent) -> str:
    """The fastest of "kernels", "act_batch" and "act" that no subclass has overridden."""
    is_compiled = isinstance(agent, CompiledAgent) and agent.plays_batches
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
    if not view.is_to_move:
        raise AgentError(f"{seat_name(view.player)} has nothing to decide in this view")


def link_policy(engine: Engine, name: str, policy: Unit, sources: Iterable[Path]) -> Unit:
    """The kernels that run a unit's `choose`; `sources` are those of the unit."""
    bindings = {"game": engine.decisions, "policy": policy.linked()}
    return engine.unit(f"{TEMPLATES}.policy_kernels", name, sources, bindings)


class SlowToLoad(ABC):
    """A part of a bot with kernels to load. Its host has that done before any clock runs."""

    living: ClassVar[weakref.WeakValueDictionary[int, Any]] = weakref.WeakValueDictionary()

    def __new__(cls, *_: Any, **__: Any) -> Self:
        made = super().__new__(cls)  # copies come this way too
        SlowToLoad.living[id(made)] = made
        return made

    @abstractmethod
    def preload(self, game: Game) -> None:
        """May raise `InputError` for a game that it does not suit."""


class CompiledAgent(Agent, SlowToLoad):
    """An agent that plays whole batches without returning to Python.

    Its kernel is `choose(rules, state, stream, settings, spare, workspace) -> action`. In a batch
    it is handed the true state, and must read only what the player to move may know.
    """

    def __init__(self) -> None:
        self.stream = np.zeros(1, np.uint64)

    def preload(self, game: Game) -> None:
        _ = self.kernels(game).choose_one

    @property
    def plays_batches(self) -> bool:
        """False if a decision takes so long that it must go through `act`."""
        return True

    @abstractmethod
    def kernels(self, game: Game) -> Unit:
        """The result of `link_policy`, made once for each engine."""

    def arguments(self, game: Game) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        """The `settings`, `spare` positions and `workspace` that `choose` needs."""
        return np.empty(0), np.empty(0, game.engine.position_dtype), np.empty(0)

    def start(self, game: Game, player: int, seed: int) -> None:
        super().start(game, player, seed := check_seed(seed))
        self.stream = np.array([seed], np.uint64)

    def act(self, view: View) -> int:
        require_decision(view)
        game = view.game
        choose = self.kernels(game).choose_one
        return int(choose(game.rules, view.redrawn, self.stream, *self.arguments(game)))
