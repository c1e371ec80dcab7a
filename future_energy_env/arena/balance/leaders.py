"""Runaway leaders and kingmakers: whether a lead feeds itself, and whether losers pick winners."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from future_energy_env.arena.balance.health import TOO_FEW_GAMES
from future_energy_env.arena.balance.measures import DEALS_TO_RULE_OUT
from future_energy_env.arena.balance.series import Term, series_by_agent
from future_energy_env.arena.runs.statistics import ALPHA, Estimate, Reals, holm
from future_energy_env.arena.runs.storage.reader import Games, StoredRun
from future_energy_env.core.backend import NONE

RUNS_AWAY, IS_CAUGHT, NEUTRAL = "runs away", "is caught", "neutral"
COMMON, RARE = "common", "rare"
NOTABLE = 0.05  # of the games: a smaller gap for the leader, or share of kingmakers, is no finding

_DONORS = 8  # other games whose later gains are tried on each game's standings


@dataclass(frozen=True)
class LeaderStage:
    """How often whoever leads at a stage ends with the highest score."""

    agent: str
    stage: str
    wins: Estimate
    # The same if each seat's later gains are taken from another game of the same players. That
    # keeps their skill, their seats and the luck, and removes only what the lead itself does.
    expected: float
    excess: Estimate
    verdict: str  # RUNS_AWAY, IS_CAUGHT, NEUTRAL or TOO_FEW_GAMES


@dataclass(frozen=True)
class Kingmakers:
    agent: str
    finisher: str  # who played the games out from each move that was tried
    share: Estimate  # of the games in which a player who could not win could choose who did
    by_seat: list[int]  # whose decision it was
    verdict: str  # COMMON, RARE or TOO_FEW_GAMES
    example: tuple[int, int, int] | None  # a condition, a game and a move


def _top(values: Reals) -> Reals:
    """Each seat's share of first place."""
    is_best = values == values.max(axis=1, keepdims=True)
    shares: Reals = is_best / is_best.sum(axis=1, keepdims=True)
    return shares


def _leader_terms(games: Games) -> Iterator[Term[str]]:
    if not (shifts := range(1, min(_DONORS + 1, len(games)))):
        return
    for stage, counts in games.tallied("standing").items():
        standing = counts.astype(float)
        leader, gains = _top(standing), games.score - standing
        real = (leader * _top(games.score)).sum(axis=1)
        tried = [(leader * _top(standing + np.roll(gains, n, axis=0))).sum(axis=1) for n in shifts]
        as_taker = np.mean(tried, axis=0)
        as_donor = np.mean([np.roll(wins, -n) for n, wins in zip(shifts, tried, strict=True)], 0)
        # A game enters the shuffled figure in both roles, and its error must count both.
        yield stage, np.column_stack([real, real - as_taker - as_donor + as_taker.mean()])


def leader_stages(run: StoredRun) -> list[LeaderStage]:
    counted = [
        (agent, stage, sums)
        for agent, series in series_by_agent(run, "baseline").items()
        for stage, sums in series.sums(_leader_terms).items()
    ]
    found, p_values = [], holm([sums.p_value(1) for _, _, sums in counted])
    for (agent, stage, sums), p_value in zip(counted, p_values, strict=True):
        wins, excess = sums.all()
        verdict = TOO_FEW_GAMES
        if p_value < ALPHA and abs(excess.mean) > NOTABLE:
            verdict = RUNS_AWAY if excess.mean > 0 else IS_CAUGHT
        elif excess.deals >= DEALS_TO_RULE_OUT and max(excess.high, -excess.low) <= 2 * NOTABLE:
            verdict = NEUTRAL
        expected = wins.mean - excess.mean
        found.append(LeaderStage(agent, stage, wins.as_share(), expected, excess, verdict))
    return found


def kingmakers(run: StoredRun) -> Kingmakers | None:
    def terms(games: Games) -> Iterator[Term[str]]:
        yield "any", games.tallied("endgame")["kingmaker"][:, 0] != NONE

    if not (series := next(iter(series_by_agent(run, "endgame").values()), None)):
        return None
    by_seat = [0] * series.first.seats
    example: tuple[int, int, int] | None = None
    for number in series.numbers:
        for games in run.chunks(number):
            for row, (move, seat) in enumerate(games.tallied("endgame")["kingmaker"].tolist()):
                if move != NONE:
                    by_seat[seat] += 1
                    example = example or (number, int(games.game[row]), move + 1)
    share = series.sums(terms)["any"].one().as_share()
    verdict = COMMON if share.low > NOTABLE else RARE if share.high < 2 * NOTABLE else TOO_FEW_GAMES
    finisher = series.first.details["finisher"] or series.agent
    return Kingmakers(series.agent, finisher, share, by_seat, verdict, example)
