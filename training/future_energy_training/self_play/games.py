"""Playing whole games side by side, and recording a step for each of the learner's decisions.

A game's steps depend only on its seed, its seating and the networks, not on the games beside it.
So the collector can share games out among any number of workers.
"""

import functools
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from future_energy_agents.batches import choose, softmax
from future_energy_agents.policy.inputs import rule_values
from future_energy_env import Agent, Game, make_agent
from future_energy_env.core.deciders import BatchDecider, runner_for
from future_energy_env.core.restrictions import RestrictionTable, parse_restriction
from future_energy_env.core.runner import CALLER
from future_energy_env.core.seeds import draw_uniform
from future_energy_env.io.checks import Numbers
from future_energy_training.self_play import gae
from future_energy_training.self_play.counts import count_games
from future_energy_training.self_play.snapshot import Snapshot, SnapshotAgent, SnapshotSearch
from future_energy_training.self_play.workers import SharedMemory

Columns = dict[str, NDArray[Any]]


class Matchup(NamedTuple):
    """Some games of one variant, in which one rival has all the seats that the learner has not."""

    game: Game
    rival: str | Snapshot | None  # None if the learner has every seat
    seeds: Numbers
    is_learner: NDArray[np.bool_]  # games × seats


class Targets(NamedTuple):
    """How the learning targets are made."""

    reward: str
    scale: float
    gamma: float
    gae_lambda: float
    simulations: int  # if above 0, a search chooses the moves
    restriction: str = ""  # narrows the learner's legal moves


class Room(NamedTuple):
    """A stretch of shared memory for the two large columns, `inputs` and `masks`."""

    memory: SharedMemory | None
    start: int  # in bytes
    rows: int
    inputs: int  # the columns' widths
    actions: int

    def columns(self, rows: int | None = None) -> Columns:
        size = self.rows * (4 * self.inputs + self.actions)
        raw = self.memory.array[self.start :][:size] if self.memory else np.empty(size, np.uint8)
        inputs, masks = np.split(raw, [4 * self.rows * self.inputs])
        return {
            "inputs": inputs.view(np.float32).reshape(-1, self.inputs)[:rows],
            "masks": masks.view(bool).reshape(-1, self.actions)[:rows],
        }


class Job(NamedTuple):
    """What one worker plays at a time."""

    matchups: Sequence[Matchup]
    learner: Snapshot
    targets: Targets
    room: Room
    collector_id: str  # a process loads each named rival once for all the jobs of one collector


class Played(NamedTuple):
    """A job's result.

    Attributes:
        columns: A row for each step, in order of time: `actions`, `log_probs`, `values`, `returns`,
            `advantages`, `wins` (each seat's share, from the mover on), `is_self_play`, and with a
            search its `shares`. `inputs` and `masks` are here too, unless they are in the room.
        seats: For each step, the number of its seat, counting through all the job's games.
        payoffs: Of the learner's seats.
        rival_ahead: For each game, the share of pairs of seats in which the rival ended ahead.
        scores: Of the learner's seats.
        counts: Totals over the games, from `count_games`.
    """

    columns: Columns
    seats: Numbers
    payoffs: NDArray[Any]
    rival_ahead: NDArray[Any]
    scores: NDArray[Any]
    counts: Counter[str]


@functools.lru_cache(maxsize=32)
def _named_agent(name: str, collector_id: str) -> Agent:
    return make_agent(name)


class _RunningMatchup:
    def __init__(self, matchup: Matchup, first_seat: int, job: Job) -> None:
        self.matchup, self.game, self._first_seat = matchup, matchup.game, first_seat
        self._rule_values = rule_values(self.game, job.learner.rules)
        self._restriction = None
        if label := job.targets.restriction:
            self._restriction = RestrictionTable(self.game, [parse_restriction(self.game, label)])
        rivals: list[Any] = []
        if isinstance(matchup.rival, Snapshot):
            rivals = [SnapshotAgent(matchup.rival, temperature=1.0)]
        elif matchup.rival:
            rivals = [_named_agent(matchup.rival, job.collector_id)]
        self.runner = runner = runner_for(self.game, len(matchup.seeds), rivals)
        self.states, self._all = runner.states, runner.states.rows
        streams = runner.deal(self._all, matchup.seeds)
        runner.seat(self._all, np.where(matchup.is_learner, CALLER, 0), streams)
        # A network as the rival makes one move at a time, which keeps its batches large.
        self._pace = 1 if any(isinstance(d, BatchDecider) for d in runner.deciders) else None
        self.search_rng = np.random.default_rng(matchup.seeds[0])

    def let_rivals_move(self) -> bool:
        """Then `rows` and `seats` are where the learner is to move. False once all are over."""
        if self.runner.deciders:
            self.runner.run(self._all, self._pace)
        movers = self.runner.players()
        is_open = movers >= 0
        self.rows = (is_open & self.matchup.is_learner[self._all, movers]).nonzero()[0]
        self.seats = movers[self.rows]
        return bool(is_open.any())

    def observe(self, inputs: NDArray[Any], masks: NDArray[Any], reward: str) -> tuple[Any, ...]:
        """Fill those arrays. Returns each step's seat number, points so far and random number."""
        rows, seats, own = self.rows, self.seats, inputs.shape[1] - len(self._rule_values)
        observations, legal = self.runner.observe(rows, seats)
        inputs[:, :own], inputs[:, own:] = observations[:, :own], self._rule_values
        masks[:] = legal.view(bool)
        if self._restriction:
            masks[:] = self._restriction.allowed(self.states, rows, masks, np.zeros_like(rows))
        earned = self.states.scores()[rows, seats] if reward == "score" else np.zeros(len(rows))
        numbers = self._first_seat + rows * self.game.num_players + seats
        return numbers, earned, draw_uniform(self.runner.streams, (rows, seats))

    def outcomes(self) -> tuple[NDArray[Any], ...]:
        """Each seat's payoff, score, `wins` and `is_self_play`, and each game's `rival_ahead`."""
        results, seats = self.states.results(), np.arange(self.game.num_players)
        own = self.matchup.is_learner
        wins = np.zeros((own.size, max(self.game.ruleset.player_counts)), np.float32)
        clockwise = (seats[:, None] + seats) % len(seats)
        wins[:, : len(seats)] = results.win_shares[:, clockwise].reshape(-1, len(seats))
        standing = results.scores + results.win_shares / 2  # the winner's tie-break counts too
        pairs = ~own[:, :, None] & own[:, None, :]
        ahead = (1 + np.sign(standing[:, :, None] - standing[:, None, :])) / 2
        rival_ahead = (ahead * pairs).sum((1, 2)) / np.maximum(1, pairs.sum((1, 2)))
        is_self_play = np.full(own.size, self.matchup.rival is None)
        return results.payoffs.ravel(), results.scores.ravel(), wins, is_self_play, rival_ahead


