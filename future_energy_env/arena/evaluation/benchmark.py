"""`run_benchmark`: an agent's win share on a frozen suite, as one score that others can compare."""

import importlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from future_energy_env.arena.evaluation.fixtures import Fixture, play_fixtures
from future_energy_env.arena.evaluation.match import (
    Interval,
    Outcomes,
    figures_as_json,
    mean_interval,
    seconds_per_move,
    share_interval,
)
from future_energy_env.arena.evaluation.suites import (
    Scenario,
    Suite,
    load_suite,
    newest_suite,
    suite_names,
)
from future_energy_env.arena.runs.options import Progress, RunOptions
from future_energy_env.arena.runs.provenance import release
from future_energy_env.arena.runs.reports.document import Block, DataTable, Report, Section
from future_energy_env.arena.runs.reports.notebook import Reported
from future_energy_env.arena.runs.reports.words import NOTHING, duration, joined, number
from future_energy_env.arena.runs.run import as_game
from future_energy_env.arena.runs.statistics import Estimate, critical_value
from future_energy_env.bots import fingerprints
from future_energy_env.bots.entrants import enter
from future_energy_env.core.agent import Agent
from future_energy_env.core.game import Game
from future_energy_env.core.specs import AgentLike, agent_label
from future_energy_env.io.errors import OptionError
from future_energy_env.io.files import PathLike

BENCHMARK_FORMAT = 1
FEWEST_SEEDS = 3
_LIBRARIES = ("numpy", "numba", "onnxruntime")  # on which the rounding of a network depends


@dataclass(frozen=True)
class ScenarioResult:
    """One row of a `Benchmark`. If the agent could not play it, `error` says why."""

    name: str
    """The scenario's name, which is unique in its suite."""
    setup: dict[str, Any] = field(repr=False)
    """The `options`, `overrides`, the seeds of generated `boards`, and whom it is `against`."""
    deals: int
    """How many deals it has."""
    games: int
    """The deals times the seats."""
    fair_share: float
    """What the agent would win if its rivals were its equals."""
    win_share: Interval | None = None
    """A shared win is split. In solo play, a win is a higher score than the rival's alone."""
    final_score: Interval | None = None
    """The agent's points at the end of a game."""
    per_deal: dict[str, list[Any]] = field(default_factory=dict, repr=False)
    """Columns with a row for each deal: its `seed`, and the agent's `win_share` and `score`."""
    error: str | None = None
    """Why the agent could not play it."""

    def to_dict(self) -> dict[str, Any]:
        """As JSON data, with the keys of `setup`."""
        return {"name": self.name} | self.setup | figures_as_json(self)


@dataclass(frozen=True)
class Benchmark(Reported):
    """What `run_benchmark` returns. An interval has a `mean`, and `low` and `high` at 95%."""

    suite: str
    """Its name. Only scores of the same suite can be compared."""
    agent: str
    """The agent's name."""
    score: Interval | None
    """The mean win share over the scenarios. None unless the agent played them all."""
    seconds_per_move: float
    """The agent's mean time for a decision."""
    scenarios: tuple[ScenarioResult, ...] = field(repr=False)
    """The result of each scenario."""
    setup: dict[str, Any] = field(repr=False)
    """The `release`, `game` and `libraries`, the agent's `spec`, and the `digest` of its files."""

    def _sentences(self) -> list[str]:
        if self.score:
            return [f"{self.agent} scores {self.score.in_words(True)} on {self.suite}."]
        causes: dict[str, list[str]] = {}
        for each in self.scenarios:
            if each.error:
                causes.setdefault(each.error, []).append(f'"{each.name}"')
        sentences = [f"{self.agent} has no score on {self.suite}."]
        for cause, names in causes.items():
            which = "any scenario" if len(names) == len(self.scenarios) else joined(names)
            sentences.append(f"It cannot play {which}: {cause}")
        return sentences

    @property
    def report(self) -> Report:
        """The answer, and a table of the scenarios."""
        rows = [
            [
                each.name,
                each.win_share.in_words(True) if each.win_share else "failed",
                number(each.fair_share, True, digits=0),
                number(each.final_score.mean) if each.final_score else NOTHING,
                f"{each.games:,}",
            ]
            for each in self.scenarios
        ]
        table = DataTable(["Scenario", "Win share", "Fair", "Points", "Games"], rows, brief=True)
        blocks: list[Block] = [table] if any(each.win_share for each in self.scenarios) else []
        scope = f"Release {self.setup['release']}."
        if blocks:
            fair = number(float(np.mean([each.fair_share for each in self.scenarios])), True)
            scope += f" {duration(self.seconds_per_move)} a move. Ranges are 95% intervals."
            scope += f" The score is the mean win share; an equal of its rivals would have {fair}."
        return Report("Benchmark", self._sentences(), scope, [Section("", blocks)])

    def to_dict(self) -> dict[str, Any]:
        """All figures, and all that is needed to repeat the run, as JSON data."""
        return {
            "kind": "benchmark",
            "format": BENCHMARK_FORMAT,
            "suite": self.suite,
            "agent": self.agent,
            "score": self.score and self.score.to_dict(),
            "answer": self.answer,
            "seconds_per_move": self.seconds_per_move,
            **self.setup,
            "scenarios": [each.to_dict() for each in self.scenarios],
        }


