"""A game between one person and bots, with undo, hints and saving."""

import dataclasses
import itertools
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from future_energy_env.core.copies import copy_agent
from future_energy_env.core.deciders import runner_for
from future_energy_env.core.game import Game
from future_energy_env.core.records import Record, load_record
from future_energy_env.core.runner import CALLER
from future_energy_env.core.seeds import agent_seeds, check_seed, child_seed
from future_energy_env.core.specs import AgentLike, agent_label, make_agent
from future_energy_env.core.state import State, View
from future_energy_env.drawing import Choice
from future_energy_env.io.checks import check_whole
from future_energy_env.io.errors import AgentError, DataError, IllegalActionError, OptionError
from future_energy_env.io.files import PathLike
from future_energy_env.table import files, seating
from future_energy_env.table.seating import DEFAULT_AGENT, DEFAULT_NAME, Opponents

_ROW = np.zeros(1, np.int64)  # the runner's only game


class BotMove(NamedTuple):
    seat: int
    choice: Choice


class Table:
    """A game between one person and bots. Make one with `Table.new` or `Table.resume`.

    It is saved after every move. No other table can use its file until this one is closed or
    garbage collected.

    Attributes:
        version: A random token that changes whenever the game does.
        recent: The bots' moves that the person has seen since last moving.
        save_problem: Why the last save failed, or "".
    """

    def __init__(
        self,
        record: Record,
        seat: int,
        against: Opponents,
        name: str,
        hint: AgentLike,
        file: Path,
        is_new: bool = True,
    ) -> None:
        self.game = game = record.game
        self.seat = check_whole("seat", seat, 0, game.num_players - 1)
        self.hint_agent = hint
        home = Path.cwd()  # a bot may change the working directory
        self._seed = record.seed
        self.agents = seating.rivals_by_seat(game.num_players, self.seat, against)
        self._runner = runner_for(game, 1, list(self.agents.values()))
        rivals = list(self.agents)
        self._seating = [
            rivals.index(s) if s in rivals else CALLER for s in range(game.num_players)
        ]
        self._hinter = make_agent(hint)
        if any(hint is agent for agent in self.agents.values()):  # or a hint would restart a bot
            self._hinter = copy_agent(self._hinter)
        self._labels = seating.labels_of(self.agents, name, record.players)
        self.names = seating.display_names(self._labels, game.num_players)
        (self.hint_name,) = seating.display_names([agent_label(hint)], 1)

        self.recent: list[BotMove] = []
        self._own_moves: list[int] = []  # the indices of the person's moves, for undo
        for index, state in enumerate(record.states()):
            if index < len(record.actions) and self._begins_own_move(state):
                self._own_moves.append(index)
        # What the file holds, and the same as action ids. After an undo it is ahead of the game.
        self._saved = dataclasses.replace(record, players=self._labels, agents=())
        self._saved_moves = state.moves()
        self._redo_stops: set[int] = set()
        if undone := None if is_new else files.load_undo(home / file, record):
            self._own_moves = [index for index in self._own_moves if index < undone.move]
            self._redo_stops, state = set(undone.redo_stops), self._state_after(undone.move)
        self._set_state(state)
        self.version, self.save_problem = _fresh_version(), ""
        self._file = files.GameFile(file, self._saved, is_new, home)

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
        return cls(record, seat, against, name, hint, files.new_file(game, file))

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
        move: int | None = None,
        game: Any = None,
    ) -> Self:
        """Go on with any record, by default with the players that it names.

        A person's game goes on in its own file, from where it was left, and what was undone
        can be redone. The game goes on in a new file if `file` is given, or if it is a game of
        bots or a saved copy, has other players than before, or starts after only `move` moves.
        `game` names your own game or house rule, as for `load_record`.
        """
        record, source = load_record(path, game), Path(path).expanduser()
        count, person = record.game.num_players, seating.person_in(record.players)
        old_seat, old_name = person or (0, DEFAULT_NAME)
        seat = old_seat if seat is None else check_whole("seat", seat, 0, count - 1)
        name = old_name if name is None else name
        against = against or [
            seating.recorded_agent(record, rival) for rival in seating.clockwise(count, seat)
        ]
        labels = seating.labels_of(
            seating.rivals_by_seat(count, seat, against), name, record.players
        )
        is_same = move is None and record.players in (labels, ())
        if file is None:
            is_own = is_same and person is not None and not files.is_copy(source)
        elif (is_own := Path(file).expanduser().resolve() == source.resolve()) and not is_same:
            raise OptionError(
                f"{file}: going on there would change its players or moves; name another file"
            )
        target = source if is_own else files.new_file(record.game, file)
        if move is None and not is_own and (undone := files.load_undo(source, record)):
            move = undone.move
        record = record if move is None else first_moves(record, move)
        return cls(record, seat, against, name, hint, target, is_new=not is_own)

    def close(self) -> None:
        """Unlock the file. No more moves can be made. A `with` block does this at its end."""
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    @property
    def file(self) -> Path:
        """Where the game is saved. It moves on rather than overwrite a finished game."""
        return self._file.path

    @property
    def finished_file(self) -> Path | None:
        """The file of the finished game that this one left by an undo and a different move."""
        return self._file.finished_path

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

    @property
    def can_redo(self) -> bool:
        """Whether moves have been taken back, and no different one has been made since."""
        return len(self.state.moves()) < len(self._saved_moves)

    def view(self) -> View:
        """What the person may know."""
        return self.state.view(self.seat)

    def record(self) -> Record:
        """The game so far. It holds the seed, and so every secret."""
        return Record.from_state(self.state, self._labels)

    def choices(self) -> list[Choice]:
        """The person's legal moves, in words. Empty unless the person is to move."""
        if not (view := self.view()).is_to_move:
            return []
        return self.game.ruleset.choices(view.redrawn, view.legal_actions)

    def play(self, action: int, then: Sequence[int] = ()) -> None:
        """Make the person's move, or raise `IllegalActionError` and change nothing.

        `then` has further actions, such as a high bid's, that count as the same move for `undo`.
        """
        self._require_turn()
        played, trial, pending = len(self.state.moves()), self.state.clone(), [action, *then]
        while pending:
            if trial.current_player != self.seat:
                raise IllegalActionError("then: your turn ends before these actions do")
            seen = trial.num_events
            trial.apply(pending.pop(0))  # raises where the runner would take it as a forfeit
            for event in trial.full_history(seen)[1:]:  # the engine plays a lone action itself
                is_own = event.kind == "decision" and event.player == self.seat
                if is_own and pending[:1] == [event.subject]:
                    pending.pop(0)
        if self._begins_own_move(self.state):
            self._own_moves.append(played)
        for each in trial.moves()[played:]:
            self._runner.apply(_ROW, np.array([each], np.int64))
        self.recent = []
        self._changed()

    def advance(self) -> None:
        """Let bots move until the person sees something happen, or is to move.

        Secret moves are made in one go, so that not even their number shows.
        """
        self._require_open()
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
                        self.recent.append(BotMove(seat, choice))
                    break
        finally:
            self._changed()

    def undo(self) -> None:
        """Take back the person's last move. It can be redone until a different one is made."""
        self._require_open()
        if not self.can_undo:
            raise IllegalActionError("there is no move of yours to take back")
        self._redo_stops.add(len(self.state.moves()))
        self._go_to(self._own_moves.pop())

    def redo(self) -> None:
        """Make the move that `undo` took back, with the bots' answers to it."""
        self._require_open()
        if not self.can_redo:
            raise IllegalActionError("there is no move to make again")
        played = len(self.state.moves())
        if self._begins_own_move(self.state):
            self._own_moves.append(played)
        self._go_to(
            min(stop for stop in {*self._redo_stops, len(self._saved_moves)} if stop > played)
        )

    def hint(self) -> list[tuple[Choice, float]]:
        """The hint agent's share for each move that it rates, best first. It sees no secrets."""
        self._require_turn()
        try:
            self._hinter.start(self.game, self.seat, self._agent_seed(self.state, self.seat))
            shares = {int(a): float(share) for a, share in self._hinter.rate(self.view()).items()}
        except Exception as error:
            raise AgentError(f"{self.hint_name} gave no hint: {error}") from error
        rated = [(c, shares[c.action]) for c in self.choices() if 0 < shares.get(c.action, 0) <= 1]
        if not rated:
            raise AgentError(f"{self.hint_name} gave no legal move a share between 0 and 1")
        return sorted(rated, key=lambda pair: -pair[1])

    def save_copy(self) -> Path:
        """Keep the game as it stands, in a file that later moves leave alone."""
        return files.save_copy(self.record(), self._file.absolute, self.state.round)

    def _begins_own_move(self, state: State) -> bool:
        """A move of several actions, such as a high bid, begins only once."""
        is_to_move = state.current_player == self.seat
        return is_to_move and not self.game.ruleset.guide().is_mid_move(state.position)

    def _require_open(self) -> None:
        if not self._file.is_open:
            raise IllegalActionError("the table is closed")

    def _require_turn(self) -> None:
        self._require_open()
        if not self.is_persons_turn:
            raise IllegalActionError("the game is over" if self.is_over else "it is not your turn")

    def _go_to(self, count: int) -> None:
        self._set_state(self._state_after(count))
        self._changed()

    def _state_after(self, count: int) -> State:
        state = self.game.new_state(self._seed)
        for action in self._saved_moves[:count]:
            state.apply(action)
        return state

    def _agent_seed(self, state: State, seat: int) -> int:
        own = int(agent_seeds(self._seed, self.game.num_players)[0, seat])
        return child_seed(own, len(state.moves()))

    def _set_state(self, state: State) -> None:
        # Bots start afresh, since what they remember may not have happened in this state.
        seeds = [self._agent_seed(state, seat) for seat in range(self.game.num_players)]
        self._runner.take_up(0, state)
        self._runner.seat(_ROW, [self._seating], [seeds])
        self.recent = []

    def _bot_move(self, seat: int) -> Choice:
        """Make one bot move. A bot's error may reveal its secrets, so ours only chains it."""
        before = self.state.clone()
        played = len(before.moves())
        try:
            if before.moves() == self._saved_moves[:played] and played < len(self._saved_moves):
                # The person has repeated an undone move, so the bot repeats its answer.
                self._runner.apply(_ROW, np.array([self._saved_moves[played]], np.int64))
            else:
                self._runner.run(_ROW, decisions=1)
        except Exception as error:
            illegal = isinstance(error.__cause__, IllegalActionError)
            fault = "chose an illegal move" if illegal else f"failed with {type(error).__name__}"
            raise AgentError(f"{self.names[seat]} {fault}; the game is as it was") from error
        return self.game.ruleset.choices(before.position, self.state.moves()[-1:])[0]

    def _changed(self) -> None:
        self.version, moves = _fresh_version(), self.state.moves()
        if moves != self._saved_moves[: len(moves)]:
            self._saved, self._saved_moves, self._redo_stops = self.record(), moves, set()
        try:
            self._file.save(self._saved, files.UndoPoint(len(moves), frozenset(self._redo_stops)))
            self.save_problem = ""
        except DataError as error:
            self.save_problem = str(error)


def first_moves(record: Record, count: int) -> Record:
    """The game as it stood after that many moves, for playing on."""
    count = check_whole("move", count, 0, len(record.actions))
    part = dataclasses.replace(record, actions=record.actions[:count], result=None, forfeits=())
    if next(itertools.islice(part.states(), count, None)).is_terminal:
        raise OptionError(f"move: the game is over after {count} moves; choose an earlier one")
    return part


def _fresh_version() -> str:
    # Not a counter, which a page left open from an earlier run could match.
    return secrets.token_hex(8)
