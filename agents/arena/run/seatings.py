"""The ways in which agents are seated at one table."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence

from rummy_env import InvalidInput

Seating = tuple[int, ...]
"""The player in each seat."""

MAX_SEATINGS = 120

_SHUFFLES: dict[int, list[Seating]] = {
    6: [(1, 2, 3, 4, 0, 5), (5, 4, 2, 3, 1, 0)],
    7: [(1, 2, 3, 4, 5, 6, 0), (0, 3, 6, 2, 5, 1, 4)],
    8: [(1, 0, 3, 2, 5, 4, 7, 6), (0, 2, 4, 6, 3, 1, 7, 5)],
}
"""By the number of seats. They generate the doubly transitive groups PSL(2, 5), AGL(1, 7) and
AGL(1, 8), of 60, 42 and 56 orders, in which any two agents take any two seats equally often."""


def seatings_of(players: Sequence[int]) -> list[Seating]:
    """Every seating, or else a balanced part of them. A player may have several seats."""
    seats, copies = len(players), Counter(players).values()
    if seats > max(_SHUFFLES):
        raise InvalidInput(f"a table seats at most {max(_SHUFFLES)} agents, not {seats}")
    if math.factorial(seats) // math.prod(map(math.factorial, copies)) <= MAX_SEATINGS:
        return sorted(set(itertools.permutations(players)))
    orders = [tuple(range(seats))]
    for order in orders:  # It grows until the shuffles give nothing new.
        for shuffle in _SHUFFLES[seats]:
            if (shuffled := tuple(order[seat] for seat in shuffle)) not in orders:
                orders.append(shuffled)
    return sorted(tuple(players[place] for place in order) for order in orders)
