"""The observation `any_table` pools any number of seats into the same few slots."""

import dataclasses
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rummy_env.engine.any_table import MIN_PLAYERS, POOL, Pooling
from rummy_env.engine.encoding import Block
from rummy_env.jit import Array

_ME, _NEXT, _AFTER_NEXT = range(3)


class PooledBlock(NamedTuple):
    block: Block
    """The block is observed in this shape."""
    sources: list[int]
    """Each of its planes or numbers lies at this offset in the scratch space."""
    origins: list[int]


class SeatPooler:
    """A pooler finds each number's offset in the scratch space, and adds room for pooled ones.

    A plane of zeros lies at `blank`. `size` is the space needed so far.
    """

    def __init__(self, players: int, max_players: int, cards: int, blank: int) -> None:
        self._players, self._cards, self._blank = players, cards, blank
        self._is_always_a_pair = max_players == MIN_PLAYERS
        self._pools: list[tuple[int, ...]] = []
        self.size = blank + cards

    @property
    def pools(self) -> Array:
        return np.array(self._pools, POOL)

    def pool(self, block: Block, start: int, is_per_seat: bool) -> PooledBlock:
        unit = self._cards if block.per_card else 1
        sources = own = [start + unit * index for index in range(block.count)]
        if is_per_seat and not self._is_always_a_pair:
            each = block.count // self._players
            slots = [[*self._slots(first, unit * each, block.per_card)] for first in own[:each]]
            sources = np.transpose(slots).ravel().tolist()
        origins = [
            own.index(source) if source in own and sources.index(source) == index else -1
            for index, source in enumerate(sources)
        ]
        return PooledBlock(dataclasses.replace(block, count=len(sources)), sources, origins)

    def _slots(self, first: int, stride: int, is_plane: bool) -> Iterator[int]:
        """Yield offsets for the viewer, the next seat, those between (pooled) and the previous
        seat. A number also gets the minimum and the maximum over all the other seats."""
        length, others = self._cards if is_plane else 1, self._players - 1

        def pooled(seat: int, seats: int, pooling: Pooling) -> int:
            if seats <= 1:
                return first + seat * stride if seats == 1 else self._blank
            target, start = self.size, first + seat * stride
            self.size += 2 if pooling == Pooling.EXTREMES else length
            last = start + (seats - 1) * stride
            self._pools += [
                (target + n, start + n, last + n, stride, seats, pooling) for n in range(length)
            ]
            return target

        yield from (first + _ME * stride, first + _NEXT * stride)
        yield pooled(_AFTER_NEXT, others - 2, Pooling.MAX if is_plane else Pooling.MEAN)
        yield first + others * stride
        if not is_plane:
            minimum = pooled(_NEXT, others, Pooling.EXTREMES)
            yield from (minimum, minimum + 1 if others > 1 else minimum)
