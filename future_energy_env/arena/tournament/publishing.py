"""What the site and the feedback share: names without paths, entrants' pages, and replays."""

import contextlib
import copy
import dataclasses
import hashlib
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.runs.reports import words
from future_energy_env.arena.runs.reports.document import Cell, DataTable, Section
from future_energy_env.arena.runs.reports.words import cell, counted, game_number, joined
from future_energy_env.arena.runs.storage.reader import Games, StoredEntrant, StoredRun
from future_energy_env.arena.tournament import leaderboard
from future_energy_env.arena.tournament.counted_games import CountedGames
from future_energy_env.arena.tournament.standings import Standing, Standings, standings
from future_energy_env.bots.unpacking import is_refused_by_windows
from future_energy_env.core.forfeits import fault_in_words
from future_energy_env.io.errors import DataError, OptionError, printable
from future_energy_env.io.files import PathLike, write_text
from future_energy_env.io.names import unused_name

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
        if names[place] != entrant.name:
            names[place] = unused_name(names[place], given)
        given.add(names[place])
    return names


def file_names(names: Iterable[str]) -> dict[str, str]:
    """For each name, a distinct one that is safe in a path and in a URL."""
    listed = list(names)
    counts, found = Counter(name.lower() for name in listed), {}
    for name in listed:
        plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        plain = "-".join(re.findall(r"\w+", plain))[:40] or "entrant"
        plain = "_" * is_refused_by_windows(plain) + plain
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
        self,
        folder: GeneratedFolder,
        within: str,
        chosen: Sequence[SeatOutcome],
        back: Callable[[Sequence[str]], Mapping[str, str]],
    ) -> list[str]:
        """Write these games' pages, unless they are there already.

        `back` gives a page's links, from the names at its table. Returns each page's address in
        `within`, which opens it at the seat's forfeit or else at the deal.
        """
        from future_energy_env.table.replay import replay_page  # slow to import

        addresses = []
        for result in chosen:
            record = self.run.record(result.game, result.condition)
            links = back(names := self._table(result))
            shown = json.dumps([record.actions, record.result, names, links, self.run.release])
            number = game_number(result.condition, result.game).replace(":", "-")
            file = f"game-{number}.{hashlib.sha256(shown.encode()).hexdigest()[:8]}.html"
            if not (path := folder.file(f"{within}/{file}")).exists():
                write_text(path, replay_page(record, names=names, back=links))
            move = next((each.move for each in record.forfeits if each.seat == result.seat), 1)
            addresses.append(f"{file}#{move - 1}" if record.forfeits else file)
        return addresses

    def _table(self, result: SeatOutcome) -> list[str]:
        seated = self.run.table(result.game, result.condition)
        return [self.run.entrants[number].name for number in seated]

    def games_table(self, chosen: Sequence[SeatOutcome], links: Sequence[str]) -> DataTable:
        rows: list[list[Cell | str]] = [
            [
                Cell(
                    f"Game {game_number(each.condition, each.game)}", f"seat {each.seat}", link=link
                ),
                ", ".join(self._table(each)),
                str(-each.minus_place) if each.finished else "forfeit",
                str(each.score),
            ]
            for each, link in zip(chosen, links, strict=True)
        ]
        return DataTable(["Replay", "At the table", "Place", "Score"], rows, labels=2)


def best_and_worst_games(run: StoredRun, most: int) -> dict[int, list[SeatOutcome]]:
    """By entrant, its `most` worst and `most` best counted games, from worst to best."""
    kept = np.empty((0, len(SeatOutcome._fields)), np.int64)
    for condition, chunks in enumerate(CountedGames(run, run.field).rounds()):
        for deals in chunks:
            kept = np.concatenate([kept, _seat_results(deals.games, condition, deals.weights > 0)])
            kept = kept[np.lexsort([*kept.T[-2::-1], kept[:, -1]])]
            entrant, row = kept[:, -1], np.arange(len(kept))
            first, last = (np.searchsorted(entrant, entrant, side) for side in ("left", "right"))
            kept = kept[(row < first + most) | (row >= last - most)]
    found: dict[int, list[SeatOutcome]] = {number: [] for number in run.field}
    for result in map(SeatOutcome._make, kept.tolist()):
        found[result.entrant].append(result)
    return found


