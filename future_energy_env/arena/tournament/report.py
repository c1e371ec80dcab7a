"""A tournament's report for its organiser. It is private: it has the seed, paths and errors."""

from future_energy_env.arena.runs.reports import words
from future_energy_env.arena.runs.reports.document import (
    Block,
    Cell,
    DataTable,
    Figure,
    Panel,
    Report,
    Section,
)
from future_energy_env.arena.runs.reports.words import cell, joined, number
from future_energy_env.arena.runs.statistics import Estimate
from future_energy_env.arena.runs.storage.reader import StoredRun
from future_energy_env.arena.tournament import leaderboard
from future_energy_env.arena.tournament.dealings import FAVOUR, FEWEST_ENTRANTS, PairTable
from future_energy_env.arena.tournament.ratings import MEAN_RATING
from future_energy_env.arena.tournament.standings import MOST_PAIRED, NEAREST, Standings


def tournament_report(run: StoredRun, standings: Standings) -> Report:
    size = len(standings.entrants)
    sections = [Section("Ranking", [*leaderboard.ranking_table(standings), _plot(standings)])]
    if size > 1:
        sections.append(Section("What separates neighbours", [leaderboard.neighbours(standings)]))
        most = size if size <= MOST_PAIRED else NEAREST
        sections.append(Section("Head to head", leaderboard.head_to_head(standings, most)))
    sections.append(words.faults_section(standings.forfeits))
    if standings.pairs:
        sections.append(_pairs(standings))
    elif size > MOST_PAIRED and standings.seats > 1:
        untested = f"They are not tested in a field of over {MOST_PAIRED}, where two seldom meet."
        sections.append(Section("Dealings between entrants", [untested]))
    notes = (
        "To take out a game, such as game 0: future-energy tournament --open FOLDER --record 0",
        *words.numbering(range(len(run.conditions))),
        "This page shows the seed. For pages to publish, add --site FOLDER",
    )
    sections.append(words.settings_section(run, *leaderboard.method(standings), *notes))
    answer = [*leaderboard.answer(standings), *_suspicions(standings)]
    answer += words.warnings(run, standings.forfeits)
    if run.left_out:
        names = joined(each["name"] for each in run.left_out)
        answer.append(f"{names} could not be loaded, and did not play.")
    return Report("Tournament", answer, words.scope(run, standings.games), sections)


def _suspicions(standings: Standings) -> list[str]:
    suspects = {
        f"{favour.giver} favours {favour.receiver}": None
        for table in standings.pairs
        for favour in table.favours
    }
    return [f"Look at the dealings between entrants: {joined(suspects)}."] if suspects else []


def _plot(standings: Standings) -> Figure:
    entrants = standings.entrants[:MOST_PAIRED]
    panels = [Panel("Mean score", {"": {e.name: e.score for e in entrants}})]
    if leaderboard.has_win_shares(standings):
        shares = {e.name: e.win_share for e in entrants if e.win_share}
        panels.insert(0, Panel("Win share", {"": shares}, True, standings.fair_share))
    if ratings := {e.name: e.rating for e in entrants if e.rating}:
        panels.append(Panel("Rating", {"": ratings}, reference=MEAN_RATING))
    return Figure("The table above as a plot", panels)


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
    if standings.forfeits:
        blocks.append("A seat that was forfeited is left out of that game's dealings.")
    blocks += [_pair_grid(standings, table) for table in standings.pairs]
    return Section("Dealings between entrants", blocks)


def _pair_grid(standings: Standings, table: PairTable) -> DataTable:
    flagged = {(favour.giver, favour.receiver) for favour in table.favours}
    if table.is_acceptance:
        caption = f"{table.title}: the share of the column's offers that the row accepted."
    else:
        caption = f"{table.title}: from the row to the column, in each game together."

    def show(giver: str, receiver: str, rate: Estimate) -> Cell:
        stands_out, digits = (giver, receiver) in flagged, 0 if table.is_acceptance else 2
        return cell(rate, table.is_acceptance, digits=digits, tint=-stands_out, strong=stands_out)

    return leaderboard.grid(standings, caption, table.rates, show)
