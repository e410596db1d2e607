"""What one seat may know, for one game (`View`) and for many (`Views`)."""

import copy
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from rummy_env.core.indices import NoSuchRow, rows_named
from rummy_env.core.keys import EventLog, keys_of
from rummy_env.core.observations import observations_of
from rummy_env.core.setup import OBSERVATIONS, Setup
from rummy_env.engine import drivers
from rummy_env.engine.records import Status, as_bytes, copied_records
from rummy_env.engine.spec import Cards
from rummy_env.errors import IllegalMove, InvalidInput, one_of, shown, whole_number
from rummy_env.events.history import history_in
from rummy_env.events.rows import ROW, Logs, joined_logs, latest, logs_at, shortened
from rummy_env.jit import Array, Record

if TYPE_CHECKING:
    from rummy_env.core.batch import Batch
    from rummy_env.core.game import Game


Plan = Sequence[int | Callable[[Any], list[int]]]
"""Actions in order. A function gives some from the view as it is by then."""


_PAUSED = len(Status)
"""A status that only views have: a hand has ended, and the episode goes on."""


class _NotAskedFor(InvalidInput, AttributeError):
    """So that `hasattr` and `inspect` can look at any view."""


class Views:
    """The views of many games at once.

    A number as an index gives a `View`, and so does iterating. A slice, a list of numbers or a
    boolean for each view gives a `Views`.
    """

    _history = 0
    """How many events `history` gives. They come from one of the next two."""
    _logs: Logs | None = None
    _memories: Sequence[Any] | None = None
    """Of single games: for each, its `EventLog` or what can `recall` it."""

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
        records = np.frombuffer(
            bytearray().join(part._records.tobytes() for part in parts), parts[0]._records.dtype
        )
        arrays = zip(*((part._masks, part._seats, part._episodes) for part in parts), strict=True)
        whole = cls(parts[0].setup, records, *map(np.concatenate, arrays))
        whole._history = min(part._history for part in parts)
        if all(part._memories for part in parts):
            whole._memories = [memory for part in parts for memory in part._memories or ()]
        elif whole._history:
            whole._logs = joined_logs([logs_of(part, whole._history) for part in parts])
        return whole

    @property
    def seat(self) -> Array:
        """int64: whose view each is."""
        return self._seats.copy()

    @property
    def key(self) -> Array:
        """int64: the same for one seat all through one episode, and for no other seat or episode,
        even of the same deal. An agent can keep its memories under it. No seed fixes it, and it
        has no relation to any other key."""
        return keys_of(self._episodes, self._seats)

    @property
    def history(self) -> Array:
        """int16 [views, N, fields]: each seat's last N events, the newest last, after any rows of
        zeros. Ask for it with `history=N`, as an option or as an agent's attribute.

        `Event.FIELDS` names the columns. Seats count from the viewer's, and -1 means none.
        """
        if not self._history:
            raise _NotAskedFor("these views have no history; give their game the option history=N")
        logs = self._logs or logs_of(self, self._history)
        return history_in(logs, self._seats, self.setup.players, self._history)

    @property
    def action_mask(self) -> Array:
        """int8, one row a view. A row is all zero where the seat is not to move."""
        return self._masks.copy()

    @property
    def observation(self) -> Array:
        """float32, one row a view, of the kind that the setup names."""
        return encoded(self, self.setup.observation)

    def encode(self, observation: str) -> Array:
        """An observation of any kind, such as "planes", whichever the setup names."""
        return encoded(self, one_of("observation", observation, OBSERVATIONS))

    def sample_worlds(
        self, count: int, seed: int | None = None, *, observation: str | None = None
    ) -> "Batch":
        """`count` full games for each view, which agree with all that its seat knows.

        They come view by view, in a `Batch` that is ready to step and does not deal again. Its
        `observation` is the views' unless you name another; "none" is the fastest.
        """
        from rummy_env.core.worlds import sampled_worlds

        return sampled_worlds(self, count, seed, observation)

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
            return take(self, rows_named(index, len(self), "view"))
        except IndexError:
            raise NoSuchRow(f"there is no view {shown(index)} among {len(self)}") from None
        return self.setup._spec.view_class(take(self, [place]))

    def __iter__(self) -> Iterator["View"]:
        return (self[index] for index in range(len(self)))


