"""A report as one HTML page that loads nothing and runs nothing."""

import base64
import functools
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from future_energy_env.arena.runs.reports.document import (
    Cell,
    Chart,
    DataTable,
    Figure,
    Report,
    colour,
)


def to_html(report: Report, menu: Mapping[str, str] = {}) -> str:
    """`menu` has the addresses of other pages, by their titles."""
    page: str = _template().render(report=report, menu=menu)
    return page


def _drawn(chart: Chart) -> str:
    from future_energy_env.arena.runs.reports.plots import to_svg  # slow to import

    return base64.b64encode(to_svg(chart)).decode()


def _topic(sentence: str) -> tuple[str, str]:
    """A few words before a colon, which the page sets in bold, and the rest."""
    found = re.match(r"[A-Za-z ,]{1,36}: ", sentence)
    return (found[0], sentence[found.end() :]) if found else ("", sentence)


@functools.cache
def _template() -> Any:
    import jinja2

    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.tests["table"] = lambda block: isinstance(block, DataTable)
    pages.tests["figure"] = lambda block: isinstance(block, Figure)
    pages.filters["cell"] = lambda value: value if isinstance(value, Cell) else Cell(value)
    pages.filters["svg"] = _drawn
    pages.filters["colour"] = colour
    pages.filters["topic"] = _topic
    return pages.get_template("page.html")
