"""`AgentWorker`: a worker that runs the user's agents in its own process, with no limits."""

import functools
import pickle
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from future_energy_env.arena.runs.pool import Worker
from future_energy_env.bots.entrants import Entrant, enter
from future_energy_env.bots.transfer import BotFiles, pack, unpack_all
from future_energy_env.core.agent import Agent
from future_energy_env.core.specs import AgentLike, make_agent


class AgentWorker(Worker):
    """Brings the agents, with their files, to wherever the tasks are done."""

    def __init__(self, agents: Sequence[AgentLike]) -> None:
        self._given: Sequence[AgentLike | Entrant] = agents

    def prepare_transfer(self) -> None:
        self._given = self._entrants = enter(self._given)  # type: ignore[arg-type]

    def files_to_send(self) -> Iterator[BotFiles]:
        return map(pack, self._entrants)

    def receive_files(self, packed: Iterator[BotFiles], folder: Path) -> None:
        self._given = unpack_all(self._entrants, packed, folder)

    @functools.cached_property
    def agents(self) -> list[Agent]:
        return [make_agent(_as_given(agent)) for agent in self._given]


def _as_given(agent: AgentLike | Entrant) -> Any:
    """What `make_agent` takes. Unlike `Entrant.maker`, that also builds a folder."""
    if not isinstance(agent, Entrant):
        return agent
    if agent.pickled:
        return pickle.loads(agent.pickled)
    return agent.folder.path if agent.folder else agent.spec
