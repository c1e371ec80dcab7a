"""`BotProcess`: a command under a supervisor, which answers each request with one line of JSON."""

import contextlib
import importlib.util
import json
import os
import queue
import secrets
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from future_energy_env.bots import diagnosis, supervisor
from future_energy_env.bots.limits import Clock, Fault, Limits, Traces
from future_energy_env.bots.memory import MemoryWatch
from future_energy_env.io.files import MEGABYTE

LONGEST_LINE = MEGABYTE
MAX_OUTPUT = 32 * 1024  # bytes of log kept of one game
_HALF = MAX_OUTPUT // 2
_CHUNK = 64 * 1024
_EXIT_SECONDS = 0.5
_QUICK_SECONDS = 0.002
_WINDOWS_CRASHES = 0xC000_0000  # exit codes from here on are errors, and known by their hex digits
# On Windows, Python would otherwise read and write a pipe in the local code page.
_SAME_EVERYWHERE = {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "PYTHONIOENCODING": "utf-8"}


class Output:
    """A pipe for a bot's log. It is always read, so it never blocks; the two ends are kept."""

    def __init__(self) -> None:
        reader, self.pipe = os.pipe()
        # A marker that we write to the pipe: once it arrives, all earlier output has been read.
        self._mark = secrets.token_bytes(16)
        self._parts: queue.SimpleQueue[tuple[bytes, int]] = queue.SimpleQueue()
        self._kept, self._cut = b"", 0
        threading.Thread(target=self._read, args=[reader], daemon=True).start()

    def _read(self, reader: int) -> None:
        kept, cut = b"", 0
        while chunk := os.read(reader, _CHUNK):
            kept += chunk
            while self._mark in kept:
                part, _, kept = kept.partition(self._mark)
                self._parts.put((part, cut))
                cut = 0
            kept, cut = _shortened(kept, cut, spare=len(self._mark))
        os.close(reader)

    def peek(self) -> bytes:
        """What has been printed since the last `take`."""
        os.write(self.pipe, self._mark)
        part, cut = self._parts.get()
        self._kept, self._cut = _shortened(self._kept + part, self._cut + cut)
        notice = f"\n[{self._cut:,} bytes are cut here]\n".encode() if self._cut else b""
        return self._kept[:_HALF] + notice + self._kept[_HALF:]

    def take(self) -> bytes:
        printed, self._kept, self._cut = self.peek(), b"", 0
        return printed

    def close(self) -> None:
        os.close(self.pipe)


def _shortened(kept: bytes, cut: int, spare: int = 0) -> tuple[bytes, int]:
    excess = max(0, len(kept) - MAX_OUTPUT - spare)
    return kept[:_HALF] + kept[_HALF + excess :], cut + excess


def _supervised(command: Sequence[str], folder: Path | None) -> list[str]:
    spec = importlib.util.find_spec("psutil")
    assert spec and spec.origin
    arguments = [os.getpid(), Path(spec.origin).parents[1], folder or ".", *command]
    # A virtual environment's python.exe only starts the real one, which is the one to end.
    python = getattr(sys, "_base_executable", "") if sys.platform == "win32" else sys.executable
    return [python, "-I", "-S", supervisor.__file__, *map(str, arguments)]


def parse_line(line: bytes) -> dict[str, Any]:
    """Raises `Fault` unless it is a JSON object."""
    if len(line) > LONGEST_LINE:
        raise Fault("protocol", f"sent a line over the limit of {LONGEST_LINE // MEGABYTE} MB")
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(reply := json.loads(line), dict):
            return reply
    raise Fault(
        "protocol",
        f"sent a line that is not a JSON object: {line.decode(errors='replace').strip()!r:.80}"
        f"; {diagnosis.why_not_json(line)}",
    )


