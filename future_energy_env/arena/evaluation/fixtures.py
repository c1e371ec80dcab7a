"""`play_fixtures`: many matches on a pool of workers, with the finished deals stored."""

import json
import time
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from future_energy_env.arena.evaluation.match import DEALS_AT_ONCE, Match, Outcomes
from future_energy_env.arena.runs.agent_worker import AgentWorker
from future_energy_env.arena.runs.conditions import digest_of
from future_energy_env.arena.runs.options import RunOptions
from future_energy_env.arena.runs.pool import WorkerPool
from future_energy_env.bots import fingerprints
from future_energy_env.bots.diagnosis import foreign_frames, place_of_error
from future_energy_env.bots.entrants import Entrant, enter
from future_energy_env.core.agent import Agent, way_to_ask
from future_energy_env.core.game import Game
from future_energy_env.core.specs import AgentLike, entry_point, parse_agent
from future_energy_env.core.threads import Pace
from future_energy_env.io.checks import Numbers
from future_energy_env.io.errors import AgentError, InputError, printable
from future_energy_env.io.files import replacing
from future_energy_env.io.installed import OUR_PACKAGES
from future_energy_env.io.signals import cleanup_on_signal

_TASK_SECONDS = 2.0  # what a task should take, and so about what a killed run loses
_LONGEST_CAUSE = 500


class Fixture(NamedTuple):
    """A match that is to be played. Agents go by their numbers.

    In solo play the agent and its one rival each play the deal alone, and the higher score wins.
    """

    game: Game
    agent: int
    against: tuple[int, ...]  # one for all rivals, or one for each, clockwise
    seeds: Numbers  # the deals'

    @property
    def seated(self) -> set[int]:
        return {self.agent, *self.against}


class _Task(NamedTuple):
    fixture: int
    deals: Numbers  # places in its `seeds`


class _Played(NamedTuple):
    outcomes: Outcomes | str  # or why they could not be played
    seconds: float


class _FixtureWorker(AgentWorker):
    def __init__(self, agents: Sequence[AgentLike], fixtures: Sequence[Fixture]) -> None:
        super().__init__(agents)
        self._fixtures = fixtures

    def ways_to_ask(self) -> list[str]:
        return list(map(way_to_ask, self.agents))

    def do(self, task: _Task) -> _Played:
        fixture, began = self._fixtures[task.fixture], time.perf_counter()
        try:
            outcomes: Outcomes | str = self._play(fixture, fixture.seeds[task.deals])
        except Exception as error:  # an agent's own code may raise anything
            outcomes = _cause(error)
        return _Played(outcomes, time.perf_counter() - began)

    def _play(self, fixture: Fixture, seeds: Numbers) -> Outcomes:
        rivals = [self.agents[number] for number in fixture.against]
        outcomes = Match(fixture.game, self.agents[fixture.agent], rivals).play(seeds)
        if fixture.game.num_players > 1:
            return outcomes
        lead = outcomes.scores - Match(fixture.game, rivals[0], ()).play(seeds).scores
        return outcomes._replace(win_shares=(1 + np.sign(lead)) / 2)


def _cause(error: Exception) -> str:
    """The error, with the last line of the user's own code that it passed through."""
    if isinstance(error, InputError):
        return printable(str(error), _LONGEST_CAUSE)
    place = f" at {place_of_error(frames)}" if (frames := foreign_frames(error)) else ""
    return printable(f"{type(error).__name__}{place}: {error}", _LONGEST_CAUSE)


@dataclass
class _Ledger:
    """The results so far, and the file that keeps them."""

    starts: Numbers  # where each fixture's deals begin in `results`, and where the last ends
    path: Path | None

    def __post_init__(self) -> None:
        self.results = np.full((self.starts[-1], 2), np.nan)  # each deal's win share and score
        self.clocks = np.zeros((len(self.starts) - 1, 2))  # each fixture's seconds and decisions
        self._saved, self._is_new = time.monotonic(), False
        if self.path and self.path.exists():
            try:
                with self.path.open("rb") as file, np.load(file) as stored:
                    self.results[:], self.clocks[:] = stored["results"], stored["clocks"]
            except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
                self.results[:] = np.nan
                warnings.warn(f"{self.path} is damaged; its games are played again", stacklevel=5)

    def outcomes(self, fixture: int) -> Outcomes:
        shares, scores = self.results[self.starts[fixture] : self.starts[fixture + 1]].T
        return Outcomes(
            shares, scores, float(self.clocks[fixture, 0]), int(self.clocks[fixture, 1])
        )

    def missing(self, fixture: int) -> Numbers:
        return np.flatnonzero(np.isnan(self.outcomes(fixture).scores))

    def add(self, task: _Task, outcomes: Outcomes) -> None:
        self.results[self.starts[task.fixture] + task.deals] = np.transpose(outcomes[:2])
        self.clocks[task.fixture] += outcomes[2:]
        self._is_new = True
        if time.monotonic() - self._saved > _TASK_SECONDS:
            self.save()

    def save(self) -> None:
        if self.path and self._is_new:
            with replacing(self.path) as temporary, temporary.open("wb") as file:
                np.savez(file, results=self.results, clocks=self.clocks)
        self._saved, self._is_new = time.monotonic(), False


