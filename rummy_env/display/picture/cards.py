"""The cards are drawn with paths alone, so that they look the same with any fonts or none."""

from collections.abc import Collection

from rummy_env.display.picture.svg import Box, rect, tag, transform

WIDTH, HEIGHT = 72, 100
INDEX_WIDTH = 21
"""This much of a covered card must show for its rank and suit to be read."""

BACK = "back"
RADIUS = 6

_RED, _BLACK, _PURPLE = "#cf2233", "#1c2230", "#6b36b0"
_PAPER, _GOLD, _SKIN, _NAVY = "#fffdf7", "#e3ad2d", "#f7d9b8", "#27468c"
_FACE = Box(0, 0, WIDTH, HEIGHT)
_UPSIDE_DOWN = f"rotate(180 {WIDTH // 2} {HEIGHT // 2})"

# Each is about 20 units across, centred on the origin.
_SUITS = {
    "c": "M0-10a4.7 4.7 0 0 1 3.6 7.7a4.7 4.7 0 1 1-2.4 6.1Q1.5 8 4 10h-8Q-1.5 8-1.2 3.8"
    "a4.7 4.7 0 1 1-2.4-6.1A4.7 4.7 0 0 1 0-10z",
    "d": "M0-10.5Q3.6-4.6 8.2 0Q3.6 4.6 0 10.5Q-3.6 4.6-8.2 0Q-3.6-4.6 0-10.5z",
    "h": "M0 10C-3 5-9.6 1-9.6-4.3C-9.6-10.6-1.6-11.2 0-5C1.6-11.2 9.6-10.6 9.6-4.3"
    "C9.6 1 3 5 0 10z",
    "s": "M0-10.5C3-5.5 9.2-2.6 9.2 2.2C9.2 7.2 3 7.8 1.1 4Q1.5 8 4 10h-8Q-1.5 8-1.1 4"
    "C-3 7.8-9.2 7.2-9.2 2.2C-9.2-2.6-3-5.5 0-10.5z",
}
STAR = "M0-10L2.9-3.6L9.8-2.9L4.6 1.8L6 8.6L0 5.2L-6 8.6L-4.6 1.8L-9.8-2.9L-2.9-3.6z"

# The strokes fit a box of 10 by 14.
_RANKS = {
    "A": "M.4 14L5 0L9.6 14M2 9.8H8",
    "2": "M1 3.6C1.2-1.2 9-1.2 9 3.8C9 7 3 10.4 1 14H9.3",
    "3": "M1.2 0H8.6L4 5.4C10.8 4.6 11 14 4.8 14C3 14 1.6 13.2.8 12",
    "4": "M7.2 14V0L.4 9.8H10",
    "5": "M8.6 0H2.2L1.4 6C10.6 2.6 12 14 4.8 14C3 14 1.6 13.2.8 12",
    "6": "M6.8 0C3 2.4.8 6 .8 9.8a4.2 4.2 0 1 0 8.4 0a4.2 4.2 0 1 0-8.4 0",
    "7": "M.8 0H9.2L3.6 14",
    "8": "M5 0a3.4 3.2 0 1 0 0 6.4a4.1 3.8 0 1 1 0 7.6a4.1 3.8 0 1 1 0-7.6a3.4 3.2 0 1 0 0-6.4",
    "9": "M3.2 14C7 11.6 9.2 8 9.2 4.2a4.2 4.2 0 1 0-8.4 0a4.2 4.2 0 1 0 8.4 0",
    "T": "M-1.6 1.6L.4 0V14M4.6 3.6a3.1 3.6 0 0 1 6.2 0v6.8a3.1 3.6 0 0 1-6.2 0z",
    "J": "M4.5 0H8V10.2a3.5 3.8 0 0 1-7 0",
    "Q": "M.6 4.6a4.4 4.6 0 0 1 8.8 0v4.8a4.4 4.6 0 0 1-8.8 0zM5.6 10.4L10 15",
    "K": "M1.4 0V14M9 0L1.4 8.4M4 5.8L9.4 14",
}

# Each number has pips at these heights: in both outer columns, and down the middle.
_PIPS = {
    "2": ((), (22, 78)),
    "3": ((), (22, 50, 78)),
    "4": ((22, 78), ()),
    "5": ((22, 78), (50,)),
    "6": ((22, 50, 78), ()),
    "7": ((22, 50, 78), (36,)),
    "8": ((22, 50, 78), (36, 64)),
    "9": ((19, 39, 61, 81), (50,)),
    "T": ((19, 39, 61, 81), (29, 71)),
}
_COLUMN_GAP = 8.6

_HEADWEAR = {
    "J": ("M27 25q1-9 11-8l9-4l-2 6q1 3 0 6z", "currentColor"),
    "Q": ("M28.5 24l-1.5-7l5 3l4-6.5l4 6.5l5-3l-1.5 7z", _GOLD),
    "K": ("M28 25l-2-12l5.5 5l4.5-7l4.5 7l5.5-5l-2 12z", _GOLD),
}
_HAIR = {
    "J": "M28 24h16v9l-3 1h-10l-3-1z",
    "Q": "M28.5 23h15l3 17h-21z",
    "K": "M28 24h16l1 11l-9 9l-9-9z",
}


