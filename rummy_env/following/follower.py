"""A `Follower` tracks one seat at a table that someone else runs."""

import contextlib
import itertools
import json
import random
from collections.abc import Iterator
from typing import Any, NamedTuple

from rummy_env.cards import NO_CARD, parse_card, parse_cards
from rummy_env.core.history import LinkedList
from rummy_env.core.setup import Setup
from rummy_env.core.start import position_events
from rummy_env.core.states import States
from rummy_env.core.view import Plan, View, Views
from rummy_env.engine.records import Status
from rummy_env.errors import InvalidInput, one_of, shown, whole_number
from rummy_env.events.history import EventLog, history_length
from rummy_env.events.rows import ABSENT, Kind, joined_rows
from rummy_env.events.text import Event
from rummy_env.following.guessing import guess
from rummy_env.following.moves import Move, view_of_mover
from rummy_env.following.openings import after_deal, after_position
from rummy_env.following.parser import at_line, numbered_lines, parse_line
from rummy_env.following.readings import draws_of, parts_of, readings_of
from rummy_env.following.refereeing import result_at_hand_end
from rummy_env.following.steps import Fact, Impossible, ReportedStep, StepResult, opening_facts
from rummy_env.following.wording import Line, Wording, closing_verb
from rummy_env.jit import Array
from rummy_env.threads import Lock

_A_DEAL = "the deal"
_DRAWS = (["draw", "stock"], ["draw", "discard"])


class _Ambiguous(InvalidInput):
    """The words could mean more than one possible move."""


class _Knowledge(NamedTuple):
    """This holds all that a follower knows. It never changes, so an event that is refused leaves no
    trace."""

    before: States
    step: ReportedStep | None
    outcome: StepResult
    earlier: LinkedList[Array] = LinkedList()
    """These are the events of the earlier steps."""
    earlier_count: int = 0
    position: str = ""
    moves: LinkedList[tuple[States, int, int]] = LinkedList()
    """Each move so far has the state before it, the number of earlier steps, and its action."""

    @property
    def awaits(self) -> str:
        return self.outcome.awaits or (_A_DEAL if self.outcome.deals_next else "")

    @property
    def rows(self) -> LinkedList[Array]:
        return self.earlier if self.outcome.rows is None else self.earlier.plus(self.outcome.rows)


class _HistoryHandle(NamedTuple):
    parts: LinkedList[Array]
    position: str

    def read(self, min_events: int | None = None) -> EventLog:
        # Each part has an event or more.
        return EventLog(
            joined_rows([*itertools.islice(self.parts, min_events)][::-1]), self.position
        )


