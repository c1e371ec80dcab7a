"""Searching ranges of rule numbers for those that come nearest to a target, with Optuna."""

import contextlib
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from future_energy_env.arena.balance.analysis.targets import EQUAL_SEATS
from future_energy_env.arena.balance.changes import Variant, apply_changes, combinations
from future_energy_env.core.game import Game
from future_energy_env.io.errors import InputError, OptionError
from future_energy_env.io.schema import fold

MAX_TRIALS = 1000
_ASKS_PER_TRIAL = 10  # a sampler may suggest the same values again, or ones the game refuses
_RANDOM_TRIALS = 10

TargetsLike = str | Iterable[str] | Mapping[str, float]


def parse_targets(targets: TargetsLike) -> dict[str, float]:
    """From "seats", "rounds=12" or "comebacks=40%"."""
    if isinstance(targets, Mapping):
        targets = [f"{key}={value}" for key, value in targets.items()]
    parsed = {}
    for text in [targets] if isinstance(targets, str) else targets:
        key, _, value = (fold(part) for part in text.partition("="))
        try:
            number = float(value.removesuffix("%") or (0 if key == EQUAL_SEATS else ""))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise OptionError(
                f"a target is {EQUAL_SEATS} or reads like rounds=12, not {text!r:.60}"
            )
        parsed[key] = number / 100 if value.endswith("%") else number
    if not parsed:
        raise OptionError(f"tuning needs a target, such as {EQUAL_SEATS} or rounds=12")
    return parsed


def search(
    game: Game,
    ranges: Mapping[str, Sequence[Any]],
    trials: int,
    seed: int,
    distance_of: Callable[[Variant], float],
) -> Variant:
    """The nearest of up to `trials` different variants. One seed always asks for the same ones."""
    import optuna  # slow to import

    size = math.prod(len(values) for values in ranges.values())
    tried: dict[str, tuple[float, Variant]] = {}
    refusals: list[InputError] = []
    with _quiet(optuna):
        first = min(_RANDOM_TRIALS, max(2, trials // 3))
        sampler = optuna.samplers.TPESampler(seed=seed % 2**32, n_startup_trials=first)
        study = optuna.create_study(sampler=sampler)
        if size <= trials:
            for places in combinations({key: range(len(values)) for key, values in ranges.items()}):
                study.enqueue_trial(places)
        for _ in range(size if size <= trials else _ASKS_PER_TRIAL * trials):
            trial = study.ask()
            try:
                variant = apply_changes(game, {k: _suggest(trial, k, v) for k, v in ranges.items()})
            except InputError as error:
                refusals.append(error)
                study.tell(trial, state=optuna.trial.TrialState.PRUNED)
                continue
            if variant.label not in tried:
                tried[variant.label] = distance_of(variant), variant
            study.tell(trial, tried[variant.label][0])
            if len(tried) == trials:
                break
    if not tried:
        raise refusals[0]
    return min(tried.values(), key=lambda pair: pair[0])[1]


def _suggest(trial: Any, key: str, values: Sequence[Any]) -> Any:
    if isinstance(values, range):
        return values[trial.suggest_int(key, 0, len(values) - 1)]
    return values[trial.suggest_categorical(key, range(len(values)))]


@contextlib.contextmanager
def _quiet(optuna: Any) -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)
