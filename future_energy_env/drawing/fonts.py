"""Measuring text, in the font that Matplotlib ships, so that no system font is needed."""

import functools
import importlib.util
from pathlib import Path
from typing import Any

# Verdana has almost the same widths, and is on the systems that lack DejaVu.
FONT_FAMILY = "'DejaVu Sans',Verdana,sans-serif"
FIXED_FAMILY = "'DejaVu Sans Mono',Menlo,Consolas,monospace"
_MEASURED_AT = 200
_SMALLEST_SHARE = 0.8


def font_file(bold: bool) -> Path:
    # Found without importing Matplotlib, which is slow.
    spec = importlib.util.find_spec("matplotlib")
    assert spec is not None and spec.origin is not None
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf" / name


@functools.cache
def _font(bold: bool) -> Any:
    from PIL import ImageFont

    return ImageFont.truetype(font_file(bold), _MEASURED_AT)


@functools.lru_cache(maxsize=8192)
def text_width(text: str, size: float, bold: bool = False) -> float:
    return float(_font(bold).getlength(text)) * size / _MEASURED_AT


def squeeze(text: str, size: float, bold: bool, width: float) -> tuple[str, float]:
    """The text and font size that fit the width: shrunk by up to a fifth, and then cut short."""
    needed = text_width(text, size, bold)
    if needed <= width:
        return text, size
    if needed * _SMALLEST_SHARE <= width:
        return text, size * width / needed
    size *= _SMALLEST_SHARE
    text = text[: int(8 * width / size)]
    while text and text_width(f"{text}…", size, bold) > width:
        text = text[:-1]
    return f"{text.rstrip()}…", size


def wrap(text: str, size: float, width: float, most: int) -> list[str]:
    """Break text into at most `most` lines. The last takes whatever is left, however long."""
    lines: list[str] = []
    for word in text.split():
        if lines and (len(lines) == most or text_width(f"{lines[-1]} {word}", size) <= width):
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines
