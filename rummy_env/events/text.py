"""An `Event` gives a row of a log by name, and as text."""

import functools
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from rummy_env.cards import INDEX, NAMES, NO_CARD
from rummy_env.engine.spec import GameSpec
from rummy_env.events.history import Field
from rummy_env.events.recording import FROM_PILE, FROM_STOCK
from rummy_env.events.rows import ABSENT, Kind
from rummy_env.jit import Array

_CARDS = {name: card for card, name in NAMES.items()}
_DRAWS = {"draw stock": FROM_STOCK, "draw discard": FROM_PILE}

WORDING = {
    Kind.DEAL: "seat {seat} deals",
    Kind.POSITION: "position {position}",
    Kind.DEALT: "seat {seat} is dealt {card}",
    Kind.SET_ASIDE: "{card} is set aside",
    Kind.TURN_UP: "{card} is turned up",
    Kind.LAY_OUT: "seat {seat} lays out {card}",
    Kind.MOVE: "seat {seat}: {move}",
    Kind.DRAW: "seat {seat} draws {card}",
    Kind.SHOW: "seat {seat} shows {card}",
    Kind.END: "the hand ends: {reason}",
    Kind.SCORE: "seat {seat} scores {number}",
}
ROUND, WINNER, UNSEEN_CARD = " round {number}", ", won by seat {seat}", "a card"


@dataclass(frozen=True)
class Event:
    """An event is one thing that a seat saw. `str(event)` is a line that a `Follower` reads.

    Get events from `Game.events`. docs/events.md lists the kinds.
    """

    KINDS: ClassVar[tuple[str, ...]] = tuple(kind.name.lower() for kind in Kind)
    """A history codes each kind by its position here."""
    FIELDS: ClassVar[tuple[str, ...]] = tuple(column.name.lower() for column in Field)
    """A history has these columns."""
    CARDS: ClassVar[tuple[str, ...]] = tuple(NAMES[card] for card in INDEX)
    """A history codes each card by its position here."""

    kind: str
    seat: int | None
    action: int | None
    """Only a move has an action."""
    card: str | None
    """It is None where the event has no single card, or the viewer cannot see it."""
    number: int
    """This is a score, a deal's round, or an end's place in `setup.end_reasons`; otherwise 0."""
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text


def cards_named(move: str) -> list[int]:
    """Return the cards that a text move uses, but not one that a wild card stands for."""
    return [_CARDS[word] for word in move.partition(" for ")[0].split() if word in _CARDS]


@functools.cache
def named_cards(spec: GameSpec) -> Array:
    """Return `RecorderInputs.named_cards` for a game."""
    cards = (cards_named(action.name) for action in spec.actions)
    named = [own[0] if len(own) == 1 else NO_CARD for own in cards]
    both = zip(spec.actions, named, strict=True)
    return np.array([_DRAWS.get(action.kind, card) for action, card in both], np.int8)


def events_in(rows: Array, spec: GameSpec, position: str = "") -> list[Event]:
    """Convert rows to events. If they open with a position, `position` is its text."""
    events: list[Event] = []
    facts = rows[["kind", "seat", "action", "card", "number"]].tolist()
    for place, (kind, seat, action, card, number) in enumerate(facts):
        cards = [card]
        if kind == Kind.DEALT:
            counts = rows["cards"][place]
            cards = np.repeat(np.arange(len(counts)), counts).tolist()
        events += (_event(spec, kind, seat, action, own, number, position) for own in cards)
    return events


def information_state(spec: GameSpec, seat: int, rows: Array, position: str = "") -> str:
    return "\n".join([f"as seat {seat} sees it", *map(str, events_in(rows, spec, position))])


@functools.lru_cache(maxsize=2**14)
def _event(
    spec: GameSpec, kind: Kind, seat: int, action: int, card: int, number: int, position: str
) -> Event:
    name, wording, words = NAMES.get(card), WORDING[kind], {"position": position}
    if kind == Kind.MOVE:
        move = spec.actions[action]
        words["move"] = f"{move.name} {name}" if name and move.kind in _DRAWS else move.name
    elif kind == Kind.END:
        words["reason"] = spec.end_reasons[number - 1]
        if seat != ABSENT:
            wording += WINNER
    elif kind == Kind.DEAL and number:
        wording += ROUND
    text = wording.format(seat=seat, card=name or UNSEEN_CARD, number=number, **words)
    who, what = (None if value == ABSENT else value for value in (seat, action))
    return Event(Event.KINDS[kind], who, what, name, number, text)
