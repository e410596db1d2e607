"""These functions check a State that comes from a file, and a move that a Follower is told."""

from collections.abc import Callable

from rummy_env.cards import JOKER, NO_CARD
from rummy_env.core.view import View
from rummy_env.engine.checks import check_match, expect, is_playing, require, within
from rummy_env.engine.records import NOBODY
from rummy_env.families.checks import check_hands, check_stock_left, might_discard
from rummy_env.families.packs.checks import complete_cards
from rummy_env.families.packs.piles import DISCARD
from rummy_env.families.packs.positions import count_cards
from rummy_env.families.tabled.checks import check_melds
from rummy_env.games.three_thirteen.play import set_up_round
from rummy_env.games.three_thirteen.rules import (
    EXTRA_CARDS,
    GO_OUT,
    LONGEST_HAND,
    Phase,
    ThreeThirteenRules,
)
from rummy_env.jit import Array


def complete(states: Array, rules: ThreeThirteenRules) -> None:
    public, play = states[0]["public"], states[0]["public"]["play"]
    awaits_draw, first_out, table = play["phase"] == Phase.DRAW, play["first_out"], play["table"]
    check_match(public, rules, overtime=0 if first_out == NOBODY else rules.players)
    within("round", public["match"]["round"], rules.first_round, rules.last_round)
    size = int(public["match"]["round"]) + EXTRA_CARDS
    complete_cards(states[0], awaits_draw)
    check_hands(public, awaits_draw, size)
    if awaits_draw:
        check_stock_left(public)
    shown = check_melds(table)  # These stay in the hand that went out.
    if first_out == NOBODY:
        require(not shown, "there are melds, but nobody is out")
    else:
        naturals = count_cards(card for card in shown if card != JOKER)
        is_held = len(shown) == size and (naturals <= play["known"][first_out]["of"]).all()
        require(is_held, "the melds are not the hand of the seat that is out")
        require(play["to_move"] != first_out or not is_playing(public), "the mover is out")
        expect(table, spare=LONGEST_HAND, may_lay_off=True, is_opening=False, owed=NO_CARD)
    set_up_round(states)


def might_play(view: View, action: int, richest: Callable[[], View]) -> bool:
    """Return whether an action might go out. Where going out is automatic, any discard may."""
    goes_out = (DISCARD <= action < GO_OUT) if view.setup.rules.auto_go_out else action >= GO_OUT
    return goes_out and view.first_out is None and might_discard(view, action)
