"""One player's lines, stations and cities."""

from collections import Counter
from typing import Any

from future_energy_env.core.text import counted
from future_energy_env.drawing import BOLT, FAINT, GOLD, INK, MUTED, WHITE, Canvas, mix
from future_energy_env.games.powerline.engine.planning import colour_of
from future_energy_env.games.powerline.engine.terms import MAX_LINES, Act, is_finish_action
from future_energy_env.games.powerline.setup.variant import Variant
from future_energy_env.games.powerline.show.drawing import icons
from future_energy_env.games.powerline.show.drawing.geometry import (
    MOST_NAME_WIDTH,
    NAME_SIZE,
    Geometry,
)
from future_energy_env.games.powerline.show.drawing.icons import IconStyle

_EMPTY = IconStyle(WHITE, MUTED)
_NEXT = IconStyle("#fff6d8", INK)


def section_part(seat: int, line: int, section: int) -> str:
    """Sections are counted from the line's first station."""
    return f"section-{seat}-{line}-{section}"


def city_part(seat: int, line: int) -> str:
    return f"city-{seat}-{line}"


def placed_workers(variant: Variant, player: dict[str, Any]) -> list[tuple[int, int]]:
    """The target and colour of each worker in the plan, if the viewer may see it."""
    start, *moves = [variant.action_names.index(name) for name in player["plan"] or []] or [0]
    return [
        (target, colour_of(start - Act.START, worker))
        for worker, target in enumerate(moves)
        if not is_finish_action(target)
    ]


class BoardDrawing:
    """Draws one seat's board from its entry in the visible position."""

    def __init__(
        self, variant: Variant, geometry: Geometry, seat: int, player: dict[str, Any]
    ) -> None:
        self._variant, self._at, self._player = variant, geometry, player
        self._seat = seat
        self._faces = variant.faces[variant.boards.index(player["board"])]
        self._tokens: Counter[int] = Counter()
        for line, city in enumerate(variant.lines):
            if built := player["lines"].get(city):
                is_forward = built["origin"] == variant.station_at(line)
                self._tokens[line if is_forward else line + MAX_LINES] = built["tokens"]
        self._workers = placed_workers(variant, player)

    def draw(self, canvas: Canvas, is_clickable: bool) -> None:
        at = self._at
        for line, (first, second) in enumerate(self._variant.line_ends):
            is_live = self._variant.lines[line] in self._player["cities"]
            colour = canvas.colour(self._seat) if is_live else FAINT
            canvas.line(at.stations[first], at.stations[second], colour, max(2, at.cell / 7))
        for line in range(len(self._variant.lines)):
            self._draw_sections(canvas, line, is_clickable)
            if at.shows_faces:
                self._draw_city(canvas, line, is_clickable)
        for station in range(len(at.stations)):
            self._draw_station(canvas, station, is_clickable)

    def _draw_sections(self, canvas: Canvas, line: int, is_clickable: bool) -> None:
        faces, points, size = self._faces[line], self._at.sections[line], self._at.square_size(line)
        covers: dict[int, IconStyle] = {}
        heads: dict[int, int] = {}
        for end in (line, line + MAX_LINES):
            order = list(range(len(faces)))[:: 1 if end == line else -1]
            looks = [IconStyle(canvas.colour(self._seat), WHITE, BOLT)] * self._tokens[end] + [
                icons.COLOURS[colour]._replace(outline=icons.WORKER)
                for target, colour in self._workers
                if target == end
            ]
            covers.update(zip(order, looks, strict=False))
            if len(looks) < len(order):
                heads[end] = order[len(looks)]
        heads = {end: index for end, index in heads.items() if self._is_open(end, bool(covers))}
        for index, (x, y) in enumerate(points):
            if not self._at.shows_faces:
                fill = covers[index].ground if index in covers else FAINT
                canvas.circle(x, y, size * 0.55, fill)
            elif index in covers:
                icons.draw_square(canvas, x, y, size, covers[index], INK)
            else:
                look = _NEXT if index in heads.values() else _EMPTY
                icons.draw_die(canvas, x, y, size, faces[index], look)
            if is_clickable:
                tip = f"{self._variant.lines[line]}: this section shows {faces[index]}"
                tip += ", and is covered" * (index in covers)
                outline = icons.square(x, y, size + 2)
                canvas.box_part(section_part(self._seat, line, index), outline, tip)

    def _is_open(self, end: int, is_begun: bool) -> bool:
        return not is_begun or self._tokens[end] > 0 or any(t == end for t, _ in self._workers)

    def _draw_city(self, canvas: Canvas, line: int, is_clickable: bool) -> None:
        name, (x, y) = self._variant.lines[line], self._at.cities[line]
        printed = self._variant.components.lines[name]
        ground = GOLD if name in self._player["cities"] else mix(FAINT, WHITE, 0.55)
        if not self._at.shows_names:
            canvas.pill(x, y, printed.points, ground, INK)
        else:
            canvas.rect(icons.square(x, y - 7, 26)._replace(x=x - 27, width=54), ground, 8)
            canvas.glyph(icons.BUILDINGS[printed.building], x - 13, y - 7, 9.5)
            canvas.text(x + 12, y - 7, printed.points, 16, anchor="middle", bold=True, width=26)
            canvas.text(x, y + 15, name, NAME_SIZE, MUTED, anchor="middle", width=72, halo=WHITE)
        if is_clickable:
            building = "" if printed.building == "none" else f", with its {printed.building}"
            tip = f"{name}{building}: {counted(printed.points, 'point')}"
            canvas.disc_part(city_part(self._seat, line), x, y - 4, self._at.cell * 0.85, tip)

    def _draw_station(self, canvas: Canvas, station: int, is_clickable: bool) -> None:
        name, (x, y) = self._variant.stations[station], self._at.stations[station]
        printed, cell = self._variant.components.stations[name], self._at.cell
        look, is_connected = icons.ENERGIES[printed.energy], name in self._player["stations"]
        ground, edge = (GOLD, INK) if is_connected else (look.ground, look.ink)
        canvas.circle(x, y, cell * 0.85, ground, stroke=edge, stroke_width=1 + is_connected)
        if self._at.shows_names:
            canvas.glyph(look.outline, x, y - cell * 0.28, cell * 0.4, look.ink)
            canvas.text(
                x, y + cell * 0.44, printed.points, 16, anchor="middle", bold=True, width=cell
            )
            place = self._at.station_names[station]
            canvas.text(*place, name, NAME_SIZE, MUTED, anchor="middle", width=MOST_NAME_WIDTH)
        elif self._at.shows_faces:
            canvas.glyph(look.outline, x, y, cell * 0.6, look.ink)
        if is_clickable:
            tip = f"{name}, a {printed.energy} station: {counted(printed.points, 'point')}"
            canvas.disc_part(f"station-{self._seat}-{station}", x, y, cell * 0.85, tip)
