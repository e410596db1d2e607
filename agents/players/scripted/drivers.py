"""These compiled loops run the scripted players of any game."""

from enum import IntEnum

from agents.players.scripted.tie_breaking import new_branch
from rummy_env.engine import hooks
from rummy_env.engine.drivers import random_action
from rummy_env.engine.match import fill_view, make_move, write_rewards
from rummy_env.engine.records import NOBODY, STILL_PLAYING, Status
from rummy_env.jit import Array, Hook, Record, entry_point, kernel

RANDOM = 0
"""Every game has this style, and numbers its own from 1."""

NO_PLAY = -1


class Style(IntEnum):
    """These are the baselines of any game that lists no others."""

    GREEDY = 1
    EXPERT = 2


CHOOSE = Hook()
"""(view, style, rng, mask): Return a legal action. The mask is scratch space, and `rng` may only be
passed to `tie_breaking`."""

_choose_in_style = CHOOSE.call


@kernel
def fill_mask(view: Record, mask: Array) -> None:
    for action in range(len(mask)):
        mask[action] = 0
    hooks.legal(view, mask)


@kernel
def choose(view: Record, style: int, rng: Record, mask: Array) -> int:
    if style != RANDOM:
        return _choose_in_style(view, style, rng, mask)
    fill_mask(view, mask)
    return random_action(rng, mask)


@entry_point("baselines")
def choose_each(views: Array, style: int, rngs: Array, mask: Array, actions: Array) -> None:
    for index in range(len(views)):
        actions[index] = choose(views[index], style, rngs[0], mask)


@entry_point("baselines' probabilities")
def add_probabilities(views: Array, style: int, mask: Array, probabilities: Array) -> None:
    """Add up each action's probability by following every branch of the player's tie-break."""
    branch = new_branch()
    for index in range(len(views)):
        branch.index, branch.count, branch.probability = 0, 1, 1.0
        while branch.index < branch.count:
            action = _choose_in_style(views[index], style, branch, mask)
            probabilities[index, action] += branch.probability
            branch.index += 1


@entry_point("baselines")
def play_out(
    states: Array,
    styles: Array,
    rngs: Array,
    max_moves: int,
    views: Array,
    mask: Array,
    rewards: Array,
    returns: Array,
    moves: Array,
) -> tuple[int, int]:
    """Play each game to its end, with a style and a generator for each seat. Add its rewards to
    `returns`, and count each seat's actions in `moves`. `views`, `mask` and `rewards` are scratch.

    It stops after `max_moves`. Return the games finished, and the hands that nobody won.
    """
    view, unwon = views[0], 0
    for index in range(len(states)):
        state = states[index]
        while state.public.match.status == Status.PLAYING:
            if max_moves == 0:
                return index, unwon
            seat, max_moves = state.public.play.to_move, max_moves - 1
            fill_view(state, seat, view)
            action = choose(view, styles[seat], rngs[seat], mask)
            moves[seat, action] += 1
            if make_move(state, action) != STILL_PLAYING:
                unwon += state.public.match.history[0].winner == NOBODY
                write_rewards(state.public, rewards)
                for seat in range(len(rewards)):
                    returns[index, seat] += rewards[seat]
    return len(states), unwon


@entry_point("baselines")
def finish_hands(
    states: Array, rows: Array, style: int, rngs: Array, views: Array, mask: Array, rewards: Array
) -> None:
    """Play every seat of some games until their hands end, with a generator for each game.
    `rewards` must come in cleared. `views` and `mask` are scratch."""
    view = views[0]
    for index in range(len(rows)):
        row, reason = rows[index], STILL_PLAYING
        while reason == STILL_PLAYING:
            fill_view(states[row], states[row].public.play.to_move, view)
            reason = make_move(states[row], choose(view, style, rngs[row], mask))
        write_rewards(states[row].public, rewards[row])
