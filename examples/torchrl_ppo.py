"""TorchRL's PPO against `greedy`, through TorchRL's own PettingZoo adapter, with action masks.

Needs the extra `torchrl`. For real: python torchrl_ppo.py 200000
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

STEPS = int(sys.argv[1]) if sys.argv[1:] else 128  # The moves of both seats.
ROLLOUT, MINIBATCH, EPOCHS, POINTS_A_UNIT = min(STEPS, 1024), 256, 4, 25
SEEN = ("observation", "observation")

torch.manual_seed(0)
aec = rummy_env.env("gin")
env = PettingZooWrapper(aec, use_mask=True, seed=0)
greedy = agents.load("greedy", "gin", seed=0)
size, actions = aec.unwrapped.setup.observation_size, len(aec.unwrapped.setup.actions)
network = MLP(size, actions, num_cells=[128, 128], activation_class=torch.nn.ReLU)
actor = ProbabilisticActor(
    TensorDictModule(network, [SEEN], ["logits"]),
    in_keys={"logits": "logits", "mask": "action_mask"},
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
critic = TensorDictModule(MLP(size, 1, num_cells=[128, 128]), [SEEN], ["state_value"])
ppo = ClipPPOLoss(actor, critic, entropy_coeff=0.01, normalize_advantage=True)
optimizer = torch.optim.Adam(ppo.parameters(), 1e-3)


def policy(table: TensorDict) -> TensorDict:
    """Every seat names an action at every step, and the adapter plays the mover's."""
    actor(table["player_0"])
    view = aec.unwrapped.game.view(1)
    table["player_1", "action"] = torch.tensor([greedy.choose(view) if view.to_move == 1 else 0])
    return table


for _ in range(STEPS // ROLLOUT):
    with torch.no_grad():
        rollout = env.rollout(ROLLOUT, policy, break_when_any_done=False)
        now, then = rollout["player_0"].squeeze(1), rollout["next", "player_0"].squeeze(1)
        # Steps spent waiting count here, because a hand often ends on the rival's move.
        now["advantage"], now["value_target"] = generalized_advantage_estimate(
            gamma=1.0,
            lmbda=0.92,
            state_value=critic(now)["state_value"],
            next_state_value=critic(then)["state_value"],
            reward=then["reward"] / POINTS_A_UNIT,
            done=then["done"],
        )
    for _ in range(EPOCHS):
        for picks in torch.randperm(ROLLOUT).tensor_split(max(1, ROLLOUT // MINIBATCH)):
            steps = now[picks]
            moves = ppo(steps[steps["mask"]])  # "mask" marks the steps on which this seat moved.
            waits = ppo.loss_critic(steps[~steps["mask"]])[0].mean()
            loss = moves["loss_objective"] + moves["loss_entropy"] + moves["loss_critic"] + waits
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()


class Player(agents.Agent):
    @torch.no_grad()
    def choose(self, view: rummy_env.View) -> int:
        logits = network(torch.from_numpy(view.observation)).numpy()
        return max(view.legal_actions(), key=lambda action: logits[action])


result = agents.evaluate("gin", [Player(), "greedy"], hands=min(STEPS // 8, 2000))[0]
print(f"{result.mean_points:+.1f} points a hand against greedy, after {STEPS:,} steps")
