"""Pickles of releases 0.1 and 0.2, which name modules that have since moved.

`pickle.load` imports each module that a pickle names. An import hook answers for the old names
with a stand-in, whose attributes are looked up where they are now. Today's pickles name only
public paths (`core/pickling.py`), so this list will not grow.
"""

import functools
import importlib.abc
import pkgutil
import sys
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from future_energy_env.io.schema import validate
from future_energy_env.migrations.descriptions import options_from_0_1

_PACKAGE = "future_energy_env"

# Each old module, and the one that has its names now. Packages that held them have none.
_MODULES = {
    # Release 0.1
    "core.errors": "io.errors",
    "core.playouts": "core.batch",
    "core.view": "core.state",
    # Release 0.2
    "core.input": None,
    "core.input.errors": "io.errors",
    "core.kit": None,
    "core.kit.layouts": "core.layouts",
    "core.kit.ruleset": "core.backend",
    "core.play": None,
    "core.play.batch": "core.batch",
    "core.play.game": "core.game",
    "core.play.history": "core.history",
    "core.play.playouts": "core.batch",
    "core.play.state": "core.state",
    "core.play.states": "core.states",
    "core.play.view": "core.state",
    "core.saved": None,
    "core.saved.forfeits": "core.forfeits",
    "core.saved.records": "core.records",
    "core.saved.reviews": "core.reviews",
}
_VIEW_NAMES = {
    "_unpickle": f"{_PACKAGE}.core.state:View._unpickle",
    "ViewBatch": f"{_PACKAGE}.core.states:ViewBatch",
}
# Names that did not move with their module. Stable-Baselines3 pickled the trainer's classes into
# checkpoints, and into users' own saved models.
_NAMES = {
    f"{_PACKAGE}.core.view": _VIEW_NAMES,
    f"{_PACKAGE}.core.play.view": _VIEW_NAMES,
    "future_energy_training.policy": {"LayoutPolicy": "future_energy_training:LayoutPolicy"},
    "future_energy_training.buffer": {
        "LeanRolloutBuffer": "sb3_contrib.common.maskable.buffers:MaskableRolloutBuffer"
    },
}
# Release 0.1 had each game's schemas beside its ruleset, and some lacked fields.
_SCHEMAS = {
    f"games.{game}.{module}": game
    for game in ("future_energy", "power_grid", "powerline")
    for module in ("components", "options")
}


def install() -> None:
    """Let `pickle.load` find the old modules. Nothing is imported until a pickle asks for it."""
    sys.meta_path.append(_OldModules())


def batch_fields(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A pickled batch's attributes. Release 0.1 had bare positions, with other field names."""
    fields = dict(stored)
    if "_positions" in fields:
        game, raw = fields["game"], fields.pop("_positions").tobytes()
        fields["_states"] = game.states_at(game.backend.from_bytes(raw))
    return fields


class _OldModules(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package, _, old = name.partition(".")
        if not (name in _NAMES or (package == _PACKAGE and (old in _MODULES or old in _SCHEMAS))):
            return None
        return ModuleSpec(name, self, is_package=_MODULES.get(old, "") is None)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = functools.partial(_find, module.__name__)


def _find(module: str, name: str) -> Any:
    if moved := _NAMES.get(module, {}).get(name):
        return pkgutil.resolve_name(moved)
    old = module.partition(".")[2]
    if name.startswith("__") or not (old in _SCHEMAS or _MODULES.get(old)):
        raise AttributeError(name)
    if old in _SCHEMAS:
        return _schema_of_0_1(_SCHEMAS[old], old.rpartition(".")[2], name)
    return pkgutil.resolve_name(f"{_PACKAGE}.{_MODULES[old]}:{name}")


@functools.cache
def _schema_of_0_1(game: str, module: str, name: str) -> type:
    """A subclass of today's schema. An instance gets the fields added since, and today's class."""
    schema = pkgutil.resolve_name(f"{_PACKAGE}.games.{game}.setup.{module}:{name}")

    def set_state(instance: Any, state: dict[str, Any]) -> None:
        object.__setattr__(instance, "__class__", schema)
        if (fields := state["__dict__"]).keys() != schema.model_fields.keys():
            fields = options_from_0_1(f"{game}_v0", fields) if module == "options" else fields
            state = validate(schema, fields).__getstate__()
        instance.__setstate__(state)

    return type(name, (schema,), {"__setstate__": set_state, "__module__": __name__})
