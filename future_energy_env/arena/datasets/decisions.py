"""Playing games for a dataset, and turning them into columns with a row for each decision."""

import functools
import pickle
import tempfile
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from future_energy_env.arena.datasets.shares import RatingDecider, Shares
from future_energy_env.arena.evaluation.match import MAX_DEALS_IN_PROCESS
from future_energy_env.arena.runs.pool import Worker, WorkerPool
from future_energy_env.bots.entrants import Entrant, enter
from future_energy_env.bots.transfer import Luggage, pack, unpack_all
from future_energy_env.core.agent import rates_its_moves
from future_energy_env.core.deciders import decider_for
from future_energy_env.core.game import Game
from future_energy_env.core.runner import Runner
from future_energy_env.core.seeds import check_seed, child_seeds
from future_energy_env.core.specs import AgentLike, make_agent
from future_energy_env.core.states import States
from future_energy_env.io.checks import Numbers, check_whole
from future_energy_env.io.errors import OptionError

GAMES_AT_ONCE = 32

Columns = dict[str, NDArray[Any]]


class Course(NamedTuple):
    """One game, small enough to send: observations are made by playing it again."""

    number: int
    seed: int
    seating: Numbers  # the agents' numbers
    moves: NDArray[np.int32]
    shares: dict[int, Shares]  # by the decision's number


class _Table(Worker):
    """Plays the games with the numbers that it is given."""

    def __init__(self, game: Game, agents: Sequence[AgentLike], seed: int, rates: bool) -> None:
        self._game, self._seed, self._rates = game, seed, rates
        self._agents: Sequence[AgentLike | Entrant] = agents
        self._scratch: tempfile.TemporaryDirectory[str] | None = None

    def pack_up(self) -> None:
        """Before it is sent to other processes."""
        self._agents = self._entrants = enter(self._agents)  # type: ignore[arg-type]

    def files_to_send(self) -> Iterator[Luggage]:
        return map(pack, self._entrants)

    def receive_files(self, luggage: Iterator[Luggage]) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="future-energy-")
        self._agents = unpack_all(self._entrants, luggage, Path(self._scratch.name))

    @functools.cached_property
    def _runner(self) -> Runner:
        agents = [make_agent(_unpacked(agent)) for agent in self._agents]
        deciders = [
            (RatingDecider if self._rates and rates_its_moves(agent) else decider_for)(
                agent, self._game
            )
            for agent in agents
        ]
        return Runner(States.blank(self._game, GAMES_AT_ONCE), deciders)

    def do(self, task: range | None) -> list[Course] | int:
        """Without games to play, it tells how many to ask for at once."""
        runner = self._runner
        if task is None:
            # Slow agents show their progress, and play no games that nobody asks for.
            return 1 if any(decider.remembers for decider in runner.deciders) else GAMES_AT_ONCE
        numbers = np.array(task)
        rows, seeds = np.arange(len(task)), child_seeds(self._seed, numbers)
        seating = (numbers[:, None] + np.arange(self._game.num_players)) % len(runner.deciders)
        runner.play(rows, seating, runner.deal(rows, seeds))
        raters = [decider for decider in runner.deciders if isinstance(decider, RatingDecider)]
        return [
            Course(
                number,
                int(seeds[row]),
                seating[row],
                runner.moves[row, : runner.num_moves[row]].copy(),
                {move: each for r in raters for move, each in r.shares.pop(row, {}).items()},
            )
            for row, number in enumerate(task)
        ]

    def close(self) -> None:
        if self._scratch:
            self._scratch.cleanup()


def _unpacked(agent: AgentLike | Entrant) -> Any:
    if not isinstance(agent, Entrant):
        return agent
    if agent.pickled:
        return pickle.loads(agent.pickled)
    return agent.folder.path if agent.folder else agent.agent


def play_courses(
    game: Game,
    agents: Sequence[AgentLike],
    deals: int,
    seed: int | None,
    *,
    shares: bool = False,
    workers: int | None = None,
    ray: str | None = None,
) -> Generator[list[Course], None, None]:
    """A few games at a time, in order. In game g, seat s has agent (g + s) modulo their number."""
    deals, seed = check_whole("deals", deals, 1, MAX_DEALS_IN_PROCESS), check_seed(seed)
    if isinstance(agents, str) or not agents:
        raise OptionError("agents: give a list of at least one")
    table = _Table(game, agents, seed, shares)
    with WorkerPool(workers, ray, table) as pool:
        if pool.is_parallel:
            table.pack_up()
        [(_, size)] = pool.results([None], in_order=True)
        tasks = (range(first, min(deals, first + size)) for first in range(0, deals, size))
        for _, courses in pool.results(tasks, in_order=True):
            yield courses


def decisions_of(
    game: Game, agents: Sequence[AgentLike], deals: int, seed: int | None
) -> Iterator[Columns]:
    return (replay(game, courses)[0] for courses in play_courses(game, agents, deals, seed))


def replay(game: Game, courses: Sequence[Course]) -> tuple[Columns, States]:
    """The rows of these games, and their final positions."""
    lengths = np.array([len(course.moves) for course in courses])
    starts, total = lengths.cumsum() - lengths, int(lengths.sum())
    row_of = np.repeat(np.arange(len(courses)), lengths)
    actions = np.concatenate([course.moves for course in courses]).astype(np.int64)
    seeds = np.array([course.seed for course in courses])
    seats, paid = np.empty(total, np.int64), np.empty(total, np.float32)
    observations = np.empty((total, game.observation_size), np.float32)
    masks = np.empty((total, game.num_actions), np.int8)
    runner = Runner(states := States.blank(game, len(courses)), [])
    runner.deal(states.rows, seeds)
    for move in range(lengths.max()):
        rows = np.flatnonzero(lengths > move)
        places = starts[rows] + move
        seats[places] = states.player[rows]
        paid[places] = states.payoffs()[rows, seats[places]]
        observations[places], masks[places] = runner.observe(rows, seats[places])
        runner.apply(rows, actions[places])
    results = states.results()
    outcomes = results.payoffs[row_of, seats]
    columns = {
        "game": np.array([course.number for course in courses])[row_of],
        "seed": seeds[row_of],
        "move": np.arange(total) - starts[row_of],
        "seat": seats,
        "agent": np.array([course.seating for course in courses])[row_of, seats],
        "observation": observations,
        "action_mask": masks,
        "action": actions,
        "outcome": outcomes,
        "win_share": results.win_shares[row_of, seats],
        "score": results.scores[row_of, seats],
        **_steps(row_of * game.num_players + seats, paid, outcomes),
    }
    return columns, states


def _steps(episodes: Numbers, paid: NDArray[np.float32], outcomes: NDArray[np.float32]) -> Columns:
    """A step lasts until its seat's next decision. The first also gets what was paid before it."""
    order = np.argsort(episodes, kind="stable")
    is_last = np.diff(episodes[order], append=-1) != 0
    after = np.where(is_last, outcomes[order], np.roll(paid[order], -1))
    before = np.where(np.roll(is_last, 1), np.float32(0), paid[order])
    back = np.argsort(order)
    return {"reward": (after - before)[back], "terminated": is_last[back]}


def shares_of(game: Game, courses: Sequence[Course]) -> NDArray[np.float32]:
    """Decisions × actions, as `replay` has them; NaN where the agent gave none."""
    given = [course.shares.get(move) for course in courses for move in range(len(course.moves))]
    table = np.zeros((len(given), game.num_actions), np.float32)
    for row, shares in zip(table, given, strict=True):
        if shares is None:
            row[:] = np.nan
        else:
            row[shares.actions] = shares.weights
    return table
