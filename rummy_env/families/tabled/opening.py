"""A search finds whether new melds from a hand can make up an opening's points."""

from rummy_env.cards import DECK, JOKER, NO_CARD, bit, holds, rank_of
from rummy_env.families.packs.bags import Bag, copies, only, without
from rummy_env.families.packs.melds import (
    SHORT_SPAN,
    cards_in_group,
    list_groups,
    meldable,
    new_groups,
    without_group,
)
from rummy_env.families.tabled.table import ACE_WORTH, worth_in_run, worth_in_set
from rummy_env.jit import Record, kernel, routine
from rummy_env.jit.intrinsics import each_bit, lowest_bit


@kernel
def max_worth(bag: Bag) -> int:
    """Return an upper bound on what melds of these cards are worth."""
    worth = ACE_WORTH * bag.jokers
    while bag.once:
        for card in each_bit(bag.once):
            worth += worth_in_set(rank_of(card))
        bag = without(bag, DECK, 0)
    return worth


@kernel
def worth_of(group: Record, size: int, rules: Record) -> int:
    """Return a meld's worth, with spare jokers as high as they go, or 0 if the run does not fit."""
    if not group.is_run:
        return size * worth_in_set(rank_of(group.card))
    low, worth = min(group.low, rules.highest + 1 - size), 0
    for place in range(low, low + size if low >= rules.lowest else low):
        worth += worth_in_run(place)
    return worth


@routine
def can_open(bag: Bag, rules: Record, points: int, spare: int, owed: int, pure: bool) -> bool:
    """Seek melds of at most `spare` cards, with `owed` and, if `pure`, a run with no joker."""
    if points <= 0 and owed == NO_CARD and not pure:
        return True
    groups, bag = new_groups(), only(bag, meldable(bag, rules))
    worth = max_worth(bag)
    while bag.once and min(worth, ACE_WORTH * spare) >= points:
        if owed != NO_CARD and not (bag.jokers if owed == JOKER else holds(bag.once, owed)):
            break
        card, groups.count = lowest_bit(bag.once), 0
        list_groups(bag, card, rules, SHORT_SPAN, groups)
        for index in range(groups.count):
            group = groups.all[index]
            max_wilds = min(bag.jokers, group.wilds + group.room, spare - group.count)
            for wilds in range(max_wilds, group.wilds - 1, -1):
                size = group.count + wilds
                gain, tabled = worth_of(group, size, rules), cards_in_group(group)
                tabled |= bit(JOKER) if wilds else 0
                if gain and can_open(
                    without_group(bag, group, wilds),
                    rules,
                    points - gain,
                    spare - size,
                    NO_CARD if owed != NO_CARD and holds(tabled, owed) else owed,
                    pure and not (group.is_run and wilds == 0),
                ):
                    return True
        worth -= copies(bag, bit(card)) * worth_in_set(rank_of(card))
        bag = only(bag, ~bit(card))
    return False
