"""Who sits where: the labels that a record keeps, and the names that people are shown."""

import itertools
import re
from collections.abc import Sequence

from future_energy_env.core.records import Record
from future_energy_env.core.ruleset import seat_name
from future_energy_env.core.specs import (
    AgentLike,
    agent_label,
    entry_point,
    make_agent,
    one_or_each,
    parse_agent,
)
from future_energy_env.io.errors import AgentError, InputError, OptionError
from future_energy_env.io.names import without_number

DEFAULT_AGENT = "mcts"
DEFAULT_NAME = "Human"
_PERSON = "human:"
_LONGEST_NAME = 40
_FOLDERS = re.compile(r"^[^=]*[/\\]")

Opponents = AgentLike | Sequence[AgentLike]


def clockwise(num_players: int, seat: int) -> list[int]:
    """The other seats, starting with the next one."""
    return [(seat + step) % num_players for step in range(1, num_players)]


def rivals_by_seat(num_players: int, seat: int, against: Opponents) -> dict[int, AgentLike]:
    """The agent of each seat but the person's, clockwise."""
    rivals = clockwise(num_players, seat)
    given = one_or_each("against", against, len(rivals), "rivals")
    return dict(zip(rivals, itertools.cycle(given)))


def _label_of(agent: AgentLike) -> str:
    """Resuming seats the agent that a label names, so a label must not name a different one."""
    label = agent_label(agent)
    if not entry_point(label.partition(":")[0]):
        return label
    return agent if isinstance(agent, str) else f"my {label}"


def labels_of(agents: dict[int, AgentLike], name: str, recorded: Sequence[str]) -> tuple[str, ...]:
    """Each seat's label for the record. A player who stays keeps a number such as "#2"."""
    seats = range(len(agents) + 1)
    labels = [_label_of(agents[s]) if s in agents else person_label(name) for s in seats]
    pairs = zip(recorded or labels, labels, strict=True)
    return tuple(
        old if without_number(old) == new and not person_in([new]) else new for old, new in pairs
    )


def recorded_agent(record: Record, seat: int) -> str:
    """The agent that played that seat, or the default one in place of a person."""
    # A tournament's entrant may be called "ppo" and be something else. Then `agents` says so.
    label = (record.agents or record.players)[seat] if record.players else DEFAULT_AGENT
    label = DEFAULT_AGENT if person_in([label]) else without_number(label)
    try:
        if not label:
            label = record.players[seat]
            raise AgentError("that is only the name under which it was entered")
        if parse_agent(label).is_user_code:
            raise AgentError("it is a bot of yours, and a record never runs code")
        make_agent(label)
    except InputError as error:
        raise AgentError(
            f"{record.source}: cannot seat {label!r} ({error}); "
            "name the opponents yourself with --against"
        ) from None
    return label


def person_label(name: str) -> str:
    tidy = " ".join(name.split())
    if not tidy or len(tidy) > _LONGEST_NAME or not tidy.isprintable():
        raise OptionError(f"name: needs 1 to {_LONGEST_NAME} printable characters")
    return _PERSON + tidy


def person_in(labels: Sequence[str]) -> tuple[int, str] | None:
    """The seat and name of the person in a record, if one played."""
    for seat, label in enumerate(labels):
        if label.startswith(_PERSON):
            return seat, label.removeprefix(_PERSON)
    return None


def display_names(labels: Sequence[str], num_players: int) -> list[str]:
    """Short names to show. Equal ones are numbered."""
    names = [_shortened(label) or seat_name(seat) for seat, label in enumerate(labels)]
    if not names:
        return [seat_name(seat) for seat in range(num_players)]
    return [
        f"{name} {names[: seat + 1].count(name)}" if names.count(name) > 1 else name
        for seat, name in enumerate(names)
    ]


def _shortened(label: str) -> str:
    name = label.removeprefix(_PERSON) if label.startswith(_PERSON) else _FOLDERS.sub("", label)
    name = "".join(letter if letter.isprintable() else " " for letter in name).strip()
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
