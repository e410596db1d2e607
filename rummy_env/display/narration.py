"""These functions follow a hand move by move, to tell what a single View does not keep."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import groupby

from rummy_env.core.view import View
from rummy_env.display.guide import guide_for
from rummy_env.display.table_melds import CardOwners, MeldPhrase, Phrase, TableMeld
from rummy_env.display.words import join_words


def narrate(steps: Iterable[tuple[View, int, View]]) -> list[tuple[int, str]]:
    """Return (mover, what it did) for each run of moves by one seat. Each step is one observer's
    (view before, action, view after).

    A run with nothing worth telling, such as a pass on a call, is left out.
    """
    sentences = []
    for (seat, _), run in groupby(steps, lambda step: (step[0].to_move, step[0].hands_played)):
        phrases: list[Phrase] = []
        for view, action, after in run:
            for phrase in guide_for(view).phrases(action, after):
                _append_or_merge(phrases, phrase)
        if phrases:
            sentences.append((seat, join_words(map(str, phrases))))
    return sentences


def _append_or_merge(phrases: list[Phrase], phrase: Phrase) -> None:
    """Merge the steps that build one meld, unless something other than melding came between."""
    for index, earlier in reversed(list(enumerate(phrases))):
        if not isinstance(phrase, MeldPhrase) or not isinstance(earlier, MeldPhrase):
            break
        if earlier.number == phrase.number:
            phrases[index] = earlier._replace(after=phrase.after)
            return
    phrases.append(phrase)


def card_owners_after(card_owners: CardOwners, before: View, after: View) -> CardOwners:
    """Update who laid each card after one action, in games where that affects the score. A card
    that is swapped for a joker counts for whoever laid the joker."""
    guide = guide_for(before)
    if not guide.scores_lay_offs:
        return ()
    old_melds, owners = guide.table_melds(), []
    for number, meld in enumerate(guide_for(after).table_melds()):
        if number >= len(old_melds):
            owners.append([meld.owner] * len(meld.cards))
            continue
        old = old_melds[number]
        seats = card_owners[number] if card_owners else [old.owner] * len(old.cards)
        laid = defaultdict[tuple[str, str], list[int]](list)
        for card, seat in zip(_cards_of(old), seats, strict=True):
            laid[card].append(seat)
        gone = list(Counter(_cards_of(old)) - Counter(_cards_of(meld)))
        new_owner = laid[gone[0]].pop(0) if gone else before.to_move
        owners.append([laid[card].pop(0) if laid[card] else new_owner for card in _cards_of(meld)])
    return owners


def _cards_of(meld: TableMeld) -> list[tuple[str, str]]:
    """Pair each card with what it stands for, which tells a run's jokers apart. A set's jokers
    leave in the order in which they came."""
    return list(zip(meld.cards, meld.faces, strict=True))
