"""Matches, tournaments, balance experiments and datasets, for any game.

Each has its own folder: `evaluation/`, `tournament/`, `balance/` and `datasets/`. They share code
only through `runs/`.
"""

from future_energy_env.arena.balance.results import BalanceResults
from future_energy_env.arena.balance.run import run_balance
from future_energy_env.arena.datasets.writing import write_dataset
from future_energy_env.arena.evaluation.benchmark import (
    Benchmark,
    ScenarioResult,
    interquartile_mean,
    run_benchmark,
)
from future_energy_env.arena.evaluation.crossplay import CrossPlay, Rank, cross_play
from future_energy_env.arena.evaluation.match import Evaluation, evaluate
from future_energy_env.arena.results import open_results
from future_energy_env.arena.tournament.checking import Check, check_entrant
from future_energy_env.arena.tournament.results import TournamentResults
from future_energy_env.arena.tournament.run import run_tournament
from future_energy_env.bots.debugging import rerun_entrant

__all__ = [
    "BalanceResults",
    "Benchmark",
    "Check",
    "CrossPlay",
    "Evaluation",
    "Rank",
    "ScenarioResult",
    "TournamentResults",
    "check_entrant",
    "cross_play",
    "evaluate",
    "interquartile_mean",
    "open_results",
    "rerun_entrant",
    "run_balance",
    "run_benchmark",
    "run_tournament",
    "write_dataset",
]
