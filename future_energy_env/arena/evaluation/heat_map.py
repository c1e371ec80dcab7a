"""The picture of a cross-play: its win shares as a heat map."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, TwoSlopeNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter

from future_energy_env.arena.runs.reports.plots import own_style
from future_energy_env.arena.runs.statistics import Reals
from future_energy_env.io.errors import OptionError
from future_energy_env.io.files import PathLike, replacing

_FORMATS = ("png", "svg", "pdf")
_COLOURS = ("#e8964a", "#ffffff", "#5b9bd5")  # light enough for black text, and colour-blind safe
_LONGEST_NAME = 28


def picture_format(path: PathLike) -> str:
    if (suffix := Path(path).suffix.lower()[1:]) not in _FORMATS:
        raise OptionError(f"{path}: a picture's name must end in .png, .svg or .pdf")
    return suffix


def save_heat_map(
    path: PathLike,
    names: Sequence[str],
    shares: Reals,
    fair_share: float,
    marked: Collection[tuple[int, int]],
) -> None:
    """`marked` has the row and column of each step of a cycle."""
    kind = picture_format(path)
    with own_style(), replacing(path) as temporary:
        figure = _draw(list(map(_short, names)), shares, fair_share, marked)
        figure.savefig(temporary, format=kind, dpi=130, bbox_inches="tight")


def _short(name: str) -> str:
    """Paths differ at either end, so the middle goes."""
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"


def _draw(
    names: list[str], shares: Reals, fair_share: float, marked: Collection[tuple[int, int]]
) -> Figure:
    side = max(3.0, 0.62 * len(names))
    figure = Figure((1.25 * side, side))
    axes = figure.add_subplot()
    colours = LinearSegmentedColormap.from_list("shares", _COLOURS)
    image = axes.imshow(shares, cmap=colours, norm=TwoSlopeNorm(fair_share, 0, 1))
    for (row, column), share in np.ndenumerate(shares):
        shade = "#767676" if row == column else "black"
        axes.text(column, row, f"{share:.0%}", ha="center", va="center", color=shade)
    for row, column in marked:
        axes.add_patch(Rectangle((column - 0.45, row - 0.45), 0.9, 0.9, fill=False, linewidth=2))
    axes.set_xticks(range(len(names)), names, rotation=35, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(len(names)), names)
    note = "\nFramed: a step of a cycle" if marked else ""
    axes.set(ylabel="One of", xlabel="against a table of")
    axes.set_title(f"Win share, where {fair_share:.0%} is fair{note}")
    figure.colorbar(image, ticks=[0, fair_share, 1], format=PercentFormatter(1, 0), shrink=0.8)
    return figure