def choose_suite(
    game: Game | str | None, name: str | None, quick: bool, deals: int | None
) -> Suite:
    """The suite that `run_benchmark` plays with these arguments."""
    if isinstance(game, Game) and game.describe() != as_game(game.name).describe():
        raise OptionError(
            f"a suite has its own rules and components, so give only the name, {game.name!r}. "
            "To measure an agent in a variant of yours, use evaluate or cross_play"
        )
    suite = newest_suite(as_game(game).name) if name is None else load_suite(name)
    if game is not None and (wanted := as_game(game).name) != suite.game:
        raise OptionError(f"the suite {suite.name} is for {suite.game}, not for {wanted}")
    is_subset = suite.name not in suite_names()
    if bool(quick) + (deals is not None) + is_subset > 1:
        raise OptionError("choose one subset: by quick, by deals, or by the suite's name")
    if deals is not None:
        return suite.first(deals)
    return suite.quick() if quick else suite


def run_benchmark(
    agent: AgentLike,
    game: Game | str | None = None,
    *,
    suite: str | None = None,
    quick: bool = False,
    deals: int | None = None,
    out: PathLike | None = None,
    workers: int | None = None,
    ray: str | None = None,
    progress: Progress | None = None,
    trust_unchanged: bool = False,
) -> Benchmark:
    """Play an agent on a frozen suite of scenarios.

    Args:
        game: The name of the game whose newest suite to play.
        suite: A suite by the name that a result gives, such as "power_grid-1".
        quick: Play the first eighth of each scenario's deals, under another suite name.
        deals: Or play the first so many of each, for an agent that is too slow even for that.
        out: A folder in which finished deals are stored, so that the same call resumes.
        workers: Local processes that play. With `ray`, the most CPUs.
        ray: The address of a Ray cluster to play on.
        progress: Called with the games finished and the games planned.
        trust_unchanged: Resume though the agent no longer plays stored deals in the same way.
    """
    chosen = choose_suite(game, suite, quick, deals)
    options = RunOptions(
        out=out, workers=workers, ray=ray, progress=progress, trust_unchanged=trust_unchanged
    )
    setup = {"release": release(), "game": chosen.game, "spec": None, "digest": None}
    if not isinstance(agent, Agent):
        [entrant] = enter([agent])
        has_files = entrant.code != fingerprints.of_files([])
        setup |= {"spec": entrant.agent, "digest": entrant.code if has_files else None}
    libraries = {name: importlib.import_module(name).__version__ for name in _LIBRARIES}

    rivals = list(dict.fromkeys(name for each in chosen.scenarios for name in each.against))
    fixtures = [_fixtures(chosen, each, rivals) for each in chosen.scenarios]
    played = play_fixtures([agent, *rivals], [f for group in fixtures for f in group], options)
    remaining = iter(played)
    results = tuple(
        _scenario_result(each, group[0].game.num_players, [next(remaining) for _ in group])
        for each, group in zip(chosen.scenarios, fixtures, strict=True)
    )
    seconds = seconds_per_move([each for each in played if isinstance(each, Outcomes)])
    is_whole = not any(each.error for each in results)
    score = stratified_share([each.per_deal["win_share"] for each in results]) if is_whole else None
    label = agent_label(agent)
    return Benchmark(chosen.name, label, score, seconds, results, setup | {"libraries": libraries})


