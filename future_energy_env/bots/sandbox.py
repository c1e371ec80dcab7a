"""The bubblewrap sandbox, which shows a bot its own folder, the system's programs, and no more."""

import ctypes
import functools
import importlib.util
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from future_energy_env.bots.supervisor import one_thread_variables
from future_energy_env.compiled.jit.cache import CACHE_VARIABLE, cache_root
from future_energy_env.io.errors import MissingExtraError, OptionError
from future_energy_env.io.files import MEGABYTE
from future_energy_env.io.installed import OUR_PACKAGES, library_folders

CACHE_INSIDE = "/compiled"  # where a bot sees the compile cache, read-only
_SCRATCH = 256 * MEGABYTE  # in each of the folders that a bot may write to
_SYSTEM = ("usr", "bin", "sbin", "lib", "lib32", "lib64")
# What compilers and runtimes need of /etc, which also holds the machine's secrets.
_SETTINGS = ("alternatives", "ld.so.*", "localtime", "java-*", "mono", "R")
_PYTHON = ("bin", "lib", "lib64", "pyvenv.cfg")
_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_OR_GO_WITHOUT = (
    "To let bots that you trust have your files and your network instead, add --no-sandbox "
    "(sandbox=False)."
)

# From Linux's headers.
_NS_GET_USERNS = 0xB701
_PR_CAPBSET_DROP = 24
_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITY_VERSION_3 = 0x20080522


@dataclass(frozen=True)
class Sandbox:
    """`hidden` paths are covered up even where they lie inside a folder that is shown."""

    hidden: tuple[Path, ...] = ()

    @classmethod
    def hiding(cls, paths: Iterable[Path]) -> "Sandbox":
        return cls(tuple({path.expanduser().resolve(): None for path in (Path(), *paths)}))

    def check(self) -> None:
        """Raise an `InputError` that gives the remedy, unless it works on this machine."""
        command = self.around([sys.executable, "-S", "-c", ""], None)
        trial = subprocess.run(command, env=self.variables(), capture_output=True, check=False)
        if trial.returncode:
            said = trial.stderr.decode(errors="replace").strip()
            raise OptionError(
                f"bots run in a sandbox, but bubblewrap does not work here. It says: {said:.300}\n"
                f"{_remedy(command[0])}\n{_OR_GO_WITHOUT}"
            )

    def variables(self) -> dict[str, str]:
        """A bot's whole environment. It gets none of the organiser's, which may hold secrets."""
        programs = [str(Path(sys.executable).parent), "/usr/local/bin", "/usr/bin", "/bin"]
        places = {"PATH": os.pathsep.join(programs), "HOME": "/tmp", CACHE_VARIABLE: CACHE_INSIDE}
        return {**places, "LANG": "C.UTF-8", **one_thread_variables()}

    def around(
        self, command: Sequence[str], folder: Path | None, builds: bool = False
    ) -> list[str]:
        """The command that runs this one in a fresh sandbox. Only a build may write to `folder`."""
        program, usage = _bubblewrap()
        words = [program, "--unshare-all", "--unshare-user", "--die-with-parent", "--new-session"]
        words += ["--cap-drop", "ALL", "--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"]
        words += ["--disable-userns"] if "--disable-userns" in usage else []
        for scratch in ("/tmp", "/dev/shm"):
            words += [*(["--size", str(_SCRATCH)] if "--size" in usage else []), "--tmpfs", scratch]
        mounts, covers = self._mounts()
        words += [*mounts, "--ro-bind-try", str(cache_root()), CACHE_INSIDE]
        if folder:
            words += ["--bind" if builds else "--ro-bind", str(folder), str(folder)]
        for cover in (*covers, "/dev", "/"):
            words += ["--remount-ro", cover]
        return [*words, "--chdir", str(folder or "/tmp"), "--", *command]

    def __reduce__(self) -> tuple[object, ...]:
        return Sandbox, (self.hidden,)  # another machine works out its own layout

    @functools.cached_property
    def _layout(self) -> tuple[list[Path], list[Path], list[Path]]:
        """The paths that are shown, the hidden ones inside those, and the links that lead there."""
        paths = _shown()
        shown = [path.resolve() for path in paths]
        inside = [path for path in self.hidden if any(map(path.is_relative_to, shown))]
        return shown, inside, list(dict.fromkeys(link for p in paths for link in _links_to(p)))

    def _mounts(self) -> tuple[list[str], list[str]]:
        """Bubblewrap's arguments for what is shown and what is covered, and the covered folders."""
        shown, hidden, links = self._layout
        # Asked each time, since the results folder is made only after the first sandbox.
        is_shown = dict.fromkeys(filter(Path.exists, hidden), False) | dict.fromkeys(shown, True)

        def lies_in_view(path: Path) -> bool:
            return next((is_shown[up] for up in path.parents if up in is_shown), False)

        words, covers = [], []
        for path in sorted(path for path in is_shown if is_shown[path] != lies_in_view(path)):
            if is_shown[path] or not path.is_dir():
                words += ["--ro-bind", str(path) if is_shown[path] else os.devnull, str(path)]
            else:
                words += ["--tmpfs", str(path)]
                covers.append(str(path))
        for link in links:
            if not lies_in_view(link):
                words += ["--symlink", str(link.readlink()), str(link)]
        return words, covers


