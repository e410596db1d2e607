"""This module judges a tournament's episodes: what each seat lost, and how lucky it was."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from agents.analysis.episodes import in_groups, replay
from agents.analysis.judge import Judge
from agents.analysis.losses import DEFAULT_WORLDS, losses_of
from agents.analysis.luck import luck_in
from rummy_env.jit import Array
from rummy_env.lowlevel import States, Status, history_requested


class Judged(NamedTuple):
    """Each array is summed over an episode, and has the shape [episodes, players]."""

    points_lost: Array
    luck: Array
    """Its mean is zero, whoever plays. `without_luck` takes it out of a score."""
    hands: Array
    """The seat was dealt into so many hands."""


def judge_episodes(
    judge: Judge,
    starts: States,
    actions: Sequence[Array],
    is_judge: Sequence[bool],
    seed: int,
    check: Callable[[], None] = lambda: None,
) -> Judged:
    """Judge episodes from their deals and their moves. An episode may stop early, as at a forfeit.

    Args:
        starts: They must keep as long a history as the judge asks for.
        is_judge: This says of each seat whether the judge's own network played it.
        check: It is called now and then, and may raise to cancel.
    """
    lost, luck = np.zeros((2, len(actions), judge.setup.players))
    hands, seats = np.zeros(lost.shape, np.int64), np.arange(judge.setup.players)
    rng, judges = np.random.default_rng(seed), 0
    if not history_requested(judge.agent):
        judges = sum(flag << seat for seat, flag in enumerate(is_judge))
    for group in in_groups(list(map(len, actions))):
        check()
        played = replay(starts.take(group), [actions[index] for index in group])
        if len(rows := played.moves):
            views = played.states.look(rows)
            losses = losses_of(judge, views, played.actions[rows], DEFAULT_WORLDS, rng)
            np.add.at(lost, (group[played.episodes[rows]], views.seat), losses.means)
        check()
        by_row = luck_in(judge, played, rng, judges)
        np.add.at(luck, group[played.episodes], by_row)
        match = played.states.match[firsts := np.unique(played.hand_starts)]
        is_dealt_in = (match["eliminated"][:, None] >> seats & 1) == 0
        is_playing = match["status"][:, None] == Status.PLAYING.value
        np.add.at(hands, group[played.episodes[firsts]], is_dealt_in & is_playing)
    return Judged(lost, luck, hands)
