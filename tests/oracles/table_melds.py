"""These melds have jokers and several decks. A search tries every line of play in a turn."""

from functools import cache
from itertools import combinations
from typing import NamedTuple

from tests.oracles.cards import DECK, RANKS, SUITS

JOKER = "Jk"
# A run's ranks are a stretch of one of these lines.
RUN_LINES = {"high": RANKS[1:] + "A", "high_low": RANKS + "A", "wrap": RANKS + RANKS}


class Meld(NamedTuple):
    kind: str
    cards: tuple
    """A set's are sorted, and a run's go from low to high."""
    stands_for: tuple
    """This is a run with its jokers replaced, or a set's rank."""
    owner: int = 0

    @property
    def naturals(self):
        return [card for card in self.cards if card != JOKER]

    @property
    def text(self):
        return " ".join([self.kind, *self.cards])


class Position(NamedTuple):
    """A position comes before the draw. The pile's top card is last, and the stock's first."""

    hands: list
    table: tuple
    pile: tuple
    stock: tuple
    seat: int = 0


class Outcome(NamedTuple):
    hand: tuple
    table: tuple
    pile: tuple
    reason: str | None = None
    points: tuple | None = None
    tally: tuple | None = None
    """The game also counts this for each seat: points tabled, or stakes."""


class Turn(NamedTuple):
    lines: dict
    """Each outcome has text moves that lead to it."""
    traps: set
    """These are the first words of moves that fit, but leave no way to finish the turn."""


class TooManyLines(Exception):
    pass


def shoe(decks, jokers):
    return DECK * decks + [JOKER] * jokers


def plus(cards, more):
    return tuple(sorted([*cards, *more]))


def minus(cards, gone):
    """Remove one copy for each card in `gone`, where there is one."""
    left = list(cards)
    for card in gone:
        if card in left:
            left.remove(card)
    return tuple(left)


def replaced(items, index, item):
    return (*items[:index], item, *items[index + 1 :])


def face_value(card):
    return min(RANKS.index(card[0]) + 1, 10)


def shifted(card, steps):
    return RANKS[(RANKS.index(card[0]) + steps) % 13] + card[1]


def read_meld(text, owner=0):
    """A run is written in order. Where either kind would do, the text starts with the kind."""
    words = text.split()
    kind = words.pop(0) if words[0] in ("set", "run") else None
    place, card = next((i, card) for i, card in enumerate(words) if card != JOKER)
    if kind == "set" or (not kind and all(c[0] == card[0] for c in words if c != JOKER)):
        return Meld("set", tuple(sorted(words)), (card[0],), owner)
    stands_for = tuple(shifted(card, i - place) for i in range(len(words)))
    return Meld("run", tuple(words), stands_for, owner)


def is_one_rank(meld):
    return len(meld.cards) >= 3 and {card[0] for card in meld.naturals} == set(meld.stands_for)


def is_set(meld):
    """Return whether a meld is three or four of a rank, with no suit twice."""
    naturals = meld.naturals
    return is_one_rank(meld) and len(meld.cards) <= 4 and len(set(naturals)) == len(naturals)


def is_run(meld, ace_mode, shortest=3, longest=13):
    return (
        shortest <= len(meld.cards) <= longest
        and bool(meld.naturals)
        and all(card in (JOKER, it) for card, it in zip(meld.cards, meld.stands_for, strict=True))
        and len({card[1] for card in meld.stands_for}) == 1
        and "".join(card[0] for card in meld.stands_for) in RUN_LINES[ace_mode]
    )


@cache
def _groups(hand):
    found = set()
    for rank in {card[0] for card in hand if card != JOKER}:
        cards = [card for card in hand if card == JOKER or card[0] == rank]
        for size in range(3, len(cards) + 1):
            found |= {Meld("set", chosen, (rank,)) for chosen in combinations(cards, size)}

    def grow(cards, stands_for, following, left):
        if len(cards) >= 3:
            found.add(Meld("run", cards, stands_for))
        for card in (following, JOKER):
            if card in left:
                grow((*cards, card), (*stands_for, following), shifted(following, 1),
                     minus(left, [card]))  # fmt: skip

    for first in DECK if JOKER in hand else set(hand):
        grow((), (), first, hand)
    return sorted(meld for meld in found if meld.naturals)


