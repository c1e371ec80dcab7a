"""The health check: how the unchanged game behaves when one agent plays every seat."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from future_energy_env.arena.balance import measures
from future_energy_env.arena.balance.measures import DEALS_TO_RULE_OUT, NEGLIGIBLE_CHANGE
from future_energy_env.arena.balance.series import Series, Term
from future_energy_env.arena.runs.statistics import ALPHA, Estimate, holm
from future_energy_env.arena.runs.storage.reader import Games

UNEVEN, EVEN, TOO_FEW_GAMES = "uneven", "even", "too few games"


@dataclass(frozen=True)
class SeatResult:
    win_share: Estimate
    score: Estimate
    is_unfair: bool  # clearly off the fair share, after correction for all seats and agents


@dataclass(frozen=True)
class Fairness:
    """The verdict on the seats. EVEN needs every seat shown to be near the fair share."""

    verdict: str
    suspects: list[int]  # with too few games: the seats that may be unfair, furthest off first
    deals_needed: int | None  # to settle the first of them


@dataclass(frozen=True)
class PointSource:
    mean: Estimate
    winners: Estimate

    def losers(self, seats: int) -> float:
        """The mean of each other player."""
        return (seats * self.mean.mean - self.winners.mean) / (seats - 1)


@dataclass(frozen=True)
class Usage:
    per_game: Estimate
    share_of_games: float


@dataclass(frozen=True)
class OfferCounts:
    made: Estimate
    accepted: Estimate
    acceptance: Estimate


@dataclass(frozen=True)
class Flow:
    """By seat, in a game: what it passes to other seats, and what they pass to it."""

    given: list[Estimate]
    received: list[Estimate]


@dataclass(frozen=True)
class Health:
    agent: str
    games: int
    seats: list[SeatResult]
    fairness: Fairness | None  # None in solo play
    means: dict[str, Estimate]  # by the keys of the main measures
    counts: dict[str, dict[int, int]]  # histograms of rounds, margin, score and halfway_place
    end_causes: dict[str, Estimate]
    sources: dict[str, PointSource]
    uses: dict[str, dict[str, Usage]]
    offers: dict[str, OfferCounts]
    flows: dict[str, Flow]


@dataclass(frozen=True)
class OfferGains:
    """What one accepted offer adds, compared with the same game in which it is refused."""

    title: str
    agent: str
    # By "taker", "maker" and, with more than two seats, each of the "others".
    score: dict[str, Estimate]
    win_share: dict[str, Estimate]


def _health_terms(games: Games) -> Iterator[Term[Any]]:
    yield from (term for term in measures.measure_all(games).items() if term[0].is_main)
    yield "wins", games.win
    yield "scores", games.score
    for source, points in games.tallied("points").items():
        yield ("points", source), points.mean(axis=1)
        yield ("winners", source), (points * games.win).sum(axis=1), games.win.sum(axis=1)
    for title, counts in (games.tallied("action") | games.tallied("use")).items():
        yield ("uses", title), counts
        yield ("used", title), counts > 0
    accepted = games.between_seats("accepted")
    for title, offered in games.between_seats("offered").items():
        made, taken = offered.sum(axis=(1, 2)), accepted[title].sum(axis=(1, 2))
        yield ("offers", title), np.column_stack([made, taken])
        yield ("acceptance", title), taken, made
    for title, amounts in (accepted | games.between_seats("exchange")).items():
        yield ("given", title), amounts.sum(axis=2)
        yield ("received", title), amounts.sum(axis=1)


def check_health(series: Series, num_agents: int) -> Health:
    """From one agent's baseline games. Its tests are corrected for all `num_agents`."""
    condition = series.first
    counts: dict[str, Counter[int]] = defaultdict(Counter)
    causes: Counter[str] = Counter()
    has_rivals = condition.seats > 1
    for games in series.batches():
        causes.update(games.end_cause)
        counted = {"rounds": games.rounds, "score": games.score.ravel()}
        if has_rivals:
            margins = measures.winning_margins(games)
            counted |= {"margin": margins, "halfway_place": games.halfway_place}
        for name, values in counted.items():
            counts[name].update(values.astype(int).tolist())

    def terms(games: Games) -> Iterator[Term[Any]]:
        yield from ((("end", cause), np.array(games.end_cause) == cause) for cause in causes)
        yield from _health_terms(games)

    sums = series.sums(terms)
    wins = sums["wins"].all()
    unfair = unfair_seats(wins, num_agents)
    # Cards and sites of the same name differ from board to board, so their uses are not added up.
    sections = ("action",) if "board" in condition.details else ("action", "use")
    return Health(
        agent=series.agent,
        games=series.num_games,
        seats=[
            SeatResult(share.as_share(), score, has_rivals and is_unfair)
            for share, score, is_unfair in zip(wins, sums["scores"].all(), unfair, strict=True)
        ],
        fairness=judge_fairness(wins, num_agents) if has_rivals else None,
        means={
            each.key: sums[each].one().as_share() if each.is_share else sums[each].one()
            for each in measures.measures_of(condition)
            if each.is_main and not each.is_advantage
        },
        counts={name: dict(sorted(each.items())) for name, each in counts.items()},
        end_causes={
            cause: sums["end", cause].one().as_share() for cause, _ in causes.most_common()
        },
        sources={
            source: PointSource(sums["points", source].one(), sums["winners", source].one())
            for source in condition.slices("points")
        },
        uses={
            block.title: {
                name: Usage(sums["uses", block.title][n], sums["used", block.title][n].mean)
                for n, name in enumerate(block.names)
            }
            for block in condition.tallies
            if block.section in sections
        },
        offers={
            title: OfferCounts(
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


def unfair_seats(wins: Sequence[Estimate], num_agents: int) -> list[bool]:
    """By the exact binomial test against the fair share, with Holm's correction."""
    p_values = holm([share.share_p_value(1 / len(wins)) for share in wins])
    return [p_value < ALPHA / num_agents for p_value in p_values]


def judge_fairness(wins: Sequence[Estimate], num_agents: int) -> Fairness:
    """An equivalence test: finding no advantage does not show that there is none."""
    if any(unfair_seats(wins, num_agents)):
        return Fairness(UNEVEN, [], None)
    fair, shares = 1 / len(wins), [share.as_share() for share in wins]
    suspects = [
        seat
        for seat, share in enumerate(shares)
        if max(share.high - fair, fair - share.low) > NEGLIGIBLE_CHANGE
    ]
    if not suspects:
        return Fairness(EVEN, [], None)
    suspects.sort(key=lambda seat: -abs(shares[seat].mean - fair))
    worst = shares[suspects[0]]
    # A few games that a seat never won show no variance of their own.
    worst = worst._replace(error=max(worst.error, math.sqrt(fair * (1 - fair) / worst.deals)))
    gap, tests = worst._replace(mean=worst.mean - fair), len(wins) * num_agents
    needed = gap.deals_to_settle(NEGLIGIBLE_CHANGE, tests, DEALS_TO_RULE_OUT)
    return Fairness(TOO_FEW_GAMES, suspects, needed)


def offer_gains(series: Series) -> OfferGains | None:
    """From the games that were replayed with one accepted offer refused."""
    condition = series.first
    (title,) = condition.slices("refusal")
    parties = ["taker", "maker", "others"][: condition.seats]

    def terms(refused: Games, played: Games) -> Iterator[Term[str]]:
        taker, maker, accepted = refused.tallied("refusal")[title].T
        rows = np.arange(len(refused))
        for key, gain in ("score", played.score - refused.score), ("win", played.win - refused.win):
            own = [gain[rows, taker], gain[rows, maker]]
            others = (gain.sum(axis=1) - sum(own)) / max(1, condition.seats - 2)
            # One offer was sampled from each game, so it is weighted by how many the game had.
            yield key, np.column_stack([*own, others]) * accepted[:, None], accepted[:, None]

    if not (sums := series.paired_sums(terms)):
        return None
    score, wins = (dict(zip(parties, each.all(), strict=False)) for each in sums.values())
    return OfferGains(title, series.agent, score, wins)
