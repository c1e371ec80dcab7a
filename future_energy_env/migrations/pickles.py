"""The modules that pickles of the first release name, answered by those that replaced them."""

import importlib
import importlib.abc
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

from future_energy_env.core.registry import game_ids

_PACKAGE = "future_energy_env"
_CORE = {"core.errors": "io.errors"}
_EACH_GAME = {"components": "setup.components", "options": "setup.options"}


class _OldNames(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, moved: dict[str, str]) -> None:
        self._moved = moved

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in self._moved else None

    def exec_module(self, module: ModuleType) -> None:
        successor = importlib.import_module(self._moved[module.__name__])
        vars(module).update({k: v for k, v in vars(successor).items() if not k.startswith("__")})


def answer_to_old_names() -> None:
    """Nothing is imported until a pickle asks for it."""
    games = (f"games.{game_id.rpartition('_v')[0]}" for game_id in game_ids())
    folders = dict.fromkeys(games, _EACH_GAME)
    moved = {
        f"{_PACKAGE}.{folder}.{old}": f"{_PACKAGE}.{folder}.{new}"
        for folder, modules in folders.items()
        for old, new in modules.items()
    }
    moved |= {f"{_PACKAGE}.{old}": f"{_PACKAGE}.{new}" for old, new in _CORE.items()}
    sys.meta_path.append(_OldNames(moved))