class View(ABC):
    """All that one seat may know. It is a snapshot, and holds no reference to its game.

    Each game adds its cards by name: see docs/interfaces.md.
    """

    def __init__(self, views: Views) -> None:
        self._views = views
        self.seat: int = views._seats.item()

    @property
    def _records(self) -> Array:
        """Its one record, in an array, as entry points take it."""
        return self._views._records

    @property
    def _public(self) -> Record:
        return self._records[0]["public"]

    def _per_seat(self, values: Array) -> list[Any]:
        return values[: self.setup.players].tolist()

    @property
    def setup(self) -> Setup:
        """The game's name, rules and spaces."""
        return self._views.setup

    @property
    def observation(self) -> Array:
        """float32, from 0 to 1. `setup.layout` says where each named block lies."""
        return self._views.observation[0]

    @property
    def key(self) -> int:
        """The same for this seat all through this episode, and for no other: see `Views.key`."""
        return self._views.key.item()

    @property
    def history(self) -> Array:
        """int16 [N, fields]: this seat's last events, as in `Views.history`."""
        return self._views.history[0]

    @property
    def action_mask(self) -> Array:
        """int8; all zero unless this seat is to move."""
        return self._views._masks[0].copy()

    def legal_actions(self) -> list[int]:
        """The numbers of this seat's legal actions, in order; none unless it is to move."""
        return np.flatnonzero(self._views._masks).tolist()

    @property
    def to_move(self) -> int:
        """The seat to move; once the game is over, the seat that moved last."""
        return int(self._public["play"]["to_move"])

    @property
    def dealer(self) -> int:
        """The seat that dealt this hand."""
        return int(self._public["match"]["dealer"])

    @property
    def turn(self) -> int:
        """Turns completed in this hand, by all seats."""
        return int(self._public["play"]["turn"])

    @property
    def is_over(self) -> bool:
        """Whether the episode, a hand or a match, has ended."""
        return self._public["match"]["status"].item() not in (Status.PLAYING, _PAUSED)

    @property
    def is_truncated(self) -> bool:
        """Whether a match was cut off at `max_hands`."""
        return bool(self._public["match"]["status"] == Status.TRUNCATED)

    @property
    def hands_played(self) -> int:
        """How many hands of the episode have ended."""
        return int(self._public["match"]["hands_played"])

    @property
    def end_reason(self) -> str | None:
        """Why the last finished hand ended."""
        return self.setup.end_reasons[self._public["match"]["history"][0]["reason"]]

    @property
    def points(self) -> list[int]:
        """The rules' score of the last finished hand, per seat."""
        return self._per_seat(self._public["match"]["history"][0]["points"])

    @property
    def totals(self) -> list[int]:
        """The match score per seat, with the match's bonuses once it is over."""
        return self._per_seat(self._public["match"]["totals"])

    @property
    def winners(self) -> list[int]:
        """The seats that won by the rules. Empty while play goes on, and after a draw."""
        return np.flatnonzero(self._public["match"]["winners"]).tolist()

    @property
    def eliminated(self) -> list[bool]:
        """Per seat, whether it is out of the match."""
        seats = int(self._public["match"]["eliminated"])
        return [bool(seats >> seat & 1) for seat in range(self.setup.players)]

    @property
    @abstractmethod
    def hand(self) -> list[str]:
        """This seat's cards by name, as in ["7h", "8h", "Kc"]."""

    def best_melds(
        self, move: int | str | None = None, *, against: Sequence[Cards] | None = None
    ) -> list[list[str]]:
        """The melds that the engine would declare for this seat, each as its cards by name.

        A run goes from low to high, with its wild cards in their places. Cards in no meld are left
        out, and so are those in `lay_offs`.

        Args:
            move: A legal action or text move, such as "knock 7h". The melds are then those of the
                cards that it keeps. Without it they are of all the cards now in the hand.
            against: The melds that a rival has declared, as in ["7h 8h 9h"], if another referee
                let it choose them. By default they are the engine's, once the view shows them.
        """
        return self.setup._spec.scorer_class(self).layout(move, against).melds

    def lay_offs(
        self, move: int | str | None = None, *, against: Sequence[Cards] | None = None
    ) -> list[tuple[str, list[str]]]:
        """The cards that this seat lays off at a showdown, beside its `best_melds`.

        Each is (card, the rival's meld with that card added), in an order that can be played. Only
        gin, and three thirteen with `final_layoff`, have any. The arguments are as in `best_melds`.
        """
        return self.setup._spec.scorer_class(self).layout(move, against).lay_offs

    def action_name(self, action: int) -> str:
        """An action as a text move."""
        actions = self.setup.actions
        return actions[whole_number("an action", action, 0, len(actions) - 1)].name

    def sample_world(self, seed: int | None = None) -> "Game":
        """A full game that agrees with all that this seat knows, with fresh generators.

        If the view is of a `Game` or a `Follower`, the seat's events are the same there, and the
        other seats' hidden draws are made up to fit. Otherwise its events open with the position.
        Raises `InvalidInput` if a `Follower` was told a move that no hidden cards could allow.
        """
        from rummy_env.core.worlds import sampled_world

        return sampled_world(self._views, seed)

    def _refusal(self, action: int) -> str:
        count = len(self.setup.actions)
        if not 0 <= action < count:
            return f"there is no action {shown(action)}; they run from 0 to {count - 1}"
        return f"cannot {self.action_name(action)}: {self._reason_against(action)}"

    def _reason_against(self, action: int) -> str:
        return "the game is over" if self.is_over else self._why_illegal(action)

    @abstractmethod
    def _why_illegal(self, action: int) -> str:
        """Only the wording: the mask has already refused the action."""

    def _why_not_played(self, words: list[str]) -> str | None:
        """Why a text move of several actions was refused, in terms of the whole move. None leaves
        it to the reason against the action that failed."""
        return None

    @abstractmethod
    def _plans_for(self, words: list[str]) -> Sequence[Plan]:
        """The ways to make a text move, legal or not, in the order in which to try them."""

    @abstractmethod
    def _describe_cards(self) -> list[str]: ...

    def __str__(self) -> str:
        status = "over" if self.is_over else f"turn {self.turn + 1}, seat {self.to_move} to move"
        if self._public["match"]["status"] == _PAUSED:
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
        raise InvalidInput(
            f"expected a View, such as game.view() gives, not {type(view).__name__}"
            + "; for many views, call act" * isinstance(view, Views)
        )
    return view


