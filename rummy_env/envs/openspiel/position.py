"""In this hand the dealer, each card dealt and each card from the stock are chance nodes."""

import dataclasses
import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from rummy_env.cards import CARDS, INDEX, NAMES
from rummy_env.core.decks import pack_of
from rummy_env.core.setup import Setup
from rummy_env.core.states import States
from rummy_env.core.view import View
from rummy_env.engine.records import Status
from rummy_env.errors import IllegalMove, InvalidInput
from rummy_env.events import recording
from rummy_env.events.history import EventLog
from rummy_env.events.rows import joined_rows
from rummy_env.events.text import information_state, named_cards
from rummy_env.following.openings import dealt_from
from rummy_env.following.steps import step_logs
from rummy_env.jit import Array

CHANCE, TERMINAL = -1, -4
"""These are OpenSpiel's player ids for chance and terminal nodes."""


@dataclass(frozen=True, eq=False)
class Position:
    """It never changes, so the copies of a state share it."""

    setup: Setup
    sorted_deals: bool
    """Each hand is dealt in ascending order, with probabilities that keep all hands equally
    likely."""
    actions: tuple[int, ...] = ()
    """These include the chance outcomes. A card is its index in a plane."""
    states: States | None = None
    """It exists once the up-card is turned. Its stock's order means nothing, unless all seats know
    it."""
    rows: Any = None
    """These are each seat's events."""
    is_drawing: bool = False
    """The last action draws from the stock, and waits for its card."""
    returns: tuple[float, ...] | None = None
    forced: int | None = None
    """Only this action is listed as legal, while a bot is taken through its earlier moves."""

    @property
    def _draws_dealer(self) -> bool:
        return self.setup.rules.first_dealer == "random"

    @property
    def _awaits_dealer(self) -> bool:
        return self._draws_dealer and not self.actions

    @property
    def dealt(self) -> list[int]:
        """The cards are in the order of a stacked deck: seat by seat, and then the up-card."""
        count = self.setup.players * self.setup.rules.hand_size + 1
        return [CARDS[card] for card in self.actions[self._draws_dealer :][:count]]

    @functools.cached_property
    def player(self) -> int:
        if self.returns is not None:
            return TERMINAL
        return CHANCE if self.states is None or self.is_drawing else self.states.to_move.item()

    @functools.cached_property
    def legal_actions(self) -> list[int]:
        assert self.states is not None
        if self.forced is not None:
            return [self.forced]
        return np.flatnonzero(self.states.look(self.states.all_rows)._masks).tolist()

    @functools.cached_property
    def outcomes(self) -> dict[int, float]:
        """These are the chance outcomes in order, each with its probability."""
        if self._awaits_dealer:
            return dict.fromkeys(range(self.setup.players), 1 / self.setup.players)
        if self.states is not None:
            cards = sorted(_stock(self.states).tolist())
            return {INDEX[card]: 1 / len(cards) for card in cards}
        dealt, size = self.dealt, self.setup.rules.hand_size
        cards, held, to_come = sorted({*pack_of(self.setup)} - {*dealt}), len(dealt) % size, 1
        if self.sorted_deals and len(dealt) < self.setup.players * size:
            cards, to_come = [card for card in cards if not held or card > dealt[-1]], size - held
        hands = math.comb(len(cards), to_come)
        return {
            INDEX[card]: math.comb(len(cards) - 1 - place, to_come - 1) / hands
            for place, card in enumerate(cards[: len(cards) - to_come + 1])
        }

    def after(self, action: int) -> "Position":
        """Return the next position, or raise `IllegalMove`."""
        actions = (*self.actions, action)
        if self.player == CHANCE:
            if action not in self.outcomes:
                raise IllegalMove(f"chance cannot play {action}; choose from {[*self.outcomes]}")
            if self.states is None:
                return dataclasses.replace(self, actions=actions)._with_cards_dealt()
            states = self.states.copy()
            stock = _stock(states)
            stock[stock == CARDS[action]], stock[-1] = stock[-1], CARDS[action]
            return self._moved(states, self.actions[-1], actions)
        assert self.states is not None
        if action not in self.legal_actions:
            raise IllegalMove(self.view(self.states.to_move.item())._refusal(action))
        is_draw = named_cards(self.setup._spec)[action] == recording.FROM_STOCK
        if is_draw and not self.states.card_locations()["is_stock_known"]:
            return dataclasses.replace(self, actions=actions, is_drawing=True, forced=None)
        return self._moved(self.states.copy(), action, actions)

    def _with_cards_dealt(self) -> "Position":
        setup, dealt = self.setup, self.dealt
        if len(dealt) <= setup.players * setup.rules.hand_size:
            return self
        before = _undealt(setup).copy()
        before.match["dealer"] = self.actions[0] if self._draws_dealer else setup.rules.first_dealer
        deck = dealt + [card for card in pack_of(setup) if card not in dealt]
        states, logs = dealt_from(before, np.array([deck[::-1]], np.int8))
        rows = joined_rows([logs.rows[0, :, : logs.counts[0]]])
        return dataclasses.replace(self, states=states, rows=rows)

    def _moved(self, states: States, action: int, actions: tuple[int, ...]) -> "Position":
        states.logs = logs = step_logs(states)
        rewards, _, statuses = states.advance(states.all_rows, np.array([action]))
        states.logs, rows = None, joined_rows([self.rows, logs.rows[0, :, : logs.counts[0]]])
        returns = None if statuses[0] == Status.PLAYING else tuple(rewards[0].tolist())
        return Position(self.setup, self.sorted_deals, actions, states, rows, False, returns)

    def view(self, seat: int) -> View:
        if self.states is None:
            raise InvalidInput("there is no view until the cards are dealt")
        memory = EventLog(joined_rows([self.rows[seat]]), "")
        views = self.states.look(self.states.all_rows, seat)._with_handle(memory, 0)
        return self.setup._spec.view_class(views)

    def information_state(self, seat: int) -> str:
        if self.states is not None:
            return information_state(self.setup._spec, seat, self.rows[seat])
        size = self.setup.rules.hand_size
        own = [NAMES[card] for card in sorted(self.dealt[seat * size :][:size])]
        return " ".join([f"seat {seat} is being dealt", *own])

    def __deepcopy__(self, memo: object) -> "Position":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _replay, (self.setup, self.sorted_deals, self.actions)


def _replay(setup: Setup, sorted_deals: bool, actions: tuple[int, ...]) -> Position:
    return functools.reduce(Position.after, actions, Position(setup, sorted_deals))


@functools.lru_cache(maxsize=64)
def _undealt(setup: Setup) -> States:
    return States.undealt(setup, 1, seed=0)


def _stock(states: States) -> Array:
    return states.records["stock"][0, : states.records["public"]["play"]["stock_size"].item()]
