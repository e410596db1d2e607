"""Cards as people read them."""

from collections.abc import Iterable

SUIT_SIGNS = {"c": "♣", "d": "♦", "h": "♥", "s": "♠"}


def rank_sign(rank: str) -> str:
    return "10" if rank == "T" else rank


def card_sign(card: str) -> str:
    """As in "10♥". Text moves read these too."""
    return "Joker" if card == "Jk" else rank_sign(card[0]) + SUIT_SIGNS[card[1]]


def card_signs(cards: Iterable[str]) -> str:
    return " ".join(map(card_sign, cards))


def counted(count: int, noun: str) -> str:
    """As in "1 card" and "2 cards"."""
    return f"{count} {noun}{'s' * (count != 1)}"


def plural_rank(rank: str) -> str:
    """As in "7s" and "queens"."""
    return {"A": "aces", "J": "jacks", "Q": "queens", "K": "kings"}.get(rank, rank_sign(rank) + "s")
