"""Turning "mcts:simulations=1000", "run/policy.onnx" or "my_bot.py:MyBot" into an agent."""

import hashlib
import importlib.metadata
import inspect
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from future_energy_env.core.input.errors import AgentError, InputError, listing, unknown
from future_energy_env.core.input.schema import fold, parse_assignment
from future_energy_env.core.seats.agent import Agent

ENTRY_POINT_GROUP = "future_energy_env.agents"
_POLICY_AGENT = "ppo"
_MAX_LENGTH = 4096
_PATH = re.compile(r"(?P<path>.+?\.(?:py|onnx))(?::(?P<rest>.*))?", re.IGNORECASE | re.DOTALL)

AgentLike = str | Path | Agent


@dataclass(frozen=True)
class AgentSpec:
    """An agent's name, taken apart."""

    name: str  # an entry point, or a class in `path`; empty if that file has only one
    path: Path | None
    options: dict[str, Any]

    @property
    def is_user_code(self) -> bool:
        return self.path is not None and self.path.suffix.lower() == ".py"


def parse_agent(text: str) -> AgentSpec:
    if len(text) > _MAX_LENGTH or "\0" in text:
        raise AgentError(f"{text!r:.60} is not an agent's name")
    match = _PATH.fullmatch(text.strip())
    path = Path(match["path"]) if match and "=" not in match["path"].partition(":")[2] else None
    rest = (match["rest"] or "") if match and path else text
    if path and path.suffix.lower() == ".onnx":
        rest = f"{_POLICY_AGENT}:{rest}"
    name, _, options = rest.partition(":")
    if "=" in name:
        form = "FILE.py:Class" if path else "NAME"
        raise AgentError(f"agent {text!r}: options follow a colon, as in {form}:KEY=1,KEY=2")
    try:
        pairs = [parse_assignment(part) for part in options.split(",") if part.strip()]
    except InputError as error:
        raise AgentError(f"agent {text!r}: {error}") from None
    return AgentSpec(name.strip(), path, {fold(key): value for key, value in pairs})


def make_agent(agent: AgentLike) -> Agent:
    """The agent of that name. An `Agent` is returned as it is."""
    if isinstance(agent, Agent):
        return agent
    if not isinstance(agent, str | Path):
        raise AgentError(f"an agent is a name, a path or an Agent object, not {agent!r:.60}")
    spec = parse_agent(str(agent))
    options = dict(spec.options)
    if spec.path and spec.is_user_code:
        factory = _class_in_file(spec.path, spec.name)
    else:
        factory = _registered(spec.name)
        if spec.path:
            options["path"] = spec.path
    signature = inspect.signature(factory)
    try:
        signature.bind(**options)
    except TypeError as error:
        strange = [key for key in options if key not in signature.parameters]
        problem = unknown("option", strange[0], signature.parameters) if strange else error
        raise AgentError(f"agent {str(agent)!r}: {problem}") from None
    try:
        return factory(**options)
    except InputError as error:
        raise type(error)(f"agent {str(agent)!r}: {error}") from None


def agent_label(agent: AgentLike) -> str:
    return type(agent).__name__ if isinstance(agent, Agent) else str(agent)


def _registered(name: str) -> Callable[..., Agent]:
    entries = {e.name: e for e in importlib.metadata.entry_points(group=ENTRY_POINT_GROUP)}
    for known, entry in entries.items():
        if fold(known) == fold(name):
            factory: Callable[..., Agent] = entry.load()
            return factory
    raise AgentError(unknown("agent", name, sorted(entries)) + ", FILE.onnx, FILE.py:Class")


def _class_in_file(path: Path, name: str) -> Callable[..., Agent]:
    module = _import_file(path)
    classes = {
        key: value
        for key, value in vars(module).items()
        if inspect.isclass(value) and issubclass(value, Agent) and value is not Agent
    }
    own = [key for key, value in classes.items() if value.__module__ == module.__name__]
    if not name and len(own) != 1:
        raise AgentError(
            f"{path}: name a subclass of Agent, as {path}:MyBot; it has: {listing(own) or 'none'}"
        )
    if (chosen := name or own[0]) not in classes:
        raise AgentError(f"{path}: {unknown('subclass of Agent', name, classes)}")
    if inspect.isabstract(classes[chosen]):
        raise AgentError(f"{path}: {chosen} needs a method act(self, view)")
    return classes[chosen]


def _import_file(path: Path) -> ModuleType:
    try:
        resolved = path.expanduser().resolve()
        content = resolved.read_bytes()
    except (OSError, RuntimeError) as error:
        raise AgentError(f"{path}: cannot be read: {getattr(error, 'strerror', error)}") from None
    name = "_future_energy_bot_" + hashlib.sha256(bytes(resolved) + content).hexdigest()[:16]
    if name in sys.modules:
        return sys.modules[name]
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(resolved)
    # As for a script, the bot's neighbours can be imported.
    if str(resolved.parent) not in sys.path:
        sys.path.append(str(resolved.parent))
    try:
        exec(compile(content, resolved, "exec"), vars(module))
    except Exception as error:
        del sys.modules[name]
        raise AgentError(f"{path}: failed to load: {type(error).__name__}: {error}") from error
    return module