def _fixtures(suite: Suite, scenario: Scenario, rivals: list[str]) -> list[Fixture]:
    """One for each board. The agent is number 0, and the rivals follow."""
    games, against = scenario.games(suite.game), [1 + rivals.index(n) for n in scenario.against]
    return [
        Fixture(game, 0, tuple(against), scenario.seeds[board :: len(games)])
        for board, game in enumerate(games)
    ]


def _scenario_result(
    scenario: Scenario, seats: int, boards: list[Outcomes | str]
) -> ScenarioResult:
    setup: dict[str, Any] = {"options": scenario.options, "overrides": scenario.overrides}
    setup |= {"boards": list(scenario.boards), "against": list(scenario.against)}
    known = scenario.name, setup, scenario.deals, scenario.deals * seats, 1 / max(seats, 2)
    shares, scores = np.empty((2, scenario.deals))
    for board, played in enumerate(boards):
        if isinstance(played, str):
            return ScenarioResult(*known, error=played)
        shares[board :: len(boards)], scores[board :: len(boards)] = played[:2]
    columns = {"seed": scenario.seeds, "win_share": shares, "score": scores}
    per_deal = {key: column.tolist() for key, column in columns.items()}
    return ScenarioResult(*known, share_interval(shares), mean_interval(scores), per_deal)


def stratified_share(scenarios: Sequence[Sequence[float]]) -> Interval:
    """The mean of the scenarios' means, with Wilson's interval. Each has its deals' win shares.

    The scenarios are fixed, so only the deals within each add to the error. One deal each shows no
    such spread, and then the spread between scenarios stands in, which overstates it.
    """
    means, deals = [np.mean(each) for each in scenarios], [len(each) for each in scenarios]
    if min(deals) == 1:
        return share_interval(means)
    variance = sum(np.var(each, ddof=1) / len(each) for each in scenarios) / len(scenarios) ** 2
    error = math.sqrt(variance) if variance > 1e-15 else 0.0
    estimate = Estimate.student(float(np.mean(means)), error, sum(deals) - len(deals) + 1)
    return Interval(*estimate.as_share()[:3])


def interquartile_mean(results: Sequence[Benchmark]) -> Interval:
    """A learning method's score, from one result for each training seed.

    It is the mean of the middle half of their scores, as Agarwal et al. recommend in "Deep
    Reinforcement Learning at the Edge of the Statistical Precipice" (2021). The 95% interval is
    Yuen's for a trimmed mean. All seeds played the same deals, so the deals' error is added to it.
    """
    scores = [result.score for result in results if result.score]
    for result in results:
        if not result.score:
            raise OptionError(result.answer)
    if len(suites := {result.suite for result in results}) > 1:
        raise OptionError(f"results of different suites cannot be joined: {joined(sorted(suites))}")
    if len(scores) < FEWEST_SEEDS:
        raise OptionError(f"give at least {FEWEST_SEEDS} seeds' results, not {len(scores)}")
    means, cut = np.sort([score.mean for score in scores]), len(scores) // 4
    middle = means[cut : len(means) - cut]
    winsorized, kept = means.clip(middle[0], middle[-1]), len(middle)
    error = math.sqrt(winsorized.var() * len(means) / (kept * (kept - 1)))
    of_deals = float(np.mean([score.high - score.low for score in scores])) / 2
    mean, half = float(middle.mean()), math.hypot(critical_value(kept) * error, of_deals)
    return Interval(mean, max(0.0, mean - half), min(1.0, mean + half))


def report_over_seeds(results: Sequence[Benchmark]) -> Report:
    """The interquartile mean, and each seed's score."""
    found, suite = interquartile_mean(results).in_words(True), results[0].suite
    answer = f"The interquartile mean of {len(results)} seeds is {found} on {suite}."
    rows = [[each.agent, each.score.in_words(True)] for each in results if each.score]
    table = DataTable(["Seed", "Score"], rows, brief=True)
    return Report("Benchmark", [answer], "Ranges are 95% intervals.", [Section("", [table])])
