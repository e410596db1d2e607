"""The belief's network reads a view once for each rival, in one shape for any number of players."""

import functools
from typing import NamedTuple

import numpy as np

from agents.players.belief.unseen import CARDS, Unseen, cards_of
from rummy_env import Setup, Views
from rummy_env.cards import JOKER, NAMES
from rummy_env.jit import Array
from rummy_env.lowlevel import CARD_COUNT, layout_of, records_of, spec_of

UNIT = 128
"""Inputs are bytes, in which this stands for 1."""

_MAX_PRESETS = 8
_HALF_ROUNDS = (1, 4)
_SIZE_STEPS = np.array([0, 1, 2, 3, 5, 8, 11])


class Inputs(NamedTuple):
    """These arrays have a row for each rival of each view in turn."""

    planes: Array
    numbers: Array
    wilds: Array
    """This bitboard has the wild cards."""


class _Places(NamedTuple):
    """These are offsets in the observation "planes". Those of seats begin with an axis of seats."""

    planes: Array
    seat_planes: Array
    numbers: Array
    seat_numbers: Array
    wilds: Array | None


@functools.lru_cache(maxsize=64)
def _places(setup: Setup) -> _Places:
    spec, layout = spec_of(setup), layout_of(setup, "planes")
    # A card's discard names its place in a plane, also where a plane has one place for many cards.
    discards = (spec.actions_by_name.get(f"discard {name.lower()}") for name in NAMES.values())
    columns = [0 if action is None else spec.actions[action].cards[0] for action in discards]
    at_larger_table = {block.name: block.count for block in spec.plane_blocks(setup.players + 1)}
    found: dict[tuple[bool, bool], list[Array]] = {}
    for block in spec.plane_blocks(setup.players):
        if not block.about_match:
            offsets: Array = np.arange(layout.size)[layout.slices[block.name]]
            offsets = offsets.reshape(block.count, -1)
            offsets = offsets[:, columns] if block.per_card else offsets[:, 0]
            is_per_seat = at_larger_table[block.name] != block.count
            if is_per_seat:
                offsets = offsets.reshape(setup.players, -1, *offsets.shape[1:])
            found.setdefault((block.per_card, is_per_seat), []).append(offsets)
    wilds = layout.slices.get("wild_cards")
    return _Places(
        np.concatenate(found[True, False]),
        np.concatenate(found[True, True], axis=1),
        np.concatenate(found[False, False]),
        np.concatenate(found[False, True], axis=1),
        wilds and wilds.start + np.array(columns),
    )


def encode(views: Views, unseen: Unseen) -> Inputs:
    setup, play, places = views.setup, records_of(views)["public"]["play"], _places(views.setup)
    facts, rivals = _as_bytes(views.encode("planes")), setup.players - 1
    pools = _as_bytes(unseen.pools / 2)[:, None]
    planes = [facts[:, None, places.planes], *_by_role(facts[:, places.seat_planes]), pools]
    turns = np.zeros((len(views), 1, CARD_COUNT))
    turns[:, 0, : play["discard_turn"].shape[1]] = play["discard_turn"]
    rounds_ago = (play["turn"][:, None, None] - turns).clip(0) / setup.players
    recency = np.stack([(turns > 0) * half / (half + rounds_ago) for half in _HALF_ROUNDS], axis=2)
    recency, rows = _as_bytes(recency), np.arange(len(views))[:, None]
    for cards in (
        cards_of(play["discarded"][rows, unseen.seats]),
        cards_of(play["passed"][rows, unseen.seats]),
        unseen.known,
    ):
        planes.append((cards > 0)[:, :, None] * recency)
    numbers = [
        facts[:, None, places.numbers],
        *_by_role(facts[:, places.seat_numbers]),
        _table_numbers(setup)[None],
        _as_bytes(unseen.shares / 16),
        _as_bytes(unseen.shares.sum(axis=2, keepdims=True).round() > _SIZE_STEPS),
        _as_bytes(unseen.pools[:, None].sum(axis=3) / UNIT),
    ]
    wilds = np.full(len(views), 1 << JOKER)
    if places.wilds is not None:
        wilds |= (facts[:, places.wilds] > 0) @ (1 << CARDS)
    shape = (len(views), rivals)
    return Inputs(_joined(planes, shape), _joined(numbers, shape), wilds.repeat(rivals))


def _as_bytes(values: Array) -> Array:
    return np.minimum(values * np.float32(UNIT) + np.float32(0.5), 255).astype(np.uint8)


def _by_role(values: Array) -> list[Array]:
    """Given values for each seat, return the viewer's, the rival's, and the most of the others."""
    own, rivals = values[:, :1], values[:, 1:]
    count = rivals.shape[1]
    others = (np.arange(count)[:, None] + np.arange(1, count)) % count
    return [own, rivals, rivals[:, others].max(axis=2, initial=0)]


@functools.lru_cache(maxsize=64)
def _table_numbers(setup: Setup) -> Array:
    """Describe the table, and where each rival sits at it."""
    players, preset = setup.players, setup.presets.index(setup.preset)
    table: list[float] = [preset == other for other in range(1, _MAX_PRESETS)]
    table += [setup.episode == "match", players > 2, players / 8]
    rivals = [
        [*table, place == 1, place == players - 1, place % setup.sides == 0, place / 8]
        for place in range(1, players)
    ]
    return _as_bytes(np.array(rivals))


def _joined(parts: list[Array], shape: tuple[int, int]) -> Array:
    """Concatenate along the third axis, and broadcast the first two."""
    whole = np.empty((*shape, sum(part.shape[2] for part in parts), *parts[0].shape[3:]), np.uint8)
    start = 0
    for part in parts:
        whole[:, :, start : start + part.shape[2]] = part
        start += part.shape[2]
    return whole.reshape(-1, *whole.shape[2:])
