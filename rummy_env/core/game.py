"""A `Game` is a single game, for people, tests and search."""

import functools
import operator
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rummy_env.cards import words_in
from rummy_env.core.decks import stacked
from rummy_env.core.history import (
    MOVES_PER_SEGMENT,
    History,
    HistoryHandle,
    LinkedList,
    Moves,
    Segment,
)
from rummy_env.core.positions import position_states
from rummy_env.core.setup import Setup
from rummy_env.core.start import GameStart, Opening, deal_events, logged_events, position_events
from rummy_env.core.states import States
from rummy_env.core.stepper import Moment, moment_of, stepper_for
from rummy_env.core.view import Plan, View, Views
from rummy_env.engine.records import STILL_PLAYING
from rummy_env.engine.spec import Cards, Position
from rummy_env.errors import IllegalMove, InvalidInput, length, shown, whole_number
from rummy_env.events.history import history_length
from rummy_env.events.text import Event, events_in, information_state
from rummy_env.jit import Array
from rummy_env.threads import Lock, commit


class Ending(NamedTuple):
    """This says how a move ended a hand."""

    reason: int
    rewards: list[float]
    status: int


class Game:
    """A game is a hand or a match in progress. `options` are those of `Setup`.

    A Game sees every card. Give agents a `view` instead. A move that is interrupted, as by Ctrl-C,
    is made whole or not at all.

    Args:
        game: This is one of `GAMES`.
        seed: This fixes the deals.
        decks: These fix the first hands' cards in the order dealt, as in ["7h Ks 2c"]: all of seat
            0's, then each other seat's, the up-card, and the stock. Cards not named lie shuffled
            below those, and later hands are shuffled.
        history: A view's `history` has this many events.
    """

    def __init__(
        self,
        game: str,
        *,
        seed: int | None = None,
        decks: Sequence[Cards] | None = None,
        history: int = 0,
        **options: Any,
    ) -> None:
        states, history = States.undealt(Setup(game, **options), 1, seed), history_length(history)
        if decks is not None:
            states.decks = stacked(states.setup, decks, seed)
        states.deal(states.all_rows)
        self._adopt(states, GameStart(states.copy(), deal_events), history)

    def _adopt(self, states: States, start: GameStart, history: int) -> None:
        self._setup, self._start, self._history = states.setup, start, history
        self._stepper, self._now = stepper_for(states.setup), moment_of(states)
        self._segments: LinkedList[Segment] = LinkedList()
        self._recent: Moves = ()
        self._hand_end: tuple[States, int] | None = None
        """This holds the state in which the last hand was ended, and the action that ended it."""
        self._lock = Lock()

    @property
    def _states(self) -> States:
        return self._states_at(self._now)

    def _states_at(self, now: Moment) -> States:
        state, *_ = now
        return self._start.states.holding(state)

    @property
    def _mover(self) -> View:
        """This is the mover's view, without its events."""
        return self._setup._spec.view_class(self._views_at(self._now))

    def _views_at(self, now: Moment, seat: int | None = None) -> Views:
        _, mover, view, mask = now
        if seat is None or seat == mover:
            episodes = self._start.states.episodes
            return Views(self._setup, view, mask[None], _alone(mover), episodes)
        states = self._states_at(now)
        return states.look(states.all_rows, seat)

    @classmethod
    def from_position(
        cls,
        game: str,
        *,
        hands: Sequence[Cards],
        discard: Cards = "",
        stock: Cards = "",
        table: Sequence[tuple[int, Cards]] = (),
        to_move: int = 0,
        totals: Sequence[int] | None = None,
        hands_won: Sequence[int] | None = None,
        seed: int | None = 0,
        history: int = 0,
        turn: int | None = None,
        dealer: int | None = None,
        known: Sequence[Cards] | None = None,
        discarded: Sequence[Cards] | None = None,
        passed: Sequence[Cards] | None = None,
        discard_turns: Mapping[str, int] | None = None,
        hands_played: int | None = None,
        **options: Any,
    ) -> "Game":
        """Start a game at an ordinary turn in mid-hand, before the draw.

        The arguments from `turn` on are what the seats remember, in the form of the `View`
        attributes with those names. Those left out follow from the shortest past that fits the
        cards: the seats drew from the stock in turn, and their discards make up the pile.

        Args:
            hands: Give each seat's cards, as in "7h 8h 9h". The number of hands sets `players`.
            discard: Give the pile, top card last. If it is empty, an unnamed card is turned up.
            stock: These cards are drawn next, in order. Cards not named lie shuffled below them.
            table: Give (owner, cards) for each meld on the table.
            to_move: This seat is to draw.
            totals: In a match, give each seat's score so far.
            hands_won: In a match, give the number of hands that each seat has won.
            seed: This shuffles the unnamed cards and deals any later hands.
            history: A view's `history` has this many events.
            turn: This many turns have been completed in this hand.
            dealer: This seat dealt the hand.
            known: For each seat, give the cards that everyone knows it to hold.
            discarded: For each seat, give the cards that it has discarded.
            passed: For each seat, give the up-cards that it did not take.
            discard_turns: Give the turn, from 1, on which each card was last discarded.
            hands_played: In a match, this many hands have ended. The default is the fewest that
                fit the score.
            **options: Give those of `Setup`, and any further facts that the game's page lists.
        """
        if isinstance(hands, str) or not isinstance(hands, Sequence):
            raise InvalidInput("hands must be a list with each seat's cards, as in ['7h 8h', '2c']")
        names = Setup(game, preset=options.get("preset"))._spec.position_facts
        facts = {name: options.pop(name) for name in names if name in options}
        setup = Setup(game, **{"players": length(hands), **options})
        if length(hands) != setup.players:
            raise InvalidInput(
                f"{setup.players} players need {setup.players} hands, not {length(hands)}"
            )
        last_seat = setup.players - 1
        if not isinstance(table, Sequence) or not all(
            isinstance(meld, tuple | list) and len(meld) == 2 for meld in table
        ):
            raise InvalidInput("table must be a list of (owner, cards), as in [(1, '6h 7h 8h')]")
        melds = [(whole_number("an owner", owner, 0, last_seat), cards) for owner, cards in table]
        to_move = whole_number("to_move", to_move, 0, last_seat)
        facts |= {"totals": totals, "hands_won": hands_won, "hands_played": hands_played}
        facts |= {"turn": turn, "dealer": dealer, "known": known, "discarded": discarded}
        facts |= {"passed": passed, "discard_turns": discard_turns}
        given = {name: fact for name, fact in facts.items() if fact is not None}
        position = Position(hands, discard, stock, melds, to_move, seed, given)
        states, started = position_states(setup, position), cls.__new__(cls)
        start = GameStart(states.copy(), position_events, is_position=True)
        started._adopt(states, start, history_length(history))
        return started

    @property
    def setup(self) -> Setup:
        """The setup has the game's name, rules and spaces."""
        return self._setup

    @property
    def to_move(self) -> int:
        """This is the seat to move. Once the game is over, it is the seat that moved last."""
        _, mover, _, _ = self._now
        return mover

    @property
    def is_over(self) -> bool:
        """This is true if the episode, a hand or a match, has ended."""
        return self._mover.is_over

    @property
    def end_reason(self) -> str | None:
        """This names why the last finished hand ended."""
        return self._mover.end_reason

    @property
    def points(self) -> list[int]:
        """This list has each seat's score for the last finished hand, as the rules count it."""
        return self._mover.points

    @property
    def totals(self) -> list[int]:
        """This list has each seat's match score. It includes the match's bonuses once the match is
        over."""
        return self._mover.totals

    @property
    def winners(self) -> list[int]:
        """These seats won by the rules. The list is empty while play goes on, and after a draw."""
        return self._mover.winners

    @property
    def moves(self) -> list[tuple[int, int]]:
        """This list has (seat, action) for each action so far."""
        return self._game_history().moves

    def hand(self, seat: int) -> list[str]:
        """Return a seat's cards by name, as in ["7h", "8h", "Kc"]."""
        return self.view(seat).hand

    def view(self, seat: int | None = None) -> View:
        """Return what a seat may know. The default is the seat to move."""
        own = vars(self).copy()  # So that no other thread's move comes between its parts.
        views = self._views_at(own["_now"], None if seat is None else self._checked(seat))
        history = History(own["_start"], own["_segments"], own["_recent"])
        handle = HistoryHandle(history, views._seats.item())
        return self._setup._spec.view_class(views._with_handle(handle, self._history))

    def final_view(self, seat: int) -> View:
        """Return a seat's view at the end of the last finished hand, with the cards that were
        shown.

        A match deals its next hand at once, so `view` has the new cards. Nobody is to move in this
        view, and it `is_over` only if the episode is.
        """
        seat, hand_end = self._checked(seat), self._hand_end
        if self.is_over:
            return self.view(seat)
        if hand_end is None:
            raise InvalidInput("no hand has ended in this game yet")
        states, action = hand_end
        view = game_at_hand_end(game_from_states(states.copy()), action).view(seat)
        return type(view)(view._views._paused())

    def _checked(self, seat: int) -> int:
        return whole_number("seat", seat, 0, self.setup.players - 1)

    def events(self, seat: int) -> list[Event]:
        """Return the episode so far as a seat saw it: deals, moves, its own draws, showdowns and
        scores.

        They open with the position if the game did not begin with a deal.
        """
        rows, position = self._game_history().events(seats=self._checked(seat))
        return events_in(rows, self.setup._spec, position)

    def information_state(self, seat: int) -> str:
        """Return all that a seat has seen, as text. Two games with the same options give the same
        text exactly if the seat cannot tell them apart."""
        rows, position = self._game_history().events(seats=(seat := self._checked(seat)))
        return information_state(self.setup._spec, seat, rows, position)

    def legal_actions(self) -> list[int]:
        """Return the actions that `step` accepts now, in order. There are none once the game is
        over."""
        *_, mask = self._now
        return mask.nonzero()[0].tolist()

    def action_name(self, action: int) -> str:
        """Return an action as a text move that `play` reads."""
        return self._mover.action_name(action)

    def step(self, action: int) -> list[float]:
        """Make one move and return each seat's reward for it. Raises `IllegalMove`."""
        with self._lock:
            changes, _, ending = self._try_step(action)
            commit((self, changes))
        return ending.rewards if ending else [0.0] * self._setup.players

    def play(self, move: str) -> list[float]:
        """Make a text move, such as "discard 7h", whole or not at all. Returns as `step` does."""
        if not isinstance(move, str):
            raise IllegalMove(f"a move is text, such as 'draw stock', not {shown(move)}")
        with self._lock:
            words = words_in(move)
            try:
                plans = self._mover._plans_for(words)
            except InvalidInput as error:
                raise IllegalMove(str(error)) from None
            refusals = []
            for plan in plans:
                trial = self.clone()
                try:
                    rewards = trial._follow(plan)
                except InvalidInput as error:
                    refusals.append(error)
                else:
                    commit((self, vars(trial) | {"_lock": self._lock}))
                    return rewards
            reason = self._mover._why_not_played(words) or refusals[0]
        raise IllegalMove(f"cannot {' '.join(move.split())}: {reason}")

    def _follow(self, plan: Plan) -> list[float]:
        rewards, hands = [], self._mover.hands_played
        for part in plan:
            if self._mover.hands_played != hands:
                raise InvalidInput("the hand would be over before the move is")
            for action in part(self._mover) if callable(part) else [part]:
                if action not in self.legal_actions():
                    raise InvalidInput(self._mover._reason_against(action))
                rewards = self.step(action)
        return rewards

    def _game_history(self) -> History:
        own = vars(self).copy()  # So that no other thread's move comes between its parts.
        return History(own["_start"], own["_segments"], own["_recent"])

    def _restarted(self) -> "Game":
        first = Game.__new__(Game)
        first._adopt(self._start.states.copy(), self._start, self._history)
        return first

    def _observe(self, seat: int) -> tuple[Array, Array]:
        """Return a seat's observation and mask. It takes fewer Python calls than a View's."""
        _, mover, view, mask = now = self._now
        if seat != mover:
            views = self._views_at(now, seat)
            return views.observation[0], views._masks.flatten()
        return self._stepper.encode(view), mask.copy()

    def _try_step(self, action: Any) -> tuple[dict[str, Any], int, Ending | None]:
        """Make a move on a copy. Returns the changes that `commit` makes it with, the seat then to
        move, and the ending if the move ends a hand."""
        before, mover, _, mask = self._now
        action = as_action(action)
        if not (0 <= action < len(mask) and mask[action]):
            raise IllegalMove(self._mover._refusal(action))
        if self._start.states.decks is None:
            now, reason = self._stepper.move(before, action)
        else:
            states = self._states.copy()
            reason = states.advance(states.all_rows, np.array([action])).reasons.item()
            now = moment_of(states)
        (_, seat, _, _), recent = now, (*self._recent, (mover, action))
        changes: dict[str, Any] = {"_now": now, "_recent": recent}
        if len(recent) == MOVES_PER_SEGMENT:
            segment = Segment(recent, self._states_at(now))
            changes |= {"_segments": self._segments.plus(segment), "_recent": ()}
        if reason == STILL_PLAYING:
            return changes, seat, None
        changes["_hand_end"], states = (self._states, action), self._states_at(now)
        return changes, seat, Ending(reason, states.last_rewards(), states.match["status"].item())

    def clone(self) -> "Game":
        """Return an independent copy that plays on exactly as this game would."""
        copy = Game.__new__(Game)
        vars(copy).update(vars(self), _lock=Lock())
        copy._now = (copy._states.copy().records, *copy._now[1:])
        return copy

    __copy__ = clone

    def __str__(self) -> str:
        return str(self._mover)

    def _repr_svg_(self) -> str:
        return self._mover._repr_svg_()


