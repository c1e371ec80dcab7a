"""The games. Each is registered here, once, and imported only when it is played."""

from future_energy_env.core.registry import register_game

register_game("future_energy_v0", f"{__name__}.future_energy.ruleset:FutureEnergy")
register_game("power_grid_v0", f"{__name__}.power_grid.ruleset:PowerGrid")
register_game("powerline_v0", f"{__name__}.powerline.ruleset:Powerline")
