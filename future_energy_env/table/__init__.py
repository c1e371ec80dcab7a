"""Playing against agents and watching recorded games, in a browser or a terminal.

Start with `table`: a `Table` is one game between a person and agents, and knows no user
interface. `files` saves it, and `seating` names its players. `terminal` plays it as text.
For a browser, `server` holds a `server_state` and sends what `pages` and `replay` build to
the scripts in `web/`.
"""

from future_energy_env.table.replay import replay_page
from future_energy_env.table.table import Table
from future_energy_env.table.terminal import play_in_terminal

__all__ = ["Table", "play_in_terminal", "replay_page"]
