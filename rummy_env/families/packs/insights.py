"""What `any_table` adds in games with several packs: what my whole hand waits for, what a discard
may feed, and how far the other seats seem to have come."""

from rummy_env.cards import DECK, bit, index_of, same_rank
from rummy_env.engine.encoding import Block, plane, seat_at, squash
from rummy_env.families.packs.bags import KINDS, Bag, bag_of, copies, only, without_card
from rummy_env.families.packs.encoding import (
    HALF_CARDS,
    HALF_HAND,
    HALF_VALUE,
    cards_in_question,
    cards_marked,
    unseen_bag,
)
from rummy_env.families.packs.melds import cards_of, completers, row_of
from rummy_env.families.packs.outlook import next_seat, wild_cards
from rummy_env.jit import Array, Record, kernel
from rummy_env.jit.intrinsics import each_bit

BLOCKS = [
    plane("own_outs", "unseen cards that meld with loose cards only with its help, squashed at 4"),
    plane("outs_left", "those that still would, were I to discard it; squashed at 8"),
    Block("all_outs", "unseen cards that meld with two loose cards, squashed at 8"),
    Block("meld_outs", "unseen cards that extend a meld in my hand, squashed at 8"),
    Block("wilds_unseen", "unseen wild cards, squashed at 4"),
    Block("known_counts", "the next seat's known cards, and any rival's most; squashed at 4", 2),
    Block("rival_discards", "its discards' mean value, squashed at 10; recent ones weigh more"),
]


@kernel
def _size(bag: Bag) -> int:
    return bag.jokers + copies(bag, DECK)


@kernel
def _encode_rivals(view: Record, at: Record, out: Array) -> None:
    play, rival, most = view.public.play, next_seat(view), 0
    for place in range(1, view.public.rules.players):
        most = max(most, _size(bag_of(play.known[seat_at(view, place)])))
    out[at.known_counts] = squash(_size(bag_of(play.known[rival])), HALF_CARDS)
    out[at.known_counts + 1] = squash(most, HALF_CARDS)
    total = weights = 0.0
    for card in each_bit(play.discarded[rival]):
        weight = out[at.recency + index_of(card)] ** 2
        total, weights = total + weight * play.values.of[card], weights + weight
    if weights:
        out[at.rival_discards] = squash(total / weights, HALF_VALUE)


@kernel
def encode(view: Record, at: Record, out: Array) -> None:
    rules, wild, unseen = view.public.play.meld_rules, wild_cards(view), unseen_bag(view)
    cards, live = only(cards_in_question(view), ~wild), only(unseen, ~wild)
    in_sets, in_runs = cards_marked(out, at.melded), cards_marked(out, at.melded + KINDS)
    loose = only(cards, cards_marked(out, at.melded + 2 * KINDS))
    outs = completers(loose, rules)
    for card in each_bit(cards.once):
        own, kept = out[index_of(card) :], outs
        if loose.once & bit(card):
            kept = completers(without_card(loose, card), rules)
        own[at.own_outs] = squash(copies(live, outs & ~kept), HALF_CARDS)
        own[at.outs_left] = squash(copies(live, kept), HALF_HAND)
    out[at.all_outs] = squash(copies(live, outs), HALF_HAND)
    row = row_of(in_runs, rules)
    extending = cards_of((row << 1 | row >> 1) & ~row & row_of(DECK, rules))
    for card in each_bit(in_sets):
        extending |= same_rank(card) if rules.repeats else same_rank(card) & ~in_sets
    out[at.meld_outs] = squash(copies(live, extending), HALF_HAND)
    out[at.wilds_unseen] = squash(unseen.jokers + copies(unseen, wild & DECK), HALF_CARDS)
    _encode_rivals(view, at, out)
