"""This module plans what the observation `any_rules` says of the rules and of all the cards."""

from collections.abc import Mapping

import numpy as np

from rummy_env.cards import RANKS, SUITS
from rummy_env.engine.any_rules import Survey
from rummy_env.engine.encoding import Block, plane
from rummy_env.engine.rules import Rules, encode_departures
from rummy_env.engine.spec import GameSpec
from rummy_env.jit import Array

_DISTANCES = (-2, -1, 1, 2)


def plan_survey(
    spec: GameSpec, rules: Rules, slices: Mapping[str, slice]
) -> tuple[list[Block], Survey]:
    """Return the further blocks, and how to fill them from the planes that lie at `slices`."""
    cards, count = len(spec.cards), len(spec.surveyed)
    starts = {name: part.start for name, part in slices.items()} | {"": 0}
    sources = [(starts[s.block] + s.plane * cards, starts[s.weights]) for s in spec.surveyed]
    neighbours, ranks = _neighbours_and_ranks(spec.cards)
    survey = Survey(
        sources=np.array(sources, np.uint32),
        planes=np.zeros((count, cards + 1), np.float32),
        neighbours=neighbours,
        ranks=ranks,
        rank_shares=(1 / np.bincount(ranks)).astype(np.float32),
        by_rank=np.empty((count, ranks.max() + 1), np.float32),
        rules=np.array(encode_departures(rules), np.float32),
    )
    each = "per surveyed plane"
    beside = f"{each}: the cards of its suit that are two and one below it, and one and two above"
    blocks = [
        plane("neighbours", beside, count * neighbours.shape[1]),
        plane("rank_mates", f"{each}: the mean over its rank", count if neighbours.size else 0),
        Block("by_rank", f"{each} and rank: the mean over that rank", survey.by_rank.size),
        Block("rules", "how each rule departs from its default", len(survey.rules)),
    ]
    return [block for block in blocks if block.count], survey


def _neighbours_and_ranks(names: tuple[str, ...]) -> tuple[Array, Array]:
    """A joker has no neighbours and a rank of its own, as has any card in a game without suits."""
    places = {
        (SUITS.index(name[1]), RANKS.index(name[0])): card
        for card, name in enumerate(names)
        if len(name) == 2 and name[1] in SUITS
    }
    neighbours = np.full((len(names), len(_DISTANCES) if places else 0), len(names), np.uint8)
    ranks = np.full(len(names), len(RANKS)) if places else np.arange(len(names))
    for (suit, rank), card in places.items():
        neighbours[card] = [places.get((suit, rank + step), len(names)) for step in _DISTANCES]
        ranks[card] = rank
    return neighbours, ranks.astype(np.uint8)
