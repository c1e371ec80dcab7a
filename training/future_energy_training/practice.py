"""Gathering each update's decisions, from games that mix variants and rivals."""

import math
from collections import Counter
from typing import Any

import numpy as np

from future_energy_agents.ppo.settings import SELF, TrainingSettings
from future_energy_env import Game, OptionError
from future_energy_training.frozen import Frozen
from future_energy_training.helpers import Helpers
from future_energy_training.league import League
from future_energy_training.samples import Columns, Samples
from future_energy_training.tables import Method, Table, Tally, play, play_apart
from future_energy_training.variants import Variants

_STEPS_A_TABLE, _MOST_TABLES = 1024, 12  # each table costs a few calls at every move
_STEPS_A_SEARCHED_TABLE = 256
_SPARE = 0.08  # of an update, since a shortfall costs another whole round of games
_FIRST_GUESS = 50  # at a seat's decisions in a game
_MOST_SEATS_WITHOUT_A_DECISION = 10_000


class Practice:
    """Games are played to their ends. Decisions beyond one update's wait for the next."""

    def __init__(
        self,
        settings: TrainingSettings,
        variants: Variants,
        league: League,
        seed: int,
        helpers: Helpers,
    ) -> None:
        self._variants, self._league, self._helpers = variants, league, helpers
        self._rng = np.random.default_rng(seed)
        discounts = settings.gamma, settings.gae_lambda
        reward = settings.training_reward(), settings.scale()
        self._method = Method(*reward, *discounts, settings.search_simulations)
        self._size = settings.num_envs * settings.rollout_steps
        self._samples, self._given = Samples(self._size), 0
        self._agents: dict[str, Any] = {}
        self._decisions = self._seats = 0
        self.tallies: list[Tally] = []  # of the latest games

    def gather(self, learner: Frozen) -> Columns:
        """They hold until the next call."""
        samples = self._samples
        samples.drop(self._given)
        while samples.size < self._size:
            names, tables = self._lay_tables((1 + _SPARE) * self._size - samples.size)
            self.tallies = self._play(tables, learner)
            for name, table, tally in zip(names, tables, self.tallies, strict=True):
                self._league.record(name, len(table.seeds), tally.rival_ahead)
                self._decisions += tally.decisions
                self._seats += len(tally.payoffs)
            if not self._decisions and self._seats > _MOST_SEATS_WITHOUT_A_DECISION:
                raise OptionError("with these rules the learner never has a decision")
        self._given = self._size
        return samples.first(self._size)

    def _play(self, tables: list[Table], learner: Frozen) -> list[Tally]:
        if not self._method.simulations:
            return play(tables, learner, self._method, self._samples, self._agents)
        tallies, tasks = [], [(table, learner, self._method) for table in tables]
        for columns, tally in self._helpers.map(play_apart, tasks):
            self._samples.write(self._samples.extend(tally.decisions), columns)
            tallies.append(tally)
        return tallies

    def _lay_tables(self, steps: float) -> tuple[list[str], list[Table]]:
        if self._method.simulations:
            draws = [(self._draw(), 1) for _ in range(math.ceil(steps / _STEPS_A_SEARCHED_TABLE))]
        else:
            count = min(_MOST_TABLES, math.ceil(steps / _STEPS_A_TABLE))
            draws = list(Counter(self._draw() for _ in range(count)).items())
        a_seat = self._decisions / self._seats if self._decisions else _FIRST_GUESS
        seats = steps / a_seat / sum(times for _, times in draws)
        tables = [self._table(game, name, times * seats) for (game, name), times in draws]
        return [name for (_, name), _ in draws], tables

    def _draw(self) -> tuple[Game, str]:
        game = self._variants.draw(self._rng)
        return game, self._league.draw(self._rng) if game.num_players > 1 else SELF

    def _table(self, game: Game, name: str, learner_seats: float) -> Table:
        """Without self-play the learner has one seat, and so never counts on a copy of itself."""
        rng, players, rival = self._rng, game.num_players, self._league.rival(name)
        most = players - 1 if self._league.has_self_play else 1
        fewest, most = (1, most) if rival else (players, players)
        games = math.ceil(learner_seats / ((fewest + most) / 2))
        places = rng.permuted(np.tile(np.arange(players), (games, 1)), axis=1)
        is_learner = places < rng.integers(fewest, most + 1, (games, 1))
        return Table(game, rival, rng.integers(2**63, size=games), is_learner)
