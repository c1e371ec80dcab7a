"""The reference page is whole and current."""

import functools
import re

from tests import reference_page
from tests.support import ROOT

page = functools.cache(reference_page.page)


def test_the_page_is_current():
    assert reference_page.PAGE.read_text("utf-8") == page(), "run `make reference`"


def test_every_public_name_has_a_docstring():
    undocumented = [
        f"{section.split()[0]}: {line}"
        for section in page().split("\n### ")
        for line in section.splitlines()
        if reference_page.UNDOCUMENTED in line
    ]
    assert undocumented == []


def test_every_listed_name_is_on_the_page():
    sections = {section.split()[0]: section for section in page().split("\n### ")}
    for line in (ROOT / "tests" / "samples" / "interface.txt").read_text().splitlines():
        if " " not in line:
            owner, _, name = line.rpartition(".")
            section = sections.get(owner.rpartition(".")[2])
            assert re.search(rf"`(\w+\.)?{name}\b", section) if section else name in sections, line
