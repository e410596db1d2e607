"""These functions check a State that comes from a file, and a move that a Follower is told."""

from collections.abc import Callable

from rummy_env.cards import NO_CARD
from rummy_env.core.view import View
from rummy_env.engine.checks import check_match, is_playing, require, seats_dealt_in
from rummy_env.families.checks import check_hands, check_stock_left, might_discard
from rummy_env.families.packs.checks import complete_cards
from rummy_env.games.indian.play import choose_wilds
from rummy_env.games.indian.rules import (
    DECLARE,
    DROP,
    HAND_SIZE,
    WRONG_DECLARATION,
    IndianRules,
    Phase,
)
from rummy_env.jit import Array


def complete(states: Array, rules: IndianRules) -> None:
    public, play = states[0]["public"], states[0]["public"]["play"]
    awaits_draw = play["phase"] == Phase.DRAW
    check_match(public, rules, out_at=rules.pool_limit if rules.match_format == "pool" else None)
    require(play["set_aside"] != NO_CARD, "set_aside must be a card")
    complete_cards(states[0], awaits_draw, [int(play["set_aside"])])
    check_hands(public, awaits_draw, HAND_SIZE)
    if awaits_draw:
        check_stock_left(public)
    costs = (rules.first_drop, rules.middle_drop, WRONG_DECLARATION)
    for has_left, forfeit in zip(play["has_left"], play["forfeits"], strict=True):
        require(forfeit in costs if has_left else not forfeit, f"no seat can forfeit {forfeit}")
    staying = [seat for seat in seats_dealt_in(public) if not play["has_left"][seat]]
    if is_playing(public):
        require(len(staying) >= 2 and play["to_move"] in staying, "too many seats have left")
    else:  # The observation looks for the next seat that is still in.
        out = public["match"]["eliminated"]
        require(any(not out >> seat & 1 for seat in staying), "every seat has left")
    choose_wilds(states)


def might_play(view: View, action: int, richest: Callable[[], View]) -> bool:
    return DECLARE <= action < DROP and might_discard(view, action)
