"""This spec lists the parts of traditional rummy."""

from rummy_env.engine.hooks import Kernels
from rummy_env.engine.spec import GameSpec, Habits
from rummy_env.families.one_deck import piles
from rummy_env.families.one_deck.encoding import SURVEYED
from rummy_env.families.one_deck.positions import hidden_planes
from rummy_env.families.one_deck.view import CARD_NAMES
from rummy_env.games.rummy import (
    checks,
    encoding,
    guide,
    play,
    positions,
    scorer,
    scoring,
    stock,
    table,
    view,
    words,
)
from rummy_env.games.rummy.rules import DTYPES, PRESETS, End, Phase, RummyRules, max_moves

SPEC = GameSpec(
    title="Rummy",
    rules_class=RummyRules,
    presets=PRESETS,
    max_players={"online": 4},
    dtypes=DTYPES,
    phases=Phase,
    endings=End,
    stalls=[End.MAX_TURNS],
    habits=Habits(own_endings={"goes out": [End.OUT, End.RUMMY]}),
    kernels=Kernels(
        deal=play.deal,
        apply=play.apply,
        show_own=piles.show_own,
        locate=stock.locate_cards,
        next_dealer=scoring.next_dealer,
        settle_match=scoring.settle_match,
        legal=play.legal,
        determinize=stock.determinize,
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
    view_class=view.RummyView,
    guide_class=guide.RummyGuide,
    scorer_class=scorer.RummyScorer,
    rules_in_words=words.rules_in_words,
    compile_helpers=lambda states, views: table.update_position(states),
    set_position=positions.set_position,
    set_memory=positions.set_memory,
    position_facts=positions.FACTS,
    max_moves=max_moves,
    complete_snapshot=checks.complete,
)
