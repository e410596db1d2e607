"""Compute each block of the games with jokers or several packs, from a View and a memory.

Blocks about what melds with what speak of natural cards: wild ones do not count.
"""

from collections import Counter
from itertools import combinations
from math import nan
from statistics import fmean
from typing import NamedTuple

from tests.oracles import canasta, indian, jamaican, kalooki51, rummy500, three_thirteen
from tests.oracles import table_melds as tm
from tests.oracles.cards import DECK, RANKS, SUITS
from tests.oracles.observation import REMEMBERED_HANDS, one_hot, seats_from, squash
from tests.oracles.table_melds import JOKER

CARDS = [*DECK, JOKER]
KINDS = RANKS + "*R"
PHASES = ("draw", "play", "choice", "call", "answer")
# Per game: its phases, its typical score, and whether scores have a sign.
FACTS = {
    "rummy500": (3, 100, True),
    "three_thirteen": (2, 50, False),
    "indian": (2, 50, True),
    "kalooki51": (3, 50, False),
    "european": (3, 50, False),
    "kalooki": (5, 100, False),
    "canasta": (2, 1000, True),
}
TABLE_RULES = {
    "rummy500": rummy500,
    "kalooki51": kalooki51,
    "european": kalooki51,
    "kalooki": jamaican,
}
FOR_THE_NEXT_SEAT = ("feeds_surely", "wanted_near", "refused_near")
MAX_CARDS_ARRANGED = 9
ANY = nan
"""This stands for a number that the oracle leaves open."""


class Result(NamedTuple):
    reason: str
    turns: int
    ended_by: int
    points: list
    shown: list
    is_void: bool


def marks(*groups):
    return [float(card in group) for group in groups for card in CARDS]


def melds_of(view):
    """Three thirteen's melds are shown, but stay in their owner's hand."""
    is_tabled = view.setup.game not in ("three_thirteen", "indian")
    return view.melds if is_tabled else []


def tabled(view):
    return Counter(card for meld in melds_of(view) for card in meld.cards)


def side_melds(view, seat):
    """Return a canasta side's melds, by rank."""
    ours = [meld for meld in view.melds if (meld.owner - seat) % 2 == 0]
    return {meld.stands_for[0]: canasta.letters(meld.cards) for meld in ours}


def is_frozen_for(view, seat):
    has_freezer = set(canasta.letters(view.discard_pile)) & set("2*R")
    return bool(view.setup.rules.pile_always_frozen or has_freezer or not side_melds(view, seat))


def value(name, view, card):
    rules = view.setup.rules
    match name:
        case "three_thirteen":
            return three_thirteen.value(card, view.wild_rank, rules)
        case "indian":
            return indian.value(card, view.wild_rank)
        case "canasta":
            return canasta.VALUES.get(canasta.letters([card]), 0)
    return TABLE_RULES[name].hand_value([card], *[rules] * (name != "kalooki"))


