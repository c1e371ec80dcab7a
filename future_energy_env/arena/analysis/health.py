"""How a game behaves when one agent plays every seat."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from future_energy_env.arena.analysis import measures
from future_energy_env.arena.analysis.statistics import ALPHA, Estimate, Sums, holm
from future_energy_env.arena.storage.reader import Games, StoredRun


@dataclass(frozen=True)
class Seat:
    win_share: Estimate
    score: Estimate
    is_unfair: bool  # clearly off the fair share, corrected for all seats and agents


@dataclass(frozen=True)
class Source:
    mean: Estimate
    winners: Estimate


@dataclass(frozen=True)
class Usage:
    per_game: Estimate
    share_of_games: float


@dataclass(frozen=True)
class Offers:
    made: Estimate
    accepted: Estimate
    acceptance: Estimate


@dataclass(frozen=True)
class Flow:
    """By seat, for each game: what it passes to others, and what others pass to it."""

    given: list[Estimate]
    received: list[Estimate]


@dataclass(frozen=True)
class Health:
    agent: str
    games: int
    seats: list[Seat]
    means: dict[str, Estimate]  # by the keys of the main measures
    counts: dict[str, dict[int, int]]  # games by rounds, margin, score and halfway_place
    end_causes: dict[str, Estimate]
    sources: dict[str, Source]
    uses: dict[str, dict[str, Usage]]
    offers: dict[str, Offers]
    flows: dict[str, Flow]


class _Totals:
    def __init__(self) -> None:
        self.sums: dict[Any, Sums] = defaultdict(Sums)
        self.counts: dict[str, Counter[int]] = defaultdict(Counter)
        self.end_causes: Counter[str] = Counter()
        self.measures: list[measures.Measure] = []

    def add(self, games: Games) -> None:
        sums, measured = self.sums, measures.measure(games)
        self.measures = [what for what in measured if what.is_main]
        for what in self.measures:
            sums[what].add(measured[what])
        sums["wins"].add(games.win)
        sums["scores"].add(games.score)
        self.end_causes.update(games.end_cause)
        counted = {"rounds": games.rounds, "score": games.score.ravel()}
        if games.condition.seats > 1:
            counted |= {"margin": measures.margins(games), "halfway_place": games.halfway_place}
        for name, values in counted.items():
            self.counts[name].update(values.astype(int).tolist())
        for source, points in games.tallied("points").items():
            sums["points", source].add(points.mean(axis=1))
            sums["winners", source].add((points * games.win).sum(axis=1), games.win.sum(axis=1))
        for title, counts in (games.tallied("action") | games.tallied("use")).items():
            sums["uses", title].add(counts)
            sums["used", title].add(counts > 0)
        accepted = games.between_seats("accepted")
        for title, offered in games.between_seats("offered").items():
            made, taken = offered.sum(axis=(1, 2)), accepted[title].sum(axis=(1, 2))
            sums["offers", title].add(np.column_stack([made, taken]))
            sums["acceptance", title].add(taken, made)
        for title, amounts in (accepted | games.between_seats("exchange")).items():
            sums["given", title].add(amounts.sum(axis=2))
            sums["received", title].add(amounts.sum(axis=1))


def health(run: StoredRun, number: int) -> Health:
    condition, played = run.conditions[number], run.played[number]
    totals = _Totals()
    for games in run.chunks(number):
        totals.add(games)
    sums, wins = totals.sums, totals.sums["wins"].all()
    unfair = unfair_seats(wins, agents=len(run.find("baseline")))
    has_rivals = condition.seats > 1
    return Health(
        agent=run.entrants[condition.lineup[0]].name,
        games=played,
        seats=[
            Seat(share.as_share(), score, has_rivals and is_unfair)
            for share, score, is_unfair in zip(wins, sums["scores"].all(), unfair, strict=True)
        ],
        means={
            what.key: sums[what].one().as_share() if what.is_share else sums[what].one()
            for what in totals.measures
            if not what.is_advantage
        },
        counts={name: dict(sorted(counts.items())) for name, counts in totals.counts.items()},
        end_causes={cause: _share(n, played) for cause, n in totals.end_causes.most_common()},
        sources={
            source: Source(sums["points", source].one(), sums["winners", source].one())
            for source in condition.slices("points")
        },
        uses={
            block.title: {
                name: Usage(sums["uses", block.title][n], sums["used", block.title][n].mean)
                for n, name in enumerate(block.names)
            }
            for block in condition.tallies
            if block.section in ("action", "use")
        },
        offers={
            title: Offers(
                sums["offers", title][0],
                sums["offers", title][1],
                sums["acceptance", title].one().as_share(),
            )
            for title in condition.slices("offered")
            if has_rivals
        },
        flows={
            title: Flow(sums["given", title].all(), sums["received", title].all())
            for title in condition.slices("accepted") | condition.slices("exchange")
            if has_rivals
        },
    )


def unfair_seats(wins: list[Estimate], agents: int) -> list[bool]:
    p_values = holm([share.share_p_value(1 / len(wins)) for share in wins])
    return [p_value < ALPHA / agents for p_value in p_values]


def _share(count: int, games: int) -> Estimate:
    share = count / games
    error = (share * (1 - share) / max(1, games - 1)) ** 0.5
    return Estimate.student(share, error, games).as_share()
