"""The numbers and cards that a refusal quotes, held against the oracles' own counts."""

import re
from itertools import permutations

from tests.oracles import canasta, jamaican, kalooki51
from tests.oracles import table_melds as tm
from tests.oracles.cards import RANKS

_SUITS = str.maketrans("♣♦♥♠", "cdhs")
_CLAIMS = {}


class Gesture:
    """What the player tried, worked out from the view and the picked cards alone."""

    def __init__(self, view, picked, place, reason):
        self.view, self.picked, self.rules = view, list(picked), view.setup.rules
        self.is_canasta, self.reason = view.setup.game == "canasta", reason
        kind, _, number = place.partition(":")
        self.is_take = kind == "pile" and view.upcard is not None
        taken = [view.discard_pile[int(number or -1)]] if self.is_take else []
        self.cards = self.picked + taken
        self.onto = view.table[int(number)][1] if kind == "meld" and hasattr(view, "table") else []

    @property
    def naturals(self):
        return [card for card in self.cards if card != "Jk"]

    def ours(self):
        """Canasta: the side's melds, as letters."""
        table, seat = self.view.table, self.view.seat
        return [canasta.letters(cards) for owner, cards in table if owner % 2 == seat % 2]

    def canasta_melds(self):
        """As letters, each meld that the cards might have been meant to make."""
        added = canasta.letters(self.cards)
        ranks = set(added) - set(canasta.WILDS)
        if self.is_take and len(ranks) > 1:  # The wild cards may be shared out in any way.
            wilds, held = canasta.wilds_in(added), "".join(self.ours()) + added
            on_table = {canasta.rank_of(meld): canasta.wilds_in(meld) for meld in self.ours()}
            return [
                rank * held.count(rank) + "2" * (on_table.get(rank, 0) + count)
                for rank in ranks
                for count in range(wilds + 1)
            ]
        melds = [canasta.letters(self.onto)] if self.onto else self.ours()
        return [meld + added for meld in [m for m in melds if ranks <= set(m)] or [""]]

    def opening(self):
        """Kalooki: the mover's melds, which are all of this turn until it has opened."""
        melds = [meld for meld in self.view.melds if meld.owner == self.view.seat]
        return [tm.Meld(meld.kind, tuple(meld.cards), tuple(meld.stands_for)) for meld in melds]


def claim(pattern):
    return lambda check: _CLAIMS.setdefault(pattern, check)


def _kalooki_totals(tried):
    """What the opening would be worth, for each meld that the cards could make or join."""
    rules, begun, cards = tried.rules, tried.opening(), tried.cards
    so_far = sum(map(kalooki51.meld_value, begun))
    whole = [m for m in tm.melds_in(cards, kalooki51.is_valid, rules) if len(m.cards) == len(cards)]
    totals = {so_far + kalooki51.meld_value(meld) for meld in whole}
    for meld in begun:
        for order in set(permutations(cards)):
            grown = [meld]
            for card in order:
                ways = (tm.lay_offs(each, card, kalooki51.is_valid, rules) for each in grown)
                grown = [longer for way in ways for longer in way.values()]
            totals |= {so_far - kalooki51.meld_value(meld) + kalooki51.meld_value(m) for m in grown}
    return totals


@claim(r"(makes|melded) (\d+) of the (\d+) points")
def opening_points(tried, verb, made, needed):
    view, cards = tried.view, tried.cards if verb == "makes" else []
    if not tried.is_canasta:
        return int(needed) == tried.rules.opening_points and int(made) in _kalooki_totals(tried)
    if tried.is_take and view.upcard[0] not in canasta.letters(tried.picked):
        cards = [view.upcard, *(c for c in view.hand if c != "Jk" and c[0] == view.upcard[0])]
    worth = canasta.value("".join(tried.ours()) + canasta.letters(cards))
    return (int(made), int(needed)) == (worth, canasta.minimum(view.totals[view.seat]))


@claim(r"(?:open|opening) with (\d+) (?:more )?point")
def points_due(tried, due):
    if tried.is_canasta:
        return int(due) == canasta.minimum(tried.view.totals[tried.view.seat])
    made = sum(map(kalooki51.meld_value, tried.opening()))
    return int(due) == tried.rules.opening_points - made and "no way" not in tried.reason


@claim(r"(?:lay down|contract with) (?:(\d) sets? of three)?(?: and )?(?:(\d) runs? of four)?")
def contract(tried, sets, runs):
    kinds, laid = jamaican.contract(tried.view.deal), [meld.kind for meld in tried.opening()]
    return [int(sets or 0), int(runs or 0)] == [
        kinds.count(k) - laid.count(k) for k in ("set", "run")
    ]


