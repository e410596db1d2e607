"""This is all of PPO for gin in one file, on `Batch` and plain torch. Copy it and change it.

For a full run: python batch_ppo.py 1000000
"""

import sys
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

import agents
import rummy_env

STEPS = int(sys.argv[1]) if sys.argv[1:] else 10_000  # This counts the learner's moves.
N_ENVS, N_STEPS, BATCH_SIZE, N_EPOCHS = 128, 32, 256, 2
LEARNING_RATE, GAE_LAMBDA, CLIP_RANGE, ENT_COEF, POINTS_SCALE = 2e-3, 0.85, 0.2, 0.01, 25
DECK, MAX_CARDS, WIDTH = 52, 11, 64

# A block of the observation holds either planes, with one value per card, or single numbers.
SETUP = rummy_env.Setup("gin")
BLOCKS = [torch.arange(block.start, block.stop) for block in SETUP.layout.values()]
PLANES = torch.cat([block for block in BLOCKS if len(block) % DECK == 0]).view(-1, DECK).T
NUMBERS = torch.cat([block for block in BLOCKS if len(block) % DECK])


def preprocess(observation: np.ndarray, mask: np.ndarray) -> list[Tensor]:
    """Return the hand and the up-card, their features, the other numbers, and the mask."""
    obs = torch.from_numpy(observation)
    weight = obs[:, SETUP.layout["hand"]] + 2 * obs[:, SETUP.layout["upcard"]]
    cards = weight.topk(MAX_CARDS).indices
    features = obs.gather(1, PLANES[cards].flatten(1)).view(len(obs), MAX_CARDS, PLANES.shape[1])
    return [cards, features, obs[:, NUMBERS], torch.from_numpy(mask).bool()]


class Network(nn.Module):
    """One small MLP encodes every card. Sharing it learns much faster than a plain MLP does."""

    def __init__(self) -> None:
        super().__init__()
        self.card = nn.Sequential(
            nn.Linear(PLANES.shape[1], WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU()
        )
        self.trunk = nn.Sequential(nn.Linear(WIDTH + len(NUMBERS), 2 * WIDTH), nn.ReLU())
        self.discard = nn.Linear(WIDTH, 1)
        self.head = nn.Linear(2 * WIDTH, 6)

    def forward(
        self, cards: Tensor, features: Tensor, numbers: Tensor, mask: Tensor
    ) -> tuple[torch.distributions.Categorical, Tensor]:
        card_vectors = self.card(features)
        latent = self.trunk(torch.cat([card_vectors.mean(1), numbers], 1))
        draws, pass_and_big_gin, knock, value = self.head(latent).split([2, 2, 1, 1], 1)
        discards = torch.zeros(len(cards), DECK).scatter(
            1, cards, self.discard(card_vectors)[..., 0]
        )
        logits = torch.cat([draws, discards, pass_and_big_gin, discards + knock], 1)
        logits = logits.masked_fill(~mask, -1e9)
        return torch.distributions.Categorical(logits=logits, validate_args=False), value[:, 0]


class Player(agents.Agent):
    def __init__(self, network: Network) -> None:
        self.network = network

    @torch.no_grad()
    def act(self, views: rummy_env.Views | Sequence[rummy_env.View]) -> np.ndarray:
        views = rummy_env.Views.of(views)
        policy, _ = self.network(*preprocess(views.observation, views.action_mask))
        return policy.mode.numpy()


@torch.no_grad()
def collect_rollout(
    network: Network, batch: rummy_env.Batch, opponent: agents.Agent, step: rummy_env.Step
) -> tuple[list[Tensor], rummy_env.Step]:
    """Play with the learner in seat 0. The dealer is random, so that seat has no advantage."""
    rollout = []
    for _ in range(N_STEPS):
        is_learner = step.seat == 0
        obs = preprocess(step.observation[is_learner], step.action_mask[is_learner])
        policy, value = network(*obs)
        action = policy.sample()
        actions = opponent.act(batch.views())
        actions[is_learner] = action.numpy()
        step = batch.step(actions)
        reward = torch.from_numpy(step.reward[:, 0]) / POINTS_SCALE
        not_done = torch.from_numpy(~(step.terminated | step.truncated))
        rollout.append(
            (is_learner, reward, not_done, value, [*obs, action, policy.log_prob(action)])
        )

    # Compute lambda-returns over the learner's moves, including rewards from the opponent's moves.
    _, next_return = network(*preprocess(step.observation, step.action_mask))
    has_return = torch.from_numpy(step.seat == 0)  # A value belongs to the seat to move.
    samples = []
    for is_learner, reward, not_done, value, columns in reversed(rollout):
        next_return, has_return = reward + not_done * next_return, has_return | ~not_done
        target, usable = next_return[is_learner], has_return[is_learner]
        samples.append([column[usable] for column in (*columns, target, target - value)])
        next_return[is_learner] = torch.where(usable, torch.lerp(value, target, GAE_LAMBDA), value)
        has_return[is_learner] = True
    return [torch.cat(column) for column in zip(*samples, strict=True)], step


def update(network: Network, optimizer: torch.optim.Optimizer, samples: list[Tensor]) -> None:
    count = len(samples[0])
    for _ in range(N_EPOCHS):
        for rows in torch.randperm(count).tensor_split(max(1, count // BATCH_SIZE)):
            *obs, action, old_log_prob, target, advantage = (column[rows] for column in samples)
            policy, value = network(*obs)
            advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
            ratio = (policy.log_prob(action) - old_log_prob).exp()
            surrogate = torch.min(
                ratio * advantage, ratio.clamp(1 - CLIP_RANGE, 1 + CLIP_RANGE) * advantage
            )
            loss = (0.5 * (value - target) ** 2 - surrogate - ENT_COEF * policy.entropy()).mean()
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 0.5)
            optimizer.step()


def report(network: Network, steps: int) -> None:
    hands = 200 if STEPS < 100_000 else 2000
    result, _ = agents.evaluate("gin", [Player(network), "greedy"], hands=hands)
    mean, (low, high) = result.mean_points, result.mean_points_ci
    print(f"{steps:>9,} steps: {mean:+.1f} points per hand ({low:+.1f} to {high:+.1f})")


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)  # The network is too small to benefit from more threads.
    network, opponent = Network(), agents.load("greedy", "gin", seed=0)
    optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE)
    batch = rummy_env.Batch("gin", N_ENVS, seed=0)
    step, steps, next_report = batch.reset(), 0, 0
    while steps < STEPS:
        if steps >= next_report:
            report(network, steps)
            next_report += 200_000
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - steps / STEPS)
        samples, step = collect_rollout(network, batch, opponent, step)
        update(network, optimizer, samples)
        steps += len(samples[0])
    report(network, steps)


if __name__ == "__main__":
    main()
