"""The whole table in one picture."""

from typing import Any

from future_energy_env.drawing import HEIGHT, TOP, WIDTH, Box, Canvas
from future_energy_env.games.power_grid.setup.variant import Variant
from future_energy_env.games.power_grid.show.drawing import panels
from future_energy_env.games.power_grid.show.drawing.board import MapDrawing
from future_energy_env.games.power_grid.show.text import is_last_round

_GAP = 6
_FUELS = Box(10, HEIGHT - 84, 924, 74)
_MAP = Box(10, TOP, _FUELS.width, _FUELS.y - _GAP - TOP)
_MARKET = Box(_MAP.right + 8, TOP, WIDTH - 18 - _MAP.right, 192)
_SEATS = _MARKET._replace(y=_MARKET.bottom + _GAP, height=_FUELS.bottom - _MARKET.bottom - _GAP)
_INCOME = _SEATS._replace(y=_SEATS.bottom - 116, height=116)
_MOST_BESIDE_INCOME = 5  # with more players there is no room for the table of income
_TALLEST_SEAT = 196


class Scene:
    def __init__(self, variant: Variant) -> None:
        self._variant = variant
        self._maps: dict[tuple[int, ...], MapDrawing] = {}

    def draw(self, canvas: Canvas, seen: dict[str, Any]) -> None:
        """`seen` comes from `visible_position`."""
        variant = self._variant
        is_last = is_last_round(variant, seen)
        canvas.notice = f"Step {seen['step']}" + (", last round" if is_last else "")
        area = tuple(map(variant.region_index, seen["regions"]))
        if area not in self._maps:
            self._maps[area] = MapDrawing(variant, variant.areas[area], _MAP)
        self._maps[area].draw(canvas, seen)
        canvas.area("Plants", _MARKET)
        for half in _FUELS.columns(2, _GAP):
            canvas.area("Fuel", half)
        panels.draw_fuels(canvas, variant, seen, _FUELS)
        panels.draw_market(canvas, variant, seen, _MARKET)

        height = _SEATS.height
        if variant.num_players <= _MOST_BESIDE_INCOME:
            height = min(height - _INCOME.height - _GAP, variant.num_players * _TALLEST_SEAT)
            panels.draw_income(canvas, variant, _INCOME._replace(y=_SEATS.y + height + _GAP))
        for seat, box in enumerate(_SEATS._replace(height=height).rows(variant.num_players, _GAP)):
            panels.draw_player(canvas, variant, seen, seat, box)
