"""Turning "mcts:seconds=1", "run/policy.onnx", "my_bot.py:MyBot" or a folder into an agent."""

import contextlib
import difflib
import functools
import importlib.metadata
import inspect
import json
import os
import re
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from future_energy_env.bots.bot_files import load_bot_file
from future_energy_env.bots.folders import BotFolder
from future_energy_env.bots.limits import Fault, Limits
from future_energy_env.bots.programs import ProgramAgent
from future_energy_env.bots.unpacking import MANIFEST
from future_energy_env.core.agent import Agent
from future_energy_env.io.errors import (
    AgentError,
    InputError,
    OptionError,
    listing,
    unknown,
)
from future_energy_env.io.schema import fold, parse_assignment, split_outside_brackets

ENTRY_POINT_GROUP = "future_energy_env.agents"
_POLICY_AGENT = "ppo"
_MAX_LENGTH = 4096
_PATH = re.compile(r"(?P<path>.+?\.(?:py|onnx))(?::(?P<rest>.*))?", re.IGNORECASE | re.DOTALL)
_OPTIONS = re.compile(r"(?:[^:]*=)?(?P<agent>[^:=]*):(?:\w*:)?\s*\w+\s*=")

AgentLike = str | Path | Agent

_folders: dict[tuple[Path, str], BotFolder] = {}  # built in this process, by source and digest


@dataclass(frozen=True)
class AgentSpec:
    """An agent's name, taken apart."""

    label: str  # what to call it: the "Ada" of "Ada=bot.py", or else all of the text
    text: str  # without the label
    name: str  # an entry point, or a class in `path`; empty if that file has only one
    path: Path | None
    options: dict[str, Any]
    is_folder: bool = False  # or a zip

    @property
    def is_user_code(self) -> bool:
        return self.is_folder or (self.path is not None and self.path.suffix.lower() == ".py")

    def moved(self, path: Path | None, options: dict[str, Any]) -> str:
        """The text of the same agent with its file elsewhere, and with these options changed."""
        parts = [str(path)] if path else []
        parts += [self.name] if self.is_user_code or not path else []
        values = (self.options | options).items()
        pairs = [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in values]
        return ":".join([*parts, ",".join(pairs)])


def is_file(path: Path) -> bool:
    try:
        return path.expanduser().is_file()
    except (OSError, ValueError, RuntimeError):
        return False


def _is_folder(text: str) -> bool:
    """An agent's name wins over a folder that happens to have it."""
    is_folder = os.path.isdir(os.path.expanduser(text))  # noqa: PTH111, PTH112 (they never raise)
    return is_folder and fold(text) not in _entry_points(tuple(sys.path))


def _is_there(text: str) -> bool:
    """Whether the text begins with an agent that exists."""
    head, match = text.partition(":")[0], _PATH.fullmatch(text.strip())
    if _is_folder(text) or is_file(Path(match["path"] if match else text)):
        return True
    has_options = "=" not in head and _OPTIONS.match(text) is not None
    return (has_options or "=" not in text) and entry_point(head) is not None


def _may_be_label(text: str) -> bool:
    """A label may hold a colon, but a mistyped agent with its options is none."""
    if not (match := _OPTIONS.match(text)):
        return True
    agent, known = fold(match["agent"]), _entry_points(tuple(sys.path))
    return not _PATH.fullmatch(agent) and not difflib.get_close_matches(agent, known, cutoff=0.75)


def _without_label(text: str) -> str:
    """A path and options may hold "=" too, so the longest ending that is an agent counts."""
    starts = [0, *(place + 1 for place, sign in enumerate(text) if sign == "=" and place)]
    if len(starts) == 1:
        return text
    endings = [text[start:] for start in starts if _may_be_label(text[:start])]
    if (found := next(filter(_is_there, endings), None)) is not None:
        return found
    if re.search(r"\.(py|onnx|zip)\b", endings[-1], re.IGNORECASE):
        return endings[-1]
    return text[max(start for start in starts if ":" not in text[:start]) :]


