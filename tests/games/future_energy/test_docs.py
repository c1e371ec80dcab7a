import future_energy_env as fe
from tests.doc_tables import Page


def test_options_actions_and_observations_are_listed():
    page, game = Page("future_energy"), fe.load_game("future_energy")
    page.check_options(game)
    page.check_actions(game)
    page.check_observations(game)
