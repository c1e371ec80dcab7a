"""Tiles and other icons, as paths within 12 of the origin, and the names of clickable parts."""

import math
from typing import NamedTuple

from future_energy_env.drawing import BOLT, GOLD, INK, LEAF, MUTED, WHITE, Box, Canvas, disc


def _polar(radius: float, degrees: float) -> str:
    angle = math.radians(degrees)
    return f"{radius * math.sin(angle):.1f} {-radius * math.cos(angle):.1f}"


def _blade(at: float) -> str:
    return (
        f"M{_polar(3.6, at - 30)}L{_polar(11.5, at - 30)}A11.5 11.5 0 0 1 {_polar(11.5, at + 30)}"
        f"L{_polar(3.6, at + 30)}A3.6 3.6 0 0 0 {_polar(3.6, at - 30)}Z"
    )


_TOOTH = ((8.2, -15), (11.5, -9), (11.5, 9), (8.2, 15))
_GEAR = "L".join(_polar(r, at + turn) for at in range(0, 360, 45) for r, turn in _TOOTH)

GREEN = "#3c7d3a"
OCTAGON = "M" + "L".join(_polar(12, at + 22.5) for at in range(0, 360, 45)) + "Z"
HELMET = "M-9 3A9 9 0 0 1-3.4-6.6V-1H-2V-8.4H2V-1H3.4V-6.6A9 9 0 0 1 9 3ZM-11.5 4.4H11.5V7.6H-11.5Z"
TICK = "M-11 1L-7.5-2.5L-3 2L7.5-9L11-5.5L-3 9Z"


class IconStyle(NamedTuple):
    ground: str
    ink: str
    outline: str


_CART = "M-11-2H11L8 6H-8ZM-9-3.4L-6.5-8L-3-7L0-11L4-7.6L7-8L9-3.4Z"
TILES = {
    "coal": IconStyle("#4a4f57", WHITE, _CART + disc(-4.6, 9.2, 2.3) + disc(4.6, 9.2, 2.3)),
    "gas": IconStyle(
        "#8fd3f2",
        "#0d4066",
        "M0-12C1-6 8.5-3.5 8.5 3.5A8.5 8.5 0 0 1-8.5 3.5C-8.5 0-6.5-2.5-5-4.5"
        "C-4.5-2.5-3.5-2-2.5-2C-3.5-6-2.5-9.5 0-12Z"
        "M0 1.5C-2 4-3.4 5-3.4 6.8A3.4 3.2 0 0 0 3.4 6.8C3.4 5 2 4 0 1.5Z",
    ),
    "nuclear": IconStyle("#f7dc3e", INK, "".join(map(_blade, (60, 180, 300))) + disc(0, 0, 2.2)),
    "oil": IconStyle(
        "#8a5630",
        WHITE,
        "M0-12C3-6 8.2-2 8.2 3.6A8.2 8.2 0 0 1-8.2 3.6C-8.2-2-3-6 0-12Z"
        "M-5.4 3A5.6 5.6 0 0 0 0 9V7A3.6 3.6 0 0 1-3.4 3Z",
    ),
    "investor": IconStyle(
        "#a9dc8e",
        "#1c4a1c",
        "M-11-5H11V1H2V-.5H-2V1H-11ZM-11 2.4H-2V4.4H2V2.4H11V10H-11ZM-5-5V-10H5V-5H3V-8H-3V-5Z",
    ),
    "engineer": IconStyle("#f3b4cd", "#641c3c", f"M{_GEAR}Z" + disc(0, 0, 3.8)),
    "ground": IconStyle(
        WHITE,
        "#d9690f",
        "M-1.6-11H1.6L3.4-5H-3.4ZM-4.2-2.4H4.2L5.2 1H-5.2ZM-6 3.6H6L7.2 7.6H11V10.6H-11V7.6H-7.2Z",
    ),
}


def draw_tile(
    canvas: Canvas, tile: str, x: float, y: float, side: float, faded: bool = False
) -> None:
    look = TILES[tile]
    box = Box(x - side / 2, y - side / 2, side, side)
    opacity = 0.28 if faded else None
    canvas.rect(box, look.ground, side / 4.5, stroke=INK, stroke_opacity=0.55, opacity=opacity)
    canvas.glyph(look.outline, x, y, side * 0.38, INK if faded else look.ink, opacity=opacity)


def draw_helmet(canvas: Canvas, x: float, y: float) -> None:
    canvas.circle(x, y, 13.5, INK, stroke=GOLD, stroke_width=2)
    canvas.glyph(HELMET, x, y - 0.5, 10, GOLD)


def draw_holding(canvas: Canvas, icon: str, x: float, y: float) -> None:
    """Draw the icon of something that a player's panel counts."""
    match icon:
        case "line":
            canvas.glyph(BOLT, x + 1, y, 9.5, MUTED)
        case "certificate":
            canvas.glyph(LEAF, x, y, 9.5, GREEN)
        case "completed":
            canvas.glyph(TICK, x, y, 8.5, MUTED)
        case "pass":
            canvas.circle(x, y, 10.5, INK)
            draw_tile(canvas, "nuclear", x, y, 15)
        case "substitute":
            canvas.pill(x, y, "?", GREEN, size=13)
        case _:
            draw_tile(canvas, icon, x, y, 19)


PUBLIC_STACK = "public-stack"


def site_part(space: int) -> str:
    return f"site-{space}"


def link_part(link: int) -> str:
    return f"link-{link}"


def card_part(card: int) -> str:
    return f"card-{card}"


def slot_part(card: int, space: int) -> str:
    return f"slot-{card}-{space}"


def public_part(card: int) -> str:
    return f"public-{card}"