@claim(r"natural \w+ from your hand.*you (hold|picked) (\d|none)")
def pair_held(tried, verb, count):
    cards = canasta.letters(tried.picked if verb == "picked" else tried.view.hand)
    return count == str(cards.count(tried.view.upcard[0]) or "none") and count in ("1", "none")


@claim(r"holds 3 wild cards at most.*, not (\d+)")
def wild_count(tried, count):
    return int(count) > 3 and int(count) in map(canasta.wilds_in, tried.canasta_melds())


@claim(r"more natural cards than wild ones, not (\d+) and (\d+)")
def wild_majority(tried, *counts):
    wilds = ((len(meld), canasta.wilds_in(meld)) for meld in tried.canasta_melds())
    return tuple(map(int, counts)) in [(size - count, count) for size, count in wilds]


@claim(r"oing out needs (\d) canastas?: your side has (?:only (\d)|no canasta)")
def canastas(tried, needed, count):
    now = len(canasta.canastas(tried.ours()))
    most = now + (len(canasta.canastas(tried.canasta_melds())) > 0 or tried.is_take)
    return (
        now <= int(count or 0) <= most
        and int(count or 0) < int(needed) == tried.rules.canastas_to_go_out
    )


@claim(r"needs 2 natural cards, not (\d)")
def naturals_in_set(tried, count):
    if tried.is_canasta and tried.is_take:
        return int(count) in (len(meld) - canasta.wilds_in(meld) for meld in tried.canasta_melds())
    wilds = ("Jk", "2c", "2d", "2h", "2s") if tried.is_canasta else ("Jk",)
    return int(count) == sum(card not in wilds for card in tried.cards) < 2


@claim(r"(?:needs (\d) cards or more|one card), not (\d+)")
def meld_size(tried, least, size):
    if tried.is_canasta and tried.is_take:
        return int(size) in map(len, tried.canasta_melds()) and int(size) < int(least)
    return int(size) == len(tried.cards) and (not least or int(size) < int(least))


@claim(r"holds (\d+) cards at most, not (\d+)")
def too_long(tried, most, size):
    return int(most) < int(size) == len(tried.cards)


@claim(r"have (\d+) ranks? and (\d) suits?")
def ranks_and_suits(tried, *counts):
    return list(map(int, counts)) == [len({card[at] for card in tried.naturals}) for at in (0, 1)]


@claim(r"and these are of (\d+)")
def rank_count(tried, count):
    return int(count) == len(set(canasta.letters(tried.cards)) - set(canasta.WILDS)) > 1


@claim(r"this one lacks ([^.]*?)(?:, with only (\d+) jokers?)?\.")
def gaps(tried, lacking, jokers):
    lacking = re.findall(r"\b[A2-9TJQK][cdhs]\b", lacking)
    ranks = {card[0] for card in [*lacking, *tried.naturals]}
    is_run = any(ranks == set((RANKS * 2)[low : low + len(ranks)]) for low in range(13))
    is_short = len(lacking) > int(jokers or 0) == tried.cards.count("Jk")
    return is_run and is_short and not set(lacking) & set(tried.cards)


@claim(r"run (\w\w) to (\w\w) takes (.+) next, not (\w\w)")
def next_cards(tried, low, high, fits, card):
    beside = {tm.shifted(low, -1), tm.shifted(high, 1), "no card"}
    fits = set(fits.split(" or "))
    is_to_blame = card[1] != low[1] or not fits & set(tried.cards)
    return card in tried.cards and fits <= beside and is_to_blame


@claim(r"cannot have another (\w\w)")
def twin(tried, card):
    there = [tried.onto] if tried.onto else [[], *(cards for _, cards in tried.view.table)]
    return any([*tried.cards, *cards].count(card) > 1 for cards in there)


@claim(r"set of four is closed")
def closed_set(tried):
    laid = re.search(r"After (.*), \w+ cannot", tried.reason)
    size = 4 - len(laid[1].split()) if laid else 4
    return size in map(len, [tried.onto] if tried.onto else (m for _, m in tried.view.table))


def check_claims(view, picked, place, reason):
    """Returns the names of the checks that the reason called for."""
    reason = re.sub(r"10(?=[cdhs])", "T", reason.translate(_SUITS)).replace("Joker", "Jk")
    tried, made = Gesture(view, picked, place, reason), []
    for pattern, check in _CLAIMS.items():
        if found := re.search(pattern, reason):
            assert check(tried, *found.groups()), (reason, picked, place, str(view))
            made.append(check.__name__)
    return made
