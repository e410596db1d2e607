"""This spec lists the parts of canasta."""

from rummy_env.engine.hooks import Kernels
from rummy_env.engine.match import deal_passes_left
from rummy_env.engine.records import Scoring
from rummy_env.engine.spec import GameSpec, Habits
from rummy_env.families.packs import piles
from rummy_env.games.canasta import (
    checks,
    encoding,
    guide,
    insights,
    play,
    positions,
    scorer,
    scoring,
    view,
    words,
    worlds,
)
from rummy_env.games.canasta.rules import DTYPES, KIND_NAMES, SIDES, CanastaRules, End, Phase

SPEC = GameSpec(
    title="Canasta",
    rules_class=CanastaRules,
    presets={"classic": {}},
    sides=SIDES,
    dtypes=DTYPES,
    phases=Phase,
    endings=End,
    stalls=[End.MAX_TURNS],
    habits=Habits(own_endings={"goes out": [End.OUT, End.CONCEALED]}),
    kernels=Kernels(
        deal=play.deal,
        apply=play.apply,
        show_own=piles.show_own,
        locate=play.locate_cards,
        next_dealer=deal_passes_left,
        settle_match=scoring.settle_match,
        legal=play.legal,
        determinize=worlds.determinize,
        planes=encoding.planes,
        features=encoding.features,
        insights=insights.encode,
    ),
    scoring=Scoring.NET_GAINS,
    typical_points=1000,
    worst_points=scoring.worst_points,
    cards=KIND_NAMES,
    plane_blocks=encoding.plane_blocks,
    feature_blocks=encoding.FEATURE_BLOCKS,
    any_rules_blocks=insights.BLOCKS,
    surveyed=encoding.SURVEYED,
    token_planes=("upcard", "in_question"),
    max_cards=encoding.max_cards,
    hidden_planes=encoding.hidden_planes,
    actions=view.ACTIONS,
    view_class=view.CanastaView,
    guide_class=guide.CanastaGuide,
    scorer_class=scorer.CanastaScorer,
    rules_in_words=words.rules_in_words,
    set_position=positions.set_position,
    set_memory=positions.set_memory,
    position_facts=positions.FACTS,
    complete_snapshot=checks.complete,
    might_play=checks.might_play,
)
