"""The legend: what each icon means, in a few words."""

from functools import partial

from future_energy_env.drawing import CARD, MUTED, Box, Canvas, LegendEntry
from future_energy_env.games.future_energy.setup.variant import Variant
from future_energy_env.games.future_energy.show.drawing.pieces import (
    OCTAGON,
    TILES,
    draw_helmet,
    draw_holding,
    draw_tile,
)
from future_energy_env.games.future_energy.show.narration import describe_effect

LEGEND_HEIGHT = 124
_ROWS = 4


def tile_action(variant: Variant, tile: str) -> str:
    """What a tile or a new ground does, by its name."""
    parts, new = variant.components, variant.has_new_grounds
    if ground := parts.new_grounds.get(tile):
        return describe_effect(ground.effect, ground.amount)
    return {
        "coal": "return a plant to supply",
        "gas": "draw a certificate",
        "nuclear": "a free link each turn" if new else "lay a free line",
        "oil": f"up to {parts.limits.oil_extras} more oil plants",
        "investor": f"€{parts.revenue.per_investor} more revenue",
        "engineer": "one more purchase",
        "ground": "any plant, and " + ("a bonus" if new else f"€{parts.payouts.ground}"),
    }[tile]


def legend(variant: Variant) -> list[LegendEntry]:
    holdings = {
        "line": "Lines in the supply",
        "certificate": "CO₂ certificates, and their worth if you may know it",
        "completed": "Completed contracts",
    }
    if variant.has_new_grounds:
        holdings["pass"] = "Nuclear board: free links each turn"
    if variant.has_public_contracts:
        holdings["substitute"] = "Substitutes: they stand in for fuel tiles, but cost the points"
    tile = partial(draw_tile, x=0, y=0, side=26)
    return [
        *(
            LegendEntry(f"{t.capitalize()}: {tile_action(variant, t)}", partial(tile, tile=t))
            for t in TILES
        ),
        LegendEntry(
            "Faded on a contract: no plant waits there", partial(tile, tile="gas", faded=True)
        ),
        LegendEntry("The crew", partial(draw_helmet, x=0, y=0)),
        LegendEntry(
            "The start", lambda canvas: canvas.glyph(OCTAGON, 0, 0, 13, CARD, stroke=MUTED)
        ),
        *(
            LegendEntry(label, partial(draw_holding, icon=i, x=0, y=0))
            for i, label in holdings.items()
        ),
    ]


def draw_legend(canvas: Canvas, variant: Variant, box: Box) -> None:
    canvas.panel(box)
    cells = [cell for column in box.inset(10, 6).columns(2, 8) for cell in column.rows(_ROWS)]
    for tile, cell in zip(TILES, cells, strict=False):
        y = cell.centre[1]
        draw_tile(canvas, tile, cell.x + 12, y, 23)
        x = cell.x + 37 + canvas.text(cell.x + 30, y, tile.capitalize(), 13, bold=True)
        canvas.text(x, y, tile_action(variant, tile), 13, MUTED, width=cell.right - x)
