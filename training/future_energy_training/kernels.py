"""Template: the network's two hot spots on a CPU, where torch's many small operations are slow.

`LayoutNetwork.forward` says the same in torch, and a test holds the two together.
"""

from enum import auto
from typing import Annotated, Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, register_jitable

from future_energy_env.core.compiled import Code, kernel, scratch, scratch_floats
from future_energy_env.core.compiled.declare import COMPILE_OPTIONS, Function

HEAD_WIDTH: int

Vector = Annotated[Any, "f4", 1]
Matrix = Annotated[Any, "f4", 2]
Indices = Annotated[Any, "i8", 1]
Table = Annotated[Any, "i8", 2]

MAX_INPUTS = 1024  # features in one row, or in one action's rows together
NEGLIGIBLE = 1e-9  # a gradient not worth passing on, as most unlikely actions have


def _vectorised(function: Function) -> Function:
    register_jitable(fastmath=True, forceinline=True, **COMPILE_OPTIONS)(function)
    return function


class Plan(Code):
    """How an action is scored."""

    CONTEXT = auto()  # where its part of the context begins
    WEIGHTS = auto()  # its head's first row of weights
    ROW = auto()  # where its own row begins in the observation
    WIDTH = auto()  # 0 if it has no row, and the context holds its logit
    FIRST_REFERENCE = auto()
    LAST_REFERENCE = auto()


class Span(Code):
    """A block; for a reference, the one referred to, and the column that refers to it."""

    OFFSET = auto()
    COUNT = auto()
    WIDTH = auto()
    COLUMN = auto()


@_vectorised
def _sum_products(observation: Any, block: Any, out: Any) -> None:
    """Most features are zero, so each row's others are listed first."""
    width = block[Span.WIDTH]
    columns: Any = scratch(MAX_INPUTS)
    for start in range(block[Span.OFFSET], block[Span.OFFSET] + block[Span.COUNT] * width, width):
        row, used = observation[start : start + width], 0
        for column in range(width):
            columns[np.uint64(used)] = column
            used += row[column] != 0
        for later in range(used):
            high = np.uint64(columns[later])
            first, value = high * (high + np.uint64(1)) >> np.uint64(1), row[high]
            for earlier in range(later + 1):
                low = np.uint64(columns[earlier])
                out[first + low] += value * row[low]


@kernel
def summarise(
    observations: Matrix, whole: Table, summed: Table, mean: Vector, scale: Vector, out: Matrix
) -> None:
    for sample in range(len(observations)):
        observation, summary, at = observations[sample], out[sample], 0
        for index in range(len(summary)):
            summary[index] = 0
        for block in range(len(whole)):
            size = whole[block, Span.COUNT] * whole[block, Span.WIDTH]
            source, target = observation[whole[block, Span.OFFSET] :], summary[at:]
            for index in range(size):
                target[index] = source[index]
            at += size
        for block in range(len(summed)):
            _sum_products(observation, summed[block], summary[at:])
            at += summed[block, Span.WIDTH] * (summed[block, Span.WIDTH] + 1) // 2
        for index in range(len(summary)):
            summary[index] = (summary[index] - mean[index]) * scale[index]


@_vectorised
def _inputs(observation: Any, plan: Any, references: Any, rows: Any, values: Any) -> int:
    """List the action's features that are not zero, each with its row of weights."""
    at, used = plan[Plan.WEIGHTS], 0
    for reference in range(plan[Plan.FIRST_REFERENCE] - 1, plan[Plan.LAST_REFERENCE]):
        start, width, exists = plan[Plan.ROW], plan[Plan.WIDTH], True
        if reference >= plan[Plan.FIRST_REFERENCE]:
            span = references[reference]
            number = int(observation[start + span[Span.COLUMN]] * span[Span.COUNT] + 0.5)
            width, exists = span[Span.WIDTH], 0 < number <= span[Span.COUNT]
            start = span[Span.OFFSET] + (number - 1) * width
        for feature in range(width if exists else 0):
            value = observation[np.uint64(start + feature)]
            rows[np.uint64(used)], values[np.uint64(used)] = at + feature, value
            used += value != 0
        at += width
    return used


