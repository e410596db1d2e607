"""What a callback sets or reads on MaskablePPO works on our learner, or is refused."""

import numpy as np
import pytest
import torch
from stable_baselines3.common.callbacks import BaseCallback

from rummy_env import InvalidInput
from tests.support.runs import minibatches, train


class Calling(BaseCallback):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def _on_step(self):
        self.function(self)
        return True


def setting(**values):
    return Calling(lambda c: [setattr(c.model, name, value) for name, value in values.items()])


@pytest.mark.parametrize(
    "rate", [{"learning_rate": 0.25}, {"lr_schedule": lambda left: left / 2}], ids=["number", "own"]
)
def test_the_hyperparameters_that_it_sets_are_used(rate):
    values = {"ent_coef": 0.0, "vf_coef": 0.7, "clip_range": 0.11}
    callback = setting(n_epochs=3, batch_size=32, gamma=0, **values, **rate)
    learner, seen = minibatches(2, callback, n_envs=32)
    assert len(seen) == 3 * (32 * 8 // 2 // 32)
    assert {name: getattr(seen[-1], name) for name in values} == values
    assert learner.policy.optimizer.param_groups[0]["lr"] == 0.25
    # With no discounted future, a return is 0 unless the hand ended.
    assert (seen[0].returns.abs() < 1e-6).float().mean() > 0.5


def test_target_kl_ends_an_update_early():
    assert len(minibatches(1, setting(n_epochs=5, target_kl=1e-8), batch_size=256)[1]) == 2
    assert len(minibatches(1, setting(n_epochs=5, target_kl=1e6), batch_size=256)[1]) == 5


def test_what_it_set_is_kept_on_resuming(tmp_path):
    read = []
    train(tmp_path, callback=setting(ent_coef=0.5))
    train(
        tmp_path, resume=True, steps=512, callback=Calling(lambda c: read.append(c.model.ent_coef))
    )
    assert set(read) == {0.5}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda c: setattr(c.model, "n_steps", 64), "cannot set model.n_steps; it can set"),
        (lambda c: setattr(c.model, "clip_range_vf", 0.2), "cannot set model.clip_range_vf"),
        (lambda c: setattr(c.model, "gamma", 2), "model.gamma must be a number from 0 to 1"),
        (lambda c: setattr(c.model.rollout_buffer, "gamma", 0), "cannot use rollout_buffer.gamma"),
        (lambda c: c.model.rollout_buffer.returns, "cannot use rollout_buffer.returns"),
        (lambda c: c.model.policy.optimizer.param_groups[0].update(lr=1), "set model.learning_r"),
        (lambda c: setattr(c.model.policy, "network", torch.nn.ReLU()), "replace the network"),
        (lambda c: c.training_env.reset(), "cannot reset the games"),
        (lambda c: c.training_env.set_attr("opponent", None), "cannot set opponent on the games"),
        (lambda c: c.locals["rewards"].fill(0), "read-only"),
    ],
)
def test_what_could_not_take_effect_is_refused(change, message):
    with pytest.raises(ValueError if message == "read-only" else InvalidInput, match=message):
        minibatches(1, Calling(change), n_envs=4)


def test_it_reads_what_maskable_ppo_would_show_it():
    steps, logged = [], {}

    def read(callback):
        steps.append(dict(callback.locals))
        logged.update(callback.logger.name_to_value, ent_coef=callback.model.ent_coef)

    rules = {"max_hands": 2, "wall_size": 10}
    settings = {"episode": "match", "rules": rules, "clone": "greedy", "opponent": "expert"}
    learner, _ = minibatches(10, Calling(read), n_envs=32, batch_size=256, **settings)
    assert logged["ent_coef"] == pytest.approx((0.01 * 0.002) ** 0.5)
    assert logged["train/n_updates"] == 9 and logged["train/value_loss"] > 0
    points, lengths, episodes = np.zeros(32), np.zeros(32), []
    for step in steps:
        points, lengths = points + 25 * step["rewards"], lengths + 1
        for game in np.flatnonzero(step["dones"]):
            episodes.append(episode := step["infos"][game]["episode"])
            assert (episode["r"], episode["l"]) == (pytest.approx(points[game]), lengths[game])
            points[game] = lengths[game] = 0
    assert any(episode["r"] for episode in episodes)
    assert list(learner.ep_info_buffer) == episodes[-100:]
    first, second = steps[:2]
    assert np.array_equal(first["new_obs"], second["obs_tensor"])
    actions, _ = learner.predict(first["new_obs"], action_masks=second["action_masks"])
    assert second["action_masks"][np.arange(32), actions].all()
