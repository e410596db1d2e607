"""These functions write and sort cards as people read them."""

import re
from collections.abc import Collection, Iterable

from rummy_env.cards import RANK_COUNT, RANKS

SUIT_SYMBOLS = {"c": "♣", "d": "♦", "h": "♥", "s": "♠"}
SUIT_NAMES = ("clubs", "diamonds", "hearts", "spades")
ORDERS = ("rank", "suit")

_RANK_WORDS = {"A": "ace", "J": "jack", "Q": "queen", "K": "king"}
_NUMBER_PLURALS = ("twos", "threes", "fours", "fives", "sixes", "sevens", "eights", "nines", "tens")
_ALTERNATING_COLOURS = "cdsh"
_CARD_NAME = re.compile(r"\b(?:[A2-9TJQK][cdhs]|Jk)\b")


def format_rank(rank: str) -> str:
    return "10" if rank == "T" else rank


def format_card(card: str) -> str:
    """Return a card as in "10♥". Text moves accept this form too."""
    return "Joker" if card == "Jk" else format_rank(card[0]) + SUIT_SYMBOLS[card[1]]


def format_cards(cards: Iterable[str]) -> str:
    return " ".join(map(format_card, cards))


def plural(count: int, noun: str) -> str:
    """Return a count with its noun, as in "1 card" and "2 cards"."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def plural_rank(rank: str) -> str:
    """Spell out a rank's plural, because "7s" is also the seven of spades."""
    if rank in _RANK_WORDS:
        return f"{_RANK_WORDS[rank]}s"
    return _NUMBER_PLURALS[int(format_rank(rank)) - 2]


def rank_with_article(rank: str) -> str:
    """Return a rank with its article, as in "a 7" and "an ace"."""
    return f"{'an' if rank in 'A8' else 'a'} {_RANK_WORDS.get(rank, format_rank(rank))}"


def format_cards_in(text: str) -> str:
    """Replace each card's name in the engine's text by its sign, such as "Th" by "10♥"."""
    return _CARD_NAME.sub(lambda found: format_card(found[0]), text)


def join_words(parts: Iterable[str], conjunction: str = "and") -> str:
    """Join parts as in "a, b and c", and leave out empty ones."""
    *first, last = [part for part in parts if part] or [""]
    return f"{', '.join(first)} {conjunction} {last}" if first else last


def sentence(words: str) -> str:
    return words and f"{words[0].upper()}{words[1:]}."


def by_rank(
    cards: Iterable[str], is_ace_high: bool = False, wilds: Collection[str] = ("Jk",)
) -> list[str]:
    """Sort cards from low to high, with the wild cards last."""

    def sort_key(card: str) -> tuple[bool, bool, int, str]:
        height = RANK_COUNT if is_ace_high and card[0] == "A" else RANKS.index(card[0])
        return card in wilds, card == "Jk", height, card

    return sorted(cards, key=sort_key)


def by_suit(cards: Iterable[str], wilds: Collection[str]) -> list[str]:
    """Sort cards by suit. They must be in order of rank already."""
    last = len(_ALTERNATING_COLOURS)
    return sorted(
        cards,
        key=lambda card: last if card in (*wilds, "Jk") else _ALTERNATING_COLOURS.index(card[1]),
    )
