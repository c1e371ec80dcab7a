"""Fuel tokens and plant cards, and the names of the parts that can be clicked."""

from typing import NamedTuple

from future_energy_env.drawing import GOLD, INK, LEAF, WHITE, Box, Canvas, mix
from future_energy_env.games.power_grid.setup.variant import Variant
from future_energy_env.games.power_grid.show.narration import describe_plant

CARD_WIDTH, CARD_HEIGHT = 84, 54

# Outlines within 12 of the origin.
HOUSE = "M0-12L12-2V11H-12V-2Z"
_LUMP = "M-11 2L-7-7L2-10L10-4L11 6L3 10L-7 9Z"
_DROP = "M0-12C3-6 8.6-2 8.6 3.4A8.6 8.6 0 0 1-8.6 3.4C-8.6-2-3-6 0-12Z"
_BIN = "M-3-11H3V-9H10V-5.5H-10V-9H-3ZM-8.5-4H8.5L6.5 11H-6.5Z"
_ROD = "M0-11.5L10-5.8V5.8L0 11.5L-10 5.8V-5.8ZM-3.4 0a3.4 3.4 0 1 0 6.8 0a3.4 3.4 0 1 0-6.8 0Z"


class IconStyle(NamedTuple):
    colour: str
    outline: str


LOOKS = {
    "coal": IconStyle("#7d4f2a", _LUMP),
    "oil": IconStyle("#23272d", _DROP),
    "garbage": IconStyle("#c79a00", _BIN),
    "uranium": IconStyle("#c92f3c", _ROD),
    "hybrid": IconStyle("#5a4a52", _LUMP),
    "none": IconStyle("#2f8f46", LEAF),
}


def plant_part(number: int) -> str:
    return f"plant-{number}"


def fuel_part(fuel: str) -> str:
    return f"fuel-{fuel}"


def city_part(city: int) -> str:
    return f"city-{city}"


def draw_token(canvas: Canvas, fuel: str, x: float, y: float, radius: float) -> None:
    """A hybrid's token is a lump of coal with a drop of oil in it."""
    look = LOOKS["coal" if fuel == "hybrid" else fuel]
    canvas.glyph(look.outline, x, y, radius, look.colour)
    if fuel == "hybrid":
        at = x + radius * 0.3, y - radius * 0.1
        oil = LOOKS["oil"].colour
        canvas.glyph(_DROP, *at, radius * 0.8, oil, stroke=WHITE, stroke_width=2.2)


def draw_plant(
    canvas: Canvas, variant: Variant, number: int, marked: bool = False, faded: bool = False
) -> None:
    """A card with its corner at the origin."""
    plant, card = variant.plants[variant.plant_index(number)], Box(0, 0, CARD_WIDTH, CARD_HEIGHT)
    colour = LOOKS[plant.fuel].colour
    edge = GOLD if marked else mix(colour, WHITE, 0.35)
    canvas.rect(card, mix(colour, WHITE, 0.84), 7, stroke=edge, stroke_width=4 if marked else 1.2)
    canvas.text(8, 16, number, 20, bold=True, width=40)
    canvas.glyph(HOUSE, 65, 16, 13, INK)
    canvas.text(65, 19, plant.cities, 14, WHITE, anchor="middle", bold=True, width=22)
    for token in range(max(1, plant.amount)):
        draw_token(canvas, plant.fuel, 16 + 20 * token, 40, 9)
    if faded:
        canvas.rect(card, WHITE, 7, opacity=0.42)
    tip = f"Plant {number} {describe_plant(variant, variant.plant_index(number))}"
    canvas.box_part(plant_part(number), card, tip)


def draw_link_cost(canvas: Canvas, x: float, y: float, cost: int) -> None:
    canvas.circle(x, y, 10.5, "#5b6770")
    canvas.text(x, y, cost, 13, WHITE, anchor="middle", width=19)
