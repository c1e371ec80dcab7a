"""The components in play under one set of options, numbered as the engine numbers them."""

import bisect
import itertools

from future_energy_env.compiled import NONE
from future_energy_env.games.powerline.engine.terms import MAX_LINES, NUM_ENDS, Act, Start
from future_energy_env.games.powerline.setup.components import Chart, Components
from future_energy_env.games.powerline.setup.options import ANY_BOARD, Options
from future_energy_env.io.errors import DataError, OptionError
from future_energy_env.io.schema import Names

SOLO_RATINGS = ("novice", "apprentice", "fitter", "engineer", "expert", "master")


class Variant:
    def __init__(self, options: Options, components: Components) -> None:
        self.options = options
        self.components = components
        self.num_players = options.num_players
        self.num_rounds = components.scoring_rounds[-1]
        self.lines = tuple(components.lines)
        self.stations = tuple(components.stations)
        self.boards = tuple(components.boards)
        self.line_ends = components.line_ends()
        self.faces = [components.faces(board) for board in self.boards]
        self.given_boards = self._given_boards()
        self.action_names = self._action_names()

    def _given_boards(self) -> list[int]:
        if len(self.boards) < self.num_players:
            raise OptionError(f"num_players: the components have {len(self.boards)} board(s)")
        try:
            board = Names("board", zip((ANY_BOARD, *self.boards), itertools.count(NONE)))
            given = [board(name) for name in self.options.boards or ()]
        except DataError as error:
            raise OptionError(f"boards: {error}") from None
        if len(set(given) - {NONE}) < len(given) - given.count(NONE):
            raise OptionError("boards: each seat needs a different one")
        return given

    def _action_names(self) -> tuple[str, ...]:
        names = [f"unused {action}" for action in range(NUM_ENDS)]
        for line, city in enumerate(self.lines):
            for end in (line, line + MAX_LINES):
                names[Act.BUILD + end] = f"{city} from {self.station_at(end)}"
        starts = (f"start {start}" for start in Start.labels())
        return (*names, "island", *starts, "finish", "vacation", "wait")

    def station_at(self, end: int) -> str:
        side, line = divmod(end, MAX_LINES)
        return self.stations[self.line_ends[line][side]]

    def chart(self, seat: int) -> Chart:
        charts = self.components.charts
        return charts.blue if seat in self.options.blue_seats else charts.green

    def tile_points(self, letter: str) -> list[list[int]]:
        """For each scoring, the points of each band, in the edition that is played."""
        tile = self.components.tiles[letter]
        return (self.options.edition == "english" and tile.english_points) or tile.points

    def solo_rating(self, score: float) -> str:
        return SOLO_RATINGS[bisect.bisect_right(self.components.solo_bands, score)]
