"""This parses events from lines of text, which are an event's own or in ordinary wording."""

import contextlib
import re
from collections.abc import Iterator
from typing import Any

from rummy_env.cards import NO_CARD, parse_cards, plain_text, words_in
from rummy_env.errors import InvalidInput, shown, whole_number
from rummy_env.events.rows import ABSENT, Kind
from rummy_env.events.text import ROUND, UNSEEN_CARD, WINNER, WORDING, Event
from rummy_env.following.wording import EXAMPLES, Line, Wording

LONGEST_TEXT = 10**6
_LONGEST_SENTENCE = 1000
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


def numbered_lines(event: Any) -> list[tuple[int, str]]:
    """Return each line that is not blank, with its number."""
    if not isinstance(event, Event | str):
        raise InvalidInput(f"expected an Event or its text, not {shown(event)}")
    if len(text := str(event)) > LONGEST_TEXT:
        raise InvalidInput(f"events may have at most {LONGEST_TEXT:,} characters at once")
    each = enumerate(text.splitlines(), start=1)
    lines = [(number, " ".join(line.split())) for number, line in each if words_in(line)]
    if not lines:
        raise InvalidInput(f"there is no event in {shown(text)}; write as in {EXAMPLES}")
    return lines


@contextlib.contextmanager
def at_line(number: int | None) -> Iterator[None]:
    """Name the line in an error, unless `number` is None."""
    try:
        yield
    except InvalidInput as error:
        raise error if number is None else type(error)(f"line {number}: {error}") from None


def is_position_event(text: str) -> bool:
    return words_in(text)[0] == "position"


def check_sentence(text: str) -> None:
    if len(text.partition("#")[0]) > _LONGEST_SENTENCE:
        raise InvalidInput(f"a line may have at most {_LONGEST_SENTENCE:,} characters")


def parse_line(text: str, wording: Wording) -> list[Line]:
    """Return the events of one line. A comment has none."""
    with contextlib.suppress(InvalidInput):
        if line := _own_text(text, wording):
            return [line]
    check_sentence(text)
    return list(wording.lines_in(text))


def _own_text(text: str, wording: Wording) -> Line | None:
    """Read a line if it is in the words of `str(event)`."""
    plain, setup = " ".join(words_in(text)), wording.setup
    matches = ((kind, pattern.fullmatch(plain)) for kind, pattern in _PATTERNS.items())
    kind, found = next(((kind, found) for kind, found in matches if found), (Kind.PADDING, None))
    if found is None:
        return None
    seat, names, number, words = map(found.groupdict().get, ("seat", "cards", "number", "words"))
    if kind == Kind.MOVE and words not in setup._spec.actions_by_name:
        return None
    if kind == Kind.POSITION:  # Its JSON needs its commas.
        words = " ".join(plain_text(text).split()[1:])
    is_unseen = kind == Kind.DRAW and names == UNSEEN_CARD
    return Line(
        text,
        kind,
        whole_number("a seat", int(seat), 0, setup.players - 1) if seat else ABSENT,
        (NO_CARD,) if is_unseen else tuple(parse_cards(names or "", jokers=True)),
        int(number) if number else None,
        words or "",
        is_exact=True,
    )
