"""`open_results`: a stored run of either kind."""

from typing import Any

from future_energy_env.arena.balance.results import BalanceResults
from future_energy_env.arena.runs.storage.reader import StoredRun
from future_energy_env.arena.tournament.results import TournamentResults
from future_energy_env.io.errors import DataError
from future_energy_env.io.files import PathLike


def open_results(path: PathLike, game: Any = None) -> TournamentResults | BalanceResults:
    """The run in that folder or file, even one that is still being played.

    Args:
        game: Your own game or house rule, as for `load_record`, or a list of several. The figures
            can be read without it, but taking out a game's record needs it.
    """
    stored = StoredRun(path, game)
    if stored.kind not in ("tournament", "balance"):
        raise DataError(f"{stored.path}: kind: {stored.kind!r:.40} is unknown to this release")
    return TournamentResults(stored) if stored.kind == "tournament" else BalanceResults(stored)
