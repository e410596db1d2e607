"""This adds a transformer over the last events to our card network.

For a full run: python history_transformer.py 1000000 [SEED], or
rummy train --policy examples/history_transformer.py:HistoryTransformer --policy-kwargs width=32
"""

import sys
import tempfile
from typing import Any

import torch
from torch import Tensor, nn

import agents
import rummy_env


class HistoryTransformer(nn.Module):
    observation = "cards"
    history = 24

    def __init__(self, setup: rummy_env.Setup, width: int = 32, heads: int = 2) -> None:
        super().__init__()
        self.cards = agents.CardNetwork(setup)
        # An event is the sum of these fields' embeddings. A field can be -1, so 1 is added to it.
        sizes = {
            "kind": len(rummy_env.Event.KINDS),
            "seat": setup.players,
            "action": len(setup.actions),
            "card": len(rummy_env.Event.CARDS),
        }
        self.columns = [rummy_env.Event.FIELDS.index(name) for name in sizes]
        self.fields = nn.ModuleList(nn.Embedding(size + 1, width) for size in sizes.values())
        self.positions = nn.Parameter(torch.randn(self.history, width))
        self.encoder = nn.TransformerEncoderLayer(width, heads, 2 * width, 0, batch_first=True)
        self.mix = nn.Linear(self.cards.value.in_features + width, 64)
        # This layer starts at zero, and learns what the history adds to the logits and the value.
        self.residual = nn.Linear(64, len(setup.actions) + 1)
        nn.init.zeros_(self.residual.weight)
        nn.init.zeros_(self.residual.bias)

    def forward(self, observation: Tensor, mask: Tensor, history: Tensor) -> Any:
        logits, value, extras = self.cards(observation, mask)
        fields = zip(self.fields, self.columns, strict=True)
        events = sum(field(history[:, :, column] + 1) for field, column in fields)
        summary = self.encoder(events + self.positions).mean(1)
        residual = self.residual(self.mix(torch.cat([extras["trunk"], summary], 1)).relu())
        return logits + residual[:, 1:], value + residual[:, 0]


if __name__ == "__main__":
    steps = int(sys.argv[1]) if sys.argv[1:] else 2048
    seed = int(sys.argv[2]) if sys.argv[2:] else 0
    is_short = steps < 100_000
    with tempfile.TemporaryDirectory() as folder:
        small: dict = {"n_envs": 64, "eval_hands": 8} if is_short else {}
        settings: dict = {"steps": steps, "seed": seed, "evaluations": 1, **small}
        run = agents.train("gin", out=folder, policy=HistoryTransformer, **settings)
        agent = agents.load(run, "gin", policy=HistoryTransformer)
    result, _ = agents.evaluate("gin", [agent, "greedy"], matches=4 if is_short else 2000)
    print(f"{result.win_rate:.1%} of matches won, {result.mean_points:+.1f} points per match")
