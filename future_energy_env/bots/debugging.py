"""`rerun_entrant`: a Python bot's decisions in a kept game, in the author's own process."""

import contextlib
from typing import Any

import numpy as np

from future_energy_env.bots.folders import BotFolder
from future_energy_env.bots.host import ask, seed_libraries
from future_energy_env.bots.limits import Limits
from future_energy_env.bots.loading import agent_in
from future_energy_env.core.records import load_record
from future_energy_env.core.specs import make_agent, parse_agent
from future_energy_env.io.checks import check_action, check_whole
from future_energy_env.io.errors import IllegalActionError
from future_energy_env.io.files import PathLike


def rerun_entrant(
    entrant: str, record: PathLike, seat: int, seed: int, game: Any = None
) -> list[str]:
    """Give a Python bot each of its decisions in a saved game again, up to the one it forfeited.

    It runs in this process and from its own files, without limits. So breakpoints work, and its
    error is raised here. `check_entrant(out=...)` writes a script with this call for each game.

    Args:
        seed: The one with which it was started for that game.
        game: Your own game or house rule, as for `load_record`.

    Returns:
        Its moves, by name.
    """
    saved, spec = load_record(record, game), parse_agent(entrant)
    game, seat = saved.game, check_whole("seat", seat, 0, saved.game.num_players - 1)
    last = next((each.move for each in saved.forfeits if each.seat == seat), len(saved.actions))
    with contextlib.ExitStack() as stack:
        seed_libraries(0)
        if spec.path and spec.is_folder:
            (copy := BotFolder(spec.path)).build(Limits())
            stack.enter_context(contextlib.chdir((folder := copy.in_place()).path))
            agent = agent_in(folder)
        else:
            agent = make_agent(spec)
        seed_libraries(seed)
        agent.start(game, seat, seed)
        stream, moves = np.array([seed], np.uint64), list[str]()
        for _, state in zip(range(last), saved.states(), strict=False):
            if state.current_player == seat:
                answer = ask(agent, state.view(seat), stream, is_first=not moves)
                if (action := check_action(answer, game.num_actions)) not in state.legal_actions():
                    raise IllegalActionError(state.why_illegal(action))
                moves.append(game.action_name(action))
        return moves
