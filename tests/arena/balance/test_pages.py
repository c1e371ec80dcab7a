"""Every kind of balance report, in a real browser at the width of a phone."""

import base64
import re

import pytest

import future_energy_env as fe
from future_energy_env.arena import run_balance
from future_energy_env.arena.runs.reports import plots
from future_energy_env.arena.runs.reports.document import Panel
from future_energy_env.arena.runs.statistics import Estimate
from tests.arena.helpers import short_game
from tests.table.browser import PHONE, chromium

KINDS = {
    "health": {"agent": ["greedy", "random"], "deals": 12},
    "vary": {"vary": {"supply.money": [[2, 5, 7, 9]], "prices.one_line": [3]}, "strong": "random"},
    "boards": {"vary": {"max_rounds": [3]}, "boards": 3},
    "worth": {"worth": ["gas", "C05", "Berlin"]},
    "cards": {"cards": True, "deals": 4},
    "tune": {"tune": {"max_rounds": [3, 4]}, "targets": "rounds=4", "trial_deals": 2},
    "without": {"without": "joint_build", "always": "two_lines"},
    "strategies": {"strategies": True, "deals": 4},
}
_PAGE_FLAWS = """() => {
  const found = [];
  for (const part of document.querySelectorAll("details")) part.open = true;
  for (const node of document.querySelectorAll("body *")) {
    if (!node.checkVisibility()) continue;
    const [box, name] = [node.getBoundingClientRect(), `${node.tagName} ${node.textContent}`];
    if (box.left < 0 || box.right > innerWidth) found.push(`cut off: ${name.slice(0, 80)}`);
    if (parseFloat(getComputedStyle(node).fontSize) < 11) found.push(`small: ${name.slice(0, 80)}`);
  }
  return found;
}"""
# A chart's text is hidden inside its image, so each is laid out again as part of a page.
_CHART_FLAWS = """([svg, width]) => {
  document.body.innerHTML = svg;
  const chart = document.querySelector("svg");
  Object.assign(chart.style, { width: `${width}px`, height: "auto" });
  const frame = chart.getBoundingClientRect();
  return [...chart.querySelectorAll("text")].flatMap((text) => {
    const box = text.getBoundingClientRect();
    const size = parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a;
    const fits = box.left >= frame.left && box.right <= frame.right && box.bottom <= frame.bottom;
    return size >= 11 && fits ? [] : [`${text.textContent}: ${size} px, fits: ${fits}`];
  });
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_a_report_fits_a_phone_and_opens_with_its_answer_and_chart(tmp_path, browser, kind):
    asked = {"deals": 30, "strong": None} | KINDS[kind]
    report = run_balance(short_game(), out=tmp_path, **asked).write_report()
    with browser.new_context(viewport=PHONE) as context:
        page = context.new_page()
        page.goto(report.as_uri(), timeout=120_000)
        assert page.locator("header img").bounding_box()["y"] < PHONE["height"]
        assert page.locator("header figcaption").inner_text()
        assert not page.get_by_text("counts as one observation").is_visible()
        assert page.evaluate(_PAGE_FLAWS) == []
        images = page.evaluate("[...document.images].map((image) => [image.src, image.width])")
        page.goto("about:blank")
        for source, width in images:
            svg = base64.b64decode(source.partition(",")[2]).decode()
            assert page.evaluate(_CHART_FLAWS, [svg[svg.index("<svg") :], width]) == []


def test_a_negligible_effect_is_drawn_small():
    tiny = {"": {"card": Estimate.student(0.01, 0.001, 1000)}}
    svg = plots.to_svg(Panel("", tiny, reference=0, is_change=True, negligible=1.0)).decode()
    assert {"−2", "+2"} <= set(re.findall(r">([^<]+)</text>", svg))


def test_a_change_that_hardly_matters_is_charted_from_zero(tmp_path):
    game = fe.load_game("powerline")
    results = run_balance(game, vary={"supply.points": [11]}, deals=200, strong=None, out=tmp_path)
    assert "makes no difference that players would notice" in results.report.answer[0]
    (panel,) = results.report.chart.panels
    assert "0" in re.findall(r">([^<]+)</text>", plots.to_svg(panel).decode())
