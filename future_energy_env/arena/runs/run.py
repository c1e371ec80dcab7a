"""`open_run` starts or resumes a run. Its `ActiveRun` plays and stores the missing games."""

import contextlib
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
from future_energy_env.arena.runs.reports.words import joined
from future_energy_env.arena.runs.storage.reader import StoredRun
from future_energy_env.arena.runs.storage.roster import Roster, as_entered_before
from future_energy_env.arena.runs.storage.schema import results_path
from future_energy_env.arena.runs.storage.writer import ResultsWriter
from future_energy_env.arena.runs.tallies import Tallier
from future_energy_env.arena.runs.worker import GameTask, GameWorker, load_entrants
from future_energy_env.bots import confinement
from future_energy_env.bots.entrants import Entrant, EntrantsError, Failure
from future_energy_env.bots.fingerprints import digest, of_package
from future_energy_env.core.game import Game
from future_energy_env.core.registry import game_ids, load_game
from future_energy_env.core.user_rules.code import CodeText, RuleCode
from future_energy_env.io.errors import Notice
from future_energy_env.io.signals import cleanup_on_signal

_TASK_SECONDS = 0.5  # what a task should take
_LARGEST_TASK = 1024  # games
_FIXED_TASK = 32  # games

# Given the stored roster, returns the entrants that are to play and those that cannot be loaded.
Admission = Callable[[Roster], tuple[Sequence[Entrant], Sequence[Failure]]]


def as_game(game: Any) -> Game:
    """None is the default game."""
    if isinstance(game, Game):
        return game
    return load_game(game_ids()[0] if game is None else game)


