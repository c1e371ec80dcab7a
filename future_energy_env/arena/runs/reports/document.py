"""A report as plain data. It holds no markup: the page escapes all of its text."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from future_energy_env.arena.runs.statistics import Estimate

# Okabe and Ito's, which colour-blind readers can tell apart too.
_COLOURS = ("#3d8fc9", "#e69f00", "#009e73", "#cc79a7", "#999999", "#d55e00", "#56b4e9", "#f0e442")
BEFORE_AND_AFTER = (4, 2)  # grey and green, so that blue and orange always stand for agents
_SHORTEST_RANGE = 0.04  # of the longest bar


@dataclass(frozen=True)
class Cell:
    text: str
    note: str = ""  # in small print, such as an interval
    tint: float = 0.0  # from -1, clearly low, to 1, clearly high
    strong: bool = False
    link: str = ""  # to another page of ours


@dataclass(frozen=True)
class DataTable:
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    caption: str = ""
    labels: int = 1  # how many columns hold words rather than numbers
    folded: bool = False  # shown only when its caption is clicked
    brief: bool = False  # also printed in a terminal
    minor: Sequence[int] = ()  # the columns that a phone leaves out


def colour(series: int) -> str:
    return _COLOURS[series % len(_COLOURS)]


@dataclass(frozen=True)
class Panel:
    """Bars with their intervals: a group for each label, a colour for each series."""

    axis: str
    series: Mapping[str, Mapping[str, Estimate]]
    is_share: bool = False
    reference: float | None = None
    reference_name: str = ""  # without one it is a mean, from which the bars are drawn
    is_change: bool = False
    negligible: float = 0.0  # how far from the reference a value may lie and not matter
    colours: Sequence[int] = ()  # by series, for those that are not agents

    @property
    def shows_ranges(self) -> bool:
        """False if every interval is too short to see."""
        estimates = [e for row in self.series.values() for e in row.values()]
        least = _SHORTEST_RANGE * max(
            (abs(e.mean) for e in estimates if math.isfinite(e.mean)), default=0.0
        )
        return any(least < e.high - e.low < math.inf for e in estimates)

    @property
    def caption(self) -> str:
        lines = "Black bracket: where the true figure very likely lies." * self.shows_ranges
        return f"{lines} {_reference_marks(self)}".strip()


@dataclass(frozen=True)
class Strip:
    """A dot for each board's figure, and a row for each series."""

    axis: str
    series: Mapping[str, Sequence[float]]
    is_share: bool
    reference: float
    reference_name: str
    is_change: bool
    negligible: float

    @property
    def caption(self) -> str:
        return f"Each dot is one board; only left and right matter. {_reference_marks(self)}"


def _reference_marks(chart: Panel | Strip) -> str:
    line = f"Dashed line: {chart.reference_name or 'the average'}." * (chart.reference is not None)
    return line + " Grey band: too small to matter." * bool(chart.negligible)


@dataclass(frozen=True)
class Histogram:
    """For each series, how often each value occurred."""

    axis: str
    series: Mapping[str, Mapping[int, int]]
    caption: str = "The height shows how often each value came up."


@dataclass(frozen=True)
class Search:
    """Each trial's value, and the best so far."""

    axis: str
    values: Sequence[float]
    caption: str = "Each dot is one try, from first to last. The line is the best so far."


@dataclass(frozen=True)
class BoardMap:
    """Places, shaded by their values. `least_range` keeps small values pale."""

    axis: str
    points: Mapping[str, tuple[float, float]]
    links: Sequence[Sequence[tuple[float, float]]]
    values: Mapping[str, float]
    marks: Mapping[str, str]
    least_range: float
    caption: str


Chart = Panel | Strip | Histogram | Search | BoardMap


@dataclass(frozen=True)
class Figure:
    description: str  # for those who cannot see it
    panels: Sequence[Chart]


Block = str | DataTable | Figure


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    folded: bool = False  # shown only when its title is clicked


@dataclass(frozen=True)
class Report:
    title: str
    answer: Sequence[str]  # sentences, the most important first
    scope: str  # what was played
    sections: Sequence[Section]
    chart: Figure | None = None  # of the first sentence, and shown beside it
    stacks_tables: bool = False  # on a phone, a wide table's rows become cards
    chart_after: int = 3  # sentences, on a phone
