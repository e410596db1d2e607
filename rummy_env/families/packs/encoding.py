"""Games with several packs share these planes and features."""

import numpy as np

from rummy_env.cards import (
    DECK,
    DECK_SIZE,
    JOKER,
    NO_CARD,
    ONE_SUIT,
    RANK_COUNT,
    SPADES,
    SUIT_BITS,
    SUIT_COUNT,
    bit,
    bit_or_empty,
    holds,
    in_suit,
    index_of,
    rank_of,
    same_rank,
)
from rummy_env.engine.encoding import (
    HALF_TURNS,
    Block,
    look_up,
    match_block,
    plane,
    recency_of,
    seat_at,
    squash,
    squash_table,
    usual_survey,
)
from rummy_env.engine.match import is_dealt_in
from rummy_env.families.packs.bags import (
    COUNTS,
    KINDS,
    MAX_DECKS,
    Bag,
    bag_of,
    copies,
    kinds_held,
    new_counts,
    only,
    with_card,
)
from rummy_env.families.packs.melds import completers, new_meld_rules
from rummy_env.families.packs.neighbours import at_distance, neighbours_of
from rummy_env.families.packs.outlook import (
    cost_of,
    new_outlook,
    next_seat,
    run_outs,
    set_outs,
    try_discards,
    wild_cards,
)
from rummy_env.families.packs.piles import MAX_CARDS, count_unseen, set_value
from rummy_env.jit import Array, Record, kernel, routine
from rummy_env.jit.intrinsics import (
    add_quarters,
    bit_spreader,
    byte_spreader,
    copy_record,
    count_bits,
    each_bit,
    floats_above_zero,
    local_record,
)

HALF_COST = 20
HALF_REGRET = 8
HALF_CARDS = 4
HALF_HAND = 8
HALF_VALUE = 10

CARD_COUNTS = squash_table(MAX_CARDS, HALF_CARDS)
_FEW = np.array(
    [squash_table(SUIT_COUNT * MAX_DECKS, max(half, 1)) for half in range(MAX_DECKS + 1)]
)
"""This tabulates `squash` by its half, and by the number of copies of up to four cards."""

FEW_CARDS = _FEW[1]
_VALUES, _COSTS, _REGRETS = (
    squash_table(255, half) for half in (HALF_VALUE, HALF_COST, HALF_REGRET)
)

new_tally = local_record(np.dtype([("cards", COUNTS), ("ranks", COUNTS)]))
_spread_plane = bit_spreader(KINDS)
_spread_counts = byte_spreader(
    [
        range(SUIT_BITS * suit, SUIT_BITS * suit + RANK_COUNT + (suit == SPADES))
        for suit in range(SUIT_COUNT)
    ]
)


def number_blocks(players: int, phases: int) -> list[Block]:
    return [
        Block("phase", "the phase, one-hot", phases),
        Block("to_move", "the seat to move, one-hot", players),
        Block("dealer", "the dealer, one-hot", players),
        Block("hand_sizes", "per seat: cards held, squashed at 8", players),
        Block("stock_size", "cards in the stock / all cards"),
        Block("pile_size", "cards in the pile, squashed at 8"),
        Block("rebuilds", "times the stock was rebuilt, squashed at 1"),
        Block("turn", "turns completed, squashed at 20"),
        Block("turn_limit", "turns completed / max_turns, at most 1"),
        match_block("eliminated", "per seat: it is out of the match", players),
    ]


def plane_blocks(players: int, phases: int) -> list[Block]:
    return [
        plane("hand", "my cards, counted"),
        plane("upcard", "the top of the pile, until the mover has drawn"),
        plane("pile", "the whole pile, counted"),
        plane("unseen", "cards whose location I do not know, counted"),
        plane("taken", "the card that the mover took from the pile this turn"),
        plane("recency", "for a discarded card, 6 / (6 + turns since a copy was discarded)"),
        plane("known", "per seat: cards that everyone knows it to hold, counted", players),
        plane("discarded", "per seat: cards it has discarded in this hand", players),
        plane("passed", "per seat: up-cards it did not take", players),
        *number_blocks(players, phases),
    ]


SURVEYED = usual_survey(pile="pile")

