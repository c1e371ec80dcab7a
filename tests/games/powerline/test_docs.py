"""The tables in docs/powerline.md say what the code does."""

import future_energy_env as fe
from tests.doc_tables import Page

PAGE, GAME = Page("powerline"), fe.load_game("powerline")


def test_options_actions_and_observations_are_listed():
    PAGE.check_options(GAME)
    PAGE.check_actions(GAME)
    PAGE.check_observations(GAME)


def test_the_scoring_tiles_are_listed_with_their_points():
    def joined(numbers):
        return ", ".join(map(str, numbers))

    assert [[row[0], *row[2:]] for row in PAGE.rows("Scoring tiles")] == [
        [letter, joined(tile["bands"]), *map(joined, tile["points"])]
        for letter, tile in GAME.components["tiles"].items()
    ]
