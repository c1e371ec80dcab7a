"""Outlines for `Canvas.glyph` that several games use."""

BOLT = "M3-12L-8 2H-1.5L-3 12L8-3H1.5Z"
LEAF = "M10-10C11 3 5 10-5 8L3-3L-7 6C-11-4-3-10 10-10ZM-7 6L-5 8L-9 11.5L-10.5 10Z"


def disc(x: float, y: float, r: float) -> str:
    return f"M{x - r:g} {y:g}a{r:g} {r:g} 0 1 0 {2 * r:g} 0a{r:g} {r:g} 0 1 0 {-2 * r:g} 0Z"
