"""Real Chromium, and a person's way of playing in it."""

import contextlib
import shutil
import threading

import pytest

import future_energy_env as fe
from future_energy_env.table import replay_page
from future_energy_env.table.pages import offered_choices
from future_energy_env.table.server import address_of, open_server
from tests.support import varied_action

LAPTOP = {"width": 1366, "height": 680}  # what a browser leaves of a 1366 × 768 screen
PHONE = {"width": 390, "height": 844}
_PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
_FLAWS = """(least) => {
  const [found, all] = [[], (selector) => [...document.querySelectorAll(selector)]];
  const touch = (a, b) =>
    a.left + 1 < b.right && b.left + 1 < a.right && a.top + 1 < b.bottom && b.top + 1 < a.bottom;
  const frame = document.getElementById("board").getBoundingClientRect();
  const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const { data: words, parentElement: node } = walker.currentNode;
    if (!words.trim() || node.matches("desc, .unseen") || !node.checkVisibility()) continue;
    if (node.closest("#board") && !touch(node.getBoundingClientRect(), frame)) continue;
    const size = parseFloat(getComputedStyle(node).fontSize) * (node.getScreenCTM?.().a ?? 1);
    if (size < least) found.push(`${words}: ${size} px`);
  }
  const things = all("#board text:not(.badge *), [data-part^=section-], [data-part^=die-]");
  const isCut = (a) =>
    touch(a, frame) && (a.left < frame.left - 3 || a.right > frame.right + 3);
  for (const text of all("#board text").filter((text) => isCut(text.getBoundingClientRect()))) {
    found.push(`${text.textContent} is cut off`);
  }
  const boxes = things.map((thing) => thing.getBoundingClientRect());
  for (const badge of all(".badge rect")) {
    const own = badge.getBoundingClientRect();
    const under = things[boxes.findIndex((box) => touch(box, own))];
    if (under) found.push(`a badge covers ${under.textContent || under.dataset.part}`);
  }
  const { scrollWidth, scrollHeight } = document.documentElement;
  if (scrollWidth > innerWidth || scrollHeight > innerHeight) found.push("the page scrolls");
  return found;
}"""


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
def serving(table, port=0):
    """Yields the table's address."""
    server = open_server(table, port)
    thread = threading.Thread(target=server.serve_forever, args=[0.01])
    thread.start()
    try:
        yield address_of(server)
    finally:
        server.shutdown()
        thread.join()
        server.server_close()


def settle(page):
    """Wait until the person is to move or the game is over, and say which."""
    ready = page.wait_for_selector("body[data-turn=person], body[data-turn=over]", state="attached")
    return ready.get_attribute("data-turn")


def sit_down(page, address):
    """With the fastest bots, and without the primer."""
    known = "".join(f"localStorage['knows {name}'] = 'yes';" for name in fe.game_ids())
    page.add_init_script(f"{known} sessionStorage.pace ??= '0'")
    page.goto(address)
    settle(page)


def middle(page, selector):
    """Where the thing is on the screen, once it has been scrolled to."""
    box = page.eval_on_selector(
        selector,
        "e => (e.scrollIntoView({block: 'nearest'}), e.getBoundingClientRect().toJSON())",
    )
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def click(page, selector):
    """With the mouse, so that it lands on whatever is uppermost there."""
    page.mouse.click(*middle(page, selector))


@contextlib.contextmanager
def playing(page, table, choice):
    """Check that the block makes this very move."""
    played = len(table.state.moves())
    yield
    settle(page)
    made = table.state.moves()[played : played + 1]
    assert made == [choice.action], (choice, page.text_content("#notice"))


def click_choice(page, table, choice):
    """Play it on the board if it has a part."""
    with playing(page, table, choice):
        box = page.locator("#decision")
        if choice.part is not None:
            click(page, f'.legal[data-part="{choice.part}"]')
            box = page.locator("#menu")
        if choice.part is None or (box.is_visible() and page.is_hidden("#confirm")):
            picker = box.get_by_role("spinbutton", name=choice.label, exact=True)
            if choice.amount is not None and picker.count():
                picker.fill(str(choice.amount))
                picker.press("Enter")
            else:
                box.locator(f'[data-action="{choice.action}"]').click()
        if choice.warning:
            page.click("#confirm")


def any_choice(table, rng):
    """One of those that the page offers as a single action."""
    begun = {choice.action for choice in offered_choices(table) if choice.then}
    routes = {choice.trail for choice in table.choices() if choice.label.startswith("Move to")}
    choices = {
        choice.action: choice
        for choice in table.choices()
        if choice.action not in begun
        and not (choice.label.startswith("Walk") and (choice.part,) in routes)
    }
    return choices.get(varied_action(table.state, rng)) or next(iter(choices.values()))


def totals(page):
    return [int(cell) for cell in page.locator("#scoring .total td").all_inner_texts()]


def open_offline(page, record, folder, **settings):
    (file := folder / "replay.html").write_text(replay_page(record, **settings), encoding="utf-8")
    page.context.set_offline(True)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(file.as_uri())
    assert requests == [file.as_uri()]


def serious_faults(page):
    """By axe-core."""
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()
    return [
        (fault["id"], [node["html"][:200] for node in fault["nodes"][:3]])
        for fault in axe.run(page).response["violations"]
        if fault["impact"] in ("serious", "critical")
    ]


def flaws(page, least_text=11):
    """Text that is smaller or cut off, badges on a text or a die, and a page that scrolls."""
    return page.evaluate(_FLAWS, least_text)
