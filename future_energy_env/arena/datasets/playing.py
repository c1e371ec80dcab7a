"""Playing a dataset's games, and keeping the weight that each agent gave to each action."""

import functools
from collections.abc import Generator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.runs.agent_worker import AgentWorker
from future_energy_env.arena.runs.pool import WorkerPool
from future_energy_env.core.agent import Agent, rates_its_moves
from future_energy_env.core.deciders import ActDecider, decider_for
from future_energy_env.core.game import Game
from future_energy_env.core.runner import Runner
from future_energy_env.core.seeds import check_seed, child_seeds
from future_energy_env.core.specs import AgentLike
from future_energy_env.core.state import View
from future_energy_env.core.states import States
from future_energy_env.io.checks import Numbers, check_whole
from future_energy_env.io.errors import AgentError, OptionError

GAMES_AT_ONCE = 32
MAX_DEALS = 10_000_000
_ROUNDING = 1e-3


class Shares(NamedTuple):
    actions: NDArray[np.int32]
    weights: NDArray[np.float32]


class RatingDecider(ActDecider):
    """Asks for `rate` just before each `act`, which then draws the same random numbers."""

    def __init__(self, agent: Agent, game: Game) -> None:
        super().__init__(agent, game)
        self.shares: dict[int, dict[int, Shares]] = {}  # by row and decision

    def ask(self, agent: Agent, view: View, runner: Runner, row: int) -> int:
        generator = agent.rng.bit_generator if hasattr(agent, "rng") else None
        unused = generator and generator.state
        self.shares.setdefault(row, {})[int(runner.num_moves[row])] = _rated(agent, view)
        if generator and unused:
            generator.state = unused
        return agent.act(view)


def _rated(agent: Agent, view: View) -> Shares:
    answer = agent.rate(view)
    try:
        shares = Shares(np.array(list(answer), np.int32), np.array([*answer.values()], np.float32))
        is_sound = (
            set(view.legal_actions).issuperset(answer)
            and shares.weights.min() >= 0
            and abs(shares.weights.sum() - 1) < _ROUNDING
        )
    except (TypeError, ValueError, AttributeError, OverflowError):
        is_sound = False
    if not is_sound:
        raise AgentError(
            f"{type(agent).__name__}.rate must give legal actions shares that sum to 1, not "
            f"{answer!r:.80}. To write a dataset without shares, add --no-shares"
        )
    return shares


class PlayedGame(NamedTuple):
    """A game's seed and moves: small to send, and enough to replay its observations."""

    number: int
    seed: int
    seating: Numbers  # the agents' numbers
    moves: NDArray[np.int32]
    shares: dict[int, Shares]  # by the decision's number


class _DatasetWorker(AgentWorker):
    """Plays the games with the numbers that it is given."""

    def __init__(self, game: Game, agents: Sequence[AgentLike], seed: int, rates: bool) -> None:
        super().__init__(agents)
        self._game, self._seed, self._rates = game, seed, rates

    @functools.cached_property
    def _runner(self) -> Runner:
        deciders = [
            RatingDecider(agent, self._game)
            if self._rates and rates_its_moves(agent)
            else decider_for(agent, self._game)
            for agent in self.agents
        ]
        return Runner(States.blank(self._game, GAMES_AT_ONCE), deciders)

    def games_per_task(self) -> int:
        """One for slow agents, so that progress shows and a stop is prompt."""
        return 1 if any(decider.remembers for decider in self._runner.deciders) else GAMES_AT_ONCE

    def do(self, task: range) -> list[PlayedGame]:
        runner = self._runner
        numbers = np.array(task)
        rows, seeds = np.arange(len(task)), child_seeds(self._seed, numbers)
        seating = (numbers[:, None] + np.arange(self._game.num_players)) % len(runner.deciders)
        runner.play(rows, seating, runner.deal(rows, seeds))
        raters = [decider for decider in runner.deciders if isinstance(decider, RatingDecider)]
        return [
            PlayedGame(
                number,
                int(seeds[row]),
                seating[row],
                runner.moves[row, : runner.num_moves[row]].copy(),
                {move: each for r in raters for move, each in r.shares.pop(row, {}).items()},
            )
            for row, number in enumerate(task)
        ]


def play_games(
    game: Game,
    agents: Sequence[AgentLike],
    deals: int,
    seed: int | None,
    *,
    shares: bool = False,
    workers: int | None = None,
    ray: str | None = None,
) -> Generator[list[PlayedGame], None, None]:
    """A few games at a time, in order. In game g, seat s has agent (g + s) modulo their number."""
    deals, seed = check_whole("deals", deals, 1, MAX_DEALS), check_seed(seed)
    if isinstance(agents, str) or not agents:
        raise OptionError("agents: give a list of at least one")
    with WorkerPool(workers, ray, _DatasetWorker(game, agents, seed, shares)) as pool:
        size = pool.ask(_DatasetWorker.games_per_task)
        tasks = (range(first, min(deals, first + size)) for first in range(0, deals, size))
        for _, games in pool.results(tasks, in_order=True):
            yield games
