"""This retells a seat's events as a person might type them. It shares no code with the parser."""

import re

_RANK_WORDS = "ace two three four five six seven eight nine ten jack queen king"
RANKS = dict(zip("A23456789TJQK", _RANK_WORDS.split(), strict=True))
SUITS = {"c": "♣clubs", "d": "♦diamonds", "h": "♥hearts", "s": "♠spades"}

# Each has the base form, the third person and the past tense.
VERBS = {
    "discard": ["discard/discards/discarded", "throw/throws/threw"],
    "knock": ["knock with/knocks with/knocked with", "knock/knocks/knocked"],
    "declare": ["declare with/declares with/declared with", "declare/declares/declared"],
    "out": ["go out with/goes out with/went out with"],
    "meld": ["meld/melds/melded", "lay down/lays down/laid down"],
    "layoff": ["lay off/lays off/laid off", "add/adds/added"],
    "borrow": ["borrow/borrows/borrowed"],
    "choose": ["choose/chooses/chose"],
    "pass": ["pass/passes/passed"],
    "call": ["call/calls/called"],
    "allow": ["allow/allows/allowed", "allow the call/allows the call/allowed it"],
    "stop": ["stop/stops/stopped"],
    "drop": ["drop/drops/dropped"],
    "draw": ["draw/draws/drew"],
    "take": ["take/takes/took", "pick up/picks up/picked up"],
    "show": ["show/shows/showed"],
    "lay out": ["lay out/lays out/laid out"],
    "score": ["score/scores/scored"],
}


class Teller:
    def __init__(self, rng, seat, players):
        self.rng, self.seat, self.players = rng, seat, players
        self.me = rng.choice(["I", "you", f"seat {seat}", f"Player {seat}"])

    def card(self, name):
        if name == "Jk":
            return self.rng.choice(["Jk", "joker"])
        rank, suit = name
        ten = rank.replace("T", "10")
        forms = [name, name.upper(), ten + suit, ten + SUITS[suit][0]]
        return self.rng.choice([*forms, f"{RANKS[rank]} of {SUITS[suit][1:]}"])

    def cards(self, names):
        return self.rng.choice([" ", ", "]).join(map(self.card, names))

    def who(self, seat):
        if seat == self.seat:
            return self.me
        rivals = ["they", "Opponent", "my opponent", "she"] if self.players == 2 else []
        return self.rng.choice([f"seat {seat}", f"player {seat}", *rivals])

    def sentence(self, seat, verb, rest=""):
        who = self.who(seat)
        base, third, past = self.rng.choice(VERBS[verb]).split("/")
        present = base if who in ("I", "you", "they") else third
        return f"{who} {self.rng.choice([present, past])} {rest}".strip()

    def draw(self, event, pile):
        """A card that the pile has too could have come from either place."""
        if event.card is None:
            return self.rng.choice(["", "a card", "from the stock", "a card from the deck"])
        source = " from the stock" if event.card in pile or self.rng.random() < 0.3 else ""
        return self.rng.choice(["", "the "]) + self.card(event.card) + source

    def move(self, event, view):
        """`view` is the mover's, before the move."""
        name, seat = view.setup.actions[event.action].name, event.seat
        verb, *words = name.split()
        if name == "draw stock":
            return self.sentence(seat, "draw", self.draw(event, view.discard_pile))
        if name == "draw discard":
            forms = ["the discard", "the up-card", "from the discard pile"]
            is_single = view.discard_pile.count(view.upcard) == 1
            forms += [f"the {self.card(view.upcard)}"] * 3 if is_single else []
            return self.sentence(seat, "take", self.rng.choice(forms))
        if verb == "draw" and view.discard_pile.count(words[0]) == 1:
            return self.sentence(seat, "take", f"{self.card(words[0])} from the pile")
        if verb == "draw":
            return f"seat {seat}: {name}"
        if name == "knock":
            return f"{self.who(seat)} went big gin"
        if verb in ("knock", "declare") and self.rng.random() < 0.4:
            return f"{self.who(seat)} discarded {self.card(words[0])} and {verb}s"
        placed = re.fullmatch(r"layoff (\w\w) (\d+)( high| low)?", view.action_name(event.action))
        if verb == "layoff" and placed:
            meld, melds = view.table[int(placed[2])][1], [cards for _, cards in view.table]
            is_unique = sum(set(meld) <= set(other) for other in melds) == 1
            place = self.cards(meld) if is_unique else f"meld {placed[2]}"
            return self.sentence(seat, verb, f"{self.card(placed[1])} on {place}{placed[3] or ''}")
        rest = (self.card(word) if re.fullmatch(r"[\dA-Z][a-z]", word) else word for word in words)
        return self.sentence(seat, verb, " ".join(rest))

    def lines(self, events, view):
        """Retell the events of one step. A person tells no dealer, and no score that follows."""
        lines, choose = [], self.rng.choice
        groups = {}
        for event in events:
            key = (event.kind, event.seat) if event.kind in ("dealt", "show") else len(groups)
            groups.setdefault(key, []).append(event)
        for event, *more in groups.values():
            cards = self.cards([each.card for each in (event, *more) if each.card])
            if event.kind == "deal" and event.number:
                lines.append(f"Round {event.number}")
            elif event.kind == "dealt":
                lines.append(choose(["My hand: ", "hand: ", f"{self.me} got dealt "]) + cards)
            elif event.kind == "set_aside":
                lines.append(choose([f"Wild joker: {cards}", f"{cards} was set aside"]))
            elif event.kind == "turn_up":
                lines.append(choose([f"up-card: {cards}", f"The upcard is the {cards}"]))
            elif event.kind == "move":
                lines.append(self.move(event, view))
            elif event.kind == "draw" and event.card:
                lines.append(self.sentence(event.seat, "draw", cards))
            elif event.kind == "lay_out" or (event.kind == "show" and event.seat != self.seat):
                lines.append(self.sentence(event.seat, event.kind.replace("_", " "), cards))
        return lines

    def page(self, lines):
        """Number the lines, and add full stops, comments and blank lines."""
        is_numbered, page = self.rng.random() < 0.5, []
        for number, line in enumerate(lines, start=1):
            ending = self.rng.choice(["", "", ".", "  # Was that wise?", "\n"])
            page.append((f"{number}. " if is_numbered else "") + line + ending)
        return "\n".join(page)


def retold(game, agent, seat, rng, max_moves):
    """Let an agent play on, and return the seat's story."""
    teller = Teller(rng, seat, game.setup.players)
    lines, seen = teller.lines(game.events(seat), None), len(game.events(seat))
    while not game.is_over and len(game.moves) < max_moves:
        view = game.view()
        game.step(agent.choose(view))
        events = game.events(seat)
        lines += teller.lines(events[seen:], view)
        seen = len(events)
    return teller.page(lines)
