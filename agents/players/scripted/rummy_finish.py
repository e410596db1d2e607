"""A search over the plays finds a way to go out in this turn of traditional rummy."""

import numpy as np

from agents.players.scripted.drivers import NO_PLAY, fill_mask
from rummy_env.cards import bit, count_same_rank, holds
from rummy_env.families.one_deck.melds import best_discards, min_deadwood
from rummy_env.games.rummy import table
from rummy_env.games.rummy.play import cards_played, play_on_table
from rummy_env.games.rummy.rules import ACTION_COUNT, DTYPES, MELD_SET, Phase
from rummy_env.jit import Record, kernel, routine
from rummy_env.jit.intrinsics import copy_record, count_bits, each_bit, local_record

_MAX_PLAYS_TRIED = 5000
"""Only a very large hand under house rules comes near it."""

_new_view = local_record(DTYPES.view)
_new_mask = local_record(np.dtype([("allows", "i1", (ACTION_COUNT,))], align=True))
_new_effort = local_record(np.dtype([("plays_left", "i8")], align=True))


@kernel
def _count_stranded(view: Record) -> int:
    """Count the cards that can join no set and have no neighbour, in hand or on the table."""
    play, count = view.public.play, 0
    for card in each_bit(view.hand):
        neighbours = bit(table.card_above(card)) | bit(table.card_below(card))
        has_rank = count_same_rank(view.hand, card) > 1 or holds(table.fits_sets(play), card)
        count += not has_rank and not neighbours & (view.hand | play.table_runs)
    return count


@kernel
def _has_hope(view: Record) -> bool:
    """Rule out hopeless hands quickly. The meld solver knows nothing of borrowing."""
    if _count_stranded(view) > 1:
        return False
    if view.public.rules.allow_borrow:
        return True
    melding = table.melding_with_table(view.public)
    left, _ = best_discards(view.hand, view.hand, melding)
    return left == 0 or min_deadwood(view.hand, melding) == 0


@routine
def _search(view: Record, effort: Record) -> int:
    if not _has_hope(view):
        return NO_PLAY
    mask, after = _new_mask(), _new_view()
    fill_mask(view, mask.allows)
    for action in range(MELD_SET, ACTION_COUNT):
        if mask.allows[action] and effort.plays_left > 0:
            effort.plays_left -= 1
            copy_record(after, view)
            play_on_table(after.public, action)
            after.hand &= ~cards_played(action)
            after.public.play.hand_sizes[view.seat] = held = count_bits(after.hand)
            if held <= 1 or _search(after, effort) != NO_PLAY:
                return action
    return NO_PLAY


@kernel
def way_out(view: Record) -> int:
    """After the draw, find the first of some plays that leave at most the discard, or NO_PLAY."""
    effort = _new_effort()
    effort.plays_left = _MAX_PLAYS_TRIED
    return _search(view, effort)


@kernel
def upcard_goes_out(view: Record) -> bool:
    after = _new_view()
    copy_record(after, view)
    after.hand |= bit(view.public.play.upcard)
    after.public.play.hand_sizes[view.seat] += 1
    after.public.play.phase = Phase.PLAY
    return way_out(after) != NO_PLAY
