"""Turning "mcts:seconds=1", "run/policy.onnx", "my_bot.py:MyBot" or a folder into an agent."""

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
from typing import Any

from future_energy_env.core.agent import Agent
from future_energy_env.io.errors import AgentError, InputError, OptionError, unknown
from future_energy_env.io.schema import fold, parse_assignment, split_outside_brackets

ENTRY_POINT_GROUP = "future_energy_env.agents"
_LOADER_GROUP = "future_energy_env.loaders"
_POLICY_AGENT = "ppo"
_MAX_LENGTH = 4096
_PATH = re.compile(r"(?P<path>.+?\.(?:py|onnx))(?::(?P<rest>.*))?", re.IGNORECASE | re.DOTALL)
_OPTIONS = re.compile(r"(?:[^:]*=)?(?P<agent>[^:=]*):(?:\w*:)?\s*\w+\s*=")


@dataclass(frozen=True)
class AgentSpec:
    """What a user typed for an agent, parsed. Pass it on: whatever takes a name takes this too."""

    label: str  # what to call it: the "Ada" of "Ada=bot.py", or else all of the text
    text: str  # without the label
    name: str  # an entry point, or a class in `path`; empty if that file has only one
    path: Path | None
    options: dict[str, Any]
    is_folder: bool = False  # or a zip

    @property
    def is_user_code(self) -> bool:
        return self.is_folder or (self.path is not None and self.path.suffix.lower() == ".py")

    def moved(self, path: Path | None, options: dict[str, Any]) -> "AgentSpec":
        """The same agent with its file elsewhere, and with these options changed."""
        parts = [str(path)] if path else []
        parts += [self.name] if self.is_user_code or not path else []
        values = self.options | options
        pairs = [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in values.items()]
        text = ":".join([*parts, ",".join(pairs)])
        return AgentSpec(text, text, self.name, path, values)


AgentLike = str | Path | AgentSpec | Agent


def is_file(path: Path) -> bool:
    try:
        return path.expanduser().is_file()
    except (OSError, ValueError, RuntimeError):
        return False


def weights_beside(path: Path) -> list[Path]:
    """The file NAME.onnx.data, if this is NAME.onnx and there is one. It is part of the policy."""
    beside = Path(f"{path}.data").expanduser()
    return [beside] if path.suffix.lower() == ".onnx" and is_file(beside) else []


def _is_folder(text: str) -> bool:
    """An agent's name wins over a folder that happens to have it."""
    try:
        is_folder = os.path.isdir(os.path.expanduser(text))  # noqa: PTH111, PTH112 ("" is none)
    except ValueError:  # after "~", a name that the system cannot encode
        return False
    return is_folder and fold(text) not in _entry_points(tuple(sys.path))


def _is_there(text: str) -> bool:
    """Whether the text begins with an agent that exists."""
    head, match = text.partition(":")[0], _PATH.fullmatch(text.strip())
    if _is_folder(text) or is_file(Path(match["path"] if match else text)):
        return True
    has_options = "=" not in head and _OPTIONS.match(text) is not None
    return (has_options or "=" not in text) and fold(head) in _entry_points(tuple(sys.path))


def _may_be_label(text: str) -> bool:
    """A label may hold a colon, but "gredy:rival" in "gredy:rival=random" is a typing error."""
    if not (match := _OPTIONS.match(text)):
        return True
    agent, known = fold(match["agent"]), _entry_points(tuple(sys.path))
    return not _PATH.fullmatch(agent) and not difflib.get_close_matches(agent, known, cutoff=0.75)


def _without_label(text: str) -> str:
    """Paths and options may hold "=" too, so take the longest suffix that names an agent."""
    starts = [0, *(place + 1 for place, sign in enumerate(text) if sign == "=" and place)]
    if len(starts) == 1:
        return text
    endings = [text[start:] for start in starts if _may_be_label(text[:start])]
    if (found := next(filter(_is_there, endings), None)) is not None:
        return found
    if re.search(r"\.(py|onnx|zip)\b", endings[-1], re.IGNORECASE):
        return endings[-1]
    return text[max(start for start in starts if ":" not in text[:start]) :]


def parse_agent(agent: str | Path | AgentSpec) -> AgentSpec:
    """Parse "[LABEL=]NAME[:OPTIONS]", where NAME may also be a file, a folder or a zip."""
    if isinstance(agent, AgentSpec):
        return agent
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
    if isinstance(agent, Path) and agent.suffix.lower() in (".py", ".onnx") and is_file(agent):
        # Its name may be a stranger's choice, and so must not be read as options.
        name = _POLICY_AGENT if agent.suffix.lower() == ".onnx" else ""
        return AgentSpec(label, text, name, agent, {})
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
            f"agent {whole!r:.200}: {problem}options follow a colon, as in {form}:KEY=1,KEY=2"
        )
    try:
        pairs = [parse_assignment(part) for part in split_outside_brackets(options) if part.strip()]
    except InputError as error:
        raise AgentError(f"agent {whole!r:.200}: {error}") from None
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
    if spec.is_user_code:
        made: Agent = _bot_loader()(spec)
        return made
    if (entry := entry_point(spec.name)) is None:
        raise AgentError(_unknown_agent(spec.name))
    options = spec.options | ({"path": spec.path} if spec.path else {})
    return construct(entry.load(), options, spec.text)


@functools.cache
def _bot_loader() -> Any:
    """Users' code is run by `bots`, a layer above, which plugs in as built-in agents do."""
    for entry in importlib.metadata.entry_points(group=_LOADER_GROUP, name="load_bot"):
        return entry.load()
    raise AgentError("this package's entry points are out of date; install it again with pip")


def construct(factory: Callable[..., Agent], options: dict[str, Any], text: str) -> Agent:
    """Call an agent's class with these options. Errors name the agent by its spec's `text`."""
    signature = inspect.signature(factory)
    try:
        signature.bind(**options)
    except TypeError as error:
        strange = [key for key in options if key not in signature.parameters]
        problem = unknown("option", strange[0], signature.parameters) if strange else error
        raise AgentError(f"agent {text!r:.200}: {problem}") from None
    try:
        return factory(**options)
    except InputError as error:
        raise type(error)(f"agent {text!r:.200}: {error}") from None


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
