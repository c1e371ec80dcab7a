"""A bot in any language: a program that is started for each game, and speaks lines of JSON."""

import contextlib
import functools
import json
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from pydantic_core import to_json

from future_energy_env.bots.folders import BotFolder
from future_energy_env.bots.limits import START_TIME, Clock, Fault, Limits, Traces
from future_energy_env.bots.process import LONGEST_LINE, BotProcess, parse_line
from future_energy_env.bots.simulation import MOST_ROLLOUTS, QueryError, simulator_for
from future_energy_env.core.agent import ExternalAgent, require_decision
from future_energy_env.core.backend import RawEvent
from future_energy_env.core.game import Game
from future_energy_env.core.history import in_words, news_among
from future_energy_env.core.state import State, View
from future_energy_env.io.errors import AgentError, IllegalActionError, printable
from future_energy_env.io.files import MEGABYTE

PROTOCOL = 1
_SEEDS = 2**31  # so that every language reads one exactly
_SENT, _ANSWERED = range(2)  # the files of a transcript


def _line(kind: str, **fields: Any) -> bytes:
    return to_json({"type": kind, **fields}) + b"\n"


@functools.lru_cache(maxsize=2**14)  # the same few events recur, and each seat is told of them
def _as_json(game: Game, raw: RawEvent) -> list[bytes]:
    events = [event._asdict() for event in in_words(game.ruleset, [raw])]
    for event in (event for event in events if event["kind"] == "decision"):
        event["action"] = game.action_name(event["subject"])
    return [to_json(event) for event in events]


def transcript_files(folder: Path, player: int, seed: int) -> tuple[Path, Path]:
    """Where a program's input and its output are kept, for the game that it began so."""
    return folder / f"{player}-{seed}.in.jsonl", folder / f"{player}-{seed}.out.jsonl"


