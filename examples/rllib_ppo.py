"""This runs RLlib's PPO in self-play, through RLlib's PettingZoo adapter, with action masks.

It needs the extra `rllib`. For a full run: python rllib_ppo.py 200000
"""

import sys
from typing import Any

import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.tune.registry import register_env
from torch import nn

import agents
import rummy_env

STEPS = int(sys.argv[1]) if sys.argv[1:] else 512  # This counts the moves of both seats.
ROLLOUT, POINTS_SCALE, ILLEGAL_LOGIT = min(STEPS, 2048), 25, -1e8


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    """All seats share this network, which gives both the policy and the value."""

    def setup(self) -> None:
        (size,) = self.observation_space["observation"].shape
        self.trunk = nn.Sequential(nn.Linear(size, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU())
        self.logits, self.value = nn.Linear(128, self.action_space.n), nn.Linear(128, 1)

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, Any]:
        obs = batch[Columns.OBS]
        logits = self.logits(self.trunk(obs["observation"]))
        return {
            Columns.ACTION_DIST_INPUTS: logits.masked_fill(obs["action_mask"] == 0, ILLEGAL_LOGIT)
        }

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> torch.Tensor:
        return POINTS_SCALE * self.value(self.trunk(batch[Columns.OBS]["observation"])).squeeze(-1)


register_env("gin", lambda _: PettingZooEnv(rummy_env.env("gin")))
ppo = (
    PPOConfig()
    .environment("gin", disable_env_checking=True)  # The check ignores masks.
    .env_runners(num_env_runners=0)  # It plays in this process.
    .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
    .rl_module(rl_module_spec=RLModuleSpec(module_class=MaskedModule))
    .training(train_batch_size_per_learner=ROLLOUT, minibatch_size=256, num_epochs=4, lr=1e-3)
    .training(gamma=1.0, lambda_=0.9, vf_loss_coeff=POINTS_SCALE**-2, vf_clip_param=1e4)
    .debugging(seed=0)
    .build_algo()
)
for _ in range(STEPS // ROLLOUT):
    ppo.train()
network = ppo.get_module("shared")


class Player(agents.Agent):
    @torch.no_grad()
    def choose(self, view: rummy_env.View) -> int:
        logits = network.logits(network.trunk(torch.from_numpy(view.observation)))
        return max(view.legal_actions(), key=lambda action: logits[action])


result = agents.evaluate("gin", [Player(), "greedy"], hands=min(STEPS // 32, 2000))[0]
print(f"{result.mean_points:+.1f} points per hand against greedy, after {STEPS:,} steps")
ppo.stop()
