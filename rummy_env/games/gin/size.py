"""The size of a hand of gin can be counted without playing it."""

from collections import Counter
from math import comb

from rummy_env.engine.rules import MAX_TURN_CAP
from rummy_env.engine.spec import TreeSize
from rummy_env.games.gin.rules import PLAYERS, GinRules, full_stock

_OFFERS = 2


def max_moves(rules: GinRules) -> int:
    """Count two moves a turn, after the first up-card has been passed twice."""
    return 2 * (rules.max_turns or MAX_TURN_CAP) + _OFFERS * rules.first_upcard_offer


def tree_size(rules: GinRules) -> TreeSize:
    """Count the tree, ignoring rules that end few hands, such as `repetition_draws`.

    Public histories are counted a turn at a time, by the stock's size and how many of each seat's
    cards are known. Each also counts as often as one seat could have come by its hidden cards: any
    of those that it held after a draw may be the one that it drew.
    """
    size, dealers = rules.hand_size, PLAYERS if rules.first_dealer == "random" else 1
    first = (full_stock(rules), 0, 0)
    nodes, own_pasts, other_pasts = (
        Counter({first: dealers * rules.ranks * rules.suits}) for _ in range(3)
    )
    total = TreeSize(0, 0, 0, 0)
    while nodes and total.turns < (rules.max_turns or MAX_TURN_CAP) and not total.is_past_counting:
        offers = _OFFERS * (rules.first_upcard_offer and not total.turns)
        before, (positions, states, pairs, turns) = (nodes, own_pasts, other_pasts), total
        nodes, own_pasts, other_pasts = Counter(), Counter(), Counter()
        for place in before[0]:
            (stock, known, other_known), (count, own, other) = place, (c[place] for c in before)
            hidden, face_down = size - known, stock + 2 * size - known - other_known
            is_open, takes = stock > rules.wall_size, turns - (full_stock(rules) - stock)
            take_ways = max(offers, 1) * (takes + 1 != rules.max_takes)
            for ways, cards, pasts in [
                (1 + offers, hidden, own),
                (take_ways, hidden, own),
                (is_open, hidden + 1, own * (hidden + 1)),
            ]:
                hands = ways * comb(face_down, cards)
                positions, states = positions + count * hands, states + pasts * hands
                pairs += count * hands * comb(face_down, size - other_known)
            for ways, stock_left, now_known, pasts in [
                (face_down, stock - 1, known, own * (hidden + 1)),
                (known, stock - 1, known - 1, own * (hidden + 1)),
                (take_ways * face_down * (hidden > 0), stock, known + 1, own),
                (take_ways * (known + rules.allow_discard_taken), stock, known, own),
            ]:
                if ways and is_open and (stock_left > rules.wall_size or rules.wall_knock):
                    after = (stock_left, other_known, now_known)
                    nodes[after] += ways * count
                    own_pasts[after] += ways * other
                    other_pasts[after] += ways * pasts
        total = TreeSize(positions, states, pairs, turns + 1)
    return total
