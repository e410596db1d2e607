"""Every kalooki has the same void deals and penalties."""

from rummy_env.engine.match import deal_passes_left, end_hand
from rummy_env.engine.records import NOBODY, Fields
from rummy_env.engine.rules import NONE
from rummy_env.families.packs import piles
from rummy_env.families.packs.bags import value_of_counts
from rummy_env.jit import Record, kernel, routine

MAX_VOIDS = 2
"""After this many void deals in a row, the next one is scored."""

VOID_DEALS = (
    f"Nobody scores a void deal, and it is dealt again. After {MAX_VOIDS} in a row, the next void "
    "deal costs every player the value of their hand."
)

LASTING_FIELDS: Fields = [("deals_scored", "i2"), ("voids", "i1")]


@kernel
def find_stock(state: Record, max_rebuilds: int) -> bool:
    """Rebuild an empty stock if allowed (NONE is no limit), and return whether it has a card."""
    hand = state.public.play
    may_rebuild = max_rebuilds == NONE or hand.rebuilds < max_rebuilds
    if hand.stock_size == 0 and may_rebuild and hand.pile_size > 1:
        piles.rebuild_stock(state)
    return hand.stock_size > 0


@routine
def score_hands(state: Record, reason: int, winner: int, multiplier: int) -> None:
    """End the hand. Every seat scores the value of its cards, unless the deal is void."""
    public, match, result = state.public, state.public.match, state.public.play.result
    end_hand(public, reason, winner)
    if winner == NOBODY and match.voids < MAX_VOIDS:
        match.voids += 1
        return
    match.voids = 0
    match.deals_scored += 1
    for seat in range(public.rules.players):
        piles.show_hand(state, seat)
        result.shown_deadwood[seat] = value_of_counts(state.hands[seat], public.play.values)
        result.points[seat] = multiplier * result.shown_deadwood[seat]


@kernel
def next_dealer(public: Record) -> int:
    return public.match.dealer if public.match.voids else deal_passes_left(public)
