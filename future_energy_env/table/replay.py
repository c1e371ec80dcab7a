"""A recorded game as one page that needs nothing else."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from future_energy_env.core.input.errors import DataError
from future_energy_env.core.kit.ruleset import seat_name
from future_energy_env.core.play.state import State
from future_energy_env.core.saved.records import Record
from future_energy_env.table.content import log_data, mark_data, result_data, seat_data
from future_energy_env.table.pages import render_page
from future_energy_env.table.seating import display_names


class _Pictures:
    """Pictures differ little from move to move, so each line of SVG is kept only once."""

    def __init__(self) -> None:
        self.lines: dict[str, int] = {}

    def add(self, svg: str) -> list[list[int]]:
        """The picture as runs of lines, each a start and a stop."""
        runs: list[list[int]] = []
        for line in svg.split("\n"):
            number = self.lines.setdefault(line, len(self.lines))
            if runs and runs[-1][1] == number:
                runs[-1][1] += 1
            else:
                runs.append([number, number + 1])
        return runs


def _with_forfeits(record: Record, move: int, log: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """What a substitute does is told as the substitute's."""
    for seat in (seat_name(each.seat) for each in record.forfeits if each.move <= move):
        told = rf"\b{seat}\b"
        log = [(kind, re.sub(told, f"the substitute for {seat}", text)) for kind, text in log]
    news = [
        ("forfeit", f"{seat_name(each.seat)} forfeits, and a substitute plays on")
        for each in record.forfeits
        if each.move == move
    ]
    return news + log


def replay_page(
    record: Record,
    progress: Callable[[int], None] | None = None,
    *,
    names: Sequence[str] | None = None,
    back: str = "",
) -> str:
    """HTML for the record. Each position is drawn as the seat that has just moved saw it.

    A record that stops replaying is shown up to there, with the reason. `progress` is called with
    the number of moves drawn. `names` replace the record's, and `back` is an address to link to.
    """
    game = record.game
    labels = [re.sub(r" \(forfeited at move \d+\)$", "", label) for label in record.players]
    names = names or display_names(labels if record.forfeits else record.players, game.num_players)
    pictures = _Pictures()
    frames: list[dict[str, Any]] = []
    result, problem = None, ""
    before: State | None = None
    try:
        for number, state in enumerate(record.states()):
            mover = (before or state).current_player
            marks = []
            if before is not None and mover is not None:
                action = game.parse_action(record.actions[number - 1])
                marks = [mark_data(mover, game.ruleset.choices(before.position, [action])[0])]
            gone = {each.seat for each in record.forfeits if each.move <= number}
            seated = [f"Substitute for {n}" if s in gone else n for s, n in enumerate(names)]
            log = log_data(state.full_history(before.num_events if before else 0))
            frames.append(
                {
                    "picture": pictures.add(state.draw(mover, seated)),
                    "log": _with_forfeits(record, number, log),
                    "marks": marks,
                    "round": state.round,
                    "scores": state.scores(),
                }
            )
            before, result = state.clone(), result_data(state)
            if progress:
                progress(number)
    except DataError as error:
        problem = str(error)
    data = {
        "seats": seat_data(names),
        "lines": list(pictures.lines),
        "frames": frames,
        "result": result,
        "problem": problem,
        "forfeits": [each._asdict() for each in record.forfeits],
        "back": back,
    }
    return render_page("replay", f"{game.ruleset.title}: replay", data)
