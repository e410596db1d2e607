"""Cards are strings here, and melds are found by brute force."""

from functools import cache, lru_cache
from itertools import combinations

RANKS = "A23456789TJQK"
SUITS = "cdhs"
DECK = [rank + suit for suit in SUITS for rank in RANKS]
# A run's ranks are a stretch of one of these lines.
RUN_LINES = {"low": RANKS, "high_low": RANKS + "A", "wrap": RANKS + RANKS}
_VALUES = {rank: min(number, 10) for number, rank in enumerate(RANKS, start=1)}


def pack_of(rules):
    ranks, suits = RANKS[: rules.get("ranks")], SUITS[: rules.get("suits")]
    return [rank + suit for suit in suits for rank in ranks]


def value(cards, ace_value=1):
    return sum([ace_value if card[0] == "A" else _VALUES[card[0]] for card in cards])


def is_set(cards):
    return len(cards) >= 3 and len({c[0] for c in cards}) == 1


def is_run(cards, ace_mode="low"):
    if len(cards) < 3 or len({c[1] for c in cards}) != 1:
        return False
    line, ranks, n = RUN_LINES[ace_mode], {c[0] for c in cards}, len(cards)
    return any(set(line[i : i + n]) == ranks for i in range(len(line) - n + 1))


def is_meld(cards, ace_mode="low"):
    return is_set(cards) or is_run(cards, ace_mode)


@cache
def every_meld(ace_mode="low"):
    groups = [[r + s for s in SUITS] for r in RANKS] + [[r + s for r in RANKS] for s in SUITS]
    return [
        frozenset(cards)
        for group in groups
        for size in range(3, len(group) + 1)
        for cards in combinations(group, size)
        if is_meld(cards, ace_mode)
    ]


def melds_in(cards, ace_mode="low"):
    cards = frozenset(cards)
    return [meld for meld in every_meld(ace_mode) if meld <= cards]


def arrangements(cards, ace_mode="low"):
    """Return every way to form disjoint melds, as (melds, cards left over)."""
    found = [((), frozenset(cards))]
    for meld in melds_in(cards, ace_mode):
        found += [((*melds, meld), rest - meld) for melds, rest in found if meld <= rest]
    return found


def deadwood(cards, ace_mode="low", ace_value=1):
    return _deadwood(frozenset(cards), ace_mode, ace_value)


@lru_cache(100_000)
def _deadwood(cards, ace_mode, ace_value):
    return min(value(rest, ace_value) for _, rest in arrangements(cards, ace_mode))
