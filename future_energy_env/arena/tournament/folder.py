"""A folder that is written again and again, in which only our own files are replaced or removed."""

import contextlib
from pathlib import Path

from future_energy_env.io.errors import DataError, OptionError
from future_energy_env.io.files import PathLike, write_text


def list_name(kind: str) -> str:
    return f".future-energy-{kind}"


class OwnFolder:
    """A hidden file lists what we wrote, so that a `.git` or a `CNAME` beside it stays."""

    def __init__(self, path: PathLike, kind: str) -> None:
        self.path = Path(path).expanduser()
        self._list = self.path / list_name(kind)
        self._wanted: dict[str, None] = {}
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self._list.touch()
            self._ours = set(self._list.read_text("utf-8", "replace").splitlines())
        except OSError as error:
            raise DataError(f"{path}: cannot be written: {error.strerror}") from None

    def claim(self, name: str) -> Path:
        """The path of a file that is to be written, or kept if it is there."""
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

    def remove_the_rest(self) -> None:
        root = self.path.resolve()
        for path in (root / name for name in self._ours - self._wanted.keys()):
            with contextlib.suppress(OSError):
                if root in path.resolve().parents:
                    path.unlink()
                    path.parent.rmdir()  # if that was its last
        write_text(self._list, "".join(f"{name}\n" for name in self._wanted))
