"""A report's charts as SVG, one for each panel, drawn at the width of a phone.

Text stays text, so that the browser's fonts draw any script. The page adds the title, the legend
and the caption, where they can wrap.
"""

import contextlib
import io
import math
import textwrap
import warnings
from collections.abc import Iterator
from typing import Any

import matplotlib
import matplotlib.figure
import numpy as np
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from future_energy_env.arena.runs.reports.document import (
    BoardMap,
    Chart,
    Histogram,
    Panel,
    Search,
    Strip,
    colour,
)
from future_energy_env.arena.runs.reports.words import number

# Lengths are in inches. On a screen 390 pixels wide, the text then comes to 12.5 pixels.
_WIDTH, _LINE, _BAR, _GAP, _AXIS, _LETTER = 3.66, 0.165, 0.17, 0.07, 0.27, 0.08
_SHORT_LABEL, _LONG_LABEL = 13, 46  # characters: beside the bars, and in a line above them
_MOST_BARS = 40
_LEAST_SPAN = 3  # times a negligible effect, so that one looks as small as it is
_INK, _QUIET, _BAND = "#1b2127", "#56606a", "#e6e9ec"
_STYLE: Any = {
    "svg.hashsalt": "report",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a949e",
    "axes.axisbelow": True,
    "grid.color": _BAND,
}


