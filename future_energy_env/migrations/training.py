"""Training runs of releases 0.1 (settings format 1) and 0.2: their settings and checkpoints."""

from collections.abc import Callable, Mapping
from typing import Any

from future_energy_env.migrations.descriptions import options_from_0_1


def settings_from_format_1(
    game_id: str, options: Mapping[str, Any], variants: list[dict[str, Any]]
) -> dict[str, Any]:
    """The `game_options` and `variants` with which such a run goes on under the same rules."""
    base, upgraded = options_from_0_1(game_id, options), []
    for variant in variants:
        own = variant["options"]
        # A variant's overrides used to take the place of the base game's.
        replaces = variant["replaces_overrides"] or bool(
            "overrides" in own and options.get("overrides")
        )
        whole = {**base, **own}
        added = {k: v for k, v in options_from_0_1(game_id, whole).items() if k not in whole}
        upgraded.append(variant | {"options": own | added, "replaces_overrides": replaces})
    return {"game_options": base, "variants": upgraded}


def version_in_stored_run(name: str) -> str:
    """The shipped weights that "ppo" stood for. Only 0.2 stored that name rather than a version."""
    return "ppo_v1" if name == "ppo" else name


def progress_of_checkpoint(
    stored: Mapping[str, Any], unit: tuple[str | None, float], rename: Callable[[str], str]
) -> dict[str, Any]:
    """A checkpoint's progress, with the keys that older ones lack and today's names of rivals.

    Args:
        unit: That of the values which the run's settings teach.
    """
    lists = "exploiters", "league", "rules", "before"
    progress = {"unit": unit, "forecasts": True, **{key: [] for key in lists}, **stored}
    for point in progress["evaluations"]:
        point["against"] = list(map(rename, point["against"]))
    for row in progress["league"]:
        row["results"] = {rename(name): result for name, result in row["results"].items()}
    return progress
