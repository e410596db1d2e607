"""This spec lists the parts of trio."""

from rummy_env.engine.hooks import Kernels
from rummy_env.engine.match import deal_passes_left
from rummy_env.engine.spec import GameSpec, Habits
from rummy_env.families.one_deck import piles
from rummy_env.families.one_deck.positions import hidden_planes
from rummy_env.families.one_deck.view import CARD_NAMES
from tests.trio import checks, encoding, guide, play, positions, scorer, scoring, view, words
from tests.trio.rules import DTYPES, End, Phase, TrioRules

SPEC = GameSpec(
    title="Trio",
    rules_class=TrioRules,
    dtypes=DTYPES,
    phases=Phase,
    endings=End,
    stalls=[End.MAX_TURNS],
    habits=Habits(own_endings={"goes out": [End.OUT]}),
    kernels=Kernels(
        deal=play.deal,
        apply=play.apply,
        show_own=piles.show_own,
        locate=piles.locate_cards,
        next_dealer=deal_passes_left,
        settle_match=scoring.settle_match,
        legal=play.legal,
        determinize=play.determinize,
        planes=encoding.planes,
        features=encoding.features,
    ),
    worst_points=scoring.worst_points,
    cards=CARD_NAMES,
    plane_blocks=encoding.plane_blocks,
    feature_blocks=encoding.FEATURE_BLOCKS,
    max_cards=encoding.max_cards,
    hidden_planes=hidden_planes,
    actions=view.ACTIONS,
    view_class=view.TrioView,
    guide_class=guide.TrioGuide,
    scorer_class=scorer.TrioScorer,
    rules_in_words=words.rules_in_words,
    set_position=positions.set_position,
    complete_snapshot=checks.complete,
    might_play=checks.might_play,
    showing_kinds=("out",),
)
