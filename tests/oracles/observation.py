"""Compute each block of an observation from an oracle's hand and memory."""

from functools import cache
from itertools import combinations
from statistics import fmean

from .cards import DECK, RANKS, every_meld, is_meld, is_run, is_set, pack_of, value

GIN_PHASES = ("draw", "discard", "offer", "stock only", "wall", "must knock")
REMEMBERED_HANDS = 4


def squash(x, half):
    return x / (x + half)


def marks(*groups):
    return [float(card in group) for group in groups for card in DECK]


def one_hot(chosen, choices):
    return [float(choice == chosen) for choice in choices]


def seats_from(seat, players):
    return [(seat + step) % players for step in range(players)]


def upcard_of(hand):
    has_drawn = hand.drawn if hasattr(hand, "table") else hand.phase in ("discard", "must knock")
    return set() if has_drawn else {hand.pile[-1]}


def unseen_by(seat, hand, memory):
    placed = [hand.hands[seat], hand.pile, *memory.known, *getattr(hand, "table", [])]
    return set(pack_of(hand.rules)).difference(*placed)


def recency(card, hand, memory):
    return 6 / (6 + hand.turns - memory.discard_turns[card]) if card in memory.discard_turns else 0


def hand_planes(seat, hand, memory, dealer):
    seats, upcard = seats_from(seat, len(hand.hands)), upcard_of(hand)
    return {
        "hand": marks(hand.hands[seat]),
        "upcard": marks(upcard),
        "buried": marks(set(hand.pile) - upcard),
        "unseen": marks(unseen_by(seat, hand, memory)),
        "taken": marks(set() if upcard else {hand.taken}),
        "recency": [recency(card, hand, memory) for card in DECK],
        "known": marks(*(memory.known[s] for s in seats)),
        "discarded": marks(*(memory.discarded[s] for s in seats)),
        "passed": marks(*(memory.passed[s] for s in seats)),
        "to_move": one_hot(hand.to_move, seats),
        "dealer": one_hot(dealer, seats),
        "hand_sizes": [squash(len(hand.hands[s]), 4) for s in seats],
        "known_counts": [squash(len(memory.known[s]), 4) for s in seats],
        "stock_size": [len(hand.stock) / 52],
        "turn": [squash(hand.turns, 20)],
        "turn_limit": [hand.turns / (hand.rules["max_turns"] or 30_000)],
    }


def gin_planes(hand):
    rules = hand.rules
    return {
        "phase": one_hot(hand.phase, GIN_PHASES),
        "knock_limit": [hand.limit / 10],
        "doubled": [hand.multiplier - 1],
        "near_wall": [4 / (4 + len(hand.stock) - rules["wall_size"])],
        "returned_card": [float(hand.returns > 0)],
        "takes": [hand.takes / rules["max_takes"] if rules["max_takes"] else 0],
    }


def _ends(run, step):
    return {c for c in run if RANKS[(RANKS.index(c[0]) + step) % 13] + c[1] not in run}


def rummy_planes(seat, hand, memory, hands_played):
    rules, seats = hand.rules, seats_from(seat, len(hand.hands))
    runs = [meld for meld in hand.table if not is_set(meld)]
    order = hand.stock if memory.is_flipped else []
    earlier = hand.played - ({hand.to_move} if hand.could_go_rummy else set())
    return {
        "phase": one_hot(hand.drawn, [False, True]),
        "table_sets": marks(set().union(*filter(is_set, hand.table))),
        "table_runs": marks(set().union(*runs)),
        "run_ends": marks(*({c for run in runs for c in _ends(run, step)} for step in (-1, 1))),
        "recycled": marks(memory.recycled),
        "stock_order": [1 / (1 + order.index(c)) if c in order else 0 for c in DECK],
        "recycled_held": [squash(len(hand.hands[s] & memory.recycled), 4) for s in seats],
        "has_melded": [float(s in hand.melded) for s in seats],
        "has_played": [float(s in earlier) for s in seats],
        "played_this_turn": [float(hand.played_this_turn)],
        "melded_this_turn": [float(hand.melds_this_turn > 0)],
        "stocks_used": [memory.rebuilds / rules["stock_passes"]],
        "deals_done": [hands_played / rules["num_deals"] if rules["num_deals"] else 0],
    }


def match_planes(seat, rules, history, totals, reasons):
    seats, target = seats_from(seat, rules["players"]), rules["target_score"]
    ended = [[result for result in history if result.ended_by == s] for s in seats]

    def past(width, describe):
        values = [x for result in history[::-1] for x in describe(result)]
        return (values + [0] * width * REMEMBERED_HANDS)[: width * REMEMBERED_HANDS]

    return {
        "to_target": [min(totals[s] / target, 1) if target else 0 for s in seats],
        "totals": [squash(totals[s], 50) for s in seats],
        "hands_played": [squash(len(history), 4)],
        "endings": [
            squash(sum(r.reason == reason for r in own), 4) for own in ended for reason in reasons
        ],
        "ending_turns": [squash(fmean([r.turns for r in own] or [0]), 20) for own in ended],
        "past_reason": past(len(reasons), lambda r: one_hot(r.reason, reasons)),
        "past_turns": past(1, lambda r: [squash(r.turns, 20)]),
        "past_ended_by": past(len(seats), lambda r: one_hot(r.ended_by, seats)),
        "past_points": past(len(seats), lambda r: [squash(r.points[s], 50) for s in seats]),
        "past_deadwood": past(len(seats), lambda r: [squash(r.shown[s], 50) for s in seats]),
    }


