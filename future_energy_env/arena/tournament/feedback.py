"""A folder for each entrant, with its own figures, faults, logs and worst games."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from future_energy_env.arena.runs.reports import words
from future_energy_env.arena.runs.reports.document import DataTable, Report, Section
from future_energy_env.arena.runs.reports.html import to_html
from future_energy_env.arena.runs.storage.reader import StoredEntrant, StoredFault, StoredRun
from future_energy_env.arena.tournament.counted_games import CountedGames
from future_energy_env.arena.tournament.publishing import (
    GeneratedFolder,
    PublicRun,
    best_and_worst_games,
    entrant_report,
    file_list_name,
    file_names,
)
from future_energy_env.io.checks import check_whole
from future_energy_env.io.errors import OptionError
from future_energy_env.io.files import PathLike, replacing, write_text

REPLAYS = 2
_MOST_FAULTS = 200


def write_feedback(public: PublicRun, path: PathLike, replays: int) -> Path:
    replays, root = check_whole("replays", replays, 0, 100), Path(path).expanduser().resolve()
    if any((above / file_list_name("site")).exists() for above in (root, *root.parents)):
        raise OptionError(f"{path} lies in the site, and feedback is private; name another folder")
    run, folder = public.run, GeneratedFolder(path, "feedback")
    left_out = {each["name"]: each for each in run.left_out}
    homes = file_names({**left_out, **public.numbers})
    worst, counted = best_and_worst_games(run, replays), CountedGames(run, run.field)
    faults: dict[int, list[StoredFault]] = defaultdict(list)
    uncounted_faults: dict[int, list[StoredFault]] = defaultdict(list)
    for fault in run.faults():
        counts = counted.counts(fault.condition, fault.table)
        (faults if counts else uncounted_faults)[fault.entrant].append(fault)
    # Replays take seconds to draw, so built-in agents get none when there are submissions.
    submitted = {n for n in run.field if _is_submitted(run.entrants[n])} or set(run.field)
    for place, entrant in enumerate(public.standings.entrants):
        number, home = public.numbers[entrant.name], homes[entrant.name]
        own = worst[number][: replays if number in submitted else 0]
        games = public.games_table(own, public.replays(folder, home, own, "index.html"), "")
        sections = [Section("Its worst games", [games])] if own else []
        sections += _faults(faults[number], uncounted_faults[number])
        sections += _logs(run, number, folder, home)
        report = entrant_report(run, public.standings, place, {}, sections)
        write_text(folder.file(f"{home}/index.html"), to_html(report))
    for name, failure in left_out.items():
        if name not in public.numbers:
            answer = [f"{name} could not be loaded, and has not played.", failure["cause"]]
            page = Report(f"{run.title} tournament", answer, "What it printed is in log.txt.", [])
            write_text(folder.file(f"{homes[name]}/index.html"), to_html(page))
            write_text(folder.file(f"{homes[name]}/log.txt"), failure["output"])
    folder.remove_stale_files()
    return folder.path


def _is_submitted(entrant: StoredEntrant) -> bool:
    return entrant.hosted or ".onnx" in entrant.agent.lower()


def _faults(counted: Sequence[StoredFault], uncounted: Sequence[StoredFault]) -> list[Section]:
    """The first list adds up to the figure "Forfeits". The other may still help to mend the bot."""
    sections = [Section("Each fault", [_fault_table(counted)])] if counted else []
    if uncounted:
        why = "The field has changed since these games, so they are in no figure."
        sections.append(
            Section("Faults in games that no longer count", [why, _fault_table(uncounted)])
        )
    return sections


def _fault_table(faults: Sequence[StoredFault]) -> DataTable:
    rows = [
        [f"Game {words.game_number(f.condition, f.game)}, seat {f.seat}, move {f.move}", f.text]
        for f in faults[:_MOST_FAULTS]
    ]
    caption = f"The first {len(rows)} of {len(faults):,}" if len(rows) < len(faults) else ""
    return DataTable(["When", "What happened"], rows, caption, labels=2)


def _logs(run: StoredRun, entrant: int, folder: GeneratedFolder, home: str) -> list[Section]:
    """Write the entrant's log.txt, and return the section that describes it."""
    logs, memory, printed = run.logs(entrant), 0.0, 0
    last = None  # a game's logs, one for each of the entrant's seats, come together
    if (first := next(logs, None)) is None:
        return []
    with replacing(folder.file(f"{home}/log.txt")) as temporary, temporary.open("wb") as file:
        for log in itertools.chain([first], logs):
            memory = max(memory, log.memory)
            if log.output:
                printed += last != (log.condition, log.game)
                last = log.condition, log.game
                heading = f"=== Game {words.game_number(log.condition, log.game)}, seat {log.seat}"
                file.write(heading.encode() + b"\n" + log.output.removesuffix(b"\n") + b"\n")
    told = (
        f"It printed something in {words.counted(printed, 'game')}, of all that it has played; "
        "log.txt has that, by game."
    )
    return [Section("Log and memory", [told, f"It was seen to use at most {memory:,.0f} MB."])]
