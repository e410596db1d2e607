"""The engine's entry points: loops over arrays of games, compiled once for each game."""

from rummy_env._engine import hooks
from rummy_env._engine.encoding import encode_match
from rummy_env._engine.intrinsics import copy_record, finish_streaming, stream
from rummy_env._engine.jit import Array, Record, entry_point, kernel
from rummy_env._engine.match import fill_view, make_move, pay, start_episode
from rummy_env._engine.records import STILL_PLAYING, Status
from rummy_env._engine.rng import random_below

MOVER = -1
"""In place of a seat: whichever is to move."""

_STRIDE = 32


@entry_point
def deal(states: Array, rows: Array) -> None:
    for index in range(len(rows)):
        start_episode(states[rows[index]])


@entry_point
def advance(
    states: Array, rows: Array, actions: Array, rewards: Array, reasons: Array, statuses: Array
) -> None:
    """Play one legal action in each row. `rewards` must come in cleared."""
    for index in range(len(rows)):
        state = states[rows[index]]
        reasons[index] = make_move(state, actions[index])
        statuses[index] = state.public.match.status
        if reasons[index] != STILL_PLAYING:
            pay(state.public, rewards[index])


@entry_point
def look(states: Array, rows: Array, seats: Array, views: Array, masks: Array) -> None:
    """Fill views and cleared masks, and replace each MOVER in `seats` by the seat."""
    for index in range(len(rows)):
        state = states[rows[index]]
        to_move = state.public.play.to_move
        if seats[index] == MOVER:
            seats[index] = to_move
        fill_view(state, seats[index], views[index])
        if seats[index] == to_move and state.public.match.status == Status.PLAYING:
            hooks.legal(views[index], masks[index])


@entry_point
def encode(
    views: Array, offsets: Array, with_features: bool, observations: Array, staging: Array
) -> None:
    """If `staging` has rows, observations are made there and streamed out, that many at once."""
    at, group = offsets[0], len(staging)
    staged = len(views) - len(views) % group if group else 0
    for index in range(len(views)):
        view = views[index]
        out = staging[index % group] if index < staged else observations[index]
        # Cleared row by row, while the row is in the processor's cache.
        rest = out[at.end_of_planes :]
        for column in range(len(rest)):
            rest[column] = 0.0
        encode_match(view, at, out)
        hooks.planes(view, at, out)
        if with_features:
            hooks.features(view, at, out)
        if index < staged and (index + 1) % group == 0:
            stream(staging, observations[index + 1 - group])
    finish_streaming()


@entry_point
def imagine(views: Array, states: Array) -> None:
    """Complete states that come in with only their generators set."""
    for index in range(len(views)):
        copy_record(states[index].public, views[index].public)
        hooks.imagine(views[index], states[index])


@kernel
def random_action(rng: Record, mask: Array) -> int:
    """One of the mask's actions, each as likely as the others; 0 if it is empty."""
    count = 0
    for action in range(len(mask)):
        count += mask[action]
    skip, first = random_below(rng, count), 0
    while first + _STRIDE < len(mask):  # Whole strides are counted with vector instructions.
        stride, marked = mask[first:], 0
        for action in range(_STRIDE):
            marked += stride[action]
        if marked > skip:
            break
        skip, first = skip - marked, first + _STRIDE
    for action in range(first, len(mask)):
        skip -= mask[action]
        if skip < 0:
            return action
    return 0


@entry_point
def random_actions(rngs: Array, masks: Array, actions: Array) -> None:
    for index in range(len(masks)):
        actions[index] = random_action(rngs[0], masks[index])
