"""This arranges the cards that a seat cannot see, so that they fit the reported events."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rummy_env.cards import board_of
from rummy_env.core.decks import cards_counted
from rummy_env.core.snapshot import write_cards
from rummy_env.core.states import States
from rummy_env.events.rows import ABSENT
from rummy_env.following.steps import Impossible


class Guess(NamedTuple):
    states: States
    misplaced: list[tuple[int, int]]
    """This has (card, seat) for each card that could not be placed. The stock's seat is ABSENT."""
    unknown: dict[int, int]
    """This says how many of each seat's cards are only a guess."""


def guess(
    states: States,
    viewer: int,
    hands: Mapping[int, Sequence[int]],
    top: Sequence[int],
    rng: random.Random,
    cover: int = 0,
) -> Guess:
    """`hands` are cards for some seats, known ones among them. `top` are the next of the stock,
    after `cover` others. A card that a hand has no room for comes next there too."""
    states, locations, rivals = states.copy(), states.card_locations(), range(states.setup.players)
    state, never_held = states.records[0], locations["never_held"]
    recycled = board_of(cards_counted(locations["recycled"]))
    size = 0 if locations["is_stock_known"] else int(state["public"]["play"]["stock_size"])
    hidden = {seat: cards_counted(locations["hidden"][seat]) for seat in rivals if seat != viewer}
    pool = state["stock"][:size].tolist() + [card for own in hidden.values() for card in own]
    rng.shuffle(pool)
    known = {
        seat: cards_counted(locations["held"][seat] - locations["hidden"][seat]) for seat in hidden
    }

    def places_for(seat: int) -> list[int]:
        """Return a bit set for each hidden card, of the cards that it can be."""
        count, held = len(hidden[seat]), int(locations["recycled_held"][seat])
        if held == ABSENT:
            return [~int(never_held)] * count
        return ([recycled] * held + [~recycled] * count)[:count]

    room, stock = {seat: places_for(seat) for seat in hidden}, list[int]()
    misplaced = []

    def stack(card: int, seat: int) -> None:
        if card in pool and len(stock) < size and (recycled or -1) >> card & 1:
            stock.append(pool.pop(pool.index(card)))
        else:
            misplaced.append((card, seat))

    for card in top if size else ():
        stack(card, ABSENT)
    held = {seat: list(known[seat]) for seat in hidden}
    for seat in hidden:
        wanted = list((Counter(hands.get(seat, ())) - Counter(known[seat])).elements())
        rng.shuffle(wanted)
        for card in wanted:
            place = next((place for place in room[seat] if place >> card & 1), None)
            if place is not None and card in pool:
                room[seat].remove(place)
                held[seat].append(pool.pop(pool.index(card)))
            else:
                misplaced.append((card, seat))
                stack(card, seat)

    pool.sort(key=lambda card: recycled >> card & 1)  # The stock needs those more.
    for seat, places in room.items():
        for place in places:
            at = next((at for at, card in enumerate(pool) if place >> card & 1), None)
            if at is None:
                raise Impossible(f"that would leave too few cards for seat {seat}'s hand")
            held[seat].append(pool.pop(at))
        write_cards("a hand", states.records["hands"][0, seat, ...], held[seat])
    rng.shuffle(pool)
    state["stock"][:size] = (pool[:cover] + stock + pool[cover:])[::-1]
    state["play_rng"]["counter"] = rng.getrandbits(64)
    return Guess(states, misplaced, {seat: len(places) for seat, places in room.items()})


def with_all_possible_cards(states: States, viewer: int, seat: int) -> States:
    """Return a copy in which that seat has every card that it might hold. It cannot be played
    on."""
    states, locations = states.copy(), states.card_locations()
    state, others = states.records[0], set(range(states.setup.players)) - {viewer, seat}
    cards = cards_counted(locations["held"][seat] + locations["hidden"][list(others)].sum(axis=0))
    stock = state["stock"][: state["public"]["play"]["stock_size"]].tolist()
    cards += [card for card in stock if not locations["never_held"] >> card & 1]
    write_cards("a hand", states.records["hands"][0, seat, ...], cards)
    return states
