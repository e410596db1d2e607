"""Three thirteen. docs/three_thirteen.md gives the rules as played."""

from rummy_env.core.spec import Position
from rummy_env.engine import hooks
from rummy_env.engine.encoding import Block
from rummy_env.engine.match import deal_passes_left
from rummy_env.engine.records import Scoring
from rummy_env.errors import InvalidInput
from rummy_env.families.packs import encoding as shared
from rummy_env.families.packs import outlook, piles
from rummy_env.families.packs.positions import (
    PacksSpec,
    check_hand_sizes,
    check_stock,
    lay_out_position,
)
from rummy_env.games.three_thirteen import checks, encoding, guide, play, scorer, scoring, view
from rummy_env.games.three_thirteen.rules import (
    DTYPES,
    EXTRA_CARDS,
    JOKER_VALUE,
    End,
    ThreeThirteenRules,
)
from rummy_env.jit import Array

hooks.register(
    DTYPES,
    deal=play.deal,
    apply=play.apply,
    show_own=piles.show_own,
    next_dealer=deal_passes_left,
    settle_match=scoring.settle_match,
    legal=play.legal,
    imagine=play.imagine,
    planes=encoding.planes,
    features=shared.encode_features,
)
outlook.APPRAISE.register(DTYPES.view, scoring.appraise)
outlook.WILD_CARDS.register(DTYPES.view, play.wild_cards)


def _hand_sizes(rules: ThreeThirteenRules) -> range:
    return range(rules.first_round + EXTRA_CARDS, rules.last_round + EXTRA_CARDS + 1)


class _ThreeThirteen(PacksSpec):
    rules_class = ThreeThirteenRules
    presets = {"standard": {}}  # noqa: RUF012
    dtypes = DTYPES
    view_class = view.ThreeThirteenView
    guide_class = guide.ThreeThirteenGuide
    scorer_class = scorer.ThreeThirteenScorer
    end_reasons = tuple(reason.name.lower() for reason in End)
    actions = view.ACTIONS
    scoring = Scoring.PENALTIES
    plays_on_after_going_out = True

    def compile_helpers(self, states: Array, views: Array) -> None:
        play.set_up_round(states)

    def plane_blocks(self, rules: ThreeThirteenRules) -> list[Block]:
        return encoding.plane_blocks(rules.players)

    def feature_blocks(self, rules: ThreeThirteenRules) -> list[Block]:
        return shared.FEATURE_BLOCKS

    def most_cards(self, rules: ThreeThirteenRules) -> int:
        return _hand_sizes(rules).stop

    def worst_points(self, rules: ThreeThirteenRules, is_match: bool) -> int:
        card = max(JOKER_VALUE, rules.wild_penalty if isinstance(rules.wild_penalty, int) else 0)
        return card * (sum if is_match else max)(_hand_sizes(rules))

    def complete_snapshot(self, states: Array, rules: ThreeThirteenRules) -> None:
        checks.complete(states, rules)

    def set_position(self, states: Array, rules: ThreeThirteenRules, position: Position) -> None:
        if position.table:
            raise InvalidInput("three_thirteen has no melds on the table")
        state, sizes = states[0], _hand_sizes(rules)
        lay_out_position(state, position)
        check_stock(state)
        check_hand_sizes(state, 1, sizes, f"a hand has {sizes[0]} to {sizes[-1]} cards")
        size = state["public"]["play"]["hand_sizes"][0]
        check_hand_sizes(state, rules.players, [size], f"all hands must have {size} cards")
        state["public"]["match"]["round"] = size - EXTRA_CARDS
        play.set_up_round(states)


SPEC = _ThreeThirteen()
