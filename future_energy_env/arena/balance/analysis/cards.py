"""Every card and tile: how it is used, what it is worth, and what would bring it into line."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from future_energy_env.arena.balance.analysis.measures import SCORE, small_change
from future_energy_env.arena.balance.analysis.outliers import Comparison, compare_all
from future_energy_env.arena.balance.analysis.series import Term, by_agent, chunks, series, summed
from future_energy_env.arena.runs.statistics import Estimate, Reals, mean_of
from future_energy_env.arena.runs.storage.reader import Games, StoredRun

MOST_MENDED = 5  # cards for which other values are tried
PROBE_DEALS = 2  # times a card's own, since a probe has one peer and not many
_MOST_TRIES = 3


@dataclass(frozen=True)
class Use:
    """In ordinary games. Good players choose their cards, so none of this is a card's worth."""

    taken: Estimate  # in a game
    take_rate: Estimate  # of the rounds in which a seat could take it; NaN if it is dealt
    round: Estimate
    price: Estimate
    holder_lead: Estimate
    holder_wins: Estimate


@dataclass(frozen=True)
class Suggestion:
    key: str
    now: int
    tried: dict[int, Estimate]  # the card's excess at each other value
    value: int | None  # the best of those
    is_in_line: bool  # its interval there reaches within the tolerance
    untried: int | None  # the value to play next


@dataclass(frozen=True)
class Card:
    """A lead is a seat's score less its rivals' mean; in solo play, the score."""

    label: str
    group: str
    name: str
    cost: int
    use: dict[str, Use]  # by agent
    worth: Estimate  # what being given it adds to the lead
    win_share: Estimate  # and to the chance of winning
    peers: list[str]
    excess: Estimate | None  # over what its peers are worth at its cost
    tolerance: float | None
    p_value: float | None  # corrected; only if it is out of line
    suggestion: Suggestion | None
    typical_peer: str | None
    over_typical_peer: dict[str, Estimate]  # by stronger agent


@dataclass(frozen=True)
class Cards:
    agent: str
    deals: int
    cards: list[Card]
    out_of_line: list[str]  # labels, the worst first


def probe_label(given: str, key: str, value: int) -> str:
    return f"{given} with {key}={value}"


def _leads(games: Games) -> Reals:
    seats = games.condition.seats
    rivals = (games.score.sum(axis=1, keepdims=True) - games.score) / max(1, seats - 1)
    leads: Reals = games.score - rivals
    return leads


def _results(run: StoredRun, numbers: Sequence[int], deals: int) -> Reals | None:
    """The lead and the win of the seat whose turn it is to be given a card, if all are played."""
    found = np.full((2, deals), np.nan)
    for games in chunks(run, numbers):
        rows = np.flatnonzero(games.deal < deals)
        cells = rows, games.deal[rows] % games.condition.seats
        found[:, games.deal[rows]] = _leads(games)[cells], games.win[cells]
        if not np.isnan(found).any():
            return found
    return None


def _use_terms(games: Games) -> Iterator[Term[tuple[str, str]]]:
    for group, offered in games.tallied("card offered").items():
        held = games.tallied("card held")[group].reshape(len(games), -1, games.condition.seats)
        taken = held.sum(axis=2)
        yield (group, "taken"), taken
        yield (group, "take_rate"), np.minimum(taken, offered), offered
        for part in ("round", "price"):
            yield (group, part), games.tallied(f"card {part}")[group], taken * (offered > 0)
        for part, values in ("holder_lead", _leads(games)), ("holder_wins", games.win):
            yield (group, part), (held * values[:, None, :]).sum(axis=2), taken


def _uses(run: StoredRun, numbers: Sequence[int]) -> dict[tuple[str, str], Use]:
    sums, found = summed(chunks(run, numbers), _use_terms), {}
    for block in run.conditions[numbers[0]].tallies:
        for index, name in enumerate(block.names if block.section == "card offered" else ()):
            parts = {part: sums[block.title, part][index] for part in Use.__annotations__}
            parts |= {part: parts[part].as_share() for part in ("take_rate", "holder_wins")}
            found[block.title, name] = Use(**parts)
    return found


