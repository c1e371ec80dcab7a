"""`check_entrant`: a few games under a tournament's conditions, to see what would forfeit."""

import dataclasses
import itertools
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from future_energy_env.arena.runs.options import Progress, RunOptions
from future_energy_env.arena.runs.run import as_game, open_run
from future_energy_env.arena.runs.storage.reader import StoredFault, StoredRun
from future_energy_env.arena.tournament.generated_folder import GeneratedFolder
from future_energy_env.arena.tournament.kept_games import keep_failure, keep_games
from future_energy_env.arena.tournament.rounds import make_round
from future_energy_env.bots.confinement import where_possible
from future_energy_env.bots.entrants import Entrant, EntrantsError, Failure, enter, enter_all
from future_energy_env.bots.limits import MOVE_TIME, START_TIME
from future_energy_env.core.game import Game
from future_energy_env.core.specs import AgentLike
from future_energy_env.io.checks import check_whole
from future_energy_env.io.errors import OptionError
from future_energy_env.io.files import PathLike
from future_energy_env.io.names import unused_name

DEALS = 2
_MOST_DEALS = 10_000
_RIVALS = ("greedy", "random")  # random play leads to unusual positions


@dataclass(frozen=True)
class Check:
    """What `check_entrant` found. The two figures are None for an agent that runs unwatched."""

    name: str
    """The entrant's name."""
    games: int
    """How many it played."""
    problems: tuple[str, ...]
    """Why it does not load, or each forfeit."""
    slowest_move: float | None
    """In seconds."""
    memory: float | None
    """The most resident megabytes."""
    log: str
    """What it printed in its first forfeit, or else in its first game that had a log."""
    confined: bool = False
    """Whether it played in the sandbox."""
    memory_limit: int | None = None
    """The megabytes that it was allowed."""
    forfeited: tuple[int, ...] = ()
    """The numbers of the games that it forfeited."""

    @property
    def passed(self) -> bool:
        """Whether it loaded and forfeited nothing."""
        return not self.problems

    def to_dict(self) -> dict[str, Any]:
        """As JSON data."""
        return {"passed": self.passed, **dataclasses.asdict(self)}


def check_entrant(
    entrant: AgentLike,
    game: Game | str | None = None,
    *,
    deals: int = DEALS,
    seed: int | None = 0,
    move_time: float = MOVE_TIME,
    start_time: float = START_TIME,
    memory: int | None = None,
    sandbox: bool | None = None,
    progress: Progress | None = None,
    out: PathLike | None = None,
) -> Check:
    """Build and load it, and play it in every seat of some deals, against `greedy` and `random`.

    The arguments are those of `run_tournament`, but by default a folder or zip runs unconfined
    where there is no sandbox.

    Args:
        out: A folder in which to keep each game's log, replay and record, with a program's
            messages or a script that runs a Python bot again. By default nothing is stored.
    """
    game, deals = as_game(game), check_whole("deals", deals, 1, _MOST_DEALS)
    entered, failures = enter_all([entrant])
    if len(entered) + len(failures) > 1:
        raise OptionError(f"{entrant} holds {len(entered) + len(failures)} entrants; name one")
    kept = None if out is None else GeneratedFolder(out, "check")
    if failures:
        return _not_loaded(None, failures[0], kept)
    (own,) = entered
    kinds = itertools.islice(itertools.cycle(_RIVALS), max(game.num_players - 1, len(_RIVALS)))
    rivals = {unused_name(f"{kind} {n}", [own.name]): kind for n, kind in enumerate(kinds, 1)}
    with tempfile.TemporaryDirectory(prefix="future-energy-") as scratch:
        own = dataclasses.replace(own, transcripts=Path(scratch) if kept else None)
        field = [own, *enter(rivals)]
        try:
            options = RunOptions(
                out=scratch,
                seed=seed,
                move_time=move_time,
                start_time=start_time,
                memory=memory,
                sandbox=where_possible(sandbox),
                progress=progress,
            )
            with open_run("tournament", game, field, {"deals": deals}, options) as run:
                run.play([make_round(game, range(len(field)), range(deals))])
        except EntrantsError as error:
            return _not_loaded(own, error.failures[0], kept)
        stored = run.stored()
        if kept:
            keep_games(own, stored, kept)
            kept.remove_stale_files()
        return _summary(run.entrants[0], stored, deals * game.num_players)


def _not_loaded(entrant: Entrant | None, failure: Failure, kept: GeneratedFolder | None) -> Check:
    if kept:
        keep_failure(entrant, failure, kept)
        kept.remove_stale_files()
    log = failure.output.decode(errors="replace")
    return Check(failure.name, 0, (f"It cannot be loaded: {failure.cause}",), None, None, log)


def _summary(entrant: Entrant, run: StoredRun, games: int) -> Check:
    faults = list(run.faults())
    slowest = max(chunk.slowest[chunk.entrant == 0].max() for chunk in run.chunks(0))
    logs = list(run.logs(0))
    shown = [log for log in logs if (log.game == faults[0].game if faults else log.output)]
    return Check(
        entrant.name,
        games,
        tuple(map(_describe, faults)),
        float(slowest) if logs else None,
        max((log.memory for log in logs), default=None),
        shown[0].output.decode(errors="replace") if shown else "",
        entrant.confined,
        entrant.memory if entrant.hosted else None,
        tuple(fault.game for fault in faults),
    )


def _describe(fault: StoredFault) -> str:
    return f"Game {fault.game}, seat {fault.seat}, move {fault.move}: {fault.text}"
