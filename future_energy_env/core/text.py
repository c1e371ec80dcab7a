"""What the games' tables as text have in common."""

import textwrap
from collections.abc import Iterable

_WIDTH = 100


def commas(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def wrapped(lines: Iterable[str]) -> str:
    """The lines as one text, with long ones broken and indented. Hyphenated names stay whole."""
    return "\n".join(
        textwrap.fill(line, _WIDTH, subsequent_indent="    ", break_on_hyphens=False)
        for line in lines
    )
