"""Games with several packs share this Python code for positions and for the full state."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from rummy_env.cards import BOARD_BITS, CARD_AT, CARDS, INDEX, JOKER, NAMES, NO_CARD
from rummy_env.core.positions import Turns, known_in, rebuilt_stock, remember_turns
from rummy_env.engine.checks import require
from rummy_env.engine.rules import MAX_TURN_CAP
from rummy_env.engine.spec import Position
from rummy_env.errors import InvalidInput
from rummy_env.families.packs.bags import names_in_counts
from rummy_env.families.packs.view import parse_cards
from rummy_env.jit import Array, Record


def pack_of(play: Record) -> Counter[int]:
    return Counter(dict.fromkeys(CARDS, int(play["decks"])) | {JOKER: int(play["jokers"])})


def count_cards(cards: Iterable[int]) -> Array:
    return np.bincount(np.fromiter(cards, np.intp), minlength=BOARD_BITS)


def hidden_planes(state: Record, players: int) -> Array:
    """Return counts for each hand, then 1 / (1 + cards above its first copy) for the stock."""
    play, planes = state["public"]["play"], np.zeros((players + 1, len(NAMES)), np.float32)
    copies = np.maximum(list(pack_of(play).values()), 1)
    planes[:players] = state["hands"]["of"][:players, CARD_AT] / copies
    size = int(play["stock_size"])
    for height, card in enumerate(state["stock"][:size].tolist()):
        planes[players, INDEX[card]] = 1 / (size - height)
    return planes.ravel()


def lay_out_position(
    state: Record, position: Position, shown: Sequence[int] = (), no_upcards: Sequence[int] = ()
) -> None:
    """Write the hands, the pile and the stock over a freshly dealt state.

    `shown` are the cards that lie elsewhere, and `no_upcards` are not turned up for an empty pile.
    """
    play = state["public"]["play"]
    hands = [parse_cards(hand) for hand in position.hands]
    pile, stock = parse_cards(position.discard), parse_cards(position.stock)
    held, pack = [card for hand in hands for card in hand], pack_of(play)
    named = Counter([*held, *pile, *stock, *shown])
    for card in named - pack:
        raise InvalidInput(
            f"the position names {NAMES[card]} {named[card]} times, but there are {pack[card]}"
        )
    unnamed = list((pack - named).elements())
    np.random.default_rng(position.seed).shuffle(unnamed)
    if not pile:
        pile = [card for card in unnamed if card not in no_upcards][:1]
        if not pile:
            raise InvalidInput("the position leaves no card for the discard pile")
        unnamed.remove(pile[0])
    stock = (stock + unnamed)[::-1]
    state["hands"]["of"][: len(hands)] = [count_cards(hand) for hand in hands]
    play["hand_sizes"][: len(hands)] = [min(len(hand), np.iinfo("i1").max) for hand in hands]
    state["stock"][: len(stock)], play["stock_size"] = stock, len(stock)
    play["pile"][:] = 0
    play["pile"][: len(pile)], play["pile_size"] = pile, len(pile)
    play["in_pile"]["of"], play["unplaced"]["of"] = count_cards(pile), count_cards(held + stock)
    play["upcard"], play["taken"], play["to_move"] = pile[-1], NO_CARD, position.to_move
    play["known"]["of"][: len(hands)] = [count_cards(cards) for cards in known_in(position, hands)]
    play["unplaced"]["of"] -= play["known"]["of"].sum(axis=0)


REBUILDING_FACTS: dict[str, Callable[[Record], Any]] = {
    "rebuilds": lambda public: int(public["play"]["rebuilds"]),
    "recycled": lambda public: " ".join(names_in_counts(public["play"]["recycled"])),
}


def remember_with_rebuilds(
    states: Array,
    rules: Any,
    position: Position,
    max_rebuilds: int = MAX_TURN_CAP,
    calls: int = 0,
    **seats: Any,
) -> Turns:
    """Do as `remember_turns`, for a game that has the `REBUILDING_FACTS`."""
    play = states[0]["public"]["play"]
    stock = states[0]["stock"][: play["stock_size"]].tolist()
    rebuilds, recycled = rebuilt_stock(position, stock, max_rebuilds)
    require(Counter(recycled) <= pack_of(play), "recycled has more copies of a card than the pack")
    play["rebuilds"], play["recycled"]["of"] = rebuilds, count_cards(recycled)
    taken = max(int(play["known"]["of"].sum()), calls)
    turns = remember_turns(
        states, rules, position, more_turns=taken + rebuilds * len(recycled), **seats
    )
    require(rebuilds <= play["turn"] + 1, "there cannot be more rebuilds than turns")
    return turns
