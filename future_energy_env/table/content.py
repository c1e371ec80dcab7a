"""What the pages show, as JSON data. Seats stay "player_0" in text; a page puts in the names."""

from collections.abc import Iterable, Sequence
from typing import Any

from future_energy_env.core.drawing import SEATS, Choice
from future_energy_env.core.play.history import Event
from future_energy_env.core.play.state import State
from future_energy_env.table.live import Table

_MOVES_MARKED = 4


def seat_data(names: Sequence[str]) -> list[dict[str, str]]:
    return [{"name": name, **style._asdict()} for name, style in zip(names, SEATS, strict=False)]


def log_data(events: Iterable[Event]) -> list[tuple[str, str]]:
    return [(event.kind, event.text) for event in events]


def mark_data(seat: int, choice: Choice) -> dict[str, Any]:
    """The parts that a move touched."""
    return {"seat": seat, "parts": [part for part in (choice.part, *choice.trail) if part]}


def result_data(state: State) -> dict[str, Any] | None:
    """The final scoring, without the items that gave nobody anything."""
    if not state.is_terminal:
        return None
    items = state.score_items()
    rows = [(key.replace("_", " ").capitalize(), [own[key] for own in items]) for key in items[0]]
    return {
        "items": [(label, points) for label, points in rows if any(points)],
        "scores": state.scores(),
        "winners": state.winners(),
        "cause": str(state.end_cause).replace("_", " "),
    }


def snapshot(table: Table) -> dict[str, Any]:
    """All that the table's page is sent. Until the game is over it is made from the seat's view."""
    view = table.view()
    marks = [mark_data(*move) for move in table.recent if not table.is_over]
    return {
        "version": table.version,
        "seats": seat_data(table.names),
        "seat": table.seat,
        "turn": "over" if table.is_over else "person" if view.is_to_move else "bots",
        "picture": view.draw(table.names),
        "prompt": table.game.ruleset.prompt(view.redrawn) if view.is_to_move else "",
        "choices": [choice._asdict() for choice in table.choices()],
        "log": log_data(view.history),
        "marks": [mark for mark in marks if mark["parts"]][-_MOVES_MARKED:],
        "canUndo": table.can_undo,
        "file": str(table.file),
        "saveProblem": table.save_problem,
        "result": result_data(table.state),
    }
