"""`future-energy tournament`"""

from pathlib import Path
from typing import Annotated

import typer

from future_energy_env.arena import TournamentResults, open_results, run_tournament
from future_energy_env.arena.runs.storage.schema import results_path
from future_energy_env.arena.tournament.grade_book import check_standings_file
from future_energy_env.arena.tournament.run import DEALS
from future_energy_env.arena.tournament.site import REPLAYS, check_site
from future_energy_env.bots.limits import MOVE_TIME, START_TIME
from future_energy_env.cli import common, runs
from future_energy_env.io.errors import OptionError


def tournament(
    entrants: Annotated[
        list[str] | None,
        typer.Argument(
            help="Each a name, FILE.onnx, FILE.py:Class, a folder or a zip, with NAME= in front "
            "if wanted. A folder without a bot.toml enters all that is in it."
        ),
    ] = None,
    deals: Annotated[
        int, typer.Option(help="Set-ups of the game. Each is played once for each entrant.")
    ] = DEALS,
    game: common.GameName = common.DEFAULT_GAME,
    players: common.Players = None,
    components: common.ComponentFile = None,
    settings: common.Settings = None,
    seed: Annotated[
        int | None, typer.Option(help="By default a secret one, which no bot can guess.")
    ] = None,
    move_time: runs.MoveTime = MOVE_TIME,
    start_time: runs.StartTime = START_TIME,
    memory: runs.Memory = None,
    sandbox: runs.Sandbox = None,
    skip_broken: Annotated[
        bool, typer.Option("--skip-broken", help="Play without the entrants that cannot be loaded.")
    ] = False,
    withdraw: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Take this entrant out. May be repeated."),
    ] = None,
    workers: runs.Workers = None,
    ray: runs.Ray = None,
    out: runs.Out = None,
    trust_unchanged: runs.TrustUnchanged = False,
    stored: runs.Open = None,
    exports: runs.Exports = None,
    records: runs.Records = None,
    standings: Annotated[
        Path | None,
        typer.Option(metavar="FILE.csv", help="Write a row for each entrant, for a grade book."),
    ] = None,
    site: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Write pages that are safe to publish.")
    ] = None,
    replays: Annotated[
        int, typer.Option(help="How many games can be watched on the site.")
    ] = REPLAYS,
    feedback: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            help="Write a private folder for each entrant here. "
            "After games of anybody's own bot, they go beside the results by default.",
        ),
    ] = None,
    as_json: common.AsJson = False,
) -> None:
    """Rank agents and bots, with every entrant in every seat of every deal."""
    outputs = runs.Outputs(exports, records, as_json)
    if bool(entrants) == (stored is not None):
        raise OptionError("name the entrants, such as: random greedy; or else --open a stored run")
    if withdraw and stored is not None:
        raise OptionError("--open changes nothing; to withdraw an entrant, resume with --out")
    if standings is not None:
        check_standings_file(standings)
        if standings.resolve() in (path.resolve() for path in exports or ()):
            raise OptionError(f"--standings and --export both name {standings}")
    if site is not None:
        check_site(site, results_path((stored or out or Path("runs")).expanduser()), replays)
    if stored is not None:
        more = {"seed": seed, "deals": None if deals == DEALS else deals}
        runs.warn_if_ignored(common.dealing_flags(game, players, components, settings, **more))
        opened = open_results(stored, common.own_rules(game, settings))
        if not isinstance(opened, TournamentResults) and (site or feedback or standings):
            raise OptionError(
                f"{stored} is no tournament, and so has no standings, site or feedback"
            )
        outputs.deliver(opened, out)
        if isinstance(opened, TournamentResults):
            _publish(opened, standings, site, replays, feedback, feedback is not None, as_json)
        return
    with runs.showing_progress() as progress:
        results = run_tournament(
            entrants or [],
            common.make_game(game, players, components, settings),
            out=out,
            deals=deals,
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
            withdraw=withdraw or (),
        )
    outputs.deliver(results)
    has_bots = any(results.stored.entrants[number].hosted for number in results.stored.field)
    _publish(results, standings, site, replays, feedback, has_bots or feedback is not None, as_json)


def _publish(
    results: TournamentResults,
    standings: Path | None,
    site: Path | None,
    replays: int,
    feedback: Path | None,
    gives_feedback: bool,
    as_json: bool,
) -> None:
    written = {} if standings is None else {"Standings": results.write_standings(standings)}
    with common.console(stderr=True).status("Drawing replays"):
        if site is not None:
            written["Site"] = results.write_site(site, replays)
        if gives_feedback:
            written["Feedback"] = results.write_feedback(feedback)
    for what, path in written.items():
        common.say(f"{what}: {path}", stderr=as_json)
