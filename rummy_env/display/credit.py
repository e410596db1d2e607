"""Who put each card on the table, which a View does not keep, for games in which that scores."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from rummy_env.core.view import View
from rummy_env.display.guide import guide_for
from rummy_env.display.table_melds import TableMeld

Credits = Sequence[Sequence[int]]
"""For each meld, a seat for each card. Empty where nothing is known beyond the melds' owners."""


def credits_after(credits: Credits, before: View, after: View) -> Credits:
    """Across one action. A card that is swapped for a joker counts for whoever laid the joker."""
    guide = guide_for(before)
    if not guide.scores_lay_offs:
        return ()
    old_melds, found = guide.table_melds(), []
    for number, meld in enumerate(guide_for(after).table_melds()):
        if number >= len(old_melds):
            found.append([meld.owner] * len(meld.cards))
            continue
        old = old_melds[number]
        seats = credits[number] if credits else [old.owner] * len(old.cards)
        laid = defaultdict[tuple[str, str], list[int]](list)
        for card, seat in zip(_cards_of(old), seats, strict=True):
            laid[card].append(seat)
        gone = list(Counter(_cards_of(old)) - Counter(_cards_of(meld)))
        newcomer = laid[gone[0]].pop(0) if gone else before.to_move
        found.append([laid[card].pop(0) if laid[card] else newcomer for card in _cards_of(meld)])
    return found


def _cards_of(meld: TableMeld) -> list[tuple[str, str]]:
    """Each with what it stands for, which tells a run's jokers apart. A set's go oldest first."""
    return list(zip(meld.cards, meld.faces, strict=True))
