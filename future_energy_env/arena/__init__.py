"""Matches, tournaments and balance experiments, for any game."""

from future_energy_env.arena.balance import run_balance
from future_energy_env.arena.checking import Check, check_entrant
from future_energy_env.arena.dataset_files import write_dataset
from future_energy_env.arena.evaluation import Evaluation, evaluate
from future_energy_env.arena.results import BalanceResults, TournamentResults, open_results
from future_energy_env.arena.tournament import run_tournament

__all__ = [
    "BalanceResults",
    "Check",
    "Evaluation",
    "TournamentResults",
    "check_entrant",
    "evaluate",
    "open_results",
    "run_balance",
    "run_tournament",
    "write_dataset",
]
