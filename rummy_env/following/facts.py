"""This sorts the lines of a typed text into its heading and its hands, and reads labelled facts."""

import dataclasses
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from rummy_env.cards import NAMES, parse_cards
from rummy_env.core.registry import DEFAULT_GAME, REGISTRY, spec_named
from rummy_env.core.setup import Setup
from rummy_env.errors import InvalidInput, shown, whole_number
from rummy_env.events.rows import ABSENT, Kind
from rummy_env.following.parser import at_line, check_sentence, is_position_event, parse_line
from rummy_env.following.spelling import CARD
from rummy_env.following.wording import WHO, Line, Wording, cleaned

_OPTIONS = ("game", "preset", "players", "episode", "seat")
_LABELLED = re.compile(
    r"(?!(?:i|you|we|they) score)(?:the )?((?:(?:seat|player) ?\d+)?+[a-z_' -]*?)"
    rf"(?: ?[:=] ?| (?:is|are) | (?=-?\d+\b)|(?<=pile) (?={CARD}))(.*)"
)
_OWN_SEAT = re.compile(r"(?:i am|i'm|you are|as) (?:in )?(?:seat|player) ?(\d+)(?: sees it)?")
_DEALT_TO = re.compile(rf"(?:seat|player) ?(\d+) (?:is |was )?dealt:? {CARD}")
_SEPARATOR = re.compile(r"[-=*_ ]*(?:(?:hand|game|match) \d+:?|position:?|moves:?)?[-=*_ ]*")

_LABELS = {
    "pile": "pile|discard|discards|discard pile|open deck|open pile",
    "stock": "stock|stock size|stock left|cards in (?:the )?stock|cards left|deck|closed deck",
    "turn": "turn",
    "score": "score|scores|totals|match score",
    "hands_won": "hands won",
    "hands_played": "hands played",
    "round": "round|deal",
    "contract": "contract",
    "wild_rank": "wild rank",
    "phase": "phase",
    "to_move": "to move|to play",
    "table": "table|melds?",
    "known": "known|known cards",
    "discarded": "discarded",
}
_SEAT_LABELS = {
    "table": "melds?|table",
    "known": "known|known cards",
    "discarded": "discards|discarded",
    "size": "hand size",
    "score": "score|total",
}
"""Any number of lines may tell these facts, each for some seats."""
OF_A_DEAL = ("score", "hands_won", "hands_played", "round", "contract", "wild_rank")
"""These facts hold from a hand's deal on. The others describe a position."""
OPENING = (Kind.DEAL, Kind.DEALT, Kind.SET_ASIDE, Kind.TURN_UP, Kind.POSITION)

TextLines = list[tuple[int, str]]


class Told(NamedTuple):
    """A labelled line told this."""

    number: int
    value: str
    seat: int = ABSENT


class TypedHand:
    """This holds the facts and the events that are typed for one hand."""

    def __init__(self, number: int, wording: Wording) -> None:
        self.number, self.wording = number, wording
        """The hand begins at this line."""
        self.facts: defaultdict[str, list[Told]] = defaultdict(list)
        self.lines: list[tuple[int, Line]] = []

    def fact(self, name: str) -> Told | None:
        return next(iter(self.facts.get(name, ())), None)

    def count(self, name: str, minimum: int = 0) -> int | None:
        """Return a fact that is a number, such as "20 cards"."""
        if not (told := self.fact(name)):
            return None
        with at_line(told.number):
            return number_in(name, told.value, minimum)

    def of_kind(self, *kinds: Kind) -> list[tuple[int, Line]]:
        return [(number, line) for number, line in self.lines if line.kind in kinds]

    def cards(self, kind: Kind) -> list[str]:
        return [NAMES[card] for _, line in self.of_kind(kind) for card in line.cards]

    @property
    def moves(self) -> list[tuple[int, Line]]:
        return self.of_kind(Kind.MOVE, Kind.DRAW)

    def is_own_draw(self, line: Line) -> bool:
        is_draw = line.kind == Kind.DRAW or line.words.startswith(("draw ", "take "))
        return is_draw and line.seat in (ABSENT, self.wording.seat)

    @property
    def is_under_way(self) -> bool:
        """Return whether it has moves that no position could have as facts."""
        draws = [line for _, line in self.moves if self.is_own_draw(line)]
        others = (line for _, line in self.moves if not self.is_own_draw(line))
        has_ended = bool(self.of_kind(Kind.SHOW, Kind.END, Kind.SCORE))
        return has_ended or len(draws) > 1 or any(not fact_in(line) for line in others)


