"""The strong player: a second agent, which shows whether a finding depends on who plays.

`--strong auto` takes the policy, or else the search, but only one that beats the main agent in a
match under each set of rules of the experiment. No clock is read, so the choice can be repeated.
"""

import dataclasses
import itertools
import re
import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from future_energy_env.arena.balance.agents import match_wins
from future_energy_env.arena.balance.boards import GeneratedBoards
from future_energy_env.arena.balance.experiment import Experiment, Planner
from future_energy_env.arena.balance.play.tallies import BalanceTallier
from future_energy_env.arena.balance.series import MATCHES, Series
from future_energy_env.arena.runs.conditions import MAX_DEALS
from future_energy_env.arena.runs.options import RunOptions
from future_energy_env.arena.runs.run import open_run
from future_energy_env.arena.runs.statistics import ALPHA, Estimate, mean_of
from future_energy_env.arena.runs.storage.reader import StoredRun
from future_energy_env.bots.entrants import enter
from future_energy_env.core.game import Game
from future_energy_env.core.house_rules.ruleset import without_house_rule
from future_energy_env.core.registry import load_game
from future_energy_env.core.specs import AgentLike, make_agent, parse_agent
from future_energy_env.io.checks import check_whole
from future_energy_env.io.errors import DataError, InputError, OptionError
from future_energy_env.io.files import PathLike
from future_energy_env.io.schema import fold

AUTO, POLICY, SEARCH = "auto", "ppo", "mcts:simulations=50"
# These take about equally long. In that time `guided` would play a dozen deals, which show nothing.
SEARCH_DEALS, POLICY_DEALS = 200, 4000
# With --strategies, the games under each restriction: one for every seat of every deal.
STRATEGY_GAMES, _SEARCH_STRATEGY_GAMES = 2000, 240

# A match is a group-sequential test: it is judged after each of these numbers of deals, and
# Bonferroni's correction pays for looking several times.
_LOOKS = (8, 16, 32, 64, 128)
_FEWEST_LOOKS = 2
_MATCH_SEED = 2**40 + 1  # fixed, and unlikely to be the seed of the run itself
_MATCH_BOARDS = 4  # with --boards


class StrongPlayer(NamedTuple):
    agent: AgentLike | None
    deals: int
    matches: list[dict[str, Any]]  # for each candidate that `auto` tried, its worst match


def choose_strong_player(
    experiment: Experiment,
    agent: AgentLike,
    strong: AgentLike | None,
    deals: int | None,
    retrained_from: str | None,
    options: RunOptions,
) -> StrongPlayer:
    """Resolve `strong` and its `deals`, as `run_balance` takes them. A stored run keeps its own."""
    deals = None if deals is None else check_whole("strong_deals", deals, 1, MAX_DEALS)
    stored = _stored_run(options.out)
    settings = stored.settings if stored else {}
    matches = list(settings.get(MATCHES, []))

    def deals_for(player: AgentLike | None) -> int:
        usual = POLICY_DEALS if is_policy(player or retrained_from) else SEARCH_DEALS
        if experiment.is_survey and usual == SEARCH_DEALS:
            usual = _SEARCH_STRATEGY_GAMES // experiment.game.num_players
        if experiment.cards:  # it has further games to play, for its second opinions
            usual //= 2
        return deals or max(usual, settings.get("strong_deals", 0))

    if is_auto(strong) and stored:
        strong = _stored_player(stored, retrained_from)
    if not is_auto(strong):
        return StrongPlayer(strong, deals_for(strong), matches)
    rule_sets = experiment.rule_sets()
    candidates = [POLICY] * policy_sees_changes(list(rule_sets.values()), experiment.boards > 0)
    for candidate in [retrained_from] if retrained_from else [*candidates, SEARCH]:
        looks = [n for n in _LOOKS if n <= max(deals_for(candidate), _LOOKS[_FEWEST_LOOKS - 1])]
        matches.append(_qualify(candidate, agent, experiment, rule_sets, looks, options))
        if matches[-1]["is_stronger"]:
            return StrongPlayer(candidate, deals_for(candidate), matches)
    return StrongPlayer(None, deals_for(None), matches)


def is_auto(strong: object) -> bool:
    return isinstance(strong, str) and fold(strong) == AUTO


