"""The engine gives the roots of the public tree, and the children of its nodes."""

import functools

import numpy as np

from agents.analysis.exact import passes
from agents.analysis.exact.passes import MOVE, Decisions
from agents.players.solved.public_keys import root_key
from rummy_env import Setup
from rummy_env.cards import INDEX
from rummy_env.jit import Array
from rummy_env.lowlevel import (
    STILL_PLAYING,
    GameSpec,
    States,
    blank_records,
    generators,
    spec_of,
    unset_records,
)

_SAMPLED_DEALS = 8192
"""The probability that they miss one of a full deck's 104 roots is under 1e-32."""


def initial_states(setup: Setup, history: int = 0) -> States:
    """Return a root state for each dealer and up-card. The roots are equally likely."""
    rngs = generators(0, _SAMPLED_DEALS)
    sampled = States.undealt(setup, _SAMPLED_DEALS, rngs)
    sampled.deal(sampled.all_rows)
    seen = np.stack([sampled.match["dealer"], upcards(sampled)])
    _, rows = np.unique(seen, axis=1, return_index=True)
    states = States.undealt(setup, len(rows), rngs[rows])
    states.keep_history(history)
    states.deal(states.all_rows)
    return states


def upcards(states: States) -> Array:
    return states.records["public"]["play"]["upcard"].astype(np.int64)


def root_keys(roots: States) -> Array:
    """Return each root's key for each seat."""
    seats = np.arange(roots.setup.players)
    dealers = (roots.match["dealer"][:, None] - seats) % len(seats)
    cards = np.array([[INDEX[card]] for card in upcards(roots)])
    return root_key(roots.setup, seats, dealers, cards)


def empty_decisions(setup: Setup, nodes: Array, starts: Array, hands: Array) -> Decisions:
    masks = np.zeros((len(hands), len(setup.actions)), np.int8)
    return Decisions(nodes, starts, hands, masks, np.empty((0, 0)))


def legal_decisions(states: States, nodes: Array, starts: Array, hands: Array) -> Decisions:
    """Find the legal actions with each of the `hands`, in those `nodes` of the states."""
    decisions = empty_decisions(states.setup, nodes, starts, hands)
    view = blank_records(spec_of(states.setup).dtypes.view, 1)
    passes.fill_views(states.records, decisions, view)
    return decisions


@functools.cache
def _showing_actions(spec: GameSpec) -> Array:
    return np.array([action.kind in spec.showing_kinds for action in spec.actions])


def possible_moves(states: States, decisions: Decisions) -> tuple[Array, States]:
    """Return each move that is in a mask, and the state that the engine makes of it."""
    width = len(states.setup.actions)
    moves = unset_records(MOVE, len(decisions.nodes) * width)
    moves = moves[: passes.list_moves(decisions, np.empty(width, np.int8), moves)]
    after, actions = states.take(decisions.nodes[moves["node"]]), moves["action"].copy()
    passes.arrange(after.records, moves)
    moves["continues"] = after.advance(after.all_rows, actions).reasons == STILL_PLAYING
    moves["is_showdown"] = _showing_actions(spec_of(states.setup))[actions]
    passes.record_changes(states.records, decisions, after.records, moves)
    return moves, after
