"""How an agent plays: its openings, and when it makes which kind of move."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from future_energy_env.arena.balance.play.course import BY_WINNERS, FIRST_QUARTER, ON_OFFER, OPENERS
from future_energy_env.arena.balance.series import Series, Term, series_by_agent
from future_energy_env.arena.runs.statistics import Estimate
from future_energy_env.arena.runs.storage.reader import Games, StoredRun
from future_energy_env.core.backend import NONE


@dataclass(frozen=True)
class MoveHabit:
    """Only decisions at which another kind of move was legal too are counted."""

    taken: Estimate  # the share of those at which it was chosen
    openers: Estimate  # the share of the players who choose it in the first round
    by_quarter: list[Estimate]  # times in a game, by all the players together
    by_winner: Estimate  # times in a game, by a winner
    by_loser: Estimate


@dataclass(frozen=True)
class Opening:
    action: int  # a seat's most usual first move
    share: float


@dataclass(frozen=True)
class PlayStyle:
    agent: str
    moves: dict[str, MoveHabit]
    openings: list[Opening | None]  # by seat


def _terms(games: Games) -> Iterator[Term[tuple[str, str]]]:
    seats, winners = games.condition.seats, (games.win > 0).sum(axis=1)
    for move, counts in games.tallied("style").items():
        made = counts[:, FIRST_QUARTER:].sum(axis=1)
        yield (move, "taken"), made, counts[:, ON_OFFER]
        yield (move, "openers"), counts[:, OPENERS] / seats
        yield (move, "by_quarter"), counts[:, FIRST_QUARTER:]
        yield (move, "by_winner"), counts[:, BY_WINNERS], winners
        yield (move, "by_loser"), made - counts[:, BY_WINNERS], seats - winners


def play_styles(run: StoredRun) -> Iterator[PlayStyle]:
    for agent, series in series_by_agent(run, "baseline").items():
        if not (moves := series.first.slices("style")):
            continue
        sums = series.sums(_terms)
        habits = {
            move: MoveHabit(
                sums[move, "taken"].one().as_share(),
                sums[move, "openers"].one().as_share(),
                sums[move, "by_quarter"].all(),
                sums[move, "by_winner"].one(),
                sums[move, "by_loser"].one(),
            )
            for move in moves
        }
        yield PlayStyle(agent, habits, _openings(series))


def _openings(series: Series) -> list[Opening | None]:
    if "board" in series.first.details:  # an action's number means something else on each
        return [None] * series.first.seats
    firsts = [Counter[int]() for _ in range(series.first.seats)]
    for games in series.batches():
        for counter, actions in zip(firsts, games.tallied("opening")["first move"].T, strict=True):
            counter.update(actions[actions != NONE].tolist())
    usual = (next(iter(counter.most_common(1)), None) for counter in firsts)
    return [Opening(each[0], each[1] / series.num_games) if each else None for each in usual]
