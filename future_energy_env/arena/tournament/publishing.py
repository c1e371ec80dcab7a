"""What the site and the feedback share: names without paths, entrants' pages, and replays."""

import copy
import dataclasses
import json
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.runs.reports import words
from future_energy_env.arena.runs.reports.document import Cell, DataTable, Section
from future_energy_env.arena.runs.reports.words import counted, game_number, joined
from future_energy_env.arena.runs.storage.reader import Games, StoredEntrant, StoredRun
from future_energy_env.arena.tournament import leaderboard
from future_energy_env.arena.tournament.counted_games import CountedGames
from future_energy_env.arena.tournament.generated_folder import GeneratedFolder, file_names
from future_energy_env.arena.tournament.standings import Standing, Standings, standings
from future_energy_env.bots.fingerprints import digest
from future_energy_env.core.forfeits import fault_in_words
from future_energy_env.io.errors import printable
from future_energy_env.io.files import write_text
from future_energy_env.io.names import unused_name

# An agent's spec, as its file's folder, the file, and any class and options.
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


def is_built_in(entrant: StoredEntrant) -> bool:
    return not entrant.hosted and ".onnx" not in entrant.agent.lower()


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
        # Each entrant's folder of feedback, by name.
        self.homes = file_names(dict.fromkeys([*(each["name"] for each in run.left_out), *names]))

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
            file = f"game-{number}.{digest(shown.encode())[:8]}.html"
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
            # Sort by entrant and then as outcomes sort, and keep both ends of each entrant's rows.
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
    rows = _seat_results(games, condition, games.game == game)
    return list(map(SeatOutcome._make, rows.tolist()))


def _seat_results(games: Games, condition: int, wanted: NDArray[np.bool_]) -> NDArray[np.int64]:
    """A row of `SeatOutcome`'s fields for each seat of the wanted games."""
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
            label = dataclasses.replace(name, note=verdict)
            rows.append([label, leaderboard.finished_ahead_cell(share)])
    table = DataTable(["Against", f"How often {own.name} finished ahead"], rows)
    return [Section("Head to head", [table, "A tie counts half."])] if rows else []
