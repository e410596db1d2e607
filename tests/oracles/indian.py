"""Find Indian Rummy's melds, valid hands, counts and match results by brute force."""

from typing import NamedTuple

from tests.oracles.cards import RANKS, SUITS
from tests.oracles.wild_melds import JOKER, arranger, is_wild, run_readings, stand_ins

WRONG_DECLARATION = 80
NO_MELD, SET, IMPURE, PURE = range(4)


class Rules(NamedTuple):
    num_decks: int = 2
    jokers_per_deck: int = 1
    wild_cards: str = "rank"
    max_set_size: int | None = 4
    take_discarded_joker: bool = False
    allow_discard_taken: bool = False
    allow_drop: bool = True
    first_drop: int = 20
    middle_drop: int = 40
    max_points: int | None = 80
    lone_pure_exempt: bool = True
    deal_show_half: bool = True
    valid_loser_points: int = 0
    allow_wrong_declare: bool = False
    match_format: str = "points"
    num_deals: int = 2
    pool_limit: int = 101
    max_turns: int = 300


def wild_rank(set_aside, rules):
    if rules.wild_cards == "none":
        return None
    return "A" if set_aside == JOKER else set_aside[0]


def value(card, wild):
    if is_wild(card, wild):
        return 0
    return 10 if card[0] in "ATJQK" else RANKS.index(card[0]) + 1


def kind(cards, wild, rules):
    """Return the best reading of some cards."""
    size = len(cards)
    if size < 3:
        return NO_MELD
    # `size` stand-ins would leave no card standing as itself.
    if readings := run_readings(tuple(cards), wild, "high_low") - {size}:
        return PURE if 0 in readings else IMPURE
    ranks = {card[0] for card in cards if not is_wild(card, wild)} or {wild} - {None}
    if len(ranks) == 1 and size <= (rules.max_set_size or size):
        places = [rank + suit for rank in ranks for suit in SUITS]
        if stand_ins(cards, places, wild) not in (None, size):
            return SET
    return NO_MELD


def _arranger(cards, wild, rules):
    return arranger(cards, wild, lambda meld: kind(meld, wild, rules), lambda c: value(c, wild))


def _has_both_sequences(kinds):
    return kinds in ((PURE, PURE), (PURE, IMPURE))


def _is_valid(found):
    return any(_has_both_sequences(kinds) and left == (0, 0) for kinds, left in found.items())


def is_valid(hand, wild, rules):
    return _is_valid(_arranger(hand, wild, rules)())


def declarations(hand, wild, rules):
    """Return the discards that leave a valid hand."""
    arrange = _arranger(hand, wild, rules)
    return {card for card in hand if _is_valid(arrange(card))}


def count(hand, wild, rules):
    """Return the lowest count, before the cap."""
    return min(
        points
        for kinds, (points, _) in _arranger(hand, wild, rules)().items()
        if not kinds or _has_both_sequences(kinds) or (kinds == (PURE,) and rules.lone_pure_exempt)
    )


def loser_points(hand, wild, rules, has_played=True):
    points = count(hand, wild, rules)
    if points == 0:
        return rules.valid_loser_points
    if rules.max_points is not None:
        points = min(points, rules.max_points)
    return points // 2 if rules.deal_show_half and not has_played else points


def results(penalties, winner):
    return [sum(penalties) if seat == winner else -paid for seat, paid in enumerate(penalties)]


def openings(upcard, wild, rules, is_first_turn=False):
    """Return the moves that may start a turn."""
    may_take = rules.take_discarded_joker or is_first_turn or not is_wild(upcard, wild)
    return {"draw stock", *["draw discard"] * may_take, *["drop"] * rules.allow_drop}


def standing(history, rules):
    """Return (totals, eliminated, winners) from each hand's results. Winners are None until the
    end."""
    seats = range(len(history[0]))
    if rules.match_format == "pool":
        totals = [sum(max(-hand[seat], 0) for hand in history) for seat in seats]
        left = [seat for seat in seats if totals[seat] < rules.pool_limit]
        return totals, [seat not in left for seat in seats], left if len(left) == 1 else None
    totals = [sum(hand[seat] for hand in history) for seat in seats]
    is_over = rules.match_format == "points" or len(history) == rules.num_deals
    best = [seat for seat in seats if totals[seat] == max(totals)]
    return totals, [False] * len(seats), best if is_over else None
