"""A `View` is what one seat may know of one game, and `Views` holds many of them."""

import copy
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, overload

import numpy as np

from rummy_env.core.indices import NoSuchRow, rows_named
from rummy_env.core.keys import seat_keys
from rummy_env.core.setup import Setup
from rummy_env.engine.records import Status, copied_records
from rummy_env.engine.spec import Cards
from rummy_env.errors import InvalidInput, one_of, shown, whole_number
from rummy_env.events.history import history_in
from rummy_env.events.rows import ROW, Logs, joined_logs, latest, logs_at, shortened
from rummy_env.jit import Array, Record
from rummy_env.observations.layouts import OBSERVATIONS

AnyViews = TypeVar("AnyViews", "View", "Views")

Plan = Sequence[int | Callable[[Any], list[int]]]
"""A plan lists actions in order. A function in it computes some from the view at that point."""


PAUSED = len(Status)
"""Only views have this status: a hand has ended, and the episode goes on."""


class _NotAskedFor(InvalidInput, AttributeError):
    """It is an AttributeError too, so that `hasattr` and `inspect` work on any view."""


class Views:
    """This holds the views of many games at once.

    A number as an index gives a `View`, and so does iterating. A slice, a list of numbers or a
    boolean for each view gives a `Views`.
    """

    _history = 0
    """`history` gives this many events. They come from one of the next two attributes."""
    _logs: Logs | None = None
    _handles: Sequence[Any] | None = None
    """A view of a single game has an `EventLog`, or a handle that can `read` one."""

    def __init__(
        self, setup: Setup, records: Array, masks: Array, seats: Array, episodes: Array
    ) -> None:
        self.setup, self._episodes = setup, episodes
        self._records, self._masks, self._seats = records, masks, seats

    @classmethod
    def of(cls, views: "Views | Sequence[View]") -> "Views":
        """Gather single views, which must come from games with the same options."""
        if isinstance(views, Views):
            return views
        parts = [view._views for view in each_view(views)]
        if not parts or any(part.setup != parts[0].setup for part in parts[1:]):
            raise InvalidInput("expected one or more views of games with the same options")
        return concatenate(parts)

    @property
    def seat(self) -> Array:
        """This int64 array has the seat of each view."""
        return self._seats.copy()

    @property
    def key(self) -> Array:
        """Each int64 key stays the same for one seat all through one episode. No other seat or
        episode has it, even on the same deal, so an agent can keep its memory under it. No seed
        fixes a key, and it has no relation to any other key."""
        return seat_keys(self._episodes, self._seats)

    @property
    def history(self) -> Array:
        """This int16 array of shape [views, N, fields] has each seat's last N events, the newest
        last, after any rows of zeros. Ask for it with `history=N`, as an option or as an agent's
        attribute.

        `Event.FIELDS` names the columns. Seats count from the viewer's, and -1 means none.
        """
        if not self._history:
            raise _NotAskedFor("these views have no history; give their game the option history=N")
        logs = self._logs or event_logs(self, self._history)
        return history_in(logs, self._seats, self.setup.players, self._history)

    @property
    def action_mask(self) -> Array:
        """This int8 array has a row for each view. A row is all zero where the seat is not to
        move."""
        return self._masks.copy()

    @property
    def observation(self) -> Array:
        """This float32 array has a row for each view, of the kind that the setup names."""
        return self.setup._layouts[self.setup.observation].encode(self._records)

    def encode(self, observation: str) -> Array:
        """Return the observations of any kind, such as "planes", whatever kind the setup names."""
        kind = one_of("observation", observation, OBSERVATIONS)
        return self.setup._layouts[kind].encode(self._records)

    def sample_worlds(
        self, count: int, seed: int | None = None, *, observation: str | None = None
    ) -> Any:
        """Return a `Batch` with `count` full games for each view, which agree with all that its
        seat knows. This is also called determinization.

        They come view by view, in a `Batch` that is ready to step and does not deal again. Its
        `observation` is the views' unless you name another; "none" is the fastest.
        """
        return self.setup._spec.view_class._sample_worlds(self, count, seed, observation)

    def __len__(self) -> int:
        return len(self._records)

    @overload
    def __getitem__(self, index: int) -> "View": ...

    @overload
    def __getitem__(self, index: slice | Sequence[int] | Array) -> "Views": ...

    def __getitem__(self, index: Any) -> "View | Views":
        try:
            place = range(len(self))[operator.index(index)]
        except TypeError:
            return self._take(rows_named(index, len(self), "view"))
        except IndexError:
            raise NoSuchRow(f"there is no view {shown(index)} among {len(self)}") from None
        return self.setup._spec.view_class(self._take([place]))

    def __iter__(self) -> Iterator["View"]:
        return (self[index] for index in range(len(self)))

    def _take(self, rows: Any) -> "Views":
        records = copied_records(self._records, rows)
        some = Views(
            self.setup, records, self._masks[rows], self._seats[rows], self._episodes[rows]
        )
        some._history, some._logs = self._history, self._logs and logs_at(self._logs, rows)
        if self._handles:
            some._handles = [self._handles[row] for row in rows]
        return some

    def _paused(self) -> "Views":
        """Return a copy in which the hand has ended, though the episode has not."""
        return self._stopped(PAUSED)

    def _stopped(self, status: int) -> "Views":
        twin = self._take(np.arange(len(self)))
        twin._records["public"]["match"]["status"], twin._masks[:] = status, 0
        return twin

    def _with_handle(self, handle: Any, history: int) -> "Views":
        """Return the view of a single game, with a handle that can `read` its seat's events."""
        own = Views(self.setup, self._records, self._masks, self._seats, self._episodes)
        own._handles, own._history = [handle], history
        return own


