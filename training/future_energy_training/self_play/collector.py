"""The collector: draws each rollout's games from the variants and the league."""

import math
import secrets
from collections import Counter, deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from future_energy_env import Game, OptionError
from future_energy_training.network.parallel import Map
from future_energy_training.self_play.counts import GAMES
from future_energy_training.self_play.games import Job, Matchup, Played, Room, Targets, play
from future_energy_training.self_play.league import League
from future_energy_training.self_play.rollout_buffer import Rollout, StepQueue
from future_energy_training.self_play.snapshot import Snapshot
from future_energy_training.self_play.variants import Variants
from future_energy_training.self_play.workers import Workers
from future_energy_training.settings import SELF, TrainingSettings

_STEPS_PER_MATCHUP, _MOST_MATCHUPS = 1024, 12  # each one costs a few calls at every tick
_STEPS_PER_SEARCHED_MATCHUP = 256
_LEAST_STEPS_PER_JOB = 2048  # a smaller job spends most of its time on calls, not in them
_SURPLUS = 0.08  # of a rollout, since a shortfall costs another whole round of games
_ROOM = 1.5  # shared memory, in rollouts. A job that outgrows its share sends its steps by pickle.
_STEPS_PER_SEAT_AT_FIRST = 50
_MOST_SEATS_WITHOUT_A_STEP = 10_000
_AGENT_COST = 0.2  # a guess at a named agent's seat, beside a network's; for sharing games out


class _Order(NamedTuple):
    """Games that are being played."""

    rivals: list[str]  # the name of each matchup's
    matchups: list[Matchup]
    jobs: list[Job]
    results: Iterator[Played]
    expected_steps: float