class BotProcess:
    """A thread reads and writes its pipes, so that every wait for the process has a time limit."""

    def __init__(
        self,
        command: Sequence[str],
        folder: Path | None,
        limits: Limits,
        variables: Mapping[str, str] = {},
        *,
        builds: bool = False,
        speaks_protocol: bool = False,
        shows_log: bool = False,
        inherits: bool = True,
    ) -> None:
        """With `shows_log`, what it prints goes to our standard error, and is not kept.

        It `inherits` our environment variables, unless it is in a sandbox.
        """
        if sandbox := limits.sandbox:
            command, environment = sandbox.around(command, folder, builds), sandbox.variables()
        else:
            environment = {**(os.environ if inherits else {}), **supervisor.one_thread_variables()}
        self._limits, self._folder, self._owner = limits, folder, os.getpid()
        self._speaks_protocol = speaks_protocol  # its author wrote the loop that reads and answers
        self._output, self._shows_log = Output(), shows_log
        self._popen = subprocess.Popen(
            _supervised(command, folder),
            stdin=subprocess.DEVNULL if builds else subprocess.PIPE,
            stdout=self._output.pipe if builds else subprocess.PIPE,
            stderr=None if shows_log else self._output.pipe,
            env={**environment, **_SAME_EVERYWHERE, **variables},
            # Each keeps Ctrl-C from the bot, which would forfeit; the second is for Windows.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self.memory = MemoryWatch(self._popen.pid, limits.memory, self._popen.terminate)
        self.memory.begin()
        self._requests: queue.SimpleQueue[tuple[bytes, bool]] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._answers = 0  # the first is to `start`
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
            line = self.exchange(request, clock := Clock(seconds, doing))
            self.measure_memory(clock)
            return parse_line(line)
        except BaseException:
            self.stop()
            raise

    def exchange(self, request: bytes, clock: Clock) -> bytes:
        """Send the request, and return the next line, or the next part of one that is too long.

        After a `Fault`, the caller must `stop` the process.
        """
        self._requests.put((request, False))
        left = max(0.0, clock.seconds - clock.used)
        try:
            line = self._replies.get(timeout=min(left, threading.TIMEOUT_MAX))
        except queue.Empty:
            line = None
        # If most of its time went on queries, it was not simply stuck waiting for input.
        was_silent = line is None and left > clock.seconds / 2
        is_idle = was_silent and self._speaks_protocol and self.memory.is_idle()
        if not line:
            self.measure_memory(clock)
        if line is None:
            hint = diagnosis.IDLE if self._answers > 1 else diagnosis.NEVER_ANSWERED
            raise clock.timeout(hint if is_idle else "")
        if not line:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._popen.wait(1)
            raise self.exit_fault(self._exit_code())
        self._answers += 1
        return line

    def measure_memory(self, clock: Clock) -> None:
        """Raise `Fault` if it has used too much memory on the way to its answer."""
        # A very quick move is left to the watching thread: a sample would cost more than the move.
        if self._limits.memory and clock.used > _QUICK_SECONDS:
            self.memory.sample(search=clock.doing != "a move")
        self._check_memory()

    def note(self, text: str) -> None:
        """Add a line of ours to its log."""
        os.write(2 if self._shows_log else self._output.pipe, f"[{text}]\n".encode())

    def _check_memory(self) -> None:
        if self.memory.is_exceeded:
            raise Fault("memory", f"used more than {self._limits.memory:,} MB of memory")

    def exit_fault(self, code: object) -> Fault:
        if isinstance(code, int) and code < 0:
            told = f"its process was ended by signal {-code}"
        elif isinstance(code, int) and code >= _WINDOWS_CRASHES:
            told = f"its process was ended by Windows' error 0x{code:08X}"
        else:
            told = "it closed its pipe" if code is None else f"its process ended with code {code}"
        told += diagnosis.ENDED_EARLY if code == 0 and self._speaks_protocol else ""
        told += diagnosis.last_words(self._without_folder(self._output.peek()))
        return Fault("exit", told + (diagnosis.sandbox_hint(told) if self._limits.sandbox else ""))

    def _exit_code(self) -> int | None:
        """Negative for a signal, which bubblewrap reports as a shell does: 128 more."""
        code = self._popen.returncode
        return 128 - code if self._limits.sandbox and code and 128 < code < 160 else code

    def last_descendant(self) -> int:
        """The id of the command's own process, below the supervisor and bubblewrap."""
        import psutil

        return int(psutil.Process(self._popen.pid).children(recursive=True)[-1].pid)

    def wait(self, seconds: float) -> None:
        """For a build. Raises `Fault` unless it succeeds."""
        try:
            code = self._popen.wait(seconds)
        except subprocess.TimeoutExpired:
            raise Fault("timeout", f"it took more than {seconds:g} s") from None
        self._check_memory()
        if code:
            raise self.exit_fault(self._exit_code())

    def send_last(self, request: bytes) -> None:
        """Send a last request, close its input, and give it a moment to end by itself."""
        if self.is_running:
            self._requests.put((request, True))
            with contextlib.suppress(queue.Empty):
                self._replies.get(timeout=_EXIT_SECONDS)

    @property
    def is_running(self) -> bool:
        return self._popen.poll() is None

    def traces(self) -> Traces:
        """Its log since the last call, and its peak memory."""
        return Traces(self._without_folder(self._output.take()), self.memory.peak)

    def _without_folder(self, printed: bytes) -> bytes:
        """The copy's path means nothing to the bot's author, and differs from run to run."""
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
        if sys.platform == "win32":  # they end a moment later, and until then lock their files
            self.memory.wait_until_all_end()

    def close(self) -> Traces:
        if self.is_closed or os.getpid() != self._owner:  # a forked child must not end it
            return Traces()
        self.is_closed = True
        self.stop()
        self._requests.put((b"", True))
        with contextlib.closing(self._output):
            return self.traces()
