"""Comparing agents: who wins when two share a table, and whether they find the same things.

In the results, `weak` is the agent that was named first and `strong` the later one.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from future_energy_env.arena.balance.boards import EstimateOverBoards
from future_energy_env.arena.balance.effects import NOT_MEASURED, PairedEffect
from future_energy_env.arena.balance.measures import (
    DEALS_TO_RULE_OUT,
    Measure,
    measure_all,
    negligible_change,
)
from future_energy_env.arena.balance.series import (
    RETRAINED,
    Series,
    Term,
    find_series,
    proven_players,
    series_by_agent,
)
from future_energy_env.arena.runs.statistics import ALPHA, Estimate, Reals, holm, mean_of
from future_energy_env.arena.runs.storage.reader import Games, StoredRun


@dataclass(frozen=True)
class HeadToHead:
    """Two agents share the table, and play each deal from both sides."""

    stronger: str  # the first in the line-up, whose figures these are, even if it loses
    weaker: str
    games: int
    win_share: Estimate  # in solo play, the share of deals with the higher score
    score_lead: Estimate
    both_sides: Estimate | None  # the share of deals that it wins from both sides
    skill_share: float  # of the variance in the score lead, the part that the agents explain


@dataclass(frozen=True)
class AgentEstimate:
    """One figure, as one agent's games give it."""

    change: str  # the variant or gift whose effect it is; "" for a figure of the unchanged game
    measure: Measure
    agent: str
    value: Estimate


@dataclass(frozen=True)
class AgentGap:
    """Two agents' estimates of the same figure."""

    weak: AgentEstimate
    strong: AgentEstimate
    p_value: float  # that they are equal, after Holm's correction
    is_clear: bool


@dataclass(frozen=True)
class Disagreement:
    """An effect that clearly depends on which agent plays."""

    weak: PairedEffect
    strong: PairedEffect
    p_value: float


