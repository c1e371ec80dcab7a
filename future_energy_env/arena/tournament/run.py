"""`run_tournament`: a fair ranking of any number of agents."""

import functools
from collections.abc import Iterable
from typing import Any

from future_energy_env.arena.runs.conditions import MAX_DEALS
from future_energy_env.arena.runs.options import Progress, RunOptions
from future_energy_env.arena.runs.run import as_game, open_run
from future_energy_env.arena.tournament import admission
from future_energy_env.arena.tournament.results import TournamentResults
from future_energy_env.arena.tournament.rounds import plan_rounds
from future_energy_env.bots.entrants import Entrants, enter_all
from future_energy_env.bots.limits import MOVE_TIME, START_TIME
from future_energy_env.io.checks import check_whole
from future_energy_env.io.files import PathLike

DEALS = 100


def run_tournament(
    entrants: Entrants,
    game: Any = None,
    *,
    out: PathLike | None = None,
    deals: int = DEALS,
    seed: int | None = None,
    move_time: float = MOVE_TIME,
    start_time: float = START_TIME,
    workers: int | None = None,
    ray: str | None = None,
    progress: Progress | None = None,
    trust_unchanged: bool = False,
    memory: int | None = None,
    sandbox: bool | None = None,
    skip_broken: bool = False,
    withdraw: str | Iterable[str] = (),
) -> TournamentResults:
    """Play each deal once for each entrant, so that all of them play all of its seats.

    Args:
        entrants: Names, paths or `Agent` objects, or a dict of them by the names to show.
            A folder without a `bot.toml` enters all that is in it.
        out: A folder, or a `.sqlite` file. A run that is there already is resumed, with these
            entrants as its field: only the games that new or changed ones need are played.
            By default a folder under `runs/` that is named after the settings, and a new one
            each time if a bot is not this package's own.
        deals: Of all the settings, only this may differ when a run is resumed, and only upward.
        seed: By default a secret one, kept in the results, since a bot could guess a small one.
        move_time: Seconds for each move of a bot that is not this package's own.
        start_time: Seconds for such a bot to be built, to load, and to start a game.
        workers: Local processes, 1 by default. With `ray`, the most CPUs to use, by default all.
        ray: The address of a Ray cluster to play on.
        progress: Called with the games stored and the games planned.
        trust_unchanged: Let an entrant whose files have changed keep its games in `out`.
        memory: The megabytes past which such a bot forfeits. By default 2,048 for a submission:
            a folder, a zip, or anything in a folder of submissions.
        sandbox: Whether such bots are built and run under bubblewrap, without our files or a
            network. By default submissions are, and a resumed run goes on as it began.
        skip_broken: Play without the entrants that cannot be loaded, instead of raising.
        withdraw: The names of entrants that leave. A resumed run refuses to lose any other.
    """
    game = as_game(game)
    deals = check_whole("deals", deals, 1, MAX_DEALS)
    entered, failures = enter_all(entrants)
    options = RunOptions(
        out=out,
        seed=seed,
        move_time=move_time,
        start_time=start_time,
        workers=workers,
        ray=ray,
        progress=progress,
        trust_unchanged=trust_unchanged,
        memory=memory,
        sandbox=sandbox,
        skip_broken=skip_broken,
    )
    leaving = [withdraw] if isinstance(withdraw, str) else list(withdraw)
    admit = functools.partial(admission.admit, entered, failures, leaving)
    with open_run("tournament", game, entered, {"deals": deals}, options, admit=admit) as run:
        run.play(plan_rounds(run, game, deals))
    return TournamentResults(run.stored())