class ActiveRun:
    """A run whose results file is open for writing, and whose entrants have loaded.

    Attributes:
        path: The results file.
        seed: The run's seed, from which every deal follows.
        entrants: The present entrants, by their numbers in the file.
    """

    def __init__(
        self,
        writer: ResultsWriter,
        pool: WorkerPool,
        seed: int,
        entrants: Mapping[int, Entrant],
        progress: Progress | None,
    ):
        self.path, self.seed, self.entrants = writer.path, seed, entrants
        self._writer, self._pool = writer, pool
        self._progress = progress or (lambda done, planned: None)
        self._done = self._planned = 0
        self._codes: dict[RuleCode, None] = {}  # the user's own rules that have been played
        self._deals_per_task: dict[tuple[int, ...], int] = {}  # by line-up

    def play(self, conditions: Sequence[Condition]) -> list[int]:
        """Play whatever is missing of these conditions. Returns their numbers in the file."""
        numbers = [self._writer.number_of(condition) for condition in conditions]
        for rules in (condition.rules for condition in conditions):
            texts = (rules["game"], *rules["options"].values())
            self._codes |= {text.code: None for text in texts if isinstance(text, CodeText)}
        self._done += sum(map(self._writer.count_games, numbers))
        self._planned += sum(condition.num_games for condition in conditions)
        self._progress(self._done, self._planned)
        tasks = itertools.chain.from_iterable(map(self._tasks, numbers, conditions))
        for task, played in self._pool.results(tasks, in_order=False):
            if read := played.files_read:
                named = self.entrants.items()
                self._writer.note_files({n: read[e.name] for n, e in named if e.name in read})
            self._writer.add(task.condition, played.rows, played.logs)
            deals = int(len(task.deals) * _TASK_SECONDS / max(played.seconds, 1e-6))
            self._deals_per_task[task.condition.lineup] = deals
            self._done += len(played.rows)
            self._progress(self._done, self._planned)
        return numbers

    def stored(self) -> StoredRun:
        """The file as it is now, opened for reading. It knows the user's own rules."""
        return StoredRun(self.path, list(self._codes))

    def stored_conditions(self) -> list[tuple[Condition, int]]:
        """The conditions in the file, each with the number of its deals that have been played."""
        return self._writer.conditions()

    def _tasks(self, number: int, condition: Condition) -> Iterator[GameTask]:
        missing = self._writer.missing_deals(number, condition)
        names = [self.entrants[entrant].name for entrant in condition.lineup]
        while deals := list(itertools.islice(missing, self._task_size(condition))):
            yield GameTask(number, condition, deals, self.seed, names)

    def _task_size(self, condition: Condition) -> int:
        """In deals. It adapts to how long the line-up's last task took."""
        entrants = [self.entrants[number] for number in condition.lineup]
        if any(not entrant.compiled and not entrant.hosted for entrant in entrants):
            # A network's rounding may depend on its batch, so that must not depend on the clock.
            return max(1, _FIXED_TASK // len(entrants))
        deals = self._deals_per_task.get(condition.lineup, 1)
        return max(1, min(deals, _LARGEST_TASK // len(entrants)))


@contextlib.contextmanager
def open_run(
    kind: str,
    game: Game,
    entrants: Sequence[Entrant],
    settings: Mapping[str, Any],
    options: RunOptions,
    *,
    admit: Admission | None = None,
    later_entrants: Callable[[Path], Sequence[Entrant]] | None = None,
    tallier: type[Tallier] = Tallier,
) -> Iterator[ActiveRun]:
    """Start a run, or resume the one in `options.out`.

    Nothing is stored until the settings are known to fit and the entrants have loaded.

    Args:
        kind: "tournament" or "balance".
        settings: Whatever decides which games are played, besides the game and the options.
        admit: Fits the entrants to those that the file holds already.
        later_entrants: Makes further entrants, whose files are kept beside the results file.
        tallier: Counts what happens in each game.
    """
    if options.out is None:
        path = _default_path(kind, _all_settings(kind, game, settings, options, None), entrants)
    else:
        path = results_path(Path(options.out).expanduser())
    with contextlib.ExitStack() as exits:
        exits.enter_context(cleanup_on_signal())
        # Making later entrants takes long and writes files, so that needs the lock too.
        is_locked_early = path.exists() or later_entrants is not None
        writer = exits.enter_context(ResultsWriter(path)) if is_locked_early else None
        stored = writer.stored_run() if writer else {}
        settings = _all_settings(kind, game, settings, options, stored.get("settings"))
        if writer and stored:
            # Before any bot runs, since the setting that differs may be the sandbox.
            writer.refuse_changes(stored, kind, settings)
        roster = Roster.from_run(stored)
        entrants, failures = admit(roster) if admit else (entrants, ())
        entrants = as_entered_before(entrants, dict(roster.versions))
        entrants += later_entrants(path) if later_entrants else ()
        entrants, limits = confinement.confine(entrants, settings, path, check=options.ray is None)

        scratch = Path(exits.enter_context(tempfile.TemporaryDirectory(prefix="future-energy-")))
        job = Job({entrant.name: entrant for entrant in entrants}, limits, scratch)
        worker = GameWorker(job, tallier)
        pool = exits.enter_context(WorkerPool(options.workers, options.ray, worker))
        not_loading = load_entrants(pool, job, game)
        entrants = [e for e in entrants if all(e.name != each.name for each in not_loading)]
        failures = [*failures, *not_loading]
        _report_failures(failures, options.skip_broken, kind == "tournament" and bool(entrants))

        writer = writer or exits.enter_context(ResultsWriter(path))
        about = {"kind": kind, "title": game.ruleset.title, "source": game.source}
        about["caveat"] = game.ruleset.balance_hooks().caveat
        seed, roster = writer.begin(about, settings, entrants, options.trust_unchanged, failures)
        numbered = dict(sorted(zip(roster.field, entrants, strict=True), key=lambda pair: pair[0]))
        if roster.changes:
            news = f"The entrants have changed: {'; '.join(roster.changes)}."
            warnings.warn(news, Notice, stacklevel=4)
        yield ActiveRun(writer, pool, seed, numbered, options.progress)


def _all_settings(
    kind: str,
    game: Game,
    own: Mapping[str, Any],
    options: RunOptions,
    stored: Mapping[str, Any] | None,
) -> dict[str, Any]:
    """What the results file keeps, and a resumed run must repeat."""
    times = {"move_time": options.move_time, "start_time": options.start_time}
    settings = {**game.describe(), "seed": options.seed, **times}
    if kind == "tournament":
        settings |= confinement.settings_for(options.sandbox, options.memory, stored)
    return settings | dict(own)


def _default_path(kind: str, settings: Mapping[str, Any], entrants: Sequence[Entrant]) -> Path:
    """A folder named after all that decides the games, so that the same command resumes its run.

    Somebody's own bot may have changed in ways that we cannot see, so it gets a new folder.
    """
    listed = [(entrant.name, entrant.agent, entrant.fingerprint) for entrant in entrants]
    identity = json.dumps([release(), of_package(__name__), settings, listed])
    name = f"{kind}-{digest(identity.encode())[:8]}"
    bots = joined(entrant.name for entrant in entrants if entrant.hosted)
    earlier, folder, numbers = None, Path("runs", name), itertools.count(2)
    while bots and _holds_games(results_path(folder)):
        earlier, folder = folder, folder.with_name(f"{name}-{next(numbers)}")
    if earlier:
        warnings.warn(
            f"Starting afresh in {folder}, since nothing can show that {bots} is unchanged. "
            f"To go on with the earlier run instead, add --out {earlier}",
            stacklevel=5,
        )
    return results_path(folder)


def _holds_games(path: Path) -> bool:
    if not path.exists():
        return False
    with ResultsWriter(path) as writer:
        return writer.count_games(0) > 0


def _report_failures(failures: Sequence[Failure], skip: bool, can_skip: bool) -> None:
    """Warn of each entrant that is skipped, or else raise one error that names them all."""
    if skip and can_skip:
        for failure in failures:
            warnings.warn(f"Left out: {failure}", stacklevel=5)
    elif failures:
        lines = list(map(str, failures))
        if len(failures) > 1:
            lines = [f"{len(failures)} entrants cannot play:", *(f"- {line}" for line in lines)]
        lines += ["To let the others play, add --skip-broken"] if can_skip else []
        error = EntrantsError("\n".join(lines))
        error.failures = failures
        raise error