FEATURE_BLOCKS = [
    plane("value", "what it costs in hand, squashed at 10"),
    plane("wild", "it is wild"),
    plane("melded", "the best arrangement has it in a set, in a run, and loose", 3),
    plane("held_near", "my other cards of its rank, one rank away, two away; squashed at 1", 3),
    plane(
        "outs", "unseen cards that make a set, and a run, with it and loose cards; squashed at 4", 2
    ),
    plane("cost_left", "my cost if I discard it, squashed at 20"),
    plane("regret", "`cost_left` minus its minimum, squashed at 8"),
    plane("finishes", "discarding it leaves no cost"),
    plane("feeds_surely", "it melds with the next seat's known cards"),
    plane("unseen_near", "as `held_near`, for unseen cards; squashed at the number of decks", 3),
    plane("wanted_near", "as `held_near`, for the next seat's known cards", 3),
    plane("refused_near", "as `held_near`, for cards the next seat discarded or passed", 3),
    Block("cost", "my cost now, squashed at 20"),
    Block("best_cost", "the minimum `cost_left`, squashed at 20"),
    Block("upcard_saves", "cost saved by taking the up-card, squashed at 8"),
    Block("upcard_melds", "the best arrangement would meld the up-card"),
    Block("loose_count", "my different loose cards, squashed at 4"),
    Block("wilds_held", "my wild cards, squashed at 1"),
]


@kernel
def mark_cards(out: Array, first: int, cards: int) -> None:
    """Write a whole plane."""
    packed = (cards >> JOKER & 1) << DECK_SIZE
    for suit in range(SUIT_COUNT):
        packed |= in_suit(cards, suit) << RANK_COUNT * suit
    _spread_plane(out, first, packed)


@kernel
def cards_marked(out: Array, first: int) -> int:
    """Return the natural cards that `mark_cards` has written."""
    packed, cards = floats_above_zero(out, first), 0
    for suit in range(SUIT_COUNT):
        cards |= (packed >> RANK_COUNT * suit & ONE_SUIT) << SUIT_BITS * suit
    return cards


@kernel
def mark_counts(out: Array, first: int, counts: Record, play: Record) -> None:
    """Write a whole plane, with each card's count as a share of its copies."""
    _spread_counts(out, first, counts, np.float32(1 / play.decks))
    out[first + DECK_SIZE] = counts.of[JOKER] / max(play.jokers, 1)


@kernel
def encode_numbers(view: Record, at: Record, out: Array) -> None:
    public, play = view.public, view.public.play
    for place in range(public.rules.players):
        seat = seat_at(view, place)
        out[at.to_move + place] = seat == play.to_move
        out[at.dealer + place] = seat == public.match.dealer
        out[at.hand_sizes + place] = squash(play.hand_sizes[seat], HALF_HAND)
        out[at.eliminated + place] = not is_dealt_in(public, seat)
    out[at.phase + play.phase] = 1.0
    out[at.stock_size] = play.stock_size / (play.decks * DECK_SIZE + play.jokers)
    out[at.pile_size] = squash(play.pile_size, HALF_HAND)
    out[at.rebuilds] = squash(play.rebuilds, 1)
    out[at.turn] = squash(play.turn, HALF_TURNS)
    out[at.turn_limit] = min(play.turn / public.rules.max_turns, 1.0)


@kernel
def encode_planes(view: Record, at: Record, out: Array) -> None:
    play, unseen = view.public.play, new_counts()
    count_unseen(view, unseen)
    mark_counts(out, at.hand, view.hand, play)
    mark_cards(out, at.upcard, bit_or_empty(play.upcard))
    mark_counts(out, at.pile, play.in_pile, play)
    mark_counts(out, at.unseen, unseen, play)
    mark_cards(out, at.taken, bit_or_empty(play.taken))
    recency, turn = out[at.recency :], play.turn
    for index in range(KINDS):
        recency[index] = recency_of(turn, play.discard_turn[index])
    for place in range(view.public.rules.players):
        seat = seat_at(view, place)
        mark_counts(out, at.known + place * KINDS, play.known[seat], play)
        mark_cards(out, at.discarded + place * KINDS, play.discarded[seat])
        mark_cards(out, at.passed + place * KINDS, play.passed[seat])
    encode_numbers(view, at, out)


@kernel
def cards_in_question(view: Record) -> Bag:
    """Return the cards that get features: the seat's own, and the up-card."""
    hand, upcard = bag_of(view.hand), view.public.play.upcard
    return hand if upcard == NO_CARD else with_card(hand, upcard)


@kernel
def unseen_bag(view: Record) -> Bag:
    unseen = new_counts()
    count_unseen(view, unseen)
    return bag_of(unseen)


@kernel
def offset_of(card: int) -> np.uint8:
    """Return a card's offset in a plane. Unsigned, it needs no check of its sign."""
    return np.uint8(index_of(card))


@kernel
def _squashed(table: Array, value: int, half: int) -> float:
    """Squash a whole number, which a `squash_table` with that half nearly always has."""
    return look_up(table, value) if 0 <= value < len(table) else squash(value, half)


@kernel
def fill_tally(tally: Record, counts: Record, wild: int) -> None:
    """Count by card and by rank. Wild cards are nobody's neighbours."""
    add_quarters(tally.ranks, counts)
    copy_record(tally.cards, counts)
    set_value(tally.cards, wild & DECK, 0)


