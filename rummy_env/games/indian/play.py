"""These kernels deal a hand of Indian rummy, say which moves are legal, and make them."""

from rummy_env.cards import (
    ACE,
    ACES,
    COURT_VALUE,
    HIGH_ACE,
    JOKER,
    MELD_SIZE,
    allow_cards,
    bit,
    card_at,
    holds,
    index_of,
    same_rank,
)
from rummy_env.engine.match import end_hand, seat_after
from rummy_env.engine.records import NOBODY
from rummy_env.families.packs import piles
from rummy_env.families.packs.bags import bag_of, kinds_in, without_card
from rummy_env.families.packs.melds import set_plain_melds
from rummy_env.families.packs.piles import DISCARD, DRAW_DISCARD, DRAW_STOCK
from rummy_env.games.indian.rules import (
    DECLARE,
    DROP,
    HAND_SIZE,
    WRONG_DECLARATION,
    End,
    Phase,
    WildCards,
)
from rummy_env.games.indian.scoring import is_nearly_valid, is_valid, pure_starts, score
from rummy_env.jit import Array, Record, entry_point, kernel
from rummy_env.jit.intrinsics import each_bit


@kernel
def _choose_wilds(public: Record) -> None:
    play = public.play
    play.wild = bit(JOKER)
    if public.rules.wild_cards == WildCards.RANK:
        play.wild |= ACES if play.set_aside == JOKER else same_rank(play.set_aside)
    piles.set_values(play, COURT_VALUE, 0)
    piles.set_value(play.values, play.wild, 0)


@entry_point("rules")
def choose_wilds(states: Array) -> None:
    _choose_wilds(states[0].public)


@kernel
def deal(state: Record) -> None:
    play, rules = state.public.play, state.public.rules
    piles.deal_cards(state, rules.num_decks, rules.num_decks * rules.jokers_per_deck, HAND_SIZE)
    play.set_aside = piles.pop_pile(play)
    piles.add_to_pile(play, piles.turn_up(state))
    set_plain_melds(play.meld_rules, ACE, HIGH_ACE)
    _choose_wilds(state.public)
    play.is_first_turn = True


@kernel
def locate_cards(state: Record, locations: Record) -> None:
    piles.locate_cards(state, locations)
    locations.set_aside = state.public.play.set_aside


@kernel
def wild_cards(view: Record) -> int:
    return view.public.play.wild


@kernel
def may_take_upcard(public: Record) -> bool:
    play = public.play
    is_joker = holds(play.wild, play.upcard)
    return not is_joker or play.is_first_turn or public.rules.take_discarded_joker


@kernel
def legal(view: Record, mask: Array) -> None:
    play, rules = view.public.play, view.public.rules
    if play.phase == Phase.DRAW:
        mask[DRAW_STOCK] = 1
        mask[DRAW_DISCARD] = may_take_upcard(view.public)
        mask[DROP] = rules.allow_drop
        return
    cards, hand = kinds_in(view.hand), bag_of(view.hand)
    if not rules.allow_discard_taken:
        cards = piles.discardable(cards, play.taken)
    allow_cards(mask, DISCARD, cards)
    if rules.allow_wrong_declare:
        allow_cards(mask, DECLARE, cards)
    elif pure_starts(play, hand, MELD_SIZE) and is_nearly_valid(play, hand):
        for card in each_bit(cards):
            mask[DECLARE + index_of(card)] = is_valid(play, without_card(hand, card))


@kernel
def _next_in_hand(public: Record, seat: int) -> int:
    seat = seat_after(public, seat)
    while public.play.has_left[seat]:
        seat = seat_after(public, seat)
    return seat


@kernel
def next_seat(view: Record) -> int:
    return _next_in_hand(view.public, view.seat)


@kernel
def _leave(play: Record, cost: int) -> None:
    play.has_left[play.to_move], play.forfeits[play.to_move] = True, cost


@kernel
def _end_turn(state: Record) -> None:
    public, play = state.public, state.public.play
    following = _next_in_hand(public, play.to_move)
    if _next_in_hand(public, following) == following:
        score(state, End.LAST_LEFT, following)
    elif play.turn >= public.rules.max_turns:
        end_hand(public, End.MAX_TURNS, NOBODY)
    else:
        if play.stock_size == 0:
            piles.rebuild_stock(state)
        play.to_move, play.phase, play.is_first_turn = following, Phase.DRAW, False


@kernel
def apply(state: Record, action: int) -> None:
    play, rules = state.public.play, state.public.rules
    if action < DISCARD:
        piles.draw(state, action)
        play.phase, play.has_drawn[play.to_move] = Phase.PLAY, True
        return
    if action == DROP:
        _leave(play, rules.middle_drop if play.has_drawn[play.to_move] else rules.first_drop)
        play.turn += 1
    else:
        piles.discard(state, card_at(action - (DISCARD if action < DECLARE else DECLARE)))
        if action >= DECLARE:
            if is_valid(play, bag_of(state.hands[play.to_move])):
                score(state, End.DECLARE, play.to_move)
                return
            _leave(play, WRONG_DECLARATION)
    _end_turn(state)
