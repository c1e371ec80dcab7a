"""Games, observations and greedy's moves are the first release's. Never record them anew."""

import json

import pytest

from tests.golden.digests import CASES, as_first_released, digest
from tests.golden.playthroughs import FOLDER

RECORDED = json.loads((FOLDER / "first_release.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", CASES)
def test_games_are_those_of_the_first_release(case):
    game = as_first_released(case)
    assert [digest(game, seed) for seed in range(3)] == RECORDED[case]
