"""Traditional rummy. docs/rummy.md gives the rules as played."""

from collections.abc import Mapping
from typing import Any

from rummy_env.cards import board_of, parse_cards
from rummy_env.core.spec import Position, check_totals
from rummy_env.engine import hooks
from rummy_env.engine.encoding import Block
from rummy_env.engine.rules import Rules
from rummy_env.errors import InvalidInput
from rummy_env.families.one_deck import piles
from rummy_env.families.one_deck.melds import COURT_VALUE
from rummy_env.families.one_deck.positions import OneDeckSpec, lay_out_position
from rummy_env.games.rummy import checks, encoding, guide, play, scorer, scoring, stock, table, view
from rummy_env.games.rummy.rules import DTYPES, MOST_ONLINE_PLAYERS, PRESETS, End, RummyRules
from rummy_env.jit import Array

hooks.register(
    DTYPES,
    deal=play.deal,
    apply=play.apply,
    show_own=piles.show_own,
    next_dealer=scoring.next_dealer,
    settle_match=scoring.settle_match,
    legal=play.legal,
    imagine=stock.imagine,
    planes=encoding.planes,
    features=encoding.features,
)


class _Rummy(OneDeckSpec):
    rules_class = RummyRules
    presets = PRESETS
    dtypes = DTYPES
    view_class = view.RummyView
    guide_class = guide.RummyGuide
    scorer_class = scorer.RummyScorer
    end_reasons = tuple(reason.name.lower() for reason in End)
    actions = view.ACTIONS

    def make_rules(self, preset: str, changes: Mapping[str, Any]) -> Rules:
        rules = super().make_rules(preset, changes)
        if preset == "online":
            rules._at_most("players", MOST_ONLINE_PLAYERS, "in online")
        return rules

    def compile_helpers(self, states: Array, views: Array) -> None:
        table.survey_position(states)

    def plane_blocks(self, rules: RummyRules) -> list[Block]:
        return encoding.plane_blocks(rules.players)

    def feature_blocks(self, rules: RummyRules) -> list[Block]:
        return encoding.FEATURE_BLOCKS

    def most_cards(self, rules: RummyRules) -> int:
        return rules.hand_size + 1

    def worst_points(self, rules: RummyRules, is_match: bool) -> int:
        # The winner collects from every rival, and a reward spreads that over as many seats.
        hand = rules.hand_size * max(COURT_VALUE, rules.ace_value) * rules.rummy_multiplier
        if not is_match:
            return hand
        return rules.target_score - 1 + hand if rules.num_deals is None else rules.num_deals * hand

    def complete_snapshot(self, states: Array, rules: RummyRules) -> None:
        checks.complete(states, rules)

    def set_position(self, states: Array, rules: RummyRules, position: Position) -> None:
        melds = [
            (owner, view.as_meld(parse_cards(cards), rules.ace_mode))
            for owner, cards in position.table
        ]
        lay_out_position(states[0], position, [card for _, cards in melds for card in cards])
        check_totals(states[0], rules.target_score if rules.num_deals is None else None)
        hand = states[0]["public"]["play"]
        for seat, size in enumerate(hand["hand_sizes"][: rules.players]):
            if not 1 <= size <= rules.hand_size:
                raise InvalidInput(
                    f"a hand has 1 to {rules.hand_size} cards (hand_size), "
                    f"but seat {seat} has {size}"
                )
        if hand["stock_size"] == 0:
            raise InvalidInput("the position leaves no card for the stock")
        for number, (owner, cards) in enumerate(melds):
            is_set = view.is_set(cards)
            hand["melds"][number] = (cards[0], cards[0] if is_set else cards[-1], owner)
            hand["table_sets" if is_set else "table_runs"] |= board_of(cards)
            hand["has_melded"][owner] = hand["has_played"][owner] = True
        hand["meld_count"] = len(melds)
        table.survey_position(states)


SPEC = _Rummy()
