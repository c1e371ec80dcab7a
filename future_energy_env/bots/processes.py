"""Keeping child processes from outliving their parent or taking more than one core."""

import contextlib
import ctypes
import os
import signal
import sys

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_PR_SET_PDEATHSIG = 1


def one_thread_variables() -> dict[str, str]:
    return {name: os.environ.get(name, "1") for name in _THREAD_VARIABLES}


def die_with_parent(parent: int) -> None:
    """On Linux, end this process when its parent does, even by `kill -9`."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError, AttributeError):
            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
        if os.getppid() != parent:
            os._exit(1)
