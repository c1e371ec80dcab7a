"""`Entrant`: an agent's name, how it must be run, and what it was made of when it entered."""

import contextlib
import dataclasses
import functools
import json
import pickle
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle

from future_energy_env.bots import fingerprints
from future_energy_env.bots.bot_files import is_installed
from future_energy_env.bots.folders import BotFolder
from future_energy_env.bots.programs import ProgramAgent
from future_energy_env.bots.submissions import submissions_in
from future_energy_env.core.agent import Agent, way_to_ask
from future_energy_env.core.specs import (
    AgentLike,
    AgentSpec,
    agent_in,
    entry_point,
    is_file,
    make_agent,
    parse_agent,
)
from future_energy_env.io.errors import AgentError, InputError, OptionError, printable

MAX_ENTRANTS = 1000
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
    folder: BotFolder | None = None
    home: Path | None = None  # where it runs, if that is a copy
    spec: AgentSpec | None = None
    is_submission: bool = False
    is_self_named: bool = False  # a submission to which the organiser gave no name
    confined: bool = False
    memory: int | None = None

    @property
    def source(self) -> Path | None:
        return self.spec.path if self.spec else None

    @property
    def fingerprint(self) -> str:
        return fingerprints.digest(json.dumps([self.code, self.parts], sort_keys=True).encode())

    def maker(self) -> Callable[[], Agent]:
        """It can be sent to another process."""
        if self.folder:
            return functools.partial(agent_in, self.folder)
        if self.pickled:
            return functools.partial(pickle.loads, self.pickled)
        return functools.partial(make_agent, self.agent)

    def stored(self, before: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """As a run keeps it. Files that were not there when the run began are the bot's output."""
        known = self.parts if before is None else before.get("parts", {})
        parts = {name: self.parts.get(name) for name in known}
        extras = {"parts": parts, "was": (before or {}).get("was")}
        return {"agent": self.agent, "code": self.code, **{k: v for k, v in extras.items() if v}}


class Failure(NamedTuple):
    """An entrant that cannot play at all."""

    name: str
    cause: str
    output: bytes = b""

    def __str__(self) -> str:
        return f"{self.name} cannot be loaded: {self.cause}"


class EntrantsError(AgentError):
    failures: Sequence[Failure] = ()


def enter(agents: Entrants) -> list[Entrant]:
    """The entrants, each under a name of its own. Nobody else's code is run here."""
    return _numbered([_entrant(label, agent) for label, agent in _labelled(agents)])


def enter_all(agents: Entrants) -> tuple[list[Entrant], list[Failure]]:
    """The same, with folders of submissions opened, and those that fail listed apart."""
    listed: list[tuple[str | None, Any, Path | None]] = []
    for label, agent in _labelled(agents):
        path = None if isinstance(agent, Agent) else parse_agent(agent).path
        inside = submissions_in(path) if path else None
        if inside is None or (label is not None and len(inside) == 1):
            listed.append((label, agent, None))
        else:
            listed += [(None, each, each) for each in inside]
    _check_count(len(listed))
    entrants, places, failures = [], [], []
    for label, agent, submitted in listed:
        try:
            entrant = _entrant(label, agent)
        except InputError as error:
            name = label or (_stem(submitted) if submitted else _unlabelled(agent))
            failures.append(Failure(_tidy(name), printable(str(error), 1000)))
            continue
        if submitted and not entrant.folder:
            entrant = dataclasses.replace(entrant, name=_tidy(_stem(submitted)), is_submission=True)
        is_self_named = entrant.is_submission and label is None
        entrants.append(dataclasses.replace(entrant, is_self_named=is_self_named))
        places.append(entrant.folder.source if entrant.folder and label is None else None)
    # Bots that chose the same name are told apart by where they are, which others cannot change.
    counts = Counter(entrant.name for entrant in entrants)
    for number, (entrant, place) in enumerate(zip(entrants, places, strict=True)):
        if place and counts[entrant.name] > 1 and _tidy(_stem(place)) != entrant.name:
            name = _tidy(f"{entrant.name} ({_stem(place)})")
            entrants[number] = dataclasses.replace(entrant, name=name)
    return _numbered(entrants), failures


def _labelled(agents: Entrants) -> list[tuple[str | None, Any]]:
    """Each with the name that it was given, if any."""
    if isinstance(agents, str | Path | Agent):
        agents = [agents]
    listed: list[tuple[str | None, Any]] = []
    if isinstance(agents, Mapping):
        listed += [(str(label), agent) for label, agent in agents.items()]
    for agent in () if isinstance(agents, Mapping) else agents:
        spec = None if isinstance(agent, Agent) else parse_agent(agent)
        listed.append((spec.label if spec and spec.label != spec.text else None, agent))
    _check_count(len(listed))
    return listed


def _check_count(count: int) -> None:
    if not 1 <= count <= MAX_ENTRANTS:
        raise OptionError(f"there must be 1 to {MAX_ENTRANTS:,} entrants, not {count:,}")


def _tidy(name: str) -> str:
    return printable(name, 100) or "unnamed"


def _stem(path: Path) -> str:
    return path.resolve().name if path.is_dir() else path.stem


def _unlabelled(agent: AgentLike) -> str:
    if isinstance(agent, Agent):
        return type(agent).__name__
    spec = parse_agent(agent)
    return _stem(spec.path) if spec.path and spec.is_folder else spec.text


def _numbered(entrants: Iterable[Entrant]) -> list[Entrant]:
    named: dict[str, Entrant] = {}
    for entrant in entrants:
        name, copies = entrant.name, 1
        while name in named:
            name = f"{entrant.name} #{(copies := copies + 1)}"
        named[name] = dataclasses.replace(entrant, name=name)
    return list(named.values())


def _entrant(label: str | None, agent: AgentLike) -> Entrant:
    if isinstance(agent, ProgramAgent):
        agent = agent.folder.source
    name = _tidy(_unlabelled(agent) if label is None else label)
    if isinstance(agent, Agent):
        return _from_object(name, agent)
    spec = parse_agent(agent)
    if not (spec.path and spec.is_folder):
        return _from_name(name, spec)
    folder = BotFolder(spec.path)
    name = (label is None and folder.manifest.name) or name
    return Entrant(
        name,
        spec.text,
        folder.digest,
        True,
        folder=folder,
        home=folder.path,
        spec=spec,
        is_submission=True,
    )


def _from_name(name: str, spec: AgentSpec) -> Entrant:
    if spec.path and not is_file(spec.path):
        raise AgentError(f"{spec.path}: there is no such file")
    entry = None if spec.is_user_code else entry_point(spec.name)
    is_foreign = entry is not None and getattr(entry.dist, "name", None) != DISTRIBUTION
    hosted = spec.is_user_code or is_foreign
    code, parts = fingerprints.of_files(spec)
    parts |= fingerprints.of_package(entry.module) if entry else {}
    compiled = not hosted and way_to_ask(make_agent(spec.text)) == "kernels"
    return Entrant(name, spec.text, code, hosted, compiled, parts=parts, spec=spec)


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
