"""`Table`: a game between one person and bots, with undo, hints and saving."""

import itertools
import re
import secrets
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from future_energy_env.core.drawing import Choice
from future_energy_env.core.input.checks import check_whole
from future_energy_env.core.input.errors import (
    AgentError,
    DataError,
    IllegalActionError,
    InputError,
)
from future_energy_env.core.input.files import PathLike
from future_energy_env.core.play.game import Game
from future_energy_env.core.play.seeds import agent_seeds, check_seed, child_seed
from future_energy_env.core.play.state import State
from future_energy_env.core.play.view import View
from future_energy_env.core.saved.records import Record, load_record
from future_energy_env.core.seats.copies import copy_agent
from future_energy_env.core.seats.deciders import runner_for
from future_energy_env.core.seats.names import (
    AgentLike,
    agent_label,
    make_agent,
    one_or_each,
    parse_agent,
)
from future_energy_env.core.seats.runner import CALLER
from future_energy_env.table.seating import DEFAULT_NAME, display_names, person_in, person_label

DEFAULT_AGENT = "mcts"
SAVE_FOLDER = Path("runs") / "table"
_ROW = np.zeros(1, np.int64)

Opponents = AgentLike | Sequence[AgentLike]


class Move(NamedTuple):
    seat: int
    choice: Choice


class Table:
    """Made by `Table.new` or `Table.resume`. Its file is rewritten after every move.

    Attributes:
        version: Changes whenever the game does, and tells nothing else.
        recent: The bots' moves that the person has seen since last moving.
        save_problem: Why the file could not be written last time, or "".
    """

    def __init__(
        self, record: Record, seat: int, against: Opponents, name: str, hint: AgentLike, file: Path
    ) -> None:
        self.game = game = record.game
        self.seat = check_whole("seat", seat, 0, game.num_players - 1)
        self.file = file
        self._home = Path.cwd()  # a bot may change the working directory
        self._seed = record.seed
        rivals = _clockwise(game.num_players, self.seat)
        given = one_or_each("against", against, len(rivals), "rivals")
        agents = dict(zip(rivals, itertools.cycle(given)))
        self._runner = runner_for(game, 1, list(agents.values()))
        self._seating = [
            rivals.index(s) if s in rivals else CALLER for s in range(game.num_players)
        ]
        self._adviser = make_agent(hint)
        if any(hint is agent for agent in given):  # a hint must not restart a bot in play
            self._adviser = copy_agent(self._adviser)
        self._labels = [
            agent_label(agents[each]) if each in agents else person_label(name)
            for each in range(game.num_players)
        ]
        self.names = display_names(self._labels, game.num_players)
        (self.adviser_name,) = display_names([agent_label(hint)], 1)

        self.recent: list[Move] = []
        self._own_moves: list[int] = []  # their places among all the moves
        for place, state in enumerate(record.states()):
            if state.current_player == self.seat and place < len(record.actions):
                self._own_moves.append(place)
        self._take_up(state)
        self.version, self.save_problem = _fresh_version(), ""
        self.record().save(self._home / file)

    @classmethod
    def new(
        cls,
        game: Game,
        against: Opponents = DEFAULT_AGENT,
        *,
        seat: int = 0,
        seed: int | None = None,
        name: str = DEFAULT_NAME,
        hint: AgentLike = DEFAULT_AGENT,
        file: PathLike | None = None,
    ) -> Self:
        """Deal a game.

        Args:
            against: One agent for all rivals, or one for each, clockwise from the person.
            hint: The agent that gives hints.
            file: Where the game is kept; it must not exist. By default under `runs/table`.
        """
        record = Record.from_state(game.new_state(check_seed(seed)))
        return cls(record, seat, against, name, hint, _new_file(game, file))

    @classmethod
    def resume(
        cls,
        path: PathLike,
        against: Opponents = (),
        *,
        seat: int | None = None,
        name: str | None = None,
        hint: AgentLike = DEFAULT_AGENT,
        file: PathLike | None = None,
    ) -> Self:
        """Take up any record, by default with the seats as it names them.

        A person's game goes on in its own file, unless `file` is given. Any other is left alone.
        """
        record, source = load_record(path), Path(path).expanduser()
        person = person_in(record.players)
        old_seat, old_name = person or (0, DEFAULT_NAME)
        seat = (
            old_seat if seat is None else check_whole("seat", seat, 0, record.game.num_players - 1)
        )
        is_own = file is None and person is not None
        is_own |= file is not None and Path(file).expanduser().resolve() == source.resolve()
        target = source if is_own else _new_file(record.game, file)
        against = against or _recorded_opponents(record, seat)
        return cls(record, seat, against, old_name if name is None else name, hint, target)

    @property
    def state(self) -> State:
        """The game with all its secrets. Clone it before playing on."""
        return self._runner.state(0)

    @state.setter
    def state(self, state: State) -> None:
        self._runner.take_up(0, state)

    @property
    def is_over(self) -> bool:
        """Whether the game has ended."""
        return self.state.is_terminal

    @property
    def is_persons_turn(self) -> bool:
        """If so, call `play`; if not, and the game goes on, `advance`."""
        return self.state.current_player == self.seat

    @property
    def can_undo(self) -> bool:
        """Whether the person has made a move that `undo` can take back."""
        return bool(self._own_moves)

    def view(self) -> View:
        """What the person may know."""
        return self.state.view(self.seat)

    def record(self) -> Record:
        """The game so far. It holds the seed, and so every secret."""
        return Record.from_state(self.state, self._labels)

    def choices(self) -> list[Choice]:
        """The person's legal moves, in words. Empty unless the person is to move."""
        view = self.view()
        return (
            self.game.ruleset.choices(view.redrawn, view.legal_actions) if view.is_to_move else []
        )

    def play(self, action: int) -> None:
        """Make the person's move, or raise `IllegalActionError` and change nothing."""
        self._require_turn()
        place = len(self.state.moves())
        self.state.clone().apply(action)  # raises where the runner would take it as a forfeit
        self._runner.apply(_ROW, np.array([action], np.int64))
        self._own_moves.append(place)
        self.recent = []
        self._changed()

    def advance(self) -> None:
        """Let bots move until the person sees something happen, or is to move.

        Secret moves run together, so that not even their number shows.
        """
        if self.is_over or self.is_persons_turn:
            raise IllegalActionError("no bot is to move")
        before = self.view().history
        try:
            while (seat := self.state.current_player) not in (None, self.seat):
                assert seat is not None
                choice = self._bot_move(seat)
                if (after := self.view().history) != before:
                    shown = [(e.kind, e.player, e.subject) for e in after[len(before) :][:1]]
                    if shown == [("decision", seat, choice.action)]:
                        self.recent.append(Move(seat, choice))
                    break
        finally:
            self._changed()

    def undo(self) -> None:
        """Go back to just before the person's last move."""
        if not self.can_undo:
            raise IllegalActionError("there is no move of yours to take back")
        state = self.game.new_state(self._seed)
        for action in self.state.moves()[: self._own_moves[-1]]:
            state.apply(action)
        self._take_up(state)
        self._own_moves.pop()
        self._changed()

    def hint(self) -> list[tuple[Choice, float]]:
        """The adviser's share for each move that it rates from the person's view, best first."""
        self._require_turn()
        try:
            self._adviser.start(self.game, self.seat, self._agent_seed(self.state, self.seat))
            shares = {int(a): float(share) for a, share in self._adviser.rate(self.view()).items()}
        except Exception as error:
            raise AgentError(f"{self.adviser_name} gave no hint: {error}") from error
        rated = [(c, shares[c.action]) for c in self.choices() if 0 < shares.get(c.action, 0) <= 1]
        if not rated:
            raise AgentError(f"{self.adviser_name} gave no legal move a share between 0 and 1")
        return sorted(rated, key=lambda pair: -pair[1])

    def save_copy(self) -> Path:
        """Keep the game as it stands, in a file that later moves leave alone."""
        name = f"{self.file.stem}-round-{self.state.round}.json"
        path = _unused((self._home / self.file).with_name(name))
        self.record().save(path)
        return path

    def _require_turn(self) -> None:
        if not self.is_persons_turn:
            raise IllegalActionError("the game is over" if self.is_over else "it is not your turn")

    def _agent_seed(self, state: State, seat: int) -> int:
        own = int(agent_seeds(self._seed, self.game.num_players)[0, seat])
        return child_seed(own, len(state.moves()))

    def _take_up(self, state: State) -> None:
        # Bots start afresh, since what they remember may not have happened in this state.
        seeds = [self._agent_seed(state, seat) for seat in range(self.game.num_players)]
        self._runner.take_up(0, state)
        self._runner.seat(_ROW, [self._seating], [seeds])
        self.recent = []

    def _bot_move(self, seat: int) -> Choice:
        """What went wrong may tell the bot's secrets, so it is only the error's cause."""
        before = self.state.clone()
        try:
            self._runner.run(_ROW, decisions=1)
        except Exception as error:
            illegal = isinstance(error.__cause__, IllegalActionError)
            fault = "chose an illegal move" if illegal else f"failed with {type(error).__name__}"
            raise AgentError(f"{self.names[seat]} {fault}; the game is as it was") from error
        return self.game.ruleset.choices(before.position, self.state.moves()[-1:])[0]

    def _changed(self) -> None:
        self.version, self.save_problem = _fresh_version(), ""
        try:
            self.record().save(self._home / self.file)
        except DataError as error:
            self.save_problem = str(error)


