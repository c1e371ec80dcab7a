"""Locks on files, none of which outlives its process."""

import contextlib
import errno
from collections.abc import Iterator
from pathlib import Path

import filelock

from future_energy_env.io.errors import DataError

LEASE_SECONDS = 20.0
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


def system_lock(path: Path, wait: bool) -> filelock.BaseFileLock:
    """The system frees it when its holder dies. Where there is none, acquiring raises OSError.

    filelock would use a marker there, and one that another machine has left blocks for ever.
    """
    return filelock.FileLock(path, blocking=wait, fallback_to_soft=False, thread_local=False)


@contextlib.contextmanager
def sole_use(what: Path, lock: Path, taken: str) -> Iterator[None]:
    """Hold the lock for the block. If another process has it, refuse `what` with `taken`."""
    with contextlib.ExitStack() as held:
        try:
            lock.parent.mkdir(parents=True, exist_ok=True)
            try:
                held.enter_context(system_lock(lock, wait=False))
            except OSError as error:
                if error.errno not in _NO_LOCKS:
                    raise
                held.enter_context(_lease(lock.with_name(f"{lock.name}.lease")))
        except filelock.Timeout:
            raise DataError(f"{what}: {taken}") from None
        except OSError as error:
            raise DataError(f"{what}: cannot be written: {error.strerror}") from None
        yield


def _lease(path: Path) -> filelock.BaseFileLock:
    """A marker that lapses unless its holder renews it. We wait long enough to see which."""
    return filelock.SoftFileLease(
        path, lease_duration=LEASE_SECONDS, timeout=1.5 * LEASE_SECONDS, thread_local=False
    )
