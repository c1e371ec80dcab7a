import pytest

from tests.golden.playthroughs import CASES, FOLDER, playthrough


@pytest.mark.parametrize("case", CASES)
def test_a_game_plays_as_recorded(case):
    expected = (FOLDER / f"{case}.txt").read_text(encoding="utf-8")
    assert playthrough(case).splitlines() == expected.splitlines()
