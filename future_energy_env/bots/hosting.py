"""Playing bots that are Python classes. This is the tournament's side of `host`."""

import contextlib
import os
import pickle
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from future_energy_env.bots.diagnosis import sandbox_hint
from future_energy_env.bots.limits import Fault, Limits, Traces
from future_energy_env.bots.process import BotProcess
from future_energy_env.bots.sandbox import package_folders
from future_energy_env.compiled.jit.cache import CACHE_VARIABLE, cache_root
from future_energy_env.core.agent import Agent
from future_energy_env.core.game import Game
from future_energy_env.core.state import State, View
from future_energy_env.io.installed import is_library_path

MOST_HOSTS = 8  # for each worker, however many entrants there are
_HOST = [sys.executable, "-P", "-m", f"{__package__}.host"]
_PRELOADED = ("random", "greedy", "mcts")  # by the fork server, rather than in every game
# It says when its sandbox is ready, and then only holds it open.
_PLACEHOLDER = ["sh", "-c", "echo {}; exec sleep 2147483647"]
_EXEC = [sys.executable, "-I", "-S", "-c", "import os, sys; os.execv(sys.argv[1], sys.argv[2:])"]


class Recipe(NamedTuple):
    """How a host loads one bot."""

    name: str
    make: Callable[[], Agent]
    folder: Path | None  # to run in
    file_log: Path | None  # where to list the files that it opens
    limits: Limits


def _host_variables(is_confined: bool) -> dict[str, str]:
    path = list(map(os.path.abspath, sys.path))
    if is_confined:
        path = [*(str(ours.parent) for ours in package_folders()), *filter(is_library_path, path)]
    variables = {"PYTHONPATH": os.pathsep.join(path)}
    # The fork server's home is the real /tmp, where anyone could leave a user site-packages.
    variables |= {"PYTHONNOUSERSITE": "1"} if is_confined else {}
    # Importing pyarrow would start a thread, and the bot could then not be forked.
    return variables | {"JE_ARROW_MALLOC_CONF": "background_thread:false"}


class _PythonBot:
    """The requests that every host answers."""

    _process: BotProcess | None = None
    _limits: Limits

    def act(self, view: View) -> tuple[int, float]:
        request = ("act", view.to_message())
        began = time.perf_counter()
        action = self._ask(request, self._limits.move_time, "a move").get("action")
        if type(action) is not int or not 0 <= action < view.game.num_actions:
            raise Fault("illegal", f"sent {action!r:.60}, not an action")
        return action, time.perf_counter() - began

    def _load(self, recipe: Recipe) -> dict[str, Any]:
        request = ("load", recipe.make, recipe.folder, recipe.file_log)
        return self._ask(request, self._limits.start_time, "loading")

    def _ask(self, request: tuple[Any, ...], seconds: float, doing: str) -> dict[str, Any]:
        assert self._process is not None
        reply = self._process.ask(pickle.dumps(request), seconds, doing)
        if "ended" in reply and request[0] != "end":
            self._note_end(reply)
            raise self._process.exit_fault(reply["ended"])
        if "fault" in reply:
            message = str(reply.get("message"))
            hint = sandbox_hint(message) if self._limits.sandbox else ""
            raise Fault(str(reply["fault"]), message + hint)
        return reply

    def _note_end(self, reply: dict[str, Any]) -> None:
        """The bot's process has ended unasked."""


class ForkServer:
    """A host outside the sandboxes, which forks into each. It serves all of a worker's games."""

    def __init__(self) -> None:
        self._process: BotProcess | None = None
        self._game: Game | None = None
        self.works = True  # until the system has refused it once

    def enter(self, sandbox: BotProcess, game: Game, limits: Limits) -> bool:
        """Put a host into this sandbox, in which only the placeholder runs. False if refused."""
        placeholder = sandbox.last_descendant()
        try:
            if self._process is None or not self._process.is_running:
                self._start(placeholder, limits)
            if game is not self._game:
                self.works = bool(self._ask(limits, "rules", game, _PRELOADED))
                self._game = game
            forked = self._ask(limits, "enter", placeholder) if self.works else None
        except Fault:
            forked = None
        if not forked:
            self.works = False
            self.close()
            return False
        sandbox.memory.add_root(forked)
        return True

    def _start(self, placeholder: int, limits: Limits) -> None:
        assert limits.sandbox is not None
        self.close()
        # A fork can reach its own executable as /proc/self/exe. So Python is started through the
        # sandbox's read-only mount of it, or a bot could change that file.
        python = f"/proc/{placeholder}/root{os.path.realpath(sys.executable)}"
        variables = {**limits.sandbox.variables(), **_host_variables(is_confined=True)}
        variables[CACHE_VARIABLE] = str(cache_root().absolute())
        command = [*_EXEC, python, *_HOST]
        self._process = BotProcess(command, Path("/"), Limits(), variables, inherits=False)

    def _ask(self, limits: Limits, *request: Any) -> Any:
        assert self._process is not None
        seconds = max(limits.start_time, Limits.start_time)  # no bot's clock runs yet
        return self._process.ask(pickle.dumps(request), seconds, "loading")["process"]

    def close(self) -> None:
        process, self._process, self._game = self._process, None, None
        if process:
            process.close()


