"""What the site and the feedback share: names without paths, entrants' pages, and replays."""

import contextlib
import copy
import hashlib
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.runs.reports import words
from future_energy_env.arena.runs.reports.document import Cell, DataTable, Report, Section
from future_energy_env.arena.runs.reports.words import cell, counted, game_number, joined
from future_energy_env.arena.runs.storage.reader import StoredEntrant, StoredRun
from future_energy_env.arena.tournament import leaderboard
from future_energy_env.arena.tournament.counted_games import CountedGames, DealChunk
from future_energy_env.arena.tournament.standings import Standings, standings
from future_energy_env.core.forfeits import fault_in_words
from future_energy_env.io.errors import DataError, OptionError, printable
from future_energy_env.io.files import PathLike, write_text

_FILE = re.compile(r".*?(?:([^/\\]*)[/\\])?([^/\\]+\.(?:py|onnx))(:.*)?", re.I | re.S)


def without_paths(name: str, agent: str) -> tuple[str, str]:
    """A public name, and the folder of its file. An unnamed entrant's name is its agent's spec."""
    if not name.startswith(printable(agent, 100)) or not {"/", "\\"} & set(agent):
        return name, ""
    folder, file, rest = match.groups("") if (match := _FILE.fullmatch(agent)) else ("", "", agent)
    return printable(file + re.sub(r"(?<==)[^,]*[/\\]", "", rest), 100), printable(folder, 40)


def _public_names(entrants: Sequence[StoredEntrant]) -> list[str]:
    """Those that become alike without their paths get their folder, or else a number."""
    short = [without_paths(entrant.name, entrant.agent) for entrant in entrants]
    counts = Counter(name for name, _ in short)
    names = [
        f"{name} ({folder})" if folder and counts[name] > 1 else name for name, folder in short
    ]
    given = {entrant.name for entrant in entrants}
    for place, entrant in enumerate(entrants):
        first, copies = names[place], 1
        while names[place] != entrant.name and names[place] in given:
            names[place] = f"{first} #{(copies := copies + 1)}"
        given.add(names[place])
    return names


def file_names(names: Iterable[str]) -> dict[str, str]:
    """For each name, a distinct one that is safe in a path and in a URL."""
    listed = list(names)
    counts, found = Counter(name.lower() for name in listed), {}
    for name in listed:
        plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        plain = "-".join(re.findall(r"\w+", plain))[:40] or "entrant"
        is_own = plain == name and counts[name.lower()] == 1
        found[name] = (
            plain if is_own else f"{plain}.{hashlib.sha256(name.encode()).hexdigest()[:8]}"
        )
    return found


def file_list_name(kind: str) -> str:
    return f".future-energy-{kind}"


class GeneratedFolder:
    """A folder that is written again and again, in which only our own files are replaced.

    A hidden file lists them, so that a `.git` or a `CNAME` beside them stays.
    """

    def __init__(self, path: PathLike, kind: str) -> None:
        self.path = Path(path).expanduser()
        self._list = self.path / file_list_name(kind)
        self._wanted: dict[str, None] = {}
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self._list.touch()
            self._ours = set(self._list.read_text("utf-8", "replace").splitlines())
        except OSError as error:
            raise DataError(f"{path}: cannot be written: {error.strerror}") from None

    def file(self, name: str) -> Path:
        """The path of a file that this writing makes or keeps. Refuses somebody else's file."""
        if name not in self._ours:
            if (self.path / name).exists():
                raise OptionError(f"{self.path / name} exists, and is not ours to replace")
            try:
                with self._list.open("a", encoding="utf-8") as listed:
                    print(name, file=listed)
            except OSError as error:
                raise DataError(f"{self.path}: cannot be written: {error.strerror}") from None
            self._ours.add(name)
        self._wanted[name] = None
        return self.path / name

    def remove_stale_files(self) -> None:
        """Remove our files that `file` was not asked for this time."""
        root = self.path.resolve()
        for path in (root / name for name in self._ours - self._wanted.keys()):
            with contextlib.suppress(OSError):
                if root in path.resolve().parents:
                    path.unlink()
                    path.parent.rmdir()  # succeeds only if it is now empty
        write_text(self._list, "".join(f"{name}\n" for name in self._wanted))


class SeatOutcome(NamedTuple):
    """How one seat did in one game. These sort from worst to best."""

    finished: int  # 0 if it forfeited
    minus_place: int
    lead: int  # over the best rival; solo, its score
    condition: int
    game: int
    seat: int
    score: int
    entrant: int


