"""A snapshot describes a game in mid-hand as named facts, for a record or for events with no
earlier moves.

Each field says what it means where it is declared: see `engine/fields.py`.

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
from rummy_env.engine.fields import Holds, Meaning, Origin, meaning_of
from rummy_env.errors import InvalidInput, one_of, whole_number
from rummy_env.jit import Array

Words = dict[Holds, dict[str, int]]
"""This maps each kind of code to its codes by name."""


def piles(states: States) -> dict[str, str]:
    """Return the piles as a position has them: the discard pile's top card is last, and the stock's
    first."""
    state = states.records[0]
    play = state["public"]["play"]
    return {
        "discard": written(play["pile"][: play["pile_size"]].tolist()),
        "stock": written(state["stock"][: play["stock_size"]].tolist()[::-1]),
    }


def describe(states: States) -> dict[str, Any]:
    """Return all of the first game but its options and generators."""
    state, words = states.records[0], _words(states.setup)
    return {
        "hands": _fact(state, "hands", words),
        **piles(states),
        "play": _fact(state["public"], "play", words),
        "match": _fact(state["public"], "match", words),
    }


def public_facts(states: States) -> dict[str, Any]:
    """Return what every seat knows of it. Each has so many `hidden` cards, out of the
    `unplaced`."""
    facts, locations = describe(states), states.card_locations()
    hidden = locations["hidden"][: states.setup.players]
    unplaced = np.repeat(np.arange(BOARD_BITS), hidden.sum(axis=0)).tolist()
    del facts["hands"]
    if not locations["is_stock_known"]:
        unplaced += parse_cards(facts.pop("stock"), jokers=True)
    return facts | {"hidden": hidden.sum(axis=1).tolist(), "unplaced": written(sorted(unplaced))}


def restore(setup: Setup, snapshot: dict[str, Any], *, is_guess: bool = False) -> States:
    """Check a snapshot and return its game, whose generators are still to be set. A mover whose
    hand `is_guess` need not have a move."""
    dealt = States.undealt(setup, 1, seed=0)
    dealt.deal(dealt.all_rows)
    try:
        states = read_facts(setup, snapshot)
        _copy_rules(dealt.records["public"]["play"], states.records["public"]["play"])
        setup._spec.complete_snapshot(states.records, setup.rules)
        can_go_on = is_guess or states.look(states.all_rows).action_mask.any()
        require(can_go_on or not is_playing(states.records[0]["public"]), "there is no legal move")
    except InvalidInput as error:
        raise InvalidInput(f"its snapshot is of no possible game: {error}") from None
    return states


def read_facts(setup: Setup, snapshot: dict[str, Any]) -> States:
    """Read a snapshot. Its facts are in range but may not agree, so compiled code must not see them
    yet."""
    states, reader = States.undealt(setup, 1, seed=0), _Reader(setup)
    records, public = states.records, states.records["public"]
    reader.write(records.reshape(()), "hands", snapshot["hands"])
    for part in ("play", "match"):
        reader.write(public.reshape(()), part, snapshot[part])
    pile, stock = (parse_cards(snapshot[key], jokers=True) for key in ("discard", "stock"))
    require(len(pile + stock) <= records["stock"].size, "the piles have more cards than the pack")
    public["play"]["pile"][0, : len(pile)], public["play"]["pile_size"] = pile, len(pile)
    records["stock"][0, : len(stock)], public["play"]["stock_size"] = stock[::-1], len(stock)
    return states


def _copy_rules(source: Array, target: Array) -> None:
    for field in source.dtype.names or ():
        if meaning_of(source.dtype[field]).origin == Origin.RULES:
            target[field] = source[field]
        else:
            _copy_rules(source[field], target[field])


def _words(setup: Setup) -> Words:
    return {
        Holds.PHASE: {phase.name.lower(): phase.value for phase in setup._spec.phases},
        Holds.ENDING: {reason or "": code for code, reason in enumerate(setup.end_reasons)},
        Holds.ACTION: {
            action.name.lower() if code else "": code for code, action in enumerate(setup.actions)
        },
    }


def _fact(record: Any, field: str, words: Words) -> Any:
    return _to_json(record[field], meaning_of(record.dtype[field]).holds, words)


def _to_json(value: Any, holds: Holds, words: Words) -> Any:
    if value.ndim:
        used = np.flatnonzero(value != np.zeros((), value.dtype))
        count = np.unravel_index(used[-1], value.shape)[0] + 1 if len(used) else 0
        return [_to_json(item, holds, words) for item in value[:count]]
    if holds == Holds.CARDS:
        if value.dtype.names:
            counts = value["of"].tolist()
            return written(card for card in NAMES for _ in range(counts[card]))
        return written(cards_in(value))
    if value.dtype.names:
        played = (f for f in value.dtype.names if meaning_of(value.dtype[f]).origin == Origin.PLAY)
        facts = {field: _fact(value, field, words) for field in played}
        return {field: fact for field, fact in facts.items() if fact}
    if holds == Holds.CARD:
        return "none" if value == NO_CARD else NAMES[int(value)]
    if holds in words:
        return next(word for word, code in words[holds].items() if code == value)
    return value.item()


class _Reader:
    """This writes facts into a State, and refuses any that is of the wrong kind, size or range."""

    def __init__(self, setup: Setup) -> None:
        self._players, self._words = setup.players, _words(setup)

    def write(self, record: Array, field: str, fact: Any) -> None:
        require(field in (record.dtype.names or ()), f"this release knows no fact {field!r}")
        meaning = meaning_of(record.dtype[field])
        if meaning.origin == Origin.PLAY:
            self._fill(field, meaning, record[field], fact)

    def _fill(self, name: str, meaning: Meaning, place: Array, fact: Any) -> None:
        if place.ndim:
            maximum = self._players if meaning.is_per_seat else len(place)
            is_list = isinstance(fact, list) and len(fact) <= maximum
            require(is_list, f"{name} must be a list of at most {maximum}")
            for index, item in enumerate(fact):
                self._fill(name, meaning._replace(is_per_seat=False), place[index, ...], item)
        elif meaning.holds == Holds.CARDS:
            write_cards(name, place, parse_cards(fact, jokers=True))
        elif place.dtype.names:
            require(isinstance(fact, dict), f"{name} must be facts by name")
            for field, part in fact.items():
                self.write(place, field, part)
        else:
            place[...] = self._number(name, meaning, place.dtype, fact)

    def _number(self, name: str, meaning: Meaning, dtype: np.dtype[Any], fact: Any) -> int:
        if meaning.holds == Holds.CARD:
            return NO_CARD if fact == "none" else parse_card(fact, jokers=True)
        if codes := self._words.get(meaning.holds):
            return codes[one_of(name, fact, codes)]
        if meaning.holds == Holds.SEAT:
            return whole_number(name, fact, meaning.min_seat, self._players - 1)
        if meaning.holds == Holds.SWITCH:
            require(fact in (False, True), f"{name} must be true or false, not {fact!r}")
            return fact
        maximum = int(np.iinfo(dtype).max)
        return whole_number(name, fact, -maximum if meaning.holds == Holds.SIGNED else 0, maximum)


def write_cards(name: str, place: Array, cards: list[int]) -> None:
    counts = np.bincount(np.array(cards, np.intp), minlength=BOARD_BITS)
    maximum = np.iinfo(place["of"].dtype).max if place.dtype.names else 1
    require(counts.max() <= maximum, f"{name} has a card {counts.max()} times")
    if place.dtype.names:
        place["of"][:BOARD_BITS] = counts
    else:
        place[...] = board_of(cards)
