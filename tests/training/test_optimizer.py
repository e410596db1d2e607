import torch

from agents import Soap


def error_after_fitting(make_optimizer):
    """Least squares with nearly collinear and dead inputs. A perfect fit exists."""
    torch.manual_seed(0)
    inputs = torch.randn(512, 1) + 0.05 * torch.randn(512, 12) + 1
    inputs[:, -2:] = 0
    targets, layer = inputs @ torch.randn(12, 3) + 0.5, torch.nn.Linear(12, 3)
    optimizer = make_optimizer(layer)
    for step in range(400):
        optimizer.param_groups[0]["lr"] = 0.1 * (1 - step / 400)
        optimizer.zero_grad()
        error = (layer(inputs) - targets).square().mean()
        error.backward()
        optimizer.step()
    return error.item()


def test_it_fits_correlated_inputs_far_better_than_adam():
    adam = error_after_fitting(lambda layer: torch.optim.Adam(layer.parameters()))
    assert error_after_fitting(lambda layer: Soap(layer.parameters(), lr=0.1)) < adam / 10


def test_a_change_of_basis_makes_no_leap():
    """The first gradient is large and dense, and the next ones lie elsewhere. Adam's bias-corrected
    step has a root mean square of about 1 at most, in units of the learning rate."""
    torch.manual_seed(0)
    layer = torch.nn.Linear(40, 20)
    optimizer = Soap(layer.parameters(), lr=1.0)
    for step in range(45):
        active = torch.arange(40) < 20 if step % 20 == 0 else torch.arange(40) >= 20
        gradient = torch.randn(20, 1) * torch.randn(40) * active * (1 if step % 20 == 0 else 1e-3)
        layer.weight.grad, layer.bias.grad = gradient, torch.zeros(20)
        before = layer.weight.detach().clone()
        optimizer.step()
        assert (layer.weight - before).square().mean().sqrt() < 1.5, step


def test_what_it_does_not_rotate_moves_as_under_adam():
    def after_steps(make_optimizer):
        torch.manual_seed(0)
        shapes = [(), (7,), (513, 600)]
        parameters = [torch.nn.Parameter(torch.zeros(shape)) for shape in shapes]
        optimizer = make_optimizer(parameters)
        for _ in range(2):
            for parameter in parameters:
                parameter.grad = 3 + torch.rand(parameter.shape)
            optimizer.step()
        return parameters

    adam = after_steps(lambda params: torch.optim.Adam(params, 0.1, (0.9, 0.99), eps=1e-7))
    torch.testing.assert_close(after_steps(lambda params: Soap(params, 0.1)), adam)


def test_a_stride_is_adam_with_a_shorter_memory_and_a_longer_step():
    def after_steps(make_optimizer):
        torch.manual_seed(0)
        optimizer = make_optimizer([vector := torch.nn.Parameter(torch.zeros(5))])
        for _ in range(8):
            vector.grad = 1 + torch.rand(5)
            optimizer.step()
        return vector

    adam = after_steps(lambda params: torch.optim.Adam(params, 0.1 * 2**0.5, (0.81, 0.9801)))
    torch.testing.assert_close(after_steps(lambda params: Soap(params, 0.1, stride=2)), adam)
