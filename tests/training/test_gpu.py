"""The path for a GPU runs here on a simulated one, and on any that CUDA_VISIBLE_DEVICES names."""

import contextlib
import itertools
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import agents
from agents.players.network.modules import weights_of
from agents.training.ppo import learner as learner_module
from rummy_env import InvalidInput
from tests.support.ideas import Plain, SeesAll, tidy
from tests.support.runs import last, learner_of, train
from tests.support.simulated_gpu import DEVICE, SimulatedGpu

pytestmark = pytest.mark.filterwarnings("ignore:.*non-meta parameter")

SMALL = {"n_envs": 16, "batch_size": 32, "card_width": 8, "trunk_width": 8, "kind_floor": 0.1}


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    """Torch's modes hold only in the thread that entered them."""
    monkeypatch.setattr(learner_module, "Background", lambda work: SimpleNamespace(result=work))


@pytest.fixture(params=["simulated", "real"])
def gpu(request):
    """Gives a context manager, inside which the device that it names can be used."""
    if request.param == "real" and not torch.cuda.is_available():
        pytest.skip("CUDA_VISIBLE_DEVICES names no GPU")

    @contextlib.contextmanager
    def simulated():
        with SimulatedGpu():
            yield str(DEVICE)

    return simulated if request.param == "simulated" else lambda: contextlib.nullcontext("cuda")


def logged_updates(count, **settings):
    """Return the device's log of each update, up to its last optimizer step."""
    logs = []
    with SimulatedGpu() as gpu:
        learner = learner_of(device=str(DEVICE), **settings)
        ends, callback, run = [], learner.begin(), learner._updater.run
        learner.policy.optimizer.register_step_post_hook(lambda *_: ends.append(len(gpu.log)))

        def logged(*args):
            gpu.log.clear()
            means = run(*args)
            logs.append(gpu.log[: ends[-1]])
            return means

        learner._updater.run = logged
        for number in range(count):
            learner.update(number / count, callback)
    return logs


def steps_in(log):
    """Leave out what comes before the first minibatch is taken."""
    return list(itertools.dropwhile(lambda entry: "index_select" not in str(entry[1][0]), log))


def test_updates_are_alike_and_have_one_upload_and_no_wait():
    _, second, third = logged_updates(3, **SMALL)
    assert [kind for kind, _ in third].count("upload") == 1
    assert {kind for kind, _ in steps_in(third)} == {"kernel"}
    assert len(steps_in(third)) > 500 and second == third


def test_a_network_a_loss_a_critic_and_an_optimizer_of_ones_own_need_no_wait_either():
    own = {"policy": Plain, "loss": tidy, "critic": SeesAll, "optimizer": "sgd"}
    *_, log = logged_updates(2, n_envs=16, batch_size=32, **own)
    assert [kind for kind, _ in log].count("upload") == 1
    assert {kind for kind, _ in steps_in(log)} == {"kernel"}


def test_the_simulation_notices_a_wait_and_a_tensor_left_behind():
    def waits(batch):
        return {"mine": batch.logits[batch.mask].mean()}

    assert "wait" in [kind for kind, _ in steps_in(logged_updates(1, **SMALL, loss=waits)[0])]
    with pytest.raises(AssertionError, match="mixes two devices"):
        logged_updates(1, **SMALL, loss=lambda b: {"mine": b.mean(b.value * torch.ones(1))})


def test_padded_minibatches_give_the_update_of_the_cpu(gpu):
    def after_an_update(device, rollout=None):
        learner = learner_of(device=device, **SMALL, optimizer="sgd", learning_rate=0.5, n_epochs=2)
        before = weights_of(learner.policy.network)
        learner.collect_rollouts(None, learner.begin())
        learner.rollout = rollout or learner.rollout
        learner.rollout.rng = np.random.default_rng(0)
        learner.train()
        after = weights_of(learner.policy.network)
        return np.hstack([(after[n] - before[n]).ravel() for n in after]), learner

    expected, on_cpu = after_an_update("cpu")
    with gpu() as device:
        found, on_gpu = after_an_update(device, on_cpu.rollout)
    assert abs(expected).max() > 0.01
    np.testing.assert_allclose(found, expected, atol=1e-5)
    assert on_gpu.losses == pytest.approx(on_cpu.losses, abs=1e-5)


def test_a_nan_is_named_and_never_reaches_the_weights(gpu):
    def loss(batch):
        return agents.ppo_loss(batch) | {"mine": batch.value.sum() / (1 - 2 * batch.progress)}

    with gpu() as device:
        learner = learner_of(device=device, **SMALL, loss=loss)
        learner.update(0, callback := learner.begin())
        before = weights_of(learner.policy.network)
        with pytest.raises(InvalidInput, match="in the loss term 'mine'"):
            learner.update(0.5, callback)
        np.testing.assert_equal(weights_of(learner.policy.network), before)
        states = learner.policy.optimizer.state.values()
        assert all(each.cpu().isfinite().all() for state in states for each in state.values())


def test_a_run_changes_its_bases_and_moves_between_devices(gpu, tmp_path):
    with gpu() as device:
        train(tmp_path, device=device, card_width=8, trunk_width=8)
    basis = last(tmp_path).arrays["optimizer.trunk_out.weight.input_basis"]
    assert abs(basis - np.eye(9)).max() > 0.1
    train(tmp_path, resume=True, steps=512, device="cpu")
    with gpu() as device:
        train(tmp_path, resume=True, steps=768, device=device)
    assert last(tmp_path).arrays["optimizer.trunk_out.weight.step"] == 3 * 2
