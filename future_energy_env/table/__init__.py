"""Looking at games and playing them: the replay page, the browser table and the text table."""

from future_energy_env.table.live import Table
from future_energy_env.table.replay import replay_page
from future_energy_env.table.terminal import play_in_terminal

__all__ = ["Table", "play_in_terminal", "replay_page"]
