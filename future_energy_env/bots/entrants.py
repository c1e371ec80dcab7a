"""`Entrant`: an agent's name, how it must be run, and what it was made of when it entered."""

import dataclasses
import functools
import json
import os
import pickle
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from future_energy_env.bots import fingerprints
from future_energy_env.bots.folders import BotFolder
from future_energy_env.bots.loading import agent_in
from future_energy_env.bots.programs import ProgramAgent
from future_energy_env.bots.unpacking import MANIFEST, is_litter
from future_energy_env.core.agent import Agent, way_to_ask
from future_energy_env.core.specs import (
    AgentLike,
    AgentSpec,
    entry_point,
    is_file,
    make_agent,
    parse_agent,
    weights_beside,
)
from future_energy_env.io import pickling
from future_energy_env.io.errors import AgentError, InputError, OptionError, listing, printable
from future_energy_env.io.installed import is_installed_class
from future_energy_env.io.names import unused_name
from future_energy_env.migrations import entrants as migration

MAX_ENTRANTS = 1000
DISTRIBUTION = "future-energy-env"
_OWN_PACKAGE = "future_energy_agents"
_SUBMITTED_FILES = (".zip", ".py", ".onnx")

Entrants = Iterable[AgentLike] | Mapping[str, AgentLike]
Version = Mapping[str, Any]  # an entrant as a results file keeps it: see `Entrant.stored`


@dataclass(frozen=True)
class Entrant:
    name: str
    agent: str  # the text of its spec, or the class of an object
    code: str  # the digest of its folder, of its file and its options' files, or of its pickle
    hosted: bool  # not this package's own code, and so run in a process of its own
    compiled: bool = False
    # The digests of its package, or of the files that an object names.
    parts: Mapping[str, str] = field(default_factory=dict)
    spec: AgentSpec | None = None  # None for an object
    pickled: bytes | None = None  # of an object
    old_evidence: tuple[str, float] | None = None  # to recognise an object in an older run
    folder: BotFolder | None = None
    home: Path | None = None  # where it runs, if that is a copy
    is_submission: bool = False  # a folder, a zip, or anything in a folder of submissions
    is_self_named: bool = False  # a submission to which the organiser gave no name
    confined: bool = False  # `confinement` sets this and `memory`
    memory: int | None = None
    transcripts: Path | None = None  # a folder in which to keep a program's messages

    @property
    def source(self) -> Path | None:
        """Its file, folder or zip."""
        return self.spec.path if self.spec else None

    @property
    def is_program(self) -> bool:
        """Whether it speaks the protocol, rather than being a Python class."""
        return bool(self.folder and self.folder.manifest.run)

    @property
    def base(self) -> Path:
        """The folder from which the files that it reads are named."""
        return self.source.expanduser().resolve().parent if self.source else Path.cwd()

    @property
    def fingerprint(self) -> str:
        return fingerprints.digest(json.dumps([self.code, self.parts], sort_keys=True).encode())

    def maker(self) -> Callable[[], Agent]:
        """A function that makes the agent, and that can be sent to another process."""
        if self.folder:
            return functools.partial(agent_in, self.folder)
        if self.spec:
            return functools.partial(make_agent, self.spec)
        assert self.pickled is not None
        return functools.partial(pickle.loads, self.pickled)

    def stored(self, before: Version | None = None) -> dict[str, Any]:
        """Its version, which takes the place of `before` in a results file.

        `read` has the digests of the further files that it has been seen to read in its games.
        """
        # A file that an object names, but that was not there when it entered, is its own output.
        known = before["parts"] if before and not migration.is_old(before) else self.parts
        parts = {name: self.parts.get(name) for name in known}
        before = self._upgraded(before) if before else {}
        read = {name: fingerprints.of_file(self.base / name) for name in before.get("read", ())}
        version = {"agent": self.agent, "code": self.code, "parts": parts, "read": read}
        return version | ({"was": before["was"]} if "was" in before else {})

    def change_from(self, version: Version) -> str:
        """How it differs from that version, in words, or "". A folder may have been moved."""
        if self.agent != version["agent"] and not self.folder:
            return f"it was {version['agent']}"
        version = self._upgraded(version)
        if self.code != version["code"]:
            return "its files have changed"
        now = self.stored(version)
        kinds = ("parts", "read")
        changed = [
            n for kind in kinds for n, was in version[kind].items() if now[kind].get(n) != was
        ]
        return f"{listing(changed)} changed" if changed else ""

    def _upgraded(self, version: Version) -> Version:
        if not migration.is_old(version):
            return version
        if self.old_evidence:
            return migration.of_object(version, self.code, self.old_evidence)
        if self.spec and self.source and self.spec.is_user_code and not self.folder:
            options = list(fingerprints.files_among(self.spec.options).values())
            return migration.of_file(
                version, self.code, self.source.expanduser().resolve(), options
            )
        return migration.of_package_or_folder(version)


