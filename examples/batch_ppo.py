"""PPO for gin in one file, on `Batch` and plain torch, to copy and change.

For real: python batch_ppo.py 1000000
"""

import sys
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

import agents
import rummy_env

STEPS = int(sys.argv[1]) if sys.argv[1:] else 10_000  # The learner's own moves, roughly.
GAMES, ROLLOUT, MINIBATCH, EPOCHS = 128, 32, 256, 2
RATE, LAMBDA, CLIP, ENTROPY, POINTS_A_UNIT = 2e-3, 0.85, 0.2, 0.01, 25
DECK, HELD, WIDTH = 52, 11, 64

# A block of the observation has either planes of one number a card, or numbers about the hand.
SETUP = rummy_env.Setup("gin")
BLOCKS = [torch.arange(block.start, block.stop) for block in SETUP.layout.values()]
PLANES = torch.cat([block for block in BLOCKS if len(block) % DECK == 0]).view(-1, DECK).T
NUMBERS = torch.cat([block for block in BLOCKS if len(block) % DECK])


def inputs(observation: np.ndarray, mask: np.ndarray) -> list[Tensor]:
    """The eleven cards that matter, their features, the other numbers, and the mask."""
    seen = torch.from_numpy(observation)
    weight = seen[:, SETUP.layout["hand"]] + 2 * seen[:, SETUP.layout["upcard"]]
    cards = weight.topk(HELD).indices
    features = seen.gather(1, PLANES[cards].flatten(1)).view(len(seen), HELD, PLANES.shape[1])
    return [cards, features, seen[:, NUMBERS], torch.from_numpy(mask).bool()]


class Network(nn.Module):
    """One small network reads every card, which learns far sooner than a flat one does."""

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
        each = self.card(features)
        whole = self.trunk(torch.cat([each.mean(1), numbers], 1))
        draws, pass_and_big_gin, knock, value = self.head(whole).split([2, 2, 1, 1], 1)
        discards = torch.zeros(len(cards), DECK).scatter(1, cards, self.discard(each)[..., 0])
        logits = torch.cat([draws, discards, pass_and_big_gin, discards + knock], 1)
        logits = logits.masked_fill(~mask, -1e9)
        return torch.distributions.Categorical(logits=logits, validate_args=False), value[:, 0]


class Player(agents.Agent):
    def __init__(self, network: Network) -> None:
        self.network = network

    @torch.no_grad()
    def act(self, views: rummy_env.Views | Sequence[rummy_env.View]) -> np.ndarray:
        views = rummy_env.Views.of(views)
        policy, _ = self.network(*inputs(views.observation, views.action_mask))
        return policy.mode.numpy()


@torch.no_grad()
def collect(
    network: Network, batch: rummy_env.Batch, opponent: agents.Agent, step: rummy_env.Step
) -> tuple[list[Tensor], rummy_env.Step]:
    """Play on, with the learner in seat 0. The dealer is random, so that is no advantage."""
    history = []
    for _ in range(ROLLOUT):
        mine = step.seat == 0
        seen = inputs(step.observation[mine], step.action_mask[mine])
        policy, value = network(*seen)
        action = policy.sample()
        actions = opponent.act(batch.views())
        actions[mine] = action.numpy()
        step = batch.step(actions)
        reward = torch.from_numpy(step.reward[:, 0]) / POINTS_A_UNIT
        goes_on = torch.from_numpy(~(step.terminated | step.truncated))
        history.append((mine, reward, goes_on, value, [*seen, action, policy.log_prob(action)]))

    # Lambda-returns over the learner's own moves. What the opponent's moves pay is passed back.
    _, ahead = network(*inputs(step.observation, step.action_mask))
    is_known = torch.from_numpy(step.seat == 0)  # A value is for the seat to move.
    samples = []
    for mine, reward, goes_on, value, columns in reversed(history):
        ahead, is_known = reward + goes_on * ahead, is_known | ~goes_on
        target, usable = ahead[mine], is_known[mine]
        samples.append([column[usable] for column in (*columns, target, target - value)])
        ahead[mine] = torch.where(usable, torch.lerp(value, target, LAMBDA), value)
        is_known[mine] = True
    return [torch.cat(column) for column in zip(*samples, strict=True)], step


def improve(network: Network, optimizer: torch.optim.Optimizer, samples: list[Tensor]) -> None:
    count = len(samples[0])
    for _ in range(EPOCHS):
        for rows in torch.randperm(count).tensor_split(max(1, count // MINIBATCH)):
            *seen, action, old_log_prob, target, advantage = (column[rows] for column in samples)
            policy, value = network(*seen)
            advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
            ratio = (policy.log_prob(action) - old_log_prob).exp()
            gain = torch.min(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
            loss = (0.5 * (value - target) ** 2 - gain - ENTROPY * policy.entropy()).mean()
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 0.5)
            optimizer.step()


def report(network: Network, steps: int) -> None:
    hands = 200 if STEPS < 100_000 else 2000
    result, _ = agents.evaluate("gin", [Player(network), "greedy"], hands=hands)
    low, high = result.mean_points_ci
    print(f"{steps:>9,} steps: {result.mean_points:+.1f} points a hand ({low:+.1f} to {high:+.1f})")


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)  # The network is too small to gain much from more.
    network, opponent = Network(), agents.load("greedy", "gin", seed=0)
    optimizer = torch.optim.Adam(network.parameters(), RATE)
    batch = rummy_env.Batch("gin", GAMES, seed=0)
    step, steps, next_report = batch.reset(), 0, 0
    while steps < STEPS:
        if steps >= next_report:
            report(network, steps)
            next_report += 200_000
        optimizer.param_groups[0]["lr"] = RATE * (1 - steps / STEPS)
        samples, step = collect(network, batch, opponent, step)
        improve(network, optimizer, samples)
        steps += len(samples[0])
    report(network, steps)


if __name__ == "__main__":
    main()
