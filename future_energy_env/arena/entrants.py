"""`Entrant`: an agent's name, how it must be run, and what it was made of when it entered."""

import contextlib
import json
import pickle
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cloudpickle

from future_energy_env.arena import fingerprints
from future_energy_env.core.input.errors import AgentError, OptionError
from future_energy_env.core.seats.agent import Agent, way_to_ask
from future_energy_env.core.seats.bot_files import is_installed
from future_energy_env.core.seats.names import (
    AgentLike,
    agent_label,
    entry_point,
    is_file,
    make_agent,
    parse_agent,
    printable,
)

MAX_ENTRANTS = 100
DISTRIBUTION = "future-energy-env"
_OWN_PACKAGE = "future_energy_agents"

Entrants = Iterable[AgentLike] | Mapping[str, AgentLike]


@dataclass(frozen=True)
class Entrant:
    name: str
    agent: str  # as `make_agent` takes it, or the class of an object
    code: str  # the digest that every results file holds
    hosted: bool  # not this package's own code, and so run in a process of its own
    compiled: bool = False
    pickled: bytes | None = None
    parts: Mapping[str, str] = field(default_factory=dict)  # digests of what else it is made of

    @property
    def fingerprint(self) -> str:
        return fingerprints.digest(json.dumps([self.code, self.parts], sort_keys=True).encode())

    def make(self) -> Agent:
        agent: Agent = pickle.loads(self.pickled) if self.pickled else make_agent(self.agent)
        return agent

    def stored(self, before: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """As a run keeps it. Files that were not there when the run began are the bot's output."""
        known = self.parts if before is None else before.get("parts", {})
        parts = {name: self.parts.get(name) for name in known}
        return {"agent": self.agent, "code": self.code, **({"parts": parts} if parts else {})}


def enter(agents: Entrants) -> list[Entrant]:
    """The entrants, each under a name of its own. Nobody else's code is run here."""
    if isinstance(agents, str | Path | Agent):
        agents = [agents]
    named: list[tuple[str, Any]] = (
        list(agents.items())
        if isinstance(agents, Mapping)
        else [(agent_label(a), a) for a in agents]
    )
    if not 1 <= len(named) <= MAX_ENTRANTS:
        raise OptionError(f"there must be 1 to {MAX_ENTRANTS} entrants, not {len(named)}")
    entrants: dict[str, Entrant] = {}
    for given, agent in named:
        name = first = printable(str(given), 100) or "unnamed"
        copies = 1
        while name in entrants:
            copies += 1
            name = f"{first} #{copies}"
        is_object = isinstance(agent, Agent)
        entrants[name] = _from_object(name, agent) if is_object else _from_name(name, agent)
    return list(entrants.values())


def _from_name(name: str, agent: str | Path) -> Entrant:
    spec = parse_agent(agent)
    if spec.path and not is_file(spec.path):
        raise AgentError(f"{spec.path}: there is no such file")
    entry = None if spec.is_user_code else entry_point(spec.name)
    is_foreign = entry is not None and getattr(entry.dist, "name", None) != DISTRIBUTION
    hosted = spec.is_user_code or is_foreign
    code, parts = fingerprints.of_files(spec)
    parts |= fingerprints.of_package(entry.module) if entry else {}
    compiled = not hosted and way_to_ask(make_agent(spec.text)) == "kernels"
    return Entrant(name, spec.text, code, hosted, compiled, parts=parts)


def _from_object(name: str, agent: Agent) -> Entrant:
    kind = type(agent)
    hosted = kind.__module__.partition(".")[0] != _OWN_PACKAGE
    try:
        with _pickled_by_value(kind):
            pickled = cloudpickle.dumps(agent)
    except Exception as error:
        raise AgentError(
            f"{name} cannot be sent to another process ({error}); enter it as FILE.py:Class"
        ) from None
    code, parts = fingerprints.of_object(agent)
    parts |= {} if hosted else fingerprints.of_package(_OWN_PACKAGE)
    compiled = not hosted and way_to_ask(agent) == "kernels"
    return Entrant(name, kind.__qualname__, code, hosted, compiled, pickled, parts)


@contextlib.contextmanager
def _pickled_by_value(kind: type) -> Iterator[None]:
    """A class that is not installed cannot be imported where it is going, so it travels too."""
    module = sys.modules.get(kind.__module__)
    travels = (
        module is not None
        and not is_installed(module)
        and module.__name__ not in cloudpickle.list_registry_pickle_by_value()
    )
    if travels:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        if travels:
            cloudpickle.unregister_pickle_by_value(module)
