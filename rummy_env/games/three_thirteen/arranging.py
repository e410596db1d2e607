"""A hand of three thirteen in the melds and lay-offs that leave its least penalty."""

from collections.abc import Collection, Iterator
from itertools import count

from rummy_env.cards import JOKER
from rummy_env.core.view import View, records_of
from rummy_env.engine.records import blank_records
from rummy_env.families.packs.arranging import counts_of, melds_and_loose
from rummy_env.families.packs.bags import Bag, bag_of, with_card
from rummy_env.families.packs.solver import ARRANGEMENT, MORE_THAN_ANY_HAND
from rummy_env.families.packs.view import parse_card
from rummy_env.families.tabled.plays import list_layoffs, new_plays
from rummy_env.families.tabled.table import Kind, make_play
from rummy_env.games.three_thirteen.scoring import appraise, arrange, is_complete
from rummy_env.jit import Array, Record, entry_point


@entry_point("display")
def _solve(views: Array, found: Array) -> int:
    """Find the best melds of the hand by itself. Returns its penalty after any lay-offs."""
    view, bag, best = views[0], bag_of(views[0].hand), found[0]
    appraise(view, bag, best)
    penalty = best.cost
    if not is_complete(view.public, bag, best):
        arrange(view.public, bag, MORE_THAN_ANY_HAND, False, best)
    return penalty


@entry_point("display")
def _lay_off(views: Array, card: int, index: int) -> bool:
    """Put a card in the index-th of its places on the table. Returns whether it has so many."""
    public, plays = views[0].public, new_plays()
    plays.count = 0
    list_layoffs(public.play.table, with_card(Bag(0, 0, 0, 0, 0), card), plays)
    for play in plays.all[: plays.count]:
        is_all_wild = play.kind == Kind.ON_SET and play.wilds and play.card == public.play.wild_rank
        if public.rules.all_wild_melds or not is_all_wild:
            if index == 0:
                make_play(public.play.table, play)
                return True
            index -= 1
    return False


def _solved(views: Array) -> tuple[int, Record]:
    found = blank_records(ARRANGEMENT, 1)
    return _solve(views, found), found[0]


def _lay_offs(views: Array, hand: list[str], wilds: Collection[str]) -> Iterator[tuple[str, Array]]:
    """Each card that could be laid off, with the view after it."""
    for name in dict.fromkeys(hand):
        card = parse_card(name)
        for stands_as in dict.fromkeys([card, JOKER if name in wilds else card]):
            for index in count():
                after = views.take([0])
                if not _lay_off(after, stands_as, index):
                    break
                after["hand"]["of"][0, card] -= 1
                yield name, after


def arranged(
    view: View, seat: int, hand: list[str], wilds: Collection[str]
) -> tuple[list[list[str]], list[str], list[str]]:
    """The melds, the loose cards and the cards laid off.

    The engine keeps no list of its lay-offs, so each is found as one that loses nothing.
    """
    views, hand, laid_off = records_of(view).take([0]), list(hand), []
    views["seat"], views["hand"] = seat, counts_of(hand)
    penalty, best = _solved(views)
    while best["cost"] > penalty:
        steps = [(*_solved(after), name, after) for name, after in _lay_offs(views, hand, wilds)]
        _, best, name, views = min(steps, key=lambda step: (step[0], step[1]["cost"]))
        hand.remove(name)
        laid_off.append(name)
    return (*melds_and_loose(best, hand, wilds), laid_off)