class PublicRun:
    """A tournament as anyone may see it: its entrants' names hold no paths."""

    def __init__(self, stored: StoredRun, figures: Standings) -> None:
        self.run = run = copy.copy(stored)
        run.entrants = list(stored.entrants)
        names = _public_names([stored.entrants[number] for number in run.field])
        for number, name in zip(run.field, names, strict=True):
            run.entrants[number] = run.entrants[number]._replace(name=name)
        self.standings = figures if run.entrants == stored.entrants else standings(run)
        self.numbers = dict(zip(names, run.field, strict=True))

    def replays(
        self, folder: GeneratedFolder, within: str, chosen: Sequence[SeatOutcome], back: str
    ) -> list[str]:
        """Write these games' pages, unless they are there already. Returns their files' names."""
        from future_energy_env.table.replay import replay_page  # slow to import

        files = []
        for result in chosen:
            record = self.run.record(result.game, result.condition)
            names = self._table(result)
            shown = json.dumps([record.actions, record.result, names, self.run.release]).encode()
            number = game_number(result.condition, result.game).replace(":", "-")
            files.append(f"game-{number}.{hashlib.sha256(shown).hexdigest()[:8]}.html")
            if not (path := folder.file(f"{within}/{files[-1]}")).exists():
                write_text(path, replay_page(record, names=names, back=back))
        return files

    def _table(self, result: SeatOutcome) -> list[str]:
        seated = self.run.table(result.game, result.condition)
        return [self.run.entrants[number].name for number in seated]

    def games_table(
        self, chosen: Sequence[SeatOutcome], links: Sequence[str], caption: str
    ) -> DataTable:
        rows: list[list[Cell | str]] = [
            [
                Cell(f"Game {game_number(each.condition, each.game)}", link=link),
                ", ".join(self._table(each)),
                str(-each.minus_place) if each.finished else "forfeit",
                str(each.score),
            ]
            for each, link in zip(chosen, links, strict=True)
        ]
        return DataTable(["Replay", "At the table", "Place", "Score"], rows, caption, labels=2)


def best_and_worst_games(run: StoredRun, most: int) -> dict[int, list[SeatOutcome]]:
    """By entrant, its `most` worst and `most` best counted games, from worst to best."""
    kept = np.empty((0, len(SeatOutcome._fields)), np.int64)
    for condition, chunks in enumerate(CountedGames(run, run.field).rounds()):
        for deals in chunks:
            kept = np.concatenate([kept, _seat_results(deals, condition)])
            kept = kept[np.lexsort([*kept.T[-2::-1], kept[:, -1]])]
            entrant, row = kept[:, -1], np.arange(len(kept))
            first, last = (np.searchsorted(entrant, entrant, side) for side in ("left", "right"))
            kept = kept[(row < first + most) | (row >= last - most)]
    found: dict[int, list[SeatOutcome]] = {number: [] for number in run.field}
    for result in map(SeatOutcome._make, kept.tolist()):
        found[result.entrant].append(result)
    return found


def _seat_results(deals: DealChunk, condition: int) -> NDArray[np.int64]:
    games, seats = deals.games, deals.games.condition.seats
    rivals = np.where(np.eye(seats, dtype=bool), -np.inf, games.score[:, None, :]).max(axis=2)
    lead = games.score - (rivals if seats > 1 else 0)
    seated = np.array(games.condition.lineup)[games.entrant]
    outcome = (~games.forfeited, -games.place, lead)
    columns = (*outcome, condition, games.game[:, None], np.arange(seats), games.score, seated)
    rows = np.stack(np.broadcast_arrays(*columns), axis=-1)[deals.weights > 0]
    return rows.reshape(-1, len(columns)).astype(np.int64)


def entrant_report(
    run: StoredRun,
    standings: Standings,
    place: int,
    links: Mapping[str, str],
    more: Sequence[Section],
) -> Report:
    """The page of the entrant at that `place`. Only the sections in `more` can be private."""
    own, field = standings.entrants[place], standings.entrants
    ahead_of = own.clearly_ahead_of
    behind = [other.name for other in field if own.name in other.clearly_ahead_of]
    answer = [
        own.name,
        f"Place {place + 1} of {len(field):,}, by {words.spaced(standings.ordered_by)}.",
    ]
    forfeits = [found for found in standings.forfeits if found.entrant == own.name]
    if forfeits:
        causes = (f"{fault_in_words(each.kind)} {counted(each.count, 'time')}" for each in forfeits)
        answer.append(f"It {joined(causes)} in {counted(own.games, 'game')}.")
    answer += [f"It is clearly stronger than {joined(ahead_of)}."] if ahead_of else []
    answer += [f"It is clearly weaker than {joined(behind)}."] if behind else []
    if len(field) > 1 and not (ahead_of or behind):
        answer.append("These games do not show it to be stronger or weaker than any rival.")
    figures = [[each.heading, each.cell(own, standings)] for each in leaderboard.columns(standings)]
    sections = [Section("Figures", [DataTable([], figures)])]
    if forfeits:
        rows = [[words.capital(fault_in_words(each.kind)), f"{each.count:,}"] for each in forfeits]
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
    table = DataTable(["Rival", "How often it finished ahead of that rival"], rivals)
    sections += [*more, *([Section("Head to head", [table])] if rivals else [])]
    return Report(f"{run.title} tournament", answer, words.scope(run, standings.games), sections)
