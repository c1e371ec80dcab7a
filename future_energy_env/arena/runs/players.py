"""`Players`: makes the deciders for a worker's games, with only a few entrants loaded at a time."""

import dataclasses
import functools
import os
import re
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from future_energy_env.bots.decider import ProcessDecider
from future_energy_env.bots.entrants import Entrant, Failure
from future_energy_env.bots.fingerprints import OpenedFiles
from future_energy_env.bots.host import warm_up_agents
from future_energy_env.bots.hosting import ConfinedBot, HostedBot, Hosts, Recipe
from future_energy_env.bots.limits import Fault, Limits
from future_energy_env.bots.programs import ProgramBot
from future_energy_env.bots.simulation import simulator_for
from future_energy_env.bots.transfer import pack, unpack
from future_energy_env.compiled.agent import CompiledAgent
from future_energy_env.core.deciders import decider_for
from future_energy_env.core.game import Game
from future_energy_env.core.runner import Decider
from future_energy_env.core.specs import make_agent
from future_energy_env.io.errors import AgentError, InputError

SUBSTITUTE = "greedy"  # plays a forfeited seat to the end
MOST_AGENTS = 32  # that are loaded in the worker's own process
# Errors of a lone file that suggest it has further files. A confined one is copied without them.
_NEEDS_FOLDER = "FileNotFoundError|attempted relative import"
_NEEDS_FOLDER_IN_COPY = f"{_NEEDS_FOLDER}|ModuleNotFoundError"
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
        self._hosts = Hosts(most_hosts)
        self._recipes: dict[str, Recipe] = {}
        self._opened: dict[str, OpenedFiles] = {}
        self._agent = functools.lru_cache(MOST_AGENTS)(lambda name: job.entrants[name].maker()())
        self._compiled: set[str] = set()

    def close(self) -> None:
        self._hosts.close()

    def try_out(self, names: Iterable[str], game: Game) -> list[Failure]:
        """Build and load these entrants, and return the failures."""
        failures = []
        for name in names:
            entrant = self._job.entrants[name]
            try:
                self._load(entrant, game)
            except Fault as fault:
                failures.append(Failure(name, fault.message, fault.output, entrant.agent))
            except InputError as error:
                failures.append(Failure(name, str(error), agent=entrant.agent))
        return failures

    def _load(self, entrant: Entrant, game: Game) -> None:
        if not entrant.hosted:
            self._agent(entrant.name).start(game, 0, 0)
            return
        self._compile_for_bots(game)
        if entrant.folder:
            entrant.folder.build(self._limits(entrant))
        bot = self._bot(entrant)
        try:
            if isinstance(bot, ProgramBot):
                bot.start(game, 0, 0)
            else:
                bot.load(game)
        except Fault as fault:
            signs = _NEEDS_FOLDER_IN_COPY if entrant.confined else _NEEDS_FOLDER
            needs_folder = not entrant.folder and re.search(signs, fault.message)
            hint = "; a bot with files of its own should be a folder with a bot.toml"
            message = fault.message + (hint if needs_folder else "")
            raise Fault(fault.kind, message, bot.finish().output) from None
        finally:
            bot.finish()

    def decider(self, name: str, game: Game, substitute: int) -> Decider:
        """`substitute` is the number of the decider that takes over a forfeited seat."""
        if not (entrant := self._job.entrants[name]).hosted:
            return decider_for(self._agent(name), game)
        self._compile_for_bots(game)
        return ProcessDecider(functools.partial(self._bot, entrant), substitute)

    def files_read(self) -> dict[str, dict[str, str]]:
        """By entrant, the digests of the undeclared files that it has read since the last call."""
        return {name: news for name, opened in self._opened.items() if (news := opened.news())}

    def _limits(self, entrant: Entrant) -> Limits:
        sandbox = self._job.limits.sandbox if entrant.confined else None
        return dataclasses.replace(self._job.limits, memory=entrant.memory, sandbox=sandbox)

    def _bot(self, entrant: Entrant) -> ProgramBot | HostedBot | ConfinedBot:
        if entrant.folder and entrant.is_program:
            return ProgramBot(entrant.folder, self._limits(entrant), entrant.transcripts)
        if entrant.name not in self._recipes:
            self._recipes[entrant.name] = self._recipe(entrant)
        return self._hosts.take(self._recipes[entrant.name])

    def _recipe(self, entrant: Entrant) -> Recipe:
        log = None
        if entrant.confined and not entrant.home:
            # It is to see its own file, and not the rest of the folder that holds it.
            entrant = unpack(entrant, pack(entrant), Path(tempfile.mkdtemp(dir=self._job.scratch)))
        elif not (entrant.confined or entrant.folder):
            handle, name = tempfile.mkstemp(dir=self._job.scratch)
            os.close(handle)
            self._opened[entrant.name] = OpenedFiles(log := Path(name), entrant.base)
        return Recipe(entrant.name, entrant.maker(), entrant.home, log, self._limits(entrant))

    def _compile_for_bots(self, game: Game) -> None:
        """Fill the compile cache here: no clock runs, and a sandbox cannot add to it."""
        if game.name not in self._compiled:
            self._compiled.add(game.name)
            entrants = self._job.entrants.values()
            has_confined_class = any(each.confined and not each.is_program for each in entrants)
            warm_up_agents(game, _USED_BY_BOTS if has_confined_class else ())
            if any(each.is_program for each in entrants):
                simulator_for(game).warm_up()


def substitute_for(game: Game) -> Decider:
    """`SUBSTITUTE`, or `random` in a game that it cannot play."""
    try:
        agent = make_agent(SUBSTITUTE)
        if isinstance(agent, CompiledAgent):
            agent.kernels(game)
    except AgentError:
        agent = make_agent("random")
    return decider_for(agent, game)