def play(job: Job) -> Played:
    """Play the games to their ends. At each tick, the network decides in all of them at once."""
    targets, room, large = job.targets, job.room, job.room.columns()
    firsts = np.cumsum([0, *(matchup.is_learner.size for matchup in job.matchups)])
    every = [_RunningMatchup(*each, job) for each in zip(job.matchups, firsts, strict=False)]
    playing, size, ticks, records = every, 0, [], []
    while playing := [each for each in playing if each.let_rivals_move()]:
        if not (due := [each for each in playing if len(each.rows)]):
            continue
        ends = np.cumsum([size, *(len(each.rows) for each in due)]).tolist()
        if ends[-1] > room.rows:
            room, before = room._replace(memory=None, rows=2 * ends[-1]), large
            for name, column in (large := room.columns()).items():
                column[:size] = before[name][:size]
        inputs, masks = large["inputs"], large["masks"]
        parts = list(zip(due, ends, ends[1:], strict=False))
        seen = [each.observe(inputs[a:b], masks[a:b], targets.reward) for each, a, b in parts]
        seats, earned, uniform = map(np.concatenate, zip(*seen, strict=True))
        ticks.append(tick := slice(size, ends[-1]))
        record = _sample(job.learner, inputs[tick], masks[tick], uniform)
        if targets.simulations:
            record |= _search(due, job)
        for each, a, b in parts:
            each.runner.apply(each.rows, record["actions"][a - size : b - size])
        records.append(record | {"seats": seats, "earned": earned})
        size = ends[-1]

    outcomes = zip(*(each.outcomes() for each in every), strict=True)
    payoffs, scores, wins, is_self_play, rival_ahead = map(np.concatenate, outcomes)
    own = np.concatenate([each.is_learner.ravel() for each in job.matchups])
    counts = Counter[str]()
    for each in every:
        counts.update(count_games(each.runner))
    results = payoffs[own], rival_ahead, scores[own], counts
    if not records:
        return Played({}, np.empty(0, np.int64), *results)
    columns = {name: np.concatenate([each[name] for each in records]) for name in records[0]}
    seats, earned, values = columns.pop("seats"), columns.pop("earned"), columns["values"]
    earned, paid = targets.scale * earned.astype(np.float32), targets.scale * payoffs
    found = gae.advantages(seats, values, earned, paid, ticks, targets.gamma, targets.gae_lambda)
    columns |= {"advantages": found, "returns": found + values}
    columns |= {"wins": wins[seats], "is_self_play": is_self_play[seats]}
    if room.memory is None:
        columns |= {name: column[:size] for name, column in large.items()}
    return Played(columns, seats, *results)


def _sample(learner: Snapshot, inputs: Any, masks: Any, uniform: Any) -> Columns:
    rows, actions, logits, values = learner.score(inputs, masks)
    chosen = choose(rows, logits, 1.0, uniform)
    log_probs = np.log(softmax(rows, logits)[chosen])
    return {"actions": actions[chosen], "log_probs": log_probs, "values": values}


def _search(due: Sequence[_RunningMatchup], job: Job) -> Columns:
    targets = job.targets
    search = SnapshotSearch(job.learner, targets.simulations, targets.reward, targets.scale)
    found = [
        search.analyse(each.states.take(each.rows), int(each.search_rng.integers(2**63)))
        for each in due
    ]
    shares = np.concatenate([each.shares for each in found], dtype=np.float32)
    return {"actions": np.concatenate([each.action for each in found]), "shares": shares}
