"""`Condition`: one set of rules and one line-up, played on a series of deals."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from future_energy_env.bots.fingerprints import digest

MAX_DEALS = 100_000_000
BASELINE = "unchanged"  # the label of the rules as given


def digest_of(rules: Mapping[str, Any]) -> str:
    """A short hash of rules from `Game.describe`."""
    return digest(json.dumps(rules).encode())


class TallyBlock(NamedTuple):
    """Some consecutive counters among a game's tallies, one for each of `names`."""

    section: str  # the kind of count, such as "exchange"
    title: str  # what is counted, such as "Tolls paid"
    names: tuple[str, ...]


def tally_slices(blocks: Iterable[TallyBlock], section: str) -> dict[str, slice]:
    """Where each title of a section lies in a game's tallies."""
    found, start = {}, 0
    for block in blocks:
        if block.section == section:
            found[block.title] = slice(start, start + len(block.names))
        start += len(block.names)
    return found


@dataclass(frozen=True)
class Condition:
    """Each deal is played once for every entrant in the line-up, with the seats rotated.

    A later round of a tournament plays only those of these games that seat one of its `focus`.
    """

    role: str  # what the games are for, such as "tournament", "baseline" or "variant"
    label: str
    rules: Mapping[str, Any]  # from `Game.describe`
    lineup: tuple[int, ...]  # entrants' numbers
    deals: range
    tallies: tuple[TallyBlock, ...]
    details: Mapping[str, Any] = field(default_factory=dict)  # JSON data for its analysis

    @property
    def seats(self) -> int:
        return int(self.rules["options"]["num_players"])

    @property
    def games_per_deal(self) -> int:
        return len(self.lineup)

    @property
    def focus(self) -> tuple[int, ...]:
        return tuple(self.details.get("focus", self.lineup))

    @property
    def is_partial(self) -> bool:
        """Whether it plays only some games of each deal."""
        return "focus" in self.details

    @property
    def num_games(self) -> int:
        return int(self.details.get("games", len(self.deals) * self.games_per_deal))

    def slices(self, section: str) -> dict[str, slice]:
        return tally_slices(self.tallies, section)
