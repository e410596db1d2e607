"""A memory holds what everyone at the table has seen of a hand."""


class Memory:
    def __init__(self, players):
        self.known, self.discarded, self.passed = (
            [set() for _ in range(players)] for _ in range(3)
        )
        self.discard_turns = {}
        self.recycled = set()
        self.rebuilds = 0
        self.is_flipped = False

    def play(self, hand, move):
        """Make a move in an oracle's hand, and note what it showed."""
        seat, stock_size = hand.to_move, len(hand.stock)
        before = set(hand.hands[seat])
        if move in (("pass",), ("draw", "stock")):
            self.passed[seat].add(hand.pile[-1])
        hand.play(move)
        shown = before - hand.hands[seat]
        if move == ("draw", "discard") or self.is_flipped:
            drawn = hand.hands[seat] - before
            self.known[seat] |= drawn
            self.recycled -= drawn
        self.known[seat] -= shown
        self.recycled -= shown
        if move[0] == "discard":
            self.discarded[seat].add(move[1])
            self.discard_turns[move[1]] = hand.turns
        if len(hand.stock) > stock_size:
            self.recycled = set(hand.stock)
            self.rebuilds += 1
            self.is_flipped = hand.rules["recycle"] == "flip"
