"""The solver lists all the positions below one root, in flat arrays that it can sweep many times.

A position is a public history with a hand of the mover's, and a choice is one of its actions. A
seat's positions form a graph of their own, in which each follows the seat's previous choice. A
position after a draw from the stock has a parent for each card that may have been drawn. Those
information states have the same counterfactual values, so merging them does not change CFR.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from agents.analysis.exact.branching import legal_decisions, possible_moves, root_keys, upcards
from agents.analysis.exact.passes import Decisions
from agents.analysis.exact.payoffs import PayoffTable
from agents.players.solved.hands import hand_indices, hidden_cards, possible_hands, starts_of
from agents.players.solved.public_keys import key_after
from agents.players.solved.storage import ANY_OTHER_ACTION
from agents.players.solved.symmetry import swapped_actions
from rummy_env.cards import SUIT_BITS
from rummy_env.jit import Array
from rummy_env.lowlevel import States, spec_of

NEVER, DEAL, FIRST_CHOICE = 0, 1, 2
"""Two choices belong to no position. One has reach 0, and stands for a move that was illegal."""

HOLDING = np.dtype([("hand", "i8"), ("choice", "i4"), ("index", "i4")])
"""A seat comes to a showdown with this hand, by this choice. `index` is its row or column in the
table of payoffs."""

_LAST_MOVE = np.dtype([("first", "i8"), ("hidden", "i8"), ("lost", "i8"), ("is_draw", "?")])
"""A seat's last move has a choice for each hand that it may have held, from `first` on."""

_CHUNK_POSITIONS = 32_768


class Graph(NamedTuple):
    """These are one seat's positions. Parents come before their children."""

    choice_starts: Array
    parent_starts: Array
    parents: Array


class Showdowns(NamedTuple):
    """In these nodes one seat can show its hand. Each has a list of the ways to do so, and a list
    of the other seat's hands."""

    chances: Array
    """Any one deal and order of draws that leads to the node has this probability."""
    shower_starts: Array
    showers: Array
    defender_starts: Array
    defenders: Array


class Side(NamedTuple):
    """This is one seat's part of a tree."""

    graph: Graph
    showdowns: Showdowns
    actions: Array
    """There is one for each choice from FIRST_CHOICE on."""
    first_positions: Array
    """There is one for each node in which the seat moves."""
    keys: Array
    """Each of those nodes has a key under each root that shares the tree."""


class Tree(NamedTuple):
    sides: tuple[Side, ...]
    payoffs: Array
    swaps: Array
    """Each root that shares the tree becomes the first one if these two suits are exchanged."""


class _Level(NamedTuple):
    states: States
    keys: Array
    """The axes are node, root and seat."""
    chances: Array
    last_moves: Array
    """The axes are node and seat."""
    last_choices: tuple[Array, ...]
    """Each seat has an array, which its last moves point into."""


def build_trees(roots: States) -> Iterator[Tree]:
    """Yield trees for roots that differ only in the suit of the up-card. Roots share a tree if
    the engine scores all their showdowns alike."""
    while len(roots.records):
        tree, is_shared = _Builder(roots).build()
        yield tree
        roots = roots.take(np.flatnonzero(~is_shared))


class _Parts:
    """This collects one seat's arrays, a chunk of nodes at a time."""

    def __init__(self, roots: int) -> None:
        self.positions, self.choices = 0, FIRST_CHOICE
        narrow, wide, holdings = (np.empty(0, kind) for kind in (np.int32, np.int64, HOLDING))
        self._parts: dict[str, list[Array]] = {  # A seat may never move.
            **{name: [narrow] for name in ("choice_counts", "parent_counts", "parents")},
            **{name: [wide] for name in ("first_positions", "shower_counts", "defender_counts")},
            **{name: [holdings] for name in ("showers", "defenders")},
            "chances": [np.empty(0)],
            "actions": [np.empty(0, np.int16)],
            "keys": [np.empty((0, roots), np.uint64)],
        }

    def add(self, **arrays: Array) -> None:
        for name, array in arrays.items():
            self._parts[name].append(array.astype(self._parts[name][0].dtype))

    def side(self, is_shared: Array) -> Side:
        def joined(name: str) -> Array:
            return np.concatenate(self._parts.pop(name))

        def starts(name: str, first: int = 0) -> Array:
            return (first + starts_of(joined(f"{name}_counts"))).astype(np.int32)

        graph = Graph(starts("choice", FIRST_CHOICE), starts("parent"), joined("parents"))
        showers = (starts("shower"), joined("showers"))
        showdowns = Showdowns(joined("chances"), *showers, starts("defender"), joined("defenders"))
        keys = joined("keys")[:, is_shared]
        return Side(graph, showdowns, joined("actions"), joined("first_positions"), keys)


