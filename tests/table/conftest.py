import itertools

import pytest

from future_energy_env.table import Table
from tests.table.browser import LAPTOP, PHONE, chromium
from tests.table.helpers import future_energy


@pytest.fixture
def new_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # where games that are taken up go
    files = (tmp_path / f"game-{number}.json" for number in itertools.count())

    def make(game=None, against="random", **settings):
        settings = {"seed": 5, "hint": "random", "file": next(files)} | settings
        return Table.new(game or future_energy(), against, **settings)

    return make


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


def _context(browser, **device):
    faults = []
    with browser.new_context(**device, reduced_motion="reduce") as opened:
        opened.set_default_timeout(120_000)  # a first move may wait for a compile
        opened.on("weberror", lambda fault: faults.append(str(fault.error)))
        yield opened
    assert faults == []


@pytest.fixture
def context(browser):
    yield from _context(browser, viewport=LAPTOP)


@pytest.fixture
def page(context):
    return context.new_page()


@pytest.fixture
def phone(browser):
    for opened in _context(browser, viewport=PHONE, has_touch=True, is_mobile=True):
        yield opened.new_page()
