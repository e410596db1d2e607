"""A user's separate critic, which sees the other seats' cards."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from agents.players.network.modules import blamed, check_finite, check_shape, tensors
from agents.players.network.preprocessing import Columns, Senses
from agents.training.ppo.components import Parts
from rummy_env.jit import Array
from rummy_env.lowlevel import CARD_COUNT


class Critic:
    """`module` learns, and a frozen twin values the decisions as they are played."""

    def __init__(self, parts: Parts, senses: Senses, device: torch.device, players: int) -> None:
        self._device, trial = device, senses(senses.trial_views())
        trial["hidden"] = np.zeros((len(trial["mask"]), players - 1, CARD_COUNT))
        self.module, self._twin = (parts.new_critic().to(device).eval() for _ in range(2))
        for module in (self.module, self._twin):
            with blamed(f"{type(module).__name__}.forward"):
                _values(module, tensors(trial, device))

    def values(self, decisions: Mapping[str, Tensor]) -> Tensor:
        return _values(self.module, decisions)

    def freeze(self) -> None:
        self._twin.load_state_dict(self.module.state_dict())

    @torch.no_grad()
    def frozen_values(self, decisions: Columns) -> Array:
        seen = {name: decisions[name] for name in ("observation", "hidden")}
        values = _values(self._twin, tensors(seen, self._device))
        check_finite(f"{type(self._twin).__name__}'s value", values)
        return values.float().cpu().numpy()


def _values(critic: nn.Module, decisions: Mapping[str, Tensor]) -> Tensor:
    values = critic(decisions["observation"], decisions["hidden"].float())
    check_shape(f"{type(critic).__name__}'s value", values, decisions["observation"].shape[:1])
    return values
