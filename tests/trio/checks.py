"""Checking and completing a State of trio that was read from a file."""

from rummy_env.engine.checks import check_match
from rummy_env.families.checks import check_hands, check_stock_left
from rummy_env.families.one_deck.checks import complete_cards
from tests.trio.rules import HAND_SIZE, Phase


def complete(states, rules):
    public = states[0]["public"]
    awaits_draw = public["play"]["phase"] == Phase.DRAW
    check_match(public, rules)
    complete_cards(states[0], awaits_draw)
    check_hands(public, awaits_draw, HAND_SIZE)
    if awaits_draw:
        check_stock_left(public)
