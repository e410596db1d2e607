"""The render modes that the environments share. They draw from a View, never from a State."""

import warnings

from rummy_env._errors import one_of
from rummy_env._view import View

RENDER_MODES = ("ansi", "human")


def check_render_mode(mode: str | None) -> str | None:
    return None if mode is None else one_of("render_mode", mode, RENDER_MODES)


def render(view: View, mode: str | None) -> str | None:
    if mode == "ansi":
        return str(view)
    if mode == "human":
        print(view, end="\n\n")
    else:
        warnings.warn("nothing is rendered without a render_mode", stacklevel=3)
    return None
