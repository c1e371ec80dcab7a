"""A report's figures as SVG. Text stays text, so that the browser's fonts draw any script."""

import io
import math
import textwrap
import warnings
from typing import Any

import matplotlib
import matplotlib.figure
import numpy as np
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from future_energy_env.arena.runs.reports.document import Figure, Histogram, Panel, Search

_COLOURS = ("#1f66a8", "#d9730d", "#30363c")  # distinct to colour-blind readers too
_MARKERS = ("o", "D", "s")
_WIDTH = 10.0  # inches
_LABEL_WIDTH = 32  # characters
_MOST_BARS = 40
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "report",
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a949e",
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "grid.color": "#e6e9ec",
}


def to_svg(figure: Figure) -> bytes:
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing")
        svg = io.BytesIO()
        _draw(figure).savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()


def _draw(figure: Figure) -> matplotlib.figure.Figure:
    panels = figure.panels
    dotted = [panel for panel in panels if isinstance(panel, Panel)]
    labels = list(dict.fromkeys(k for p in dotted for row in p.series.values() for k in row))
    names = list(dict.fromkeys(n for p in panels if not isinstance(p, Search) for n in p.series))
    columns = 2 if len(panels) == 4 else min(3, len(panels))
    rows = math.ceil(len(panels) / columns)
    lines = max((len(_wrapped(label).splitlines()) for label in labels), default=1)
    height = 0.8 + len(labels) * (0.14 + 0.16 * max(lines, len(names))) if dotted else 2.2
    size = (_WIDTH, rows * height + 0.3 * (len(names) > 1))
    drawing = matplotlib.figure.Figure(size, layout="constrained")
    for index, panel in enumerate(panels):
        axes = drawing.add_subplot(rows, columns, index + 1)
        axes.set_title(panel.axis)
        if isinstance(panel, Panel):
            _intervals(axes, panel, labels, names, is_labelled=index % columns == 0)
        elif isinstance(panel, Histogram):
            _histogram(axes, panel)
        else:
            _search(axes, panel)
    if len(names) > 1:
        keys = [
            Line2D([], [], color=colour, marker=marker)
            for colour, marker in zip(_COLOURS[: len(names)], _MARKERS, strict=False)
        ]
        drawing.legend(keys, names, loc="outside upper right", ncols=len(names), frameon=False)
    return drawing


def _wrapped(label: str) -> str:
    return "\n".join(textwrap.wrap(label, _LABEL_WIDTH, max_lines=3, placeholder="…"))


def _intervals(
    axes: Any, panel: Panel, labels: list[str], names: list[str], is_labelled: bool
) -> None:
    scale = 100 if panel.is_share else 1
    for name, estimates in panel.series.items():
        series = names.index(name)
        rows = np.array([labels.index(k) for k in estimates]) + 0.27 * (
            series - (len(names) - 1) / 2
        )
        mean, low, high = scale * np.array([e[:3] for e in estimates.values()]).T
        known = np.isfinite(high - low)
        axes.hlines(rows[known], low[known], high[known], _COLOURS[series], linewidth=2)
        axes.plot(mean, rows, _MARKERS[series], color=_COLOURS[series], markersize=5)
    if panel.reference is not None:
        axes.axvline(scale * panel.reference, color="#56606a", linewidth=1, linestyle="--")
    axes.set_yticks(range(len(labels)), [_wrapped(k) if is_labelled else "" for k in labels])
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.xaxis.set_major_locator(MaxNLocator(5))
    if panel.is_share and not panel.is_change:
        axes.xaxis.set_major_formatter(PercentFormatter())
    axes.grid(axis="x")


def _histogram(axes: Any, panel: Histogram) -> None:
    values = [value for counts in panel.series.values() for value in counts]
    step = math.ceil((max(values) - min(values) + 1) / _MOST_BARS)
    edges = np.arange(min(values), max(values) + step + 1, step) - 0.5
    axes.hist(
        [list(counts) for counts in panel.series.values()],
        edges,
        weights=[np.array([*c.values()]) / sum(c.values()) for c in panel.series.values()],
        color=_COLOURS[: len(panel.series)],
        rwidth=0.85,
    )
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(axis="y")


def _search(axes: Any, panel: Search) -> None:
    trials = np.arange(1, len(panel.values) + 1)
    axes.step(trials, np.minimum.accumulate(panel.values), where="post", color=_COLOURS[1])
    axes.plot(trials, panel.values, "o", color=_COLOURS[0], markersize=5)
    axes.set_xlabel("Trial, with a line for the best so far")
    axes.set_ylim(bottom=0)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.grid(axis="y")
