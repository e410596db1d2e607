"""This spec lists the parts of kalooki 51."""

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
from rummy_env.games.kalooki51 import checks, encoding, guide, play, positions, scorer, view, words
from rummy_env.games.kalooki51.rules import DTYPES, End, OpeningRules, Phase

SPEC = GameSpec(
    title="Kalooki 51",
    rules_class=OpeningRules,
    max_players={"standard": 4},
    dtypes=DTYPES,
    phases=Phase,
    endings=End,
    stalls=[End.VOID, End.MAX_TURNS],
    habits=Habits(own_endings={"goes out": [End.OUT, End.KALOOKI]}),
    kernels=Kernels(
        deal=play.deal,
        apply=play.apply,
        show_own=piles.show_own,
        locate=piles.locate_cards,
        next_dealer=voids.next_dealer,
        settle_match=play.settle_match,
        legal=play.legal,
        determinize=turns.determinize,
        planes=encoding.planes,
        features=encoding.features,
        insights=insights.encode,
        for_family={outlook.APPRAISE: encoding.appraise},
    ),
    scoring=Scoring.PENALTIES,
    worst_points=play.worst_points,
    cards=CARD_NAMES,
    plane_blocks=encoding.plane_blocks,
    feature_blocks=encoding.FEATURE_BLOCKS,
    insight_blocks=insights.BLOCKS,
    surveyed=SURVEYED,
    max_cards=encoding.max_cards,
    hidden_planes=hidden_planes,
    actions=view.ACTIONS,
    view_class=view.OpeningView,
    guide_class=guide.OpeningGuide,
    scorer_class=scorer.OpeningScorer,
    rules_in_words=words.rules_in_words,
    compile_helpers=compile_helpers,
    set_position=positions.set_position,
    set_memory=positions.set_memory,
    position_facts=positions.FACTS,
    complete_snapshot=checks.complete,
    might_play=might_play,
)
