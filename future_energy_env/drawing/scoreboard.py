"""The table of a game that does not draw its own: the seats' scores, beside an empty panel."""

from collections.abc import Sequence

from future_energy_env.drawing.canvas import HEIGHT, TOP, WIDTH, Canvas
from future_energy_env.drawing.geometry import Box

_MARGIN, _SEAT_WIDTH, _SEAT_HEIGHT = 16, 300, 96


def draw_scoreboard(canvas: Canvas, scores: Sequence[int], mover: int) -> Box:
    """Returns the room that is left for the game's text or picture."""
    panel = Box(_MARGIN, TOP, WIDTH - _SEAT_WIDTH - 3 * _MARGIN, HEIGHT - TOP - _MARGIN)
    canvas.panel(panel)
    for seat, score in enumerate(scores):
        left, top = WIDTH - _SEAT_WIDTH - _MARGIN, TOP + seat * (_SEAT_HEIGHT + _MARGIN)
        box = Box(left, top, _SEAT_WIDTH, _SEAT_HEIGHT)
        body = canvas.seat_panel(box, seat, seat == mover, _SEAT_WIDTH - 50)
        points = f"{score} point{'s' * (abs(score) != 1)}"
        canvas.text(*body.centre, points, 24, anchor="middle", bold=True)
    return panel.inset(2 * _MARGIN)
