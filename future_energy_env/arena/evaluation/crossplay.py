"""`cross_play`: each agent against a table of each other, with a ranking and any cycles."""

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from future_energy_env.arena.evaluation import nash
from future_energy_env.arena.evaluation.fixtures import Fixture, play_fixtures
from future_energy_env.arena.evaluation.match import (
    HELD_OUT,
    EvaluationSeed,
    check_evaluation_seed,
    deal_seeds,
    share_interval,
)
from future_energy_env.arena.runs.options import Progress, RunOptions
from future_energy_env.arena.runs.provenance import provenance
from future_energy_env.arena.runs.reports.document import Cell, DataTable, Report, Section
from future_energy_env.arena.runs.reports.notebook import Reported
from future_energy_env.arena.runs.reports.words import counted, joined, number, span
from future_energy_env.arena.runs.run import as_game
from future_energy_env.arena.runs.statistics import ALPHA, Reals, Sums, holm, is_too_few
from future_energy_env.core.agent import Agent
from future_energy_env.core.game import Game
from future_energy_env.core.specs import AgentLike, AgentSpec, agent_label, parse_agent
from future_energy_env.io.checks import check_whole
from future_energy_env.io.errors import AgentError, OptionError, printable
from future_energy_env.io.files import PathLike
from future_energy_env.io.names import unused_name

CROSS_PLAY_FORMAT = 1
MAX_AGENTS = 40
MAX_DEALS = 10_000
_RESAMPLES = 200


class Rank(NamedTuple):
    """One agent's line in a `CrossPlay`'s ranking."""

    rank: int
    """From 1. Agents that cannot be ordered share one, and the next rank follows without a gap."""
    agent: str
    """Its name."""
    nash_average: float
    """Its advantage against the equilibrium mix of agents: 0 for the best, and at least -1."""
    low: float
    """The lower end of that figure's 95% interval, from a bootstrap over the deals."""
    high: float
    """The upper end."""
    weight: float
    """Its share of the equilibrium mix."""


@dataclass(frozen=True, eq=False)
class CrossPlay(Reported):
    """What `cross_play` returns. A matrix holds one of the row against a table of the column."""

    agents: tuple[str, ...]
    """The names of the rows and of the columns."""
    win_share: Reals
    """Agents × agents. The diagonal is `fair_share` by symmetry, and is not played."""
    low: Reals = field(repr=False)
    """The lower ends of its 95% intervals."""
    high: Reals = field(repr=False)
    """The upper ends."""
    fair_share: float
    """What an equal player would win."""
    ranking: tuple[Rank, ...]
    """Best first, by Nash averaging. Entering an agent twice changes nobody's rank."""
    cycles: tuple[tuple[str, ...], ...]
    """In each, every agent clearly beats the next, and the last beats the first."""
    per_deal: Reals = field(repr=False)
    """Agents × agents × deals: each deal's win share, over all seats."""
    setup: dict[str, Any] = field(repr=False)
    """The `release`, `game`, `options`, `components`, `overrides`, `seed`, and agents' `specs`."""

    def _sentences(self) -> list[str]:
        best = [each.agent for each in self.ranking if each.rank == 1]
        sentences = [f"{joined(best)} {'share first place' if best[1:] else 'ranks first'}."]
        if close := [each.agent for each in self.ranking if each.rank > 1 and each.high >= 0]:
            sentences.append(f"With more deals, {joined(close)} might rank first too.")
        for first, *others in self.cycles:
            sentences.append(f"A cycle: {first} beats {', which beats '.join([*others, first])}.")
        return sentences if self.cycles else [*sentences, "No cycle was found."]

    @property
    def report(self) -> Report:
        """The answer, the table of win shares, and the ranking."""
        rows: list[list[Cell | str]] = [
            [name, *(self._cell(row, column) for column in range(len(self.agents)))]
            for row, name in enumerate(self.agents)
        ]
        caption = "The win share of one of the row against a table of the column"
        ranks: list[list[Cell | str]] = [
            [
                str(each.rank),
                each.agent,
                number(each.nash_average, True, signed=True),
                span(each.low, each.high, True, signed=True, digits=1),
                number(each.weight, True, digits=0),
            ]
            for each in self.ranking
        ]
        headings = ["Rank", "Agent", "Nash average", "Range", "Weight"]
        explained = "Percentage points of win share behind the best mix of these agents"
        tables = [
            DataTable(["Agent", *self.agents], rows, caption, brief=True),
            DataTable(headings, ranks, explained, labels=2, brief=True),
        ]
        scope = (
            f"{counted(self.per_deal.shape[2], 'deal')} a match, each played from every seat. An "
            f"equal player would win {self.fair_share:.0%}. Ranges are 95% intervals."
        )
        return Report("Cross-play", self._sentences(), scope, [Section("", tables)])

    def _cell(self, row: int, column: int) -> Cell:
        ends = span(self.low[row, column], self.high[row, column], True, signed=False, digits=0)
        return Cell(number(self.win_share[row, column], True), "" if row == column else ends)

    def save_picture(self, path: PathLike) -> None:
        """Draw the win shares as a heat map, best agent first, to a .png, .svg or .pdf file."""
        from future_energy_env.arena.evaluation.heat_map import save_heat_map  # slow to import

        order = [self.agents.index(each.agent) for each in self.ranking]
        names = [self.agents[agent] for agent in order]
        steps = (zip(cycle, (*cycle[1:], cycle[0]), strict=True) for cycle in self.cycles)
        marked = {(names.index(a), names.index(b)) for pairs in steps for a, b in pairs}
        save_heat_map(path, names, self.win_share[np.ix_(order, order)], self.fair_share, marked)

    def to_dict(self) -> dict[str, Any]:
        """All figures but `per_deal`, and all that is needed to repeat the run, as JSON data."""
        return {
            "kind": "crossplay",
            "format": CROSS_PLAY_FORMAT,
            "agents": list(self.agents),
            **{key: getattr(self, key).tolist() for key in ("win_share", "low", "high")},
            "fair_share": self.fair_share,
            "ranking": [each._asdict() for each in self.ranking],
            "cycles": list(map(list, self.cycles)),
            "answer": self.answer,
            "deals": self.per_deal.shape[2],
            **self.setup,
        }