def cards(run: StoredRun) -> Cards | None:
    deals, baselines, given = (
        run.settings["card_deals"],
        by_agent(run, "baseline"),
        series(run, "card"),
    )
    agent = run.entrants[0].name
    usual = _results(run, baselines.get(agent, ()), deals)
    played = {
        label: results
        for (label, by), numbers in given.items()
        if by == agent and (results := _results(run, numbers, deals)) is not None
    }
    if usual is None or not played:
        return None
    labels, leads = list(played), np.array([results[0] for results in played.values()])
    about = [run.conditions[given[label, agent][0]].details for label in labels]
    scores = summed(chunks(run, baselines[agent]), lambda g: [(SCORE, g.score.mean(axis=1))])
    least = small_change(SCORE, (score := scores[SCORE].one()).mean, score.deviation)
    kinds, costs = ([each[key] for each in about] for key in ("group", "cost"))
    compared, named = compare_all(leads, kinds, costs, least if math.isfinite(least) else 0.0)
    uses = {by: _uses(run, numbers) for by, numbers in baselines.items()}

    def card(number: int) -> Card:
        label, own, comparison = labels[number], about[number], compared.get(number)
        suggestion = typical = None
        if comparison and number in named:
            expected = comparison.expected.mean()
            peer = min(comparison.peers, key=lambda n: abs(leads[n].mean() - expected))
            typical, offset = labels[peer], mean_of(leads[peer] - comparison.expected)
            if own["key"] and number in list(named)[:MOST_MENDED]:
                suggestion = _suggestion(run, own, comparison, (label, typical), offset)
        gain, wins = played[label] - usual
        return Card(
            label=label,
            group=own["group"],
            name=own["name"],
            cost=own["cost"],
            use={by: use[own["group"], own["name"]] for by, use in uses.items()},
            worth=mean_of(gain),
            win_share=mean_of(wins),
            peers=[labels[peer] for peer in comparison.peers] if comparison else [],
            excess=comparison.excess if comparison else None,
            tolerance=comparison.tolerance if comparison else None,
            p_value=named.get(number),
            suggestion=suggestion,
            typical_peer=typical,
            over_typical_peer=dict(_checks(run, given, label, typical)) if typical else {},
        )

    return Cards(agent, deals, list(map(card, range(len(labels)))), [labels[n] for n in named])


def _checks(
    run: StoredRun, given: Mapping[tuple[str, str], list[int]], label: str, peer: str
) -> Iterator[tuple[str, Estimate]]:
    for (other, agent), numbers in given.items():
        if other == label and agent != run.entrants[0].name and (peer, agent) in given:
            both = numbers, given[peer, agent]
            deals = min(sum(len(run.conditions[n].deals) for n in each) for each in both)
            own, peers = (_results(run, each, deals) for each in both)
            if own is not None and peers is not None:
                yield agent, mean_of(own[0] - peers[0])


def _suggestion(
    run: StoredRun,
    about: Mapping[str, Any],
    comparison: Comparison,
    pair: tuple[str, str],
    offset: Estimate,
) -> Suggestion:
    """The values to try follow from the games alone, so a resumed run tries the same ones.

    One card's value changes what the others are worth. So each is played by a `pair`: the card,
    and a typical peer, which has that `offset` from the rest.
    """
    probes, now, deals = series(run, "probe"), about["value"], PROBE_DEALS * offset.deals
    excess, agent = {now: comparison.excess}, run.entrants[0].name
    while (untried := _next_value(now, {v: e.mean for v, e in excess.items()})) is not None:
        labels = (probe_label(given, about["key"], untried) for given in pair)
        own, peers = (_results(run, probes.get((label, agent), ()), deals) for label in labels)
        if own is None or peers is None:
            break
        lead = mean_of(own[0] - peers[0])
        error = math.hypot(lead.error, offset.error)
        excess[untried] = Estimate.student(lead.mean + offset.mean, error, deals)
    del excess[now]
    best = min(excess, key=lambda value: abs(excess[value].mean), default=None)
    is_in_line = (
        best is not None and max(excess[best].low, -excess[best].high) <= comparison.tolerance
    )
    return Suggestion(about["key"], now, excess, best, is_in_line, untried)


def _next_value(now: int, excess: Mapping[int, float]) -> int | None:
    """Where a line through the tries meets zero. At first one more is taken to add one point."""
    values, means = np.array(list(excess), float), np.array(list(excess.values()))
    direction, furthest = -math.copysign(1, excess[now]), abs(values - now).max()
    step = max(1, round(abs(excess[now])))
    if furthest:
        slope, at_now = np.polyfit(values - now, means, 1)
        step = round(min(abs(at_now) / slope if slope > 0 else math.inf, 4 * furthest))
    value = max(int(now + direction * step), min(1, now - 1), 0)
    return None if value in excess or len(excess) > _MOST_TRIES else value
