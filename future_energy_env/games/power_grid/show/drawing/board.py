"""The regions in play: their cities, connections and houses."""

from typing import Any

from future_energy_env.drawing import (
    CARD,
    FAINT,
    INK,
    LINK,
    MUTED,
    REGION_COLOURS,
    SEA,
    Box,
    Canvas,
    between,
    fit_points,
    mix,
    place_labels,
    territories,
    text_width,
)
from future_energy_env.games.power_grid.setup.variant import Variant
from future_energy_env.games.power_grid.show.drawing.pieces import city_part, draw_link_cost

_RADIUS = 20
_NAME_SIZE, _NAME_WIDTH = 13, 100
# By step: where the open slots lie in a city, and how large a house is.
_SLOTS = {
    1: ([(0.0, 0.0)], 13.0),
    2: ([(-9.0, 0.0), (9.0, 0.0)], 9.0),
    3: ([(0.0, -9.5), (-8.8, 6.0), (8.8, 6.0)], 8.0),
}


class MapDrawing:
    """Draws the map. The layout is slow, so it is worked out once for each set of regions."""

    def __init__(self, variant: Variant, cities: list[int], box: Box) -> None:
        self._variant, self._cities, self._box = variant, cities, box
        place = {city: index for index, city in enumerate(cities)}
        self._links = {
            (place[first], place[second]): cost
            for first, second, cost in variant.links
            if first in place and second in place
        }
        regions = variant.map.city_regions()
        self._regions = [regions[city] for city in cities]
        spots = [(variant.map.cities[city].x, variant.map.cities[city].y) for city in cities]
        self._points = fit_points(spots, box.inset(46, 42))
        self._lands = territories(self._points, self._regions, box.inset(6), reach=70)
        names = (variant.cities[city] for city in cities)
        sizes = [(min(text_width(name, _NAME_SIZE), _NAME_WIDTH), 13.0) for name in names]
        self._labels = place_labels(
            self._points, sizes, list(self._links), _RADIUS + 3, box.inset(4)
        )

    def draw(self, canvas: Canvas, seen: dict[str, Any]) -> None:
        canvas.area("Map", self._box)
        canvas.rect(self._box, SEA, 10, stroke=FAINT)
        for region, land in self._lands.items():
            colour = REGION_COLOURS[region]
            canvas.path(land.outline, colour, stroke=mix(colour, INK, 0.16), stroke_width=1.5)
        for first, second in self._links:
            canvas.line(self._points[first], self._points[second], LINK, 2)
        for place in range(len(self._cities)):
            self._draw_city(canvas, place, seen)
        for (first, second), cost in self._links.items():
            draw_link_cost(canvas, *between(self._points[first], self._points[second]), cost)
        # The names come last, since a small screen enlarges them over the connections.
        for city, region, at in zip(self._cities, self._regions, self._labels, strict=True):
            name, halo = self._variant.cities[city], REGION_COLOURS[region]
            canvas.text(*at, name, _NAME_SIZE, anchor="middle", width=_NAME_WIDTH, halo=halo)

    def _draw_city(self, canvas: Canvas, place: int, seen: dict[str, Any]) -> None:
        """A taken slot shows its owner, and the next free one its price."""
        variant, (x, y) = self._variant, self._points[place]
        name = variant.cities[self._cities[place]]
        owners, (slots, size) = seen["houses"].get(name, []), _SLOTS[seen["step"]]
        canvas.circle(x, y, _RADIUS, CARD, stroke=MUTED, stroke_width=1.5)
        for slot, (dx, dy) in enumerate(slots):
            if slot < len(owners):
                canvas.marker(owners[slot], x + dx, y + dy, size)
            elif slot == len(owners):
                price = variant.components.prices.slots[slot]
                canvas.text(x + dx, y + dy, price, 13, MUTED, anchor="middle", width=2 * size)
            else:
                canvas.circle(x + dx, y + dy, 3, FAINT)
        holds = ", ".join(canvas.names[seat] for seat in owners) or "empty"
        tip = f"{name} ({variant.map.regions[self._regions[place]]}): {holds}"
        canvas.disc_part(city_part(self._cities[place]), x, y, _RADIUS + 3, tip)
