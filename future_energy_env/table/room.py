"""What one server holds: the table in play, and the games that are being looked back on."""

import logging
import threading
from typing import Any

from future_energy_env.core.records import Record
from future_energy_env.core.reviews import Reviewer
from future_energy_env.core.specs import AgentLike
from future_energy_env.io.checks import check_whole
from future_energy_env.io.errors import AgentError, InputError
from future_energy_env.table import files, seating
from future_energy_env.table.live import Table, first_moves
from future_energy_env.table.replay import review_data


class Study:
    """A record and its review, which runs in the background."""

    def __init__(self, record: Record, agents: dict[int, AgentLike] | None = None) -> None:
        self.record, self._agents = record, agents or {}
        self._status: dict[str, Any] = {"state": "idle"}
        self._stopping = threading.Event()

    def status(self) -> dict[str, Any]:
        """`state` is "idle", "running" with `done` and `total`, or "ended" with its outcome."""
        return self._status

    def start(self, reviewer: Reviewer) -> None:
        is_done = self._status.get("review", {}).get("isComplete")
        if self._status["state"] != "running" and not is_done:
            self._stopping.clear()
            self._progress(0, 1)
            threading.Thread(target=self._review, args=[reviewer], daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()

    def agent(self, seat: int) -> AgentLike:
        """Who played there, or the default agent if that one cannot be had."""
        try:
            return self._agents.get(seat) or seating.recorded_agent(self.record, seat)
        except AgentError:
            return seating.DEFAULT_AGENT

    def _progress(self, done: int, total: int) -> None:
        self._status = {"state": "running", "done": done, "total": total}

    def _review(self, reviewer: Reviewer) -> None:
        try:
            review = reviewer(self.record, progress=self._progress, stop=self._stopping.is_set)
            self._status = {"state": "ended", "review": review_data(review)}
        except Exception as error:  # the page would wait for ever
            if not isinstance(error, InputError):
                logging.getLogger(__name__).exception("The review failed")
            self._status = {"state": "ended", "problem": f"the review failed: {error}"}


class Room:
    """Opened on a table, or on a record.

    Attributes:
        origin: The study and the move from which the table was taken up, if it was.
    """

    def __init__(self, subject: Table | Record, reviewer: Reviewer | None = None) -> None:
        self.table = subject if isinstance(subject, Table) else None
        self.reviewer = reviewer
        self.studies = {"record": Study(subject)} if isinstance(subject, Record) else {}
        self.origin: tuple[str, int] | None = None

    def latest_study(self) -> str | None:
        """None while the table's game goes on, since a replay shows every secret."""
        if (table := self.table) is None:
            return "record"
        if not table.is_over:
            return None
        self.studies.setdefault(table.version, Study(table.record(), table.agents))
        return table.version

    def play_on(self, key: str, move: int, seat: int) -> None:
        """Sit down in a position of that study. The new game gets a file of its own."""
        study, old = self.studies[key], self.table
        record, count = first_moves(study.record, move), study.record.game.num_players
        seat = check_whole("seat", seat, 0, count - 1)
        against = [study.agent(rival) for rival in seating.clockwise(count, seat)]
        _, name = seating.person_in(record.players) or (seat, seating.DEFAULT_NAME)
        hint = old.hinter if old else seating.DEFAULT_AGENT
        self.table = Table(record, seat, against, name, hint, files.new_file(record.game, None))
        self.origin = key, move
        if old:
            old.close()

    def close(self) -> None:
        for study in self.studies.values():
            study.stop()
        if self.table:
            self.table.close()
