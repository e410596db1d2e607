"""The engine's entry points loop over arrays of games, and are compiled once for each game."""

from typing import NamedTuple

import numpy as np

from rummy_env.engine import hooks
from rummy_env.engine.any_rules import encode_lead, take_survey
from rummy_env.engine.any_table import encode_table, pool_seats
from rummy_env.engine.card_rows import RowPlan, write_rows
from rummy_env.engine.encoding import encode_match
from rummy_env.engine.match import fill_view, make_move, start_episode, write_rewards
from rummy_env.engine.records import STILL_PLAYING, Status
from rummy_env.engine.rng import random_below
from rummy_env.jit import Array, Record, entry_point, kernel
from rummy_env.jit.intrinsics import (
    clear_after,
    clear_floats,
    copy_record,
    finish_streaming,
    prefetch,
    stream,
)

MOVER = -1
"""In place of a seat, this means whichever seat is to move."""

NO_AGENT = -1
"""In place of an agent, this leaves a seat's moves to the caller of `SeatedGames.run_agents`."""

_STRIDE = 64
_GAMES_AT_ONCE = 64
"""So many games move before they are encoded, while their views are still in the processor's
cache. A `Batch` of gin with `cards` steps 1.06 times as fast as with 4."""


@entry_point("rules")
def deal(states: Array, rows: Array) -> None:
    for index in range(len(rows)):
        start_episode(states[rows[index]])


@entry_point("rules")
def advance(
    states: Array, rows: Array, actions: Array, rewards: Array, reasons: Array, statuses: Array
) -> None:
    """Play one legal action in each row. `rewards` must come in cleared."""
    for index in range(len(rows)):
        state = states[rows[index]]
        reasons[index] = make_move(state, actions[index])
        statuses[index] = state.public.match.status
        if reasons[index] != STILL_PLAYING:
            write_rewards(state.public, rewards[index])


@kernel
def _observe(state: Record, seat: int, view: Record, mask: Array) -> None:
    for action in range(len(mask)):
        mask[action] = 0
    clear_after(view, view.public)  # `fill_view` overwrites all that is public.
    fill_view(state, seat, view)
    if seat == state.public.play.to_move and state.public.match.status == Status.PLAYING:
        hooks.legal(view, mask)


@entry_point("rules")
def look(states: Array, rows: Array, seats: Array, views: Array, masks: Array) -> None:
    """Fill views and masks, and replace each MOVER in `seats` by the seat."""
    for index in range(len(rows)):
        state = states[rows[index]]
        if seats[index] == MOVER:
            seats[index] = state.public.play.to_move
        _observe(state, seats[index], views[index], masks[index])


@entry_point("rules")
def move(before: Array, action: int, after: Array, views: Array, mask: Array) -> tuple[int, int]:
    """Play on a copy of one game, and fill the next mover's view. Return the end reason and that
    seat. It is one function because, for one game, the calls take most of the time."""
    state = after[0]
    copy_record(state, before[0])
    reason = make_move(state, action)
    _observe(state, state.public.play.to_move, views[0], mask)
    return reason, state.public.play.to_move


@entry_point("rules")
def find_waiting(states: Array, seating: Array, rows: Array, waiting: Array, agents: Array) -> int:
    """List the rows that wait for an agent, and those agents, and return how many there are. The
    same search in numpy would slow the Gymnasium environment by 20%."""
    count = 0
    for row in rows:
        public = states[row].public
        agent = seating[row, public.play.to_move]
        if agent != NO_AGENT and public.match.status == Status.PLAYING:
            waiting[count], agents[count] = row, agent
            count += 1
    return count


@entry_point("rules")
def last_hand_rewards(states: Array, rewards: Array) -> None:
    """Write the rewards of a single game's last hand. `rewards` must come in cleared."""
    write_rewards(states[0].public, rewards)


@entry_point("search")
def point_rewards(views: Array, rewards: Array) -> None:
    """Write each last hand's rewards in points. Pass copies of the views, and cleared `rewards`."""
    for index in range(len(views)):
        views[index].public.pays_wins = False
        write_rewards(views[index].public, rewards[index])


@kernel
def _prefetch_third(out: Array, third: int) -> None:
    """Load part of an observation's memory while it is computed. In one piece, the loads would wait
    for each other. A `Batch` of kalooki with `any_table` steps 1.04 times as fast as without."""
    length = len(out) // 3
    prefetch(out[third * length : (third + 1) * length])


