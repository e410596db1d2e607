"""Jamaican kalooki adds these planes and features to the shared ones."""

from rummy_env.cards import SUIT_COUNT, bit
from rummy_env.engine.encoding import Block, match_block, plane, seat_at, squash
from rummy_env.families.packs import encoding as shared
from rummy_env.families.packs.bags import Bag, copies
from rummy_env.families.packs.encoding import CARD_COUNTS, mark_cards, offset_of
from rummy_env.families.packs.melds import cards_of, new_meld_rules, row_of
from rummy_env.families.packs.outlook import new_outlook
from rummy_env.families.tabled import encoding as tabled
from rummy_env.families.tabled.voids import MAX_VOIDS
from rummy_env.games.kalooki.plans import fullest_fours
from rummy_env.games.kalooki.play import count_deals
from rummy_env.games.kalooki.rules import FOUR, FOURS, STARTS, THREES, JamaicanRules, Phase
from rummy_env.jit import Array, Record, kernel
from rummy_env.jit.intrinsics import copy_record, each_bit

_MAX_ROWS = 20
"""Calls may swell a hand further, with cards that a network then cannot tell apart."""


def plane_blocks(players: int) -> list[Block]:
    return [
        *tabled.plane_blocks(players, len(Phase)),
        plane("refused_calls", "cards that other seats have called and been refused"),
        Block("contract", "the threes / 4 and the fours / 4 that this deal needs", 2),
        Block("contract_due", "after the draw: the same, for what the mover has yet to lay", 2),
        Block("calls_left", "per seat: calls it has left, squashed at 2", players),
        Block("mover", "whose turn it is, while others are asked; one-hot", players),
        Block("caller", "the seat whose call awaits an answer, one-hot", players),
        match_block("voids", "void deals in a row / 2"),
        match_block("deals_done", "deals scored / all the deals"),
    ]


FEATURE_BLOCKS = [
    *tabled.FEATURE_BLOCKS,
    plane("best_four", "the most cards that I hold of any four with it / 4"),
    plane("four_outs", "unseen cards that such fours lack, squashed at 4"),
]


@kernel
def best_fours(card: int, cards: int, live: Bag, rules: Record) -> tuple[int, int]:
    """Return how many of `cards` the fullest fours with `card` hold, and count their live outs."""
    row, own = row_of(cards, rules), row_of(bit(card), rules)
    starts, held = fullest_fours(row, (own | own >> 1 | own >> 2 | own >> 3) & STARTS)
    missing = (starts | starts << 1 | starts << 2 | starts << 3) & ~row
    return held, copies(live, cards_of(missing))


@kernel
def planes(view: Record, at: Record, out: Array) -> None:
    public, hand, called = view.public, view.public.play, 0
    tabled.encode_planes(view, at, out)
    for place in range(public.rules.players):
        seat = seat_at(view, place)
        called |= hand.called[seat] if place else 0
        out[at.calls_left + place] = squash(public.rules.max_calls - hand.calls[seat], 2)
        out[at.mover + place], out[at.caller + place] = seat == hand.mover, seat == hand.caller
    mark_cards(out, at.refused_calls, called)
    out[at.contract], out[at.contract + 1] = THREES[hand.deal] / FOUR, FOURS[hand.deal] / SUIT_COUNT
    if hand.phase == Phase.PLAY:
        out[at.contract_due] = hand.table.sets_due / FOUR
        out[at.contract_due + 1] = hand.table.runs_due / SUIT_COUNT
    out[at.voids] = public.match.voids / MAX_VOIDS
    out[at.deals_done] = public.match.deals_scored / count_deals(public.rules)


@kernel
def features(view: Record, at: Record, out: Array) -> None:
    cards, live = shared.cards_in_question(view).once, shared.unseen_bag(view)
    tabled.encode_features(view, at, out, new_outlook())
    rules = new_meld_rules()
    copy_record(rules, view.public.play.meld_rules)
    for card in each_bit(cards):
        own, (held, outs) = out[offset_of(card) :], best_fours(card, cards, live, rules)
        own[at.best_four], own[at.four_outs] = held / FOUR, CARD_COUNTS[outs]


def max_cards(rules: JamaicanRules) -> int:
    return min(rules._longest_hand + 1, _MAX_ROWS)
