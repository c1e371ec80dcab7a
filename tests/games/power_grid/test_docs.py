"""The tables in docs/power_grid.md say what the code does."""

import future_energy_env as fe
from future_energy_env.games.power_grid.setup.options import DIFFERENCES
from tests.doc_tables import Page, quoted

PAGE = Page("power_grid")


def test_the_options_are_listed_with_their_defaults():
    PAGE.check_options(fe.load_game("power_grid"), listed_elsewhere=DIFFERENCES)


def test_the_differences_are_listed_with_their_values():
    listed = {
        quoted(option)[0]: (quoted(published)[0], quoted(summary)[0])
        for option, published, summary in PAGE.rows("The two rule sets")
    }
    assert listed == DIFFERENCES


def test_the_actions_are_listed_with_their_ids_and_an_example():
    PAGE.check_actions(fe.load_game("power_grid"))


def test_every_block_and_feature_of_the_observation_is_listed():
    PAGE.check_observations(fe.load_game("power_grid"))
