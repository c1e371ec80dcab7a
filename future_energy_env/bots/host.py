"""The program that runs Python bots. Requests come as pickles, and each gets one line of JSON back.

Importing this package takes seconds, so the host does that once and is then a fork server:

- Without a sandbox it forks to load a bot, and that fork forks again for each game. So a bot starts
  every game in the same state, and cannot remember the cards of a deal that it meets again.
- With a sandbox the host itself stays outside, and never sees a bot or a move. For each game a
  fork of it joins a fresh sandbox, and only then loads the bot.

Where forking is unsafe or impossible, a host plays one game itself and ends.
"""

import contextlib
import gc
import itertools
import json
import os
import pickle
import random
import signal
import sys
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from future_energy_env.bots.diagnosis import foreign_frames, place_of_error
from future_energy_env.bots.fingerprints import log_opened_files
from future_energy_env.bots.sandbox import CACHE_INSIDE, join_sandbox
from future_energy_env.bots.supervisor import adopt_orphans, end_descendants
from future_energy_env.compiled.jit.cache import CACHE_VARIABLE
from future_energy_env.core.agent import Agent, SlowToLoad, way_to_ask
from future_energy_env.core.game import Game
from future_energy_env.core.seeds import draw_uniform
from future_energy_env.core.specs import make_agent
from future_energy_env.core.state import View
from future_energy_env.core.states import ViewBatch
from future_energy_env.io.checks import as_whole
from future_energy_env.io.errors import InputError

_LONGEST_MESSAGE = 2000


class Channel:
    """Takes over standard input and output, so that the bot's own prints cannot garble replies."""

    def __init__(self) -> None:
        self._requests = os.fdopen(os.dup(0), "rb")
        self._replies = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        # Or the log would lack the last lines of a bot that hangs.
        sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]

    def receive(self) -> Any:
        try:
            return pickle.load(self._requests)
        except EOFError:
            os._exit(0)

    def reply(self, **fields: Any) -> None:
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(Exception):
                stream.flush()
        self._replies.write(json.dumps(fields).encode() + b"\n")
        self._replies.flush()

    def report(self, error: BaseException) -> None:
        """Reply with a fault, and log its traceback without our own frames."""
        if isinstance(error, SystemExit):
            self.reply(fault="exit", message=f"called exit({error.code!r:.60})")
            return
        text = f"{type(error).__name__}: {error}"[:_LONGEST_MESSAGE]
        if frames := foreign_frames(error):
            with contextlib.suppress(Exception):
                lines = [*traceback.format_list(frames), *traceback.format_exception_only(error)]
                print("Traceback (most recent call last):\n", *lines, sep="", file=sys.stderr)
            text = f"{place_of_error(frames)}: {text}"
        elif isinstance(error, InputError):
            text = str(error)[:_LONGEST_MESSAGE]
        self.reply(fault="crash", message=text)

    def close(self) -> None:
        self._requests.close()
        self._replies.close()


def warm_up(game: Game, parts: Iterable[SlowToLoad] = ()) -> None:
    """Load the kernels that a bot is likely to call, so that no move is charged for it."""
    state = game.new_state(0)
    view = state.view(state.current_player or 0)
    _ = view.observation, view.action_mask, view.legal_actions, view.position, view.history
    _ = view.sample_state(0).payoffs()
    if not state.is_terminal:
        state.apply(state.legal_actions()[0])
    for part in parts:
        with contextlib.suppress(InputError, ImportError):  # raised again if it is used
            part.preload(game)


def warm_up_agents(game: Game, names: Iterable[str]) -> None:
    """The same, with the kernels of these built-in agents, which bots often call."""
    with SlowToLoad.collect() as parts:
        _ = [make_agent(name) for name in names]
    warm_up(game, parts)


def can_fork() -> bool:
    """Threads, such as those of a GPU runtime, do not survive a fork. macOS hides its own."""
    tasks = Path("/proc/self/task")
    return sys.platform == "linux" and tasks.is_dir() and len(list(tasks.iterdir())) == 1


def has_children() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def seed_torch(seed: int) -> bool:
    """Returns whether the bot has imported torch."""
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
    return torch is not None


def seed_libraries(seed: int) -> bool:
    """Seed the global generators that a bot may draw from. Returns whether torch was among them."""
    random.seed(seed)
    np.random.seed(seed % 2**32)
    return seed_torch(seed)


def ask(agent: Any, view: View, stream: Any, is_first: bool) -> Any:
    """Ask for a move as a runner in the user's own process would, so that it plays the same."""
    if way_to_ask(agent) != "act_batch":
        return agent.act(view)
    uniform = draw_uniform(stream, slice(None))
    (answer,) = agent.act_batch(ViewBatch.for_view(view, uniform, is_first))
    return answer


