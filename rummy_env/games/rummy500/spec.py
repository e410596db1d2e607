"""This spec lists the parts of 500."""

from rummy_env.engine.hooks import Kernels
from rummy_env.engine.match import deal_passes_left
from rummy_env.engine.records import Scoring
from rummy_env.engine.spec import GameSpec, Habits
from rummy_env.families.packs import outlook, piles
from rummy_env.families.packs.encoding import SURVEYED
from rummy_env.families.packs.positions import hidden_planes
from rummy_env.families.packs.view import CARD_NAMES
from rummy_env.families.tabled import turns
from rummy_env.families.tabled.checks import might_play
from rummy_env.families.tabled.positions import compile_helpers
from rummy_env.games.rummy500 import (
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
from rummy_env.games.rummy500.rules import DTYPES, End, Phase, Rummy500Rules

SPEC = GameSpec(
    title="500 Rummy",
    rules_class=Rummy500Rules,
    dtypes=DTYPES,
    phases=Phase,
    endings=End,
    stalls=[End.MAX_TURNS],
    habits=Habits(
        own_endings={"goes out": [End.OUT]}, pile_draws=["draw discard", "dig", "dig further"]
    ),
    kernels=Kernels(
        deal=play.deal,
        apply=play.apply,
        show_own=piles.show_own,
        locate=piles.locate_cards,
        next_dealer=deal_passes_left,
        settle_match=scoring.settle_match,
        legal=play.legal,
        determinize=turns.determinize,
        planes=encoding.planes,
        features=encoding.features,
        insights=encoding.insights,
        for_family={outlook.APPRAISE: encoding.appraise},
    ),
    scoring=Scoring.NET_GAINS,
    typical_points=100,
    worst_points=scoring.worst_points,
    cards=CARD_NAMES,
    plane_blocks=encoding.plane_blocks,
    feature_blocks=encoding.FEATURE_BLOCKS,
    insight_blocks=encoding.INSIGHT_BLOCKS,
    token_planes=("upcard", "diggable", "hand"),
    surveyed=SURVEYED,
    max_cards=encoding.max_cards,
    hidden_planes=hidden_planes,
    actions=view.ACTIONS,
    view_class=view.Rummy500View,
    guide_class=guide.Rummy500Guide,
    scorer_class=scorer.Rummy500Scorer,
    rules_in_words=words.rules_in_words,
    compile_helpers=compile_helpers,
    set_position=positions.set_position,
    set_memory=positions.set_memory,
    position_facts=positions.FACTS,
    complete_snapshot=checks.complete,
    might_play=might_play,
)
