"""These functions check a State that comes from a file, and a move that a Follower is told."""

from collections.abc import Callable

import numpy as np

from rummy_env.cards import KING, MELD_SIZE, RANK_COUNT, SUIT_BITS, SUIT_COUNT, cards_in
from rummy_env.core.view import View
from rummy_env.engine.checks import check_match, expect, is_blank, is_playing, require, within
from rummy_env.families.checks import check_hands
from rummy_env.families.packs.checks import complete_cards
from rummy_env.games.canasta.positions import max_wilds
from rummy_env.games.canasta.rules import (
    BLACK_THREE,
    CARD_COUNT,
    MELD,
    MELD_RANKS,
    MELD_WILD,
    RED_THREES,
    SIDES,
    STOP,
    WILDS,
    CanastaRules,
    Phase,
)
from rummy_env.games.canasta.scoring import MINIMUMS
from rummy_env.jit import Array, Record

_ACES = SUIT_BITS * np.arange(SUIT_COUNT)


def complete(states: Array, rules: CanastaRules) -> None:
    public, play = states[0]["public"], states[0]["public"]["play"]
    awaits_draw, red_threes = play["phase"] == Phase.DRAW, cards_in(RED_THREES)
    check_match(public, rules)
    threes = np.repeat(_ACES + BLACK_THREE, play["red_threes"].sum(axis=0)).tolist()
    require(set(threes) <= set(red_threes), "red_threes has a black three")
    require(not states[0]["hands"]["of"][:, red_threes].any(), "a hand never holds a red three")
    complete_cards(states[0], awaits_draw, threes + _complete_sides(play))
    check_hands(public, awaits_draw, CARD_COUNT, may_shrink=True)
    within("old_ranks", play["old_ranks"], 0, 2**RANK_COUNT - 1)
    _check_duties(play["duties"])
    require(not awaits_draw or is_blank(play["duties"]), "there are duties before the draw")
    may_end_hand = rules.meld_after_last_red_three and not play["stock_size"]
    require(may_end_hand or not play["duties"]["ends_hand"], "this turn cannot end the hand")
    _check_melds(public, rules)


def _complete_sides(play: Record) -> list[int]:
    """Check the melds, count them by side, and return their cards."""
    within("meld_count", play["meld_count"], 0, len(play["melds"]))
    cards = []
    for suits, wilds, rank, owner in play["melds"][: play["meld_count"]].tolist():
        require(rank <= KING and MELD_RANKS >> rank & 1, f"there is no meld of rank {rank}")
        naturals, side = np.repeat(_ACES + rank, suits).tolist(), play["sides"][owner % SIDES]
        require(naturals and not side["naturals"][rank], "a side has one natural meld of a rank")
        require(not set(naturals) & set(cards_in(RED_THREES)), "a red three is in a meld")
        cards += naturals + np.repeat(WILDS, wilds).tolist()
        require(len(cards) <= CARD_COUNT, "the melds have more cards than the pack")
        side["naturals"][rank], side["wilds"][rank] = len(naturals), wilds.sum()
    return cards


def _check_duties(duties: Record) -> None:
    within("points_due", duties["points_due"], 0, max(minimum for _, minimum in MINIMUMS))
    within("building", duties["building"], 0, KING)
    within("cards_due", duties["cards_due"], 0, MELD_SIZE - 1)
    within("naturals_due", duties["naturals_due"], 0, duties["cards_due"])
    if not (duties["cards_due"] or duties["points_due"]):
        expect(duties, pile_waits=False)


def _check_melds(public: Record, rules: CanastaRules) -> None:
    """Check that only the meld that the mover is building is short, and only by what is due."""
    play, duties = public["play"], public["play"]["duties"]
    own = play["to_move"] % SIDES
    is_begun = play["sides"][own]["naturals"][duties["building"]]
    require(is_begun or not duties["cards_due"], "cards are due to a meld that is not there")
    for number, side in enumerate(play["sides"]):
        for rank in np.flatnonzero(side["naturals"]):
            naturals, wilds = int(side["naturals"][rank]), int(side["wilds"][rank])
            is_building = number == own and rank == duties["building"]
            size = naturals + wilds + duties["cards_due"] * is_building
            min_naturals = naturals + duties["naturals_due"] * is_building
            wild_limit = 0 if rank == BLACK_THREE else max_wilds(naturals, rules)
            is_meld = size >= MELD_SIZE and min_naturals >= 2 and wilds <= wild_limit
            require(is_meld, "a meld breaks the rules")
        if is_playing(public) and side["naturals"][BLACK_THREE]:
            require(number == own and duties["must_go_out"], "black threes are melded to go out")


def might_play(view: View, action: int, richest: Callable[[], View]) -> bool:
    """Try every possible card, as more take no meld away unless the seat must meld all it holds."""
    play, rank = view._play, (view.setup.actions[action].cards or [None])[-1]
    duties, naturals = play["duties"], play["sides"][view.seat % SIDES]["naturals"]
    is_melding = view.phase != "draw" and MELD <= action < STOP
    if is_melding and (duties["must_go_out"] or rank == BLACK_THREE):
        is_in_order = not duties["cards_due"] or rank == duties["building"]
        fits = MELD_RANKS >> rank & 1 if action < MELD_WILD else naturals[rank]
        return bool(is_in_order and fits and (action < MELD_WILD or rank != BLACK_THREE))
    return action in richest().legal_actions()
