"""`ActiveRun`: plays what a results file still lacks, and stores the games as they come."""

import contextlib
import dataclasses
import hashlib
import itertools
import json
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from future_energy_env.arena.runs.conditions import Condition
from future_energy_env.arena.runs.options import Progress, RunOptions
from future_energy_env.arena.runs.players import Job
from future_energy_env.arena.runs.pool import WorkerPool
from future_energy_env.arena.runs.provenance import release
from future_energy_env.arena.runs.referee import Task
from future_energy_env.arena.runs.reports.words import joined
from future_energy_env.arena.runs.storage.schema import results_path
from future_energy_env.arena.runs.storage.writer import ResultsWriter
from future_energy_env.arena.runs.tallies import Tallier
from future_energy_env.arena.runs.worker import GameWorker, try_out
from future_energy_env.bots.entrants import Entrant, EntrantsError, Failure
from future_energy_env.bots.fingerprints import of_package
from future_energy_env.bots.limits import Limits
from future_energy_env.bots.sandbox import Sandbox
from future_energy_env.core.game import Game
from future_energy_env.core.registry import game_ids, load_game
from future_energy_env.core.specs import parse_agent
from future_energy_env.io.signals import cleanup_on_signal

_TASK_SECONDS = 0.5
_LARGEST_TASK = 1024  # games
_FIXED_TASK = 32  # games


def as_game(game: Game | str | None) -> Game:
    if isinstance(game, Game):
        return game
    return load_game(game_ids()[0] if game is None else game)


