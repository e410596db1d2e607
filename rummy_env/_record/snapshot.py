"""A game in mid-hand as named facts, for a record that has no earlier moves to start from.

Facts go by name and cards by theirs, so a snapshot does not depend on the order, width or capacity
of a State's fields, nor on how cards are numbered. A fact that is zero or empty is left out. The
names are part of the record format: a release that renames a field must translate it here.
"""

from typing import Any

import numpy as np

from rummy_env._engine.jit import Array
from rummy_env._errors import InvalidInput, one_of, whole_number
from rummy_env._setup import Setup
from rummy_env._states import States
from rummy_env.games._cards import NAMES, NO_CARD, board_of, parse_card, parse_cards, written

_CARDS = {"upcard", "taken", "first_upcard", "set_aside", "owed", "card", "flipped_stock"}
_CARD_SETS = {
    *("hands", "known", "discarded", "passed", "called", "recycled", "face_up", "wild"),
    *("table_sets", "table_runs", "fits_high", "fits_low", "borrowable"),
    *("unplaced", "in_pile"),
}
_OF_THE_PILES = ("pile", "pile_size", "stock_size")


def piles(states: States) -> dict[str, str]:
    """As in a position: the discard pile's top card is last, and the stock's first."""
    state = states.records[0]
    play = state["public"]["play"]
    return {
        "discard": written(play["pile"][: play["pile_size"]].tolist()),
        "stock": written(state["stock"][: play["stock_size"]].tolist()[::-1]),
    }


def describe(states: States) -> dict[str, Any]:
    """All of the first game but its options and generators."""
    state, words = states.records[0], _words(states.setup)
    play = _fact("play", state["public"]["play"], words)
    return {
        "hands": _fact("hands", state["hands"], words),
        **piles(states),
        "play": play,
        "match": _fact("match", state["public"]["match"], words),
    }


def restore(setup: Setup, snapshot: dict[str, Any]) -> States:
    """The game that `describe` described, with generators still to be set."""
    states, words = States.undealt(setup, 1, seed=0), _words(setup)
    records, public = states.records, states.records["public"]
    _write("hands", records["hands"][0], snapshot["hands"], words)
    for part in ("play", "match"):
        _write(part, public[part].reshape(()), snapshot[part], words)
    pile, stock = (parse_cards(snapshot[key], jokers=True) for key in ("discard", "stock"))
    public["play"]["pile"][0, : len(pile)], public["play"]["pile_size"] = pile, len(pile)
    records["stock"][0, : len(stock)], public["play"]["stock_size"] = stock[::-1], len(stock)
    for seat in (states.to_move, states.match["dealer"]):
        whole_number("a seat", seat.item(), 0, setup.players - 1)
    return states


def _words(setup: Setup) -> dict[str, dict[str, int]]:
    """For each fact that the engine keeps as a code, the codes by name."""
    view_class: Any = setup._spec.view_class
    return {
        "phase": {phase.name.lower(): phase.value for phase in view_class._phases},
        "reason": {reason or "": code for code, reason in enumerate(setup.end_reasons)},
        "pending": {
            action.name.lower() if code else "": code for code, action in enumerate(setup.actions)
        },
    }


def _kind(field: str, owner: Any) -> str:
    """Rummy keeps a meld's two ends as cards; the other games keep its low end as a rank."""
    return "card" if field in ("low", "high") and "high" in owner.dtype.names else field


def _fact(name: str, value: Any, words: dict[str, dict[str, int]]) -> Any:
    if value.ndim:
        used = np.flatnonzero(value != np.zeros((), value.dtype))
        count = np.unravel_index(used[-1], value.shape)[0] + 1 if len(used) else 0
        return [_fact(name, item, words) for item in value[:count]]
    if name in _CARD_SETS:
        if value.dtype.names:
            counts = value["of"].tolist()
            return written(card for card in NAMES for _ in range(counts[card]))
        board = int(value)
        return written(card for card in NAMES if board >> card & 1)
    if name == "values":
        return {NAMES[card]: int(value["of"][card]) for card in NAMES if value["of"][card]}
    if value.dtype.names:
        fields = (field for field in value.dtype.names if field not in _OF_THE_PILES)
        facts = {field: _fact(_kind(field, value), value[field], words) for field in fields}
        return {field: fact for field, fact in facts.items() if fact}
    if name in _CARDS:
        return "none" if value == NO_CARD else NAMES[int(value)]
    if name in words:
        return next(word for word, code in words[name].items() if code == value)
    return value.item()


def _write(name: str, place: Array, fact: Any, words: dict[str, dict[str, int]]) -> None:
    if place.ndim:
        for index, item in enumerate(fact):
            _write(name, place[index, ...], item, words)
    elif name in _CARD_SETS:
        cards = parse_cards(fact, jokers=True)
        if place.dtype.names:
            np.add.at(place["of"], np.array(cards, np.intp), 1)
        else:
            place[...] = board_of(cards)
    elif name == "values":
        for card, points in fact.items():
            place["of"][parse_card(card, jokers=True)] = points
    elif place.dtype.names:
        for field, part in fact.items():
            if field not in place.dtype.names:
                raise InvalidInput(f"this release knows no fact {field!r} of a game in mid-hand")
            _write(_kind(field, place), place[field], part, words)
    elif name in _CARDS:
        place[...] = NO_CARD if fact == "none" else parse_card(fact, jokers=True)
    elif name in words:
        place[...] = words[name][one_of(name, fact, words[name])]
    else:
        place[...] = fact
