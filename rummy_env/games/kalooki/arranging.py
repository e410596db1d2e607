"""People see a Jamaican hand arranged in as much of its contract as it holds, then other melds."""

from itertools import product

from rummy_env.cards import DECK, MELD_SIZE, RANK_COUNT, rank_of
from rummy_env.core.view import View
from rummy_env.families.packs.bags import Bag, bag_of
from rummy_env.families.tabled.plays import list_layoffs, new_plays
from rummy_env.families.tabled.table import hand_after, make_play
from rummy_env.families.tabled.text import melds_on
from rummy_env.games.kalooki.contract import can_finish, list_melds
from rummy_env.games.kalooki.play import start_playing
from rummy_env.games.kalooki.rules import FOUR, TABLE
from rummy_env.jit import Array, Record, entry_point, kernel
from rummy_env.jit.intrinsics import copy_record, count_bits, local_record

_new_table = local_record(TABLE)


@kernel
def _next_play(table: Record, bag: Bag, plays: Record) -> int:
    """Choose among the plays on new melds that keep the contract in reach: the fewest jokers, then
    the most cards, then the highest rank. Return -1 if there is none."""
    after, chosen, best = _new_table(), -1, 0
    for index in range(plays.count):
        play = plays.all[index]
        merit = (FOUR - play.wilds) * (FOUR + 1) + count_bits(play.naturals)
        merit = merit * RANK_COUNT + rank_of(play.card)
        if merit > best and play.meld >= table.first_new:
            copy_record(after, table)
            make_play(after, play)
            if can_finish(after, hand_after(bag, play, table.rules)):
                chosen, best = index, merit
    return chosen


@entry_point("display")
def _lay_down(views: Array, threes: int, fours: int) -> bool:
    """Play these threes and fours on the view's own table, then all else. Return whether it can."""
    view, plays = views[0], new_plays()
    table, bag = view.public.play.table, bag_of(view.hand)
    view.public.play.mover = view.seat
    start_playing(view.public)
    table.sets_due, table.runs_due, table.is_opening = threes, fours, threes + fours > 0
    table.rules.low_end_waits = False  # A new four may be laid from its lowest card.
    if not can_finish(table, bag):
        return False
    while True:
        plays.count = 0
        list_melds(table, bag, DECK, plays)
        list_layoffs(table, bag, plays)
        chosen = _next_play(table, bag, plays)
        if chosen < 0:
            return True
        bag = hand_after(bag, plays.all[chosen], table.rules)
        make_play(table, plays.all[chosen])


def melds_held(view: View) -> list[list[str]]:
    """Return the hand's melds, with fours before threes."""
    kinds = [meld.kind for meld in view.melds if meld.owner == view.seat]
    threes, fours = view.contract
    parts = product(
        range(max(threes - kinds.count("set"), 0) + 1),
        range(max(fours - kinds.count("run"), 0) + 1),
    )
    trial = view._records.take([0])
    for part in sorted(parts, key=lambda part: -MELD_SIZE * part[0] - FOUR * part[1]):
        if _lay_down(trial, *part):
            break
    table = trial[0]["public"]["play"]["table"]
    melds = melds_on(table)[table["first_new"] :]
    return [meld.cards for meld in sorted(melds, key=lambda meld: meld.kind)]
