"""The pages in real Chromium."""

import random

import pytest

import future_energy_env as fe
from future_energy_env.table import replay_page
from tests.support import varied_action
from tests.table.browser import LAPTOP, chromium, click, click_choice, serving, settle, sit_down
from tests.table.helpers import (
    MARKUP,
    future_energy,
    play_on,
    sized,
    spread,
    with_markup_in_names,
)

pytestmark = pytest.mark.slow

# Pairs of texts whose letters overlap, and texts that leave the picture.
CLASHES = """() => {
  const frame = document.querySelector("svg").getBoundingClientRect();
  const texts = [...document.querySelectorAll("text")].map((text) => {
    const { left, right, top, bottom, height } = text.getBoundingClientRect();
    const margin = height * 0.2;
    return { words: text.textContent, left, right, top: top + margin, bottom: bottom - margin };
  });
  const meet = (a, b) =>
    a.left + 1 < b.right && b.left + 1 < a.right && a.top < b.bottom && b.top < a.bottom;
  const leaves = (a) =>
    a.left < frame.left || a.right > frame.right || a.top < frame.top || a.bottom > frame.bottom;
  return texts.flatMap((a, place) => [
    ...(leaves(a) ? [a.words] : []),
    ...texts.slice(0, place).filter((b) => meet(a, b)).map((b) => `${a.words} / ${b.words}`),
  ]);
}"""
SCROLLS = """() => document.documentElement.scrollHeight > innerHeight
  || document.documentElement.scrollWidth > innerWidth"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def context(browser):
    faults = []
    with browser.new_context(viewport=LAPTOP, reduced_motion="reduce") as opened:
        opened.on("weberror", lambda fault: faults.append(str(fault.error)))
        yield opened
    assert faults == []


@pytest.fixture
def page(context):
    return context.new_page()


def open_offline(page, record, folder):
    (file := folder / "replay.html").write_text(replay_page(record), encoding="utf-8")
    page.context.set_offline(True)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(file.as_uri())
    assert requests == [file.as_uri()]


def totals(page):
    return [int(cell) for cell in page.locator("#scoring .total td").all_inner_texts()]


def test_a_whole_game_is_played_by_clicking_and_then_replayed(page, new_table, tmp_path):
    table, rng = new_table(future_energy(), "greedy", name="Ada"), random.Random(1)
    joined = 0
    with serving(table) as address:
        sit_down(page, address)
        while not table.is_over:
            choices = {choice.action: choice for choice in table.choices()}
            offers = [choice for choice in choices.values() if choice.label.startswith("Join")]
            if offers and not joined:
                assert "for €2, or decline" in page.inner_text("#decision .prompt")
                page.get_by_role("button", name=offers[0].label).last.click()
                settle(page)
                joined += 1
            else:
                click_choice(page, table, choices[varied_action(table.state, rng)])
        assert totals(page) == table.state.scores()
        assert "Largest grid" in page.inner_text("#scoring")
        assert page.get_attribute("#replay", "href") == "/replay"
        assert not page.evaluate(SCROLLS)
    history = table.state.full_history()
    assert any(event.kind == "joint_build" and event.player == 0 for event in history)

    record = fe.load_record(table.file)
    open_offline(page, record, tmp_path)
    last, told = len(record.actions), 0
    assert page.locator("#chart .score").count() == 2
    for number, state in enumerate(record.states()):
        place, words, legend, board = page.evaluate(
            """() => ["#place", "#log .now", "#legend", "#board text"].map((selector) =>
                 [...document.querySelectorAll(selector)].map((node) => node.textContent))"""
        )
        said = [event.text for event in state.full_history(told)]
        assert words == [t.replace("player_0", "Ada").replace("player_1", "greedy") for t in said]
        assert place == [f"Move {number}/{last}"]
        assert legend == ["Ada {}greedy {}".format(*state.scores())]
        assert {f"€{money}" for money in state.position["money"][0, :2]} <= set(board)
        told = state.num_events
        page.keyboard.press("ArrowRight")
    assert totals(page) == table.state.scores()
    assert not page.evaluate(SCROLLS)

    page.fill("#slider", "7")
    page.keyboard.press("ArrowLeft")
    assert page.inner_text("#place") == f"Move 6/{last}"
    page.keyboard.press("Home")
    page.keyboard.press("ArrowDown")
    assert "Round 2" in page.text_content("#board")
    assert page.is_hidden("#scoring")


def test_costs_hints_undo_saving_and_reloading(page, new_table):
    table = new_table(against="greedy", hint="greedy")
    with serving(table) as address:
        sit_down(page, address)
        shown = page.eval_on_selector_all(
            ".badge", "all => all.map(b => [b.dataset.for, b.textContent])"
        )
        assert dict(shown) == {c.part: c.cost for c in table.choices() if c.part}

        page.keyboard.press("h")
        best, share = table.hint()[0]
        assert page.locator(".rated").first.text_content() == f"{best.label}{share:.0%}"
        page.locator(".rated").first.click()
        settle(page)
        assert table.state.moves()[0] == best.action
        moves = table.state.moves()
        page.dispatch_event(".legal", "click", {"detail": 2})  # a double click's second half
        settle(page)
        assert table.state.moves() == moves

        board, log = page.text_content("#board"), page.text_content("#log")
        page.reload()
        settle(page)
        assert (page.text_content("#board"), page.text_content("#log")) == (board, log)

        page.click("#save")
        saved = page.wait_for_selector("#notice").inner_text().removeprefix("Saved as ")
        assert fe.load_record(saved).replay().moves() == table.state.moves()
        page.click("#undo")
        page.wait_for_selector("#undo:disabled")
        assert table.state.moves() == []
    click(page, "#decision .choice")
    assert "--resume" in page.wait_for_selector("#notice.problem").inner_text()


def test_bots_can_be_followed_move_by_move(page, new_table):
    table = new_table(against="greedy")
    with serving(table) as address:
        sit_down(page, address)
        page.select_option("#pace", "step")
        while table.is_persons_turn:
            table.play(table.view().legal_actions[-1])
        page.reload()
        while not any(move.choice.part for move in table.recent):
            page.wait_for_selector("body[data-turn=bots]")
            played = len(table.state.moves())
            page.click("#advance")
            page.wait_for_selector("body:not([data-turn=busy])")
            assert len(table.state.moves()) == played + 1
        assert page.locator(f'.marked[data-part="{table.recent[-1].choice.part}"]').count() == 1


def test_a_stale_tab_is_told_so_and_catches_up(context, new_table):
    table, pages = new_table(), [context.new_page(), context.new_page()]
    with serving(table) as address:
        for page in pages:
            sit_down(page, address)
        first, second = table.choices()[:2]
        click_choice(pages[0], table, first)
        click(pages[1], f'[data-part="{second.part}"]')
        assert "moved on" in pages[1].wait_for_selector("#notice").inner_text()
        assert table.state.moves() == [first.action]
        assert pages[1].text_content("#log") == pages[0].text_content("#log")


def test_users_names_stay_text_in_both_pages(page, new_table, tmp_path):
    table = new_table(with_markup_in_names(), name=MARKUP)
    with serving(table) as address:
        sit_down(page, address)
        page.hover('[data-part="link-0"]', force=True)
        assert f"Lay a line on {MARKUP}-Leipzig" in page.inner_text("#tip")
        assert page.inner_text("#decision h2") == f"{MARKUP}, your move"
        click_choice(page, table, table.choices()[0])
        assert f"{MARKUP} lays a line on {MARKUP}-Leipzig" in page.text_content("#log")
        assert page.locator("img").count() == 0
    play_on(table, 99)
    open_offline(page, table.record(), tmp_path)
    assert f"{MARKUP} lays a line on {MARKUP}-Leipzig" in page.text_content("#log")
    assert page.locator("img").count() == 0


@pytest.mark.parametrize("name", fe.game_ids()[1:])
def test_other_games_are_played_by_clicking_and_replayed(page, new_table, tmp_path, name):
    table, rng = new_table(fe.load_game(name, num_players=2), "greedy"), random.Random(0)
    with serving(table) as address:
        sit_down(page, address)
        for _ in range(14):
            choices = {choice.action: choice for choice in table.choices()}
            click_choice(page, table, choices[varied_action(table.state, rng)])
    open_offline(page, table.record(), tmp_path)
    page.keyboard.press("End")
    assert page.inner_text("#place") == "Move {0}/{0}".format(len(table.state.moves()))
    assert f"Round {table.state.round}" in page.text_content("#board")


@pytest.mark.parametrize("name", fe.game_ids())
@pytest.mark.parametrize("end", [0, -1], ids=["fewest", "most"])
def test_no_text_overlaps_or_is_cut_off(page, name, end):
    for state in spread(sized(name, end), 1, 5):
        page.set_content(state.draw(0))
        assert page.evaluate(CLASHES) == []
