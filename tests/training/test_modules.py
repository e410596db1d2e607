"""The built-in networks are ordinary torch modules."""

import copy
import io

import numpy as np
import pytest
import torch
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

import agents
from rummy_env import InvalidInput
from tests.release.add_samples import SAMPLES, Sampled
from tests.support.runs import views_after
from tests.support.sweeps import quick_for

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit.*deprecated")


def inputs(network, views):
    return torch.tensor(views.encode(network.observation)), torch.tensor(views.action_mask).bool()


def policy_of(network, views):
    observation, mask = inputs(network, views)
    return network(observation, mask)[0].detach().masked_fill(~mask, -torch.inf).softmax(1)


@pytest.mark.parametrize("game", quick_for(["gin"], ["gin", "canasta"]))
def test_a_trace_is_right_on_other_inputs(game):
    network, views = agents.load_network("ppo", game), views_after(30, game)
    traced = torch.jit.trace(network, inputs(network, views_after(0, game, 3)), strict=False)
    given = inputs(network, views)
    torch.testing.assert_close(traced(*given), network(*given), atol=1e-4, rtol=1e-4)
    expected = agents.load("ppo", game).opinion(views).probabilities
    np.testing.assert_allclose(policy_of(network, views), expected, atol=1e-3)


def test_it_is_copied_saved_averaged_and_mapped():
    network, file = agents.load_network("ppo:version=1", "gin"), io.BytesIO()
    given = inputs(network, views_after(7))
    torch.save(network, file)
    assert b"agents.training" not in file.getvalue()
    averaged = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(), use_buffers=True)
    for _ in range(3):
        averaged.update_parameters(network)
    for twin in (
        copy.deepcopy(network),
        torch.load(io.BytesIO(file.getvalue()), weights_only=False),
        averaged,
    ):
        torch.testing.assert_close(twin(*given), network(*given), atol=1e-4, rtol=1e-4)
    mapped = torch.func.vmap(network)(*(part[:, None] for part in given))[0][:, 0]
    torch.testing.assert_close(mapped, network(*given)[0], atol=1e-4, rtol=1e-4)


def test_one_call_gives_any_network_with_its_weights(run):
    flat = SAMPLES / "checkpoint.safetensors", {"target_score": 20, "max_turns": 8}
    for name, options in [(run, {"preset": "eaai"}), flat]:
        views = views_after(5, **options)
        expected = agents.load(name, "gin").opinion(views).probabilities
        found = policy_of(agents.load_network(name, "gin"), views)
        np.testing.assert_allclose(found, expected, atol=1e-4)
    assert type(agents.load_network(SAMPLES / "own-run", "gin", policy=Sampled)) is Sampled
    with pytest.raises(InvalidInput, match="no network of ours"):
        agents.load_network("greedy", "gin")


@pytest.mark.exhaustive
def test_it_is_exported_for_any_number_of_rows():
    network, rows = agents.load_network("ppo:version=1", "gin"), {0: torch.export.Dim("rows")}
    example, given = (inputs(network, views_after(n, count=n)) for n in (4, 7))
    exported = torch.export.export(network, example, dynamic_shapes=(rows, rows)).module()
    torch.testing.assert_close(exported(*given), network(*given), atol=1e-4, rtol=1e-4)
