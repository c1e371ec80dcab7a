"""`Series`: a balance run's stored games, as the analysis reads them."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from future_energy_env.arena.balance.boards import pool_boards
from future_energy_env.arena.runs.conditions import Condition
from future_energy_env.arena.runs.statistics import Reals, Sums
from future_energy_env.arena.runs.storage.reader import Games, StoredRun

MATCHES = "strong_matches"  # the setting that records how `--strong auto` chose
RETRAINED = "retrained"  # what reports call the retrained policies

Key = TypeVar("Key", bound=Hashable)
# A key, each deal's value and, for a ratio, each deal's denominator.
Term = tuple[Key, ArrayLike] | tuple[Key, ArrayLike, ArrayLike]


@dataclass(frozen=True)
class Series:
    """The conditions that share a role, a label and an agent, and are analysed as one.

    A condition has one set of rules, so a variant that is played on 20 boards, or a gift that goes
    to four seats in turn, is stored as several.
    """

    run: StoredRun
    numbers: Sequence[int]  # of its conditions

    @property
    def first(self) -> Condition:
        """It stands for them all in their seats, line-up and tallies."""
        return self.run.conditions[self.numbers[0]]

    @property
    def agent(self) -> str:
        return _agent_of(self.run, self.first)

    @property
    def num_games(self) -> int:
        return sum(self.run.played[number] for number in self.numbers)

    def batches(self) -> Iterator[Games]:
        for number in self.numbers:
            yield from self.run.chunks(number)

    def sums(self, terms: Callable[[Games], Iterable[Term[Key]]]) -> dict[Key, Sums]:
        """Running sums for each key that `terms` yields when it is called with a batch."""
        return accumulate(((games,) for games in self.batches()), terms)

    def paired_sums(self, terms: Callable[[Games, Games], Iterable[Term[Key]]]) -> dict[Key, Sums]:
        """As `sums`, but `terms` also gets the baseline's games of that agent, board and deals."""
        run = self.run
        own = series_by_agent(run, "baseline").get(self.agent)
        baselines = {_board(run.conditions[n]): n for n in own.numbers} if own else {}
        pairs = (
            pair
            for number in self.numbers
            if (board := _board(run.conditions[number])) in baselines
            for pair in run.paired(number, baselines[board])
        )
        return accumulate(pairs, terms)


def find_series(run: StoredRun, role: str) -> dict[tuple[str, str], Series]:
    """The series with that role, by label and agent."""
    found = defaultdict(list)
    for number in run.find(role):
        condition = run.conditions[number]
        found[condition.label, _agent_of(run, condition)].append(number)
    return {key: Series(run, numbers) for key, numbers in found.items()}


def series_by_agent(run: StoredRun, role: str) -> dict[str, Series]:
    """As `find_series`, for a role that has only one label."""
    return {agent: series for (_, agent), series in find_series(run, role).items()}


def _agent_of(run: StoredRun, condition: Condition) -> str:
    """Each variant has its own retrained policy, but they share a name."""
    return str(condition.details.get("agent", run.entrants[condition.lineup[0]].name))


def _board(condition: Condition) -> int | None:
    """The seed of its generated board, if it has one."""
    return condition.details.get("board")


def accumulate(
    batches: Iterable[tuple[Games, ...]], terms: Callable[..., Iterable[Term[Key]]]
) -> dict[Key, Sums]:
    """Sum what `terms` yields for each tuple of batches: first by board, and then over them."""
    found: dict[Key, dict[int | None, Sums]] = defaultdict(lambda: defaultdict(Sums))
    for games in batches:
        for key, *values in terms(*games):
            found[key][_board(games[0].condition)].add(*values)
    return {key: pool_boards(each.values(), None not in each) for key, each in found.items()}


def proven_players(settings: Mapping[str, Any]) -> list[str]:
    """The candidates of `--strong auto` that beat the main agent before the run."""
    return [match["player"] for match in settings.get(MATCHES, ()) if match["is_stronger"]]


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
