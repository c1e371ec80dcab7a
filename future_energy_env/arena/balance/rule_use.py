"""How often a house rule asks its questions, and what the players answer."""

from collections.abc import Iterator
from dataclasses import dataclass

from future_energy_env.arena.balance.series import Series, Term, find_series
from future_energy_env.arena.runs.statistics import Estimate
from future_energy_env.arena.runs.storage.reader import Games, StoredRun
from future_energy_env.core.house_rules.ruleset import ANSWERS_TITLE


@dataclass(frozen=True)
class RuleUse:
    """A question that left only one answer counts too."""

    change: str  # the label of a variant; "" for the unchanged game
    agent: str
    asked: Estimate  # questions in a game
    share_of_games: float  # with any question
    answers: dict[str, float]  # each one's share of all; empty if nothing was asked


def rule_uses(run: StoredRun) -> list[RuleUse]:
    """For each agent, and each set of rules whose house rule has `actions`."""
    return [
        _rule_use(label if role == "variant" else "", series, block.names)
        for role in ("baseline", "variant")
        for (label, _), series in find_series(run, role).items()
        for block in series.first.tallies
        if block.title == ANSWERS_TITLE
    ]


def _terms(games: Games) -> Iterator[Term[str]]:
    counts = games.tallied("use")[ANSWERS_TITLE]
    yield "answers", counts
    yield "asked", counts.sum(axis=1)
    yield "any", counts.any(axis=1)


def _rule_use(change: str, series: Series, names: tuple[str, ...]) -> RuleUse:
    sums = series.sums(_terms)
    asked, given = sums["asked"].one(), zip(names, sums["answers"].all(), strict=True)
    answers = {name: each.mean / asked.mean for name, each in given if asked.mean}
    return RuleUse(change, series.agent, asked, sums["any"].one().mean, answers)
