"""Gin adds these planes and features to the shared ones."""

import numpy as np

from rummy_env.cards import COURT_VALUE, bit
from rummy_env.engine.encoding import (
    Block,
    always_written,
    hands_remembered,
    look_up,
    match_block,
    plane,
    squash,
)
from rummy_env.engine.records import HANDS_REMEMBERED, NOBODY
from rummy_env.engine.rules import NONE
from rummy_env.families.one_deck import encoding as shared
from rummy_env.families.one_deck import insights as shared_insights
from rummy_env.families.one_deck.discards import (
    judge_discards,
    new_discards,
    other_draws,
    worth_at_most,
)
from rummy_env.families.one_deck.melds import PLAIN
from rummy_env.families.one_deck.piles import unseen_cards
from rummy_env.games.gin.play import turn_limit
from rummy_env.games.gin.rules import FULL_HAND, GinRules, Phase
from rummy_env.games.gin.scoring import is_doubled, knock_limit, opponent_of
from rummy_env.jit import Array, Record, kernel
from rummy_env.jit.intrinsics import count_bits, each_bit
from rummy_env.jit.lanes import Numbers, maximum, read_numbers, write_numbers


def plane_blocks(players: int) -> list[Block]:
    return [
        *shared.plane_blocks(players, len(Phase)),
        Block("knock_limit", "this hand's knock limit / 10"),
        Block("doubled", "this hand's score is doubled"),
        Block("near_wall", "4 / (4 + stock cards above the wall)"),
        Block("returned_card", "the last turn discarded the card it took"),
        Block("takes", "takes from the pile / max_takes, where that is set"),
    ]


FEATURE_BLOCKS = always_written(
    *shared.FEATURE_BLOCKS, plane("knocks", "I could knock by discarding it")
)

INSIGHT_BLOCKS = always_written(
    *shared_insights.BLOCKS,
    plane("knock_outs", "drawable cards that would then allow a knock, squashed at 4"),
    match_block(
        "rival_habits",
        "in the remembered hands: its mean deadwood when it ended one, squashed at 4; "
        "and how many I ended while it showed 10 or less / 4",
        2,
    ),
)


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
    cards, guesses, discards = shared.cards_in_question(view), guesses_for(view), new_discards()
    drawable, limit = guesses.drawable, knock_limit(view.public)
    judge_discards(cards, drawable, PLAIN, limit, discards)
    knocks = 0
    if shared.encode_discards(view, at, out, PLAIN, guesses, discards) <= limit:
        for nth, card in enumerate(each_bit(cards)):
            knocks |= bit(card) * (discards.deadwood[nth] <= limit)
    shared.mark_cards(out, at.knocks, knocks)
    if at.knock_outs:  # These insights need the judged discards too.
        shared_insights.encode_swaps(discards, cards, drawable, PLAIN, at, out)
        write_numbers(discards.scratch, 0, _knock_outs(discards, cards, drawable, limit))
        for nth, card in enumerate(each_bit(cards)):
            outs = look_up(shared.CARD_COUNTS, discards.scratch[np.uint8(nth)])
            out[at.knock_outs + shared.plane_index(card)] = outs


@kernel
def _knock_outs(discards: Record, cards: int, drawable: int, limit: int) -> Numbers:
    """Count the draws that allow a knock: by melding, or by replacing the costliest loose card.
    One group of lanes has room for a full hand."""
    deadwood = read_numbers(discards.deadwood, 0)
    room = limit - deadwood + read_numbers(discards.costliest, 0)
    cheap, _ = worth_at_most(other_draws(discards, 0, cards, drawable, PLAIN), room, PLAIN)
    return maximum(
        read_numbers(discards.within_limit, 0) + cheap, (deadwood <= limit) * count_bits(drawable)
    )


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
    shared_insights.encode(view, at, out, PLAIN, guesses_for(view))
    _encode_habits(view, at, out)


def max_cards(rules: GinRules) -> int:
    """Return the same for any hand size, so that observations keep their shape."""
    return FULL_HAND + 1
