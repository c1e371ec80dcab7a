"""What one server holds: the table in play, and the replays that it has opened."""

import logging
import threading
from typing import Any

from future_energy_env.core.records import Record
from future_energy_env.core.reviews import Reviewer
from future_energy_env.core.specs import AgentLike
from future_energy_env.io.checks import check_whole
from future_energy_env.io.errors import AgentError, InputError
from future_energy_env.table import files, seating
from future_energy_env.table.replay import review_data
from future_energy_env.table.table import Table, first_moves

_GIVEN_RECORD = "record"  # the id of the replay that a server was started with


class ServedReplay:
    """A record, and its review, which runs in a background thread."""

    def __init__(self, record: Record, agents: dict[int, AgentLike] | None = None) -> None:
        self.record, self._agents = record, agents or {}
        self._status: dict[str, Any] = {"state": "idle"}
        self._stopping = threading.Event()

    def review_status(self) -> dict[str, Any]:
        """`state` is "idle", "running" with `done` and `total`, or "ended" with its outcome."""
        return self._status

    def start_review(self, reviewer: Reviewer) -> None:
        is_done = self._status.get("review", {}).get("isComplete")
        if self._status["state"] != "running" and not is_done:
            self._stopping.clear()
            self._progress(0, 1)
            threading.Thread(target=self._review, args=[reviewer], daemon=True).start()

    def stop_review(self) -> None:
        self._stopping.set()

    def agent(self, seat: int) -> AgentLike:
        """The agent that played that seat, or the default one if that is not available."""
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
        except Exception as error:  # or the page would wait for ever
            if not isinstance(error, InputError):
                logging.getLogger(__name__).exception("The review failed")
            self._status = {"state": "ended", "problem": f"the review failed: {error}"}


class ServerState:
    """Starts with a table to play at, or with a record to watch.

    Attributes:
        replays: By the id that their pages' addresses hold.
        origin: The replay's id and the move from which the table plays on, if it does.
    """

    def __init__(self, subject: Table | Record, reviewer: Reviewer | None = None) -> None:
        self.table = subject if isinstance(subject, Table) else None
        self.reviewer = reviewer
        self.replays = {_GIVEN_RECORD: ServedReplay(subject)} if isinstance(subject, Record) else {}
        self.origin: tuple[str, int] | None = None
        self.latest_replay()

    def latest_replay(self) -> str | None:
        """Its id. A game in play has none, since a replay shows every secret; its origin may.

        The id follows from the record, so an address still holds after a restart.
        """
        if (table := self.table) is None:
            return _GIVEN_RECORD
        if not table.is_over:
            return self.origin[0] if self.origin else None
        replay_id = files.digest_of(record := table.record())
        self.replays.setdefault(replay_id, ServedReplay(record, table.agents))
        return replay_id

    def play_on(self, replay_id: str, move: int, seat: int) -> None:
        """Replace the table by one at a position of that replay, with a file of its own."""
        replay, old = self.replays[replay_id], self.table
        record, count = first_moves(replay.record, move), replay.record.game.num_players
        seat = check_whole("seat", seat, 0, count - 1)
        against = [replay.agent(rival) for rival in seating.clockwise(count, seat)]
        _, name = seating.person_in(record.players) or (seat, seating.DEFAULT_NAME)
        hint = old.hint_agent if old else seating.DEFAULT_AGENT
        self.table = Table(record, seat, against, name, hint, files.new_file(record.game, None))
        self.origin = replay_id, move
        if old:
            old.close()

    def close(self) -> None:
        for replay in self.replays.values():
            replay.stop_review()
        if self.table:
            self.table.close()
