"""`Players`: one worker's supply of the entrants, of which only a few are loaded at a time."""

import functools
import re
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from future_energy_env.bots.decider import ProcessDecider
from future_energy_env.bots.entrants import Entrant, Failure
from future_energy_env.bots.host import warm_up
from future_energy_env.bots.hosting import HostedBot, Hosts, Recipe
from future_energy_env.bots.limits import Bot, Fault, Limits
from future_energy_env.bots.programs import ProgramBot
from future_energy_env.bots.transfer import pack, unpack
from future_energy_env.core.agent import Agent, CompiledAgent, SlowToLoad
from future_energy_env.core.deciders import decider_for
from future_energy_env.core.game import Game
from future_energy_env.core.runner import Decider
from future_energy_env.core.specs import make_agent
from future_energy_env.io.errors import AgentError, InputError

SUBSTITUTE = "greedy"  # plays a forfeited seat to the end
MOST_AGENTS = 32  # that are loaded in the worker's own process
_NEEDS_FOLDER = "FileNotFoundError|attempted relative import"
_USED_BY_BOTS = ("random", "greedy", "mcts", "ppo")


@dataclass(frozen=True)
class Job:
    """What every worker needs to know of a run."""

    entrants: Mapping[str, Entrant]
    limits: Limits
    scratch: Path  # a folder that is removed after the run, even if a worker is killed


class Players:
    def __init__(self, job: Job, most_hosts: int | None = None) -> None:
        self._job = job
        self._hosts = Hosts(job.limits, most_hosts)
        self._recipes: dict[str, Recipe] = {}
        self._agent = functools.lru_cache(MOST_AGENTS)(lambda name: job.entrants[name].maker()())
        self._compiled: set[str] = set()

    def close(self) -> None:
        self._hosts.close()

    def try_out(self, names: Iterable[str], game: Game) -> list[Failure]:
        """Build and load these entrants, and tell of those that fail."""
        failures = []
        for name in names:
            try:
                self._load(self._job.entrants[name], game)
            except Fault as fault:
                failures.append(Failure(name, fault.message, fault.output))
            except InputError as error:
                failures.append(Failure(name, str(error)))
        return failures

    def _load(self, entrant: Entrant, game: Game) -> None:
        if not entrant.hosted:
            self._agent(entrant.name).start(game, 0, 0)
            return
        self._compile_for_bots(game)
        if entrant.folder:
            entrant.folder.build(self._job.limits)
        bot = self._bot(entrant)
        try:
            bot.load(game) if isinstance(bot, HostedBot) else bot.start(game, 0, 0)
        except Fault as fault:
            needs_folder = not entrant.folder and re.search(_NEEDS_FOLDER, fault.message)
            hint = "; a bot with files of its own should be a folder with a bot.toml"
            message = fault.message + (hint if needs_folder else "")
            raise Fault(fault.kind, message, bot.finish().output) from None
        finally:
            bot.finish()

    def decider(self, name: str, game: Game, substitute: int) -> Decider:
        if not (entrant := self._job.entrants[name]).hosted:
            return decider_for(self._agent(name), game)
        self._compile_for_bots(game)
        return ProcessDecider(functools.partial(self._bot, entrant), substitute)

    def _bot(self, entrant: Entrant) -> Bot:
        if entrant.folder and entrant.folder.manifest.run:
            return ProgramBot(entrant.folder, self._job.limits)
        if entrant.name not in self._recipes:
            if self._job.limits.sandbox and not entrant.home:
                # It is to see its own files, and not the rest of the folder that they are in.
                entrant = unpack(
                    entrant, pack(entrant), Path(tempfile.mkdtemp(dir=self._job.scratch))
                )
            self._recipes[entrant.name] = Recipe(entrant.name, entrant.maker(), entrant.home)
        return self._hosts.take(self._recipes[entrant.name])

    def _compile_for_bots(self, game: Game) -> None:
        """Fill the compile cache here: no clock runs, and a sandbox cannot add to it."""
        if game.name not in self._compiled:
            self._compiled.add(game.name)
            agents = [make_agent(name) for name in _USED_BY_BOTS if self._job.limits.sandbox]
            warm_up(game, list(SlowToLoad.living.values()) if agents else [])


def substitute_for(game: Game) -> Decider:
    agent: Agent
    try:
        agent = make_agent(SUBSTITUTE)
        if isinstance(agent, CompiledAgent):
            agent.kernels(game)
    except AgentError:
        agent = make_agent("random")
    return decider_for(agent, game)
