"""In 500 and kalooki 51, people see the best melds that a hand holds by itself."""

import numpy as np

from rummy_env.cards import HIGH_ACE, RANK_COUNT, RANKS, SUIT_BITS, SUIT_COUNT
from rummy_env.engine.records import blank_records
from rummy_env.families.packs import solver
from rummy_env.families.packs.arranging import counts_of, melds_and_loose
from rummy_env.families.packs.bags import bag_of
from rummy_env.families.packs.melds import PAST_THE_ACE
from rummy_env.jit import Array, Record, entry_point

_STEPS = 13_000
"""The solver gets this many steps. A hand that needs more gets the best melds found by then."""


@entry_point("display")
def _solve(found: Array, hands: Array) -> None:
    solver.improve(found[0], bag_of(hands[0]), 0, 0)


def _rotate_names(cards: list[str], shift: int) -> list[str]:
    """Move each card `shift` ranks lower, going round the ace."""
    ranks = RANKS[-shift:] + RANKS[:-shift]
    return [card if card == "Jk" else ranks[RANKS.index(card[0])] + card[1] for card in cards]


def _rotate_counts(counts: Array, shift: int) -> None:
    ranks = counts.reshape(SUIT_COUNT, SUIT_BITS)[:, :RANK_COUNT]
    ranks[:] = np.roll(ranks, -shift, axis=1)


def _best_melds(play: Record, hand: Array, shift: int, steps: int, bound: int) -> Record:
    found, hand = blank_records(solver.ARRANGEMENT, 1), hand.copy()
    terms = found[0]["terms"]
    terms["rules"], terms["costs"] = play["meld_rules"], play["values"]
    terms["rules"]["highest"] = min(terms["rules"]["highest"], HIGH_ACE)
    terms["steps"], found["cost"] = steps, bound
    if shift:
        _rotate_counts(hand["of"][0], shift)
        _rotate_counts(terms["costs"]["of"], shift)
    _solve(found, hand)
    return found[0]


def arrange_hand(play: Record, hand: list[str]) -> tuple[list[list[str]], list[str]]:
    """Return the melds and the loose cards.

    The solver's runs stop at the ace. Where they may go round, each rank takes a turn as the ace.
    Only a hand of 23 cards or more can have runs through them all.
    """
    shifts = RANK_COUNT if play["meld_rules"]["highest"] == PAST_THE_ACE else 1
    counts, steps = counts_of(hand), _STEPS // shifts
    best, best_shift = _best_melds(play, counts, 0, steps, solver.MORE_THAN_ANY_HAND), 0
    for shift in range(1, shifts):
        found = _best_melds(play, counts, shift, steps, best["cost"])
        if found["cost"] < best["cost"]:
            best, best_shift = found, shift
    melds, loose = melds_and_loose(best, _rotate_names(hand, best_shift), ("Jk",))
    return [_rotate_names(meld, -best_shift) for meld in melds], _rotate_names(loose, -best_shift)
