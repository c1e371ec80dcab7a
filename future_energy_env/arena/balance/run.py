"""`run_balance`: a game's health, and what a change to its rules does."""

import contextlib
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from future_energy_env.arena.balance import changes, stand_ins, tuning
from future_energy_env.arena.balance import strong as strong_players
from future_energy_env.arena.balance.analysis.cards import cards as judge_cards
from future_energy_env.arena.balance.analysis.targets import aims, check_targets, distance
from future_energy_env.arena.balance.changes import Choices, Variant
from future_energy_env.arena.balance.plans import Level, Plan
from future_energy_env.arena.balance.results import BalanceResults
from future_energy_env.arena.balance.stand_ins import Boards
from future_energy_env.arena.balance.tallies import BalanceTallier, make_condition
from future_energy_env.arena.runs.conditions import BASELINE, MAX_DEALS, Condition, digest_of
from future_energy_env.arena.runs.options import Progress, RunOptions
from future_energy_env.arena.runs.run import ActiveRun, as_game, open_run
from future_energy_env.arena.runs.storage.reader import StoredRun
from future_energy_env.bots.entrants import Entrant, enter
from future_energy_env.bots.limits import MOVE_TIME, START_TIME
from future_energy_env.core.balance_hooks import Intervention
from future_energy_env.core.game import Game
from future_energy_env.core.specs import AgentLike
from future_energy_env.io.checks import check_whole
from future_energy_env.io.errors import InputError, OptionError
from future_energy_env.io.files import PathLike
from future_energy_env.io.schema import fold

AGENT, DEALS = "greedy", 10_000
STRONG, STRONG_DEALS = strong_players.SEARCH, strong_players.SEARCH_DEALS
TRIALS, TRIAL_DEALS = 30, 2000
CARD_DEALS, MAX_CARD_DEALS = 400, 100_000
MAX_CONDITIONS = 10_000
_NOVICE = "random"


class Retrainer(Protocol):
    """What `future_energy_training.Retraining` is. Training lies above us, so it is handed in."""

    @property
    def steps(self) -> int: ...

    @property
    def init(self) -> str: ...

    def policies(
        self, games: Sequence[Game], folder: Path, seed: int, boards: int
    ) -> list[Path]: ...


