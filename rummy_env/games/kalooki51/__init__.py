"""Kalooki 51, whose engine plays European kalooki too. docs/kalooki51.md gives the rules."""

from collections.abc import Mapping
from typing import Any

from rummy_env.core.spec import Position, check_totals
from rummy_env.engine import hooks
from rummy_env.engine.encoding import Block
from rummy_env.engine.records import Scoring
from rummy_env.engine.rules import Rules
from rummy_env.families.packs import outlook, piles
from rummy_env.families.packs.positions import check_hand_sizes
from rummy_env.families.tabled import turns, voids
from rummy_env.families.tabled.positions import TabledSpec
from rummy_env.families.tabled.table import ACE_WORTH
from rummy_env.games.kalooki51 import checks, encoding, guide, play, scorer, view
from rummy_env.games.kalooki51.rules import DTYPES, HAND_SIZE, End, OpeningRules
from rummy_env.jit import Array

_MOST_PLAYERS = 4

hooks.register(
    DTYPES,
    deal=play.deal,
    apply=play.apply,
    show_own=piles.show_own,
    next_dealer=voids.next_dealer,
    settle_match=play.settle_match,
    legal=play.legal,
    imagine=turns.imagine,
    planes=encoding.planes,
    features=encoding.features,
)
outlook.APPRAISE.register(DTYPES.view, encoding.appraise)


class OpeningSpec(TabledSpec):
    rules_class = OpeningRules
    dtypes = DTYPES
    view_class = view.OpeningView
    guide_class = guide.OpeningGuide
    scorer_class = scorer.OpeningScorer
    end_reasons = tuple(reason.name.lower() for reason in End)
    stall_reasons = ("void", "max_turns")
    actions = view.ACTIONS
    scoring = Scoring.PENALTIES

    def plane_blocks(self, rules: OpeningRules) -> list[Block]:
        return encoding.plane_blocks(rules.players)

    def feature_blocks(self, rules: OpeningRules) -> list[Block]:
        return encoding.FEATURE_BLOCKS

    def most_cards(self, rules: OpeningRules) -> int:
        return HAND_SIZE + 1

    def worst_points(self, rules: OpeningRules, is_match: bool) -> int:
        held = HAND_SIZE * max(ACE_WORTH, rules.joker_penalty)
        hand = rules.kalooki_multiplier * max(held, rules.unopened_penalty or 0)
        if not is_match:
            return hand
        return rules.elimination_score + hand if rules.num_deals is None else rules.num_deals * hand

    def complete_snapshot(self, states: Array, rules: OpeningRules) -> None:
        checks.complete(states, rules)

    def set_position(self, states: Array, rules: OpeningRules, position: Position) -> None:
        self._lay_out(states[0], position)
        sizes = range(1, HAND_SIZE + 1)
        check_hand_sizes(states[0], rules.players, sizes, f"a hand has 1 to {HAND_SIZE} cards")
        if rules.num_deals is None:
            check_totals(states[0], rules.elimination_score + 1, "the limit")


class _Kalooki51(OpeningSpec):
    presets = {"standard": {}}  # noqa: RUF012

    def make_rules(self, preset: str, changes: Mapping[str, Any]) -> Rules:
        rules = super().make_rules(preset, changes)
        rules._at_most("players", _MOST_PLAYERS, "in kalooki51")
        return rules


SPEC = _Kalooki51()