class Features:
    """This computes one seat's features. Cards that could go on a table meld count as melded."""

    def __init__(self, seat, hand, memory):
        self.hand, self.memory, self.mine = hand, memory, frozenset(hand.hands[seat])
        self.mode, self.ace = hand.rules.get("ace_mode", "low"), hand.rules.get("ace_value", 1)
        self.upcard = upcard_of(hand)
        self.cards = self.mine | self.upcard
        melds = every_meld(self.mode)
        table = getattr(hand, "table", [])
        self.plays = melds + [meld - old for old in table for meld in melds if meld > old]
        self.plays_with = {card: [play for play in self.plays if card in play] for card in DECK}
        self.deadwood, self.outs = cache(self.deadwood), cache(self.outs)
        self.rival = (seat + 1) % len(hand.hands)
        unseen = unseen_by(seat, hand, memory)
        self.drawable = unseen & memory.recycled if memory.rebuilds else unseen
        drew_recycled = hand.hands[self.rival] & memory.recycled
        self.rival_may_hold = memory.known[self.rival] | (
            unseen if drew_recycled else unseen - memory.recycled
        )

    def value(self, cards):
        return value(cards, self.ace)

    def best_leftovers(self, cards):
        """Return the cards outside melds, for each arrangement that ties for the least deadwood."""
        found = {frozenset(cards)}
        for play in [play for play in self.plays if play <= cards]:
            found |= {rest - play for rest in found if play <= rest}
        least = min(map(self.value, found))
        return [rest for rest in found if self.value(rest) == least]

    def deadwood(self, cards):
        return self.value(self.best_leftovers(cards)[0])

    def after_discard(self, cards):
        return min(self.deadwood(cards - {card}) for card in cards)

    def melds_with(self, card, cards):
        held = cards | {card}
        return any(play <= held for play in self.plays_with[card])

    def outs(self, cards):
        return {card for card in self.drawable if self.melds_with(card, cards)}

    def mean_value(self, cards):
        return self.value(cards) / 15 / max(len(cards), 1)

    def each_card(self, *functions):
        return [f(card) if card in self.cards else 0 for f in functions for card in DECK]

    def near(self, cards):
        def at(card, distance):
            suit = [RANKS.index(c[0]) for c in cards if c[1] == card[1]]
            return sum(abs(rank - RANKS.index(card[0])) == distance for rank in suit) / 2

        return self.each_card(
            lambda card: sum(c[0] == card[0] for c in cards - {card}) / 3,
            lambda card: at(card, 1),
            lambda card: at(card, 2),
        )

    def threes(self, cards):
        triples = [meld for meld in every_meld(self.mode) if len(meld) == 3]

        def count(card, kind):
            return sum(card in t and t <= cards | {card} and is_set(t) == kind for t in triples) / 3

        return self.each_card(lambda card: count(card, True), lambda card: count(card, False))

    def shared(self):
        cards, known = self.cards, self.memory.known[self.rival]
        left = {c: self.deadwood(cards - {c}) for c in cards}
        best, now = min(left.values()), self.deadwood(self.mine)
        outs = {c: self.outs(cards - {c}) for c in cards}
        then = {c: [self.after_discard(cards - {c} | {out}) for out in outs[c]] for c in cards}
        saved = {c: [left[c] - d for d in then[c] if d < left[c]] for c in cards}
        discards = self.memory.discarded[self.rival]
        weights = {c: recency(c, self.hand, self.memory) ** 2 for c in discards}
        weighed = sum(weights[c] * self.value([c]) for c in discards)
        return {
            "value": self.each_card(lambda c: self.value([c]) / 15),
            "held_near": self.near(cards),
            "live_melds": self.threes(cards | self.drawable),
            "outs": self.each_card(lambda c: squash(len(self.outs(cards) - outs[c]), 4)),
            "deadwood_left": self.each_card(lambda c: squash(left[c], 20)),
            "regret": self.each_card(lambda c: squash(left[c] - best, 8)),
            "finishes": self.each_card(lambda c: float(left[c] == 0)),
            "improving": self.each_card(lambda c: squash(len(saved[c]), 4)),
            "gain": self.each_card(lambda c: squash(sum(saved[c]) / (len(self.drawable) or 1), 3)),
            "finishing": self.each_card(lambda c: squash(then[c].count(0), 4)),
            "feeds": self.threes(self.rival_may_hold),
            "feeds_surely": self.each_card(lambda c: float(self.melds_with(c, known))),
            "wanted_near": self.near(known),
            "refused_near": self.near((discards | self.memory.passed[self.rival]) - known),
            "deadwood": [squash(now, 20)],
            "best_deadwood": [squash(best, 20)],
            "upcard_saves": [squash(now - best, 8) if self.upcard else 0],
            "upcard_melds": [float(any(self.melds_with(c, self.mine) for c in self.upcard))],
            "drawable_value": [self.mean_value(self.drawable)],
            "rival_value": [self.mean_value(self.rival_may_hold)],
            "rival_discards": [weighed / sum(weights.values()) / 15 if discards else 0],
        }

    def gin(self):
        limit = self.hand.limit
        return {"knocks": self.each_card(lambda c: float(self.deadwood(self.cards - {c}) <= limit))}

    def rummy(self):
        table, mode = self.hand.table, self.mode
        ends = [c for meld in table for c in meld if is_run(meld - {c}, mode)]
        ranks = {c[0] for c in ends if self.hand.rules["allow_borrow"]}
        triples = [t for t in combinations(self.cards, 3) if is_meld(t, mode)]
        return {
            "fits_table": self.each_card(lambda c: any(is_meld(m | {c}, mode) for m in table)),
            "borrows": self.each_card(lambda c: c[0] in ranks),
            "in_meld": self.each_card(
                lambda c: any(c in t and is_set(t) for t in triples),
                lambda c: any(c in t and not is_set(t) for t in triples),
            ),
            "hand_value": [squash(self.value(self.mine), 20)],
        }
