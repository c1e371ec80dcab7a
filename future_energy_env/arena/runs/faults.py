"""Forfeits, counted by entrant and kind."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from future_energy_env.arena.runs.storage.reader import StoredRun


@dataclass(frozen=True)
class Forfeits:
    entrant: str
    kind: str
    count: int
    # The first of them:
    condition: int
    game: int
    move: int
    text: str


def count_forfeits(
    run: StoredRun, counts: Callable[[int, Sequence[int]], bool] = lambda condition, table: True
) -> list[Forfeits]:
    found: dict[tuple[int, str], Forfeits] = {}
    for fault in (fault for fault in run.faults() if counts(fault.condition, fault.table)):
        name, key = run.entrants[fault.entrant].name, (fault.entrant, fault.kind)
        first = Forfeits(name, fault.kind, 0, fault.condition, fault.game, fault.move, fault.text)
        so_far = found.get(key, first)
        found[key] = replace(so_far, count=so_far.count + 1)
    return [found[key] for key in sorted(found)]
