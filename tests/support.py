"""Helpers for tests of any game."""

import os
import random
import signal
import subprocess
import sys
from pathlib import Path

from future_energy_env.cli import main

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "future_energy_env.cli"]


def varied_action(state, rng):
    """A random kind of action, then a random one of that kind, so that rare kinds get played."""
    by_kind = {}
    for action in state.legal_actions():
        by_kind.setdefault(state.game.action_layout[action].kind, []).append(action)
    return rng.choice(by_kind[rng.choice(sorted(by_kind))])


def walk(game, seed):
    """One state object at every decision of a game, and at its end."""
    state, rng = game.new_state(seed), random.Random(seed)
    yield state
    while not state.is_terminal:
        state.apply(varied_action(state, rng))
        yield state


def finished(game, seed=0):
    *_, state = walk(game, seed)
    return state


def one_of_each_decision(game, seeds):
    """A copy of the first state found for each set of legal kinds of action, and a final one."""
    found = {}
    for seed in seeds:
        for state in walk(game, seed):
            kinds = frozenset(game.action_layout[action].kind for action in state.legal_actions())
            if kinds not in found:
                found[kinds] = state.clone()
    return list(found.values())


def run_python(code, cwd=ROOT, **environment):
    """Run the code in a process of its own, and return that once it has succeeded."""
    process = subprocess.run(
        [sys.executable, "-c", code],
        cwd=cwd,
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert process.returncode == 0, process.stderr
    return process


def start(command):
    """A process that hears Ctrl-C, which a test run started in the background would not pass on."""
    return subprocess.Popen(
        list(map(str, command)),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def run_command(capsys, *arguments):
    """The exit code, output and errors of `future-energy`."""
    try:
        main([str(argument) for argument in arguments])
    except SystemExit as ending:
        return ending.code or 0, *capsys.readouterr()
    raise AssertionError("the command did not exit")
