"""Where each block lies in each kind of observation."""

import functools
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from rummy_env.core.spec import GameSpec
from rummy_env.engine.card_rows import NAMING_COLUMNS, RowPlan
from rummy_env.engine.encoding import Block, match_blocks, offsets_dtype
from rummy_env.engine.rules import Rules
from rummy_env.jit import Array

OBSERVATIONS = ("features", "planes", "cards", "none")


class CardRows(NamedTuple):
    """The rows with which the `cards` observation begins."""

    shape: tuple[int, int]
    columns: Mapping[str, slice]
    plan: RowPlan


class Layout(NamedTuple):
    blocks: tuple[Block, ...]
    slices: Mapping[str, slice]
    size: int
    offsets: Array
    with_features: bool
    rows: CardRows | None = None

    def orders(self) -> tuple[Array, bool, RowPlan | None]:
        """What `drivers.encode` needs, with a draft that no other thread writes to."""
        if self.rows is None:
            return self.offsets, self.with_features, None
        draft, *rest = self.rows.plan
        return self.offsets, self.with_features, RowPlan(np.empty_like(draft), *rest)  # type: ignore[arg-type]


def _slices(blocks: Sequence[Block], plane_size: int) -> tuple[Mapping[str, slice], int]:
    slices, size = {}, 0
    for block in blocks:
        length = block.count * (plane_size if block.per_card else 1)
        slices[block.name] = slice(size, size + length)
        size += length
    return MappingProxyType(slices), size


@functools.lru_cache(maxsize=256)
def layout_for(spec: GameSpec, rules: Rules, observation: str, sees_match: bool = True) -> Layout:
    """Unless it `sees_match`, the blocks about the match come last. `cards` then has none."""
    facts = spec.plane_blocks(rules.players) + match_blocks(rules.players, len(spec.end_reasons))
    facts, features = (
        sorted(part, key=lambda b: not b.per_card) for part in (facts, spec.feature_blocks)
    )
    cards, with_features = len(spec.cards), observation in ("features", "cards")
    written = [] if observation == "none" else facts + features * with_features
    if observation == "cards":
        written.sort(key=lambda b: not b.per_card)
    written.sort(key=lambda b: b.about_match and not sees_match)
    slices, size = _slices(written, cards)
    offsets = np.zeros(1, offsets_dtype(facts + features, cards))
    offsets["end_of_planes"] = cards * sum(b.count for b in facts if b.per_card)
    for name, part in slices.items():
        offsets[name] = part.start
    if observation != "cards":
        return Layout(tuple(written), slices, size, offsets, with_features)
    naming = Block("card", "the card's number + 1, over the number of cards", NAMING_COLUMNS)
    columns, width = _slices([naming, *(b for b in written if b.per_card)], 1)
    numbers = [b for b in written if not b.per_card and (sees_match or not b.about_match)]
    plan = RowPlan(
        draft=np.empty(size, np.float32),
        marking_planes=np.array([slices[name].start for name in spec.token_planes]),
        planes=width - NAMING_COLUMNS,
        rows=spec.most_cards(rules),
        numbers=sum(b.count for b in numbers),
    )
    blocks = (Block("cards", "a row for each card that matters", plan.rows * width), *numbers)
    rows = CardRows((plan.rows, width), columns, plan)
    return Layout(blocks, *_slices(blocks, cards), offsets, with_features, rows)