class ProgramBot:
    """If `lenient`, as outside tournaments, its log is shown and it may overrun a move's time.

    With a folder for `transcripts`, all that it is sent and all that it answers is kept there.
    """

    def __init__(
        self,
        folder: BotFolder,
        limits: Limits,
        transcripts: Path | None = None,
        lenient: bool = False,
    ) -> None:
        self._folder, self._limits, self._is_lenient = folder, limits, lenient
        self._transcripts = transcripts
        self._kept: list[BinaryIO] = []  # the open transcript: its input, then its output
        self._process: BotProcess | None = None
        self._told: tuple[RawEvent, ...] = ()

    def start(self, game: Game, player: int, seed: int) -> None:
        folder, limits = self._folder, self._limits
        command = folder.command(folder.manifest.run or [])
        self._process = BotProcess(
            command, folder.path, limits, speaks_protocol=True, shows_log=self._is_lenient
        )
        self._close = weakref.finalize(self, self._process.close)
        if self._transcripts:
            self._kept = [f.open("wb") for f in transcript_files(self._transcripts, player, seed)]
        self._names, self._told = list(map(game.action_name, range(game.num_actions))), ()
        self._seed = seed % _SEEDS
        about = {"protocol": PROTOCOL, **game.describe(), "actions": self._names}
        request = _line("start", **about, player=player, seed=self._seed)
        try:
            self._ask(request, Clock(limits.start_time, "starting a game"), None)
        except Fault as fault:
            raise folder.explained(fault, folder.manifest.run or [], limits) from None

    def act(self, view: View) -> tuple[int, float]:
        game, seconds = view.game, self._limits.move_time
        fields = {
            "legal": [self._names[action] for action in view.legal_actions],
            "position": view.position,
            "seconds": seconds,
        }
        if self._folder.manifest.observation:
            fields["observation"] = view.observation.tolist()
        events = b",".join(told for event in self._news(view) for told in _as_json(game, event))
        request = _line("act", **fields).removesuffix(b"}\n") + b',"events":[%b]}\n' % events
        clock = Clock(START_TIME if self._is_lenient else seconds, "a move")
        reply, taken = self._ask(request, clock, view), clock.used
        if not isinstance(name := reply.get("action"), str):
            raise Fault("protocol", f'sent {json.dumps(reply):.80} instead of {{"action": name}}')
        try:
            return game.parse_action(name), taken
        except IllegalActionError as error:
            raise Fault("illegal", str(error).partition("; allowed:")[0]) from None

    def _ask(self, request: bytes, clock: Clock, view: View | None) -> dict[str, Any]:
        """The program's answer. Until it gives one, its queries are answered on its own clock."""
        assert self._process is not None
        queries = 0
        try:
            while True:
                try:
                    reply = self._receive(request, clock)
                    if "simulate" not in reply or "action" in reply:
                        self._process.measure_memory(clock)
                        return reply
                    queries += 1
                    if view is None:
                        raise QueryError("simulate: a query must wait for a message of type act")
                    results = simulator_for(view.game).answer(view, self._seed, reply, clock)
                    request = _line("simulated", results=results)
                except QueryError as error:
                    cause = printable(str(error), 500)
                    self._process.note(f"A query was refused: {cause}")
                    request = _line("error", error=cause)
                clock.check()
        except BaseException as error:
            self._process.stop()
            if queries and isinstance(error, Fault) and error.kind == "timeout":
                raise Fault("timeout", f"{error.message}; the time of its queries counts") from None
            raise

    def _receive(self, request: bytes, clock: Clock) -> dict[str, Any]:
        line = self._exchange(request, clock)
        if len(line) > LONGEST_LINE and b'"simulate"' in line:
            while not line.endswith(b"\n"):
                clock.check()
                line = self._exchange(b"", clock)
            raise QueryError(
                f"simulate: a query may have {MOST_ROLLOUTS:,} rollouts and "
                f"{LONGEST_LINE // MEGABYTE} MB, and this one is over the limit; send several"
            )
        return parse_line(line)

    def _exchange(self, request: bytes, clock: Clock) -> bytes:
        assert self._process is not None
        self._keep(_SENT, request)
        line = self._process.exchange(request, clock)
        self._keep(_ANSWERED, line)
        return line

    def _keep(self, side: int, line: bytes) -> None:
        if self._kept:
            self._kept[side].write(line)

    def _news(self, view: View) -> tuple[RawEvent, ...]:
        told, self._told = self._told, view._events
        return news_among(self._told, told)

    def finish(self, ended: State | None = None) -> Traces:
        if (process := self._process) is None:
            return Traces()
        self._process = None
        if process.is_running:
            process.memory.sample(search=True)
            if ended is not None:
                last = _line("end", scores=ended.scores(), winners=ended.winners())
                self._keep(_SENT, last)
                process.send_last(last)
        while self._kept:
            self._kept.pop().close()
        return self._close() or Traces()


class ProgramAgent(ExternalAgent):
    """Such a program outside a tournament, where a fault is an error."""

    def __init__(self, folder: BotFolder) -> None:
        self.folder = folder
        self._bot = ProgramBot(folder, Limits(), lenient=True)
        self._seed, self._is_started = 0, False

    def start(self, game: Game, player: int, seed: int) -> None:
        super().start(game, player, seed)
        self.finish()
        with self._explaining():
            self._bot.start(game, player, seed)
        self._seed, self._is_started = seed, True

    def act(self, view: View) -> int:
        require_decision(view)
        if not self._is_started:
            self.start(view.game, view.player, self._seed)
        with self._explaining():
            return self._bot.act(view)[0]

    def finish(self, ended: State | None = None) -> None:
        self._bot.finish(ended)
        self._is_started = False

    @contextlib.contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except Fault as fault:
            raise AgentError(f"{self.folder.source}: {fault.message}") from None

    def __getstate__(self) -> dict[str, Any]:
        """A copy starts a process of its own, which is told the game so far with its first move."""
        return {"folder": self.folder, "seed": self._seed}

    def __setstate__(self, state: dict[str, Any]) -> None:
        ProgramAgent.__init__(self, state["folder"])
        self._seed = state["seed"]
