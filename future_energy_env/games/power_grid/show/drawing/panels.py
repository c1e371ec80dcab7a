"""The plant market, the fuel market, the players, and the table of income."""

import itertools
from typing import Any

from future_energy_env.drawing import (
    BOLT,
    FAINT,
    GOLD,
    INK,
    MUTED,
    PAPER,
    WHITE,
    Box,
    Canvas,
    flow,
    mix,
)
from future_energy_env.games.power_grid.setup.components import FUELS
from future_energy_env.games.power_grid.setup.variant import Variant
from future_energy_env.games.power_grid.show.drawing.pieces import (
    CARD_HEIGHT,
    CARD_WIDTH,
    HOUSE,
    LOOKS,
    draw_plant,
    draw_token,
    fuel_part,
)
from future_energy_env.games.power_grid.show.narration import cities_text
from future_energy_env.games.power_grid.show.text import is_last_round

_INCOME_COLUMNS = 11


def draw_market(canvas: Canvas, variant: Variant, seen: dict[str, Any], box: Box) -> None:
    canvas.panel(box)
    canvas.text(box.x + 12, box.y + 17, "Plants", 15, bold=True)
    deck, depth = f"{seen['deck_size']} in the deck", seen["step3_depth"]
    deck += "" if depth is None else f", {depth} above the step 3 card"
    canvas.text(box.right - 12, box.y + 17, deck, 13, MUTED, anchor="end")

    current, future = seen["current"], seen["future"] + [None] * (seen["step3_card"] == "market")
    rows = Box(box.x + 76, box.y + 34, box.width - 88, 2 * CARD_HEIGHT + 8)
    upper, lower = rows.rows(2, 8)
    canvas.text(box.x + 12, upper.centre[1], "For sale", 13, MUTED)
    if future:
        canvas.text(box.x + 12, lower.centre[1], "Future", 13, MUTED)
    for numbers, row in (current, upper if future else rows), (future, lower):
        corners, scale = flow([CARD_WIDTH] * len(numbers), CARD_HEIGHT, row.inset(0, -0.1), 8)
        for number, corner in zip(numbers, corners, strict=True):
            with canvas.moved(*corner, scale):
                if number is None:
                    canvas.rect(Box(0, 0, CARD_WIDTH, CARD_HEIGHT), INK, 7)
                    middle = CARD_WIDTH / 2, CARD_HEIGHT / 2
                    canvas.text(*middle, "Step 3", 16, WHITE, anchor="middle", bold=True)
                else:
                    is_lot = number == seen["auction"]["plant"]
                    draw_plant(canvas, variant, number, is_lot, faded=numbers is future)
    _draw_status(canvas, variant, seen, Box(box.x + 8, box.bottom - 34, box.width - 16, 26))


def _draw_status(canvas: Canvas, variant: Variant, seen: dict[str, Any], box: Box) -> None:
    """Draw the auction in progress, or else how many cities start step 2 and end the game."""
    auction, y = seen["auction"], box.centre[1]
    if not auction["bidders"]:
        text = f"The game ends at {cities_text(variant.length.end_cities)}"
        if seen["step"] == 1:
            text += f"; step 2 starts at {variant.length.step2_cities}"
        if is_last_round(variant, seen):
            text = "This round is the last"
        canvas.text(box.x + 4, y, text, 13, MUTED, width=box.width)
        return
    canvas.rect(box, mix(GOLD, WHITE, 0.7), 6)
    text = f"Plant {auction['plant']}: above {auction['price']}"
    if seen["phase"] == "bid":
        leader = canvas.names[auction["leader"]]
        text = f"Plant {auction['plant']}: {auction['price']} from {leader}"
    left = box.right - 22 * len(auction["bidders"])
    canvas.text(box.x + 8, y, text, 14, bold=True, width=left - box.x - 72)
    canvas.text(left - 6, y, "bidding", 13, MUTED, anchor="end")
    for place, seat in enumerate(auction["bidders"]):
        canvas.marker(seat, left + 9 + 22 * place, y, 8)


