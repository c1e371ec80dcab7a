"""The planted faults stay plantable, and the tests catch them."""

import pytest

from tests.games.future_energy.faults import ENGINE, FAULTS, first_failure_with, scratch_copy
from tests.support import ROOT


@pytest.mark.parametrize("name", FAULTS)
def test_each_planted_fault_still_has_its_one_line_in_the_engine(name):
    module, right, _ = FAULTS[name]
    assert (ROOT / ENGINE / f"{module}.py").read_text().count(right) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "caught_by"),
    [
        ("the bank is paid beside rivals", "test_rulebook_examples.py"),
        ("a card settles the owed contract", "test_owed_contract.py"),
        ("a space is crossed twice", "test_engine_agrees_with_the_model"),
    ],
)
def test_a_planted_fault_is_caught(name, caught_by):
    with scratch_copy() as copy:
        assert caught_by in str(first_failure_with(name, copy))
