"""Canasta. docs/canasta.md gives the rules as played."""

from typing import Any

import numpy as np

from rummy_env.cards import SUIT_COUNT
from rummy_env.core.spec import Position
from rummy_env.core.view import View
from rummy_env.engine import hooks
from rummy_env.engine.encoding import Block
from rummy_env.engine.match import deal_passes_left
from rummy_env.engine.records import Scoring
from rummy_env.families.packs import piles
from rummy_env.families.packs.positions import PacksSpec
from rummy_env.families.packs.view import CARD_AT
from rummy_env.games.canasta import (
    checks,
    encoding,
    guide,
    play,
    positions,
    scorer,
    scoring,
    view,
    worlds,
)
from rummy_env.games.canasta.rules import (
    CANASTA_SIZE,
    CARD_COUNT,
    DECKS,
    DTYPES,
    JOKER_KIND,
    KIND_COUNT,
    KIND_NAMES,
    KIND_OF,
    RED_THREE,
    SIDES,
    VALUES,
    CanastaRules,
    End,
)
from rummy_env.jit import Array, Record

hooks.register(
    DTYPES,
    deal=play.deal,
    apply=play.apply,
    show_own=piles.show_own,
    next_dealer=deal_passes_left,
    settle_match=scoring.settle_match,
    legal=play.legal,
    imagine=worlds.imagine,
    planes=encoding.planes,
    features=encoding.features,
)


class _Canasta(PacksSpec):
    rules_class = CanastaRules
    presets = {"classic": {}}  # noqa: RUF012
    dtypes = DTYPES
    view_class = view.CanastaView
    guide_class = guide.CanastaGuide
    scorer_class = scorer.CanastaScorer
    end_reasons = tuple(reason.name.lower() for reason in End)
    actions = view.ACTIONS
    cards = KIND_NAMES
    scoring = Scoring.NET_GAINS
    typical_points = 1000
    position_facts = ("red_threes",)
    token_planes = ("upcard", "in_question")

    def sides(self, rules: CanastaRules) -> int:
        return SIDES

    def plane_blocks(self, rules: CanastaRules) -> list[Block]:
        return encoding.plane_blocks(rules.players)

    def feature_blocks(self, rules: CanastaRules) -> list[Block]:
        return encoding.FEATURE_BLOCKS

    def most_cards(self, rules: CanastaRules) -> int:
        return RED_THREE

    def worst_points(self, rules: CanastaRules, is_match: bool) -> int:
        # Every card counts against a side at most once, and so does every bonus.
        cards = DECKS * int(VALUES[KIND_OF[list(CARD_AT)]].sum()) + DECKS * int(VALUES[JOKER_KIND])
        bonuses = CARD_COUNT // CANASTA_SIZE * scoring.NATURAL_CANASTA + scoring.GOING_OUT_CONCEALED
        hand = cards + bonuses + 2 * scoring.ALL_RED_THREES * scoring.RED_THREE_BONUS
        return hand * (rules.max_hands if is_match and rules.target_score is not None else 1)

    def position_facts_in(self, seen: View) -> dict[str, Any]:
        return {"red_threes": positions.red_threes_in(seen._public)}

    def complete_snapshot(self, states: Array, rules: CanastaRules) -> None:
        checks.complete(states, rules)

    def set_position(self, states: Array, rules: CanastaRules, position: Position) -> None:
        positions.set_position(states[0], rules, position)

    def hidden_planes(self, state: Record, players: int) -> Array:
        """By kind: a plane of counts / 8 for each hand, then 1 / (1 + cards above the first)."""
        planes = np.zeros((players + 1, KIND_COUNT), np.float32)
        size = state["public"]["play"]["stock_size"]
        for seat in range(players):
            held = state["hands"]["of"][seat, CARD_AT] / (DECKS * SUIT_COUNT)
            np.add.at(planes[seat], KIND_OF[list(CARD_AT)], held)
        for height, card in enumerate(state["stock"][:size].tolist()):
            planes[players, KIND_OF[card]] = 1 / (size - height)
        return planes.ravel()


SPEC = _Canasta()
