"""These functions check and set up a position of Jamaican kalooki that a user wrote."""

from rummy_env.cards import cards_in, written
from rummy_env.core.positions import per_seat_reader, set_card_sets, set_hands_played, set_numbers
from rummy_env.engine.checks import require
from rummy_env.engine.records import NOBODY
from rummy_env.engine.spec import Position
from rummy_env.errors import whole_number
from rummy_env.families.checks import check_hand_sizes
from rummy_env.families.packs.positions import REBUILDING_FACTS, remember_with_rebuilds
from rummy_env.families.tabled.positions import lay_out_table
from rummy_env.games.kalooki.play import STOCK_REBUILDS
from rummy_env.games.kalooki.rules import HAND_SIZES, SHAPES, JamaicanRules
from rummy_env.jit import Array, Record


def set_position(states: Array, rules: JamaicanRules, position: Position) -> None:
    state, hand, limit = states[0], states[0]["public"]["play"], rules._longest_hand
    lay_out_table(state, position, SHAPES)
    check_hand_sizes(state, rules.players, range(1, limit + 1), f"a hand has 1 to {limit} cards")
    hand["mover"], hand["caller"] = position.to_move, NOBODY


def set_memory(states: Array, rules: JamaicanRules, position: Position) -> None:
    hand, seats = states[0]["public"]["play"], range(rules.players)
    _set_deal(states[0], rules, position)
    melds = hand["table"]["melds"]
    for seat in seats:  # A call brings two cards.
        cards = int(hand["hand_sizes"][seat] + melds["size"][melds["owner"] == seat].sum())
        hand["calls"][seat] = min(max(cards - HAND_SIZES[hand["deal"]], 0) // 2, rules.max_calls)
    set_numbers(hand["calls"], position, "calls", 0, rules.max_calls)
    set_card_sets(hand["called"], position, "called")
    calls = int(hand["calls"].sum())
    turns = remember_with_rebuilds(states, rules, position, STOCK_REBUILDS, calls)
    if hand["turn"]:
        hand["discarder"] = (position.to_move - 1) % rules.players
    for depth, (card, discarder) in enumerate([] if "passed" in position.facts else turns.pile):
        for seat in seats:
            may_call = not hand["opened"][seat] and hand["calls"][seat] < rules.max_calls
            if may_call and seat != discarder and (depth or seat != position.to_move):
                hand["passed"][seat] |= 1 << card


def _set_deal(state: Record, rules: JamaicanRules, position: Position) -> None:
    """Set the deal. A void deal is played again, so there may be more hands than deals scored."""
    public, deals = state["public"], rules._deals
    match = public["match"]
    index = min(int(match["hands_played"]), len(deals) - 1)
    deal = whole_number("deal", position.facts.get("deal", deals[index]), 1, len(HAND_SIZES) - 1)
    require(deal in deals, f"deal must be one of {rules.deals}")
    public["play"]["deal"] = deal
    if public["is_match"]:
        match["deals_scored"] = index = index if deals[index] == deal else deals.index(deal)
        set_hands_played(state, position, max(int(match["hands_played"]), index))
        require(index <= match["hands_played"], f"deal {deal} needs hands_played={index} or more")


FACTS = REBUILDING_FACTS | {
    "deal": lambda public: int(public["play"]["deal"]),
    "calls": per_seat_reader("calls"),
    "called": per_seat_reader("called", lambda cards: written(cards_in(cards))),
}
