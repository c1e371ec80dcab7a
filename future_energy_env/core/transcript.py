"""A recorded game as lines of text."""

from collections.abc import Iterator

from future_energy_env.core.records import Record
from future_energy_env.core.ruleset import seat_name
from future_energy_env.core.state import State


def transcript(record: Record) -> Iterator[str]:
    """Every move with its payments and points, secrets included, and then the verified result.

    Raises:
        DataError: After the last line that replays, if a move or the result differs.
    """
    game = record.game
    options = ", ".join(f"{key}={value}" for key, value in game.options.items())
    yield f"{game.ruleset.title} ({game.name}), seed {record.seed}"
    yield f"Options: {options}"
    for seat, name in enumerate(record.players):
        yield f"{seat_name(seat)} is {name}"
    told = 0
    for number, state in enumerate(record.states()):
        events = state.full_history(told)
        told = state.num_events
        for seat, _, kind in (each for each in record.forfeits if each.move == number):
            yield f"      {seat_name(seat)} forfeits ({kind}); a substitute plays on"
        for place, event in enumerate(events):
            is_move = number > 0 and place == 0 and event.kind == "decision"
            yield f"{number:4d}. {event}" if is_move else f"      {event}"
    yield from _ending(state, {state.forfeiter, *(each.seat for each in record.forfeits)})


def _ending(state: State, forfeiters: set[int | None]) -> Iterator[str]:
    if not state.is_terminal:
        yield "The game is unfinished; all its moves are legal."
        return
    yield f"The game ended in round {state.round}: {str(state.end_cause).replace('_', ' ')}."
    for seat, (score, items) in enumerate(zip(state.scores(), state.score_items(), strict=True)):
        parts = ", ".join(f"{key.replace('_', ' ')} {n}" for key, n in items.items() if n)
        remark = " and wins" if seat in state.winners() else ""
        remark += " and forfeits" if seat in forfeiters else ""
        yield f"{seat_name(seat)} scores {score}{remark}" + (f" ({parts})" if parts else "")
    yield "The result is verified."
