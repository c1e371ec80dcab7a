"""Reading a saved state back. Every value is checked, since compiled code checks none."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from future_energy_env.core.definition import SOURCE_DIGEST, GameDefinition
from future_energy_env.core.forfeits import FORFEITED_STATE_FORMAT, Adjudged, Forfeit
from future_energy_env.core.state import State
from future_energy_env.io.errors import DataError
from future_energy_env.io.files import check_format
from future_energy_env.io.schema import Name, Schema, Whole, differences, require, validate
from future_energy_env.migrations import descriptions


class _SavedForfeit(Schema):
    seat: Whole
    move: Whole
    kind: Name


class SavedGame(Schema):
    """What a saved state and a record both hold."""

    kind: str
    format: Whole
    game: str
    options: dict[str, Any]
    components: dict[str, Any]
    source_digest: str | None = None
    observe_rules: bool = False
    forfeits: list[_SavedForfeit] = []  # noqa: RUF012 (pydantic copies it)

    def all_forfeits(self, last_move: float = math.inf) -> tuple[Forfeit, ...]:
        seats = {each.seat for each in self.forfeits}
        require(len(seats) == len(self.forfeits), "forfeits", "names a seat twice")
        for each in self.forfeits:
            require(1 <= each.move <= last_move, "forfeits", f"there is no move {each.move}")
        return tuple(Forfeit(**each.model_dump()) for each in self.forfeits)


class _SavedState(SavedGame):
    position: dict[str, Any]
    forfeiter: Whole | None
    streams: Any  # checked by the backend
    disqualified: list[Whole] = []  # noqa: RUF012


def state_format(data: Any) -> int:
    """The format of a saved state. Raises `DataError` for anything else, or a later format."""
    return check_format(data, "state", FORFEITED_STATE_FORMAT)


def state_from_dict(game: GameDefinition, data: Mapping[str, Any]) -> State:
    version = state_format(data)
    if game.ruleset.code and isinstance(own := data.get("position"), dict):
        # A user's rules may save more, and nest deeper, than `validate` allows.
        saved = validate(_SavedState, {**data, "position": {}}).model_copy(update={"position": own})
    else:
        saved = validate(_SavedState, data)
    if version == 1 and saved.game == game.name:
        game, saved = _upgraded(game, saved)
    described = game.describe()
    for key in ("game", SOURCE_DIGEST, "options", "components"):
        for place, _, _ in differences(described.get(key), getattr(saved, key), key):
            raise DataError(f"{place}: differs from this game's; `load_state` makes the saved game")
    _check_seats(game, "forfeiter", [] if saved.forfeiter is None else [saved.forfeiter])
    position, log = game.backend.load(dict(saved)), bytearray()
    game.backend.play_forced(position, log)
    state = State(game, position, None, log)
    if not state.is_terminal and not state.legal_actions():
        raise DataError("position: the player to move has no legal action")
    if not saved.disqualified and not saved.forfeits:
        return state
    _check_seats(game, "disqualified", saved.disqualified)
    if not state.is_terminal:
        raise DataError("disqualified: set, though the game goes on")
    forfeits = saved.all_forfeits()
    if not {forfeit.seat for forfeit in forfeits} <= set(saved.disqualified):
        raise DataError("forfeits: names a seat that is not among the disqualified")
    return Adjudged(state, saved.disqualified, forfeits)


def _check_seats(game: GameDefinition, key: str, seats: Iterable[int]) -> None:
    for seat in seats:
        if not 0 <= seat < game.num_players:
            raise DataError(f"{key}: there is no seat {seat}")


def _upgraded(game: GameDefinition, saved: _SavedState) -> tuple[GameDefinition, _SavedState]:
    """For format 1: the game with the options that it was played by, and the state as format 2."""
    ruleset, schema = game.ruleset, game.ruleset.options_schema
    options = descriptions.options_from_0_1(game.name, saved.options)
    added = {key: value for key, value in options.items() if key not in saved.options}
    if not added.items() <= game.options.items():
        ruleset = type(ruleset)(validate(schema, game.options | added), ruleset.components)
        game = type(game)(ruleset, game.reward, game.on_illegal, game.observe_rules)
    return game, saved.model_copy(
        update={
            "options": validate(schema, options, place="options").model_dump(mode="json"),
            "components": descriptions.components_from_0_1(saved.components, game.components),
        }
    )
