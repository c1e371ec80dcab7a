"""`BotProcess`: a command under a warden, which answers each request with one line of JSON."""

import contextlib
import importlib.util
import json
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from future_energy_env.bots import warden
from future_energy_env.bots.limits import Fault, Limits, Traces
from future_energy_env.bots.memory import MemoryWatch
from future_energy_env.bots.output import Output, last_words
from future_energy_env.bots.processes import one_thread_variables

LONGEST_LINE = 64 * 1024
_PARTING_SECONDS = 0.5


def _under_warden(command: Sequence[str], folder: Path | None) -> list[str]:
    spec = importlib.util.find_spec("psutil")
    assert spec and spec.origin
    arguments = [os.getpid(), Path(spec.origin).parents[1], folder or ".", *command]
    return [sys.executable, "-I", "-S", warden.__file__, *map(str, arguments)]


class BotProcess:
    """A thread does the talking, so that no wait for the process is without a limit."""

    def __init__(
        self,
        command: Sequence[str],
        folder: Path | None,
        limits: Limits,
        variables: Mapping[str, str] = {},
        *,
        builds: bool = False,
        is_heard: bool = False,
    ) -> None:
        """With `is_heard`, what it prints goes to our standard error, and is not kept."""
        if sandbox := limits.sandbox:
            command, environment = sandbox.around(command, folder, builds), sandbox.variables()
        else:
            environment = {**os.environ, **one_thread_variables()}
        has_warden = os.name == "posix"
        self._limits, self._folder, self._owner = limits, folder, os.getpid()
        self._output = Output()
        self._popen = subprocess.Popen(
            _under_warden(command, folder) if has_warden else command,
            stdin=subprocess.DEVNULL if builds else subprocess.PIPE,
            stdout=self._output.pipe if builds else subprocess.PIPE,
            stderr=None if is_heard else self._output.pipe,
            cwd=None if has_warden else folder,
            env={**environment, "PYTHONHASHSEED": "0", **variables},
            start_new_session=True,
        )
        self.memory = MemoryWatch(self._popen.pid, limits.memory, self._popen.terminate)
        self.memory.begin()
        self._requests: queue.SimpleQueue[tuple[bytes, bool]] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.is_closed = False
        if not builds:
            pipes = (self._popen.stdin, self._popen.stdout)
            threading.Thread(target=self._talk, args=pipes, daemon=True).start()

    def _talk(self, writer: IO[bytes], reader: IO[bytes]) -> None:
        with contextlib.suppress(OSError), reader, writer:
            is_last = False
            while not is_last:
                request, is_last = self._requests.get()
                writer.write(request)
                writer.flush()
                if not is_last:
                    self._replies.put(reader.readline(LONGEST_LINE + 1))
            writer.close()
            reader.read(LONGEST_LINE)  # until it has ended
        self._replies.put(b"")

    def ask(self, request: bytes, seconds: float, doing: str) -> dict[str, Any]:
        """After a `Fault` the process is stopped: its next reply would answer the wrong request."""
        try:
            return self._parsed(self._await_line(request, seconds, doing))
        except BaseException:
            self.stop()
            raise

    def _await_line(self, request: bytes, seconds: float, doing: str) -> bytes:
        self._requests.put((request, False))
        try:
            line = self._replies.get(timeout=min(seconds, threading.TIMEOUT_MAX))
        except queue.Empty:
            line = None
        if self._limits.memory:
            self.memory.sample(search=doing != "a move")
        self._check_memory()
        if line is None:
            raise Fault("timeout", f"took more than {seconds:g} s for {doing}")
        if not line:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._popen.wait(1)
            raise self.exit_fault(self._popen.returncode)
        return line

    def _parsed(self, line: bytes) -> dict[str, Any]:
        if len(line) > LONGEST_LINE:
            raise Fault("protocol", f"sent a line over the limit of {LONGEST_LINE // 1024} KB")
        with contextlib.suppress(ValueError, RecursionError):
            if isinstance(reply := json.loads(line), dict):
                return reply
        raise Fault(
            "protocol",
            f"sent a line that is not a JSON object: {line.decode(errors='replace').strip()!r:.80}"
            "; all else that it prints belongs on standard error",
        )

    def _check_memory(self) -> None:
        if self.memory.is_exceeded:
            raise Fault("memory", f"used more than {self._limits.memory:,} MB of memory")

    def exit_fault(self, code: object) -> Fault:
        if isinstance(code, int) and code < 0:
            told = f"its process was ended by signal {-code}"
        else:
            told = "it closed its pipe" if code is None else f"its process ended with code {code}"
        return Fault("exit", told + last_words(self._without_folder(self._output.peek())))

    def wait(self, seconds: float) -> None:
        """For a build. Raises `Fault` unless it succeeds."""
        try:
            code = self._popen.wait(seconds)
        except subprocess.TimeoutExpired:
            raise Fault("timeout", f"it took more than {seconds:g} s") from None
        self._check_memory()
        if code:
            raise self.exit_fault(code)

    def part(self, request: bytes) -> None:
        """Send a last request, close its input, and give it a moment to end by itself."""
        if self.is_running:
            self._requests.put((request, True))
            with contextlib.suppress(queue.Empty):
                self._replies.get(timeout=_PARTING_SECONDS)

    @property
    def is_running(self) -> bool:
        return self._popen.poll() is None

    def traces(self) -> Traces:
        """Since they were last taken."""
        return Traces(self._without_folder(self._output.take()), self.memory.peak)

    def _without_folder(self, printed: bytes) -> bytes:
        """The copy's place means nothing to the bot's author, and differs from run to run."""
        return (
            printed.replace(os.fsencode(self._folder / "_")[:-1], b"") if self._folder else printed
        )

    def stop(self) -> None:
        """End it and all that it has started. Its traces remain."""
        if self.is_running:
            self.memory.sample(search=True)
            self._popen.terminate()
            try:
                self._popen.wait(10)
            except subprocess.TimeoutExpired:
                self._popen.kill()
                self._popen.wait()
        self.memory.close()

    def close(self) -> Traces:
        if self.is_closed or os.getpid() != self._owner:  # a forked child must not end it
            return Traces()
        self.is_closed = True
        self.stop()
        self._requests.put((b"", True))
        with contextlib.closing(self._output):
            return self.traces()
