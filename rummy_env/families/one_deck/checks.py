"""What gin and rummy share of completing a State that was read from a file."""

from collections import Counter
from collections.abc import Sequence

from rummy_env.cards import CARDS, DECK, board_of, cards_in
from rummy_env.engine.checks import require
from rummy_env.families.checks import check_pack, check_upcard
from rummy_env.jit import Record


def complete_cards(state: Record, awaits_draw: bool, tabled: Sequence[int] = ()) -> None:
    play = state["public"]["play"]
    hands, pile = state["hands"].tolist(), play["pile"][: play["pile_size"]].tolist()
    held = [card for hand in hands for card in cards_in(hand)]
    check_pack(state, Counter(CARDS), [*held, *tabled])
    check_upcard(state["public"], awaits_draw)
    require(not (play["known"] & ~state["hands"]).any(), "a known card is not in its seat's hand")
    for name in ("discarded", "passed"):
        require(not (play[name] & ~DECK).any(), f"{name} has a joker")
    require(play["taken"] < 0 or play["taken"] in CARDS, "taken is a joker")
    play["hand_sizes"] = [hand.bit_count() for hand in hands]
    play["face_up"] = board_of([*pile, *tabled])
