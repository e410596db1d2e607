"""These kernels credit the cards put on the table, and score a hand of 500."""

from rummy_env.cards import ACE, MELD_SIZE, holds, rank_of, suit_of
from rummy_env.engine.match import end_hand, settle_race
from rummy_env.engine.records import BEST_SCORE
from rummy_env.families.packs.bags import value_of_counts
from rummy_env.families.packs.melds import card_in
from rummy_env.families.packs.piles import show_hand
from rummy_env.families.tabled.table import PlayKind, place_at
from rummy_env.games.rummy500.rules import HIGH_VALUE, Rummy500Rules
from rummy_env.jit import Record, kernel, routine
from rummy_env.jit.intrinsics import clear_record, copy_record, count_bits


@kernel
def _value_at(public: Record, place: int) -> int:
    """Return the value of the natural card at a place in a run."""
    return public.rules.low_ace_value if place == ACE else public.play.values.of[card_in(0, place)]


@kernel
def points_of(public: Record, play: Record) -> int:
    """Return what the cards of a play are worth, before it is made."""
    meld, points = public.play.table.melds[play.meld], HIGH_VALUE * play.wilds
    if play.kind == PlayKind.RUN:
        for at in range(MELD_SIZE):
            points += 0 if holds(play.detail, at) else _value_at(public, rank_of(play.card) + at)
    elif play.kind == PlayKind.SWAP_IN_RUN:
        points = _value_at(public, meld.low + play.detail)
    elif play.kind == PlayKind.HIGH or play.kind == PlayKind.LOW:
        points += 0 if play.wilds else _value_at(public, place_at(meld, play.kind))
    else:
        points += count_bits(play.naturals) * public.play.values.of[play.card]
    return points


@kernel
def _forget_joker(hand: Record, play: Record) -> int:
    """Drop the record of the joker that a swap takes, and return the seat that laid it."""
    index = 0
    while hand.laid_jokers[index].meld != play.meld or (
        play.kind == PlayKind.SWAP_IN_RUN and hand.laid_jokers[index].card != play.card
    ):
        index += 1
    seat = hand.laid_jokers[index].seat
    hand.laid_count -= 1
    for later in range(index, hand.laid_count):
        copy_record(hand.laid_jokers[later], hand.laid_jokers[later + 1])
    clear_record(hand.laid_jokers[hand.laid_count])
    return seat


@routine
def credit(public: Record, play: Record) -> None:
    hand = public.play
    if play.kind >= PlayKind.SWAP_IN_SET:
        hand.tabled[_forget_joker(hand, play)] += points_of(public, play) - HIGH_VALUE
        return
    hand.tabled[hand.to_move] += points_of(public, play)
    table, meld = hand.table, hand.table.melds[play.meld]
    if table.owed_in_new and play.meld >= table.first_new and play.kind == PlayKind.LOW:
        # This card counts as part of the new meld, whose ace then lies next to a king.
        is_above_king = meld.low == ACE and not holds(meld.wild_places, 0)
        hand.tabled[hand.to_move] += is_above_king * (HIGH_VALUE - public.rules.low_ace_value)
    for at in range(MELD_SIZE):
        if holds(play.detail, at) if play.kind == PlayKind.RUN else at < play.wilds:
            joker = hand.laid_jokers[hand.laid_count]
            joker.meld, joker.seat = play.meld, hand.to_move
            joker.card = card_in(suit_of(play.card), rank_of(play.card) + at)
            hand.laid_count += 1


@routine
def score(state: Record, reason: int) -> None:
    hand = state.public.play
    end_hand(state.public, reason, BEST_SCORE)
    for seat in range(state.public.rules.players):
        show_hand(state, seat)
        hand.result.shown_deadwood[seat] = held = value_of_counts(state.hands[seat], hand.values)
        hand.result.points[seat] = hand.tabled[seat] - held


@kernel
def settle_match(public: Record) -> bool:
    return settle_race(public, public.rules.target_score)


def worst_points(rules: Rummy500Rules, is_match: bool) -> int:
    # A card counts against a seat at most once: in its hand, or on an opponent's table.
    return rules._card_count * HIGH_VALUE * (rules.max_hands if is_match else 1)
