"""The project's one lock between processes. A killed holder never blocks the others for good.

It is the operating system's file lock. Some cluster file systems have none. There it is a
lease: a marker file that its holder keeps renewing, and that others take over once it lapses.
"""

import contextlib
import errno
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock

from future_energy_env.io.errors import DataError

LEASE_SECONDS = 20.0
NO_SYSTEM_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


class InUseError(DataError):
    """Another process holds the lock."""


@contextlib.contextmanager
def waiting_lock(lock_file: Path) -> Iterator[None]:
    """Hold the lock for the block, after waiting for any live holder. May raise OSError."""
    with _acquired(lock_file, wait=True):
        yield


@contextlib.contextmanager
def exclusive_use(target: Path, lock_file: Path, refusal: str) -> Iterator[Callable[[], None]]:
    """Hold the lock for the block, or raise InUseError with the target's name and `refusal`.

    Gives a function to call before each write. It raises the same error if the lease was taken
    over meanwhile, as happens to a job that was suspended for longer than a lease lasts.
    """
    in_use = InUseError(f"{target}: {refusal}")
    with contextlib.ExitStack() as stack:
        try:
            lock_file.parent.mkdir(parents=True, exist_ok=True)
            is_held = stack.enter_context(_acquired(lock_file, wait=False))
        except filelock.Timeout:
            raise in_use from None
        except OSError as error:
            raise DataError(f"{target}: cannot be written: {error.strerror}") from None

        def check_held() -> None:
            if not is_held():
                raise in_use

        yield check_held


def system_lock(lock_file: Path, wait: bool) -> filelock.BaseFileLock:
    """The operating system's lock alone. Where there is none, acquiring it raises OSError.

    filelock's own fallback is off: the marker that it leaves blocks other machines for ever.
    """
    return filelock.FileLock(lock_file, blocking=wait, fallback_to_soft=False, thread_local=False)


@contextlib.contextmanager
def _acquired(lock_file: Path, wait: bool) -> Iterator[Callable[[], bool]]:
    """Hold the system's lock or else a lease. Gives a test of whether it is still ours."""
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(system_lock(lock_file, wait))
        except OSError as error:
            if error.errno not in NO_SYSTEM_LOCKS:
                raise
            is_held = stack.enter_context(_leased(Path(f"{lock_file}.lease"), wait))
        else:
            is_held = lambda: True  # noqa: E731
        yield is_held


@contextlib.contextmanager
def _leased(marker: Path, wait: bool) -> Iterator[Callable[[], bool]]:
    # Even to refuse, we must watch the marker for long enough to see whether it is renewed.
    timeout = -1 if wait else 1.5 * LEASE_SECONDS
    with filelock.SoftFileLease(
        marker, lease_duration=LEASE_SECONDS, timeout=timeout, thread_local=False
    ):
        ours = marker.read_bytes()  # holds a random token

        def is_held() -> bool:
            with contextlib.suppress(FileNotFoundError):
                return marker.read_bytes() == ours
            return False

        yield is_held