def _file_name(entrants: Sequence[Entrant], fixtures: Sequence[Fixture]) -> str:
    """It follows from all that decides the games, so that no run inherits another's."""
    games = {game: digest_of(game.describe()) for game in {fixture.game for fixture in fixtures}}
    identity = [
        fingerprints.of_package(__name__),
        [(entrant.agent, entrant.fingerprint) for entrant in entrants],
        [
            (games[f.game], f.agent, f.against, fingerprints.digest(f.seeds.tobytes()))
            for f in fixtures
        ],
    ]
    return f"games-{fingerprints.digest(json.dumps(identity).encode())}.npz"


def _is_shipped(agent: AgentLike) -> bool:
    """Whether it is one of our agents with its own weights, which play alike in any batch."""
    if isinstance(agent, Agent) or (spec := parse_agent(agent)).path:
        return False
    package = getattr(entry_point(spec.name), "module", "").partition(".")[0]
    return package in OUR_PACKAGES and not fingerprints.files_among(spec.options)


class _Run:
    """Hands out the deals that the ledger lacks, and enters their results."""

    def __init__(
        self,
        pool: WorkerPool,
        agents: Sequence[AgentLike],
        fixtures: Sequence[Fixture],
        ledger: _Ledger,
    ) -> None:
        self._pool, self._fixtures, self._ledger = pool, fixtures, ledger
        ways = pool.ask(_FixtureWorker.ways_to_ask)
        self._unbatched = {n for n, way in enumerate(ways) if way == "act"}
        self._users_networks = {
            n for n, way in enumerate(ways) if way == "act_batch" and not _is_shipped(agents[n])
        }
        self._paces = [Pace(_TASK_SECONDS) for _ in agents]
        self.failures: dict[int, tuple[int, str]] = {}  # by fixture: the earliest deal, and cause

    def _task_size(self, number: int) -> int:
        """In deals. It follows the slowest agent's pace.

        But a user's network may round differently in a batch of another size, so it gets one size.
        """
        seated = self._fixtures[number].seated
        if seated & self._users_networks and not seated & self._unbatched:
            return DEALS_AT_ONCE
        return min(DEALS_AT_ONCE, *(self._paces[agent].amount for agent in seated))

    def _tasks(self, stop_at_failure: bool) -> Iterator[_Task]:
        for number in range(len(self._fixtures)):
            missing = self._ledger.missing(number)
            while len(missing) and number not in self.failures:
                if stop_at_failure and self.failures:
                    return
                deals, missing = np.split(missing, [self._task_size(number)])
                yield _Task(number, deals)

    def play(self, stop_at_failure: bool) -> Iterator[None]:
        """Play all that is missing. Yields after each task."""
        tasks = self._tasks(stop_at_failure)
        for task, (outcomes, seconds) in self._pool.results(tasks, in_order=False):
            if isinstance(outcomes, str):
                failure = int(task.deals[0]), outcomes
                self.failures[task.fixture] = min(self.failures.get(task.fixture, failure), failure)
                continue
            self._ledger.add(task, outcomes)
            for agent in self._fixtures[task.fixture].seated:
                self._paces[agent].adjust(len(task.deals), seconds)
            yield

    def plays_as_stored(self, agent: int) -> bool:
        """Whether some stored deals of this agent end the same way when they are played again."""
        for number, fixture in enumerate(self._fixtures):
            stored = self._ledger.outcomes(number)
            deals = np.flatnonzero(~np.isnan(stored.scores))[: self._task_size(number)]
            if agent in fixture.seated and len(deals):
                again = self._pool.ask(_FixtureWorker.do, _Task(number, deals)).outcomes
                return np.array_equal(again[:2], np.array(stored[:2])[:, deals])
        return True


def play_fixtures(
    agents: Sequence[AgentLike],
    fixtures: Sequence[Fixture],
    options: RunOptions,
    stop_at_failure: bool = False,
) -> list[Outcomes | str]:
    """Each fixture's outcomes, or the cause why it could not be played.

    With `options.out`, the same call resumes. No digest covers all that a user's own code may
    read, so its games are kept only until the run ends, and are spot-checked when it resumes.

    Args:
        stop_at_failure: Begin no further deals after a failure. Their outcomes are then NaN.
    """
    entrants, path = [], None
    if options.out is not None:
        entrants = enter(agents)
        path = Path(options.out).expanduser().absolute() / _file_name(entrants, fixtures)
    unverifiable = {number: entrant for number, entrant in enumerate(entrants) if entrant.hosted}
    deals = [len(fixture.seeds) for fixture in fixtures]
    ledger = _Ledger(np.cumsum([0, *deals]), path)
    games = np.repeat([fixture.game.num_players for fixture in fixtures], deals)

    def show_progress() -> None:
        if options.progress:
            options.progress(int(games[~np.isnan(ledger.results[:, 0])].sum()), int(games.sum()))

    worker = _FixtureWorker(agents, fixtures)
    with cleanup_on_signal(), WorkerPool(options.workers, options.ray, worker) as pool:
        run = _Run(pool, agents, fixtures, ledger)
        for number, entrant in unverifiable.items():
            if not (options.trust_unchanged or run.plays_as_stored(number)):
                raise AgentError(
                    f"{entrant.name} no longer plays as in the unfinished run in {path}. If it has "
                    "changed, delete that file. If it only goes by the clock or by unseeded "
                    "chance, add --trust-unchanged"
                )
        try:
            show_progress()
            for _ in run.play(stop_at_failure):
                show_progress()
        finally:
            ledger.save()
    if path and unverifiable and not run.failures:
        path.unlink(missing_ok=True)
    return [
        run.failures[number][1] if number in run.failures else ledger.outcomes(number)
        for number in range(len(fixtures))
    ]
