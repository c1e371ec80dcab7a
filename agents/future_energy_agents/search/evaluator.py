"""Calling an evaluator, the function that gives priors and values, and checking its answer."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from future_energy_agents.batches import legal_pairs
from future_energy_env import AgentError, States
from future_energy_env.io.checks import Numbers

Reals = NDArray[np.float64]


class PriorsAndValues(NamedTuple):
    """An evaluator's answer. The first three have an entry per legal action of positive prior."""

    rows: Numbers
    actions: Numbers
    logits: NDArray[Any]
    values: Reals  # for each row's mover


Evaluator = Callable[[States], tuple[Any, Any] | PriorsAndValues]


def call_evaluator(evaluate: Evaluator, states: States) -> PriorsAndValues:
    """No game may be over. The evaluator gets a copy, and so may play on in it."""
    game, size = states.game, len(states)
    answer = evaluate(states.take(states.rows))
    if isinstance(answer, PriorsAndValues):  # from our own evaluators, which are trusted
        return answer

    def refuse(problem: str) -> AgentError:
        name = getattr(evaluate, "__name__", type(evaluate).__name__)
        return AgentError(f"the evaluator {name} returned {problem}")

    if not isinstance(answer, tuple | list) or len(answer) != 2:
        raise refuse(f"{type(answer).__name__}, not a pair of priors and values")
    shapes: dict[str, list[tuple[int, ...]]] = {
        "priors": [(size, game.num_actions)],
        "values": [(size,), (size, game.num_players)],
    }
    arrays = []
    for (name, allowed), given in zip(shapes.items(), answer, strict=True):
        try:
            array = np.asarray(given)
        except (TypeError, ValueError, RuntimeError) as error:
            raise refuse(f"{name} that make no array: {error}") from None
        if array.dtype.kind not in "fiub":
            raise refuse(f"{name} of dtype {array.dtype}, not numbers")
        if array.shape not in allowed:
            raise refuse(f"{name} of shape {array.shape}, not {' or '.join(map(str, allowed))}")
        least, most = array.min(), array.max()
        if name == "priors" and least < 0:
            raise refuse("negative priors; give chances, not logits")
        if not np.isfinite([least, most]).all():
            row = np.argwhere(~np.isfinite(array))[0, 0]
            raise refuse(f"{name} with {'NaN' if np.isnan(most) else 'an infinity'} in row {row}")
        arrays.append(array)
    priors, values = arrays
    rows, actions = legal_pairs(states.action_mask())
    weights = priors[rows, actions].astype(float)
    if not weights.all():
        rows, actions, weights = (column[weights > 0] for column in (rows, actions, weights))
        if not (counts := np.bincount(rows, minlength=size)).all():
            raise refuse(f"priors with no weight on any legal action in row {counts.argmin()}")
    own = values if values.ndim == 1 else values[states.rows, states.player]
    return PriorsAndValues(rows, actions, np.log(weights), own.astype(float))
