"""This oracle plays one hand of gin. Moves are tuples such as ("draw", "stock")."""

from functools import lru_cache

from .cards import DECK, arrangements, deadwood, is_meld, pack_of, value


def knocker_layouts(hand, pack=DECK):
    """Return the layouts that tie on least deadwood and then on fewest cards that extend a meld."""

    def cost(layout):
        melds, rest = layout
        outside = set(pack) - set(hand)
        return value(rest), sum(any(is_meld(m | {c}) for m in melds) for c in outside)

    least = deadwood(hand)
    layouts = [layout for layout in arrangements(hand) if value(layout[1]) == least]
    best = min(map(cost, layouts))
    return [layout[0] for layout in layouts if cost(layout) == best]


def best_defence(hand, melds):
    """Return the least deadwood over own melds and lay-offs together, and the fewest lay-offs for
    it."""
    return _best_defence(frozenset(hand), tuple(melds))


@lru_cache(10_000)
def _best_defence(hand, melds):
    options = [(deadwood(hand), ())]
    for card in sorted(hand):
        for meld in melds:
            if is_meld(meld | {card}):
                grown = [m | {card} if m == meld else m for m in melds]
                left, laid = best_defence(hand - {card}, grown)
                options.append((left, (card, *laid)))
    return min(options, key=lambda option: (option[0], len(option[1])))


class GinHand:
    """`outcomes` holds every (end reason, points, winner) the rules allow, at the end."""

    def __init__(self, rules, hands, pile, stock, to_move, opening=True):
        self.rules = rules
        self.hands = [set(hand) for hand in hands]
        self.pile = list(pile)
        self.stock = list(stock)
        self.to_move = to_move
        self.limit = rules["knock_limit"]
        if self.limit == "upcard":
            self.limit = 0 if pile[0][0] == "A" else value(pile[:1])
        self.multiplier = 2 if rules["spade_doubles"] and pile[0][1] == "s" else 1
        self.phase = "offer" if opening and rules["first_upcard_offer"] else "draw"
        self.taken = None
        self.turns = self.passes = self.takes = self.returns = 0
        self.outcomes = None
        self.events = set()

    def moves(self):
        hand = self.hands[self.to_move]
        if self.phase == "offer":
            return {("draw", "discard"), ("pass",)}
        if self.phase == "stock only":
            return {("draw", "stock")}
        if self.phase == "draw":
            return {("draw", "stock"), ("draw", "discard")}
        if self.phase == "wall":
            can_knock = self._knocks(hand | {self.pile[-1]}, self.pile[-1])
            return {("pass",), ("draw", "discard")} if can_knock else {("pass",)}
        knocks = self._knocks(hand, self.taken)
        if self.phase == "must knock":
            return knocks
        return knocks | {("discard", c) for c in self._discards(hand, self.taken)}

    def play(self, move):
        if move == ("pass",):
            self._pass()
        elif move[0] == "draw":
            self._draw(move[1])
        elif move[0] == "discard":
            self._discard(move[1])
        else:
            self._knock(move[1:])

    def _discards(self, hand, taken):
        return hand if self.rules["allow_discard_taken"] else hand - {taken}

    def _knocks(self, hand, taken):
        discards = self._discards(hand, taken)
        knocks = {("knock", c) for c in discards if deadwood(hand - {c}) <= self.limit}
        if self.rules["big_gin_bonus"] is not None and deadwood(hand) == 0:
            knocks.add(("knock",))
        return knocks

    def _pass(self):
        if self.phase == "wall":
            self._drawn("wall")
            return
        self.passes += 1
        self.to_move = 1 - self.to_move
        if self.passes == 2:
            self.phase = "stock only"

    def _draw(self, source):
        # As in OpenSpiel, a take in the first offer or at the wall is not counted.
        if source == "discard" and self.phase == "draw":
            self.takes += 1
            if self.takes == self.rules["max_takes"]:
                self._drawn("max_takes")
                return
        card = self.stock.pop(0) if source == "stock" else self.pile.pop()
        self.hands[self.to_move].add(card)
        self.taken = card if source == "discard" else None
        self.phase = "must knock" if self.phase == "wall" else "discard"

    def _discard(self, card):
        self.hands[self.to_move].remove(card)
        self.pile.append(card)
        self.turns += 1
        self.returns = self.returns + 1 if card == self.taken else 0
        self.to_move = 1 - self.to_move
        at_wall = len(self.stock) <= self.rules["wall_size"]
        self.phase = "wall" if at_wall else "draw"
        # The rules do not say which reason is given when several apply at once.
        reasons = {
            "repetition": self.rules["repetition_draws"] and self.returns == 2,
            "wall": at_wall and not self.rules["wall_knock"],
            "max_turns": self.turns == self.rules["max_turns"],
        }
        if any(reasons.values()):
            self._drawn(*(reason for reason, applies in reasons.items() if applies))

    def _drawn(self, *reasons):
        self.outcomes = {(reason, (0, 0), None) for reason in reasons}

    def _knock(self, discard):
        if self.phase == "must knock":
            self.events.add("wall knock")
        hand, defender = self.hands[self.to_move], self.hands[1 - self.to_move]
        hand -= set(discard)
        self.pile += discard
        k = deadwood(hand)
        if k == 0:
            reason = "gin" if discard else "big_gin"
            won = deadwood(defender) + self.rules[f"{reason}_bonus"]
            self.outcomes = {self._scored(reason, won, 0)}
            return
        self.outcomes = set()
        for melds in knocker_layouts(hand, pack_of(self.rules)):
            d, laid = best_defence(defender, melds)
            if laid:
                self.events.add("lay-off")
            if k < d:
                self.outcomes.add(self._scored("knock", d - k, 0))
            elif k == d and not self.rules["undercut_on_tie"]:
                self.outcomes.add(self._scored("tie", 0, 0))
            else:
                self.outcomes.add(self._scored("undercut", 0, k - d + self.rules["undercut_bonus"]))

    def _scored(self, reason, knocker, defender):
        points = (knocker, defender) if self.to_move == 0 else (defender, knocker)
        winner = {"tie": None, "undercut": 1 - self.to_move}.get(reason, self.to_move)
        return reason, tuple(self.multiplier * p for p in points), winner
