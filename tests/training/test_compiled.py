"""The learner's compiled code gives what plain torch gives."""

import copy

import pytest
import torch
from torch import nn

import agents
from agents.training.ppo.distribution import plain_terms, policy_terms
from rummy_env import Setup
from tests.support.runs import views_after
from tests.support.sweeps import quick_for


def is_compiled(output):
    return "Compiled" in output.grad_fn.name()


def network_and_inputs(game="gin", widths=(16, 32), count=150, **options):
    """The decisions come from two moves in a row, so that only some of them use a card."""
    torch.manual_seed(0)
    network = agents.CardNetwork(Setup(game, observation="cards"), *widths, more_numbers=2)
    for parameter in network.parameters():
        nn.init.normal_(parameter, std=0.2)
    views = [views_after(moves, game, count // 2, **options) for moves in (20, 21)]
    observation = torch.cat([torch.tensor(each.encode("cards")) for each in views])
    mask = torch.cat([torch.tensor(each.action_mask).bool() for each in views])
    return network, torch.hstack([observation, torch.randn(len(mask), 2)]), mask


def loss_of(outputs):
    torch.manual_seed(1)
    return sum((each * torch.randn(each.shape) + each.square() / 9).mean() for each in outputs)


def results(network, observation, mask, create_graph=False):
    """Return the outputs and their gradients, which with `create_graph` are second derivatives."""
    logits, value, extras = network(observation, mask)
    outputs, trained = (logits, value, extras["trunk"]), list(network.parameters())
    trained = [parameter for parameter in trained if parameter.requires_grad]
    gradients = torch.autograd.grad(loss_of(outputs), trained, create_graph=create_graph)
    if create_graph:
        gradients = torch.autograd.grad(loss_of(gradients), trained)
    return [*outputs, *gradients]


def assert_as_in_plain_torch(network, observation, mask, **options):
    found = results(network, observation, mask, **options)
    expected = results(copy.deepcopy(network).double(), observation.double(), mask, **options)
    assert is_compiled(found[0]) and not is_compiled(expected[0])
    for one, other in zip(found, expected, strict=True):
        torch.testing.assert_close(
            one.double(), other, rtol=0, atol=1e-4 * other.abs().max().item()
        )


@pytest.mark.parametrize("widths", [(2, 3), (16, 32), (43, 109), (64, 128), (140, 70)])
@pytest.mark.parametrize("game", quick_for(["gin"], ["gin", "canasta"]))
def test_the_networks_outputs_and_gradients_are_torchs(game, widths):
    assert_as_in_plain_torch(*network_and_inputs(game, widths))


def test_padding_rows_a_frozen_layer_and_threads_change_nothing(monkeypatch):
    network, observation, mask = network_and_inputs(count=400)
    rows = observation[:, : Setup("gin", observation="cards").layout["cards"].stop]
    rows = rows.unflatten(1, (11, -1))
    for decision, held in enumerate(torch.arange(400) % 12):
        rows[decision, held:] = 0
    rows[::5, 2], rows[::7, -1, 1:] = 0, -1  # Neither of these is padding at the end.
    network.card_out.requires_grad_(False)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    assert_as_in_plain_torch(network, observation, mask)
    with torch.no_grad():
        unkept = network(observation, mask)
    torch.testing.assert_close(unkept, network(observation, mask))


def test_gradients_can_be_taken_twice_and_of_gradients():
    network, observation, mask = network_and_inputs()
    assert_as_in_plain_torch(network, observation, mask, create_graph=True)
    loss, weights = loss_of(network(observation, mask)[:2]), list(network.parameters())
    first = torch.autograd.grad(loss, weights, retain_graph=True)
    torch.testing.assert_close(torch.autograd.grad(loss, weights), first)


def test_what_a_user_adds_to_the_network_takes_effect():
    network, observation, mask = network_and_inputs()
    value = network(observation, mask)[1]
    with network.value.register_forward_hook(lambda *call: call[-1] + 1):
        torch.testing.assert_close(network(observation, mask)[1], value + 1, atol=1e-4, rtol=1e-4)
    network(observation.requires_grad_(), mask)[1].sum().backward()
    assert observation.grad.any()
    network.value = nn.Sequential(network.value, nn.Tanh())
    found = network(observation.detach(), mask)[1]
    torch.testing.assert_close(found, value.tanh(), atol=1e-4, rtol=1e-4)


def test_sizes_that_do_not_fit_are_an_error():
    network, observation, mask = network_and_inputs()
    for wrong in [(observation[:, 1:], mask), (observation, mask[:, 1:]), (observation, mask[1:])]:
        with pytest.raises(RuntimeError):
            network(*wrong)
    network.trunk_out = nn.Linear(32, 33)
    with pytest.raises(RuntimeError):
        network(observation, mask)


@pytest.mark.parametrize("create_graph", [False, True])
def test_the_policys_terms_and_their_gradients_are_torchs(create_graph):
    torch.manual_seed(0)
    kind_of, action = torch.randint(5, (40,)), torch.randint(40, (200,))
    mask = (torch.rand(200, 40) < torch.rand(200, 1) ** 3).scatter(1, action[:, None], True)
    logits = (3 * torch.randn(200, 40) - 200 * (kind_of == 2)).masked_fill(~mask, torch.nan)

    def terms_and_gradient(function, logits):
        terms = function(logits.requires_grad_(), mask, action, kind_of, 5)
        (gradient,) = torch.autograd.grad(loss_of(terms), logits, create_graph=create_graph)
        if create_graph:
            (gradient,) = torch.autograd.grad(gradient.square().sum(), logits)
        return [each.float() for each in (*terms, gradient)]

    found = terms_and_gradient(policy_terms, logits.clone())
    assert is_compiled(found[0])
    expected = terms_and_gradient(plain_terms, logits.double())
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-3)
