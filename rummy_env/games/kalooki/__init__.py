"""The two games called kalooki. docs/kalooki.md gives the rules as played.

This folder holds the Jamaican game. The European one is kalooki 51 with other numbers.
"""

from rummy_env.core.spec import GameSpec, Position
from rummy_env.engine import hooks
from rummy_env.engine.encoding import Block
from rummy_env.engine.records import NOBODY, Scoring
from rummy_env.families.packs import outlook, piles
from rummy_env.families.packs.positions import check_hand_sizes
from rummy_env.families.tabled import turns, voids
from rummy_env.families.tabled.plays import LIST_MELDS
from rummy_env.families.tabled.positions import TabledSpec
from rummy_env.games.kalooki import checks, contract, encoding, guide, plans, play, scorer, view
from rummy_env.games.kalooki.rules import (
    BLACK_ACE_VALUE,
    DTYPES,
    JOKER_VALUE,
    PRESETS,
    TABLE,
    End,
    JamaicanRules,
)
from rummy_env.games.kalooki51 import OpeningSpec
from rummy_env.jit import Array

_CARDS_READ = 20
"""Calls may swell a hand further, with cards that a network then cannot tell apart."""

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
outlook.APPRAISE.register(DTYPES.view, plans.appraise)
LIST_MELDS.register(TABLE, contract.list_melds)
turns.register_duties(TABLE, contract.can_finish)


class _European(OpeningSpec):
    presets = PRESETS


class _Jamaican(TabledSpec):
    rules_class = JamaicanRules
    presets = PRESETS
    dtypes = DTYPES
    view_class = view.JamaicanView
    guide_class = guide.JamaicanGuide
    scorer_class = scorer.JamaicanScorer
    end_reasons = tuple(reason.name.lower() for reason in End)
    stall_reasons = ("void", "max_turns")
    actions = view.ACTIONS
    scoring = Scoring.PENALTIES
    typical_points = 100

    def for_preset(self, preset: str) -> GameSpec:
        return _EUROPEAN if preset == "european" else self

    def plane_blocks(self, rules: JamaicanRules) -> list[Block]:
        return encoding.plane_blocks(rules.players)

    def feature_blocks(self, rules: JamaicanRules) -> list[Block]:
        return encoding.FEATURE_BLOCKS

    def most_cards(self, rules: JamaicanRules) -> int:
        return min(rules._longest_hand + 1, _CARDS_READ)

    def worst_points(self, rules: JamaicanRules, is_match: bool) -> int:
        held = BLACK_ACE_VALUE * rules._longest_hand + JOKER_VALUE * rules.num_jokers
        return rules.bend_multiplier * held * (len(rules.deals.split(",")) if is_match else 1)

    def complete_snapshot(self, states: Array, rules: JamaicanRules) -> None:
        checks.complete(states, rules)

    def set_position(self, states: Array, rules: JamaicanRules, position: Position) -> None:
        state, hand, most = states[0], states[0]["public"]["play"], rules._longest_hand
        self._lay_out(state, position)
        check_hand_sizes(state, rules.players, range(1, most + 1), f"a hand has 1 to {most} cards")
        hand["deal"], hand["mover"] = int(rules.deals.split(",")[0]), position.to_move
        hand["caller"] = NOBODY


_EUROPEAN, SPEC = _European(), _Jamaican()
