"""The variants that the shared tests run. Every registered game must have some."""

import functools

import pytest

import future_energy_env as fe

VARIANTS = {
    "future_energy-2": ("future_energy", {"num_players": 2, "modules": "all"}),
    "future_energy-3": ("future_energy", {"num_players": 3, "modules": ["new_grounds"]}),
    "future_energy-4": ("future_energy", {"num_players": 4}),
    "future_energy-4-modules": ("future_energy", {"num_players": 4, "modules": "all"}),
    # Random play seldom ends a game of Power Grid, so its rounds are limited.
    **{
        f"power_grid-{n}-{name}": ("power_grid", {"num_players": n, "map": name, "max_rounds": 4})
        for n in range(2, 7)
        for name in ("germany", "usa")
    },
    # A short deck, so that step 3 comes within those rounds.
    "power_grid-4-summary": (
        "power_grid",
        {"rules": "summary", "max_rounds": 5, "overrides": {"players.4.plants_removed": 26}},
    ),
    "powerline-1": ("powerline", {"num_players": 1}),
    "powerline-2": ("powerline", {"num_players": 2, "blue_side": True, "edition": "english"}),
    "powerline-3": ("powerline", {"num_players": 3}),
    "powerline-4": ("powerline", {"num_players": 4, "scoring_tiles": "per_colour"}),
    "powerline-5": ("powerline", {"num_players": 5, "vacation": False, "scoring_tiles": "JKL"}),
    "powerline-6": (
        "powerline",
        {
            "num_players": 6,
            "blue_side": [1, 4],
            "adventure_island": True,
            "scoring_tiles": "any_with_special",
        },
    ),
}

# One variant of each game, for what does not depend on the variant.
TYPICAL = ["future_energy-4-modules", "power_grid-3-usa", "powerline-3"]

every_variant = pytest.mark.parametrize("variant", VARIANTS)
every_game = pytest.mark.parametrize("variant", TYPICAL)


@functools.cache
def load(variant, **settings):
    name, options = VARIANTS[variant]
    return fe.load_game(name, **options, **settings)