def parse_agent(agent: str | Path) -> AgentSpec:
    if not isinstance(agent, str | Path):
        raise AgentError(f"an agent is a name, a path or an Agent object, not {agent!r:.60}")
    whole = str(agent)
    if len(whole) > _MAX_LENGTH or "\0" in whole:
        raise AgentError(f"{whole!r:.60} is not an agent's name")
    text = whole if isinstance(agent, Path) else _without_label(whole)
    label = whole if text == whole else whole[: -len(text) - 1]
    is_zip = text.lower().endswith(".zip") and (is_file(Path(text)) or not _OPTIONS.match(text))
    if is_zip or _is_folder(text) or (isinstance(agent, Path) and agent.is_dir()):
        return AgentSpec(label, text, "", Path(text), {}, is_folder=True)
    match = _PATH.fullmatch(text.strip())
    path = Path(match["path"]) if match and "=" not in match["path"].partition(":")[2] else None
    rest = (match["rest"] or "") if match and path else text
    if path and path.suffix.lower() == ".onnx":
        rest = f"{_POLICY_AGENT}:{rest}"
    name, _, options = rest.partition(":")
    if "=" in name or (text != whole and not path and not entry_point(name)):
        form = "FILE.py:Class" if path else "NAME"
        problem = "" if "=" in name else f"{_unknown_agent(name)}; "
        raise AgentError(
            f"agent {whole!r}: {problem}options follow a colon, as in {form}:KEY=1,KEY=2"
        )
    try:
        pairs = [parse_assignment(part) for part in split_outside_brackets(options) if part.strip()]
    except InputError as error:
        raise AgentError(f"agent {whole!r}: {error}") from None
    return AgentSpec(label, text, name.strip(), path, {fold(key): value for key, value in pairs})


def one_or_each(argument: str, given: Any, count: int, what: str) -> list[AgentLike]:
    """One agent for all, or one for each of `count`, as a list of either length."""
    is_one = isinstance(given, str | Path | Agent) or not isinstance(given, Iterable)
    agents = [given] if is_one else list(given)
    if len(agents) not in (1, count):
        raise OptionError(
            f"{argument}: give one agent, or one for each of the {count} {what}, not {len(agents)}"
        )
    return agents


def make_agent(agent: AgentLike) -> Agent:
    """The agent for a name, such as "mcts:seconds=1", or for a file, a folder or a zip.

    An `Agent` is returned as it is.
    """
    if isinstance(agent, Agent):
        return agent
    spec = parse_agent(agent)
    if not (spec.is_folder and spec.path):
        return _made(spec, str(agent))
    folder = BotFolder(spec.path)
    folder = _folders.setdefault((folder.source, folder.digest), folder)
    try:
        folder.build(Limits())
    except Fault as fault:
        raise AgentError(f"{spec.path}: {fault.message}") from None
    try:
        return agent_in(folder)
    except InputError as error:
        raise type(error)(str(error).replace(str(folder.path), str(spec.path))) from error.__cause__


def agent_in(folder: BotFolder) -> Agent:
    """The agent of a folder that has been built."""
    if (named := folder.manifest.python) is None:
        return ProgramAgent(folder)
    file, colon, rest = named.partition(":")
    path = (folder.path / file.replace("\\", "/")).resolve()
    if path.suffix.lower() != ".py" or not path.is_relative_to(folder.path) or not is_file(path):
        raise AgentError(
            f"{folder.path / MANIFEST}: python: {file!r} is no Python file of this bot"
        )
    return _made(parse_agent(f"{path}{colon}{rest}"), named, folder.path)


def _made(spec: AgentSpec, agent: str, root: Path | None = None) -> Agent:
    options, surroundings = dict(spec.options), contextlib.nullcontext
    if spec.path and spec.is_user_code:
        bot = load_bot_file(spec.path, root)
        factory, surroundings = _class_in(bot.module, spec.path, spec.name), bot.active  # type: ignore[assignment]
    elif entry := entry_point(spec.name):
        factory = entry.load()
        options |= {"path": spec.path} if spec.path else {}
    else:
        raise AgentError(_unknown_agent(spec.name))
    signature = inspect.signature(factory)
    try:
        signature.bind(**options)
    except TypeError as error:
        strange = [key for key in options if key not in signature.parameters]
        problem = unknown("option", strange[0], signature.parameters) if strange else error
        raise AgentError(f"agent {agent!r}: {problem}") from None
    try:
        with surroundings():
            return factory(**options)
    except InputError as error:
        raise type(error)(f"agent {agent!r}: {error}") from None


def agent_label(agent: AgentLike) -> str:
    return type(agent).__name__ if isinstance(agent, Agent) else parse_agent(agent).label


@functools.lru_cache(maxsize=1)
def _entry_points(search_path: tuple[str, ...]) -> dict[str, importlib.metadata.EntryPoint]:
    """Cached, since a search may name an agent thousands of times a second."""
    return {fold(e.name): e for e in importlib.metadata.entry_points(group=ENTRY_POINT_GROUP)}


def entry_point(name: str) -> importlib.metadata.EntryPoint | None:
    if fold(name) not in _entry_points(tuple(sys.path)):
        _entry_points.cache_clear()  # it may have been installed since
    return _entry_points(tuple(sys.path)).get(fold(name))


def _unknown_agent(name: str) -> str:
    known = sorted(entry.name for entry in _entry_points(tuple(sys.path)).values())
    return unknown("agent", name, known) + ", FILE.onnx, FILE.py:Class, FOLDER, FILE.zip"


def _class_in(module: ModuleType, path: Path, name: str) -> Callable[..., Agent]:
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
