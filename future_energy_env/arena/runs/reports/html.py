"""A report as one HTML page that loads nothing and runs nothing."""

import base64
import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from future_energy_env.arena.runs.reports.document import Cell, DataTable, Figure, Report


def to_html(report: Report, menu: Mapping[str, str] = {}) -> str:
    """`menu` has the addresses of other pages, by their titles."""
    page: str = _template().render(report=report, menu=menu)
    return page


def _drawn(figure: Figure) -> str:
    from future_energy_env.arena.runs.reports.plots import to_svg  # slow to import

    return base64.b64encode(to_svg(figure)).decode()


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
    return pages.get_template("page.html")
