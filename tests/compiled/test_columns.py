"""Columns, tables and sets give what NumPy does, however they are run."""

from typing import Annotated, Any

import numpy as np
import pytest

from future_energy_env.compiled import (
    LANES,
    column,
    counts,
    highest,
    kernel,
    largest,
    marks,
    nonzero,
    nth_member,
    put_column,
    put_rows,
    scratch_table,
    smaller,
    squash,
    where,
)
from future_energy_env.compiled.jit.declare import INTERPRETED
from future_energy_env.compiled.jit.quantised import as_floats
from future_energy_env.compiled.jit.unit import Unit
from future_energy_env.compiled.signatures import Mask, Numbers, Observation
from tests.support import run_python

# A row shorter than a piece and one that is longer; whole groups of rows and a part of one.
TABLES = [(64, 6), (50, 22), (5, 9), (17, 1), (8, 16)]
ROWS, WIDTH = globals().get("SHAPE", (0, 0))  # bound for each copy of this module


@kernel
def write_table(numbers: Numbers, out: Observation) -> None:
    table = scratch_table(ROWS, WIDTH)
    for index in range(WIDTH):
        table[index] = column(numbers, index, ROWS) + 100 * index
    put_rows(out, 3, table)


@kernel
def write_table_as_bytes(numbers: Numbers, out: Annotated[Any, "u1", 1]) -> None:
    table = scratch_table(ROWS, WIDTH)
    for index in range(WIDTH):
        table[index] = ((column(numbers, index, ROWS) + 100 * index) & 255) / 255
    put_rows(as_floats(out), 3, table)


@kernel
def calculate(small: Mask, sets: Numbers, chosen: int, out: Observation) -> tuple[int, float]:
    amounts = column(small, 1, 50)
    put_column(out, 0, where(chosen, squash(amounts + 128, 3), 0.5), 50)
    put_column(out, 50, counts(column(sets, 0, LANES) & chosen) / 1, LANES)
    put_column(out, 114, marks(chosen), LANES)
    put_column(small, 0, smaller(amounts >> 1, 7), 50)
    return nonzero(amounts & 4), largest(amounts / 8)


@kernel
def list_members(chosen: int, out: Numbers) -> int:
    for n in range(len(out)):
        out[n] = nth_member(chosen, n)
    return highest(chosen)


def kernels(rows=0, width=0):
    return Unit("columns", __name__, {}, bindings={"SHAPE": (rows, width)})


def check_tables():
    numbers = np.arange(100) - 7
    for rows, width in TABLES:
        out = np.full(rows * width + 20, -1, np.float32)
        kernels(rows, width).write_table(numbers, out)
        cells = numbers[np.add.outer(range(rows), range(width))] + 100 * np.arange(width)
        assert out.tolist() == [-1] * 3 + cells.ravel().tolist() + [-1] * 17
        if not INTERPRETED:
            out = np.ones(len(out), np.uint8)
            kernels(rows, width).write_table_as_bytes(numbers, out)
            assert out.tolist() == [1] * 3 + (cells.ravel() % 256).tolist() + [1] * 17


def check_arithmetic():
    rng, unit = np.random.default_rng(0), kernels()
    for chosen in [1, -1, -(2**63), *rng.integers(-(2**63), 2**63, 30).tolist()]:
        small, sets = rng.integers(-128, 128, 51, np.int8), rng.integers(-(2**63), 2**63, 64)
        amounts, out = small[1:].astype(int), np.full(179, -1, np.float32)
        is_chosen = np.array([chosen >> place & 1 for place in range(64)], bool)
        last = small[50]
        with_four, most = unit.calculate(small, sets, chosen, out)
        scaled = np.where(is_chosen[:50], (amounts + 128) / (amounts + 131), 0.5)
        sizes = [bin(each & chosen & 2**64 - 1).count("1") for each in sets.tolist()]
        assert out.tolist() == [*scaled.astype(np.float32), *sizes, *is_chosen, -1]
        assert small.tolist() == [*np.minimum(amounts // 2, 7), last]
        assert with_four == sum(1 << place for place in range(50) if amounts[place] & 4)
        assert most == amounts.max() / 8
        listed = np.empty(is_chosen.sum(), np.int64)
        assert unit.list_members(chosen, listed) == np.flatnonzero(is_chosen)[-1]
        assert listed.tolist() == np.flatnonzero(is_chosen).tolist()


@pytest.mark.parametrize(
    "setting",
    [{}, {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}, {"NUMBA_DISABLE_JIT": "1"}],
    ids=["compiled", "on a plain processor", "interpreted"],
)
def test_columns_and_tables_agree_with_numpy(setting):
    code = f"import {__name__} as t; t.check_tables(); t.check_arithmetic(); print('agreed')"
    assert run_python(code, **setting).stdout.strip() == "agreed"
