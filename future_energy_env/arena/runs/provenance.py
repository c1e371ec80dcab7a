"""What a result must say so that somebody else can repeat it."""

import contextlib
import importlib.metadata
import json
from collections.abc import Mapping
from typing import Any

from future_energy_env.core.registry import load_game
from future_energy_env.io.errors import InputError
from future_energy_env.io.schema import differences


def release() -> str:
    return importlib.metadata.version("future-energy-env")


def provenance(
    rules: Mapping[str, Any], seed: int | str | None, played_with: str | None = None
) -> dict[str, Any]:
    """The keys that every result has in its JSON.

    `load_game(game, components=components, overrides=overrides, **options)` makes the game again.

    Args:
        rules: From `Game.describe`.
        seed: None if it is secret.
        played_with: The release that played the games, if it is not this one.
    """
    overrides = _as_overrides(rules)
    return {
        "release": played_with or release(),
        "game": rules["game"],
        "options": rules["options"],
        "components": rules["components"] if overrides is None else None,
        "overrides": overrides or {},
        **({"observe_rules": True} if rules.get("observe_rules") else {}),
        "seed": seed,
    }


def _as_overrides(rules: Mapping[str, Any]) -> dict[str, Any] | None:
    """The changes that turn the shipped components into these, or None if there are no such."""
    with contextlib.suppress(InputError):
        shipped = load_game(rules["game"]).components
        overrides = {key: value for key, _, value in differences(shipped, rules["components"])}
        rebuilt = load_game(rules["game"], overrides=overrides, **rules["options"]).components
        # Compared as text, since the order of a table's entries decides their numbers.
        if json.dumps(rebuilt) == json.dumps(rules["components"]):
            return overrides
    return None
