"""A training run, from its settings to an ONNX policy."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import LinearSchedule, set_random_seed

from future_energy_agents.ppo.settings import SELF, TrainingSettings
from future_energy_env import OptionError
from future_energy_env.arena.evaluation import evaluate
from future_energy_env.core.input.files import PathLike
from future_energy_env.core.play.seeds import child_seed
from future_energy_training.buffer import LeanRolloutBuffer
from future_energy_training.export import export_policy
from future_energy_training.folder import RunFolder
from future_energy_training.imitation import calibrate, imitate
from future_energy_training.network import LayoutNetwork
from future_energy_training.policy import LayoutPolicy, TorchAgent
from future_energy_training.starting import first_network, fitted_to_init
from future_energy_training.vec_env import SelfPlayVecEnv

# Called with the steps done so far, imitation included, and the steps in all.
Progress = Callable[[int, int], object]

# Children of the run's seed. Each use has its own, so evaluation never meets a training deal.
_IMITATION, _EVALUATION, _TRAINING = range(1 << 40, (1 << 40) + 3)
_LATEST_SHARE = 0.5  # of updates against the newest snapshot rather than an older one
_FINAL_RATE = 0.05  # of the learning rate, at the end
_OF_POLICY = ("game", "trunk_width", "head_width", "optimizer")
_FIXED_ON_RESUME = (*_OF_POLICY, "seed", "init", "teacher", "imitation_steps")


def train(settings: TrainingSettings, out: PathLike, progress: Progress | None = None) -> Path:
    """Train in a new folder. Returns the path of the policy.

    `progress` is called with the steps done and the steps planned.
    """
    folder = RunFolder(out)
    run = _Run(fitted_to_init(settings), folder, progress)
    with folder.new_run(lambda: run.has_learnt):
        folder.save_settings(run.settings)
        run.prepare()
        return run.finish()


def resume(out: PathLike, progress: Progress | None = None, **changes: Any) -> Path:
    """Go on from a run's last checkpoint, with any settings changed, such as more `steps`."""
    folder = RunFolder(out)
    before, settings = folder.load_settings(), folder.load_settings(**changes)
    for key in _FIXED_ON_RESUME:
        if getattr(before, key) != getattr(settings, key):
            raise OptionError(f"{key} cannot change on resuming; it is {getattr(before, key)!r}")
    run = _Run(settings, folder, progress)
    with folder.locked():
        run.prepare()
        done = run.model.num_timesteps
        if before.steps != settings.steps < done:
            raise OptionError(
                f"steps counts the whole run, which has made {done}; "
                "give more to go on, or that many to end it there"
            )
        folder.save_settings(run.settings)
        return run.finish()


def _device(name: str) -> str:
    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.empty(1, device=name)
    except (RuntimeError, AssertionError, ImportError) as error:
        problem = str(error).splitlines()[0][:200]
        raise OptionError(f"device {name!r} cannot be used ({problem}); try cpu") from None
    return name


