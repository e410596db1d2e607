"""Three thirteen's baselines."""

from agents.scripted._drivers import CHOOSE, fill_mask
from agents.scripted._packs import (
    GREEDY_WEIGHTS,
    Style,
    Weights,
    best_discard,
    taking_saves,
    wants_card,
)
from rummy_env._engine.jit import Array, Record, kernel
from rummy_env._engine.records import NOBODY
from rummy_env.games._cards import index_of
from rummy_env.games._packs.bags import kinds_in
from rummy_env.games._packs.piles import DISCARD, DRAW_DISCARD, DRAW_STOCK, unbarred
from rummy_env.games._three_thirteen.rules import DTYPES, GO_OUT, Phase

__all__ = ["TRAINING", "Style"]

TRAINING = {"steps": 3_000_000, "points_scale": 10.0, "kind_entropy": 0.0}

EXPERT_WEIGHTS = Weights(value=0.3, set_out=0.3, run_out=0.5, out_by_value=0.2, feeds=8.0)

SURE_SAVING, LAST_SAVING = 11, 4
"""The expert takes an up-card that does not meld if it saves so much; in its last turn, less."""


@kernel
def _choose(view: Record, style: int, rng: Record, mask: Array) -> int:
    hand, cards = view.public.play, kinds_in(view.hand)
    is_last_turn = hand.first_out != NOBODY
    if hand.phase == Phase.DRAW:
        saving, _ = taking_saves(view, hand.upcard)
        is_cheap = style == Style.EXPERT and saving >= (
            LAST_SAVING if is_last_turn else SURE_SAVING
        )
        return DRAW_DISCARD if is_cheap or wants_card(view, hand.upcard) else DRAW_STOCK
    fill_mask(view, mask)
    for action in range(GO_OUT, len(mask)):
        if mask[action]:
            return action
    if not view.public.rules.allow_discard_taken:
        cards = unbarred(cards, hand.taken)
    weights = EXPERT_WEIGHTS if style == Style.EXPERT and not is_last_turn else GREEDY_WEIGHTS
    return DISCARD + index_of(best_discard(view, rng, cards, weights))


CHOOSE.register(DTYPES.view, _choose)