def use(name: str, **attributes: object) -> str:
    """Draw a card by its name, or `BACK`."""
    return tag("use", href=f"#card-{name}", **attributes)


def rank_mark(rank: str, x: float, y: float, scale: float) -> str:
    """Draw a rank in the current colour, with its top left corner at (x, y)."""
    return tag("use", href=f"#rank-{rank}", transform=transform(x, y, scale))


def _path(outline: str, fill: str, **attributes: object) -> str:
    return tag("path", d=outline, fill=fill, **attributes)


def _pip(suit: str, x: float, y: float, scale: float) -> str:
    turned = " rotate(180)" if y > HEIGHT / 2 else ""
    return tag("use", href=f"#suit-{suit}", transform=transform(x, y, scale) + turned)


def _both_ways(*drawn: str) -> str:
    return "".join(drawn) + tag("g", *drawn, transform=_UPSIDE_DOWN)


def _court(rank: str) -> str:
    portrait = _both_ways(
        _path("M22 50v-3q1-9 14-10q13 1 14 10v3z", "currentColor"),
        _path("M31 37.5l5 8l5-8l3.5 1.5l-6 11h-5l-6-11z", _GOLD),
        _path(_HAIR[rank], "#9aa1ad" if rank == "K" else "#7a4a21"),
        tag("ellipse", cx=36, cy=29.5, rx=5.6, ry=6.6, fill=_SKIN),
        _path("M33.7 29v.1M38.3 29v.1", "none", stroke=_BLACK, stroke_width=1.5),
        _path("M34.4 32.6q1.6 1 3.2 0", "none", stroke=_RED, stroke_width=0.8),
        _path(*_HEADWEAR[rank]),
    )
    frame = rect(Box(22, 8, 28, 84), 2, fill="#fbf0d2", stroke="currentColor", stroke_width=0.8)
    return tag("g", frame, portrait, id=f"court-{rank}", stroke_linecap="round")


def _centre(rank: str, suit: str) -> str:
    if rank in _HEADWEAR:
        return tag("use", href=f"#court-{rank}")
    if rank == "A":
        return _pip(suit, WIDTH / 2, HEIGHT / 2, 1.55)
    outer, inner = _PIPS[rank]
    spots = [(side, y) for y in outer for side in (-1, 1)] + [(0, y) for y in inner]
    return "".join(_pip(suit, WIDTH / 2 + side * _COLUMN_GAP, y, 0.62) for side, y in spots)


def _card(name: str, colour: str, *drawn: str) -> str:
    paper = rect(_FACE, RADIUS, fill=_PAPER, stroke="#8b8f88", stroke_width=0.9)
    return tag("g", paper, *drawn, id=f"card-{name}", color=colour, fill="currentColor")


def _standard_card(rank: str, suit: str) -> str:
    index = _both_ways(rank_mark(rank, 5.4, 7, 1.14), _pip(suit, 11, 35, 0.78))
    return _card(rank + suit, _RED if suit in "dh" else _BLACK, index, _centre(rank, suit))


def _joker() -> str:
    bells = [
        tag("circle", cx=x, cy=y, r=2.3, fill=_GOLD) for x, y in [(22, 42), (36, 27), (50, 42)]
    ]
    return _card(
        "Jk",
        _PURPLE,
        _both_ways(_path(STAR, _PURPLE, transform=transform(11, 15, 0.88))),
        _path("M25 70l6-8h10l6 8l-7-2l-4 6l-4-6z", _PURPLE),
        tag("circle", cx=36, cy=56, r=8, fill=_SKIN),
        _path("M28 52q0-9-6-10q8-6 14 10z", _RED),
        _path("M44 52q0-9 6-10q-8-6-14 10z", "#1d8a5b"),
        _path("M31 52q-1-15 5-25q6 10 5 25z", _PURPLE),
        _path("M33 56v.1M39 56v.1M32.5 59q3.5 3.5 7 0", "none", stroke=_BLACK, stroke_width=1.2),
        *bells,
    )


def _back() -> str:
    lozenges = "".join(
        f"M{x} {y}l6 7l-6 7l-6-7z" for x in range(18, 60, 12) for y in range(15, 80, 14)
    )
    return _card(
        BACK,
        _NAVY,
        rect(_FACE.inset(4), 3, fill=_NAVY),
        rect(_FACE.inset(7.5), 2, fill="none", stroke="#9db4ea", stroke_width=0.8),
        _path(lozenges, "#4668b8"),
    )


def deck(only: Collection[str] | None = None) -> str:
    """Return the definitions that `use` refers to, for every card or `only` for some."""
    stroke = {"stroke_width": 2.3, "stroke_linecap": "round", "stroke_linejoin": "round"}
    wanted = [(r, s) for r in _RANKS for s in _SUITS if only is None or r + s in only]
    return tag(
        "defs",
        *(tag("path", d=outline, id=f"suit-{suit}") for suit, outline in _SUITS.items()),
        *(
            _path(strokes, "none", id=f"rank-{rank}", stroke="currentColor", **stroke)
            for rank, strokes in _RANKS.items()
        ),
        *map(_court, _HEADWEAR),
        *(_standard_card(rank, suit) for rank, suit in wanted),
        _joker(),
        _back(),
    )