class Memory:
    """A memory holds what everyone at the table has seen of a match."""

    def __init__(self, name, game):
        self.name, self.game, self.rules, self.history = name, game, game.setup.rules, []
        self.seats = range(game.setup.players)
        self._deal(game.view())

    def _deal(self, view):
        self.known = [Counter() for _ in self.seats]
        self.discarded, self.passed, self.refused = ([set() for _ in self.seats] for _ in range(3))
        self.discard_turns, self.has_drawn, self.has_melded = {}, set(), set()
        self.turns = self.rebuilds = 0
        self.pile, self.totals = view.discard_pile, view.totals
        self._start_turn(view.dealer)

    def _start_turn(self, previous):
        self.previous, self.upcard = previous, self.pile[-1]
        self.taken = self.owed = self.pending = self.caller = self.building = None
        self.first_fit = self.jokers_owed = self.cards_due = self.naturals_due = 0
        self.pile_waits = False

    @property
    def mover(self):
        """Return whose turn it is in Jamaican kalooki, where other seats are asked first."""
        return (self.previous + 1) % len(self.seats)

    def step(self, action):
        game, before = self.game, self.game.view()
        seat, words = before.seat, before.action_name(action).split()
        hands = [game.hand(each) for each in self.seats]
        game.step(action)
        after = game.view()
        is_last = after.hands_played > before.hands_played
        if is_last:
            result = self._result(before, after, words, hands)
            self.history.append(result)
            if not game.is_over:
                return self._deal(after)
        if words[0] in ("discard", "declare", "out"):
            self._discard(seat, words[1], is_last)
        elif words[0] in ("meld", "layoff", "swap", "release"):
            self._table(before, after, words)
        elif words[0] in ("pass", "drop"):
            self.passed[seat] |= {self.upcard} if words[0] == "pass" else set()
            self.turns += words[0] == "drop"
        elif words[0] != "stop":
            self._draw(before, after, words)
        if len(after.discard_pile) < len(self.pile):
            self._lose_pile(seat)
        if self.pile_waits:
            self.pile_waits = bool(self.cards_due or self.short_of_minimum(after))
        assert self.pile == after.discard_pile
        shown = self._shown(after) if is_last else []
        for each in {*shown, getattr(after, "first_out", None)} - {None}:
            self.known[each] = Counter(game.hand(each))
        self.turns = result.turns if is_last else self.turns
        return None

    def _discard(self, seat, card, is_last):
        self.known[seat] -= Counter([card])
        self.pile.append(card)
        self.turns += 1
        self.discarded[seat].add(card)
        self.discard_turns[card] = self.turns
        self._start_turn(self.previous if is_last else seat)

    def _draw(self, before, after, words):
        seat = self.mover if self.name == "kalooki" else before.seat
        if words == ["call"]:
            self.caller = before.seat
            if after.phase == "answer":
                return
        is_void = after.is_over and after.end_reason == "void"
        if words in (["call"], ["allow"]):
            self.passed[seat].add(self.upcard)
            self.known[self.caller][self.pile.pop()] += 1
        elif is_void:
            return
        elif words == ["draw", "stock"]:
            self.passed[seat].add(self.upcard)
        elif self.name == "canasta":
            self._take_for_canasta(before)
        else:
            if words == ["refuse"]:
                self.refused[self.caller].add(self.upcard)
            self._take(before, seat, words)
        self.has_drawn.add(seat)
        self.upcard, self.caller = None, self.caller if is_void else None

    def _take(self, before, seat, words):
        rules, cards = self.rules, [self.pile.pop()]
        if words[1:] not in ([], ["discard"]):
            while cards.count(words[1]) < int("".join(words[2:]) or 1):
                cards.append(self.pile.pop())
        self.known[seat].update(cards)
        is_deep = is_owed = needs_new_meld = False
        if self.name == "rummy500":
            is_deep = len(cards) > 1 or rules.top_discard_must_meld
            is_owed = is_deep or not before.stock_size
            needs_new_meld = is_deep and rules.deep_card_use == "new_meld_only"
        elif self.name in ("kalooki51", "european"):
            needs_new_meld = rules.discard_draw == "to_open" and not before.opened[seat]
            is_owed = needs_new_meld or rules.discard_draw == "must_use"
        self.taken = None if is_deep else cards[0]
        self.owed = cards[-1] if is_owed else None
        self.first_fit = len(before.melds) if needs_new_meld else 0

    def _take_for_canasta(self, before):
        rank, is_frozen = self.pile.pop()[0], is_frozen_for(before, before.seat)
        size = len(side_melds(before, before.seat).get(rank, ""))
        if is_frozen or not size or (size >= 7 and not self.rules.take_onto_canasta):
            self.building, self.cards_due = rank, 2
            self.naturals_due = 2 if is_frozen or not self.rules.take_with_wild else 1
        self.has_melded.add(before.seat)
        self.pile_waits = True

    def short_of_minimum(self, view):
        laid = canasta.value("".join(side_melds(view, view.to_move).values()))
        return max(canasta.minimum(self.totals[view.to_move]) - laid, 0)

    def _lose_pile(self, seat):
        if self.name == "canasta":
            self.known[seat].update(card for card in self.pile if card not in ("3d", "3h"))
            self.pile = []
        else:
            self.pile, self.rebuilds = self.pile[-1:], self.rebuilds + 1

    def _table(self, before, after, words):
        seat = before.seat
        if after.phase == "choice":
            self.pending = words[1]
            self.known[seat] |= Counter([self.pending])
            return
        laid, freed = tabled(after) - tabled(before), tabled(before) - tabled(after)
        self.known[seat] = self.known[seat] - laid + freed
        self.has_melded.add(seat)
        self.pending = None
        if self.name == "canasta":
            self.cards_due = max(self.cards_due - 1, 0)
            self.naturals_due = max(self.naturals_due - (words[0] == "meld"), 0)
            if len(after.melds) > len(before.melds):
                self.building, self.cards_due = words[1][0], 2
                self.naturals_due = 2 if self.building == "3" else 1
            return
        counts = (
            words[0] != "swap" and after.table[self.first_fit :] != before.table[self.first_fit :]
        )
        if counts and laid[self.owed]:
            laid[self.owed] -= 1
            self.owed = None
        self.jokers_owed = max(self.jokers_owed - laid[JOKER], 0)
        self.jokers_owed += words[0] == "release" and self.rules.released_joker == "use_now"

    def voids(self):
        recent = [result.is_void for result in self.history[::-1]]
        return [*recent, False].index(False)

    def _shown(self, after):
        """Return the seats that showed their cards in the last hand."""
        if self.name == "indian":
            stayed = [seat for seat in self.seats if not after.dropped[seat]]
            return stayed if after.end_reason == "declare" else []
        return [] if self.history[-1].is_void else self.seats

    def _result(self, before, after, words, hands):
        name, seat, reason = self.name, before.seat, after.end_reason
        if words[0] in ("discard", "declare", "out"):
            hands[seat].remove(words[1])
        elif words[0] in ("meld", "layoff"):
            hands[seat] = []
        has_voids = name in ("kalooki51", "european", "kalooki")
        is_void = has_voids and reason in ("void", "max_turns") and self.voids() < 2
        shown = [sum(value(name, before, card) for card in hand) * (not is_void) for hand in hands]
        if name == "three_thirteen":
            shown = after.points
        elif name == "indian":
            stayed = {s for s in self.seats if hands[s] and not before.dropped[s]}
            losers = stayed - {seat} if reason == "declare" else ()
            shown = [
                indian.count(hands[s], before.wild_rank, self.rules) if s in losers else 0
                for s in self.seats
            ]
        turns = self.turns + (before.phase in ("play", "choice") or words == ["drop"])
        ended_by = self.mover if name == "kalooki" else seat
        return Result(reason, turns, ended_by, after.points, shown, is_void)


