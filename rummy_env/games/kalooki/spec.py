"""This spec lists the parts of Jamaican kalooki."""

import dataclasses

from rummy_env.engine.hooks import Kernels
from rummy_env.engine.records import Scoring
from rummy_env.engine.spec import GameSpec, Habits
from rummy_env.families.packs import insights, outlook, piles
from rummy_env.families.packs.encoding import SURVEYED
from rummy_env.families.packs.positions import hidden_planes
from rummy_env.families.packs.view import CARD_NAMES
from rummy_env.families.tabled import turns, voids
from rummy_env.families.tabled.checks import might_play
from rummy_env.families.tabled.positions import compile_helpers
from rummy_env.games.kalooki import (
    checks,
    encoding,
    guide,
    plans,
    play,
    positions,
    scorer,
    view,
    words,
)
from rummy_env.games.kalooki.rules import DTYPES, PRESETS, End, JamaicanRules, Phase
from rummy_env.games.kalooki51 import spec as kalooki51

_EUROPEAN = dataclasses.replace(
    kalooki51.SPEC, title="European kalooki", presets=PRESETS, max_players={}
)
"""European kalooki is kalooki 51 with other numbers."""

SPEC = GameSpec(
    title="Jamaican kalooki",
    rules_class=JamaicanRules,
    presets=PRESETS,
    other_specs={"european": _EUROPEAN},
    dtypes=DTYPES,
    phases=Phase,
    endings=End,
    stalls=[End.VOID, End.MAX_TURNS],
    habits=Habits(
        own_endings={"goes out": [End.OUT, End.BEND]},
        counted_moves={"calls a hand": "call"},
        other_draws=["draw stock", "allow"],
    ),
    kernels=Kernels(
        deal=play.deal,
        apply=play.apply,
        show_own=piles.show_own,
        locate=play.locate_cards,
        next_dealer=voids.next_dealer,
        settle_match=play.settle_match,
        legal=play.legal,
        determinize=turns.determinize,
        planes=encoding.planes,
        features=encoding.features,
        insights=insights.encode,
        for_family={outlook.APPRAISE: plans.appraise},
    ),
    scoring=Scoring.PENALTIES,
    typical_points=100,
    worst_points=play.worst_points,
    cards=CARD_NAMES,
    plane_blocks=encoding.plane_blocks,
    feature_blocks=encoding.FEATURE_BLOCKS,
    insight_blocks=insights.BLOCKS,
    surveyed=SURVEYED,
    max_cards=encoding.max_cards,
    hidden_planes=hidden_planes,
    actions=view.ACTIONS,
    view_class=view.JamaicanView,
    guide_class=guide.JamaicanGuide,
    scorer_class=scorer.JamaicanScorer,
    rules_in_words=words.rules_in_words,
    compile_helpers=compile_helpers,
    set_position=positions.set_position,
    set_memory=positions.set_memory,
    position_facts=positions.FACTS,
    record_defaults=lambda players: {"calls": [0] * players},
    complete_snapshot=checks.complete,
    might_play=might_play,
)
