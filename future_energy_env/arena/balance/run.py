"""`run_balance`: check the request, choose the players, and play the experiment's games."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from future_energy_env.arena.balance import tuning
from future_energy_env.arena.balance.boards import MAX_BOARDS, GeneratedBoards, refuse_own_stand_ins
from future_energy_env.arena.balance.cards import judge_cards
from future_energy_env.arena.balance.experiment import Experiment, Planner, SelfPlay, sample_ranges
from future_energy_env.arena.balance.players import (
    MATCHES,
    SEARCH,
    SEARCH_DEALS,
    choose_strong_player,
    is_policy,
)
from future_energy_env.arena.balance.results import BalanceResults
from future_energy_env.arena.balance.tallies import BalanceTallier, make_condition, refusable_offer
from future_energy_env.arena.balance.variants import (
    Choices,
    RuleVariant,
    card_gifts,
    check_choices,
    find_gifts,
    games_with_gift,
    make_variants,
    refuse_if_unused,
)
from future_energy_env.arena.runs.conditions import BASELINE, MAX_DEALS, Condition, digest_of
from future_energy_env.arena.runs.options import Progress, RunOptions
from future_energy_env.arena.runs.run import ActiveRun, as_game, open_run
from future_energy_env.arena.runs.storage.reader import StoredRun
from future_energy_env.bots.entrants import Entrant, enter
from future_energy_env.bots.limits import MOVE_TIME, START_TIME
from future_energy_env.core.game import Game
from future_energy_env.core.specs import AgentLike
from future_energy_env.io.checks import check_whole
from future_energy_env.io.errors import OptionError, require_extra
from future_energy_env.io.files import PathLike

AGENT, DEALS = "greedy", 10_000
TRIALS, TRIAL_DEALS = 30, 2000
CARD_DEALS, MAX_CARD_DEALS = 400, 100_000
MAX_CONDITIONS = 10_000

_NOVICE, _NOVICE_DEALS = "random", 1000  # the main agent's rival in a health check
_RETRAINED = "retrained"  # what reports call the retrained policies


class Retrainer(Protocol):
    """`future_energy_training.Retraining`, which this package may not import."""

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
        worth: Things to deal to one seat, by name or group, or "all".
        cards: Follow every card and tile, and deal each to one seat in `card_deals` deals.
        tune: The ranges or lists to search, keyed as `vary` is, for the values nearest `targets`.
        targets: "seats" for equal seats, or a measure's value, as "rounds=12".
        trials: The most variants that tuning plays, each on the same `trial_deals` deals.
        boards: Share the deals out among so many generated sets of stand-ins.
        agent: Plays `deals` deals under each set of rules.
        strong: Plays `strong_deals` of the same deals, to show what depends on the player. May be
            None, or "auto" for the best that beats `agent` in a match under each set of rules.
        strong_deals: None is as many as take about the time of the default.
        retrain: A `future_energy_training.Retraining`. Each set of rules then gets a policy of its
            own, which plays `strong_deals` too.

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
    worth = [worth] if isinstance(worth, str) else list(worth)
    vary, ranges = check_choices(vary or {}), check_choices(tune or {})
    if retrain is not None and not hasattr(retrain, "policies"):
        raise OptionError(f"retrain: give future_energy_training.Retraining({retrain!r:.20})")
    _refuse_mixtures(bool(vary or worth), cards, bool(ranges), bool(targets), boards, retrain)
    variants = make_variants(game, vary, separately) if vary else []
    gifts = {g.label: games_with_gift(game, g) for g in find_gifts(game, worth)} if worth else {}

    # The settings are stored, and a run goes on only if they are the same.
    deals = check_whole("deals", deals, 1, MAX_DEALS)
    settings: dict[str, Any] = {
        "deals": deals,
        "variants": {variant.label: digest_of(variant.game.describe()) for variant in variants},
        "worth": list(gifts),
    }
    if cards:
        card_deals = check_whole("card_deals", card_deals, 1, MAX_CARD_DEALS)
        settings["card_deals"] = min(deals, card_deals)
    if ranges:
        settings |= _tuning_settings(game, ranges, targets, trials, trial_deals)
    if boards is not None:
        settings["boards"] = _check_boards(boards, game, settings)
    deck = card_gifts(game) if cards else {}
    experiment = Experiment(game, variants, gifts, deck, ranges, settings.get("boards", 0))
    if experiment.boards:
        refuse_own_stand_ins(list(experiment.rule_sets().values()))

    start = retrain.init if retrain else None
    second = choose_strong_player(experiment, agent, strong, strong_deals, start, options)
    strong_deals = min(deals, second.deals)
    if second.agent is not None or retrain:
        settings["strong_deals"] = strong_deals
    if second.matches:
        settings[MATCHES] = second.matches

    # Tuning uses up the first deals, and its result is confirmed on those that follow.
    first = settings.get("trial_deals", 0)
    players, plays = [agent], [SelfPlay(0, range(first, first + deals))]
    if second.agent is not None:
        players.append(second.agent)
        plays.append(SelfPlay(1, range(first, first + strong_deals)))
    novice = len(players)
    players += [_NOVICE] * experiment.is_health_check
    retrained_entrants = None
    if retrain:
        settings |= {"retrain": retrain.steps, "retrain_from": retrain.init}
        players += [retrain.init] * (retrain.init not in players)
        by_variant = {variant.label: len(players) + n for n, variant in enumerate(variants, 1)}
        plays.append(SelfPlay(len(players), range(strong_deals), _RETRAINED, by_variant))
        retrained_entrants = partial(_retrain, retrain, experiment, seed or 0)
    entrants = enter(players)
    if retrain and any(entrant.name == _RETRAINED for entrant in entrants):
        raise OptionError(f"the retrained policies are called {_RETRAINED}; choose another label")

    with open_run(
        "balance",
        game,
        entrants,
        settings,
        options,
        later_entrants=retrained_entrants,
        tallier=BalanceTallier,
    ) as run:
        planner = Planner(game, GeneratedBoards(experiment.boards, run.seed))
        if cards:
            _play_cards(run, planner, experiment, plays, settings["card_deals"])
        else:
            if ranges:
                variants = [_tune(run, planner, ranges, settings)]
                # The search has overfitted its boards as well as its deals, so take fresh ones.
                fresh = GeneratedBoards(experiment.boards, run.seed, first=experiment.boards)
                planner = Planner(game, fresh)
            conditions: list[Condition] = []
            for play in plays:
                conditions += planner.comparisons(variants, gifts, play)
                if experiment.is_health_check:
                    conditions += _health_checks(planner, play, novice, run.entrants)
            if retrain:
                start_entrant = players.index(retrain.init)
                conditions += _retrained_matches(planner, experiment, plays[-1], start_entrant)
            run.play(conditions)
    return BalanceResults(StoredRun(run.path))


def _refuse_mixtures(
    compares: bool, cards: bool, tunes: bool, has_targets: bool, boards: object, retrain: object
) -> None:
    if tunes and compares:
        raise OptionError("tuning is a run of its own: leave out --vary and --worth")
    if has_targets and not tunes:
        raise OptionError("a target needs ranges to search, such as --tune supply.money=0..6")
    if tunes and retrain:
        raise OptionError("tune first, and then give the result to --vary, with --retrain")
    if cards and boards is not None:
        raise OptionError("each generated set has other cards, so --cards takes no --boards")
    if cards and (compares or tunes or retrain):
        raise OptionError("--cards is a run of its own: change the game with --set")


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
    """Train a policy for each set of rules, in a folder beside the results."""
    games = experiment.rule_sets()
    folder = results.resolve().with_name(f"{results.stem}-policies")
    policies = retrain.policies(list(games.values()), folder, seed, experiment.boards)
    labels = [f"the {BASELINE} game", *list(games)[1:]]
    return enter({f"retrained for {label}": p for label, p in zip(labels, policies, strict=True)})


def _half(play: SelfPlay) -> range:
    """The deals for a match, which plays each deal twice."""
    return play.deals[: (len(play.deals) + 1) // 2]


def _retrained_matches(
    planner: Planner, experiment: Experiment, play: SelfPlay, start: int
) -> Iterator[Condition]:
    """Each retrained policy against the one that it started from, under its own rules."""
    for label, game in experiment.rule_sets().items():
        lineup = [play.entrant_for(label), start]
        yield from planner.on_boards("retrained", label, game, lineup, _half(play))


def _health_checks(
    planner: Planner, play: SelfPlay, novice: int, entrants: Mapping[int, Entrant]
) -> Iterator[Condition]:
    """A match against the next weaker agent, and the games with an offer refused."""
    game, own, is_main = planner.game, entrants[play.entrant], play.entrant == 0
    rival, deals = (novice, play.deals[:_NOVICE_DEALS]) if is_main else (0, _half(play))
    label = f"{own.name} against {entrants[rival].name}"
    yield from planner.on_boards("skill", label, game, [play.entrant, rival], deals)
    # Only an agent without memory can take over a game at an earlier move.
    is_stateless = (is_main and own.compiled) or is_policy(own.agent)
    if game.num_players > 1 and refusable_offer(game) and is_stateless:
        yield from planner.refusals(play)


def _tune(
    run: ActiveRun,
    planner: Planner,
    ranges: Mapping[str, Sequence[Any]],
    settings: Mapping[str, Any],
) -> RuleVariant:
    play = SelfPlay(0, range(settings["trial_deals"]))

    def distance_of(variant: RuleVariant) -> float:
        numbers = run.play(list(planner.variant("trial", variant, play)))
        return tuning.distance_from_targets(StoredRun(run.path), numbers)

    return tuning.search(planner.game, ranges, settings["trials"], run.seed, distance_of)


def _play_cards(
    run: ActiveRun, planner: Planner, experiment: Experiment, plays: Sequence[SelfPlay], deals: int
) -> None:
    """Give every card to a seat, probe the outliers, and let the strong player check the worst."""
    cards, main = experiment.cards, SelfPlay(0, range(deals))
    conditions = [c for play in plays for c in planner.baseline(play, cards=True)]
    conditions += (c for card in cards.values() for c in planner.card(card, main))
    while conditions:
        run.play(conditions)
        found = judge_cards(StoredRun(run.path))
        assert found is not None
        conditions = list(planner.probes(found, cards, main))
    assert found is not None
    run.play([c for play in plays[1:] for c in planner.second_opinions(found, cards, play)])
