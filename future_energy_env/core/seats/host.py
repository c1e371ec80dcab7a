"""The program that runs one bot. Requests come as pickles, and each gets one line of JSON back.

The loaded bot is forked for each game or, where that is unsafe, plays only one. So it starts every
game in the same state, and cannot remember the cards of a deal that it meets again in another seat.
"""

import contextlib
import gc
import json
import os
import pickle
import random
import sys
import traceback
from pathlib import Path
from typing import Any

import numpy as np

from future_energy_env.core.input.checks import as_whole
from future_energy_env.core.input.errors import InputError
from future_energy_env.core.kit.ruleset import RawEvent
from future_energy_env.core.play.game import Game
from future_energy_env.core.play.seeds import draw_uniform
from future_energy_env.core.play.state import State
from future_energy_env.core.play.view import View, ViewBatch
from future_energy_env.core.seats.agent import Agent, CompiledAgent, way_to_ask
from future_energy_env.core.seats.processes import die_with_parent

_LARGEST_FILE = 1 << 30
_LONGEST_MESSAGE = 2000


class Channel:
    """Takes over standard input and output, so that the bot's own prints cannot garble replies."""

    def __init__(self) -> None:
        self._requests = os.fdopen(os.dup(0), "rb")
        self._replies = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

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
        if isinstance(error, SystemExit):
            self.reply(fault="exit", message=f"called exit({error.code!r:.60})")
            return
        text = f"{type(error).__name__}: {error}"[:_LONGEST_MESSAGE]
        package = Path(__file__).parents[2]
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if not Path(frame.filename).is_relative_to(package)]
        if own:
            text = f"{Path(own[-1].filename).name}, line {own[-1].lineno}: {text}"
        elif isinstance(error, InputError):
            text = str(error)[:_LONGEST_MESSAGE]
        self.reply(fault="crash", message=text)


def warm_up(game: Game) -> None:
    """Load the kernels that a bot is likely to call, so that no move is charged for it."""
    state = game.new_state(0)
    view = state.view(state.current_player or 0)
    _ = view.observation, view.action_mask, view.legal_actions, view.position, view.history
    _ = view.sample_state(0).payoffs()
    for agent in list(CompiledAgent.living.values()):
        with contextlib.suppress(InputError):
            _ = agent.kernels(game).choose_one


def can_fork() -> bool:
    """Threads, such as those of a GPU runtime, do not survive a fork."""
    tasks = Path("/proc/self/task")
    return tasks.is_dir() and len(list(tasks.iterdir())) == 1


def seed_torch(seed: int) -> bool:
    """Returns whether the bot has loaded it."""
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
    return torch is not None


def ask(agent: Any, view: View, stream: Any) -> Any:
    """In the way that a runner in the bot's own process would, so that it plays the same."""
    if way_to_ask(agent) != "act_batch":
        return agent.act(view)
    (answer,) = agent.act_batch(ViewBatch.for_view(view, draw_uniform(stream, slice(None))))
    return answer


def play(channel: Channel, agent: Agent, game: Game, player: int, seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)
    has_torch, stream = seed_torch(seed), np.array([seed], np.uint64)
    try:
        agent.start(game, player, seed)
        channel.reply()
    except BaseException as error:
        channel.report(error)
    while (request := channel.receive())[0] == "act":
        _, raw, events = request
        position = np.frombuffer(bytearray(raw), game.engine.position_dtype)
        try:
            has_torch = has_torch or seed_torch(seed)
            view = View(State(game, position), player, tuple(map(RawEvent._make, events)))
            answer = ask(agent, view, stream)
            action = as_whole(answer)
            if action is not None and 0 <= action < game.num_actions:
                channel.reply(action=action)
            else:
                channel.reply(fault="illegal", message=f"returned {answer!r:.60}, not an action")
        except BaseException as error:
            channel.report(error)


def play_in_a_fork(channel: Channel, agent: Agent, game: Game, player: int, seed: int) -> int:
    parent = os.getpid()
    if (child := os.fork()) == 0:
        try:
            die_with_parent(parent)
            play(channel, agent, game, player, seed)
        finally:
            os._exit(0)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def limit_output() -> None:
    """Output is checked only while the bot is asked; this stops a flood in between."""
    with contextlib.suppress(ImportError, OSError, ValueError):
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (_LARGEST_FILE, _LARGEST_FILE))


def main() -> None:
    channel = Channel()
    die_with_parent(int(sys.argv[1]))
    limit_output()
    # For what the bot draws as it loads.
    random.seed(0)
    np.random.seed(0)
    _, make = channel.receive()
    try:
        agent = make()
    except BaseException as error:
        channel.report(error.__cause__ or error)
        return
    channel.reply()
    while True:
        kind, *arguments = channel.receive()
        if kind == "rules":
            (game,) = arguments
            warm_up(game)
            gc.freeze()  # or each fork's collector would copy every page
            channel.reply()
        elif kind == "start" and can_fork():
            channel.reply(ended=play_in_a_fork(channel, agent, game, *arguments))
        elif kind == "start":
            play(channel, agent, game, *arguments)
            channel.reply(ended=0, spent=True)


if __name__ == "__main__":
    main()
