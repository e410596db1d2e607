"""A transformer over the last events, beside our card network.

For real: python history_transformer.py 1000000 [SEED], or
rummy train --policy examples/history_transformer.py:Historian --policy-kwargs width=32
"""

import sys
import tempfile
from typing import Any

import torch
from torch import Tensor, nn

import agents
import rummy_env


class Historian(nn.Module):
    observation = "cards"
    history = 24

    def __init__(self, setup: rummy_env.Setup, width: int = 32, heads: int = 2) -> None:
        super().__init__()
        self.cards = agents.CardNetwork(setup)
        # An event is the sum of a vector for each of these fields. -1 means none, so all move up 1.
        sizes = {
            "kind": len(rummy_env.Event.KINDS),
            "seat": setup.players,
            "action": len(setup.actions),
            "card": len(rummy_env.Event.CARDS),
        }
        self.columns = [rummy_env.Event.FIELDS.index(name) for name in sizes]
        self.fields = nn.ModuleList(nn.Embedding(size + 1, width) for size in sizes.values())
        self.places = nn.Parameter(torch.randn(self.history, width))
        self.encoder = nn.TransformerEncoderLayer(width, heads, 2 * width, 0, batch_first=True)
        self.mix = nn.Linear(self.cards.value.in_features + width, 64)
        # It starts at zero, and learns what the history adds to the logits and the value.
        self.more = nn.Linear(64, len(setup.actions) + 1)
        nn.init.zeros_(self.more.weight)
        nn.init.zeros_(self.more.bias)

    def forward(self, observation: Tensor, mask: Tensor, history: Tensor) -> Any:
        logits, value, extras = self.cards(observation, mask)
        fields = zip(self.fields, self.columns, strict=True)
        events = sum(field(history[:, :, column] + 1) for field, column in fields)
        past = self.encoder(events + self.places).mean(1)
        more = self.more(self.mix(torch.cat([extras["trunk"], past], 1)).relu())
        return logits + more[:, 1:], value + more[:, 0]


if __name__ == "__main__":
    steps = int(sys.argv[1]) if sys.argv[1:] else 2048
    seed = int(sys.argv[2]) if sys.argv[2:] else 0
    is_trial = steps < 100_000
    with tempfile.TemporaryDirectory() as folder:
        small: dict = {"n_envs": 64, "eval_hands": 8} if is_trial else {}
        run = agents.train(
            "gin", out=folder, policy=Historian, steps=steps, seed=seed, evaluations=1, **small
        )
        agent = agents.load(run, "gin", policy=Historian)
    result, _ = agents.evaluate("gin", [agent, "greedy"], matches=4 if is_trial else 2000)
    print(f"{result.win_rate:.1%} of matches, {result.mean_points:+.1f} points a match")
