"""Game records: a seed and the moves by name, with all that is needed to replay them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from typing import Annotated, Any

from future_energy_env.core.forfeits import Adjudged, Forfeit, fault_in_words
from future_energy_env.core.game import Game
from future_energy_env.core.pickling import public
from future_energy_env.core.registry import game_from_description
from future_energy_env.core.restoring import SavedGame, state_format
from future_energy_env.core.ruleset import seat_name
from future_energy_env.core.seeds import MAX_SEED
from future_energy_env.core.state import State
from future_energy_env.io.errors import DataError, IllegalActionError, InputError, OptionError
from future_energy_env.io.files import PathLike, check_format, errors_from, read_json, write_json
from future_energy_env.io.schema import Schema, Whole, validate, within

RECORD_FORMAT = 2


class _Result(Schema):
    scores: list[Whole]
    winners: list[Whole]
    end_cause: str
    forfeiter: Whole | None = None


class _SavedRecord(SavedGame):
    seed: Annotated[Whole, within(0, MAX_SEED)]
    players: list[str] = []  # noqa: RUF012 (pydantic copies it)
    actions: list[str]
    result: _Result | None
    agents: list[str] = []  # noqa: RUF012


def _result_of(state: State) -> dict[str, Any] | None:
    if not state.is_terminal:
        return None
    return {
        "scores": state.scores(),
        "winners": state.winners(),
        "end_cause": state.end_cause,
        "forfeiter": state.forfeiter,
    }


@dataclass(frozen=True)
class Record:
    """A game, finished or not. It opens even if its moves no longer replay."""

    game: Game
    """The variant that was played."""
    seed: int
    """The deal, for `game.new_state`."""
    actions: tuple[str, ...]
    """The moves by name, without those that the engine played itself."""
    result: dict[str, Any] | None
    """`scores`, `winners`, `end_cause` and `forfeiter`; None if unfinished."""
    players: tuple[str, ...] = ()
    """Who sat in each seat, if known."""
    source: str = field(default="record", compare=False)  # for error messages
    forfeits: tuple[Forfeit, ...] = ()
    """In a tournament, each `seat` that forfeited, with the `move` from which a substitute played
    for it, and the `kind` of fault. The result and the last state have them in last place."""
    agents: tuple[str, ...] = ()
    """Who played each seat, as `make_agent` takes it, or "" for a player that has no such name.
    It is set only if a name in `players` is just a label."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "forfeits", tuple(map(Forfeit._make, self.forfeits)))

    @classmethod
    def from_state(cls, state: State, players: Sequence[str] = ()) -> "Record":
        """The game so far, of a state that was dealt rather than loaded or sampled."""
        if state.seed is None:
            raise InputError("a loaded, sampled or adjusted state has no record; use its save()")
        count = state.game.num_players
        if isinstance(players, str) or len(players) not in (0, count):
            raise OptionError(f"players: expected a list of {count} names, or none")
        actions = tuple(state.game.action_name(action) for action in state.moves())
        names, forfeits = tuple(map(str, players)), getattr(state, "forfeits", ())
        return cls(state.game, state.seed, actions, _result_of(state), names, forfeits=forfeits)

    def states(self) -> Iterator[State]:
        """The deal, and the state after each move. It is one object: clone what you keep.

        Raises:
            DataError: It names the first move that cannot be played, or how the result differs.
        """
        state = self.game.new_state(self.seed)
        forfeited = self.result is not None and self.result["forfeiter"] is not None
        for played in range(len(self.actions) + 1):
            if played:
                self._play(state, played)
            if forfeited and played == len(self.actions) and not state.is_terminal:
                state.forfeit()
            elif self.forfeits and state.is_terminal:
                state = Adjudged(state, [forfeit.seat for forfeit in self.forfeits], self.forfeits)
            yield state
        if (found := _result_of(state)) != self.result:
            raise DataError(
                f"{self.source}: result: the record says {self.result or 'unfinished'}, "
                f"but its moves give {found or 'an unfinished game'}"
            )

    def _play(self, state: State, number: int) -> None:
        try:
            state.apply(self.game.parse_action(self.actions[number - 1]))
        except IllegalActionError as error:
            raise DataError(f"{self.source}: move {number}: {error}") from None

    def replay(self) -> State:
        """Play all the moves and verify the result."""
        *_, state = self.states()
        return state

    def to_dict(self) -> dict[str, Any]:
        """As JSON data, with the game's options and components."""
        return {
            "kind": "record",
            "format": RECORD_FORMAT,
            # As text, since many JSON readers round large numbers.
            "seed": str(self.seed),
            "players": list(self.players),
            **({"agents": list(self.agents)} if self.agents else {}),
            "result": self.result,
            **({"forfeits": [each._asdict() for each in self.forfeits]} if self.forfeits else {}),
            "actions": list(self.actions),
            **self.game.describe(),
        }

    @classmethod
    def from_dict(cls, data: Any, source: str = "record", game: Any = None) -> "Record":
        """The record that `to_dict` described. Error messages begin with `source`.

        `game` is as for `load_record`.
        """
        with errors_from(source):
            version = check_format(data, "record", RECORD_FORMAT)
            saved = validate(_SavedRecord, data)
            game = game_from_description(data, game, first_release=version == 1)
            for key, names in (("players", saved.players), ("agents", saved.agents)):
                if len(names) not in (0, game.num_players):
                    raise DataError(f"{key}: expected {game.num_players} names, or none")
            forfeits = saved.all_forfeits(len(saved.actions) + 1)
            if not all(0 <= each.seat < game.num_players for each in forfeits):
                raise DataError(f"forfeits: expected seats from 0 to {game.num_players - 1}")
        result = saved.result.model_dump() if saved.result else None
        actions, players, agents = map(tuple, (saved.actions, saved.players, saved.agents))
        return cls(game, saved.seed, actions, result, players, source, forfeits, agents)

    def save(self, path: PathLike) -> None:
        """Write `to_dict()` to a file for `load_record`."""
        write_json(path, self.to_dict())

    def __reduce__(self) -> tuple[Any, ...]:
        given = {each.name: getattr(self, each.name) for each in fields(self)}
        given["forfeits"] = tuple(map(tuple, self.forfeits))
        return public("Record"), tuple(given.values())


