"""A turn can be finished if its duties can be met: an opening, and cards owed to the table.

A search over plays decides that. It tries only those that can help, and those in one order.
"""

from itertools import combinations

from rummy_env.cards import (
    DECK,
    JOKER,
    MELD_SIZE,
    NO_CARD,
    RANK_COUNT,
    SUIT_BITS,
    SUIT_COUNT,
    bit,
    holds,
    ranks_in,
    suit_of,
)
from rummy_env.families.packs.bags import Bag
from rummy_env.families.packs.melds import PAST_THE_ACE, Swap, card_in
from rummy_env.families.tabled import turns
from rummy_env.families.tabled.opening import can_open, max_worth
from rummy_env.families.tabled.plays import (
    LIST_MELDS,
    Shapes,
    list_layoffs,
    list_plays,
    meld_lister,
    new_plays,
)
from rummy_env.families.tabled.table import (
    TABLE,
    PlayKind,
    hand_after,
    lacks_pure_run,
    make_play,
    owes_cards,
    pays_what_is_owed,
    place_at,
    spot_of,
)
from rummy_env.jit import Record, kernel, routine
from rummy_env.jit.intrinsics import copy_record, local_record

SHAPES = Shapes(
    run_size=MELD_SIZE,
    run_starts=RANK_COUNT,
    runs=tuple(sorted(range(2**MELD_SIZE - 1), key=int.bit_count)),
    sets=tuple(
        sum(1 << SUIT_BITS * suit for suit in suits)
        for count in range(MELD_SIZE, 0, -1)
        for suits in combinations(range(SUIT_COUNT), count)
    ),
)

_new_table = local_record(TABLE)
_add_melds = meld_lister(SHAPES)

# Swaps come first, by meld. After them, a search may keep to one end of one run.
_SWAPS_DONE = 100
_EVERY_SUIT = -1


@kernel
def _list_melds(table: Record, bag: Bag, cards: int, plays: Record) -> None:
    _add_melds(table, bag, cards, ranks_in(cards), _EVERY_SUIT, plays)


@kernel
def _leads_to_owed_card(table: Record, bag: Bag, play: Record) -> bool:
    """Return whether a lay-off starts a chain that the hand can carry on to the owed card."""
    meld, rules, missing = table.melds[play.meld], table.rules, 0
    if not meld.is_run or meld.suit != suit_of(table.owed):
        return False
    if table.owed_in_new and play.meld < table.first_new:
        return False
    place = place_at(meld, play.kind)
    for _ in range(min(rules.longest - meld.size, table.spare)):
        if rules.highest != PAST_THE_ACE and not rules.lowest <= place <= rules.highest:
            break
        card = card_in(meld.suit, place)
        if card == table.owed:
            return missing <= bag.jokers
        missing += not holds(bag.once, card)
        place += 1 if play.kind == PlayKind.HIGH else -1
    return False


@kernel
def _next_stage(table: Record, bag: Bag, play: Record, stage: int) -> int:
    """Return the search's stage after a play, or -1 if the play need not be tried."""
    if pays_what_is_owed(table, play):
        return _SWAPS_DONE if play.kind < PlayKind.SWAP_IN_SET else min(stage, _SWAPS_DONE)
    if play.kind >= PlayKind.SWAP_IN_SET:
        return play.meld if play.meld >= stage else -1
    if table.owed == NO_CARD or table.owed == JOKER:
        return _SWAPS_DONE if play.wilds and not table.owed_in_new else -1
    if play.meld == table.count:  # A first meld earns the right to lay off.
        return -1 if table.may_lay_off or table.owed_in_new else _SWAPS_DONE
    chain = _SWAPS_DONE + 1 + spot_of(play)
    is_in_order = stage <= _SWAPS_DONE or stage == chain
    return chain if is_in_order and _leads_to_owed_card(table, bag, play) else -1


@routine
def _can_pay(table: Record, bag: Bag, stage: int) -> bool:
    """Return whether a seat that is not opening can put the cards that it owes on the table."""
    if not owes_cards(table):
        return True
    is_natural = table.owed != NO_CARD and table.owed != JOKER
    may_be_free = is_natural and table.keeps_jokers and table.rules.swap == Swap.RELEASE
    if table.spare < table.jokers_owed + (table.owed != NO_CARD and not may_be_free):
        return False
    plays, after = new_plays(), _new_table()
    list_plays(table, bag, bit(table.owed) if is_natural and table.may_lay_off else DECK, plays)
    for index in range(0 if table.jokers_owed else plays.count):
        play = plays.all[index]
        if play.kind < PlayKind.SWAP_IN_SET and pays_what_is_owed(table, play):
            return True
    for index in range(plays.count):
        play = plays.all[index]
        following = _next_stage(table, bag, play, stage)
        if following >= 0:
            copy_record(after, table)
            make_play(after, play)
            if _can_pay(after, hand_after(bag, play, table.rules), following):
                return True
    return False


@routine
def _can_finish(table: Record, bag: Bag, first_spot: int, first_action: int) -> bool:
    """Search on, trying an opening's lay-offs from `first_spot` and melds from `first_action`."""
    if not table.is_opening:
        return _can_pay(table, bag, 0)
    if can_open(bag, table.rules, table.points_due, table.spare, table.owed, lacks_pure_run(table)):
        return True
    # A card that need not be in the opening may yet be tabled after it, by what that leaves.
    may_follow = table.owed != NO_CARD and not table.owed_in_new
    if (table.count == table.first_new and not may_follow) or max_worth(bag) < table.points_due:
        return False
    plays, after = new_plays(), _new_table()
    plays.count = 0
    if may_follow:
        copy_record(after, table)
        after.owed = NO_CARD
        if not _can_finish(after, bag, first_spot, first_action):
            return False
        after.owed, after.is_opening, after.keeps_jokers = table.owed, False, True
        if not _can_pay(after, bag, 0):
            return False
        _list_melds(table, bag, DECK, plays)
    list_layoffs(table, bag, plays)
    for index in range(plays.count):
        play = plays.all[index]
        is_new = play.meld == table.count
        if play.action >= first_action if is_new else spot_of(play) >= first_spot:
            copy_record(after, table)
            make_play(after, play)
            rest = hand_after(bag, play, table.rules)
            if _can_finish(after, rest, spot_of(play), play.action if is_new else first_action):
                return True
    return False


@kernel
def can_finish(table: Record, bag: Bag) -> bool:
    return _can_finish(table, bag, 0, 0)


LIST_MELDS.register(TABLE, _list_melds)
turns.register_duties(TABLE, can_finish)
