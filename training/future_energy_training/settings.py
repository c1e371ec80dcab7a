"""A training run's settings: one class for the TOML file and for the command's flags.

It imports no torch, since `--help` lists the settings.
"""

import os
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StrictBool,
    WrapValidator,
    model_validator,
)

from future_energy_agents.policy.shipped import NEWEST, version_of
from future_energy_env import Game, OptionError, game_ids, load_game, make_agent
from future_energy_env.compiled.payoffs import Reward
from future_energy_env.core.plain.ruleset import PlainRuleset
from future_energy_env.core.registry import find_ruleset, game_named
from future_energy_env.core.restrictions import parse_restriction
from future_energy_env.core.seeds import MAX_SEED, child_seed
from future_energy_env.core.user_rules.code import names_code
from future_energy_env.io.components import load_components
from future_energy_env.io.files import PathLike, check_version, errors_from
from future_energy_env.io.schema import Schema, Whole, fold, one_of, validate, with_folded_keys
from future_energy_env.migrations.training import settings_from_format_1
from future_energy_training.own_rules import stamped, unstamped
from future_energy_training.settings_toml import (
    OPTIONS,
    as_data,
    flattened,
    read_settings,
    settings_text,
)

SETTINGS_FORMAT = 2
SELF = "self"  # among the opponents: the learner itself, and its snapshots
LAYOUT, MLP = "layout", "MlpPolicy"  # networks; any other is a user's class
OPTIMIZERS = ("muon", "adam")
_POINTS_SCALE = 0.05  # brings rewards in points to about the size of a win
GAE_LAMBDA = 0.7
MOST_SAMPLES = 1 << 20
_SAME_IN_ALL_STAGES = ("format", "game", "init", "network", "seed", "seeds", "stages")
_NAMING_AGENTS = ("init", "teacher", "opponents", "evaluate_against")

Weight = Annotated[float, Field(gt=0, le=1e6)]


def _setting(default: Any, description: str, least: float, most: float = 1e12) -> Any:
    return Field(default, description=description, ge=least, le=most)


