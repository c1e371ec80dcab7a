"""Each cell of each scoring tile, played out on a board that has the count."""

import pytest

import future_energy_env as fe
from future_energy_env.compiled.ruleset import fields
from future_energy_env.games.powerline.engine.scoring import network_count
from future_energy_env.games.powerline.engine.terms import Tile
from tests.games.powerline.positions import LINES, arrange, built, lines_to, play
from tests.games.powerline.reference import SCORING_ROUNDS


def cities(*names):
    return {"lines": built(*names)}


def stations(*names):
    return cities(*lines_to(*names))


def first_cities(number):
    return cities(*list(LINES)[:number])


def island(tokens):
    return {"island": [tokens - tokens // 2, 0, tokens // 2, 0, 0, 0]}


# A tile, what the player has, and the printed points at the three scorings.
CELLS = [
    ("A", first_cities(0), (0, 0, 0)),
    ("A", first_cities(1), (2, 1, 0)),
    ("A", first_cities(2), (2, 1, 0)),
    ("A", first_cities(3), (5, 3, 1)),
    ("A", first_cities(5), (5, 3, 1)),
    ("A", first_cities(6), (5, 5, 3)),
    ("A", first_cities(10), (5, 5, 3)),
    ("B", cities("Brookton"), (0, 0, 0)),
    ("B", cities("Elmstead"), (5, 3, 1)),
    ("B", cities("Elmstead", "Highmoor"), (7, 5, 2)),
    ("C", cities("Elmstead"), (0, 0, 0)),
    ("C", cities("Dunmere"), (3, 2, 1)),
    ("C", cities("Brookton", "Dunmere"), (5, 3, 2)),
    ("D", cities("Alderby"), (0, 0, 0)),
    ("D", stations("West Wind"), (4, 2, 0)),
    ("D", stations("West Wind", "East Wind"), (5, 3, 1)),
    ("D", stations("West Wind", "East Wind", "North Hydro"), (7, 4, 2)),
    ("D", first_cities(10), (7, 4, 2)),
    ("E", stations("West Biogas"), (0, 0, 0)),
    ("E", stations("North Solar"), (5, 3, 1)),
    ("E", stations("North Solar", "South Solar"), (7, 5, 1)),
    ("F", stations("North Solar"), (0, 0, 0)),
    ("F", stations("Mid Biogas"), (3, 2, 1)),
    ("F", stations("Mid Biogas", "West Biogas"), (5, 3, 1)),
    ("G", {"jokers": 0}, (0, 0, 0)),
    ("G", {"jokers": 1}, (1, 2, 3)),
    ("G", {"jokers": 4}, (4, 8, 12)),
    ("H", {"worker_tiles": [2, 3, 3, 3, 0, 1]}, (0, 0, 0)),
    ("H", {"worker_tiles": [2, 3, 3, 3, 1, 0]}, (0, 0, 0)),
    ("H", {"worker_tiles": [2, 3, 3, 3, 0, 0]}, (5, 3, 0)),
    ("I", {"worker_tiles": [2, 3, 1, 3, 2, 2]}, (0, 0, 0)),
    ("I", {"worker_tiles": [2, 3, 0, 3, 2, 2]}, (5, 3, 0)),
    ("J", {"lines": built("Ivydale", Kingsfell=5)}, (0, 0, 0)),
    ("J", {"lines": built(Kingsfell=6)}, (5, 3, 1)),
    ("J", cities("Kingsfell"), (5, 3, 1)),
    ("K", stations("Mid Biogas"), (0, 0, 0)),
    ("K", stations("West Wind"), (5, 2, 0)),
    ("K", stations("South Hydro"), (5, 2, 0)),
    ("K", stations("West Wind", "East Wind"), (5, 2, 0)),
    ("K", stations("West Wind", "South Hydro"), (5, 4, 2)),
    ("K", stations("West Wind", "East Wind", "South Hydro"), (5, 6, 4)),
    ("K", first_cities(10), (5, 6, 4)),
    ("L", island(0), (3, 5, 7)),
    ("L", island(1), (0, 3, 5)),
    ("L", island(2), (0, 3, 5)),
    ("L", island(3), (0, 0, 3)),
    ("L", island(5), (0, 0, 3)),
    ("L", island(6), (0, 0, 0)),
    ("L", island(40), (0, 0, 0)),
]


def points_from(tile, holdings, **options):
    others = [letter for letter in "ABC" if letter != tile][:2]
    points = []
    for number in SCORING_ROUNDS:
        state = arrange(
            round=number, options={"scoring_tiles": [tile, *others], **options}, **holdings
        )
        play(state, "start red", "island", "island", "vacation")
        points.append(next(e.amount for e in state.history() if e.kind == "scoring_tile"))
    return tuple(points)


@pytest.mark.parametrize(("tile", "holdings", "printed"), CELLS)
def test_a_scoring_tile_pays_what_is_printed(tile, holdings, printed):
    assert points_from(tile, holdings) == printed


def test_the_english_edition_pays_two_for_two_stations_at_the_end():
    assert points_from("E", first_cities(10), edition="english") == (7, 5, 2)
    assert points_from("F", first_cities(10), edition="english") == (5, 3, 2)


def test_only_the_tiles_about_cities_and_stations_count_the_network():
    rules = fields(fe.load_game("powerline").backend.rules)
    counts = [network_count(rules, tile, rules.lines, rules.stations) for tile in Tile]
    assert counts == [10, 2, 2, 8, 2, 2, 0, 0, 0, 0, 4, 0]