class Follower:
    """A follower is told what one seat sees of a game that someone else deals, and gives that
    seat's `View`.

    It takes the dealer, the end of a hand and the score as it is told them, and works out what it
    is not told. docs/following.md has the wording that it reads.

    Args:
        game: This is one of `GAMES`.
        seat: It follows this seat.
        history: A view's `history` has this many events.
        **options: These are the options of `Setup`.
    """

    def __init__(self, game: str, seat: int = 0, *, history: int = 0, **options: Any) -> None:
        self.setup = Setup(game, **options)
        self.seat = whole_number("seat", seat, 0, self.setup.players - 1)
        self._history, self._lock = history_length(history), Lock()
        states = States.undealt(self.setup, 1, seed=0)
        self._knowledge = _Knowledge(states, None, StepResult(states, deals_next=True))
        self._episodes = states.episodes

    @property
    def awaits(self) -> str | None:
        """This names what it must be told before play can go on, such as "the deal"; otherwise
        None."""
        return self._knowledge.awaits or None

    def see(self, event: Event | str) -> None:
        """Take in an event, or the text of one or more, a line each. The text may be in
        ordinary wording, such as "seat 1 discards Kd".

        If any is impossible, raises `InvalidInput` with the reason, and nothing changes.
        """
        with self._lock:
            knowledge, lines = self._knowledge, numbered_lines(event)
            for number, text in lines:
                with at_line(number if len(lines) > 1 else None):
                    for line in parse_line(text, self._wording):
                        knowledge = self._told(knowledge, line)
            self._knowledge = knowledge

    def view(self) -> View:
        """Return what the seat knows now, as `Game.view` would give it.

        Between two hands, and once a knock or a declaration has shown the mover's cards, it is the
        view of the hand that has ended, in which nobody is to move. At other times it raises while
        the follower `awaits` more.
        """
        knowledge = self._knowledge
        if awaits := knowledge.awaits:
            ended = result_at_hand_end(
                knowledge.before, self.seat, knowledge.step, knowledge.outcome
            )
            if ended is None:
                raise InvalidInput(f"there is no view until the follower is told {awaits}")
            knowledge = knowledge._replace(outcome=ended)
        views = self._views_of(knowledge.outcome.states, knowledge.rows, knowledge.position)
        return self.setup._spec.view_class(views._paused() if awaits else views)

    @property
    def _wording(self) -> Wording:
        return Wording(self.setup, self.seat)

    def _views_of(self, states: States, rows: LinkedList[Array], position: str) -> Views:
        states, memory = (
            States(self.setup, states.records, self._episodes),
            _HistoryHandle(rows, position),
        )
        return states.look(states.all_rows, self.seat)._with_handle(memory, self._history)

    def _told(self, knowledge: _Knowledge, line: Line) -> _Knowledge:
        try:
            return self._after(knowledge, line)
        except _Ambiguous as error:
            raise InvalidInput(f"{shown(line.text)} is ambiguous: {error}") from None
        except InvalidInput as error:
            raise Impossible(f"{shown(line.text)} is impossible: {error}") from None

    def _after(self, knowledge: _Knowledge, line: Line) -> _Knowledge:
        if line.seat == ABSENT and line.kind in (Kind.MOVE, Kind.DRAW):
            line = line._replace(seat=int(knowledge.outcome.states.to_move[0]))
        if line.kind == Kind.MOVE or (line.kind == Kind.DRAW and not self._has_drawn(knowledge)):
            return self._after_move(knowledge, line)
        if line.kind == Kind.POSITION:
            if knowledge.step:
                raise Impossible("a position can only be the first event")
            opened = self._begin(
                knowledge, ReportedStep(line.kind, line.seat, _parse_facts(line.words))
            )
            return opened._replace(position=position_events(opened.outcome.states).position)
        if line.kind == Kind.DEAL:
            if knowledge.awaits != _A_DEAL:
                raise _out_of_order(knowledge, "the hand is not over")
            return self._begin(knowledge, ReportedStep(line.kind, line.seat, line.number))
        if knowledge.step is None:
            raise _out_of_order(knowledge, "")
        return self._resolve(knowledge, self._extend_step(knowledge.step, line))

    def _has_drawn(self, knowledge: _Knowledge) -> bool:
        """Return whether the last move drew cards. "Draws" then tells them, and is no new move."""
        step, rows, spec = knowledge.step, knowledge.outcome.rows, self.setup._spec
        if step is None or step.kind != Kind.MOVE:
            return False
        is_draw = spec.actions[step.detail].kind in (*spec.habits.pile_draws, "draw stock")
        return is_draw or (rows is not None and Kind.DRAW in rows["kind"])

    def _extend_step(self, step: ReportedStep, line: Line) -> ReportedStep:
        is_ending = line.kind in (Kind.END, Kind.SCORE) or NO_CARD in line.cards
        if is_ending and step.kind != Kind.MOVE:
            raise Impossible("the hand is not over")
        if (
            step.ending
            if line.kind == Kind.END
            else line.kind == Kind.SCORE and line.seat in step.scores
        ):
            raise Impossible("that has been told already")
        if line.kind == Kind.END:
            reasons = self.setup._spec.end_reasons
            reason = self.setup.end_reasons.index(one_of("end", line.words, reasons))
            return step._replace(ending=(reason, line.seat))
        if line.kind == Kind.SCORE:
            return step._replace(scores={**step.scores, line.seat: line.number or 0})
        if line.kind == Kind.TURN_UP:
            heights = enumerate(line.cards, len(step.cards(Kind.TURN_UP)))
            facts = [Fact(line.kind, height, card) for height, card in heights]
        else:
            facts = [Fact(line.kind, line.seat, card) for card in line.cards]
        if line.words == "layoff":  # The card may have been shown already.
            facts = [fact for fact in facts if fact not in step.facts]
        return step._replace(facts=(*step.facts, *facts))

    def _begin(self, knowledge: _Knowledge, step: ReportedStep) -> _Knowledge:
        begun = knowledge._replace(before=knowledge.outcome.states, earlier=knowledge.rows)
        begun = begun._replace(
            earlier_count=begun.earlier_count + (knowledge.outcome.rows is not None)
        )
        if step.kind == Kind.MOVE:
            move = (begun.before, begun.earlier_count, step.detail)
            begun = begun._replace(moves=knowledge.moves.plus(move))
        return self._resolve(begun, step)

    def _resolve(self, knowledge: _Knowledge, step: ReportedStep) -> _Knowledge:
        known = (knowledge.before, self.seat, step, random.Random(0))
        if step.kind == Kind.MOVE:
            outcome = Move(*known).outcome()
        else:
            outcome = (after_deal if step.kind == Kind.DEAL else after_position)(*known)
        return knowledge._replace(step=step, outcome=outcome)

    def _after_move(self, knowledge: _Knowledge, line: Line) -> _Knowledge:
        self._check_turn(knowledge, line.seat)
        if line.kind == Kind.DRAW:
            draws = draws_of(line, view_of_mover(knowledge.outcome.states))
            return self._after_one_of(knowledge, line.seat, draws)
        if line.words.startswith("out ") and not line.is_exact:
            return self._after_going_out(knowledge, line.seat, line.words.split()[1])
        return self._after_parts(knowledge, line, parts_of(line))

    def _after_parts(self, knowledge: _Knowledge, line: Line, parts: list[str]) -> _Knowledge:
        """Make the parts of a move in any order that works, as one lay-off can need another."""
        while parts:
            view, errors = view_of_mover(knowledge.outcome.states), []
            for part in parts:
                try:
                    moves = readings_of(part, line.is_exact, view, self._wording)
                    knowledge = self._after_one_of(knowledge, line.seat, moves)
                except InvalidInput as error:
                    errors.append(error)
                else:
                    parts.remove(part)
                    break
            else:
                raise errors[0]
        return knowledge

    def _after_one_of(self, knowledge: _Knowledge, seat: int, moves: list[str]) -> _Knowledge:
        """Make the one move of these that is possible. Several may come to the same actions."""
        if len(moves) == 1:
            return self._after_text_move(knowledge, seat, moves[0])
        found, errors = dict[tuple[int, ...], tuple[str, _Knowledge]](), []
        for move in moves:
            try:
                after = self._after_text_move(knowledge, seat, move)
            except InvalidInput as error:
                errors.append(error)
            else:
                found.setdefault(_actions_since(knowledge, after), (move, after))
        if len(found) > 1:
            meanings = " or ".join(f"'seat {seat}: {move}'" for move, _ in found.values())
            raise _Ambiguous(f"write {meanings}")
        if not found:
            raise errors[0]
        return next(iter(found.values()))[1]

    def _after_going_out(self, knowledge: _Knowledge, seat: int, card: str) -> _Knowledge:
        """A seat goes out by the game's own move, or by a discard that ends its play."""
        spec = self.setup._spec
        if verb := closing_verb(spec):
            try:
                return self._after_text_move(knowledge, seat, f"{verb} {card}")
            except InvalidInput:
                if "discard" not in spec.showing_kinds:
                    raise
        knowledge = self._after_text_move(knowledge, seat, f"discard {card}")
        return self._after(knowledge, Line("", Kind.SHOW, seat, (NO_CARD,)))

    def _after_text_move(self, knowledge: _Knowledge, seat: int, move: str) -> _Knowledge:
        words, drawn = move.split(), tuple[Fact, ...]()
        if words[:2] in _DRAWS:
            words, cards = words[:2], parse_cards(words[2:], jokers=True)
            drawn = tuple(Fact(Kind.DRAW, seat, card) for card in cards)
        errors = []
        try:
            for plan in self._plans_for(knowledge, seat, words):
                try:
                    return self._follow(knowledge, seat, plan, drawn)
                except InvalidInput as error:
                    errors.append(error)
        except InvalidInput as error:
            errors.append(error)
        raise errors[0]

    def _check_turn(self, knowledge: _Knowledge, seat: int) -> None:
        states = knowledge.outcome.states
        if knowledge.awaits or states.match["status"][0] != Status.PLAYING:
            raise _out_of_order(knowledge, "")
        if seat != states.to_move[0]:
            raise Impossible(f"seat {states.to_move[0]} is to move")

    def _plans_for(self, knowledge: _Knowledge, seat: int, words: list[str]) -> Iterator[Plan]:
        """An event's text is an action's name. The same words may mean more as a text move."""
        if (action := self.setup._spec.actions_by_name.get(" ".join(words))) is not None:
            yield [action]
        cards = []
        for word in words:
            with contextlib.suppress(InvalidInput):
                cards.append(parse_card(word, jokers=True))
        holding = guess(knowledge.outcome.states, self.seat, {seat: cards}, (), random.Random(0))
        yield from view_of_mover(holding.states)._plans_for(words)

    def _follow(
        self, knowledge: _Knowledge, seat: int, plan: Plan, drawn: tuple[Fact, ...]
    ) -> _Knowledge:
        for part in plan:
            for action in (
                part(view_of_mover(knowledge.outcome.states)) if callable(part) else [part]
            ):
                self._check_turn(knowledge, seat)
                knowledge = self._begin(knowledge, ReportedStep(Kind.MOVE, seat, action, drawn))
        return knowledge


