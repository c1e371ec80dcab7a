"""A position as JSON data: all of it, or what one viewer may see."""

from collections.abc import Sequence
from typing import Any

from future_energy_env.compiled import NOBODY, NONE, Code, members
from future_energy_env.games.future_energy.engine.planning import is_lines_only
from future_energy_env.games.future_energy.engine.records import Position
from future_energy_env.games.future_energy.engine.terms import (
    Effect,
    EndCause,
    Phase,
    PlanningAction,
    Tile,
    link_at,
)
from future_energy_env.games.future_energy.setup.components import FUELS
from future_energy_env.games.future_energy.setup.variant import Variant

MOVING_LINES = (Effect.MOVE_LINE, Effect.MOVE_LINE_ANYWHERE)
PICKING_PLANTS = (Effect.SHIFT_PLANT, Effect.JOINT_PLANTS, Effect.EXTRA_PLANT)


def _label(kind: type[Code], value: int) -> str | None:
    return None if value == NONE else kind(value).label


def _named(names: Sequence[str], mask: int) -> list[str]:
    return sorted(names[member] for member in members(mask))


def _values(variant: Variant, counts: Any) -> list[int]:
    return [v for v, n in zip(variant.certificate_values, counts, strict=False) for _ in range(n)]


def save_position(variant: Variant, state: Any) -> dict[str, Any]:
    seats = range(variant.num_players)
    lines: dict[int, list[int]] = {}
    for seat in seats:
        for word, links in enumerate(state.lines[seat].tolist()):
            for offset in members(links):
                lines.setdefault(link_at(word, offset), []).append(seat)
    stack = [variant.cards[card] for card in state.stack[: state.stack_top].tolist()]
    removed = variant.setup.contracts_removed
    tiles = zip(variant.spaces, state.tile.tolist(), state.ground.tolist(), strict=False)
    plants = zip(variant.spaces, state.plants[: len(seats)].T.tolist(), strict=False)
    certificates = state.certificate_stack[: state.certificate_stack_size].tolist()
    public_stack = state.public_stack[: state.public_stack_size].tolist()
    return {
        "round": state.round,
        "turn": state.turn,
        "to_move": None if state.player == NOBODY else state.player,
        "end_cause": _label(EndCause, state.end_cause),
        "crew": variant.spaces[state.crew],
        "tiles": {name: variant.tile_name(t, ground) for name, t, ground in tiles if t != NONE},
        "plants": {name: counts for name, counts in plants if any(counts)},
        "lines": {variant.links[link]: lines[link] for link in sorted(lines)},
        "display": [variant.cards[card] for card in state.display[: state.display_size]],
        "stack": stack[removed:][::-1],
        "removed": sorted(stack[:removed]),
        "certificates": [variant.certificate_values[rank] for rank in reversed(certificates)],
        "sold_certificates": _values(variant, state.sold_certificates),
        "public_display": _named(variant.publics, state.public_display),
        "public_stack": [variant.publics[card] for card in reversed(public_stack)],
        "wildcards": state.wildcards,
        "players": [_save_player(variant, state, seat) for seat in seats],
        "pending": _save_pending(variant, state),
    }


def _save_player(variant: Variant, state: Any, seat: int) -> dict[str, Any]:
    return {
        "money": int(state.money[seat]),
        "points": int(state.points[seat]),
        "plants": int(state.plant_supply[seat]),
        "lines": int(state.line_supply[seat]),
        "investors": int(state.investors[seat]),
        "engineers": int(state.engineers[seat]),
        "nuclear_board": int(state.nuclear_board[seat]),
        "contracts": {
            variant.cards[card]: state.on_contract[
                card, : len(variant.contracts[card].icons)
            ].tolist()
            for card in members(state.contracts[seat])
        },
        "completed": _named(variant.cards, state.completed[seat]),
        "certificates": _values(variant, state.certificates[seat].tolist()),
        "public_contracts": _named(variant.publics, state.public_hand[seat]),
        "tiles": dict(zip(FUELS, state.collection[seat].tolist(), strict=True)),
        "substitutes": int(state.substitutes[seat]),
    }


def _save_pending(variant: Variant, state: Position) -> dict[str, Any]:
    has_built = state.built_tile != NONE
    return {
        "phase": Phase(state.phase).label,
        "window": Phase(state.window).label,
        "plans_taken": [PlanningAction(plan).label for plan in members(state.plans_taken)],
        "lines_only": is_lines_only(state),
        "passes": state.passes,
        "visited": _named(variant.spaces, state.visited),
        "tile": variant.tile_name(state.built_tile, state.built_ground) if has_built else None,
        "icon": _label(Tile, state.built_icon),
        "contract": None if state.built_from == NONE else variant.cards[state.built_from],
        "effect": _label(Effect, state.effect),
        "amount": state.amount,
        "optional": state.optional,
        "picked": None if state.picked == NONE else _picked_name(variant, state),
        # Kept only to itemise the score.
        "ground_points": [int(points) for points in state.ground_points][: variant.num_players],
    }


def _picked_name(variant: Variant, state: Position) -> str:
    if state.phase == Phase.PAY:
        return variant.publics[state.picked]
    if state.effect in PICKING_PLANTS:
        return variant.slot_name(state.picked)
    return (variant.links if state.effect in MOVING_LINES else variant.spaces)[state.picked]


def visible_position(variant: Variant, state: Position, viewer: int | None) -> dict[str, Any]:
    """Stacks become their sizes, and each certificate that the viewer cannot see becomes None."""
    seen = save_position(variant, state)
    seen["unseen_contracts"] = sorted(seen["stack"] + seen.pop("removed"))
    seen["unseen_public_contracts"] = sorted(seen["public_stack"])
    for stack in ("stack", "public_stack"):
        seen[f"{stack}_size"] = len(seen.pop(stack))
    seen["certificates_left"] = len(seen.pop("certificates"))
    for seat, player in enumerate(seen["players"]):
        if seat != viewer and state.phase != Phase.OVER:
            player["certificates"] = [None] * len(player["certificates"])
    return seen