def _totals_by_side(games: Games, values: Reals) -> Reals:
    """From games × seats to deals × the two entrants."""
    size = games.condition.games_per_deal
    cells = (np.arange(len(games)) // size * size)[:, None] + games.entrant
    return np.bincount(cells.ravel(), values.ravel(), len(games)).reshape(-1, size).astype(float)


def _score_leads(games: Games) -> Reals:
    scores = _totals_by_side(games, games.score) / games.condition.seats
    return scores[:, 0] - scores[:, 1]


def match_wins(games: Games) -> Reals:
    """For each deal of a match, the share of the wins that went to the first entrant."""
    if games.condition.seats == 1:
        ahead: Reals = np.sign(_score_leads(games))
        return (1 + ahead) / 2
    return _totals_by_side(games, games.win)[:, 0] / 2


def _match_terms(games: Games) -> Iterator[Term[str]]:
    wins, lead = match_wins(games), _score_leads(games)
    squares = lead**2
    if games.condition.seats > 1:
        own = games.entrant == 0
        by_game = np.average(games.score, 1, own) - np.average(games.score, 1, ~own)
        squares = (by_game**2).reshape(-1, 2).mean(axis=1)
    yield "all", np.column_stack([wins, lead, wins == 1, squares])


def head_to_head(match: Series) -> HeadToHead:
    condition, sums = match.first, match.sums(_match_terms)
    win_share, score_lead, both_sides, mean_square = sums["all"].all()
    first, second = (match.run.entrants[entrant].name for entrant in condition.lineup)
    return HeadToHead(
        first,
        second,
        match.num_games,
        win_share.as_share(),
        score_lead,
        both_sides.as_share() if condition.seats > 1 else None,
        min(1.0, score_lead.mean**2 / mean_square.mean) if mean_square.mean else 0.0,
    )


def strongest_agent(run: StoredRun, agents: Sequence[str]) -> str:
    """Each agent in turn challenges the best so far.

    It takes over if it wins their matches on the whole, and clearly loses under no set of rules.
    """
    # By challenger and rival, and then by set of rules: the conditions' numbers.
    matches: dict[tuple[str, str], dict[str, list[int]]] = {}
    for role in ("skill", "retrained", "ranking"):
        for (label, agent), series in find_series(run, role).items():
            challenger = RETRAINED if role == "retrained" else agent
            for number in series.numbers:
                rival = run.entrants[run.conditions[number].lineup[1]].name
                matches.setdefault((challenger, rival), {}).setdefault(label, []).append(number)
    best = agents[0]
    for agent in agents[1:]:
        played = matches.get((agent, best), {}).values()
        if shares := [head_to_head(Series(run, numbers)).win_share for numbers in played]:
            mean = sum(share.mean for share in shares) / len(shares)
            wins = mean > 0.5 and all(share.high >= 0.5 for share in shares)
        else:
            wins = best == agents[0] and agent in proven_players(run.settings)
        if wins:
            best = agent
    return best


def baseline_estimates(run: StoredRun) -> list[AgentEstimate]:
    """The main measures of the unchanged game, for each agent."""
    found = []
    for agent, series in series_by_agent(run, "baseline").items():
        for measure, sums in series.sums(lambda games: measure_all(games).items()).items():
            if measure.is_main:
                value = sums.one().as_share() if measure.is_proportion else sums.one()
                found.append(AgentEstimate("", measure, agent, value))
    return found


def compare_agents(
    base: Sequence[AgentEstimate], effects: Sequence[PairedEffect]
) -> tuple[list[AgentGap], list[AgentGap]]:
    """The figures on which two agents differ, and those for which the games are too few to tell.

    They differ if that is clear, or if their intervals do not overlap. The second list has the
    likeliest first. A figure in neither list is shown to be negligibly different.
    """
    of_changes = [
        AgentEstimate(e.change, e.measure, e.agent, e.effect)
        for e in effects
        if e.measure.is_main and e.verdict != NOT_MEASURED
    ]
    tolerances = {
        b.measure.key: negligible_change(b.measure, b.value.mean, b.value.deviation)
        for b in reversed(base)
    }
    different, unsettled = [], []
    for family in (of_changes, base):
        pairs = _pairs(family)
        gaps = [_difference(*pair) for pair in pairs]
        p_values = holm([gap.p_value() for gap in gaps])
        for (weak, strong), gap, p_value in zip(pairs, gaps, p_values, strict=True):
            found = AgentGap(weak, strong, p_value, p_value < ALPHA)
            tolerance = tolerances.get(weak.measure.key, negligible_change(weak.measure, 0.0))
            if found.is_clear or _do_not_overlap(weak.value, strong.value):
                different.append(found)
            elif gap.deals < DEALS_TO_RULE_OUT or abs(gap.mean) + gap.reach(1) > tolerance:
                unsettled.append((gap.p_value(), found))
    return different, [found for _, found in sorted(unsettled, key=lambda pair: pair[0])]


def _pairs(estimates: Iterable[AgentEstimate]) -> list[tuple[AgentEstimate, AgentEstimate]]:
    alike: dict[tuple[str, Measure], list[AgentEstimate]] = {}
    for estimate in estimates:
        alike.setdefault((estimate.change, estimate.measure), []).append(estimate)
    return [pair for group in alike.values() for pair in itertools.combinations(group, 2)]


def _difference(weak: AgentEstimate, strong: AgentEstimate) -> Estimate:
    """The agents' deals are treated as independent, though they overlap. That is conservative."""
    many, few = sorted([weak.value, strong.value], key=lambda value: -value.deals)
    error = math.inf
    if few.units > 1:
        # A few games that a seat never won show no variance of their own.
        least = many.deviation / math.sqrt(few.deals) if weak.measure.is_share else 0.0
        error = math.hypot(many.error, max(few.error, least))
        if (
            isinstance(many, EstimateOverBoards)
            and isinstance(few, EstimateOverBoards)
            and many.units == few.units  # the same boards, so they can be paired
        ):
            error = max(least, mean_of(np.subtract(many.board_means, few.board_means)).error)
    return few._replace(mean=many.mean - few.mean, error=error)


def _do_not_overlap(one: Estimate, other: Estimate) -> bool:
    has_widths = one.error > 0 and other.error > 0
    return has_widths and max(one.low, other.low) > min(one.high, other.high)


def disagreements(gaps: Iterable[AgentGap], effects: Sequence[PairedEffect]) -> list[Disagreement]:
    """The clear gaps between effects, each with the two effects in full."""
    known = {(e.change, e.measure, e.agent): e for e in effects}

    def effect(estimate: AgentEstimate) -> PairedEffect:
        return known[estimate.change, estimate.measure, estimate.agent]

    clear = (gap for gap in gaps if gap.is_clear and gap.weak.change)
    return [Disagreement(effect(gap.weak), effect(gap.strong), gap.p_value) for gap in clear]
