"""A report as plain data. It holds no markup: the page escapes all of its text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from future_energy_env.arena.runs.statistics import Estimate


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


@dataclass(frozen=True)
class Panel:
    """Estimates with their intervals: a row for each label, a colour for each series."""

    axis: str
    series: Mapping[str, Mapping[str, Estimate]]
    is_share: bool = False
    reference: float | None = None
    is_change: bool = False


@dataclass(frozen=True)
class Histogram:
    """For each series, how often each value occurred."""

    axis: str
    series: Mapping[str, Mapping[int, int]]


@dataclass(frozen=True)
class Search:
    """Each trial's value, and the best so far."""

    axis: str
    values: Sequence[float]


@dataclass(frozen=True)
class Figure:
    description: str  # for those who cannot see it
    panels: Sequence[Panel | Histogram | Search]


Block = str | DataTable | Figure


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Report:
    title: str
    answer: Sequence[str]  # sentences, the most important first
    scope: str  # what was played
    sections: Sequence[Section]