@entry_point("observations")
def encode(
    views: Array,
    offsets: Array,
    with_features: bool,
    row_plan: RowPlan | None,
    staging: Array,
    observations: Array,
) -> None:
    """Encode views. If `staging` has rows, it makes that many observations there and streams them
    out. It is compiled separately for a `row_plan`, which so costs nothing when it is None."""
    at, group = offsets[0], len(staging)
    staged = len(views) - len(views) % group if group else 0
    for index in range(len(views)):
        view = views[index]
        out = staging[index % group] if index < staged else observations[index]
        scratch = out if row_plan is None else row_plan.scratch
        if row_plan is not None:
            _prefetch_third(out, 0)
        # Cleared row by row, while the row is in the processor's cache.
        clear_floats(scratch[at.first_cleared :])
        encode_match(view, at, scratch)
        hooks.planes(view, at, scratch)
        if row_plan is not None:
            _prefetch_third(out, 1)
        if with_features:
            hooks.features(view, at, scratch)
        if row_plan is not None:
            _prefetch_third(out, 2)
            if len(row_plan.pooled_numbers):
                hooks.insights(view, at, scratch)
                encode_table(view, at, scratch)
                if at.lead:
                    encode_lead(view, at, scratch)
                    take_survey(row_plan.survey, len(at.a_plane), scratch)
                pool_seats(row_plan.pools, scratch)
            write_rows(row_plan, len(at.a_plane), out)
        if index < staged and (index + 1) % group == 0:
            stream(staging, observations[index + 1 - group])
    if staged:
        finish_streaming()


class Report(NamedTuple):
    """`step` fills a row of these for each game. `rewards` and `reasons` must come in cleared."""

    rewards: Array
    reasons: Array
    statuses: Array
    seats: Array
    views: Array
    masks: Array
    mask_copies: Array
    observations: Array


@entry_point("batches")
def step(
    states: Array,
    rows: Array,
    actions: Array,
    deals_again: bool,
    offsets: Array,
    with_features: bool,
    row_plan: RowPlan | None,
    staging: Array,
    out: Report,
    is_done: Array,
) -> None:
    """Do a batch's whole step for some consecutive rows, so that a thread needs the GIL only once.
    With no actions, it only observes. It sets `is_done[0]`, and so never runs twice."""
    if is_done[0]:
        return
    is_done[0] = True
    for first in range(0, len(rows), _GAMES_AT_ONCE):
        part = rows[first : first + _GAMES_AT_ONCE]
        for index in range(len(part)):
            row, one = part[index], part[index : index + 1]
            # A large batch has left the cache since its last step. Kalooki gains 3% from this.
            prefetch(states[row + 1 : row + 2])
            out.statuses[row], out.seats[row] = states[row].public.match.status, MOVER
            if len(actions) and out.statuses[row] == Status.PLAYING:
                rewards, reasons = out.rewards[row:], out.reasons[row:]
                advance(states, one, actions[row:], rewards, reasons, out.statuses[row:])
            if len(actions) and deals_again and out.statuses[row] != Status.PLAYING:
                deal(states, one)
            look(states, one, out.seats[row:], out.views[row:], out.masks[row:])
            mask, copy = out.masks[row], out.mask_copies[row]
            for action in range(len(mask)):
                copy[action] = mask[action]
        if out.observations.shape[1]:
            start, stop = part[0], part[0] + len(part)
            views, observations = out.views[start:stop], out.observations[start:]
            encode(views, offsets, with_features, row_plan, staging, observations)


@entry_point("sampled worlds")
def determinize(views: Array, states: Array) -> None:
    """Complete states that come in with only their generators set."""
    for index in range(len(views)):
        copy_record(states[index].public, views[index].public)
        hooks.determinize(views[index], states[index])


@kernel
def _count_marked(mask: Array, size: int) -> int:
    count = np.int16(0)  # Narrow sums fill vector instructions better.
    for action in range(size):
        count = np.int16(count + mask[action])
    return int(count)


@kernel
def random_action(rng: Record, mask: Array) -> int:
    """Sample one of the mask's actions uniformly, or return 0 if it has none."""
    skip, first = random_below(rng, _count_marked(mask, len(mask))), 0
    while first + _STRIDE < len(mask):  # Whole strides are counted with vector instructions.
        marked = _count_marked(mask[first:], _STRIDE)
        if marked > skip:
            break
        skip, first = skip - marked, first + _STRIDE
    for action in range(first, len(mask)):
        skip -= mask[action]
        if skip < 0:
            return action
    return 0


@entry_point("random player")
def random_actions(rngs: Array, masks: Array, actions: Array) -> None:
    for index in range(len(masks)):
        actions[index] = random_action(rngs[0], masks[index])
