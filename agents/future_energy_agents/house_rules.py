"""How the built-in agents play under a house rule.

They play the game's own decisions as always, among the moves that the rule allows. They answer its
questions by trying each answer in paired rollouts, as in `search/rollouts.py`, in which their own
play takes every seat. A rule with a `lookahead` has short rollouts, so there the questions that
follow are searched too, each seat choosing what is best for itself (max-n: Luckhardt and Irani,
"An Algorithmic Solution of N-Person Games", 1986). Other questions get random answers.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from future_energy_env import Game, RuleError, State, View
from future_energy_env.compiled.agent import CompiledAgent
from future_energy_env.compiled.backend import PositionArray, compiled_backend
from future_energy_env.core.backend import Streams
from future_energy_env.core.house_rules.position import HousePosition
from future_energy_env.core.house_rules.ruleset import HouseRuleset, without_house_rule
from future_energy_env.core.house_rules.seating import by_player
from future_energy_env.core.seeds import child_seeds, draw_below, draw_uniform

Reals = NDArray[np.float64]
Play = Callable[[Sequence[HousePosition], Sequence[Streams]], Sequence[int]]
"""An agent's move in each of these positions, none of which is a question."""
Evaluate = Callable[[PositionArray], Reals]
"""Each seat's expected final score, in a position of the plain game."""

ROLLOUTS = 4  # for each answer
_QUESTIONS_AT_ONCE = 32
_ANSWERS_AT_FULL_BUDGET = 12  # with more, each gets fewer rollouts
_MOST_BRANCHES = 64  # of the questions that follow, in one determinization
_POLICY_CHILD = 60  # of a determinization's seed: the rollout's random numbers


def table_of(game: Game, position: HousePosition) -> PositionArray:
    """The plain game's position, with only those actions legal that the rule allows."""
    if not position.is_narrowed:
        return position.table  # type: ignore[no-any-return]
    return compiled_backend(without_house_rule(game)).narrowed(position.table, position.legal)


def plain_view(view: View) -> View:
    """For one of the game's own decisions: the view of `table_of`, without a history."""
    position = view.redrawn
    return View(
        State(without_house_rule(view.game), table_of(view.game, position)), position.seat, ()
    )


def play_by_kernel(
    agent: CompiledAgent, game: Game, positions: Sequence[HousePosition], streams: Sequence[Streams]
) -> list[int]:
    """Such an agent's `Play`."""
    own, tables = without_house_rule(game), (table_of(game, position) for position in positions)
    choose, rules = agent.kernels(own).choose_one, compiled_backend(own).rules
    arguments = agent.arguments(own)
    return [choose(rules, *each, *arguments) for each in zip(tables, streams, strict=True)]


def draw_seed(stream: Streams) -> int:
    return int(draw_uniform(stream, slice(None))[0] * 2**53)


@dataclass
class _Rollout:
    """It runs until it ends, or meets a question for which it has `branches` enough."""

    position: HousePosition
    stream: Streams
    horizon: float  # in the game's moves
    branches: int
    children: list["_Rollout"] = field(default_factory=list)  # one for each answer

    @property
    def is_running(self) -> bool:
        return bool(self.position.legal) and self.position.moves < self.horizon

    def branch(self, game: Game) -> list["_Rollout"]:
        branches = self.branches // len(self.position.legal)
        for answer in self.position.legal:
            game.backend.play(position := game.backend.copy(self.position), answer, bytearray())
            self.children.append(_Rollout(position, self.stream.copy(), self.horizon, branches))
        return self.children


def answer_values(
    game: Game,
    positions: Sequence[HousePosition],
    seeds: Sequence[int],
    rollouts: int,
    play: Play,
    evaluate: Evaluate,
) -> list[Reals]:
    """For each question, what each legal answer is worth to the seat that is asked.

    That is its mean lead in points over its rivals, or in solo play its score. The positions may
    be true ones: each rollout first redraws what the seat cannot know.
    """
    if len(positions) > _QUESTIONS_AT_ONCE:
        halves = slice(len(positions) // 2), slice(len(positions) // 2, None)
        parts = (
            answer_values(game, positions[h], seeds[h], rollouts, play, evaluate) for h in halves
        )
        return [values for part in parts for values in part]
    backend, lookahead = game.backend, _ruleset(game).rule.lookahead
    roots: list[list[_Rollout]] = []
    for position, seed in zip(positions, seeds, strict=True):
        count = rollouts * _ANSWERS_AT_FULL_BUDGET // len(position.legal)
        worlds = child_seeds(seed, np.arange(np.clip(count, 1, rollouts)))
        roots.append([])
        streams = child_seeds(worlds, _POLICY_CHILD).astype(np.uint64)[:, None]
        for world, stream in zip(worlds.tolist(), streams, strict=True):
            backend.resample(sample := backend.copy(position), backend.player(position), world)
            horizon = sample.moves + (lookahead or math.inf)
            roots[-1].append(_Rollout(sample, stream, horizon, _MOST_BRANCHES if lookahead else 0))
    try:
        _play_out(game, [each for own in roots for root in own for each in root.branch(game)], play)
    except RuleError as error:
        raise RuleError(f"in an agent's rollout: {error}") from error

    def margins(rollout: _Rollout) -> Reals:
        position = rollout.position
        if rollout.children:
            return max(map(margins, rollout.children), key=lambda m: m[backend.player(position)])
        if lookahead:
            scores = np.array(by_player(position, evaluate(position.table).tolist()))
        else:  # half a point for the win, so that tie-breaks count
            results = backend.results(backend.as_rows(position), "score")
            scores = results.scores[0] + results.win_shares[0] / 2
        lead: Reals = scores - (scores.sum() - scores) / max(1, len(scores) - 1)
        return lead

    return [
        np.mean([[margins(each)[seat] for each in root.children] for root in own], axis=0)
        for own, seat in zip(roots, map(backend.player, positions), strict=True)
    ]


def _play_out(game: Game, rollouts: list[_Rollout], play: Play) -> None:
    """Side by side, so that a network gets its positions in batches."""
    step = game.backend.play
    while running := [each for each in rollouts if each.is_running]:
        rollouts = [each for each in running if not each.position.is_question]
        asked = [each for each in running if each.position.is_question]
        positions, streams = [r.position for r in rollouts], [r.stream for r in rollouts]
        actions = play(positions, streams) if rollouts else []
        for each, action in zip(rollouts, actions, strict=True):
            step(each.position, action, bytearray())
        for each in asked:
            if each.branches >= len(answers := each.position.legal):
                rollouts += each.branch(game)
            else:
                step(each.position, answers[draw_below(each.stream, len(answers))[0]], bytearray())
                rollouts.append(each)


def best_answer(position: HousePosition, values: Reals, seed: int) -> int:
    """The answer with the highest value. The seed breaks ties."""
    best = np.flatnonzero(values >= values.max() - 1e-9)
    return position.legal[int(best[seed % len(best)])]


def answer_shares(position: HousePosition, values: Reals) -> dict[int, float]:
    """For `Agent.rate`: a softmax of the values, at a temperature of one point."""
    weights = np.exp(values - values.max())
    return dict(zip(position.legal, (weights / weights.sum()).tolist(), strict=True))


def _ruleset(game: Game) -> HouseRuleset:
    assert isinstance(game.ruleset, HouseRuleset)
    return game.ruleset
