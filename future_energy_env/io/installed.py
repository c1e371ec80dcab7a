"""Telling installed code (Python's, a library's or ours) from the user's own."""

import functools
import os
import site
import sys
import sysconfig
from types import ModuleType
from typing import Any

OUR_PACKAGES = ("future_energy_env", "future_energy_agents", "future_energy_training")


@functools.cache
def library_folders() -> tuple[str, ...]:
    """The standard library and all site-packages, each with a separator at its end."""
    folders = [sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib")]
    folders += [*site.getsitepackages(), site.getusersitepackages()]
    folders += [entry for entry in sys.path if entry.endswith(("site-packages", "dist-packages"))]
    return tuple(folder + os.sep for folder in folders)


def is_library_path(path: str) -> bool:
    return (path + os.sep).startswith(library_folders())


def module_path(module: ModuleType | None) -> str:
    """A module's file, or a package's folder."""
    found = getattr(module, "__dict__", {})
    return str(next(iter(found.get("__path__") or ()), None) or found.get("__file__") or "")


def is_installed(module: ModuleType | None) -> bool:
    top = getattr(module, "__name__", "").partition(".")[0]
    is_known = top in sys.stdlib_module_names or top in OUR_PACKAGES
    return is_known or is_library_path(module_path(module))


def is_installed_class(kind: Any) -> bool:
    """Whether a class or a function comes from an installed module."""
    return is_installed(sys.modules.get(kind.__module__))