class Blocks:
    """This computes one seat's observation."""

    def __init__(self, memory, view):
        name, rules = memory.name, memory.rules
        self.name, self.rules, self.memory, self.view = name, rules, memory, view
        self.seats, self.mine = seats_from(view.seat, rules.players), view.hand
        if name == "canasta":
            self.pack = Counter(tm.shoe(2, 4))
        elif name in TABLE_RULES:
            self.pack = Counter(TABLE_RULES[name].shoe(rules))
        else:
            self.pack = Counter(tm.shoe(rules.num_decks, rules.num_decks * rules.jokers_per_deck))
        placed = Counter(self.mine + memory.pile) + tabled(view)
        placed.update([view.set_aside] if name == "indian" else [])
        self.unseen = self.pack - sum((memory.known[s] for s in self.seats[1:]), placed)
        self.wilds = {c for c in CARDS if c == JOKER or c[0] == getattr(view, "wild_rank", None)}

    def per_seat(self, describe):
        return [describe(seat) for seat in self.seats]

    def score(self, points):
        _, half, is_signed = FACTS[self.name]
        return 0.5 + 0.5 * points / (abs(points) + half) if is_signed else squash(points, half)

    def to_target(self):
        target, totals = self.rules.target_score, self.view.totals
        return self.per_seat(lambda s: min(max(totals[s] / target, 0), 1) if target else 0)

    def worth(self, cards):
        return sum(value(self.name, self.view, card) for card in cards)

    def numbers(self):
        view, memory, seats = self.view, self.memory, self.seats
        return self.match() | {
            "phase": one_hot(view.phase, PHASES[: FACTS[self.name][0]]),
            "to_move": one_hot(view.to_move, seats),
            "dealer": one_hot(view.dealer, seats),
            "hand_sizes": self.per_seat(lambda s: squash(view.hand_sizes[s], 8)),
            "stock_size": [view.stock_size / self.pack.total()],
            "pile_size": [squash(len(memory.pile), 8)],
            "rebuilds": [squash(memory.rebuilds, 1)],
            "turn": [squash(memory.turns, 20)],
            "turn_limit": [min(memory.turns / self.rules.max_turns, 1)],
            "eliminated": self.per_seat(view.eliminated.__getitem__),
        }

    def match(self):
        history, seats, reasons = self.memory.history, self.seats, self.view.setup.end_reasons[1:]
        ended = [[result for result in history if result.ended_by == s] for s in seats]
        typical = FACTS[self.name][1]

        def past(width, describe):
            values = [x for result in history[::-1] for x in describe(result)]
            return (values + [0] * width * REMEMBERED_HANDS)[: width * REMEMBERED_HANDS]

        return {
            # All of these are blank until a hand has been played.
            "totals": [self.score(self.view.totals[s]) if history else 0 for s in seats],
            "hands_played": [squash(len(history), 4)],
            "endings": [
                squash(sum(r.reason == why for r in own), 4) for own in ended for why in reasons
            ],
            "ending_turns": [squash(fmean([r.turns for r in own] or [0]), 20) for own in ended],
            "past_reason": past(len(reasons), lambda r: one_hot(r.reason, reasons)),
            "past_turns": past(1, lambda r: [squash(r.turns, 20)]),
            "past_ended_by": past(len(seats), lambda r: one_hot(r.ended_by, seats)),
            "past_points": past(len(seats), lambda r: [self.score(r.points[s]) for s in seats]),
            "past_deadwood": past(
                len(seats), lambda r: [squash(r.shown[s], typical) for s in seats]
            ),
        }


