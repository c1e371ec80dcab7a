"""How one agent does against others, with each deal played from every seat."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from future_energy_env.arena.analysis.statistics import Estimate
from future_energy_env.core.input.checks import check_whole
from future_energy_env.core.input.errors import OptionError
from future_energy_env.core.play.game import Game
from future_energy_env.core.play.seeds import check_seed, child_seeds
from future_energy_env.core.seats.deals import Deals, plays_batches
from future_energy_env.core.seats.names import AgentLike, agent_label, make_agent

MAX_DEALS_IN_PROCESS = 10_000_000
_DEALS_AT_ONCE = 64


class Interval(NamedTuple):
    """An estimate with its 95% interval."""

    mean: float
    low: float
    high: float


def _estimate(by_deal: ArrayLike) -> Estimate:
    values = np.asarray(by_deal, float)
    deals = len(values)
    variance = float(values.var(ddof=1)) / deals if deals > 1 else 0.0
    # Equal values can leave a variance that is only rounding.
    return Estimate.student(float(values.mean()), variance**0.5 * (variance > 1e-15), deals)


def mean_interval(by_deal: ArrayLike) -> Interval:
    """Student's interval. Games on one deal are not independent, so pass one value a deal."""
    return Interval(*_estimate(by_deal)[:3])


def share_interval(by_deal: ArrayLike) -> Interval:
    """Wilson's interval for shares in [0, 1], at the sample size that the deals' spread implies."""
    return Interval(*_estimate(by_deal).as_share()[:3])


@dataclass(frozen=True)
class Evaluation:
    agent: str
    against: tuple[str, ...]
    deals: int
    games: int
    win_share: Interval | None  # a shared win is split; None in solo play
    fair_share: float
    score: Interval
    seconds_per_move: float
    rating: str | None = None  # in solo play, what the game calls a player with the mean score

    def to_dict(self) -> dict[str, Any]:
        """As JSON data; a bound that one deal cannot give is None."""
        return {
            key: {k: v if np.isfinite(v) else None for k, v in value._asdict().items()}
            if isinstance(value, Interval)
            else value
            for key, value in asdict(self).items()
        }


class Outcomes(NamedTuple):
    """The agent's results in some deals, each averaged over its seats."""

    win_shares: NDArray[np.float64]
    scores: NDArray[np.float64]
    seconds: float
    decisions: int


class Match:
    """One agent against one kind of rival, or against one agent for each rival seat."""

    def __init__(
        self, game: Game, agent: AgentLike, against: AgentLike | Sequence[AgentLike]
    ) -> None:
        is_list = isinstance(against, Sequence) and not isinstance(against, str)
        named: Any = against if is_list else [against]
        seats = game.num_players
        if seats > 1 and len(named) not in (1, seats - 1):
            raise OptionError(f"against: give one agent or {seats - 1}, not {len(named)}")
        rivals = list(named) if seats > 1 else []
        self.game = game
        self._labels = agent_label(agent), tuple(map(agent_label, rivals))
        agents = [make_agent(entrant) for entrant in (agent, *rivals)]
        clockwise = [0, *itertools.islice(itertools.cycle(range(1, len(agents))), seats - 1)]
        self._seatings = np.array([np.roll(clockwise, seat) for seat in range(seats)])
        # An agent that is asked one decision at a time would need a copy for every game.
        self.at_once = _DEALS_AT_ONCE if all(map(plays_batches, agents)) else 1
        self._rows = self.at_once * seats if self.at_once > 1 else 1
        self._deals = Deals(game, self._rows, agents)

    def play(self, seeds: NDArray[np.int64]) -> Outcomes:
        deals, seats = self._deals, self.game.num_players
        seconds, decisions = deals.seconds[0], deals.decisions[0]
        all_seeds, own_seats = np.repeat(seeds, seats), np.tile(np.arange(seats), len(seeds))
        shares, scores = np.empty(len(all_seeds)), np.empty(len(all_seeds))
        for first in range(0, len(all_seeds), self._rows):
            part = slice(first, first + self._rows)
            own = own_seats[part]
            rows = np.arange(len(own))
            deals.start(rows, all_seeds[part], self._seatings[own])
            deals.run()
            results = deals.results()
            shares[part], scores[part] = results.win_shares[rows, own], results.scores[rows, own]
        return Outcomes(
            shares.reshape(-1, seats).mean(1),
            scores.reshape(-1, seats).mean(1),
            deals.seconds[0] - seconds,
            deals.decisions[0] - decisions,
        )

    def summarise(self, parts: Sequence[Outcomes]) -> Evaluation:
        shares = np.concatenate([part.win_shares for part in parts])
        seats = self.game.num_players
        score = mean_interval(np.concatenate([part.scores for part in parts]))
        return Evaluation(
            *self._labels,
            deals=len(shares),
            games=len(shares) * seats,
            win_share=share_interval(shares) if seats > 1 else None,
            fair_share=1 / seats,
            score=score,
            seconds_per_move=sum(p.seconds for p in parts)
            / max(1, sum(p.decisions for p in parts)),
            rating=self.game.ruleset.solo_rating(score.mean) if seats == 1 else None,
        )


def evaluate(
    game: Game,
    agent: AgentLike,
    against: AgentLike | Sequence[AgentLike] = "random",
    deals: int = 250,
    seed: int | None = 0,
    progress: Callable[[int], object] | None = None,
) -> Evaluation:
    """Play each deal once from every seat.

    Args:
        against: One agent for all rivals, or one for each, clockwise. Ignored in solo play.
        seed: A deal depends only on this and on its number.
        progress: Called with the number of deals finished so far.
    """
    deals = check_whole("deals", deals, 1, MAX_DEALS_IN_PROCESS)
    seeds = child_seeds(check_seed(seed), np.arange(deals))
    match = Match(game, agent, against)
    # Small steps first, so that slow agents show progress.
    parts, done, step = [], 0, min(match.at_once, 1 if progress else deals)
    while done < deals:
        parts.append(match.play(seeds[done : done + step]))
        done = min(deals, done + step)
        step = min(match.at_once, 2 * step) if parts[-1].seconds < 0.5 else step
        if progress:
            progress(done)
    return match.summarise(parts)
