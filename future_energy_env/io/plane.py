"""Laying links between places so that a picture stays clear. A place is x + yj."""

from collections.abc import Iterable, Sequence

from future_energy_env.io.graphs import Link


def distance_to_link(place: complex, start: complex, end: complex) -> float:
    along = min(1.0, max(0.0, ((place - start) / (end - start)).real))
    return abs(place - start - along * (end - start))


def cross(a: complex, b: complex, c: complex, d: complex) -> bool:
    """Whether a-b and c-d cross. To share an end is not to cross."""
    first, second = (b - a).conjugate(), (d - c).conjugate()
    return (first * (c - a)).imag * (first * (d - a)).imag < 0 and (second * (a - c)).imag * (
        second * (b - c)
    ).imag < 0


def clear_links(places: Sequence[complex], wanted: Iterable[Link], gap: float) -> list[Link]:
    """Each wanted link in turn, unless it crosses an earlier one or passes another place."""
    laid: list[tuple[Link, complex, float]] = []
    for first, second in wanted:
        a, b = places[first], places[second]
        middle, half = (a + b) / 2, abs(a - b) / 2
        near = (p for p in places if abs(p - middle) < half + gap and p not in (a, b))
        rivals = (link for link, centre, reach in laid if abs(centre - middle) < half + reach)
        if not any(distance_to_link(place, a, b) < gap for place in near) and not any(
            cross(a, b, places[c], places[d]) for c, d in rivals
        ):
            laid.append(((first, second), middle, half))
    return [link for link, _, _ in laid]
