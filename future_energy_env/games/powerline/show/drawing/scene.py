"""The whole table: dice, round track and scoring tiles above the players' boards."""

from typing import Any

from future_energy_env.core.text import counted
from future_energy_env.drawing import (
    FAINT,
    GOLD,
    HEIGHT,
    INK,
    MUTED,
    TOP,
    WHITE,
    WIDTH,
    Box,
    Canvas,
    mix,
)
from future_energy_env.games.powerline.engine.terms import NUM_WORKERS, Colour
from future_energy_env.games.powerline.setup.variant import Variant
from future_energy_env.games.powerline.show.drawing import icons
from future_energy_env.games.powerline.show.drawing.geometry import Geometry
from future_energy_env.games.powerline.show.drawing.holdings import draw_holdings, draw_summary
from future_energy_env.games.powerline.show.drawing.network import BoardDrawing, placed_workers
from future_energy_env.games.powerline.show.narration import TILE_SUBJECTS

_GAP = 10
_STRIP = Box(_GAP, TOP, WIDTH - 2 * _GAP, 112)
_BOARDS = Box(_GAP, _STRIP.bottom + _GAP, _STRIP.width, HEIGHT - _STRIP.bottom - 2 * _GAP)
_DICE_WIDTH = 470
_RIVALS_WIDTH = 380
_HOLDINGS_HEIGHT = 84
_SUMMARY_HEIGHT = 22
_LARGE_PANEL = 600  # high enough for the holdings in full


def die_part(colour: int) -> str:
    return f"die-{Colour(colour).label}"


