"""Turning an SVG drawing into pixels."""

import io

import numpy as np
from numpy.typing import NDArray

from future_energy_env.drawing.canvas import WIDTH
from future_energy_env.drawing.fonts import font_file


def to_png(svg: str, width: int = WIDTH) -> bytes:
    import resvg_py

    # System fonts are left out, so that every machine gives the same picture.
    fonts = [str(font_file(bold)) for bold in (False, True)]
    fonts.append(str(font_file(False).with_name("DejaVuSansMono.ttf")))
    return bytes(resvg_py.svg_to_bytes(svg, width=width, skip_system_fonts=True, font_files=fonts))


def to_rgb(svg: str, width: int = WIDTH) -> NDArray[np.uint8]:
    """The drawing as an array of height × width × 3."""
    from PIL import Image

    with Image.open(io.BytesIO(to_png(svg, width))) as image:
        return np.array(image.convert("RGB"))
