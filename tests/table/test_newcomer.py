"""What a newcomer needs from the pages, and the slips that would confuse one, in real Chromium."""

import contextlib
import itertools
import re

import pytest

import future_energy_env as fe
from future_energy_env.table import Table
from future_energy_env.table.server_state import ServerState
from tests.support import ROOT, finished, walk
from tests.table.browser import (
    click_choice,
    flaws,
    middle,
    open_offline,
    serious_faults,
    serving,
    settle,
    sit_down,
)
from tests.table.helpers import (
    SHORT,
    future_energy,
    let_bots_play,
    play_on,
    quick_review,
    seated_at,
    short_review,
    sized,
)

pytestmark = pytest.mark.slow

# The things that are not wholly within the board's frame.
OUT_OF_VIEW = """(things) => {
  const frame = document.getElementById("board").getBoundingClientRect();
  return things.filter((thing) => {
    const { left, right, top, bottom } = thing.getBoundingClientRect();
    return left < frame.left || right > frame.right || top < frame.top || bottom > frame.bottom;
  }).map((thing) => thing.dataset.part ?? thing.dataset.area);
}"""


def out_of_view(page, selector):
    assert page.locator(selector).count()
    return page.eval_on_selector_all(selector, OUT_OF_VIEW)


def shown_texts(page):
    return page.locator("#board text:visible").all_text_contents()


def power_grid_after(*names):
    state = sized("power_grid", 0).new_state(0)
    for name in names:
        state.apply(state.game.parse_action(name))
    return state


@pytest.mark.parametrize(
    ("name", "changes", "in_primer", "in_rule", "in_clock"),
    [
        (
            "future_energy",
            {"revenue.base": 7, "prices.two_lines": 9, "supply.lines": 13},
            "€7",
            "Two lines, for €9",
            "(fewest: 13)",
        ),
        (
            "power_grid",
            {"players.2.end_cities": 19, "players.2.max_plants": 2},
            "19 cities",
            "more than 2",
            "19 cities",
        ),
        (
            "powerline",
            {"scoring_rounds": [3, 7, 11]},
            "after 11 rounds",
            "You choose the first",
            "round 11",
        ),
    ],
    ids=["future_energy", "power_grid", "powerline"],
)
def test_a_first_game_opens_with_the_rules_in_force(
    phone, new_table, name, changes, in_primer, in_rule, in_clock
):
    table = new_table(fe.load_game(name, num_players=2, overrides=changes))
    let_bots_play(table)
    with serving(table) as address:
        phone.goto(address)
        settle(phone)
        primer = phone.inner_text("#primer")
        assert "Goal" in primer and in_primer in primer and len(primer) < 700
        assert in_clock in phone.inner_text("#clock")
        assert flaws(phone) == serious_faults(phone) == []
        phone.tap("#primer .primary")
        phone.tap(".purpose .rule")
        assert in_rule in phone.inner_text("#rulebook .wanted")
        assert 0 < phone.locator(".wanted h2").bounding_box()["y"] < 700
        assert serious_faults(phone) == []
        phone.reload()
        settle(phone)
        phone.tap("#show-log")
        assert phone.is_hidden("#primer") and phone.is_visible("#clock")


def test_the_score_sheet_names_its_columns_and_starts_with_places_and_totals(phone, new_table):
    table = new_table(future_energy(4, max_rounds=3), "greedy", name="Ada")
    play_on(table, 99)
    with serving(table) as address:
        sit_down(phone, address)
        rows = phone.locator("#scoring tr")
        assert rows.first.locator("th").all_inner_texts() == table.names
        assert [rows.nth(n).inner_text().split()[0] for n in (1, 2)] == ["Place", "Total"]
        panel = phone.locator("#decision").bounding_box()
        assert rows.nth(3).bounding_box()["y"] < panel["y"] + panel["height"]
        assert out_of_view(phone, "[data-area=Map]") == []
        sheet = phone.text_content("#scoring")
        linked = re.findall(r"grid reaches (\d) regions?: (\d+) point", sheet)
        assert len(linked) == 4 and "1, 3, 6, 10, 15 for reaching" in sheet
        assert all([0, 1, 3, 6, 10, 15][int(n)] == int(points) for n, points in linked)
        assert flaws(phone) == serious_faults(phone) == []


def test_a_phone_holds_the_crew_and_the_choices_on_the_map(phone, new_table):
    table, moves = new_table(future_energy(4), "greedy"), 0
    with serving(table) as address:
        sit_down(phone, address)
        while moves < 4:
            held = "[data-part=crew], .legal[data-part^=site-], .legal[data-part^=link-]"
            assert out_of_view(phone, held) == []
            if "move the crew from" in phone.inner_text(".prompt"):
                assert table.view().position["crew"] in shown_texts(phone)
                places = re.findall(r"(?:Move|link) to (\w+):", phone.text_content("#decision"))
                assert moves or len(places) == len(
                    set(places)
                )  # at first every step is a whole move
                assert "Human collects €" in phone.inner_text(".news")
                moves += 1
            table.play(int(fe.States.of([table.state]).act("greedy", 0)[0]))
            let_bots_play(table)
            phone.reload()
            settle(phone)


