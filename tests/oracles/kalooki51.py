"""Find every way to play a turn of Kalooki 51 or European Kaluki, and the scores."""

from itertools import combinations
from types import SimpleNamespace
from typing import NamedTuple

from tests.oracles import table_melds as tm
from tests.oracles.table_melds import JOKER, Outcome, minus, plus, replaced

DEFAULTS = {
    "players": 2,
    "num_jokers": 2,
    "opening_points": 51,
    "opening_needs_pure_run": False,
    "ace_mode": "high_low",
    "joker_penalty": 25,
    "max_jokers_per_meld": None,
    "discard_draw": "free",
    "released_joker": "use_now",
    "unopened_penalty": None,
    "kalooki_multiplier": 1,
    "elimination_score": 150,
    "num_deals": None,
    "max_turns": 500,
    "stock_rebuilds": 1,
    "first_upcard_free": False,
    "release_from_full_set": False,
}
EUROPEAN = DEFAULTS | {
    "players": 4,
    "num_decks": 2,
    "opening_points": 40,
    "ace_mode": "high",
    "joker_penalty": 15,
    "discard_draw": "to_open",
}


def rules_of(**options):
    if options.get("preset") == "european":
        return SimpleNamespace(**EUROPEAN | options, longest_run=13, hand_size=13)
    return SimpleNamespace(**DEFAULTS | options, longest_run=14, hand_size=13, num_decks=2)


def shoe(rules):
    return tm.shoe(rules.num_decks, rules.num_jokers)


def is_valid(meld, rules):
    if rules.max_jokers_per_meld and meld.cards.count(JOKER) > rules.max_jokers_per_meld:
        return False
    if meld.kind == "set":
        return tm.is_set(meld)
    return tm.is_run(meld, rules.ace_mode, longest=rules.longest_run)


def _value(card):
    return 11 if card[0] == "A" else tm.face_value(card)


def meld_value(meld):
    if meld.kind == "set":
        return len(meld.cards) * _value(meld.stands_for[0])
    return tm.face_value(meld.stands_for[0]) + sum(map(_value, meld.stands_for[1:]))


def hand_value(cards, rules):
    return sum(rules.joker_penalty if card == JOKER else _value(card) for card in cards)


def is_opening(melds, rules):
    is_pure = any(meld.kind == "run" and JOKER not in meld.cards for meld in melds)
    is_enough = sum(map(meld_value, melds)) >= rules.opening_points
    return is_enough and (is_pure or not rules.opening_needs_pure_run)


def points(hands, opened, reason, rules):
    """Return the penalties of a scored deal. The winner's hand is empty, as is an eliminated
    seat's."""

    def penalty(hand, has_opened):
        if hand and not has_opened and rules.unopened_penalty is not None:
            return rules.unopened_penalty
        return hand_value(hand, rules)

    times = rules.kalooki_multiplier if reason == "kalooki" else 1
    return [times * penalty(*seat) for seat in zip(hands, opened, strict=True)]


def stakes(winner, seats, reason, rules):
    units = 2 if reason == "kalooki" else 1
    paid = [-units if seat in seats and seat != winner else 0 for seat in range(rules.players)]
    return list(replaced(paid, winner, -sum(paid)))


def survivors(totals, seats, rules):
    return [s for s in seats if rules.num_deals or totals[s] <= rules.elimination_score]


def match_winners(totals, seats, deals_scored, rules):
    """Return the winners among `seats`, who played the last deal, or None while the match goes
    on."""
    left = survivors(totals, seats, rules)
    is_over = deals_scored == rules.num_deals if rules.num_deals else len(left) <= 1
    return tm.lowest(totals, left or seats) if is_over else None


def disjoint_melds(hand, melds):
    """Yield every choice of one or more melds, repeats included, that the hand holds all at
    once."""
    for meld, rest in tm.held(hand, melds):
        yield (meld,)
        for others in disjoint_melds(rest, [other for other in melds if other >= meld]):
            yield (meld, *others)