class Failure(NamedTuple):
    """An entrant that cannot play at all."""

    name: str
    cause: str
    output: bytes = b""
    agent: str = ""  # as `Entrant.agent`

    def __str__(self) -> str:
        file = handed_in(self.agent)
        where = "" if Path(file).stem in self.name else f" ({file})"
        return f"{self.name}{where} cannot be loaded: {self.cause}"


def handed_in(agent: str) -> str:
    """The name of an entrant's file or folder, without the organiser's path to it."""
    return printable(PureWindowsPath(agent).name, 255)  # it splits at either slash


class EntrantsError(AgentError):
    failures: Sequence[Failure] = ()


class _Entry(NamedTuple):
    """What the user named, before its files are read."""

    label: str | None
    agent: Agent | AgentSpec
    is_member: bool = False  # of a folder of submissions

    @property
    def name(self) -> str:
        if self.label is not None:
            return _tidy(self.label)
        if isinstance(self.agent, Agent):
            return _tidy(type(self.agent).__name__)
        path = self.agent.path if self.agent.is_folder or self.is_member else None
        return _tidy(_stem(path) if path else self.agent.text)

    @property
    def place(self) -> Path | None:
        """Its path, however that is spelt. A link is a place of its own."""
        if isinstance(self.agent, Agent) or self.agent.path is None:
            return None
        path = os.path.expanduser(self.agent.path)  # noqa: PTH111 (never raises)
        return Path(os.path.realpath(Path(path).parent), Path(path).name)


def enter(agents: Entrants) -> list[Entrant]:
    """The entrants, each under a name of its own. Nobody else's code is run here."""
    return _numbered(map(_entrant, _entries(agents)))


def enter_all(agents: Entrants) -> tuple[list[Entrant], list[Failure]]:
    """The same, with folders of submissions opened, and those that fail listed apart."""
    entries = _each_once([each for entry in _entries(agents) for each in _opened(entry)])
    _check_count(len(entries))
    entered, failures = [], []
    for entry in entries:
        try:
            entered.append((entry, _entrant(entry)))
        except InputError as error:
            agent = "" if isinstance(entry.agent, Agent) else entry.agent.text
            failures.append(Failure(entry.name, printable(str(error), 1000), agent=agent))
    # Bots that chose the same name are told apart by where they are, which others cannot change.
    counts = Counter(entrant.name for _, entrant in entered)
    named = [
        dataclasses.replace(entrant, name=_tidy(f"{entrant.name} ({entry.name})"))
        if counts[entrant.name] > 1 and entrant.name != entry.name
        else entrant
        for entry, entrant in entered
    ]
    return _numbered(named), failures


def _entries(agents: Entrants) -> list[_Entry]:
    if isinstance(agents, str | Path | Agent | AgentSpec):
        agents = [agents]
    pairs = agents.items() if isinstance(agents, Mapping) else ((None, each) for each in agents)
    entries = []
    for key, given in pairs:
        agent = given.folder.source if isinstance(given, ProgramAgent) else given
        label = None if key is None else str(key)
        if not isinstance(agent, Agent):
            agent = parse_agent(agent)
            label = agent.label if label is None and agent.label != agent.text else label
        entries.append(_Entry(label, agent))
    _check_count(len(entries))
    return entries


