"""This works out the result of a reported move."""

import random
from collections import Counter
from typing import NamedTuple

from rummy_env.cards import NO_CARD
from rummy_env.core.decks import cards_counted
from rummy_env.core.states import States
from rummy_env.core.view import View
from rummy_env.events import recording
from rummy_env.events.rows import Kind, Logs
from rummy_env.events.text import cards_named
from rummy_env.following.guessing import Guess, guess, with_all_possible_cards
from rummy_env.following.refereeing import close_hand
from rummy_env.following.steps import (
    Fact,
    Impossible,
    ReportedStep,
    StepResult,
    awaited,
    out_of_place,
    rows_of,
    step_logs,
)
from rummy_env.jit import Array

_TRIES = 6
_TRIES_WITHOUT_SHOWDOWN = 100
"""So many tries look for a guess in which the mover shows nothing, where it was not said to."""
_TRIES_AT_A_SHUFFLE = 4000
"""So many look for one in which the move rebuilds the stock, and the card that was told comes out
on top."""


def view_of_mover(states: States) -> View:
    return states.setup._spec.view_class(states.look(states.all_rows))


class _Trial(NamedTuple):
    states: States
    logs: Logs
    due: list[Fact]
    """The seat could not have foreseen these facts, and has not been told them."""


class Move:
    def __init__(self, before: States, viewer: int, step: ReportedStep, rng: random.Random) -> None:
        self._before, self._viewer, self._step, self._rng = before, viewer, step, rng
        self._spec, self._mover, self._action = before.setup._spec, step.seat, int(step.detail)
        self._kind, self._view = self._spec.actions[self._action].kind, view_of_mover(before)
        is_from_pile = self._kind in self._spec.habits.pile_draws
        self._used = [] if is_from_pile else cards_named(self._view.action_name(self._action))
        drawn = step.cards(Kind.LAY_OUT) + step.cards(Kind.DRAW)
        self._top = [] if is_from_pile else drawn
        self._may_show = self._mover != viewer and self._kind in self._spec.showing_kinds

    def outcome(self) -> StepResult:
        if self._mover == self._viewer and not self._is_legal(self._view):
            raise Impossible(self._view._refusal(self._action))
        trial, errors, attempt, tries = None, [], 0, _TRIES
        while attempt < tries:
            try:
                found = self._try(attempt)
            except Impossible as error:
                errors.append(error)
                tries = _TRIES_AT_A_SHUFFLE if self._may_come_from_pile() else tries
            else:
                if isinstance(found, StepResult):
                    return found
                trial = found
                if not self._might_be_avoided(trial.due):
                    break
                tries = _TRIES_WITHOUT_SHOWDOWN
            attempt += 1
        if trial is None:
            raise errors[0]
        return close_hand(trial.states, trial.logs, self._viewer, self._step, awaited(trial.due))

    def _is_legal(self, view: View) -> bool:
        return bool(view._masks.item(self._action))

    def _may_come_from_pile(self) -> bool:
        play = self._before.records[0]["public"]["play"]
        buried = play["pile"][: max(play["pile_size"] - 1, 0)].tolist()
        return bool(play["stock_size"] <= 1 and set(self._top) & set(buried))

    def _might_be_avoided(self, due: list[Fact]) -> bool:
        """Return whether other hidden cards might have brought none of this."""
        may_show_nothing = self._may_show and not self._step.cards(Kind.SHOW)
        return any(
            f.kind == Kind.LAY_OUT or (f.kind == Kind.SHOW and may_show_nothing) for f in due
        )

    def _guess(self, attempt: int) -> Guess:
        step, mover = self._step, self._mover
        if attempt == 0 and mover == self._viewer and not step.facts:
            return Guess(self._before.copy(), [], {mover: 0})
        hands = {seat: step.cards(Kind.SHOW, seat) for seat in range(self._before.setup.players)}
        # A card may be barred unless the hand has no other.
        copies = self._view.hand_sizes[mover] if attempt == _TRIES - 1 and not step.facts else 1
        hands[mover] += self._used * copies
        return guess(self._before, self._viewer, hands, self._top, self._rng, cover=attempt % 2)

    def _try(self, attempt: int) -> _Trial | StepResult:
        states, misplaced, unknown = self._guess(attempt)
        view = view_of_mover(states) if self._mover != self._viewer else self._view
        error = out_of_place(*misplaced[0]) if misplaced else None
        is_legal, is_open = self._is_legal(view), bool(unknown.get(self._mover)) and not misplaced
        if not is_legal and not (is_open and self._might_play(view, states)):
            raise error or Impossible(view._refusal(self._action))
        if is_legal or not self._may_show:
            if trial := self._play_trial(states, is_legal, view):
                return trial
            if not (self._may_show and is_open and self._might_play(view, states)):
                move = view.action_name(self._action)
                raise error or Impossible(f"it cannot follow from seat {self._mover}'s {move}")
        return self._awaiting_hand(states)

    def _might_play(self, view: View, states: States) -> bool:
        def fullest_view() -> View:
            return view_of_mover(with_all_possible_cards(states, self._viewer, self._mover))

        return self._spec.might_play(view, self._action, fullest_view)

    def _awaiting_hand(self, states: States) -> StepResult:
        """The engine can judge the move only once the mover's whole hand is shown."""
        own = Counter(cards_counted(states.card_locations()["held"][self._viewer]))
        is_own = Counter(self._step.cards(Kind.SHOW, self._viewer)) <= own
        if not is_own or any(fact.kind != Kind.SHOW for fact in self._step.facts):
            raise Impossible(f"seat {self._mover} is showing its hand")
        return StepResult(states, awaits=awaited([Fact(Kind.SHOW, self._mover, NO_CARD)]))

    def _play_trial(self, states: States, is_legal: bool, view: View) -> _Trial | None:
        """Make the move, and return None if it does not bring what was told."""
        states, logs = states.copy(), step_logs(states)
        named = states.recorder_inputs.named_cards
        recording.apply(states.records, 0, self._action, named, logs)
        play = states.records[0]["public"]["play"]
        if not is_legal and (play["to_move"] != self._mover or play["result"]["reason"]):
            raise Impossible(view._refusal(self._action))  # Only the rest of a turn can prove it.
        is_draw = named[self._action] in (recording.FROM_STOCK, recording.FROM_PILE)
        facts, news = self._facts_in(rows_of(logs, self._viewer), is_draw)
        told = Counter(self._step.facts)
        is_out = play["result"]["reason"] or any(fact.kind == Kind.SHOW for fact in facts)
        if is_out:  # A seat that "goes out" is told to show cards, but not which.
            del told[Fact(Kind.SHOW, self._mover, NO_CARD)]
        return (
            _Trial(states, logs, [f for f in facts - told if f in news]) if told <= facts else None
        )

    def _facts_in(self, rows: Array, is_draw: bool) -> tuple[Counter[Fact], set[Fact]]:
        """Return the facts in these events, and those that the seat could not have foreseen."""
        facts, news = Counter[Fact](), set()
        for place, row in enumerate(rows[["kind", "seat", "card", "is_private"]].tolist()):
            kind, seat, card, is_private = row
            if kind == Kind.MOVE and not is_draw:
                continue
            fact = Fact(Kind.DRAW if kind == Kind.MOVE else kind, seat, card)
            facts[fact] += 1
            was_hidden = kind == Kind.SHOW and seat != self._viewer and rows["cards"][place, card]
            if kind == Kind.LAY_OUT or was_hidden or (is_private and seat == self._viewer):
                news.add(fact)
        return facts, news