def merged_options(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Merge arguments of `load_game`. Overrides add up, and those among the changes come last."""
    options = {**base, **changes}
    before, after = base.get("overrides"), changes.get("overrides")
    if isinstance(before, Mapping) and isinstance(after, Mapping):
        options["overrides"] = {key: before[key] for key in before if key not in after} | {**after}
    return options


def with_version(agent: Any, version: Callable[[str], str]) -> Any:
    """An agent's name, such as "ppo:temperature=1", with `version("ppo")` in place of "ppo"."""
    name, colon, arguments = str(agent).partition(":")
    if fold(name) != NEWEST or "path" in arguments:
        return agent
    return f"{version(NEWEST)}{colon}{arguments}"


Stage = Annotated[dict[str, Any], AfterValidator(with_folded_keys)]
Range = Annotated[list[Whole], Field(min_length=2, max_length=2)]


def _given(settings: Schema) -> dict[str, Any]:
    """The settings that were given. Defaults are left out, since some depend on `init`."""
    return {key: getattr(settings, key) for key in settings.model_fields_set}


def _changed(settings: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    changed = {fold(key): value for key, value in changes.items()}
    if isinstance(options := changed.get("game_options"), Mapping):
        changed["game_options"] = merged_options(settings.get("game_options", {}), options)
    return {**settings, **changed}


def _with_its_code(game: Any, as_text: Callable[[Any], str]) -> str:
    """pydantic would reduce the name of a user's game to mere text."""
    return game_named(game) if names_code(game) and type(game) is not str else as_text(game)


class Variant(Schema):
    """Changes to `game_options`, and how often they are trained on."""

    weight: Weight = 1.0
    options: dict[str, Any]
    replaces_overrides: StrictBool = False  # if not, they are added to those of `game_options`

    def applied_to(self, base: Mapping[str, Any]) -> dict[str, Any]:
        if self.replaces_overrides:
            return {**base, **self.options}
        return merged_options(base, self.options)


class TrainingSettings(Schema):
    """Made by `make_settings`. Each field is a key of the TOML file, and most are flags too."""

    format: Whole = Field(SETTINGS_FORMAT, description="The version of the file's format.")
    game: Annotated[str, WrapValidator(_with_its_code)] = Field(
        game_ids()[0], description="The game to learn: a name, or your own as FILE.py:Class."
    )
    game_options: dict[str, Any] = Field({}, description="Arguments of `load_game`.")
    variants: list[Variant] = Field(
        [], description="Changes to game_options, trained beside it, which has weight 1."
    )
    ranges: Annotated[dict[str, Range], BeforeValidator(flattened)] = Field(
        {}, description="The least and the most of rule numbers, named as in --set."
    )
    boards: Whole = _setting(0, "Generated boards and cards to train on as well.", 0, 100_000)
    varied_share: float = _setting(0.5, "The share of games drawn from ranges and boards.", 0, 1)
    seed: Whole = _setting(0, "Of the deals, the opponents and the first weights.", 0, MAX_SEED)
    seeds: Whole = _setting(1, "How many runs, from that seed on, for a mean curve.", 1, 1000)
    stages: list[Stage] = Field(
        [], max_length=100, description="Changes to these settings, for runs that follow in turn."
    )
    opponents: dict[str, Weight] = Field(
        {SELF: 1.0, "greedy": 1.0}, min_length=1, description="Agents and their weights."
    )
    restriction: str = Field(
        "", description="'without MOVE' or 'always MOVE': what the learner keeps to in training."
    )
    evaluate_against: list[str] = Field(["greedy"], min_length=1, description="For the curve.")

    steps: Whole = _setting(3_000_000, "The learner's decisions, rounded up to whole updates.", 0)
    init: str | None = Field(
        None, description="A policy to start from: ppo, a version or an ONNX file of ours."
    )
    network: str = Field(LAYOUT, description=f"{LAYOUT}, {MLP}, or a torch module: FILE.py:Class.")
    search_simulations: Whole = _setting(
        0, "Above 0, learn from a search of that budget on the network, not by PPO.", 0, 100_000
    )
    teacher: str = Field("greedy", description="The agent to imitate before PPO.")
    imitation_steps: Whole = _setting(0, "The teacher's decisions to imitate; 0 for none.", 0)
    reward: Annotated[str, one_of("reward", Reward.labels())] | None = Field(
        None,
        description="By default margin, which is less noisy than win; in solo play, score; "
        "in your own game, win.",
    )
    pool_size: Whole = _setting(10, "How many of the latest snapshots are opponents.", 1)
    snapshot_share: float = _setting(0.5, "The part of self's weight that goes to them.", 0, 1)
    exploiter_every: Whole = _setting(0, "Steps between exploiters for the league; 0 for none.", 0)
    exploiter_steps: Whole = _setting(250_000, "Steps of each, beside the run's own.", 1)
    checkpoint_every: Whole = _setting(
        250_000, "Steps between checkpoints, each with a snapshot and an evaluation.", 1
    )
    evaluation_deals: Whole = _setting(64, "Deals in each evaluation.", 2, 1e6)

    num_envs: Whole = _setting(512, "Times rollout_steps, the steps in one update.", 1, 65_536)
    rollout_steps: Whole = _setting(16, "Times num_envs, the steps in one update.", 2, 65_536)
    batch_size: Whole = _setting(1024, "Steps in a minibatch.", 2)
    epochs: Whole = _setting(1, "Passes over each update's steps.", 1, 100)
    overlap: StrictBool = Field(
        False, description="Play the next games during each update, one update behind. For a GPU."
    )
    learning_rate: float = _setting(1e-3, "At the start; it falls to a twentieth.", 1e-9, 1)
    optimizer: Annotated[str, one_of("optimizer", OPTIMIZERS)] = Field(
        "muon", description="muon, which learns more from each step, or adam."
    )
    gamma: float = _setting(1.0, "The discount.", 0, 1)
    gae_lambda: float = _setting(GAE_LAMBDA, "1 is Monte Carlo; lower trusts values more.", 0, 1)
    clip_range: float = _setting(0.2, "PPO's limit on one update.", 1e-6, 10)
    entropy: float = _setting(0.1, "The weight of the entropy bonus, at the start.", 0, 10)
    final_entropy: float = _setting(0.005, "That weight at the end.", 0, 10)
    value_weight: float = _setting(10.0, "The weight of the value's loss.", 0, 1000)
    trunk_width: Whole = _setting(128, "Units that read the whole position.", 2, 4096)
    head_width: Whole = _setting(64, "Units that score one action.", 1, 1024)
    bfloat16: StrictBool = Field(
        False, description="For faster updates of the trunk. A CPU without AVX-512 ignores it."
    )
    device: str = Field("cpu", description="Where the network is updated: cpu, cuda, mps or auto.")
    threads: Whole = _setting(
        1, "torch's threads, for your own network; for ours use workers.", 1, 1024
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_version(self.format, SETTINGS_FORMAT)
        samples = self.num_envs * self.rollout_steps
        if samples > MOST_SAMPLES or samples % self.batch_size == 1:
            raise ValueError(
                f"num_envs × rollout_steps must be at most {MOST_SAMPLES}, "
                "and leave no minibatch of a single step"
            )
        for name, (least, most) in self.ranges.items():
            if least > most:
                raise ValueError(f"ranges: {name} runs from {least} down to {most}")
        for key in (key for stage in self.stages for key in stage):
            if key in _SAME_IN_ALL_STAGES:
                raise ValueError(f"stages: {key} holds for them all; give it above them")
        if self.seed + self.seeds - 1 > MAX_SEED:
            raise ValueError(f"the last of the seeds must be at most {MAX_SEED}")
        return self

    @model_validator(mode="wrap")
    @classmethod
    def _upgrade(cls, data: Any, read: Callable[[Any], Self]) -> Self:
        settings = read(data)
        if settings.format == SETTINGS_FORMAT:
            return settings
        game_id = find_ruleset(settings.game).game_id()
        variants = [dict(variant) for variant in settings.variants]
        changes = settings_from_format_1(game_id, settings.game_options, variants)
        return read(_given(settings) | changes | {"format": SETTINGS_FORMAT})

    def make_game(self) -> Game:
        """The game with `game_options`, without any variant."""
        return load_game(self.game, **self.game_options)

    def training_reward(self) -> str:
        """The kind that is learnt: `reward`, else that of `game_options`, else the default."""
        game = self.make_game()
        # `scale` suits the built-in games' points, and those of a plain game may be of any size.
        is_plain = isinstance(game.ruleset, PlainRuleset)
        default = "score" if game.num_players == 1 else "win" if is_plain else "margin"
        return self.reward or self.game_options.get("reward") or default

    def scale(self) -> float:
        """What rewards are multiplied by."""
        return _POINTS_SCALE if self.training_reward() in ("margin", "score") else 1.0

    def whole_steps(self) -> int:
        """`steps`, rounded up to whole updates, which is where a run ends."""
        return self.steps + -self.steps % (self.num_envs * self.rollout_steps)

    def variant_options(self) -> list[dict[str, Any]]:
        """The arguments of `load_game` for the base game, and then for each variant."""
        common = {**self.game_options, "reward": self.training_reward()}
        return [common, *(variant.applied_to(common) for variant in self.variants)]

    def make_variants(self) -> list[Game]:
        """The base game, and then each variant."""
        return [load_game(self.game, **options) for options in self.variant_options()]

    def each_stage(self, number_of_seed: int = 0) -> list[Self]:
        """One seed's runs. A stage keeps the settings of the one before, except imitation."""
        seed, stages = self.seed + number_of_seed, []
        data = {key: getattr(self, key) for key in type(self).model_fields}
        data |= {"stages": [], "seeds": 1, "seed": seed}
        for number, changes in enumerate(self.stages or [{}], 1):
            try:
                stages.append(validate(type(self), data := _changed(data, changes), OptionError))
            except OptionError as error:
                raise OptionError(f"stage {number}: {error}") from None
            data |= {"imitation_steps": 0, "seed": child_seed(seed, number)}
        return stages

    def variant_chances(self) -> NDArray[np.float64]:
        """How often each of `make_variants` is drawn."""
        weights = np.array([1.0, *(variant.weight for variant in self.variants)])
        chances: NDArray[np.float64] = weights / weights.sum()
        return chances

    def check_agents(self) -> None:
        """Start each named agent, so that a mistake shows now and not at the first evaluation."""
        games = self.make_variants()
        if self.restriction and self.search_simulations:
            raise OptionError("restriction: a search would not keep to it; leave one of them out")
        for game in games if self.restriction else ():
            parse_restriction(game, self.restriction)
        if SELF in self.evaluate_against and games[0].num_players > 1:
            raise OptionError(
                f"evaluate_against: a curve needs a rival that stays the same, and {SELF!r} "
                "changes; name an agent, or an earlier run's policy.onnx"
            )
        if self.teacher == SELF and self.imitation_steps:
            raise OptionError(f"teacher: name an agent; {SELF!r} has nothing to teach yet")
        in_every_game = {*self.opponents, *([self.teacher] if self.imitation_steps else [])}
        for name in sorted({*in_every_game, *self.evaluate_against, self.teacher} - {SELF}):
            agent = make_agent(name)
            for game in games if name in in_every_game else games[:1]:
                agent.start(game, 0, 0)

    def with_versions(self, version: Callable[[str], str]) -> Self:
        """With the name "ppo" replaced by `version("ppo")` wherever a policy or agent is named."""

        def renamed(key: str, value: Any) -> Any:
            if key == "stages":
                return [{k: renamed(k, v) for k, v in stage.items()} for stage in value]
            if key not in _NAMING_AGENTS:
                return value
            if isinstance(value, Mapping):
                weights: dict[str, Any] = {}
                for name, weight in ((with_version(n, version), w) for n, w in value.items()):
                    weights[name] = weights[name] + weight if name in weights else weight
                return weights
            if isinstance(value, list):
                return [with_version(name, version) for name in value]
            return with_version(value, version)

        return self.model_copy(update={k: renamed(k, v) for k, v in _given(self).items()})

    def self_contained(self) -> Self:
        """Settings that keep their meaning when component files or the newest weights change.

        They have each file's content in place of its path, and a version in place of "ppo".
        """
        name = self.make_game().name

        def stored(options: Mapping[str, Any]) -> Any:
            if isinstance(path := options.get("components"), str | os.PathLike):
                components = load_components(find_ruleset(name), path)
                options = {**options, "components": components.model_dump(mode="json")}
            return as_data(stamped(options))

        def within(part: Any) -> Any:
            if isinstance(part, list):
                return list(map(within, part))
            if not isinstance(part, Mapping):
                return as_data(part)
            return {k: stored(v) if fold(k) in OPTIONS else within(v) for k, v in part.items()}

        variants = [v.model_copy(update={"options": stored(v.options)}) for v in self.variants]
        changes = {"game_options": stored(self.game_options), "variants": variants}
        changes |= stamped({"game": name})
        whole = self.model_copy(update=changes | {"stages": within(self.stages)})
        return whole.with_versions(lambda newest: version_of(newest, name))

    def to_toml(self) -> str:
        """The text of a file that `make_settings` reads."""
        return settings_text(self.model_dump(mode="json", exclude_none=True))


def make_settings(file: PathLike | None = None, **changes: Any) -> TrainingSettings:
    """The settings in a TOML file, if one is given, with keyword arguments over them."""
    if file is None:
        return validate(TrainingSettings, _changed({}, changes), OptionError)
    data = read_settings(file)
    with errors_from(file):
        stored = validate(TrainingSettings, data)
    return changed_settings(stored, changes)


def stored_settings(file: PathLike, changes: Mapping[str, Any]) -> TrainingSettings:
    """A run's own settings. They run none of the user's rules but those that `changes` name."""
    data = read_settings(file)
    with errors_from(file):
        return validate(TrainingSettings, unstamped(data, changes))


def changed_settings(settings: TrainingSettings, changes: Mapping[str, Any]) -> TrainingSettings:
    return validate(TrainingSettings, _changed(_given(settings), changes), OptionError)


def settings_of_game(game: Game, reward: str | None) -> dict[str, Any]:
    """The settings that name this very game. Its default reward, "win", gives way to training's."""
    if not isinstance(game, Game):
        raise OptionError(f"game: expected what load_game returns, not {game!r:.60}")
    return {
        "game": game.name,
        "game_options": {**game.options, "components": game.components},
        "reward": reward or (None if game.reward == "win" else game.reward),
    }
