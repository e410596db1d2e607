"""The order in which a person would hold loose cards."""

from collections.abc import Collection, Iterable
from itertools import combinations, groupby

from rummy_env.games._cards import RANK_COUNT, RANKS


def _height(card: str, is_ace_high: bool = False) -> int:
    return RANK_COUNT if is_ace_high and card[0] == "A" else RANKS.index(card[0])


def _bonds(cards: list[str], aces_follow_kings: bool) -> list[tuple[int, int]]:
    """Pairs of indices into cards sorted by rank: neighbours in a suit, cards of a rank, and then
    those with a gap of one."""
    places: dict[tuple[str, int], list[int]] = {}
    for index, card in enumerate(cards):
        for height in sorted({_height(card), _height(card, aces_follow_kings)}):
            places.setdefault((card[1], height), []).append(index)

    def apart(distance: int) -> list[tuple[int, int]]:
        return [
            (low, high)
            for (suit, height), lows in places.items()
            for low in lows
            for high in places.get((suit, height + distance), ())
        ]

    ranks = groupby(range(len(cards)), key=lambda index: cards[index][0])
    return [*apart(1), *(pair for _, rank in ranks for pair in combinations(rank, 2)), *apart(2)]


def near_melds_together(
    cards: Iterable[str], aces_follow_kings: bool = False, wilds: Collection[str] = ("Jk",)
) -> list[str]:
    """From low to high, but with cards that might meld side by side, and the wild cards last."""
    cards = sorted(cards)
    plain = sorted((card for card in cards if card not in wilds), key=_height)
    chain_of = [[index] for index in range(len(plain))]
    for low, high in _bonds(plain, aces_follow_kings):
        left, right = chain_of[low], chain_of[high]
        if left is not right and low in (left[0], left[-1]) and high in (right[0], right[-1]):
            chain = (left if left[-1] == low else left[::-1]) + (
                right if right[0] == high else right[::-1]
            )
            for index in chain:
                chain_of[index] = chain
    rows = []
    for index, chain in enumerate(chain_of):
        if index == chain[0]:
            row = [plain[at] for at in chain]
            is_ace_high = aces_follow_kings and any(card[0] in "QK" for card in row)
            heights = [_height(card, is_ace_high) for card in row]
            rows.append((min(heights), row if heights[0] <= heights[-1] else row[::-1]))
    wild = sorted((card for card in cards if card in wilds), key=lambda card: card == "Jk")
    return [card for _, row in sorted(rows) for card in row] + wild
