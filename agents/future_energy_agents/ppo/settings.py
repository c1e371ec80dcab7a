"""A training run's settings: one class for the TOML file and for the command's flags.

It lives here rather than with the training code so that `--help` needs no torch.
"""

from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from future_energy_env import Game, OptionError, game_ids, load_game, make_agent
from future_energy_env.core.input.files import PathLike, blaming, check_version, read_toml
from future_energy_env.core.input.schema import Schema, Whole, fold, one_of, validate
from future_energy_env.core.kit.payoffs import Reward
from future_energy_env.core.play.seeds import MAX_SEED

SETTINGS_FORMAT = 1
SELF = "self"  # among the opponents: the pool of snapshots
OPTIMIZERS = ("muon", "adam")
_POINTS_SCALE = 0.05  # brings rewards in points to about the size of a win
_MOST_SAMPLES = 1 << 20

Weight = Annotated[float, Field(gt=0, le=1e6)]


def _setting(default: Any, description: str, least: float, most: float = 1e12) -> Any:
    return Field(default, description=description, ge=least, le=most)


class Variant(Schema):
    weight: Weight = 1.0
    options: dict[str, Any]


class TrainingSettings(Schema):
    format: Whole = SETTINGS_FORMAT
    game: str = game_ids()[0]
    game_options: dict[str, Any] = Field({}, description="Arguments of `load_game`.")
    variants: list[Variant] = Field(
        [], description="Changes to game_options, trained in turn beside it, which has weight 1."
    )
    seed: Whole = Field(0, ge=0, le=MAX_SEED)
    opponents: dict[str, Weight] = Field(
        {SELF: 1.0, "greedy": 1.0}, min_length=1, description="Agents and their weights."
    )
    evaluate_against: list[str] = Field(["greedy"], min_length=1, description="For the curve.")

    steps: Whole = _setting(3_000_000, "The learner's decisions in all.", 0)
    teacher: str = Field("greedy", description="The agent to imitate before PPO.")
    imitation_steps: Whole = _setting(0, "The teacher's decisions to imitate; 0 for none.", 0)
    reward: Annotated[str, one_of("reward", Reward.labels())] | None = Field(
        None, description="By default margin, which is less noisy than win; in solo play, score."
    )
    pool_size: Whole = _setting(10, "How many of the latest snapshots are opponents.", 1)
    checkpoint_every: Whole = _setting(
        250_000, "Steps between checkpoints, each with a snapshot and an evaluation.", 1
    )
    evaluation_deals: Whole = _setting(64, "Deals in each evaluation.", 2, 1e6)

    num_envs: Whole = _setting(512, "Games played side by side.", 1, 65_536)
    rollout_steps: Whole = _setting(16, "Steps of each game in one update.", 2, 65_536)
    batch_size: Whole = _setting(1024, "Steps in a minibatch.", 2)
    epochs: Whole = _setting(1, "Passes over each update's steps.", 1, 100)
    learning_rate: float = _setting(1e-3, "At the start; it falls to a twentieth.", 1e-9, 1)
    optimizer: Annotated[str, one_of("optimizer", OPTIMIZERS)] = Field(
        "muon", description="muon, which learns more from each step, or adam."
    )
    gamma: float = _setting(1.0, "The discount.", 0, 1)
    gae_lambda: float = _setting(0.7, "Lower trusts the value network more.", 0, 1)
    clip_range: float = _setting(0.2, "PPO's limit on one update.", 1e-6, 10)
    entropy: float = _setting(0.1, "The weight of the entropy bonus, at the start.", 0, 10)
    final_entropy: float = _setting(0.005, "That weight at the end.", 0, 10)
    value_weight: float = _setting(10.0, "Of the value's loss; the trunk serves both.", 0, 1000)
    trunk_width: Whole = _setting(128, "Units that read the whole position.", 2, 4096)
    head_width: Whole = _setting(64, "Units that score one action.", 1, 1024)
    device: str = Field("cpu", description="For torch: cpu, cuda, mps or auto.")
    threads: Whole = _setting(1, "CPU threads for torch.", 1, 1024)

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_version(self.format, SETTINGS_FORMAT)
        samples = self.num_envs * self.rollout_steps
        if samples > _MOST_SAMPLES or samples % self.batch_size == 1:
            raise ValueError(
                f"num_envs × rollout_steps must be at most {_MOST_SAMPLES}, "
                "and leave no minibatch of a single step"
            )
        return self

    def make_game(self) -> Game:
        return load_game(self.game, **self.game_options)

    def training_reward(self) -> str:
        default = "score" if self.make_game().num_players == 1 else "margin"
        return self.reward or self.game_options.get("reward") or default

    def scale(self) -> float:
        return _POINTS_SCALE if self.training_reward() in ("margin", "score") else 1.0

    def make_variants(self) -> list[Game]:
        common = {**self.game_options, "reward": self.training_reward()}
        changes = [{}, *(variant.options for variant in self.variants)]
        return [load_game(self.game, **{**common, **change}) for change in changes]

    def variant_chances(self) -> NDArray[np.float64]:
        weights = np.array([1.0, *(variant.weight for variant in self.variants)])
        chances: NDArray[np.float64] = weights / weights.sum()
        return chances

    def check_agents(self) -> None:
        """So that a mistyped name fails at once, and not at the first evaluation."""
        game = self.make_game()
        for name in {*self.opponents, *self.evaluate_against, self.teacher} - {SELF}:
            make_agent(name).start(game, 0, 0)

    def self_contained(self) -> Self:
        """With a component file's content in place of its path, so that a run outlives the file."""
        game, options = self.make_game(), dict(self.game_options)
        if isinstance(options.get("components"), str | Path):
            unchanged: dict[str, Any] = {**options, "overrides": None}
            options["components"] = load_game(self.game, **unchanged).components
        return self.model_copy(update={"game": game.name, "game_options": options})


def make_settings(file: PathLike | None = None, **changes: Any) -> TrainingSettings:
    """The settings in a TOML file, if one is given, with keyword arguments over them."""
    stored: dict[str, Any] = {}
    if file is not None:
        stored = {fold(key): value for key, value in read_toml(file).items()}
        with blaming(file):
            validate(TrainingSettings, stored)
    if "game_options" in changes:
        changes["game_options"] = {**stored.get("game_options", {}), **changes["game_options"]}
    return validate(TrainingSettings, stored | changes, OptionError)
