"""A walk goes down the public tree from one root, a few thousand hands at a time."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from agents.analysis.exact import passes
from agents.analysis.exact.branching import (
    empty_decisions,
    legal_decisions,
    possible_moves,
    root_keys,
)
from agents.analysis.exact.passes import INFO_STATE, NO_INDEX, Decisions, Nodes, Showdowns
from agents.analysis.exact.policy import CheckedPolicy
from agents.players.solved.hands import gather_lists, possible_hands
from agents.players.solved.public_keys import key_after
from rummy_env import Views
from rummy_env.cards import DECK_SIZE
from rummy_env.jit import Array
from rummy_env.lowlevel import (
    NO_EPISODE,
    States,
    event_logs,
    spec_of,
    unset_records,
)

_CHUNK_ROWS = 4096


class BestActions(NamedTuple):
    """These nodes have a best action for each hand that the responder may hold, in order."""

    keys: Array
    counts: Array
    actions: Array


class _Level(NamedTuple):
    states: States
    nodes: Nodes
    keys: Array
    """Each node has a key for each seat."""


class TreeWalk:
    """A walk computes the best response in one seat, from one root.

    The exploited agent follows one of the `policies` all through a hand, as their weights say.
    That is not their average at each move, since its moves so far say which one it follows.
    The walk calls `report` with each fraction that it finishes, and appends to `best_actions`.
    """

    def __init__(
        self,
        root: States,
        seat: int,
        policies: Sequence[CheckedPolicy],
        report: Callable[[float], None],
        best_actions: list[BestActions] | None,
    ) -> None:
        self._root, self._seat, self._report = root, seat, report
        self._policies = sorted(policies, key=lambda policy: policy.history > 0)
        """Those whose states can be merged come first, and have the rows of the merge table."""
        self._setup, self._spec = root.setup, spec_of(root.setup)
        table = np.zeros(1 << passes.SHOWDOWN_BITS, passes.SHOWDOWN)
        self._showdowns = Showdowns(root.copy().records, np.zeros(self._setup.players), table)
        self._merge_table, self._best_actions = np.empty((0, 0), np.int64), best_actions

    def value(self) -> float:
        """Return the responder's expected reward."""
        states, only = self._root, np.ones(1, bool)
        play = states.records[0]["public"]["play"]
        starts, hands = possible_hands(states.records, 1 - self._seat, only)
        size, members = int(play["hand_sizes"][self._seat]), len(self._policies)
        others = size + int(play["stock_size"])
        info_states = np.zeros((members, len(hands)), INFO_STATE)
        info_states["hand"] = info_states["dealt"] = hands
        for member, policy in enumerate(self._policies):
            info_states["member"][member] = member
            info_states["reach"][member] = policy.weight / (len(hands) * math.comb(others, size))
        max_hands = max(math.comb(others + size, cards) for cards in range(size + 2))
        merged = sum(not policy.history for policy in self._policies)
        self._merge_table = np.full((merged, max_hands), NO_INDEX)
        level = self._level(states, starts * members, info_states.ravel(), root_keys(states))
        self._solve(level, 1.0)
        return math.fsum(level.nodes.values)

    def _level(self, states: States, starts: Array, info_states: Array, keys: Array) -> _Level:
        """Build a level of the tree. A node that the policy never reaches gets no hands."""
        hand_starts, hands = possible_hands(states.records, self._seat, np.diff(starts) > 0)
        nodes = Nodes(states.records, starts, info_states, hand_starts, hands, np.zeros(len(hands)))
        return _Level(states, nodes, keys)

    def _solve(self, level: _Level, fraction: float) -> None:
        """Fill in the level's values."""
        chunks = list(self._chunks(level))
        for rows in chunks:
            self._solve_nodes(level, rows, fraction * len(rows) / sum(map(len, chunks)))
        if not chunks:
            self._report(fraction)

    def _chunks(self, level: _Level) -> Iterator[Array]:
        """Yield chunks of the nodes, each with one mover."""
        sizes = np.maximum(np.diff(level.nodes.info_starts), np.diff(level.nodes.hand_starts))
        for seat in range(self._setup.players):
            rows = np.flatnonzero((sizes > 0) & (level.states.to_move == seat))
            if len(rows):
                chunk = np.cumsum(sizes[rows]) // _CHUNK_ROWS
                yield from np.split(rows, np.flatnonzero(np.diff(chunk)) + 1)

    def _solve_nodes(self, level: _Level, rows: Array, fraction: float) -> None:
        nodes, responds = level.nodes, level.states.to_move[rows[0]] == self._seat
        decisions = (self._responder_decisions if responds else self._policy_decisions)(level, rows)
        moves, states = possible_moves(level.states, decisions)
        parents = rows[moves["node"]]
        branches = np.where(moves["is_draw"] & ~responds, DECK_SIZE, moves["continues"])
        info_states = unset_records(INFO_STATE, np.diff(nodes.info_starts)[parents] @ branches)
        starts = np.empty(len(moves) + 1, np.int64)
        passes.propagate_reach(nodes, decisions, moves, self._merge_table, starts, info_states)
        keys = key_after(level.keys[parents], moves["action"][:, None])
        after = self._level(states, starts, info_states, keys)
        self._solve(after, fraction)
        if responds:
            best = np.full(len(decisions.hands), NO_INDEX, np.int16)
            passes.back_up_best(nodes, decisions, moves, after.nodes, self._showdowns, best)
            if self._best_actions is not None:
                keys, counts = level.keys[rows, self._seat], np.diff(decisions.starts)
                self._best_actions.append(BestActions(keys, counts, best))
        else:
            passes.back_up_policy(nodes, decisions, moves, after.nodes, self._showdowns)

    def _responder_decisions(self, level: _Level, rows: Array) -> Decisions:
        nodes = level.nodes
        starts, indices = gather_lists(nodes.hand_starts, rows)
        return legal_decisions(level.states, rows, starts, nodes.hands[indices])

    def _policy_decisions(self, level: _Level, rows: Array) -> Decisions:
        """Ask the policy. The masks then have only the actions with a probability above 0."""
        starts, indices = gather_lists(level.nodes.info_starts, rows)
        hands = level.nodes.info_states["hand"][indices]
        decisions = empty_decisions(self._setup, rows, starts, hands)
        records = unset_records(self._spec.dtypes.view, len(indices))
        passes.fill_views(level.nodes.states, decisions, records)
        seats, episodes = np.full(len(indices), 1 - self._seat), np.full(len(indices), NO_EPISODE)
        views = Views(self._setup, records, decisions.masks, seats, episodes)
        nodes = rows.repeat(np.diff(starts))
        if len(self._policies) == 1:
            policy = self._ask(self._policies[0], views, level, nodes, indices)
        else:
            policy = np.empty(decisions.masks.shape)
            members = level.nodes.info_states["member"][indices]
            for member in np.bincount(members).nonzero()[0].tolist():
                (own,) = (members == member).nonzero()
                asked = (views[own], level, nodes[own], indices[own])
                policy[own] = self._ask(self._policies[member], *asked)
        return decisions._replace(masks=(policy > 0).view(np.int8), probabilities=policy)

    def _ask(
        self, policy: CheckedPolicy, views: Views, level: _Level, nodes: Array, indices: Array
    ) -> Array:
        """Ask about the information states at `indices`, each of which lies in one of `nodes`."""
        seat = 1 - self._seat
        if policy.history:
            level.states.lend_history(views, nodes, policy.history)
            logs = event_logs(views, level.states.history)
            passes.personalize_logs(level.nodes.info_states[indices], seat, logs)
        return policy(views, level.keys[nodes, seat])
