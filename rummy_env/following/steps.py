"""A step is a deal, a position or a move, with all that has been told of what it brought."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from rummy_env.cards import NAMES, NO_CARD
from rummy_env.core.decks import cards_counted
from rummy_env.core.states import States
from rummy_env.errors import IllegalMove, InvalidInput
from rummy_env.events.recording import MAX_ROWS_PER_MOVE
from rummy_env.events.rows import ABSENT, Kind, Logs, joined_rows, unset_logs
from rummy_env.jit import Array


class Impossible(InvalidInput, IllegalMove):
    """It is bad input, and often a move that the rules refuse."""


class Fact(NamedTuple):
    kind: Kind
    seat: int
    """For a card that is turned up, this is its height in the pile."""
    card: int


class ReportedStep(NamedTuple):
    kind: Kind
    seat: int
    detail: Any
    """This is a deal's round or None, a position's facts, or a move's action."""
    facts: tuple[Fact, ...] = ()
    ending: tuple[int, int] | None = None
    """This has the reason, and the winner or ABSENT."""
    scores: Mapping[int, int] = {}

    def cards(self, kind: Kind, seat: int | None = None) -> list[int]:
        own = (fact for fact in self.facts if fact.kind == kind and seat in (None, fact.seat))
        return [fact.card for fact in own if fact.card != NO_CARD]


class StepResult(NamedTuple):
    """This is where a step leads, by all that has been told."""

    states: States
    """Its hidden cards are a guess."""
    rows: Array | None = None
    """These are the seat's events of the step."""
    awaits: str = ""
    """This names what must still be told of it."""
    deals_next: bool = False


def step_logs(states: States) -> Logs:
    return unset_logs(states.setup.players, MAX_ROWS_PER_MOVE)


def rows_of(logs: Logs, seat: int) -> Array:
    return joined_rows([logs.rows[0, seat, : logs.counts[0]]])


def opening_facts(rows: Array) -> Counter[Fact]:
    facts, height = Counter[Fact](), 0
    for place, (kind, seat, card) in enumerate(rows[["kind", "seat", "card"]].tolist()):
        if kind == Kind.DEALT:
            facts.update(Fact(kind, seat, own) for own in cards_counted(rows["cards"][place]))
        elif kind == Kind.TURN_UP:
            facts[Fact(kind, height, card)], height = 1, height + 1
        elif card != NO_CARD:
            facts[Fact(kind, seat, card)] += 1
    return facts


_AWAITED = {
    Kind.DEALT: "the cards that seat {} is dealt",
    Kind.SET_ASIDE: "the card that is set aside",
    Kind.TURN_UP: "the card that is turned up",
    Kind.LAY_OUT: "the card that seat {} lays out",
    Kind.DRAW: "the card that seat {} draws",
    Kind.SHOW: "the cards that seat {} shows",
}


def awaited(due: Iterable[Fact]) -> str:
    return next((_AWAITED[fact.kind].format(fact.seat) for fact in due), "")


def out_of_place(card: int, seat: int = ABSENT) -> Impossible:
    where = "the stock" if seat == ABSENT else f"seat {seat}'s hand"
    return Impossible(f"by all that has been seen, {where} has no such {NAMES[card]}")