class CardBlocks(Blocks):
    """In these games a plane has a number for each card."""

    def counted(self, *groups):
        return [counts[c] / (self.pack[c] or 1) for counts in map(Counter, groups) for c in CARDS]

    def planes(self):
        memory = self.memory
        ages = {card: memory.turns - turn for card, turn in memory.discard_turns.items()}
        shared = {
            "hand": self.counted(self.mine),
            "upcard": marks([memory.upcard]),
            "pile": self.counted(memory.pile),
            "unseen": self.counted(self.unseen),
            "taken": marks([memory.taken]),
            "recency": [6 / (6 + ages[card]) if card in ages else 0 for card in CARDS],
            "known": self.counted(*self.per_seat(memory.known.__getitem__)),
            "discarded": marks(*self.per_seat(memory.discarded.__getitem__)),
            "passed": marks(*self.per_seat(memory.passed.__getitem__)),
        }
        table = self.table_planes() if self.name in TABLE_RULES else {}
        own = getattr(self, self.name.replace("european", "kalooki51"))
        return shared | self.numbers() | table | own()

    def fits(self):
        sets, high, low = set(), set(), set()
        for meld in self.view.melds:
            meld = tm.Meld(meld.kind, tuple(meld.cards), tuple(meld.stands_for))
            first, last = meld.stands_for[0], meld.stands_for[-1]
            if meld.kind == "set":
                tries = [(sets, first + suit, "high") for suit in SUITS]
            else:
                tries = [(high, tm.shifted(last, 1), "high")]
                if self.name != "kalooki" or self.rules.tack_both_ends or last[0] == "A":
                    tries.append((low, tm.shifted(first, -1), "low"))
            for found, card, end in tries:
                if TABLE_RULES[self.name].is_valid(tm.with_card(meld, card, end), self.rules):
                    found.add(card)
        return sets, high, low

    def stood_for(self, meld):
        if meld.kind == "run":
            return {it for it, c in zip(meld.stands_for, meld.cards, strict=True) if c == JOKER}
        suits = {meld.stands_for[0] + suit for suit in SUITS if JOKER in meld.cards}
        return suits if self.name == "kalooki" else suits - set(meld.cards)

    def places(self):
        """The choices are read from their text moves, such as "layoff Jk 2 low"."""
        view, facts = self.view, []
        choices = [at for at, action in enumerate(view.setup.actions) if action.kind == "choose"]
        for action in choices:
            verb, *words = view.action_name(action).split()
            if verb == "choose":
                facts += [0] * 4
                continue
            end = words.pop() if words[-1] in ("high", "low") else None
            meld = view.melds[int(words[-1])]
            is_swap = verb != "layoff" or (meld.kind == "run" and not end)
            lowest = RANKS.index(meld.stands_for[0][0])
            facts += [end == "low", is_swap, lowest / 13, squash(len(meld.cards), 4)]
        return facts

    def own_melds(self, seat):
        return [meld for meld in self.view.melds if meld.owner == seat]

    def is_opening(self, seat):
        return bool(self.own_melds(seat)) and not self.view.opened[seat]

    def table_planes(self):
        view, memory = self.view, self.memory
        return {
            "tabled": self.counted(tabled(view)),
            "fits": marks(*self.fits()),
            "stood_for": marks(set().union(*map(self.stood_for, view.melds))),
            "owed": marks([memory.pending or memory.owed]),
            "opened": self.per_seat(
                lambda s: ANY if self.is_opening(s) else any(self.own_melds(s))
            ),
            "is_bound": [bool(memory.owed or memory.jokers_owed) or self.is_opening(view.to_move)],
            "jokers_owed": [squash(memory.jokers_owed, 1)],
            "places": self.places() if memory.pending else [0] * 72,
        }

    def rummy500(self):
        pile = self.memory.pile[::-1]
        return {
            "depth": [4 / (4 + pile.index(card)) if card in pile else 0 for card in CARDS],
            "points_tabled": self.per_seat(lambda s: squash(self.view.tabled[s], 100)),
            "to_target": self.to_target(),
        }

    def three_thirteen(self):
        return {
            "wild_cards": marks(self.wilds),
            "round": [self.view.round / 11],
            "first_out": one_hot(self.view.first_out, self.seats),
        }

    def indian(self):
        done = len(self.memory.history) / self.rules.num_deals
        return {
            "wild_cards": marks(self.wilds),
            "has_left": self.per_seat(self.view.dropped.__getitem__),
            "has_drawn": self.per_seat(self.memory.has_drawn.__contains__),
            "deals_done": [done if self.rules.match_format == "deals" else 0],
        }

    def deals(self, count):
        scored = sum(not result.is_void for result in self.memory.history)
        return {"voids": [self.memory.voids() / 2], "deals_done": [scored / count if count else 0]}

    def kalooki51(self):
        view, rules = self.view, self.rules
        laid = sum(map(kalooki51.meld_value, self.own_melds(view.to_move)))
        due = 0 if view.opened[view.to_move] else max(rules.opening_points - laid, 0)
        limit = rules.elimination_score + 1
        return self.deals(rules.num_deals) | {
            "points_due": [ANY if due and view.phase == "draw" else squash(due, 20)],
            "to_limit": self.per_seat(lambda s: min(view.totals[s] / limit, 1)),
        }

    def kalooki(self):
        view, memory, rules = self.view, self.memory, self.rules
        contract = Counter(jamaican.contract(view.deal))
        due = contract - Counter(meld.kind for meld in self.own_melds(memory.mover))
        is_open = due and view.phase != "play"
        return self.deals(len(str(rules.deals).split(","))) | {
            "refused_calls": marks(set().union(*(memory.refused[s] for s in self.seats[1:]))),
            "contract": [contract["set"] / 4, contract["run"] / 4],
            "contract_due": [ANY if is_open else due[kind] / 4 for kind in ("set", "run")],
            "calls_left": self.per_seat(lambda s: squash(rules.max_calls - view.calls[s], 2)),
            "mover": one_hot(memory.mover, self.seats),
            "caller": one_hot(memory.caller, self.seats),
        }

    def runs_with(self, card, size):
        line = {"low": RANKS, **tm.RUN_LINES}[getattr(self.rules, "ace_mode", "high_low")]
        spans = {line[start : start + size] for start in range(len(line) - size + 1)}
        return [[rank + card[1] for rank in span] for span in spans if card[0] in span]

    def apart(self, card, distance):
        ends = [(run[0], run[-1]) for run in self.runs_with(card, distance + 1)]
        return {other for pair in ends if card in pair for other in pair} - {card}

    def is_set(self, cards):
        return len(set(cards)) == 3 or self.name in ("three_thirteen", "kalooki")

    def each(self, *functions, wild=False):
        cards = set(self.cards) - (set() if wild else self.wilds)
        return [f(card) if card in cards else 0 for f in functions for card in CARDS]

    def naturals(self, cards):
        return [card for card in Counter(cards).elements() if card not in self.wilds]

    def near(self, cards, half=1, itself=0):
        cards = self.naturals(cards)
        return self.each(
            lambda card: squash(sum(c[0] == card[0] for c in cards) - itself, half),
            lambda card: squash(sum(map(cards.count, self.apart(card, 1))), half),
            lambda card: squash(sum(map(cards.count, self.apart(card, 2))), half),
        )

    def run_outs(self, card, partners, unseen):
        others = [set(run) - {card} for run in self.runs_with(card, 3)]
        outs = {out for pair in others for out in pair if pair - {out} <= partners}
        return squash(sum(map(unseen.count, outs)), 4)

    def set_outs(self, card, loose, unseen):
        rest = tm.minus(self.cards, [card])
        partners = [c for c in rest if c in loose and c[0] == card[0]]
        outs = [c for c in unseen if c[0] == card[0]]
        count = sum(any(self.is_set([card, c, out]) for c in partners) for out in outs)
        is_simple = card in loose or (card not in rest and len(set(partners)) < 2)
        return squash(count, 4) if is_simple else ANY

    def melds_with(self, card, cards):
        pairs = combinations([c for c in cards if c[0] == card[0]], 2)
        has_run = any(set(run) <= {card, *cards} for run in self.runs_with(card, 3))
        return has_run or any(self.is_set([card, *pair]) for pair in pairs)

    def features(self, blocks):
        """Which of several best arrangements is meant, and estimated costs, come from `blocks`."""
        memory, view, upcard = self.memory, self.view, self.memory.upcard
        self.cards = self.mine + [upcard] * bool(upcard)
        later = [s for s in self.seats[1:] if not view.eliminated[s]] or [view.seat]
        known, unseen = self.naturals(memory.known[later[0]]), self.naturals(self.unseen)
        refused = (memory.discarded[later[0]] | memory.passed[later[0]]) - set(known)
        loose = {card for card, mark in zip(CARDS, blocks["melded"][106:], strict=True) if mark}
        plain, in_melds = loose - self.wilds, blocks["melded"][:53] + blocks["melded"][53:106]

        def is_loose(card):
            if card in self.wilds or (in_melds[CARDS.index(card)] and self.cards.count(card) > 1):
                return ANY
            # Jamaican has a fourth case: a card that is not loose as it can be laid off.
            may_lay_off = self.name == "kalooki" and view.opened[view.seat]
            return ANY if may_lay_off else not in_melds[CARDS.index(card)]

        found = {
            "value": self.each(lambda card: squash(self.worth([card]), 10), wild=True),
            "wild": marks(self.wilds & set(self.cards)),
            "melded": self.each(lambda card: ANY, lambda card: ANY, is_loose, wild=True),
            "held_near": self.near(self.cards, itself=1),
            "unseen_near": self.near(unseen, self.pack["Ac"]),
            "wanted_near": self.near(known),
            "refused_near": self.near(refused),
            "outs": self.each(
                lambda card: self.set_outs(card, plain, unseen),
                lambda card: self.run_outs(card, plain, unseen),
            ),
            "feeds_surely": self.each(
                lambda card: ANY if card in self.wilds else self.melds_with(card, known), wild=True
            ),
            "upcard_melds": [bool(upcard) and upcard not in loose],
            "loose_count": [squash(len(loose), 4)],
            "wilds_held": [squash(sum(card in self.wilds for card in self.mine), 1)],
        }
        # These cases are left to hand-made positions.
        if (self.wilds - {JOKER}) & set(self.cards):
            del found["loose_count"], found["upcard_melds"]
        if (self.wilds - {JOKER}) & refused:
            del found["refused_near"]
        if self.name == "indian" and view.dropped[later[0]]:
            found = {k: v for k, v in found.items() if k not in FOR_THE_NEXT_SEAT}
        if self.name in TABLE_RULES:
            _, high, low = self.fits()
            found["near_table"] = self.each(lambda card: bool(self.apart(card, 1) & (high | low)))
            found["hand_value"] = [squash(self.worth(self.mine), FACTS[self.name][1])]
        own = {"rummy500": self.digs, "indian": self.pure_runs, "kalooki": self.fours}
        return found | self.costs(blocks) | own.get(self.name, dict)()

    def costs(self, blocks):
        def unsquashed(number):
            return round(20 * number / (1 - number))

        if self.name == "three_thirteen" and len(self.cards) <= MAX_CARDS_ARRANGED:
            view, upcard = self.view, self.memory.upcard
            shown = view.melds if view.first_out != view.seat else ()
            arrange = three_thirteen._arranger(self.cards, view.wild_rank, self.rules, shown)
            left = {card: min(arrange(card).values())[0] for card in set(self.cards)}
            now = left[upcard] if upcard else min(arrange().values())[0]
        else:
            left = {c: unsquashed(blocks["cost_left"][CARDS.index(c)]) for c in self.cards}
            now = left.get(self.memory.upcard, unsquashed(blocks["cost"][0]))
        best = min(left.values(), default=0)
        return {
            "cost": [squash(now, 20)],
            "cost_left": self.each(lambda card: squash(left[card], 20), wild=True),
            "regret": self.each(lambda card: squash(left[card] - best, 8), wild=True),
            "finishes": self.each(lambda card: left[card] == 0, wild=True),
            "best_cost": [squash(best, 20)],
            "upcard_saves": [squash(now - best, 8) if self.memory.upcard else 0],
        }

    def digs(self):
        if self.view.is_over:
            return {}
        view, pile, depths = self.view, self.memory.pile[::-1], []
        for verb, card, *copy in (f"{view.action_name(a)} 1".split() for a in view.legal_actions()):
            if verb == "draw" and card != "stock":
                copies = [at for at, other in enumerate(pile) if card in (other, "discard")]
                depths.append(copies[int(copy[0]) - 1])
        return {"diggable": marks({pile[depth] for depth in sorted(depths)[:8]})}

    def pure_runs(self):
        """Here a card of the wild rank stands as itself."""

        def in_pure(cards):
            cards = set(cards) - {JOKER}
            return {c for c in cards if any(set(run) <= cards for run in self.runs_with(c, 3))}

        cards, unseen = set(self.cards) - {JOKER}, list(self.unseen.elements())
        return {
            "in_pure": marks(in_pure(cards)),
            "pure_outs": [self.run_outs(c, cards, unseen) if c in cards else 0 for c in CARDS],
            "has_pure": [bool(in_pure(self.mine))],
        }

    def fours(self):
        def fullest(card):
            gaps = [set(run) - set(self.cards) for run in self.runs_with(card, 4)]
            return [gap for gap in gaps if len(gap) == min(map(len, gaps))]

        def outs(card):
            return sum(self.unseen[out] for out in set().union(*fullest(card)))

        return {
            "best_four": self.each(lambda card: 1 - len(fullest(card)[0]) / 4),
            "four_outs": self.each(lambda card: squash(outs(card), 4)),
        }


