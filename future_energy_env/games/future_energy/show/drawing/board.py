"""The map: regions, links and lines, sites with their tiles or plants, and the crew."""

import math
from typing import Any

from future_energy_env.drawing import (
    CARD,
    FAINT,
    GOLD,
    INK,
    LINK,
    MUTED,
    REGION_COLOURS,
    SEA,
    WHITE,
    Box,
    Canvas,
    Point,
    between,
    fit_points,
    mix,
    place_labels,
    territories,
    text_width,
)
from future_energy_env.games.future_energy.engine.terms import START
from future_energy_env.games.future_energy.setup.variant import Variant
from future_energy_env.games.future_energy.show.drawing.legend import tile_action
from future_energy_env.games.future_energy.show.drawing.pieces import (
    OCTAGON,
    draw_helmet,
    draw_tile,
    link_part,
    site_part,
)

_RADIUS = 21
_NAME_SIZE, _NAME_WIDTH = 13, 96
_REGION_SIZE, _REGION_WIDTH = 14, 130
_TAG = "#b5530a"
_GROUND_TAGS = {
    "money": "+€{}",
    "points": "+{}pt",
    "lines": "lines",
    "free_contract": "card",
    "extra_plant": "plant",
}


class MapDrawing:
    """Draws the board. Its layout is slow to work out, so that is done once for each variant."""

    def __init__(self, variant: Variant, box: Box) -> None:
        self._variant, self._box = variant, box
        board = variant.board
        self._regions = [-1, *board.site_regions()]
        spots = [(site.x, site.y) for site in (board.start, *board.sites)]
        self._points = fit_points(spots, box.inset(52, 46))
        self._lands = territories(self._points, self._regions, box.inset(6), reach=72)
        del self._lands[self._regions[START]]

        sizes = [(min(text_width(name, _NAME_SIZE), _NAME_WIDTH), 13.0) for name in variant.spaces]
        titles = [text_width(name.upper(), _REGION_SIZE, True) for name in board.regions]
        spare = [
            ((min(titles[region], _REGION_WIDTH), 16.0), land.inside[::3])
            for region, land in self._lands.items()
        ]
        self._labels = place_labels(
            self._points, sizes, variant.link_ends, _RADIUS + 5, box.inset(4), spare
        )

        self._corners = [self._free_corner(space) for space in range(len(self._points))]

    def _free_corner(self, space: int) -> Point:
        """The spot beside a space where the crew's helmet hides the fewest names and links."""
        x, y = here = self._points[space]
        around = [self._points[near] for near in self._variant.neighbours.get(space, ())]
        taken = [*self._labels, *(between(here, near, 0.4) for near in around)]
        turns = map(math.radians, range(0, 360, 15))
        spots = [(x + 30 * math.cos(turn), y + 30 * math.sin(turn)) for turn in turns]
        return max(spots, key=lambda spot: min(math.dist(spot, other) for other in taken))

    def draw(self, canvas: Canvas, seen: dict[str, Any]) -> None:
        variant = self._variant
        canvas.area("Map", self._box)
        canvas.rect(self._box, SEA, 10, stroke=FAINT)
        titles = self._labels[len(self._points) :]
        for (region, land), at in zip(self._lands.items(), titles, strict=True):
            colour = REGION_COLOURS[region]
            canvas.path(land.outline, colour, stroke=mix(colour, INK, 0.16), stroke_width=1.5)
            name, ink = variant.board.regions[region].upper(), mix(colour, INK, 0.55)
            canvas.text(
                *at, name, _REGION_SIZE, ink, anchor="middle", bold=True, width=_REGION_WIDTH
            )
        for link in range(len(variant.links)):
            self._draw_link(canvas, link, seen["lines"].get(variant.links[link], []))
        for space in range(len(variant.spaces)):
            self._draw_name(canvas, space)
            self._draw_site(canvas, space, seen)
        self._draw_crew(canvas, variant.space_number(seen["crew"]))
        self._mark_first_choice(canvas, seen["pending"])

    def _draw_link(self, canvas: Canvas, link: int, owners: list[int]) -> None:
        start, end = (self._points[space] for space in self._variant.link_ends[link])
        if link not in self._variant.open_links:
            canvas.line(start, end, LINK, 1.5, stroke_dasharray="1 6")
            return
        if not owners:
            canvas.line(start, end, LINK, 2)
        offsets = [9 * (place - (len(owners) - 1) / 2) for place in range(len(owners))]
        for seat, aside in zip(owners, offsets, strict=True):
            ends = between(start, end, 0, aside), between(start, end, 1, aside)
            canvas.line(*ends, WHITE, 9)
            canvas.line(*ends, canvas.colour(seat), 5.5)
        for seat, aside in zip(owners, offsets, strict=True):
            canvas.marker(seat, *between(start, end, 0.5, aside * 2), 8.5)
        tip = ", ".join([self._variant.links[link], *(canvas.names[seat] for seat in owners)])
        canvas.line_part(link_part(link), start, end, tip, trim=_RADIUS + 5)

    def _draw_name(self, canvas: Canvas, space: int) -> None:
        canvas.text(
            *self._labels[space],
            self._variant.spaces[space],
            _NAME_SIZE,
            INK if space in self._variant.neighbours else MUTED,
            anchor="middle",
            width=_NAME_WIDTH,
            halo=SEA if space == START else REGION_COLOURS[self._regions[space]],
        )

    def _draw_site(self, canvas: Canvas, space: int, seen: dict[str, Any]) -> None:
        variant, (x, y) = self._variant, self._points[space]
        name = variant.spaces[space]
        region = "the start" if space == START else variant.board.regions[self._regions[space]]
        if space not in variant.neighbours:
            canvas.circle(x, y, 13, mix(REGION_COLOURS[self._regions[space]], INK, 0.14))
            canvas.path(f"M{x - 4:.1f} {y - 4:.1f}l8 8m0-8l-8 8", stroke=MUTED, stroke_width=2)
            holds = "closed"
        elif name in seen["tiles"]:
            holds = self._draw_tile(canvas, seen["tiles"][name], x, y)
        else:
            if space == START:
                canvas.glyph(OCTAGON, x, y, _RADIUS + 4, CARD, stroke=MUTED, stroke_width=0.8)
            else:
                canvas.circle(x, y, _RADIUS, CARD, stroke=LINK, stroke_width=1.5)
            holds = _draw_plants(canvas, seen["plants"].get(name, []), x, y)
        tip = f"{name} ({region}): {holds}"
        canvas.disc_part(site_part(space), x, y, _RADIUS + 3.5, tip)

    def _draw_tile(self, canvas: Canvas, tile: str, x: float, y: float) -> str:
        """Draw the tile, and return its description for the tooltip."""
        if tile not in self._variant.grounds:
            draw_tile(canvas, tile, x, y, 38)
            return f"{tile}, {tile_action(self._variant, tile)}"
        ground = self._variant.components.new_grounds[tile]
        draw_tile(canvas, "ground", x, y, 38)
        canvas.rect(Box(x - 22, y + 5, 44, 15), _TAG, 6)
        tag = _GROUND_TAGS[ground.effect].format(ground.amount)
        canvas.text(x, y + 12.5, tag, 12, WHITE, anchor="middle", bold=True, width=42)
        return f"ground {tile}, {tile_action(self._variant, tile)}"

    def _draw_crew(self, canvas: Canvas, space: int) -> None:
        x, y = self._points[space]
        canvas.circle(x, y, _RADIUS + 1, stroke=INK, stroke_width=6)
        canvas.circle(x, y, _RADIUS + 1, stroke=GOLD, stroke_width=3.5)
        at = self._corners[space]
        draw_helmet(canvas, *at)
        canvas.disc_part("crew", *at, 14, f"The crew is in {self._variant.spaces[space]}")

    def _mark_first_choice(self, canvas: Canvas, pending: dict[str, Any]) -> None:
        variant, picked = self._variant, pending["picked"]
        if picked is None or pending["phase"] != "effect":
            return
        if pending["effect"] == "swap_tiles":
            at, radius = self._points[variant.space_number(picked)], _RADIUS + 8
        elif pending["effect"] in ("move_line", "move_line_anywhere"):
            ends = variant.link_ends[variant.link_number(picked)]
            at, radius = between(self._points[ends[0]], self._points[ends[1]]), 17
        else:
            return
        canvas.circle(*at, radius, stroke=INK, stroke_width=2.5, stroke_dasharray="4 6")


