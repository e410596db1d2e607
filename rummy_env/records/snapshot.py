"""A game in mid-hand as named facts, for a record that has no earlier moves to start from.

Facts go by name and cards by theirs, so a snapshot does not depend on the order, width or capacity
of a State's fields, nor on how cards are numbered. A fact that is zero or empty is left out, and so
is one that follows from the rules or from the others. The names are part of the record format: a
release that renames a field, or changes what its numbers mean, must translate it here.
"""

from typing import Any

import numpy as np

from rummy_env.cards import (
    BOARD_BITS,
    NAMES,
    NO_CARD,
    board_of,
    cards_in,
    parse_card,
    parse_cards,
    written,
)
from rummy_env.core.setup import Setup
from rummy_env.core.states import States
from rummy_env.engine.checks import is_playing, require
from rummy_env.engine.records import BEST_SCORE, NOBODY
from rummy_env.errors import InvalidInput, one_of, whole_number
from rummy_env.jit import Array

_CARDS = {"upcard", "taken", "first_upcard", "set_aside", "owed", "card", "flipped_stock"}
_CARD_SETS = {"hands", "known", "discarded", "passed", "called", "recycled", "table_sets"}
_SWITCHES = {
    *("winners", "opened", "has_melded", "has_played", "has_left", "has_drawn", "has_discarded"),
}
_PER_SEAT = _SWITCHES | {
    *("hands", "known", "discarded", "passed", "called", "recycled_held", "calls", "tabled"),
    *("forfeits", "red_threes", "points", "shown_deadwood", "totals", "bonuses", "stakes"),
    *("ending_turns", "endings", "hands_won"),
}
_SEATS = dict.fromkeys(("to_move", "dealer", "ended_by", "owner", "seat", "mover"), 0) | {
    **dict.fromkeys(("caller", "discarder", "first_out"), NOBODY),
    "winner": BEST_SCORE,
}
"""Each with its least value."""
_SIGNED = {"points", "totals", "stakes"}

_OF_THE_RULES = {
    "decks",
    "jokers",
    "values",
    "meld_rules",
    "rules",
    "keeps_jokers",
    "opens_full_sets",
}
"""These are as in any other hand."""
_LEFT_OUT = _OF_THE_RULES | {
    *("pile", "pile_size", "stock_size"),  # `piles` has these
    # A game's `complete_snapshot` works out the rest.
    *("hand_sizes", "face_up", "in_pile", "unplaced", "sides", "wild", "wild_rank"),
    *("table_runs", "fits_high", "fits_low", "borrowable"),
}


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
    return {
        "hands": _fact("hands", state["hands"], words),
        **piles(states),
        "play": _fact("play", state["public"]["play"], words),
        "match": _fact("match", state["public"]["match"], words),
    }


def restore(setup: Setup, snapshot: dict[str, Any]) -> States:
    """The game that `describe` described, checked, with generators still to be set."""
    dealt = States.undealt(setup, 1, seed=0)
    dealt.deal(dealt.all_rows)
    try:
        states = read_facts(setup, snapshot)
        _copy_rules(dealt.records["public"]["play"], states.records["public"]["play"])
        setup._spec.complete_snapshot(states.records, setup.rules)
        can_go_on = states.look(states.all_rows).action_mask.any()
        require(can_go_on or not is_playing(states.records[0]["public"]), "there is no legal move")
    except InvalidInput as error:
        raise InvalidInput(f"its snapshot is of no possible game: {error}") from None
    return states


def read_facts(setup: Setup, snapshot: dict[str, Any]) -> States:
    """Each fact is in range, but they may not agree, so compiled code must not see them yet."""
    states, reader = States.undealt(setup, 1, seed=0), _Reader(setup)
    records, public = states.records, states.records["public"]
    reader.write("hands", records["hands"][0], snapshot["hands"])
    for part in ("play", "match"):
        reader.write(part, public[part].reshape(()), snapshot[part])
    pile, stock = (parse_cards(snapshot[key], jokers=True) for key in ("discard", "stock"))
    require(len(pile + stock) <= records["stock"].size, "the piles have more cards than the pack")
    public["play"]["pile"][0, : len(pile)], public["play"]["pile_size"] = pile, len(pile)
    records["stock"][0, : len(stock)], public["play"]["stock_size"] = stock[::-1], len(stock)
    return states


def _copy_rules(source: Array, target: Array) -> None:
    for field in source.dtype.names or ():
        if field in _OF_THE_RULES:
            target[field] = source[field]
        else:
            _copy_rules(source[field], target[field])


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
        return written(cards_in(value))
    if value.dtype.names:
        fields = (field for field in value.dtype.names if field not in _LEFT_OUT)
        facts = {field: _fact(_kind(field, value), value[field], words) for field in fields}
        return {field: fact for field, fact in facts.items() if fact}
    if name in _CARDS:
        return "none" if value == NO_CARD else NAMES[int(value)]
    if name in words:
        return next(word for word, code in words[name].items() if code == value)
    return value.item()


class _Reader:
    """Writes facts into a State, and refuses any that is of the wrong kind, size or range."""

    def __init__(self, setup: Setup) -> None:
        self._players, self._words = setup.players, _words(setup)

    def write(self, name: str, place: Array, fact: Any, is_row: bool = False) -> None:
        if place.ndim:
            most = self._players if name in _PER_SEAT and not is_row else len(place)
            is_list = isinstance(fact, list) and len(fact) <= most
            require(is_list, f"{name} must be a list of at most {most}")
            for index, item in enumerate(fact):
                self.write(name, place[index, ...], item, is_row=True)
        elif name in _CARD_SETS:
            _write_cards(name, place, parse_cards(fact, jokers=True))
        elif place.dtype.names:
            require(isinstance(fact, dict), f"{name} must be facts by name")
            for field, part in fact.items():
                require(field in place.dtype.names, f"this release knows no fact {field!r}")
                if field not in _LEFT_OUT:
                    self.write(_kind(field, place), place[field], part)
        else:
            place[...] = self._number(name, place.dtype, fact)

    def _number(self, name: str, dtype: np.dtype[Any], fact: Any) -> int:
        if name in _CARDS:
            return NO_CARD if fact == "none" else parse_card(fact, jokers=True)
        if name in self._words:
            return self._words[name][one_of(name, fact, self._words[name])]
        if name in _SEATS:
            return whole_number(name, fact, _SEATS[name], self._players - 1)
        if name in _SWITCHES or dtype.kind == "b":
            require(fact in (False, True), f"{name} must be true or false, not {fact!r}")
            return fact
        most = int(np.iinfo(dtype).max)
        return whole_number(name, fact, -most if name in _SIGNED else 0, most)


def _write_cards(name: str, place: Array, cards: list[int]) -> None:
    counts = np.bincount(np.array(cards, np.intp), minlength=BOARD_BITS)
    most = np.iinfo(place["of"].dtype).max if place.dtype.names else 1
    require(counts.max() <= most, f"{name} has a card {counts.max()} times")
    if place.dtype.names:
        place["of"][:BOARD_BITS] = counts
    else:
        place[...] = board_of(cards)
