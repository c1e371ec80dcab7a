"""A position under a house rule, and `RuleState`, through which the rule reads and changes it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from future_energy_env.core.backend import EVENT, NOBODY, NONE, Position, RawEvent
from future_energy_env.core.definition import GameDefinition
from future_energy_env.core.history import SharedEvent
from future_energy_env.core.state import State
from future_energy_env.io.checks import as_whole, check_whole
from future_energy_env.io.errors import InputError, OptionError

Memory = dict[Any, Any]

_MOST_SIDES = 1_000_000


def next_stream(stream: int) -> int:
    """A one-way step, so that the rolls do not give away the deal's seed."""
    return int.from_bytes(hashlib.blake2b(stream.to_bytes(8), digest_size=8).digest())


@dataclass(slots=True)
class HousePosition:
    """The built-in game and the rule know *seats*. Everything outside them knows *players*.

    The two are numbered alike unless the rule has called `reseat`.
    """

    table: Position  # the built-in game's
    memory: Memory
    players: tuple[int, ...]  # by seat
    stream: int  # for `roll`
    recent: bytes = b""  # the events since the game's last move began, by seat
    moves: int = 0  # the game's own, forced ones included
    answers: int = 0
    chosen: int | None = 0  # the moves and answers that were not forced; None if that is secret
    forfeiter: int = NOBODY  # a player

    # The next decision. `legal` is replaced, never changed in place.
    seat: int = NOBODY
    legal: Sequence[int] = ()
    forced: int = NONE
    is_question: bool = False
    is_narrowed: bool = False  # whether `allow` has taken away any of the game's actions

    def when(self, word: str = "after") -> str:
        """For an error message."""
        return "in a sampled position" if self.chosen is None else f"{word} move {self.chosen}"


class RuleState(State):
    """The built-in game's `State`, as a house rule's methods get it.

    Only the players move in it. To try moves out, play them in a `clone()`.
    """

    def __init__(self, game: GameDefinition, whole: HousePosition, log: bytearray | None) -> None:
        """Without a `log`, which is the history by player, it is only for reading."""
        super().__init__(game, whole.table, None, whole.recent)
        self._whole, self._log, self._logged = whole, log, len(whole.recent)
        self._is_open = log is not None

    def adjust(self, player: int, money: int = 0, points: int = 0) -> None:
        self._require_open("adjust")
        super().adjust(player, money, points)

    def standings(self) -> list[float]:
        """How each seat is doing, as a balance report judges who leads. It counts secrets too.

        In Future Energy that is what each would score if the game ended now.
        """
        return list(
            self.scores() if self.is_terminal else self.game.ruleset.standings(self.position)
        )

    def roll(self, sides: int) -> int:
        """Roll a die, numbered from 1, for all to see. The rolls follow from the deal's seed."""
        self._require_open("roll")
        sides = check_whole("sides", sides, 1, _MOST_SIDES)
        self._whole.stream = next_stream(self._whole.stream)
        face = 1 + self._whole.stream % sides
        self._events += RawEvent(SharedEvent.ROLL, NOBODY, NOBODY, sides, face).packed()
        return face

    def reseat(self, order: Sequence[int]) -> None:
        """Before the first move: whoever sits in seat `order[n]` moves to seat `n`.

        All that lies on the table stays where it is, money and points included. The rule goes on
        counting by seat. Agents keep their own numbers, in results too.
        """
        self._require_open("reseat")
        whole, seats = self._whole, list(map(as_whole, order))
        if whole.moves:
            raise OptionError("seats can change only before the game's first move")
        if len(seats) != len(whole.players) or set(seats) != set(range(len(seats))):
            raise OptionError(f"order must list each seat once, not {order!r:.60}")
        self._flush()
        whole.players = tuple(whole.players[seat] for seat in order)
        for seat in (seat for seat, before in enumerate(seats) if seat != before):
            self._events += RawEvent(SharedEvent.RESEATED, seat, NOBODY, seat, 0).packed()

    def apply(self, action: int) -> NoReturn:
        raise InputError("a house rule cannot play a move; let `allow` leave only that one")

    def forfeit(self) -> NoReturn:
        raise InputError("a house rule cannot forfeit for a player")

    def settle(self) -> None:
        self._backend.refresh(self.position)  # a forced move waits until the rule has had its say

    def _require_open(self, name: str) -> None:
        if not self._is_open:
            raise InputError(f"{name} works only in start, question, answer and after")

    def _begin_move(self) -> bytearray:
        """Forget the last move's events. Returns the log for the next one's."""
        self._flush()
        self._events.clear()
        self._parsed, self._logged = [], 0
        return self._events

    def _flush(self) -> None:
        """Pass the new events on to the history by player."""
        if self._log is None or len(self._events) == self._logged:
            return
        players, news = self._whole.players, self._events[self._logged :]
        self._whole.recent, self._logged = bytes(self._events), len(self._events)
        if players == tuple(range(len(players))):
            self._log += news
            return
        by_seat = (*players, NOBODY)  # NOBODY is -1
        for kind, player, other, subject, amount in EVENT.iter_unpack(news):
            self._log += EVENT.pack(kind, by_seat[player], by_seat[other], subject, amount)
