"""The component file's schema, with every limit that keeps the compiled rules safe."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Self

from pydantic import Field, StrictBool, field_validator, model_validator

from future_energy_env.core.boards import place_sites
from future_energy_env.games.powerline.engine import terms
from future_energy_env.games.powerline.engine.terms import NUM_SCORINGS, NUM_WORKERS, TILE_LETTERS
from future_energy_env.io.components import BaseComponents
from future_energy_env.io.per_seat import PerSeat
from future_energy_env.io.schema import (
    UNPLACED,
    Coordinate,
    Name,
    Schema,
    Whole,
    fold,
    numbered,
    one_of,
    refuse,
    sized,
    within,
)
from future_energy_env.io.shapes import Hint

# These keep every score far below 2**31.
MAX_AMOUNT = 1000
MAX_ROUNDS = 100

Amount = Annotated[Whole, within(0, MAX_AMOUNT)]
Jokers = Annotated[Whole, within(0, 10)]
Face = Annotated[Whole, within(1, terms.NUM_FACES)]
Letter = Annotated[str, one_of("scoring tile", TILE_LETTERS)]
Columns = Annotated[list[Annotated[Whole, within(0, MAX_ROUNDS)]], sized(NUM_WORKERS, NUM_WORKERS)]
_Station = Annotated[Name, Hint(refers_to=(("stations", "name"),))]
_BANDS = Hint(slots=4)  # the most on a printed tile
PointRows = Annotated[list[Annotated[list[Amount], _BANDS]], sized(NUM_SCORINGS, NUM_SCORINGS)]
AfterScorings = Annotated[list[Jokers], sized(NUM_SCORINGS - 1, NUM_SCORINGS - 1)]


def _require_rising(numbers: list[int]) -> list[int]:
    if any(later <= earlier for earlier, later in pairwise(numbers)):
        raise ValueError("each number must be higher than the one before")
    return numbers


class Supply(Schema):
    points: PerSeat[Amount]
    jokers: PerSeat[Jokers]


class JokerGifts(Schema):
    lone_worker: Jokers
    side_a: AfterScorings
    side_b: AfterScorings


class Island(Schema):
    cost: Amount
    most_per_token: Amount


class Penalty(Schema):
    lines: Annotated[list[Amount], sized(1, terms.MAX_LINES)]
    each_further: Amount


class Chart(Schema):
    tiles: Columns
    lines: Annotated[
        list[Annotated[Whole, within(1, NUM_WORKERS)]], sized(NUM_WORKERS, NUM_WORKERS)
    ]


class Charts(Schema):
    green: Chart
    blue: Chart


class Station(Schema):
    energy: Annotated[str, one_of("energy", terms.Energy.labels())]
    points: Amount
    x: Coordinate = UNPLACED
    y: Coordinate = UNPLACED


class Line(Schema):
    between: tuple[_Station, _Station]
    sections: Annotated[Whole, within(1, terms.MAX_SECTIONS)]
    points: Amount
    building: Annotated[str, one_of("building", ["none", "opera", "church"])] = "none"


class ScoringTile(Schema):
    bands: Annotated[
        list[Annotated[Whole, within(0, terms.MAX_COUNT)]], Field(min_length=1), _BANDS
    ]
    points: PointRows
    english_points: PointRows | None = None
    each: StrictBool = False

    _check_bands = field_validator("bands")(_require_rising)

    @model_validator(mode="after")
    def _check_rows(self) -> Self:
        if any(len(row) != len(self.bands) for row in self.points + (self.english_points or [])):
            raise ValueError(f"each scoring needs {len(self.bands)} value(s), one for each band")
        return self


class Components(BaseComponents):
    numbered_tables = ("stations", "lines", "boards")

    scoring_rounds: Annotated[
        list[Annotated[Whole, within(1, MAX_ROUNDS)]], sized(NUM_SCORINGS, NUM_SCORINGS)
    ]
    solo_bands: Annotated[list[Annotated[Whole, within(1, 100_000)]], sized(5, 5)]
    supply: Supply
    jokers: JokerGifts
    island: Island
    penalty: Penalty
    charts: Charts
    tiles: dict[Letter, ScoringTile]
    stations: Annotated[dict[Name, Station], sized(2, terms.MAX_STATIONS)]
    lines: Annotated[dict[Name, Line], sized(1, terms.MAX_LINES)]
    boards: Annotated[dict[Name, dict[Name, list[Face]]], sized(1, terms.MAX_BOARDS)]

    _check_order = field_validator("scoring_rounds", "solo_bands")(_require_rising)

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        refuse(self._faults())
        place_sites({f"stations.{n}": s for n, s in self.stations.items()}, self.line_ends())
        return self

    def _faults(self) -> Iterator[str]:
        if missing := [letter for letter in TILE_LETTERS if letter not in self.tiles]:
            yield f"tiles: {', '.join(missing)} missing"
        for side, chart in self.charts:
            if sum(chart.tiles) < self.scoring_rounds[-1]:
                yield (
                    f"charts.{side}.tiles: {sum(chart.tiles)} are too few for "
                    f"{self.scoring_rounds[-1]} rounds"
                )
        station, number = numbered("station", self.stations), numbered("line", self.lines)
        for name, line in self.lines.items():
            for end in line.between:
                yield from station.faults(end, f"lines.{name}.between")
            if len(set(map(fold, line.between))) == 1:
                yield f"lines.{name}.between: needs two different stations"
        joined = {fold(end) for line in self.lines.values() for end in line.between}
        for name in (name for name in self.stations if fold(name) not in joined):
            yield f"stations.{name}: no line leads to it"
        numbered("board", self.boards)
        for board, lines in self.boards.items():
            numbered("line", lines)
            yield from (fault for name in lines for fault in number.faults(name, f"boards.{board}"))
            lengths = {fold(name): len(faces) for name, faces in lines.items()}
            for name, line in self.lines.items():
                if lengths.get(fold(name)) != line.sections:
                    yield f"boards.{board}.{name}: needs {line.sections} faces"

    def line_ends(self) -> list[tuple[int, int]]:
        """Each line's two stations, by number."""
        station = numbered("station", self.stations)
        return [
            (station(each.between[0]), station(each.between[1])) for each in self.lines.values()
        ]

    def faces(self, board: str) -> list[list[int]]:
        """Each line's faces on that board, from its first station to its second."""
        given = {fold(name): faces for name, faces in self.boards[board].items()}
        return [given[fold(name)] for name in self.lines]
