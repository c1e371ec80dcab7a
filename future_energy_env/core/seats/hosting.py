"""`HostedBot`: somebody's bot in a process of its own. It guards against accidents, not attacks."""

import contextlib
import json
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Callable
from typing import IO, Any

from future_energy_env.core.input.files import MEGABYTE
from future_energy_env.core.play.game import Game
from future_energy_env.core.play.view import View
from future_energy_env.core.seats.agent import Agent
from future_energy_env.core.seats.names import printable
from future_energy_env.core.seats.processes import one_thread_variables

MAX_OUTPUT = MEGABYTE  # in one game
_HOST = f"{__package__}.host"
_LONGEST_REPLY = 64 * 1024
_POLL_SECONDS = 0.05


class Fault(Exception):  # it never reaches the user
    """The bot forfeits. The kind is "crash", "timeout", "exit", "flood" or "illegal"."""

    def __init__(self, kind: str, message: str) -> None:
        self.kind, self.message = printable(kind, 20), printable(message, 300)
        super().__init__(self.message)


class _Process:
    """The host, and a thread that talks to it, so that no wait for it is without a limit."""

    def __init__(self, folder: str | None) -> None:
        self.output = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115 (`kill` closes it)
        variables = {"PYTHONHASHSEED": "0", "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
        # Importing pyarrow would start a thread, and the bot could then not be forked.
        variables["JE_ARROW_MALLOC_CONF"] = "background_thread:false"
        self.popen = subprocess.Popen(
            [sys.executable, "-P", "-m", _HOST, str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.output,
            cwd=folder,
            env={**os.environ, **one_thread_variables(), **variables},
            start_new_session=True,
        )
        self.requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self.replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        pipes = (self.popen.stdin, self.popen.stdout)
        threading.Thread(target=self._talk, args=pipes, daemon=True).start()

    def _talk(self, writer: IO[bytes], reader: IO[bytes]) -> None:
        with contextlib.suppress(OSError), reader, writer:
            while (request := self.requests.get()) is not None:
                writer.write(request)
                writer.flush()
                self.replies.put(reader.readline(_LONGEST_REPLY))
        self.replies.put(b"")

    def flooded(self) -> bool:
        return os.fstat(self.output.fileno()).st_size > MAX_OUTPUT

    def last_words(self) -> str:
        self.output.seek(max(0, os.fstat(self.output.fileno()).st_size - 200))
        lines = (self.output.read(200) or b"").decode(errors="replace").strip().splitlines()
        return f"; it last printed: {lines[-1]}" if lines else ""

    def kill(self) -> None:
        with contextlib.suppress(OSError):
            if hasattr(os, "killpg"):
                os.killpg(self.popen.pid, signal.SIGKILL)
            self.popen.kill()
        self.popen.wait()
        self.requests.put(None)
        self.output.close()


class HostedBot:
    """Plays one seat at a time. Each method but `finish` and `close` may raise `Fault`."""

    def __init__(
        self,
        name: str,
        make: Callable[[], Agent],
        move_time: float,
        start_time: float,
        folder: str | None = None,
    ) -> None:
        self._name, self._make = name, make
        self._move_time, self._start_time = move_time, start_time
        self._folder = folder
        self._process: _Process | None = None
        self._game: Game | None = None
        self._playing = self._is_spent = False

    def load(self, game: Game) -> None:
        if self._process is None:
            self._process = _Process(self._folder)
            try:
                self._ask(("load", self._make), self._start_time, "loading")
            except Fault:
                self.close()
                raise
        if game is not self._game:
            self._ask(("rules", game), self._start_time, "loading")
            self._game = game

    def start(self, game: Game, player: int, seed: int) -> None:
        self.load(game)
        self._playing = True
        self._is_spent = False
        self._ask(("start", player, seed), self._start_time, "starting a game")

    def act(self, view: View) -> tuple[int, float]:
        """The bot's answer, which may be illegal, and the seconds that it took."""
        request = ("act", view.redrawn.tobytes(), list(map(tuple, view._events)))
        began = time.perf_counter()
        action = self._ask(request, self._move_time, "a move").get("action")
        if type(action) is not int or not 0 <= action < view.game.num_actions:
            self.close()
            raise Fault("illegal", f"sent {action!r:.60}, not an action")
        return action, time.perf_counter() - began

    def finish(self) -> None:
        if self._playing:
            try:
                self._ask(("end",), self._start_time, "ending a game")
            except Fault:
                self.close()
        if self._is_spent:
            self.close()
            warnings.warn(
                f"{self._name} cannot be forked here, as when it starts threads while loading. So "
                "that it remembers no deal, it is loaded again for every game, which is slower.",
                stacklevel=1,
            )
        if self._process is not None:
            self._process.output.truncate(0)

    def close(self) -> None:
        if self._process is not None:
            self._process.kill()
        self._process, self._game, self._playing = None, None, False

    def _ask(self, request: tuple[Any, ...], limit: float, doing: str) -> dict[str, Any]:
        process = self._process
        assert process is not None
        try:
            reply = self._await_reply(process, request, limit, doing)
        except BaseException:
            self.close()  # its next reply would answer the wrong request
            raise
        if "ended" in reply:
            self._playing, self._is_spent = False, bool(reply.get("spent"))
            if request[0] != "end":
                raise Fault("exit", _describe_exit(reply["ended"]) + process.last_words())
        if "fault" in reply:
            raise Fault(str(reply["fault"]), str(reply.get("message")))
        return reply

    def _await_reply(
        self, process: _Process, request: tuple[Any, ...], limit: float, doing: str
    ) -> dict[str, Any]:
        process.requests.put(pickle.dumps(request))
        deadline, line = time.perf_counter() + limit, None
        while line is None:
            left = deadline - time.perf_counter()
            with contextlib.suppress(queue.Empty):
                line = process.replies.get(timeout=min(max(left, 0), _POLL_SECONDS))
            if process.flooded():
                raise Fault("flood", f"printed more than {MAX_OUTPUT // MEGABYTE} MB in one game")
            if line is None and left <= 0:
                raise Fault("timeout", f"took more than {limit:g} s for {doing}")
        if not line:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.popen.wait(1)
            raise Fault("exit", _describe_exit(process.popen.returncode) + process.last_words())
        with contextlib.suppress(ValueError, RecursionError):
            if isinstance(reply := json.loads(line), dict):
                return reply
        raise Fault("illegal", "wrote something other than a move to the referee's pipe")


def _describe_exit(code: object) -> str:
    if isinstance(code, int) and code < 0:
        return f"its process was ended by signal {-code}"
    return "it closed its pipe" if code is None else f"its process ended with code {code}"