def releases(meld, hand, rules):
    """Yield (the cards put in, the meld less one joker)."""
    if meld.kind == "run":
        for card in sorted(set(hand)):
            if released := tm.in_jokers_place(meld, card):
                yield (card,), released
    elif JOKER in meld.cards and (
        len(meld.cards) == 3 or (rules.release_from_full_set and len(meld.naturals) == 3)
    ):
        count = 2 if len(meld.cards) == 3 else 1
        for cards in combinations([c for c in tm.missing_suits(meld) if c in hand], count):
            yield cards, meld._replace(cards=plus(minus(meld.cards, [JOKER]), cards))


class State(NamedTuple):
    hand: tuple
    table: tuple
    pile: tuple
    taken: str | None = None
    owed: tuple = ()
    """These cards must still go on the table."""


def turn(position, rules, limit=None):
    seat, hand, pile = position.seat, position.hands[position.seat], position.pile
    seats = range(rules.players)
    opened = [any(meld.owner == s for meld in position.table) for s in seats]
    is_first_turn = len(pile) == 1 and not position.table
    rule = "free" if is_first_turn and rules.first_upcard_free else rules.discard_draw

    def draws():
        yield ["draw stock"], State(plus(hand, position.stock[:1]), position.table, pile)
        if opened[seat] or rule != "after_opening":
            is_owed = rule == "must_use" or (rule == "to_open" and not opened[seat])
            state = State(plus(hand, pile[-1:]), position.table, pile[:-1], pile[-1])
            yield ["draw discard"], state._replace(owed=pile[-1:] if is_owed else ())

    def ended(state, card):
        outcome = Outcome(minus(state.hand, [card]), state.table, (*state.pile, card))
        zeros = (0,) * rules.players
        if outcome.hand and rules.max_turns == 1:
            return outcome._replace(reason="max_turns", points=zeros, tally=zeros)
        if outcome.hand:
            return outcome._replace(tally=zeros)
        reason = "out" if opened[seat] else "kalooki"
        return outcome._replace(
            reason=reason,
            points=tuple(points(replaced(position.hands, seat, ()), opened, reason, rules)),
            tally=tuple(stakes(seat, seats, reason, rules)),
        )

    def tabled(state, cards, table):
        left, owed = minus(state.hand, cards), minus(state.owed, cards)
        return state._replace(hand=left, table=table, owed=owed)

    def openings(state):
        for melds in disjoint_melds(state.hand, tm.melds_in(state.hand, is_valid, rules, seat)):
            cards = [card for meld in melds for card in meld.cards]
            after = tabled(state, cards, (*state.table, *melds))
            if is_opening(melds, rules) and not (after.owed and rule == "to_open"):
                yield [f"meld {meld.text}" for meld in melds], after

    def plays(state):
        for meld in tm.melds_in(state.hand, is_valid, rules, seat):
            yield [f"meld {meld.text}"], tabled(state, meld.cards, (*state.table, meld))
        for number, meld in enumerate(state.table):
            for card in sorted(set(state.hand)):
                ends = tm.lay_offs(meld, card, is_valid, rules)
                for end, longer in ends.items():
                    after = tabled(state, [card], replaced(state.table, number, longer))
                    yield [tm.lay_off_text(card, number, end, ends)], after
            for cards, released in releases(meld, state.hand, rules):
                after = tabled(state, cards, replaced(state.table, number, released))
                owed = plus(after.owed, [JOKER] * (rules.released_joker == "use_now"))
                after = after._replace(hand=plus(after.hand, [JOKER]), owed=owed)
                yield [f"release {' '.join(cards)} {number}"], after

    def moves(state):
        if not state.owed:
            for card in tm.discards(state.hand, state.taken):
                yield [f"discard {card}"], ended(state, card)
        # A state with an empty hand has no moves, so the search drops it.
        has_opened = any(meld.owner == seat for meld in state.table)
        yield from plays(state) if has_opened else openings(state)

    return tm.search(draws(), moves, limit)
