"""`make docs` builds without a warning, and its site is whole and stands alone."""

import re
import subprocess

import pytest
from bs4 import BeautifulSoup

from tests.support import ROOT
from tests.table.browser import PHONE, chromium
from tests.test_interface import members, public_paths

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def site():
    built = subprocess.run(["make", "docs"], cwd=ROOT, capture_output=True, text=True, check=False)
    assert built.returncode == 0, built.stderr
    return ROOT / "site"


def test_every_public_name_is_explained(site):
    explained = set()
    for page in (site / "docs" / "reference").glob("*.html"):
        for entry in BeautifulSoup(page.read_text("utf-8"), "html.parser").select("dt.sig[id]"):
            if entry.find_next_sibling("dd").get_text(strip=True):
                explained.add(".".join(entry["id"].split(".")[-2:]))
    names = [line for path in public_paths() for line in members(path) if " " not in line]
    wanted = {".".join(f"future_energy_env.{name}".split(".")[-2:]) for name in names}
    assert len(wanted) > 300
    assert sorted(wanted - explained) == []


def test_no_page_loads_anything_from_elsewhere(site):
    elsewhere = re.compile(r"""(<(link|script|img)\b[^>]*=|url\(|@import )["']?(https?:)?//""")
    files = [path for kind in ("html", "css") for path in site.rglob(f"*.{kind}")]
    assert len(files) > 30
    assert [path.name for path in files if elsewhere.search(path.read_text("utf-8"))] == []


def test_search_finds_a_page_and_a_name_without_a_server(site):
    with chromium() as browser:
        page, requests = browser.new_page(viewport=PHONE), []
        page.on("request", lambda request: requests.append(request.url))
        for query, found in ("bubblewrap", "competitions"), ("load_game", "reference"):
            page.goto(f"{site.as_uri()}/search.html?q={query}")
            page.wait_for_selector(f"#search-results a[href*={found}]")
        page.goto((site / "index.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert [url for url in requests if not url.startswith(("file:", "data:"))] == []
