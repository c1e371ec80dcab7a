"""Trained policies, run without torch: `load_policy`, and what it needs.

Start at `Policy` here. `file.py` and `external_data.py` read the ONNX format, and `shipped.py`
names the weights that come with the package. `structure.py` describes our own network, which
`network.py` and `kernels.py` run as compiled code. `inputs.py` adds the rule numbers to its
observation, and `ranges.py` tells whether it was trained for them.
"""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from future_energy_agents.batches import as_states, softmax
from future_energy_agents.policy.file import NetworkOutputs, PolicyFile
from future_energy_agents.policy.ranges import untrained_for
from future_energy_agents.policy.shipped import (
    NEWEST,
    STRANGERS,
    VERSIONS,
    shipped_path,
    version_of,
)
from future_energy_env import DataError, Game, OptionError, State, States, View
from future_energy_env.core.agent import SlowToLoad
from future_energy_env.core.specs import is_file
from future_energy_env.io.errors import unknown
from future_energy_env.io.files import PathLike
from future_energy_env.io.schema import fold

_SHIPPED = (NEWEST, *VERSIONS, *STRANGERS)


class PolicySource(SlowToLoad):
    """Where a policy comes from: a file, read at once, or a shipped name, resolved per game."""

    def __init__(self, name: PathLike, is_path: bool = False) -> None:
        if not isinstance(name, str | Path):
            raise OptionError(f"a policy is a name or the path of an .onnx file, not {name!r:.60}")
        self.name, self._file = name, None
        if is_path or not (isinstance(name, str) and fold(name) in _SHIPPED):
            if not (is_path or Path(name).suffix or is_file(Path(name))):
                raise OptionError(f"{unknown('policy', str(name), _SHIPPED)}, FILE.onnx")
            self._file = PolicyFile(name)

    def preload(self, game: Game) -> None:
        self.file_for(game)

    def file_for(self, game: Game) -> PolicyFile:
        file = self._file or _shipped(fold(self.name), game.name)
        file.check_fits(game)
        _ = file.network  # compile now, rather than on some move's clock
        return file

    def policy_for(self, game: Game) -> "Policy":
        return Policy(self.file_for(game), game, is_shipped=self._file is None)


@functools.cache
def _shipped(name: str, game_id: str) -> PolicyFile:
    if (version := version_of(name, game_id)) != name:
        return _shipped(version, game_id)
    return PolicyFile(shipped_path(version, game_id))


@dataclass(frozen=True)
class Prediction:
    """What `Policy.predict` returns. A single state or view is one row."""

    probabilities: NDArray[np.float32]
    """Rows × actions; 0 where illegal."""
    value: NDArray[np.float32]
    """The mover's expected final reward, of the kind `Policy.reward`. NaN where nobody moves."""
    win_chances: NDArray[np.float32] | None
    """Rows × seats, by seat number. None if the file has no such output."""


class Policy:
    """Made by `load_policy`."""

    game: Game
    """The game that it was loaded for."""
    reward: str | None
    """The unit of values. None if the file does not state it: they are then its raw output."""

    def __init__(self, file: PolicyFile, game: Game, is_shipped: bool) -> None:
        self.game, self._file, self._is_shipped = game, file, is_shipped
        self.reward, self._scale = file.unit_of_values

    @property
    def name(self) -> str:
        """The version of the shipped weights, such as "ppo_v1", or else the file's name."""
        path = Path(self._file.path)
        return path.parent.name if self._is_shipped else path.name

    def untrained_for(self, game: Game) -> list[str]:
        """The options and component keys at which a variant is outside what it was trained for.

        Empty if there is none, or if the file does not record its training settings.
        """
        return untrained_for(game, self._file.header.get("settings"), self._is_shipped)

    def predict(self, states: States | State | View) -> Prediction:
        """The network's outputs, from what each row's mover may know. Any variant of the game."""
        states = as_states(states)
        outputs = self.score_legal(states, with_chances=True)
        probabilities = np.zeros((len(states), states.game.num_actions), np.float32)
        probabilities[outputs.rows, outputs.actions] = softmax(outputs.rows, outputs.logits)
        outputs.values[states.done] = np.nan
        chances, seats = outputs.win_chances, states.game.num_players
        if self.reward in ("win", "rank") and seats > 1:  # a linear output can overshoot the range
            least = -1 / (seats - 1) if self.reward == "win" else -1
            outputs.values.clip(least, 1, out=outputs.values)
        if chances is not None:
            if chances.ndim != 2 or chances.shape[1] < seats:
                raise DataError(f"{self._file.path}: win_chances needs a column for each seat")
            if (chances < 0).any():
                raise DataError(f"{self._file.path}: win_chances must be chances, not logits")
            # The file's columns begin with the mover's seat.
            places = (np.arange(seats) - np.maximum(states.player, 0)[:, None]) % seats
            chances = np.take_along_axis(chances, places, 1)
            with np.errstate(all="ignore"):  # renormalise over the seats that are taken
                chances = self._file.finite("win_chances", chances / chances.sum(1, keepdims=True))
        return Prediction(probabilities, outputs.values, chances)

    def score_legal(self, states: States, with_chances: bool = False) -> NetworkOutputs:
        game, file = states.game, self._file
        file.check_fits(game)

        def observe(rows: slice) -> tuple[Any, Any]:
            chunk = states.rows[rows]
            part = states if len(chunk) == len(states) else states.take(chunk)
            return part.observation(), part.action_mask()

        outputs = file.score_legal(game, len(states), observe, with_chances)
        if outputs.values is None or outputs.values.size != len(states):
            raise DataError(f"{file.path}: needs an output value, with one number for each row")
        values = file.finite("values", outputs.values.reshape(-1)) / np.float32(self._scale)
        if self.reward == "score":  # the network predicts only the points still to come
            values += states.scores()[states.rows, states.player]
        return outputs._replace(values=values)


def load_policy(name: PathLike, game: Game) -> Policy:
    """Load "ppo", a version such as "ppo_v1", or an ONNX file, for this game. Needs no torch."""
    if not isinstance(game, Game):
        raise OptionError(f"game: expected what load_game returns, not {game!r:.60}")
    return PolicySource(name).policy_for(game)