def fact_in(line: Line) -> str:
    """Return the fact that a move such as "seat 1 discarded Kd" tells in a position, or ""."""
    found = re.match(rf"(discard|take|meld)(?: set| run)? {CARD}( {CARD})?", line.words)
    if not found or line.kind != Kind.MOVE or line.seat == ABSENT:
        return ""
    is_past = found[2] or re.search(r"\b(?:discarded|threw|took|picked)\b", line.text.lower())
    return {"discard": "discarded", "take": "known", "meld": "table"}[found[1]] if is_past else ""


def number_in(name: str, text: str, minimum: int = 0) -> int:
    found = re.fullmatch(r"(-?\d{1,9})(?: cards?| points?)?(?: left)?", text)
    return whole_number(name.replace("_", " "), int(found[1]) if found else text, minimum)


def cards_told(text: str) -> list[str]:
    """Return the cards of a list that may have "and" or brackets in it."""
    words = re.sub(r"\((?:on )?top(?: card)?\)$|\b(?:the|and|none|empty)\b|[][()/|;]", " ", text)
    return [NAMES[card] for card in parse_cards(words, jokers=True)]


def by_seat(told: Told, wording: Wording) -> list[tuple[int, str]]:
    """Split a value such as "me 45, seat 1 30". It gives nothing if it names no seat."""
    if told.seat != ABSENT:
        return [(told.seat, told.value)]
    before, *parts = re.split(rf"\b({WHO})", told.value)
    if before.strip():
        return []
    values = (re.sub(r"^[ :=]*(?:has |have )?|(?:[ ,;]|\band\b)*$", "", v) for v in parts[1::2])
    return list(zip(map(wording.seat_of, parts[::2]), values, strict=True))


def read_heading(lines: TextLines, given: dict[str, Any]) -> tuple[dict[str, Any], TextLines]:
    """Return the game, the seat and the options, and the lines that are left. What is `given`
    replaces the heading."""
    options, rest, dealt_to = dict[str, Any](), [], []
    for number, text in lines:
        with at_line(number):
            if not is_position_event(text):
                check_sentence(text)
            pairs = [] if is_position_event(text) else list(_options_in(plain := cleaned(text)))
            for name, value in pairs:
                if options.setdefault(name, value) != value:
                    raise InvalidInput(
                        f"{name} is {shown(options[name])} in an earlier line; keep hands with "
                        "other options in another file"
                    )
        if not pairs:
            rest.append((number, text))
            dealt_to += [] if is_position_event(text) else _DEALT_TO.findall(plain)
    seat = {"seat": int(dealt_to[0][:9])} if dealt_to else {}
    return seat | options | given, rest


def _options_in(text: str) -> Iterator[tuple[str, Any]]:
    if found := _OWN_SEAT.fullmatch(text):
        text = f"seat: {found[1]}"
    elif text in REGISTRY:
        text = f"game: {text}"
    label, _, value = (part.strip() for part in re.sub("^([^:=]*)=", r"\1:", text).partition(":"))
    name = re.sub("[ -]", "_", re.sub("^(?:my|your|house) ", "", label))
    if name in ("rule", "rules"):
        before, *parts = re.split(r"([a-z][\w-]*) ?= ?", value)
        if before or not parts:
            raise InvalidInput("write rules as in 'rules: max_turns=50, first_dealer=1'")
        for rule, setting in zip(parts[::2], parts[1::2], strict=True):
            yield rule.replace("-", "_"), setting.strip(" ,;")
    elif name == "seat" and value:
        yield name, number_in(name, value.removeprefix("seat "))
    elif name == "game" and value:
        yield name, _game_named(value)
    elif name in _OPTIONS and value:
        yield name, value


def _game_named(text: str) -> str:
    """Return a game's name, given that or its title."""
    if (name := re.sub("[ -]", "_", text)) in REGISTRY:
        return name
    titled = (
        game for game in REGISTRY if spec_named(game).title.lower() in (text, f"{text} rummy")
    )
    return next(titled, text)


def setup_of(options: dict[str, Any], lines: TextLines) -> Setup:
    """Return the setup. A text that tells a score is of a match."""
    options = {name: value for name, value in options.items() if name != "seat"}
    labels = (_LABELLED.fullmatch(cleaned(text)) for _, text in lines if text[-1] != "}")
    if any(
        found and re.fullmatch(rf"(?:{WHO} )?(?:{_LABELS['score']}|total)", found[1])
        for found in labels
    ):
        options.setdefault("episode", "match")
    return Setup(options.pop("game", DEFAULT_GAME), **options)


