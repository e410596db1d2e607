"""Cards as people read them."""

import re
from collections.abc import Iterable

SUIT_SIGNS = {"c": "♣", "d": "♦", "h": "♥", "s": "♠"}
SUIT_NAMES = ("clubs", "diamonds", "hearts", "spades")

_RANK_WORDS = {"A": "ace", "J": "jack", "Q": "queen", "K": "king"}
_NUMBER_PLURALS = ("twos", "threes", "fours", "fives", "sixes", "sevens", "eights", "nines", "tens")
_CARD_NAME = re.compile(r"\b(?:[A2-9TJQK][cdhs]|Jk)\b")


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
    """In words, because "7s" is also the seven of spades."""
    if rank in _RANK_WORDS:
        return f"{_RANK_WORDS[rank]}s"
    return _NUMBER_PLURALS[int(rank_sign(rank)) - 2]


def one_of_rank(rank: str) -> str:
    """As in "a 7" and "an ace"."""
    return f"{'an' if rank in 'A8' else 'a'} {_RANK_WORDS.get(rank, rank_sign(rank))}"


def with_signs(text: str) -> str:
    """The engine's words, with each card's name as its sign."""
    return _CARD_NAME.sub(lambda found: card_sign(found[0]), text)


def joined(parts: Iterable[str], word: str = "and") -> str:
    """As in "a, b and c". Empty parts are left out."""
    *first, last = [part for part in parts if part] or [""]
    return f"{', '.join(first)} {word} {last}" if first else last


def sentence(words: str) -> str:
    return words and f"{words[0].upper()}{words[1:]}."
