"""Find Three Thirteen's melds, penalties and the ends of a turn by brute force."""

from functools import partial
from typing import NamedTuple

from tests.oracles.cards import RANKS
from tests.oracles.wild_melds import JOKER, arranger, is_wild, run_readings, runs, stand_ins


class Rules(NamedTuple):
    jokers_per_deck: int = 0
    ace_mode: str = "low"
    ace_value: int = 1
    court_values: str = "ten"
    wild_penalty: int | str = "face"
    max_wilds_per_meld: int | None = None
    all_wild_melds: bool = True
    allow_discard_taken: bool = True
    auto_go_out: bool = True
    final_layoff: bool = False


def wild_rank(hand_size):
    return RANKS[hand_size - 1]


def value(card, wild, rules):
    if is_wild(card, wild) and rules.wild_penalty != "face":
        return rules.wild_penalty
    if card == JOKER:
        return 20
    if card[0] == "A":
        return rules.ace_value
    number = RANKS.index(card[0]) + 1
    return number if rules.court_values == "rank" else min(number, 10)


def _within_limit(wilds, rules):
    return rules.max_wilds_per_meld is None or wilds <= rules.max_wilds_per_meld


def _set_stand_ins(cards, rank, wild):
    return stand_ins(cards, [card for card in cards if card != JOKER and card[0] == rank], wild)


def is_meld(cards, wild, rules):
    if len(cards) < 3:
        return False
    if not rules.all_wild_melds and all(is_wild(card, wild) for card in cards):
        return JOKER not in cards
    as_sets = {_set_stand_ins(cards, rank, wild) for rank in {card[0] for card in cards}} - {None}
    readings = as_sets | run_readings(tuple(cards), wild, rules.ace_mode)
    return any(_within_limit(wilds, rules) for wilds in readings)


def extends(meld, wild, rules, cards):
    """Return whether the cards can all be laid off on a shown meld, whose wilds keep their
    places."""
    whole = [*meld.cards, *cards]
    if not rules.all_wild_melds and JOKER in whole and all(is_wild(card, wild) for card in whole):
        return False
    shown = list(meld.stands_for)
    if meld.kind == "set":
        readings = {_set_stand_ins(cards, shown[0], wild)}
    else:
        plain = {card for card in cards if not is_wild(card, wild)}
        readings = {
            stand_ins(cards, run[:i] + run[i + len(shown) :], wild)
            for run in runs(len(whole), rules.ace_mode)
            if shown[0] in run and plain.issubset(run)
            for i in [run.index(shown[0])]
            if list(run[i : i + len(shown)]) == shown
        }
    return any(_within_limit(meld.cards.count(JOKER) + n, rules) for n in readings - {None})


def _arranger(cards, wild, rules, shown=()):
    lay_offs = [partial(extends, meld, wild, rules) for meld in shown if rules.final_layoff]
    grade, cost = partial(is_meld, wild=wild, rules=rules), partial(value, wild=wild, rules=rules)
    return arranger(cards, wild, grade, cost, lay_offs)


def penalty(hand, rules, shown=()):
    return min(_arranger(hand, wild_rank(len(hand)), rules, shown)().values())[0]


def is_complete(hand, rules):
    return (0, 0) in _arranger(hand, wild_rank(len(hand)), rules)().values()


def discards(hand, taken, rules, shown=()):
    """Return (the penalty, whether all is melded) for each legal discard after the draw."""
    arrange = _arranger(hand, wild_rank(len(hand) - 1), rules, shown)
    # A turn always ends with a discard, even from a hand of nothing but the card just taken.
    legal = {card for card in hand if rules.allow_discard_taken or card != taken} or {taken}
    least = {card: min(arrange(card).values()) for card in legal}
    return {card: (points, not number) for card, (points, number) in least.items()}
