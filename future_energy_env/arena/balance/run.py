"""`run_balance`: check the request, choose the players, and play the experiment's games."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from future_energy_env.arena.balance import tuning
from future_energy_env.arena.balance.boards import MAX_BOARDS, refuse_own_stand_ins
from future_energy_env.arena.balance.experiment import Experiment, SelfPlay, sample_ranges
from future_energy_env.arena.balance.play.tallies import BalanceTallier, make_condition
from future_energy_env.arena.balance.players import (
    SEARCH,
    SEARCH_DEALS,
    STRATEGY_GAMES,
    choose_strong_player,
    is_auto,
)
from future_energy_env.arena.balance.playing import Cast, Session
from future_energy_env.arena.balance.results import BalanceResults
from future_energy_env.arena.balance.series import MATCHES, RETRAINED, proven_players
from future_energy_env.arena.balance.variants import (
    Choices,
    card_gifts,
    check_choices,
    find_gifts,
    games_with_gift,
    make_variants,
    refuse_if_unused,
    split_off_places,
)
from future_energy_env.arena.runs.conditions import BASELINE, MAX_DEALS, digest_of
from future_energy_env.arena.runs.options import Progress, RunOptions
from future_energy_env.arena.runs.run import as_game, open_run
from future_energy_env.bots.entrants import Entrant, enter
from future_energy_env.bots.limits import MOVE_TIME, START_TIME
from future_energy_env.core.game import Game
from future_energy_env.core.restrictions import (
    ALWAYS,
    WITHOUT,
    Restriction,
    find_restriction,
    move_kinds,
    place_restrictions,
)
from future_energy_env.core.specs import AgentLike
from future_energy_env.io.checks import check_whole
from future_energy_env.io.errors import OptionError, require_extra
from future_energy_env.io.files import PathLike

AGENT, DEALS = "greedy", 10_000
TRIALS, TRIAL_DEALS = 30, 2000
CARD_DEALS, MAX_CARD_DEALS = 400, 100_000
MAX_CONDITIONS = 10_000
MAX_AGENTS, MAX_RESTRICTIONS = 6, 512

_NOVICE = "random"  # the main agent's rival in a health check


class Retrainer(Protocol):
    """`future_energy_training.Retraining`, which this package may not import."""

    @property
    def steps(self) -> int: ...

    @property
    def init(self) -> str: ...

    def policies(
        self, games: Sequence[Game], folder: Path, seed: int, boards: int
    ) -> list[Path]: ...

    def restricted_policies(
        self, game: Game, restrictions: Sequence[str], folder: Path, seed: int, boards: int
    ) -> list[Path]: ...


def run_balance(
    game: Game | str | None = None,
    *,
    out: PathLike | None = None,
    vary: Choices | None = None,
    separately: bool = False,
    worth: str | Iterable[str] = (),
    without: str | Iterable[str] = (),
    always: str | Iterable[str] = (),
    strategies: bool = False,
    cards: bool = False,
    card_deals: int = CARD_DEALS,
    tune: Choices | None = None,
    targets: tuning.TargetsLike = (),
    trials: int = TRIALS,
    trial_deals: int = TRIAL_DEALS,
    boards: int | None = None,
    agent: AgentLike | Sequence[AgentLike] = AGENT,
    deals: int | None = None,
    strong: AgentLike | None = SEARCH,
    strong_deals: int | None = SEARCH_DEALS,
    retrain: Retrainer | None = None,
    seed: int | None = 0,
    move_time: float = MOVE_TIME,
    start_time: float = START_TIME,
    workers: int | None = None,
    ray: str | None = None,
    progress: Progress | None = None,
    trust_unchanged: bool = False,
) -> BalanceResults:
    """Have agents play against themselves. With nothing to change, check the game's health.

    Args:
        vary: The values to try, by option, dotted key of the components, or "components" for
            other files. Every combination is played, or with `separately` each value alone.
        worth: Things to deal to one seat, by name or group, or "all"; or places on the board.
        without: Kinds of move, or named moves, that one player may make only if nothing else is
            legal. Each is tried alone.
        always: The same, for moves that it must make whenever it can.
        strategies: Try both for every kind of move. Also describe how the agents play, give each
            place a worth, and look for runaway leaders and kingmakers.
        cards: Follow every card and tile, and deal each to one seat in `card_deals` deals.
        tune: The ranges or lists to search, keyed as `vary` is, for the values nearest `targets`.
        targets: "seats" for equal seats, or a measure's value, as "rounds=12".
        trials: The most variants that tuning plays, each on the same `trial_deals` deals.
        boards: Share the deals out among so many generated sets of stand-ins.
        agent: Plays `deals` deals under each set of rules. Several do so in turn, and also share
            mixed tables.
        deals: By default 10,000; with `strategies`, 2,000 divided by the number of players.
        strong: Plays `strong_deals` of the same deals, to show what depends on the player. May be
            None, or "auto" for the best that beats `agent` in a match under each set of rules.
        strong_deals: None is as many as take about the time of the default.
        retrain: A `future_energy_training.Retraining`. Each set of rules, or each restriction,
            then gets a policy of its own, which plays `strong_deals` too.

    The other arguments are those of `run_tournament`.
    """
    game = as_game(game)
    options = RunOptions(
        out=out,
        seed=seed,
        move_time=move_time,
        start_time=start_time,
        workers=workers,
        ray=ray,
        progress=progress,
        trust_unchanged=trust_unchanged,
    )
    worth, without, always = (
        [x] if isinstance(x, str) else list(x) for x in (worth, without, always)
    )
    agents: list[Any] = list(agent) if isinstance(agent, list | tuple) else [agent]
    check_whole("the number of agents", len(agents), 1, MAX_AGENTS)
    vary, ranges = check_choices(vary or {}), check_choices(tune or {})
    if retrain is not None and not hasattr(retrain, "policies"):
        raise OptionError(f"retrain: give future_energy_training.Retraining({retrain!r:.20})")
    restrictions = _restrictions(game, without, always, strategies, boards is not None)
    compares = bool(vary or worth)
    if ranges and compares:
        raise OptionError("tuning is a run of its own: leave out --vary and --worth")
    if targets and not ranges:
        raise OptionError("a target needs ranges to search, such as --tune supply.money=0..6")
    if ranges and retrain:
        raise OptionError("tune first, and then give the result to --vary, with --retrain")
    if cards and boards is not None:
        raise OptionError("each generated set has other cards, so --cards takes no --boards")
    if cards and (compares or ranges or retrain):
        raise OptionError("--cards is a run of its own: change the game with --set")
    if restrictions and (compares or cards or ranges):
        raise OptionError("restricted play is a run of its own: change the game with --set")

    variants = make_variants(game, vary, separately) if vary else []
    worth, places = split_off_places(game, worth)
    gifts = {g.label: games_with_gift(game, g) for g in find_gifts(game, worth)} if worth else {}
    if places and boards is not None:
        raise OptionError("each generated board has other places, so leave out --boards")

    # The settings are stored, and a run goes on only if they are the same.
    usual_deals = math.ceil(STRATEGY_GAMES / game.num_players) if strategies else DEALS
    deals = check_whole("deals", usual_deals if deals is None else deals, 1, MAX_DEALS)
    settings: dict[str, Any] = {
        "deals": deals,
        "variants": {variant.label: digest_of(variant.game.describe()) for variant in variants},
        "worth": list(gifts),
    }
    if places:
        settings["places"] = [place.move for place in places]
    if restrictions:
        settings["restrictions"] = [each.label for each in restrictions]
        settings["strategies"] = strategies
        places = place_restrictions(game) if strategies and boards is None else []
    if cards:
        card_deals = check_whole("card_deals", card_deals, 1, MAX_CARD_DEALS)
        settings["card_deals"] = min(deals, card_deals)
    if ranges:
        settings |= _tuning_settings(game, ranges, targets, trials, trial_deals)
    if boards is not None:
        settings["boards"] = _check_boards(boards, game, settings)
    by_card, num_boards = card_gifts(game) if cards else {}, settings.get("boards", 0)
    experiment = Experiment(
        game, variants, gifts, by_card, ranges, num_boards, restrictions, places, strategies
    )
    if experiment.boards:
        refuse_own_stand_ins(list(experiment.rule_sets().values()))

    if len(agents) > 1 and is_auto(strong):
        strong = None  # the agents are then compared with each other
    start = retrain.init if retrain else None
    second = choose_strong_player(experiment, agents[0], strong, strong_deals, start, options)
    if second.agent is not None or retrain:
        settings["strong_deals"] = min(deals, second.deals)
    if second.matches:
        settings[MATCHES] = second.matches
    if retrain:
        settings |= {"retrain": retrain.steps, "retrain_from": retrain.init}
    entrants, cast = _cast(experiment, agents, second.agent, settings)

    later = partial(_retrain, retrain, experiment, seed or 0) if retrain else None
    with open_run(
        "balance", game, entrants, settings, options, later_entrants=later, tallier=BalanceTallier
    ) as run:
        Session(run, experiment, cast, settings).play_all()
    return BalanceResults(run.stored())


def _restrictions(
    game: Game, without: Sequence[str], always: Sequence[str], every: bool, has_boards: bool
) -> list[Restriction]:
    kinds = [kind.name for kind in move_kinds(game)]
    asked = [(how, kind) for kind in kinds for how in (WITHOUT, ALWAYS)] if every else []
    asked += [*((WITHOUT, move) for move in without), *((ALWAYS, move) for move in always)]
    if len(asked) > MAX_RESTRICTIONS:
        raise OptionError(f"that makes {len(asked)} restrictions; the most is {MAX_RESTRICTIONS}")
    found = {each.label: each for each in (find_restriction(game, *pair) for pair in asked)}
    for each in found.values():
        if has_boards and each.move not in kinds and game.action_layout[each.actions[0]].block:
            raise OptionError(f"{each.move} differs from board to board, so leave out --boards")
    return list(found.values())


def _cast(
    experiment: Experiment,
    agents: Sequence[AgentLike],
    strong: AgentLike | None,
    settings: Mapping[str, Any],
) -> tuple[Sequence[Entrant], Cast]:
    """The entrants, and their parts. Retrained policies are entered later, after these."""
    # Tuning uses up the first deals, and its result is confirmed on those that follow.
    first, strong_deals = settings.get("trial_deals", 0), settings.get("strong_deals", 0)
    players = list(agents)
    plays = [SelfPlay(n, range(first, first + settings["deals"])) for n in range(len(agents))]
    proven = None
    if strong is not None:
        proven = len(players) if strong in proven_players(settings) else None
        plays.append(SelfPlay(len(players), range(first, first + strong_deals)))
        players.append(strong)
    novice, ancestor, adapted = len(players), None, {}
    if experiment.is_health_check:
        players.append(_NOVICE)
    if start := settings.get("retrain_from"):
        if start not in players:
            players.append(start)
        ancestor = players.index(start)
        if experiment.restrictions:
            labels = [BASELINE, *(each.label for each in experiment.restrictions)]
            adapted = {label: number for number, label in enumerate(labels, len(players))}
        else:
            numbers = {v.label: n for n, v in enumerate(experiment.variants, len(players) + 1)}
            plays.append(SelfPlay(len(players), range(strong_deals), RETRAINED, numbers))
    entrants = enter(players)
    if start and any(entrant.name == RETRAINED for entrant in entrants):
        raise OptionError(f"the retrained policies are called {RETRAINED}; choose another label")
    return entrants, Cast(plays, len(agents), proven, novice, ancestor, adapted)


def _tuning_settings(
    game: Game,
    ranges: Mapping[str, Sequence[Any]],
    targets: tuning.TargetsLike,
    trials: int,
    deals: int,
) -> dict[str, Any]:
    require_extra("tune", "tuning", "optuna")
    deals = check_whole("trial_deals", deals, 2, MAX_DEALS)
    samples = sample_ranges(ranges)
    for key, values in samples.items():
        refuse_if_unused(game, key, values, {k: v for k, v in samples.items() if k != key})
    return {
        "tune": {k: repr(v) if isinstance(v, range) else v for k, v in ranges.items()},
        "targets": tuning.parse_targets(targets, make_condition("trial", "", game, [0], range(1))),
        "trials": check_whole("trials", trials, 1, tuning.MAX_TRIALS),
        "trial_deals": deals,
    }


def _check_boards(boards: int, game: Game, settings: Mapping[str, Any]) -> int:
    on_each_board = 1 + len(settings["variants"]) + len(settings["worth"]) * game.num_players
    on_each_board += settings.get("trials", 0)
    boards = check_whole("boards", boards, 2, min(MAX_BOARDS, MAX_CONDITIONS // on_each_board))
    if boards > min(settings["deals"], settings.get("trial_deals", boards)):
        raise OptionError(f"the deals are shared out among the boards, so {boards} are too many")
    return boards


def _retrain(retrain: Retrainer, experiment: Experiment, seed: int, results: Path) -> list[Entrant]:
    """Train a policy for each set of rules or each restriction, in a folder beside the results."""
    folder, boards = results.resolve().with_name(f"{results.stem}-policies"), experiment.boards
    if labels := [each.label for each in experiment.restrictions]:
        policies = retrain.restricted_policies(experiment.game, ["", *labels], folder, seed, boards)
    else:
        policies = retrain.policies(list(experiment.rule_sets().values()), folder, seed, boards)
        labels = [variant.label for variant in experiment.variants]
    labels = [f"the {BASELINE} game", *labels]
    return enter({f"retrained for {label}": p for label, p in zip(labels, policies, strict=True)})
