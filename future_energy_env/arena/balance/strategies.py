"""Restricted play: what it costs one player to do without a move or a place, or always to take it.

The other players are unrestricted copies of it, so without the restriction it would win its share.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from future_energy_env.arena.balance.effects import (
    CLEAR,
    INCONCLUSIVE,
    NEGLIGIBLE,
    NOT_MEASURED,
    OWN_SCORE,
    OWN_WINS,
    unmeasured,
)
from future_energy_env.arena.balance.measures import (
    DEALS_TO_RULE_OUT,
    SCORE,
    Measure,
    negligible_change,
)
from future_energy_env.arena.balance.play.restricted import WHOLE_WIN
from future_energy_env.arena.balance.series import (
    RETRAINED,
    Term,
    accumulate,
    find_series,
    leads,
    series_by_agent,
)
from future_energy_env.arena.runs.conditions import BASELINE
from future_energy_env.arena.runs.statistics import ALPHA, Estimate, Reals, Sums, holm
from future_energy_env.arena.runs.storage.reader import Games, StoredRun
from future_energy_env.core.restrictions import ALWAYS, WITHOUT

# A restriction is harmless if it moves the win share by less, in the games that offer the choice.
HARMLESS = 0.05
VITAL = 0.5  # a move is vital if doing without it costs at least this part of a player's wins

# What the two restrictions of a move say about it.
ESSENTIAL, USEFUL, NEEDLESS, HARMFUL = "essential", "useful", "needless", "harmful"  # if denied
WINS, NO_THOUGHT, LOSES = "wins", "as good as choosing", "loses"  # if always made
NO_CHOICE, UNCLEAR = "never a choice", "unclear"  # either way

_CHOICE, _BOUND, _WINS, _LEAD, _USUAL = range(5)  # the columns of the sums


@dataclass(frozen=True)
class RestrictionCost:
    """Its effect is on the win share or, in solo play, on the score."""

    how: str  # "without" or "always"
    move: str
    agent: str
    had_the_choice: float  # the share of the restricted games in which the move was an option
    bound: float  # and in which the restriction changed a move
    games: int  # one for each seat of each deal
    before: float
    effect: Estimate  # NaN if it never bound
    lead: Estimate  # the change in the player's lead over its rivals' mean score
    p_value: float  # after Holm's correction
    verdict: str  # as a `PairedEffect`'s, but NEGLIGIBLE wherever it is shown to be harmless
    deals_needed: int | None

    @property
    def label(self) -> str:
        return f"{self.how} {self.move}"


@dataclass(frozen=True)
class MoveVerdict:
    move: str
    agent: str
    need: str  # ESSENTIAL, USEFUL, NEEDLESS, HARMFUL, NO_CHOICE or UNCLEAR
    habit: str  # of always taking it: WINS, NO_THOUGHT, LOSES, NO_CHOICE or UNCLEAR

    @property
    def is_dominant(self) -> bool:
        """Whether a player needs it, and need never pass it up."""
        return self.habit in (WINS, NO_THOUGHT) and self.need in (ESSENTIAL, USEFUL)


@dataclass(frozen=True)
class PlaceWorth:
    place: str
    agent: str
    wanted: float  # the share of players who go there
    worth: Estimate  # what a player's lead loses if it alone may not; NaN if nobody wanted to
    win_share: Estimate  # and its win share
    verdict: str  # CLEAR, INCONCLUSIVE or NOT_MEASURED: whether it is worth anything
    standing: int  # 1 or -1 if it is clearly worth more or less than the average place, else 0


class _Counted(NamedTuple):
    label: str
    agent: str
    sums: Sums


def own_result(seats: int) -> Measure:
    """The measure in which a restriction's cost is counted."""
    return OWN_WINS if seats > 1 else OWN_SCORE


def _fork_terms(games: Games) -> Iterator[tuple[str, Reals]]:
    """For each restriction, deals × the columns of the sums. Each is a mean over the seats."""
    seats = games.condition.seats
    scale = seats * np.array([1, 1, WHOLE_WIN, max(1, seats - 1)])
    usual = (games.win if seats > 1 else games.score).mean(axis=1)
    for label, counts in games.tallied("restriction").items():
        yield label, np.column_stack([counts / scale, usual])


def _adapted(run: StoredRun) -> Iterator[_Counted]:
    """Each retrained policy alone among its ancestors, beside one retrained with no restriction."""

    def by_deal(games: Games) -> Reals:
        seat = games.entrant.argmin(axis=1)
        own = [each[np.arange(len(games)), seat] for each in (games.win, leads(games))]
        table = np.column_stack([games.tallied("adapted")["bound"], *own])
        means: Reals = table.reshape(-1, games.condition.games_per_deal, 3).mean(axis=1)
        return means

    def terms(games: Games, control: Games) -> Iterator[Term[str]]:
        (bound, wins, lead), (_, usual_wins, usual_lead) = by_deal(games).T, by_deal(control).T
        usual = usual_wins if games.condition.seats > 1 else usual_lead
        choice = np.ones_like(bound)  # it was not counted, so every game is taken to offer it
        yield "", np.column_stack([choice, bound, wins - usual_wins, lead - usual_lead, usual])

    found = {label: series.numbers for (label, _), series in find_series(run, "adapted").items()}
    controls = found.pop(BASELINE, [])
    for label, numbers in found.items():
        by_board = zip(numbers, controls, strict=False)
        if sums := accumulate((pair for both in by_board for pair in run.paired(*both)), terms):
            yield _Counted(label, RETRAINED, sums[""])


