"""Generating other stand-in boards and cards. A seed must always give the same ones."""

from collections import Counter
from collections.abc import Mapping
from itertools import combinations
from typing import Any

from future_energy_env.core.boards import StableRandom
from future_energy_env.games.future_energy.setup.components import FUELS, ICONS
from future_energy_env.games.future_energy.setup.generated_boards import draw_board

_PRINTED_PUBLIC_CONTRACT = "P07"

Cards = Mapping[str, Mapping[str, Any]]


def draw_stand_ins(shipped: Mapping[str, Any], rng: StableRandom) -> dict[str, Any]:
    """Random stand-ins, as overrides of the shipped components."""
    overrides: dict[str, Any] = {}
    for deck in ("contracts", "starting_contracts"):
        for name, icons in _icons(shipped[deck], rng).items():
            overrides[f"{deck}.{name}.icons"] = icons
    for name, tiles in _public_tiles(shipped["public_contracts"], rng).items():
        overrides[f"public_contracts.{name}.tiles"] = tiles
    for name, board in shipped["boards"].items():
        for key, value in draw_board(board, rng).items():
            overrides[f"boards.{name}.{key}"] = value
    return overrides


def _icons(cards: Cards, rng: StableRandom) -> dict[str, list[str]]:
    """A different set of icons for each card, with all icons equally common to within one."""
    sizes = {name: len(card["icons"]) for name, card in cards.items()}
    while True:
        piles = {n: rng.shuffled(combinations(ICONS, n)) for n in sorted(set(sizes.values()))}
        sets = {name: piles[size].pop() for name, size in sizes.items()}
        counts = Counter(icon for icons in sets.values() for icon in icons)
        if max(counts.values()) - min(counts[icon] for icon in ICONS) <= 1:
            break
    # Order matters when a plant shifts, so the first and last icons are spread evenly too.
    while True:
        rows = {name: rng.shuffled(icons) for name, icons in sets.items()}
        different = min(len(ICONS), len(rows))
        if all(len({row[end] for row in rows.values()}) == different for end in (0, -1)):
            return rows


def _public_tiles(cards: Cards, rng: StableRandom) -> dict[str, list[str]]:
    """Deal the possible sets of tiles of each size evenly to the cards of that size."""
    printed, drawn = cards[_PRINTED_PUBLIC_CONTRACT]["tiles"], dict[str, list[str]]()
    for size in range(1, len(FUELS) + 1):
        names = [name for name, card in cards.items() if len(card["tiles"]) == size]
        sets = rng.shuffled(map(list, combinations(FUELS, size)))
        pile = [sets[card % len(sets)] for card in range(len(names))]
        if _PRINTED_PUBLIC_CONTRACT in names:
            names.remove(_PRINTED_PUBLIC_CONTRACT)
            pile.remove(printed)
        drawn.update(zip(names, rng.shuffled(pile), strict=True))
    return drawn
