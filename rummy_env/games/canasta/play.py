"""These kernels deal a hand of canasta, say which moves are legal, and make them."""

from rummy_env.cards import (
    ACES,
    DECK,
    JOKER,
    MELD_SIZE,
    NO_CARD,
    RANK_COUNT,
    allow_cards,
    bit,
    card_at,
    holds,
    ranks_in,
    suit_of,
)
from rummy_env.engine.match import seat_after
from rummy_env.families.packs import piles
from rummy_env.families.packs.bags import kinds_in
from rummy_env.families.packs.piles import DISCARD, DRAW_DISCARD, DRAW_STOCK
from rummy_env.games.canasta import duties
from rummy_env.games.canasta.duties import new_turn, ranks_melded
from rummy_env.games.canasta.rules import (
    CANASTA_SIZE,
    DECKS,
    JOKER_KIND,
    JOKERS,
    KIND_OF,
    MELD,
    MELD_RANKS,
    MELD_WILD,
    NATURAL_RANKS,
    RED_THREES,
    SIDES,
    STOP,
    TWO,
    VALUES,
    WILD_CARDS,
    WILDS,
    End,
    Phase,
)
from rummy_env.games.canasta.scoring import minimum_for, score
from rummy_env.jit import Array, Record, kernel, routine
from rummy_env.jit.intrinsics import clear_record, count_bits, each_bit

FREEZERS = WILD_CARDS | RED_THREES


@routine
def _table_red_threes(state: Record, seat: int) -> int:
    """Lay out a seat's red threes, and return how many there were."""
    count = 0
    for card in each_bit(RED_THREES):
        while state.hands[seat].of[card]:
            piles.give_up(state, seat, card)
            state.public.play.red_threes[seat, suit_of(card)] += 1
            count += 1
    return count


@routine
def _draw_cards(state: Record, seat: int, count: int) -> None:
    while count and state.public.play.stock_size:
        piles.draw_for(state, seat)
        count += _table_red_threes(state, seat) - 1


@kernel
def deal(state: Record) -> None:
    public, hand = state.public, state.public.play
    piles.deal_cards(state, DECKS, JOKERS, public.rules.hand_size)
    for card in each_bit(DECK | bit(JOKER)):
        hand.values.of[card] = VALUES[KIND_OF[card]]
    while holds(FREEZERS, hand.upcard):
        piles.add_to_pile(hand, piles.turn_up(state))
    for place in range(public.rules.players):
        seat = (hand.to_move + place) % public.rules.players
        _draw_cards(state, seat, _table_red_threes(state, seat))


@kernel
def locate_cards(state: Record, locations: Record) -> None:
    piles.locate_cards(state, locations)
    locations.never_held = RED_THREES
    for seat in range(state.public.rules.players):
        for card in each_bit(RED_THREES):
            locations.laid_out[seat, card] = state.public.play.red_threes[seat, suit_of(card)]


@kernel
def is_frozen_for(public: Record, seat: int) -> bool:
    is_frozen = public.rules.pile_always_frozen or kinds_in(public.play.in_pile) & FREEZERS != 0
    return is_frozen or not ranks_melded(public.play.sides[seat % SIDES], 1)


@kernel
def points_needed(public: Record, seat: int) -> int:
    """Return the points that the side's initial meld needs, or 0 if it has been made."""
    has_melds = ranks_melded(public.play.sides[seat % SIDES], 1) != 0
    return 0 if has_melds else minimum_for(public.match.totals[seat])


@routine
def _take_top_card(public: Record, side: Record, due: Record) -> None:
    """Put the up-card on its meld, and note what must join it from the hand."""
    rules, rank = public.rules, KIND_OF[public.play.upcard]
    is_frozen = is_frozen_for(public, public.play.to_move)
    size = side.naturals[rank] + side.wilds[rank]
    clear_record(due)
    due.points_due, due.pile_waits = points_needed(public, public.play.to_move), True
    duties.put_down(side, due, rank, rank)
    if is_frozen or not size or (size >= CANASTA_SIZE and not rules.take_onto_canasta):
        due.building, due.cards_due = rank, MELD_SIZE - 1
        due.naturals_due = 1 + (is_frozen or not rules.take_with_wild)


@routine
def may_take_pile(view: Record) -> bool:
    public, hand, turn = view.public, view.public.play, new_turn()
    if not holds(NATURAL_RANKS, KIND_OF[hand.upcard]):
        return False
    if hand.pile_size == 1 and hand.hand_sizes[view.seat] == 1:
        return False
    duties.load_turn(public, view.seat, view.hand, turn)
    duties.count_kinds(hand.in_pile, turn.pile)
    turn.pile.of[KIND_OF[hand.upcard]] -= 1
    turn.pile.size -= 1
    _take_top_card(public, turn.side, turn.duties)
    return duties.can_finish(turn, public.rules, MELD_RANKS)


@kernel
def _may_end_turn(turn: Record, rules: Record) -> bool:
    due = turn.duties
    if due.cards_due or due.pile_waits:
        return False
    if turn.held.size > 1 or due.ends_hand:
        return not due.must_go_out and not (due.points_due and ranks_melded(turn.side, 1))
    has_canastas = count_bits(ranks_melded(turn.side, CANASTA_SIZE)) >= rules.canastas_to_go_out
    return has_canastas and (due.waives_minimum or not due.points_due)


