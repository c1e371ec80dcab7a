"""A balance run's conditions in series: those that differ only in their board or seat."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

from numpy.typing import ArrayLike

from future_energy_env.arena.balance.analysis.boards import pooled
from future_energy_env.arena.runs.statistics import Sums
from future_energy_env.arena.runs.storage.reader import Games, StoredRun

Key = TypeVar("Key", bound=Hashable)


def agent_of(run: StoredRun, number: int) -> str:
    """Retrained policies, of which each variant has its own, share one name."""
    condition = run.conditions[number]
    return str(condition.details.get("agent", run.entrants[condition.lineup[0]].name))


def series(run: StoredRun, role: str) -> dict[tuple[str, str], list[int]]:
    """The conditions of that role which have games, by label and agent."""
    found = defaultdict(list)
    for number in run.find(role):
        found[run.conditions[number].label, agent_of(run, number)].append(number)
    return dict(found)


def by_agent(run: StoredRun, role: str) -> dict[str, list[int]]:
    """For a role that has only one label."""
    return {agent: numbers for (_, agent), numbers in series(run, role).items()}


def chunks(run: StoredRun, numbers: Sequence[int]) -> Iterator[Games]:
    for number in numbers:
        yield from run.chunks(number)


def beside_baseline(run: StoredRun, numbers: Sequence[int]) -> Iterator[tuple[Games, Games]]:
    """Each game beside that of the same agent, board and deal under the unchanged rules."""

    def setting(number: int) -> tuple[str, int | None]:
        return agent_of(run, number), run.conditions[number].details.get("board")

    baselines = {setting(number): number for number in run.find("baseline")}
    for number in numbers:
        if setting(number) in baselines:
            yield from run.paired(number, baselines[setting(number)])


Term = tuple[Key, ArrayLike] | tuple[Key, ArrayLike, ArrayLike]


def summed(
    parts: Iterable[Games] | Iterable[tuple[Games, Games]],
    terms: Callable[..., Iterable[Term[Key]]],
) -> dict[Key, Sums]:
    """`terms` takes each part's games, and gives keys with the arguments of `Sums.add`."""
    found: dict[Key, dict[int | None, Sums]] = defaultdict(lambda: defaultdict(Sums))
    for part in parts:
        games = (part,) if isinstance(part, Games) else part
        for key, *values in terms(*games):
            found[key][games[0].condition.details.get("board")].add(*values)
    return {key: pooled(each.values(), None not in each) for key, each in found.items()}