@functools.cache
def _alone(seat: int) -> Array:
    """Return a seat as an array. It is shared, so nothing may write to it."""
    return np.array([seat], np.int64)


def as_action(action: Any) -> int:
    try:
        if not isinstance(action, bool):
            return operator.index(action)
    except TypeError:
        pass
    raise IllegalMove(f"an action is a whole number, not {shown(action)}")


def game_from_states(
    states: States,
    opening: Opening = position_events,
    history: int = 0,
) -> Game:
    """Return a game that takes over a single state. `opening` gives its events so far, unless a log
    has them all."""
    if (logs := states.logs) and logs.counts[0] <= states.history:
        opening = functools.partial(logged_events, logs.rows[0, :, : logs.counts[0]])
    game, states.logs = Game.__new__(Game), None
    game._adopt(states, GameStart(states.copy(), opening), history)
    return game


def game_at_hand_end(before: Game, action: int) -> Game:
    """Return the game after an action that ends a hand, with that hand's cards still lying there.

    It is for looking at: a match that would go on reads as over and truncated.
    """
    frozen = before.clone()
    public = frozen._states.records["public"]
    most_hands = public["rules"]["max_hands"].copy()
    public["rules"]["max_hands"] = public["match"]["hands_played"] + 1  # So none is dealt after it.
    frozen.step(action)
    frozen._states.records["public"]["rules"]["max_hands"] = most_hands
    frozen._now = moment_of(frozen._states)
    return frozen
