"""What a balance run played: its board, components and options, beside the shipped ones."""

from collections.abc import Mapping, Sequence
from typing import Any

from future_energy_env.arena.balance.reports.wording import rule_name
from future_energy_env.arena.balance.variants import (
    COMPONENTS,
    ChangedValue,
    changed_values,
    changes_in_play,
    unused_changes,
)
from future_energy_env.arena.runs.reports.document import DataTable, Section
from future_energy_env.arena.runs.reports.words import joined
from future_energy_env.arena.runs.storage.reader import StoredRun
from future_energy_env.core.game import Game
from future_energy_env.core.house_rules.rule import HOUSE_RULE
from future_energy_env.core.registry import load_game
from future_energy_env.io.errors import InputError
from future_energy_env.io.schema import fold, show_value

_MOST_TOLD, _MOST_LISTED = 3, 300  # changed values
_LONGEST_VALUE = 80  # characters


class PlayedSetup:
    """A run of a game that is not installed can still be read. Its `game` is then None."""

    def __init__(self, run: StoredRun) -> None:
        self._run = run
        self.game: Game | None = None
        self._changes: list[ChangedValue] = []  # to components that were in play
        self._unused: dict[str, str] = {}  # the other changed tables, with the settings they need
        self._options: dict[str, Any] = {}  # the game's own, where they are not the defaults
        self._rule_options: dict[str, Any] = {}  # all of a house rule's
        try:
            self.game = game = run.game()
        except InputError:
            return
        shipped = load_game(game.name)
        changes = changed_values(shipped.components, game.components)
        in_play = set(changes_in_play(shipped, game, (key for key, _, _ in changes)))
        self._changes = [each for each in changes if each[0] in in_play]
        self._unused = unused_changes(shipped, game)
        usual = shipped.options | {"num_players": game.num_players}
        own = {key: value for key, value in game.options.items() if key != HOUSE_RULE}
        self._options = {key: value for key, value in own.items() if value != usual.get(key, value)}
        self._rule_options = {key: value for key, value in own.items() if key not in usual}

    def with_source(self, headline: str) -> str:
        """The headline, with the name of the user's component file."""
        if not (source := self._run.source):
            return headline
        idle = ", whose changes were not in play" if self._unused and not self._changes else ""
        return f"{headline.removesuffix('.')} (components: {source}{idle})."

    @property
    def is_changed(self) -> bool:
        """Whether the components in play are not the shipped ones. `answer` then begins with it."""
        return bool(self._changes)

    def answer(self) -> list[str]:
        source, sentences = self._run.source, []
        subject = f"The components are {source}, and" if source else "The components"
        if self._changes:
            sentences.append(f"{subject} differ from the shipped ones in {_told(self._changes)}.")
        elif source and self.game:
            those = "those in play are" if self._unused else "are"
            sentences.append(f"{subject} {those} the same as the shipped ones.")
        if self._unused:
            needs = joined(f"{table} needs {setting}" for table, setting in self._unused.items())
            sentences.append(f"Changed but not in play: {needs}.")
        if rule := self._run.settings["options"].get(HOUSE_RULE):
            settings = f", with {_settings(self._rule_options)}" * bool(self._rule_options)
            sentences.append(f"The house rule {rule_name(rule)} is in force{settings}.")
        if self._options:
            sentences.append(f"The options differ from the defaults in {_settings(self._options)}.")
        return sentences

    def scope(self) -> list[str]:
        """Sentences on the board that was played, and on whether it is a stand-in."""
        setup = self.game.ruleset.balance_hooks().setup if self.game else ""
        has_variants = any(each.role == "variant" for each in self._run.conditions)
        subject = "The unchanged game" if has_variants else "The game"
        sentences = [f"{subject} has {setup}."] if setup else []
        if boards := self._run.settings.get("boards"):
            sentences.append(
                f"The deals were shared out among {boards:,} sets of made-up boards and cards."
            )
        elif self._run.caveat and not (self._run.source and (self._changes or not self.game)):
            sentences.append(self._run.caveat)
        return sentences

    def sections(self) -> list[Section]:
        run, sections = self._run, []
        if len(self._changes) > _MOST_TOLD:
            rows = [[key, *map(_shown, values)] for key, *values in self._changes[:_MOST_LISTED]]
            caption = f"The first {_MOST_LISTED}" if len(rows) < len(self._changes) else "All"
            table = DataTable(["Key", "Shipped", "Played"], rows, f"{caption} differences", 3, True)
            sections.append(Section("How the components differ from the shipped ones", [table]))
        # The label of a variant that is a component file does not say what it changes.
        baselines = {c.details.get("board"): c for c in run.conditions if c.role == "baseline"}
        files = {
            c.label: (baselines[c.details.get("board")].rules[COMPONENTS], c.rules[COMPONENTS])
            for c in (run.conditions[number] for number in run.find("variant"))
            if COMPONENTS in map(fold, c.details["changes"])
        }
        rows = [
            [label, key, *map(_shown, values)]
            for label, both in files.items()
            for key, *values in changed_values(*both)
        ]
        table = DataTable(["Variant", "Key", "Before", "After"], rows, labels=4)
        return sections + ([Section("What the files change", [table])] if rows else [])


def _told(changes: Sequence[ChangedValue]) -> str:
    if len(changes) > _MOST_TOLD:
        tables = joined(dict.fromkeys(key.partition(".")[0] for key, _, _ in changes))
        return f"{len(changes):,} values, under {tables}"
    return joined(f"{key} ({_shown(old)} → {_shown(new)})" for key, old, new in changes)


def _settings(options: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={_shown(value)}" for key, value in options.items())


def _shown(value: Any) -> str:
    text = "none" if value is None else show_value(value)
    return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 1]}…"
