"""This spec lists the parts of Indian rummy."""

from rummy_env.engine.hooks import Kernels
from rummy_env.engine.records import Scoring
from rummy_env.engine.spec import GameSpec, Habits
from rummy_env.families.packs import insights, outlook, piles, worlds
from rummy_env.families.packs.encoding import SURVEYED
from rummy_env.families.packs.positions import hidden_planes
from rummy_env.families.packs.view import CARD_NAMES
from rummy_env.games.indian import (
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
from rummy_env.games.indian.rules import DTYPES, End, IndianRules, Phase

SPEC = GameSpec(
    title="Indian rummy",
    rules_class=IndianRules,
    dtypes=DTYPES,
    phases=Phase,
    endings=End,
    stalls=[End.MAX_TURNS],
    habits=Habits(own_endings={"declares": [End.DECLARE]}, counted_moves={"drops": "drop"}),
    kernels=Kernels(
        deal=play.deal,
        apply=play.apply,
        show_own=piles.show_own,
        locate=play.locate_cards,
        tally=scoring.tally,
        next_dealer=scoring.next_dealer,
        settle_match=scoring.settle_match,
        legal=play.legal,
        determinize=worlds.determinize,
        planes=encoding.planes,
        features=encoding.features,
        insights=encoding.insights,
        for_family={
            outlook.APPRAISE: scoring.appraise,
            outlook.NEXT_SEAT: play.next_seat,
            outlook.WILD_CARDS: play.wild_cards,
        },
    ),
    scoring=Scoring.PAYMENTS,
    worst_points=scoring.worst_points,
    folding_kinds=("drop",),
    cards=CARD_NAMES,
    plane_blocks=encoding.plane_blocks,
    feature_blocks=encoding.FEATURE_BLOCKS,
    insight_blocks=insights.BLOCKS,
    any_rules_blocks=encoding.ANY_RULES_BLOCKS,
    surveyed=SURVEYED,
    max_cards=encoding.max_cards,
    hidden_planes=hidden_planes,
    actions=view.ACTIONS,
    view_class=view.IndianView,
    guide_class=guide.IndianGuide,
    scorer_class=scorer.IndianScorer,
    rules_in_words=words.rules_in_words,
    compile_helpers=lambda states, views: play.choose_wilds(states),
    set_position=positions.set_position,
    set_memory=positions.set_memory,
    position_facts=positions.FACTS,
    record_defaults=lambda players: {"has_drawn": [True] * players},
    complete_snapshot=checks.complete,
    might_play=checks.might_play,
    showing_kinds=("declare",),
)
