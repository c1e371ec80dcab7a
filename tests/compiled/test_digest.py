"""The cache's key changes with all that compiled code can read, in any module, and only then."""

import sys
from types import ModuleType

import pytest

from future_energy_env.compiled.jit.digest import code_digest

IMPORTED = '''
import enum, numba, numpy as np
PRICE = 3
TOLL = 4
LIMITS = (1, (2.0, 3))
TABLE = np.arange(2000)
UNUSED = 5

class Fuel(enum.IntEnum):
    COAL = 0
    OIL = 1

def make(step):
    return lambda: step

stepped = make(6)

@numba.njit(fastmath=False)
def jitted():
    return 7

def bonus(extra=8):
    """A docstring."""
    return extra + 9  # a comment
'''
RULES = """
import imported
from imported import LIMITS, PRICE, TABLE, Fuel, bonus, jitted, stepped

def play():
    return PRICE + imported.TOLL + LIMITS[0] + TABLE[0] + Fuel.OIL + bonus() + stepped() + jitted()
"""


def digest_with(source, monkeypatch):
    monkeypatch.setitem(sys.modules, "imported", imported := ModuleType("imported"))
    exec(source, vars(imported))
    exec(RULES, vars(rules := ModuleType("rules")))
    return code_digest(rules.play)


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("PRICE = 3", "PRICE = 4", True),
        ("PRICE = 3", "PRICE = 3.0", True),
        ("TOLL = 4", "TOLL = 5", True),
        ("(2.0, 3)", "(2.5, 3)", True),
        ("np.arange(2000)", "np.arange(2000); TABLE[1000] = 0", True),
        ("OIL = 1", "OIL = 2", True),
        ("make(6)", "make(7)", True),
        ("return 7", "return 8", True),
        ("fastmath=False", "fastmath=True", True),
        ("extra=8", "extra=9", True),
        ("extra + 9", "extra - 9", True),
        ("UNUSED = 5", "UNUSED = 6", False),
        ("A docstring.", "Another one,\n    in two lines.", False),
        ("a comment", "another", False),
    ],
)
def test_an_edit_in_an_imported_module_counts_if_compiled_code_can_tell(
    old, new, matters, monkeypatch
):
    assert old in IMPORTED
    before, after = (
        digest_with(text, monkeypatch) for text in (IMPORTED, IMPORTED.replace(old, new))
    )
    assert (before != after) == matters
