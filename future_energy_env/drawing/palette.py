"""Colours and shared icons. Each seat has a shape too, for people who cannot tell its colour."""

from typing import NamedTuple

INK = "#22303c"
MUTED = "#5f6d79"
FAINT = "#d3d0c6"
PAPER = "#f1eee6"
CARD = "#fdfcf8"
WHITE = "#ffffff"
SEA = "#dbe9ef"
LINK = "#8d979c"
GOLD = "#f4b81c"
REGION_COLOURS = ("#cfe3bd", "#f3dfb0", "#f2cfc2", "#dcd2ea", "#bfe0d8", "#e4dccd", "#f0cfe0")


class SeatStyle(NamedTuple):
    colour: str
    shape: str  # a path within 12 of the origin


SEATS = (
    SeatStyle("#1668b3", "M-10 0a10 10 0 1 0 20 0a10 10 0 1 0-20 0Z"),
    SeatStyle("#d2491a", "M-9-9H9V9H-9Z"),
    SeatStyle("#12865f", "M0-12L12 9H-12Z"),
    SeatStyle("#96409f", "M0-12L12 0L0 12L-12 0Z"),
    SeatStyle(
        "#a87900", "M0-12L4.1-5L12-3.2L6.7 2.9L7.4 11L0 7.7L-7.4 11L-6.7 2.9L-12-3.2L-4.1-5Z"
    ),
    SeatStyle("#39424b", "M-5-11H5V-5H11V5H5V11H-5V5H-11V-5H-5Z"),
)


def mix(colour: str, other: str, share: float) -> str:
    """`colour`, moved that share of the way to `other`."""
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(other[1:]), strict=True)
    return "#" + bytes(round(mine + (theirs - mine) * share) for mine, theirs in pairs).hex()


BOLT = "M3-12L-8 2H-1.5L-3 12L8-3H1.5Z"
LEAF = "M10-10C11 3 5 10-5 8L3-3L-7 6C-11-4-3-10 10-10ZM-7 6L-5 8L-9 11.5L-10.5 10Z"


def disc(x: float, y: float, r: float) -> str:
    return f"M{x - r:g} {y:g}a{r:g} {r:g} 0 1 0 {2 * r:g} 0a{r:g} {r:g} 0 1 0 {-2 * r:g} 0Z"