class _Builder:
    """This builds the tree of the first root, and notes each node's key under the others too."""

    def __init__(self, roots: States) -> None:
        self._roots, self._seats = roots, range(roots.setup.players)
        suits = upcards(roots) // SUIT_BITS
        self._swaps = np.column_stack([np.full_like(suits, suits[0]), suits])
        self._swapped_actions = swapped_actions(spec_of(roots.setup))[suits[0], suits].T
        self._payoffs = PayoffTable(roots.take([0]))
        self._parts = [_Parts(len(suits)) for _ in self._seats]

    def build(self) -> tuple[Tree, Array]:
        """Return the tree, and whether each root shares it."""
        waiting = [self._first_level()]
        while waiting:
            level = waiting.pop()
            for seat in self._seats:
                starts, _ = possible_hands(level.states.records, seat, level.states.to_move == seat)
                (nodes,) = np.diff(starts).nonzero()
                cuts = np.flatnonzero(np.diff(starts[nodes] // _CHUNK_POSITIONS)) + 1
                chunks = np.split(nodes, cuts) if len(nodes) else []
                waiting += [self._expand(_take(level, chunk), seat) for chunk in chunks]
        payoffs, is_shared = self._payoffs.score(self._roots, self._swaps)
        sides = tuple(parts.side(is_shared) for parts in self._parts)
        return Tree(sides, payoffs, self._swaps[is_shared]), is_shared

    def _first_level(self) -> _Level:
        root = self._roots.take([0])
        sizes = root.records[0]["public"]["play"]["hand_sizes"].tolist()
        cards = int(hidden_cards(root.records)[0]).bit_count()
        deals = math.comb(cards, sizes[0]) * math.comb(cards - sizes[0], sizes[1])
        # With no card counted as hidden, every hand has the index 0.
        last_moves = np.zeros((1, len(self._seats)), _LAST_MOVE)
        last_choices = tuple(np.array([DEAL], np.int32) for _ in self._seats)
        keys = root_keys(self._roots)[None]
        return _Level(root, keys, np.array([1 / deals]), last_moves, last_choices)

    def _expand(self, level: _Level, seat: int) -> _Level:
        """Add the positions of nodes in which this seat moves, and return their children."""
        states, parts = level.states, self._parts[seat]
        starts, hands = possible_hands(states.records, seat, np.ones(len(states.records), bool))
        decisions = legal_decisions(states, states.all_rows, starts, hands)
        moves, after = possible_moves(states, decisions)
        nodes = states.all_rows.repeat(np.diff(starts))
        rows, made, actions = _choices(decisions, nodes, moves)
        choices = parts.choices + np.arange(len(rows))
        parents, parent_counts = _parents(level, seat, nodes, hands)
        parts.add(keys=level.keys[..., seat], first_positions=parts.positions + starts[:-1])
        parts.add(choice_counts=np.bincount(rows, minlength=len(hands)), actions=actions)
        parts.add(parent_counts=parent_counts, parents=parents)
        parts.positions, parts.choices = parts.positions + len(hands), parts.choices + len(rows)

        (shows,) = moves["is_showdown"][made].nonzero()
        showers = np.empty(len(shows), HOLDING)
        showers["hand"], showers["choice"] = hands[rows[shows]], choices[shows]
        showers["index"] = self._payoffs.rows(showers["hand"], moves[made[shows]])
        self._add_showdowns(level, seat, showers, nodes[rows[shows]])

        blocks = starts_of(np.diff(starts)[moves["node"]] * moves["continues"])
        last_choices, (go_on,) = list(level.last_choices), moves["continues"][made].nonzero()
        last_choices[seat] = np.full(blocks[-1], NEVER, np.int32)
        places = blocks[made[go_on]] + rows[go_on] - starts[nodes[rows[go_on]]]
        last_choices[seat][places] = choices[go_on]
        return self._children(level, seat, moves, after, blocks, last_choices)

    def _add_showdowns(self, level: _Level, seat: int, showers: Array, nodes: Array) -> None:
        counts = np.bincount(nodes, minlength=len(level.chances))
        has_any = counts > 0
        starts, hands = possible_hands(level.states.records, 1 - seat, has_any)
        last_moves = level.last_moves[:, 1 - seat].repeat(np.diff(starts))
        defenders = np.empty(len(hands), HOLDING)
        defenders["hand"], defenders["index"] = hands, self._payoffs.columns(hands)
        defenders["choice"] = _last_choices(level.last_choices[1 - seat], last_moves, hands)
        parts = self._parts[seat]
        parts.add(chances=level.chances[has_any], shower_counts=counts[has_any], showers=showers)
        parts.add(defender_counts=np.diff(starts)[has_any], defenders=defenders)

    def _children(
        self,
        level: _Level,
        seat: int,
        moves: Array,
        after: States,
        blocks: Array,
        last_choices: Sequence[Array],
    ) -> _Level:
        (kept,) = moves["continues"].nonzero()
        moves, records = moves[kept], level.states.records
        parents = moves["node"]
        last_moves = level.last_moves[parents]
        own = last_moves[:, seat]
        own["first"], own["hidden"] = blocks[kept], hidden_cards(records)[parents]
        own["lost"], own["is_draw"] = moves["lost"], moves["is_draw"]
        keys = key_after(level.keys[parents], self._swapped_actions[moves["action"], :, None])
        stocks = records["public"]["play"]["stock_size"][parents]
        chances = level.chances[parents] / np.where(moves["is_draw"], stocks, 1)
        return _Level(after.take(kept), keys, chances, last_moves, tuple(last_choices))


def _take(level: _Level, nodes: Array) -> _Level:
    arrays = (level.keys[nodes], level.chances[nodes], level.last_moves[nodes])
    return _Level(level.states.take(nodes), *arrays, level.last_choices)


def _choices(decisions: Decisions, nodes: Array, moves: Array) -> tuple[Array, Array, Array]:
    """Return each choice's row, move and action. The actions of a row that end the hand without a
    score are all worth the same, and make one choice. That halves the choices of `mini`."""
    width = decisions.masks.shape[1]
    rows, actions = np.divmod(np.flatnonzero(decisions.masks.view(bool)), width)
    numbers = np.empty((len(decisions.nodes), width), np.int64)
    numbers[moves["node"], moves["action"]] = np.arange(len(moves))
    made = numbers[nodes[rows], actions]
    is_kept = (moves["continues"] | moves["is_showdown"])[made]
    (scoreless,) = (~is_kept).nonzero()
    actions[scoreless] = ANY_OTHER_ACTION
    is_kept[scoreless] = np.diff(rows[scoreless], prepend=-1) > 0
    return rows[is_kept], made[is_kept], actions[is_kept]


def _last_choices(choices: Array, last_moves: Array, hands: Array) -> Array:
    """Return the choice by which each hand made its last move, not counting a card that it drew."""
    hidden = last_moves["hidden"].copy()
    return choices[last_moves["first"] + hand_indices(hands | last_moves["lost"], hidden)]


def _parents(level: _Level, seat: int, nodes: Array, hands: Array) -> tuple[Array, Array]:
    """Return the joined lists of each position's parents, and their lengths."""
    last_moves = level.last_moves[nodes, seat]
    may_be_drawn = hands & last_moves["hidden"] * last_moves["is_draw"]
    counts = np.maximum(np.bitwise_count(may_be_drawn), 1).astype(np.int64)
    starts = starts_of(counts)
    parents, rows = np.empty(starts[-1], np.int32), np.arange(len(hands))
    for number in range(counts.max()):
        rows = rows[counts[rows] > number]
        drawn = may_be_drawn[rows] & -may_be_drawn[rows]
        may_be_drawn[rows] ^= drawn
        before = (last_moves[rows], hands[rows] ^ drawn)
        parents[starts[rows] + number] = _last_choices(level.last_choices[seat], *before)
    return parents, counts
