"""A card is the number 16 * suit + rank, and a set of cards (a board) is an int64 of those bits."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

from rummy_env.errors import InvalidInput, shown
from rummy_env.jit import Array, kernel
from rummy_env.jit.intrinsics import count_bits, each_bit

RANKS = "A23456789TJQK"
SUITS = "cdhs"
RANK_COUNT, SUIT_COUNT, DECK_SIZE = 13, 4, 52
SUIT_BITS = 16
BOARD_BITS = SUIT_COUNT * SUIT_BITS
ACE, TEN, QUEEN, KING = 0, 9, 11, 12
HIGH_ACE = RANK_COUNT
"""A place in a run is a rank, except that the ace above the king has this one."""
SPADES = 3
MELD_SIZE, COURT_VALUE = 3, 10
NO_CARD = -1
JOKER = SUIT_BITS * SPADES + RANK_COUNT
"""The joker follows the king of spades, in planes and actions too."""

ONE_SUIT = (1 << RANK_COUNT) - 1
ACES = sum(1 << SUIT_BITS * suit for suit in range(SUIT_COUNT))
TWOS = ACES << 1
RED_ACES = 1 << SUIT_BITS * SUITS.index("d") | 1 << SUIT_BITS * SUITS.index("h")
DECK = ACES * ONE_SUIT
TENS_AND_COURTS = ACES * (ONE_SUIT >> TEN << TEN)

CARDS = tuple(SUIT_BITS * suit + rank for suit in range(SUIT_COUNT) for rank in range(RANK_COUNT))
"""The cards are in the order of planes and actions."""

NAMES = {card: RANKS[card % SUIT_BITS] + SUITS[card // SUIT_BITS] for card in CARDS}
NAMES[JOKER] = "Jk"
CARD_AT = tuple(NAMES)
INDEX = {card: index for index, card in enumerate(NAMES)}
_BY_NAME = {name.lower(): card for card, name in NAMES.items()} | {"joker": JOKER}
_SYMBOLS = str.maketrans("♣♦♥♠♧♢♡♤", SUITS * 2)
_VARIATION_SELECTORS = "\ufe0e\ufe0f"  # Phones add one after a suit symbol.


def plain_text(text: str) -> str:
    """Return typed or pasted text in lower case, with ordinary spaces and no invisible marks."""
    if not text.isascii():
        text = "".join(
            sign
            for sign in unicodedata.normalize("NFKC", text)
            if unicodedata.category(sign) != "Cf" and sign not in _VARIATION_SELECTORS
        )
    return text.lower()


def words_in(text: str) -> list[str]:
    """Split a move or a list of cards at spaces and commas. All such text is read through this."""
    return plain_text(text).replace(",", " ").split()


def parse_card(name: str, *, jokers: bool = False) -> int:
    text = "" if type(name) in (int, list, tuple) else str(name)  # A huge number has no text.
    card = _BY_NAME.get(" ".join(words_in(text)).translate(_SYMBOLS).replace("10", "t"))
    if card is None or (card == JOKER and not jokers):
        raise InvalidInput(
            f"unknown card {shown(name)}; write a rank ({' '.join(RANKS)}, or 10) "
            f"and a suit ({' '.join(SUITS)}), as in 7h{', or Jk' if jokers else ''}"
        )
    return card


def parse_cards(names: str | Iterable[str], *, jokers: bool = False) -> list[int]:
    if isinstance(names, str):
        names = words_in(names)
    if not isinstance(names, Iterable) or getattr(names, "ndim", 1) == 0:
        raise InvalidInput(f"cards are written as in '7h 8h 9h', not {shown(names)}")
    return [parse_card(name, jokers=jokers) for name in names]


def written(cards: Iterable[int]) -> str:
    return " ".join(NAMES[card] for card in cards)


def along_suit(card: int, steps: int) -> int:
    """Return the card that is `steps` ranks higher in the same suit, going round the ace."""
    suit, rank = divmod(card, SUIT_BITS)
    return SUIT_BITS * suit + (rank + steps) % RANK_COUNT


def board_of(cards: Iterable[int]) -> int:
    return sum(1 << card for card in set(cards))


def cards_in(board: int) -> list[int]:
    return [card for card in NAMES if int(board) >> card & 1]


def names_in(board: int) -> list[str]:
    bits = int(board)
    return [name for card, name in NAMES.items() if bits >> card & 1] if bits else []


@kernel
def bit(card: int) -> int:
    return 1 << card


@kernel
def bit_or_empty(card: int) -> int:
    return 0 if card == NO_CARD else bit(card)


@kernel
def holds(cards: int, card: int) -> bool:
    return cards >> card & 1 != 0


@kernel
def rank_of(card: int) -> int:
    return card & (SUIT_BITS - 1)


@kernel
def suit_of(card: int) -> int:
    return card >> 4


@kernel
def index_of(card: int) -> int:
    """Return a card's position in a plane or in a block of actions."""
    return card - (SUIT_BITS - RANK_COUNT) * suit_of(card)


@kernel
def card_at(index: int) -> int:
    return index + (SUIT_BITS - RANK_COUNT) * min(index // RANK_COUNT, SPADES)


@kernel
def allow_cards(mask: Array, first_action: int, cards: int) -> None:
    for card in each_bit(cards):
        mask[first_action + index_of(card)] = 1


@kernel
def in_suit(cards: int, suit: int) -> int:
    """Return the ranks held in one suit, as 13 bits."""
    return cards >> SUIT_BITS * suit & ONE_SUIT


@kernel
def ranks_in(cards: int) -> int:
    return in_suit(cards, 0) | in_suit(cards, 1) | in_suit(cards, 2) | in_suit(cards, 3)


@kernel
def beside(cards: int, distance: int) -> int:
    """Return the cards that lie `distance` ranks from one of `cards` in its suit. Aces are low."""
    return (cards << distance | cards >> distance) & DECK


@kernel
def neighbours(cards: int) -> int:
    """Return the cards that share a rank with one of `cards`, or are next to one in its suit."""
    return ACES * ranks_in(cards) | beside(cards, 1)


@kernel
def same_rank(card: int) -> int:
    """Return all four cards of a card's rank."""
    return ACES << rank_of(card)


@kernel
def count_same_rank(cards: int, card: int) -> int:
    """Count those of `cards`, other than `card`, that have its rank."""
    return count_bits(cards & same_rank(card) & ~bit(card))


def cards_less(cards: Iterable[str], others: Iterable[str]) -> list[str]:
    """Return `cards` with one copy taken away for each of `others`, where there is one."""
    return list((Counter(cards) - Counter(others)).elements())
