"""Making an `Agent`, in this process, of a user's Python file, folder or zip.

Each bot has modules and a working directory of its own, which are in place only while it is being
called: see `io/user_files.py`.
"""

import copy
import dataclasses
import functools
import inspect
import pickle
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any

import cloudpickle

from future_energy_env.bots.folders import BotFolder
from future_energy_env.bots.limits import Fault, Limits
from future_energy_env.bots.programs import ProgramAgent
from future_energy_env.bots.unpacking import MANIFEST
from future_energy_env.core.agent import Agent
from future_energy_env.core.specs import AgentSpec, construct, is_file, parse_agent
from future_energy_env.io.errors import AgentError, InputError
from future_energy_env.io.user_files import UserModules, read_source

_CALLS = ("start", "act", "act_batch", "rate")
_CACHED = 64  # `states.act("bot.py")` in a loop must not build or run the file on every call


def load_bot(spec: AgentSpec) -> Agent:
    """What `make_agent` calls for a user's code, through the entry point of that name."""
    assert spec.path is not None
    if not spec.is_folder:
        return _from_file(spec, None)
    try:
        folder = _built(BotFolder(spec.path))
    except Fault as fault:
        raise AgentError(f"{spec.path}: {fault.message}") from None
    try:
        return agent_in(folder)
    except InputError as error:
        raise type(error)(str(error).replace(str(folder.path), str(spec.path))) from error.__cause__


@functools.lru_cache(_CACHED)
def _built(folder: BotFolder) -> BotFolder:
    folder.build(Limits())
    return folder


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
    return _from_file(dataclasses.replace(parse_agent(f"{path}{colon}{rest}"), text=named), folder)


def _from_file(spec: AgentSpec, folder: BotFolder | None) -> Agent:
    path = spec.path
    assert path is not None
    resolved, source = read_source(path, AgentError)
    try:
        modules = _modules_of(resolved, source, folder)
    except Exception as error:
        raise AgentError(f"{path}: failed to load: {type(error).__name__}: {error}") from error
    kind = modules.find_class(path, spec.name, Agent, "Agent", AgentError)
    if inspect.isabstract(kind):
        raise AgentError(f"{path}: {spec.name or kind.__name__} needs a method act(self, view)")
    with modules.active():
        return construct(kind, spec.options, spec.text)


def _modules_of(path: Path, source: bytes, folder: BotFolder | None) -> "BotModules":
    """The file is run again only after it or one of its modules has been edited."""
    root = folder.path if folder else None
    if (modules := _executed(path, source, root)).is_outdated():
        _executed.cache_clear()
        modules = _executed(path, source, root)
    modules.folder = modules.folder or folder
    return modules


@functools.lru_cache(_CACHED)
def _executed(path: Path, source: bytes, root: Path | None) -> "BotModules":
    return BotModules(path, source, root)


class BotModules(UserModules):
    """A bot's modules, which are active whenever one of its agents is called, copied or pickled."""

    def __init__(self, path: Path, source: bytes, root: Path | None) -> None:
        super().__init__(path, source, root)
        self.folder: BotFolder | None = None  # the copy at `root` lasts as long as this is held
        for module in list(self._modules.values()):
            for kind in list(vars(module).values()):
                if isinstance(kind, type) and issubclass(kind, Agent):
                    self._adopt(kind)

    def _adopt(self, kind: Any) -> None:
        if kind.__module__ not in self._modules or "_bot_modules" in vars(kind):
            return
        kind._bot_modules = self
        for name in _CALLS:
            if isinstance(vars(kind).get(name), FunctionType):
                setattr(kind, name, self._activating(vars(kind)[name]))
        if kind.__reduce_ex__ is object.__reduce_ex__:
            kind.__reduce_ex__ = _reduce
        if not hasattr(kind, "__deepcopy__"):
            kind.__deepcopy__ = _deep_copy

    def _activating(self, method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def call(*arguments: Any, **keywords: Any) -> Any:
            with self.active():
                return method(*arguments, **keywords)

        return call


def _reduce(agent: Any, protocol: int) -> Any:
    bot = agent._bot_modules
    if bot.is_active:
        return object.__reduce_ex__(agent, protocol)
    with bot.active():
        return _unpickle, (bot.file, bot.source, cloudpickle.dumps(agent), bot.folder)


def _unpickle(path: Path, source: bytes, pickled: bytes, folder: BotFolder | None) -> Any:
    with _modules_of(path, source, folder).active():
        return pickle.loads(pickled)


def _deep_copy(agent: Any, memo: dict[int, Any]) -> Any:
    with agent._bot_modules.active():
        return copy._reconstruct(agent, memo, *agent.__reduce_ex__(4))  # type: ignore[attr-defined]
