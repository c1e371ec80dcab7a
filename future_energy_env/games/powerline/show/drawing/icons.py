"""Dice, workers and the small pictures on stations and cities, as paths within 12 of the origin."""

from typing import NamedTuple

from future_energy_env.drawing import INK, WHITE, Box, Canvas, disc


class IconStyle(NamedTuple):
    ground: str
    ink: str
    outline: str = ""


# In the order of `Colour`.
COLOURS = (
    IconStyle("#cf3a30", WHITE),
    IconStyle("#f6cf3c", INK),
    IconStyle("#2b6fc4", WHITE),
    IconStyle("#2e8b4f", WHITE),
    IconStyle(WHITE, INK),
    IconStyle("#23272b", WHITE),
)

SUN = disc(0, 0, 5.5) + "".join(
    f"M{12 * x:g} {12 * y:g}L{7 * x - 2 * y:g} {7 * y + 2 * x:g}"
    f"L{7 * x + 2 * y:g} {7 * y - 2 * x:g}Z"
    for x, y in (
        (1, 0),
        (0.7, 0.7),
        (0, 1),
        (-0.7, 0.7),
        (-1, 0),
        (-0.7, -0.7),
        (0, -1),
        (0.7, -0.7),
    )
)
JOKER_INK = "#c98a06"
ENERGIES = {
    "wind": IconStyle(
        "#d9edf7", "#1c5873", "M0-3L-2-12H1.5ZM0-3L10 1L8 4ZM0-3L-8 4L-10 1ZM0-2L2 12H-2Z"
    ),
    "hydro": IconStyle("#bfd8f5", "#174a8c", "M0-12C3-6 8-1 8 4A8 8 0 0 1-8 4C-8-1-3-6 0-12Z"),
    "solar": IconStyle("#fdeab0", "#96620a", SUN),
    "biogas": IconStyle(
        "#d3e8c2", "#2f6322", "M0-12C10-4 9 6 1 8V12H-1V8C-9 6-10-4 0-12ZM0-4L1 6H-1Z"
    ),
}
BUILDINGS = {
    "none": "M-11 10V-2L-5-8L1-2V10ZM2.5 10V-5H11V10Z",
    "opera": "M-12-4L0-11L12-4ZM-10-2H-6V7H-10ZM-2-2H2V7H-2ZM6-2H10V7H6ZM-12 8H12V11H-12Z",
    "church": "M-7 11V0L-1-5V-7.5H-3.5V-9.5H-1V-12H1V-9.5H3.5V-7.5H1V-5L7 0V11H2V4H-2V11Z",
}
ARROW = "M-9-3H1V-9L11 0L1 9V3H-9Z"
BACK_ARROW = "M9-3H-1V-9L-11 0L-1 9V3H9Z"
WORKER = disc(0, -6.5, 4.5) + "M-8 11C-8 2-5-1 0-1C5-1 8 2 8 11Z"

_CORNERS = ((-6, -6), (6, 6), (6, -6), (-6, 6), (-6, 0), (6, 0))
_PIPS = {
    face: "".join(disc(x, y, 2.4) for x, y in _CORNERS[: face // 2 * 2] + ((0, 0),) * (face % 2))
    for face in range(1, 7)
}


def draw_square(
    canvas: Canvas, x: float, y: float, size: float, look: IconStyle, edge: str
) -> None:
    canvas.rect(square(x, y, size), look.ground, size / 5, stroke=edge)
    canvas.glyph(look.outline, x, y, size * 0.48, look.ink)


def draw_die(canvas: Canvas, x: float, y: float, size: float, face: int, look: IconStyle) -> None:
    draw_square(canvas, x, y, size, look._replace(outline=_PIPS[face]), "#8b959d")


def square(x: float, y: float, size: float) -> Box:
    return Box(x - size / 2, y - size / 2, size, size)