def is_policy(agent: object) -> bool:
    spec = parse_agent(agent) if isinstance(agent, str | Path) else None
    if spec and spec.path:
        return spec.path.suffix.lower() == ".onnx"
    return spec is not None and bool(re.fullmatch(rf"{POLICY}(_v\d+)?", fold(spec.name)))


def policy_sees_changes(games: Sequence[Game], on_other_boards: bool = False) -> bool:
    """Whether the game has a policy that observes all that differs from the shipped rules.

    One that cannot see a change cannot adapt to it, however well it plays.
    """
    if any(game is not without_house_rule(game) for game in games):
        return False
    try:
        policy: Any = make_agent(POLICY)
        observed = policy.rules_read(games[0])
    except InputError:
        return False
    shipped = load_game(games[0].name)
    # A network that observes no rules was also trained only on the shipped boards and cards.
    if not observed and (on_other_boards or any(g.components != shipped.components for g in games)):
        return False
    return all(
        own == usual or name in observed
        for game in games
        for name, own, usual in zip(
            game.rule_names, game.rule_vector, shipped.rule_vector, strict=True
        )
    )


def _stored_run(out: PathLike | None) -> StoredRun | None:
    try:
        return None if out is None else StoredRun(out)
    except DataError:  # there is none yet, or the writer will say what is wrong with it
        return None


def _stored_player(run: StoredRun, retrained_from: str | None) -> str | None:
    """Goes by the agent and not by its label, and never runs a file that only the run names."""
    has_played = any(c.lineup == (1,) and "agent" not in c.details for c in run.conditions)
    if not (has_played or ("strong_deals" in run.settings and "retrain" not in run.settings)):
        return None
    name, agent = run.entrants[1].name, run.entrants[1].agent
    if name == agent and agent in (POLICY, SEARCH, retrained_from):
        return agent
    spec = agent if name == agent else f"{name}={agent}"
    raise OptionError(
        f"{run.path} was begun with the strong player {spec}. "
        "Name that with --strong to go on with it, or choose another --out"
    )


def _qualify(
    candidate: str,
    agent: AgentLike,
    experiment: Experiment,
    rule_sets: Mapping[str, Game],
    looks: Sequence[int],
    options: RunOptions,
) -> dict[str, Any]:
    """Whether the candidate beats the agent under every set of rules, with its worst match."""
    shares: dict[str, Estimate] = {}
    with tempfile.TemporaryDirectory(prefix="future-energy-") as folder:
        options = dataclasses.replace(options, out=folder, seed=_MATCH_SEED)
        entrants = enter([agent, candidate])
        with open_run(
            "balance", experiment.game, entrants, {}, options, tallier=BalanceTallier
        ) as run:
            boards = GeneratedBoards(min(experiment.boards, _MATCH_BOARDS), _MATCH_SEED)
            planner, numbers = Planner(experiment.game, boards), defaultdict[str, list[int]](list)
            undecided = list(rule_sets)
            for deals in map(range, [0, *looks], looks):
                matches = (
                    planner.on_boards("skill", label, rule_sets[label], [1, 0], deals)
                    for label in undecided
                )
                conditions = list(itertools.chain.from_iterable(matches))
                for condition, number in zip(conditions, run.play(conditions), strict=True):
                    numbers[condition.label].append(number)
                stored = run.stored()
                shares |= {label: _win_share(Series(stored, numbers[label])) for label in undecided}
                undecided = [label for label in undecided if not _is_clear_win(shares[label])]
                if not undecided or any(_is_clear(shares[label]) for label in undecided):
                    break  # it is stronger everywhere, or clearly weaker somewhere
    worst = min(undecided or shares, key=lambda label: shares[label].mean)
    return {
        "player": candidate,
        "is_stronger": not undecided,
        "rule_sets": len(rule_sets),
        "worst_rules": worst,
        "deals": shares[worst].deals,
        "win_share": round(shares[worst].mean, 4),
    }


def _win_share(match: Series) -> Estimate:
    return mean_of(np.concatenate([match_wins(games) for games in match.batches()]))


def _is_clear_win(share: Estimate) -> bool:
    return share.mean >= 0.5 and _is_clear(share)


def _is_clear(share: Estimate) -> bool:
    """A one-sided exact binomial test, in the direction in which the share lies from a half."""
    return share.share_p_value(0.5) / 2 < ALPHA / len(_LOOKS)
