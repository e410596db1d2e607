"""This spec lists the parts of three thirteen."""

from rummy_env.engine.hooks import Kernels
from rummy_env.engine.match import deal_passes_left
from rummy_env.engine.records import Scoring
from rummy_env.engine.spec import GameSpec, Habits
from rummy_env.families.packs import encoding as shared
from rummy_env.families.packs import insights, outlook, piles
from rummy_env.families.packs.encoding import SURVEYED
from rummy_env.families.packs.positions import hidden_planes
from rummy_env.families.packs.view import CARD_NAMES
from rummy_env.games.three_thirteen import (
    checks,
    encoding,
    guide,
    play,
    positions,
    scorer,
    scoring,
    view,
    words,
)
from rummy_env.games.three_thirteen.rules import DTYPES, End, Phase, ThreeThirteenRules

SPEC = GameSpec(
    title="Three thirteen",
    rules_class=ThreeThirteenRules,
    dtypes=DTYPES,
    phases=Phase,
    endings=End,
    stalls=[End.MAX_TURNS],
    habits=Habits(),  # Play goes on after going out, so the last move does not tell who did.
    kernels=Kernels(
        deal=play.deal,
        apply=play.apply,
        show_own=piles.show_own,
        locate=play.locate_cards,
        next_dealer=deal_passes_left,
        settle_match=scoring.settle_match,
        legal=play.legal,
        determinize=play.determinize,
        goes_out=play.goes_out,
        planes=encoding.planes,
        features=shared.encode_features,
        insights=insights.encode,
        for_family={
            outlook.APPRAISE: scoring.appraise,
            outlook.WILD_CARDS: play.wild_cards,
        },
    ),
    scoring=Scoring.PENALTIES,
    worst_points=scoring.worst_points,
    cards=CARD_NAMES,
    plane_blocks=encoding.plane_blocks,
    feature_blocks=shared.FEATURE_BLOCKS,
    insight_blocks=insights.BLOCKS,
    surveyed=SURVEYED,
    max_cards=encoding.max_cards,
    hidden_planes=hidden_planes,
    actions=view.ACTIONS,
    view_class=view.ThreeThirteenView,
    guide_class=guide.ThreeThirteenGuide,
    scorer_class=scorer.ThreeThirteenScorer,
    rules_in_words=words.rules_in_words,
    compile_helpers=lambda states, views: play.set_up_round(states),
    set_position=positions.set_position,
    set_memory=positions.set_memory,
    position_facts=positions.FACTS,
    complete_snapshot=checks.complete,
    might_play=checks.might_play,
    showing_kinds=("out", "discard"),
)
