"""Trio has the planes and features of every one-deck game, and no more."""

from rummy_env.engine.match import seat_after
from rummy_env.families.one_deck import encoding as shared
from rummy_env.families.one_deck.melds import PLAIN
from rummy_env.families.one_deck.piles import unseen_cards
from rummy_env.jit import kernel
from tests.trio.rules import HAND_SIZE, Phase

FEATURE_BLOCKS = shared.FEATURE_BLOCKS


def plane_blocks(players):
    return shared.plane_blocks(players, len(Phase))


def max_cards(rules):
    return HAND_SIZE + 1


@kernel
def planes(view, at, out):
    shared.encode_planes(view, at, out, 0, view.public.rules.max_turns)


@kernel
def features(view, at, out):
    unseen, known = unseen_cards(view), view.public.play.known[seat_after(view.public, view.seat)]
    shared.encode_features(view, at, out, PLAIN, shared.Guesses(unseen, unseen | known))
