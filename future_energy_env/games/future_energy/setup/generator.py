"""Drawing other stand-ins for the boards and cards. A seed must keep giving the same ones."""

from collections import Counter
from collections.abc import Mapping
from itertools import combinations
from typing import Any

from future_energy_env.core.boards import StableRandom
from future_energy_env.games.future_energy.setup.components import FUELS, ICONS
from future_energy_env.games.future_energy.setup.generated_boards import draw_board

_PRINTED_PUBLIC_CONTRACT = "P07"

Cards = Mapping[str, Mapping[str, Any]]


def draw_stand_ins(shipped: Mapping[str, Any], chance: StableRandom) -> dict[str, Any]:
    """As overrides of the shipped components."""
    overrides: dict[str, Any] = {}
    for deck in ("contracts", "starting_contracts"):
        for name, icons in _icons(shipped[deck], chance).items():
            overrides[f"{deck}.{name}.icons"] = icons
    for name, tiles in _public_tiles(shipped["public_contracts"], chance).items():
        overrides[f"public_contracts.{name}.tiles"] = tiles
    for name, board in shipped["boards"].items():
        for key, value in draw_board(board, chance).items():
            overrides[f"boards.{name}.{key}"] = value
    return overrides


def _icons(cards: Cards, chance: StableRandom) -> dict[str, list[str]]:
    """Each card gets another set of different icons, and no icon is commoner by more than one."""
    sizes = {name: len(card["icons"]) for name, card in cards.items()}
    while True:
        piles = {n: chance.shuffled(combinations(ICONS, n)) for n in sorted(set(sizes.values()))}
        sets = {name: piles[size].pop() for name, size in sizes.items()}
        counts = Counter(icon for icons in sets.values() for icon in icons)
        if max(counts.values()) - min(counts[icon] for icon in ICONS) <= 1:
            break
    # The order matters where a plant shifts, so the cards' ends are spread too.
    while True:
        rows = {name: chance.shuffled(icons) for name, icons in sets.items()}
        different = min(len(ICONS), len(rows))
        if all(len({row[end] for row in rows.values()}) == different for end in (0, -1)):
            return rows


def _public_tiles(cards: Cards, chance: StableRandom) -> dict[str, list[str]]:
    """The cards that ask for so many tiles share out all such sets, as evenly as they can."""
    printed, drawn = cards[_PRINTED_PUBLIC_CONTRACT]["tiles"], dict[str, list[str]]()
    for size in range(1, len(FUELS) + 1):
        names = [name for name, card in cards.items() if len(card["tiles"]) == size]
        sets = chance.shuffled(map(list, combinations(FUELS, size)))
        pile = [sets[card % len(sets)] for card in range(len(names))]
        if _PRINTED_PUBLIC_CONTRACT in names:
            names.remove(_PRINTED_PUBLIC_CONTRACT)
            pile.remove(printed)
        drawn.update(zip(names, chance.shuffled(pile), strict=True))
    return drawn
