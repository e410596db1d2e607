"""Search runs these kernels to sample a world, make a move, and let a baseline finish the hand."""

from agents.players.scripted.drivers import choose
from rummy_env.engine import hooks
from rummy_env.engine.match import fill_view, make_move, write_rewards
from rummy_env.engine.records import STILL_PLAYING
from rummy_env.jit import Array, Hook, Record, entry_point, kernel
from rummy_env.jit.intrinsics import copy_record


@kernel
def _leave_unchanged(state: Record, seat: int, like_ppo: bool) -> None:
    pass


INFER = Hook(_leave_unchanged)
"""(state, seat, like_ppo): Rearrange a determinized world to fit what the other seats have done,
assuming that they play like `ppo` or else like `expert`. This hook is optional."""

_infer = INFER.call


@kernel
def _uniform_weight(state: Record, seat: int, like_ppo: bool) -> float:
    return 0.0


WEIGH = Hook(_uniform_weight)
"""(state, seat, like_ppo): Return the log of the weight with which INFER samples this world."""
_weigh = WEIGH.call


@entry_point("search")
def weigh(worlds: Array, seats: Array, like_ppo: bool, log_weights: Array) -> None:
    for index in range(len(worlds)):
        log_weights[index] = _weigh(worlds[index], seats[index], like_ppo)


@entry_point("search")
def infer(views: Array, worlds: Array, like_ppo: bool) -> None:
    """Sample a row of `worlds` for each view. They must come in with only their generators set."""
    for index in range(len(views)):
        view = views[index]
        for number in range(worlds.shape[1]):
            world = worlds[index, number]
            copy_record(world.public, view.public)
            hooks.determinize(view, world)
            _infer(world, view.seat, like_ppo)


@kernel
def _finish_hand(state: Record, action: int, style: int, view: Record, mask: Array) -> None:
    state.public.is_match = state.public.pays_wins = False
    while make_move(state, action) == STILL_PLAYING:
        fill_view(state, state.public.play.to_move, view)
        # With no further deal to make, that generator is free to break the script's ties.
        action = choose(view, style, state.deal_rng, mask)


@entry_point("search")
def roll_out(
    worlds: Array,
    candidates: Array,
    style: int,
    trials: Array,
    views: Array,
    mask: Array,
    rewards: Array,
    points: Array,
) -> None:
    """Fill `points[game, candidate, world]`, except for negative candidates.

    `trials`, `views`, `mask` and `rewards` are scratch space.
    """
    trial = trials[0]
    for game in range(len(worlds)):
        for number in range(worlds.shape[1]):
            world = worlds[game, number]
            for place in range(candidates.shape[1]):
                if candidates[game, place] >= 0:
                    copy_record(trial, world)
                    _finish_hand(trial, candidates[game, place], style, views[0], mask)
                    write_rewards(trial.public, rewards)
                    points[game, place, number] = rewards[world.public.play.to_move]
