"""`load_policy`: a trained network's opinion of positions, without torch."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from future_energy_agents.ppo.policy_file import PolicyFile, Scores
from future_energy_agents.rows import as_states, softmax
from future_energy_env import AgentError, DataError, Game, OptionError, State, States, View
from future_energy_env.core.agent import SlowToLoad
from future_energy_env.core.specs import is_file
from future_energy_env.io.errors import unknown
from future_energy_env.io.files import PathLike
from future_energy_env.io.schema import fold

WEIGHTS = Path(__file__).parent / "weights"
# ppo_v0 is a yardstick, and never changes. ppo is the best that there is.
SHIPPED = {"ppo": WEIGHTS / "current", "ppo_v0": WEIGHTS}
_FOLDERS = {fold(name): folder for name, folder in SHIPPED.items()}


class PolicySource(SlowToLoad):
    """A file, read at once, or the name of the shipped policy of whichever game comes."""

    def __init__(self, name: PathLike, is_path: bool = False) -> None:
        if not isinstance(name, str | Path):
            raise OptionError(f"a policy is a name or the path of an .onnx file, not {name!r:.60}")
        self.name, self._file = name, None
        if is_path or not (isinstance(name, str) and fold(name) in _FOLDERS):
            if not (is_path or Path(name).suffix or is_file(Path(name))):
                raise OptionError(f"{unknown('policy', str(name), SHIPPED)}, FILE.onnx")
            self._file = PolicyFile(name)

    def preload(self, game: Game) -> None:
        self.file_for(game)

    def file_for(self, game: Game) -> PolicyFile:
        file = self._file or _shipped(_FOLDERS[fold(self.name)], game.name)
        file.check_fits(game)
        _ = file.network  # now, so that it is on no move's clock
        return file

    def policy_for(self, game: Game) -> "Policy":
        return Policy(self.file_for(game), game)


@functools.cache
def _shipped(folder: Path, game_id: str) -> PolicyFile:
    if not (path := folder / f"{game_id}.onnx").exists():
        raise AgentError(f"there are no shipped weights for {game_id}; train a policy")
    return PolicyFile(path)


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
    """The unit of values. None if the file does not tell: they are then its raw output."""

    def __init__(self, file: PolicyFile, game: Game) -> None:
        self.game, self._file = game, file
        self.reward, self._scale = file.unit_of_values

    def predict(self, states: States | State | View) -> Prediction:
        """The network's opinion, from what each row's mover may know. Any variant of the game."""
        states = as_states(states)
        scores = self.score_legal(states, with_chances=True)
        probabilities = np.zeros((len(states), states.game.num_actions), np.float32)
        probabilities[scores.rows, scores.actions] = softmax(scores.rows, scores.logits)
        scores.values[states.done] = np.nan
        chances, seats = scores.win_chances, states.game.num_players
        if chances is not None:
            if chances.ndim != 2 or chances.shape[1] < seats:
                raise DataError(f"{self._file.path}: win_chances needs a column for each seat")
            places = (np.arange(seats) - np.maximum(states.player, 0)[:, None]) % seats
            chances = np.take_along_axis(chances, places, 1)
            with np.errstate(all="ignore"):  # what it gave to empty seats is shared out
                chances = self._file.finite("win_chances", chances / chances.sum(1, keepdims=True))
        return Prediction(probabilities, scores.values, chances)

    def score_legal(self, states: States, with_chances: bool = False) -> Scores:
        game, file = states.game, self._file
        file.check_fits(game)

        def seen(rows: slice) -> tuple[Any, Any]:
            part = game.states_at(states.positions[rows])
            return part.observation(), part.action_mask()

        scores = file.score_legal(game, len(states), seen, with_chances)
        if scores.values is None or scores.values.size != len(states):
            raise DataError(f"{file.path}: needs an output value, with one number for each row")
        values = file.finite("values", scores.values.reshape(-1)) / np.float32(self._scale)
        if self.reward == "score":  # the network tells only what is still to come
            values += states.scores()[states.rows, states.player]
        return scores._replace(values=values)


def load_policy(name: PathLike, game: Game) -> Policy:
    """The policy "ppo", "ppo_v0" or that in an ONNX file, for this game. It needs no torch."""
    if not isinstance(game, Game):
        raise OptionError(f"game: expected what load_game returns, not {game!r:.60}")
    return PolicySource(name).policy_for(game)
