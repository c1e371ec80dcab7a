"""An `Inventory` as one picture, to hold beside the real box: every board, then every card."""

import math

from future_energy_env.core.inventory import Inventory, SiteMap
from future_energy_env.drawing import (
    CARD,
    FAINT,
    INK,
    LINK,
    MUTED,
    PAPER,
    REGION_COLOURS,
    SEA,
    WHITE,
    Box,
    Canvas,
    between,
    fit_points,
    mix,
    place_labels,
    territories,
    text_width,
    wrap,
)

MARK = "The boards and cards of a component file"  # the picture's description

_WIDTH, _MARGIN, _MAP_HEIGHT, _HEADING = 1100, 20, 820, 50
_INNER = _WIDTH - 2 * _MARGIN
_RADIUS, _TEXT = 15, 14
_CARD_HEIGHT, _CARD_COLUMNS = 30, 2
_ALERT = "#c62828"


def draw_inventory(inventory: Inventory) -> str:
    """The SVG. Remarks come first, and a site that one is about has a red ring."""
    canvas, y = Canvas(()), 0.0
    canvas.caption = MARK
    canvas.rect(Box(0, 0, _WIDTH, 100_000), PAPER)

    def heading(title: str) -> None:
        nonlocal y
        canvas.text(_MARGIN, y + 30, title[:1].upper() + title[1:], 20, bold=True, width=_INNER)
        y += _HEADING

    if inventory.remarks:
        heading("Worth a second look")
    for line in (line for remark in inventory.remarks for line in wrap(remark, _TEXT, _INNER, 3)):
        canvas.text(_MARGIN, y + 10, line, _TEXT, _ALERT)
        y += 22
    for site_map in inventory.maps:
        heading(site_map.title)
        if site_map.key:
            canvas.text(_MARGIN, y + 4, site_map.key, _TEXT, MUTED, width=_INNER)
            y += 22
        _draw_map(canvas, site_map, Box(_MARGIN, y, _INNER, _MAP_HEIGHT))
        y += _MAP_HEIGHT
    for title, cards in ((title, cards) for title, cards in inventory.cards.items() if cards):
        heading(title)
        rows = math.ceil(len(cards) / _CARD_COLUMNS)
        columns = Box(_MARGIN, y, _INNER, rows * _CARD_HEIGHT).columns(_CARD_COLUMNS, 8)
        boxes = [box for column in columns for box in column.rows(rows, 3)]
        for (name, face), box in zip(cards.items(), boxes, strict=False):
            canvas.rect(box, CARD, 6, stroke=FAINT)
            middle = box.centre[1]
            indent = 22 + canvas.text(box.x + 10, middle, name, _TEXT, bold=True, width=160)
            canvas.text(box.x + indent, middle, face, _TEXT, width=box.width - indent - 8)
        y += rows * _CARD_HEIGHT
    return canvas.svg(Box(0, 0, _WIDTH, y + _MARGIN))


def _draw_map(canvas: Canvas, site_map: SiteMap, box: Box) -> None:
    sites, regions = site_map.sites, list(site_map.region_sizes())
    points = fit_points([(site.x, site.y) for site in sites], box.inset(60, 50))
    numbers = [regions.index(site.region) if site.region else -1 for site in sites]
    lands = territories(points, numbers, box.inset(6), reach=72)
    lands.pop(-1, None)
    sizes = [(text_width(site.name, _TEXT), float(_TEXT)) for site in sites]
    titles = [regions[region].upper() for region in lands]
    spare = [
        ((text_width(title, _TEXT, True), 16.0), land.inside[::3])
        for title, land in zip(titles, lands.values(), strict=True)
    ]
    labels = place_labels(points, sizes, site_map.links, _RADIUS + 4, box.inset(4), spare)

    canvas.rect(box, SEA, 10, stroke=FAINT)
    for (region, land), title, at in zip(lands.items(), titles, labels[len(sites) :], strict=True):
        colour = REGION_COLOURS[region % len(REGION_COLOURS)]
        canvas.path(land.outline, colour, stroke=mix(colour, INK, 0.16), stroke_width=1.5)
        canvas.text(*at, title, _TEXT, mix(colour, INK, 0.6), anchor="middle", bold=True)
    for first, second in site_map.links:
        canvas.line(points[first], points[second], LINK, 2)
    for (first, second), cost in zip(site_map.links, site_map.link_labels, strict=False):
        canvas.pill(*between(points[first], points[second]), cost, WHITE, INK)
    doubted = dict(site_map.slips())
    for number, (site, point, label) in enumerate(zip(sites, points, labels, strict=False)):
        ring, width = (_ALERT, 5) if number in doubted else (MUTED, 1.5)
        canvas.circle(*point, _RADIUS, CARD, stroke=ring, stroke_width=width)
        canvas.text(*point, site.note, 13, anchor="middle", bold=True, width=2 * _RADIUS)
        canvas.text(*label, site.name, _TEXT, anchor="middle", halo=WHITE)
