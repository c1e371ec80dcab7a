"""Who gains from an accepted offer, and from being the better player."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from future_energy_env.arena.balance.analysis.series import (
    Term,
    agent_of,
    beside_baseline,
    chunks,
    summed,
)
from future_energy_env.arena.runs.statistics import Estimate, Reals
from future_energy_env.arena.runs.storage.reader import Games, StoredRun


@dataclass(frozen=True)
class OfferGains:
    """What one accepted offer adds, against the same game with that offer refused."""

    title: str
    agent: str
    # By "taker", "maker" and, with more than two seats, each of the "others".
    score: dict[str, Estimate]
    win_share: dict[str, Estimate]


@dataclass(frozen=True)
class Skill:
    """Two agents share the table, and play each deal from both sides."""

    stronger: str
    weaker: str
    games: int
    win_share: Estimate  # in solo play, the share of deals with the higher score
    score_lead: Estimate
    both_sides: Estimate | None  # the deals that the stronger wins from both sides
    skill_share: float  # how much of the variance in the sides' scores the agents explain


def offer_gains(run: StoredRun, numbers: Sequence[int]) -> OfferGains | None:
    condition = run.conditions[numbers[0]]
    (title,) = condition.slices("refusal")
    parties = ["taker", "maker", "others"][: condition.seats]

    def terms(refused: Games, played: Games) -> Iterator[Term[str]]:
        taker, maker, accepted = refused.tallied("refusal")[title].T
        rows = np.arange(len(refused))
        for key, gain in ("score", played.score - refused.score), ("win", played.win - refused.win):
            own = [gain[rows, taker], gain[rows, maker]]
            others = (gain.sum(axis=1) - sum(own)) / max(1, condition.seats - 2)
            # The one offer that was drawn stands for all that its game had.
            yield key, np.column_stack([*own, others]) * accepted[:, None], accepted[:, None]

    if not (sums := summed(beside_baseline(run, numbers), terms)):
        return None
    score, wins = (dict(zip(parties, each.all(), strict=False)) for each in sums.values())
    return OfferGains(title, agent_of(run, numbers[0]), score, wins)


def _skill_terms(games: Games) -> Iterator[Term[str]]:
    scores = by_entrant(games, games.score) / games.condition.seats
    lead = scores[:, 0] - scores[:, 1]
    if games.condition.seats == 1:
        wins, squares = (1 + np.sign(lead)) / 2, lead**2
    else:
        wins = by_entrant(games, games.win)[:, 0] / 2
        own = games.entrant == 0
        leads = np.average(games.score, 1, own) - np.average(games.score, 1, ~own)
        squares = (leads**2).reshape(-1, 2).mean(axis=1)
    yield "all", np.column_stack([wins, lead, wins == 1, squares])


def skill(run: StoredRun, numbers: Sequence[int]) -> Skill:
    condition, sums = run.conditions[numbers[0]], summed(chunks(run, numbers), _skill_terms)
    win_share, score_lead, both_sides, mean_square = sums["all"].all()
    stronger, weaker = (run.entrants[entrant].name for entrant in condition.lineup)
    return Skill(
        stronger,
        weaker,
        sum(run.played[number] for number in numbers),
        win_share.as_share(),
        score_lead,
        both_sides.as_share() if condition.seats > 1 else None,
        min(1.0, score_lead.mean**2 / mean_square.mean) if mean_square.mean else 0.0,
    )


def by_entrant(games: Games, values: Reals) -> Reals:
    """From games × seats to totals by deal and entrant."""
    size = games.condition.games_per_deal
    cells = (np.arange(len(games)) // size * size)[:, None] + games.entrant
    return np.bincount(cells.ravel(), values.ravel(), len(games)).reshape(-1, size).astype(float)
