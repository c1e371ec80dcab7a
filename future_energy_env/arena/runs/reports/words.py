"""Formats numbers as text and as cells, and makes the sections that all reports share."""

import json
import math
from collections.abc import Iterable, Sequence

from future_energy_env.arena.runs.reports.document import Block, Cell, DataTable, Section
from future_energy_env.arena.runs.statistics import Estimate
from future_energy_env.arena.runs.storage.reader import Forfeits, StoredRun
from future_energy_env.core.forfeits import fault_in_words

NOTHING = "–"
FORFEIT_RULE = (
    "A bot forfeits a game if it crashes, breaks a limit, or does not answer with a legal move. "
    "It then takes last place in that game, with no share of the win and no points. "
    "A built-in agent plays its seat to the end, and the others are ranked as they finish."
)
_MOST_JOINED = 6


def number(value: float, is_share: bool = False, signed: bool = False, digits: int = 1) -> str:
    """A share is a percentage, and a signed one a difference in percentage points."""
    if not math.isfinite(value):
        return NOTHING
    value = round(100 * value if is_share else value, digits) + 0.0
    text = f"{value:{'+' if signed and value else ''},.{digits}f}".replace("-", "−")
    return text + ("%" if is_share and not signed else "")


def _digits(estimate: Estimate, is_share: bool) -> int:
    return 2 if not is_share and abs(estimate.mean) < 10 else 1


def span(low: float, high: float, is_share: bool, signed: bool, digits: int) -> str:
    """An interval's ends, or nothing if it has none."""
    if not math.isfinite(high - low):
        return ""
    first, last = (number(end, is_share, signed, digits) for end in (low, high))
    return f"{first} to {last}" if signed or low < 0 else f"{first.rstrip('%')}–{last}"


def cell(
    estimate: Estimate | None,
    is_share: bool = False,
    signed: bool = False,
    digits: int | None = None,
    tint: float = 0.0,
    strong: bool = False,
) -> Cell:
    if estimate is None:
        return Cell(NOTHING)
    digits = _digits(estimate, is_share) if digits is None else digits
    text = number(estimate.mean, is_share, signed, digits)
    return Cell(text, span(estimate.low, estimate.high, is_share, signed, digits), tint, strong)


def phrase(estimate: Estimate, is_share: bool = False, signed: bool = False, unit: str = "") -> str:
    """As in "31.0% (28.2–33.9%)"."""
    shown = cell(estimate, is_share, signed)
    unit = "percentage points" if is_share and signed else unit
    return " ".join(filter(None, [shown.text, unit, shown.note and f"({shown.note})"]))


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def joined(names: Iterable[str], in_full: bool = False) -> str:
    """As in "a, b and c", cut short if there are many."""
    listed = list(names)
    if len(listed) > _MOST_JOINED and not in_full:
        listed[_MOST_JOINED - 1 :] = [f"{len(listed) - _MOST_JOINED + 1} more"]
    return " and ".join(filter(None, [", ".join(listed[:-1]), *listed[-1:]]))


def duration(seconds: float | None) -> str:
    if not seconds:
        return NOTHING
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.{0 if seconds * scale >= 10 else 1}f} {unit}"


def spaced(name: str) -> str:
    return name.replace("_", " ")


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def game_number(condition: int, game: int) -> str:
    """As `--record` takes it."""
    return f"{condition}:{game}" if condition else str(game)


def numbering(conditions: Iterable[int]) -> list[str]:
    """How to read `game_number`, if any of a tournament's games is of a later round."""
    told = (
        "A number such as 1:35 means game 35 of the tournament's round 1. The first round is 0, "
        "and a new one begins when the entrants change."
    )
    return [told] if any(conditions) else []


def scope(run: StoredRun, games: int | None = None) -> str:
    """One line on what was played."""
    seats = run.settings["options"]["num_players"]
    played = f"{run.title}, {'solo' if seats == 1 else f'{seats} players'}, "
    return f"{played}{counted(games or sum(run.played), 'game')}. Ranges are 95% intervals."


def warnings(run: StoredRun, forfeits: Sequence[Forfeits]) -> list[str]:
    """Sentences on forfeits and on an unfinished run, to follow any answer."""
    totals: dict[str, int] = {}
    for found in forfeits:
        totals[found.entrant] = totals.get(found.entrant, 0) + found.count
    told = joined(f"{name} forfeited {counted(n, 'time')}" for name, n in totals.items())
    sentences = [f"{told}."] if totals else []
    if sum(run.played) < run.planned:
        sentences.append(f"The run is unfinished: {sum(run.played):,} of {run.planned:,} games.")
    return sentences


def faults_section(forfeits: Sequence[Forfeits]) -> Section:
    if not forfeits:
        return Section("Forfeits", ["Nobody forfeited a game."])
    rows = [
        [
            found.entrant,
            fault_in_words(found.kind),
            f"Game {game_number(found.condition, found.game)}, move {found.move}: {found.text}",
            f"{found.count:,}",
        ]
        for found in forfeits
    ]
    headings = ["Entrant", "Cause", "The first time", "Forfeits"]
    return Section("Forfeits", [FORFEIT_RULE, DataTable(headings, rows, labels=3, brief=True)])


def settings_section(run: StoredRun, *method: Block) -> Section:
    """The section "Method". It is private, since it shows the seed."""
    settings = {**run.settings["options"], **run.settings, "release": run.release}
    rows = [
        [key, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)]
        for key, value in settings.items()
        if key not in ("options", "components", "entrants", "variants") and value not in ({}, [])
    ]
    rows += [
        [f"entrant {entrant.name}", entrant.agent]
        for entrant in (run.entrants[n] for n in run.field)
    ]
    table = DataTable(["Setting", "Value"], rows, "Settings", labels=2, folded=True)
    return Section("Method", [*method, table], folded=True)