class Scene:
    """Draws from the visible position alone, so it can show nothing that is hidden."""

    def __init__(self, variant: Variant) -> None:
        self._variant = variant
        self._geometries: dict[Box, Geometry] = {}

    def draw(self, canvas: Canvas, seen: dict[str, Any], viewer: int | None) -> None:
        focus = 0 if self._variant.num_players == 1 else viewer
        rounds = self._variant.components.scoring_rounds
        if seen["round"] in rounds:
            canvas.notice = "Last round" if seen["round"] == rounds[-1] else "Scoring follows"
        dice = _STRIP._replace(width=_DICE_WIDTH)
        self._draw_dice(canvas, dice, seen, focus)
        self._draw_track(canvas, Box(dice.x + 12, dice.bottom - 30, dice.width - 24, 22), seen)
        tiles = Box(dice.right + _GAP, dice.y, _STRIP.right - dice.right - _GAP, dice.height)
        for letter, box in zip(seen["scoring_tiles"], tiles.columns(3, _GAP), strict=True):
            self._draw_tile(canvas, box, letter, seen)
        for seat, box in self._panels(focus).items():
            self._draw_seat(canvas, box, seat, seen, seat == focus)
        canvas.area("Dice", dice)
        for tile in tiles.columns(3, _GAP):
            canvas.area("Scoring", tile)

    def _panels(self, focus: int | None) -> dict[int, Box]:
        seats = self._variant.num_players
        if focus is None or seats == 1:
            rows = _BOARDS.rows(1 + (seats > 2), _GAP)
            across = -(-seats // len(rows))
            boxes = [box for row in rows for box in row.columns(across, _GAP)]
            return dict(zip(range(seats), boxes, strict=False))
        own = _BOARDS._replace(width=_BOARDS.width - _RIVALS_WIDTH - _GAP)
        side = _BOARDS._replace(x=own.right + _GAP, width=_RIVALS_WIDTH)
        rivals = ((focus + step) % seats for step in range(1, seats))
        return {focus: own, **dict(zip(rivals, side.rows(max(2, seats - 1), _GAP), strict=False))}

    def _draw_dice(self, canvas: Canvas, box: Box, seen: dict[str, Any], focus: int | None) -> None:
        canvas.panel(box)
        workers = [] if focus is None else placed_workers(self._variant, seen["players"][focus])
        y = box.y + 40
        canvas.glyph(icons.ARROW, box.x + 24, y, 10, MUTED)
        canvas.glyph(icons.BACK_ARROW, box.right - 24, y, 10, MUTED)
        for colour, place in zip(Colour, box.inset(42, 0).columns(NUM_WORKERS), strict=True):
            x, look, face = place.centre[0], icons.COLOURS[colour], seen["dice"][colour.label]
            if any(placed == colour for _, placed in workers):
                look = icons.IconStyle(mix(look.ground, WHITE, 0.7), MUTED)
            icons.draw_die(canvas, x, y, 52, face, look)
            tip = f"The {colour.label} die shows {face}"
            canvas.box_part(die_part(colour), icons.square(x, y, 58), tip)

    def _draw_track(self, canvas: Canvas, box: Box, seen: dict[str, Any]) -> None:
        for number, place in enumerate(box.columns(self._variant.num_rounds), 1):
            is_scoring = number in self._variant.components.scoring_rounds
            is_now = number == seen["round"] and not seen["over"]
            ground = INK if is_now else GOLD if is_scoring else mix(FAINT, WHITE, 0.5)
            canvas.rect(place.inset(min(1.5, place.width / 8), 0), ground, 5)
            if place.width > 20:
                canvas.text(*place.centre, number, 13, WHITE if is_now else INK, anchor="middle")

    def _draw_tile(self, canvas: Canvas, box: Box, letter: str, seen: dict[str, Any]) -> None:
        parts = self._variant.components
        tile = parts.tiles[letter]
        canvas.panel(box)
        canvas.pill(box.x + 20, box.y + 17, letter, INK)
        title = TILE_SUBJECTS[letter].capitalize()
        canvas.text(box.x + 38, box.y + 17, title, 15, bold=True, width=box.width - 48)
        header, *rows = Box(box.x + 8, box.y + 30, box.width - 16, box.height - 35).rows(4)
        tops = [*(least - 1 for least in tile.bands[1:]), None]
        bands = [_band(least, top) for least, top in zip(tile.bands, tops, strict=True)]
        _draw_row(canvas, header, "", ["each"] if tile.each and len(bands) == 1 else bands, MUTED)
        coming = min(number for number in parts.scoring_rounds if number >= seen["round"])
        points = self._variant.tile_points(letter)
        for number, row, values in zip(parts.scoring_rounds, rows, points, strict=True):
            if number == coming:
                canvas.rect(row, mix(GOLD, WHITE, 0.7), 5)
            _draw_row(canvas, row, f"Round {number}", values, INK if number >= coming else MUTED)

    def _draw_seat(
        self, canvas: Canvas, box: Box, seat: int, seen: dict[str, Any], is_focus: bool
    ) -> None:
        variant, player = self._variant, seen["players"][seat]
        inner = canvas.seat_panel(box, seat, seat == seen["to_move"], box.width - 230).inset(12, 6)
        score = counted(player["points"], "point")
        score += f" · {seen['rating']}" if "rating" in seen else ""
        width = canvas.text(box.right - 14, box.y + 16, score, 16, anchor="end", bold=True)
        board = f"board {player['board']}"
        canvas.text(box.right - 28 - width, box.y + 16, board, 13, MUTED, anchor="end", width=70)

        is_large = box.height >= _LARGE_PANEL
        height = _HOLDINGS_HEIGHT if is_large else _SUMMARY_HEIGHT
        foot = inner._replace(y=inner.bottom - height - 4 * is_large, height=height)
        area = inner._replace(height=foot.y - inner.y)
        if is_focus:
            canvas.area("Board", area)
        if area not in self._geometries:
            self._geometries[area] = Geometry(variant, area)
        BoardDrawing(variant, self._geometries[area], seat, player).draw(canvas, is_focus)
        if is_large:
            draw_holdings(canvas, foot, variant, seat, player, is_focus)
        else:
            draw_summary(canvas, foot, player, seat in variant.options.blue_seats)


def _band(least: int, most: int | None) -> str:
    return f"{least}+" if most is None else str(least) if least == most else f"{least}–{most}"


def _draw_row(canvas: Canvas, row: Box, title: str, values: list[Any], ink: str) -> None:
    canvas.text(row.x + 6, row.centre[1], title, 13, ink)
    cells = row._replace(x=row.x + 80, width=row.width - 80).columns(len(values))
    for cell, value in zip(cells, values, strict=True):
        canvas.text(
            *cell.centre, value, 13, ink, anchor="middle", bold=bool(title), width=cell.width
        )