@functools.cache
def _bubblewrap() -> tuple[str, str]:
    """The program and its help text, which lists the flags that its version knows."""
    if sys.platform != "linux" or not (program := shutil.which("bwrap")):
        raise MissingExtraError(
            "bots run in a sandbox, which needs Linux and bubblewrap. On Debian or Ubuntu, run: "
            f"sudo apt-get install bubblewrap\n{_OR_GO_WITHOUT}"
        )
    usage = subprocess.run([program, "--help"], capture_output=True, text=True, check=False)
    return program, usage.stdout


def _remedy(program: str) -> str:
    if _APPARMOR_SWITCH.exists() and _APPARMOR_SWITCH.read_text().strip() == "1":
        profile = f"abi <abi/4.0>, profile bwrap {program} flags=(unconfined) {{ userns, }}"
        return (
            "AppArmor denies it user namespaces, as on Ubuntu 24.04. To allow them, run:\n"
            f"  echo '{profile}' | sudo tee /etc/apparmor.d/bwrap\n"
            "  sudo apparmor_parser -r /etc/apparmor.d/bwrap"
        )
    return (
        "It needs unprivileged user namespaces. The sysctl user.max_user_namespaces must be above "
        "0, and a container must allow them: run outside it, or in a virtual machine."
    )


def package_folders() -> list[Path]:
    """Ours, which an editable install keeps outside site-packages."""
    specs = filter(None, map(importlib.util.find_spec, OUR_PACKAGES))
    return [Path(folder) for spec in specs for folder in spec.submodule_search_locations or ()]


def _shown() -> list[Path]:
    paths = [Path("/", name) for name in _SYSTEM]
    paths += [path for pattern in _SETTINGS for path in Path("/etc").glob(pattern)]
    paths += [Path(prefix, name) for prefix in (sys.prefix, sys.base_prefix) for name in _PYTHON]
    paths += map(Path, (sys.executable, getattr(sys, "_base_executable", sys.executable)))
    paths += [*map(Path, library_folders()), *package_folders()]
    return [path.absolute() for path in dict.fromkeys(paths) if path.exists()]


def _links_to(path: Path) -> list[Path]:
    """Every symbolic link on the way to an existing path, such as uv's ~/.local/bin/python3."""
    links = []
    for step in (*reversed(path.parents), path):
        if (link := step.parent.resolve() / step.name).is_symlink():
            links += [link, *_links_to(link.parent / link.readlink())]
    return links


def join_sandbox(process: int) -> None:
    """Move into the namespaces of a process in a sandbox, and give up all privileges.

    As with `nsenter`, only the children forked after this are in its PID namespace.
    Raises `OSError` if the system does not allow it.
    """
    import fcntl

    libc = ctypes.CDLL(None, use_errno=True)

    def call(function: str, *arguments: object) -> None:
        if getattr(libc, function)(*arguments):
            raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")

    folder = Path(f"/proc/{process}/ns")
    last_capability = int(Path("/proc/sys/kernel/cap_last_cap").read_text())
    kinds = ["mnt", "pid", "net", "ipc", "uts"]
    if (folder / "cgroup").readlink() != Path("/proc/self/ns/cgroup").readlink():
        kinds.append("cgroup")
    spaces = [os.open(folder / kind, os.O_RDONLY) for kind in kinds]
    # Bubblewrap makes these in one user namespace, and may then move into a second inside it.
    outer, inner = fcntl.ioctl(spaces[0], _NS_GET_USERNS), os.open(folder / "user", os.O_RDONLY)
    for space in (outer, *spaces, *([] if os.path.sameopenfile(outer, inner) else [inner])):
        call("setns", space, 0)
    for capability in range(last_capability + 1):
        call("prctl", _PR_CAPBSET_DROP, *map(ctypes.c_ulong, (capability, 0, 0, 0)))
    call("capset", (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0), (ctypes.c_uint32 * 6)())
    call("prctl", _PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))
