"""The leaderboard and the other tables and sentences of a ranking. Nothing in them is private.

`COLUMNS` is the leaderboard's columns in the terminal, the report, the site and the feedback.
`links` are the addresses of the entrants' own pages, by name.
"""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Callable, Mapping
from typing import NamedTuple

from future_energy_env.arena.runs.conditions import MAX_DEALS
from future_energy_env.arena.runs.reports import words
from future_energy_env.arena.runs.reports.document import Block, Cell, DataTable
from future_energy_env.arena.runs.reports.words import cell, counted, joined, number, phrase
from future_energy_env.arena.runs.statistics import Estimate, fewest_deals, is_too_few
from future_energy_env.arena.tournament.ratings import MEAN_RATING
from future_energy_env.arena.tournament.standings import Standing, Standings

_MOST_NAMED_COLUMNS = 6  # a wider grid has ranks for headings


class Column(NamedTuple):
    heading: str
    cell: Callable[[Standing, Standings], Cell | str]
    is_shown: Callable[[Standings], bool] = lambda standings: True
    is_minor: Callable[[Standings], bool] = lambda standings: False  # left out on a phone


def _time_cell(entrant: Standing, standings: Standings) -> Cell:
    note = ""
    if entrant.slowest_move:
        slowest = words.duration(entrant.slowest_move)
        kinds = {each.kind for each in standings.forfeits if each.entrant == entrant.name}
        # A move that was cut off would have taken longer.
        note = f"cut off at {slowest}" if "timeout" in kinds else f"slowest {slowest}"
    return Cell(words.duration(entrant.seconds_per_move), note)


def has_win_shares(standings: Standings) -> bool:
    return standings.seats > 1 and len(standings.entrants) > 1


# A narrow terminal drops columns from the end. The figures come from `standings.Standing`.
COLUMNS = (
    Column(
        "Win share",
        lambda entrant, _: cell(entrant.win_share, is_share=True, strong=True),
        is_shown=has_win_shares,
    ),
    Column(
        "Mean score",
        lambda entrant, standings: cell(entrant.score, digits=1, strong=standings.seats == 1),
        is_minor=has_win_shares,
    ),
    Column(
        "Rating",
        lambda entrant, _: cell(entrant.rating, digits=0),
        is_shown=lambda standings: len(standings.entrants) > 1,
    ),
    Column("Games", lambda entrant, _: f"{entrant.games:,}", is_minor=lambda _: True),
    Column("Forfeits", lambda entrant, _: f"{entrant.forfeits:,}"),
    Column("Time a move", _time_cell, is_minor=lambda _: True),
)


def answer(standings: Standings) -> list[str]:
    """Who has won, or why that cannot be said yet."""
    first, *others = standings.entrants
    if first.win_share is None or not others:
        result = f"scores {phrase(first.score, unit='points')} on average"
    else:
        fair = number(standings.fair_share, is_share=True, digits=0)
        share = phrase(first.win_share, is_share=True)
        result = f"wins {share} of its games, where an equal entrant would win {fair}"
    if not others:
        return [f"{first.name} {result}.", "There is no other entrant to compare it with."]
    beaten = set(first.clearly_ahead_of)
    rivals_ahead = [other.name for other in others if first.name in other.clearly_finishes_ahead_of]
    unbeaten = [other.name for other in others if other.name not in beaten]
    if not unbeaten:
        return [f"{first.name} is the strongest entrant.", f"It {result}."]
    if is_too_few(standings.deals, standings.comparisons):
        return [
            "There are too few deals to name a winner.",
            f"So far, {first.name} {result}.",
            f"Among {len(standings.entrants):,} entrants, even the largest lead needs "
            f"{fewest_deals(standings.comparisons)} deals to be clear. A small one needs hundreds.",
        ]
    if rivals_ahead:
        doubt = f"clearly finishes behind {joined(rivals_ahead)}"
    else:
        doubt = f"cannot be told apart from {joined(unbeaten)}"
    sentences = [f"There is no clear winner: {first.name} {doubt}.", f"{first.name} {result}."]
    if standings.deals_to_settle and standings.deals_to_settle <= MAX_DEALS:
        sentences.append(
            f"If its lead over {others[0].name} is real, about "
            f"{standings.deals_to_settle:,} deals would show it."
        )
    return sentences


def columns(standings: Standings) -> list[Column]:
    """Those of `COLUMNS` that mean something in this tournament."""
    return [column for column in COLUMNS if column.is_shown(standings)]


def _places(standings: Standings) -> list[str]:
    """As in "1.", "2=", "2=", "4."."""
    counts = Counter(entrant.place for entrant in standings.entrants)
    return [f"{e.place}{'=' if counts[e.place] > 1 else '.'}" for e in standings.entrants]


def ranked_names(standings: Standings, links: Mapping[str, str]) -> list[Cell]:
    ranked = zip(_places(standings), standings.entrants, strict=True)
    return [Cell(f"{place} {e.name}", link=links.get(e.name, "")) for place, e in ranked]


def _is_rated_lower(upper: Standing, lower: Standing) -> bool:
    return bool(
        upper.rating and lower.rating and round(upper.rating.mean) < round(lower.rating.mean)
    )


