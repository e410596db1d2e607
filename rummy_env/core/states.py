"""`States` is an array of game states. Python calls the compiled engine through it."""

from typing import Any, NamedTuple

import numpy as np

from rummy_env.core.keys import new_episodes
from rummy_env.core.setup import Setup
from rummy_env.core.view import Views
from rummy_env.engine import drivers
from rummy_env.engine.records import Status, as_bytes, copied_records, unset_records
from rummy_env.engine.rng import RNG, generators
from rummy_env.engine.rules import pack_rules
from rummy_env.errors import MAX_GAMES, IllegalMove, check_memory, whole_number
from rummy_env.events import recording
from rummy_env.events.hands import CARD_COUNT, count_hands, locate_all
from rummy_env.events.rows import LOCATIONS, ROW, Logs, blank_logs, logs_at
from rummy_env.events.text import named_cards
from rummy_env.jit import Array, Record


class MoveResults(NamedTuple):
    """This says what one move did in each of some games."""

    rewards: Array
    reasons: Array
    statuses: Array


class States:
    """This class trusts its callers: rows must be in range and actions legal."""

    logs: Logs | None = None
    """These are each seat's latest events, if a history was asked for."""
    decks: Array | None = None
    """A single game deals its first hands from these decks, in the form of `RecorderInputs`."""

    def __init__(self, setup: Setup, records: Array, episodes: Array | None = None) -> None:
        self.setup = setup
        self.records = records
        self.episodes = new_episodes(len(records)) if episodes is None else episodes
        """Views share it, so it is replaced and never written to."""

    @property
    def all_rows(self) -> Array:
        return np.arange(len(self.records))

    @classmethod
    def undealt(cls, setup: Setup, count: int, seed: int | Array | None) -> "States":
        """Return games that are not yet dealt. `seed` may also be a generator for each game."""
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

    def keep_history(self, length: int) -> None:
        """Keep this many events for each seat, from the next deal on."""
        if length:
            self.logs = blank_logs(len(self.records), self.setup.players, length)

    @property
    def history(self) -> int:
        return 0 if self.logs is None else self.logs.rows.shape[-1]

    @property
    def recorder_inputs(self) -> recording.RecorderInputs:
        decks = recording.NO_DECKS if self.decks is None else self.decks
        return recording.RecorderInputs(named_cards(self.setup._spec), decks)

    def _logs_to_write(self) -> Logs:
        """Stacked decks are dealt by the drivers that keep logs, whether or not those are read."""
        return self.logs or blank_logs(len(self.records), self.setup.players, 1)

    @classmethod
    def determinized(cls, views: Views, seed: int | None) -> "States":
        records = np.zeros(len(views), views.setup._spec.dtypes.state)
        records["deal_rng"], records["play_rng"] = generators(seed, 2 * len(views)).reshape(-1, 2).T
        drivers.determinize(views._records, records)
        return cls(views.setup, records)

    def seed(self, seed: int | Array | None) -> None:
        is_ready = isinstance(seed, np.ndarray) and seed.dtype == RNG
        self.records["deal_rng"] = seed if is_ready else generators(seed, len(self.records))

    def take(self, rows: Any) -> "States":
        taken = States(self.setup, copied_records(self.records, rows), self.episodes[rows])
        taken.logs, taken.decks = self.logs and logs_at(self.logs, rows), self.decks
        return taken

    def copy(self) -> "States":
        if self.logs:
            return self.take(self.all_rows)
        return self.holding(np.frombuffer(bytearray(self.records.tobytes()), self.records.dtype))

    def holding(self, records: Array) -> "States":
        """Return the same episodes in other states, without any logs."""
        states = States(self.setup, records, self.episodes)
        states.decks = self.decks
        return states

    def put(self, rows: Array, others: "States") -> None:
        as_bytes(self.records)[rows] = as_bytes(others.records)
        self._number(rows, others.episodes)
        if self.logs and others.logs:
            as_bytes(self.logs.rows)[rows] = as_bytes(others.logs.rows)
            self.logs.counts[rows] = others.logs.counts

    def _number(self, rows: Array, episodes: Array) -> None:
        numbered = self.episodes.copy()
        numbered[rows] = episodes
        self.episodes = numbered

    @property
    def match(self) -> Array:
        return self.records["public"]["match"]

    @property
    def to_move(self) -> Array:
        return self.records["public"]["play"]["to_move"]

    def deal(self, rows: Array) -> None:
        """Start new episodes; each game's generator goes on from where it was."""
        if self.logs is None and self.decks is None:
            drivers.deal(self.records, rows)
        else:
            recording.deal(self.records, rows, self.recorder_inputs.decks, self._logs_to_write())
        if len(rows) == len(self.records):
            self.episodes = new_episodes(len(rows))
        elif len(rows):
            self._number(rows, new_episodes(len(rows)))

    def advance(self, rows: Array, actions: Array) -> MoveResults:
        count = len(rows)
        rewards = np.zeros((count, self.setup.players))
        reasons, statuses = np.empty(count, np.int8), np.empty(count, np.int8)
        if self.logs is None and self.decks is None:
            drivers.advance(self.records, rows, actions, rewards, reasons, statuses)
        else:
            watched = (self.recorder_inputs, self._logs_to_write())
            recording.advance(self.records, rows, actions, *watched, rewards, reasons, statuses)
        return MoveResults(rewards, reasons, statuses)

    def look(self, rows: Array, seats: Any = drivers.MOVER) -> Views:
        count, spec = len(rows), self.setup._spec
        viewers = np.empty(count, np.int64)
        viewers[...] = seats
        records = unset_records(spec.dtypes.view, count)
        masks = np.empty((count, len(spec.actions)), np.int8)
        drivers.look(self.records, rows, viewers, records, masks)
        views = Views(self.setup, records, masks, viewers, self.episodes[rows])
        self.lend_history(views, rows)
        return views

    def are_stuck(self, rows: Array) -> Array:
        """Return whether each game goes on, though its mover has no legal move."""
        is_playing = self.match["status"][rows] == Status.PLAYING.value
        return is_playing & ~self.look(rows)._masks.any(axis=1)

    def lend_history(self, views: Views, rows: Array | None = None, length: int = 0) -> None:
        """Give new views of these games a copy of their seats' logs, if those are kept. Logs that
        have lost no event may stand for a history of any `length`."""
        if self.logs:
            rows = self.all_rows if rows is None else rows
            views._logs = logs_at(self.logs, rows, views._seats)
            views._history = length or self.history

    def card_locations(self) -> Record:
        """Return where the cards of a single game lie."""
        locations = unset_records(LOCATIONS, 1)
        recording.locate_first(self.records, locations)
        return locations[0]

    def all_locations(self) -> Array:
        locations = unset_records(LOCATIONS, len(self.records))
        locate_all(self.records, locations)
        return locations

    def hands(self) -> Array:
        """Return how many of each card each seat holds."""
        return self._hands_from(np.zeros(len(self.records), np.int64), self.setup.players)

    def other_hands(self) -> Array:
        """Do as `hands`, for the seats that are not to move, from the mover's left."""
        return self._hands_from(self.to_move.astype(np.int64) + 1, self.setup.players - 1)

    def _hands_from(self, firsts: Array, seats: int) -> Array:
        counts = np.empty((len(self.records), seats, CARD_COUNT), np.int8)
        count_hands(self.records, firsts, counts)
        return counts

    def last_rewards(self) -> list[float]:
        """Return each seat's reward for the hand that has just ended in a single game."""
        rewards = np.zeros(self.setup.players)
        drivers.last_hand_rewards(self.records, rewards)
        return rewards.tolist()


def game_count(what: str, count: object, setup: Setup, history: int = 0) -> int:
    """Check how many games are to be played at once."""
    count = whole_number(what, count, 1, MAX_GAMES)
    dtypes, floats = setup._spec.dtypes, np.float32().itemsize * setup.observation_size
    # A step is made while the last one is still held.
    step = dtypes.view.itemsize + 2 * len(setup.actions) + floats + history * ROW.itemsize
    state = dtypes.state.itemsize + setup.players * history * ROW.itemsize
    check_memory(f"{count:,} games", count * (state + 2 * step))
    return count


def as_actions(actions: Any, count: int) -> Array:
    """Return a new int64 array with one action for each game. This does not check their range."""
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