@pytest.mark.parametrize("name", fe.game_ids())
def test_a_phones_buttons_show_each_panel_whole(phone, new_table, name):
    table = new_table(sized(name, -1) if name == "future_energy_v0" else sized(name, 0))
    let_bots_play(table)
    with serving(table) as address:
        sit_down(phone, address)
        if name == "power_grid_v0":
            assert out_of_view(phone, "[data-area=Plants]") == flaws(phone) == []
            assert {"Plants", "For sale", "Future"} <= set(shown_texts(phone))
        for button in phone.locator("#areas button").all():
            pieces = phone.locator(f"[data-area={button.inner_text().split()[0]}]")
            for piece in pieces.all():
                button.tap()
                assert piece.evaluate_all(OUT_OF_VIEW) == flaws(phone) == []
            assert phone.eval_on_selector("#views", "e => e.scrollWidth <= e.clientWidth")
            if button.inner_text() == "Cards":
                seen = table.view().position
                assert {*seen["display"], f"{seen['stack_size']} in the stack"} <= set(
                    shown_texts(phone)
                )
        for seat, button in enumerate(phone.locator("#legend button").all()):
            button.tap()
            assert out_of_view(phone, f"[data-area=seat-{seat}]") == []
            assert any(re.search("points|Elektro", text) for text in shown_texts(phone))


@pytest.mark.parametrize("board", ["germany", "usa"])
def test_a_phone_names_every_city_on_the_whole_map(phone, new_table, board):
    table = new_table(fe.load_game("power_grid", map=board, num_players=6))
    play_on(table, 14)
    with serving(table) as address:
        sit_down(phone, address)
        phone.tap("#areas button:has-text('Map')")
        tips = phone.eval_on_selector_all("[data-part^=city-]", "a => a.map((e) => e.dataset.tip)")
        assert {tip.partition(" (")[0] for tip in tips} <= set(shown_texts(phone))
        assert len(tips) == 35 and flaws(phone) == []


def test_a_phone_shows_all_of_a_game_that_is_only_text(phone, new_table):
    table = new_table(fe.load_game(f"{ROOT}/examples/kites.py:Kites"))
    with serving(table) as address:
        sit_down(phone, address)
        click_choice(phone, table, table.choices()[0])
        assert out_of_view(phone, "#board text[font-family]") == flaws(phone) == []
        phone.tap("#show-rules")
        assert "A second die completes the wind" in phone.inner_text("#rulebook")


def test_a_group_of_moves_is_closed_again_at_the_next_decision(page, new_table):
    table = new_table()
    with serving(table) as address:
        sit_down(page, address)
        page.click("summary:has-text('Lay a line on')")
        page.locator("details .choice").first.click()
        settle(page)
        while "plan, or end" not in page.inner_text(".prompt"):
            click_choice(page, table, table.choices()[0])
        assert page.locator("details").count() == 1 and not page.locator("details[open]").count()


def test_quick_taps_buy_each_token_before_the_server_answers(phone, tmp_path):
    state = power_grid_after("offer 5", "drop", "offer 3", "end buying")
    table = seated_at(state, tmp_path)
    coal, oil = map(state.game.parse_action, ["buy coal", "buy oil"])
    with serving(table) as address:
        sit_down(phone, address)
        spots, held = {a: middle(phone, f'[data-action="{a}"]') for a in (coal, oil)}, []
        phone.route("**/api/move", lambda route: held.append(route), times=1)
        for action in coal, oil, coal:
            phone.touchscreen.tap(*spots[action])
        assert table.state.moves() == state.moves()
        held[0].continue_()
        settle(phone)
    assert table.state.moves() == [*state.moves(), coal, oil, coal]


def test_a_fuel_that_is_full_keeps_its_button_in_place(phone, tmp_path):
    game = sized("power_grid", 0)
    coal, oil = map(game.parse_action, ["buy coal", "buy oil"])

    def fills_coal_only(state):
        if not {coal, oil} <= set(state.legal_actions()):
            return False
        (after := state.clone()).apply(coal)
        is_same = after.current_player == state.current_player
        return is_same and {coal, oil} & set(after.legal_actions()) == {oil}

    states = itertools.chain.from_iterable(walk(game, seed) for seed in range(50))
    table = seated_at(next(filter(fills_coal_only, states)), tmp_path)
    with serving(table) as address:
        sit_down(phone, address)
        buttons = [f'[data-action="{action}"]' for action in (coal, oil)]
        before = [middle(phone, button) for button in buttons]
        phone.tap(buttons[0])
        settle(phone)
        assert [middle(phone, button) for button in buttons] == before
        assert phone.is_disabled(buttons[0]) and phone.is_enabled(buttons[1])


