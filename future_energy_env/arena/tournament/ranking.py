"""The ranking in words and tables, for the report and the site. None of it is private.

`links` are the addresses of the entrants' own pages, by name.
"""

import dataclasses
import itertools
from collections.abc import Callable, Mapping, Sequence

from future_energy_env.arena.runs.conditions import MAX_DEALS
from future_energy_env.arena.runs.reports import words
from future_energy_env.arena.runs.reports.document import Block, Cell, DataTable
from future_energy_env.arena.runs.reports.words import cell, counted, joined, number, phrase
from future_energy_env.arena.runs.statistics import Estimate, is_too_few
from future_energy_env.arena.tournament.ratings import MEAN_RATING
from future_energy_env.arena.tournament.standings import Standing, Standings

_MOST_NAMED_COLUMNS = 6


def answer(standings: Standings) -> list[str]:
    first, *others = standings.entrants
    if first.win_share is None or not others:
        feat = f"scores {phrase(first.score, unit='points')} on average"
    else:
        fair = number(standings.fair_share, is_share=True, digits=0)
        share = phrase(first.win_share, is_share=True)
        feat = f"wins {share} of its games, where an equal entrant would win {fair}"
    if not others:
        return [f"{first.name} {feat}.", "There is no other entrant to compare it with."]
    beaten = set(first.clearly_ahead_of)
    steadier = [other.name for other in others if first.name in other.clearly_finishes_ahead_of]
    level = [other.name for other in others if other.name not in beaten]
    if not level:
        return [f"{first.name} is the strongest entrant.", f"It {feat}."]
    if is_too_few(standings.deals, standings.comparisons):
        too_few = f"It takes more than {counted(standings.deals, 'deal')} to show any lead."
        return [too_few, f"So far, {first.name} {feat}."]
    doubt = f"clearly finishes behind {joined(steadier)}" if steadier else ""
    doubt = doubt or f"cannot be told apart from {joined(level)}"
    sentences = [f"There is no clear winner: {first.name} {doubt}.", f"{first.name} {feat}."]
    if standings.deals_to_settle and standings.deals_to_settle <= MAX_DEALS:
        sentences.append(
            f"If its lead over {others[0].name} is real, about "
            f"{standings.deals_to_settle:,} deals would show it."
        )
    return sentences


def columns(entrants: Sequence[Standing], standings: Standings) -> dict[str, list[Cell | str]]:
    is_solo, is_alone = standings.seats == 1, len(standings.entrants) == 1
    found: dict[str, list[Cell | str]] = {
        "Win share": [cell(e.win_share, is_share=True, strong=True) for e in entrants],
        "Mean score": [cell(e.score, digits=1, strong=is_solo) for e in entrants],
        "Rating": [cell(e.rating, digits=0) for e in entrants],
        "Games": [f"{e.games:,}" for e in entrants],
        "Forfeits": [f"{e.forfeits:,}" for e in entrants],
        "Time a move": [
            Cell(
                words.duration(e.seconds_per_move),
                f"at most {words.duration(e.slowest_move)}" if e.slowest_move else "",
            )
            for e in entrants
        ],
    }
    meaningless = {"Win share": is_solo or is_alone, "Rating": is_alone}
    return {name: column for name, column in found.items() if not meaningless.get(name)}


def _named(standings: Standings, links: Mapping[str, str]) -> list[Cell]:
    ranked = enumerate(standings.entrants, 1)
    return [Cell(f"{rank}. {e.name}", link=links.get(e.name, "")) for rank, e in ranked]


def _is_rated_lower(upper: Standing, lower: Standing) -> bool:
    return bool(
        upper.rating and lower.rating and round(upper.rating.mean) < round(lower.rating.mean)
    )


def leaderboard(standings: Standings, links: Mapping[str, str] = {}) -> list[Block]:
    entrants, figures = standings.entrants, columns(standings.entrants, standings)
    rows = list(zip(_named(standings, links), *figures.values(), strict=True))
    if len(entrants) == 1:
        return [DataTable(["Entrant", *figures], rows, brief=True)]
    caption = "Ordered by mean score." if standings.seats == 1 else "Ordered by win share."
    pairs = itertools.pairwise(entrants)
    if raised := [lower.name for upper, lower in pairs if _is_rated_lower(upper, lower)]:
        caption += (
            f" The rating counts every order of finish instead, and would put {joined(raised)} "
            "higher."
        )
    return [
        DataTable(["Entrant", *figures], rows, caption, brief=True),
        f"Ratings average {MEAN_RATING:,}, and a lead of 400 means finishing ahead ten times for "
        "every once. They break a tie in the order.",
    ]


def neighbours(standings: Standings, links: Mapping[str, str] = {}) -> DataTable:
    is_solo, named = standings.seats == 1, _named(standings, links)
    is_early = is_too_few(standings.deals, standings.comparisons)
    undecided = "Too few deals to tell" if is_early else "Not clear yet"
    rows: list[list[Cell | str]] = [
        [
            dataclasses.replace(name, note=f"over {lower.name}"),
            _verdict(upper, lower, "scores more" if is_solo else "wins more") or undecided,
            cell(upper.lead, is_share=not is_solo, signed=True, digits=1),
            cell(standings.finished_ahead[upper.name].get(lower.name), is_share=True, digits=0),
        ]
        for name, (upper, lower) in zip(named, itertools.pairwise(standings.entrants), strict=False)
    ]
    lead = "Lead in score" if is_solo else "Lead in win share, points"
    return DataTable(["Entrant", "Verdict", lead, "Finished ahead"], rows, labels=2)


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
    names = [entrant.name for entrant in standings.entrants[:most]]
    ranked = _named(standings, links)[:most]
    is_wide = len(names) > _MOST_NAMED_COLUMNS
    headings = [f"{rank}." if is_wide else each.text for rank, each in enumerate(ranked, 1)]
    rows: list[list[Cell | str]] = [
        [label, *(show(a, b, values[a][b]) if b in values[a] else words.NOTHING for b in names)]
        for label, a in zip(ranked, names, strict=True)
    ]
    return DataTable(["", *headings], rows, caption)


def head_to_head(standings: Standings, most: int, links: Mapping[str, str] = {}) -> list[Block]:
    where = "on the same deal" if standings.seats == 1 else "at the same table"
    table = grid(
        standings,
        f"How often the row finished ahead of the column {where}. A tie counts half.",
        standings.finished_ahead,
        lambda a, b, share: cell(share, is_share=True, digits=0, tint=2 * share.mean - 1),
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
            f"The field has changed, so its {counted(standings.deals, 'deal')} were played in "
            f"{standings.rounds} rounds. A game counts while all at its table are in the field, "
            "and is weighted so that the figures estimate those of a fresh tournament."
        )
    return [
        f"{played} Intervals count a deal, not a game, as one observation.",
        f"Each pair is tested on {words.spaced(standings.ordered_by)} and on its order of finish. "
        "A lead is called clear only if it survives Holm's correction over all those tests, which "
        "asks more than one interval does.",
    ]
