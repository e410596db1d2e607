"""The walk down one deal's public tree, a few thousand hands at a time."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from agents.analysis.exact import passes
from agents.analysis.exact.hands import possible_hands, starts_of
from agents.analysis.exact.passes import HOLDING, MOVE, NO_PLACE, Choice, Nodes, Scoring
from agents.analysis.exact.policy import Policy
from rummy_env import Setup, Views
from rummy_env.cards import DECK_SIZE, INDEX
from rummy_env.jit import Array
from rummy_env.lowlevel import (
    NO_EPISODE,
    STILL_PLAYING,
    States,
    blank_records,
    event_logs,
    generators,
    spec_of,
    unset_records,
)

_ROWS_AT_ONCE = 4096
_DEALS_TRIED = 8192
"""The chance that they miss one of a full pack's 104 openings is under 1e-32."""
_MIX = np.uint64(0x9E3779B97F4A7C15)


def openings(setup: Setup, history: int) -> States:
    """A deal for each dealer and up-card. They are equally likely."""
    rngs = generators(0, _DEALS_TRIED)
    tried = States.undealt(setup, _DEALS_TRIED, rngs)
    tried.deal(tried.all_rows)
    seen = np.stack([tried.match["dealer"], tried.records["public"]["play"]["upcard"]])
    _, rows = np.unique(seen, axis=1, return_index=True)
    states = States.undealt(setup, len(rows), rngs[rows])
    states.keep_history(history)
    states.deal(states.all_rows)
    return states


def opening_key(setup: Setup, seats: Array, dealers: Array, upcards: Array) -> Array:
    """A node's key stands for its public history. `dealers` count from the seats."""
    seats = seats * (setup.rules.first_dealer == "random")  # Else the dealer says it, at first.
    return key_after(key_after(seats.astype(np.uint64) + 1, dealers), upcards)


def key_after(keys: Array, actions: Array) -> Array:
    mixed = (keys + actions.astype(np.uint64) + 1) * _MIX
    return (mixed ^ mixed >> 32) * _MIX


class Answers(NamedTuple):
    """The responder's best actions at some nodes: one for each of their hands, in order."""

    keys: Array
    counts: Array
    actions: Array


class _Level(NamedTuple):
    states: States
    nodes: Nodes
    keys: Array


