"""`ProcessDecider`: how the runner plays a bot that has its own process, and forfeits its seat."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from future_energy_env.bots.limits import Bot, Fault, Traces
from future_energy_env.core.forfeits import Adjudged
from future_energy_env.core.runner import Decider, Runner
from future_energy_env.core.state import State
from future_energy_env.io.checks import Numbers


@dataclass
class SeatLog:
    """What a bot did in one seat of one game."""

    bot: Bot
    times: list[float]  # of its moves
    fault: Fault | None = None
    fault_move: int = 0
    traces: Traces | None = None  # once its game has ended


class ProcessDecider(Decider):
    """Starts a bot for each seat. After a fault, the decider numbered `substitute` plays on."""

    remembers = True

    def __init__(self, bot_for: Callable[[], Bot], substitute: int) -> None:
        self._bot_for, self._substitute = bot_for, substitute
        self.logs: dict[int, dict[int, SeatLog]] = {}  # by row and seat

    def start(self, runner: Runner, row: int, seat: int) -> None:
        self.logs.setdefault(row, {})[seat] = log = SeatLog(self._bot_for(), [])
        self._seating = runner.seating
        try:
            log.bot.start(runner.game, seat, int(runner.streams[row, seat]))
        except Fault as fault:
            self._forfeit(runner, row, seat, fault)

    def play(self, runner: Runner, number: int, rows: Numbers) -> None:
        for row in rows[runner.due[rows] == number].tolist():
            state = runner.state(row)
            seat = state.current_player
            assert seat is not None
            log = self.logs[row][seat]
            began = time.perf_counter()
            try:
                action, seconds = log.bot.act(state.view(seat))
                log.times.append(seconds)
                if not state.action_mask()[action]:
                    raise Fault("illegal", state.why_illegal(action).partition(". Allowed:")[0])
                runner.apply(np.array([row]), np.array([action]))
            except Fault as fault:
                if fault.kind == "timeout":
                    log.times.append(time.perf_counter() - began)
                self._forfeit(runner, row, seat, fault)

    def _forfeit(self, runner: Runner, row: int, seat: int, fault: Fault) -> None:
        log = self.logs[row][seat]
        log.fault, log.fault_move = fault, int(runner.num_moves[row]) + 1
        runner.seating[row, seat] = self._substitute

    def end(self, row: int, ended: State | None) -> None:
        for log in self.logs.get(row, {}).values():
            forfeiters = np.flatnonzero(self._seating[row] == self._substitute).tolist()
            log.traces = log.bot.finish(
                Adjudged(ended, forfeiters) if ended and forfeiters else ended
            )
