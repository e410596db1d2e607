"""A stacked deck fixes the order in which a hand's cards are dealt."""

import functools
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from rummy_env.cards import NAMES, NO_CARD, parse_cards, written
from rummy_env.core.setup import Setup
from rummy_env.core.states import States
from rummy_env.errors import InvalidInput, length, shown
from rummy_env.jit import Array

_LONGEST_DECK = 10_000
"""A deck with more characters or items than this is refused before it is parsed."""


def cards_counted(counts: Array) -> list[int]:
    return np.repeat(np.arange(len(counts)), counts).tolist()


@functools.lru_cache(maxsize=64)
def pack_of(setup: Setup) -> tuple[int, ...]:
    """Return every card that a hand is played with."""
    states = States.undealt(setup, 1, seed=0)
    states.deal(states.all_rows)
    locations, play = states.card_locations(), states.records[0]["public"]["play"]
    cards = cards_counted((locations["held"] + locations["laid_out"]).sum(axis=0))
    cards += states.records[0]["stock"][: play["stock_size"]].tolist()
    cards += [*play["pile"][: play["pile_size"]].tolist(), int(locations["set_aside"])]
    return tuple(sorted(card for card in cards if card != NO_CARD))


def rest_of_pack(setup: Setup, cards: Sequence[int], what: str) -> list[int]:
    pack, named = Counter(pack_of(setup)), Counter(cards)
    for card in named - pack:
        times = "once" if named[card] == 1 else f"{named[card]} times"
        raise InvalidInput(f"{what} has {NAMES[card]} {times}, but the pack has {pack[card]}")
    return list((pack - named).elements())


def stacked(setup: Setup, decks: Any, seed: int | None) -> Array:
    """Return whole decks, as `RecorderInputs` has them. Cards not named lie shuffled below the
    others."""
    if isinstance(decks, str | bytes | range) or not _is_list(decks):
        raise InvalidInput(f"decks must be a list of decks, as in ['7h Ks 2c'], not {shown(decks)}")
    maximum = setup.rules.max_hands if setup.episode == "match" else 1
    if length(decks) > maximum:
        raise InvalidInput(f"decks has {length(decks)} decks, but at most {maximum} can be dealt")
    rng, whole = np.random.default_rng(seed), np.empty((len(decks), len(pack_of(setup))), np.int8)
    for number, deck in enumerate(decks):
        if not _is_list(deck) or length(deck) > _LONGEST_DECK:
            raise InvalidInput(f"a deck is written as in '7h Ks 2c', not {shown(deck)}")
        cards = parse_cards(deck, jokers=True)
        rest = rest_of_pack(setup, cards, f"deck {number}")
        rng.shuffle(rest)
        whole[number] = (cards + rest)[::-1]
    return whole


def _is_list(value: Any) -> bool:
    return isinstance(value, Sequence) or getattr(value, "ndim", 0) > 0


def decks_written(decks: Array) -> list[str]:
    return [written(deck[::-1]) for deck in decks.tolist()]