def by_kind(*functions):
    return [f(kind) for f in functions for kind in KINDS]


class CanastaBlocks(Blocks):
    def __init__(self, memory, view):
        super().__init__(memory, view)
        self.sides = [side_melds(view, seat) for seat in self.seats[:2]]
        self.held = canasta.letters(self.mine)

    def counted(self, *groups):
        kinds = [canasta.letters(Counter(cards).elements()) for cards in groups]
        return [squash(cards.count(kind), 2) for cards in kinds for kind in KINDS]

    def marks(self, *groups):
        return [kind in cards for cards in map(canasta.letters, groups) for kind in KINDS]

    def per_meld(self, *functions):
        return [f(side.get(kind, "")) for side in self.sides for f in functions for kind in KINDS]

    def planes(self):
        view, memory = self.view, self.memory
        threes = [sum(view.red_threes[seat % 2 :: 2]) for seat in self.seats[:2]]
        sides = list(zip(self.seats, self.sides, threes, strict=False))
        due, must_go_out = memory.short_of_minimum(view), "3" in side_melds(view, view.to_move)
        unseen = Counter({c: n for c, n in self.unseen.items() if c not in ("3d", "3h")})
        unseen["3h"] = self.unseen["3d"] + self.unseen["3h"] - sum(threes)
        return self.numbers() | {
            "hand": self.counted(self.mine),
            "upcard": self.marks([memory.upcard] if memory.upcard else []),
            "pile": self.counted(memory.pile),
            "unseen": self.counted(unseen),
            "known": self.counted(*self.per_seat(memory.known.__getitem__)),
            "discarded": self.marks(*self.per_seat(memory.discarded.__getitem__)),
            "passed": self.marks(*self.per_seat(memory.passed.__getitem__)),
            "meld_size": self.per_meld(lambda meld: min(len(meld) / 7, 1)),
            "meld_wilds": self.per_meld(lambda meld: min(canasta.wilds_in(meld) / 3, 1)),
            "building": one_hot(memory.building if memory.cards_due else None, KINDS),
            "is_frozen": [bool(set(canasta.letters(memory.pile)) & set("2*R"))],
            "red_threes": [count / 4 for count in threes],
            "table_points": [self.score(canasta.score(m.values(), n, "")) for _, m, n in sides],
            "minimum": [
                0 if melds else squash(canasta.minimum(view.totals[seat]), 100)
                for seat, melds, _ in sides
            ],
            "has_melded": self.per_seat(memory.has_melded.__contains__),
            "points_due": [ANY if due and view.phase == "draw" else squash(due, 100)],
            "duties": [
                memory.cards_due / 2,
                memory.naturals_due / 2,
                memory.pile_waits,
                must_go_out,
            ],
            "to_target": self.to_target(),
        }

    def in_reach(self, rank, most_wilds):
        cards = self.sides[0].get(rank, "") + rank * self.held.count(rank)
        spare = canasta.wilds_in(self.held)
        melds = [cards + "2" * count for count in range(spare + 1) if rank in canasta.NATURALS]
        return any(
            len(meld) >= 7 and canasta.wilds_in(meld) <= most_wilds
            for meld in melds
            if canasta.is_meld(meld, self.rules)
        )

    def feeds_surely(self, rank):
        known = canasta.letters(self.memory.known[self.seats[1]].elements())
        if rank not in canasta.NATURALS or known.count(rank) >= 2:
            return rank in canasta.NATURALS
        if is_frozen_for(self.view, self.seats[1]):
            return False
        size = len(self.sides[1].get(rank, ""))
        if size and (size < 7 or self.rules.take_onto_canasta):
            return True
        return ANY if size or (rank in known and canasta.wilds_in(known)) else False

    def can_go_out(self):
        """Leave the answer open in the midst of a meld, and where brute force would be slow."""
        rules, melds = self.rules, list(self.sides[0].values())
        if self.memory.cards_due or len(self.held) > MAX_CARDS_ARRANGED or not self.held:
            return ANY
        return any(
            rules.must_discard_last <= len(hand) <= 1
            and len(canasta.canastas(table)) >= rules.canastas_to_go_out
            for hand, table in canasta.meldings(self.held, melds, rules)
        )

    def features(self, blocks):
        held, ours = self.held, self.sides[0]
        return {
            "in_question": by_kind(lambda kind: kind in held or kind in ours),
            "value": by_kind(lambda kind: canasta.VALUES.get(kind, 0) / 50),
            "wild": by_kind(canasta.WILDS.__contains__),
            "natural": by_kind(canasta.NATURALS.__contains__),
            "held": [min(held.count(kind), 3) == count for count in (1, 2, 3) for kind in KINDS],
            "on_table": self.per_meld(bool, lambda meld: len(meld) >= 7),
            "one_short": by_kind(lambda kind: len(ours.get(kind, "")) == 6),
            "in_reach": [self.in_reach(kind, wilds) for wilds in (0, 12) for kind in KINDS],
            "feeds_surely": by_kind(self.feeds_surely),
            "canastas": [squash(len(canasta.canastas(side.values())), 1) for side in self.sides],
            "frozen_for": [is_frozen_for(self.view, seat) for seat in self.seats[:2]],
            "wilds_held": [squash(canasta.wilds_in(held), 2)],
            "hand_value": [squash(self.worth(self.mine), 100)],
            "pile_value": [squash(self.worth(self.memory.pile), 100)],
            "can_go_out": [self.can_go_out()],
        }


def blocks_for(memory, view):
    return (CanastaBlocks if memory.name == "canasta" else CardBlocks)(memory, view)
