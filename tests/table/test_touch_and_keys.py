"""Whole games on a phone and from the keyboard, in real Chromium."""

import itertools
import math
import random
import re
import time

import pytest

import future_energy_env as fe
from tests.table.browser import (
    any_choice,
    flaws,
    middle,
    open_offline,
    playing,
    serious_faults,
    serving,
    settle,
    totals,
)
from tests.table.helpers import future_energy, play_on, sized

pytestmark = pytest.mark.slow

DOUBLE_TAP = 0.45  # seconds, within which a second tap nearby is no new move
IS_IN_VIEW = """(part) => {
  const { x, y, width, height } = part.getBoundingClientRect();
  return document.elementFromPoint(x + width / 2, y + height / 2) === part;
}"""
GAMES = {
    "future_energy": future_energy,
    "power_grid": lambda: fe.load_game("power_grid", num_players=5),
    "powerline": lambda: sized("powerline", 0),
}


class Finger:
    def __init__(self, page):
        self.page, self.last, self.on_the_board = page, ((0, 0), 0), 0

    def tap(self, selector):
        spot, (before, then) = middle(self.page, selector), self.last
        if math.dist(spot, before) < 40:
            time.sleep(max(0, then + DOUBLE_TAP - time.monotonic()))
        self.page.touchscreen.tap(*spot)
        self.last = spot, time.monotonic()
        return spot

    def play(self, table, choice):
        """On the board where the part is in view, and otherwise in the list."""
        page, part = self.page, f'.legal[data-part="{choice.part}"]'
        button = f'#decision [data-action="{choice.action}"]'
        with playing(page, table, choice):
            if choice.part and page.eval_on_selector(part, IS_IN_VIEW):
                self.tap(part)
                button = button.replace("#decision", "#menu")
                page.wait_for_selector(button)
                self.on_the_board += 1
            elif choice.amount is not None and not page.query_selector(button):
                for _ in range(choice.amount - int(page.input_value("[type=number]"))):
                    page.touchscreen.tap(*middle(page, "[aria-label=More]"))
                button = ".picker .choice"
            elif page.query_selector(folded := f"details:not([open]):has({button[10:]}) summary"):
                self.tap(folded)
            _, y = self.tap(button)
            assert y > page.viewport_size["height"] / 2, "is beyond the thumb's reach"
            if choice.warning:
                self.tap("#confirm")


def view_of(page):
    return [float(number) for number in page.get_attribute("#board > svg", "viewBox").split()]


def drag(page, *fingers):
    """Each finger goes from one point to another."""
    session = page.context.new_cdp_session(page)
    for kind, step in ("touchStart", 0), ("touchMove", 1), ("touchEnd", None):
        spots = [] if step is None else [path[step] for path in fingers]
        points = [{"x": x, "y": y, "id": number} for number, (x, y) in enumerate(spots)]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})


@pytest.mark.parametrize("name", GAMES)
def test_a_game_is_played_to_its_end_by_touch_and_all_of_it_can_be_read(phone, new_table, name):
    table, rng, finger = new_table(GAMES[name](), "greedy"), random.Random(1), Finger(phone)
    with serving(table) as address:
        phone.goto(address)
        phone.tap("#primer .primary")
        finger.tap("#show-log")
        phone.select_option("#pace", "0")
        finger.tap("#show-log")
        for number in itertools.count():
            if settle(phone) == "over":
                break
            assert flaws(phone) == []
            if number == 20:
                assert serious_faults(phone) == []
                for view in range(len(table.names) + 3):
                    finger.tap(f":nth-match(#areas button, #legend button, {view + 1})")
                    assert flaws(phone) == []
                finger.tap("#areas button")
            finger.play(table, any_choice(table, rng))
        assert totals(phone) == table.state.scores() and finger.on_the_board > 5
        assert flaws(phone) == []
    if name == "powerline":
        assert serious_faults(phone) == []
        assert table.view().position["rating"] in phone.inner_text("#decision h2")


@pytest.mark.parametrize("is_replay", [False, True], ids=["table", "replay"])
def test_fingers_pan_and_zoom_and_make_no_move_by_it(phone, new_table, tmp_path, is_replay):
    table = new_table(future_energy(4))
    play_on(table, 3)
    moves = table.state.moves()
    with serving(table) as address:
        if is_replay:
            open_offline(phone, table.record(), tmp_path)
        else:
            phone.goto(address)
            settle(phone)
        phone.tap("#areas button")
        for _ in range(3):
            phone.tap("#zoom-in")
        x, y, width, _ = view_of(phone)
        scale = phone.eval_on_selector("#board", "e => e.clientWidth") / width
        drag(phone, [(200, 200), (140, 170)])
        assert view_of(phone)[:3] == pytest.approx([x + 60 / scale, y + 30 / scale, width], abs=1)
        drag(phone, [(170, 200), (140, 200)], [(230, 200), (260, 200)])
        assert view_of(phone)[2] == pytest.approx(width / 2, rel=0.01)
        phone.tap("#whole")
        assert view_of(phone)[2] >= 1440
        phone.tap("#explain")
        assert "The crew" in phone.inner_text("#icons") and serious_faults(phone) == []
    assert table.state.moves() == moves


@pytest.mark.parametrize("size", [(820, 1180), (844, 390)], ids=["tablet", "phone on its side"])
def test_other_small_screens_show_board_and_moves_legibly(phone, new_table, size):
    phone.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
    table = new_table(future_energy(4))
    with serving(table) as address:
        phone.goto(address)
        settle(phone)
        assert flaws(phone) == []
        for part in ("#board", "#decision"):
            box = phone.locator(part).bounding_box()
            assert min(box["width"], box["height"]) > 250 and box["y"] + box["height"] < size[1]


def test_a_game_is_played_to_its_end_by_keyboard_in_few_presses(page, new_table):
    table, rng, presses = new_table(future_energy(), "greedy"), random.Random(2), []
    focus = "() => document.activeElement.dataset.action"
    with serving(table) as address:
        page.goto(address)
        settle(page)
        for _ in range(2):
            page.keyboard.press("Tab")
        assert page.evaluate("() => document.activeElement.matches('#decision .choices *')")
        while not page.evaluate("() => document.activeElement.id === 'pace'"):
            page.keyboard.press("Tab")
        page.keyboard.press("End")  # the fastest pace
        page.keyboard.press("Escape")
        while settle(page) == "person":
            choice, keys = any_choice(table, rng), []
            if page.query_selector("#filter"):
                names = re.findall(r"(?<=\W)[A-Z]\w{0,2}", choice.label) or [choice.label[:3]]
                keys = ["/", *" ".join(names[:2])]
            elif page.query_selector("details:not([open])"):
                keys = ["ArrowDown", "Enter"]
            with playing(page, table, choice):
                for key in keys:
                    page.keyboard.press(key)
                while page.evaluate(focus) != str(choice.action):
                    keys.append("ArrowDown")
                    page.keyboard.press("ArrowDown")
                    assert len(keys) < 20, choice
                # A warning puts the focus on Cancel.
                for key in (last := ["Enter", "ArrowUp", "Enter"] if choice.warning else ["Enter"]):
                    page.keyboard.press(key)
            presses.append(len(keys) + len(last))
        assert totals(page) == table.state.scores()
    assert len(presses) > 30 and sum(presses) / len(presses) < 7