def play(channel: Channel, agent: Agent, game: Game, player: int, seed: int) -> None:
    """Play one seat of one game."""
    has_torch, stream = seed_libraries(seed), np.array([seed], np.uint64)
    try:
        agent.start(game, player, seed)
        channel.reply()
    except BaseException as error:
        channel.report(error)
    decisions = itertools.count()
    while (request := channel.receive())[0] == "act":
        try:
            has_torch = has_torch or seed_torch(seed)
            view = View.from_message(game, player, request[1])
            answer = ask(agent, view, stream, is_first=next(decisions) == 0)
            action = as_whole(answer)
            if action is not None and 0 <= action < game.num_actions:
                channel.reply(action=action)
            else:
                channel.reply(fault="illegal", message=f"returned {answer!r:.60}, not an action")
        except BaseException as error:
            channel.report(error)


def fork(work: Callable[..., None], *arguments: Any) -> int:
    """Do the work in a child process. Returns its process id."""
    if (child := os.fork()) == 0:
        try:
            work(*arguments)
        finally:
            os._exit(0)
    return child


def run_forked(work: Callable[..., None], *arguments: Any) -> int:
    """The same, but wait for it and end all that it has started. Returns its exit code."""
    adopt_orphans()
    status = os.waitpid(fork(work, *arguments), 0)[1]
    end_descendants()
    return os.waitstatus_to_exitcode(status)


def serve_bot(
    channel: Channel,
    game: Game,
    may_fork: bool,
    make: Callable[[], Agent],
    folder: Path | None,
    file_log: Path | None,
) -> None:
    """Load a bot, and play it until told to end."""
    seed_libraries(0)  # for what the bot draws as it loads
    adopt_orphans()
    try:
        if folder:
            os.chdir(folder)
        if file_log:
            log_opened_files(file_log)
        with SlowToLoad.collect() as parts:
            agent = make()
        warm_up(game, parts)
    except BaseException as error:
        channel.report(error.__cause__ or error)
        channel.receive()
        return
    gc.freeze()  # or each fork's garbage collector would copy every page
    forks = may_fork and can_fork() and not has_children()
    channel.reply(forks=forks)
    while (request := channel.receive())[0] == "start":
        if not forks:
            play(channel, agent, game, *request[1:])
            return
        channel.reply(ended=run_forked(play, channel, agent, game, *request[1:]), still_loaded=True)


def enter_sandbox(channel: Channel, game: Game, placeholder: int) -> None:
    """Join the sandbox that this idle process holds open, and serve one game over its pipes.

    All of the host's own files are closed first, so that a bot cannot reach it or a later game.
    """
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    try:
        modes = (os.O_RDONLY, os.O_WRONLY, os.O_WRONLY)
        pipes = [os.open(f"/proc/{placeholder}/fd/{n}", mode) for n, mode in enumerate(modes)]
        join_sandbox(placeholder)
    except OSError:
        channel.reply(process=None)
        return
    channel.reply(process=os.getpid())
    channel.close()
    for number, pipe in enumerate(pipes):
        os.dup2(pipe, number)
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))
    child = fork(serve_in_sandbox, game)
    # The placeholder keeps the pipes open, so the bot's end has to be announced.
    with contextlib.suppress(ChildProcessError):
        while True:
            if (ended := os.wait())[0] == child:
                reply = json.dumps({"ended": os.waitstatus_to_exitcode(ended[1])})
                with contextlib.suppress(OSError):
                    os.write(1, f"{reply}\n".encode())


def serve_in_sandbox(game: Game) -> None:
    os.setsid()  # or it could signal the host's process group
    os.chdir("/tmp")
    os.environ[CACHE_VARIABLE] = CACHE_INSIDE
    channel = Channel()
    serve_bot(channel, game, False, *channel.receive()[1:])


def main() -> NoReturn:
    channel, is_sandboxed = Channel(), "--sandboxed" in sys.argv
    while True:
        kind, *arguments = channel.receive()
        if kind == "rules":
            game, agents = arguments
            warm_up_agents(game, agents)
            gc.freeze()
            forks = can_fork() and not is_sandboxed
            channel.reply(process=os.getpid() if forks else None)
        elif kind == "enter":
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # nobody waits for these forks
            fork(enter_sandbox, channel, game, *arguments)
        elif forks:
            channel.reply(ended=run_forked(serve_bot, channel, game, True, *arguments))
        else:
            serve_bot(channel, game, False, *arguments)
            sys.exit()


if __name__ == "__main__":
    main()
