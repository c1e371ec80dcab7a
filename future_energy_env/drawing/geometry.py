"""Points, boxes, and fitting things into them."""

from collections.abc import Sequence
from typing import NamedTuple

Point = tuple[float, float]

_MOST_STRETCH = 1.35
_SHRINK_STEP = 0.96


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    @property
    def centre(self) -> Point:
        return self.x + self.width / 2, self.y + self.height / 2

    def inset(self, sides: float, ends: float | None = None) -> "Box":
        """Smaller by `sides` on the left and right, and by `ends` (or the same) above and below."""
        ends = sides if ends is None else ends
        return Box(self.x + sides, self.y + ends, self.width - 2 * sides, self.height - 2 * ends)

    def rows(self, count: int, gap: float = 0) -> list["Box"]:
        step = (self.height + gap) / count
        return [Box(self.x, self.y + n * step, self.width, step - gap) for n in range(count)]

    def columns(self, count: int, gap: float = 0) -> list["Box"]:
        step = (self.width + gap) / count
        return [Box(self.x + n * step, self.y, step - gap, self.height) for n in range(count)]


def between(start: Point, end: Point, share: float = 0.5, aside: float = 0) -> Point:
    """The point that share of the way along, moved `aside` at a right angle."""
    dx, dy = end[0] - start[0], end[1] - start[1]
    sideways = aside / ((dx * dx + dy * dy) ** 0.5 or 1)
    return start[0] + dx * share - dy * sideways, start[1] + dy * share + dx * sideways


def fit_points(points: Sequence[Point], box: Box) -> list[Point]:
    """The points, in any unit, scaled and centred to fill the box with little distortion."""
    xs, ys = zip(*points, strict=True)
    spans = max(xs) - min(xs), max(ys) - min(ys)
    across, down = box.width / (spans[0] or 1e-9), box.height / (spans[1] or 1e-9)
    across, down = min(across, down * _MOST_STRETCH), min(down, across * _MOST_STRETCH)
    middle = min(xs) + spans[0] / 2, min(ys) + spans[1] / 2
    return [
        (box.centre[0] + (x - middle[0]) * across, box.centre[1] + (y - middle[1]) * down)
        for x, y in points
    ]


def flow(
    widths: Sequence[float], height: float, box: Box, gap: float = 6, largest: float = 1
) -> tuple[list[Point], float]:
    """Lay cards out in rows, shrunk until they fit the box. Returns their corners and scale."""
    scale = largest
    while True:
        corners, x, y = [], box.x, box.y
        for width in widths:
            if x > box.x and x + width * scale > box.right:
                x, y = box.x, y + (height + gap) * scale
            corners.append((x, y))
            x += (width + gap) * scale
        fits = y + height * scale <= box.bottom and max(widths, default=0) * scale <= box.width
        if fits or scale < 0.05:
            return corners, scale
        scale *= _SHRINK_STEP
