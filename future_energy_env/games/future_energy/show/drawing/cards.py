"""Construction contracts and public contracts, each drawn from its upper left corner."""

from future_energy_env.drawing import INK, MUTED, WHITE, Box, Canvas
from future_energy_env.games.future_energy.setup.variant import Variant
from future_energy_env.games.future_energy.show.drawing.pieces import (
    card_part,
    draw_tile,
    public_part,
    slot_part,
)
from future_energy_env.games.future_energy.show.narration import describe_contract, describe_public

CARD_HEIGHT = 50
PUBLIC_WIDTH = 126
_PITCH = 27
_EDGE = "#b4b0a3"
_PUBLIC_GROUND, _PUBLIC_EDGE = "#eef6ea", "#9dba94"
_SHORT_EFFECTS = {
    "money": "Gain €{}",
    "lines": "Free lines: {}",
    "move_line": "Move a line",
    "move_line_anywhere": "Move freely",
    "sell_certificate": "Sell a cert.",
    "shift_plant": "Shift plant",
    "free_step": "Free step",
    "return_plant": "Return plant",
    "joint_plants": "Join sites: {}",
    "free_contract": "Free card",
    "swap_tiles": "Swap tiles",
    "double_oil": "Double oil",
    "repeat_action": "Repeat plan",
}


def contract_width(variant: Variant, card: int) -> float:
    return max(len(variant.contracts[card].icons), 2) * _PITCH + 9


def draw_contract(
    canvas: Canvas,
    variant: Variant,
    card: int,
    plants: list[int] | None = None,
    picked: str | None = None,
) -> None:
    """A held card is given `plants`: its spaces are then clickable, and faded if empty."""
    contract, name = variant.contracts[card], variant.cards[card]
    box = Box(0, 0, contract_width(variant, card), CARD_HEIGHT)
    canvas.rect(box, WHITE, 6, stroke=_EDGE)
    taken = canvas.text(box.right - 6, 11, contract.points, 14, anchor="end", bold=True, width=24)
    canvas.text(6, 11, name, 13, MUTED, width=box.width - 17 - taken)
    tip = f"{name}: {describe_contract(variant, card)} when complete"
    canvas.box_part(card_part(card), box, tip)
    for space, icon in enumerate(contract.icons):
        x, y = 18 + space * _PITCH, 34
        held = 1 if plants is None else plants[space]
        draw_tile(canvas, icon, x, y, 24, faded=not held)
        if held > 1:
            canvas.pill(x + 7, y + 8, held, INK, size=11)
        slot = Box(x - 13, y - 13, 26, 26)
        if picked == f"{name}.{space + 1}":
            canvas.rect(
                slot.inset(-1), radius=6, stroke=INK, stroke_width=2, stroke_dasharray="3 4"
            )
        if plants is not None:
            tip = f"{name}, {icon}: " + ("waiting to be built" if held else "done")
            canvas.box_part(slot_part(card, space), slot, tip)


def draw_public(canvas: Canvas, variant: Variant, card: int) -> None:
    public, name = variant.public_contracts[card], variant.publics[card]
    box = Box(0, 0, PUBLIC_WIDTH, CARD_HEIGHT)
    canvas.rect(box, _PUBLIC_GROUND, 6, stroke=_PUBLIC_EDGE)
    x = 9 + canvas.text(5, 12, name, 12, MUTED, width=40)
    effect = _SHORT_EFFECTS[public.effect].format(public.amount)
    canvas.text(x, 12, effect, 13, width=box.right - 3 - x)
    for place, tile in enumerate(public.tiles):
        draw_tile(canvas, tile, 16 + place * 23, 35, 21)
    canvas.text(box.right - 6, 35, public.points, 14, anchor="end", bold=True, width=22)
    canvas.box_part(public_part(card), box, f"{name}: {describe_public(variant, card)}")
