"""A position as text, made only from what a viewer may see."""

from typing import Any

from future_energy_env.core.ruleset import seat_name
from future_energy_env.core.text import wrapped
from future_energy_env.games.future_energy.setup.variant import Variant
from future_energy_env.games.future_energy.show.narration import describe_effect


def render_text(variant: Variant, seen: dict[str, Any], prompt: str) -> str:
    """`seen` comes from `visible_position`."""
    status = "game over" if seen["to_move"] is None else f"{seat_name(seen['to_move'])}: {prompt}"
    last = " (the last)" if seen["end_cause"] else ""
    lines = [f"Future Energy, round {seen['round']}{last}. {status}", f"Crew: {seen['crew']}"]
    for region, name in enumerate(variant.board.regions):
        sites = [
            _site(variant.spaces[site], seen)
            for site, site_region in enumerate(variant.board.site_regions(), 1)
            if site_region == region and site in variant.neighbours
        ]
        lines.append(f"{name}: {', '.join(sites)}")
    prices = variant.components.prices.display
    shown = (
        f"€{price} {_contract(variant, card)}"
        for price, card in zip(prices, seen["display"], strict=False)
    )
    lines.append(f"Display ({seen['stack_size']} in the stack): {'; '.join(shown)}")
    if variant.has_public_contracts:
        publics = "; ".join(_public(variant, card) for card in seen["public_display"])
        lines.append(f"Public ({seen['public_stack_size']} in the stack): {publics}")
    for seat, player in enumerate(seen["players"]):
        lines += _player(variant, seen, seat, player)
    return wrapped(lines)


def _site(name: str, seen: dict[str, Any]) -> str:
    plants = "".join(str(seat) * n for seat, n in enumerate(seen["plants"].get(name, [])))
    return f"{name}[{seen['tiles'][name]}]" if name in seen["tiles"] else f"{name}({plants})"


def _contract(variant: Variant, card: str, plants: list[int] | None = None) -> str:
    contract = variant.contracts[variant.card_number(card)]
    held = plants or [1] * len(contract.icons)
    icons = (("-", icon, f"2×{icon}")[n] for icon, n in zip(contract.icons, held, strict=True))
    return f"{card} [{' '.join(icons)}] {contract.points} points"


def _public(variant: Variant, card: str) -> str:
    public = variant.public_contracts[variant.public_number(card)]
    effect = describe_effect(public.effect, public.amount)
    return f"{card} [{' '.join(public.tiles)}] {effect}, {public.points} points"


def _player(variant: Variant, seen: dict[str, Any], seat: int, player: dict[str, Any]) -> list[str]:
    certificates = " ".join(
        "?" if value is None else str(value) for value in player["certificates"]
    )
    head = (
        f"{seat_name(seat)}: {player['points']} points, €{player['money']}, "
        f"supply {player['plants']} plants and {player['lines']} lines, "
        f"investors {player['investors']}, engineers {player['engineers']}"
    )
    if variant.has_new_grounds:
        head += f", nuclear board {player['nuclear_board']}"
    tiles = {**player["tiles"], "substitutes": player["substitutes"]}
    details = {
        "contracts": "; ".join(_contract(variant, *item) for item in player["contracts"].items()),
        "lines": ", ".join(link for link, owners in seen["lines"].items() if seat in owners),
        "certificates": certificates,
        "public contracts": "; ".join(_public(variant, c) for c in player["public_contracts"]),
        "tiles": ", ".join(f"{tile} {held}" for tile, held in tiles.items() if held),
    }
    return [head, *(f"  {label}: {text}" for label, text in details.items() if text)]
