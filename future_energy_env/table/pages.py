"""Building a page as one HTML file, and the JSON data that its scripts show.

Texts keep "player_0" for a seat, and the scripts put in the player's name and marker.
"""

import base64
import hashlib
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2

from future_energy_env.core.forfeits import Forfeit
from future_energy_env.core.game import Game
from future_energy_env.core.history import Event
from future_energy_env.core.state import ADJUSTMENTS, State
from future_energy_env.drawing import (
    SEATS,
    TOP,
    Box,
    Canvas,
    Choice,
    Purpose,
    RuleSection,
    ScoreLine,
)
from future_energy_env.table.table import Table

_MOVES_MARKED, _HINTS_SHOWN = 4, 5
_ICON = Box(-15, -15, 30, 30)
_WEB = Path(__file__).parent / "web"
_SHARED_SCRIPTS = "common.js", "rules.js", "result.js", "camera.js", "labels.js", "board.js"
_SCRIPTS = {
    "table": ("moves.js", "hint.js", "table.js"),
    "replay": ("chart.js", "review.js", "replay.js"),
}
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_WEB), autoescape=True, undefined=jinja2.StrictUndefined
)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}


def _read_web_files(*names: str) -> str:
    return "\n".join((_WEB / name).read_text(encoding="utf-8") for name in names)


def _csp_hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def render_page(name: str, title: str, game: Game, data: dict[str, Any]) -> str:
    """The page "table" or "replay". Its policy lets it load nothing, and run no other script."""
    data = {**data, **rules_data(game), "key": key_data(game), "headerHeight": TOP - 8}
    style, script = _read_web_files("style.css"), _read_web_files(*_SHARED_SCRIPTS, *_SCRIPTS[name])
    policy = (
        f"default-src 'none'; script-src {_csp_hash(script)}; style-src {_csp_hash(style)}; "
        "img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'"
    )
    template = _TEMPLATES.get_template(f"{name}.html")
    return template.render(title=title, data=data, style=style, script=script, policy=policy)


def problem_page(problem: str) -> str:
    """What a browser gets in place of a page that cannot be shown."""
    return _TEMPLATES.get_template("problem.html").render(problem=problem)


def rules_data(game: Game) -> dict[str, Any]:
    guide = game.ruleset.guide()
    rulebook = guide.rulebook or [RuleSection("The rules", game.rules_text())]
    return {"game": game.name, "primer": guide.primer, "rulebook": rulebook}


def seat_data(names: Sequence[str]) -> list[dict[str, str]]:
    return [{"name": name, **style._asdict()} for name, style in zip(names, SEATS, strict=False)]


def key_data(game: Game) -> list[tuple[str, str]]:
    """The page's Key: each icon as SVG, with its label."""
    entries = []
    for icon in game.ruleset.guide().key():
        icon.draw(canvas := Canvas([]))
        entries.append((canvas.svg(_ICON), icon.label))
    return entries


def log_data(game: Game, history: Sequence[Event]) -> list[tuple[str, str]]:
    """Each event's kind and its line in the log. The history must start with the deal."""
    texts = game.ruleset.guide().retell(history)
    return [(event.kind, text) for event, text in zip(history, texts, strict=True)]


def mark_data(seat: int, choice: Choice) -> dict[str, Any]:
    """The parts of the picture that a move touched, to be marked in the seat's colour."""
    return {"seat": seat, "parts": [part for part in (choice.part, *choice.trail) if part]}


def offered_choices(table: Table) -> list[Choice]:
    """The person's legal actions, and then shortcuts for moves that take several actions."""
    if not (choices := table.choices()):
        return []
    return choices + table.game.ruleset.guide().shortcuts(table.view().redrawn)


def whole_percents(shares: Sequence[float]) -> list[int]:
    """The shares as percentages that keep their sum, by the largest remainder method."""
    exact = [100 * share / max(1, sum(shares)) for share in shares]
    percents = [math.floor(value) for value in exact]
    by_remainder = sorted(range(len(exact)), key=lambda n: percents[n] - exact[n])
    for place in by_remainder[: round(sum(exact)) - sum(percents)]:
        percents[place] += 1
    return percents


def hint_data(table: Table) -> list[tuple[Choice, int]]:
    """The moves that the hint agent rates highest, each with its percentage."""
    choices, shares = zip(*table.hint(), strict=True)
    return list(zip(choices, whole_percents(shares), strict=True))[:_HINTS_SHOWN]


