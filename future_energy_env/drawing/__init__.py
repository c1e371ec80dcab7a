"""What every game draws with. One SVG serves videos, notebooks, replays and the browser table.

Start at `canvas.py`. `guide.py` has what a game tells the browser table besides its picture,
`maps.py` lays out regions and labels, and `raster.py` turns an SVG into pixels.
"""

from future_energy_env.drawing.canvas import HEIGHT, TOP, WIDTH, Canvas
from future_energy_env.drawing.fonts import text_width, wrap
from future_energy_env.drawing.geometry import Box, Point, between, fit_points, flow
from future_energy_env.drawing.guide import (
    Choice,
    Gain,
    Guide,
    LegendEntry,
    LoggedEvent,
    Purpose,
    RuleSection,
    ScoreLine,
    TieBreak,
)
from future_energy_env.drawing.maps import place_labels, territories
from future_energy_env.drawing.palette import (
    BOLT,
    CARD,
    FAINT,
    GOLD,
    INK,
    LEAF,
    LINK,
    MUTED,
    PAPER,
    REGION_COLOURS,
    SEA,
    SEATS,
    WHITE,
    disc,
    mix,
)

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
    "Gain",
    "Guide",
    "LegendEntry",
    "LoggedEvent",
    "Point",
    "Purpose",
    "RuleSection",
    "ScoreLine",
    "TieBreak",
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