def draw_fuels(canvas: Canvas, variant: Variant, seen: dict[str, Any], box: Box) -> None:
    """Each fuel's spaces from the cheapest, with a column for each price."""
    for index, (fuel, cell) in enumerate(zip(FUELS, box.columns(len(FUELS), 6), strict=True)):
        market, tokens = variant.markets[index], seen["fuel_market"][fuel]
        resupply, price = variant.setup.resupply[seen["step"] - 1][index], seen["fuel_prices"][fuel]
        canvas.panel(cell)
        draw_token(canvas, fuel, cell.x + 18, cell.y + 15, 9)
        title = f"{fuel.title()} " + ("sold out" if price is None else f"at {price}")
        canvas.text(cell.x + 33, cell.y + 15, title, 14, bold=True, width=cell.width - 104)
        canvas.text(cell.right - 9, cell.y + 15, f"+{resupply}/round", 13, MUTED, anchor="end")
        track = Box(cell.x + 7, cell.y + 28, cell.width - 14, 24)
        empty = itertools.count(len(market.spaces), -1)
        for amount, column in zip(market.prices, track.columns(len(market.prices)), strict=True):
            for space in column.rows(market.per_price):
                colour = LOOKS[fuel].colour if next(empty) <= tokens else PAPER
                canvas.rect(space.inset(space.width / 12, space.height / 10), colour, 2)
            x = column.centre[0]
            canvas.text(x, cell.y + 62, amount, 13, MUTED, anchor="middle", width=column.width - 2)
        tip = f"{tokens} {fuel} on the market, {seen['fuel_supply'][fuel]} in the supply"
        canvas.box_part(fuel_part(fuel), cell, tip)


def draw_player(
    canvas: Canvas, variant: Variant, seen: dict[str, Any], seat: int, box: Box
) -> None:
    player, y = seen["players"][seat], box.y + 16
    body = canvas.seat_panel(box, seat, seen["to_move"] == seat, box.width - 356)
    cities = len(player["cities"])
    powered = player["powerable"] if player["final_power"] is None else player["final_power"]
    x = box.right - 290
    if seen["to_move"] is not None:  # at the end it would read as a place
        order = f"order {seen['order'].index(seat) + 1}"
        canvas.text(x + 34, y, order, 13, MUTED, anchor="end")
    canvas.glyph(HOUSE, x + 48, y, 8)
    canvas.text(x + 61, y, cities, 16, bold=True)
    canvas.glyph(BOLT, x + 100, y, 9)
    width = canvas.text(x + 111, y, powered, 16, bold=True)
    canvas.text(x + 115 + width, y, f"of {player['capacity']}", 13, MUTED)
    canvas.text(
        box.right - 12, y, f"{player['money']} Elektro", 16, anchor="end", bold=True, width=98
    )
    tip = (
        f"{cities_text(cities)} connected, {powered} that the fuel in hand powers, "
        f"plants for {player['capacity']}"
    )
    canvas.box_part(f"seat-{seat}", box._replace(height=32), tip)

    shelf = Box(body.x + 8, body.y + 5, body.width - 112, body.height - 9)
    corners, scale = flow([CARD_WIDTH] * len(player["plants"]), CARD_HEIGHT, shelf, 6, largest=1.3)
    for number, corner in zip(player["plants"], corners, strict=True):
        with canvas.moved(*corner, scale):
            is_new = number == seen["auction"]["plant"]
            draw_plant(canvas, variant, number, is_new, faded=number in seen["running"])
    for index, (fuel, tokens) in enumerate(player["fuel"].items()):
        x, y = body.right - 88 + 47 * (index % 2), body.y + 19 + 26 * (index // 2)
        draw_token(canvas, fuel, x, y, 9)
        canvas.text(x + 13, y, tokens, 15, INK if tokens else MUTED, bold=tokens > 0, width=22)
        canvas.box_part(f"{fuel}-{seat}", Box(x - 11, y - 12, 45, 24), f"{tokens} {fuel} in hand")


def draw_income(canvas: Canvas, variant: Variant, box: Box) -> None:
    payout = variant.components.prices.payout[: 2 * _INCOME_COLUMNS]
    canvas.panel(box)
    canvas.text(box.x + 12, box.y + 17, "Income by cities powered", 15, bold=True)
    rows = Box(box.x + 8, box.y + 32, box.width - 16, box.height - 40).rows(2, 4)
    cells = (cell for row in rows for cell in row.columns(_INCOME_COLUMNS, 3))
    for (cities, amount), cell in zip(enumerate(payout), cells, strict=False):
        x = cell.centre[0]
        canvas.rect(cell, PAPER, 5, stroke=FAINT)
        canvas.text(x, cell.y + 10, cities, 13, MUTED, anchor="middle")
        canvas.text(x, cell.bottom - 10, amount, 14, anchor="middle", bold=True, width=cell.width)
