"""A move loses what the judge's own move is worth more, in worlds from the mover's View."""

from typing import NamedTuple

import numpy as np

from agents.analysis.judge import Judge
from rummy_env import Setup, Views
from rummy_env.jit import Array
from rummy_env.lowlevel import masks_of, spec_of

DEFAULT_WORLDS = 128

_VALUES_AT_ONCE = 2**20


class Losses(NamedTuple):
    """Each array has an entry for each decision."""

    judge_actions: Array
    means: Array
    """The loss is exactly zero for the judge's own move, and negative for a better one."""
    errors: Array
    """These are the standard errors of the means."""


def losses_of(
    judge: Judge, views: Views, actions: Array, worlds: int, rng: np.random.Generator
) -> Losses:
    """Compare each action with the judge's. To compare it with the best of all moves in a sample of
    worlds would count that sample's noise as a loss."""
    own = judge.own_moves(views, rng, actions)
    return Losses(own, *differences(judge, views, np.stack([own, actions], axis=1), worlds, rng))


def differences(
    judge: Judge, views: Views, pairs: Array, worlds: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Return by how much the first move of each pair beats the second, and the standard error."""
    means, errors = np.zeros((2, len(views)))
    differing, size = np.flatnonzero(pairs[:, 0] != pairs[:, 1]), max(1, _VALUES_AT_ONCE // worlds)
    for rows in (differing[start : start + size] for start in range(0, len(differing), size)):
        values = judge.values(views[rows], pairs[rows], worlds, rng)
        gaps = values[:, 0] - values[:, 1]
        means[rows], errors[rows] = gaps.mean(axis=1), gaps.std(axis=1, ddof=1) / np.sqrt(worlds)
    return means, errors


def decision_kinds(views: Views, actions: Array, judge_actions: Array) -> list[str]:
    """Say what each decision was about, such as "draw". To miss a knock is of the kind "knock"."""
    masks, kinds = masks_of(views), np.array([action.kind for action in views.setup.actions])
    return [
        _kind_of(views.setup, {kinds[played], kinds[own]}, set(kinds[mask > 0]))
        for played, own, mask in zip(actions, judge_actions, masks, strict=True)
    ]


def _kind_of(setup: Setup, chosen: set[str], legal: set[str]) -> str:
    spec = spec_of(setup)
    for endings in (spec.folding_kinds, spec.showing_kinds):
        if chosen & set(endings) - {"discard"}:
            return endings[0]
    if legal & {*spec.habits.pile_draws, *spec.habits.other_draws}:
        return "draw"
    if counted := legal & set(spec.habits.counted_moves.values()):
        return min(counted)
    return "discard" if chosen == {"discard"} else "meld"
