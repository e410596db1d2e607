"""This module judges a tournament's episodes: what each seat lost, and how lucky it was."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from agents.analysis.episodes import in_groups, replay
from agents.analysis.judge import Judge
from agents.analysis.losses import DEFAULT_WORLDS, losses_of
from agents.analysis.luck import luck_in
from rummy_env import Agent
from rummy_env.jit import Array
from rummy_env.lowlevel import States, history_requested


class Judged(NamedTuple):
    """Each array is in points, summed over an episode, with the shape [episodes, players]."""

    points_lost: Array
    luck: Array
    """Its mean is zero, whoever plays. `without_luck` takes it out of a score."""


def judge_episodes(
    judge: Judge,
    starts: States,
    actions: Sequence[Array],
    seated: Sequence[Agent],
    seed: int,
    check: Callable[[], None] = lambda: None,
) -> Judged:
    """Judge episodes from their deals and their moves. An episode may stop early, as at a forfeit.

    Args:
        starts: They must keep as long a history as the judge asks for.
        seated: These agents played the seats.
        check: It is called now and then, and may raise to cancel.
    """
    lost, luck = np.zeros((2, len(actions), judge.setup.players))
    rng, judges = np.random.default_rng(seed), 0
    if not history_requested(judge.agent):
        judges = sum(judge.plays_like(agent) << seat for seat, agent in enumerate(seated))
    for group in in_groups(list(map(len, actions))):
        check()
        played = replay(starts.take(group), [actions[index] for index in group])
        if len(rows := played.moves):
            views = played.states.look(rows)
            losses = losses_of(judge, views, played.actions[rows], DEFAULT_WORLDS, rng)
            np.add.at(lost, (group[played.episodes[rows]], views.seat), losses.means)
        check()
        by_row = luck_in(judge, played, rng, np.full(len(group), judges))
        np.add.at(luck, group[played.episodes], by_row)
    return Judged(lost, luck)