@intrinsic  # type: ignore[untyped-decorator]
def _add_scaled(typing_context: Any, target: Any, source: Any, factor: Any) -> Any:
    """`target += factor * source` over HEAD_WIDTH floats, which Numba would not vectorise."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), HEAD_WIDTH)
        arrays = (
            context.make_array(signature.args[i])(context, builder, values[i]) for i in (0, 1)
        )
        into, of = (builder.bitcast(array.data, vector.as_pointer()) for array in arrays)
        first = builder.insert_element(vector(None), values[2], ir.IntType(32)(0))
        spread = builder.shuffle_vector(
            first, first, ir.VectorType(ir.IntType(32), HEAD_WIDTH)(None)
        )
        scaled = builder.fmul(spread, builder.load(of, align=4), flags=["contract"])
        builder.store(
            builder.fadd(builder.load(into, align=4), scaled, flags=["contract"]), into, 4
        )

    return types.void(target, source, types.float32), emit


@_vectorised
def _rectified_dot(hidden: Any, query: Any) -> Any:
    total = np.float32(0)
    for unit in range(len(hidden)):
        total += max(hidden[unit], np.float32(0)) * query[unit]
    return total


@kernel
def score(
    observations: Matrix,
    samples: Indices,
    actions: Indices,
    plans: Table,
    references: Table,
    weights: Matrix,
    embeddings: Matrix,
    contexts: Matrix,
    hidden: Matrix,
    logits: Vector,
) -> None:
    """`hidden` has a row for each pair if gradients will be needed, and else just one."""
    rows, values = scratch(MAX_INPUTS), scratch_floats(MAX_INPUTS)
    for pair in range(len(samples)):
        sample, plan = samples[pair], plans[actions[pair]]
        context = contexts[sample, plan[Plan.CONTEXT] :]
        if plan[Plan.WIDTH] == 0:
            logits[pair] = context[0]
            continue
        units = hidden[min(pair, len(hidden) - 1)]
        for unit in range(HEAD_WIDTH):
            units[unit] = 0
        _add_scaled(units, embeddings[actions[pair]], 1.0)
        _add_scaled(units, context, 1.0)
        for used in range(_inputs(observations[sample], plan, references, rows, values)):
            _add_scaled(units, weights[np.uint64(rows[used])], values[used])
        logits[pair] = _rectified_dot(units, context[HEAD_WIDTH:])


@kernel
def add_gradients(
    observations: Matrix,
    samples: Indices,
    actions: Indices,
    plans: Table,
    references: Table,
    contexts: Matrix,
    hidden: Matrix,
    of_logits: Vector,
    of_weights: Matrix,
    of_embeddings: Matrix,
    of_contexts: Matrix,
    spare: Matrix,
) -> None:
    rows, values = scratch(MAX_INPUTS), scratch_floats(MAX_INPUTS)
    active, of_units = spare[0], spare[1]
    for pair in range(len(samples)):
        sample, plan, incoming = samples[pair], plans[actions[pair]], of_logits[pair]
        of_context = of_contexts[sample, plan[Plan.CONTEXT] :]
        if plan[Plan.WIDTH] == 0:
            of_context[0] += incoming
        elif abs(incoming) > NEGLIGIBLE:
            units, query = hidden[pair], contexts[sample, plan[Plan.CONTEXT] + HEAD_WIDTH :]
            for unit in range(len(units)):
                active[unit] = max(units[unit], np.float32(0))
                of_units[unit] = query[unit] * np.float32(units[unit] > 0)
            _add_scaled(of_context[HEAD_WIDTH:], active, incoming)
            _add_scaled(of_context, of_units, incoming)
            _add_scaled(of_embeddings[actions[pair]], of_units, incoming)
            for used in range(_inputs(observations[sample], plan, references, rows, values)):
                _add_scaled(of_weights[np.uint64(rows[used])], of_units, incoming * values[used])
