"""Find every way to play a turn of Jamaican Kalooki, who may call, and the scores."""

from itertools import pairwise
from types import SimpleNamespace
from typing import NamedTuple

from tests.oracles import table_melds as tm
from tests.oracles.table_melds import JOKER, Outcome, minus, plus, replaced

# Deal: (cards each, threes, fours).
DEALS = {
    1: (9, 3, 0),
    2: (10, 2, 1),
    3: (11, 1, 2),
    4: (12, 0, 3),
    5: (12, 4, 0),
    6: (13, 3, 1),
    7: (14, 2, 2),
    8: (15, 1, 3),
    9: (16, 0, 4),
}
DEFAULTS = {
    "players": 4,
    "max_turns": 500,
    "deals": list(DEALS),
    "max_calls": 3,
    "extra_melds": "contract_kinds",
    "tack_both_ends": False,
    "bend_multiplier": 2,
}


def rules_of(**options):
    rules = DEFAULTS | options
    decks, jokers = (2, 4) if rules["players"] <= 4 else (3, 8)
    return SimpleNamespace(**{"num_decks": decks, "num_jokers": jokers} | rules)


def shoe(rules):
    return tm.shoe(rules.num_decks, rules.num_jokers)


def contract(deal):
    _, threes, fours = DEALS[deal]
    return ["run"] * fours + ["set"] * threes


def is_valid(meld, rules=None):
    if meld.kind == "set":
        return tm.is_one_rank(meld) and len(meld.naturals) >= 2
    return tm.is_run(meld, "high_low", shortest=4) and (JOKER, JOKER) not in pairwise(meld.cards)


def all_differ(melds):
    """Return whether the threes differ in rank, and the fours in suit."""
    return len({meld.stands_for[0][-1] for meld in melds}) == len(melds)


def contracts(hand, melds, kinds):
    """Yield every choice of melds of these kinds that the hand holds at once. Runs are listed
    first."""
    if not kinds:
        yield ()
        return
    held = tm.held(hand, melds)
    for i, (meld, rest) in enumerate(held):
        if meld.kind == kinds[0] and len(rest) >= 3 * len(kinds[1:]):
            later = [other for other, _ in held[i:] if all_differ([meld, other])]
            for others in contracts(rest, later, kinds[1:]):
                yield (meld, *others)


def may_own(melds, deal, rules):
    """Return whether these melds can be one player's once the contract is down."""
    kinds, asked = [meld.kind for meld in melds], contract(deal)
    allowed = {"contract_kinds": asked, "any": kinds, "none": []}[rules.extra_melds]
    extra = minus(kinds, asked)
    return all_differ(melds) and not minus(asked, kinds) and set(extra) <= set(allowed)


def tacks(meld, card, rules):
    """Return {end: the longer meld} for each way to tack this card on."""
    if meld.kind == "set":
        return tm.lay_offs(meld, card, is_valid, rules)
    filled = tm.in_jokers_place(meld, card)
    ends = tm.lay_offs(filled or meld, JOKER if filled else card, is_valid, rules)
    is_low_open = rules.tack_both_ends or meld.stands_for[-1][0] == "A"
    if not is_low_open or (filled and "high" in ends):
        ends.pop("low", None)
    return ends


def hand_value(cards):
    special = {JOKER: 50, "Ac": 15, "As": 15}
    return sum(special.get(card) or tm.face_value(card) for card in cards)


def points(hands, reason, rules):
    return [hand_value(hand) * (rules.bend_multiplier if reason == "bend" else 1) for hand in hands]


def callers(mover, discarder, opened, calls, rules):
    """Return the seats to ask, in order."""
    seats = [(mover + step) % rules.players for step in range(1, rules.players)]
    return [s for s in seats if s != discarder and not opened[s] and calls[s] < rules.max_calls]


class State(NamedTuple):
    hand: tuple
    table: tuple
    pile: tuple


def turn(position, rules, limit=None):
    """Search a turn of the first of the rules' deals, after the calls."""
    seat, hand, pile = position.seat, position.hands[position.seat], position.pile
    deal = rules.deals[0]
    was_down = any(meld.owner == seat for meld in position.table)

    def draws():
        yield ["draw stock"], State(plus(hand, position.stock[:1]), position.table, pile)
        if not was_down:
            yield ["draw discard"], State(plus(hand, pile[-1:]), position.table, pile[:-1])

    def ended(state):
        if state.hand and rules.max_turns == 1:
            return Outcome(*state, "max_turns", (0,) * rules.players)
        if state.hand:
            return Outcome(*state)
        reason = "out" if was_down else "bend"
        hands = replaced(position.hands, seat, ())
        return Outcome(*state, reason, tuple(points(hands, reason, rules)))

    def tabled(state, cards, table):
        state = State(minus(state.hand, cards), table, state.pile)
        return state if state.hand else ended(state)

    def moves(state):
        for card in tm.discards(state.hand, JOKER):
            after = State(minus(state.hand, [card]), state.table, (*state.pile, card))
            yield [f"discard {card}"], ended(after)
        melds = tm.melds_in(state.hand, is_valid, rules, seat)
        own = [meld for meld in state.table if meld.owner == seat]
        if not own:
            for laid in contracts(state.hand, melds, contract(deal)):
                cards = [card for meld in laid for card in meld.cards]
                texts = [f"meld {meld.text}" for meld in laid]
                yield texts, tabled(state, cards, (*state.table, *laid))
            return
        for meld in melds:
            if may_own([*own, meld], deal, rules):
                yield [f"meld {meld.text}"], tabled(state, meld.cards, (*state.table, meld))
        for number, meld in enumerate(state.table):
            for card in sorted(set(state.hand)):
                ends = tacks(meld, card, rules)
                for end, longer in ends.items():
                    after = tabled(state, [card], replaced(state.table, number, longer))
                    yield [tm.lay_off_text(card, number, end, ends)], after

    return tm.search(draws(), moves, limit)
