"""`TournamentResults`: a tournament's standings, and the pages made from them."""

import functools
from pathlib import Path

from future_energy_env.arena.runs.reports.document import Report
from future_energy_env.arena.runs.results import RunResults
from future_energy_env.arena.runs.storage.export import GameWeights
from future_energy_env.arena.runs.storage.schema import FILE_NAME
from future_energy_env.arena.tournament import feedback, grade_book, site
from future_energy_env.arena.tournament.publishing import PublicRun
from future_energy_env.arena.tournament.report import tournament_report
from future_energy_env.arena.tournament.rounds import Weights
from future_energy_env.arena.tournament.standings import Standings, standings
from future_energy_env.io.files import PathLike


class TournamentResults(RunResults):
    """What `run_tournament` returns, and `open_results` for a tournament."""

    @functools.cached_property
    def standings(self) -> Standings:
        """The figures, with the `entrants` best first."""
        return standings(self.stored)

    @functools.cached_property
    def report(self) -> Report:
        """The answer and the sections, as `write_report` shows them."""
        return tournament_report(self.stored, self.standings)

    def write_standings(self, path: PathLike) -> Path:
        """Write a `.csv` file with a row for each entrant, even one that does not load."""
        return grade_book.write_standings(self.stored, self.standings, self._public, path)

    def write_site(self, folder: PathLike, replays: int = site.REPLAYS) -> Path:
        """Write static pages that are safe to publish, with that many games. Returns the first."""
        return site.write_site(self._public, folder, replays)

    def write_feedback(
        self, folder: PathLike | None = None, replays: int = feedback.REPLAYS
    ) -> Path:
        """Write a private folder for each entrant, with that many of its worst games.

        They go into `folder`, which is returned; by default `feedback` beside the results.
        """
        name = "feedback" if self.path.name == FILE_NAME else f"{self.path.stem}-feedback"
        return feedback.write_feedback(self._public, folder or self.path.with_name(name), replays)

    @functools.cached_property
    def _public(self) -> PublicRun:
        return PublicRun(self.stored, self.standings)

    def _game_weights(self) -> GameWeights:
        return Weights(self.stored).of

    def _figures(self) -> Standings:
        return self.standings
