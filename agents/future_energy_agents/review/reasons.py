"""Why one move is better than another, in the game's own terms.

Both moves are played on for a few rounds in paired rollouts. The game's `Guide.gains` says what the
mover achieved in each, and the reason names the gains in which the better move is clearly ahead.
"""

import math
from collections.abc import Sequence

import numpy as np

from future_energy_agents.review.judges import FINISHER, Judge, Move, rollout_starts
from future_energy_agents.search.evaluator import Reals
from future_energy_agents.search.rollouts import play_rollouts
from future_energy_env import State, States
from future_energy_env.core.backend import NONE
from future_energy_env.core.seeds import child_seeds
from future_energy_env.drawing import Gain
from future_energy_env.io.checks import Numbers

_DETERMINIZATIONS = 48
# Both lines stop as the same round begins, or one would seem to gain from merely being further on.
_ROUNDS = 3
_MOST_DECISIONS = 250  # for a game without rounds
_SIGNIFICANT = 3.0  # standard errors; a dozen gains are tried, and luck must pick none
_SMALLEST = 0.25  # of a gain's unit
_NO_REASON = "does better in the rollouts, though no single gain stands out"


def reason_for(judge: Judge, position: States, played: Move, best: Move, seed: int) -> str:
    """What `best` does better, on average: in the next rounds or, failing that, by the end."""
    seat, guide = int(position.player[0]), position.game.ruleset.guide()
    determinizations = child_seeds(seed, np.arange(_DETERMINIZATIONS))
    lines = _lines(judge, position, [best, played], determinizations)
    soon = [guide.gains(line.position, line.seen_events(seat), seat) for line in lines]
    if reason := _clearest(soon):
        return reason
    ends = States.of(lines)
    ends.play_out(FINISHER, np.tile(determinizations, 2))
    return _clearest([_final_gains(end, seat) for end in ends]) or _NO_REASON


def _lines(
    judge: Judge, position: States, moves: Sequence[Move], determinizations: Numbers
) -> list[State]:
    """The rollouts with their events. A `States` keeps none, so each is played again alone."""
    states, first, seeds = rollout_starts(position, moves, determinizations)
    starts, script, horizon = states.take(states.rows), [first], position.round[0] + _ROUNDS

    def play_and_note(leaves: States, rows: Numbers, uniform: Reals) -> Numbers:
        chosen = judge.rollout_actions(leaves, rows, uniform)
        actions = np.where(leaves.round < horizon, chosen, NONE)
        script.append(np.full(len(states), NONE))
        script[-1][rows] = actions
        return actions

    play_rollouts(states, first, seeds, play_and_note, decisions=_MOST_DECISIONS)
    starts.resample(starts.player, seeds)
    lines = list(starts)
    for line, actions in zip(lines, np.transpose(script), strict=True):
        for action in actions[actions != NONE].tolist():
            line.apply(action)
    return lines


def _final_gains(end: State, seat: int) -> list[Gain]:
    scores, items = end.scores(), end.score_items()[seat]
    own = scores.pop(seat)
    return [
        Gain("ends with {} more point(s)", own, 1),
        Gain("leaves the best rival {} point(s) lower at the end", -max(scores, default=0), 1),
        *(
            Gain(f"ends {{}} point(s) better on {key.replace('_', ' ')}", points, 1.5)
            for key, points in items.items()
            if points != own
        ),
    ]


def _clearest(rollouts: Sequence[Sequence[Gain]]) -> str:
    """The two weightiest clear gains of the first half of the rollouts over the second, or ""."""
    weights = {gain.words: gain.weight for gains in rollouts for gain in gains}
    amounts = [{gain.words: float(gain.amount) for gain in gains} for gains in rollouts]
    clear = {}
    for words in weights:
        better, own = np.reshape([each.get(words, 0) for each in amounts], (2, -1))
        gaps = better - own
        if gaps.mean() >= max(_SMALLEST, _SIGNIFICANT * gaps.std(ddof=1) / math.sqrt(len(gaps))):
            clear[words] = float(gaps.mean())
    weightiest = sorted(clear, key=lambda words: -clear[words] * weights[words])[:2]
    return ", and ".join(_in_words(words, clear[words]) for words in weightiest)


def _in_words(words: str, amount: float) -> str:
    number = f"{amount:.0f}" if amount >= 0.85 else f"{amount:.1f}"
    if number == "1":
        return words.replace("{} round", "a round").replace("{}", "1").replace("(s)", "")
    return words.replace("{}", number).replace("y(s)", "ies").replace("(s)", "s")
