"""The benchmark's suites, one TOML file each. A released file never changes.

A file is named after its suite, such as `NAME-1.toml`. To change a suite, add the next number.
"""

import re
import tomllib
import zlib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from future_energy_env.core.game import Game
from future_energy_env.core.registry import drawn_stand_ins, load_game
from future_energy_env.core.seeds import MAX_SEED, child_seeds
from future_energy_env.io.checks import Numbers, check_whole
from future_energy_env.io.errors import OptionError, unknown
from future_energy_env.io.schema import fold

_FOLDER = Path(__file__).parent
_NAME = re.compile(r"(?P<whole>\w+-\d+)(?:(?P<quick>-quick)|-first-(?P<deals>\d{1,9}))?")
_RESERVED_PARENT = np.uint64(MAX_SEED + 2)  # nobody's seed, and not that of the held-out deals
_MOST_DEALS = 1 << 16  # of one scenario
_QUICK_SHARE = 8  # the quick subset has one deal in so many


@dataclass(frozen=True)
class Scenario:
    """One kind of table. Each of its deals is played from every seat."""

    name: str
    against: tuple[str, ...]
    """One agent for all rivals, or one for each, clockwise."""
    deals: int
    first_deal: int
    """Where its deals begin among the reserved ones."""
    options: dict[str, Any] = field(default_factory=dict)
    overrides: dict[str, Any] = field(default_factory=dict)
    boards: tuple[int, ...] = ()
    """Seeds for `generate_components`, which the deals take in turn. Empty for the shipped ones."""

    @property
    def seeds(self) -> Numbers:
        return child_seeds(_RESERVED_PARENT, self.first_deal + np.arange(self.deals))

    def games(self, name: str) -> list[Game]:
        """One for each board that gets a deal."""
        boards = [drawn_stand_ins(name, seed) for seed in self.boards[: self.deals]] or [{}]
        return [load_game(name, overrides=each | self.overrides, **self.options) for each in boards]


@dataclass(frozen=True)
class Suite:
    name: str
    game: str
    scenarios: tuple[Scenario, ...]

    def quick(self) -> "Suite":
        scenarios = [replace(each, deals=each.deals // _QUICK_SHARE) for each in self.scenarios]
        return Suite(f"{self.name}-quick", self.game, tuple(scenarios))

    def first(self, deals: int) -> "Suite":
        """With only the first deals of each scenario."""
        deals = check_whole("deals", deals, 1, min(each.deals for each in self.scenarios))
        scenarios = [replace(each, deals=deals) for each in self.scenarios]
        return Suite(f"{self.name}-first-{deals}", self.game, tuple(scenarios))


def suite_names() -> list[str]:
    """All whole suites, each game's oldest first."""
    return sorted((path.stem for path in _FOLDER.glob("*.toml")), key=lambda n: (len(n), n))


def _read(name: str) -> Suite:
    data = tomllib.loads((_FOLDER / f"{name}.toml").read_text("utf-8"))
    scenarios = []
    for number, entry in enumerate(data["scenarios"]):
        entry["against"] = tuple(data["rivals"][rival] for rival in entry["against"])
        entry["boards"] = tuple(entry.get("boards", ()))
        first_deal = (zlib.crc32(name.encode()) * 256 + number) * _MOST_DEALS
        scenarios.append(Scenario(**entry, first_deal=first_deal))
    return Suite(name, data["game"], tuple(scenarios))


def load_suite(name: str) -> Suite:
    """A suite or its subset, by the name that a result gives."""
    match = _NAME.fullmatch(fold(name))
    if not match or match["whole"] not in suite_names():
        raise OptionError(unknown("suite", name, suite_names()))
    suite = _read(match["whole"])
    if match["deals"]:
        return suite.first(int(match["deals"]))
    return suite.quick() if match["quick"] else suite


def newest_suite(game_id: str) -> Suite:
    for suite in map(_read, reversed(suite_names())):
        if suite.game == game_id:
            return suite
    raise OptionError(
        f"{game_id} has no benchmark suite; measure its agents with evaluate or crossplay"
    )