def test_undo_after_resuming_takes_back_a_whole_bid(page, tmp_path):
    state = power_grid_after("offer 4", "raise 5")
    with seated_at(state, tmp_path) as table, serving(table) as address:
        sit_down(page, address)
        page.fill("[type=number]", "21")
        page.get_by_role("button", name="Bid 21 for plant 4").click()
        settle(page)
    table = Table.resume(table.file, hint="random")
    with serving(table) as address:
        sit_down(page, address)
        while len(table.state.moves()) > len(state.moves()):
            page.click("#undo")
            settle(page)
            assert "how far above" not in page.inner_text(".prompt")
        assert "bid of 9 for plant 4" in page.inner_text(".prompt")


def test_a_finished_games_links_hold_after_playing_on_in_another_tab(context, new_table):
    table, (first, second) = new_table(SHORT), (context.new_page(), context.new_page())
    play_on(table, 99)
    with (
        contextlib.closing(server_state := ServerState(table, quick_review)),
        serving(server_state) as address,
    ):
        sit_down(first, address)
        second.goto(f"{address}replay#2")
        second.click("#branch")
        second.locator("#sitting button").first.click()
        settle(second)
        first.click("#review-game")
        first.wait_for_selector("#chances")
        assert first.goto(f"{address}replay?game=gone").status == 404
        assert "no such game" in first.inner_text("main p")
        first.click("a")
        assert settle(first) == "person"


def test_an_open_page_plays_on_after_a_restart(page, new_table):
    with new_table() as table, serving(table) as address:
        sit_down(page, address)
        click_choice(page, table, table.choices()[0])
    table = Table.resume(table.file, hint="random")
    with serving(table, int(address.strip("/").rpartition(":")[2])):
        click_choice(page, table, table.choices()[0])
        assert page.is_hidden("#notice")


def reload_here(page):
    """From within, since the browser may not have heard of the page's newest address yet."""
    with page.expect_event("load"):
        page.evaluate("setTimeout(() => location.reload())")


def test_a_reloaded_replay_shows_the_same_move_and_tab(phone, tmp_path):
    review = short_review()
    open_offline(phone, review.record, tmp_path, review=review)
    for taps in ["#next", "#next", "[data-opens=scores]"], ["[data-opens=review]", ".verdict"]:
        for selector in taps:
            phone.tap(selector)
        place, tab = phone.inner_text("#place"), phone.get_attribute("body", "data-tab")
        reload_here(phone)
        assert (phone.inner_text("#place"), phone.get_attribute("body", "data-tab")) == (place, tab)
    assert place.startswith("Before move") and tab == "review"


def test_a_reloaded_served_replay_shows_the_same_move(page):
    with serving(ServerState(fe.Record.from_state(finished(SHORT)))) as address:
        page.goto(address)
        for _ in range(3):
            page.keyboard.press("ArrowRight")
        reload_here(page)
        assert page.inner_text("#place").startswith("Move 3/")


def test_a_hint_adds_up_and_can_be_closed_on_a_phone(phone, new_table):
    class Rater(fe.Agent):
        def act(self, view):
            return view.legal_actions[0]

        def rate(self, view):
            return dict(zip(view.legal_actions, [0.506, 0.247, 0.247], strict=False))

    with serving(new_table(hint=Rater())) as address:
        sit_down(phone, address)
        phone.tap("#hint")
        phone.wait_for_selector(".rated")
        assert phone.locator(".rated > b").all_inner_texts() == ["50%", "25%", "25%"]
        phone.tap("#advice .dismiss")
        assert phone.is_hidden("#advice") and not phone.locator(".advised").count()


def test_each_mistake_has_its_unit_its_reason_and_its_fall_in_the_graph(page, tmp_path):
    review = short_review()
    open_offline(page, review.record, tmp_path, review=review)
    mistakes = [verdict for verdict in review.verdicts if verdict.is_mistake]
    assert page.locator("#chances .fall").count() == len(mistakes) > 0
    grid = page.locator("#chances > path").first.get_attribute("d")
    height = float(re.search(r" ([\d.]+)H", grid)[1]) - 8  # from 0% up to 100%
    for verdict in mistakes:
        words = page.inner_text(f'#costliest [data-move="{verdict.move}"]')
        assert re.search(rf"−{100 * verdict.cost:.0f} ± \d+% to win", words)
        assert f"Why: it {verdict.reason}." in words
        drawn = page.get_attribute(f'#chances .fall[data-move="{verdict.move}"]', "d")
        _, top, _, bottom = map(float, re.findall(r"[\d.]+", drawn))
        assert (bottom - top) / height == pytest.approx(verdict.cost, abs=verdict.error)
