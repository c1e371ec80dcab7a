"""Beside the map: the cards on display, each player's holdings, and a pending offer."""

from typing import Any

from future_energy_env.drawing import GOLD, INK, LEAF, MUTED, WHITE, Box, Canvas, flow, mix
from future_energy_env.games.future_energy.engine.terms import DISPLAY_SIZE
from future_energy_env.games.future_energy.setup.variant import Variant
from future_energy_env.games.future_energy.show.drawing.cards import (
    CARD_HEIGHT,
    PUBLIC_WIDTH,
    contract_width,
    draw_contract,
    draw_public,
)
from future_energy_env.games.future_energy.show.drawing.pieces import (
    GREEN,
    PUBLIC_STACK,
    draw_holding,
)

DISPLAY_HEIGHT, PUBLIC_HEIGHT = 112, 98
_COIN = mix(GOLD, WHITE, 0.55)


def draw_display(canvas: Canvas, variant: Variant, seen: dict[str, Any], box: Box) -> None:
    canvas.text(box.x + 12, box.y + 16, "Contracts", 14, bold=True)
    left = f"{seen['stack_size']} in the stack"
    x = box.centre[0] - 50
    canvas.glyph(LEAF, x, box.y + 16, 8, GREEN)
    canvas.text(x + 13, box.y + 16, f"{seen['certificates_left']} certificates left", 13, MUTED)
    canvas.text(box.right - 12, box.y + 16, left, 13, MUTED, anchor="end")
    places = Box(box.x + 10, box.y + 32, box.width - 20, CARD_HEIGHT).columns(DISPLAY_SIZE, 6)
    prices = variant.components.prices.display
    for name, price, place in zip(seen["display"], prices, places, strict=False):
        card = variant.card_number(name)
        scale = min(1, place.width / contract_width(variant, card))
        left_edge = place.centre[0] - contract_width(variant, card) * scale / 2
        with canvas.moved(left_edge, place.y, scale):
            draw_contract(canvas, variant, card)
        canvas.pill(place.centre[0], place.bottom + 15, f"€{price}", _COIN, INK)


def draw_public_display(canvas: Canvas, variant: Variant, seen: dict[str, Any], box: Box) -> None:
    x = box.x + 12 + canvas.text(box.x + 12, box.y + 12, "Public contracts", 14, bold=True)
    canvas.pill(x + 30, box.y + 12, f"€{variant.components.prices.public_contract}", _COIN, INK)
    stack = Box(box.right - 136, box.y, PUBLIC_WIDTH, 23)
    canvas.rect(stack, mix(GREEN, WHITE, 0.78), 6)
    canvas.text(*stack.centre, f"{seen['public_stack_size']} in the stack", 13, anchor="middle")
    canvas.box_part(PUBLIC_STACK, stack, "The face-down public contracts")
    places = Box(box.x + 10, box.y + 29, box.width - 20, CARD_HEIGHT).columns(DISPLAY_SIZE, 6)
    for name, place in zip(seen["public_display"], places, strict=False):
        with canvas.moved(place.x, place.y, min(1, place.width / PUBLIC_WIDTH)):
            draw_public(canvas, variant, variant.public_number(name))


def draw_player(
    canvas: Canvas,
    variant: Variant,
    seen: dict[str, Any],
    seat: int,
    forecast: tuple[int, int],
    box: Box,
) -> None:
    """`forecast` is the seat's revenue, and the points that final scoring would add."""
    player, (revenue, prospect) = seen["players"][seat], forecast
    body = canvas.seat_panel(box, seat, seen["to_move"] == seat, name_width=190)
    y = box.y + 16
    x = box.x + 244
    x += canvas.text(x, y, f"€{player['money']}", 18, bold=True, width=56)
    canvas.text(x + 5, y + 1, f"+{revenue}", 13, MUTED, width=36)
    tip = f"€{player['money']} million, and €{revenue} million more each turn"
    canvas.box_part(f"money-{seat}", Box(box.x + 240, box.y + 2, 100, 28), tip)

    x = box.right - 12
    if seen["to_move"] is not None:
        x -= 6 + canvas.text(x, y + 1, f"+{prospect}", 13, MUTED, anchor="end", width=40)
        tip = f"Final scoring would now add {prospect} points, and the certificates"
        canvas.box_part(f"points-{seat}", Box(box.right - 170, box.y + 2, 166, 28), tip)
    x -= 5 + canvas.text(x, y + 1, "points", 13, anchor="end")
    canvas.text(x, y, player["points"], 18, anchor="end", bold=True, width=64)

    _draw_holdings(canvas, variant, player, seat, Box(body.x + 10, body.y + 4, body.width - 20, 24))
    hand = Box(body.x + 10, body.y + 32, body.width - 20, body.height - 39)
    _draw_hand(canvas, variant, player, seen["pending"]["picked"], hand)


def _draw_holdings(
    canvas: Canvas, variant: Variant, player: dict[str, Any], seat: int, box: Box
) -> None:
    values = player["certificates"]
    secret = not values or None in values
    # An icon's name, its count, and its tooltip.
    items: list[tuple[str, object, str]] = [
        ("plant", player["plants"], "Plants in the supply"),
        ("line", player["lines"], "Lines in the supply"),
        ("engineer", player["engineers"], "Engineers: planning actions each turn"),
        ("investor", player["investors"], "Investors"),
        (
            "certificate",
            len(values) if secret else f"{len(values)} ({sum(values)})",
            "CO₂ certificates" + ("" if secret else f", worth {', '.join(map(str, values))}"),
        ),
        ("completed", len(player["completed"]), "Completed contracts"),
    ]
    if variant.has_new_grounds:
        items.append(("pass", player["nuclear_board"], "Nuclear board: free links each turn"))
    kept = [*player["tiles"].items(), ("substitute", player["substitutes"])]
    items += [(tile, n, f"Kept for public contracts: {tile} tiles") for tile, n in kept if n]

    widths = [31 + 9 * len(str(count)) for _, count, _ in items]
    corners, scale = flow(widths, box.height, box._replace(height=box.height + 1), gap=3)
    for (icon, count, tip), width, corner in zip(items, widths, corners, strict=True):
        with canvas.moved(*corner, scale):
            if tip.startswith("Kept"):
                canvas.rect(Box(-1, 0, width + 1, 24), mix(GREEN, WHITE, 0.84), 6)
            if icon == "plant":
                canvas.marker(seat, 11, 12, 8.5)
            else:
                draw_holding(canvas, icon, 11, 12)
            canvas.text(25, 12, count, 14, width=width - 25)
            canvas.box_part(f"{icon}-{seat}", Box(0, 0, width, 24), tip)


def _draw_hand(
    canvas: Canvas, variant: Variant, player: dict[str, Any], picked: str | None, box: Box
) -> None:
    cards = [variant.card_number(name) for name in player["contracts"]]
    publics = [variant.public_number(name) for name in player["public_contracts"]]
    widths = [contract_width(variant, card) for card in cards] + [PUBLIC_WIDTH] * len(publics)
    if not widths:
        canvas.text(box.x + 2, box.y + 16, "No open contract", 13, MUTED)
    corners, scale = flow(widths, CARD_HEIGHT, box, largest=1.25 if box.height > 140 else 1.1)
    for card, plants, corner in zip(cards, player["contracts"].values(), corners, strict=False):
        with canvas.moved(*corner, scale):
            draw_contract(canvas, variant, card, plants, picked)
    for card, corner in zip(publics, corners[len(cards) :], strict=True):
        with canvas.moved(*corner, scale):
            draw_public(canvas, variant, card)
