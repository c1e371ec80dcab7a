"""`BalanceResults`: a balance experiment's findings and its report."""

import functools

from future_energy_env.arena.balance.analysis.findings import Findings, findings
from future_energy_env.arena.balance.reports.summary import balance_report
from future_energy_env.arena.runs.reports.document import Report
from future_energy_env.arena.runs.results import RunResults


class BalanceResults(RunResults):
    """What `run_balance` returns, and `open_results` for an experiment."""

    @functools.cached_property
    def findings(self) -> Findings:
        """The figures: the game's `health`, the variants' `effects`, and the rest."""
        return findings(self.stored)

    @functools.cached_property
    def report(self) -> Report:
        """The answer and the sections, as `write_report` shows them."""
        return balance_report(self.stored, self.findings)

    def _figures(self) -> Findings:
        return self.findings