def _draw_plants(canvas: Canvas, plants: list[int], x: float, y: float) -> str:
    """Draw a marker for each owner, numbered if they have several plants. Returns the tooltip."""
    owners = [seat for seat, count in enumerate(plants) if count]
    alone = len(owners) == 1
    for place, seat in enumerate(owners):
        angle = 2 * math.pi * place / len(owners) - (math.pi / 4 if len(owners) == 4 else 0)
        spread = 0 if alone else 9 + (len(owners) > 2) * 2.5
        at = x - spread * math.cos(angle), y - spread * math.sin(angle)
        radius = 14 if alone else 10 if len(owners) == 2 else 8
        canvas.marker(seat, *at, radius, plants[seat] if plants[seat] > 1 else "")
    return ", ".join(f"{canvas.names[seat]} {plants[seat]}" for seat in owners) or "empty"


def standings_halves(variant: Variant, box: Box) -> list[Box]:
    """The standings in pieces that a phone can show, cut between two regions."""
    cells = box.columns(len(variant.board.regions), 6)
    halves = [half for half in (cells[: len(cells) // 2], cells[len(cells) // 2 :]) if half]
    return [half[0]._replace(width=half[-1].right - half[0].x) for half in halves]


def draw_standings(canvas: Canvas, variant: Variant, state: Any, box: Box) -> None:
    """Draw each player's plants in each region, which decide the majorities."""
    regions = variant.board.regions
    for region, cell in enumerate(box.columns(len(regions), 6)):
        colour = REGION_COLOURS[region]
        canvas.rect(cell, colour, 8, stroke=mix(colour, INK, 0.16))
        canvas.text(cell.x + 10, cell.y + 13, regions[region], 13, bold=True, width=cell.width - 20)
        step = min(48, (cell.width - 12) / variant.num_players)
        for seat in range(variant.num_players):
            x, y = cell.x + 17 + seat * step, cell.bottom - 14
            canvas.marker(seat, x, y, 7)
            plants = int(state.region_plants[seat, region])
            canvas.text(x + 11, y, plants, 14, INK if plants else MUTED, bold=plants > 0, width=20)
        majority = ", ".join(map(str, variant.setup.majority))
        tip = f"Plants in {regions[region]}. Points by rank at the end: {majority}"
        canvas.box_part(f"region-{region}", cell, tip)
