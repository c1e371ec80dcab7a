"""`ppo`: a trained network, run by onnxruntime, that plays without search."""

from abc import abstractmethod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from future_energy_agents.ppo.policy_file import PolicyFile
from future_energy_env import Agent, AgentError, Game, OptionError, View, ViewBatch
from future_energy_env.core.input.files import PathLike
from future_energy_env.core.play.seeds import check_seed, draw_uniform
from future_energy_env.core.seats.agent import require_decision

WEIGHTS = Path(__file__).parent / "weights"


class NetworkAgent(Agent):
    """Plays the legal action with the highest logit or, at a temperature above 0, samples one."""

    def __init__(self, temperature: float = 0.0) -> None:
        if not isinstance(temperature, int | float) or not 0 <= temperature <= 100:
            raise OptionError(f"temperature must be a number from 0 to 100, not {temperature!r}")
        self.temperature = temperature
        self._stream = np.zeros(1, np.uint64)

    @abstractmethod
    def legal_logits(self, views: ViewBatch) -> tuple[NDArray[Any], ...]:
        """The row, action and logit of every legal action, in the order of the mask."""

    def start(self, game: Game, player: int, seed: int) -> None:
        super().start(game, player, seed := check_seed(seed))
        self._stream = np.array([seed], np.uint64)

    def act_batch(self, views: ViewBatch) -> NDArray[np.int64]:
        rows, actions, logits = self.legal_logits(views)
        starts = np.searchsorted(rows, np.arange(len(views)))
        below_best = logits - np.maximum.reduceat(logits, starts)[rows]
        if self.temperature == 0:
            best = np.flatnonzero(below_best == 0)
            chosen = best[np.searchsorted(best, starts)]
        else:
            # Whole numbers add up exactly, so a row's choice does not depend on the rows before it.
            weights = (np.exp(below_best / self.temperature) * 2.0**30).astype(np.int64)
            running = weights.cumsum()
            drawn = (views.uniform * np.add.reduceat(weights, starts)).astype(np.int64)
            chosen = np.searchsorted(running, (running - weights)[starts] + drawn, side="right")
        played: NDArray[np.int64] = actions[chosen]
        return played

    def _alone(self, view: View, uniform: NDArray[np.float64]) -> ViewBatch:
        require_decision(view)
        return ViewBatch.for_view(view, uniform)

    def act(self, view: View) -> int:
        return int(self.act_batch(self._alone(view, draw_uniform(self._stream, slice(None))))[0])

    def rate(self, view: View) -> dict[int, float]:
        _, actions, logits = self.legal_logits(self._alone(view, np.zeros(1)))
        weights = np.exp(logits.astype(float) - logits.max())
        return dict(zip(actions.tolist(), (weights / weights.sum()).tolist(), strict=True))


class PpoAgent(NetworkAgent):
    """Plays the ONNX policy at `path`, or else the shipped one for the game in hand."""

    def __init__(self, path: PathLike | None = None, temperature: float = 0.0) -> None:
        super().__init__(temperature)
        if not isinstance(path, str | Path | None):
            raise OptionError(f"path must name an .onnx file, not {path!r}")
        self._given = None if path is None else PolicyFile(path)
        self._shipped: dict[str, PolicyFile] = {}

    def _policy(self, game: Game) -> PolicyFile:
        if self._given:
            return self._given
        if game.name not in self._shipped:
            path = WEIGHTS / f"{game.name}.onnx"
            if not path.exists():
                raise AgentError(f"ppo has no shipped weights for {game.name}; train a policy")
            self._shipped[game.name] = PolicyFile(path)
        return self._shipped[game.name]

    def start(self, game: Game, player: int, seed: int) -> None:
        self._policy(game).check_fits(game)
        super().start(game, player, seed)

    def legal_logits(self, views: ViewBatch) -> tuple[NDArray[Any], ...]:
        policy = self._policy(views.game)
        policy.check_fits(views.game)
        rows, actions = np.nonzero(views.action_mask)
        return rows, actions, policy.logits(views.observation)[rows, actions]