def each_view(views: Any) -> Iterator[View]:
    if not isinstance(views, Iterable) or getattr(views, "ndim", 1) == 0:
        raise InvalidInput(
            f"expected Views or a list of them, not {type(views).__name__}"
            + "; for one view, call choose" * isinstance(views, View)
        )
    return map(as_view, views)


# For the rest of the package. As members these would be public, and they check and copy nothing.


def records_of(views: Views | View) -> Array:
    return views._records


def masks_of(views: Views) -> Array:
    return views._masks


def views_of(view: View) -> Views:
    """The one view as a batch."""
    return view._views


def public_of(view: View) -> Record:
    return view._public


def play_of(view: View) -> Record:
    """What all know of the hand in progress."""
    return view._public["play"]


def encoded(views: Views, kind: str) -> Array:
    return observations_of(views.setup, views._records, kind)


def take(views: Views, rows: Any) -> Views:
    records = copied_records(views._records, rows)
    some = Views(
        views.setup, records, views._masks[rows], views._seats[rows], views._episodes[rows]
    )
    some._history, some._logs = views._history, views._logs and logs_at(views._logs, rows)
    if views._memories:
        some._memories = [views._memories[row] for row in rows]
    return some


def paused(views: Views) -> Views:
    """A copy in which the hand has ended, so that nobody is to move, but the episode has not."""
    twin = take(views, np.arange(len(views)))
    twin._records["public"]["match"]["status"], twin._masks[:] = _PAUSED, 0
    return twin