@contextlib.contextmanager
def own_style(style: Any = None) -> Iterator[None]:
    """Draw without the user's own matplotlib settings, and with names as plain text."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update({"svg.fonttype": "none", "text.parse_math": False})
        matplotlib.rcParams.update(style or {})
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def to_svg(chart: Chart) -> bytes:
    with own_style(_STYLE):
        svg, axes = io.BytesIO(), _DRAW[type(chart)](chart)
        axes.figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()


def _axes(height: float, left: float, right: float, below: float = _AXIS) -> Any:
    """Axes of that height, with these margins."""
    whole = height + below + _GAP
    box = left / _WIDTH, below / whole, 1 - (left + right) / _WIDTH, height / whole
    return matplotlib.figure.Figure((_WIDTH, whole)).add_axes(box)


def _value_axis(axes: Any, chart: Panel | Strip, values: list[float], start: float) -> None:
    """From `start` to every value, and never so short that a negligible effect looks large."""
    reference = start if chart.reference is None else chart.reference
    room = _LEAST_SPAN * chart.negligible
    ends = [start, reference + room, *(value for value in values if math.isfinite(value))]
    ends.append(reference - room if min(ends) < reference or chart.is_change else reference)
    low, high = min(ends), max(ends)
    margin = 0.04 * (high - low) or 1
    axes.set_xlim(low - margin * (1 if low < start else 0.2), high + margin)
    if chart.negligible:
        axes.axvspan(reference - chart.negligible, reference + chart.negligible, color=_BAND, lw=0)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    scale, sign = 100 if chart.is_share else 1, "+" * chart.is_change
    unit = "%" * (chart.is_share and not chart.is_change)
    axes.xaxis.set_major_formatter(
        FuncFormatter(lambda at, _: f"{scale * at:{sign * bool(at)}g}{unit}".replace("-", "−"))
    )
    axes.set_yticks([])
    axes.spines.left.set_visible(False)


def _bars(panel: Panel) -> Any:
    labels = list(dict.fromkeys(label for row in panel.series.values() for label in row))
    longest = max(map(len, labels), default=0)
    is_beside = longest <= _SHORT_LABEL
    wrapped = [textwrap.wrap(label, _LONG_LABEL, max_lines=3, placeholder="…") for label in labels]
    above = [0 if is_beside else _LINE * len(lines) for lines in wrapped]
    group = _BAR * len(panel.series)
    tops = np.cumsum([0, *(lines + group + _GAP for lines in above)])
    left = 0.15 + _LETTER * longest * is_beside
    axes = _axes(max(tops[-1], _BAR), left, right=0.6)
    axes.set_ylim(max(tops[-1], _BAR), 0)
    across = {"transform": axes.get_yaxis_transform(), "color": _INK}

    start = 0.0 if panel.is_share or panel.reference_name else panel.reference or 0.0
    colours, shows_ranges = panel.colours or range(len(panel.series)), panel.shows_ranges
    estimates = [estimate for row in panel.series.values() for estimate in row.values()]
    _value_axis(axes, panel, [end for estimate in estimates for end in estimate[:3]], start)
    largest = max((abs(e.mean) for e in estimates if math.isfinite(e.mean)), default=0)
    digits = 0 if (panel.is_share and not panel.is_change) or largest >= 100 else 1
    for label, lines, top, indent in zip(labels, wrapped, tops, above, strict=False):
        first = top + indent
        if is_beside:
            axes.text(-0.03, first + group / 2, label, ha="right", va="center", **across)
        else:
            ground = {"facecolor": "white", "edgecolor": "none", "pad": 0}
            axes.text(0, top + 0.02, "\n".join(lines), va="top", bbox=ground, **across)
        for series, row in enumerate(panel.series.values()):
            y = first + (series + 0.5) * _BAR
            mean, low, high = row[label][:3] if label in row else [math.nan] * 3
            if math.isfinite(mean):
                fill = colour(colours[series])  # its edge shows where a bar has no length
                axes.barh(y, mean - start, 0.76 * _BAR, start, color=fill, edgecolor=fill)
            if shows_ranges and math.isfinite(high - low):
                axes.plot([low, high], [y, y], "|-", color=_INK, linewidth=1, markersize=5)
            text = number(mean, panel.is_share, panel.is_change, digits)
            text = "<1%" if text == "0%" and mean > 0 else text
            axes.text(1.02, y, text, va="center", weight="bold", **across)
    if panel.reference is not None:
        axes.axvline(panel.reference, color=_QUIET, linewidth=1, linestyle="--")
    return axes


def _strip(strip: Strip) -> Any:
    rows = len(strip.series)
    axes = _axes(0.6 * rows, left=0.25, right=0.25)
    _value_axis(axes, strip, [value for values in strip.series.values() for value in values], 0.0)
    for series, values in enumerate(strip.series.values()):
        heights = series + 0.2 + 0.15 * (np.arange(len(values)) % 5)  # so that few dots overlap
        axes.plot(sorted(values), heights, "o", color=colour(series), markersize=5, alpha=0.85)
    axes.set_ylim(rows, 0)
    axes.axvline(strip.reference, color=_QUIET, linewidth=1, linestyle="--")
    return axes


def _histogram(panel: Histogram) -> Any:
    axes = _axes(1.4, left=0.5, right=0.15)
    values = [value for counts in panel.series.values() for value in counts]
    step = math.ceil((max(values) - min(values) + 1) / _MOST_BARS)
    edges = np.arange(min(values), max(values) + step + 1, step) - 0.5
    for series, counts in enumerate(panel.series.values()):
        weights = list(counts.values())
        shares = np.histogram(list(counts), edges, weights=weights)[0] / sum(weights)
        axes.stairs(shares, edges, fill=True, color=colour(series), alpha=0.3)
        axes.stairs(shares, edges, color=colour(series), linewidth=1.3)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(axis="y")
    return axes


def _search(panel: Search) -> Any:
    axes, trials = _axes(1.6, left=0.5, right=0.15), np.arange(1, len(panel.values) + 1)
    axes.step(trials, np.minimum.accumulate(panel.values), where="post", color=colour(1))
    axes.plot(trials, panel.values, "o", color=colour(0), markersize=5)
    axes.set_ylim(bottom=0)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    axes.grid(axis="y")
    return axes


def _board(board: BoardMap) -> Any:
    corners = np.array([*board.points.values(), *(end for link in board.links for end in link)])
    width, height = np.ptp(corners, axis=0).clip(1e-9)
    axes = _axes(float(np.clip(3.3 * height / width, 2.6, 4.2)), 0.02, 0.02, below=0.02)
    for link in board.links:
        axes.plot(*np.transpose(link), ".-", color="#c3cad1", linewidth=0.8, zorder=1)
    highest = max([*board.values.values(), board.least_range]) or 1
    for name, (x, y) in board.points.items():
        shade = max(0.0, board.values.get(name, 0.0) / highest)
        fill = (
            matplotlib.colormaps["Blues"](0.08 + 0.87 * shade) if name in board.values else "white"
        )
        axes.plot(x, y, "o", markersize=17, color=fill, markeredgecolor=_QUIET, markeredgewidth=0.5)
        if name in board.marks:
            ink = "white" if shade > 0.55 else _INK
            axes.text(x, y, board.marks[name], ha="center", va="center_baseline", color=ink)
    axes.margins(0.05)
    axes.invert_yaxis()
    axes.set_axis_off()
    return axes


_DRAW: dict[type, Any] = {
    Panel: _bars,
    Strip: _strip,
    Histogram: _histogram,
    Search: _search,
    BoardMap: _board,
}