class Walk:
    """The best response in one seat, to one opening.

    `report` is told each share that is done, and the responder's moves are added to `answers`.
    """

    def __init__(
        self,
        opening: States,
        seat: int,
        policy: Policy,
        report: Callable[[float], None],
        answers: list[Answers] | None,
    ) -> None:
        self._opening, self._seat, self._policy, self._report = opening, seat, policy, report
        self._setup, self._spec = opening.setup, spec_of(opening.setup)
        self._shows = np.array([a.kind in self._spec.showing_kinds for a in self._setup.actions])
        showdowns = np.zeros(1 << passes.SHOWDOWN_BITS, passes.SHOWDOWN)
        self._scoring = Scoring(opening.copy().records, np.zeros(self._setup.players), showdowns)
        self._places, self._answers = np.empty(0, np.int64), answers

    def value(self) -> float:
        """What the responder wins."""
        states, only = self._opening, np.ones(1, bool)
        play = states.records[0]["public"]["play"]
        starts, hands = possible_hands(states.records, 1 - self._seat, only)
        holdings, size = np.zeros(len(hands), HOLDING), int(play["hand_sizes"][self._seat])
        holdings["hand"] = holdings["dealt"] = hands
        others = size + int(play["stock_size"])
        holdings["weight"] = 1 / (len(hands) * math.comb(others, size))
        if not self._policy.history:
            most = max(math.comb(others + size, cards) for cards in range(size + 2))
            self._places = np.full(most, NO_PLACE)
        dealer = (states.match["dealer"] - self._seat) % self._setup.players
        seat, upcard = np.array([self._seat]), np.array([INDEX[play["upcard"]]])
        level = self._level(
            states, starts, holdings, opening_key(self._setup, seat, dealer, upcard)
        )
        self._solve(level, 1.0)
        return math.fsum(level.nodes.values)

    def _level(self, states: States, starts: Array, holdings: Array, keys: Array) -> _Level:
        """A node that the agent never lets come about gets no hands."""
        hand_starts, hands = possible_hands(states.records, self._seat, np.diff(starts) > 0)
        nodes = Nodes(states.records, starts, holdings, hand_starts, hands, np.zeros(len(hands)))
        return _Level(states, nodes, keys)

    def _solve(self, level: _Level, share: float) -> None:
        """Fill in its values."""
        parts = list(self._parts(level))
        for rows in parts:
            self._solve_nodes(level, rows, share * len(rows) / sum(map(len, parts)))
        if not parts:
            self._report(share)

    def _parts(self, level: _Level) -> Iterator[Array]:
        """Of the nodes, each with one mover."""
        sizes = np.maximum(np.diff(level.nodes.holding_starts), np.diff(level.nodes.hand_starts))
        for seat in range(self._setup.players):
            rows = np.flatnonzero((sizes > 0) & (level.states.to_move == seat))
            if len(rows):
                part = np.cumsum(sizes[rows]) // _ROWS_AT_ONCE
                yield from np.split(rows, np.flatnonzero(np.diff(part)) + 1)

    def _solve_nodes(self, level: _Level, rows: Array, share: float) -> None:
        nodes, responds = level.nodes, level.states.to_move[rows[0]] == self._seat
        choice = self._own_choice(nodes, rows) if responds else self._agents_choice(level, rows)
        moves, states = self._moves(level, choice)
        parents = rows[moves["node"]]
        branches = np.where(moves["is_draw"] & ~responds, DECK_SIZE, moves["goes_on"])
        holdings = unset_records(HOLDING, np.diff(nodes.holding_starts)[parents] @ branches)
        starts = np.empty(len(moves) + 1, np.int64)
        passes.pass_down(nodes, choice, moves, self._places, starts, holdings)
        after = self._level(
            states, starts, holdings, key_after(level.keys[parents], moves["action"])
        )
        self._solve(after, share)
        if responds:
            best = np.full(len(choice.hands), NO_PLACE, np.int16)
            passes.pick_best(nodes, choice, moves, after.nodes, self._scoring, best)
            if self._answers is not None:
                self._answers.append(Answers(level.keys[rows], np.diff(choice.starts), best))
        else:
            passes.sum_up(nodes, choice, moves, after.nodes, self._scoring)

    def _blank_choice(self, rows: Array, starts: Array, hands: Array) -> Choice:
        width = len(self._shows)
        return Choice(rows, starts, hands, np.zeros((len(hands), width), np.int8), np.empty((0, 0)))

    def _own_choice(self, nodes: Nodes, rows: Array) -> Choice:
        starts, places = _gathered(nodes.hand_starts, rows)
        choice = self._blank_choice(rows, starts, nodes.hands[places])
        passes.look(nodes.states, choice, blank_records(self._spec.dtypes.view, 1))
        return choice

    def _agents_choice(self, level: _Level, rows: Array) -> Choice:
        """Its masks have only the actions that the agent may make."""
        starts, places = _gathered(level.nodes.holding_starts, rows)
        choice = self._blank_choice(rows, starts, level.nodes.holdings["hand"][places])
        count, seat = len(places), 1 - self._seat
        records = unset_records(self._spec.dtypes.view, count)
        passes.look(level.nodes.states, choice, records)
        seats, episodes = np.full(count, seat), np.full(count, NO_EPISODE)
        views = Views(self._setup, records, choice.masks, seats, episodes)
        if kept := level.states.history:
            level.states.lend_history(views, rows.repeat(np.diff(starts)), self._policy.history)
            passes.retell(level.nodes.holdings[places], seat, event_logs(views, kept))
        chances = self._policy(views)
        return choice._replace(masks=(chances > 0).view(np.int8), chances=chances)

    def _moves(self, level: _Level, choice: Choice) -> tuple[Array, States]:
        """Each move that may be made, and the state that the engine makes of it."""
        width = len(self._shows)
        moves = unset_records(MOVE, len(choice.nodes) * width)
        moves = moves[: passes.list_moves(choice, np.empty(width, np.int8), moves)]
        states, actions = level.states.take(choice.nodes[moves["node"]]), moves["action"].copy()
        passes.arrange(states.records, moves)
        moves["goes_on"] = states.advance(states.all_rows, actions).reasons == STILL_PLAYING
        moves["is_showdown"] = self._shows[actions]
        passes.note_changes(level.nodes.states, choice, states.records, moves)
        return moves, states


def _gathered(starts: Array, rows: Array) -> tuple[Array, Array]:
    """For some of the lists that begin at `starts`: their new starts, and each item's old place."""
    counts = starts[rows + 1] - starts[rows]
    joined = starts_of(counts)
    return joined, np.arange(joined[-1]) + np.repeat(starts[rows] - joined[:-1], counts)
