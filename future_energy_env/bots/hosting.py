"""Bots that are Python classes, each played in a host: a process that has this package loaded."""

import contextlib
import os
import pickle
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from future_energy_env.bots.limits import Fault, Limits, Traces
from future_energy_env.bots.process import BotProcess
from future_energy_env.core.agent import Agent
from future_energy_env.core.game import Game
from future_energy_env.core.state import State
from future_energy_env.core.view import View

MOST_HOSTS = 8  # for each worker, however many entrants there are
_HOST = f"{__package__}.host"


class Recipe(NamedTuple):
    name: str
    make: Callable[[], Agent]
    folder: Path | None  # to run in


class HostedBot:
    """A host, and the `recipe` that it is to play. It loads one bot after another."""

    def __init__(self, limits: Limits) -> None:
        self.recipe: Recipe | None = None
        self.is_taken = False
        self.load_seconds = 0.0
        self._limits = limits
        self._process: BotProcess | None = None
        self._game: Game | None = None
        self._loaded: Recipe | None = None
        self._ours: list[int] = []  # processes that only wait while a game is played
        self._forks = self._playing = False

    def load(self, game: Game) -> None:
        recipe, limits = self.recipe, self._limits
        assert recipe is not None
        if self._loaded and (self._loaded is not recipe or game is not self._game):
            self._unload()
        if self._process is None:
            variables = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
            # Importing pyarrow would start a thread, and the bot could then not be forked.
            variables["JE_ARROW_MALLOC_CONF"] = "background_thread:false"
            command = [sys.executable, "-P", "-m", _HOST, *["--sandboxed"] * bool(limits.sandbox)]
            folder = recipe.folder if limits.sandbox else None
            self._process = BotProcess(command, folder, limits, variables)
        if game is not self._game:
            self._ours = self._ask(("rules", game), limits.start_time, "loading")["waiting"]
            self._game = game
        if not self._loaded:
            self._process.memory.begin(self._ours[:1])
            began, self._loaded = time.perf_counter(), recipe
            reply = self._ask(("load", recipe.make, recipe.folder), limits.start_time, "loading")
            self.load_seconds = time.perf_counter() - began
            # In a sandbox, which serves one game, nothing is taken on the bot's word.
            self._forks = not limits.sandbox and reply["forks"]
            self._ours[1:] = [reply["process"]] if self._forks else []

    def start(self, game: Game, player: int, seed: int) -> None:
        self.load(game)
        assert self._process is not None
        if self._forks:
            self._process.memory.begin(self._ours)
        self._playing = True
        self._ask(("start", player, seed), self._limits.start_time, "starting a game")

    def act(self, view: View) -> tuple[int, float]:
        request = ("act", view.redrawn.tobytes(), list(map(tuple, view._events)))
        began = time.perf_counter()
        action = self._ask(request, self._limits.move_time, "a move").get("action")
        if type(action) is not int or not 0 <= action < view.game.num_actions:
            raise Fault("illegal", f"sent {action!r:.60}, not an action")
        return action, time.perf_counter() - began

    def finish(self, ended: State | None = None) -> Traces:
        self.is_taken = False
        if (process := self._process) is None:
            return Traces()
        if not process.is_running or not self._ours:
            return self.close()
        process.memory.sample(search=True)
        process.memory.pause()
        if self._playing and self._forks:
            self._end()
        elif self._loaded and not self._forks:
            self._unload(keep_traces=True)
            if self._playing and self.recipe:
                warnings.warn(
                    f"{self.recipe.name} cannot be forked, as it starts threads or processes while "
                    "loading. So that it remembers no deal, it is loaded again for every game.",
                    stacklevel=1,
                )
        self._playing = False
        return process.traces() if process.is_running else self.close()

    def _end(self) -> None:
        """End the innermost of the game and the loaded bot."""
        assert self._process is not None
        with contextlib.suppress(Fault):
            if "ended" not in self._ask(("end",), self._limits.start_time, "ending a game"):
                self._process.stop()

    def _unload(self, keep_traces: bool = False) -> None:
        assert self._process is not None
        self._end()
        self._loaded, self._forks = None, False
        if not keep_traces:
            _ = self._process.traces() if self._process.is_running else self.close()

    def close(self) -> Traces:
        process, self._process = self._process, None
        self._game, self._loaded, self._ours = None, None, []
        self._forks = self._playing = False
        return process.close() if process else Traces()

    def _ask(self, request: tuple[Any, ...], seconds: float, doing: str) -> dict[str, Any]:
        assert self._process is not None
        reply = self._process.ask(pickle.dumps(request), seconds, doing)
        if "ended" in reply and request[0] != "end":
            self._playing = False
            if not reply.get("still_loaded"):
                self._loaded, self._forks = None, False
            raise self._process.exit_fault(reply["ended"])
        if "fault" in reply:
            raise Fault(str(reply["fault"]), str(reply.get("message")))
        return reply


class Hosts:
    """A few hosts serve any number of bots, so that memory does not grow with the field."""

    def __init__(self, limits: Limits, most: int | None = None) -> None:
        self._limits, self._most = limits, most or MOST_HOSTS
        self._hosts: list[HostedBot] = []

    def take(self, recipe: Recipe) -> HostedBot:
        """It is free again once it has finished."""
        free = [host for host in self._hosts if not host.is_taken]
        if not (fitting := [host for host in free if host.recipe is recipe]):
            if not free or len(self._hosts) < self._most:
                self._hosts.append(HostedBot(self._limits))
                free = self._hosts[-1:]
            fitting = [min(free, key=lambda host: host.load_seconds)]
        fitting[0].recipe, fitting[0].is_taken = recipe, True
        return fitting[0]

    def close(self) -> None:
        for host in self._hosts:
            host.close()
