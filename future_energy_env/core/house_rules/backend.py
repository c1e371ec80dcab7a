"""`HouseBackend`: plays a compiled game one decision at a time, and calls a house rule between."""

import dataclasses
import functools
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Annotated, Any, Protocol, cast

import numpy as np
from pydantic import Field, StrictBool

from future_energy_env.core.backend import (
    DECISION,
    EVENT,
    ILLEGAL,
    NOBODY,
    NONE,
    Backend,
    Floats,
    Masks,
    Position,
    unpacked,
)
from future_energy_env.core.definition import GameDefinition
from future_energy_env.core.house_rules.position import HousePosition, RuleState, next_stream
from future_energy_env.core.house_rules.rule import HOUSE_RULE, HouseRule, defined
from future_energy_env.core.house_rules.seating import by_player
from future_energy_env.core.user_rules import values
from future_energy_env.core.user_rules.code import RuleCode
from future_energy_env.io.checks import as_whole
from future_energy_env.io.errors import DataError, RuleError, listing, unknown
from future_energy_env.io.schema import Schema, Whole, require, sized, validate, within

_Count = Annotated[Whole, within(0, 10**12)]
_Event = Annotated[list[Annotated[Whole, within(-(2**31), 2**31 - 1)]], sized(5, 5)]


class Stepwise(Protocol):
    """What a house rule needs of the game's backend: to stop before the forced decisions too."""

    def set_up(self, seed: int, log: bytearray) -> Position:
        """As `deal`, but it plays no forced decision."""

    def decide(self, position: Position, action: int, is_forced: bool, log: bytearray) -> int:
        """Play this legal action, and no other. Returns the seat to move."""

    def forced(self, position: Position) -> int:
        """The action that the game would play without asking, or NONE."""


class _Saved(Schema):
    """The key "house_rule" of a saved position, apart from its "memory"."""

    players: list[Whole]
    stream: Annotated[str, Field(pattern="^[0-9a-fA-F]{1,16}$")]
    recent: list[_Event]
    moves: _Count
    answers: _Count
    chosen: _Count | None
    stopped_at: Whole | None  # after a forfeit, the seat that was to make the game's next move
    seat: Whole | None
    legal: list[str]
    is_question: StrictBool


