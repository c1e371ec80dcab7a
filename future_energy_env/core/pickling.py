"""Pickles that name only the package's public paths, so that they load after code has moved."""

import pkgutil
from typing import Any


class public:
    """For `__reduce__`: `public("Event")` is called, and pickled, as `future_energy_env.Event`."""

    def __init__(self, name: str) -> None:
        self._path = f"future_energy_env:{name}"

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return pkgutil.resolve_name(self._path)(*arguments, **keywords)

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (self._path,)
