"""Whole experiments whose true answer is known."""

import pytest

from tests.arena.balance import calibration

pytestmark = pytest.mark.slow


def test_intervals_cover_zero_between_identical_rules():
    shares = calibration.identical_rules(runs=60)
    assert 0.915 < shares["effect"] < 0.98, shares
    assert shares["false effect"] <= 0.12, shares
