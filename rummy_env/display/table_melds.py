"""These classes describe the melds on the table, and what happens to them."""

from collections.abc import Sequence
from typing import NamedTuple

from rummy_env.cards import cards_less
from rummy_env.display.words import format_card, format_cards, plural_rank, rank_with_article

_MAX_CARDS_LISTED = 4
_ORDINAL_ENDINGS = {1: "st", 2: "nd", 3: "rd"}

CardOwners = Sequence[Sequence[int]]
"""This has the seat that laid each card of each meld. It is empty if only the melds' owners are
known."""


class TableMeld(NamedTuple):
    owner: int
    cards: list[str]
    stands_for: list[str]
    """This has the card or rank that each wild card stands for, and "" for the others."""
    note: str = ""
    """This is a word or two, such as "natural canasta"."""

    @property
    def faces(self) -> list[str]:
        """Return the cards, with each wild one as what it stands for."""
        return [meant or card for card, meant in zip(self.cards, self.stands_for, strict=True)]

    @property
    def is_set(self) -> bool:
        return len({face[0] for face in self.faces}) == 1

    @property
    def name(self) -> str:
        """Return a name such as "the sevens", "4♠ 5♠ 6♠" or "the run 4♠ to 9♠"."""
        faces = self.faces
        if self.is_set:
            return f"the {plural_rank(faces[0][0])}"
        if len(faces) <= _MAX_CARDS_LISTED:
            return format_cards(self.cards)
        return f"the run {format_card(faces[0])} to {format_card(faces[-1])}"

    def cards_beyond(self, other: "TableMeld") -> list[str]:
        """Return the cards that `other` lacks."""
        return cards_less(self.cards, other.cards)


def duplicate_tags(melds: Sequence[TableMeld]) -> list[str]:
    """Return a tag such as "2nd" for each meld that shares its name, and "" for the others."""
    names, tags = [meld.name for meld in melds], []
    for number, name in enumerate(names):
        place = names[:number].count(name) + 1
        tags.append(f"{place}{_ORDINAL_ENDINGS.get(place, 'th')}" if names.count(name) > 1 else "")
    return tags


def joker_note(stands_for: Sequence[str]) -> str:
    """Return a note to follow some cards, such as " (Joker as 6♥)" or " (Jokers as queens)"."""
    meanings = [meant for meant in stands_for if meant]
    if not meanings:
        return ""
    is_one, first = len(meanings) == 1, meanings[0]
    if len(first) > 1:
        words = format_cards(meanings)
    else:
        words = rank_with_article(first) if is_one else plural_rank(first)
    return f" ({'Joker' if is_one else 'Jokers'} as {words})"


class MeldPhrase(NamedTuple):
    """This phrase says that cards went onto one meld, in one step or in several."""

    number: int
    before: TableMeld | None
    """This is None for a new meld."""
    after: TableMeld
    form: str
    """This is the template for adding to a meld, as in "laid off {} on {}"."""

    def __str__(self) -> str:
        before, after = self.before, self.after
        if before is None:
            words = f"melded {format_cards(after.cards)}"
        else:
            words = self.form.format(format_cards(after.cards_beyond(before)), before.name)
        has_new_note = after.note and not (before and before.note)
        return f"{words} for a {after.note}" if has_new_note else words


Phrase = str | MeldPhrase
"""A phrase is one thing that a mover did, with no subject."""
