"""How one agent does against others, with each deal played from every seat."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Final, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from future_energy_env.arena.runs.provenance import provenance
from future_energy_env.arena.runs.reports.document import DataTable, Report, Section
from future_energy_env.arena.runs.reports.notebook import to_notebook
from future_energy_env.arena.runs.reports.words import counted, duration, number, span
from future_energy_env.arena.runs.statistics import Estimate
from future_energy_env.core.deciders import runner_for
from future_energy_env.core.game import Game
from future_energy_env.core.seeds import MAX_SEED, check_seed, child_seeds
from future_energy_env.core.specs import AgentLike, agent_label, one_or_each
from future_energy_env.io.checks import check_whole

MAX_DEALS_IN_PROCESS = 10_000_000
DEALS_AT_ONCE = 64
HELD_OUT: Final = "held-out"
"""The default in place of a seed: deals that no dataset, batch or training run can be given."""

EvaluationSeed = int | Literal["held-out"] | None

_HELD_OUT_PARENT = np.uint64(MAX_SEED + 1)  # too large to be accepted as anybody's seed


def check_evaluation_seed(seed: Any) -> int | Literal["held-out"]:
    """`HELD_OUT`, or else as `check_seed`."""
    return HELD_OUT if isinstance(seed, str) and seed == HELD_OUT else check_seed(seed)


def deal_seeds(seed: int | Literal["held-out"], deals: int) -> NDArray[np.int64]:
    """The seeds of a match's first deals, as `new_state` takes them."""
    return child_seeds(_HELD_OUT_PARENT if seed == HELD_OUT else seed, np.arange(deals))


class Interval(NamedTuple):
    """An estimate with its 95% interval."""

    mean: float
    low: float
    high: float

    def to_dict(self) -> dict[str, float | None]:
        """As JSON data. A bound that one deal cannot give is None."""
        return {key: end if np.isfinite(end) else None for key, end in self._asdict().items()}

    def in_words(self, is_share: bool = False) -> str:
        """As in "31.0% (28.2–33.9%)"."""
        ends = span(self.low, self.high, is_share, signed=False, digits=1)
        return number(self.mean, is_share) + (f" ({ends})" if ends else "")


def _estimate(by_deal: ArrayLike) -> Estimate:
    values = np.asarray(by_deal, float)
    deals = len(values)
    variance = float(values.var(ddof=1)) / deals if deals > 1 else 0.0
    # Equal values can leave a variance that is only rounding.
    return Estimate.student(float(values.mean()), variance**0.5 * (variance > 1e-15), deals)


def mean_interval(by_deal: ArrayLike) -> Interval:
    """Student's interval. Games on one deal are not independent, so pass one value a deal."""
    return Interval(*_estimate(by_deal)[:3])


def share_interval(by_deal: ArrayLike) -> Interval:
    """Wilson's interval for shares in [0, 1], at the sample size that the deals' spread implies."""
    return Interval(*_estimate(by_deal).as_share()[:3])


@dataclass(frozen=True)
class Evaluation:
    """What `evaluate` returns. An interval has a `mean`, and `low` and `high` at 95%."""

    agent: str
    """The agent's name."""
    against: tuple[str, ...]
    """The rivals' names."""
    deals: int
    """How many deals were played."""
    games: int
    """The deals times the seats."""
    win_share: Interval | None
    """A shared win is split. None in solo play."""
    fair_share: float
    """What an equal player would win."""
    score: Interval
    """The agent's final score."""
    seconds_per_move: float
    """The agent's mean time for a decision."""
    rating: str | None = None
    """In solo play, what the game calls a player with the mean score."""
    setup: dict[str, Any] = field(default_factory=dict, repr=False)
    """The `release`, `game`, `options`, `components`, `overrides`, `reward` and `seed`."""
    per_deal: dict[str, list[Any]] = field(default_factory=dict, repr=False)
    """Columns with a row for each deal: its `seed`, and the `win_share` and `score` over all seats.

    It suits `pandas.DataFrame`. Solo play has no `win_share`.
    """

    def to_dict(self) -> dict[str, Any]:
        """As JSON data, with the keys of `setup`. A bound that one deal cannot give is None."""
        data = self.setup | figures_as_json(self)
        if not self.per_deal:
            del data["per_deal"]
        return data

    def _repr_html_(self) -> str:
        return to_notebook(report_on([self]))


def figures_as_json(result: Any) -> dict[str, Any]:
    """A result's fields but `setup`. Seeds become text, since many readers of JSON round them."""
    data = {key: value for key, value in vars(result).items() if key != "setup"}
    data |= {key: each.to_dict() for key, each in data.items() if isinstance(each, Interval)}
    data["per_deal"] = {
        key: list(map(str, column) if key == "seed" else column)
        for key, column in result.per_deal.items()
    }
    return data


