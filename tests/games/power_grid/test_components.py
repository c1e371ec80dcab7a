import re

import pytest

import future_energy_env as fe
from future_energy_env.arena.evaluation.match import evaluate
from future_energy_env.games.power_grid.ruleset import PowerGrid
from tests.doc_tables import Page
from tests.games.power_grid.tables import game_for, seen


@pytest.fixture
def islands(tmp_path):
    """The shipped file with the map from the docs added, as a Windows editor would save it."""
    (added,) = re.findall(r"```toml\n(.*?)```", Page("power_grid").text, re.S)
    text = PowerGrid.component_file.read_text("utf-8") + added
    path = tmp_path / "mine.toml"
    path.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    return path


def test_the_shipped_maps_have_six_regions_of_seven_cities():
    for name, connections in ("germany", 83), ("usa", 87):
        listed = game_for().components["maps"][name]
        regions = [city["region"] for city in listed["cities"]]
        assert [regions.count(region) for region in listed["regions"]] == [7] * 6
        assert len(game_for(map=name).board.links) == connections


def test_a_users_map_can_be_played_and_drawn(islands):
    options = {"components": islands, "map": "Islands", "overrides": {"players.2.end_cities": 6}}
    game = fe.load_game("power_grid", num_players=2, **options)
    assert game.num_actions == game_for().num_actions
    assert evaluate(game, "greedy", "random", deals=5).score.mean > 4
    state = game.new_state(seed=0)
    assert seen(state)["regions"] == ["west", "middle", "east"]
    assert "Tórshavn" in state.draw(0)


def test_a_map_with_too_few_regions_names_what_it_lacks(islands):
    with pytest.raises(fe.OptionError, match="4 players need 4 contiguous regions"):
        fe.load_game("power_grid", components=islands, map="islands")


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("maps.usa.connections.0", ["Seattle", "Seatle", 3], "did you mean 'Seattle'"),
        ("maps.usa.connections.0", ["Seattle", "Seattle", 3], "joins a city to itself"),
        ("maps.usa.connections.0", ["Boise", "Seattle", 3], "is a duplicate"),
        ("maps.usa.connections.0.2", 501, "to 500, not 501"),
        ("maps.usa.connections.86", ["Seattle", "Tampa", 3], "none leads to Miami"),
        ("maps.usa.connections.85", ["Seattle", "Dallas", 3], "the map is disconnected"),
        ("maps.usa.cities.1.name", "seattle", "occurs twice"),
        ("maps.usa.cities.1.region", "nowhere", "unknown region"),
        ("maps.usa.cities.1.x", float("nan"), "maps.usa.cities.1.x"),
        ("maps.usa.regions", list("abcdefgh"), "at most 7"),
        ("plants.3.amount", 4, "to 3, not 4"),
        ("plants.3.amount", 0, "amount is 0 exactly when"),
        ("plants.3.fuel", "gas", "unknown fuel"),
        ("market.top_of_deck", [41], "there is no plant 41"),
        ("market.top_of_deck", [3], "occurs twice"),
        ("market.current", [3, 4, 5, 11], "lower plants than"),
        ("fuels.coal.start", 25, "more than there are tokens"),
        ("fuels.coal.per_price", 7, "56 spaces; the most is 48"),
        ("fuels.coal.prices", [2, 1], "rising order"),
        ("prices.payout", [10, 5], "may not pay less"),
        ("players.4.plants_removed", 34, "more than the deck holds"),
        ("players.4.end_cities", 23, "more than supply.houses"),
    ],
)
def test_bad_components_are_refused_with_their_cause(key, value, message):
    with pytest.raises(fe.OptionError, match=message):
        game_for(overrides={key: value})


@pytest.mark.parametrize("rules", ["published", "summary"])
@pytest.mark.parametrize(
    "overrides",
    [
        {"supply.money": 0, "prices.payout": [0], "prices.slots": [0, 0, 0]},
        {"players.4.plants_removed": 33, "market.top_of_deck": [], "players.4.max_plants": 1},
        {"players.4.max_plants": 5, "market.storage": 3, "supply.money": 1000},
        {"market.current": [3], "market.future": [4], "players.4.step2_cities": 1},
        {"fuels.coal.total": 0, "fuels.coal.start": 0, "fuels.oil.prices": [0] * 8},
        {"supply.houses": 50, "players.4.regions": 6, "players.4.end_cities": 50}
        | {"prices.slots": [0, 0, 0], "prices.payout": [1000]},
    ],
)
def test_extreme_components_play_to_the_end(overrides, rules):
    game = fe.load_game("power_grid", overrides=overrides, rules=rules, max_rounds=15)
    assert game.playouts(50, seed=0).scores.min() >= 0
    assert evaluate(game, "greedy", "random", deals=2).score.mean >= 0
    batch = game.batch(8, seed=0)
    batch.reset()
    for _ in range(300):
        step = batch.step(batch.sample_actions())
        assert step.observation.min() >= 0 and step.observation.max() <= 1