def ranking_table(standings: Standings, links: Mapping[str, str] = {}) -> list[Block]:
    entrants, shown = standings.entrants, columns(standings)
    headings = ["Entrant", *(column.heading for column in shown)]
    rows = [
        [name, *(column.cell(entrant, standings) for column in shown)]
        for name, entrant in zip(ranked_names(standings, links), entrants, strict=True)
    ]
    minor = [number for number, column in enumerate(shown, 1) if column.is_minor(standings)]
    if len(entrants) == 1:
        return [DataTable(headings, rows, brief=True, minor=minor)]
    caption = "Ordered by mean score." if standings.seats == 1 else "Ordered by win share."
    if len({entrant.place for entrant in entrants}) < len(entrants):
        caption += " Those marked = share a place, and are listed by rating."
    pairs = itertools.pairwise(entrants)
    if rated_higher := [lower.name for upper, lower in pairs if _is_rated_lower(upper, lower)]:
        caption += (
            " The rating counts every order of finish instead, and would put "
            f"{joined(rated_higher)} higher."
        )
    return [
        DataTable(headings, rows, caption, brief=True, minor=minor),
        _terms(standings),
    ]


def _terms(standings: Standings) -> str:
    wins = (
        f"A game has {standings.seats} seats. An entrant's win share is the part of its own games "
        "that it won, and a shared win is split. "
    )
    return (
        "A deal is one set-up of the game, with its order of cards and its dice. "
        f"{wins * has_win_shares(standings)}Ratings average {MEAN_RATING:,}. An entrant that is "
        "rated 400 above another finishes ahead of it in about 10 games out of 11."
    )


def neighbours(standings: Standings, links: Mapping[str, str] = {}) -> DataTable:
    """For each entrant, whether it is clearly ahead of the next."""
    is_solo, named = standings.seats == 1, ranked_names(standings, links)
    is_early = is_too_few(standings.deals, standings.comparisons)
    undecided = "Too few deals to tell" if is_early else "Not clear yet"

    def shown(figure: Cell) -> Cell:
        # Beside "too few deals", a range that leaves out a tie would read as a verdict.
        return dataclasses.replace(figure, note="") if is_early else figure

    rows: list[list[Cell | str]] = [
        [
            dataclasses.replace(name, note=f"over {lower.name}"),
            _verdict(upper, lower, "scores more" if is_solo else "wins more")
            or ("Tied" if upper.place == lower.place else undecided),
            shown(cell(upper.lead, is_share=not is_solo, signed=True, digits=1)),
            shown(cell(standings.finished_ahead[upper.name].get(lower.name), True, digits=0)),
        ]
        for name, (upper, lower) in zip(named, itertools.pairwise(standings.entrants), strict=False)
    ]
    lead = "Lead in score" if is_solo else "Lead in win share (percentage points)"
    caption = (
        "Among many pairs, some range may leave out a tie by chance. So a lead is called clear "
        "only if it passes a stricter test."
    )
    headings = ["Entrant", "Verdict", lead, "Finished ahead of the next"]
    return DataTable(headings, rows, "" if is_early else caption, labels=2)


def _verdict(upper: Standing, lower: Standing, does_more: str) -> Cell | None:
    is_above = lower.name in upper.clearly_above
    finishes_ahead = lower.name in upper.clearly_finishes_ahead_of
    if upper.name in lower.clearly_finishes_ahead_of:
        if is_above:
            return Cell("Split", f"it {does_more}, but finishes behind")
        return Cell("Clearly behind", "in order of finish")
    reasons = [does_more] * is_above + ["finishes ahead"] * finishes_ahead
    return Cell("Clearly ahead", f"it {joined(reasons)}", strong=True) if reasons else None


def grid(
    standings: Standings,
    caption: str,
    values: Mapping[str, Mapping[str, Estimate]],
    show: Callable[[str, str, Estimate], Cell],
    most: int | None = None,
    links: Mapping[str, str] = {},
) -> DataTable:
    """A table of the first `most` entrants against each other. `show` makes a pair's cell."""
    names = [entrant.name for entrant in standings.entrants[:most]]
    ranked = ranked_names(standings, links)[:most]
    is_wide = len(names) > _MOST_NAMED_COLUMNS
    headings = _places(standings)[:most] if is_wide else [each.text for each in ranked]
    rows: list[list[Cell | str]] = [
        [label, *(show(a, b, values[a][b]) if b in values[a] else words.NOTHING for b in names)]
        for label, a in zip(ranked, names, strict=True)
    ]
    return DataTable(["", *headings], rows, caption)


def finished_ahead_cell(share: Estimate) -> Cell:
    return cell(share, is_share=True, digits=0, tint=2 * share.mean - 1)


def head_to_head(standings: Standings, most: int, links: Mapping[str, str] = {}) -> list[Block]:
    where = "on the same deal" if standings.seats == 1 else "at the same table"
    table = grid(
        standings,
        f"How often the row finished ahead of the column {where}. A tie counts half.",
        standings.finished_ahead,
        lambda a, b, share: finished_ahead_cell(share),
        most,
        links,
    )
    return [table, f"These are the first {most}."] if len(standings.entrants) > most else [table]


def method(standings: Standings) -> list[Block]:
    played = (
        f"Each of the {counted(standings.deals, 'deal')} was played once for each entrant, so that "
        "everyone had every seat of every deal."
    )
    if standings.rounds > 1:
        played = (
            "Entrants have joined, changed or left, and each time further deals were played. The "
            f"figures come from {counted(standings.deals, 'deal')}. A game no longer counts once "
            "one of its players has left or been replaced. The others are weighted, so that nobody "
            "gains from having met some rivals more often than others."
        )
    return [
        f"{played} Intervals count a deal, not a game, as one observation.",
        f"Each pair is tested on {words.spaced(standings.ordered_by)} and on its order of finish. "
        "Among so many tests, some would pass by luck. So each is made stricter (Holm's "
        "correction), until the chance that any lead is wrongly called clear is at most 5%.",
    ]
