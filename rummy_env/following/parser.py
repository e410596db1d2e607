"""This parses events from lines of text."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from rummy_env.cards import NO_CARD, parse_cards, plain_text, words_in
from rummy_env.errors import InvalidInput, shown, whole_number
from rummy_env.events.rows import ABSENT, Kind
from rummy_env.events.text import ROUND, UNSEEN_CARD, WINNER, WORDING, Event

_LONGEST_TEXT = 10**6
_PARTS = {
    "seat": r"(?P<seat>\d{1,9})",
    "number": r"(?P<number>[-+]?\d{1,9})",
    "card": r"(?P<cards>[^:]+)",
    "reason": r"(?P<words>\w+)",
    "move": r"(?P<words>.+)",
    "position": r"(?P<words>.+)",
}
_MAY_FOLLOW = {Kind.DEAL: ROUND, Kind.END: WINNER}


def _pattern_of(kind: Kind) -> re.Pattern[str]:
    """Return the pattern of an event, for text whose commas have become spaces."""
    wording = f"{WORDING[kind]}(?:{_MAY_FOLLOW.get(kind, '').replace(',', '')})?"
    wording = re.sub(r"(?<!\?): ", " ?: ?", wording.replace("seat ", "seat ?"))
    return re.compile(wording.replace(" is ", " (?:is|are) ").format(**_PARTS))


_PATTERNS = {kind: _pattern_of(kind) for kind in WORDING}
_EXAMPLES = (
    "'seat 1 deals', 'seat 0 is dealt 7h 8h', '5c is turned up', 'seat 0: draw stock 9h', "
    "'seat 1: discard Kd', 'seat 1 shows 2c 3c 4c' or 'seat 1 scores 12'"
)


class Line(NamedTuple):
    """A line has one event, or one for each of its cards."""

    text: str
    kind: Kind
    seat: int
    cards: list[int]
    number: int | None
    words: str
    """This is a move, an end's reason, or a position."""


def parse_lines(event: Any, players: int) -> Iterator[Line]:
    if not isinstance(event, Event | str):
        raise InvalidInput(f"expected an Event or its text, not {shown(event)}")
    if len(text := str(event)) > _LONGEST_TEXT:
        raise InvalidInput(f"events may have at most {_LONGEST_TEXT:,} characters at once")
    lines = [" ".join(line.split()) for line in text.splitlines() if words_in(line)]
    if not lines:
        raise InvalidInput(f"there is no event in {shown(text)}; write as in {_EXAMPLES}")
    return (_parse_line(line, players) for line in lines)


def _parse_line(text: str, players: int) -> Line:
    plain = " ".join(words_in(text))
    matches = ((kind, pattern.fullmatch(plain)) for kind, pattern in _PATTERNS.items())
    kind, found = next(((kind, found) for kind, found in matches if found), (Kind.PADDING, None))
    if found is None:
        raise InvalidInput(f"unknown event {shown(text)}; write as in {_EXAMPLES}")
    seat, names, number, words = map(found.groupdict().get, ("seat", "cards", "number", "words"))
    if kind == Kind.POSITION:  # Its JSON needs its commas.
        words = " ".join(plain_text(text).split()[1:])
    is_unseen = kind == Kind.DRAW and names == UNSEEN_CARD
    return Line(
        text,
        kind,
        whole_number("a seat", int(seat), 0, players - 1) if seat else ABSENT,
        [NO_CARD] if is_unseen else parse_cards(names or "", jokers=True),
        int(number) if number else None,
        words or "",
    )
