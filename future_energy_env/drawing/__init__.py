"""What every game draws with. One SVG serves videos, notebooks, replays and the browser table."""

from future_energy_env.drawing.canvas import HEIGHT, TOP, WIDTH, Canvas
from future_energy_env.drawing.choices import Choice
from future_energy_env.drawing.fonts import text_width, wrap
from future_energy_env.drawing.geometry import Box, Point, between, fit_points, flow
from future_energy_env.drawing.guide import Guide, Icon, Line, Told
from future_energy_env.drawing.maps import Territory, place_labels, territories
from future_energy_env.drawing.palette import (
    CARD,
    FAINT,
    GOLD,
    INK,
    LINK,
    MUTED,
    PAPER,
    REGION_COLOURS,
    SEA,
    SEATS,
    WHITE,
    mix,
)
from future_energy_env.drawing.shapes import BOLT, LEAF, disc

__all__ = [
    "BOLT",
    "CARD",
    "FAINT",
    "GOLD",
    "HEIGHT",
    "INK",
    "LEAF",
    "LINK",
    "MUTED",
    "PAPER",
    "REGION_COLOURS",
    "SEA",
    "SEATS",
    "TOP",
    "WHITE",
    "WIDTH",
    "Box",
    "Canvas",
    "Choice",
    "Guide",
    "Icon",
    "Line",
    "Point",
    "Territory",
    "Told",
    "between",
    "disc",
    "fit_points",
    "flow",
    "mix",
    "place_labels",
    "territories",
    "text_width",
    "wrap",
]
