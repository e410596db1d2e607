"""This runs Tianshou's DQN with action masks.

It first trains against `greedy` on the Gymnasium environment, and then against itself on the
PettingZoo environment.

It needs the extra `tianshou`. For a full run: python tianshou_dqn.py 200000
"""

import sys
from collections.abc import Callable
from typing import Any

import gymnasium
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

import agents
import rummy_env

STEPS = int(sys.argv[1]) if sys.argv[1:] else 256  # It trains this long on each environment.
N_ENVS, SETUP = 4, rummy_env.Setup("gin")


class WithMask(gymnasium.ObservationWrapper[Any, Any, Any]):
    """Tianshou looks for the mask in the observation."""

    def observation(self, observation: Any) -> dict[str, Any]:
        return {"obs": observation, "mask": self.env.get_wrapper_attr("action_masks")()}


def make_gymnasium_env() -> gymnasium.Env[Any, Any]:
    # Tianshou stacks the infos of all steps, so each must have every key.
    return WithMask(
        rummy_env.RummyEnv("gin", opponent=agents.load("greedy", "gin"), full_info=True)
    )


def make_pettingzoo_env() -> PettingZooEnv:
    return PettingZooEnv(rummy_env.env("gin", full_info=True))


def train(algorithm: Any, make_env: Callable[[], Any]) -> None:
    envs = DummyVectorEnv([make_env] * N_ENVS)
    buffer = VectorReplayBuffer(20_000, N_ENVS)
    collector = Collector(algorithm, envs, buffer, exploration_noise=True)
    collector.reset(gym_reset_kwargs={"seed": 0})
    settings = OffPolicyTrainerParams(
        training_collector=collector,
        max_epochs=1,
        epoch_num_steps=STEPS,
        collection_step_num_env_steps=128,
        update_step_num_gradient_steps_per_sample=0.05,
        verbose=False,
        show_progress=False,
    )
    algorithm.create_trainer(settings).run(reset_collectors=False)


class Player(agents.Agent):
    @torch.no_grad()
    def choose(self, view: rummy_env.View) -> int:
        (values,), _ = network(view.observation[None])
        return max(view.legal_actions(), key=lambda action: values[action])


def report(training: str) -> None:
    result = agents.evaluate("gin", [Player(), "greedy"], hands=min(STEPS // 32, 2000))[0]
    print(f"{result.mean_points:+.1f} points per hand against greedy after {STEPS:,} {training}")


torch.manual_seed(0)
actions = gymnasium.spaces.Discrete(len(SETUP.actions))
network = Net(state_shape=SETUP.observation_size, action_shape=actions.n, hidden_sizes=[128, 128])
policy = DiscreteQLearningPolicy(model=network, action_space=actions, eps_training=0.1)
dqn = DQN(policy=policy, optim=AdamOptimizerFactory(lr=1e-3), target_update_freq=200)
train(dqn, make_gymnasium_env)
report("steps against greedy")
train(
    MultiAgentOffPolicyAlgorithm(algorithms=[dqn, dqn], env=make_pettingzoo_env()),
    make_pettingzoo_env,
)
report("more steps of self-play")
