"""A tournament's report."""

import math
from collections.abc import Callable, Mapping, Sequence

from future_energy_env.arena.analysis.pairs import FAVOUR, FEWEST_ENTRANTS, PairTable
from future_energy_env.arena.analysis.ratings import MEAN_RATING
from future_energy_env.arena.analysis.standings import Standings
from future_energy_env.arena.analysis.statistics import Estimate, is_too_few
from future_energy_env.arena.conditions import MAX_DEALS
from future_energy_env.arena.reports import words
from future_energy_env.arena.reports.document import (
    Block,
    Cell,
    Figure,
    Panel,
    Report,
    Section,
    Table,
)
from future_energy_env.arena.reports.words import cell, counted, joined, number, phrase
from future_energy_env.arena.storage.reader import StoredRun

_MOST_NAMED_COLUMNS = 6


def tournament_report(run: StoredRun, standings: Standings) -> Report:
    sections = [_ranking(standings)]
    if len(standings.entrants) > 1:
        sections.append(_cross_table(standings))
    sections.append(words.faults_section(standings.forfeits))
    if standings.pairs:
        sections.append(_pairs(standings))
    method = (
        f"Each of the {counted(standings.deals, 'deal')} was played once for each entrant, so that "
        "everyone had every seat of every deal. Intervals count a deal, not a game, as one "
        "observation. A lead is called clear only if it survives Holm's correction over all pairs."
    )
    records = (
        "To take out a game, such as game 0: future-energy tournament --open FOLDER --record 0"
    )
    sections.append(words.settings_section(run, method, records))
    answer = [*_answer(standings), *words.warnings(run, standings.forfeits)]
    return Report("Tournament", answer, words.scope(run), sections)


def _answer(standings: Standings) -> list[str]:
    first, *others = standings.entrants
    if first.win_share is None or not others:
        feat = f"scores {phrase(first.score, unit='points')} on average"
    else:
        fair = number(standings.fair_share, is_share=True, digits=0)
        share = phrase(first.win_share, is_share=True)
        feat = f"wins {share} of its games, where an equal entrant would win {fair}"
    if not others:
        return [f"{first.name} {feat}.", "There is no other entrant to compare it with."]
    level = [other.name for other in others if other.name not in first.clearly_ahead_of]
    if not level:
        sentences = [f"{first.name} is the strongest entrant.", f"It {feat}."]
    elif is_too_few(standings.deals, math.comb(len(standings.entrants), 2)):
        sentences = [
            f"It takes more than {counted(standings.deals, 'deal')} to show any lead.",
            f"So far, {first.name} {feat}.",
        ]
    else:
        sentences = [
            f"There is no clear winner: {first.name} cannot be told apart from {joined(level)}.",
            f"{first.name} {feat}.",
        ]
        if standings.deals_to_settle and standings.deals_to_settle <= MAX_DEALS:
            sentences.append(
                f"If its lead over {others[0].name} is real, about "
                f"{standings.deals_to_settle:,} deals would show it."
            )
    suspects = {
        f"{favour.giver} favours {favour.receiver}": None
        for table in standings.pairs
        for favour in table.favours
    }
    if suspects:
        sentences.append(f"Look at the dealings between entrants: {joined(suspects)}.")
    return sentences


