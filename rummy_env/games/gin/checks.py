"""These functions check a State that comes from a file, and a move that a Follower is told."""

from collections.abc import Callable

from rummy_env.cards import DECK, NO_CARD, cards_in
from rummy_env.core.view import View
from rummy_env.engine.checks import check_match, is_playing, require, within
from rummy_env.families.checks import check_hands, might_discard
from rummy_env.families.one_deck.checks import complete_cards
from rummy_env.families.one_deck.piles import DRAW_DISCARD
from rummy_env.games.gin.rules import BIG_GIN, KNOCK, GinRules, Phase, full_stock
from rummy_env.jit import Array


def complete(states: Array, rules: GinRules) -> None:
    public, play = states[0]["public"], states[0]["public"]["play"]
    awaits_draw = play["phase"] not in (Phase.DISCARD, Phase.MUST_KNOCK)
    check_match(public, rules)
    complete_cards(states[0], awaits_draw)
    check_hands(public, awaits_draw, rules.hand_size)
    draws_from_stock = awaits_draw and play["phase"] != Phase.WALL and is_playing(public)
    min_stock = rules.wall_size + draws_from_stock
    within("the stock's size", play["stock_size"], min_stock, full_stock(rules))
    pack = cards_in(DECK & ~int(play["left_out"]))
    require(play["first_upcard"] in pack, "first_upcard must be a card of the pack")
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
