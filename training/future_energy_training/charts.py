"""A run's pictures."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from future_energy_training.curve import Point, line_of

_MOST_ROWS = 16  # of the cross-table; the latest


def _plain(text: str) -> str:
    return text.replace("$", r"\$")


def learning_curve(points: list[Point]) -> Figure:
    # The score shows learning long before the first wins come.
    labels = {"score": "Mean score"} | ({"win_share": "Win share"} if points[0]["against"] else {})
    over = f" over {points[0]['seeds']} seeds" if "seeds" in points[0] else ""
    figure = Figure(figsize=(5.5 * len(labels), 4), layout="constrained")
    panels = figure.subplots(1, len(labels), squeeze=False)[0]
    for axes, (key, label) in zip(panels, labels.items(), strict=True):
        for name in dict.fromkeys(map(line_of, points)):
            line = [point for point in points if line_of(point) == name and point[key]]
            steps = [point["steps"] for point in line]
            mean, low, high = ([p[key][end] for p in line] for end in ("mean", "low", "high"))
            axes.plot(steps, mean, marker=".", label=_plain(name))
            axes.fill_between(steps, low, high, alpha=0.2)
        if key == "win_share":
            axes.axhline(points[0]["fair_share"], color="grey", ls=":", label="fair share")
            axes.set_ylim(0, 1)
        axes.set(xlabel="Steps", ylabel=f"{label}, with its 95% interval{over}")
        axes.legend()
    return figure


def cross_table_chart(rows: list[dict[str, Any]]) -> Figure:
    rows = rows[-_MOST_ROWS:]
    names = sorted({name for row in rows for name in row["rivals"]}, key=lambda n: (len(n), n))
    shares = np.full((len(rows), len(names)), np.nan)
    size = 3 + 0.45 * len(names), 2.8 + 0.3 * len(rows)
    axes = (figure := Figure(figsize=(max(6, size[0]), size[1]), layout="constrained")).subplots()
    for y, row in enumerate(rows):
        for name, result in row["rivals"].items():
            shares[y, x := names.index(name)] = result["learner_ahead"]
            axes.text(x, y, f"{100 * shares[y, x]:.0f}", ha="center", va="center", fontsize=9)
    axes.imshow(shares, cmap="RdBu", vmin=-0.4, vmax=1.4, aspect="auto")
    axes.set_xticks(range(len(names)), [_plain(n[-30:]) for n in names], rotation=45, ha="right")
    axes.set_yticks(range(len(rows)), [f"{row['steps']:,}" for row in rows])
    axes.set(title="How often the learner ended ahead of each rival, in %", ylabel="Steps")
    return figure
