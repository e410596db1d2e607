"""The orders in which a person may hold loose cards."""

from collections.abc import Collection, Iterable

from rummy_env.cards import RANK_COUNT, RANKS

ORDERS = ("rank", "suit")
_COLOURS_APART = "cdsh"


def by_rank(
    cards: Iterable[str], is_ace_high: bool = False, wilds: Collection[str] = ("Jk",)
) -> list[str]:
    """From low to high, with the wild cards last."""

    def place(card: str) -> tuple[bool, bool, int, str]:
        height = RANK_COUNT if is_ace_high and card[0] == "A" else RANKS.index(card[0])
        return card in wilds, card == "Jk", height, card

    return sorted(cards, key=place)


def by_suit(cards: Iterable[str], wilds: Collection[str]) -> list[str]:
    """For cards that are in order of rank."""
    last = len(_COLOURS_APART)
    return sorted(
        cards, key=lambda card: last if card in (*wilds, "Jk") else _COLOURS_APART.index(card[1])
    )
