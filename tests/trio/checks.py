"""These functions check a State that comes from a file, and a move that a Follower is told."""

from rummy_env.engine.checks import check_match
from rummy_env.families.checks import check_hands, check_stock_left, might_discard
from rummy_env.families.one_deck.checks import complete_cards
from tests.trio.rules import GO_OUT, HAND_SIZE, Phase


def complete(states, rules):
    public = states[0]["public"]
    awaits_draw = public["play"]["phase"] == Phase.DRAW
    check_match(public, rules)
    complete_cards(states[0], awaits_draw)
    check_hands(public, awaits_draw, HAND_SIZE)
    if awaits_draw:
        check_stock_left(public)


def might_play(view, action, richest):
    return action >= GO_OUT and might_discard(view, action)
