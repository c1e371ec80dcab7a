"""`BalanceResults`: a balance experiment's findings and its report."""

import functools
from typing import Any

from future_energy_env.arena.balance.findings import Findings, analyse
from future_energy_env.arena.balance.reports.summary import balance_report
from future_energy_env.arena.balance.variants import COMPONENTS
from future_energy_env.arena.runs.provenance import provenance
from future_energy_env.arena.runs.reports.document import Report
from future_energy_env.arena.runs.results import RunResults
from future_energy_env.io.schema import fold


class BalanceResults(RunResults):
    """What `run_balance` returns, and `open_results` for an experiment."""

    @functools.cached_property
    def findings(self) -> Findings:
        """The figures: the game's `health`, the variants' `effects`, and the rest."""
        return analyse(self.stored)

    @functools.cached_property
    def report(self) -> Report:
        """The answer and the sections, as `write_report` shows them."""
        return balance_report(self.stored, self.findings)

    def to_dict(self) -> dict[str, Any]:
        """The answer, all the figures, and what is needed to repeat the run, as JSON data."""
        variants: dict[str, dict[str, Any]] = {}
        for condition in self.stored.conditions:
            if condition.role == "variant" and condition.label not in variants:
                changes = condition.details["changes"]
                variants[condition.label] = {"changes": changes}
                if COMPONENTS in map(fold, changes):  # the file may be edited or lost
                    rules = provenance(condition.rules, None)
                    variants[condition.label] |= {k: rules[k] for k in (COMPONENTS, "overrides")}
        # Unlike a tournament's, a seed that was drawn at random is no secret here.
        return super().to_dict() | {"seed": self.stored.settings["seed"], "variants": variants}

    def _figures(self) -> Findings:
        return self.findings