def _ranking(standings: Standings) -> Section:
    entrants = standings.entrants
    has_rivals = len(entrants) > 1
    columns: dict[str, Sequence[Cell | str]] = {
        "Entrant": [f"{rank}. {e.name}" for rank, e in enumerate(entrants, 1)],
        "Games": [f"{e.games:,}" for e in entrants],
        "Win share": [cell(e.win_share, is_share=True, strong=True) for e in entrants],
        "Mean score": [cell(e.score, digits=1) for e in entrants],
        "Rating": [cell(e.rating, digits=0) for e in entrants],
        "Time a move": [
            Cell(
                words.duration(e.seconds_per_move),
                f"at most {words.duration(e.slowest_move)}" if e.slowest_move else "",
            )
            for e in entrants
        ],
        "Forfeits": [f"{e.forfeits:,}" for e in entrants],
    }
    panels = [Panel("Mean score", {"": {e.name: e.score for e in entrants}})]
    if has_rivals and standings.seats > 1:
        shares = {e.name: e.win_share for e in entrants if e.win_share}
        panels.insert(0, Panel("Win share", {"": shares}, True, standings.fair_share))
    else:
        del columns["Win share"]
    notes = []
    if has_rivals:
        ratings = {e.name: e.rating for e in entrants if e.rating}
        panels.append(Panel("Rating", {"": ratings}, reference=MEAN_RATING))
        notes.append(
            f"Ratings weigh every place at the table, not only the win. They average "
            f"{MEAN_RATING:,}, and a lead of 400 means finishing ahead ten times for every once."
        )
    else:
        del columns["Rating"]
    table = Table(list(columns), list(zip(*columns.values(), strict=True)), brief=True)
    return Section("Ranking", [table, Figure("The table above as a plot", panels), *notes])


def _grid(
    standings: Standings,
    caption: str,
    values: Mapping[str, Mapping[str, Estimate]],
    show: Callable[[str, str, Estimate], Cell],
) -> Table:
    names = [entrant.name for entrant in standings.entrants]
    ranked = [f"{rank}. {name}" for rank, name in enumerate(names, 1)]
    is_wide = len(names) > _MOST_NAMED_COLUMNS
    headings = [f"{rank}." for rank in range(1, len(names) + 1)] if is_wide else ranked
    rows: list[list[Cell | str]] = [
        [label, *(show(a, b, values[a][b]) if b in values[a] else words.NOTHING for b in names)]
        for label, a in zip(ranked, names, strict=True)
    ]
    return Table(["", *headings], rows, caption)


def _cross_table(standings: Standings) -> Section:
    where = "on the same deal" if standings.seats == 1 else "at the same table"
    table = _grid(
        standings,
        f"How often the row finished ahead of the column {where}. A tie counts half.",
        standings.finished_ahead,
        lambda a, b, share: cell(share, is_share=True, digits=0, tint=2 * share.mean - 1),
    )
    return Section("Head to head", [table])


def _pairs(standings: Standings) -> Section:
    blocks: list[Block] = []
    for table in standings.pairs:
        for favour in table.favours:
            rate, usual = (
                number(value, table.is_acceptance, digits=0 if table.is_acceptance else 2)
                for value in (favour.rate, favour.usual)
            )
            blocks.append(
                f"{table.title}{', share accepted' if table.is_acceptance else ''}: "
                f"{rate} from {favour.giver} to {favour.receiver}, where their dealings with "
                f"the others imply {usual}."
            )
    if blocks:
        blocks.append("That is a reason to watch their games, not proof of collusion.")
        if len(standings.entrants) == FEWEST_ENTRANTS:
            blocks.append("In so small a field, one pair's favour can make the other stand out.")
    elif len(standings.entrants) < FEWEST_ENTRANTS:
        blocks.append(f"It takes {FEWEST_ENTRANTS} entrants to test whether a pair stands out.")
    else:
        blocks.append(
            f"No pair clearly deals with each other over {FAVOUR:g} times as much as their "
            "dealings with the others imply."
        )
    return Section(
        "Dealings between entrants", [*blocks, *map(_pair_grid(standings), standings.pairs)]
    )


def _pair_grid(standings: Standings) -> Callable[[PairTable], Table]:
    def grid(table: PairTable) -> Table:
        flagged = {(favour.giver, favour.receiver) for favour in table.favours}
        if table.is_acceptance:
            caption = f"{table.title}: the share of the column's offers that the row accepted."
        else:
            caption = f"{table.title}: from the row to the column, in each game together."

        def show(giver: str, receiver: str, rate: Estimate) -> Cell:
            stands_out = (giver, receiver) in flagged
            digits = 0 if table.is_acceptance else 2
            return cell(rate, table.is_acceptance, False, digits, -float(stands_out), stands_out)

        return _grid(standings, caption, table.rates, show)

    return grid
