"""Which components and options a balance run played, and how they differ from the shipped ones."""

from collections.abc import Mapping
from typing import Any

from future_energy_env.arena.runs.reports.document import DataTable, Section
from future_energy_env.arena.runs.reports.words import joined
from future_energy_env.arena.runs.storage.reader import StoredRun
from future_energy_env.core.game import Game
from future_energy_env.core.registry import game_from_description, load_game
from future_energy_env.io.errors import InputError
from future_energy_env.io.schema import differences, fold, show_value

_MOST_TOLD, _MOST_LISTED = 3, 300  # differences
_UNTOLD = ("numbering", "format")

Difference = tuple[str, Any, Any]


class Played:
    """A run of a game that is not installed can still be read, but is compared with nothing."""

    def __init__(self, run: StoredRun) -> None:
        self._run, self.game = run, self._game(run, run.settings)
        self._changes: list[Difference] = []
        self._options: list[Difference] = []
        if self.game:
            shipped = load_game(self.game.name)
            self._changes = _changed(shipped.components, self.game.components)
            own, usual = self.game.options, shipped.options | {"num_players": self.game.num_players}
            self._options = [(key, usual[key], own[key]) for key in own if own[key] != usual[key]]

    @staticmethod
    def _game(run: StoredRun, rules: Mapping[str, Any]) -> Game | None:
        try:
            return game_from_description(rules, first_release=run.format == 1)
        except InputError:
            return None

    def named(self, headline: str) -> str:
        source = self._run.source
        return f"{headline.removesuffix('.')} (components: {source})." if source else headline

    def answer(self) -> list[str]:
        source, changes, sentences = self._run.source, self._changes, []
        subject = f"The components are {source}, and" if source else "The components"
        if len(changes) > _MOST_TOLD:
            tables = joined(dict.fromkeys(key.partition(".")[0] for key, _, _ in changes))
            told = f"{len(changes):,} values, under {tables}"
        else:
            told = joined(f"{key} ({_shown(old)} → {_shown(new)})" for key, old, new in changes)
        if changes:
            sentences.append(f"{subject} differ from the shipped ones in {told}.")
        elif source and self.game:
            sentences.append(f"{subject} are the same as the shipped ones.")
        if self._options:
            settings = ", ".join(f"{key}={_shown(value)}" for key, _, value in self._options)
            sentences.append(f"The options differ from the defaults in {settings}.")
        return sentences

    def caveat(self) -> str:
        if boards := self._run.settings.get("boards"):
            return f"The deals were shared out among {boards:,} generated sets of stand-ins."
        return "" if self._run.source else self._run.caveat

    def sections(self) -> list[Section]:
        run, sections = self._run, []
        if len(self._changes) > _MOST_TOLD:
            rows = [[key, *map(_shown, values)] for key, *values in self._changes[:_MOST_LISTED]]
            caption = f"The first {_MOST_LISTED}" if len(rows) < len(self._changes) else "All"
            table = DataTable(["Key", "Shipped", "Played"], rows, f"{caption} differences", 3, True)
            sections.append(Section("How the components differ from the shipped ones", [table]))
        # A variant that is a component file has a label that does not say what it changes.
        unchanged = {c.details.get("board"): c for c in run.conditions if c.role == "baseline"}
        files = {
            c.label: (unchanged[c.details.get("board")].rules["components"], c.rules["components"])
            for c in (run.conditions[number] for number in run.find("variant"))
            if "components" in map(fold, c.details["changes"])
        }
        rows = [
            [label, key, *map(_shown, values)]
            for label, both in files.items()
            for key, *values in _changed(*both)
        ]
        table = DataTable(["Variant", "Key", "Before", "After"], rows, labels=4)
        return sections + ([Section("What the files change", [table])] if rows else [])


def _changed(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[Difference]:
    return [each for each in differences(before, after) if not each[0].startswith(_UNTOLD)]


def _shown(value: Any) -> str:
    text = "none" if value is None else show_value(value)
    return text if len(text) <= 80 else f"{text[:79]}…"
