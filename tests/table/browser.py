"""Real Chromium, and a person's way of playing in it."""

import contextlib
import shutil
import threading

import pytest

from future_energy_env.table.server import address_of, open_server

LAPTOP = {"width": 1366, "height": 680}  # what a browser leaves of a 1366 × 768 screen
_PROGRAMS = ("chromium", "chromium-browser", "google-chrome")


@contextlib.contextmanager
def chromium():
    program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
    if program is None:
        pytest.skip(f"needs one of {', '.join(_PROGRAMS)} on PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=["--disable-gpu"])
        yield browser
        browser.close()


@contextlib.contextmanager
def serving(table):
    """Yields the table's address."""
    server = open_server(table)
    thread = threading.Thread(target=server.serve_forever, args=[0.01])
    thread.start()
    try:
        yield address_of(server)
    finally:
        server.shutdown()
        thread.join()


def settle(page):
    """Wait until the person is to move or the game is over, and say which."""
    ready = page.wait_for_selector("body[data-turn=person], body[data-turn=over]", state="attached")
    return ready.get_attribute("data-turn")


def sit_down(page, address):
    page.goto(address)
    page.select_option("#pace", "0")
    settle(page)


def click(page, selector):
    """With the mouse, so that it lands on whatever is uppermost there."""
    box = page.eval_on_selector(
        selector,
        "e => (e.scrollIntoView({block: 'nearest'}), e.getBoundingClientRect().toJSON())",
    )
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def click_choice(page, table, choice):
    """Play it on the board if it has a part, and check that this very move was made."""
    played = len(table.state.moves())
    box = page.locator("#decision")
    if choice.part is not None:
        click(page, f'.legal[data-part="{choice.part}"]')
        box = page.locator("#menu")
    if choice.part is None or box.is_visible():
        picker = box.get_by_role("spinbutton", name=choice.label, exact=True)
        if choice.amount is not None and picker.count():
            picker.fill(str(choice.amount))
        box.locator(f'[data-action="{choice.action}"]').click()
    settle(page)
    assert table.state.moves()[played : played + 1] == [choice.action], choice
