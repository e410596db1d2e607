"""Checks of what comes from outside: a State in a file, and a move that a Follower is told."""

from collections.abc import Callable

from rummy_env.cards import CARDS, NO_CARD
from rummy_env.core.view import View
from rummy_env.engine.checks import check_match, is_playing, require, within
from rummy_env.families.checks import check_hands, might_discard
from rummy_env.families.one_deck.checks import complete_cards
from rummy_env.families.one_deck.piles import DRAW_DISCARD
from rummy_env.games.gin.rules import BIG_GIN, HAND_SIZE, KNOCK, GinRules, Phase
from rummy_env.jit import Array

_FULL_STOCK = len(CARDS) - 2 * HAND_SIZE - 1


def complete(states: Array, rules: GinRules) -> None:
    public, play = states[0]["public"], states[0]["public"]["play"]
    awaits_draw = play["phase"] not in (Phase.DISCARD, Phase.MUST_KNOCK)
    check_match(public, rules)
    complete_cards(states[0], awaits_draw)
    check_hands(public, awaits_draw, HAND_SIZE)
    draws_from_stock = awaits_draw and play["phase"] != Phase.WALL and is_playing(public)
    within("the stock's size", play["stock_size"], rules.wall_size + draws_from_stock, _FULL_STOCK)
    require(play["first_upcard"] in CARDS, "first_upcard must be a card of the pack")
    within("takes", play["takes"], 0, play["turn"] + 1)
    if rules.max_takes:
        within("takes", play["takes"], 0, rules.max_takes - is_playing(public))
    if is_playing(public) and (play["taken"] != NO_CARD or play["phase"] == Phase.MUST_KNOCK):
        known, taken = int(play["known"][play["to_move"]]), int(play["taken"])
        require(taken != NO_CARD and known >> taken & 1, "taken must be a known card of the mover")


def might_play(view: View, action: int, richest: Callable[[], View]) -> bool:
    if action == BIG_GIN:
        return view.upcard is None and view.setup.rules.big_gin_bonus is not None
    if action >= KNOCK:
        return might_discard(view, action)
    return action == DRAW_DISCARD and view.phase == "wall"
