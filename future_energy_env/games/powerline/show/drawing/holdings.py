"""What a player has beside the network: the worker chart, jokers, the island and the vacation."""

from typing import Any

from future_energy_env.core.text import counted
from future_energy_env.drawing import FAINT, INK, MUTED, SEA, WHITE, Box, Canvas
from future_energy_env.games.powerline.engine.terms import NUM_FACES, NUM_WORKERS, Act
from future_energy_env.games.powerline.setup.variant import Variant
from future_energy_env.games.powerline.show.drawing import icons
from future_energy_env.games.powerline.show.drawing.network import placed_workers

_GREEN, _BLUE = "#3d8b5a", "#3b76b8"
_MOST_DRAWN = 4  # worker tiles in a column; more are given as a number


def island_part(seat: int) -> str:
    return f"island-{seat}"


def draw_summary(canvas: Canvas, box: Box, player: dict[str, Any], is_blue: bool) -> None:
    """Draw the holdings as one line of text, for a small panel."""
    words = [
        f"{'Blue tiles' if is_blue else 'Tiles'} {' '.join(map(str, player['worker_tiles']))}",
        counted(player["jokers"], "joker"),
        f"island {sum(player['island'])}",
        *["vacation"] * player["vacation"],
    ]
    canvas.text(box.x, box.centre[1], " · ".join(words), 13, MUTED, width=box.width)


def draw_holdings(
    canvas: Canvas,
    box: Box,
    variant: Variant,
    seat: int,
    player: dict[str, Any],
    is_clickable: bool,
) -> None:
    chart = box._replace(width=box.width * 0.42)
    extras = box._replace(x=chart.right + 12, width=box.width * 0.2)
    island = box._replace(x=extras.right, width=box.right - extras.right)
    _draw_chart(canvas, chart, variant, seat, player)
    canvas.glyph(icons.SUN, extras.x + 12, extras.y + 24, 12, icons.JOKER_INK)
    jokers = counted(player["jokers"], "joker")
    canvas.text(extras.x + 30, extras.y + 24, jokers, 15, bold=True, width=extras.width - 36)
    if variant.options.vacation:
        words, ink = ("Vacation tile", INK) if player["vacation"] else ("Vacation used", MUTED)
        canvas.text(extras.x, extras.y + 58, words, 15, ink, width=extras.width - 6)
    _draw_island(canvas, island, variant, player)
    if is_clickable:
        canvas.area("Workers", chart._replace(width=extras.right - chart.x))
        tip = "Each round uses a tile for its number of workers, which limits its lines"
        canvas.box_part(f"chart-{seat}", chart, tip)
        canvas.box_part(island_part(seat), island, "The island takes any worker, for points")


def _draw_chart(
    canvas: Canvas, box: Box, variant: Variant, seat: int, player: dict[str, Any]
) -> None:
    is_blue = seat in variant.options.blue_seats
    for column, place in enumerate(box.columns(NUM_WORKERS, 4)):
        left, x = player["worker_tiles"][column], place.centre[0]
        canvas.rect(place, WHITE, 6, stroke=FAINT)
        canvas.glyph(icons.WORKER, x + 8, place.y + 14, 7, INK if left else FAINT)
        canvas.text(
            x - 7, place.y + 14, column + 1, 15, INK if left else MUTED, anchor="middle", bold=True
        )
        if left > _MOST_DRAWN:
            canvas.text(x, place.y + 44, f"×{left}", 15, anchor="middle")
        for tile in range(left if left <= _MOST_DRAWN else 0):
            canvas.rect(
                Box(x - 15, place.y + 28 + 9 * tile, 30, 7), _BLUE if is_blue else _GREEN, 2
            )
        limit = counted(variant.chart(seat).lines[column], "line")
        canvas.text(x, place.bottom - 11, limit, 13, MUTED, anchor="middle", width=place.width - 2)


def _draw_island(canvas: Canvas, box: Box, variant: Variant, player: dict[str, Any]) -> None:
    canvas.rect(box, SEA, 10)
    is_adventure = variant.options.adventure_island
    title = "Adventure island" if is_adventure else "Island"
    taken = canvas.text(box.x + 12, box.y + 20, title, 15, bold=True, width=box.width - 130)
    x = box.x + 26 + taken
    for target, colour in placed_workers(variant, player):
        if target == Act.ISLAND:
            look = icons.COLOURS[colour]._replace(outline=icons.WORKER)
            icons.draw_square(canvas, x, box.y + 20, 18, look, INK)
            x += 19
    if not is_adventure:
        cost = counted(variant.components.island.cost, "point")
        words = f"{cost} a worker; {sum(player['island'])} so far"
        canvas.text(box.x + 12, box.y + 58, words, 14, MUTED, width=box.width - 24)
        return
    for face, stack in enumerate(box.inset(8, 0).columns(NUM_FACES)):
        icons.draw_die(canvas, stack.x + 11, box.y + 58, 18, face + 1, icons.IconStyle(WHITE, INK))
        canvas.text(stack.x + 23, box.y + 58, player["island"][face], 14, width=stack.width - 23)
