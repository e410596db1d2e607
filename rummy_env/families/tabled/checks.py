"""These functions check a State that comes from a file, and a move that a Follower is told."""

from collections.abc import Callable

from rummy_env.cards import CARDS, JOKER, KING, MELD_SIZE, NO_CARD, SUIT_COUNT
from rummy_env.core.view import View
from rummy_env.engine.checks import expect, is_playing, require, within
from rummy_env.families.packs.checks import complete_cards
from rummy_env.families.packs.melds import PAST_THE_ACE
from rummy_env.families.packs.view import parse_cards
from rummy_env.families.tabled.plays import CHOOSE, JOKER_ON_SET, ON_SET
from rummy_env.families.tabled.text import melds_on
from rummy_env.families.tabled.turns import CHOICE, PLAY
from rummy_env.families.tabled.voids import MAX_VOIDS
from rummy_env.jit import Record


def has_drawn(play: Record) -> bool:
    return play["phase"] in (PLAY, CHOICE)


def check_melds(table: Record) -> list[int]:
    """Check the table's melds, and return their cards, with a joker for each wild."""
    rules = table["rules"]
    within("the count of melds", table["count"], 0, len(table["melds"]))
    within("first_new", table["first_new"], 0, table["count"])
    for meld in table["melds"][: table["count"]]:
        size, wild_places = int(meld["size"]), int(meld["wild_places"])
        within("a meld's suit", meld["suit"], 0, SUIT_COUNT - 1)
        within("a meld's low", meld["low"], rules["lowest"] * meld["is_run"], KING)
        within("a meld's wilds", meld["wilds"], 0, rules["most_wilds"])
        require(size >= MELD_SIZE, f"a meld has {MELD_SIZE} cards or more")
        if meld["is_run"]:
            room = size if rules["highest"] == PAST_THE_ACE else rules["highest"] + 1 - meld["low"]
            require(size <= min(room, rules["longest"]), "a run is too long")
            within("wild_places", wild_places, 0, 2**size - 1)
            expect(meld, wilds=wild_places.bit_count(), suits=0)
        else:
            expect(meld, size=meld["suits"].sum() + meld["wilds"], wild_places=0)
            is_plain = size <= SUIT_COUNT and meld["suits"].max() <= 1
            require(is_plain or rules["repeats"], "a set repeats a suit")
    return [card for meld in melds_on(table) for card in parse_cards(meld.cards)]


def complete_table(state: Record, cards_kept: int) -> None:
    """Check the table and the turn's duties. `cards_kept` must stay in hand, to be discarded."""
    public, play = state["public"], state["public"]["play"]
    table, mover = play["table"], play["to_move"]
    complete_cards(state, not has_drawn(play), check_melds(table))
    held = play["hand_sizes"].sum() - has_drawn(play)
    is_roomy = table["count"] + held // MELD_SIZE <= len(table["melds"])
    require(is_roomy, "it has more melds than these hands could have made")
    require(
        table["owed"] != NO_CARD or not table["owed_in_new"], "owed_in_new, but nothing is owed"
    )
    if not table["is_opening"]:
        expect(table, points_due=0, sets_due=0, runs_due=0)
    _check_choice(play)
    if has_drawn(play) and is_playing(public):
        hand = state["hands"][mover]["of"]
        expect(table, seat=mover, spare=play["hand_sizes"][mover] - cards_kept)
        expect(table["melds"][table["first_new"] : table["count"]], owner=mover)
        require(table["owed"] == NO_CARD or hand[table["owed"]], "the owed card is not in hand")
        within("jokers_owed", table["jokers_owed"], 0, hand[JOKER])
    else:
        expect(table, owed=NO_CARD, jokers_owed=0)


def _check_choice(play: Record) -> None:
    pending = int(play["pending"])
    if play["phase"] != CHOICE:
        expect(play, pending=0)
        return
    require(ON_SET <= pending < CHOOSE, "pending must be a lay-off")
    card = JOKER if pending >= JOKER_ON_SET else CARDS[(pending - ON_SET) % len(CARDS)]
    require(play["known"][play["to_move"]]["of"][card], "the pending card is not known to be held")


def check_opening(public: Record) -> None:
    """Check that, in a kalooki, a seat is opening until it has opened."""
    play = public["play"]
    if has_drawn(play) and is_playing(public):
        expect(play["table"], is_opening=not play["opened"][play["to_move"]], may_lay_off=True)


def check_deals(public: Record, deals: int | None) -> None:
    """Check the count of deals. A match scores `deals` of them, if that is set."""
    match = public["match"]
    within("voids", match["voids"], 0, MAX_VOIDS)
    within("deals_scored", match["deals_scored"], 0, match["hands_played"])
    if deals:
        within("deals_scored", match["deals_scored"], 0, deals - is_playing(public))


def might_play(view: View, action: int, richest: Callable[[], View]) -> bool:
    """Try the action with every possible card, since a further card never takes a play away."""
    return action in richest().legal_actions()