def outcomes_of(run: StoredRun, condition: int, game: int) -> list[SeatOutcome]:
    """Each seat's, in one game that has been played."""
    games = run.games(condition, [game // run.conditions[condition].games_per_deal])
    assert games is not None
    return list(
        map(SeatOutcome._make, _seat_results(games, condition, games.game == game).tolist())
    )


def _seat_results(games: Games, condition: int, wanted: NDArray[np.bool_]) -> NDArray[np.int64]:
    seats = games.condition.seats
    rivals = np.where(np.eye(seats, dtype=bool), -np.inf, games.score[:, None, :]).max(axis=2)
    lead = games.score - (rivals if seats > 1 else 0)
    seated = np.array(games.condition.lineup)[games.entrant]
    outcome = (~games.forfeited, -games.place, lead)
    columns = (*outcome, condition, games.game[:, None], np.arange(seats), games.score, seated)
    rows = np.stack(np.broadcast_arrays(*columns), axis=-1)[wanted]
    return rows.reshape(-1, len(columns)).astype(np.int64)


def standing_in_words(standings: Standings, own: Standing, subject: str = "It") -> list[str]:
    """Its place, and the gaps to the places above and below."""
    field, figure = standings.entrants, words.spaced(standings.ordered_by)
    tied = joined(other.name for other in standings.tied_with(own))
    place = f"Place {own.place} of {len(field):,}, by {figure}"
    above = [other for other in field if other.place < own.place][-1:]
    below = [other for other in field if other.place > own.place][:1]
    sentences = [f"{place}, tied with {tied}." if tied else f"{place}."]
    sentences += [f"{subject} is {_gap(other, own, 'behind', other)}" for other in above]
    sentences += [f"{subject} is {_gap(own, other, 'ahead of', other)}" for other in below]
    return sentences


def _gap(upper: Standing, lower: Standing, side: str, rival: Standing) -> str:
    if upper.win_share and lower.win_share:
        size, unit = 100 * (upper.win_share.mean - lower.win_share.mean), "percentage points"
    else:
        size, unit = upper.score.mean - lower.score.mean, "points a game"
    shown = words.number(size) if size >= 0.05 else "less than 0.1"
    verdict = "is clear" if lower.name in upper.clearly_above else "could be chance"
    return f"{shown} {unit} {side} {rival.name}. That gap {verdict}."


def forfeits_in_words(standings: Standings, own: Standing) -> list[str]:
    """As in "crashed 3 times", for each kind of fault."""
    forfeits = [found for found in standings.forfeits if found.entrant == own.name]
    return [f"{fault_in_words(each.kind)} {counted(each.count, 'time')}" for each in forfeits]


def figures_section(standings: Standings, own: Standing) -> Section:
    figures = [[each.heading, each.cell(own, standings)] for each in leaderboard.columns(standings)]
    rule = [words.FORFEIT_RULE] if own.forfeits else []
    return Section("Figures", [DataTable([], figures), *rule])


def rivals_sections(standings: Standings, own: Standing, links: Mapping[str, str]) -> list[Section]:
    """Its record against each rival, if it has met any."""
    shares, rows = standings.finished_ahead[own.name], list[list[Cell | str]]()
    names = leaderboard.ranked_names(standings, links)
    for name, rival in zip(names, standings.entrants, strict=True):
        if share := shares.get(rival.name):
            verdict = "clearly weaker" if rival.name in own.clearly_ahead_of else ""
            verdict = "clearly stronger" if own.name in rival.clearly_ahead_of else verdict
            tinted = cell(share, is_share=True, digits=0, tint=2 * share.mean - 1)
            rows.append([dataclasses.replace(name, note=verdict), tinted])
    table = DataTable(["Against", f"How often {own.name} finished ahead"], rows)
    return [Section("Head to head", [table, "A tie counts half."])] if rows else []
