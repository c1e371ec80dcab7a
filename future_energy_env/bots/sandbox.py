"""The bubblewrap command that shows a bot its own folder, the system's programs, and no more."""

import functools
import importlib.util
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from future_energy_env.bots.bot_files import OUR_PACKAGES, libraries
from future_energy_env.bots.processes import one_thread_variables
from future_energy_env.compiled.jit.cache import CACHE_VARIABLE, cache_root
from future_energy_env.io.errors import MissingExtraError, OptionError
from future_energy_env.io.files import MEGABYTE

SHOWN_CACHE = Path("/compiled")
_SCRATCH = 256 * MEGABYTE  # in each of the folders that a bot may write to
_SYSTEM = ("usr", "bin", "sbin", "lib", "lib32", "lib64")
# What compilers and runtimes need of /etc, which also holds the machine's secrets.
_SETTINGS = ("alternatives", "ld.so.*", "localtime", "java-*", "mono", "R")
_PYTHON = ("bin", "lib", "lib64", "pyvenv.cfg")


@dataclass(frozen=True)
class Sandbox:
    """`hidden` paths are covered up even where they lie inside a folder that is shown."""

    hidden: tuple[Path, ...] = ()

    @classmethod
    def hiding(cls, paths: Iterable[Path]) -> "Sandbox":
        return cls(tuple({path.expanduser().resolve(): None for path in (Path(), *paths)}))

    def check(self) -> None:
        """Raise an `InputError` unless it works on this machine."""
        command = self.around([sys.executable, "-S", "-c", ""], None)
        trial = subprocess.run(command, env=self.variables(), capture_output=True, check=False)
        if trial.returncode:
            raise OptionError(
                "--sandbox: bubblewrap does not work here, where it may be denied user namespaces. "
                f"It says: {trial.stderr.decode(errors='replace').strip():.300}"
            )

    def variables(self) -> dict[str, str]:
        """The whole environment: the organiser's own may hold secrets."""
        programs = [str(Path(sys.executable).parent), "/usr/local/bin", "/usr/bin", "/bin"]
        places = {"PATH": os.pathsep.join(programs), "HOME": "/tmp", CACHE_VARIABLE: "/tmp/.cache"}
        return {**places, "LANG": "C.UTF-8", **one_thread_variables()}

    def around(
        self, command: Sequence[str], folder: Path | None, builds: bool = False
    ) -> list[str]:
        program, usage = _bubblewrap()
        words = [program, "--unshare-all", "--unshare-user", "--die-with-parent", "--new-session"]
        words += ["--cap-drop", "ALL", "--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"]
        words += ["--disable-userns"] if "--disable-userns" in usage else []
        for scratch in ("/tmp", "/dev/shm"):
            words += [*(["--size", str(_SCRATCH)] if "--size" in usage else []), "--tmpfs", scratch]
        mounts, covers = _mounts(self.hidden)
        words += [*mounts, "--ro-bind-try", str(cache_root()), str(SHOWN_CACHE)]
        if folder:
            words += ["--bind" if builds else "--ro-bind", str(folder), str(folder)]
        for cover in (*covers, "/dev", "/"):
            words += ["--remount-ro", cover]
        return [*words, "--chdir", str(folder or "/tmp"), "--", *command]


@functools.cache
def _bubblewrap() -> tuple[str, str]:
    """The program, and the flags that its version knows."""
    if sys.platform != "linux" or not (program := shutil.which("bwrap")):
        raise MissingExtraError(
            "--sandbox needs Linux and bubblewrap. On Debian or Ubuntu, run: "
            "sudo apt-get install bubblewrap"
        )
    usage = subprocess.run([program, "--help"], capture_output=True, text=True, check=False)
    return program, usage.stdout


def _shown() -> list[Path]:
    paths = [Path("/", name) for name in _SYSTEM]
    paths += [path for pattern in _SETTINGS for path in Path("/etc").glob(pattern)]
    paths += [Path(prefix, name) for prefix in (sys.prefix, sys.base_prefix) for name in _PYTHON]
    paths += map(Path, libraries())
    for spec in filter(None, map(importlib.util.find_spec, OUR_PACKAGES)):
        paths += map(Path, spec.submodule_search_locations or ())
    return [path for path in dict.fromkeys(paths) if path.exists()]


@functools.lru_cache(maxsize=1)
def _mounts(hidden: tuple[Path, ...]) -> tuple[list[str], list[str]]:
    """Bubblewrap's words for what is shown and what is covered, and the folders that cover."""
    shown = _shown()
    # A shown folder may be reached by a link, as /lib is, and is then a second way in.
    concealed = [
        tree / path.relative_to(real)
        for tree, real in ((tree, tree.resolve()) for tree in shown)
        for path in hidden
        if path != real and path.is_relative_to(real) and path.exists()
    ]
    is_shown = {**dict.fromkeys(concealed, False), **dict.fromkeys(shown, True)}
    words, covers = [], []
    for path in sorted(is_shown):
        if is_shown[path] == next((is_shown[up] for up in path.parents if up in is_shown), False):
            continue
        if is_shown[path] or not path.is_dir():
            words += ["--ro-bind", str(path) if is_shown[path] else os.devnull, str(path)]
        else:
            words += ["--tmpfs", str(path)]
            covers.append(str(path))
    return words, covers


def borrow_compiled(game_id: str) -> None:
    """Inside a sandbox: the compile cache is used only where it can be written, so link to it."""
    for folder in (*SHOWN_CACHE.glob(f"{game_id}*"), *SHOWN_CACHE.glob("network*")):
        unlocked = shutil.ignore_patterns("*.lock")
        shutil.copytree(folder, cache_root() / folder.name, False, unlocked, os.symlink)
