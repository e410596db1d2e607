"""Find every way to play a turn of 500 Rummy, and the scores, by brute force."""

from types import SimpleNamespace
from typing import NamedTuple

from tests.oracles import table_melds as tm
from tests.oracles.table_melds import JOKER, Outcome, minus, plus, replaced

DEFAULTS = {
    "players": 2,
    "jokers_per_deck": 2,
    "card_values": "face",
    "ace_mode": "high_low",
    "top_discard_must_meld": False,
    "deep_card_use": "meld_or_layoff",
    "layoff_requires_meld": False,
    "must_discard_last": False,
    "joker_swap": False,
    "target_score": 500,
    "max_turns": 500,
    "empty_stock": "must_meld",
}


def rules_of(**options):
    rules = DEFAULTS | options
    rules.setdefault("hand_size", 13 if rules["players"] == 2 else 7)
    rules.setdefault("low_ace_value", 5 if rules["card_values"] == "simple" else 1)
    return SimpleNamespace(**rules)


def shoe(rules):
    decks = 1 if rules.players <= 4 else 2
    return tm.shoe(decks, decks * rules.jokers_per_deck)


def is_valid(meld, rules):
    return tm.is_set(meld) if meld.kind == "set" else tm.is_run(meld, rules.ace_mode)


def hand_value(cards, rules):
    def value(card):
        if card == JOKER or card[0] == "A":
            return 15
        return 5 if rules.card_values == "simple" and card[0].isdigit() else tm.face_value(card)

    return sum(map(value, cards))


def placed_value(card, meld, rules):
    """Return what a card scores when it has just been put in this meld."""
    is_low_ace = meld.kind == "run" and card[0] == "A" and meld.cards[0] == card
    return rules.low_ace_value if is_low_ace else hand_value([card], rules)


def meld_value(meld, rules):
    return sum(placed_value(card, meld, rules) for card in meld.cards)


def points(tabled, hands, rules):
    return [won - hand_value(hand, rules) for won, hand in zip(tabled, hands, strict=True)]


def highest(scores):
    return [seat for seat, score in enumerate(scores) if score == max(scores)]


def match_winners(totals, rules):
    """Return the winners, or None while the match goes on."""
    leaders = highest(totals)
    return leaders if len(leaders) == 1 and max(totals) >= rules.target_score else None


def joker_slot(meld, card):
    """Tell the jokers of a meld apart. Those of a set are alike."""
    return card if meld.kind == "run" else JOKER


class State(NamedTuple):
    hand: tuple
    table: tuple
    pile: tuple
    tabled: tuple
    jokers: tuple
    """This has (meld number, slot, seat) for each joker that was on the table before the turn."""
    taken: str | None = None
    owed: str | None = None


def turn(position, rules, limit=None):
    seat, table, pile = position.seat, position.table, position.pile
    seats = range(rules.players)
    start = State(
        tuple(position.hands[seat]),
        table,
        pile,
        tuple(sum(meld_value(m, rules) for m in table if m.owner == s) for s in seats),
        tuple(
            (number, joker_slot(meld, meld.stands_for[place * (meld.kind == "run")]), meld.owner)
            for number, meld in enumerate(table)
            for place, card in enumerate(meld.cards)
            if card == JOKER
        ),
    )

    def ended(state, reason=None):
        if not state.hand:
            reason = "out"
        elif not reason and rules.max_turns == 1:
            reason = "max_turns"
        hands = replaced(position.hands, seat, state.hand)
        score = tuple(points(state.tabled, hands, rules)) if reason else None
        return Outcome(plus(state.hand, []), state.table, state.pile, reason, score, state.tabled)

    def draws():
        if position.stock:
            yield ["draw stock"], start._replace(hand=plus(start.hand, position.stock[:1]))
        else:
            yield ["stop"], ended(start, "stop")
        for depth in range(1, len(pile) + 1):
            cards, card = pile[-depth:], pile[-depth]
            state = start._replace(hand=plus(start.hand, cards), pile=pile[:-depth])
            if depth > 1:
                copy = f" {cards.count(card)}" if card in cards[1:] else ""
                yield [f"draw {card}{copy}"], state._replace(owed=card)
            elif rules.top_discard_must_meld or not position.stock:
                yield ["draw discard"], state._replace(owed=card)
            else:
                yield ["draw discard"], state._replace(taken=card)

    def credited(state, to, value):
        return state._replace(tabled=replaced(state.tabled, to, state.tabled[to] + value))

    def plays(state):
        """Yield (text, state, the cards that leave the hand, whether they settle a debt)."""
        for meld in tm.melds_in(state.hand, is_valid, rules, seat):
            after = credited(state, seat, meld_value(meld, rules))
            yield f"meld {meld.text}", after._replace(table=(*state.table, meld)), meld.cards, True
        if rules.layoff_requires_meld and all(meld.owner != seat for meld in state.table):
            return
        for number, meld in enumerate(state.table):
            for card in sorted(set(state.hand)):
                ends = tm.lay_offs(meld, card, is_valid, rules)
                for end, longer in ends.items():
                    after = credited(state, seat, placed_value(card, longer, rules))
                    after = after._replace(table=replaced(state.table, number, longer))
                    text = tm.lay_off_text(card, number, end, ends)
                    yield text, after, [card], rules.deep_card_use == "meld_or_layoff"

    def swaps(state):
        for number, meld in enumerate(state.table):
            for card in sorted(set(state.hand)):
                if swapped := tm.in_jokers_place(meld, card):
                    old = [j for j in state.jokers if j[:2] == (number, joker_slot(meld, card))]
                    gain = placed_value(card, swapped, rules) - 15
                    after = credited(state, old[0][2] if old else seat, gain)._replace(
                        hand=plus(minus(state.hand, [card]), [JOKER]),
                        table=replaced(state.table, number, swapped),
                        jokers=minus(state.jokers, old[:1]),
                    )
                    yield [f"swap {card} {number}"], after

    def moves(state):
        if not state.owed:
            for card in tm.discards(state.hand, state.taken):
                after = state._replace(hand=minus(state.hand, [card]), pile=(*state.pile, card))
                yield [f"discard {card}"], ended(after)
        for text, after, cards, settles in plays(state):
            owed = None if settles and state.owed in cards else state.owed
            after = after._replace(hand=minus(state.hand, cards), owed=owed)
            if after.hand:
                yield [text], after
            elif not owed and not rules.must_discard_last:
                yield [text], ended(after)
        if rules.joker_swap:
            yield from swaps(state)

    return tm.search(draws(), moves, limit)
