"""The bonus for entropy over kinds of move, without which a policy soon stops trying some."""

import numpy as np
import pytest
import torch
from scipy.stats import entropy
from stable_baselines3.common.logger import Logger

from agents.training.learner import Learner
from agents.training.settings import Config


def learner_of(**settings):
    small = {"n_envs": 256, "n_steps": 8, "batch_size": 256, "threads": 1}
    return Learner(Config.of(small | settings), Logger(None, []))


def test_the_bonus_is_the_entropy_over_actions_and_so_much_of_that_over_kinds():
    learner = learner_of(kind_entropy=7)
    learner.update(0)
    table, policy = learner._table, learner._policy
    rows, masks = torch.tensor(learner._observations), table.action_masks()
    rows[:, -1] = 1  # The weight of each decision in the sample.
    with torch.no_grad():
        *_, bonus = policy.evaluate_actions(rows, torch.tensor(masks.argmax(axis=1)), masks)
        chances = policy.get_distribution(rows, masks).distribution.probs.numpy()
    kinds = np.array([action.kind for action in table.setup.actions])
    by_kind = np.array([chances[:, kinds == kind].sum(axis=1) for kind in set(kinds)])
    assert entropy(by_kind).mean() > 0.1
    assert bonus.numpy() == pytest.approx(entropy(chances.T) + 7 * entropy(by_kind), abs=1e-3)


def test_the_default_keeps_a_beginner_trying_both_draws():
    def rarer_draw(**settings):
        learner = learner_of(**settings)
        for _ in range(30):
            learner.update(0)
        return min(learner.moves["draw stock"], learner.moves["draw discard"])

    with_it, without = rarer_draw(), rarer_draw(kind_entropy=0)
    assert with_it > 0.3 > without
