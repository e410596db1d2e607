"""These drivers read where the cards lie in many games. Losses and critics may use what the other
seats hold, but no player may."""

from rummy_env.cards import DECK, JOKER, NAMES, bit, index_of
from rummy_env.events.recording import fill_locations, new_locations
from rummy_env.jit import Array, entry_point
from rummy_env.jit.intrinsics import each_bit

CARD_COUNT = len(NAMES)


@entry_point("hands")
def count_hands(states: Array, firsts: Array, counts: Array) -> None:
    """Fill `counts`, which is indexed by game, by seat from the game's first seat, and by card."""
    locations = new_locations()
    for game in range(len(states)):
        fill_locations(states[game], locations)
        for place in range(counts.shape[1]):
            held = locations.held[(firsts[game] + place) % states[game].public.rules.players]
            for card in each_bit(DECK | bit(JOKER)):
                counts[game, place, index_of(card)] = held[card]


@entry_point("hands")
def locate_all(states: Array, locations: Array) -> None:
    for game in range(len(states)):
        fill_locations(states[game], locations[game])
