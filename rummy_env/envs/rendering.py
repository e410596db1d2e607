"""The environments share these render modes. They draw from a View, never from a State."""

import warnings
from typing import Any

from rummy_env.core.view import View
from rummy_env.display.picture.table import draw_table
from rummy_env.errors import one_of

RENDER_MODES = ("ansi", "human", "rgb_array")
RENDER_FPS = 1


def check_render_mode(mode: str | None) -> str | None:
    """`rgb_array` needs its extra only at the first picture: SB3 asks for it, and never looks."""
    return None if mode is None else one_of("render_mode", mode, RENDER_MODES)


def render(view: View, mode: str | None) -> Any:
    if mode == "ansi":
        return str(view)
    if mode == "rgb_array":
        from rummy_env.display.picture.raster import pixels

        return pixels(draw_table(view))
    if mode == "human":
        print(view, end="\n\n")
    else:
        warnings.warn("nothing is rendered without a render_mode", stacklevel=3)
    return None