def melds_in(hand, is_valid, rules, owner=0):
    """Return every meld of any length that the hand could put down."""
    groups = _groups(tuple(sorted(hand)))
    return [meld._replace(owner=owner) for meld in groups if is_valid(meld, rules)]


def with_card(meld, card, end):
    """Return the meld one card longer, valid or not. A set has only a high end."""
    if meld.kind == "set":
        return meld._replace(cards=plus(meld.cards, [card]))
    cards, stands_for = meld.cards, meld.stands_for
    if end == "high":
        return meld._replace(
            cards=(*cards, card), stands_for=(*stands_for, shifted(stands_for[-1], 1))
        )
    return meld._replace(cards=(card, *cards), stands_for=(shifted(stands_for[0], -1), *stands_for))


def lay_offs(meld, card, is_valid, rules):
    """Return {end: the longer meld} for each end at which the meld stays valid."""
    if meld.kind == "set":
        ends = ["high"] if card == JOKER or card[0] in meld.stands_for else []
    else:
        ends = ["high", "low"] if card == JOKER or card[1] == meld.stands_for[0][1] else []
    longer = {end: with_card(meld, card, end) for end in ends}
    return {end: meld for end, meld in longer.items() if is_valid(meld, rules)}


def lay_off_text(card, number, end, ends):
    return f"layoff {card} {number}" + (f" {end}" if len(ends) > 1 else "")


def in_jokers_place(meld, card):
    """Return the meld with this natural card in place of a joker, or None if no joker stands for
    it."""
    if card == JOKER or JOKER not in meld.cards:
        return None
    if meld.kind == "set":
        if card[0] in meld.stands_for and card not in meld.cards:
            return meld._replace(cards=plus(minus(meld.cards, [JOKER]), [card]))
        return None
    for place, pair in enumerate(zip(meld.cards, meld.stands_for, strict=True)):
        if pair == (JOKER, card):
            return meld._replace(cards=replaced(meld.cards, place, card))
    return None


def missing_suits(meld):
    cards = [meld.stands_for[0] + suit for suit in SUITS]
    return [card for card in cards if card not in meld.cards]


def held(hand, melds):
    """Return (meld, the rest of the hand) for each of these melds that the hand holds."""
    pairs = [(meld, minus(hand, meld.cards)) for meld in melds]
    return [(meld, rest) for meld, rest in pairs if len(meld.cards) + len(rest) == len(hand)]


def discards(hand, taken):
    """The card taken from the pile, and its twins, go only when nothing else is left."""
    return sorted(set(hand) - {taken} or set(hand))


def search(draws, moves, limit=None):
    """Try every line of play. `draws` and `moves(state)` give (texts, state or Outcome)."""
    turn, can_finish = Turn({}, set()), {}

    def any_finishes(choices, line):
        verdicts = [(texts, finishes(state, (*line, *texts))) for texts, state in choices]
        if not any(verdict for _, verdict in verdicts):
            return False
        turn.traps.update(texts[0].split()[0] for texts, verdict in verdicts if not verdict)
        return True

    def finishes(state, line):
        if isinstance(state, Outcome):
            turn.lines.setdefault(state._replace(table=tuple(sorted(state.table))), line)
            return True
        if state not in can_finish:
            if limit and len(can_finish) > limit:
                raise TooManyLines
            can_finish[state] = any_finishes(moves(state), line)
        return can_finish[state]

    any_finishes(draws, ())
    return turn


def lowest(totals, seats):
    return [seat for seat in seats if totals[seat] == min(totals[s] for s in seats)]