class _Run(BaseCallback):
    """Stable-Baselines3 runs the loop, and calls back between updates."""

    model: MaskablePPO

    def __init__(
        self, settings: TrainingSettings, folder: RunFolder, progress: Progress | None
    ) -> None:
        super().__init__()
        self.settings = settings = settings.self_contained()
        self.folder = folder
        self.show = progress or (lambda done, total: None)
        self.device = _device(settings.device)
        self.games = settings.make_variants()
        settings.check_agents()
        torch.set_num_threads(settings.threads)
        game = self.games[0]
        layouts = game.observation_layout, game.action_layout
        network = LayoutNetwork(*layouts, settings.trunk_width, settings.head_width)
        # One network plays all snapshot seats, with another snapshot's weights for each update.
        self.rival = TorchAgent(network.to(self.device), temperature=1.0)
        opponents = [
            (self.rival if name == SELF else name, weight)
            for name, weight in settings.opponents.items()
        ]
        self.env = SelfPlayVecEnv(
            self.games, settings.num_envs, opponents, None, settings.scale(), stagger=True
        )
        self.progress: dict[str, Any] = {"snapshots": [], "evaluations": [], "seconds": 0.0}
        self.clock = time.process_time()
        self.has_learnt = False  # anything that a checkpoint holds

    @property
    def policy(self) -> LayoutPolicy:
        assert isinstance(self.model.policy, LayoutPolicy)
        return self.model.policy

    def prepare(self) -> None:
        self._load() if self.folder.checkpoint.exists() else self._begin()

    def finish(self) -> Path:
        settings = self.settings
        steps = self.model.num_timesteps
        # A resumed run goes on with other deals than those it began with.
        seed = child_seed(child_seed(settings.seed, _TRAINING), steps)
        set_random_seed(seed % 2**32)
        self.rng = np.random.default_rng(seed)
        self.env.seed(seed)
        self.saved_at = steps
        self.folder.load_snapshot(self.rival.network, self.progress["snapshots"][-1])
        self.model.set_logger(self.folder.logger())
        if steps < settings.steps:
            self.model.learn(settings.steps - steps, self, reset_num_timesteps=False)
            self._checkpoint()
        bulky = {"components"}
        left_out: Any = {"game_options": bulky, "variants": {"__all__": {"options": bulky}}}
        provenance = {
            "settings": settings.model_dump(mode="json", exclude=left_out),
            "steps": self.model.num_timesteps,
            "cpu_seconds": round(self.progress["seconds"]),
        }
        export_policy(self.model, self.folder.policy, provenance)
        return self.folder.policy

    def _ppo_settings(self) -> dict[str, Any]:
        settings = self.settings
        rate = settings.learning_rate
        return {
            "learning_rate": LinearSchedule(rate, _FINAL_RATE * rate, 1.0),
            "n_steps": settings.rollout_steps,
            "batch_size": settings.batch_size,
            "n_epochs": settings.epochs,
            "gamma": settings.gamma,
            "gae_lambda": settings.gae_lambda,
            "clip_range": settings.clip_range,
            "vf_coef": settings.value_weight,
        }

    def _begin(self) -> None:
        settings = self.settings
        seed = child_seed(settings.seed, _IMITATION)
        set_random_seed(seed % 2**32)
        self.model = MaskablePPO(
            LayoutPolicy,
            self.env,
            rollout_buffer_class=LeanRolloutBuffer,
            policy_kwargs={key: getattr(settings, key) for key in _OF_POLICY},
            device=self.device,
            **self._ppo_settings(),
        )
        if settings.init is None:
            calibrate(self.policy.network, self.games, seed)
        else:
            self.policy.network.take_weights(first_network(settings).arrays)
        if settings.imitation_steps:
            imitate(self.policy, settings, seed, self._show)
        self._checkpoint()

    def _load(self) -> None:
        self.model = self.folder.load_checkpoint(self.env, self.device, **self._ppo_settings())
        self.progress = {key: vars(self.model)["run_progress"][key] for key in self.progress}
        # Now, rather than when one is drawn and the settings have been replaced.
        for steps in self.progress["snapshots"][-self.settings.pool_size :]:
            self.folder.load_snapshot(self.rival.network, steps)

    def _show(self, done: int) -> None:
        self.show(done, self.settings.imitation_steps + self.settings.steps)

    def _checkpoint(self) -> None:
        """Also the moment for a new snapshot and a point on the learning curve."""
        settings, self.saved_at = self.settings, self.model.num_timesteps
        self.folder.save_snapshot(self.policy.network, self.saved_at)
        self.progress["snapshots"].append(self.saved_at)
        agent, seed = TorchAgent(self.policy.network), child_seed(settings.seed, _EVALUATION)
        rivals = settings.evaluate_against[: 1 if self.games[0].num_players == 1 else None]
        for rival in rivals:
            result = evaluate(self.games[0], agent, rival, settings.evaluation_deals, seed)
            self.progress["evaluations"].append({"steps": self.saved_at, **result.to_dict()})
            if self.saved_at:
                self.logger.record(f"evaluation/score/{rival}", result.score.mean)
                if result.win_share:
                    self.logger.record(f"evaluation/win_share/{rival}", result.win_share.mean)
                self.logger.dump(self.saved_at)
        self.progress["seconds"] += time.process_time() - self.clock
        self.clock = time.process_time()
        self.folder.save_checkpoint(self.model, self.progress)
        self.has_learnt = bool(self.saved_at or settings.imitation_steps)
        self.folder.save_curve(self.progress["evaluations"])

    def _on_rollout_start(self) -> None:
        settings = self.settings
        if self.model.num_timesteps - self.saved_at >= settings.checkpoint_every:
            self._checkpoint()
        share_done = self.model.num_timesteps / settings.steps
        change = settings.final_entropy - settings.entropy
        self.model.ent_coef = settings.entropy + share_done * change
        pool = self.progress["snapshots"][-settings.pool_size :]
        is_latest = self.rng.random() < _LATEST_SHARE
        self.folder.load_snapshot(
            self.rival.network, pool[-1] if is_latest else self.rng.choice(pool)
        )
        if len(self.games) > 1:
            variant = int(self.rng.choice(len(self.games), p=settings.variant_chances()))
            # The last rollout ended on a value estimate, so this one may begin in other games.
            self.model._last_obs = self.env.switch(variant)

    def _on_step(self) -> bool:
        self._show(self.settings.imitation_steps + self.model.num_timesteps)
        return True
