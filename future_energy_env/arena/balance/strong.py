"""`--strong auto`: the best player that can judge an experiment in the time of a small search.

The choice reads no clock, since a run's result may depend on its seed alone.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from future_energy_env.arena.runs.storage.reader import StoredRun
from future_energy_env.core.game import Game
from future_energy_env.core.registry import load_game
from future_energy_env.core.specs import make_agent, parse_agent
from future_energy_env.io.errors import DataError
from future_energy_env.io.files import PathLike

AUTO, POLICY, SEARCH = "auto", "ppo", "mcts:simulations=50"
# Of about the same running time. `guided` would get through a dozen, which show nothing.
SEARCH_DEALS, POLICY_DEALS = 200, 4000


def best_for(games: Sequence[Game], on_other_boards: bool = False) -> str:
    """The policy, if it is strong at this game and can see all that differs from what it knows."""
    if not games[0].ruleset.study().has_strong_policy:
        return SEARCH
    policy: Any = make_agent(POLICY)
    usual, reads = load_game(games[0].name), policy.rules_read(games[0])
    # A network that reads no rules has also met only the shipped boards and cards.
    if not reads and (on_other_boards or any(g.components != usual.components for g in games)):
        return SEARCH
    for game in games:
        numbers = zip(game.rule_names, game.rule_vector, usual.rule_vector, strict=True)
        if any(own != shipped and name not in reads for name, own, shipped in numbers):
            return SEARCH
    return POLICY


class Choice(NamedTuple):
    agent: str | None = None
    deals: int = 0


def chosen_before(out: PathLike | None) -> Choice:
    """The strong player of the run that is there, with its deals. A run keeps the one it had."""
    try:
        run = StoredRun(Path(out)) if out is not None else None
    except DataError:  # there is none yet, or the writer will say what is wrong with it
        return Choice()
    if run and "strong_deals" in run.settings and run.entrants[1].name in (POLICY, SEARCH):
        return Choice(run.entrants[1].name, run.settings["strong_deals"])
    return Choice()


def is_policy(agent: object) -> bool:
    spec = parse_agent(agent) if isinstance(agent, str | Path) else None
    if spec and spec.path:
        return spec.path.suffix.lower() == ".onnx"
    return spec is not None and spec.name.lower() in (POLICY, f"{POLICY}_v0")


def fitting_deals(agent: object) -> int:
    """A policy is some twenty times as fast as the search, and anything else may be slow."""
    return POLICY_DEALS if is_policy(agent) else SEARCH_DEALS