def _opened(entry: _Entry) -> list[_Entry]:
    """The members of a folder of submissions. Anything else stands for itself."""
    folder = None if isinstance(entry.agent, Agent) else entry.agent.path
    try:
        if folder is None or not folder.expanduser().is_dir():
            return [entry]
        inside = sorted(folder.expanduser().iterdir())
    except OSError as error:
        raise AgentError(f"{folder}: cannot be read: {error.strerror}") from None
    inside = [path for path in inside if not is_litter(path.name) and path.name[0] != "."]
    found = [path for path in inside if path.is_dir() or path.suffix.lower() in _SUBMITTED_FILES]
    is_one_bot = any(path.name.lower().startswith(MANIFEST) for path in inside if path not in found)
    if is_one_bot or not found or (entry.label is not None and len(found) == 1):
        return [entry]
    if others := [path.name for path in inside if path not in found]:
        warnings.warn(
            f"In {folder}, these are no folder, zip, Python file or policy, and do not enter: "
            f"{listing(others)}",
            stacklevel=5,
        )
    return [_Entry(None, parse_agent(path), is_member=True) for path in found]


def _each_once(entries: Sequence[_Entry]) -> list[_Entry]:
    """A file that is named does not enter again through its folder, but stays a submission."""
    members = {entry.place for entry in entries if entry.is_member}
    seen, kept = {entry.place for entry in entries if not entry.is_member}, []
    for entry in entries:
        if not entry.is_member or entry.place not in seen:
            kept.append(entry._replace(is_member=entry.place in members))
            seen.add(entry.place)
    return kept


def _check_count(count: int) -> None:
    if not 1 <= count <= MAX_ENTRANTS:
        raise OptionError(f"there must be 1 to {MAX_ENTRANTS:,} entrants, not {count:,}")


def _tidy(name: str) -> str:
    return printable(name, 100) or "unnamed"


def _stem(path: Path) -> str:
    return path.resolve().name if path.is_dir() else path.stem


def _numbered(entrants: Iterable[Entrant]) -> list[Entrant]:
    named: dict[str, Entrant] = {}
    for entrant in entrants:
        name = unused_name(entrant.name, named)
        named[name] = dataclasses.replace(entrant, name=name)
    return list(named.values())


def _entrant(entry: _Entry) -> Entrant:
    if isinstance(spec := entry.agent, Agent):
        return _from_object(entry.name, spec)
    if not (spec.path and spec.is_folder):
        entrant, is_member = _from_spec(entry.name, spec), entry.is_member
        is_self_named = is_member and entry.label is None
        return dataclasses.replace(entrant, is_submission=is_member, is_self_named=is_self_named)
    folder, is_self_named = BotFolder(spec.path), entry.label is None
    return Entrant(
        (is_self_named and folder.manifest.name) or entry.name,
        spec.text,
        folder.digest,
        hosted=True,
        spec=spec,
        folder=folder,
        home=folder.path,
        is_submission=True,
        is_self_named=is_self_named,
    )


def _from_spec(name: str, spec: AgentSpec) -> Entrant:
    if spec.path and not is_file(spec.path):
        raise AgentError(f"{spec.path}: there is no such file")
    entry = None if spec.is_user_code else entry_point(spec.name)
    is_foreign = entry is not None and getattr(entry.dist, "name", None) != DISTRIBUTION
    hosted = spec.is_user_code or is_foreign
    own = [spec.path.expanduser().resolve()] if spec.path else []
    files = [*own, *fingerprints.files_among(spec.options).values()]
    beside = [] if hosted else [each for file in files for each in weights_beside(file)]
    code = fingerprints.of_files([*files, *beside])
    parts = fingerprints.of_package(entry.module) if entry else {}
    compiled = not hosted and way_to_ask(make_agent(spec)) == "kernels"
    return Entrant(name, spec.text, code, hosted, compiled, parts, spec)


def _from_object(name: str, agent: Agent) -> Entrant:
    kind, attributes = type(agent), fingerprints.attributes_of(agent)
    hosted = kind.__module__.partition(".")[0] != _OWN_PACKAGE
    try:
        with pickling.by_value([] if is_installed_class(kind) else [kind.__module__]):
            pickled, code = pickling.dumps(agent), fingerprints.of_object(agent)
    except Exception as error:
        raise AgentError(
            f"{name} cannot be sent to another process ({error}); enter it as FILE.py:Class"
        ) from None
    files = fingerprints.files_among(attributes)
    parts = {str(attributes[key]): fingerprints.of_files([path]) for key, path in files.items()}
    parts |= {} if hosted else fingerprints.of_package(_OWN_PACKAGE)
    compiled = not hosted and way_to_ask(agent) == "kernels"
    evidence = migration.object_evidence(kind, attributes)
    return Entrant(name, kind.__qualname__, code, hosted, compiled, parts, None, pickled, evidence)
