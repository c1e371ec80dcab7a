"""Games as release 0.1 described them, in its states, records, results and settings (format 1).

Some rules have been corrected since. Each correction came with an option for the old reading, and
what 0.1 stored is given that option, so that it plays on as it began.
"""

from collections.abc import Mapping
from typing import Any

from future_energy_env.io.schema import fold


def options_from_0_1(game_id: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """The stored options, and those that select 0.1's reading of the rules."""
    added: dict[str, Any] = {}
    if game_id == "future_energy_v0":
        modules = fold(options.get("modules"))
        if modules == "all" or "public_contracts" in modules:
            added["cards_before_purchase"] = False
    elif game_id == "power_grid_v0":
        added["first_city"] = "any"
        if fold(options.get("rules")) == "summary":
            added |= {"first_round": "must_buy", "no_sale": "replace_lowest"}
    return added | dict(options)


def components_from_0_1(stored: Mapping[str, Any], current: Mapping[str, Any]) -> dict[str, Any]:
    """The stored components, with the two keys that format 2 changed as in the current ones."""
    return {**stored, "format": current["format"], "numbering": current["numbering"]}
