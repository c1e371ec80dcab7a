"""The built-in games, one folder each. Start with a game's `ruleset.py`.

`core/registry.py` finds them in this table, and imports one only when it is played.
"""

RULESETS = {
    "future_energy_v0": f"{__name__}.future_energy.ruleset:FutureEnergy",
    "power_grid_v0": f"{__name__}.power_grid.ruleset:PowerGrid",
    "powerline_v0": f"{__name__}.powerline.ruleset:Powerline",
}