class ActiveRun:
    def __init__(
        self,
        writer: ResultsWriter,
        pool: WorkerPool,
        seed: int,
        entrants: Mapping[int, Entrant],
        progress: Progress | None,
    ):
        self.path, self.seed, self.entrants = writer.path, seed, entrants  # by their numbers
        self._writer, self._pool = writer, pool
        self._progress = progress or (lambda done, planned: None)
        self._done = self._planned = 0
        self._deals_per_task: dict[tuple[int, ...], int] = {}

    def play(self, conditions: Sequence[Condition]) -> list[int]:
        """Play whatever is missing of these conditions. Returns their numbers in the file."""
        numbers = [self._writer.number_of(condition) for condition in conditions]
        self._done += sum(map(self._writer.count_games, numbers))
        self._planned += sum(condition.num_games for condition in conditions)
        self._progress(self._done, self._planned)
        tasks = itertools.chain.from_iterable(map(self._tasks, numbers, conditions))
        for task, played in self._pool.results(tasks, in_order=False):
            self._writer.add(task.condition, played.rows, played.logs)
            fitting = int(len(task.deals) * _TASK_SECONDS / max(played.seconds, 1e-6))
            self._deals_per_task[task.condition.lineup] = fitting
            self._done += len(played.rows)
            self._progress(self._done, self._planned)
        return numbers

    def stored_conditions(self) -> list[tuple[Condition, int]]:
        """Each with the number of its deals that have been played."""
        return self._writer.conditions()

    def _tasks(self, number: int, condition: Condition) -> Iterator[Task]:
        missing = self._writer.missing_deals(number, condition)
        names = [self.entrants[entrant].name for entrant in condition.lineup]
        while deals := list(itertools.islice(missing, self._task_size(condition))):
            yield Task(number, condition, deals, self.seed, names)

    def _task_size(self, condition: Condition) -> int:
        entrants = [self.entrants[number] for number in condition.lineup]
        if any(not entrant.compiled and not entrant.hosted for entrant in entrants):
            # A network's arithmetic may depend on its batch, so that must not depend on the clock.
            return max(1, _FIXED_TASK // len(entrants))
        fitting = self._deals_per_task.get(condition.lineup, 1)
        return max(1, min(fitting, _LARGEST_TASK // len(entrants)))


def _own_path(kind: str, settings: Any, entrants: Sequence[Entrant], bots: str) -> Path:
    """The same command finds its run again, unless we cannot be sure that it is the same."""
    listed = [(entrant.name, entrant.agent, entrant.fingerprint) for entrant in entrants]
    identity = json.dumps([release(), of_package(__name__), settings, listed])
    first = f"{kind}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}"
    earlier, folder, number = None, Path("runs", first), 1
    while bots and results_path(folder).exists():
        with ResultsWriter(results_path(folder)) as writer:
            if not writer.count_games(0):
                break
        earlier, folder = folder, folder.with_name(f"{first}-{(number := number + 1)}")
    if earlier:
        warnings.warn(
            f"Starting afresh in {folder}, since nothing can show that {bots} is unchanged. "
            f"To go on with the earlier run instead, add --out {earlier}",
            stacklevel=5,
        )
    return results_path(folder)


@contextlib.contextmanager
def open_run(
    kind: str,
    game: Game,
    entrants: Sequence[Entrant],
    settings: Mapping[str, Any],
    options: RunOptions,
    *,
    failures: Sequence[Failure] = (),
    tallier: type[Tallier] = Tallier,
    later_entrants: Callable[[Path], Sequence[Entrant]] | None = None,
) -> Iterator[ActiveRun]:
    """Open or resume a run. `settings` is all else that decides which games are played.

    `failures` are of those that did not get as far as being entrants. `later_entrants` makes
    those that are kept beside the results file, once the settings are known to fit it.
    """
    memory, sandbox = options.memory, options.sandbox
    settings = {
        **game.describe(),
        "seed": options.seed,
        "move_time": options.move_time,
        "start_time": options.start_time,
        **({"memory": memory} if memory else {}),
        **({"sandbox": True} if sandbox else {}),
        **settings,
    }
    about = {"kind": kind, "title": game.ruleset.title, "caveat": game.ruleset.study().caveat}
    about["source"] = game.source
    bots = joined(entrant.name for entrant in entrants if entrant.hosted)
    path = (
        results_path(Path(options.out).expanduser())
        if options.out is not None
        else _own_path(kind, settings, entrants, bots)
    )
    box = _sandbox(path, entrants) if sandbox else None
    if box and options.ray is None:
        box.check()
    limits = Limits(options.move_time, options.start_time, memory, box)
    with contextlib.ExitStack() as exits:
        exits.enter_context(cleanup_on_signal())
        if writer := path.exists() and exits.enter_context(ResultsWriter(path)):
            entrants = writer.check(kind, settings, entrants)
        entrants = [*entrants, *(later_entrants(path) if later_entrants else ())]
        entrants = [_confined(entrant) if sandbox else entrant for entrant in entrants]
        scratch = Path(exits.enter_context(tempfile.TemporaryDirectory(prefix="future-energy-")))
        job = Job({entrant.name: entrant for entrant in entrants}, limits, scratch)
        pool = exits.enter_context(
            WorkerPool(options.workers, options.ray, GameWorker(job, tallier))
        )
        failures = [*failures, *(unfit := try_out(pool, job, game))]
        entrants = [e for e in entrants if all(e.name != failure.name for failure in unfit)]
        _tell_of(
            failures,
            options.skip_broken and bool(entrants),
            kind == "tournament" and bool(entrants),
        )
        writer = writer or exits.enter_context(ResultsWriter(path))
        run_seed, field = writer.begin(about, settings, entrants, options.trust_unchanged, failures)
        numbered = dict(sorted(zip(field.numbers, entrants, strict=True), key=lambda pair: pair[0]))
        if field.news:
            warnings.warn(f"The field has changed: {'; '.join(field.news)}.", stacklevel=4)
        # A folder is all of the bot, but a file or an object may read others.
        seen = {n for each, played in writer.conditions() if played for n in each.lineup}
        unsure = [e.name for n, e in numbered.items() if n in seen and e.hosted and not e.folder]
        if unsure and not options.trust_unchanged:
            warnings.warn(
                f"Going on with the games in {path}. No change to {joined(unsure)} was found, "
                "but a bot that is no folder may read files that are not checked. "
                "If one has changed, choose another --out.",
                stacklevel=4,
            )
        yield ActiveRun(writer, pool, run_seed, numbered, options.progress)


def _confined(entrant: Entrant) -> Entrant:
    """A policy file is somebody's program too, though it runs on our code."""
    is_policy = not entrant.hosted and not entrant.pickled and parse_agent(entrant.agent).path
    return dataclasses.replace(entrant, hosted=True) if is_policy else entrant


def _sandbox(results: Path, entrants: Sequence[Entrant]) -> Sandbox:
    sources = [parse_agent(e.agent).path for e in entrants if not e.pickled]
    private = [path for file in filter(None, [results, *sources]) for path in (file, file.parent)]
    return Sandbox.hiding([*private, Path.home(), Path(tempfile.gettempdir())])


def _tell_of(failures: Sequence[Failure], are_skipped: bool, could_be: bool) -> None:
    for failure in failures if are_skipped else ():
        warnings.warn(f"Left out: {failure}", stacklevel=5)
    if failures and not are_skipped:
        lines = list(map(str, failures))
        if len(failures) > 1:
            lines = [f"{len(failures)} entrants cannot play:", *(f"- {line}" for line in lines)]
        lines += ["To let the others play, add --skip-broken"] if could_be else []
        error = EntrantsError("\n".join(lines))
        error.failures = failures
        raise error
