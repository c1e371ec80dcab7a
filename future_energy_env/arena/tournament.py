"""`run_tournament`: a fair ranking of any number of agents."""

from future_energy_env.arena import runner
from future_energy_env.arena.conditions import MAX_DEALS
from future_energy_env.arena.entrants import Entrants, enter_all
from future_energy_env.arena.results import TournamentResults
from future_energy_env.arena.storage.reader import StoredRun
from future_energy_env.core.input.checks import check_whole
from future_energy_env.core.input.files import PathLike
from future_energy_env.core.play.game import Game
from future_energy_env.core.seats.bots.limits import MOVE_TIME, START_TIME

DEALS = 100


def run_tournament(
    entrants: Entrants,
    game: Game | str | None = None,
    *,
    out: PathLike | None = None,
    deals: int = DEALS,
    seed: int | None = None,
    move_time: float = MOVE_TIME,
    start_time: float = START_TIME,
    workers: int | None = None,
    ray: str | None = None,
    progress: runner.Progress | None = None,
    trust_unchanged: bool = False,
    memory: int | None = None,
    sandbox: bool = False,
    skip_broken: bool = False,
) -> TournamentResults:
    """Play each deal once for each entrant, so that all of them play all of its seats.

    Args:
        entrants: Names, paths or `Agent` objects, or a dict of them by the names to show.
            A folder without a `bot.toml` enters all that is in it.
        out: A folder, or a `.sqlite` file. A run that is there already is resumed.
            By default a folder under `runs/` that is named after the settings, and a new one
            each time if a bot is not this package's own.
        deals: Of all the settings, only this may differ when a run is resumed, and only upward.
        seed: By default a secret one, kept in the results, since a bot could guess a small one.
        move_time: Seconds for each move of a bot that is not this package's own.
        start_time: Seconds for such a bot to be built, to load, and to start a game.
        workers: Local processes, 1 by default. With `ray`, the most CPUs to use, by default all.
        ray: The address of a Ray cluster to play on.
        progress: Called with the games stored and the games planned.
        trust_unchanged: Resume `out` even though an entrant's files have changed.
        memory: The resident megabytes past which such a bot forfeits.
        sandbox: Build and run such bots under bubblewrap, without our files or a network.
        skip_broken: Play without the entrants that cannot be loaded, instead of raising.
    """
    game = runner.as_game(game)
    deals = check_whole("deals", deals, 1, MAX_DEALS)
    entered, failures = enter_all(entrants)
    with runner.running(
        "tournament",
        game,
        entered,
        {"deals": deals},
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
        failures=failures,
        skip_broken=skip_broken,
    ) as run:
        lineup = list(run.entrants)
        run.play([runner.make_condition("tournament", "tournament", game, lineup, range(deals))])
    return TournamentResults(StoredRun(run.path))
