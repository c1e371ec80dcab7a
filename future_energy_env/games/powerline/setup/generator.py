"""Generating other stand-in networks and die faces. A seed must always give the same ones.

A position is a complex number, x + yj.
"""

import cmath
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

from future_energy_env.core.boards import (
    Link,
    StableRandom,
    clear_links,
    distance_to_link,
    is_connected,
    neighbours_among,
)
from future_energy_env.games.powerline.engine.terms import NUM_FACES

_PRINTED_STATION = ("wind", 5)  # it has two lines, one of which is the shortest

# In section widths. These leave room for dice, cities and names.
_WIDTH, _HEIGHT = 27, 17
_STATIONS_TAKE = 2.2  # of a line's length
_MOST_STRETCH = 1.6
_CLEARANCE = 4.0  # between a line and the stations that it passes
_CITY_ROOM = 3.6  # between a line's middle and any other line
_SHARPEST_TURN = math.radians(42)

# Near the shipped totals, so that the printed solo table keeps its meaning.
_CITY_POINTS_MAY_DIFFER = 5
_STATION_POINTS_A_SECTION = 0.36


def draw_stand_ins(shipped: Mapping[str, Any], rng: StableRandom) -> dict[str, Any]:
    """Random stand-ins, as overrides of the shipped components. Names stay the same."""
    lines = list(shipped["lines"].values())
    lengths = sorted(line["sections"] for line in lines)
    places, links, printed = _network(len(shipped["stations"]), lengths, rng)
    names = _station_names(shipped["stations"], places, printed, rng)
    overrides: dict[str, Any] = {}
    for station, name in names.items():
        sections = sum(n for n, link in zip(lengths, links, strict=True) if station in link)
        points = round(_STATION_POINTS_A_SECTION * sections + rng.between(-1.5, 1.5))
        overrides |= {
            f"stations.{name}.points": _PRINTED_STATION[1] if station == printed else points,
            f"stations.{name}.x": round(places[station].real, 1),
            f"stations.{name}.y": round(places[station].imag, 1),
        }

    cities = rng.shuffled(shipped["lines"])
    worth = _city_points([line["points"] for line in lines], rng)
    buildings = rng.shuffled(line["building"] for line in lines)
    for rank, city in enumerate(cities):
        overrides[f"lines.{city}"] = {
            "between": [names[station] for station in links[rank]],
            "sections": lengths[rank],
            "points": worth[rank],
        } | ({} if buildings[rank] == "none" else {"building": buildings[rank]})
    for board in shipped["boards"]:
        for city, faces in zip(cities, _faces(lengths, rng), strict=True):
            overrides[f"boards.{board}.{city}"] = faces
    return overrides


def _network(
    count: int, lengths: Sequence[int], rng: StableRandom
) -> tuple[list[complex], list[Link], int]:
    """The stations' positions, the lines from the shortest, and which is `_PRINTED_STATION`."""
    while True:
        places = _scatter(count, lengths[0] + _STATIONS_TAKE, rng)
        longest = _MOST_STRETCH * (lengths[-1] + _STATIONS_TAKE)
        spans = {(a, b): abs(places[a] - places[b]) for a, b in combinations(range(count), 2)}
        wanted = rng.shuffled(link for link, span in spans.items() if span <= longest)
        links = clear_links(places, wanted, _CLEARANCE)
        for _ in range(len(links) - len(lengths)):
            ends = Counter(end for link in links for end in link)
            if spare := [link for link in links if min(ends[end] for end in link) > 2]:
                links.remove(max(spare, key=lambda link: _crowding(places, links, link)))
        if len(links) != len(lengths):
            continue
        links.sort(key=spans.__getitem__)
        around = neighbours_among(range(count), links)
        printed = [station for station in links[0] if len(around[station]) == 2]
        room = [spans[link] / (n + _STATIONS_TAKE) for link, n in zip(links, lengths, strict=True)]
        if (
            printed
            and 1 <= min(room) <= max(room) <= _MOST_STRETCH
            and min(map(len, around.values())) >= 2
            and is_connected(range(count), links)
            and all(_crowding(places, links, link) <= 1 for link in links)
        ):
            return places, links, rng.one_of(printed)


def _scatter(count: int, closest: float, rng: StableRandom) -> list[complex]:
    """Random positions, at least `closest` apart. About half lie on an edge of the board."""
    places: list[complex] = []
    while len(places) < count:
        x, y = (min(max(rng.between(-0.2, 1.2), 0), 1) for _ in range(2))
        spot = complex(round(x * _WIDTH, 1), round(y * _HEIGHT, 1))
        if all(abs(spot - place) >= closest for place in places):
            places.append(spot)
        elif rng.between(0, 1) < 0.01:  # there may be no room left
            places.clear()
    return places


def _crowding(places: Sequence[complex], links: Sequence[Link], link: Link) -> float:
    """Above 1 if another line comes too near this one's city, or leaves at too sharp an angle."""
    middle, worst = (places[link[0]] + places[link[1]]) / 2, 0.0
    for other in links:
        if shared := set(link) & set(other):
            if other != link:
                (corner,) = shared
                mine, theirs = (
                    places[sum(ends) - corner] - places[corner] for ends in (link, other)
                )
                worst = max(worst, _SHARPEST_TURN / abs(cmath.phase(mine / theirs)))
        else:
            gap = distance_to_link(middle, places[other[0]], places[other[1]])
            worst = max(worst, _CITY_ROOM / gap)
    return worst


def _station_names(
    stations: Mapping[str, Any], places: Sequence[complex], printed: int, rng: StableRandom
) -> dict[int, str]:
    """Each energy goes to two stations, whose names tell which lies further west or north."""
    energies = sorted({station["energy"] for station in stations.values()})
    energies.sort(key=lambda energy: energy != _PRINTED_STATION[0])
    order = [printed, *rng.shuffled(s for s in range(len(places)) if s != printed)]
    names: dict[int, str] = {}
    for number, energy in enumerate(energies):
        pair = [name for name, station in stations.items() if station["energy"] == energy]
        heading = -1j if pair[0].startswith("North") else 1
        both = sorted(order[2 * number : 2 * number + 2], key=lambda s: (places[s] * heading).real)
        names.update(zip(both, pair, strict=True))
    return names


def _city_points(shipped: Sequence[int], rng: StableRandom) -> list[int]:
    """Rising city values from the lowest printed one to the highest, with about the same total."""
    least, most = min(shipped), max(shipped)
    while True:
        inner = sorted(rng.shuffled(range(least + 1, most))[: len(shipped) - 2])
        if abs(least + sum(inner) + most - sum(shipped)) <= _CITY_POINTS_MAY_DIFFER:
            return [least, *inner, most]


def _faces(lengths: Sequence[int], rng: StableRandom) -> list[list[int]]:
    """Die faces for each line, equally common to within one, overall and at the lines' ends."""
    order = rng.shuffled(range(1, NUM_FACES + 1))
    faces = [order[section % NUM_FACES] for section in range(sum(lengths))]
    ends = rng.shuffled(faces[: 2 * len(lengths)])
    inner = rng.shuffled(faces[2 * len(lengths) :])
    return [[ends.pop(), *(inner.pop() for _ in range(n - 2)), ends.pop()] for n in lengths]