def _fresh_version() -> str:
    # Not a counter, which a page left open from an earlier run could match.
    return secrets.token_hex(8)


def _clockwise(num_players: int, seat: int) -> list[int]:
    return [(seat + step) % num_players for step in range(1, num_players)]


def _recorded_opponents(record: Record, seat: int) -> list[str]:
    labels = record.players or [DEFAULT_AGENT] * record.game.num_players
    rivals = [labels[rival] for rival in _clockwise(record.game.num_players, seat)]
    rivals = [DEFAULT_AGENT if person_in([label]) else label for label in rivals]
    # A tournament numbers the entrants that it has twice.
    rivals = [re.sub(r" #\d+$", "", label) for label in rivals]
    for label in rivals:
        try:
            if parse_agent(label).is_user_code:
                raise AgentError("it is a bot of yours, and a record never runs code")
            make_agent(label)
        except InputError as error:
            raise AgentError(
                f"{record.source}: cannot seat {label!r} ({error}); "
                "name the opponents yourself with --against"
            ) from None
    return rivals


def _new_file(game: Game, file: PathLike | None) -> Path:
    if file is None:
        return _unused(SAVE_FOLDER / f"{game.ruleset.name}-{time.strftime('%Y%m%d-%H%M%S')}.json")
    path = Path(file).expanduser()
    if path.exists():
        raise InputError(f"{path}: exists already; go on with it by --resume, or name another file")
    return path


def _unused(path: Path) -> Path:
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(free for free in itertools.chain([path], numbered) if not free.exists())
