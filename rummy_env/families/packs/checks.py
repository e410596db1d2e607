"""Games with several packs share this part of completing a State that was read from a file."""

from collections.abc import Sequence

from rummy_env.cards import NAMES
from rummy_env.engine.checks import require, within
from rummy_env.families.checks import check_pack, check_upcard
from rummy_env.families.packs.positions import count_cards, pack_of
from rummy_env.jit import Record

_LARGEST_HAND = 127


def complete_cards(state: Record, awaits_draw: bool, shown: Sequence[int] = ()) -> None:
    """Check and count the cards. `shown` lie outside the hands, the pile and the stock."""
    play, hands = state["public"]["play"], state["hands"]["of"]
    pack, held = pack_of(play), hands.sum(axis=0)
    check_pack(state, pack, [*shown, *(card for card in NAMES for _ in range(held[card]))])
    check_upcard(state["public"], awaits_draw)
    within("rebuilds", play["rebuilds"], 0, play["turn"] + 1)
    known = play["known"]["of"]
    require((known <= hands).all(), "a known card is not in its seat's hand")
    require((play["recycled"]["of"] <= count_cards(pack.elements())).all(), "too much is recycled")
    require(hands.sum(axis=1).max() <= _LARGEST_HAND, "a hand has too many cards")
    play["hand_sizes"] = hands.sum(axis=1)
    play["in_pile"]["of"] = count_cards(play["pile"][: play["pile_size"]].tolist())
    stock = count_cards(state["stock"][: play["stock_size"]].tolist())
    play["unplaced"]["of"] = stock + held - known.sum(axis=0)
