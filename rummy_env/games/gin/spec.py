"""This spec lists the parts of gin."""

from rummy_env.engine.hooks import Kernels
from rummy_env.engine.spec import GameSpec, Habits
from rummy_env.families.one_deck import piles
from rummy_env.families.one_deck.encoding import SURVEYED
from rummy_env.families.one_deck.positions import hidden_planes
from rummy_env.families.one_deck.view import CARD_NAMES
from rummy_env.games.gin import (
    checks,
    encoding,
    guide,
    play,
    positions,
    scorer,
    scoring,
    size,
    view,
    words,
)
from rummy_env.games.gin.rules import DTYPES, PRESETS, End, GinRules, Phase

SPEC = GameSpec(
    title="Gin rummy",
    rules_class=GinRules,
    presets=PRESETS,
    dtypes=DTYPES,
    phases=Phase,
    endings=End,
    stalls=[End.MAX_TURNS, End.REPETITION, End.MAX_TAKES],
    habits=Habits(
        own_endings={
            "knocks": [End.KNOCK, End.UNDERCUT, End.TIE],
            "gin": [End.GIN, End.BIG_GIN],
            "undercut": [End.UNDERCUT],
        },
        captions={"undercut": "was undercut"},
    ),
    kernels=Kernels(
        deal=play.deal,
        apply=play.apply,
        show_own=piles.show_own,
        locate=piles.locate_cards,
        next_dealer=scoring.next_dealer,
        settle_match=scoring.settle_match,
        legal=play.legal,
        determinize=play.determinize,
        planes=encoding.planes,
        features=encoding.features,
        insights=encoding.insights,
    ),
    worst_points=scoring.worst_points,
    cards=CARD_NAMES,
    plane_blocks=encoding.plane_blocks,
    feature_blocks=encoding.FEATURE_BLOCKS,
    insight_blocks=encoding.INSIGHT_BLOCKS,
    surveyed=SURVEYED,
    max_cards=encoding.max_cards,
    hidden_planes=hidden_planes,
    actions=view.ACTIONS,
    view_class=view.GinView,
    guide_class=guide.GinGuide,
    scorer_class=scorer.GinScorer,
    rules_in_words=words.rules_in_words,
    compile_helpers=lambda states, views: view.deadwood_and_limit(views, 0),
    set_position=positions.set_position,
    set_memory=positions.set_memory,
    position_facts=positions.FACTS,
    complete_snapshot=checks.complete,
    might_play=checks.might_play,
    showing_kinds=("knock", "big gin"),
    max_moves=size.max_moves,
    tree_size=size.tree_size,
)
