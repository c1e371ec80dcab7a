"""A folder for each entrant, with its own figures, faults, logs and worst games."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from future_energy_env.arena.runs.reports import words
from future_energy_env.arena.runs.reports.document import Cell, DataTable, Report, Section
from future_energy_env.arena.runs.reports.html import to_html
from future_energy_env.arena.runs.storage.reader import StoredFault, StoredRun
from future_energy_env.arena.tournament.check_command import how_to_check
from future_energy_env.arena.tournament.counted_games import CountedGames
from future_energy_env.arena.tournament.generated_folder import GeneratedFolder, file_list_name
from future_energy_env.arena.tournament.publishing import (
    PublicRun,
    best_and_worst_games,
    figures_section,
    is_built_in,
    rivals_sections,
    standing_in_words,
)
from future_energy_env.arena.tournament.standings import Standing
from future_energy_env.bots.entrants import handed_in
from future_energy_env.core.forfeits import fault_in_words
from future_energy_env.io.checks import check_whole
from future_energy_env.io.errors import OptionError
from future_energy_env.io.files import PathLike, replacing, write_text

REPLAYS = 2
_MOST_FAULTS = 200
_MOST_UNFOLDED = 10
_CLOSE_TO_LIMIT = 0.8  # of a move's time
_LOG_LINK = {"Your bot's log": "log.txt"}

_Links = Mapping[tuple[int, int, int], str]  # replays' addresses, by round, game and seat


def write_feedback(public: PublicRun, path: PathLike, replays: int) -> Path:
    replays, root = check_whole("replays", replays, 0, 100), Path(path).expanduser().resolve()
    if any((above / file_list_name("site")).exists() for above in (root, *root.parents)):
        raise OptionError(f"{path} lies in the site, and feedback is private; name another folder")
    run, folder = public.run, GeneratedFolder(path, "feedback")
    left_out, homes = {each["name"]: each for each in run.left_out}, public.homes
    worst, counted = best_and_worst_games(run, replays), CountedGames(run, run.field)
    faults: dict[int, list[StoredFault]] = defaultdict(list)
    uncounted_faults: dict[int, list[StoredFault]] = defaultdict(list)
    for fault in run.faults():
        counts = counted.counts(fault.condition, fault.table)
        (faults if counts else uncounted_faults)[fault.entrant].append(fault)
    # Replays take seconds to draw, so built-in agents get none when there are submissions.
    submitted = {n for n in run.field if not is_built_in(run.entrants[n])} or set(run.field)
    standings, scope = public.standings, words.scope(run, public.standings.games)
    for entrant in standings.entrants:
        number, home = public.numbers[entrant.name], homes[entrant.name]
        own = worst[number][: replays if number in submitted else 0]
        files = public.replays(folder, home, own, lambda _: {"Back to your feedback": "index.html"})
        links = {(o.condition, o.game, o.seat): file for o, file in zip(own, files, strict=True)}
        log, menu = _logs(run, number, folder, home)
        own_faults = [*faults[number], *uncounted_faults[number]]
        numbering = words.numbering([o.condition for o in own] + [f.condition for f in own_faults])
        sections = [
            *_faults(faults[number], uncounted_faults[number], links),
            *log,
            *([Section("Its worst games", [public.games_table(own, files)])] if own else []),
            figures_section(standings, entrant),
            *rivals_sections(standings, entrant, {}),
        ]
        sections[0] = Section(sections[0].title, [*sections[0].blocks, *numbering])
        agent = run.entrants[number].agent
        answer = _what_to_fix(entrant, faults[number], run.settings["move_time"])
        answer += how_to_check(run, agent) if faults[number] else []
        answer += standing_in_words(standings, entrant, "Your bot")
        menu = menu | ({"Watch a forfeit": files[0]} if own and not own[0].finished else {})
        report = Report(_title(entrant.name, agent), answer, scope, sections)
        write_text(folder.file(f"{home}/index.html"), to_html(report, menu))
    for name, failure in left_out.items():
        if name not in public.numbers:
            answer = ["Your bot could not be loaded, and has not played."]
            answer += [f"The cause: {failure['cause']}", *how_to_check(run, failure["agent"])]
            page = Report(_title(name, failure["agent"]), answer, f"{run.title} tournament.", [])
            menu = _LOG_LINK if failure["output"] else {}
            write_text(folder.file(f"{homes[name]}/index.html"), to_html(page, menu))
            write_text(folder.file(f"{homes[name]}/log.txt"), failure["output"])
    folder.remove_stale_files()
    return folder.path


def _title(name: str, agent: str) -> str:
    file = handed_in(agent)
    return f"Feedback for {name}" + ("" if file in name else f" ({file})")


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
    return sentences


def _faults(
    counted: Sequence[StoredFault], uncounted: Sequence[StoredFault], replays: _Links
) -> list[Section]:
    """The first list adds up to the figure "Forfeits". The other may still help to mend the bot."""
    sections = [Section("Each forfeit", [_fault_table(counted, replays)])] if counted else []
    if uncounted:
        why = "A player of each of these games has since left or been replaced."
        table = _fault_table(uncounted, replays)
        sections.append(Section("Forfeits in games that no longer count", [why, table]))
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


def _logs(
    run: StoredRun, entrant: int, folder: GeneratedFolder, home: str
) -> tuple[list[Section], dict[str, str]]:
    """Write the entrant's log.txt. Returns the section that describes it, and the menu's link."""
    logs, memory, has_printed = run.logs(entrant), 0.0, False
    if (first := next(logs, None)) is None:
        return [], {}
    with replacing(folder.file(f"{home}/log.txt")) as temporary, temporary.open("wb") as file:
        for log in itertools.chain([first], logs):
            memory = max(memory, log.memory)
            if log.output:
                has_printed = True
                heading = f"=== Game {words.game_number(log.condition, log.game)}, seat {log.seat}"
                file.write(heading.encode() + b"\n" + log.output.removesuffix(b"\n") + b"\n")
    printed = "what it printed" + ", even in games that no longer count" * (len(run.conditions) > 1)
    rows: list[list[Cell | str]] = [
        [Cell("log.txt", link="log.txt"), printed]
        if has_printed
        else ["Log", "it printed nothing"],
        ["Memory", f"at most {memory:,.0f} MB"],
    ]
    section = Section("Log and memory", [DataTable([], rows, labels=2)])
    return [section], _LOG_LINK if has_printed else {}