@kernel
def encode_near(
    out: Array, first: int, tally: Record, of_rank: int, neighbours: Record, table: Array
) -> None:
    """Write how many cards of a tally have a card's rank, lie next to it, and lie two away."""
    counts, cards = tally.cards.of, neighbours.cards
    out[first] = look_up(table, of_rank)
    out[first + KINDS] = look_up(table, counts[cards[0]] + counts[cards[1]])
    out[first + 2 * KINDS] = look_up(table, counts[cards[2]] + counts[cards[3]])


@kernel
def _encode_surroundings(view: Record, at: Record, out: Array, cards: Bag, loose: int) -> None:
    """Write each natural card's outs, and how many cards of each kind lie near it."""
    play, opponent, wild, counts = view.public.play, next_seat(view), wild_cards(view), new_counts()
    rules, held, unseen, wanted = new_meld_rules(), new_tally(), new_tally(), new_tally()
    copy_record(rules, play.meld_rules)
    count_unseen(view, counts)
    fill_tally(unseen, counts, wild)
    fill_tally(wanted, play.known[opponent], wild)
    fill_tally(held, view.hand, wild)
    if play.upcard != NO_CARD and not holds(wild, play.upcard):
        held.cards.of[play.upcard] += 1
        held.ranks.of[rank_of(play.upcard)] += 1
    live, known = only(bag_of(counts), ~wild), only(bag_of(play.known[opponent]), ~wild)
    refused = (play.discarded[opponent] | play.passed[opponent]) & DECK & ~wild & ~known.once
    mark_cards(out, at.feeds_surely, cards.once & completers(known, rules))
    by_decks = _FEW[play.decks]
    for card in each_bit(cards.once & ~wild):
        own, rank, near = out[offset_of(card) :], rank_of(card), neighbours_of(card, rules)
        partners = only(cards, loose & ~wild | bit(card))
        own[at.outs] = CARD_COUNTS[set_outs(card, partners, live, rules)]
        own[at.outs + KINDS] = CARD_COUNTS[run_outs(card, partners.once, live, rules)]
        encode_near(own, at.held_near, held, held.ranks.of[rank] - 1, near, FEW_CARDS)
        encode_near(own, at.unseen_near, unseen, unseen.ranks.of[rank], near, by_decks)
        encode_near(own, at.wanted_near, wanted, wanted.ranks.of[rank], near, FEW_CARDS)
        next_to_it, next_but_one = at_distance(near)
        own[at.refused_near] = FEW_CARDS[count_bits(refused & same_rank(card))]
        own[at.refused_near + KINDS] = FEW_CARDS[count_bits(refused & next_to_it)]
        own[at.refused_near + 2 * KINDS] = FEW_CARDS[count_bits(refused & next_but_one)]


@kernel
def encode_features(view: Record, at: Record, out: Array) -> None:
    encode_outlook(view, at, out, new_outlook())


@routine
def encode_outlook(view: Record, at: Record, out: Array, outlook: Record) -> None:
    """Write the features, and fill `outlook` for the cards in question, if there are any."""
    play, cards = view.public.play, cards_in_question(view)
    whole, wild = outlook.whole, wild_cards(view)
    if not kinds_held(cards):
        return
    try_discards(view, cards, kinds_held(cards), outlook)
    loose = whole.loose | wild * holds(whole.loose, JOKER)
    mark_cards(out, at.wild, kinds_held(cards) & wild)
    mark_cards(out, at.melded, whole.in_sets)
    mark_cards(out, at.melded + KINDS, whole.in_runs)
    mark_cards(out, at.melded + 2 * KINDS, loose & kinds_held(cards))
    for card in each_bit(kinds_held(cards)):
        own, left = out[offset_of(card) :], outlook.left[card]
        own[at.value] = look_up(_VALUES, play.values.of[card])
        own[at.cost_left] = _squashed(_COSTS, left, HALF_COST)
        own[at.regret] = _squashed(_REGRETS, left - outlook.min_left, HALF_REGRET)
        own[at.finishes] = left == 0
    _encode_surroundings(view, at, out, cards, whole.loose)
    hand, cost = bag_of(view.hand), whole.cost
    if play.upcard != NO_CARD:
        is_inferred = holds(outlook.inferred, play.upcard)
        cost = cost_of(view, hand) if is_inferred else outlook.left[play.upcard]
        out[at.upcard_saves] = squash(max(cost - outlook.min_left, 0), HALF_REGRET)
        out[at.upcard_melds] = not holds(loose, play.upcard)
    outlook.in_hand = cost
    out[at.cost] = squash(cost, HALF_COST)
    out[at.best_cost] = squash(outlook.min_left, HALF_COST)
    out[at.loose_count] = squash(count_bits(whole.loose), HALF_CARDS)
    out[at.wilds_held] = squash(hand.jokers + copies(hand, wild), 1)
