"""Playing whole games at several tables side by side, to learn from each of the learner's seats.

A seat's transition runs from one of its decisions to its own next one, or to the end of the game.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from future_energy_agents.batches import choose, softmax
from future_energy_agents.policy.inputs import inputs_for
from future_energy_env import Game, make_agent
from future_energy_env.compiled import NOBODY
from future_energy_env.core.deciders import BatchDecider, runner_for
from future_energy_env.core.runner import CALLER
from future_energy_env.io.checks import Numbers
from future_energy_training.frozen import Frozen, FrozenAgent, FrozenSearch
from future_energy_training.league import Rival
from future_energy_training.samples import Columns, Samples


class Table(NamedTuple):
    """Some games of one variant, in which all seats but the learner's go to one rival."""

    game: Game
    rival: Rival | None
    seeds: Numbers
    is_learner: NDArray[np.bool_]  # games × seats


class Method(NamedTuple):
    reward: str
    scale: float
    gamma: float
    gae_lambda: float
    simulations: int  # if above 0, a search chooses the moves


class Tally(NamedTuple):
    decisions: int
    payoffs: NDArray[Any]  # of the learner's seats
    rival_ahead: float  # summed over the games: the share of pairs of seats in which it was


class _Seated:
    """A table in play. Each seat of each game has a number, counted on from the last table's."""

    def __init__(self, table: Table, first_number: int, agents: dict[str, Any]) -> None:
        self.table, self.game, self.decisions = table, table.game, 0
        self._numbers = first_number + np.arange(table.is_learner.size).reshape(
            len(table.seeds), -1
        )
        rivals: list[Any] = []
        if isinstance(table.rival, Frozen):
            rivals = [FrozenAgent(table.rival, temperature=1.0)]
        elif table.rival:
            rivals = [agents[table.rival] if table.rival in agents else make_agent(table.rival)]
            agents[table.rival] = rivals[0]
        self.runner = runner = runner_for(table.game, len(table.seeds), rivals)
        self.states, rows = runner.states, runner.states.rows
        runner.seat(rows, np.where(table.is_learner, CALLER, 0), runner.deal(rows, table.seeds))
        # One move at a time keeps a network's batches large.
        self._pace = 1 if any(isinstance(d, BatchDecider) for d in runner.deciders) else None

    def come_to_the_learner(self) -> bool:
        """Let the rival move, and find the rows that wait. False once all games are over."""
        if self.runner.deciders:
            self.runner.run(self.states.rows, self._pace)
        movers = self.states.positions["player"]
        is_open = movers != NOBODY
        self.rows = np.flatnonzero(is_open & self.table.is_learner[self.states.rows, movers])
        self.seats = movers[self.rows]
        self.decisions += len(self.rows)
        return bool(is_open.any())

    def decisions_due(self, rules: tuple[str, ...], reward: str) -> Columns:
        observations, masks = self.runner.observe(self.rows, self.seats)
        points = self.states.positions["points"][self.rows, self.seats]
        return {
            "inputs": inputs_for(self.game, observations, rules),
            "masks": masks.view(bool),
            "seat": self._numbers[self.rows, self.seats],
            "paid": points if reward == "score" else np.zeros_like(points),
        }

    def endings(self) -> Columns:
        """For each seat of each game. `wins` has every seat's share, from that one on."""
        results, seats = self.states.results(), np.arange(self.game.num_players)
        wins = np.zeros((self._numbers.size, max(self.game.ruleset.player_counts)), np.float32)
        clockwise = (seats[:, None] + seats) % len(seats)
        wins[:, : len(seats)] = results.win_shares[:, clockwise].reshape(-1, len(seats))
        is_self_play = np.full(len(wins), self.table.rival is None)
        return {"payoffs": results.payoffs.ravel(), "wins": wins, "is_self_play": is_self_play}

    def tally(self) -> Tally:
        results, own = self.states.results(), self.table.is_learner
        standing = results.scores + results.win_shares / 2  # the winner's tie-break counts too
        pairs = ~own[:, :, None] & own[:, None, :]
        ahead = (1 + np.sign(standing[:, :, None] - standing[:, None, :])) / 2
        shares = (ahead * pairs).sum((1, 2)) / np.maximum(1, pairs.sum((1, 2)))
        return Tally(self.decisions, results.payoffs[own], float(shares.sum()))


def play(
    tables: Sequence[Table],
    learner: Frozen,
    method: Method,
    samples: Samples,
    agents: dict[str, Any],
) -> list[Tally]:
    """Add the learner's decisions to `samples`. `agents` keeps the rivals that have been loaded."""
    firsts = np.cumsum([0, *(table.is_learner.size for table in tables)])
    seated = [_Seated(table, first, agents) for table, first in zip(tables, firsts, strict=False)]
    rng = np.random.default_rng([table.seeds[0] for table in tables])
    playing, rounds = seated, []
    while playing := [table for table in playing if table.come_to_the_learner()]:
        if not (due := [table for table in playing if len(table.rows)]):
            continue
        first, parts = samples.size, [samples.extend(len(table.rows)) for table in due]
        for table, part in zip(due, parts, strict=True):
            samples.write(part, table.decisions_due(learner.rules, method.reward))
        rounds.append(places := slice(first, samples.size))
        samples.write(places, _choices(learner, samples, places, rng))
        for table, part in zip(due, parts, strict=True):
            if method.simulations:
                samples.write(part, _searched(table, learner, method, rng))
            table.runner.apply(table.rows, samples["actions"][part])
    endings = [table.endings() for table in seated]
    joined = {key: np.concatenate([each[key] for each in endings]) for key in endings[0]}
    _look_back(samples, rounds, joined, method)
    return [table.tally() for table in seated]


def play_apart(task: tuple[Table, Frozen, Method]) -> tuple[Columns, Tally]:
    """One table, in any process."""
    table, learner, method = task
    (tally,) = play([table], learner, method, samples := Samples(), {})
    return samples.first(), tally


def _choices(learner: Frozen, samples: Samples, places: slice, rng: np.random.Generator) -> Columns:
    rows, actions, logits, values = learner.score(
        samples["inputs"][places], samples["masks"][places]
    )
    chosen = choose(rows, logits, 1.0, rng.random(len(values)))
    log_chances = np.log(softmax(rows, logits)[chosen])
    return {"actions": actions[chosen], "log_probs": log_chances, "values": values}


def _searched(table: _Seated, learner: Frozen, method: Method, rng: np.random.Generator) -> Columns:
    search = FrozenSearch(learner, method.simulations, method.reward, method.scale)
    found = search.analyse(table.states.take(table.rows), int(rng.integers(2**63)))
    return {"actions": found.action, "shares": found.shares.astype(np.float32)}


def _look_back(samples: Samples, rounds: list[slice], endings: Columns, method: Method) -> None:
    """Generalised advantage estimation along each seat's own decisions, from the last one back."""
    next_paid = endings.pop("payoffs").astype(np.float32)
    next_values, next_advantages = np.zeros((2, len(next_paid)), np.float32)
    for places in reversed(rounds):
        seats, paid, values = (samples[name][places] for name in ("seat", "paid", "values"))
        rewards = method.scale * (next_paid[seats] - paid.astype(np.float32))
        later = next_values[seats] + method.gae_lambda * next_advantages[seats]
        returns = rewards + method.gamma * later
        next_paid[seats], next_values[seats], next_advantages[seats] = (
            paid,
            values,
            returns - values,
        )
        told = {name: column[seats] for name, column in endings.items()}
        samples.write(places, {"returns": returns, "advantages": returns - values, **told})
