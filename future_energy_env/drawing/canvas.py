"""`Canvas`: shapes and text as SVG, and the named parts that a person can click."""

import base64
import contextlib
import functools
import html
import math
import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import Literal

from future_energy_env.drawing.fonts import FIXED_FAMILY, FONT_FAMILY, squeeze, text_width
from future_energy_env.drawing.geometry import Box, Point, between
from future_energy_env.drawing.palette import CARD, FAINT, INK, SEATS, WHITE, mix

WIDTH, HEIGHT = 1440, 880
TOP = 56  # the header lies above this

Style = str | float | None
Anchor = Literal["start", "middle", "end"]

_WHOLE = Box(0, 0, WIDTH, HEIGHT)
_GLYPH_RADIUS = 12
_CAPITAL_MIDDLE = 0.36  # of the font's size, above the baseline
_BLOCK_COLUMNS, _FIXED_WIDTH, _LINE_HEIGHT = 110, 0.61, 1.35  # the last two in font sizes
_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def _escaped(text: str) -> str:
    return html.escape(_NOT_IN_XML.sub(" ", text))


def _value(value: str | float) -> str:
    # Adding zero turns -0 into 0, since the cache of `_formatted` treats them as one key.
    return _escaped(value) if isinstance(value, str) else f"{round(value, 2) + 0.0:g}"


def _tag(name: str, style: dict[str, Style], content: str = "") -> str:
    return _formatted(name, tuple(style.items()), content)


# Most of a picture is the same from one move to the next.
@functools.lru_cache(maxsize=8192)
def _formatted(name: str, style: tuple[tuple[str, Style], ...], content: str) -> str:
    attributes = "".join(
        f' {key.replace("_", "-")}="{_value(value)}"' for key, value in style if value is not None
    )
    return f"<{name}{attributes}>{content}</{name}>" if content else f"<{name}{attributes}/>"


