"""A bot's limits, the `Fault` for breaking one, and the interface of a bot in its own process."""

import time
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from future_energy_env.bots.sandbox import Sandbox
from future_energy_env.core.game import Game
from future_energy_env.core.state import State, View
from future_energy_env.io.errors import printable

MOVE_TIME = 5.0
START_TIME = 120.0
_KINDS = ("crash", "timeout", "exit", "memory", "protocol", "illegal")


@dataclass(frozen=True)
class Limits:
    move_time: float = MOVE_TIME
    start_time: float = START_TIME  # to build, to load, and to start a game
    memory: int | None = None  # resident megabytes
    sandbox: Sandbox | None = None


class Fault(Exception):  # it never reaches the user
    """The bot forfeits."""

    def __init__(self, kind: str, message: str, output: bytes = b"") -> None:
        # The kind is published, and a Python bot's process could report any text as its kind.
        self.kind, self.message = kind if kind in _KINDS else "protocol", printable(message, 500)
        self.output = output  # of a bot that did not get as far as a game
        super().__init__(self.message)


class Clock:
    """The time that a bot has for one thing, such as "a move". It runs from when it is made."""

    def __init__(self, seconds: float, doing: str) -> None:
        self.seconds, self.doing, self._began = seconds, doing, time.perf_counter()

    @property
    def used(self) -> float:
        return time.perf_counter() - self._began

    def timeout(self, hint: str = "") -> Fault:
        return Fault("timeout", f"took more than {self.seconds:g} s for {self.doing}{hint}")

    def check(self) -> None:
        """Raise `Fault` if the time is up."""
        if self.used > self.seconds:
            raise self.timeout()


class Traces(NamedTuple):
    """A bot's log and peak memory in one game."""

    output: bytes = b""
    memory: float = 0.0  # the most resident megabytes that were seen


class Bot(Protocol):
    """Plays one seat at a time. `start` and `act` may raise `Fault`; `finish` always follows."""

    def start(self, game: Game, player: int, seed: int) -> None: ...

    def act(self, view: View) -> tuple[int, float]:
        """The bot's answer, which may be illegal, and the seconds that it took."""

    def finish(self, ended: State | None = None) -> Traces:
        """End whatever it has started. Without a state, the game was given up."""
