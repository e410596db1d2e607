"""In canasta, `any_rules` adds the odds that a discard loses the pile, and how near the end is."""

from rummy_env.cards import RANK_COUNT
from rummy_env.engine.encoding import Block, plane, seat_at, squash
from rummy_env.families.packs.bags import new_counts
from rummy_env.families.packs.piles import count_unseen
from rummy_env.games.canasta.encoding import count_by_kind
from rummy_env.games.canasta.rules import (
    JOKER_KIND,
    KIND_COUNT,
    NATURAL_RANKS,
    RED_THREE,
    SIDES,
    TWO,
)
from rummy_env.games.canasta.scoring import NATURAL_CANASTA, points_on_table
from rummy_env.jit import Array, Record, kernel

_HALF_STOCK, _SMALL_HAND = 4, 3

BLOCKS = [
    plane("rival_holds", "the probability that the next seat holds one, and two", 2),
    Block("rival_wild", "the probability that it holds a wild card"),
    Block("table_lead", "how far my side's points laid are ahead, and behind; squashed at 500", 2),
    Block("small_hands", "my hand, and the next seat's, has at most 1, 2 and 3 cards", 6),
    Block("near_end", "4 / (4 + cards in the stock)"),
]


@kernel
def _odds_of_holding(known: int, copies: int, hidden: int, unseen: int) -> tuple[float, float]:
    """Return the probabilities of at least one and at least two, if all unseen cards are alike."""
    none, one = 1.0, 0.0
    for copy in range(copies):
        left = unseen - copy
        one = (one * max(left - hidden + 1, 0) + none * hidden) / left
        none *= max(left - hidden, 0) / left
    if known:
        return 1.0, 1.0 if known > 1 else 1 - none
    return 1 - none, max(1 - none - one, 0.0)


@kernel
def _encode_rival(view: Record, at: Record, out: Array) -> None:
    hand, rival = view.public.play, seat_at(view, 1)
    cards, unseen, known = new_counts(), new_counts(), new_counts()
    count_unseen(view, cards)
    count_by_kind(cards, unseen)
    count_by_kind(hand.known[rival], known)
    hidden, total = hand.hand_sizes[rival] + 0, 0
    for kind in range(RED_THREE):
        hidden, total = hidden - known.of[kind], total + unseen.of[kind]
    for rank in range(RANK_COUNT):
        if NATURAL_RANKS >> rank & 1:
            one, two = _odds_of_holding(known.of[rank], unseen.of[rank], hidden, total)
            out[at.rival_holds + rank], out[at.rival_holds + KIND_COUNT + rank] = one, two
    wilds = known.of[TWO] + known.of[JOKER_KIND], unseen.of[TWO] + unseen.of[JOKER_KIND]
    out[at.rival_wild], _ = _odds_of_holding(wilds[0], wilds[1], hidden, total)


@kernel
def encode(view: Record, at: Record, out: Array) -> None:
    if not at.rival_holds:  # The observation is `any_table`.
        return
    public, side = view.public, view.seat % SIDES
    _encode_rival(view, at, out)
    lead = points_on_table(public, side) - points_on_table(public, 1 - side)
    out[at.table_lead + (lead < 0)] = squash(abs(lead), NATURAL_CANASTA)
    for place in range(2):
        size = public.play.hand_sizes[seat_at(view, place)]
        for most in range(_SMALL_HAND):
            out[at.small_hands + place * _SMALL_HAND + most] = size <= most + 1
    out[at.near_end] = 1.0 - squash(public.play.stock_size, _HALF_STOCK)
