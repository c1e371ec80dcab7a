"""The drawing kit, apart from any game."""

import itertools
from xml.etree import ElementTree

import numpy as np
import pytest

from future_energy_env.drawing import (
    HEIGHT,
    SEATS,
    WIDTH,
    Box,
    Canvas,
    fit_points,
    flow,
    place_labels,
    territories,
    text_width,
)
from future_energy_env.drawing.raster import to_rgb
from tests.table.helpers import MARKUP


def parsed(canvas, tag):
    return ElementTree.fromstring(canvas.svg()).findall(f".//{{*}}{tag}")


def test_text_stays_text():
    canvas = Canvas([])
    canvas.text(0, 0, MARKUP)
    canvas.text(0, 0, "a\nb\x00c\ud800")
    canvas.disc_part(MARKUP, 0, 0, 5, tip=MARKUP)
    assert [text.text for text in parsed(canvas, "text")] == [MARKUP, "a b c "]
    assert parsed(canvas, "title")[0].text == MARKUP
    assert parsed(canvas, "circle")[0].get("data-part") == MARKUP


@pytest.mark.parametrize(("width", "whole"), [(200, True), (85, True), (50, False), (12, False)])
def test_text_shrinks_and_is_then_cut_to_fit(width, whole):
    canvas = Canvas([])
    canvas.text(0, 0, "Wolverhampton", 13, width=width)
    (text,) = parsed(canvas, "text")
    assert text_width(text.text, float(text.get("font-size"))) <= width + 0.1
    assert text.text == "Wolverhampton" if whole else text.text.endswith("…")


def test_a_part_follows_what_it_was_moved_with():
    canvas = Canvas([])
    with canvas.moved(100, 50, 2), canvas.moved(10, 10, 0.25):
        canvas.box_part("card", Box(4, 8, 40, 20))
    (part,) = parsed(canvas, "rect")
    assert [part.get(key) for key in Box._fields] == ["122", "74", "20", "10"]


def test_a_part_cannot_be_declared_twice():
    canvas = Canvas([])
    canvas.disc_part("site", 0, 0, 5)
    with pytest.raises(ValueError, match="'site' is declared twice"):
        canvas.disc_part("site", 9, 9, 5)


def test_seats_differ_in_shape_alone():
    canvas = Canvas([])
    canvas.rect(Box(0, 0, WIDTH, HEIGHT), "#ffffff")
    for seat in range(len(SEATS)):
        canvas.marker(seat, 20 + 40 * seat, 20, 12)
    inked = to_rgb(canvas.svg()).min(2) < 200
    shapes = [inked[:40, 40 * seat : 40 * seat + 40] for seat in range(len(SEATS))]
    for one, other in itertools.combinations(shapes, 2):
        assert (one ^ other).sum() > 0.15 * (one | other).sum()


@pytest.mark.parametrize("count", [1, 5, 40])
def test_cards_flow_into_their_box_without_touching(count):
    box = Box(10, 20, 400, 110)
    corners, scale = flow([130] * count, 50, box)
    cards = [Box(x, y, 130 * scale, 50 * scale) for x, y in corners]
    assert all(card.right <= box.right and card.bottom <= box.bottom for card in cards)
    for one, other in itertools.combinations(cards, 2):
        assert one.right < other.x or one.bottom < other.y
    assert (scale == 1) == (count == 1)


@pytest.mark.parametrize("points", [[(3, 3)], [(0, 7), (1e5, 7)], [(0, 0), (0.01, 0.02), (0, 0)]])
def test_any_layout_of_sites_can_be_mapped(points):
    box = Box(0, 0, 300, 200)
    placed = fit_points(points, box.inset(40))
    assert all(39 < x < 261 and 39 < y < 161 for x, y in placed)
    assert territories(placed, [0] * len(placed), box, 50)[0].outline.startswith("M")
    assert np.isfinite(place_labels(placed, [(40, 13)] * len(placed), [], 20, box)).all()


def test_a_label_keeps_off_its_links():
    points = [(150, 100), (150, 290), (20, 100), (280, 100)]
    links = [(0, 1), (0, 2), (0, 3)]
    (_, y), *_ = place_labels(points, [(70, 13)] * 4, links, 20, Box(0, 0, 300, 300))
    assert y < 80
