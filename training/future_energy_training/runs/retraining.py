"""`Retraining`: a policy of its own for each set of rules in a balance experiment."""

import hashlib
import math
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from future_energy_agents.policy import PolicySource
from future_energy_agents.policy.file import PolicyFile
from future_energy_env import Game, load_game
from future_energy_env.arena.runs.conditions import digest_of
from future_energy_env.io.checks import check_whole
from future_energy_env.io.locks import exclusive_use
from future_energy_env.io.schema import differences
from future_energy_training.runs.folder import RunFolder
from future_energy_training.runs.new_learner import LOW_RATES
from future_energy_training.runs.train import Progress, resume, train
from future_energy_training.settings import SELF, TrainingSettings, make_settings

_CHECKPOINTS = 4
_SINCE_0_2 = {"overlap", "restriction", "seeds", "snapshot_share", "stages"}


@dataclass(frozen=True)
class Retraining:
    """For `run_balance(retrain=...)`. The policies are kept beside the run's results."""

    steps: int
    """For each variant or restriction, and for the unchanged game alike."""
    init: str = "ppo"
    """The policy that they all start from."""
    progress: Progress | None = None
    """Called with the steps done and the steps planned."""

    def __post_init__(self) -> None:
        check_whole("retrain", self.steps, 1, 10**12)

    def policies(self, games: Sequence[Game], folder: Path, seed: int, boards: int) -> list[Path]:
        """A policy for each game. A finished one is kept, and an interrupted one goes on."""
        runs = [self._settings(game, seed, boards, opponents={SELF: 1}) for game in games]
        return self._policies(runs, folder)

    def restricted_policies(
        self, game: Game, restrictions: Sequence[str], folder: Path, seed: int, boards: int
    ) -> list[Path]:
        """A policy for each restriction, such as "without line", or for "", which is none.

        Each learns in one seat, against copies of `init` that are not restricted.
        """
        runs = [
            self._settings(game, seed, boards, opponents={self.init: 1}, restriction=restriction)
            for restriction in restrictions
        ]
        return self._policies(runs, folder)

    def _policies(self, runs: Sequence[TrainingSettings], folder: Path) -> list[Path]:
        lock = folder.with_name(f".{folder.name}.lock")
        with exclusive_use(folder, lock, "another process is training in this folder"):
            return self._train(runs, folder)

    def _train(self, runs: Sequence[TrainingSettings], folder: Path) -> list[Path]:
        found: list[Path] = []

        def show(done: int, _: int) -> None:
            if self.progress:
                self.progress(
                    len(found) * self.steps + min(done, self.steps), len(runs) * self.steps
                )

        for settings in runs:
            game = settings.make_game()
            # The same name may stand for other weights by now.
            start = hashlib.sha256(Path(PolicySource(self.init).file_for(game).path).read_bytes())
            # Stored runs are found by this digest, so settings added since 0.2 stay out of it.
            identity = settings.model_dump(mode="json", exclude=_SINCE_0_2)
            identity |= {"restriction": settings.restriction} if settings.restriction else {}
            identity["start"] = start.hexdigest()
            run = RunFolder(folder / digest_of(identity))
            if not run.checkpoint.exists():
                shutil.rmtree(run.path, ignore_errors=True)
                train(settings, run.path, show)
            elif not run.policy.exists() or PolicyFile(run.policy).header["steps"] < self.steps:
                resume(run.path, show)
            found.append(run.policy)
        return found

    def _settings(self, game: Game, seed: int, boards: int, **more: Any) -> TrainingSettings:
        games_at_once = min(512, math.ceil(self.steps / 16))
        parts: dict[str, Any] = {"components": game.components}
        if boards:  # the changes are then laid over each generated set
            changes = differences(load_game(game.name).components, game.components)
            parts = {"overrides": {key: value for key, _, value in changes}}
        return make_settings(
            game=game.name,
            game_options=game.options | parts,
            init=self.init,
            steps=self.steps,
            seed=seed,
            boards=boards,
            varied_share=1.0 if boards else 0.0,
            num_envs=games_at_once,
            batch_size=4 * games_at_once,
            checkpoint_every=math.ceil(self.steps / _CHECKPOINTS),
            evaluation_deals=2,
            **LOW_RATES,  # given outright, since stored runs are found by their settings
            **more,
        )
