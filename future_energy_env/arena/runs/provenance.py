"""What a result must say so that somebody else can repeat it."""

import contextlib
import functools
import importlib.metadata
import json
from collections.abc import Mapping
from typing import Any

from future_energy_env.core.definition import SOURCE_DIGEST
from future_energy_env.core.registry import find_ruleset
from future_energy_env.io.components import BaseComponents, load_components
from future_energy_env.io.errors import InputError
from future_energy_env.io.schema import differences


@functools.cache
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
        **({SOURCE_DIGEST: rules[SOURCE_DIGEST]} if SOURCE_DIGEST in rules else {}),
        "options": rules["options"],
        "components": rules["components"] if overrides is None else None,
        "overrides": overrides or {},
        **({"observe_rules": True} if rules.get("observe_rules") else {}),
        "seed": seed,
    }


def _as_overrides(rules: Mapping[str, Any]) -> dict[str, Any] | None:
    """The changes that turn the shipped components into these, or None if there are no such."""
    if rules["components"].keys() <= BaseComponents.model_fields.keys():
        return {}
    variant = rules["game"], rules.get(SOURCE_DIGEST), rules["options"]["num_players"]
    overrides: dict[str, Any] | None = json.loads(
        _overrides_text(*variant, json.dumps(rules["components"]))
    )
    return overrides


@functools.lru_cache(maxsize=64)  # validating components twice takes as long as a short match
def _overrides_text(game: str, digest: str | None, seats: int, components: str) -> str:
    with contextlib.suppress(InputError):
        # The rules may come from a stored file, so this makes no game, which might run code.
        ruleset = find_ruleset(game)
        shipped = load_components(ruleset, None).model_dump(mode="json")
        overrides = {key: value for key, _, value in differences(shipped, json.loads(components))}
        rebuilt = load_components(ruleset, None, overrides, seats).model_dump(mode="json")
        # Compared as text, since the order of a table's entries decides their numbers.
        if json.dumps(rebuilt) == components:
            return json.dumps(overrides)
    return "null"