@kernel
def legal(view: Record, mask: Array) -> None:
    public, hand, turn, cards = view.public, view.public.play, new_turn(), kinds_in(view.hand)
    if hand.phase == Phase.DRAW:
        mask[DRAW_DISCARD] = may_take = may_take_pile(view)
        is_bound = may_take and not is_frozen_for(public, view.seat)
        is_bound = is_bound and hand.sides[view.seat % SIDES].naturals[KIND_OF[hand.upcard]] > 0
        mask[DRAW_STOCK], mask[STOP] = hand.stock_size > 0, hand.stock_size == 0 and not is_bound
        return
    duties.load_turn(public, view.seat, view.hand, turn)
    if _may_end_turn(turn, public.rules):
        mask[STOP] = turn.duties.ends_hand
        allow_cards(mask, DISCARD, 0 if turn.duties.ends_hand else cards)
    for rank in each_bit(ranks_in(cards) & MELD_RANKS):
        if duties.is_legal(turn, rank, rank, public.rules):
            allow_cards(mask, MELD, cards & ACES << rank)
    for rank in each_bit(ranks_melded(turn.side, 1) if cards & WILD_CARDS else 0):
        takes_two = duties.is_legal(turn, rank, TWO, public.rules)
        takes_joker = duties.is_legal(turn, rank, JOKER_KIND, public.rules)
        for wild in range(len(WILDS)):
            fits = takes_joker if WILDS[wild] == JOKER else takes_two
            mask[MELD_WILD + wild * RANK_COUNT + rank] = fits and holds(cards, WILDS[wild])


@routine
def _show_on_meld(hand: Record, rank: int, card: int) -> None:
    index, seat = 0, hand.to_move
    while index < hand.meld_count and (
        hand.melds[index].rank != rank or (hand.melds[index].owner - seat) % SIDES
    ):
        index += 1
    meld = hand.melds[index]
    if index == hand.meld_count:
        meld.rank, meld.owner, hand.meld_count = rank, seat, index + 1
    if holds(WILD_CARDS, card):
        meld.wilds[suit_of(card) + (card == JOKER)] += 1
    else:
        meld.suits[suit_of(card)] += 1
    hand.has_melded[seat] = True
    hand.is_concealed &= not holds(hand.old_ranks, rank)


@kernel
def _go_out(state: Record) -> None:
    hand = state.public.play
    canastas = ranks_melded(hand.sides[hand.to_move % SIDES], CANASTA_SIZE) & ~hand.old_ranks
    is_whole = count_bits(canastas) >= state.public.rules.canastas_to_go_out
    score(state, End.CONCEALED if hand.is_concealed and is_whole else End.OUT)


@kernel
def _draw(state: Record, action: int) -> None:
    public, hand = state.public, state.public.play
    seat, side, held = hand.to_move, hand.sides[hand.to_move % SIDES], hand.hand_sizes[hand.to_move]
    hand.phase, hand.old_ranks = Phase.PLAY, ranks_melded(side, 1)
    hand.is_concealed = not hand.has_melded[seat]
    if action == DRAW_DISCARD:
        _take_top_card(public, side, hand.duties)
        card = piles.pop_pile(hand)
        _show_on_meld(hand, KIND_OF[card], card)
        return
    hand.duties.points_due = points_needed(public, seat)
    hand.duties.waives_minimum = public.rules.concealed_waives_minimum
    piles.pass_over_upcard(hand, seat)
    hand.upcard = NO_CARD
    _draw_cards(state, seat, public.rules.draw_count)
    hand.duties.ends_hand = hand.hand_sizes[seat] == held and public.rules.meld_after_last_red_three
    if hand.hand_sizes[seat] == held and not hand.duties.ends_hand:
        score(state, End.STOCK)


@kernel
def meld_named(action: int) -> tuple[int, int]:
    """Return the card that an action melds, and the rank that it joins."""
    if action < MELD_WILD:
        return card_at(action - MELD), KIND_OF[card_at(action - MELD)]
    return WILDS[(action - MELD_WILD) // RANK_COUNT], (action - MELD_WILD) % RANK_COUNT


@kernel
def _meld(state: Record, action: int) -> None:
    hand = state.public.play
    card, rank = meld_named(action)
    piles.give_up(state, hand.to_move, card)
    duties.put_down(hand.sides[hand.to_move % SIDES], hand.duties, rank, KIND_OF[card])
    _show_on_meld(hand, rank, card)


@kernel
def apply(state: Record, action: int) -> None:
    public, hand = state.public, state.public.play
    is_discard = DISCARD <= action < MELD
    if action == STOP:
        score(state, End.STOCK)
    elif action < DISCARD:
        _draw(state, action)
    elif is_discard:
        piles.discard(state, card_at(action - DISCARD))
    else:
        _meld(state, action)
    if duties.pile_is_earned(hand.duties):
        hand.duties.pile_waits = False
        while hand.pile_size:
            piles.receive_openly(state, hand.to_move, piles.pop_pile(hand))
        _table_red_threes(state, hand.to_move)
    if not hand.hand_sizes[hand.to_move]:
        hand.turn += not is_discard
        _go_out(state)
    elif is_discard and hand.turn >= public.rules.max_turns:
        score(state, End.MAX_TURNS)
    elif is_discard:
        clear_record(hand.duties)
        hand.to_move, hand.phase = seat_after(public, hand.to_move), Phase.DRAW