class ConfinedBot(_PythonBot):
    """A Python class in a sandbox that lasts for one game, and in which it is loaded afresh."""

    def __init__(self, recipe: Recipe, server: ForkServer) -> None:
        self._recipe, self._limits, self._server = recipe, recipe.limits, server

    def load(self, game: Game) -> None:
        folder, limits = self._recipe.folder, self._limits
        if self._server.works:
            self._process = BotProcess(_PLACEHOLDER, folder, limits)
            self._process.ask(b"", limits.start_time, "loading")
        if not (self._process and self._server.enter(self._process, game, limits)):
            self.finish()
            variables = _host_variables(is_confined=True)
            self._process = BotProcess([*_HOST, "--sandboxed"], folder, limits, variables)
            self._ask(("rules", game, ()), limits.start_time, "loading")
        self._load(self._recipe)

    def start(self, game: Game, player: int, seed: int) -> None:
        self.load(game)
        self._ask(("start", player, seed), self._limits.start_time, "starting a game")

    def finish(self, ended: State | None = None) -> Traces:
        process, self._process = self._process, None
        return process.close() if process else Traces()


class HostedBot(_PythonBot):
    """A host without a sandbox, and the `recipe` that it plays. It loads one bot after another."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self._limits = recipe, recipe.limits
        self.is_taken = False
        self.load_seconds = 0.0
        self._game: Game | None = None
        self._loaded: Recipe | None = None
        self._host: int | None = None  # its process id, if it forks
        self._forks = False  # whether the loaded bot forks for each game
        self._playing = False

    def load(self, game: Game) -> None:
        recipe, limits = self.recipe, self.recipe.limits
        if self._loaded and (self._loaded is not recipe or game is not self._game):
            self._unload()
            self._take_traces()  # they belong to no game
        if limits != self._limits:
            self.close()
            self._limits = limits
        if self._process is None:
            self._process = BotProcess(_HOST, None, limits, _host_variables(is_confined=False))
        if game is not self._game:
            self._host = self._ask(("rules", game, ()), limits.start_time, "loading")["process"]
            self._game = game
        if not self._loaded:
            self._measure_afresh()
            began, self._loaded = time.perf_counter(), recipe
            self._forks = self._load(recipe)["forks"]
            self.load_seconds = time.perf_counter() - began

    def _measure_afresh(self) -> None:
        assert self._process is not None
        self._process.memory.begin([self._host] if self._host else [])

    def start(self, game: Game, player: int, seed: int) -> None:
        self.load(game)
        if self._forks:
            self._measure_afresh()
        self._playing = True
        self._ask(("start", player, seed), self._limits.start_time, "starting a game")

    def finish(self, ended: State | None = None) -> Traces:
        self.is_taken = False
        if (process := self._process) is None:
            return Traces()
        if not process.is_running or not self._host:
            return self.close()
        process.memory.sample(search=True)
        process.memory.pause()
        if self._playing and self._forks:
            self._end()
        elif self._loaded and not self._forks:
            self._unload()
            if self._playing:
                warnings.warn(
                    f"{self.recipe.name} cannot be forked, as it starts threads or processes while "
                    "loading. So that it remembers no deal, it is loaded again for every game.",
                    stacklevel=1,
                )
        self._playing = False
        return self._take_traces()

    def _take_traces(self) -> Traces:
        assert self._process is not None
        return self._process.traces() if self._process.is_running else self.close()

    def _end(self) -> None:
        """End the game's process if there is one, or else the loaded bot's."""
        assert self._process is not None
        with contextlib.suppress(Fault):
            if "ended" not in self._ask(("end",), self._limits.start_time, "ending a game"):
                self._process.stop()

    def _unload(self) -> None:
        self._end()
        self._loaded, self._forks = None, False

    def _note_end(self, reply: dict[str, Any]) -> None:
        self._playing = False
        if not reply.get("still_loaded"):
            self._loaded, self._forks = None, False

    def close(self) -> Traces:
        process, self._process = self._process, None
        self._game = self._loaded = self._host = None
        self._forks = self._playing = False
        return process.close() if process else Traces()


class Hosts:
    """A few hosts serve any number of bots, so that memory does not grow with the field."""

    def __init__(self, most: int | None = None) -> None:
        self._most = most or MOST_HOSTS
        self._hosts: list[HostedBot] = []
        self._server = ForkServer()

    def take(self, recipe: Recipe) -> HostedBot | ConfinedBot:
        """A bot for one seat. Its host is free again once it has finished."""
        if recipe.limits.sandbox:
            return ConfinedBot(recipe, self._server)
        free = [host for host in self._hosts if not host.is_taken]
        if not (fitting := [host for host in free if host.recipe is recipe]):
            if not free or len(self._hosts) < self._most:
                self._hosts.append(HostedBot(recipe))
                free = self._hosts[-1:]
            fitting = [min(free, key=lambda h: (h.recipe.limits != recipe.limits, h.load_seconds))]
        fitting[0].recipe, fitting[0].is_taken = recipe, True
        return fitting[0]

    def close(self) -> None:
        self._server.close()
        for host in self._hosts:
            host.close()