class Collector:
    """Games are played to their ends. Steps beyond one rollout wait for the next."""

    def __init__(
        self,
        settings: TrainingSettings,
        variants: Variants,
        league: League,
        seed: int,
        workers: Workers,
        device: torch.device,
    ) -> None:
        self._variants, self.league, self._workers = variants, league, workers
        self._rng, self._id, self._device = np.random.default_rng(seed), secrets.token_hex(), device
        reward = settings.training_reward(), settings.scale()
        discounts = settings.gamma, settings.gae_lambda
        self._targets = Targets(
            *reward, *discounts, settings.search_simulations, settings.restriction
        )
        self.size = settings.num_envs * settings.rollout_steps
        self._queue, self._handed_out = StepQueue(self.size, device), 0
        self._most_orders = 2 if settings.overlap else 1
        self._orders: deque[_Order] = deque()
        self._orders_made = self._steps = self._seats = 0
        self._latest: list[Played] = []  # without their steps

    def collect(self, learner: Snapshot, is_last: bool, run: Map = map) -> Rollout:
        """The next rollout, which holds until the next call.

        With `overlap`, the games of the rollout after it are under way when this returns.
        """
        queue, orders = self._queue, self._orders
        queue.drop(self._handed_out)
        before, self._latest = self._latest, []
        for ahead in range(len(orders) + 1, (1 if is_last else self._most_orders) + 1):
            self._order(learner, ahead)
        while queue.size < self.size or (is_last and orders):
            if not orders:
                self._order(learner, 1)
            self._receive(orders.popleft(), run)
        self._handed_out, self._latest = self.size, self._latest or before
        return queue.first(self.size)

    def metrics(self) -> dict[str, float]:
        """Means over the games that ended last: of the learner's seats, and of whole games."""
        totals = Counter[str]()
        for played in self._latest:
            totals.update(played.counts)
        games = totals.pop(GAMES)
        payoffs = np.concatenate([played.payoffs for played in self._latest])
        return {
            "rollout/ep_rew_mean": self._targets.scale * float(payoffs.mean()),
            "game/score": float(np.concatenate([each.scores for each in self._latest]).mean()),
            **{f"game/{name}": total / games for name, total in totals.items()},
        }

    def _order(self, learner: Snapshot, rollouts: int) -> None:
        """Start as many games as are still needed for that many rollouts."""
        coming = self._queue.size + sum(order.expected_steps for order in self._orders)
        if coming >= rollouts * self.size:
            return
        steps = rollouts * (1 + _SURPLUS) * self.size - coming
        rivals, matchups = self._draw_matchups(steps)
        jobs = self._make_jobs(self._share_out(matchups, learner, steps), learner)
        is_spread = self._targets.simulations or len(jobs) > 1
        results = self._workers.start(play, jobs) if is_spread else iter([play(jobs[0])])
        self._orders.append(_Order(rivals, matchups, jobs, results, steps))
        self._orders_made += 1

    def _receive(self, order: _Order, run: Map) -> None:
        rival_ahead = []
        for job, played in zip(order.jobs, order.results, strict=True):
            steps = len(played.seats)
            columns = played.columns
            if steps:
                columns = columns if "inputs" in columns else columns | job.room.columns(steps)
                # Game by game, an order that does not depend on how the games were shared out.
                self._queue.append(columns, np.argsort(played.seats, kind="stable"), run)
            self._steps, self._seats = self._steps + steps, self._seats + len(played.payoffs)
            self._latest.append(played._replace(columns={}))
            rival_ahead.append(played.rival_ahead)
        ends = np.cumsum([len(matchup.seeds) for matchup in order.matchups])
        by_matchup = np.split(np.concatenate(rival_ahead), ends[:-1])
        for name, ahead in zip(order.rivals, by_matchup, strict=True):
            self.league.record(name, len(ahead), float(ahead.sum()))
        if not self._steps and self._seats > _MOST_SEATS_WITHOUT_A_STEP:
            raise OptionError("with these rules the learner never has a decision")

    def _draw_matchups(self, steps: float) -> tuple[list[str], list[Matchup]]:
        if self._targets.simulations:
            count = math.ceil(steps / _STEPS_PER_SEARCHED_MATCHUP)
            draws = [(self._draw(), 1) for _ in range(count)]
        else:
            count = min(_MOST_MATCHUPS, math.ceil(steps / _STEPS_PER_MATCHUP))
            draws = list(Counter(self._draw() for _ in range(count)).items())
        per_seat = self._steps / self._seats if self._steps else _STEPS_PER_SEAT_AT_FIRST
        seats = steps / per_seat / count
        matchups = [self._seat(game, name, times * seats) for (game, name), times in draws]
        return [name for (_, name), _ in draws], matchups

    def _draw(self) -> tuple[Game, str]:
        game = self._variants.draw(self._rng)
        return game, self.league.draw(self._rng) if game.num_players > 1 else SELF

    def _seat(self, game: Game, name: str, learner_seats: float) -> Matchup:
        """Without self-play the learner has one seat, so it never counts on a copy of itself."""
        rng, players, rival = self._rng, game.num_players, self.league.rival(name)
        most = players - 1 if self.league.has_self_play else 1
        fewest, most = (1, most) if rival else (players, players)
        games = math.ceil(learner_seats / ((fewest + most) / 2))
        places = rng.permuted(np.tile(np.arange(players), (games, 1)), axis=1)
        is_learner = places < rng.integers(fewest, most + 1, (games, 1))
        return Matchup(game, rival, rng.integers(2**63, size=games), is_learner)

    def _share_out(
        self, matchups: list[Matchup], learner: Snapshot, steps: float
    ) -> list[list[Matchup]]:
        """The games of each job, in their order.

        A search, or a network in torch, may round differently in another batch. Their games are
        therefore grouped in the same way whatever the number of workers.
        """
        if self._targets.simulations:
            return [[matchup] for matchup in matchups]
        count = min(self._workers.cores, int(steps / _LEAST_STEPS_PER_JOB))
        if count < 2 or not learner.is_compiled:
            return [matchups]
        costs = [
            np.where(
                each.is_learner, 1, 1 if isinstance(each.rival, Snapshot) else _AGENT_COST
            ).sum(1)
            for each in matchups
        ]
        per_job, before = sum(each.sum() for each in costs) / count, 0.0
        shares: dict[int, list[Matchup]] = {}
        for matchup, cost in zip(matchups, costs, strict=True):
            job_of_game = (before + cost.cumsum() - cost / 2) // per_job
            before += cost.sum()
            for job in np.unique(job_of_game).tolist():
                own = job_of_game == job
                part = matchup._replace(
                    seeds=matchup.seeds[own], is_learner=matchup.is_learner[own]
                )
                shares.setdefault(job, []).append(part)
        return list(shares.values())

    def _make_jobs(self, shares: list[list[Matchup]], learner: Snapshot) -> list[Job]:
        """Each order that can be under way has its own part of the memory."""
        game = self._variants.base
        widths = game.ruleset.observation_layout.size + len(learner.rules), game.num_actions
        row_bytes = 64 * math.ceil((4 * widths[0] + widths[1]) / 64)
        rows = int(_ROOM * self.size)
        memory = None
        if not self._targets.simulations:  # a search's few steps may come from other machines
            memory = self._workers.memory(self._most_orders * rows * row_bytes, self._device)
        seats = [sum(int(each.is_learner.sum()) for each in share) for share in shares]
        start, jobs = self._orders_made % self._most_orders * rows * row_bytes, []
        for share, own_seats in zip(shares, seats, strict=True):
            room = Room(memory, start, rows * own_seats // sum(seats), *widths)
            jobs.append(Job(share, learner, self._targets, room, self._id))
            start += room.rows * row_bytes
        return jobs