def restriction_costs(run: StoredRun) -> list[RestrictionCost]:
    counted = [
        _Counted(label, agent, sums)
        for agent, series in series_by_agent(run, "restricted").items()
        for label, sums in series.sums(_fork_terms).items()
    ]
    counted += _adapted(run)
    seats = run.settings["options"]["num_players"]
    column = _WINS if seats > 1 else _LEAD
    # One that never bound was not tested, and so does not count in the correction.
    tested = {
        number: each.sums.p_value(column)
        for number, each in enumerate(counted)
        if each.sums.nonzero_deals(_BOUND)
    }
    p_values, family = dict(zip(tested, holm([*tested.values()]), strict=True)), max(1, len(tested))
    found = []
    for number, (label, agent, sums) in enumerate(counted):
        choice, bound, _, lead, usual = sums.all()
        effect, p_value, needed = sums[column], p_values.get(number, 1.0), None
        small = HARMLESS if seats > 1 else negligible_change(SCORE, usual.mean, usual.deviation)
        is_harmless = abs(effect.mean) + effect.reach(family) <= small * choice.mean
        if not bound.mean:
            verdict, effect, lead = NOT_MEASURED, unmeasured(effect.deals), unmeasured(lead.deals)
        elif is_harmless and seats * effect.deals >= DEALS_TO_RULE_OUT:
            verdict = NEGLIGIBLE
        elif p_value < ALPHA:
            verdict = CLEAR
        else:
            verdict = INCONCLUSIVE
            needed = effect.deals_to_settle(small * choice.mean, family, DEALS_TO_RULE_OUT // seats)
        how, _, move = label.partition(" ")
        figures = choice.mean, bound.mean, seats * effect.deals, usual.mean, effect, lead
        found.append(RestrictionCost(how, move, agent, *figures, p_value, verdict, needed))
    return found


def judge_moves(costs: Sequence[RestrictionCost]) -> list[MoveVerdict]:
    by_move: dict[tuple[str, str], dict[str, RestrictionCost]] = {}
    for cost in costs:
        by_move.setdefault((cost.move, cost.agent), {})[cost.how] = cost
    found = []
    for (move, agent), both in by_move.items():
        without, always = both.get(WITHOUT), both.get(ALWAYS)
        need = _outcome(without, HARMFUL, NEEDLESS, USEFUL)
        if without and need == USEFUL and -without.effect.mean >= VITAL * abs(without.before):
            need = ESSENTIAL
        found.append(MoveVerdict(move, agent, need, _outcome(always, WINS, NO_THOUGHT, LOSES)))
    return found


def _outcome(cost: RestrictionCost | None, gains: str, is_harmless: str, loses: str) -> str:
    if cost is None or cost.verdict == INCONCLUSIVE:
        return UNCLEAR
    if cost.verdict == CLEAR:
        return gains if cost.effect.mean > 0 else loses
    if cost.verdict == NEGLIGIBLE:
        return is_harmless
    # It never bound: the players keep to it of their own accord, if they have the choice at all.
    if cost.had_the_choice * cost.games >= DEALS_TO_RULE_OUT:
        return is_harmless
    return UNCLEAR if cost.had_the_choice else NO_CHOICE


def place_worths(run: StoredRun) -> list[PlaceWorth]:
    def terms(games: Games) -> Iterator[Term[str]]:
        columns = dict(_fork_terms(games))
        average = np.mean([-values[:, _LEAD] for values in columns.values()], axis=0)
        for label, values in columns.items():
            wanted, win_share, worth = values[:, _BOUND], -values[:, _WINS], -values[:, _LEAD]
            yield label, np.column_stack([wanted, win_share, worth, worth - average])

    found = []
    for agent, series in series_by_agent(run, "places").items():
        sums = series.sums(terms)
        tests = (holm([each.p_value(column) for each in sums.values()]) for column in (2, 3))
        for (label, own), of_worth, of_excess in zip(sums.items(), *tests, strict=True):
            wanted, win_share, worth, excess = own.all()
            verdict = CLEAR if of_worth < ALPHA else INCONCLUSIVE
            standing = int(np.sign(excess.mean)) * (of_excess < ALPHA)
            if not wanted.mean:
                verdict = NOT_MEASURED
                worth = win_share = unmeasured(worth.deals)
            place = label.partition(" ")[2]
            found.append(PlaceWorth(place, agent, wanted.mean, worth, win_share, verdict, standing))
    return found
