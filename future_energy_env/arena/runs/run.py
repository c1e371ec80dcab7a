"""`Runner`: plays what a results file still lacks, and stores the games as they come."""

import contextlib
import dataclasses
import hashlib
import itertools
import json
import math
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from future_energy_env.arena.runs.conditions import Condition
from future_energy_env.arena.runs.players import Job
from future_energy_env.arena.runs.pool import Pool
from future_energy_env.arena.runs.referee import Task
from future_energy_env.arena.runs.reports.words import joined
from future_energy_env.arena.runs.spreading import pool_of
from future_energy_env.arena.runs.storage.schema import release, results_path
from future_energy_env.arena.runs.storage.writer import ResultsWriter
from future_energy_env.arena.runs.tallies import card_blocks, tally_blocks
from future_energy_env.arena.runs.worker import Official, try_out
from future_energy_env.bots.entrants import Entrant, EntrantsError, Failure
from future_energy_env.bots.fingerprints import of_package
from future_energy_env.bots.limits import Limits
from future_energy_env.bots.sandbox import Sandbox
from future_energy_env.core.game import Game
from future_energy_env.core.registry import game_ids, load_game
from future_energy_env.core.seeds import check_seed
from future_energy_env.core.specs import parse_agent
from future_energy_env.io.checks import check_whole
from future_energy_env.io.errors import OptionError
from future_energy_env.io.files import PathLike
from future_energy_env.io.signals import cleanup_on_signal

_MOST_MEMORY = 2**30  # megabytes
_TASK_SECONDS = 0.5
_LARGEST_TASK = 1024  # games
_FIXED_TASK = 32  # games

# Called with the games stored and the games planned so far.
Progress = Callable[[int, int], None]


def as_game(game: Game | str | None) -> Game:
    if isinstance(game, Game):
        return game
    return load_game(game_ids()[0] if game is None else game)


def make_condition(
    role: str, label: str, game: Game, lineup: Sequence[int], deals: range, **details: Any
) -> Condition:
    blocks = tally_blocks(game, role) + (card_blocks(game) if details.get("cards") else ())
    return Condition(role, label, game.describe(), tuple(lineup), deals, blocks, details)


def _check_seconds(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value < math.inf:
        raise OptionError(f"{name} must be a positive number of seconds, not {value!r}")
    return float(value)


class Runner:
    def __init__(
        self,
        writer: ResultsWriter,
        pool: Pool,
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
def running(
    kind: str,
    game: Game,
    entrants: Sequence[Entrant],
    settings: Mapping[str, Any],
    *,
    out: PathLike | None,
    seed: int | None,
    move_time: float,
    start_time: float,
    memory: int | None = None,
    sandbox: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    progress: Progress | None = None,
    trust_unchanged: bool = False,
    failures: Sequence[Failure] = (),
    skip_broken: bool = False,
    later_entrants: Callable[[Path], Sequence[Entrant]] | None = None,
) -> Iterator[Runner]:
    """Open or resume a run. `settings` is all else that decides which games are played.

    `failures` are of those that did not get as far as being entrants. `later_entrants` makes
    those that are kept beside the results file, once the settings are known to fit it.
    """
    move_time = _check_seconds("move_time", move_time)
    start_time = _check_seconds("start_time", start_time)
    if memory is not None:
        memory = check_whole("memory", memory, 1, _MOST_MEMORY)
    settings = {
        **game.describe(),
        "seed": None if seed is None else check_seed(seed),
        "move_time": move_time,
        "start_time": start_time,
        **({"memory": memory} if memory else {}),
        **({"sandbox": True} if sandbox else {}),
        **settings,
    }
    about = {"kind": kind, "title": game.ruleset.title, "caveat": game.ruleset.study().caveat}
    about["source"] = game.source
    bots = joined(entrant.name for entrant in entrants if entrant.hosted)
    path = (
        results_path(Path(out).expanduser())
        if out is not None
        else _own_path(kind, settings, entrants, bots)
    )
    box = _sandbox(path, entrants) if sandbox else None
    if box and ray is None:
        box.check()
    limits = Limits(move_time, start_time, memory, box)
    with contextlib.ExitStack() as exits:
        exits.enter_context(cleanup_on_signal())
        if writer := path.exists() and exits.enter_context(ResultsWriter(path)):
            entrants = writer.check(kind, settings, entrants)
        entrants = [*entrants, *(later_entrants(path) if later_entrants else ())]
        entrants = [_confined(entrant) if sandbox else entrant for entrant in entrants]
        scratch = Path(exits.enter_context(tempfile.TemporaryDirectory(prefix="future-energy-")))
        job = Job({entrant.name: entrant for entrant in entrants}, limits, scratch)
        pool = exits.enter_context(pool_of(Official(job), workers, ray))
        failures = [*failures, *(unfit := try_out(pool, job, game))]
        entrants = [e for e in entrants if all(e.name != failure.name for failure in unfit)]
        _tell_of(failures, skip_broken and bool(entrants), kind == "tournament" and bool(entrants))
        writer = writer or exits.enter_context(ResultsWriter(path))
        run_seed, field = writer.begin(about, settings, entrants, trust_unchanged, failures)
        numbered = dict(sorted(zip(field.numbers, entrants, strict=True), key=lambda pair: pair[0]))
        if field.news:
            warnings.warn(f"The field has changed: {'; '.join(field.news)}.", stacklevel=4)
        # A folder is all of the bot, but a file or an object may read others.
        seen = {n for each, played in writer.conditions() if played for n in each.lineup}
        unsure = [e.name for n, e in numbered.items() if n in seen and e.hosted and not e.folder]
        if unsure and not trust_unchanged:
            warnings.warn(
                f"Going on with the games in {path}. No change to {joined(unsure)} was found, "
                "but a bot that is no folder may read files that are not checked. "
                "If one has changed, choose another --out.",
                stacklevel=4,
            )
        yield Runner(writer, pool, run_seed, numbered, progress)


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
