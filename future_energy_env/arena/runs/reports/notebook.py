"""A report's answer and its brief tables, as a piece of HTML for a notebook's cell."""

from abc import ABC, abstractmethod
from html import escape

from future_energy_env.arena.runs.reports.document import Cell, DataTable, Report


class Reported(ABC):
    """A result that has a report. Printing it gives the answer, and a notebook shows its tables."""

    @property
    @abstractmethod
    def report(self) -> Report: ...

    @property
    def answer(self) -> str:
        """What the games show, in plain words."""
        return " ".join(self.report.answer)

    def __str__(self) -> str:
        return self.answer

    def _repr_html_(self) -> str:
        return to_notebook(self.report)


def to_notebook(report: Report) -> str:
    """It brings no style, so that it follows the notebook's own, light or dark."""
    first, *others = map(escape, report.answer)
    parts = [f"<p><strong>{first}</strong></p>", *(f"<p>{sentence}</p>" for sentence in others)]
    blocks = (block for section in report.sections for block in section.blocks)
    parts += [_table(block) for block in blocks if isinstance(block, DataTable) and block.brief]
    parts.append(f"<p><small>{escape(report.scope)}</small></p>")
    # Without these classes, MathJax would read a name with two dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _table(table: DataTable) -> str:
    def row(tag: str, cells: list[str]) -> str:
        sides = ("left" if column < table.labels else "right" for column in range(len(cells)))
        pairs = zip(sides, cells, strict=True)
        inside = "".join(f'<{tag} style="text-align: {a}">{text}</{tag}>' for a, text in pairs)
        return f"<tr>{inside}</tr>"

    caption = f"<caption>{escape(table.caption)}</caption>" if table.caption else ""
    head = row("th", list(map(escape, table.headings)))
    body = "".join(row("td", list(map(_cell, cells))) for cells in table.rows)
    return f"<table>{caption}<thead>{head}</thead><tbody>{body}</tbody></table>"


def _cell(cell: Cell | str) -> str:
    if isinstance(cell, str):
        return escape(cell)
    text = f"<strong>{escape(cell.text)}</strong>" if cell.strong else escape(cell.text)
    return text + (f"<br><small>{escape(cell.note)}</small>" if cell.note else "")
