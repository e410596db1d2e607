"""Gin adds these planes and features to the shared ones."""

from rummy_env.cards import COURT_VALUE, bit, index_of
from rummy_env.engine.encoding import Block, hands_remembered, match_block, plane, squash
from rummy_env.engine.records import HANDS_REMEMBERED, NOBODY
from rummy_env.engine.rules import NONE
from rummy_env.families.one_deck import encoding as shared
from rummy_env.families.one_deck import insights as shared_insights
from rummy_env.families.one_deck.melds import (
    PLAIN,
    best_discards,
    completers,
    loose_cards,
    value_of,
)
from rummy_env.families.one_deck.piles import unseen_cards
from rummy_env.games.gin.play import knocking_discards, turn_limit
from rummy_env.games.gin.rules import FULL_HAND, GinRules, Phase
from rummy_env.games.gin.scoring import is_doubled, knock_limit, opponent_of
from rummy_env.jit import Array, Record, kernel
from rummy_env.jit.intrinsics import count_bits, each_bit

_MAX_SAVED = 5 * COURT_VALUE
"""A turn saves this much deadwood at most: a draw joins two pairs into a run, and one card goes."""


def plane_blocks(players: int) -> list[Block]:
    return [
        *shared.plane_blocks(players, len(Phase)),
        Block("knock_limit", "this hand's knock limit / 10"),
        Block("doubled", "this hand's score is doubled"),
        Block("near_wall", "4 / (4 + stock cards above the wall)"),
        Block("returned_card", "the last turn discarded the card it took"),
        Block("takes", "takes from the pile / max_takes, where that is set"),
    ]


FEATURE_BLOCKS = [*shared.FEATURE_BLOCKS, plane("knocks", "I could knock by discarding it")]

INSIGHT_BLOCKS = [
    *shared_insights.BLOCKS,
    plane("knock_outs", "drawable cards that would then allow a knock, squashed at 4"),
    match_block(
        "rival_habits",
        "in the remembered hands: its mean deadwood when it ended one, squashed at 4; "
        "and how many I ended while it showed 10 or less / 4",
        2,
    ),
]


@kernel
def planes(view: Record, at: Record, out: Array) -> None:
    public = view.public
    shared.encode_planes(view, at, out, 0, turn_limit(public))
    out[at.knock_limit] = knock_limit(public) / COURT_VALUE
    out[at.doubled] = is_doubled(public)
    above_wall = public.play.stock_size - public.rules.wall_size
    out[at.near_wall] = 1.0 - squash(above_wall, shared.HALF_CARDS)
    out[at.returned_card] = public.play.returned_card
    if public.rules.max_takes != NONE:
        out[at.takes] = public.play.takes / public.rules.max_takes


@kernel
def guesses_for(view: Record) -> shared.Guesses:
    unseen = unseen_cards(view)
    return shared.Guesses(unseen, unseen | view.public.play.known[opponent_of(view.seat)])


@kernel
def features(view: Record, at: Record, out: Array) -> None:
    if shared.encode_features(view, at, out, PLAIN, guesses_for(view)) <= knock_limit(view.public):
        cards = shared.cards_in_question(view)
        shared.mark_cards(out, at.knocks, knocking_discards(view.public, cards, cards))


@kernel
def _knock_outs(kept: int, drawable: int, limit: int) -> int:
    loose = loose_cards(kept, PLAIN)
    deadwood, outs = value_of(loose, PLAIN), completers(kept, PLAIN) & drawable
    if deadwood <= limit:
        return drawable
    if deadwood > limit + _MAX_SAVED:
        return 0
    room = limit - deadwood + shared_insights.costliest_value(loose, PLAIN)
    knocking = drawable & ~outs & shared_insights.worth_at_most(room, PLAIN)
    for draw in each_bit(outs):
        held = kept | bit(draw)
        knocking |= bit(draw) * (best_discards(held, held, PLAIN)[0] <= limit)
    return knocking


@kernel
def _encode_habits(view: Record, at: Record, out: Array) -> None:
    match, opponent = view.public.match, opponent_of(view.seat)
    ended = shown = waited = 0
    for age in range(hands_remembered(match)):
        result = match.history[age]
        deadwood = result.shown_deadwood[opponent]
        if result.winner != NOBODY and result.ended_by == opponent:
            ended, shown = ended + 1, shown + deadwood
        elif result.winner != NOBODY:
            waited += deadwood <= COURT_VALUE
    out[at.rival_habits] = squash(shown, shared.HALF_CARDS * max(ended, 1))
    out[at.rival_habits + 1] = waited / HANDS_REMEMBERED


@kernel
def insights(view: Record, at: Record, out: Array) -> None:
    guesses, cards = guesses_for(view), shared.cards_in_question(view)
    shared_insights.encode(view, at, out, PLAIN, guesses)
    _encode_habits(view, at, out)
    for card in each_bit(cards):
        outs = _knock_outs(cards & ~bit(card), guesses.drawable, knock_limit(view.public))
        out[at.knock_outs + index_of(card)] = squash(count_bits(outs), shared.HALF_CARDS)


def max_cards(rules: GinRules) -> int:
    """Return the same for any hand size, so that observations keep their shape."""
    return FULL_HAND + 1
