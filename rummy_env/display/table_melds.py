"""Melds on the table, and the words for them and for what happens to them."""

from collections.abc import Sequence
from typing import NamedTuple

from rummy_env.cards import cards_less
from rummy_env.display.words import card_sign, card_signs, one_of_rank, plural_rank

_LONGEST_SPELT_OUT = 4
_ORDINAL_ENDINGS = {1: "st", 2: "nd", 3: "rd"}


class TableMeld(NamedTuple):
    owner: int
    cards: list[str]
    stands_for: list[str]
    """For each card, the card or rank that it stands for if it is wild, or else ""."""
    note: str = ""
    """A word or two, such as "natural canasta"."""

    @property
    def faces(self) -> list[str]:
        """The cards, with each wild one as what it stands for."""
        return [meant or card for card, meant in zip(self.cards, self.stands_for, strict=True)]

    @property
    def is_set(self) -> bool:
        return len({face[0] for face in self.faces}) == 1

    @property
    def name(self) -> str:
        """As in "the sevens", "4♠ 5♠ 6♠" and "the run 4♠ to 9♠"."""
        faces = self.faces
        if self.is_set:
            return f"the {plural_rank(faces[0][0])}"
        if len(faces) <= _LONGEST_SPELT_OUT:
            return card_signs(self.cards)
        return f"the run {card_sign(faces[0])} to {card_sign(faces[-1])}"

    def cards_beyond(self, other: "TableMeld") -> list[str]:
        """Those that `other` lacks."""
        return cards_less(self.cards, other.cards)


def twin_tags(melds: Sequence[TableMeld]) -> list[str]:
    """For each meld: as in "2nd", if another has its name too; or else empty."""
    names, tags = [meld.name for meld in melds], []
    for number, name in enumerate(names):
        place = names[:number].count(name) + 1
        tags.append(f"{place}{_ORDINAL_ENDINGS.get(place, 'th')}" if names.count(name) > 1 else "")
    return tags


def joker_note(stands_for: Sequence[str]) -> str:
    """To follow some cards, as in " (Joker as 6♥)" and " (Jokers as queens)"."""
    meanings = [meant for meant in stands_for if meant]
    if not meanings:
        return ""
    is_one, first = len(meanings) == 1, meanings[0]
    if len(first) > 1:
        words = card_signs(meanings)
    else:
        words = one_of_rank(first) if is_one else plural_rank(first)
    return f" ({'Joker' if is_one else 'Jokers'} as {words})"


class Growth(NamedTuple):
    """Cards that went onto one meld, in one step or in several."""

    number: int
    before: TableMeld | None
    """None for a new meld."""
    after: TableMeld
    form: str
    """The words for adding to a meld, as in "laid off {} on {}"."""

    def __str__(self) -> str:
        before, after = self.before, self.after
        if before is None:
            words = f"melded {card_signs(after.cards)}"
        else:
            words = self.form.format(card_signs(after.cards_beyond(before)), before.name)
        is_news = after.note and not (before and before.note)
        return f"{words} for a {after.note}" if is_news else words


Deed = str | Growth
"""One thing that a mover did, with no subject."""