class HouseBackend(Backend):
    """Its position is a `HousePosition`, and its seats are that position's players.

    Attributes:
        plain: The game without the rule.
        names: The game's actions, and then the rule's.
        num_features: How many numbers the rule adds to an observation.
    """

    def __init__(self, plain: GameDefinition, rule: HouseRule, code: RuleCode, options: str):
        """`options` is any text that differs when the rule's options do."""
        self.plain, self.rule, self._code, self._game = plain, rule, code, plain.backend
        identity = self._game.identity + f"{code.digest} {options}".encode()
        super().__init__(plain.num_players, self._game.max_score, identity)
        self._steps = cast(Stepwise, self._game)
        self._first_answer, self._first_feature = int(plain.num_actions), plain.observation_size
        self._answers = {name: self._first_answer + n for n, name in enumerate(rule.actions)}
        self.names = (*plain.ruleset.action_names(), *rule.actions)
        self._most_moves = plain.ruleset.max_decisions() + rule.max_moves
        # A method that the rule does not have is skipped, which saves most of the time.
        self._question, self._allow, self._after, self._observe, self._resample = (
            defined(rule, name) for name in ("question", "allow", "after", "observe", "resample")
        )

    @functools.cached_property
    def num_features(self) -> int:
        if not self._observe:
            return 0
        return len(self.read(self.deal(0, bytearray()), self._features, 0))

    # Playing.

    def deal(self, seed: int, log: bytearray) -> HousePosition:
        try:
            position, state = self._start(seed, log)
            self._play_on(position, state, position.forced, log)
        except Exception as error:
            raise self._code.error(error, f"at the start of the game with seed {seed}") from error
        return position

    def _start(self, seed: int, log: bytearray) -> tuple[HousePosition, RuleState]:
        table = self._steps.set_up(seed, dealt := bytearray())
        log += dealt
        seats = tuple(range(self.num_players))
        position = HousePosition(table, {}, seats, next_stream(seed), bytes(dealt))
        self.rule.start(state := RuleState(self.plain, position, log), position.memory)
        self._find_decision(position, state)
        return position, state

    def replay(self, seed: int, moves: Iterable[int], log: bytearray) -> Iterator[HousePosition]:
        """Play a finished game again, and stop before every decision, forced ones included."""
        (position, state), chosen = self._start(seed, log), iter(moves)
        while position.legal:
            state._flush()
            yield position
            action = next(chosen) if position.forced == NONE else position.forced
            self._step(position, state, action, log)
        state._flush()

    def play(self, position: HousePosition, action: int, log: bytearray) -> int:
        if action not in position.legal:
            return ILLEGAL
        if position.chosen is not None:
            position.chosen += action != position.forced
        try:
            self._play_on(position, RuleState(self.plain, position, log), action, log)
        except Exception as error:
            when = f"{position.when('at')}, {self.names[action]!r}"
            raise self._code.error(error, when) from error
        return self.player(position)

    def play_forced(self, position: HousePosition, log: bytearray) -> int:
        if position.forced == NONE:
            return self.player(position)
        return self.play(position, position.forced, log)

    def _play_on(
        self, position: HousePosition, state: RuleState, action: int, log: bytearray
    ) -> None:
        """Play the action, unless it is NONE, and every forced one after it."""
        while action != NONE:
            self._step(position, state, action, log)
            action = position.forced
        state._flush()

    def _step(self, position: HousePosition, state: RuleState, action: int, log: bytearray) -> None:
        seat, is_forced = position.seat, action == position.forced
        if position.is_question:
            position.answers += 1
            state._flush()
            log += EVENT.pack(DECISION, position.players[seat], NOBODY, action, int(is_forced))
            self.rule.answer(state, position.memory, seat, self.names[action])
        else:
            position.moves += 1
            events = state._begin_move()
            state._player = self._steps.decide(position.table, action, is_forced, events)
            if self._after:
                self._after(state, position.memory, seat, action)
        if position.answers > self.rule.max_moves or position.moves > self._most_moves:
            raise self._broken(
                position,
                f"it has added more than {self.rule.max_moves} moves to one game. Does it let "
                "the game end? If so, raise its max_moves",
            )
        self._find_decision(position, state)

    def _find_decision(self, position: HousePosition, state: RuleState) -> None:
        asked = None
        if self._question and state._player != NOBODY:
            asked = self._question(state, position.memory)
        if asked is None:
            self._list_moves(position, state)
            return
        position.seat, position.legal = self._checked_question(position, asked)
        position.forced = position.legal[0] if len(position.legal) == 1 else NONE
        position.is_question, position.is_narrowed = True, False

    def _checked_question(self, position: HousePosition, asked: Any) -> tuple[int, list[int]]:
        is_pair = isinstance(asked, tuple | list) and len(asked) == 2
        seat = as_whole(asked[0]) if is_pair and not isinstance(asked[1], str) else None
        if seat is None or not 0 <= seat < self.num_players:
            problem = f"question must return None, or a seat and a list of names; not {asked!r:.80}"
            raise self._broken(position, problem)
        if not (names := set(asked[1])):
            raise self._broken(position, "question gave no answers; to ask nothing, return None")
        for name in names - self._answers.keys():
            raise self._broken(position, f"question: {unknown('action', name, self._answers)}")
        return seat, sorted(map(self._answers.__getitem__, names))

    def _list_moves(self, position: HousePosition, state: RuleState) -> None:
        """Make the game's own next decision the position's."""
        legal = position.legal = self._game.legal(position.table)
        position.seat, position.is_question, position.is_narrowed = state._player, False, False
        position.forced = self._steps.forced(position.table) if len(legal) == 1 else NONE
        if not (self._allow and legal):
            return
        was_open, state._is_open = state._is_open, False
        given = self._allow(state, position.memory, legal.copy())
        if given is None:
            raise self._broken(position, "allow returned None; return the actions that remain")
        kept = None if type(given) is list and given == legal else set(given)
        state._is_open = was_open
        if kept is None:
            return
        allowed = [action for action in legal if action in kept]
        if not allowed or len(allowed) < len(kept):
            found = f"gave {listing(map(repr, kept - {*legal}))}" if kept else "left no action"
            names = listing(f"{action} ({self.names[action]})" for action in legal)
            raise self._broken(position, f"allow {found}; it must keep some of {names}")
        if len(allowed) < len(legal):
            position.legal, position.is_narrowed = allowed, True
            position.forced = allowed[0] if len(allowed) == 1 else NONE

    def _broken(self, position: HousePosition, problem: str) -> RuleError:
        return RuleError(f"{self._code.title}: {problem} ({position.when()})")

    def read(self, position: HousePosition, method: Callable[..., Any], *arguments: Any) -> Any:
        """Call a method of the rule that may not change the game."""
        try:
            return method(RuleState(self.plain, position, None), position.memory, *arguments)
        except Exception as error:
            raise self._code.error(error, position.when()) from error

    def refresh(self, position: HousePosition, player: int = NOBODY) -> None:
        super().refresh(position, player)
        self._game.refresh(position.table)
        if not position.is_question:
            self.read(position, lambda state, _: self._list_moves(position, state))

    def resample(self, position: HousePosition, seat: int, seed: int) -> None:
        seat = position.players.index(seat)
        seen = self.plain.ruleset.visible_events([*unpacked(position.recent)], position.table, seat)
        position.recent = b"".join(event.packed() for event in seen)
        self._game.resample(position.table, seat, seed)
        if self._resample:
            # A view's seed is known, so a bot could undo a shuffle that depended on that alone.
            self.read(
                position, self._resample, seat, np.random.default_rng([seed, position.stream])
            )
        position.stream = next_stream(seed)
        if self._resample or self.plain.ruleset.simultaneous:  # a count tells of secret moves
            position.moves, position.answers, position.chosen = min(position.moves, 1), 0, None
        if position.seat in (seat, NOBODY):
            return
        # What a rival may choose from can depend on its secrets.
        if not self._resample:
            self.refresh(position)
            return
        try:
            self._find_decision(position, state := RuleState(self.plain, position, bytearray()))
        except Exception as error:
            raise self._code.error(error, position.when()) from error
        state._flush()

    def forfeit(self, position: HousePosition) -> None:
        position.forfeiter = self.player(position)
        self._game.forfeit(position.table)
        position.seat, position.legal, position.forced = NOBODY, (), NONE
        position.is_question = position.is_narrowed = False

    def disqualify(self, position: HousePosition, seats: Sequence[int]) -> None:
        self._game.disqualify(position.table, list(map(position.players.index, seats)))
        position.forfeiter = seats[0]

    # Reading.

    def player(self, position: HousePosition) -> int:
        return NOBODY if position.seat == NOBODY else position.players[position.seat]

    def legal(self, position: HousePosition) -> list[int]:
        return list(position.legal)

    def forfeiter(self, position: HousePosition) -> int:
        return position.forfeiter

    def round(self, position: HousePosition) -> int:
        return self._game.round(position.table)

    def scores(self, position: HousePosition) -> list[int]:
        return by_player(position, self._game.scores(position.table))

    def tiebreaks(self, position: HousePosition) -> list[int]:
        return by_player(position, self._game.tiebreaks(position.table))

    def mask(self, position: HousePosition, seat: int, out: Masks) -> None:
        seat = NOBODY if seat == NOBODY else position.players.index(seat)
        if position.is_question or position.is_narrowed:
            out[:] = 0
            out[position.legal] = seat == position.seat
        else:
            self._game.mask(position.table, seat, out[: self._first_answer])
            out[self._first_answer :] = 0

    def observe(self, position: HousePosition, seat: int, out: Floats) -> None:
        seat = position.players.index(seat)
        self._game.observe(position.table, seat, out)
        if not self._observe:
            return
        features = self.read(position, self._features, seat)
        if len(features) != self.num_features:
            problem = f"observe gave {len(features)} numbers, but {self.num_features} at the start"
            raise self._broken(position, problem)
        out[self._first_feature : self._first_feature + len(features)] = features

    def _features(self, state: RuleState, memory: Any, seat: int) -> list[float]:
        given = self._observe(state, memory, seat)
        try:
            features = list(given)
            is_in_range = [True for feature in features if 0 <= feature <= 1]
        except (TypeError, ValueError):
            problem = f"observe must return a flat list of numbers, not {given!r:.80}"
            raise self._broken(state._whole, problem) from None
        if len(is_in_range) < len(features):
            place = next(n for n, feature in enumerate(features) if not 0 <= feature <= 1)
            problem = f"observe gave {features[place]} at index {place}, outside [0, 1]"
            raise self._broken(state._whole, problem)
        return features

    # Copying and saving.

    def copy(self, position: HousePosition) -> HousePosition:
        table, memory = self._game.copy(position.table), values.clone(position.memory)
        return HousePosition(table, memory, *_after_memory(position))

    def to_bytes(self, position: HousePosition) -> bytes:
        parts = self._game.to_bytes(position.table), position.memory, *_after_memory(position)
        return values.to_bytes(parts, self._code.classes)

    def from_bytes(self, raw: bytes) -> HousePosition:
        table, *rest = values.from_bytes(raw, self._code.classes)
        return HousePosition(self._game.from_bytes(table), *rest)

    def save(self, position: HousePosition) -> dict[str, Any]:
        saved = self._game.save(position.table)
        saved["position"][HOUSE_RULE] = {
            "memory": values.to_json(position.memory, self._code.classes),
            "players": list(position.players),
            "stream": f"{position.stream:016x}",
            "recent": list(map(list, unpacked(position.recent))),
            "moves": position.moves,
            "answers": position.answers,
            "chosen": position.chosen,
            "stopped_at": saved["forfeiter"],
            "seat": None if position.seat == NOBODY else position.seat,
            "legal": [self.names[action] for action in position.legal],
            "is_question": position.is_question,
        }
        return saved | {"forfeiter": None if position.forfeiter == NOBODY else position.forfeiter}

    def load(self, saved: Mapping[str, Any]) -> HousePosition:
        data, place, seats = dict(saved["position"]), f"position: {HOUSE_RULE}", self.num_players
        require(isinstance(data.get(HOUSE_RULE), dict), place, "expected a table")
        rest = dict(data.pop(HOUSE_RULE))
        memory = values.from_json(rest.pop("memory", None), self._code.classes)  # of any size
        require(isinstance(memory, dict), place, "memory must be a table")
        own = validate(_Saved, rest, place=place)
        require(sorted(own.players) == [*range(seats)], place, "players must list each one once")
        for seat in own.seat, own.stopped_at, *(max(0, s) for e in own.recent for s in e[1:3]):
            require(seat in (None, *range(seats)), place, f"there is no seat {seat}")
        has_forfeit = saved["forfeiter"] is not None
        require(has_forfeit == (own.stopped_at is not None), place, "does not fit the forfeiter")
        table = self._game.load({**saved, "position": data, "forfeiter": own.stopped_at})

        position = HousePosition(
            *(table, memory, tuple(own.players), int(own.stream, 16)),
            b"".join(EVENT.pack(*event) for event in own.recent),
            *(own.moves, own.answers, own.chosen),
            saved["forfeiter"] if has_forfeit else NOBODY,
        )
        if not own.is_question:  # not from the file: an edit may have changed what is legal
            self.read(position, lambda state, _: self._list_moves(position, state))
            return position
        answers = set(own.legal)
        is_due = bool(answers) and self._game.player(table) != NOBODY
        if own.seat is None or not is_due or not answers <= self._answers.keys():
            raise DataError(f"{place}: its seat and legal actions do not fit the position")
        position.seat, position.is_question = own.seat, True
        position.legal = sorted(self._answers[name] for name in answers)
        return position


_after_memory = operator.attrgetter(
    *(field.name for field in dataclasses.fields(HousePosition)[2:])
)
