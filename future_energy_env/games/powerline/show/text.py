"""A position as text, made only from what a viewer may see."""

from typing import Any

from future_energy_env.core.ruleset import seat_name
from future_energy_env.core.text import counted
from future_energy_env.games.powerline.setup.variant import Variant
from future_energy_env.games.powerline.show.narration import TILE_SUBJECTS


def render_text(variant: Variant, seen: dict[str, Any], prompt: str) -> str:
    """A token is `#`, a planned worker `*`, and an empty section shows its face."""
    rows = [
        f"Powerline, round {seen['round']} of {variant.num_rounds}",
        "Dice: " + ", ".join(f"{colour} {face}" for colour, face in seen["dice"].items()),
        "Scoring tiles: " + ", ".join(f"{t} ({TILE_SUBJECTS[t]})" for t in seen["scoring_tiles"]),
    ]
    for seat, player in enumerate(seen["players"]):
        rows += ["", *_player_rows(variant, seat, player)]
    if seen["to_move"] is None:
        status = "The game is over" + (f"; rating: {seen['rating']}" if "rating" in seen else "")
    else:
        status = f"{seat_name(seen['to_move'])} to move: {prompt}"
    return "\n".join([*rows, "", status])


def _player_rows(variant: Variant, seat: int, player: dict[str, Any]) -> list[str]:
    side = "blue" if seat in variant.options.blue_seats else "green"
    holdings = [counted(player["points"], "point"), counted(player["jokers"], "joker")]
    holdings += ["vacation tile"] * player["vacation"]
    rows = [
        f"{seat_name(seat)} (board {player['board']}, {side} side): {', '.join(holdings)}",
        f"  Tiles for 1 to 6 workers: {' '.join(map(str, player['worker_tiles']))}",
        f"  Island tokens by face: {' '.join(map(str, player['island']))}",
        f"  Stations connected: {', '.join(player['stations']) or 'none'}",
    ]
    city_width, station_width = (
        max(map(len, names)) for names in (variant.lines, variant.stations)
    )
    for line, (city, printed) in enumerate(variant.components.lines.items()):
        first, second = (variant.stations[station] for station in variant.line_ends[line])
        cells = " ".join(_sections(variant, player, line))
        rows.append(
            f"  {city:{city_width}} {printed.points:2}  {first:>{station_width}} {cells} {second}"
        )
    if player["plan"]:
        rows.append(f"  Plan: {', '.join(player['plan'])}")
    return rows


def _sections(variant: Variant, player: dict[str, Any], line: int) -> list[str]:
    city = variant.lines[line]
    cells = [str(face) for face in variant.faces[variant.boards.index(player["board"])][line]]
    built = player["lines"].get(city, {})
    for station in variant.line_ends[line]:
        origin = variant.stations[station]
        tokens = built["tokens"] if built.get("origin") == origin else 0
        marks = "#" * tokens + "*" * (player["plan"] or []).count(f"{city} from {origin}")
        cells[: len(marks)] = marks
        cells.reverse()
    return cells
