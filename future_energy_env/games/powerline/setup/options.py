"""The options of `load_game("powerline", ...)`."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import StrictBool, field_validator, model_validator

from future_energy_env.core.ruleset import BaseOptions
from future_energy_env.games.powerline.engine.terms import MAX_PLAYERS, TILE_LETTERS, TILES_IN_PLAY
from future_energy_env.io.errors import unknown
from future_energy_env.io.schema import Name, Whole, fold, one_of, within
from future_energy_env.io.shapes import Hint

# For each way of choosing the scoring tiles, the three piles that they are drawn from.
TILE_DRAWS = {
    "printed": ("A", "D", "G"),
    "per_colour": ("ABC", "DEF", "GHI"),
    "any": ("ABCDEFGHI",) * TILES_IN_PLAY,
    "any_with_special": ("ABCDEFGHIJKL",) * TILES_IN_PLAY,
}

ANY_BOARD = "any"  # in `boards`, for a seat whose board is drawn

Seat = Annotated[Whole, within(0, MAX_PLAYERS - 1)]


class Options(BaseOptions):
    num_players: Annotated[Whole, within(1, MAX_PLAYERS)] = 2
    blue_side: Annotated[StrictBool | tuple[int, ...], Hint(for_each_seat=True)] = False
    adventure_island: StrictBool = False
    scoring_tiles: Annotated[str, Hint(choices=(*TILE_DRAWS, *TILE_LETTERS))] = "printed"
    side_b: StrictBool | None = None  # by default, on unless the tiles are the printed ones
    vacation: StrictBool = True
    boards: tuple[Name, ...] | None = None
    edition: Annotated[str, one_of("edition", ["french", "english"])] = "french"

    @field_validator("blue_side", mode="before")
    @classmethod
    def _read_seats(cls, seats: Any) -> bool | tuple[int, ...]:
        if isinstance(seats, bool):
            return seats
        if not isinstance(seats, Sequence) or any(type(seat) is not int for seat in seats):
            raise ValueError(f"should be true, false or a list of seats, not {seats!r:.60}")
        return tuple(sorted(set(seats)))

    @field_validator("scoring_tiles", mode="before")
    @classmethod
    def _read_tiles(cls, tiles: Any) -> str:
        text = fold("".join(map(str, tiles)) if isinstance(tiles, Sequence) else tiles)
        if text in TILE_DRAWS:
            return text
        letters = re.sub("[ ,]", "", text).upper()
        if len(letters) == len(set(letters) & set(TILE_LETTERS)) == TILES_IN_PLAY:
            return letters
        named = "or three different letters from A to L, as 'BEK'"
        raise ValueError(f"{unknown('choice', tiles, TILE_DRAWS)}, {named}")

    @field_validator("boards", mode="before")
    @classmethod
    def _read_boards(cls, boards: Any) -> Any:
        if isinstance(boards, str | int):
            boards = str(boards).split(",")
        return [str(board) for board in boards] if isinstance(boards, Sequence) else boards

    @model_validator(mode="after")
    def _check_seats(self) -> Self:
        for seat in self.blue_seats:
            if not 0 <= seat < self.num_players:
                raise ValueError(f"blue_side: there is no seat {seat}")
        if self.boards is not None and len(self.boards) != self.num_players:
            raise ValueError(f"boards: name one for each of the {self.num_players} seat(s)")
        return self

    @property
    def blue_seats(self) -> tuple[int, ...]:
        if isinstance(self.blue_side, bool):
            return tuple(range(self.num_players)) if self.blue_side else ()
        return self.blue_side

    @property
    def uses_side_b(self) -> bool:
        return self.scoring_tiles != "printed" if self.side_b is None else self.side_b

    @property
    def tile_piles(self) -> tuple[str, ...]:
        return TILE_DRAWS.get(self.scoring_tiles, tuple(self.scoring_tiles))
