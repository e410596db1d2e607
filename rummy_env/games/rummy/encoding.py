"""Rummy adds these planes and features to the shared ones."""

from rummy_env.cards import ACES, DECK_SIZE, bit, index_of, ranks_in
from rummy_env.engine.encoding import Block, always_written, match_block, plane, seat_at, squash
from rummy_env.families.one_deck import encoding as shared
from rummy_env.families.one_deck import insights as shared_insights
from rummy_env.families.one_deck.discards import judge_discards, new_discards
from rummy_env.families.one_deck.encoding import HALF_CARDS, HALF_DEADWOOD, mark_cards
from rummy_env.families.one_deck.melds import loose_cards, run_cards, set_cards, value_of
from rummy_env.games.rummy import stock, table
from rummy_env.games.rummy.rules import Phase, RummyRules
from rummy_env.jit import Array, Record, kernel
from rummy_env.jit.intrinsics import count_bits


def plane_blocks(players: int) -> list[Block]:
    return [
        *shared.plane_blocks(players, len(Phase)),
        plane("table_sets", "cards in sets on the table"),
        plane("table_runs", "cards in runs on the table"),
        plane("run_ends", "the low ends and the high ends of those runs", 2),
        plane("recycled", "cards that went into the rebuilt stock and have not been seen since"),
        plane("stock_order", "for a flipped stock, 1 / (1 + cards above it)"),
        Block(
            "recycled_held", "per seat: how many `recycled` cards it holds, squashed at 4", players
        ),
        Block("has_melded", "per seat: it has a meld of its own", players),
        Block("has_played", "per seat: it put cards on the table in an earlier turn", players),
        Block("played_this_turn", "the mover has put cards on the table this turn"),
        Block("melded_this_turn", "the mover has made a meld this turn"),
        Block("stocks_used", "times the stock was rebuilt / stock_passes"),
        match_block("deals_done", "hands finished / num_deals, where that is set"),
    ]


FEATURE_BLOCKS = always_written(
    *shared.FEATURE_BLOCKS,
    plane("fits_table", "it can be laid off as the table stands"),
    plane("borrows", "a card of its rank can be borrowed"),
    plane("in_meld", "it is in some set, and in some run, with my cards alone", 2),
    Block("hand_value", "the value of all my cards, squashed at 20"),
    Block("loose_count", "my cards that I could not put on the table, squashed at 4"),
)

INSIGHT_BLOCKS = shared_insights.BLOCKS


@kernel
def planes(view: Record, at: Record, out: Array) -> None:
    public = view.public
    play = public.play
    shared.encode_planes(view, at, out, play.table_sets | play.table_runs, public.rules.max_turns)
    mark_cards(out, at.table_sets, play.table_sets)
    mark_cards(out, at.table_runs, play.table_runs)
    mark_cards(out, at.recycled, play.recycled)
    low_ends = high_ends = 0
    for index in range(play.meld_count):
        meld = play.melds[index]
        if meld.low != meld.high:
            low_ends, high_ends = low_ends | bit(meld.low), high_ends | bit(meld.high)
    mark_cards(out, at.run_ends, low_ends)
    mark_cards(out, at.run_ends + DECK_SIZE, high_ends)
    mark_cards(out, at.stock_order, 0)
    if stock.is_flipped(public):
        for depth in range(play.stock_size):
            card = play.flipped_stock[depth]
            out[at.stock_order + index_of(card)] = 1 / (play.stock_size - depth)
    for place in range(public.rules.players):
        seat = seat_at(view, place)
        out[at.recycled_held + place] = squash(play.recycled_held[seat], HALF_CARDS)
        out[at.has_melded + place] = play.has_melded[seat]
        out[at.has_played + place] = play.has_played[seat]
    out[at.played_this_turn] = play.played_this_turn
    out[at.melded_this_turn] = play.melds_this_turn > 0
    out[at.stocks_used] = play.stocks_used / public.rules.stock_passes
    if public.rules.num_deals > 0:
        out[at.deals_done] = public.match.hands_played / public.rules.num_deals


@kernel
def guesses_for(view: Record) -> shared.Guesses:
    return shared.Guesses(stock.drawable_cards(view), stock.may_hold(view, seat_at(view, 1)))


@kernel
def features(view: Record, at: Record, out: Array) -> None:
    public, cards = view.public, shared.cards_in_question(view)
    melding, guesses, discards = table.melding_with_table(public), guesses_for(view), new_discards()
    judge_discards(cards, guesses.drawable, melding, 0, discards)
    shared.encode_discards(view, at, out, melding, guesses, discards)
    if at.swap_gain:  # These insights need the judged discards too.
        shared_insights.encode_swaps(discards, cards, guesses.drawable, melding, at, out)
    mark_cards(out, at.fits_table, cards & table.fits_table(public.play))
    ranks = ACES * ranks_in(public.play.borrowable) if public.rules.allow_borrow else 0
    mark_cards(out, at.borrows, cards & ranks)
    mark_cards(out, at.in_meld, set_cards(cards))
    mark_cards(out, at.in_meld + DECK_SIZE, run_cards(cards, table.melding_in_hand(public)))
    out[at.hand_value] = squash(value_of(view.hand, melding), HALF_DEADWOOD)
    out[at.loose_count] = squash(count_bits(loose_cards(view.hand, melding)), HALF_CARDS)


@kernel
def insights(view: Record, at: Record, out: Array) -> None:
    shared_insights.encode(view, at, out, table.melding_with_table(view.public), guesses_for(view))


def max_cards(rules: RummyRules) -> int:
    return rules.hand_size + 1