class View(ABC):
    """A view has all that one seat may know. It is a snapshot, and holds no reference to its game.

    Each game adds its cards by name: see docs/interfaces-reference.md.
    """

    def __init__(self, views: Views) -> None:
        self._views = views
        self.seat: int = views._seats.item()

    @property
    def _records(self) -> Array:
        """This is its one record, in an array, as entry points take it."""
        return self._views._records

    @property
    def _masks(self) -> Array:
        return self._views._masks

    @property
    def _play(self) -> Record:
        """This is what every seat knows of the hand in progress."""
        return self._public["play"]

    @property
    def _public(self) -> Record:
        return self._records[0]["public"]

    def _per_seat(self, values: Array) -> list[Any]:
        return values[: self.setup.players].tolist()

    @property
    def setup(self) -> Setup:
        """The setup has the game's name, rules and spaces."""
        return self._views.setup

    @property
    def observation(self) -> Array:
        """This float32 array has values from 0 to 1. `setup.layout` says where each named block
        lies."""
        return self._views.observation[0]

    @property
    def key(self) -> int:
        """The key stays the same for this seat all through this episode. See `Views.key`."""
        return self._views.key.item()

    @property
    def history(self) -> Array:
        """This int16 array of shape [N, fields] has this seat's last events, as in
        `Views.history`."""
        return self._views.history[0]

    @property
    def action_mask(self) -> Array:
        """This int8 array is 1 for each legal action. It is all zero unless this seat is to
        move."""
        return self._views._masks[0].copy()

    def legal_actions(self) -> list[int]:
        """Return this seat's legal actions, in order. There are none unless it is to move."""
        return np.flatnonzero(self._views._masks).tolist()

    @property
    def to_move(self) -> int:
        """This is the seat to move. Once the game is over, it is the seat that moved last."""
        return int(self._public["play"]["to_move"])

    @property
    def dealer(self) -> int:
        """This seat dealt the hand."""
        return int(self._public["match"]["dealer"])

    @property
    def turn(self) -> int:
        """All seats together have completed this many turns in this hand."""
        return int(self._public["play"]["turn"])

    @property
    def is_over(self) -> bool:
        """This is true if the episode, a hand or a match, has ended."""
        return self._public["match"]["status"].item() not in (Status.PLAYING, PAUSED)

    @property
    def is_truncated(self) -> bool:
        """This is true if a match was cut off at `max_hands`. In `episode_ended`, it is also true
        if a forfeit or a reset stopped the episode."""
        return bool(self._public["match"]["status"] == Status.TRUNCATED)

    @property
    def hands_played(self) -> int:
        """This many hands of the episode have ended."""
        return int(self._public["match"]["hands_played"])

    @property
    def end_reason(self) -> str | None:
        """This names why the last finished hand ended."""
        return self.setup.end_reasons[self._public["match"]["history"][0]["reason"]]

    @property
    def points(self) -> list[int]:
        """This list has each seat's score for the last finished hand, as the rules count it."""
        return self._per_seat(self._public["match"]["history"][0]["points"])

    @property
    def totals(self) -> list[int]:
        """This list has each seat's match score. It includes the match's bonuses once the match is
        over."""
        return self._per_seat(self._public["match"]["totals"])

    @property
    def winners(self) -> list[int]:
        """These seats won by the rules. The list is empty while play goes on, and after a draw."""
        return np.flatnonzero(self._public["match"]["winners"]).tolist()

    @property
    def eliminated(self) -> list[bool]:
        """This list says whether each seat is out of the match."""
        seats = int(self._public["match"]["eliminated"])
        return [bool(seats >> seat & 1) for seat in range(self.setup.players)]

    @property
    @abstractmethod
    def hand(self) -> list[str]:
        """This list has this seat's cards by name, as in ["7h", "8h", "Kc"]."""

    def best_melds(
        self, move: int | str | None = None, *, against: Sequence[Cards] | None = None
    ) -> list[list[str]]:
        """Return the melds that the engine would declare for this seat, each as its cards by name.

        A run goes from low to high, with its wild cards in their places. Cards in no meld are left
        out, and so are those in `lay_offs`.

        Args:
            move: Given a legal action or text move, such as "knock 7h", the melds use only the
                cards that it keeps. Without it they use all the cards now in the hand.
            against: Give the melds that an opponent declared, as in ["7h 8h 9h"], if another
                referee let it choose them. The default is the engine's, once the view shows them.
        """
        return self.setup._spec.scorer_class(self).layout(move, against).melds

    def lay_offs(
        self, move: int | str | None = None, *, against: Sequence[Cards] | None = None
    ) -> list[tuple[str, list[str]]]:
        """Return the cards that this seat lays off at a showdown, beside its `best_melds`.

        Each is (card, the opponent's meld with that card added), in an order that can be played.
        Only gin, and three thirteen with `final_layoff`, have any. `best_melds` has the arguments.
        """
        return self.setup._spec.scorer_class(self).layout(move, against).lay_offs

    def action_name(self, action: int) -> str:
        """Return an action as a text move."""
        actions = self.setup.actions
        return actions[whole_number("an action", action, 0, len(actions) - 1)].name

    def sample_world(self, seed: int | None = None) -> Any:
        """Return a `Game` that agrees with all that this seat knows, with fresh generators. This is
        also called determinization.

        If the view is of a `Game` or a `Follower`, the seat's events are the same there, and the
        other seats' hidden draws are made up to fit. Otherwise its events open with the position.
        Raises `InvalidInput` if a `Follower` was told a move that no hidden cards could allow.
        """
        return self._sample_world(self._views, seed)

    # Games are built on views, so a subclass supplies these two from `core/worlds.py`.
    _sample_world: Callable[..., Any]
    _sample_worlds: Callable[..., Any]

    def _refusal(self, action: int) -> str:
        count = len(self.setup.actions)
        if not 0 <= action < count:
            return f"there is no action {shown(action)}; they run from 0 to {count - 1}"
        return f"cannot {self.action_name(action)}: {self._reason_against(action)}"

    def _reason_against(self, action: int) -> str:
        return "the game is over" if self.is_over else self._why_illegal(action)

    @abstractmethod
    def _why_illegal(self, action: int) -> str:
        """Say why an action is illegal. This is only wording, since the mask has already refused
        the action."""

    def _why_not_played(self, words: list[str]) -> str | None:
        """Say why a text move of several actions was refused, in terms of the whole move. None
        leaves it to the reason against the action that failed."""
        return None

    @abstractmethod
    def _plans_for(self, words: list[str]) -> Sequence[Plan]:
        """Return the ways to make a text move, legal or not, in the order in which to try them."""

    @abstractmethod
    def _describe_cards(self) -> list[str]: ...

    def __str__(self) -> str:
        status = "over" if self.is_over else f"turn {self.turn + 1}, seat {self.to_move} to move"
        if self._public["match"]["status"] == PAUSED:
            status = "the hand has ended"
        lines = [
            f"{self.setup.game} as seat {self.seat} sees it: {status}",
            *self._describe_cards(),
        ]
        if self.end_reason:
            lines.append(f"Last hand: {self.end_reason}, points {self.points}")
        if self.setup.episode == "match":
            lines.append(f"Totals: {self.totals}")
        return "\n".join(lines)

    @abstractmethod
    def _repr_svg_(self) -> str:
        """A notebook shows this."""

    if TYPE_CHECKING:  # Each game's view has more attributes than these.

        def __getattr__(self, name: str) -> Any: ...