def result_data(state: State, forfeits: Sequence[Forfeit] = ()) -> dict[str, Any] | None:
    """The final score sheet, or None before the end."""
    if not state.is_terminal:
        return None
    ruleset, scores, by_seat = state.game.ruleset, state.scores(), state.score_items()
    items = {key: [own[key] for own in by_seat] for key in by_seat[0]}
    shared = [
        ScoreLine(key.title(), items.pop(key)) for key in (ADJUSTMENTS, "forfeit") if key in items
    ]
    lines = ruleset.guide().score_sheet(state.position, items, state.full_history()) + shared
    ranks = state.results("rank").payoffs[0] if scores[1:] else [0]
    return {
        "items": [(line.label, line.points) for line in lines],
        "explanations": [{"counts": line.counts, "rule": line.rule} for line in lines],
        "scores": scores,
        "places": [1 + sum(bool(other > own) for other in ranks) for own in ranks],
        "winners": state.winners(),
        **_tie_breaks(state, {state.forfeiter, *(each.seat for each in forfeits)}),
        "rating": None if scores[1:] or not state.winners() else ruleset.solo_rating(scores[0]),
    }


def _tie_breaks(state: State, forfeited: set[int | None]) -> dict[str, Any]:
    """The tie-breaks that were needed, with the tied seats' values, and the deciding one."""
    ranks = {seat: [score] for seat, score in enumerate(state.scores()) if seat not in forfeited}
    winners, needed, won_by = state.winners(), [], ""
    lines = state.game.ruleset.guide().tie_breaks(state.position)
    for label, values in [] if state.end_cause == "forfeit" else lines:  # they need a final scoring
        tied = [seat for seat, rank in ranks.items() if [*ranks.values()].count(rank) > 1]
        if tied:
            needed.append((label, [v if seat in tied else None for seat, v in enumerate(values)]))
        if len(winners) == 1 and winners[0] in tied:
            won_by = label
        ranks = {seat: [*rank, values[seat]] for seat, rank in ranks.items()}
    return {"tieBreaks": needed, "wonBy": won_by}


def clock_data(state: State) -> str:
    """How near the end is, or why it came."""
    if state.end_cause == "forfeit":
        return "Ended by a forfeit"
    ended = f"Ended by: {state.end_cause}".replace("_", " ") if state.is_terminal else ""
    return state.game.ruleset.guide().clock(state.position) or ended


def _decision_data(table: Table) -> dict[str, Any]:
    """What the person is asked, and their moves. A move with a `refusal` is shown disabled."""
    view, ruleset = table.view(), table.game.ruleset
    if not view.is_to_move:
        return {"prompt": "", "purpose": Purpose(), "purse": "", "anchor": None, "choices": []}
    guide, position = ruleset.guide(), view.redrawn
    barred = [each for each in guide.standing_actions(position) if each not in view.legal_actions]
    refusals = {action: ruleset.why_illegal(position, action) for action in barred}
    choices = offered_choices(table) + ruleset.choices(position, barred)
    return {
        "prompt": ruleset.prompt(position),
        "purpose": guide.purpose(position),
        "purse": guide.purse(position),
        "anchor": guide.anchor(position),
        "choices": [
            {
                **choice._asdict(),
                "kind": table.game.action_layout[choice.action].kind,
                "refusal": refusals.get(choice.action, ""),
            }
            for choice in choices
        ],
    }


def table_data(table: Table) -> dict[str, Any]:
    """All that the table's page is sent. It comes from the person's view, so holds no secret."""
    view, game = table.view(), table.game
    marks = [mark_data(*move) for move in table.recent if not table.is_over]
    return {
        "version": table.version,
        "seats": seat_data(table.names),
        "seat": table.seat,
        "turn": "over" if table.is_over else "person" if view.is_to_move else "bots",
        "picture": view.draw(table.names),
        "scores": table.state.scores(),
        "clock": clock_data(table.state),
        **_decision_data(table),
        "log": log_data(game, view.history),
        "news": game.ruleset.guide().news(view.history, table.seat),
        "marks": [mark for mark in marks if mark["parts"]][-_MOVES_MARKED:],
        "canUndo": table.can_undo,
        "canRedo": table.can_redo,
        "file": str(table.file),
        "finishedFile": table.finished_file and str(table.finished_file),
        "saveProblem": table.save_problem,
        "result": result_data(table.state),
    }
