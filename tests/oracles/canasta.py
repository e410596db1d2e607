"""Find canasta's melds, scores and every end of a turn by brute force.

Suits do not matter, so a group of cards is a sorted string of ranks, with "*" for a joker, "3" for
a black three and "R" for a red one.
"""

from functools import cache
from itertools import product
from typing import NamedTuple

NATURALS = "456789TJQKA"
WILDS = "2*"
VALUES = {"*": 50, "A": 20, "2": 20} | dict.fromkeys("89TJQK", 10) | dict.fromkeys("34567", 5)


class Rules(NamedTuple):
    draw_count: int = 1
    canastas_to_go_out: int = 1
    wild_limit: str = "three"
    pile_always_frozen: bool = False
    take_with_wild: bool = True
    take_onto_canasta: bool = True
    concealed_waives_minimum: bool = True
    must_discard_last: bool = False
    meld_after_last_red_three: bool = False


class Turn(NamedTuple):
    """The mover's turn depends on these facts."""

    hand: str
    melds: tuple
    """The melds are the side's."""
    pile: str
    """The top card comes last."""
    stock: str
    """The next card comes first."""
    total: int = 0
    has_melded: bool = False
    """This is about the player, not the side."""


class End(NamedTuple):
    hand: str
    melds: tuple
    pile: str
    red_threes: int
    """These were gained in this turn."""
    reason: str | None


def letters(cards):
    """Return card names as ranks, in the same order."""
    return "".join({"Jk": "*", "3d": "R", "3h": "R"}.get(card, card[0]) for card in cards)


def group(cards):
    return "".join(sorted(cards))


def minus(cards, removed):
    for card in removed:
        cards = cards.replace(card, "", 1)
    return group(cards)


def value(cards):
    return sum(VALUES[card] for card in cards)


def wilds_in(cards):
    return sum(card in WILDS for card in cards)


def rank_of(meld):
    return next(card for card in meld if card not in WILDS)


def canastas(melds):
    return [meld for meld in melds if len(meld) >= 7]


def minimum(total):
    return 15 if total < 0 else 50 if total < 1500 else 90 if total < 3000 else 120


@cache
def is_meld(cards, rules):
    wilds = wilds_in(cards)
    naturals = len(cards) - wilds
    if len(cards) < 3 or naturals < 2 or len(set(cards) - set(WILDS)) != 1:
        return False
    if rank_of(cards) == "3":
        return not wilds
    if rules.wild_limit == "free_after_canasta" and naturals + 3 >= 7:
        return True
    return wilds <= 3 and (rules.wild_limit != "three_and_minority" or wilds < naturals)


def score(melds, red_threes, held, reason=None):
    """Return a side's score. `reason` is given for the side that ended the hand."""
    threes = 800 if red_threes == 4 else 100 * red_threes
    return (
        sum(300 if wilds_in(meld) else 500 for meld in canastas(melds))
        + {"out": 100, "concealed": 200}.get(reason, 0)
        + (threes if melds else -threes)
        + value("".join(melds))
        - value(held)
    )


def is_concealed(before, after, has_melded, rules):
    """Return whether going out is concealed, from the side's melds before and after the turn."""
    laid = set(after) - set(before)
    is_alone = not has_melded and set(before) <= set(after)
    return is_alone and len(canastas(laid)) >= rules.canastas_to_go_out


def meldings(hand, melds, rules):
    """Return every (hand, melds) after melding any cards, or none. Each of `melds` must end up
    legal."""
    by_rank = {rank_of(meld): meld for meld in melds}
    found = {(group(hand), ())}
    for rank in sorted((set(hand) | set(by_rank)) - set(WILDS)):
        old, following = by_rank.get(rank, ""), set()
        for held, table in found:
            for n, twos, jokers in product(*(range(held.count(c) + 1) for c in rank + WILDS)):
                added = rank * n + "2" * twos + "*" * jokers
                if not old + added:
                    following.add((held, table))
                elif is_meld(old + added, rules):
                    following.add((minus(held, added), tuple(sorted((*table, group(old + added))))))
        found = following
    return found


def is_frozen(turn, rules):
    return rules.pile_always_frozen or not turn.melds or bool(set(turn.pile) & set("2*R"))


@cache
def takes(turn, rules):
    """Return every (hand, melds) at the moment when the rest of the pile may be picked up."""
    top = turn.pile[-1]
    if top not in NATURALS or len(turn.pile) == len(turn.hand) == 1:
        return set()
    old = next((meld for meld in turn.melds if top in meld), "")
    supports = [top * 2]
    if not is_frozen(turn, rules):
        supports += [top + wild for wild in WILDS if rules.take_with_wild]
        supports += [""] if old and (len(old) < 7 or rules.take_onto_canasta) else []
    others = [meld for meld in turn.melds if meld != old]
    return {
        (hand, melds)
        for support in supports
        if not minus(support, turn.hand)
        for hand, melds in meldings(
            minus(turn.hand, support), [*others, group(old + top + support)], rules
        )
        if turn.melds or value("".join(melds)) >= minimum(turn.total)
    }


def _finishes(turn, choices, pile, red_threes, rules):
    """Yield the legal ends of a turn, from each (hand, melds) that melding can leave."""
    for hand, melds in choices:
        is_short = not turn.melds and melds and value("".join(melds)) < minimum(turn.total)
        if len(hand) >= 2:
            if is_short or any("3" in meld for meld in melds):
                continue
            reason = None
        else:
            concealed = is_concealed(turn.melds, melds, turn.has_melded, rules)
            if (
                len(canastas(melds)) < rules.canastas_to_go_out
                or (is_short and not (concealed and rules.concealed_waives_minimum))
                or (not hand and rules.must_discard_last)
            ):
                continue
            reason = "concealed" if concealed else "out"
        for card in set(hand) or [""]:
            yield End(minus(hand, card), melds, pile + card, red_threes, reason)


@cache
def ends_after_taking(turn, rules):
    rest = turn.pile[:-1]
    choices = {
        choice
        for hand, melds in takes(turn, rules)
        for choice in meldings(hand + rest.replace("R", ""), melds, rules)
    }
    return set(_finishes(turn, choices, "", rest.count("R"), rules))


def _ends_without_discard(turn, red_threes, rules):
    for hand, melds in meldings(turn.hand, turn.melds, rules):
        is_short = not turn.melds and melds and value("".join(melds)) < minimum(turn.total)
        if not hand:
            yield from _finishes(turn, [(hand, melds)], turn.pile, red_threes, rules)
        elif not is_short and not any("3" in meld for meld in melds):
            yield End(hand, melds, turn.pile, red_threes, "stock")


def ends_after_drawing(turn, rules):
    drawn, red_threes = "", 0
    for card in turn.stock:
        if len(drawn) == rules.draw_count:
            break
        drawn, red_threes = (drawn, red_threes + 1) if card == "R" else (drawn + card, red_threes)
    if not drawn and red_threes and rules.meld_after_last_red_three:
        return set(_ends_without_discard(turn, red_threes, rules))
    if not drawn:
        return {End(turn.hand, turn.melds, turn.pile, red_threes, "stock")}
    choices = meldings(turn.hand + drawn, turn.melds, rules)
    return set(_finishes(turn, choices, turn.pile, red_threes, rules))


def ends(turn, rules):
    taking = ends_after_taking(turn, rules)
    matches = any(rank_of(meld) == turn.pile[-1] for meld in turn.melds)
    if not turn.stock and taking and matches and not is_frozen(turn, rules):
        return taking
    return taking | ends_after_drawing(turn, rules)
