"""Reading a saved state back, with every value checked before compiled code sees it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import Field

from future_energy_env.compiled import NOBODY
from future_energy_env.compiled.position import NUM_STREAMS
from future_energy_env.core.state import STATE_FORMAT, State
from future_energy_env.io.errors import DataError
from future_energy_env.io.files import check_format, errors_from
from future_energy_env.io.schema import Schema, Whole, differences, sized, validate

if TYPE_CHECKING:
    from future_energy_env.core.game import Game


class _SavedState(Schema):
    kind: str
    format: Whole
    game: str
    options: dict[str, Any]
    components: dict[str, Any]
    observe_rules: bool = False
    position: dict[str, Any]
    forfeiter: Whole | None
    streams: Annotated[
        list[Annotated[str, Field(pattern="^[0-9a-fA-F]{1,16}$")]], sized(NUM_STREAMS, NUM_STREAMS)
    ]


def state_from_dict(game: Game, data: Mapping[str, Any]) -> State:
    version = check_format(data, "state", STATE_FORMAT)
    saved = validate(_SavedState, data)
    if version == 1 and saved.game == game.name:
        game, saved = _as_played(game, saved)
    described = game.describe()
    for key in ("game", "options", "components"):
        for place, _, _ in differences(described[key], getattr(saved, key), key):
            raise DataError(f"{place}: differs from this game's; `load_state` makes the saved game")
    position = np.zeros(1, game.engine.position_dtype)
    position["streams"] = [[np.uint64(int(stream, 16)) for stream in saved.streams]]
    position["forfeiter"] = NOBODY
    if saved.forfeiter is not None:
        if not 0 <= saved.forfeiter < game.num_players:
            raise DataError(f"forfeiter: there is no seat {saved.forfeiter}")
        position["forfeiter"] = saved.forfeiter
    with errors_from("position"):
        game.ruleset.load_position(saved.position, position)
    if saved.forfeiter is not None and position["player"][0] != NOBODY:
        raise DataError("forfeiter: set, though the game goes on")
    state = State(game, position)
    state.settle()
    if not state.is_terminal and not state.legal_actions():
        raise DataError("position: the player to move has no legal action")
    return state


def _as_played(game: Game, saved: _SavedState) -> tuple[Game, _SavedState]:
    """The game under the first release's reading, and that release's state with today's keys."""
    ruleset, schema = game.ruleset, game.ruleset.options_schema
    options = schema.as_first_released(saved.options)
    reading = {key: value for key, value in options.items() if key not in saved.options}
    if not reading.items() <= game.options.items():
        ruleset = type(ruleset)(validate(schema, game.options | reading), ruleset.components)
        game = type(game)(ruleset, game.reward, game.on_illegal, game.observe_rules)
    added = ruleset.components.model_dump(mode="json", include={"format", "numbering"})
    return game, saved.model_copy(
        update={
            "options": validate(schema, options, place="options").model_dump(mode="json"),
            "components": saved.components | added,
        }
    )
