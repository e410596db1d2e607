"""These functions write SVG. They use no CSS, so a page with a strict policy can show it."""

import functools
import html
import unicodedata
from typing import NamedTuple

FONT = "system-ui, 'Segoe UI', Helvetica, Arial, Aileron, sans-serif"
# These are fractions of the font size. The viewer picks the font, so they are generous estimates.
_LETTER_WIDTH, _WIDE_LETTER_WIDTH = 0.62, 1.05
_ODD_WIDTHS = {**dict.fromkeys(" fijlrt.,:()", 0.36), **dict.fromkeys("mwMW+", 0.9)}
_MIN_LETTERS, _MAX_LETTERS = 4, 80

cached = functools.lru_cache(maxsize=4096, typed=True)
"""This caches the pieces of a picture, which a replay or a video asks for at every step."""


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def middle(self) -> float:
        return self.x + self.width / 2

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    def inset(self, margin: float) -> "Box":
        return Box(
            self.x + margin, self.y + margin, self.width - 2 * margin, self.height - 2 * margin
        )

    def below(self, height: float) -> "Box":
        """Return what is left under a strip at the top."""
        return self._replace(y=self.y + height, height=self.height - height)


@cached
def _escape(value: object) -> str:
    if isinstance(value, float):
        return f"{round(value, 2):g}"
    return html.escape("".join(c if c.isprintable() else " " for c in str(value)))


def tag(name: str, *children: str, **attributes: object) -> str:
    """Write an element. `stroke_width` becomes stroke-width, `class_` class, and None nothing."""
    pairs = "".join(
        f' {key.strip("_").replace("_", "-")}="{_escape(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    content = "".join(children)
    return f"<{name}{pairs}>{content}</{name}>" if content else f"<{name}{pairs}/>"


@cached
def rect(box: Box, radius: float, **attributes: object) -> str:
    return tag("rect", **box._asdict(), rx=radius, **attributes)


@cached
def text(label: str, x: float, y: float, size: float, fill: str, **attributes: object) -> str:
    return tag("text", _escape(label), x=x, y=y, font_size=size, fill=fill, **attributes)


@cached
def tooltip(label: str) -> str:
    return tag("title", _escape(label))


def transform(x: float, y: float, scale: float = 1.0) -> str:
    """Return a value for the `transform` attribute."""
    return f"translate({round(x, 1):g} {round(y, 1):g}) scale({round(scale, 3):g})"


def width_of(label: str, size: float) -> float:
    return size * sum(map(_width_of_letter, label))


@cached
def _width_of_letter(letter: str) -> float:
    is_wide = unicodedata.east_asian_width(letter) in "WF"
    return _WIDE_LETTER_WIDTH if is_wide else _ODD_WIDTHS.get(letter, _LETTER_WIDTH)


@cached
def shorten(label: str, size: float, width: float) -> str:
    """Cut a label in the middle until it fits, since names tend to differ at their ends."""
    short, room = label, min(len(label), _MAX_LETTERS)
    while width_of(short, size) > width and room > _MIN_LETTERS:
        room -= 1
        tail = max(room // 3, 1)
        short = f"{label[: room - tail - 1]}..{label[-tail:]}"
    return short
