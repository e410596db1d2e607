"""This runs TorchRL's PPO against `greedy`, through TorchRL's PettingZoo adapter, with masks.

It needs the extra `torchrl`. For a full run: python torchrl_ppo.py 200000
"""

import sys

import torch
from tensordict import TensorDict
from tensordict.nn import TensorDictModule
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value.functional import generalized_advantage_estimate

import agents
import rummy_env

STEPS = int(sys.argv[1]) if sys.argv[1:] else 128  # This counts the moves of both seats.
ROLLOUT, BATCH_SIZE, N_EPOCHS, POINTS_SCALE = min(STEPS, 1024), 256, 4, 25
OBS_KEY = ("observation", "observation")

torch.manual_seed(0)
aec = rummy_env.env("gin")
env = PettingZooWrapper(aec, use_mask=True, seed=0)
greedy = agents.load("greedy", "gin", seed=0)
size, actions = aec.unwrapped.setup.observation_size, len(aec.unwrapped.setup.actions)
network = MLP(size, actions, num_cells=[128, 128], activation_class=torch.nn.ReLU)
actor = ProbabilisticActor(
    TensorDictModule(network, [OBS_KEY], ["logits"]),
    in_keys={"logits": "logits", "mask": "action_mask"},
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
critic = TensorDictModule(MLP(size, 1, num_cells=[128, 128]), [OBS_KEY], ["state_value"])
ppo = ClipPPOLoss(actor, critic, entropy_coeff=0.01, normalize_advantage=True)
optimizer = torch.optim.Adam(ppo.parameters(), 1e-3)


def policy(data: TensorDict) -> TensorDict:
    """Give an action for every seat. The adapter plays only that of the seat to move."""
    actor(data["player_0"])
    view = aec.unwrapped.game.view(1)
    data["player_1", "action"] = torch.tensor([greedy.choose(view) if view.to_move == 1 else 0])
    return data


for _ in range(STEPS // ROLLOUT):
    with torch.no_grad():
        rollout = env.rollout(ROLLOUT, policy, break_when_any_done=False)
        current, following = rollout["player_0"].squeeze(1), rollout["next", "player_0"].squeeze(1)
        # The opponent's steps are included, because a hand often ends on the opponent's move.
        current["advantage"], current["value_target"] = generalized_advantage_estimate(
            gamma=1.0,
            lmbda=0.92,
            state_value=critic(current)["state_value"],
            next_state_value=critic(following)["state_value"],
            reward=following["reward"] / POINTS_SCALE,
            done=following["done"],
        )
    for _ in range(N_EPOCHS):
        for indices in torch.randperm(ROLLOUT).tensor_split(max(1, ROLLOUT // BATCH_SIZE)):
            steps = current[indices]
            losses = ppo(steps[steps["mask"]])  # "mask" marks the steps where this seat moved.
            waiting_loss = ppo.loss_critic(steps[~steps["mask"]])[0].mean()
            loss = losses["loss_objective"] + losses["loss_entropy"] + losses["loss_critic"]
            optimizer.zero_grad()
            (loss + waiting_loss).backward()
            optimizer.step()


class Player(agents.Agent):
    @torch.no_grad()
    def choose(self, view: rummy_env.View) -> int:
        logits = network(torch.from_numpy(view.observation)).numpy()
        return max(view.legal_actions(), key=lambda action: logits[action])


result = agents.evaluate("gin", [Player(), "greedy"], hands=min(STEPS // 8, 2000))[0]
print(f"{result.mean_points:+.1f} points per hand against greedy, after {STEPS:,} steps")
