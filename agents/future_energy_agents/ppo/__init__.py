"""`ppo`: a trained network that plays without search."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from future_energy_agents.batches import BatchAgent, choose, softmax
from future_energy_agents.greedy import heuristic_for
from future_energy_agents.house_rules import (
    ROLLOUTS,
    Reals,
    answer_shares,
    answer_values,
    best_answer,
    table_of,
)
from future_energy_agents.policy import PolicySource
from future_energy_env import Game, OptionError, View, ViewBatch
from future_energy_env.core.house_rules.position import HousePosition
from future_energy_env.core.house_rules.ruleset import without_house_rule
from future_energy_env.core.seeds import draw_uniform
from future_energy_env.io.files import PathLike


class NetworkAgent(BatchAgent):
    """Plays the legal action with the highest logit or, at a temperature above 0, samples one."""

    def __init__(self, temperature: float = 0.0) -> None:
        super().__init__()
        if not isinstance(temperature, int | float) or not 0 <= temperature <= 100:
            raise OptionError(f"temperature must be a number from 0 to 100, not {temperature!r}")
        self.temperature = temperature

    @abstractmethod
    def legal_logits(self, views: ViewBatch) -> tuple[NDArray[Any], ...]:
        """The row, action and logit of every legal action, in the order of the mask."""

    def act_batch(self, views: ViewBatch) -> NDArray[np.int64]:
        """One action for each row."""
        rows, actions, logits = self.legal_logits(views)
        played: NDArray[np.int64] = actions[choose(rows, logits, self.temperature, views.uniform)]
        return played

    def rate(self, view: View) -> dict[int, float]:
        """The network's chance for each legal action."""
        rows, actions, logits = self.legal_logits(self._alone(view, self._stream.copy()))
        chances = softmax(rows, logits.astype(float))
        return dict(zip(actions.tolist(), chances.tolist(), strict=True))


class PpoAgent(NetworkAgent):
    """Plays the ONNX policy at `path`, or else the newest shipped one for the game in hand."""

    _SHIPPED = "ppo"

    def __init__(self, path: PathLike | None = None, temperature: float = 0.0) -> None:
        super().__init__(temperature)
        if not isinstance(path, str | Path | None):
            raise OptionError(f"path must name an .onnx file, not {path!r}")
        self._source = PolicySource(self._SHIPPED if path is None else path, path is not None)

    def start(self, game: Game, player: int, seed: int) -> None:
        self._source.file_for(game)
        super().start(game, player, seed)

    def act_batch(self, views: ViewBatch) -> NDArray[np.int64]:
        """One action for each row."""
        actions, game = super().act_batch(views), views.game
        first_unknown = self._source.file_for(game).known_part(game).num_actions
        if len(asked := np.flatnonzero(actions >= first_unknown)):
            positions = views.sample_states(1).positions[asked].tolist()
            seeds = (views.uniform[asked] * 2**53).astype(np.int64).tolist()
            values = self._answer_values(game, positions, seeds)
            actions[asked] = list(map(best_answer, positions, values, seeds))
        return actions

    def rate(self, view: View) -> dict[int, float]:
        """The network's chance for each legal action."""
        shares, game = super().rate(view), view.game
        if min(shares) < self._source.file_for(game).known_part(game).num_actions:
            return shares
        return answer_shares(view.redrawn, self._answer_values(game, [view.redrawn], [0])[0])

    def _answer_values(
        self, game: Game, asked: Sequence[HousePosition], seeds: Sequence[int]
    ) -> list[Reals]:
        """For questions of a house rule that the network was not trained under."""
        file, plain = self._source.file_for(game), without_house_rule(game)

        def play(positions: Sequence[HousePosition], streams: Sequence[Any]) -> Any:
            states = plain.states_at(plain.backend.stack([table_of(game, p) for p in positions]))
            seen = states.observation(), states.action_mask()
            found = file.score_legal(
                plain, len(states), lambda rows: (seen[0][rows], seen[1][rows])
            )
            uniform = [self.temperature and draw_uniform(stream, 0) for stream in streams]
            chosen = choose(found.rows, found.logits, self.temperature, np.array(uniform))
            return found.actions[chosen].tolist()

        return answer_values(
            game,
            asked,
            seeds,
            ROLLOUTS,
            play,
            lambda t: heuristic_for(type(plain.ruleset)).expected_scores(plain, t),
        )

    def rules_read(self, game: Game) -> tuple[str, ...]:
        """Those of `game.rule_names` that are among the network's inputs."""
        return self._source.file_for(game).rules_in(game)

    def legal_logits(self, views: ViewBatch) -> tuple[NDArray[Any], ...]:
        def observe(rows: slice) -> tuple[Any, Any]:
            return views.observation[rows], views.action_mask[rows]

        return self._source.file_for(views.game).score_legal(views.game, len(views), observe)[:3]


class _FixedVersion(PpoAgent):
    """One version of the shipped weights. It never changes, so it serves as a yardstick."""

    def __init__(self, temperature: float = 0.0) -> None:
        super().__init__(None, temperature)


class PpoV0Agent(_FixedVersion):
    """`ppo_v0`: the weights of release 0.1."""

    _SHIPPED = "ppo_v0"


class PpoV1Agent(_FixedVersion):
    """`ppo_v1`: the weights of release 0.2."""

    _SHIPPED = "ppo_v1"


class PpoV2Agent(_FixedVersion):
    """`ppo_v2`: the weights of release 0.3."""

    _SHIPPED = "ppo_v2"


class StrangerAAgent(_FixedVersion):
    """`stranger_a`: a held-out rival of the benchmark, which learnt by self-play alone."""

    _SHIPPED = "stranger_a"


class StrangerBAgent(_FixedVersion):
    """`stranger_b`: another, from other seeds and settings."""

    _SHIPPED = "stranger_b"
