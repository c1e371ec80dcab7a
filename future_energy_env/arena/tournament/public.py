"""`PublicRun`: a tournament as anyone may see it, under names that hold no paths."""

import copy
import hashlib
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from future_energy_env.arena.runs.reports.document import Cell, DataTable
from future_energy_env.arena.runs.reports.words import game_number
from future_energy_env.arena.runs.storage.reader import StoredEntrant, StoredRun
from future_energy_env.arena.tournament.folder import OwnFolder
from future_energy_env.arena.tournament.notable import Outing
from future_energy_env.arena.tournament.standings import Standings, standings
from future_energy_env.io.errors import printable
from future_energy_env.io.files import write_text

_FILE = re.compile(r".*?(?:([^/\\]*)[/\\])?([^/\\]+\.(?:py|onnx))(:.*)?", re.I | re.S)


def without_paths(name: str, agent: str) -> tuple[str, str]:
    """An entrant that was given no name goes by its agent. Returns it, and its file's folder."""
    if not name.startswith(printable(agent, 100)) or not {"/", "\\"} & set(agent):
        return name, ""
    folder, file, rest = match.groups("") if (match := _FILE.fullmatch(agent)) else ("", "", agent)
    return printable(file + re.sub(r"(?<==)[^,]*[/\\]", "", rest), 100), printable(folder, 40)


def _public_names(entrants: Sequence[StoredEntrant]) -> list[str]:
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
    """For each name, one that is safe in a path and an address, and that no other name gets."""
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


class PublicRun:
    def __init__(self, stored: StoredRun, figures: Standings) -> None:
        self.run = run = copy.copy(stored)
        run.entrants = list(stored.entrants)
        names = _public_names([stored.entrants[number] for number in run.field])
        for number, name in zip(run.field, names, strict=True):
            run.entrants[number] = run.entrants[number]._replace(name=name)
        self.standings = figures if run.entrants == stored.entrants else standings(run)
        self.numbers = dict(zip(names, run.field, strict=True))

    def replays(
        self, folder: OwnFolder, within: str, chosen: Sequence[Outing], back: str
    ) -> list[str]:
        """Write these games' pages, unless they are there already. Returns their files' names."""
        from future_energy_env.table.replay import replay_page  # slow to import

        files = []
        for outing in chosen:
            record = self.run.record(outing.game, outing.condition)
            names = self._table(outing)
            shown = json.dumps([record.actions, record.result, names, self.run.release]).encode()
            number = game_number(outing.condition, outing.game).replace(":", "-")
            files.append(f"game-{number}.{hashlib.sha256(shown).hexdigest()[:8]}.html")
            if not (path := folder.claim(f"{within}/{files[-1]}")).exists():
                write_text(path, replay_page(record, names=names, back=back))
        return files

    def _table(self, outing: Outing) -> list[str]:
        seated = self.run.table(outing.game, outing.condition)
        return [self.run.entrants[number].name for number in seated]

    def games_table(
        self, chosen: Sequence[Outing], links: Sequence[str], caption: str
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
