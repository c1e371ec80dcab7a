"""Mixed tables: one guest among hosts of another kind, and the effect of who sits before whom."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from future_energy_env.arena.balance.effects import CLEAR, INCONCLUSIVE, NEGLIGIBLE
from future_energy_env.arena.balance.measures import DEALS_TO_RULE_OUT, NEGLIGIBLE_CHANGE
from future_energy_env.arena.balance.series import Term, find_series
from future_energy_env.arena.runs.statistics import ALPHA, Estimate, holm
from future_energy_env.arena.runs.storage.reader import Games, StoredRun


@dataclass(frozen=True)
class MixedTable:
    """Each deal is played with the guest in every seat. All figures are win shares."""

    guest: str
    host: str
    games: int
    by_distance: list[Estimate]  # the guest's, then each host's in the order of play after it
    next_host_by_seat: list[Estimate]  # a host's, by its own seat, when it is directly after
    guest_by_seat: list[Estimate]
    edge: Estimate | None  # of the host directly after over the other hosts; None if there are none
    p_value: float  # of that edge, after Holm's correction
    verdict: str  # on that edge: CLEAR, NEGLIGIBLE or INCONCLUSIVE


def _terms(games: Games) -> Iterator[Term[str]]:
    seats, guest = games.condition.seats, games.entrant.argmin(axis=1)
    rows = np.arange(len(games))
    wins = np.zeros((len(games) // seats, seats, seats))  # deals × the guest's seat × distance
    from_guest = (guest[:, None] + np.arange(seats)) % seats
    wins[rows // seats, guest] = games.win[rows[:, None], from_guest]
    yield "by_distance", wins.mean(axis=1)
    yield "next_host_by_seat", np.roll(wins[:, :, 1], 1, axis=1)
    yield "guest_by_seat", wins[:, :, 0]
    if seats > 2:
        yield "edge", wins[:, :, 1].mean(axis=1) - wins[:, :, 2:].mean(axis=(1, 2))


def mixed_tables(run: StoredRun) -> list[MixedTable]:
    tables = list(find_series(run, "mixed").values())
    counted = [series.sums(_terms) for series in tables]
    p_values = holm([sums["edge"].p_value(()) if "edge" in sums else 1.0 for sums in counted])
    found = []
    for series, sums, p_value in zip(tables, counted, p_values, strict=True):
        guest, host = (run.entrants[n].name for n in series.first.lineup[:2])
        edge = sums.pop("edge").one() if "edge" in sums else None
        verdict = CLEAR if p_value < ALPHA else INCONCLUSIVE
        if edge and edge.deals >= DEALS_TO_RULE_OUT:
            is_small = abs(edge.mean) + edge.reach(len(tables)) <= NEGLIGIBLE_CHANGE
            verdict = NEGLIGIBLE if is_small else verdict
        shares = {key: [share.as_share() for share in each.all()] for key, each in sums.items()}
        games = series.num_games
        found.append(
            MixedTable(guest, host, games, **shares, edge=edge, p_value=p_value, verdict=verdict)
        )
    return found
