"""Cleaning up when a scheduler, `kill` or a closed terminal asks the process to end."""

import contextlib
import os
import signal
import threading
from collections.abc import Iterator

_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class _Terminated(BaseException):
    """Not a SystemExit, which would be mistaken for a bot calling `sys.exit`."""


@contextlib.contextmanager
def cleanup_on_signal() -> Iterator[None]:
    """On SIGTERM or SIGHUP, unwind the block as an exception would, then die of that signal.

    A second signal ends the process at once. A program's own handlers stay as they are.
    """
    is_main = threading.current_thread() is threading.main_thread()
    ours = [n for n in _SIGNALS if is_main and signal.getsignal(n) is signal.SIG_DFL]
    process, received = os.getpid(), []

    def restore() -> None:
        for number in ours:
            if signal.getsignal(number) is unwind:
                signal.signal(number, signal.SIG_DFL)

    def unwind(number: int, frame: object) -> None:
        restore()
        if os.getpid() != process:  # a forked child must not clean up its parent's files
            signal.raise_signal(number)
        received.append(number)
        raise _Terminated

    try:
        for number in ours:
            signal.signal(number, unwind)
        yield
    finally:
        restore()
        if received:
            signal.raise_signal(received[0])
            raise SystemExit(128 + received[0])  # a container's PID 1 survives the signal
