"""Laying out a map's regions and labels. Both are slow, so callers keep the results."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from future_energy_env.drawing.geometry import Box, Point, between

_GRID_STEP = 6.0
_BORDER_GAP = 5.0
_LABEL_DIRECTIONS = 24
_LABEL_SWEEPS = 3


class Territory(NamedTuple):
    outline: str  # for `Canvas.path`
    inside: NDArray[np.float64]  # points with room for a word around them, one to a row


def territories(
    points: Sequence[Point], regions: Sequence[int], box: Box, reach: float
) -> dict[int, Territory]:
    """For each region, the rounded land within about `reach` of its points and inside the box."""
    import contourpy

    xs = np.arange(box.x, box.right + _GRID_STEP, _GRID_STEP)
    ys = np.arange(box.y, box.bottom + _GRID_STEP, _GRID_STEP)
    x, y = np.meshgrid(xs, ys)
    softness = reach / 3
    pull = dict.fromkeys(regions, np.full(x.shape, 1e-300))
    for (px, py), region in zip(points, regions, strict=True):
        pull[region] = pull[region] + np.exp(-np.hypot(x - px, y - py) / softness)
    # A soft minimum of the distances, which rounds the corners where sites meet.
    distance = {region: -softness * np.log(total) for region, total in pull.items()}
    to_edge = np.minimum.reduce([x - box.x, box.right - x, y - box.y, box.bottom - y]) - 1

    found = {}
    for region, own in distance.items():
        margins = [reach - own, to_edge]
        margins += [(d - own - _BORDER_GAP) / 2 for other, d in distance.items() if other != region]
        depth = -4 * np.logaddexp.reduce([-margin / 4 for margin in margins])
        rings = contourpy.contour_generator(xs, ys, depth).lines(0.0)
        outline = "".join(_smooth(np.asarray(ring)[:-1:2]) for ring in rings)
        room = np.minimum.reduce([np.roll(depth, cells, axis=1) for cells in (-7, 0, 7)])
        roomy = room >= min(8, room.max())
        found[region] = Territory(outline, np.column_stack([x[roomy], y[roomy]]))
    return found


def _smooth(ring: NDArray[np.float64]) -> str:
    middles = (ring + np.roll(ring, -1, axis=0)) / 2
    curves = (
        f"Q{x:.1f} {y:.1f} {mx:.1f} {my:.1f}"
        for (x, y), (mx, my) in zip(ring.tolist(), middles.tolist(), strict=True)
    )
    return f"M{middles[-1, 0]:.1f} {middles[-1, 1]:.1f}{''.join(curves)}Z"


def place_labels(
    points: Sequence[Point],
    sizes: Sequence[Point],
    links: Sequence[tuple[int, int]],
    radius: float,
    box: Box,
    spare: Sequence[tuple[Point, NDArray[np.float64]]] = (),
) -> list[Point]:
    """A centre for each point's label that keeps clear of sites, links and other labels.

    Args:
        points: The sites, each drawn within `radius` of its point.
        sizes: The width and height of each site's label.
        links: Pairs of sites. Their middles, where pieces lie, are avoided most.
        spare: Further labels, each as its size and its candidate centres. They are returned last.
    """
    turns = np.linspace(0, 2 * math.pi, _LABEL_DIRECTIONS, endpoint=False) + math.pi / 2
    around = np.column_stack([np.cos(turns), np.sin(turns)])
    halves = np.array([*sizes, *(size for size, _ in spare)]) / 2
    options = [
        point + around * radius + np.clip(around * 1.6, -1, 1) * half
        for point, half in zip(np.array(points), halves, strict=False)
    ] + [centres for _, centres in spare]

    obstacles = [(*point, radius, 40.0) for point in points]
    for first, second in links:
        obstacles.append((*between(points[first], points[second]), 11.0, 6.0))
        shares = np.linspace(0.1, 0.9, 13)
        obstacles += [(*between(points[first], points[second], at), 4.0, 2.0) for at in shares]
    discs = np.array(obstacles)

    costs = []
    for centres, half in zip(options, halves, strict=True):
        gaps = np.maximum(np.abs(centres[:, None] - discs[:, :2]) - half, 0)
        cost = np.maximum(discs[:, 2] - np.hypot(gaps[..., 0], gaps[..., 1]), 0) @ discs[:, 3]
        outside = np.abs(centres - box.centre) + half - (box.width / 2, box.height / 2)
        costs.append(cost + 200 * np.maximum(outside, 0).sum(1))
    for site, cost in enumerate(costs[: len(points)]):
        # A name that lies close to another site would be taken for that one's.
        others = np.delete(np.array(points), site, axis=0)
        gaps = np.maximum(np.abs(options[site][:, None] - others) - halves[site], 0)
        cost += 4 * np.maximum(radius + 14 - np.hypot(gaps[..., 0], gaps[..., 1]), 0).sum(1)
        cost += 3 * (1 - around[:, 1]) + 6 * np.abs(around[:, 0] * around[:, 1])  # below is best

    chosen = np.array(
        [centres[cost.argmin()] for centres, cost in zip(options, costs, strict=True)]
    )
    for _ in range(_LABEL_SWEEPS):
        for label, (centres, cost) in enumerate(zip(options, costs, strict=True)):
            overlap = halves[label] + halves + (8, 2) - np.abs(centres[:, None] - chosen)
            overlap[:, label] = 0
            overlap += 14 * (label >= len(points)) * (np.arange(len(chosen)) != label)[:, None]
            chosen[label] = centres[(cost + 40 * overlap.min(2).clip(0).sum(1)).argmin()]
    return [(x, y) for x, y in chosen.tolist()]
