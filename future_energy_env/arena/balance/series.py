"""Reading a balance run's games by series.

A stored `Condition` has one set of rules, so a variant that is played on 20 boards, or a gift that
goes to four seats in turn, is stored as several. A series is the conditions that share a role, a
label and an agent, and is analysed as one.
"""

import zlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from future_energy_env.arena.balance.boards import pool_boards
from future_energy_env.arena.runs.statistics import Reals, Sums
from future_energy_env.arena.runs.storage.reader import Games, StoredRun

MATCHES = "strong_matches"  # the setting that records how `--strong auto` chose
RETRAINED = "retrained"  # what reports call the retrained policies

Key = TypeVar("Key", bound=Hashable)
# A key, each deal's value and, for a ratio, each deal's denominator.
Term = tuple[Key, ArrayLike] | tuple[Key, ArrayLike, ArrayLike]


def agent_of(run: StoredRun, number: int) -> str:
    """Who plays a condition. Each variant has its own retrained policy, but they share a name."""
    condition = run.conditions[number]
    return str(condition.details.get("agent", run.entrants[condition.lineup[0]].name))


def series(run: StoredRun, role: str) -> dict[tuple[str, str], list[int]]:
    """The numbers of the conditions with that role, by label and agent."""
    found = defaultdict(list)
    for number in run.find(role):
        found[run.conditions[number].label, agent_of(run, number)].append(number)
    return dict(found)


def series_by_agent(run: StoredRun, role: str) -> dict[str, list[int]]:
    """As `series`, for a role that has only one label."""
    return {agent: numbers for (_, agent), numbers in series(run, role).items()}


def batches(run: StoredRun, numbers: Sequence[int]) -> Iterator[Games]:
    for number in numbers:
        yield from run.chunks(number)


def paired_with_baseline(run: StoredRun, numbers: Sequence[int]) -> Iterator[tuple[Games, Games]]:
    """Each batch, with the games of the same agent, board and deals under the unchanged rules."""

    def agent_and_board(number: int) -> tuple[str, int | None]:
        return agent_of(run, number), run.conditions[number].details.get("board")

    baselines = {agent_and_board(number): number for number in run.find("baseline")}
    for number in numbers:
        if agent_and_board(number) in baselines:
            yield from run.paired(number, baselines[agent_and_board(number)])


def accumulate(
    parts: Iterable[Games] | Iterable[tuple[Games, Games]],
    terms: Callable[..., Iterable[Term[Key]]],
) -> dict[Key, Sums]:
    """Running sums for each key that `terms` yields when it is called with a batch or a pair."""
    found: dict[Key, dict[int | None, Sums]] = defaultdict(lambda: defaultdict(Sums))
    for part in parts:
        games = (part,) if isinstance(part, Games) else part
        for key, *values in terms(*games):
            found[key][games[0].condition.details.get("board")].add(*values)
    return {key: pool_boards(each.values(), None not in each) for key, each in found.items()}


def leads(games: Games) -> Reals:
    """Each seat's score minus its rivals' mean. In solo play it is the score."""
    rivals = games.score.sum(axis=1, keepdims=True) - games.score
    found: Reals = games.score - rivals / max(1, games.condition.seats - 1)
    return found


def outcome_checksums(games: Games) -> Reals:
    """Equal for two games with the same scores, numbers of moves and length.

    A gift that leaves a game's checksum as it was is taken not to have acted in that game.
    """
    outcomes = np.column_stack([games.score, games.moves, games.rounds])
    return np.array([zlib.crc32(row.tobytes()) for row in outcomes], float)
