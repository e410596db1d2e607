"""These kernels deal a round of three thirteen, say which moves are legal, and make them."""

from rummy_env.cards import (
    ACE,
    ACES,
    BOARD_BITS,
    HIGH_ACE,
    JOKER,
    KING,
    TEN,
    allow_cards,
    bit,
    card_at,
    index_of,
)
from rummy_env.engine.match import seat_after
from rummy_env.engine.records import NOBODY
from rummy_env.engine.rng import random_below
from rummy_env.engine.rules import NONE
from rummy_env.families.packs import piles, worlds
from rummy_env.families.packs.bags import bag_of, kinds_in, new_counts, without_card
from rummy_env.families.packs.melds import set_plain_melds
from rummy_env.families.packs.piles import DISCARD, DRAW_DISCARD, DRAW_STOCK
from rummy_env.families.packs.solver import new_arrangement
from rummy_env.games.three_thirteen.rules import (
    DTYPES,
    EXTRA_CARDS,
    GO_OUT,
    JOKER_VALUE,
    AceMode,
    CourtValues,
    End,
    Phase,
)
from rummy_env.games.three_thirteen.scoring import go_out, is_complete, score
from rummy_env.jit import Array, Record, entry_point, kernel, routine
from rummy_env.jit.intrinsics import copy_record, each_bit, local_record

_MAX_WORLDS_TRIED = 1000

_new_public = local_record(DTYPES.public)


@routine
def _set_up_round(public: Record) -> None:
    hand, rules = public.play, public.rules
    hand.wild_rank = public.match.round + EXTRA_CARDS - 1
    piles.set_values(hand, rules.ace_value, JOKER_VALUE)
    if rules.court_values == CourtValues.RANK:
        for rank in range(TEN, KING + 1):
            piles.set_value(hand.values, ACES << rank, rank + 1)
    if rules.wild_penalty != NONE:
        piles.set_value(hand.values, ACES << hand.wild_rank | bit(JOKER), rules.wild_penalty)


@entry_point("rules")
def set_up_round(states: Array) -> None:
    _set_up_round(states[0].public)


@kernel
def deal(state: Record) -> None:
    public, hand, rules = state.public, state.public.play, state.public.rules
    if not public.is_match:
        rounds = rules.last_round + 1 - rules.first_round
        public.match.round = rules.first_round + random_below(state.deal_rng, rounds)
    else:
        public.match.round = max(public.match.round + 1, rules.first_round)
    jokers = rules.num_decks * rules.jokers_per_deck
    piles.deal_cards(state, rules.num_decks, jokers, public.match.round + EXTRA_CARDS)
    set_plain_melds(hand.meld_rules, ACE, KING if rules.ace_mode == AceMode.LOW else HIGH_ACE)
    hand.meld_rules.repeats = True
    if rules.max_wilds_per_meld != NONE:
        hand.meld_rules.most_wilds = rules.max_wilds_per_meld
    copy_record(hand.table.rules, hand.meld_rules)
    hand.first_out = NOBODY
    _set_up_round(public)


@kernel
def locate_cards(state: Record, locations: Record) -> None:
    piles.locate_cards(state, locations)
    public = state.public
    locations.round = public.match.round
    locations.must_go_out = public.rules.auto_go_out and public.play.first_out == NOBODY


@routine
def goes_out(state: Record, round: int, counts: Array) -> bool:
    public, hand = _new_public(), new_counts()
    copy_record(public, state.public)
    public.match.round = round
    _set_up_round(public)
    for card in range(BOARD_BITS):
        hand.of[card] = counts[card]
    return is_complete(public, bag_of(hand), new_arrangement())


@entry_point("rules")
def put_mover_out(states: Array) -> bool:
    """Put a position's mover out if its hand is complete, and return whether it was."""
    state = states[0]
    hand = bag_of(state.hands[state.public.play.to_move])
    can_go_out = is_complete(state.public, hand, new_arrangement())
    if can_go_out:
        go_out(state)
    return can_go_out


@kernel
def wild_cards(view: Record) -> int:
    return ACES << view.public.play.wild_rank | bit(JOKER)


@kernel
def legal(view: Record, mask: Array) -> None:
    hand, rules, cards = view.public.play, view.public.rules, kinds_in(view.hand)
    if hand.phase == Phase.DRAW:
        mask[DRAW_STOCK] = mask[DRAW_DISCARD] = 1
        return
    if not rules.allow_discard_taken:
        cards = piles.discardable(cards, hand.taken)
    allow_cards(mask, DISCARD, cards)
    if not rules.auto_go_out and hand.first_out == NOBODY:
        for card in each_bit(cards):
            kept = without_card(bag_of(view.hand), card)
            mask[GO_OUT + index_of(card)] = is_complete(view.public, kept, new_arrangement())


@kernel
def apply(state: Record, action: int) -> None:
    public, hand = state.public, state.public.play
    if action < DISCARD:
        piles.draw(state, action)
        hand.phase = Phase.PLAY
        return
    piles.discard(state, card_at(action - (DISCARD if action < GO_OUT else GO_OUT)))
    hand.has_discarded[hand.to_move] = True
    if action >= GO_OUT or (
        public.rules.auto_go_out
        and hand.first_out == NOBODY
        and is_complete(public, bag_of(state.hands[hand.to_move]), new_arrangement())
    ):
        go_out(state)
    following = seat_after(public, hand.to_move)
    if following == hand.first_out:
        score(state, End.OUT)
    elif hand.first_out == NOBODY and hand.turn >= public.rules.max_turns:
        score(state, End.MAX_TURNS)
    else:
        if hand.stock_size == 0:
            piles.rebuild_stock(state)
        hand.to_move, hand.phase = following, Phase.DRAW


@kernel
def determinize(view: Record, state: Record) -> None:
    """Sample a world. Where going out is automatic, no hand kept after a discard is complete."""
    public, hand = view.public, view.public.play
    for _ in range(_MAX_WORLDS_TRIED):
        worlds.determinize(view, state)
        would_be_out = False
        for seat in range(public.rules.players * (hand.first_out == NOBODY)):
            has_drawn = seat == hand.to_move and hand.phase == Phase.PLAY
            if public.rules.auto_go_out and hand.has_discarded[seat] and not has_drawn:
                would_be_out |= is_complete(public, bag_of(state.hands[seat]), new_arrangement())
        if not would_be_out:
            return
