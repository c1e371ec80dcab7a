"""One entrant's page. It holds nothing private but the sections that are passed in."""

from collections.abc import Mapping, Sequence

from future_energy_env.arena.runs.reports import words
from future_energy_env.arena.runs.reports.document import Cell, DataTable, Report, Section
from future_energy_env.arena.runs.reports.words import cell
from future_energy_env.arena.runs.storage.reader import StoredRun
from future_energy_env.arena.tournament import ranking
from future_energy_env.arena.tournament.standings import Standings


def entrant_report(
    run: StoredRun,
    standings: Standings,
    place: int,
    links: Mapping[str, str],
    more: Sequence[Section],
) -> Report:
    own, field = standings.entrants[place], standings.entrants
    ahead_of = own.clearly_ahead_of
    behind = [other.name for other in field if own.name in other.clearly_ahead_of]
    answer = [
        own.name,
        f"Place {place + 1} of {len(field):,}, by {words.spaced(standings.ordered_by)}.",
    ]
    if len(field) > 1:
        answer.append(
            f"It is clearly ahead of {len(ahead_of):,}, and clearly behind {len(behind):,}."
        )
    figures = [[name, column[0]] for name, column in ranking.columns([own], standings).items()]
    sections = [Section("Figures", [DataTable([], figures)])]
    if forfeits := [found for found in standings.forfeits if found.entrant == own.name]:
        rows = [[words.capital(words.fault(each.kind)), f"{each.count:,}"] for each in forfeits]
        sections.append(Section("Forfeits", [words.FORFEIT_RULE, DataTable([], rows)]))
    verdicts = dict.fromkeys(ahead_of, "clearly weaker") | dict.fromkeys(behind, "clearly stronger")
    shares = standings.finished_ahead[own.name]
    rivals: list[list[Cell | str]] = [
        [
            Cell(
                f"{rank}. {other.name}",
                verdicts.get(other.name, ""),
                link=links.get(other.name, ""),
            ),
            cell(share, is_share=True, digits=0, tint=2 * share.mean - 1),
        ]
        for rank, other in enumerate(field, 1)
        if (share := shares.get(other.name))
    ]
    table = DataTable(["Rival", "Finished ahead of it"], rivals)
    sections += [*more, *([Section("Head to head", [table])] if rivals else [])]
    return Report(f"{run.title} tournament", answer, words.scope(run, standings.games), sections)
