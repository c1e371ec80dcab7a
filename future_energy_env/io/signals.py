"""Tidying up when a scheduler, `kill` or a closed terminal asks the process to end."""

import contextlib
import os
import signal
import threading
from collections.abc import Iterator

_REQUESTS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class _Ended(BaseException):
    """Not SystemExit, which would pass for the exit of a bot."""


@contextlib.contextmanager
def cleanup_on_signal() -> Iterator[None]:
    """On such a request the block is left as on an error, and then the signal takes its course.

    A second request ends the process at once. A program's own handlers stay as they are.
    """
    is_main = threading.current_thread() is threading.main_thread()
    ours = [n for n in _REQUESTS if is_main and signal.getsignal(n) is signal.SIG_DFL]
    process, received = os.getpid(), []

    def restore() -> None:
        for number in ours:
            if signal.getsignal(number) is leave:
                signal.signal(number, signal.SIG_DFL)

    def leave(number: int, frame: object) -> None:
        restore()
        if os.getpid() != process:  # a forked child must not tidy up its parent's files
            signal.raise_signal(number)
        received.append(number)
        raise _Ended

    try:
        for number in ours:
            signal.signal(number, leave)
        yield
    finally:
        restore()
        if received:
            signal.raise_signal(received[0])
            raise SystemExit(128 + received[0])  # a container's first process is spared
