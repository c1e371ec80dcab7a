"""A game's compiled code: its engine's entry points, and the shared kernels linked to them."""

import functools
import importlib
from collections.abc import Mapping
from types import ModuleType

import numpy as np

from future_energy_env.compiled import record_dtype
from future_energy_env.compiled.jit.unit import Unit

TEMPLATES = f"{__package__}.templates"


class Engine:
    """One game's kernels, each compiled at first use. All variants of the game share them."""

    def __init__(self, game_id: str, package: ModuleType) -> None:
        self._game_id = game_id
        self._package = package
        self.rules_dtype = record_dtype(package.Rules)
        self.position_dtype = record_dtype(package.Position)

    def unit(
        self,
        template: str,
        policy: str | None = None,
        bindings: Mapping[str, object] | None = None,
        feature: str = "f4",
    ) -> Unit:
        """Kernels over this game's records; see `Unit`."""
        return Unit(
            f"{self._game_id}.{policy}" if policy else self._game_id,
            template,
            {
                "rules": self.rules_dtype,
                "position": self.position_dtype,
                "feature": np.dtype(feature),
            },
            bindings=bindings,
        )

    def _entry_unit(self) -> Unit:
        return self.unit(f"{TEMPLATES}.entry_points", bindings={"engine": self._package})

    @functools.cached_property
    def entry_points(self) -> ModuleType:
        unit, names = self._entry_unit(), (self._game_id, self._package.__name__)
        with unit.helped_by(f"import {__name__} as e; e.compile_from_the_end(*{names!r})"):
            return unit.linked()

    @functools.cached_property
    def decisions(self) -> ModuleType:
        """`advance`, `resample` and the rest of `templates/decisions.py`, for compiled callers."""
        bindings = {"engine": self.entry_points}
        return self.unit(f"{TEMPLATES}.decisions", bindings=bindings).linked()

    @functools.cached_property
    def kernels(self) -> Unit:
        bindings = {"engine": self.entry_points, "game": self.decisions}
        return self.unit(f"{TEMPLATES}.kernels", bindings=bindings)

    @functools.cached_property
    def compact_kernels(self) -> Unit:
        """A copy of `kernels` for a compact batch, whose `step_batch` observes in bytes."""
        bindings = {"engine": self._package, "game": self.decisions}
        return self.unit(f"{TEMPLATES}.kernels", bindings=bindings, feature="u1")

    @functools.cached_property
    def queries(self) -> Unit:
        """The game's own kernels, from `queries.py` in its engine package."""
        return self.unit(f"{self._package.__name__}.queries")


@functools.cache
def engine_for(game_id: str, package: ModuleType) -> Engine:
    return Engine(game_id, package)


def compile_from_the_end(game_id: str, package: str) -> None:
    """For a helper process: compile the kernels in reverse, to meet the main process halfway."""
    unit = Engine(game_id, importlib.import_module(package))._entry_unit()
    for name in reversed(unit.kernel_names()):
        getattr(unit, name)
