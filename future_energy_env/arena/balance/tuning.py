"""`--tune`: a designer's targets, and the search for the rule numbers that come nearest to them.

The search is Optuna's tree-structured Parzen estimator (Bergstra and others, 2011).
"""

import contextlib
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from future_energy_env.arena.balance.measures import (
    EQUAL_SEATS,
    Measure,
    measure_all,
    measures_of,
    negligible_change,
)
from future_energy_env.arena.balance.series import Series, find_series, series_by_agent
from future_energy_env.arena.balance.variants import RuleVariant, apply_changes, combinations
from future_energy_env.arena.runs.conditions import Condition
from future_energy_env.arena.runs.statistics import ALPHA, Estimate
from future_energy_env.arena.runs.storage.reader import StoredRun
from future_energy_env.core.game import Game
from future_energy_env.io.errors import InputError, OptionError, unknown
from future_energy_env.io.schema import fold

MAX_TRIALS = 1000
_ASKS_PER_TRIAL = 10  # the sampler may repeat itself, or suggest values that the game refuses
_RANDOM_TRIALS = 10  # before the sampler starts to model the results

TargetsLike = str | Iterable[str] | Mapping[str, float]


@dataclass(frozen=True)
class TargetResult:
    measure: Measure
    target: float
    tolerance: float
    value: Estimate
    verdict: str  # "met", "missed" or "inconclusive", corrected for the number of targets

    @property
    def miss(self) -> float:
        """How far it is from the target, in tolerances."""
        return abs(self.value.mean - self.target) / self.tolerance


@dataclass(frozen=True)
class Trial:
    label: str
    distance: float  # from the targets, in tolerances


@dataclass(frozen=True)
class Tuning:
    trials: list[Trial]  # in the order of the search
    best: str
    # By agent, on deals that the search did not see:
    before: dict[str, list[TargetResult]]
    after: dict[str, list[TargetResult]]


def parse_targets(targets: TargetsLike, condition: Condition) -> dict[str, float]:
    """Read "seats", "rounds=12" or "comebacks=40%", for games like those of that condition."""
    if isinstance(targets, Mapping):
        targets = [f"{key}={value}" for key, value in targets.items()]
    known, parsed = {each.target_key: each for each in measures_of(condition)}, {}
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
        if key not in known:
            raise OptionError(unknown("target", key, known))
        if key in parsed:
            raise OptionError(f"target {key}: is given twice")
        if key == EQUAL_SEATS and number:
            raise OptionError(f"target {key}: it means equal win shares, and takes no number")
        if value.endswith("%") and not known[key].is_share:
            raise OptionError(f"target {key}: is no share, so give a plain number, not {value}")
        parsed[key] = number / 100 if value.endswith("%") else number
        if known[key].is_proportion and not 0 <= parsed[key] <= 1:
            raise OptionError(f"target {key}: is a share, such as 40% or 0.4, not {value}")
    if not parsed:
        raise OptionError(f"tuning needs a target, such as {EQUAL_SEATS} or rounds=12")
    return parsed


def check_targets(series: Series) -> list[TargetResult]:
    """How near a series comes to each of the run's targets. Equal seats is one for each seat."""
    condition = series.first
    known, wanted = measures_of(condition), []
    for key, target in series.run.settings["targets"].items():
        if not (named := [each for each in known if key in (each.key, each.target_key)]):
            raise OptionError(unknown("target", key, dict.fromkeys(m.target_key for m in known)))
        wanted += [(measure, target) for measure in named]
    sums = series.sums(lambda games: measure_all(games).items())
    found = []
    for measure, target in wanted:
        value, tolerance = sums[measure].one(), negligible_change(measure, target or 1.0)
        # The binomial test needs a win share, which is the advantage plus the fair share.
        fair = measure.is_advantage / condition.seats
        shifted = value._replace(mean=value.mean + fair)
        verdict = target_verdict(shifted, target + fair, tolerance, measure.is_share, len(wanted))
        found.append(TargetResult(measure, target, tolerance, value, verdict))
    return found


def target_verdict(
    value: Estimate, target: float, tolerance: float, is_share: bool, num_targets: int
) -> str:
    """Whether the value is clearly inside the tolerance, clearly outside it, or neither."""
    test = value.share_p_value if is_share else value.p_value
    if max(test(target - tolerance), test(target + tolerance)) >= ALPHA / num_targets:
        return "inconclusive"
    return "met" if abs(value.mean - target) <= tolerance else "missed"


def distance_from_targets(series: Series) -> float:
    """The root mean square of the misses."""
    squares = [each.miss**2 for each in check_targets(series)]
    return math.sqrt(sum(squares) / len(squares))


def tuning_results(run: StoredRun) -> Tuning:
    trials = [
        Trial(label, distance_from_targets(series))
        for (label, _), series in find_series(run, "trial").items()
    ]
    before, after = (
        {agent: check_targets(series) for agent, series in series_by_agent(run, role).items()}
        for role in ("baseline", "variant")
    )
    return Tuning(trials, min(trials, key=lambda trial: trial.distance).label, before, after)


def search(
    game: Game,
    ranges: Mapping[str, Sequence[Any]],
    trials: int,
    seed: int,
    distance_of: Callable[[RuleVariant], float],
) -> RuleVariant:
    """The nearest of up to `trials` different variants. A seed always tries the same ones."""
    import optuna

    size = math.prod(len(values) for values in ranges.values())
    tried: dict[str, tuple[float, RuleVariant]] = {}
    refusals: list[InputError] = []
    with _quiet(optuna):
        first = min(_RANDOM_TRIALS, max(2, trials // 3))
        sampler = optuna.samplers.TPESampler(seed=seed % 2**32, n_startup_trials=first)
        study = optuna.create_study(sampler=sampler)
        if size <= trials:  # then try them all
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
