"""Who put each card on the table, which a View does not keep, for games in which that scores."""

from collections.abc import Sequence

from rummy_env.core.view import View
from rummy_env.display.guide import guide_for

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
        # Taken from the end, so that of two jokers in a set the first laid goes first.
        left = list(zip(zip(old.cards, old.faces, strict=True), seats, strict=True))
        kept: list[int | None] = []
        for card in reversed(list(zip(meld.cards, meld.faces, strict=True))):
            same = [at for at, (other, _) in enumerate(left) if other == card]
            kept.insert(0, left.pop(same[-1])[1] if same else None)
        newcomer = left[0][1] if left else before.to_move
        found.append([newcomer if seat is None else seat for seat in kept])
    return found
