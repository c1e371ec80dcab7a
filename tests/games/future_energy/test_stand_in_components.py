"""The shipped and the generated stand-in boards and cards fit the rulebook and draw cleanly."""

import math
import re
from collections import Counter
from itertools import combinations

import pytest

import future_energy_env as fe

FUELS = ("coal", "gas", "nuclear", "oil")
ICONS = (*FUELS, "investor", "engineer")


@pytest.fixture(scope="module", params=["shipped", 0, 1, 2])
def data(request):
    if request.param == "shipped":
        return fe.load_game("future_energy").components
    return fe.generate_components("future_energy", seed=request.param)


@pytest.fixture(params=["large", "small"])
def board(request, data):
    return data["boards"][request.param]


def positions(board):
    return {space["name"]: (space["x"], space["y"]) for space in [board["start"], *board["sites"]]}


def neighbours(board, name):
    return {end for link in board["links"] if name in link for end in link} - {name}


def is_connected(board, names):
    unreached = set(names)
    frontier = [unreached.pop()]
    while frontier:
        found = neighbours(board, frontier.pop()) & unreached
        unreached -= found
        frontier.extend(found)
    return not unreached


def side(a, b, point):
    return (b[0] - a[0]) * (point[1] - a[1]) - (b[1] - a[1]) * (point[0] - a[0])


def segments_cross(a, b, c, d):
    return side(a, b, c) * side(a, b, d) < 0 and side(c, d, a) * side(c, d, b) < 0


def distance_to_segment(point, a, b):
    dx, dy = b[0] - a[0], b[1] - a[1]
    along = ((point[0] - a[0]) * dx + (point[1] - a[1]) * dy) / (dx * dx + dy * dy)
    along = min(1, max(0, along))
    return math.dist(point, (a[0] + along * dx, a[1] + along * dy))


@pytest.mark.parametrize(("name", "regions", "sites_each"), [("large", 5, 9), ("small", 4, 10)])
def test_board_has_the_stated_size(data, name, regions, sites_each):
    board = data["boards"][name]
    assert len(board["regions"]) == regions
    sizes = Counter(site["region"] for site in board["sites"])
    assert sizes == dict.fromkeys(board["regions"], sites_each)
    assert abs(len(board["links"]) - 2 * regions * sites_each) <= 7


@pytest.mark.parametrize(
    ("name", "links", "regions_at_start"), [("large", 90, 4), ("small", 80, 3)]
)
def test_the_shipped_boards_start_in_the_middle_between_regions(name, links, regions_at_start):
    board = fe.load_game("future_energy").components["boards"][name]
    region_of = {site["name"]: site["region"] for site in board["sites"]}
    assert len(board["links"]) == links
    assert math.dist((board["start"]["x"], board["start"]["y"]), (500, 400)) <= 50
    beside_start = neighbours(board, board["start"]["name"])
    assert len({region_of[site] for site in beside_start}) == regions_at_start


def test_names_are_distinct_short_ascii_words(board):
    names = positions(board)
    assert len(names) == len(board["sites"]) + 1
    assert [name for name in names if not re.fullmatch("[A-Z][a-z]{1,9}", name)] == []


def test_links_join_two_known_spaces_once(board):
    pairs = {frozenset(link) for link in board["links"]}
    assert len(pairs) == len(board["links"])
    assert {len(pair) for pair in pairs} == {2}
    assert set().union(*pairs) == set(positions(board))


def test_start_is_central_with_eight_open_neighbours(board):
    start = board["start"]
    beside_start = neighbours(board, start["name"])
    assert "region" not in start
    assert math.dist((start["x"], start["y"]), (500, 400)) <= 111
    assert len(beside_start) == 8
    assert not beside_start & {site["name"] for site in board["sites"] if site.get("closed")}


@pytest.mark.parametrize("close_sites", [False, True])
def test_board_and_regions_are_connected_without_dead_ends(board, close_sites):
    sites = [site for site in board["sites"] if not (close_sites and site.get("closed"))]
    names = {board["start"]["name"], *(site["name"] for site in sites)}
    assert is_connected(board, names)
    assert [name for name in names if len(neighbours(board, name) & names) < 2] == []
    for region in board["regions"]:
        assert is_connected(board, [s["name"] for s in sites if s["region"] == region]), region


