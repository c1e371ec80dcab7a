"""Reading a saved position. Compiled rules check no bounds, so a bad one is refused here."""

import bisect
from typing import Annotated, Any

from numpy.typing import NDArray
from pydantic import StrictBool

from future_energy_env.compiled import NOBODY, has
from future_energy_env.compiled.jit.unit import Unit
from future_energy_env.compiled.ruleset import MAX_TOTAL, PositionArray, fields
from future_energy_env.games.powerline.engine import terms
from future_energy_env.games.powerline.engine.terms import TILE_LETTERS, Colour, ScoreSource
from future_energy_env.games.powerline.setup.components import MAX_ROUNDS, Columns, Face, Letter
from future_energy_env.games.powerline.setup.options import Seat
from future_energy_env.games.powerline.setup.variant import Variant
from future_energy_env.io.schema import (
    Name,
    Schema,
    Whole,
    numbered,
    one_of,
    require,
    sized,
    validate,
    within,
)

Pile = Annotated[Whole, within(0, 10_000)]


class SavedLine(Schema):
    origin: Name
    tokens: Annotated[Whole, within(1, terms.MAX_SECTIONS)]


class SavedPlayer(Schema):
    board: Name
    points: Annotated[Whole, within(-MAX_TOTAL, MAX_TOTAL)]
    earned: dict[
        Annotated[str, one_of("source", ScoreSource.labels())],
        Annotated[Whole, within(-MAX_TOTAL, MAX_TOTAL)],
    ]
    jokers: Pile
    vacation: StrictBool
    worker_tiles: Columns
    island: Annotated[list[Pile], sized(terms.NUM_FACES, terms.NUM_FACES)]
    lines: dict[Name, SavedLine]
    plan: list[str]


class SavedPosition(Schema):
    round: Annotated[Whole, within(1, MAX_ROUNDS)]
    to_move: Seat | None
    over: StrictBool
    dice: dict[Annotated[str, one_of("colour", Colour.labels())], Face]
    scoring_tiles: list[Letter]
    players: list[SavedPlayer]


def load_position(
    variant: Variant, data: Any, position: PositionArray, rules: NDArray[Any], queries: Unit
) -> None:
    """Plans are replayed move by move, so that the rules themselves check them."""
    saved, state = validate(SavedPosition, data), fields(position)
    _load_table(variant, saved, state)
    for seat in range(variant.num_players):
        _load_player(variant, saved, seat, state)
    queries.derive_fields(rules, position)
    action = numbered("action", variant.action_names)
    for seat, player in enumerate(saved.players):
        place = f"players.{seat}.plan"
        require(not (saved.over and player.plan), place, "must be empty once the game is over")
        for name in player.plan:
            require(not has(state.ready, seat), place, f"goes on with {name!r} after its end")
            is_legal = queries.try_move(rules, position, seat, action(name, place))
            require(is_legal, place, f"{name!r} is illegal at that point")
        if saved.to_move is not None:
            is_ready = has(state.ready, seat)
            require(
                is_ready or seat >= saved.to_move, place, "must be complete, as its turn is past"
            )
            require(not is_ready or seat != saved.to_move, place, "is complete, yet it is to move")
            require(
                not player.plan or seat <= saved.to_move, place, "must be empty before its turn"
            )


def _load_table(variant: Variant, saved: SavedPosition, state: Any) -> None:
    seats, tiles = variant.num_players, saved.scoring_tiles
    require(len(saved.players) == seats, "players", f"expected {seats}")
    require((saved.to_move or 0) < seats, "to_move", f"there is no seat {saved.to_move}")
    require(saved.round <= variant.num_rounds, "round", f"the last is {variant.num_rounds}")
    require(len(saved.dice) == len(Colour), "dice", "needs a face for each of the six colours")
    require(len(set(tiles)) == len(tiles) == terms.TILES_IN_PLAY, "scoring_tiles", "needs three")
    if saved.over:
        require(saved.round == variant.num_rounds, "over", "is true before the last round")
        require(saved.to_move is None, "to_move", "must be null once the game is over")
    elif state.forfeiter == NOBODY:
        require(saved.to_move is not None, "to_move", "needs a seat while the game goes on")
    state.round = saved.round
    state.player = NOBODY if saved.to_move is None else saved.to_move
    scoring_rounds = variant.components.scoring_rounds
    state.scorings_done = bisect.bisect_left(scoring_rounds, saved.round) + saved.over
    state.dice[:] = [saved.dice[colour] - 1 for colour in Colour.labels()]
    state.tiles[:] = [TILE_LETTERS.index(letter) for letter in tiles]


def _load_player(variant: Variant, saved: SavedPosition, seat: int, state: Any) -> None:
    player, place = saved.players[seat], f"players.{seat}"
    rounds_left = variant.num_rounds - saved.round + (not saved.over)
    require(
        sum(player.worker_tiles) >= rounds_left,
        f"{place}.worker_tiles",
        f"too few for the {rounds_left} round(s) left",
    )
    require(
        variant.options.vacation or not player.vacation,
        f"{place}.vacation",
        "this game is played without the tile",
    )
    state.board[seat] = numbered("board", variant.boards)(player.board, f"{place}.board")
    state.points[seat], state.jokers[seat] = player.points, player.jokers
    state.earned[seat] = [player.earned.get(source, 0) for source in ScoreSource.labels()]
    state.has_vacation[seat] = player.vacation
    state.chart[seat, 1:] = player.worker_tiles
    state.island[seat] = player.island
    for name, built in player.lines.items():
        line = numbered("line", variant.lines)(name, f"{place}.lines")
        where = f"{place}.lines.{name}"
        sections = len(variant.faces[0][line])
        require(not state.tokens[seat, line], where, "occurs twice")
        require(built.tokens <= sections, f"{where}.tokens", f"the line has {sections} sections")
        ends = numbered("end", (variant.stations[station] for station in variant.line_ends[line]))
        state.backward[seat] |= ends(built.origin, f"{where}.origin") << line
        state.tokens[seat, line] = built.tokens
