"""Indian rummy. docs/indian.md gives the rules as played."""

from typing import Any

from rummy_env.core.spec import Position, check_totals
from rummy_env.core.view import View
from rummy_env.engine import hooks
from rummy_env.engine.encoding import Block
from rummy_env.engine.records import Scoring
from rummy_env.errors import InvalidInput
from rummy_env.families.packs import outlook, piles, worlds
from rummy_env.families.packs.positions import (
    PacksSpec,
    check_hand_sizes,
    check_stock,
    lay_out_position,
)
from rummy_env.families.packs.view import parse_card
from rummy_env.games.indian import checks, encoding, guide, play, scorer, scoring, view
from rummy_env.games.indian.rules import DTYPES, HAND_SIZE, WRONG_DECLARATION, End, IndianRules
from rummy_env.jit import Array

hooks.register(
    DTYPES,
    deal=play.deal,
    apply=play.apply,
    show_own=piles.show_own,
    tally=scoring.tally,
    next_dealer=scoring.next_dealer,
    settle_match=scoring.settle_match,
    legal=play.legal,
    imagine=worlds.imagine,
    planes=encoding.planes,
    features=encoding.features,
)
outlook.APPRAISE.register(DTYPES.view, scoring.appraise)
outlook.NEXT_SEAT.register(DTYPES.view, play.next_seat)
outlook.WILD_CARDS.register(DTYPES.view, play.wild_cards)


class _Indian(PacksSpec):
    rules_class = IndianRules
    presets = {"standard": {}}  # noqa: RUF012
    dtypes = DTYPES
    view_class = view.IndianView
    guide_class = guide.IndianGuide
    scorer_class = scorer.IndianScorer
    end_reasons = tuple(reason.name.lower() for reason in End)
    actions = view.ACTIONS
    folding_kinds = ("drop",)
    scoring = Scoring.PAYMENTS
    position_facts = ("wild",)

    def compile_helpers(self, states: Array, views: Array) -> None:
        play.choose_wilds(states)

    def plane_blocks(self, rules: IndianRules) -> list[Block]:
        return encoding.plane_blocks(rules.players)

    def feature_blocks(self, rules: IndianRules) -> list[Block]:
        return encoding.FEATURE_BLOCKS

    def most_cards(self, rules: IndianRules) -> int:
        return HAND_SIZE + 1

    def worst_points(self, rules: IndianRules, is_match: bool) -> int:
        count = rules.max_points or HAND_SIZE * piles.COURT_VALUE
        wrong = WRONG_DECLARATION * rules.allow_wrong_declare
        hand = max(count, wrong, rules.first_drop, rules.middle_drop, rules.valid_loser_points)
        if not is_match or rules.match_format == "points":
            return hand
        return rules.num_deals * hand if rules.match_format == "deals" else rules.pool_limit + hand

    def position_facts_in(self, seen: View) -> dict[str, Any]:
        return {"wild": seen.set_aside}

    def complete_snapshot(self, states: Array, rules: IndianRules) -> None:
        checks.complete(states, rules)

    def set_position(self, states: Array, rules: IndianRules, position: Position) -> None:
        if position.table:
            raise InvalidInput("indian has no melds on the table")
        state, hand = states[0], states[0]["public"]["play"]
        named = [parse_card(position.facts["wild"])] if "wild" in position.facts else []
        lay_out_position(state, position, named)
        check_stock(state)
        if not named:  # The bottom card is one that the position did not name, if any is.
            named, size = [state["stock"][0]], hand["stock_size"]
            state["stock"][: size - 1], hand["stock_size"] = state["stock"][1:size], size - 1
            hand["unplaced"]["of"][named] -= 1
            check_stock(state)
        check_hand_sizes(state, rules.players, [HAND_SIZE], f"a hand has {HAND_SIZE} cards")
        if rules.match_format == "pool":
            check_totals(state, rules.pool_limit, "the pool_limit")
        hand["set_aside"], hand["is_first_turn"] = named[0], False
        hand["has_drawn"][: rules.players] = True
        play.choose_wilds(states)


SPEC = _Indian()