class Canvas:
    """A picture of `WIDTH` × `HEIGHT`, with y running down. A game draws below `TOP`.

    Keywords go to SVG with hyphens for underscores, as `stroke_width=2`. All text is escaped.

    Attributes:
        names: What to call each seat.
        status: What the header says after the name of the seat to move. A game may set it.
        notice: A few words that a game may put in the header, as "Last round".
        caption: A short form of the header, for a page that is zoomed in on one area.
    """

    def __init__(self, names: Sequence[str]) -> None:
        self.names = tuple(names)
        self.status = "to move"
        self.notice = self.caption = ""
        self._players: Sequence[int] = range(len(SEATS))  # by seat
        self._areas: list[str] = []
        self._elements: list[str] = []
        self._parts: dict[str, str] = {}
        self._frame = (0.0, 0.0, 1.0)

    def rect(self, box: Box, fill: str = "none", radius: float = 0, **style: Style) -> None:
        self._add("rect", {**box._asdict(), "rx": radius or None, "fill": fill, **style})

    def circle(self, x: float, y: float, radius: float, fill: str = "none", **style: Style) -> None:
        self._add("circle", {"cx": x, "cy": y, "r": radius, "fill": fill, **style})

    def line(self, start: Point, end: Point, stroke: str, width: float, **style: Style) -> None:
        ends: dict[str, Style] = {"x1": start[0], "y1": start[1], "x2": end[0], "y2": end[1]}
        self._add("line", {**ends, "stroke": stroke, "stroke_width": width, **style})

    def path(self, outline: str, fill: str = "none", **style: Style) -> None:
        self._add("path", {"d": outline, "fill": fill, **style})

    def glyph(
        self, outline: str, x: float, y: float, radius: float, fill: str = INK, **style: Style
    ) -> None:
        """An icon, given as a path within 12 of the origin. Nested outlines make holes."""
        place = f"translate({x:.1f} {y:.1f})scale({radius / _GLYPH_RADIUS:.3g})"
        self._add("path", {"d": outline, "fill": fill, "transform": place, **style})

    def text(
        self,
        x: float,
        y: float,
        text: object,
        size: float = 14,
        fill: str = INK,
        *,
        anchor: Anchor = "start",
        bold: bool = False,
        width: float = WIDTH,
        halo: str | None = None,
    ) -> float:
        """One line, centred on `y` and made to fit `width`. Returns how wide it is.

        A size of 13 is the smallest that reads well on a laptop.
        """
        words, size = squeeze(_NOT_IN_XML.sub(" ", str(text)), size, bold, width)
        style: dict[str, Style] = {
            "x": x,
            "y": y + size * _CAPITAL_MIDDLE,
            "font_size": size,
            "fill": fill,
            "text_anchor": None if anchor == "start" else anchor,
            "font_weight": "bold" if bold else None,
        }
        if halo:
            style |= {"stroke": halo, "stroke_width": 4, "paint_order": "stroke"}
        self._add("text", style, _escaped(words))
        return text_width(words, size, bold)

    def block(self, box: Box, text: str, largest: float = 30) -> None:
        """Lines in a font of fixed width, with their spacing kept, as large as fits the box."""
        wrap = textwrap.TextWrapper(_BLOCK_COLUMNS, drop_whitespace=False).wrap
        lines = [part for line in text.splitlines() for part in wrap(line) or [""]]
        widest = max([1, *map(len, lines)]) * _FIXED_WIDTH
        size = min(largest, box.width / widest, box.height / (_LINE_HEIGHT * max(1, len(lines))))
        height = size * _LINE_HEIGHT * len(lines)
        self.area("Table", box._replace(width=size * widest, height=height))
        style: dict[str, Style] = {"font_size": size, "font_family": FIXED_FAMILY, "fill": INK}
        for number, line in enumerate(lines):
            place: dict[str, Style] = {"x": box.x, "y": box.y + size * (1 + _LINE_HEIGHT * number)}
            self._add("text", place | style, _escaped(line.replace(" ", "\N{NO-BREAK SPACE}")))

    def image(self, box: Box, svg: str) -> None:
        """Somebody's SVG document, made to fit the box. As an image, it can run no script."""
        if "xmlns=" not in svg:
            svg = svg.replace("<svg", '<svg xmlns="http://www.w3.org/2000/svg"', 1)
        data = base64.b64encode(svg.encode(errors="replace")).decode()
        self.area("Table", box)
        self._add("image", {**box._asdict(), "href": f"data:image/svg+xml;base64,{data}"})

    def pill(
        self, x: float, y: float, text: object, fill: str, ink: str = WHITE, size: float = 13
    ) -> Box:
        """A word or number on a rounded background, centred on the point. Returns its box."""
        height = size + 7
        width = max(height, text_width(str(text), size, True) + 12)
        ground = Box(x - width / 2, y - height / 2, width, height)
        self.rect(ground, fill, height / 2)
        self.text(x, y, text, size, ink, anchor="middle", bold=True)
        return ground

    @contextlib.contextmanager
    def seated(self, players: Sequence[int]) -> Iterator[None]:
        """Within this block, each seat has the name, colour and shape of the player listed."""
        before = self.names, self._players
        self.names, self._players = tuple(self.names[player] for player in players), players
        try:
            yield
        finally:
            self.names, self._players = before

    def colour(self, seat: int) -> str:
        return SEATS[self._players[seat]].colour

    def marker(self, seat: int, x: float, y: float, radius: float = 9, label: object = "") -> None:
        """A seat's piece, in its colour and shape. Put one on everything that a seat owns."""
        colour, shape = SEATS[self._players[seat]]
        self.glyph(shape, x, y, radius, colour, stroke=WHITE, stroke_width=3, paint_order="stroke")
        if label != "":
            self.text(x, y + 0.5, label, radius * 1.1, WHITE, anchor="middle", bold=True)

    def panel(self, box: Box) -> None:
        self.rect(box, CARD, 10, stroke=FAINT)

    def seat_panel(self, box: Box, seat: int, active: bool, name_width: float) -> Box:
        """A panel headed by the seat's marker and name. Returns the box below that header."""
        colour = self.colour(seat)
        self.panel(box)
        self.area(f"seat-{self._players[seat]}", box)
        band = mix(colour, WHITE, 0.86)
        self.rect(Box(box.x, box.y, box.width, 32), band, 10)
        self.rect(Box(box.x, box.y + 16, box.width, 16), band)
        self.rect(box, radius=10, stroke=colour if active else FAINT, stroke_width=1 + 2 * active)
        self.marker(seat, box.x + 19, box.y + 16, 10)
        self.text(box.x + 36, box.y + 16, self.names[seat], 16, bold=True, width=name_width)
        return Box(box.x, box.y + 32, box.width, box.height - 32)

    @contextlib.contextmanager
    def moved(self, x: float, y: float, scale: float = 1) -> Iterator[None]:
        """Within the block, draw with the origin moved to that point, and scaled."""
        outer, start = self._frame, len(self._elements)
        self._frame = (*self._placed((x, y)), outer[2] * scale)
        yield
        self._frame = outer
        content = "".join(self._elements[start:])
        place = f"translate({x:.1f} {y:.1f})scale({scale:.3g})"
        self._elements[start:] = [_tag("g", {"transform": place}, content)]

    def box_part(self, name: str, box: Box, tip: str = "") -> None:
        """Declare a part: an invisible outline that the page can highlight and a person can click.

        Later parts lie above earlier ones, and `tip` is the tooltip. A part's name must mean the
        same thing after a move as before it, since the page highlights what the last move touched.
        """
        scale = self._frame[2]
        placed = Box(*self._placed((box.x, box.y)), box.width * scale, box.height * scale)
        self._part("rect", name, {**placed._asdict(), "rx": 6 * scale}, tip)

    def disc_part(self, name: str, x: float, y: float, radius: float, tip: str = "") -> None:
        cx, cy = self._placed((x, y))
        self._part("circle", name, {"cx": cx, "cy": cy, "r": radius * self._frame[2]}, tip)

    def line_part(
        self, name: str, start: Point, end: Point, tip: str = "", trim: float = 0, width: float = 18
    ) -> None:
        """A part along the line between two points, ending `trim` short of each."""
        cut = min(0.4, trim / (math.dist(start, end) or 1))
        sides = ((cut, 1), (1 - cut, 1), (1 - cut, -1), (cut, -1))
        corners = (self._placed(between(start, end, at, side * width / 2)) for at, side in sides)
        outline: dict[str, Style] = {"points": " ".join(f"{x:.1f},{y:.1f}" for x, y in corners)}
        self._part("polygon", name, outline, tip)

    def area(self, name: str, box: Box) -> None:
        """Name a box that a small screen can zoom to. The page opens on the first one."""
        self._areas.append(_tag("rect", {"data_area": name, **box._asdict()}))

    @property
    def parts(self) -> tuple[str, ...]:
        return tuple(self._parts)

    def svg(self, frame: Box = _WHOLE) -> str:
        """The SVG document, with one shape or group to a line, so replays can share lines."""
        root = (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{" ".join(map(_value, frame))}" '
            f'font-family="{FONT_FAMILY}" fill-rule="evenodd" stroke-linecap="round" '
            'stroke-linejoin="round">'
        )
        lines = [root, _tag("desc", {}, _escaped(self.caption)), *self._elements]
        lines += ['<g fill="none">', *self._areas, "</g>"]
        lines += ['<g class="parts" fill="none" pointer-events="all">', *self._parts.values()]
        return "\n".join([*lines, "</g>", "</svg>"])

    def _add(self, shape: str, style: dict[str, Style], content: str = "") -> None:
        self._elements.append(_tag(shape, style, content))

    def _placed(self, point: Point) -> Point:
        x, y, scale = self._frame
        return x + point[0] * scale, y + point[1] * scale

    def _part(self, shape: str, name: str, outline: dict[str, Style], tip: str) -> None:
        if name in self._parts:
            raise ValueError(f"the part {name!r} is declared twice")
        title = _tag("title", {}, _escaped(tip)) if tip else ""
        self._parts[name] = _tag(shape, {"data_part": name, **outline}, title)
