"""One-deck games share this part of completing a State that was read from a file."""

from collections import Counter
from collections.abc import Sequence

from rummy_env.cards import DECK, NO_CARD, board_of, cards_in
from rummy_env.engine.checks import require
from rummy_env.families.checks import check_pack, check_upcard
from rummy_env.jit import Record


def complete_cards(state: Record, awaits_draw: bool, tabled: Sequence[int] = ()) -> None:
    play = state["public"]["play"]
    hands, pile = state["hands"].tolist(), play["pile"][: play["pile_size"]].tolist()
    held = [card for hand in hands for card in cards_in(hand)]
    pack = DECK & ~int(play["left_out"])
    check_pack(state, Counter(cards_in(pack)), [*held, *tabled])
    check_upcard(state["public"], awaits_draw)
    require(not (play["known"] & ~state["hands"]).any(), "a known card is not in its seat's hand")
    for name in ("discarded", "passed"):
        require(not (play[name] & ~pack).any(), f"{name} has a card that is not in the pack")
    require(play["taken"] in (NO_CARD, *cards_in(pack)), "taken is not in the pack")
    play["hand_sizes"] = [hand.bit_count() for hand in hands]
    play["face_up"] = board_of([*pile, *tabled])
