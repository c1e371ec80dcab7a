"""The parent of a bot's first process, which makes sure that none of its processes is left over.

It ends them all when the first one ends, when it is told to, and when its own parent is gone, even
by `kill -9`. It is run as a script for each game, and so imports as little as it can.

Usage: supervisor.py PARENT LIBRARIES FOLDER COMMAND...
"""

import os
import signal
import sys
import time

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
# From Windows' headers.
_JOB_EXTENDED_LIMITS = 9
_JOB_KILL_ON_CLOSE = 0x2000
_JOB_NO_CRASH_DIALOG = 0x400
_SYNCHRONIZE = 0x10_0000
_LARGEST_FILE = 1 << 30
_WATCH_SECONDS = 0.2


def one_thread_variables() -> dict[str, str]:
    """Environment variables that keep a child process's numerical libraries to one core."""
    return {name: os.environ.get(name, "1") for name in _THREAD_VARIABLES}


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(option, value, 0, 0, 0)


def die_with_parent(parent: int) -> None:
    """End this process when its parent ends, even by `kill -9`."""
    if sys.platform == "linux":
        _prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))
        if os.getppid() != parent:
            os._exit(1)
    else:
        import threading

        _join_new_job()
        threading.Thread(target=_follow, args=[parent], daemon=True).start()


def _join_new_job() -> None:
    """On Windows, all that we start ends as soon as we end.

    A child cannot see to that itself: if we end while starting it, it stays suspended for ever.
    """
    if sys.platform != "win32":
        return
    import ctypes

    kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    kernel.CreateJobObjectW.restype = kernel.GetCurrentProcess.restype = ctypes.c_void_p
    job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
    limits = (ctypes.c_uint32 * 36)()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, with 64 bits
    limits[4] = _JOB_KILL_ON_CLOSE | _JOB_NO_CRASH_DIALOG
    if not (
        kernel.SetInformationJobObject(job, _JOB_EXTENDED_LIMITS, limits, ctypes.sizeof(limits))
        and kernel.AssignProcessToJobObject(job, ctypes.c_void_p(kernel.GetCurrentProcess()))
    ):
        raise ctypes.WinError(ctypes.get_last_error())


def _follow(parent: int) -> None:
    if sys.platform == "win32":
        import ctypes

        kernel = ctypes.WinDLL("kernel32")
        kernel.OpenProcess.restype = ctypes.c_void_p
        handle = kernel.OpenProcess(_SYNCHRONIZE, False, parent)
        kernel.WaitForSingleObject(ctypes.c_void_p(handle), -1)  # -1 is for ever
    else:
        while os.getppid() == parent:
            time.sleep(_WATCH_SECONDS)
    os._exit(1)


def adopt_orphans() -> None:
    """On Linux, a descendant that loses its parent becomes our child, so that we can find it."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def end_descendants() -> None:
    while True:
        try:
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        except ChildProcessError:
            return
        import contextlib

        import psutil

        descendants = psutil.Process().children(recursive=True)
        for process in descendants:
            with contextlib.suppress(psutil.Error):
                process.kill()
        with contextlib.suppress(ChildProcessError):
            os.waitpid(-1, 0 if descendants else os.WNOHANG)


def _exec(folder: str, command: list[str]) -> None:
    try:
        os.setsid()
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        os.chdir(folder)
        os.execvp(command[0], command)
    except (OSError, ValueError) as error:
        _report(command, error)
    finally:
        os._exit(127)


def _report(command: list[str], error: Exception) -> None:
    cause = getattr(error, "strerror", error)
    os.write(2, f"cannot start {command[0]!r}: {cause}\n".encode(errors="replace"))


def _supervise_on_windows(parent: int, folder: str, command: list[str]) -> None:
    import ctypes
    import shutil
    import subprocess

    die_with_parent(parent)
    try:
        program = shutil.which(command[0]) or command[0]  # Windows itself would miss a .bat or .cmd
        code = subprocess.call([program, *command[1:]], stdin=0, stdout=1, stderr=2, cwd=folder)
    except (OSError, ValueError) as error:
        _report(command, error)
        code = 127
    os._exit(ctypes.c_int32(code).value)


def _supervise(parent: int, folder: str, command: list[str]) -> None:
    import resource

    for kind, most in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_FSIZE, _LARGEST_FILE)):
        if not 0 <= resource.getrlimit(kind)[1] < most:
            resource.setrlimit(kind, (most, most))
    adopt_orphans()
    endings = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT)
    signal.pthread_sigmask(signal.SIG_BLOCK, endings)  # until they can be handled
    if (child := os.fork()) == 0:
        _exec(folder, command)

    def end_child(*_: object) -> None:
        for kill in (os.killpg, os.kill):
            try:  # noqa: SIM105 (contextlib is slow to import)
                kill(child, signal.SIGKILL)
            except OSError:
                pass

    def watch_parent(*_: object) -> None:
        if os.getppid() != parent:
            end_child()

    for ending in endings:
        signal.signal(ending, end_child)
    signal.signal(signal.SIGALRM, watch_parent)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    signal.setitimer(signal.ITIMER_REAL, _WATCH_SECONDS, _WATCH_SECONDS)
    while (ended := os.wait())[0] != child:
        pass
    signal.setitimer(signal.ITIMER_REAL, 0)
    for ending in endings:
        signal.signal(ending, signal.SIG_IGN)
    if sys.platform != "linux":
        end_child()  # its process group is all that can be found there
    end_descendants()
    if (code := os.waitstatus_to_exitcode(ended[1])) < 0:
        if -code != signal.SIGKILL:
            signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    os._exit(code)


def main() -> None:
    parent, libraries, folder, *command = sys.argv[1:]
    sys.path.append(libraries)
    supervise = _supervise_on_windows if sys.platform == "win32" else _supervise
    supervise(int(parent), folder, command)


if __name__ == "__main__":
    main()
