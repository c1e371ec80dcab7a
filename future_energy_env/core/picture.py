"""A whole picture: the header that all games share, above the game's own drawing."""

import re
from collections.abc import Sequence
from typing import Protocol

from future_energy_env.core.backend import Position
from future_energy_env.core.definition import AnyGame
from future_energy_env.core.ruleset import seat_name
from future_energy_env.drawing.canvas import HEIGHT, TOP, WIDTH, Canvas
from future_energy_env.drawing.fonts import text_width
from future_energy_env.drawing.geometry import Box
from future_energy_env.drawing.palette import GOLD, INK, PAPER, WHITE, mix
from future_energy_env.io.errors import OptionError

_BAR = Box(0, 0, WIDTH, TOP - 10)
_MIDDLE = _BAR.centre[1]
_SOFT = mix(WHITE, INK, 0.25)
_SEAT_NAME = re.compile(r"\bplayer_(\d)\b")


class Drawable(Protocol):
    """What a picture needs of a `State`."""

    game: AnyGame
    position: Position

    @property
    def current_player(self) -> int | None: ...
    @property
    def round(self) -> int: ...
    def scores(self) -> list[int]: ...
    def winners(self) -> list[int]: ...


def with_names(text: str, names: Sequence[str]) -> str:
    """The text with each seat's name in place of "player_0" and its like."""
    known = {str(seat): name for seat, name in enumerate(names)}
    return _SEAT_NAME.sub(lambda match: known.get(match[1], match[0]), text)


def paint(state: Drawable, viewer: int | None, names: Sequence[str] = ()) -> Canvas:
    """The table as the viewer sees it, with these names for the seats."""
    count = state.game.num_players
    if isinstance(names, str) or len(names) not in (0, count):
        raise OptionError(f"names: expected a list of {count}, one for each seat")
    canvas = Canvas([str(name) for name in names] or [seat_name(seat) for seat in range(count)])
    canvas.rect(Box(0, 0, WIDTH, HEIGHT), PAPER)
    state.game.ruleset.draw(canvas, state.position, viewer)
    _draw_header(canvas, state)
    return canvas


def _draw_header(canvas: Canvas, state: Drawable) -> None:
    is_over = state.current_player is None
    news = "The end" if is_over else canvas.notice
    canvas.caption = f"Round {state.round}" + (f" · {news}" if news else "")
    canvas.rect(_BAR, INK)
    x = 40 + canvas.text(18, _MIDDLE, state.game.ruleset.title, 20, WHITE, bold=True)
    x += 28 + canvas.text(x, _MIDDLE, f"Round {state.round}", 16, _SOFT)
    right = WIDTH - 18.0
    if canvas.notice and not is_over:
        middle = right - text_width(canvas.notice, 15, True) / 2 - 6
        right = canvas.pill(middle, _MIDDLE, canvas.notice, GOLD, INK, 15).x - 12

    if (mover := state.current_player) is not None:
        seats, status = [mover], with_names(canvas.status, canvas.names)
    else:
        seats = state.winners()
        status = "wins" if len(seats) == 1 else "share the win"
        if not seats:
            status = "Every player forfeited"
        elif state.game.num_players == 1:
            seats, status = [0], f"ends with {state.scores()[0]} points"
    for seat in seats:
        canvas.marker(seat, x + 10, _MIDDLE, 10)
        room = min(240, 660 / len(seats))
        x += 37 + canvas.text(x + 28, _MIDDLE, canvas.names[seat], 16, WHITE, bold=True, width=room)
    canvas.text(x, _MIDDLE, status, 16, _SOFT, width=max(right - x, 20))
