"""The baselines of games with a table of melds choose their plays here."""

from collections.abc import Callable
from typing import Any

import numpy as np

from agents.players.scripted.drivers import NO_PLAY
from rummy_env.families.packs.bags import bag_of
from rummy_env.families.packs.solver import new_arrangement
from rummy_env.families.tabled.encoding import appraise_beside
from rummy_env.families.tabled.plays import new_plays
from rummy_env.families.tabled.table import PlayKind, hand_after, make_play, may_discard
from rummy_env.families.tabled.turns import CHOICE, list_legal
from rummy_env.jit import Record, routine
from rummy_env.jit.intrinsics import copy_record, count_bits, local_record


def play_chooser(table: np.dtype[Any]) -> Callable[[Record, bool], int]:
    new_table = local_record(table)

    @routine
    def best_play(view: Record, saves_jokers: bool) -> int:
        """Return the play that leaves the least cost, then uses fewest jokers, then most cards.

        With `saves_jokers`, it plays a joker only for a duty, an opening or going out.
        """
        hand, bag, plays = view.public.play, bag_of(view.hand), new_plays()
        after, rest = new_table(), new_arrangement()
        list_legal(hand, bag, plays)
        is_free = may_discard(hand.table) and hand.phase != CHOICE and not hand.table.is_opening
        best, min_cost = NO_PLAY, (0, 0, 0)
        for index in range(plays.count):
            play = plays.all[index]
            copy_record(after, hand.table)
            make_play(after, play)
            appraise_beside(hand, after, hand_after(bag, play, after.rules), True, 0, rest)
            if play.wilds and saves_jokers and is_free and count_bits(rest.loose) > 1:
                continue
            jokers = play.wilds - (play.kind >= PlayKind.SWAP_IN_SET)
            cost = (rest.cost, jokers, -count_bits(play.naturals))
            if best == NO_PLAY or cost < min_cost:
                best, min_cost = play.action, cost
        return best

    return best_play
