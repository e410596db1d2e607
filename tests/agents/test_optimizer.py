import torch

from agents._ppo.optimizer import Soap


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
    assert error_after_fitting(lambda layer: Soap([layer], lr=0.1)) < adam / 10
