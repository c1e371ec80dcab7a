"""What a component file holds, and where it contradicts the rulebook or looks like a slip."""

from future_energy_env.core.inventory import (
    Inventory,
    MapSite,
    SiteMap,
    against_rulebook,
    changed_from_print,
)
from future_energy_env.games.powerline.setup.components import Components

_PRINTED = (
    *("scoring_rounds", "solo_bands", "supply.points", "jokers", "island", "penalty", "tiles"),
    *("charts.green.lines", "charts.blue.lines"),
)


def take_inventory(parts: Components, shipped: Components) -> Inventory:
    stations = [MapSite(name, s.x, s.y, note=str(s.points)) for name, s in parts.stations.items()]
    labels = [f"{name}: {line.points}" for name, line in parts.lines.items()]
    network = SiteMap(
        "the network, with its points", "station", stations, parts.line_ends(), labels
    )
    sections = sum(line.sections for line in parts.lines.values())
    counts = [
        f"{len(stations)} stations, and {len(labels)} lines with {sections} sections",
        f"{len(parts.boards)} boards and {len(parts.tiles)} scoring tiles",
    ]
    remarks = [
        *against_rulebook("stations", len(stations), len(shipped.stations)),
        *against_rulebook("boards", len(parts.boards), len(shipped.boards)),
        *network.remarks(),
        *changed_from_print(parts.model_dump(), shipped.model_dump(), _PRINTED),
    ]
    first: dict[str, str] = {}
    for name in parts.boards:
        if (twin := first.setdefault(str(parts.faces(name)), name)) != name:
            remarks.append(f"The boards {twin} and {name} have the same faces.")
    cards = {
        f"board {board}": {
            line: " ".join(map(str, faces))
            for line, faces in zip(parts.lines, parts.faces(board), strict=True)
        }
        for board in parts.boards
    }
    return Inventory(counts, remarks, [network], cards)
