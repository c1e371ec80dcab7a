"""How a game behaves when one agent plays every seat."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from future_energy_env.arena.balance.analysis import measures
from future_energy_env.arena.balance.analysis.series import Term, agent_of, chunks, summed
from future_energy_env.arena.runs.statistics import ALPHA, Estimate, holm
from future_energy_env.arena.runs.storage.reader import Games, StoredRun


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


def _terms(games: Games) -> Iterator[Term[Any]]:
    yield from ((what, values) for what, values in measures.measure(games).items() if what.is_main)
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


def health(run: StoredRun, numbers: Sequence[int], agents: int) -> Health:
    condition, played = run.conditions[numbers[0]], sum(run.played[number] for number in numbers)
    counts: dict[str, Counter[int]] = defaultdict(Counter)
    causes: Counter[str] = Counter()
    for games in chunks(run, numbers):
        causes.update(games.end_cause)
        counted = {"rounds": games.rounds, "score": games.score.ravel()}
        if condition.seats > 1:
            counted |= {"margin": measures.margins(games), "halfway_place": games.halfway_place}
        for name, values in counted.items():
            counts[name].update(values.astype(int).tolist())

    def terms(games: Games) -> Iterator[Term[Any]]:
        yield from ((("end", cause), np.array(games.end_cause) == cause) for cause in causes)
        yield from _terms(games)

    sums = summed(chunks(run, numbers), terms)
    wins = sums["wins"].all()
    unfair = unfair_seats(wins, agents)
    # On another board, a card or a site of the same name is another one.
    sections = ("action",) if "board" in condition.details else ("action", "use")
    has_rivals = condition.seats > 1
    return Health(
        agent=agent_of(run, numbers[0]),
        games=played,
        seats=[
            Seat(share.as_share(), score, has_rivals and is_unfair)
            for share, score, is_unfair in zip(wins, sums["scores"].all(), unfair, strict=True)
        ],
        means={
            what.key: sums[what].one().as_share() if what.is_share else sums[what].one()
            for what in measures.measures_of(condition)
            if what.is_main and not what.is_advantage
        },
        counts={name: dict(sorted(each.items())) for name, each in counts.items()},
        end_causes={
            cause: sums["end", cause].one().as_share() for cause, _ in causes.most_common()
        },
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
            if block.section in sections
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
