"""An array of game states: the one Python door to the compiled engine."""

import functools
from typing import Any, NamedTuple

import numpy as np

from rummy_env.core.setup import Setup
from rummy_env.core.view import Views
from rummy_env.engine import drivers
from rummy_env.engine.records import as_bytes, copied_records, unset_records
from rummy_env.engine.rng import RNG, generators
from rummy_env.engine.rules import pack_rules
from rummy_env.errors import MOST_GAMES, IllegalMove, check_memory, whole_number
from rummy_env.jit import Array


@functools.cache
def _alone(seat: int) -> Array:
    """A seat as an array. It is shared, so nothing may write to it."""
    return np.array([seat], np.int64)


class Outcome(NamedTuple):
    """What one move did in each of some games."""

    rewards: Array
    reasons: Array
    statuses: Array


class States:
    """Trusts its callers: rows must be in range and actions legal."""

    def __init__(self, setup: Setup, records: Array) -> None:
        self.setup = setup
        self.records = records

    @property
    def all_rows(self) -> Array:
        return np.arange(len(self.records))

    @classmethod
    def undealt(cls, setup: Setup, count: int, seed: int | Array | None) -> "States":
        """`seed` may also be a generator for each game."""
        template = np.zeros(1, setup._spec.dtypes.state)
        public = template["public"]
        pack_rules(setup.rules, public["rules"])
        public["scoring"], public["sides"] = setup._spec.scoring, setup.sides
        public["half_points"] = setup._spec.typical_points
        public["is_match"] = setup.episode == "match"
        public["pays_wins"] = setup.reward == "win"
        states = cls(setup, copied_records(template, np.zeros(count, np.intp)))
        states.seed(seed)
        return states

    @classmethod
    def imagined(cls, views: Views, seed: int | None) -> "States":
        records = np.zeros(len(views), views.setup._spec.dtypes.state)
        records["deal_rng"], records["play_rng"] = generators(seed, 2 * len(views)).reshape(-1, 2).T
        drivers.imagine(views._records, records)
        return cls(views.setup, records)

    def seed(self, seed: int | Array | None) -> None:
        is_ready = isinstance(seed, np.ndarray) and seed.dtype == RNG
        self.records["deal_rng"] = seed if is_ready else generators(seed, len(self.records))

    def take(self, rows: Any) -> "States":
        return States(self.setup, copied_records(self.records, rows))

    def copy(self) -> "States":
        return self.take(self.all_rows)

    def put(self, rows: Array, others: "States") -> None:
        as_bytes(self.records)[rows] = as_bytes(others.records)

    @property
    def match(self) -> Array:
        return self.records["public"]["match"]

    @property
    def to_move(self) -> Array:
        return self.records["public"]["play"]["to_move"]

    def deal(self, rows: Array) -> None:
        """Start new episodes; each game's generator goes on from where it was."""
        drivers.deal(self.records, rows)

    def advance(self, rows: Array, actions: Array) -> Outcome:
        count = len(rows)
        rewards = np.zeros((count, self.setup.players))
        reasons, statuses = np.empty(count, np.int8), np.empty(count, np.int8)
        drivers.advance(self.records, rows, actions, rewards, reasons, statuses)
        return Outcome(rewards, reasons, statuses)

    def look(self, rows: Array, seats: Any = drivers.MOVER) -> Views:
        count, spec = len(rows), self.setup._spec
        viewers = np.empty(count, np.int64)
        viewers[...] = seats
        records = unset_records(spec.dtypes.view, count)
        masks = np.empty((count, len(spec.actions)), np.int8)
        drivers.look(self.records, rows, viewers, records, masks)
        return Views(self.setup, records, masks, viewers)

    def after(self, action: int) -> tuple["States", Views, int]:
        """For a single game: a copy that has made the move, its mover's view, and why the hand
        ended, or STILL_PLAYING. Each Python call here would cost an AEC step about 3%."""
        setup, spec = self.setup, self.setup._spec
        state, view = spec.dtypes.state, spec.dtypes.view
        records = np.frombuffer(bytearray(state.itemsize), state)
        views = np.frombuffer(bytearray(view.itemsize), view)
        masks = np.empty((1, len(spec.actions)), np.int8)
        reason, seat = drivers.move(self.records, action, records, views, masks)
        return States(setup, records), Views(setup, views, masks, _alone(seat)), reason

    def last_rewards(self) -> list[float]:
        """For a single game: each seat's reward for the hand that has just ended."""
        rewards = np.zeros(self.setup.players)
        drivers.pay_last_hand(self.records, rewards)
        return rewards.tolist()


def game_count(what: str, count: object, setup: Setup) -> int:
    """Check how many games are to be played at once."""
    count = whole_number(what, count, 1, MOST_GAMES)
    dtypes, floats = setup._spec.dtypes, np.float32().itemsize * setup.observation_size
    # A step is made while the last one is still held.
    step = dtypes.view.itemsize + 2 * len(setup.actions) + floats
    check_memory(f"{count:,} games", count * (dtypes.state.itemsize + 2 * step))
    return count


def as_actions(actions: Any, count: int) -> Array:
    """A fresh int64 array of one action a game, in range or not."""
    try:
        array = np.asarray(actions)
    except (ValueError, TypeError, RuntimeError) as error:  # Ragged, or a tensor on a GPU.
        raise IllegalMove(f"expected {count} whole-number actions: {error}") from None
    if array.shape != (count,) or array.dtype.kind not in "iu":
        raise IllegalMove(
            f"expected {count} whole-number actions, not {array.dtype} of shape {array.shape}"
        )
    return array.astype(np.int64)


def random_actions(rng: Array, masks: Array) -> Array:
    actions = np.empty(len(masks), np.int64)
    drivers.random_actions(rng, masks, actions)
    return actions
