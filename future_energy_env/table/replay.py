"""A recorded game, with its review if there is one, as a self-contained HTML page."""

import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from future_energy_env.core.forfeits import fault_in_words
from future_energy_env.core.records import Record
from future_energy_env.core.reviews import Review, Verdict
from future_energy_env.core.ruleset import seat_name
from future_energy_env.core.state import State
from future_energy_env.drawing import Choice
from future_energy_env.io.errors import DataError, OptionError
from future_energy_env.table.pages import (
    clock_data,
    log_data,
    mark_data,
    render_page,
    result_data,
    seat_data,
)
from future_energy_env.table.seating import display_names


class _PictureStore:
    """Pictures differ little from move to move, so each line of SVG is kept only once."""

    def __init__(self) -> None:
        self.lines: dict[str, int] = {}

    def add(self, svg: str) -> list[list[int]]:
        """Store the picture. Returns it as ranges [start, stop) of the stored lines."""
        runs: list[list[int]] = []
        for line in svg.split("\n"):
            number = self.lines.setdefault(line, len(self.lines))
            if runs and runs[-1][1] == number:
                runs[-1][1] += 1
            else:
                runs.append([number, number + 1])
        return runs


def _with_forfeits(record: Record, move: int, log: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """A move's log, with any forfeit announced and later moves credited to the substitute."""
    for seat in (seat_name(each.seat) for each in record.forfeits if each.move <= move):
        name = rf"\b{seat}\b"
        log = [(kind, re.sub(name, f"the substitute for {seat}", text)) for kind, text in log]
    news = [
        ("forfeit", f"{seat_name(each.seat)} forfeits, and a substitute plays on")
        for each in record.forfeits
        if each.move == move
    ]
    return news + log


def names_in(record: Record) -> list[str]:
    """The short names under which a record's players are shown."""
    labels = [re.sub(r" \(forfeited at move \d+\)$", "", label) for label in record.players]
    return display_names(labels if record.forfeits else record.players, record.game.num_players)


def replay_page(
    record: Record,
    progress: Callable[[int], None] | None = None,
    *,
    names: Sequence[str] | None = None,
    back: str | Mapping[str, str] = "",
    review: Review | None = None,
    file: str = "",
) -> str:
    """HTML for the record. Each position is drawn as the seat that has just moved saw it.

    It opens at the first forfeit, if there is one. A record that stops replaying is shown up to
    there, with the reason.

    Args:
        progress: Called with the number of moves drawn.
        names: Replace the record's.
        back: An address to link to, or several by their labels.
        review: Of this record, from `review_record`.
        file: The record's name, for the command that plays on from a position.
    """
    if review is not None and not (
        isinstance(review, Review) and review.record.to_dict() == record.to_dict()
    ):
        raise OptionError("review: expected what review_record returns for this record")
    shown = review and review_data(review, names)
    links = {"Back to the results": back} if isinstance(back, str) else back
    ways_back = [(label, address) for label, address in links.items() if address]
    extras = {"back": ways_back, "file": file and shlex.quote(file), "review": shown}
    return build_replay_page(record, extras, names, progress)


def build_replay_page(
    record: Record,
    extras: dict[str, Any],
    names: Sequence[str] | None = None,
    progress: Callable[[int], None] | None = None,
) -> str:
    """As `replay_page`, with `extras` added to the data that the page's scripts get."""
    game, names, pictures = record.game, names or names_in(record), _PictureStore()
    frames: list[dict[str, Any]] = []
    log_ends: list[int] = [0]  # the length of the log, before each frame and at the end
    result, problem = None, ""
    before: State | None = None
    try:
        for number, state in enumerate(record.states()):
            mover = (before or state).current_player
            marks = []
            if before is not None and mover is not None:
                action = game.parse_action(record.actions[number - 1])
                marks = [mark_data(mover, game.ruleset.choices(before.position, [action])[0])]
            forfeited = {each.seat for each in record.forfeits if each.move <= number}
            seated = [f"Substitute for {n}" if s in forfeited else n for s, n in enumerate(names)]
            log_ends.append(
                log_ends[-1] + len(state.full_history(before.num_events if before else 0))
            )
            frames.append(
                {
                    "picture": pictures.add(state.draw(mover, seated)),
                    "marks": marks,
                    "round": state.round,
                    "clock": clock_data(state),
                    "scores": state.scores(),
                    "toMove": state.current_player,
                }
            )
            before, result = state.clone(), result_data(state, record.forfeits)
            if progress:
                progress(number)
    except DataError as error:
        problem = str(error)
    log = log_data(game, before.full_history()) if before else []
    for number, frame in enumerate(frames):
        frame["log"] = _with_forfeits(record, number, log[log_ends[number] : log_ends[number + 1]])
    data = {
        "seats": seat_data(names),
        "lines": list(pictures.lines),
        "frames": frames,
        "result": result,
        "problem": problem,
        "forfeits": [
            {**each._asdict(), "deed": fault_in_words(each.kind)} for each in record.forfeits
        ],
    }
    return render_page("replay", f"{game.ruleset.title}: replay", game, {**data, **extras})


def judged_moves(review: Review) -> Iterator[tuple[Verdict, State, Choice, Choice]]:
    """Each verdict with the state before it, and the played and the best move in words."""
    verdicts = {each.move: each for each in review.verdicts}
    for move, state in enumerate(review.record.states(), 1):
        if verdict := verdicts.get(move):
            played = _whole_move(state, verdict.played, verdict.played_then)
            yield verdict, state, played, _whole_move(state, verdict.best, verdict.best_then)


def _whole_move(state: State, name: str, then: Sequence[str]) -> Choice:
    """A move in words. A record leaves out a forced last action, so the first match is taken."""
    ruleset, actions = state.game.ruleset, tuple(map(state.game.parse_action, (name, *then)))
    shortcuts = ruleset.guide().shortcuts(state.position)
    matches = (each for each in shortcuts if (each.action, *each.then)[: len(actions)] == actions)
    return next(matches, None) or ruleset.choices(state.position, actions[:1])[0]


def review_data(review: Review, names: Sequence[str] | None = None) -> dict[str, Any]:
    """The review for the page. A move other than the best gets both in words, and a picture."""
    names, pictures, shown = names or names_in(review.record), _PictureStore(), []
    for verdict, state, played, best in judged_moves(review):
        entry: dict[str, Any] = {
            "move": verdict.move,
            "seat": verdict.seat,
            "cost": verdict.cost,
            "error": verdict.error,
            "isMistake": verdict.is_mistake,
            "length": 1 + len(verdict.played_then),
            "reason": verdict.reason,
        }
        if played != best:
            picture = pictures.add(state.draw(verdict.seat, names))
            entry |= {"played": played._asdict(), "best": best._asdict(), "picture": picture}
        shown.append(entry)
    return {
        "unit": review.unit,
        "judge": review.judge,
        "note": review.note,
        "isComplete": review.is_complete,
        "outlook": list(review.outlook.items()),
        "verdicts": shown,
        "costliest": [each.move for each in review.costliest()],
        "lines": list(pictures.lines),
    }
