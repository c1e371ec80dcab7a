"""A folder for each entrant, with its own figures, faults, logs and worst games."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from future_energy_env.arena.runs.reports import words
from future_energy_env.arena.runs.reports.document import Cell, DataTable, Report, Section
from future_energy_env.arena.runs.reports.html import to_html
from future_energy_env.arena.runs.storage.reader import StoredEntrant, StoredFault, StoredRun
from future_energy_env.arena.tournament.counted_games import CountedGames
from future_energy_env.arena.tournament.generated_folder import (
    GeneratedFolder,
    file_list_name,
    file_names,
)
from future_energy_env.arena.tournament.publishing import (
    PublicRun,
    best_and_worst_games,
    figures_section,
    rivals_sections,
    standing_in_words,
)
from future_energy_env.arena.tournament.standings import Standing
from future_energy_env.core.forfeits import fault_in_words
from future_energy_env.io.checks import check_whole
from future_energy_env.io.errors import OptionError
from future_energy_env.io.files import PathLike, replacing, write_text

REPLAYS = 2
_MOST_FAULTS = 200
_MOST_UNFOLDED = 10
_CLOSE_TO_LIMIT = 0.8  # of a move's time
_LOG_LINK = {"Your bot's log": "log.txt"}
_CHECK = "To debug it on your own machine, run: future-energy check YOUR_BOT --out kept"

_Links = Mapping[tuple[int, int, int], str]  # replays' addresses, by round, game and seat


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
    standings, scope = public.standings, words.scope(run, public.standings.games)
    for entrant in standings.entrants:
        number, home = public.numbers[entrant.name], homes[entrant.name]
        own = worst[number][: replays if number in submitted else 0]
        files = public.replays(folder, home, own, lambda _: {"Back to your feedback": "index.html"})
        links = {(o.condition, o.game, o.seat): file for o, file in zip(own, files, strict=True)}
        log = _logs(run, number, folder, home)
        sections = [
            *_faults(faults[number], uncounted_faults[number], links),
            *log,
            *([Section("Its worst games", [public.games_table(own, files)])] if own else []),
            figures_section(standings, entrant),
            *rivals_sections(standings, entrant, {}),
        ]
        answer = _what_to_fix(entrant, faults[number], run.settings["move_time"])
        answer += standing_in_words(standings, entrant, "Your bot")
        menu = _LOG_LINK if log else {}
        menu = menu | ({"Watch a forfeit": files[0]} if own and not own[0].finished else {})
        report = Report(f"Feedback for {entrant.name}", answer, scope, sections)
        write_text(folder.file(f"{home}/index.html"), to_html(report, menu))
    for name, failure in left_out.items():
        if name not in public.numbers:
            answer = ["Your bot could not be loaded, and has not played.", failure["cause"], _CHECK]
            page = Report(f"Feedback for {name}", answer, f"{run.title} tournament.", [])
            write_text(folder.file(f"{homes[name]}/index.html"), to_html(page, _LOG_LINK))
            write_text(folder.file(f"{homes[name]}/log.txt"), failure["output"])
    folder.remove_stale_files()
    return folder.path


def _is_submitted(entrant: StoredEntrant) -> bool:
    return entrant.hosted or ".onnx" in entrant.agent.lower()


def _what_to_fix(entrant: Standing, faults: Sequence[StoredFault], move_time: float) -> list[str]:
    """The page's heading and first lines: each kind of fault, the commonest first."""
    games = words.counted(entrant.games, "game")
    if not faults:
        sentences = [f"Your bot played {games}, and forfeited none."]
        if (entrant.slowest_move or 0) > _CLOSE_TO_LIMIT * move_time:
            slowest = words.duration(entrant.slowest_move)
            sentences.append(
                f"Its slowest move took {slowest}, close to the limit of {move_time:g} s."
            )
        return sentences
    sentences = []
    for kind, _ in Counter(fault.kind for fault in faults).most_common():
        alike = [fault for fault in faults if fault.kind == kind]
        ((text, count),) = Counter(fault.text for fault in alike).most_common(1)
        lost = len({(fault.condition, fault.game) for fault in alike})
        who = "It also" if sentences else "Your bot"
        sentences.append(f"{who} {fault_in_words(kind)} in {lost:,} of {games}.")
        sentences.append(f"{'The cause' if count == len(alike) else 'The commonest cause'}: {text}")
    return [*sentences, _CHECK]


def _faults(
    counted: Sequence[StoredFault], uncounted: Sequence[StoredFault], replays: _Links
) -> list[Section]:
    """The first list adds up to the figure "Forfeits". The other may still help to mend the bot."""
    sections = [Section("Each fault", [_fault_table(counted, replays)])] if counted else []
    if uncounted:
        why = "The field has changed since these games, so they are in no figure."
        table = _fault_table(uncounted, replays)
        sections.append(Section("Faults in games that no longer count", [why, table]))
    return sections


def _fault_table(faults: Sequence[StoredFault], replays: _Links) -> DataTable:
    rows: list[list[Cell | str]] = [
        [
            Cell(
                f"Game {words.game_number(fault.condition, fault.game)}",
                f"seat {fault.seat}, move {fault.move}",
                link=replays.get((fault.condition, fault.game, fault.seat), ""),
            ),
            fault.text,
        ]
        for fault in faults[:_MOST_FAULTS]
    ]
    is_long = len(rows) > _MOST_UNFOLDED
    caption = f"All {len(rows)}" if is_long else ""
    if len(rows) < len(faults):
        caption = f"The first {len(rows)} of {len(faults):,}"
    return DataTable(["When", "What happened"], rows, caption, labels=2, folded=is_long)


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
    rows: list[list[Cell | str]] = [
        [Cell("log.txt", link="log.txt"), f"what it printed, in {words.counted(printed, 'game')}"],
        ["Memory", f"at most {memory:,.0f} MB"],
    ]
    return [Section("Log and memory", [DataTable([], rows, labels=2)])]
