"""`Entrant`: an agent's name, how it must be run, and a fingerprint of its code."""

import ast
import contextlib
import hashlib
import importlib.metadata
import inspect
import pickle
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import cloudpickle

from future_energy_env.core.input.errors import AgentError, OptionError
from future_energy_env.core.input.schema import fold
from future_energy_env.core.seats.agent import Agent
from future_energy_env.core.seats.deals import is_compiled
from future_energy_env.core.seats.names import (
    ENTRY_POINT_GROUP,
    AgentLike,
    agent_label,
    make_agent,
    parse_agent,
)

MAX_ENTRANTS = 100
DISTRIBUTION = "future-energy-env"
_SET_BY_START = ("game", "player", "rng", "stream")

Entrants = Iterable[AgentLike] | Mapping[str, AgentLike]


@dataclass(frozen=True)
class Entrant:
    name: str
    agent: str  # as `make_agent` takes it, or the class of an object
    fingerprint: str
    hosted: bool  # not this package's own code, and so run in a process of its own
    compiled: bool = False
    pickled: bytes | None = None

    def make(self) -> Agent:
        agent: Agent = pickle.loads(self.pickled) if self.pickled else make_agent(self.agent)
        return agent


def printable(text: str, limit: int) -> str:
    """Somebody else's text as one line that is safe to store and to print."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text[: 4 * limit]).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def enter(agents: Entrants) -> list[Entrant]:
    """The entrants, each under a name of its own. Nobody else's code is run here."""
    if isinstance(agents, str | Path | Agent):
        agents = [agents]
    named = list(agents.items()) if isinstance(agents, Mapping) else list(map(_named, agents))
    if not 1 <= len(named) <= MAX_ENTRANTS:
        raise OptionError(f"there must be 1 to {MAX_ENTRANTS} entrants, not {len(named)}")
    entrants: dict[str, Entrant] = {}
    for given, agent in named:
        name = first = printable(str(given), 100) or "unnamed"
        copies = 1
        while name in entrants:
            copies += 1
            name = f"{first} #{copies}"
        entrants[name] = _entrant(name, agent)
    return list(entrants.values())


def _named(agent: AgentLike) -> tuple[str, AgentLike]:
    """Text may give the entrant a name, as in "Ada=bots/one.py:Bot"."""
    if not isinstance(agent, str):
        return agent_label(agent), agent
    head = agent.partition(":")[0]
    name = head.rpartition("=")[0]
    if not name or _is_file(Path(head)):
        return agent, agent
    return name, agent[len(name) + 1 :]


def _entrant(name: str, agent: AgentLike) -> Entrant:
    own = [
        entry
        for entry in importlib.metadata.entry_points(group=ENTRY_POINT_GROUP)
        if entry.dist is not None and entry.dist.name == DISTRIBUTION
    ]
    if isinstance(agent, Agent):
        packages = {entry.module.partition(".")[0] for entry in own}
        return _from_object(name, agent, type(agent).__module__.partition(".")[0] not in packages)
    if not isinstance(agent, str | Path):
        raise AgentError(f"an agent is a name, a path or an Agent object, not {agent!r:.60}")
    text = str(agent)
    spec = parse_agent(text)
    if spec.path and not _is_file(spec.path):
        raise AgentError(f"{spec.path}: there is no such file")
    installed = {fold(e.name) for e in importlib.metadata.entry_points(group=ENTRY_POINT_GROUP)}
    hosted = spec.is_user_code or fold(spec.name) in installed - {fold(e.name) for e in own}
    digest = hashlib.sha256()
    for path in [*code_files(spec.path), *option_files(spec.options).values()]:
        try:
            digest.update(path.read_bytes())
        except OSError as error:
            raise AgentError(f"{path}: cannot be read: {error.strerror}") from None
    compiled = not hosted and is_compiled(make_agent(text))
    return Entrant(name, text, digest.hexdigest()[:16], hosted, compiled)


def _from_object(name: str, agent: Agent, hosted: bool) -> Entrant:
    kind = type(agent)
    try:
        with _pickled_by_value(kind, hosted):
            pickled = cloudpickle.dumps(agent)
    except Exception as error:
        raise AgentError(
            f"{name} cannot be sent to another process ({error}); enter it as FILE.py:Class"
        ) from None
    # The pickle of a class differs from one interpreter to the next; its source does not.
    digest = hashlib.sha256()
    with contextlib.suppress(OSError, TypeError):
        digest.update(inspect.getsource(kind).encode())
    digest.update(pickle.dumps(sorted(vars(agent).keys() - set(_SET_BY_START))))
    for key, value in sorted(vars(agent).items()):
        if key not in _SET_BY_START:
            with contextlib.suppress(Exception):
                digest.update(pickle.dumps(value))
    compiled = not hosted and is_compiled(agent)
    return Entrant(name, kind.__qualname__, digest.hexdigest()[:16], hosted, compiled, pickled)


@contextlib.contextmanager
def _pickled_by_value(kind: type, hosted: bool) -> Iterator[None]:
    """A class that is not installed cannot be imported where it is going, so it travels too."""
    module = sys.modules.get(kind.__module__)
    file = Path(getattr(module, "__file__", None) or "")
    travels = (
        hosted
        and module is not None
        and not file.is_relative_to(sysconfig.get_path("purelib"))
        and module.__name__ not in cloudpickle.list_registry_pickle_by_value()
    )
    if travels:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        if travels:
            cloudpickle.unregister_pickle_by_value(module)


def _is_file(path: Path) -> bool:
    try:
        return path.expanduser().is_file()
    except (OSError, ValueError, RuntimeError):
        return False


def option_files(options: Mapping[str, object]) -> dict[str, Path]:
    """The options whose values name files."""
    paths = {key: Path(value) for key, value in options.items() if isinstance(value, str)}
    return {key: path.expanduser().resolve() for key, path in paths.items() if _is_file(path)}


def code_files(path: Path | None) -> list[Path]:
    """An agent's file, and then the modules in its folder that it imports, directly or not."""
    if path is None:
        return []
    files = [path.expanduser().resolve()]
    folder = files[0].parent
    for file in files:
        for module in _imports(file, folder):
            for candidate in (module.with_name(f"{module.name}.py"), module / "__init__.py"):
                if candidate not in files and _is_file(candidate):
                    files.append(candidate)
    return files


def named_files(code: list[Path]) -> list[Path]:
    """The files in a bot's folder that its code names in a string, such as its weights."""
    texts = {
        node.value
        for file in code
        for node in _nodes(file)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    }
    inside = [text for text in sorted(texts) if not {"..", "/", "~"} & set(Path(text).parts)]
    return [path for text in inside if _is_file(path := code[0].parent / text)]


def _imports(file: Path, folder: Path) -> Iterator[Path]:
    """Where each imported module, and each package above it, would lie under the folder."""
    for node in _nodes(file):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        level, prefix = getattr(node, "level", 0), getattr(node, "module", None) or ""
        for alias in node.names:
            place = file.joinpath(*[".."] * level).resolve() if level else folder
            for part in filter(None, f"{prefix}.{alias.name}".split(".")):
                place /= part
                if place.is_relative_to(folder):
                    yield place


def _nodes(file: Path) -> Iterable[ast.AST]:
    if file.suffix.lower() != ".py":
        return ()
    try:
        return ast.walk(ast.parse(file.read_bytes()))
    except (OSError, SyntaxError, ValueError, RecursionError):
        return ()  # loading the bot reports it