def report_on(results: Sequence[Evaluation]) -> Report:
    """One table for matches on the same deals."""
    first, rows = results[0], []
    for result in results:
        row = [result.agent]
        if result.win_share:
            row += [", ".join(result.against), result.win_share.in_words(True)]
        score = result.score.in_words() + (f", {result.rating}" if result.rating else "")
        rows.append([*row, score, f"{result.games:,}", duration(result.seconds_per_move)])
    answer, scope, labels = counted(first.deals, "deal"), "Ranges are 95% intervals.", 1
    headings = ["Agent", "Mean score", "Games", "A move"]
    if first.deals == 1:
        scope += " One deal gives none for a score."
    if first.win_share:
        answer += ", each played from every seat"
        scope += f" An equal player would win {first.fair_share:.0%}."
        headings[1:1], labels = ["Against", "Win share"], 2
    table = DataTable(headings, rows, labels=labels, brief=True)
    return Report("Evaluation", [answer], scope, [Section("", [table])])


class Outcomes(NamedTuple):
    """The agent's results, one for each deal: the mean over the seats that it played."""

    win_shares: NDArray[np.float64]
    scores: NDArray[np.float64]
    seconds: float
    decisions: int


def seconds_per_move(parts: Sequence[Outcomes]) -> float:
    return sum(part.seconds for part in parts) / max(1, sum(part.decisions for part in parts))


class Match:
    """One agent against one kind of rival, or against one agent for each rival seat."""

    def __init__(
        self, game: Game, agent: AgentLike, against: AgentLike | Sequence[AgentLike]
    ) -> None:
        seats = game.num_players
        rivals = one_or_each("against", against, seats - 1, "rivals") if seats > 1 else []
        self.game = game
        self._labels = agent_label(agent), tuple(map(agent_label, rivals))
        self._runner = runner_for(game, DEALS_AT_ONCE * seats, [agent, *rivals])
        clockwise = [0, *(1 + np.arange(seats - 1) % max(1, len(rivals)))]
        self._seatings = np.array([np.roll(clockwise, seat) for seat in range(seats)])

    def play(self, seeds: NDArray[np.int64]) -> Outcomes:
        runner, seats, clock = self._runner, self.game.num_players, self._runner.deciders[0]
        clock.seconds, clock.decisions = 0.0, 0
        shares, scores = np.empty(len(seeds)), np.empty(len(seeds))
        for first in range(0, len(seeds), DEALS_AT_ONCE):
            part = slice(first, first + DEALS_AT_ONCE)
            rows = np.arange(len(seeds[part]) * seats)
            own = rows % seats
            runner.play(rows, self._seatings[own], runner.deal(rows, seeds[part].repeat(seats)))
            results = runner.states.results()
            shares[part] = results.win_shares[rows, own].reshape(-1, seats).mean(1)
            scores[part] = results.scores[rows, own].reshape(-1, seats).mean(1)
        return Outcomes(shares, scores, clock.seconds, clock.decisions)

    def summarise(self, parts: Sequence[Outcomes]) -> Evaluation:
        shares = np.concatenate([part.win_shares for part in parts])
        seats = self.game.num_players
        score = mean_interval(np.concatenate([part.scores for part in parts]))
        return Evaluation(
            *self._labels,
            deals=len(shares),
            games=len(shares) * seats,
            win_share=share_interval(shares) if seats > 1 else None,
            fair_share=1 / seats,
            score=score,
            seconds_per_move=seconds_per_move(parts),
            rating=self.game.ruleset.solo_rating(score.mean) if seats == 1 else None,
        )


def evaluate(
    game: Game,
    agent: AgentLike,
    against: AgentLike | Sequence[AgentLike] = "random",
    deals: int = 250,
    seed: EvaluationSeed = HELD_OUT,
    progress: Callable[[int], object] | None = None,
) -> Evaluation:
    """Play each deal once from every seat.

    Args:
        against: One agent for all rivals, or one for each, clockwise. Ignored in solo play.
        seed: By default "held-out": deals that no seed gives, so that nothing was trained on them.
            A number gives the deals of a dataset with that seed, and None gives new ones.
        progress: Called with the number of deals finished so far.
    """
    deals = check_whole("deals", deals, 1, MAX_DEALS_IN_PROCESS)
    seeds = deal_seeds(seed := check_evaluation_seed(seed), deals)
    match = Match(game, agent, against)
    # Small steps first, so that slow agents show progress.
    parts, done, step = [], 0, min(DEALS_AT_ONCE, 1 if progress else deals)
    while done < deals:
        began = time.perf_counter()
        parts.append(match.play(seeds[done : done + step]))
        done = min(deals, done + step)
        step = min(DEALS_AT_ONCE, 2 * step) if time.perf_counter() - began < 1 else step
        if progress:
            progress(done)
    setup = provenance(game.describe(), seed) | {"reward": game.reward}
    per_deal = {"seed": seeds.tolist()}
    if game.num_players > 1:
        per_deal["win_share"] = np.concatenate([part.win_shares for part in parts]).tolist()
    per_deal["score"] = np.concatenate([part.scores for part in parts]).tolist()
    return replace(match.summarise(parts), setup=setup, per_deal=per_deal)
