"""A layout says where each block lies in one kind of observation."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from rummy_env.engine import drivers
from rummy_env.engine.any_rules import LEAD, NO_SURVEY
from rummy_env.engine.any_table import POOL, table_blocks
from rummy_env.engine.card_rows import MIN_COPIED, NAMING_COLUMNS, RowPlan
from rummy_env.engine.encoding import Block, match_blocks, offsets_dtype, past_hand_blocks
from rummy_env.engine.rules import Rules, player_counts
from rummy_env.engine.spec import GameSpec
from rummy_env.engine.staging import NO_STAGING, staging_for
from rummy_env.jit import Array
from rummy_env.observations.pooling import SeatPooler
from rummy_env.observations.survey import plan_survey

ANY_TABLE, ANY_RULES = "any_table", "any_rules"
POOLED = (ANY_TABLE, ANY_RULES)
"""These observations have one shape at every table size."""
WITH_ROWS = ("cards", *POOLED)
"""Each of these has all that the one before it has, except for the blocks of past hands."""
OBSERVATIONS = ("features", "planes", *WITH_ROWS, "none")


class CardRows(NamedTuple):
    """The observations `WITH_ROWS` begin with these rows."""

    shape: tuple[int, int]
    columns: Mapping[str, slice]
    plan: RowPlan
    origins: Mapping[str, list[int]] = {}
    """If seats are pooled, this gives the index in the unpooled block of each plane or number of a
    block. It is negative for one that is pooled or repeated."""


class Layout(NamedTuple):
    blocks: tuple[Block, ...]
    slices: Mapping[str, slice]
    size: int
    offsets: Array
    with_features: bool
    rows: CardRows | None = None

    def encode_arguments(self) -> tuple[Array, bool, RowPlan | None]:
        """Return the arguments of `drivers.encode`, with scratch space for this thread alone."""
        if self.rows is None:
            return self.offsets, self.with_features, None
        plan, survey = self.rows.plan, self.rows.plan.survey
        if survey is not NO_SURVEY:
            survey = survey._replace(planes=survey.planes.copy(), by_rank=survey.by_rank.copy())
        own = RowPlan(np.empty_like(plan.scratch), *plan[1:-1], survey)
        return self.offsets, self.with_features, own

    def staging_for(self, out: Array) -> Array:
        """Card rows get none, since a `Batch` of 8,192 games steps 7% faster without it."""
        return NO_STAGING if self.rows or len(out) == 1 else staging_for(out)

    def encode(self, views: Array) -> Array:
        """Return an observation for each of these view records."""
        out = np.empty((len(views), self.size), np.float32)
        if self.size:
            drivers.encode(views, *self.encode_arguments(), self.staging_for(out), out)
        return out


def _slices(blocks: Sequence[Block], plane_size: int) -> tuple[Mapping[str, slice], int]:
    slices, size = {}, 0
    for block in blocks:
        length = block.count * (plane_size if block.per_card else 1)
        slices[block.name] = slice(size, size + length)
        size += length
    return MappingProxyType(slices), size


def _facts(spec: GameSpec, players: int) -> list[Block]:
    reasons = len(spec.end_reasons)
    blocks = spec.plane_blocks(players) + match_blocks(players, reasons)
    return _planes_first(blocks + past_hand_blocks(players, reasons))


def _planes_first(blocks: Iterable[Block]) -> list[Block]:
    return sorted(blocks, key=lambda block: not block.per_card)


@functools.lru_cache(maxsize=256)
def layout_for(spec: GameSpec, rules: Rules, observation: str) -> Layout:
    facts, features = _facts(spec, rules.players), _planes_first(spec.feature_blocks)
    insights = [*spec.insight_blocks, *table_blocks(max(player_counts(spec.rules_class)))]
    further = [*spec.any_rules_blocks, LEAD]
    cards, with_features = len(spec.cards), observation in ("features", *WITH_ROWS)
    written = [] if observation == "none" else facts + (features if with_features else [])
    if has_rows := observation in WITH_ROWS:
        written += insights if observation in POOLED else []
        written = _planes_first(written + (further if observation == ANY_RULES else []))
    slices, size = _slices(written, cards)
    names = tuple(block.name for block in facts + features + insights + further)
    offsets = np.zeros(1, offsets_dtype(names, cards))
    uncleared = takewhile(
        lambda b: (b in facts and b.per_card) or (has_rows and b.is_always_written), written
    )
    offsets["first_cleared"] = cards * sum(block.count for block in uncleared)
    for name, part in slices.items():
        offsets[name] = part.start
    if not has_rows:
        return Layout(tuple(written), slices, size, offsets, with_features)
    planes = sum(block.count for block in written if block.per_card)
    plan = RowPlan(
        scratch=np.empty(size, np.float32),
        marking_planes=np.array([slices[name].start for name in spec.token_planes]),
        rows=spec.max_cards(rules),
        scattered_planes=np.empty(0, np.uint32),
        adjacent_planes=planes,
        end_of_planes=planes * cards,
        pooled_numbers=np.empty(0, np.uint32),
        pools=np.empty(0, POOL),
        survey=NO_SURVEY,
    )
    origins: dict[str, list[int]] = {}
    if observation in POOLED:
        written, plan, origins = _pool_blocks(spec, rules.players, written, slices, plan)
    if observation == ANY_RULES:
        surveys, survey = plan_survey(spec, rules, slices)
        written, plan = written + surveys, plan._replace(survey=survey)
    naming = Block("card", "the card's number + 1, over the number of cards", NAMING_COLUMNS)
    columns, width = _slices([naming, *(block for block in written if block.per_card)], 1)
    numbers = [block for block in written if not block.per_card]
    blocks = (Block("cards", "a row for each card that matters", plan.rows * width), *numbers)
    rows = CardRows((plan.rows, width), columns, plan, origins)
    return Layout(blocks, *_slices(blocks, cards), offsets, with_features, rows)


def _pool_blocks(
    spec: GameSpec, players: int, blocks: list[Block], slices: Mapping[str, slice], plan: RowPlan
) -> tuple[list[Block], RowPlan, dict[str, list[int]]]:
    max_players = max(player_counts(spec.rules_class))
    pooler = SeatPooler(players, max_players, len(spec.cards), blank=len(plan.scratch))
    at_larger_table = {block.name: block.count for block in _facts(spec, players + 1)}
    left_out = {block.name for block in past_hand_blocks(players, 1)}
    pooled = [
        pooler.pool(b, slices[b.name].start, at_larger_table.get(b.name, b.count) != b.count)
        for b in blocks
        if b.count and b.name not in left_out
    ]
    sources = np.concatenate([each.sources for each in pooled]).astype(np.uint32)
    planes = sum(each.block.count for each in pooled if each.block.per_card)
    adjacent = _count_adjacent(sources[:planes], plan.end_of_planes, len(spec.cards))
    plan = plan._replace(
        scratch=np.empty(pooler.size, np.float32),
        rows=max(plan.rows, spec.max_cards(spec.rules_class())),
        scattered_planes=sources[: planes - adjacent],
        adjacent_planes=adjacent,
        pooled_numbers=sources[planes:],
        pools=pooler.pools,
    )
    return [each.block for each in pooled], plan, {f.block.name: f.origins for f in pooled}


def _count_adjacent(planes: Array, end: int, cards: int) -> int:
    """Count the last planes that lie one after another up to `end`, if there are enough to copy.
    The planes that this leaves to be gathered are none, or enough as well."""
    count = 0
    while count < len(planes) and planes[-1 - count] == end - (count + 1) * cards:
        count += 1
    if count < len(planes):
        count = min(count, len(planes) - MIN_COPIED)
    return count if count >= MIN_COPIED else 0