def check_not_paused(views: Views) -> None:
    if (views._records["public"]["match"]["status"] == _PAUSED).any():
        raise InvalidInput("a view between two hands has no world to sample")


def as_in_a_match(views: Views) -> Views:
    """Single hands, as the first hands of matches. It is for observing them, and no more."""
    twin = copy.copy(views)
    twin._records = copied_records(views._records, np.arange(len(views)))
    twin._records["public"]["is_match"] = True
    return twin


def last_points(views: Views) -> Array:
    """Each seat's zero-sum points for each game's last hand, whatever the setup's reward."""
    points = np.zeros((len(views), views.setup.players))
    drivers.pay_points(copied_records(views._records, np.arange(len(views))), points)
    return points


def joined(parts: Sequence[Views]) -> Views:
    """Of one batch of games, at different times."""
    records = np.concatenate([as_bytes(part._records) for part in parts])
    arrays = zip(*((part._masks, part._seats, part._episodes) for part in parts), strict=True)
    whole = Views(
        parts[0].setup, records.view(parts[0]._records.dtype), *map(np.concatenate, arrays)
    )
    if parts[0]._history:
        whole._history = parts[0]._history
        whole._logs = joined_logs([logs_of(part, whole._history) for part in parts])
    return whole


def remembering(views: Views, memory: Any, history: int) -> Views:
    """A single game's, with what can recall its `EventLog`."""
    own = Views(views.setup, views._records, views._masks, views._seats, views._episodes)
    own._memories, own._history = [memory], history
    return own


def with_history(views: Views, length: int) -> Views:
    """For an agent that asks for so many events, if there are as many."""
    is_kept = views._memories or (views._logs and length <= views._logs.rows.shape[-1])
    if not length or length == views._history or not is_kept:
        return views
    twin = copy.copy(views)
    twin._history = length
    return twin


def view_with_history(view: View, length: int) -> View:
    return type(view)(with_history(view._views, length)) if length else view


def recalled(memory: Any, least: int | None) -> EventLog:
    """All of a seat's events, or at least so many of the latest."""
    return memory if isinstance(memory, EventLog) else memory.recall(least)


def logs_of(views: Views, length: int) -> Logs:
    """Of so many events. The views must have as many."""
    if views._logs:
        return shortened(views._logs, length)
    # One event more shows whether the log has them all.
    parts = [latest(recalled(memory, length + 1).rows, length) for memory in views._memories or ()]
    return joined_logs(parts) if parts else Logs(np.zeros((0, length), ROW), np.zeros(0, np.int64))


def mover_masks(views: Views) -> Array:
    """The masks, for an agent that is about to choose."""
    if not views._masks.any(axis=1).all():
        raise IllegalMove("an agent was given the view of a seat that is not to move")
    return views._masks


def are_legal(views: Views, actions: Array) -> Array:
    in_range = (actions >= 0) & (actions < views._masks.shape[1])
    return in_range & (views._masks[np.arange(len(views)), actions * in_range] != 0)


def plans_for(view: View, words: list[str]) -> Sequence[Plan]:
    """The ways to make a text move, legal or not."""
    return view._plans_for(words)


def refusal(view: View, action: int) -> str:
    """Why an action that the mask refuses is illegal."""
    return view._refusal(action)


def check_actions(views: Views, actions: Array, rows: Array) -> None:
    """Raise for the first illegal action, if there is one. `rows` number the games."""
    legal = are_legal(views, actions)
    if not legal.all():
        index = int(legal.argmin())
        raise IllegalMove(f"game {rows[index]}: {refusal(views[index], int(actions[index]))}")
