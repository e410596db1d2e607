"""Gin rummy. docs/gin.md gives the rules as played."""

from rummy_env.core.spec import Position, check_totals
from rummy_env.engine import hooks
from rummy_env.engine.encoding import Block
from rummy_env.errors import InvalidInput
from rummy_env.families.one_deck import piles
from rummy_env.families.one_deck.melds import COURT_VALUE
from rummy_env.families.one_deck.positions import OneDeckSpec, lay_out_position
from rummy_env.games.gin import checks, encoding, guide, play, scorer, scoring, view
from rummy_env.games.gin.rules import DTYPES, HAND_SIZE, PRESETS, End, GinRules, Phase
from rummy_env.jit import Array

hooks.register(
    DTYPES,
    deal=play.deal,
    apply=play.apply,
    show_own=piles.show_own,
    next_dealer=scoring.next_dealer,
    settle_match=scoring.settle_match,
    legal=play.legal,
    imagine=play.imagine,
    planes=encoding.planes,
    features=encoding.features,
)


class _Gin(OneDeckSpec):
    rules_class = GinRules
    presets = PRESETS
    dtypes = DTYPES
    view_class = view.GinView
    guide_class = guide.GinGuide
    scorer_class = scorer.GinScorer
    end_reasons = tuple(reason.name.lower() for reason in End)
    stall_reasons = ("max_turns", "repetition", "max_takes")
    actions = view.ACTIONS

    def compile_helpers(self, states: Array, views: Array) -> None:
        view.deadwood_and_limit(views, 0)

    def plane_blocks(self, rules: GinRules) -> list[Block]:
        return encoding.PLANE_BLOCKS

    def feature_blocks(self, rules: GinRules) -> list[Block]:
        return encoding.FEATURE_BLOCKS

    def most_cards(self, rules: GinRules) -> int:
        return HAND_SIZE + 1

    def worst_points(self, rules: GinRules, is_match: bool) -> int:
        bonus = max(rules.gin_bonus, rules.big_gin_bonus or 0, rules.undercut_bonus)
        hand = (HAND_SIZE * COURT_VALUE + bonus) * (2 if rules.spade_doubles else 1)
        if not is_match or rules.target_score is None:
            return hand
        # A hand won is worth a point at least, unless an undercut earns no bonus.
        boxes = (
            min(rules.max_hands, rules.target_score) if rules.undercut_bonus else rules.max_hands
        )
        bonuses = boxes * rules.box_bonus + max(rules.game_bonus, rules.shutout_bonus)
        return rules.target_score - 1 + hand + bonuses

    def complete_snapshot(self, states: Array, rules: GinRules) -> None:
        checks.complete(states, rules)

    def set_position(self, states: Array, rules: GinRules, position: Position) -> None:
        if position.table:
            raise InvalidInput("gin has no melds on the table")
        lay_out_position(states[0], position)
        check_totals(states[0], rules.target_score)
        hand = states[0]["public"]["play"]
        for seat, size in enumerate(hand["hand_sizes"]):
            if size != HAND_SIZE:
                raise InvalidInput(f"a gin hand has {HAND_SIZE} cards, but seat {seat} has {size}")
        least = rules.wall_size if rules.wall_knock else rules.wall_size + 1
        if hand["stock_size"] < least:
            raise InvalidInput(f"the stock needs {least} cards or more, not {hand['stock_size']}")
        hand["first_upcard"] = hand["pile"][0]
        hand["phase"] = Phase.WALL if hand["stock_size"] == rules.wall_size else Phase.DRAW


SPEC = _Gin()
