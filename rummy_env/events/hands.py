"""A trainer's critic and losses may read what the other seats hold. No player may."""

from rummy_env.cards import DECK, JOKER, NAMES, bit, index_of
from rummy_env.events.recording import fill_locations, new_locations
from rummy_env.jit import Array, entry_point
from rummy_env.jit.intrinsics import each_bit

CARD_COUNT = len(NAMES)


@entry_point("learner")
def count_other_hands(states: Array, counts: Array) -> None:
    """Fill `counts`, which is indexed by game, by seat from the mover's left, and by card."""
    locations, players = new_locations(), counts.shape[1] + 1
    for game in range(len(states)):
        fill_locations(states[game], locations)
        for place in range(1, players):
            held = locations.held[(states[game].public.play.to_move + place) % players]
            for card in each_bit(DECK | bit(JOKER)):
                counts[game, place - 1, index_of(card)] = held[card]
