"""The leaderboard as static pages, made only from figures, names and moves."""

import itertools
import warnings
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from future_energy_env.arena.runs.reports import words
from future_energy_env.arena.runs.reports.document import Block, Report, Section
from future_energy_env.arena.runs.reports.html import to_html
from future_energy_env.arena.runs.storage.schema import FILE_NAME
from future_energy_env.arena.tournament import leaderboard
from future_energy_env.arena.tournament.generated_folder import (
    GeneratedFolder,
    file_list_name,
    file_names,
)
from future_energy_env.arena.tournament.publishing import (
    PublicRun,
    SeatOutcome,
    best_and_worst_games,
    figures_section,
    forfeits_in_words,
    outcomes_of,
    rivals_sections,
    standing_in_words,
)
from future_energy_env.io.checks import check_whole
from future_energy_env.io.errors import OptionError
from future_energy_env.io.files import PathLike, write_text

REPLAYS = 20
MOST_REPLAYS = 10_000
_MOST_IN_GRID = 30
_GUESSABLE = 2**44  # a seed below this can be found by trying
_PAGES = {"Leaderboard": "index.html", "Head to head": "head-to-head.html"}


def check_site(folder: PathLike, results: Path | None, replays: int) -> None:
    """Refuse a folder that would publish more than the site."""
    check_whole("replays", replays, 0, MOST_REPLAYS)
    site = Path(folder).expanduser().resolve()
    private = itertools.chain(
        *(site.rglob(name) for name in (FILE_NAME, file_list_name("feedback")))
    )
    if (results and results.resolve().is_relative_to(site)) or any(private):
        raise OptionError(
            f"{folder} holds results or feedback, which are private; give the site its own folder"
        )


def write_site(public: PublicRun, path: PathLike, replays: int) -> Path:
    check_site(path, public.run.path, replays)
    run, standings, folder = public.run, public.standings, GeneratedFolder(path, "site")
    if (seed := run.settings["seed"]) < _GUESSABLE:
        warnings.warn(
            f"Anyone can guess the seed {seed}, check it against the site, and so work out the "
            "deals to come. Begin a competition without --seed.",
            stacklevel=3,
        )
    index = folder.file("index.html")
    pages = {name: f"entrants/{file}.html" for name, file in file_names(public.numbers).items()}
    title, scope = f"{run.title} tournament", words.scope(run, standings.games)
    menu, links = ({key: f"../{page}" for key, page in each.items()} for each in (_PAGES, pages))

    def ways_back(table: Sequence[str]) -> dict[str, str]:
        seated = {f"{name}’s page": links[name] for name in table}
        return seated | {"Leaderboard": menu["Leaderboard"]}

    shown = _games_shown(public, replays)
    for entrant in standings.entrants:
        own = shown[public.numbers[entrant.name]]
        files = public.replays(folder, "games", own, ways_back)
        table = public.games_table(own, [f"../games/{file}" for file in files])
        none = "The site has room for only some games, and none of this entrant's is among them."
        numbering = words.numbering(each.condition for each in own)
        answer = [entrant.name, *standing_in_words(standings, entrant)]
        if forfeits := words.joined(forfeits_in_words(standings, entrant)):
            answer.append(f"It {forfeits} in {words.counted(entrant.games, 'game')}.")
        sections = [
            figures_section(standings, entrant),
            Section("Its games on this site", [table if own else none, *numbering]),
            *rivals_sections(standings, entrant, links),
        ]
        page = to_html(Report(title, answer, scope, sections), menu)
        write_text(folder.file(pages[entrant.name]), page)

    grid = leaderboard.head_to_head(standings, _MOST_IN_GRID, pages)
    report = Report(title, ["Head to head"], scope, [Section("", grid)])
    write_text(folder.file(_PAGES["Head to head"]), to_html(report, _PAGES))
    sections = [Section("Leaderboard", leaderboard.ranking_table(standings, pages))]
    if len(standings.entrants) > 1:
        sections.append(
            Section("What separates neighbours", [leaderboard.neighbours(standings, pages)])
        )
    sections.append(Section("Method", [*leaderboard.method(standings), *_rules(public)]))
    answer = [*leaderboard.answer(standings), *words.warnings(run, ())]
    write_text(index, to_html(Report(title, answer, scope, sections), _PAGES))
    folder.remove_stale_files()
    return index


def _rules(public: PublicRun) -> list[Block]:
    """Not the game's options, which may fix a deck's order."""
    settings = public.run.settings
    limit = settings.get("memory") or settings.get("submission_memory")
    memory = f", and {limit:,} MB of memory" if limit else ""
    return [f"A bot has {settings['move_time']:g} s for a move{memory}. {words.FORFEIT_RULE}"]


def _games_shown(public: PublicRun, replays: int) -> dict[int, list[SeatOutcome]]:
    """By entrant, all of its seats in the site's games, best first.

    Those games are each entrant's best, in ranking order, then each one's worst, and so on.
    """
    numbers = [public.numbers[entrant.name] for entrant in public.standings.entrants]
    found = best_and_worst_games(public.run, max(1, replays // len(numbers)))
    games: dict[tuple[int, int], None] = {}
    for turn in range(max(map(len, found.values()))):
        for number in (number for number in numbers if found[number]):
            result = found[number].pop(0 if turn % 2 else -1)
            games[result.condition, result.game] = None
    outcomes = [each for game in list(games)[:replays] for each in outcomes_of(public.run, *game)]
    shown: dict[int, list[SeatOutcome]] = defaultdict(list)
    for outcome in sorted(outcomes, reverse=True):
        shown[outcome.entrant].append(outcome)
    return shown
