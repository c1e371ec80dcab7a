"""The report on what places are worth."""

import statistics
import string
from collections.abc import Sequence

from future_energy_env.arena.balance.effects import CLEAR, NOT_MEASURED
from future_energy_env.arena.balance.findings import Findings
from future_energy_env.arena.balance.reports.wording import Answer, Wording, percent
from future_energy_env.arena.balance.strategies import PlaceWorth
from future_energy_env.arena.runs.reports.document import (
    Block,
    BoardMap,
    Cell,
    DataTable,
    Figure,
    Section,
)
from future_energy_env.arena.runs.reports.words import capital, cell, joined, number

METHOD = (
    "A place's worth is what a player's lead over its rivals' mean loses when it alone is denied "
    "that place, averaged over all seats and deals, those in which it never wanted the place "
    "included. A place stands out if its difference from the average place survives Holm's "
    "correction."
)
_MOST_TOLD, _LEAST_RANGE = 4, 0.5
_STANDINGS = {1: "above average", -1: "below average", 0: ""}


def _ranked(findings: Findings, agent: str) -> list[PlaceWorth]:
    own = [place for place in findings.places if place.agent == agent]
    return sorted(own, key=lambda p: (p.verdict == NOT_MEASURED, -p.worth.mean if p.wanted else 0))


def _agents(findings: Findings) -> list[str]:
    return [agent for agent in findings.strongest_first if _ranked(findings, agent)]


def _points(place: PlaceWorth) -> str:
    return number(place.worth.mean, digits=2) if place.wanted else "never wanted"


def _sentence(place: PlaceWorth, wording: Wording) -> str:
    if place.verdict == NOT_MEASURED:
        return f"{place.place} was not measured: no player wanted it"
    worth = f"{_points(place)} {wording.unit}"
    if place.verdict != CLEAR:
        return f"too few games to tell what {place.place} is worth; so far {worth}"
    if place.worth.mean < 0:
        return f"{place.place} is a trap: it is worth {worth} to a player"
    return f"{place.place} is worth {worth} to a player"


def _meaning(wording: Wording) -> str:
    return f"what a player loses if it may never {wording.hooks.places.using}, while the others may"


def places_answer(findings: Findings, wording: Wording) -> Answer:
    lead, *others = _agents(findings)
    first, *rest = ranked = _ranked(findings, lead)
    sure = "nothing was measured."
    if first.verdict != NOT_MEASURED:
        low, high = (number(end, digits=2) for end in (first.worth.low, first.worth.high))
        verdict = "very" if first.verdict == CLEAR else "not yet"
        sure = f"{verdict}; it lies between {low} and {high}."
    evidence, noun = wording.evidence(lead, first.worth.deals), wording.hooks.places.noun
    headline, sentences = _sentence(first, wording), [f"How sure: {sure} {evidence}"]
    if len(rest) > _MOST_TOLD and first.wanted and first.standing < 1:
        # The best of many noisy figures would flatter its place.
        typical = number(statistics.mean(p.worth.mean for p in ranked if p.wanted), digits=2)
        headline = f"no {noun} is clearly the best: a typical one is worth {typical} {wording.unit}"
        sentences = [
            f"How sure: not yet; more games may tell them apart. {evidence}",
            f"A {noun}'s worth is {_meaning(wording)}.",
        ]
    elif first.wanted:
        sentences.append(
            f"That is {_meaning(wording)}. {percent(first.wanted)} of players want to, and each of "
            f"those loses {wording.points(first.worth.mean / first.wanted)}."
        )
    if len(rest) <= _MOST_TOLD:
        sentences += [f"{capital(_sentence(place, wording))}." for place in rest]
    elif any(place.standing for place in ranked):
        sentences.append(places_sentence(findings, wording))
    for agent in others:
        same = [place for place in _ranked(findings, agent) if place.place == first.place]
        sentences += [f"Among {wording.players(agent)}, {_sentence(p, wording)}." for p in same]
    return Answer(f"{capital(headline)}.", sentences, _map(ranked, wording))


def places_sentence(findings: Findings, wording: Wording) -> str:
    """For a run that gave every place a worth."""
    ranked, plural = _ranked(findings, _agents(findings)[0]), wording.hooks.places.plural
    best, worst = ([p for p in ranked if p.standing == sign] for sign in (1, -1))
    told = [
        f"{words}: {joined(f'{p.place} ({_points(p)})' for p in own[:_MOST_TOLD])}"
        for words, own in (("Clearly worth most", best), ("Clearly worth least", worst[::-1]))
        if own
    ]
    if not told:
        return f"{capital(plural)}: none is clearly worth more or less than the others."
    return f"{capital(plural)}, by their worth in {wording.unit} a player. {'. '.join(told)}."


def _map(ranked: Sequence[PlaceWorth], wording: Wording) -> Figure | None:
    places = wording.hooks.places
    worths = {p.place: p.worth.mean for p in ranked if p.wanted and p.place in places.points}
    if not worths:
        return None
    title, standings = f"What {places.plural} are worth", {p.place: p.standing for p in ranked}
    named = [name for name in worths if standings[name] > 0 or len(worths) <= _MOST_TOLD + 1]
    marks = {name: string.ascii_uppercase[n] for n, name in enumerate(named[: 2 * _MOST_TOLD])}
    key = "; ".join(
        f"{mark}: {name}, {number(worths[name], digits=2)}" for name, mark in marks.items()
    )
    caption = f"The darker, the more {wording.unit}. {key}{'.' if key else ''}"
    if not (named or any(standings.values())):  # shades would only show the luck of the games
        worths = dict.fromkeys(worths, statistics.mean(worths.values()))
        caption = "All are drawn alike, since none clearly differs from the others."
    if len(worths) < len(places.points):
        caption += " White ones were not measured."
    board = BoardMap(title, places.points, places.links, worths, marks, _LEAST_RANGE, caption)
    return Figure(title, [board])


def places_sections(findings: Findings, wording: Wording, has_map: bool) -> list[Section]:
    places, agents = wording.hooks.places, _agents(findings)
    blocks: list[Block] = [
        f"A {places.noun}'s worth is {_meaning(wording)}. One seldom wanted is worth little."
    ]
    if has_map and (board := _map(_ranked(findings, agents[0]), wording)):
        blocks.append(board)
    for agent in agents:
        rows: list[list[Cell | str]] = [
            [
                f"{rank}. {place.place}",
                cell(place.worth if place.wanted else None, strong=place.standing > 0),
                percent(place.wanted),
                _STANDINGS[place.standing] if place.wanted else NOT_MEASURED,
            ]
            for rank, place in enumerate(_ranked(findings, agent), 1)
        ]
        headings = [capital(places.noun), f"Worth in {wording.unit}", "Players who want it", ""]
        caption = f"Every {places.noun}, among {wording.players(agent)}"
        blocks.append(DataTable(headings, rows, caption, folded=has_map or agent != agents[0]))
    return [Section(f"What {places.plural} are worth", blocks)]
