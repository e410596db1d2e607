"""This is the network of `agents.players.belief.network` in torch, with its losses."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, one_hot, relu

from agents.players.belief.inputs import UNIT
from agents.players.belief.network import POOLED_CARDS, RANKS, RELATIONS, WEIGHT_UNIT
from agents.players.belief.patterns import PATTERNS, STAGES
from agents.training.belief.examples import Draws, Examples
from rummy_env.jit import Array
from rummy_env.lowlevel import CARD_COUNT

_WIDTH, _TABLE_WIDTH, _GROUPS, _BLOCKS = 32, 48, 16, 3
_IMPOSSIBLE = -1e4


def _layers(count: int, inputs: int, outputs: int, bias: bool = False) -> nn.ModuleList:
    return nn.ModuleList(nn.Linear(inputs, outputs, bias) for _ in range(count))


def _product(layer: Any, cards: Tensor) -> Tensor:
    return (layer.weight @ cards.flatten(1)).view(-1, *cards.shape[1:])


def _add_product(total: Tensor, layer: Any, cards: Tensor) -> Tensor:
    return torch.addmm(total.flatten(1), layer.weight, cards.flatten(1)).view_as(total)


class BeliefModel(nn.Module):
    """The cards' vectors lie as [channel, example, card], so that no product needs a copy."""

    def __init__(self, planes: int, numbers: int) -> None:
        super().__init__()
        self._relations = one_hot(torch.from_numpy(RELATIONS).flatten()).T.float()
        # A relation that many cards have would otherwise drown out the neighbours.
        self._relations /= (self._relations.sum(1, keepdim=True) / CARD_COUNT).clamp(min=1).sqrt()
        self.mixers = nn.Parameter(0.3 * torch.randn(_BLOCKS * _GROUPS, len(self._relations)))
        self.ranks = nn.Parameter(0.1 * torch.randn(_WIDTH, RANKS.max() + 1))
        self.numbers = nn.Linear(numbers, _TABLE_WIDTH)
        self.planes = nn.Linear(planes, _WIDTH, bias=False)
        self.start = nn.Linear(_TABLE_WIDTH, _WIDTH)
        self.pools = _layers(_BLOCKS + 1, _TABLE_WIDTH + _WIDTH, _TABLE_WIDTH, bias=True)
        self.own, self.heard, self.back = (_layers(_BLOCKS, _WIDTH, _WIDTH) for _ in range(3))
        self.told = _layers(_BLOCKS, _TABLE_WIDTH, _WIDTH, bias=True)
        self.cards = nn.Linear(_WIDTH, 2 + PATTERNS, bias=False)
        self.stages = nn.Linear(_TABLE_WIDTH, STAGES * PATTERNS)
        for parameter in (*self.cards.parameters(), *self.stages.parameters()):
            nn.init.zeros_(parameter)

    def forward(self, planes: Tensor, numbers: Tensor) -> tuple[Tensor, Tensor]:
        table = relu(self.numbers(numbers / UNIT))
        start = self.start(table).T.contiguous()[..., None] + self.ranks[:, None, RANKS]
        cards = relu(_add_product(start, self.planes, planes.transpose(0, 1).contiguous() / UNIT))
        mixers = (self.mixers @ self._relations).view(_BLOCKS, _GROUPS, CARD_COUNT, CARD_COUNT)
        for block, mixer in enumerate(mixers):
            table = self._pooled(block, table, cards)
            heard = (cards.view(_GROUPS, -1, CARD_COUNT) @ mixer).view_as(cards)
            inner = _product(self.own[block], cards)
            inner += self.told[block](table).T[..., None]
            inner = _add_product(inner, self.heard[block], heard).relu_()
            cards = _add_product(cards, self.back[block], inner)
        table = self._pooled(_BLOCKS, table, cards)
        logits = _product(self.cards, cards)
        return logits.transpose(0, 1), self.stages(table).view(-1, STAGES, PATTERNS)

    def _pooled(self, block: int, table: Tensor, cards: Tensor) -> Tensor:
        both = torch.cat([table, cards.sum(2).T / POOLED_CARDS], 1)
        return table + relu(self.pools[block](both))

    def arrays(self) -> dict[str, Array]:
        """Return the weights as `BeliefNetwork` takes them."""
        weights = dict(self.state_dict())
        weights["mixers"] = (weights["mixers"] * self._relations.amax(1)).view(_BLOCKS, _GROUPS, -1)
        return {
            name: (weight * WEIGHT_UNIT).round().numpy().astype(np.int16)
            for name, weight in weights.items()
        }


def losses(model: BeliefModel, examples: Examples, draws: Draws) -> tuple[Tensor, Tensor]:
    """Return the log loss of each unseen copy, and that of the next card that is drawn."""
    logits, stages = model(torch.from_numpy(examples.planes), torch.from_numpy(examples.numbers))
    hidden, pool, left, drawn = (
        torch.from_numpy(each).float()
        for each in (examples.hidden, examples.pool, examples.pool_left, draws.drawn)
    )
    even_odds = torch.logit(hidden.sum(1, keepdim=True) / pool.sum(1, keepdim=True))
    shares = hidden / pool.clamp(min=1)
    held = binary_cross_entropy_with_logits(logits[:, 0] + even_odds, shares, pool, reduction="sum")
    is_at = one_hot(torch.from_numpy(draws.stages), STAGES).sum(2).float()
    factors = logits[:, None, 2:] + (is_at @ stages)[..., None]
    scores = logits[:, None, 1] + (factors * torch.from_numpy(draws.patterns)).sum(2)
    scores = scores + (left[:, None] - drawn).log().clamp(min=_IMPOSSIBLE)
    to_come = hidden[:, None] - drawn
    next_card = -(scores.log_softmax(2) * to_come).sum(2) / to_come.sum(2)
    return held / pool.sum(), next_card.mean()
