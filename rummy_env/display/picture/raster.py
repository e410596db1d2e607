"""This module turns a drawing into pixels, and needs no display."""

import atexit
import functools
import io
import tempfile
from pathlib import Path

import numpy as np

from rummy_env.display.picture.table import Drawing
from rummy_env.errors import InvalidInput
from rummy_env.jit import Array

try:
    import resvg_py
    from PIL import Image, ImageFont
except ImportError as error:
    raise InvalidInput(
        f"rgb_array needs {error.name}; install rummy-env with the extra [play]"
    ) from None


@functools.cache
def _font_file() -> str:
    """Return a file of Pillow's own font, so that a machine with no fonts draws the same."""
    font = ImageFont.load_default(12)
    assert isinstance(font, ImageFont.FreeTypeFont)
    with tempfile.NamedTemporaryFile(suffix=".ttf", delete=False) as file:
        file.write(font.font_bytes)
    atexit.register(Path(file.name).unlink, missing_ok=True)
    return file.name


def pixels(drawing: Drawing) -> Array:
    """Return the RGB image as uint8 [height, width, 3]."""
    png = resvg_py.svg_to_bytes(
        svg_string=drawing.svg(), skip_system_fonts=True, font_files=[_font_file()]
    )
    return np.array(Image.open(io.BytesIO(png)).convert("RGB"))