def load_record(path: PathLike, game: Any = None) -> Record:
    """The record in a file from `Record.save`. Its moves are not checked until it is replayed.

    Args:
        game: Your own game or house rule, if the record was played by one: the class,
            "file.py:Class", or a `Game` made with it. A file never runs code by itself.
    """
    return Record.from_dict(read_json(path), str(path), game)


def load_state(path: PathLike, game: Any = None) -> State:
    """The state in a file from `State.save`, in the variant that the file describes.

    `game` is as for `load_record`.
    """
    data = read_json(path)
    with errors_from(path):
        version = state_format(data)
        saved = game_from_description(data, game, first_release=version == 1)
        return saved.state_from_dict({**data, **saved.describe()})


def transcript(record: Record) -> Iterator[str]:
    """Lines of text: every move with its effects, secrets included, then the verified result.

    Raises:
        DataError: After the last line that replays, if a move or the result differs.
    """
    game = record.game
    options = ", ".join(f"{key}={value}" for key, value in game.options.items())
    yield f"{game.ruleset.title} ({game.name}), seed {record.seed}"
    yield f"Options: {options}"
    for seat, name in enumerate(record.players):
        yield f"{seat_name(seat)} is {name}"
    told = 0
    for number, state in enumerate(record.states()):
        events = state.full_history(told)
        told = state.num_events
        for seat, _, kind in (each for each in record.forfeits if each.move == number):
            yield f"      {seat_name(seat)} {fault_in_words(kind)}; a substitute plays on"
        for place, event in enumerate(events):
            is_move = number > 0 and place == 0 and event.kind == "decision"
            yield f"{number:4d}. {event}" if is_move else f"      {event}"
    yield from _ending(state, {state.forfeiter, *(each.seat for each in record.forfeits)})


def _ending(state: State, forfeiters: set[int | None]) -> Iterator[str]:
    if not state.is_terminal:
        yield "The game is unfinished; all its moves are legal."
        return
    yield f"The game ended in round {state.round}: {str(state.end_cause).replace('_', ' ')}."
    for seat, (score, items) in enumerate(zip(state.scores(), state.score_items(), strict=True)):
        parts = ", ".join(f"{key.replace('_', ' ')} {n}" for key, n in items.items() if n)
        remark = " and wins" if seat in state.winners() else ""
        remark += " and forfeits" if seat in forfeiters else ""
        yield f"{seat_name(seat)} scores {score}{remark}" + (f" ({parts})" if parts else "")
    yield "The result is verified."
