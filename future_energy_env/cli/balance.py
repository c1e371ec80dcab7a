"""`future-energy balance`"""

import functools
from typing import Annotated, Any

import typer

from future_energy_env.arena import open_results, run_balance
from future_energy_env.arena.balance import run as defaults
from future_energy_env.arena.balance.players import AUTO, POLICY_DEALS, SEARCH_DEALS, STRATEGY_GAMES
from future_energy_env.arena.balance.variants import parse_choices
from future_energy_env.bots.limits import MOVE_TIME, START_TIME
from future_energy_env.cli import common, runs
from future_energy_env.cli.train import training_package
from future_energy_env.io.errors import OptionError
from future_energy_env.io.schema import fold


def _repeated(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=f"{text} May be repeated.")


def balance(
    vary: Annotated[
        list[str] | None,
        _repeated("KEY=A,B", "Values to try for an option, a dotted component key or components."),
    ] = None,
    separately: Annotated[
        bool, typer.Option("--separately", help="Try each value alone, not every combination.")
    ] = False,
    worth: Annotated[
        list[str] | None,
        _repeated("THING", "A card, tile or place to put a worth on; a group, or all."),
    ] = None,
    without: Annotated[
        list[str] | None, _repeated("MOVE", "Deny one player a kind of move, or a named one.")
    ] = None,
    always: Annotated[
        list[str] | None, _repeated("MOVE", "Have one player make that move whenever it can.")
    ] = None,
    strategies: Annotated[
        bool,
        typer.Option(
            "--strategies", help="Try both for every kind, and describe how games are won."
        ),
    ] = False,
    cards: Annotated[
        bool, typer.Option("--cards", help="Judge every card and tile, and name those out of line.")
    ] = False,
    card_deals: Annotated[int, typer.Option(help="Deals for each card.")] = defaults.CARD_DEALS,
    tune: Annotated[
        list[str] | None, _repeated("KEY=LOW..HIGH", "A range or list to search.")
    ] = None,
    target: Annotated[
        list[str] | None,
        _repeated("MEASURE=VALUE", "What to tune for: seats, rounds=12 and so on."),
    ] = None,
    trials: Annotated[int, typer.Option(help="The most variants to try.")] = defaults.TRIALS,
    trial_deals: Annotated[int, typer.Option(help="Deals for each.")] = defaults.TRIAL_DEALS,
    boards: Annotated[
        int | None, typer.Option(help="Share the deals out among so many generated boards.")
    ] = None,
    agent: Annotated[
        list[str] | None,
        typer.Option(
            help="Plays every seat. May be repeated, for mixed tables too.",
            show_default=defaults.AGENT,
        ),
    ] = None,
    deals: Annotated[
        int | None,
        typer.Option(
            help="How many deals to play.",
            show_default=f"{defaults.DEALS}; with --strategies, {STRATEGY_GAMES} over the players",
        ),
    ] = None,
    strong: Annotated[
        str, typer.Option(help="A second agent; none; or auto, one that beats --agent in a match.")
    ] = AUTO,
    strong_deals: Annotated[
        int | None,
        typer.Option(
            help="How many of the deals it plays.",
            show_default=f"{POLICY_DEALS} for a policy, else {SEARCH_DEALS}",
        ),
    ] = None,
    retrain: Annotated[
        int | None,
        typer.Option(
            metavar="STEPS",
            help="Fine-tune ppo for each set of rules or restriction, and play that too.",
        ),
    ] = None,
    game: common.GameName = common.DEFAULT_GAME,
    players: common.Players = None,
    components: common.ComponentFile = None,
    settings: common.Settings = None,
    seed: common.Seed = 0,
    move_time: runs.MoveTime = MOVE_TIME,
    start_time: runs.StartTime = START_TIME,
    workers: runs.Workers = None,
    ray: runs.Ray = None,
    out: runs.Out = None,
    trust_unchanged: runs.TrustUnchanged = False,
    stored: runs.Open = None,
    exports: runs.Exports = None,
    records: runs.Records = None,
    as_json: common.AsJson = False,
) -> None:
    """Check a game's health, look for a best strategy, measure a change, or tune its numbers."""
    outputs = runs.Outputs(exports, records, as_json)
    if stored is not None:
        asked = vary, worth, without, always, strategies, cards, tune, target, boards, retrain
        if any(asked):
            raise OptionError("--open plays nothing; to go on with a run, name it with --out")
        more: dict[str, Any] = {"seed": seed or None, "deals": deals, "agent": agent or None}
        more["strong"] = None if strong == AUTO else strong
        runs.warn_if_ignored(common.dealing_flags(game, players, components, settings, **more))
        outputs.deliver(open_results(stored, common.own_rules(game, settings)), out)
        return
    with runs.showing_progress() as progress:
        retraining = None
        if retrain is not None:
            show = functools.partial(progress, label="Training steps")
            retraining = training_package().Retraining(retrain, progress=show)
        results = run_balance(
            common.make_game(game, players, components, settings),
            out=out,
            vary=parse_choices(vary or ()),
            separately=separately,
            worth=worth or (),
            without=without or (),
            always=always or (),
            strategies=strategies,
            cards=cards,
            card_deals=card_deals,
            boards=boards,
            tune=parse_choices(tune or ()),
            targets=target or (),
            trials=trials,
            trial_deals=trial_deals,
            agent=agent or defaults.AGENT,
            deals=deals,
            strong=None if fold(strong) == "none" else strong,
            strong_deals=strong_deals,
            retrain=retraining,
            seed=seed,
            move_time=move_time,
            start_time=start_time,
            workers=workers,
            ray=ray,
            progress=progress,
            trust_unchanged=trust_unchanged,
        )
    outputs.deliver(results)
