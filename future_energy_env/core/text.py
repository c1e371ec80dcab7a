"""Games as text: helpers for a game's own text, and the prompt for language models."""

import itertools
import re
import textwrap
from collections.abc import Iterable, Sequence

from future_energy_env.core.backend import DECISION, Position, RawEvent
from future_energy_env.core.history import news_among, sentence
from future_energy_env.core.ruleset import Ruleset, seat_name
from future_energy_env.drawing import Choice

_WIDTH = 100
_MOST_IN_FULL = 20  # moves on one line; beyond that their first word is given once


def commas(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def counted(number: int, thing: str) -> str:
    return f"{number} {thing}" if number == 1 else f"{number} {thing}s"


def wrapped(lines: Iterable[str]) -> str:
    """The lines as one text, with long ones broken and indented. Hyphenated names stay whole."""
    return "\n".join(
        textwrap.fill(line, _WIDTH, subsequent_indent="    ", break_on_hyphens=False)
        for line in lines
    )


def table_text(ruleset: Ruleset, position: Position, viewer: int | None) -> str:
    """The table with its notes: all that the viewer may know of the position."""
    table = ruleset.render_text(position, viewer)
    return "\n".join([table, *ruleset.table_notes(position, viewer)])


def prompt_text(
    ruleset: Ruleset,
    position: Position,
    player: int,
    events: Sequence[RawEvent],
    legal: Sequence[int],
) -> str:
    """The text of `View.prompt`. `events` are those that the player has seen."""
    sections = [f"You are {seat_name(player)}.", table_text(ruleset, position, player)]
    known = _known_at_last_decision(ruleset, position, player, events)
    if news := _narrate(ruleset, news_among(events, known)):
        since = "Since your last decision" if known else "So far"
        sections.append("\n".join([f"{since}:", *news]))
    if legal:
        moves = _moves(ruleset.action_names(), ruleset.choices(position, legal))
        sections.append("\n".join([f"You are to {ruleset.prompt(position)}. Legal moves:", *moves]))
    return "\n\n".join(sections)


def _known_at_last_decision(
    ruleset: Ruleset, position: Position, player: int, events: Sequence[RawEvent]
) -> Sequence[RawEvent]:
    for place in reversed(range(len(events))):
        kind, who, _, _, was_forced = events[place]
        if kind == DECISION and who == player and not was_forced:
            return ruleset.visible_events(events[: place + 1], position, player)
    return []


def _narrate(ruleset: Ruleset, events: Sequence[RawEvent]) -> list[str]:
    """The events as lines. Consecutive sentences about one seat share a line."""
    lines = []
    told = [(event.player, text) for event in events if (text := sentence(ruleset, event))]
    for player, run in itertools.groupby(told, lambda pair: pair[0]):
        first, *rest = (text for _, text in run)
        lines.append("; ".join([first, *(t.removeprefix(f"{seat_name(player)} ") for t in rest)]))
    return lines


def _moves(names: Sequence[str], choices: Sequence[Choice]) -> list[str]:
    """The legal moves as lines. Moves of one kind with the same cost and effect share a line."""
    lines: dict[tuple[str, str], list[str]] = {}
    for choice in choices:
        name = names[choice.action]
        lines.setdefault((name.split()[0], _terms(name, choice)), []).append(name)
    return [
        f"- {_listed(kind, listed)}" + f" ({'each ' * (len(listed) > 1)}{terms})" * bool(terms)
        for (kind, terms), listed in lines.items()
    ]


def _listed(kind: str, names: Sequence[str]) -> str:
    if len(names) <= _MOST_IN_FULL or kind in names:
        return commas(names)
    return f"{kind} X, where X is one of: {commas(name[len(kind) + 1 :] for name in names)}"


def _terms(name: str, choice: Choice) -> str:
    """The cost, and whatever the label says beyond the name."""
    subject = name.partition(" ")[2] or name
    repeats = re.search(rf"(?<!\w){re.escape(subject)}(?:$|: )", choice.label, re.IGNORECASE)
    meaning = choice.label[repeats.end() :] if repeats else choice.label
    amount = "" if choice.amount is None else f" {choice.amount}"
    cost = choice.cost.lstrip("−")  # a badge shows lost points with a sign
    is_cost_told = not cost or meaning.startswith(f"{cost} ")
    return "; ".join(filter(None, ["" if is_cost_told else f"costs {cost}", meaning + amount]))
