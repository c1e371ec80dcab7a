"""The whole table in one picture."""

from typing import Any

from future_energy_env.compiled.engine import Engine
from future_energy_env.compiled.ruleset import PositionArray, fields
from future_energy_env.drawing import HEIGHT, TOP, WIDTH, Box, Canvas
from future_energy_env.games.future_energy.saved.saving import visible_position
from future_energy_env.games.future_energy.setup.variant import Variant
from future_energy_env.games.future_energy.show import narration
from future_energy_env.games.future_energy.show.drawing import panels
from future_energy_env.games.future_energy.show.drawing.board import (
    MapDrawing,
    draw_standings,
    standings_halves,
)
from future_energy_env.games.future_energy.show.drawing.legend import LEGEND_HEIGHT, draw_legend

_GAP = 8
_ROOMY_PANEL = 170  # the legend is drawn only if it leaves each player's panel this high
_STANDINGS = Box(10, HEIGHT - 58, 872, 48)
_MAP = Box(10, TOP, _STANDINGS.width, _STANDINGS.y - _GAP - TOP)
_SIDE = Box(_MAP.right + _GAP, TOP, WIDTH - 10 - _GAP - _MAP.right, HEIGHT - 10 - TOP)


class Scene:
    def __init__(self, variant: Variant, engine: Engine, rules: Any) -> None:
        self._variant, self._rules = variant, rules
        self._queries = engine.queries
        self._map = MapDrawing(variant, _MAP)

    def draw(self, canvas: Canvas, position: PositionArray, viewer: int | None) -> None:
        variant, state = self._variant, fields(position)
        seen = visible_position(variant, state, viewer)
        canvas.status = f"is to {narration.prompt(variant, state)}"
        if seen["pending"]["phase"] == "offer":
            canvas.notice = "Joint build offered"
        elif seen["end_cause"] or seen["round"] >= variant.options.max_rounds:
            canvas.notice = "Last round"
        self._map.draw(canvas, seen)
        draw_standings(canvas, variant, state, _STANDINGS)

        height = panels.DISPLAY_HEIGHT + variant.has_public_contracts * panels.PUBLIC_HEIGHT
        market = _SIDE._replace(height=height)
        canvas.panel(market)
        canvas.area("Cards", market)
        for half in standings_halves(variant, _STANDINGS):
            canvas.area("Regions", half)
        panels.draw_display(canvas, variant, seen, market)
        if variant.has_public_contracts:
            below = market._replace(y=market.y + panels.DISPLAY_HEIGHT)
            panels.draw_public_display(canvas, variant, seen, below)
        seats = _SIDE._replace(y=market.bottom + _GAP, height=_SIDE.height - height - _GAP)
        if (seats.height - LEGEND_HEIGHT) / variant.num_players >= _ROOMY_PANEL:
            draw_legend(
                canvas,
                variant,
                seats._replace(y=seats.bottom - LEGEND_HEIGHT, height=LEGEND_HEIGHT),
            )
            seats = seats._replace(height=seats.height - LEGEND_HEIGHT - _GAP)
        for seat, box in enumerate(seats.rows(variant.num_players, _GAP)):
            forecast = self._queries.forecast(self._rules, position, seat)
            panels.draw_player(canvas, variant, seen, seat, forecast, box)