def test_spaces_keep_clear_of_the_edge_and_each_other(board):
    at = positions(board)
    assert [name for name, (x, y) in at.items() if not (45 <= x <= 955 and 45 <= y <= 755)] == []
    assert [(a, b) for a, b in combinations(at, 2) if math.dist(at[a], at[b]) < 85] == []


def test_links_are_short_and_keep_clear_of_other_spaces(board):
    at = positions(board)
    for a, b in board["links"]:
        assert math.dist(at[a], at[b]) <= 200, (a, b)
        for other in at.keys() - {a, b}:
            assert distance_to_segment(at[other], at[a], at[b]) >= 40, (a, b, other)


def test_links_never_cross(board):
    at = positions(board)
    for (a, b), (c, d) in combinations(board["links"], 2):
        assert not segments_cross(at[a], at[b], at[c], at[d]), (a, b, c, d)


def test_each_small_region_closes_two_sites_on_the_rim(data):
    board = data["boards"]["small"]
    at = positions(board)
    closed = [site for site in board["sites"] if site.get("closed")]
    assert Counter(site["region"] for site in closed) == dict.fromkeys(board["regions"], 2)
    for site in closed:
        # From the rim, heading straight away from the start meets no link.
        here, start = at[site["name"]], at[board["start"]["name"]]
        outside = (10 * here[0] - 9 * start[0], 10 * here[1] - 9 * start[1])
        assert not any(segments_cross(here, outside, at[a], at[b]) for a, b in board["links"]), site


@pytest.mark.parametrize("players", ["2", "3", "4"])
def test_tiles_cover_the_open_sites_with_spares_to_exchange(data, players):
    setup = data["players"][players]
    sites = data["boards"][setup["board"]]["sites"]
    open_sites = [site for site in sites if not (setup["close_sites"] and site.get("closed"))]
    tiles = sum(count - setup["tiles_removed"] for count in data["tiles"].values())
    assert tiles >= len(open_sites) + 2


def test_contracts_have_the_stated_sizes_and_points(data):
    cards = data["contracts"]
    assert list(cards) == [f"C{number:02}" for number in range(1, 25)]
    shapes = Counter((len(card["icons"]), card["points"]) for card in cards.values())
    assert shapes == {(2, 4): 10, (3, 7): 8, (4, 10): 6}


@pytest.mark.parametrize("deck", ["contracts", "starting_contracts"])
def test_cards_are_different_sets_of_evenly_spread_icons(data, deck):
    rows = [card["icons"] for card in data[deck].values()]
    assert all(len(set(row)) == len(row) for row in rows)
    assert len({frozenset(row) for row in rows}) == len(rows)
    counts = Counter(icon for row in rows for icon in row)
    assert set(counts) == set(ICONS)
    assert max(counts.values()) - min(counts.values()) <= 1


@pytest.mark.parametrize("end", [0, -1])
def test_every_icon_appears_at_either_end_of_a_contract(data, end):
    assert {card["icons"][end] for card in data["contracts"].values()} == set(ICONS)


def test_starting_contracts_have_five_spaces_and_twelve_points(data):
    cards = data["starting_contracts"].values()
    assert [(len(card["icons"]), card["points"]) for card in cards] == [(5, 12)] * 4


def test_public_contracts_ask_for_more_tiles_as_points_rise(data):
    cards = data["public_contracts"].values()
    assert [card["points"] for card in cards] == [2] * 6 + [4] * 6 + [6] * 4
    costs = {
        points: Counter(tuple(card["tiles"]) for card in cards if card["points"] == points)
        for points in (2, 4, 6)
    }
    assert costs[2] == Counter(combinations(FUELS, 2))
    assert set(costs[4]) == set(combinations(FUELS, 3))
    assert sorted(costs[4].values()) == [1, 1, 2, 2]
    assert costs[6] == {FUELS: 4}


def test_the_six_money_card_needs_coal_gas_and_oil(data):
    card = data["public_contracts"]["P07"]
    assert (card["effect"], card["amount"], card["tiles"]) == (
        "money",
        6,
        ["coal", "gas", "oil"],
    )


def test_the_seven_new_grounds_differ_and_one_pays_three(data):
    effects = [(ground["effect"], ground.get("amount")) for ground in data["new_grounds"].values()]
    assert len(effects) == len(set(effects)) == 7
    assert ("money", 3) in effects


def test_display_prices_rise_from_the_left(data):
    assert data["prices"]["display"] == [1, 2, 3, 4]
