"""People see a one-deck hand arranged in its best melds, with its cards by name."""

from itertools import combinations, groupby

from rummy_env.cards import (
    ACES,
    KING,
    MELD_SIZE,
    NAMES,
    QUEEN,
    RANK_COUNT,
    SUIT_BITS,
    SUIT_COUNT,
    TWOS,
    names_in,
)
from rummy_env.display.scorer import Hand
from rummy_env.display.words import by_rank
from rummy_env.families.one_deck.melds import (
    Melding,
    contested_cards,
    loose_cards,
    loose_given,
    next_subset,
    run_cards,
    set_cards,
    value_of,
)
from rummy_env.jit import entry_point

_QUEEN_AND_KING = 1 << QUEEN | 1 << KING
_ROUND_THE_ACE = 0b111 | _QUEEN_AND_KING
_SUIT_STARTS = range(0, SUIT_COUNT * SUIT_BITS, SUIT_BITS)


@entry_point("display")
def _split(hand: int, melding: Melding) -> tuple[int, int, int, int]:
    """Return the minimum deadwood, the loose cards, the cards in sets and those in or on runs."""
    loose = loose_cards(hand, melding)
    melded, kept_for_runs = hand & ~loose, 0
    while loose_given(melded, kept_for_runs, melding):
        kept_for_runs = next_subset(kept_for_runs, contested_cards(melded, melding))
    sets = set_cards(melded & ~kept_for_runs)
    return value_of(loose, melding), loose, sets, run_cards(melded & ~sets, melding)


def _best_split(hand: int, melding: Melding) -> tuple[int, int, int, int]:
    """Split a hand without counting an ace at both ends of its suit, as the solver would. Each such
    ace is either barred from the high end, or put there with the queen and the king."""
    is_either_end = melding.after_king == ACES
    torn = [1 << ace for ace in _SUIT_STARTS if is_either_end and not ~hand >> ace & _ROUND_THE_ACE]
    splits = []
    for count in range(len(torn) + 1):
        for aces in map(sum, combinations(torn, count)):
            courts = aces * _QUEEN_AND_KING
            terms = melding._replace(
                after_king=melding.after_king & ~sum(torn), table_runs=melding.table_runs | courts
            )
            deadwood, loose, sets, runs = _split(hand & ~aces & ~courts, terms)
            splits.append((deadwood, loose, sets, runs | aces | courts))
    return min(splits, key=lambda split: split[0])


def _segments(cards: int, after_king: int) -> list[list[str]]:
    """Cut each suit into as few rows as possible, and if possible none too short for a run."""
    first_ranks = range(RANK_COUNT if after_king & TWOS else 2 if after_king else 1)
    stretches = []
    for ace in _SUIT_STARTS:
        ways = []
        for first in first_ranks:
            suit = [ace + (first + step) % RANK_COUNT for step in range(RANK_COUNT)]
            parts = groupby(suit, key=lambda card: cards >> card & 1)
            ways.append([[NAMES[card] for card in part] for is_held, part in parts if is_held])
        stretches += min(ways, key=lambda way: (any(len(r) < MELD_SIZE for r in way), len(way)))
    return stretches


def runs_in(cards: int, melding: Melding) -> list[list[str]]:
    """Group cards into runs. Cards that only extend the melding's table are left out."""
    return [row for row in _segments(cards, melding.after_king) if len(row) >= MELD_SIZE]


def arrange_hand(hand: int, melding: Melding) -> Hand:
    """Arrange a hand, with runs before sets. Cards that join the melding's table are laid off."""
    deadwood, loose, sets, runs = _best_split(hand, melding)
    melds = runs_in(runs, melding)
    melds += filter(None, (names_in(sets & ACES << rank) for rank in range(RANK_COUNT)))
    laid_off = [card for card in names_in(hand & ~loose) if not any(card in m for m in melds)]
    in_order = by_rank(names_in(loose), melding.after_king != 0)
    return Hand(melds, laid_off, in_order, deadwood)
