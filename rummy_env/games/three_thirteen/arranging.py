"""People see a hand of three thirteen in the melds and lay-offs that leave its minimum penalty."""

from collections.abc import Collection, Iterator
from itertools import chain, count, product

from rummy_env.cards import JOKER, MELD_SIZE, NAMES, RANKS, SUIT_COUNT
from rummy_env.core.view import View
from rummy_env.engine.records import blank_records
from rummy_env.errors import InvalidInput
from rummy_env.families.packs.arranging import counts_of, melds_and_loose
from rummy_env.families.packs.bags import Bag, bag_of, with_card
from rummy_env.families.packs.solver import ARRANGEMENT, MORE_THAN_ANY_HAND
from rummy_env.families.packs.view import parse_card, parse_cards
from rummy_env.families.tabled.plays import list_layoffs, new_plays
from rummy_env.families.tabled.table import PlayKind, make_play
from rummy_env.families.tabled.text import ParsedMeld, card_in, melds_on, write_meld
from rummy_env.games.three_thirteen.scoring import appraise, arrange, is_complete
from rummy_env.jit import Array, Record, entry_point


@entry_point("display")
def _solve(views: Array, found: Array) -> int:
    """Find the best melds of the hand by itself, and return its penalty after any lay-offs."""
    view, bag, best = views[0], bag_of(views[0].hand), found[0]
    appraise(view, bag, 0, best)
    penalty = best.cost
    if not is_complete(view.public, bag, best):
        arrange(view.public, bag, MORE_THAN_ANY_HAND, False, best)
    return penalty


@entry_point("display")
def _lay_off(views: Array, card: int, index: int) -> bool:
    """Put a card in its place number `index` on the table, and return whether that place exists."""
    public, plays = views[0].public, new_plays()
    plays.count = 0
    list_layoffs(public.play.table, with_card(Bag(0, 0, 0, 0, 0), card), plays)
    for play in plays.all[: plays.count]:
        is_wild_rank = play.kind == PlayKind.ON_SET and play.card == public.play.wild_rank
        if public.rules.all_wild_melds or not (is_wild_rank and play.wilds):
            if index == 0:
                make_play(public.play.table, play)
                return True
            index -= 1
    return False


def _best_melds(views: Array) -> tuple[int, Record]:
    found = blank_records(ARRANGEMENT, 1)
    return _solve(views, found), found[0]


def _lay_offs(views: Array, hand: list[str], wilds: Collection[str]) -> Iterator[tuple[str, Array]]:
    """Yield each card that could be laid off, with the view after it."""
    for name in dict.fromkeys(hand):
        card = parse_card(name)
        for stands_as in dict.fromkeys([card, JOKER if name in wilds else card]):
            for index in count():
                after = views.take([0])
                if not _lay_off(after, stands_as, index):
                    break
                after["hand"]["of"][0, card] -= 1
                yield name, after


def _parse_meld(meld: list[str], wilds: Collection[str], play: Record) -> ParsedMeld:
    """Parse a meld, preferring a set. A wild card in its own place stands as itself."""
    ranks = {card[0] for card in meld if card not in wilds} or {RANKS[play["wild_rank"]]}
    if len(meld) >= MELD_SIZE and len(ranks) == 1:
        cards = parse_cards([card if card[0] in ranks else "Jk" for card in meld])
        return ParsedMeld(False, 0, RANKS.index(min(ranks)), cards)
    lows = range(play["meld_rules"]["highest"] + 2 - len(meld) if len(meld) >= MELD_SIZE else 0)
    for suit, low in product(range(SUIT_COUNT), lows):
        pairs = [(card, card_in(suit, low + at)) for at, card in enumerate(meld)]
        if all(card == NAMES[place] or card in wilds for card, place in pairs):
            cards = [place if card == NAMES[place] else JOKER for card, place in pairs]
            return ParsedMeld(True, suit, low, cards)
    raise InvalidInput(f"{' '.join(meld) or 'nothing'} is no set, and no run from low to high")


def _lay_down(view: View, play: Record, melds: list[list[str]], wilds: Collection[str]) -> None:
    """Replace the melds of the first player out by another grouping of the same cards."""
    shown = view.known[view.first_out]
    if sorted(chain(*melds)) != sorted(shown):
        raise InvalidInput(f"the melds must hold just the cards shown: {' '.join(shown)}")
    written, table = [_parse_meld(meld, wilds, play) for meld in melds], play["table"]
    table["melds"], table["count"] = 0, len(melds)
    for number, meld in enumerate(written):
        write_meld(table["melds"][number], meld, view.first_out)


def _add_to_meld(named: list[list[str]], card: str, before: Array, after: Array) -> list[str]:
    """Add a card that was laid off to its meld in `named`, and return a copy of that."""
    old, new = (melds_on(views[0]["public"]["play"]["table"]) for views in (before, after))
    at = next(at for at, meld in enumerate(old) if meld != new[at])
    is_low = old[at].stands_for[0] != new[at].stands_for[0]
    named[at].insert(0 if is_low else len(named[at]), card)
    return list(named[at])


def arrange_hand(
    view: View,
    seat: int,
    hand: list[str],
    wilds: Collection[str],
    against: list[list[str]] | None = None,
) -> tuple[list[list[str]], list[str], list[tuple[str, list[str]]]]:
    """Return the melds, the loose cards, and each card laid off with the meld that it makes.

    The engine keeps no list of its lay-offs, so each is found as one that loses nothing.
    """
    views, hand, lay_offs = view._records.take([0]), list(hand), []
    views["seat"], views["hand"] = seat, counts_of(hand)
    if against is not None:
        _lay_down(view, views[0]["public"]["play"], against, wilds)
    named = view._melds_as_laid() if against is None else against
    penalty, best = _best_melds(views)
    while best["cost"] > penalty:
        steps = [
            (*_best_melds(after), name, after) for name, after in _lay_offs(views, hand, wilds)
        ]
        _, best, name, after = min(steps, key=lambda step: (step[0], step[1]["cost"]))
        hand.remove(name)
        lay_offs.append((name, _add_to_meld(named, name, views, after)))
        views = after
    return (*melds_and_loose(best, hand, wilds), lay_offs)