def hands_in(lines: TextLines, wording: Wording) -> list[TypedHand]:
    """Group the lines by hand. A hand's opening lines may come in any order."""
    hands, pronouns = list[TypedHand](), set[str]()
    for number, text in lines:
        with at_line(number):
            pronouns.update(re.findall(r"\b(?:i|you)\b", text.lower().partition("#")[0]))
            if len(pronouns) > 1:
                raise InvalidInput(
                    "the text has both 'I' and 'you', which is ambiguous; call a rival 'opponent' "
                    "or 'seat 1'"
                )
            for item in _items_in(number, text, wording):
                if not hands or _opens_another(hands[-1], item):
                    hands.append(TypedHand(number, wording))
                _add(hands[-1], number, item)
    return hands


def _items_in(number: int, text: str, wording: Wording) -> list[Line] | list[tuple[str, Told]]:
    plain = "" if is_position_event(text) else cleaned(text)
    if plain and (fact := _fact_in(number, plain, wording)):
        return [fact]
    if not plain.startswith("position ") and plain and _SEPARATOR.fullmatch(plain):
        return []
    lines = parse_line(text, wording)
    for line in lines:
        if line.kind == Kind.DEALT and line.seat != wording.seat:
            if line.is_exact:
                raise InvalidInput(
                    f"seat {wording.seat} cannot know what seat {line.seat} is dealt; leave that "
                    f"out, or add 'my seat: {line.seat}'"
                )
            if len(lines) == 1:
                cards = " ".join(NAMES[card] for card in line.cards)
                return [("known", Told(number, cards, line.seat))]
    return lines


def _fact_in(number: int, text: str, wording: Wording) -> tuple[str, Told] | None:
    if re.fullmatch("(?:before|after) (?:the |my )?draw", text):
        return "phase", Told(number, text)
    if found := re.fullmatch(rf"({WHO})(?: ?:| has| have| holds?) (\d+ cards?)", text):
        return "size", Told(number, found[2], wording.seat_of(found[1]))
    if found := re.fullmatch(r"(\d+ cards?) (?:left )?in (?:the )?stock", text):
        return "stock", Told(number, found[1])
    if found := re.fullmatch(r"wild(?: cards?)?(?::| is) ?(10|[2-9atjqk])", text):
        return "wild_rank", Told(number, found[1])
    if not (found := _LABELLED.fullmatch(text)) or not (value := found[2]):
        return None
    label, setup = found[1].replace("_", " ").replace("up-card", "upcard"), wording.setup
    if label.replace(" ", "_") in set(setup._spec.position_facts) - {"wild", "deal"}:
        return label.replace(" ", "_"), Told(number, value)
    for name, pattern in _LABELS.items():
        if re.fullmatch(pattern, label):
            return name, Told(number, value)
    for name, pattern in _SEAT_LABELS.items():
        if own := re.fullmatch(rf"({WHO}) (?:{pattern})", label):
            return name, Told(number, value, wording.seat_of(own[1]))
    if label.replace(" ", "_") in {field.name for field in dataclasses.fields(setup.rules)}:
        raise InvalidInput(f"write a rule as in 'rules: {label.replace(' ', '_')}={value}'")
    return None


def _opens_another(hand: TypedHand, item: Line | tuple[str, Told]) -> bool:
    if not isinstance(item, Line):
        return item[0] in OF_A_DEAL and hand.is_under_way
    if item.kind not in OPENING:
        return False
    is_single = item.kind in (Kind.DEAL, Kind.POSITION) or (hand.moves and item.kind == Kind.DEALT)
    has_whole_hand = item.kind == Kind.DEALT and not item.is_exact
    return hand.is_under_way or bool((is_single or has_whole_hand) and hand.of_kind(item.kind))


def _add(hand: TypedHand, number: int, item: Line | tuple[str, Told]) -> None:
    if isinstance(item, Line):
        hand.lines.append((number, item))
        return
    name, told = item
    if name == "turn" and (hand.is_under_way or (hand.moves and hand.fact(name))):
        number_in(name, told.value)
        return  # It only numbers the moves.
    if hand.is_under_way:
        raise InvalidInput("this describes a position, so it must come before the moves")
    is_by_seat = name in _SEAT_LABELS and (name != "score" or told.seat != ABSENT)
    if not is_by_seat and (earlier := hand.fact(name)):
        raise InvalidInput(f"line {earlier.number} has told this already")
    hand.facts[name].append(told)
