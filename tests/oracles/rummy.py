"""This oracle plays one hand of rummy. Moves are tuples: ("meld", cards), ("layoff", card, meld
number), ("borrow", table card, hand cards), ("draw", source) and ("discard", card)."""

from itertools import combinations

from .cards import is_meld, melds_in, value


class RummyHand:
    """`outcomes` holds every (end reason, points, winner) the rules allow, at the end."""

    def __init__(self, rules, hands, pile, stock, to_move, table=()):
        self.rules = rules
        self.hands = [set(hand) for hand in hands]
        self.pile = list(pile)
        self.stock = list(stock)
        self.to_move = to_move
        self.table = [frozenset(cards) for _, cards in table]
        self.melded = {owner for owner, _ in table}
        self.played = set(self.melded)
        self.turns = self.times_run_out = 0
        self.shuffled = False
        self.outcomes = None
        self.events = set()
        self._start_turn()

    def moves(self):
        if not self.drawn:
            return {("draw", "stock"), ("draw", "discard")}
        hand = self.hands[self.to_move]
        free = self.rules["allow_discard_taken"] or len(hand) == 1
        moves = {("discard", c) for c in hand if free or c != self.taken}
        spare = len(hand) - self.rules["must_discard_last"]
        may_meld = self.rules["max_melds_per_turn"] != 1 or self.melds_this_turn == 0
        if may_meld:
            moves |= {("meld", m) for m in melds_in(hand, self.ace_mode) if len(m) <= spare}
        if self._may_lay_off(self.to_move) and spare >= 1:
            moves |= {("layoff", c, i) for c in hand for i in self._fits(c)}
        if self._may_borrow(self.to_move) and (may_meld or not self.rules["borrow_counts_as_meld"]):
            for card in self._borrowable():
                mates = [c for c in hand if c[0] == card[0]]
                groups = [*combinations(mates, 2), *combinations(mates, 3)]
                moves |= {("borrow", card, frozenset(g)) for g in groups if len(g) <= spare}
        return moves

    def play(self, move):
        hand = self.hands[self.to_move]
        match move:
            case ("draw", source):
                card = self.stock.pop(0) if source == "stock" else self.pile.pop()
                hand.add(card)
                self.drawn, self.taken = True, card if source == "discard" else None
            case ("discard", card):
                hand.remove(card)
                self.pile.append(card)
            case ("meld", cards):
                hand -= cards
                self.table.append(cards)
                self._count_meld()
            case ("layoff", card, number):
                hand.remove(card)
                self.table[number] |= {card}
            case ("borrow", card, cards):
                hand -= cards
                self.table = [meld - {card} for meld in self.table] + [cards | {card}]
                if self.rules["borrow_counts_as_meld"]:
                    self._count_meld()
        if move[0] in ("meld", "layoff", "borrow"):
            self.played.add(self.to_move)
            self.played_this_turn = True
            self.events.add(move[0])
        if not hand:
            self._go_out()
        elif move[0] == "discard":
            self._end_turn()

    def set_shuffled_stock(self, stock):
        """Take the order of a shuffle, which the rules leave to chance."""
        assert sorted(stock) == sorted(self.stock)
        self.stock, self.shuffled = list(stock), False

    @property
    def ace_mode(self):
        return self.rules["ace_mode"]

    def _start_turn(self):
        self.drawn, self.taken, self.melds_this_turn = False, None, 0
        self.played_this_turn = False
        self.could_go_rummy = self.to_move not in self.played

    def _count_meld(self):
        self.melds_this_turn += 1
        self.melded.add(self.to_move)

    def _may_lay_off(self, seat):
        return seat in self.melded or not self.rules["layoff_requires_meld"]

    def _may_borrow(self, seat):
        allowed = self.rules["borrow_counts_as_meld"] or self._may_lay_off(seat)
        return self.rules["allow_borrow"] and allowed

    def _fits(self, card):
        return [i for i, meld in enumerate(self.table) if is_meld(meld | {card}, self.ace_mode)]

    def _borrowable(self):
        return [c for meld in self.table for c in meld if is_meld(meld - {c}, self.ace_mode)]

    def _could_still_play(self, seat):
        live = set(self.stock + self.pile).union(*self.hands)
        n = len(self.hands[seat]) + (0 if self.rules["must_discard_last"] else 1)
        if n >= 3 and melds_in(live, self.ace_mode):
            return True
        if n >= 1 and self._may_lay_off(seat) and any(self._fits(c) for c in live):
            return True
        pairs = any(sum(c[0] == card[0] for c in live) >= 2 for card in self._borrowable())
        return n >= 2 and self._may_borrow(seat) and pairs

    def _end_turn(self):
        self.turns += 1
        seats = range(len(self.hands))
        # The rules do not say which reason is given when the turn cap falls on another ending.
        reasons = ["max_turns"] if self.turns == self.rules["max_turns"] else []
        if self.rules["detect_stalemate"] and not any(map(self._could_still_play, seats)):
            reasons.append("stalemate")
        elif not self.stock:
            self.times_run_out += 1
            if self.times_run_out == self.rules["stock_passes"] or len(self.pile) == 1:
                reasons.append("stock")
            elif not reasons:
                self.stock, self.pile = self.pile[:-1], self.pile[-1:]
                self.shuffled = self.rules["recycle"] == "shuffle"
                self.events.add(self.rules["recycle"])
        if reasons:
            self._stalemate(reasons)
        else:
            self.to_move = (self.to_move + 1) % len(self.hands)
            self._start_turn()

    def _values(self):
        return [value(hand, self.rules["ace_value"]) for hand in self.hands]

    def _go_out(self):
        multiplier = self.rules["rummy_multiplier"] if self.could_go_rummy else 1
        reason = "rummy" if multiplier > 1 else "out"
        self._end([reason], self.to_move, multiplier * sum(self._values()))

    def _stalemate(self, reasons):
        values = self._values()
        lowest = min(values)
        if self.rules["stalemate_scoring"] == "lowest_hand" and values.count(lowest) == 1:
            self.events.add("lowest hand")
            self._end(reasons, values.index(lowest), sum(v - lowest for v in values))
        else:
            self._end(reasons, None, 0)

    def _end(self, reasons, winner, score):
        points = tuple(score if seat == winner else 0 for seat in range(len(self.hands)))
        self.outcomes = {(reason, points, winner) for reason in reasons}
