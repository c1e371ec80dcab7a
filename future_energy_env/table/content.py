"""What the pages show, as JSON data. Seats stay "player_0" in text; a page puts in the names."""

from collections.abc import Sequence
from typing import Any

from future_energy_env.core.forfeits import Forfeit
from future_energy_env.core.game import Game
from future_energy_env.core.history import Event
from future_energy_env.core.state import State, results_of
from future_energy_env.drawing import SEATS, Box, Canvas, Choice
from future_energy_env.table.live import Table

_MOVES_MARKED = 4
_ICON = Box(-15, -15, 30, 30)


def seat_data(names: Sequence[str]) -> list[dict[str, str]]:
    return [{"name": name, **style._asdict()} for name, style in zip(names, SEATS, strict=False)]


def key_data(game: Game) -> list[tuple[str, str]]:
    """Each icon as a picture, with its label."""
    entries = []
    for icon in game.ruleset.guide().key():
        icon.draw(canvas := Canvas([]))
        entries.append((canvas.svg(_ICON), icon.label))
    return entries


def log_data(game: Game, history: Sequence[Event]) -> list[tuple[str, str]]:
    """The history must run from the game's start."""
    told = game.ruleset.guide().retell(history)
    return [(event.kind, text) for event, text in zip(history, told, strict=True)]


def mark_data(seat: int, choice: Choice) -> dict[str, Any]:
    """The parts that a move touched."""
    return {"seat": seat, "parts": [part for part in (choice.part, *choice.trail) if part]}


def offered(table: Table) -> list[Choice]:
    """The person's legal actions, and then the moves that take several."""
    if not (choices := table.choices()):
        return []
    return choices + table.game.ruleset.guide().shortcuts(table.view().redrawn)


def result_data(state: State, forfeits: Sequence[Forfeit] = ()) -> dict[str, Any] | None:
    if not state.is_terminal:
        return None
    ruleset, scores, by_seat = state.game.ruleset, state.scores(), state.score_items()
    items = {key: [own[key] for own in by_seat] for key in by_seat[0]}
    forfeit = items.pop("forfeit", None)
    lines = ruleset.guide().score_sheet(state.position, items)
    ranks = results_of(state.game, state.position, "rank").payoffs[0] if scores[1:] else [0]
    return {
        "items": [*lines, ("Forfeit", forfeit)] if forfeit else lines,
        "scores": scores,
        "places": [1 + sum(bool(other > own) for other in ranks) for own in ranks],
        "winners": state.winners(),
        **_tie_breaks(state, {state.forfeiter, *(each.seat for each in forfeits)}),
        "rating": None if scores[1:] or not state.winners() else ruleset.solo_rating(scores[0]),
        "cause": str(state.end_cause).replace("_", " "),
    }


def _tie_breaks(state: State, gone: set[int | None]) -> dict[str, Any]:
    """Those that were needed, each with a number for the seats still level; and which one won."""
    ranks = {seat: [score] for seat, score in enumerate(state.scores()) if seat not in gone}
    winners, needed, won_by = state.winners(), [], ""
    lines = state.game.ruleset.guide().tie_breaks(state.position)
    for label, values in [] if state.end_cause == "forfeit" else lines:  # they need a final scoring
        level = [seat for seat, rank in ranks.items() if [*ranks.values()].count(rank) > 1]
        if level:
            needed.append((label, [v if seat in level else None for seat, v in enumerate(values)]))
        if len(winners) == 1 and winners[0] in level:
            won_by = label
        ranks = {seat: [*rank, values[seat]] for seat, rank in ranks.items()}
    return {"tieBreaks": needed, "wonBy": won_by}


def snapshot(table: Table) -> dict[str, Any]:
    """All that the table's page is sent. Until the game is over it is made from the seat's view."""
    view, game = table.view(), table.game
    marks = [mark_data(*move) for move in table.recent if not table.is_over]
    return {
        "version": table.version,
        "seats": seat_data(table.names),
        "seat": table.seat,
        "turn": "over" if table.is_over else "person" if view.is_to_move else "bots",
        "picture": view.draw(table.names),
        "scores": table.state.scores(),
        "prompt": game.ruleset.prompt(view.redrawn) if view.is_to_move else "",
        "purse": game.ruleset.guide().purse(view.redrawn) if view.is_to_move else "",
        "choices": [
            {**choice._asdict(), "kind": game.action_layout[choice.action].kind}
            for choice in offered(table)
        ],
        "log": log_data(game, view.history),
        "marks": [mark for mark in marks if mark["parts"]][-_MOVES_MARKED:],
        "canUndo": table.can_undo,
        "canRedo": table.can_redo,
        "file": str(table.file),
        "saveProblem": table.save_problem,
        "result": result_data(table.state),
    }