def run_balance(
    game: Game | str | None = None,
    *,
    out: PathLike | None = None,
    vary: Choices | None = None,
    separately: bool = False,
    worth: str | Iterable[str] = (),
    cards: bool = False,
    card_deals: int = CARD_DEALS,
    tune: Choices | None = None,
    targets: tuning.TargetsLike = (),
    trials: int = TRIALS,
    trial_deals: int = TRIAL_DEALS,
    boards: int | None = None,
    agent: AgentLike = AGENT,
    deals: int = DEALS,
    strong: AgentLike | None = STRONG,
    strong_deals: int | None = STRONG_DEALS,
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
        worth: Things to deal to one seat, by name or group, or "all".
        cards: Follow every card and tile, and deal each to one seat in `card_deals` deals.
        tune: The ranges or lists to search, keyed as `vary` is, for the values nearest `targets`.
        targets: "seats" for equal seats, or a measure's value, as "rounds=12".
        trials: The most variants that tuning plays, each on the same `trial_deals` deals.
        boards: Share the deals out among so many generated sets of stand-ins.
        agent: Plays `deals` deals under each set of rules.
        strong: Plays `strong_deals` of the same deals, to show what depends on skill. May be None,
            or "auto" for the best that suits the experiment.
        strong_deals: None is as many as take about the time of the default.
        retrain: A `future_energy_training.Retraining`. Each set of rules then gets a policy of its
            own, which plays `strong_deals` too.

    The other arguments are those of `run_tournament`.
    """
    game = as_game(game)
    worth = [worth] if isinstance(worth, str) else list(worth)
    vary, ranges = changes.check_choices(vary or {}), changes.check_choices(tune or {})
    if retrain is not None and not hasattr(retrain, "policies"):
        raise OptionError(f"retrain: give future_energy_training.Retraining({retrain!r:.20})")
    _refuse_mixtures(bool(vary or worth), cards, bool(ranges), bool(targets), boards, retrain)
    variants = changes.variants(game, vary, separately) if vary else []
    things = changes.interventions(game, worth) if worth else []
    gifts = {changes.label_of(thing): changes.giving(game, thing) for thing in things}
    deck = changes.cards(game) if cards else {}
    is_health = not (variants or gifts or ranges or deck)
    games = [game, *(variant.game for variant in variants), *_extremes(game, ranges)]

    deals = check_whole("deals", deals, 1, MAX_DEALS)
    settings: dict[str, Any] = {
        "deals": deals,
        "variants": {variant.label: digest_of(variant.game.describe()) for variant in variants},
        "worth": list(gifts),
    }
    if deck:
        settings["card_deals"] = min(
            deals, check_whole("card_deals", card_deals, 1, MAX_CARD_DEALS)
        )
    first = 0
    if ranges:
        first = check_whole("trial_deals", trial_deals, 2, MAX_DEALS)
        settings |= {
            "tune": {k: repr(v) if isinstance(v, range) else v for k, v in ranges.items()},
            "targets": tuning.parse_targets(targets),
            "trials": check_whole("trials", trials, 1, tuning.MAX_TRIALS),
            "trial_deals": first,
        }
        check_targets(make_condition("trial", "", game, [0], range(first)), settings["targets"])
    if boards is not None:
        each = 1 + len(variants) + len(gifts) * game.num_players + settings.get("trials", 0)
        most = min(stand_ins.MAX_BOARDS, MAX_CONDITIONS // each)
        settings["boards"] = boards = check_whole("boards", boards, 2, most)
        if boards > min(deals, first or deals):
            raise OptionError(
                f"the deals are shared out among the boards, so {boards} are too many"
            )
        stand_ins.check_redrawable(games)

    earlier = strong_players.chosen_before(out)
    if isinstance(strong, str) and fold(strong) == strong_players.AUTO:
        strong = retrain.init if retrain else earlier.agent
        strong = strong or strong_players.best_for(games, boards is not None)
    if strong_deals is None:
        # A run on cards has further games for it.
        fitting = strong_players.fitting_deals(strong or (retrain and retrain.init)) // (1 + cards)
        strong_deals = max(fitting, earlier.deals)
    strong_deals = check_whole("strong_deals", strong_deals, 1, MAX_DEALS)
    if strong is not None or retrain:
        settings["strong_deals"] = strong_deals = min(deals, strong_deals)
    players = [player for player in (agent, strong) if player is not None]
    counts = [deals, strong_deals][: len(players)]
    levels = [Level(number, range(first, first + count)) for number, count in enumerate(counts)]
    novice = len(players)
    players += [_NOVICE] * is_health
    later = None
    if retrain:
        settings |= {"retrain": retrain.steps, "retrain_from": retrain.init}
        players += [retrain.init] * (retrain.init not in players)
        own = {variant.label: len(players) + n for n, variant in enumerate(variants, 1)}
        levels.append(Level(len(players), range(strong_deals), "retrained", own))
        later = partial(_retrained, retrain, game, variants, seed or 0, boards or 0)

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
    with open_run(
        "balance",
        game,
        enter(players),
        settings,
        options,
        later_entrants=later,
        tallier=BalanceTallier,
    ) as run:
        plan = Plan(game, Boards(boards or 0, run.seed))
        if deck:
            _study_cards(run, plan, deck, levels, settings["card_deals"])
            levels = []
        if ranges:
            variants = [_tune(run, plan, ranges, settings)]
            # Fresh boards, like fresh deals: the search has fitted itself to its own.
            plan = Plan(game, Boards(boards or 0, run.seed, first=boards or 0))
        conditions: list[Condition] = []
        for level in levels:
            conditions += plan.baseline(level)
            conditions += (
                c for variant in variants for c in plan.variant("variant", variant, level)
            )
            conditions += (c for gift in gifts.items() for c in plan.gift("given", *gift, level))
            if is_health:
                rival = 0 if level.entrant else novice
                conditions += plan.health_checks(level, rival, run.entrants)
        if retrain:
            conditions += plan.against_its_start(variants, levels[-1], players.index(retrain.init))
        run.play(conditions)
    return BalanceResults(StoredRun(run.path))


def _refuse_mixtures(
    compares: bool, cards: bool, tunes: bool, aims: bool, boards: object, retrain: object
) -> None:
    if tunes and compares:
        raise OptionError("tuning is a run of its own: leave out --vary and --worth")
    if aims and not tunes:
        raise OptionError("a target needs ranges to search, such as --tune supply.money=0..6")
    if tunes and retrain:
        raise OptionError("tune first, and then give the result to --vary, with --retrain")
    if cards and boards is not None:
        raise OptionError("each generated set has other cards, so --cards takes no --boards")
    if cards and (compares or tunes or retrain):
        raise OptionError("--cards is a run of its own: change the game with --set")


def _extremes(game: Game, ranges: Mapping[str, Sequence[Any]]) -> list[Game]:
    """Games that between them change all that a search may."""
    found = []
    for key, values in ranges.items():
        ends = [values[0], values[len(values) // 2], values[-1]]
        for value in ends if isinstance(values, range) else values[: changes.MAX_VARIANTS]:
            with contextlib.suppress(InputError):  # the search passes over these too
                found.append(changes.apply_changes(game, {key: value}).game)
    return found


def _retrained(
    retrain: Retrainer, game: Game, variants: Sequence[Variant], seed: int, boards: int, run: Path
) -> list[Entrant]:
    games = {f"the {BASELINE} game": game} | {variant.label: variant.game for variant in variants}
    folder = run.resolve().with_name(f"{run.stem}-policies")
    policies = retrain.policies(list(games.values()), folder, seed, boards)
    return enter({f"retrained for {label}": p for label, p in zip(games, policies, strict=True)})


def _tune(
    run: ActiveRun, plan: Plan, ranges: Mapping[str, Sequence[Any]], settings: Mapping[str, Any]
) -> Variant:
    level = Level(0, range(settings["trial_deals"]))

    def distance_of(variant: Variant) -> float:
        numbers = run.play(list(plan.variant("trial", variant, level)))
        return distance(aims(StoredRun(run.path), numbers, settings["targets"]))

    return tuning.search(plan.game, ranges, settings["trials"], run.seed, distance_of)


def _study_cards(
    run: ActiveRun,
    plan: Plan,
    deck: Mapping[str, Intervention],
    levels: Sequence[Level],
    deals: int,
) -> None:
    quick = Level(0, range(deals))
    conditions = [c for level in levels for c in plan.baseline(level, cards=True)]
    conditions += (condition for card in deck.values() for condition in plan.card(card, quick))
    while conditions:
        run.play(conditions)
        found = judge_cards(StoredRun(run.path))
        assert found is not None
        conditions = list(plan.other_values(found, deck, quick))
    assert found is not None
    run.play([c for level in levels[1:] for c in plan.second_opinions(found, deck, level)])