def follower_at(states: States, seat: int) -> Follower:
    """Return a follower that has been told the events of a position. It takes the hidden cards
    for its guess, which is far quicker than reading those events."""
    follower, (rows, position) = (
        Follower(states.setup.game, seat, **states.setup.options),
        position_events(states),
    )
    own = joined_rows([rows[seat]])
    told = tuple(opening_facts(own).elements())
    step = ReportedStep(Kind.POSITION, int(states.to_move[0]), _parse_facts(position), told)
    outcome = StepResult(states, own)
    follower._knowledge = follower._knowledge._replace(
        step=step, outcome=outcome, position=position
    )
    return follower


def moves_seen(follower: Follower) -> list[tuple[View, int]]:
    """Return the follower's view before each move of any seat, and that move's action."""
    knowledge, view_class = follower._knowledge, follower.setup._spec.view_class
    steps = reversed(list(knowledge.earlier))
    rows = list(itertools.accumulate(steps, LinkedList.plus, initial=LinkedList[Array]()))
    return [
        (view_class(follower._views_of(states, rows[count], knowledge.position)), action)
        for states, count, action in reversed(list(knowledge.moves))
    ]


def _actions_since(before: _Knowledge, after: _Knowledge) -> tuple[int, ...]:
    latest = next(iter(before.moves), None)
    return tuple(move[2] for move in itertools.takewhile(lambda m: m is not latest, after.moves))


def _parse_facts(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"a position's text is damaged: {error}") from None


def _out_of_order(knowledge: _Knowledge, otherwise: str) -> Impossible:
    if knowledge.awaits:
        return Impossible(f"first tell {knowledge.awaits}")
    is_over = knowledge.outcome.states.match["status"][0] != Status.PLAYING
    return Impossible("the game is over" if is_over else otherwise)
