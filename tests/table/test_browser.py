"""The pages in real Chromium."""

import itertools
import random
from xml.etree import ElementTree

import pytest

import future_energy_env as fe
from future_energy_env.table.pages import hint_data, log_data
from tests.support import walk
from tests.table.browser import (
    any_choice,
    click,
    click_choice,
    flaws,
    middle,
    open_offline,
    serious_faults,
    serving,
    settle,
    sit_down,
    totals,
)
from tests.table.helpers import (
    MARKUP,
    first_with,
    future_energy,
    play_on,
    seated_at,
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


def test_a_whole_game_is_played_by_clicking_and_then_replayed(page, new_table, tmp_path):
    table, rng = new_table(future_energy(), "greedy", name="Ada"), random.Random(1)
    joined = 0
    with serving(table) as address:
        sit_down(page, address)
        while not table.is_over:
            offers = [choice for choice in table.choices() if choice.label.startswith("Join")]
            if offers and not joined:
                assert "for €2, or decline" in page.inner_text("#decision .prompt")
                page.get_by_role("button", name=offers[0].label).last.click()
                settle(page)
                joined += 1
            else:
                click_choice(page, table, any_choice(table, rng))
        assert totals(page) == table.state.scores()
        assert "Largest grid" in page.inner_text("#scoring")
        assert page.get_attribute("#replay", "href").startswith("/replay?game=")
        assert flaws(page, 0) == []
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
        said = [text for _, text in log_data(state.game, state.full_history())[told:]]
        assert words == [t.replace("player_0", "Ada").replace("player_1", "greedy") for t in said]
        assert place == [f"Move {number}/{last}"]
        assert legend == ["Ada {}greedy {}".format(*state.scores())]
        assert {f"€{money}" for money in state.position["money"][0, :2]} <= set(board)
        told += len(said)
        page.keyboard.press("ArrowRight")
    assert totals(page) == table.state.scores()
    assert flaws(page, 0) == []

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
        costs = {choice.part: choice.cost for choice in table.choices()}
        assert shown and dict(shown).items() <= costs.items()
        listed = page.eval_on_selector_all(
            "#decision .choice", "all => all.map(b => [+b.dataset.action, b.lastChild.textContent])"
        )
        assert dict(listed) == {choice.action: choice.cost for choice in table.choices()}

        page.keyboard.press("h")
        best, percent = hint_data(table)[0]
        rated = page.locator(".rated").first.text_content()
        assert rated.startswith(best.label) and rated.endswith(f"{percent}%")
        assert flaws(page, 0) == serious_faults(page) == []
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


def test_holding_undo_loses_nothing_and_redo_brings_it_back(page, new_table):
    table = new_table()
    play_on(table, 5)
    moves, saved = table.state.moves(), table.file.read_text()
    with serving(table) as address:
        sit_down(page, address)
        for key, button in ("u", "#undo"), ("r", "#redo"):
            while page.is_enabled(button):
                page.keyboard.down(key)  # again without a release, which is a held key
            page.keyboard.up(key)
            settle(page)
            assert table.state.moves() == ([] if key == "u" else moves)
            assert table.file.read_text() == saved


def test_playing_a_finished_game_otherwise_says_where_both_are_kept(page, new_table):
    table = new_table(future_energy(max_rounds=1))
    play_on(table, 99)
    line = table.state.moves()
    with serving(table) as address:
        sit_down(page, address)
        page.click("#undo")
        page.wait_for_selector("#redo:enabled")
        repeated = line[len(table.state.moves())]
        click_choice(page, table, next(c for c in table.choices() if c.action != repeated))
        assert page.inner_text("#notice") == (
            f"The finished game stays in {table.finished_file}. This one is in {table.file}."
        )
    assert fe.load_record(table.finished_file).replay().moves() == line


def test_a_move_that_spends_substitutes_for_nothing_asks_first(page, tmp_path):
    state, choice = first_with(future_energy(), lambda choice: "substitute" in choice.warning)
    table = seated_at(state, tmp_path)
    with serving(table) as address:
        sit_down(page, address)
        page.click(f'#decision [data-action="{choice.action}"]')
        assert "and scores nothing" in page.inner_text("#warning")
        page.keyboard.press("Enter")  # on Cancel
        assert page.is_hidden("#menu") and table.state.moves() == state.moves()
        click_choice(page, table, choice)


@pytest.mark.parametrize("way", ["in the list", "on the board", "ahead of the server"])
def test_three_quick_clicks_buy_three_tokens(page, tmp_path, way):
    state = sized("power_grid", 0).new_state(0)
    for name in ("offer 4", "drop", "offer 3", "end buying"):
        state.apply(state.game.parse_action(name))
    table, buy = seated_at(state, tmp_path), state.game.parse_action("buy coal")
    with serving(table) as address:
        sit_down(page, address)
        selector = '[data-part="fuel-coal"]' if "board" in way else f'[data-action="{buy}"]'
        if "ahead" in way:
            page.eval_on_selector(selector, "e => { e.click(); e.click(); e.click(); }")
        else:
            page.mouse.click(*middle(page, selector), click_count=3)
        settle(page)
    assert table.state.moves() == [*state.moves(), buy, buy, buy]


def test_any_bid_within_ones_money_can_be_typed(page, tmp_path):
    state = sized("power_grid", 0).new_state(0)
    state.apply(state.game.parse_action("offer 4"))
    table = seated_at(state, tmp_path)
    with serving(table) as address:
        sit_down(page, address)
        page.keyboard.press("Tab")
        page.keyboard.type("51\n")
        assert page.inner_text(".picker .choice") == "From 5 to 50"
        page.keyboard.press("Control+a")
        page.keyboard.type("37\n")
        settle(page)
    assert [event.amount for event in table.view().history if event.kind == "bid"][:2] == [4, 37]


def test_a_powerline_replay_marks_the_section_just_covered(page, tmp_path):
    state = next(itertools.islice(walk(sized("powerline", -1), 0), 30, None))
    record, marked = fe.Record.from_state(state), 0
    open_offline(page, record, tmp_path)
    tips = "all => Object.fromEntries(all.map((e) => [e.dataset.part, e.dataset.tip]))"
    for before in itertools.islice(record.states(), len(record.actions)):
        page.keyboard.press("ArrowRight")
        now = page.eval_on_selector_all("[data-part^=section-]", tips)
        old = ElementTree.fromstring(before.draw(before.current_player)).findall(".//*[@data-part]")
        was = {part.get("data-part"): "".join(part.itertext()) for part in old}
        covered = [name for name, tip in now.items() if tip != was[name]]
        assert list(page.eval_on_selector_all(".marked[data-part^=section-]", tips)) == covered
        marked += len(covered)
    assert marked > 5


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
        assert page.inner_text("#decision .prompt .seat") == MARKUP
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
            click_choice(page, table, any_choice(table, rng))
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
