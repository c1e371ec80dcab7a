"""The games in OpenSpiel, and bots both ways. Importing this registers the games with `pyspiel`.

Start at `state.py`, which turns our shuffles and dice into OpenSpiel's chance nodes.
"""

from future_energy_env.io.errors import require_extra

require_extra("openspiel", "OpenSpiel", "pyspiel")

from future_energy_env.envs.open_spiel.bots import AgentBot, BotAgent, guard_native_searches  # noqa: E402
from future_energy_env.envs.open_spiel.game import register_games, wrap_game  # noqa: E402

__all__ = ["AgentBot", "BotAgent", "wrap_game"]

register_games()
guard_native_searches()
