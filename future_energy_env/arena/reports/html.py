"""A report as one HTML page that loads nothing and runs nothing."""

import base64
from pathlib import Path

from future_energy_env.arena.reports.document import Cell, Figure, Report, Table


def to_html(report: Report) -> str:
    import jinja2

    from future_energy_env.arena.reports.plots import to_svg  # slow to import

    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.tests["table"] = lambda block: isinstance(block, Table)
    pages.tests["figure"] = lambda block: isinstance(block, Figure)
    pages.filters["cell"] = lambda value: value if isinstance(value, Cell) else Cell(value)
    pages.filters["svg"] = lambda figure: base64.b64encode(to_svg(figure)).decode()
    return pages.get_template("page.html").render(report=report)
