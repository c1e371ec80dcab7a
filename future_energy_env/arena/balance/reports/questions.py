"""Which measures a change is about, so that a report can begin with those."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from future_energy_env.arena.balance.analysis.measures import Measure
from future_energy_env.arena.balance.analysis.targets import family
from future_energy_env.arena.runs.storage.reader import StoredRun
from future_energy_env.core.game import Game
from future_energy_env.io.per_seat import per_seat_keys
from future_energy_env.io.schema import fold

_STEM = 5  # letters


class Questions:
    def __init__(self, run: StoredRun, game: Game | None) -> None:
        self._targets = run.settings.get("targets", {})
        self._changes: dict[str, Mapping[str, Any]] = {
            each.label: each.details["changes"] for each in run.conditions if each.role == "variant"
        }
        self._amounts: list[str] = []
        self._gifts: set[str] = set()
        if game:
            self._amounts = list(map(".".join, per_seat_keys(game.ruleset.components_schema)))
            self._gifts = {
                k for each in game.ruleset.study().interventions for k in each.changes(0)
            }

    def keys(self) -> list[str]:
        return list(dict.fromkeys(key for changes in self._changes.values() for key in changes))

    def asked(self, change: str, measures: Iterable[Measure]) -> list[Measure]:
        """Those targeted; else the seats, if it treats them apart; else one of a like name."""
        changes, measures = self._changes[change], list(measures)
        if "num_players" in map(fold, changes):  # its seats are not those of the unchanged game
            measures = [what for what in measures if not what.is_advantage]
        if self._targets:
            return [what for what in measures if {what.key, family(what)} & self._targets.keys()]
        seats = [what for what in measures if what.is_advantage]
        if seats and any(self._is_by_seat(fold(key), value) for key, value in changes.items()):
            return seats
        stems = _stems(" ".join(changes)) - _stems("points")
        alike = [what for what in measures if stems & _stems(what.key)]
        return sorted(alike, key=lambda what: -len(stems & _stems(what.key)))[:1]

    def _is_by_seat(self, key: str, value: Any) -> bool:
        is_listed = isinstance(value, list | dict)
        whole = key.rpartition(".")[0]
        return any(each in [*self._amounts, *self._gifts] for each in [whole, *[key] * is_listed])


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:_STEM] for word in re.findall("[a-z]{4,}", fold(text))}
