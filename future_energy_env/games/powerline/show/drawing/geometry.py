"""Where a board's stations, sections, cities and names go in a box."""

import math
from collections.abc import Iterable
from itertools import pairwise

from future_energy_env.drawing import Box, Point, between, fit_points, text_width
from future_energy_env.games.powerline.setup.variant import Variant

NAME_SIZE = 13
MOST_NAME_WIDTH = 110

_LARGEST_CELL = 36
_CITY_HALF_WIDTH, _CITY_HALF_HEIGHT = 30, 22
_WIDTH_FOR_NAMES = 700
_STATION_CELLS = 2.2  # of a line's length, what its two stations take up
_DIRECTIONS = [(math.cos(turn * math.pi / 6), math.sin(turn * math.pi / 6)) for turn in range(12)]


class Geometry:
    """`cell` is a section's width. Names are placed only if there is room to read them."""

    def __init__(self, variant: Variant, box: Box) -> None:
        parts = variant.components
        margin = min(box.width, box.height) * 0.085
        places = [(station.x, station.y) for station in parts.stations.values()]
        beside = margin * (2 if box.width > _WIDTH_FOR_NAMES else 1)
        self.stations = fit_points(places, box.inset(beside, margin))
        spans = [
            (self.stations[first], self.stations[second], line.sections)
            for (first, second), line in zip(variant.line_ends, parts.lines.values(), strict=True)
        ]
        tightest = min(math.dist(a, b) / (sections + _STATION_CELLS) for a, b, sections in spans)
        self.cell = max(4.0, min(tightest, _LARGEST_CELL))
        self.shows_faces, self.shows_names = self.cell >= 11, self.cell >= 26
        self.sections = [self._sections(*span) for span in spans]

        self._box = box
        self._taken = [*self.stations, *(point for line in self.sections for point in line)]
        self.station_names = [
            self._name_place(name, point)
            for name, point in zip(variant.stations, self.stations, strict=True)
            if self.shows_names
        ]
        self.cities = [self._city_place(a, b) for a, b, _ in spans]

    def square_size(self, line: int) -> float:
        """Upright squares on a slanting line must be smaller, or their corners would overlap."""
        steps = (max(abs(a - c), abs(b - d)) for (a, b), (c, d) in pairwise(self.sections[line]))
        return min(0.86 * self.cell, 0.96 * min(steps, default=self.cell))

    def _city_place(self, start: Point, end: Point) -> Point:
        # A named city is wider than it is high, so it stands further from an upright line.
        uprightness = abs(end[1] - start[1]) / (math.dist(start, end) or 1)
        reach = self.cell * 0.8 + (24 + 8 * uprightness if self.shows_names else 13)
        sides = (between(start, end, 0.5, side * reach) for side in (1, -1))
        if not self.shows_names:
            return self._clearest(sides, 0)
        return self._clearest(sides, _CITY_HALF_WIDTH, _CITY_HALF_HEIGHT)

    def _sections(self, start: Point, end: Point, sections: int) -> list[Point]:
        gap = min(0.4, self.cell * _STATION_CELLS / 2 / (math.dist(start, end) or 1))
        step = (1 - 2 * gap) / sections
        return [between(start, end, gap + (number + 0.5) * step) for number in range(sections)]

    def _name_place(self, name: str, station: Point) -> Point:
        half = min(text_width(name, NAME_SIZE, False), MOST_NAME_WIDTH) / 2
        across, down = self.cell + half + 6, self.cell + 8
        around = ((station[0] + x * across, station[1] + y * down) for x, y in _DIRECTIONS)
        return self._clearest(around, half)

    def _clearest(
        self, candidates: Iterable[Point], half_width: float, half_height: float = 6
    ) -> Point:
        def room(point: Point) -> float:
            x, y, box = *point, self._box
            across, down = min(x - box.x, box.right - x), min(y - box.y, box.bottom - y)
            if across < half_width or down < half_height:
                return -1
            gaps = (math.hypot(max(abs(x - a) - half_width, 0), y - b) for a, b in self._taken)
            nearest = sorted(gaps)[:6]
            return 10 * min(nearest[0], self.cell) + sum(nearest)

        best = max(candidates, key=room)
        self._taken.append(best)
        return best
