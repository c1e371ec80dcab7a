"""`run_balance`: a game's health, and what a change to its rules does."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from future_energy_env.arena import changes, runner, tuning
from future_energy_env.arena.analysis.targets import Targets, aims, distance, targeted
from future_energy_env.arena.changes import Choices, Variant
from future_energy_env.arena.conditions import MAX_DEALS, Condition
from future_energy_env.arena.entrants import Entrant, enter
from future_energy_env.arena.playing.tallies import refusable_offer
from future_energy_env.arena.results import BalanceResults
from future_energy_env.arena.runner import make_condition
from future_energy_env.arena.storage.reader import StoredRun
from future_energy_env.core.input.checks import check_whole
from future_energy_env.core.input.errors import OptionError
from future_energy_env.core.input.files import PathLike
from future_energy_env.core.play.game import Game
from future_energy_env.core.seats.bots.limits import MOVE_TIME, START_TIME
from future_energy_env.core.seats.names import AgentLike

AGENT, DEALS = "greedy", 10_000
STRONG, STRONG_DEALS = "mcts:simulations=50", 200
TRIALS, TRIAL_DEALS = 30, 2000
_NOVICE = "random"
_NOVICE_DEALS = 1000
_BASELINE = "unchanged"


class _Strength(NamedTuple):
    entrant: int
    deals: range


def run_balance(
    game: Game | str | None = None,
    *,
    out: PathLike | None = None,
    vary: Choices | None = None,
    separately: bool = False,
    worth: str | Iterable[str] = (),
    tune: Choices | None = None,
    targets: tuning.TargetsLike = (),
    trials: int = TRIALS,
    trial_deals: int = TRIAL_DEALS,
    agent: AgentLike = AGENT,
    deals: int = DEALS,
    strong: AgentLike | None = STRONG,
    strong_deals: int = STRONG_DEALS,
    seed: int | None = 0,
    move_time: float = MOVE_TIME,
    start_time: float = START_TIME,
    workers: int | None = None,
    ray: str | None = None,
    progress: runner.Progress | None = None,
    trust_unchanged: bool = False,
) -> BalanceResults:
    """Have agents play against themselves. With nothing to change, check the game's health.

    Args:
        vary: The values to try, by option, dotted key of the components, or "components" for
            other files. Every combination is played, or with `separately` each value alone.
        worth: Things to deal to one seat, by name or group, or "all".
        tune: The ranges or lists to search, keyed as `vary` is, for the values nearest `targets`.
        targets: "seats" for equal seats, or a measure's value, as "rounds=12".
        trials: The most variants that tuning plays, each on the same `trial_deals` deals.
        agent: Plays `deals` deals under each set of rules.
        strong: Plays `strong_deals` of the same deals, to show what depends on skill. May be None.

    The other arguments are those of `run_tournament`.
    """
    game = runner.as_game(game)
    worth = [worth] if isinstance(worth, str) else list(worth)
    vary, ranges = changes.check_choices(vary or {}), changes.check_choices(tune or {})
    if ranges and (vary or worth):
        raise OptionError("tuning is a run of its own: leave out --vary and --worth")
    if targets and not ranges:
        raise OptionError("a target needs ranges to search, such as --tune supply.money=0..6")
    variants = changes.variants(game, vary, separately) if vary else []
    gifts = _gifts(game, worth) if worth else []
    is_health = not (variants or gifts or ranges)

    deals = check_whole("deals", deals, 1, MAX_DEALS)
    strong_deals = min(deals, check_whole("strong_deals", strong_deals, 1, MAX_DEALS))
    settings: dict[str, Any] = {
        "deals": deals,
        "variants": {variant.label: _digest(variant.game) for variant in variants},
        "worth": list(dict.fromkeys(label for label, _, _ in gifts)),
    }
    first = 0
    if ranges:
        first = check_whole("trial_deals", trial_deals, 2, MAX_DEALS)
        settings |= {
            "tune": {k: repr(v) if isinstance(v, range) else v for k, v in ranges.items()},
            "targets": tuning.parse_targets(targets),
            "trials": check_whole("trials", trials, 1, tuning.MAX_TRIALS),
            "trial_deals": first,
        }
        targeted(make_condition("trial", _BASELINE, game, [0], range(first)), settings["targets"])
    strengths = [_Strength(0, range(first, first + deals))]
    if strong is not None:
        settings["strong_deals"] = strong_deals
        strengths.append(_Strength(1, range(first, first + strong_deals)))
    entrants = enter([a for a in (agent, strong, _NOVICE if is_health else None) if a is not None])

    with runner.running(
        "balance",
        game,
        entrants,
        settings,
        out=out,
        seed=seed,
        move_time=move_time,
        start_time=start_time,
        workers=workers,
        ray=ray,
        progress=progress,
        trust_unchanged=trust_unchanged,
    ) as run:
        if ranges:
            variants = [_tune(run, game, ranges, settings["targets"], trials, range(first))]
        conditions = []
        for strength in strengths:
            conditions += _comparisons(game, variants, gifts, strength)
            conditions += _health_checks(game, entrants, strength) if is_health else []
        run.play(conditions)
    return BalanceResults(StoredRun(run.path))


def _digest(game: Game) -> str:
    return hashlib.sha256(json.dumps(game.describe()).encode()).hexdigest()[:16]


def _gifts(game: Game, names: Sequence[str]) -> list[tuple[str, int, Variant]]:
    return [
        (changes.label_of(item), seat, changes.apply_changes(game, item.changes(seat)))
        for item in changes.interventions(game, names)
        for seat in range(game.num_players)
    ]


def _comparisons(
    game: Game,
    variants: Sequence[Variant],
    gifts: Sequence[tuple[str, int, Variant]],
    strength: _Strength,
) -> list[Condition]:
    lineup, deals = [strength.entrant], strength.deals
    conditions = [make_condition("baseline", _BASELINE, game, lineup, deals)]
    for label, changed, rules in variants:
        conditions.append(make_condition("variant", label, rules, lineup, deals, changes=changed))
    for label, seat, variant in gifts:
        # The seats take turns to get it, deal by deal.
        if own := deals[seat :: game.num_players]:
            conditions.append(make_condition("given", label, variant.game, lineup, own, seat=seat))
    return conditions


def _health_checks(game: Game, entrants: Sequence[Entrant], strength: _Strength) -> list[Condition]:
    own, deals = strength
    rival = len(entrants) - 1 if own == 0 else 0
    label = f"{entrants[own].name} against {entrants[rival].name}"
    match = deals[:_NOVICE_DEALS] if own == 0 else deals[: (len(deals) + 1) // 2]
    conditions = [make_condition("skill", label, game, [own, rival], match)]
    # Taking a game back to an earlier move needs agents that remember nothing.
    if game.num_players > 1 and refusable_offer(game) and entrants[own].compiled and own == 0:
        conditions.append(make_condition("refusal", "one offer refused", game, [own], deals))
    return conditions


def _tune(
    run: runner.Runner,
    game: Game,
    ranges: Mapping[str, Sequence[Any]],
    targets: Targets,
    trials: int,
    deals: range,
) -> Variant:
    def distance_of(variant: Variant) -> float:
        label, changed, rules = variant
        (number,) = run.play([make_condition("trial", label, rules, [0], deals, changes=changed)])
        return distance(aims(StoredRun(run.path), number, targets))

    return tuning.search(game, ranges, trials, run.seed, distance_of)