def as_view(view: Any) -> View:
    if not isinstance(view, View):
        hint = "; for many views, call act" if isinstance(view, Views) else ""
        raise InvalidInput(
            f"expected a View, such as game.view() gives, not {type(view).__name__}{hint}"
        )
    return view


def each_view(views: Any) -> Iterator[View]:
    if not isinstance(views, Iterable) or getattr(views, "ndim", 1) == 0:
        hint = "; for one view, call choose" if isinstance(views, View) else ""
        raise InvalidInput(f"expected Views or a list of them, not {type(views).__name__}{hint}")
    return map(as_view, views)


def concatenate(parts: Sequence[Views]) -> Views:
    """Join views of games with the same options. This checks nothing."""
    first = parts[0]
    records = bytearray().join(part._records.tobytes() for part in parts)
    arrays = zip(*((part._masks, part._seats, part._episodes) for part in parts), strict=True)
    whole = Views(
        first.setup, np.frombuffer(records, first._records.dtype), *map(np.concatenate, arrays)
    )
    whole._history = min(part._history for part in parts)
    if all(part._handles for part in parts):
        whole._handles = [handle for part in parts for handle in part._handles or ()]
    elif whole._history:
        whole._logs = joined_logs([event_logs(part, whole._history) for part in parts])
    return whole


def with_history(views: AnyViews, length: int) -> AnyViews:
    """Return the same view or views with a `history` of so many events, if as many were kept."""
    if not length:
        return views
    if isinstance(views, View):
        return type(views)(with_history(views._views, length))
    is_kept = views._handles or (views._logs and length <= views._logs.rows.shape[-1])
    if length == views._history or not is_kept:
        return views
    twin = copy.copy(views)
    twin._history = length
    return twin


def event_logs(views: Views, length: int) -> Logs:
    """Return each view's latest events as records. The views must have kept as many."""
    if views._logs:
        return shortened(views._logs, length)
    # One event more shows whether the log has them all.
    parts = [latest(handle.read(length + 1).rows, length) for handle in views._handles or ()]
    return joined_logs(parts) if parts else Logs(np.zeros((0, length), ROW), np.zeros(0, np.int64))
