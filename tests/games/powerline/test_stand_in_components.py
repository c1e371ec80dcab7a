"""The shipped and the generated networks and faces fit what is known of the box."""

import math
from collections import Counter
from itertools import combinations

import pytest

import future_energy_env as fe
from tests.games.future_energy.test_stand_in_components import is_connected, segments_cross


@pytest.fixture(scope="module", params=["shipped", 0, 1, 2])
def data(request):
    if request.param == "shipped":
        return fe.load_game("powerline").components
    return fe.generate_components("powerline", seed=request.param)


def test_there_is_one_line_of_each_length_and_longer_ones_pay_more(data):
    lines = sorted(data["lines"].values(), key=lambda line: line["sections"])
    points = [line["points"] for line in lines]
    assert [line["sections"] for line in lines] == list(range(3, 13))
    assert (points[0], points[-1]) == (3, 17)
    assert points == sorted(set(points))
    assert Counter(line["building"] for line in lines) == {"none": 6, "opera": 2, "church": 2}


def test_a_wind_station_worth_five_has_two_lines_and_one_pays_three(data):
    stations = data["stations"]
    assert sorted(Counter(station["energy"] for station in stations.values()).values()) == [2] * 4
    paid = [
        sorted(line["points"] for line in data["lines"].values() if name in line["between"])
        for name, station in stations.items()
        if (station["energy"], station["points"]) == ("wind", 5)
    ]
    assert (2, 3) in [(len(points), points[0]) for points in paid]


def test_the_network_hangs_together_and_has_room_for_its_dice(data):
    at = {name: (station["x"], station["y"]) for name, station in data["stations"].items()}
    links = [line["between"] for line in data["lines"].values()]
    assert is_connected({"links": links}, at)
    assert min(Counter(end for link in links for end in link).values()) >= 2
    for (a, b), (c, d) in combinations(links, 2):
        assert not segments_cross(at[a], at[b], at[c], at[d])
    for line in data["lines"].values():
        assert math.dist(*map(at.get, line["between"])) >= line["sections"] + 2


def test_six_different_boards_spread_the_faces_evenly(data):
    assert len({str(board) for board in data["boards"].values()}) == 6
    for board in data["boards"].values():
        faces = Counter(face for line in board.values() for face in line)
        ends = Counter(line[end] for line in board.values() for end in (0, -1))
        assert sorted(faces.values()) == [12, 12, 12, 13, 13, 13]
        assert sorted(ends.values()) == [3, 3, 3, 3, 4, 4]
