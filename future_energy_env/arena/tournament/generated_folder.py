"""The folder of a site, of feedback or of a check's games, and safe names for its files."""

import contextlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from future_energy_env.bots.fingerprints import digest
from future_energy_env.bots.unpacking import is_refused_by_windows
from future_energy_env.io.errors import DataError, OptionError
from future_energy_env.io.files import PathLike, write_text


def file_names(names: Iterable[str]) -> dict[str, str]:
    """For each name, a distinct one that is safe in a path and in a URL."""
    listed = list(names)
    counts, found = Counter(name.lower() for name in listed), {}
    for name in listed:
        plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        plain = "-".join(re.findall(r"\w+", plain))[:40] or "entrant"
        plain = "_" * is_refused_by_windows(plain) + plain
        is_own = plain == name and counts[name.lower()] == 1
        found[name] = plain if is_own else f"{plain}.{digest(name.encode())[:8]}"
    return found


def file_list_name(kind: str) -> str:
    return f".future-energy-{kind}"


class GeneratedFolder:
    """A folder that is written again and again, in which only our own files are replaced.

    A hidden file lists them, so that a `.git` or a `CNAME` beside them stays.
    """

    def __init__(self, path: PathLike, kind: str) -> None:
        self.path = Path(path).expanduser()
        self._list = self.path / file_list_name(kind)
        self._wanted: dict[str, None] = {}
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self._list.touch()
            self._ours = set(self._list.read_text("utf-8", "replace").splitlines())
        except OSError as error:
            raise DataError(f"{path}: cannot be written: {error.strerror}") from None

    def file(self, name: str) -> Path:
        """The path of a file that this writing makes or keeps. Refuses somebody else's file."""
        if name not in self._ours:
            if (self.path / name).exists():
                raise OptionError(f"{self.path / name} exists, and is not ours to replace")
            try:
                with self._list.open("a", encoding="utf-8") as listed:
                    print(name, file=listed)
            except OSError as error:
                raise DataError(f"{self.path}: cannot be written: {error.strerror}") from None
            self._ours.add(name)
        self._wanted[name] = None
        return self.path / name

    def remove_stale_files(self) -> None:
        """Remove our files that `file` was not asked for this time."""
        root = self.path.resolve()
        for path in (root / name for name in self._ours - self._wanted.keys()):
            with contextlib.suppress(OSError):
                if root in path.resolve().parents:
                    path.unlink()
                    path.parent.rmdir()  # succeeds only if it is now empty
        write_text(self._list, "".join(f"{name}\n" for name in self._wanted))