def cross_play(
    agents: Iterable[AgentLike] | Mapping[str, AgentLike],
    game: Game | str | None = None,
    *,
    deals: int = 250,
    seed: EvaluationSeed = HELD_OUT,
    out: PathLike | None = None,
    workers: int | None = None,
    ray: str | None = None,
    progress: Progress | None = None,
    trust_unchanged: bool = False,
) -> CrossPlay:
    """Play one of each agent against a table of each other, all on the same deals.

    In solo play both play each deal alone, and the higher score wins.

    Args:
        agents: Two or more, as a list or by name.
        deals: For each match. Each is played from every seat.
        seed: As in `evaluate`.
        out: A folder in which finished deals are stored, so that the same call resumes.
        workers: Local processes that play. With `ray`, the most CPUs.
        ray: The address of a Ray cluster to play on.
        progress: Called with the games finished and the games planned.
        trust_unchanged: Resume though an agent no longer plays stored deals in the same way.
    """
    game, named = as_game(game), _named(agents)
    names, players = list(named), list(named.values())
    seed = check_evaluation_seed(seed)
    seeds = deal_seeds(seed, check_whole("deals", deals, 1, MAX_DEALS))
    options = RunOptions(
        out=out, workers=workers, ray=ray, progress=progress, trust_unchanged=trust_unchanged
    )
    pairs = list(itertools.permutations(range(len(names)), 2))
    fixtures = [Fixture(game, row, (column,), seeds) for row, column in pairs]
    fair_share = 1 / max(2, game.num_players)
    per_deal = np.full((len(names), len(names), len(seeds)), fair_share)
    played = play_fixtures(players, fixtures, options, stop_at_failure=True)
    for (row, column), outcomes in zip(pairs, played, strict=True):
        if isinstance(outcomes, str):
            raise AgentError(f"{names[row]} against {names[column]} cannot be played: {outcomes}")
        per_deal[row, column] = outcomes.win_shares
    specs = [None if isinstance(each, Agent) else parse_agent(each).text for each in players]
    setup = provenance(game.describe(), seed) | {"specs": specs}
    return summarise(names, per_deal, fair_share, setup)


def _named(agents: Iterable[AgentLike] | Mapping[str, AgentLike]) -> dict[str, AgentLike]:
    """Each under a name of its own."""
    if isinstance(agents, str | Path | Agent | AgentSpec):
        agents = [agents]
    pairs = agents.items() if isinstance(agents, Mapping) else ((agent_label(a), a) for a in agents)
    listed = list(itertools.islice(pairs, MAX_AGENTS + 1))
    if not 2 <= len(listed) <= MAX_AGENTS:
        raise OptionError(f"agents: give 2 to {MAX_AGENTS}; for one alone, use evaluate")
    named: dict[str, AgentLike] = {}
    for label, agent in listed:
        named[unused_name(printable(str(label), 100), named)] = agent
    return named


def summarise(
    names: list[str], per_deal: Reals, fair_share: float, setup: dict[str, Any]
) -> CrossPlay:
    """The result of matches with these win shares, which are agents × agents × deals."""
    cells = np.array([[share_interval(match) for match in row] for row in per_deal])
    cells[np.diag_indices(len(names))] = fair_share
    # A row's advantage: what it wins among the column, less what the column wins among it.
    advantages = per_deal - per_deal.transpose(1, 0, 2)
    ranking, cycles = _ranking(names, advantages), _cycles(advantages)
    named_cycles = tuple(tuple(names[agent] for agent in cycle) for cycle in cycles)
    win_share, low, high = cells.transpose(2, 0, 1)
    return CrossPlay(
        tuple(names), win_share, low, high, fair_share, ranking, named_cycles, per_deal, setup
    )


def _ranking(names: list[str], advantages: Reals) -> tuple[Rank, ...]:
    advantage, deals = advantages.mean(axis=2), advantages.shape[2]
    average, weight = nash.nash_averages(advantage)
    low, high = np.full(len(names), -1.0), np.zeros(len(names))
    if not is_too_few(deals, 1):  # or the bootstrap would be sure of a few lucky deals
        draws = np.random.default_rng(0).dirichlet(np.ones(deals), _RESAMPLES)
        resampled = [nash.nash_averages(advantages @ draw).average for draw in draws]
        low, high = np.quantile(resampled, [ALPHA / 2, 1 - ALPHA / 2], axis=0)
    columns = np.c_[average, np.minimum(low, average), np.maximum(high, average), weight].tolist()
    return tuple(
        Rank(rank, names[agent], *columns[agent])
        for rank, tier in enumerate(nash.tiers(advantage), 1)
        for agent in tier
    )


def _cycles(advantages: Reals) -> list[tuple[int, ...]]:
    """Only advantages that are significant after Holm's correction count. Copies count once."""
    distinct = np.unique(nash.first_copies(advantages.mean(axis=2)))
    if len(distinct) < 3:
        return []
    rows, columns = distinct[np.array(np.triu_indices(len(distinct), 1))]
    sums = Sums()
    sums.add(advantages[rows, columns].T)
    signs = np.zeros(advantages.shape[:2])
    signs[rows, columns] = np.sign(sums.totals()[0]) * (np.array(holm(sums.p_values())) < ALPHA)
    return nash.cycles(signs - signs.T > 0)
