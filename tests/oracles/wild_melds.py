"""Find the melds in a hand with wild cards and duplicates by brute force."""

from collections import defaultdict
from functools import cache, lru_cache
from itertools import combinations

from tests.oracles.cards import DECK, RANKS, RUN_LINES, SUITS

JOKER = "Jk"
# In a generated hand. Each further one triples the time that brute force takes.
MAX_WILDS = 5


def pack(num_decks, jokers_per_deck):
    return (DECK + [JOKER] * jokers_per_deck) * num_decks


def without(cards, removed):
    rest = list(cards)
    for card in removed:
        rest.remove(card)
    return rest


def is_wild(card, wild_rank):
    return card == JOKER or card[0] == wild_rank


@cache
def runs(size, ace_mode):
    """Return every run of a size, low to high."""
    line = RUN_LINES[ace_mode]
    starts = range(len(line) - size + 1) if 3 <= size <= 13 else ()
    return [tuple(rank + suit for rank in line[i : i + size]) for suit in SUITS for i in starts]


def stand_ins(cards, places, wild_rank):
    """Return the fewest cards that stand for others if `cards` fill `places`. None if they
    cannot."""
    rest = list(cards)
    for place in places:
        if place in rest:
            rest.remove(place)
    return len(rest) if all(is_wild(card, wild_rank) for card in rest) else None


@lru_cache(10_000)
def runs_through(cards, size, ace_mode):
    return [run for run in runs(size, ace_mode) if len(set(cards).intersection(run)) == len(cards)]


def run_readings(cards, wild_rank, ace_mode):
    """Return the number of stand-ins in each run that the cards can be."""
    plain = tuple(card for card in cards if not is_wild(card, wild_rank))
    places = runs_through(plain, len(cards), ace_mode)
    return {stand_ins(cards, run, wild_rank) for run in places} - {None}


def _subsets(items):
    return [chosen for size in range(len(items) + 1) for chosen in combinations(items, size)]


def _groups(cards, wild_rank):
    """Return each choice of cards whose plain ones share a rank or a suit, by a bit for each
    card."""
    wilds = [i for i, card in enumerate(cards) if is_wild(card, wild_rank)]
    plain = [i for i in range(len(cards)) if i not in wilds]
    families = [[i for i in plain if mark in cards[i]] for mark in RANKS + SUITS]
    cores = {core for family in families for core in _subsets(family)}
    choices = [core + extra for extra in _subsets(wilds) for core in cores if core + extra]
    return {sum(1 << i for i in choice): tuple(cards[i] for i in choice) for choice in choices}


def arranger(cards, wild_rank, grade, value, lay_offs=()):
    """Return a function that tries every arrangement of the cards, or of all but one discard.

    It gives {the grades of the two best melds: the least (value, number) of cards left over}.
    `grade(cards)` is 0 for no meld. Each of `lay_offs` tells which cards one meld on the table
    accepts together.
    """
    cards = sorted(cards, key=lambda card: (is_wild(card, wild_rank), card[::-1]))
    groups, laid, starting = _groups(cards, wild_rank), {0}, defaultdict(dict)
    for accepts in lay_offs:
        choices = [bits for bits, group in groups.items() if accepts(group)]
        laid |= {used | bits for used in laid for bits in choices if not used & bits}
    for bits, group in groups.items():
        if new := grade(group):
            starting[bits & -bits].setdefault(new, []).append(bits)

    @cache
    def best(rest):
        """The first card is either left over or in one of its melds."""
        if not rest:
            return {(): (0, 0)}
        first = rest & -rest
        cost = value(cards[first.bit_length() - 1])
        ways = {(grades, (v + cost, n + 1)) for grades, (v, n) in best(rest - first).items()}
        for new, melds in starting[first].items():
            after = set().union(*(best(rest - m).items() for m in melds if m & rest == m))
            ways |= {(_best_two(grades, new), left) for grades, left in after}
        return _least(ways)

    def arrange(discard=None):
        kept = 2 ** len(cards) - 1 - (1 << cards.index(discard) if discard else 0)
        return _least(w for bits in laid if bits & kept == bits for w in best(kept - bits).items())

    return arrange


@cache
def _best_two(grades, new):
    return tuple(sorted((*grades, new), reverse=True)[:2])


def _least(ways):
    return dict(sorted(ways, reverse=True))


def crowded_hand(rng, unused, size, wild_rank, near=()):
    """Move cards from `unused` into a hand rich in wilds, twins and melds that overlap.

    Its melds also overlap the cards `near`.
    """
    hand = []

    def take(card):
        has_room = sum(is_wild(held, wild_rank) for held in [*hand, card]) <= MAX_WILDS
        if card in unused and len(hand) < size and has_room:
            unused.remove(card)
            hand.append(card)

    wilds = [card for card in unused if is_wild(card, wild_rank)]
    for card in rng.sample(wilds, min(len(wilds), rng.choice([0, 1, 1, 2, 2, 3, 3, 4, 5]))):
        take(card)
    noise = rng.choice([0, 0.1, 0.3])
    while len(hand) < size:
        anchor = rng.choice([*hand, *near] if hand and rng.random() < 0.6 else unused)
        anchor = rng.choice(DECK) if anchor == JOKER else anchor
        if rng.random() < 0.35:
            group = rng.sample([anchor[0] + suit for suit in SUITS * 2], rng.randint(2, 4))
        else:
            through = runs_through((anchor,), rng.randint(3, 5), "high_low")
            group = [card for card in rng.choice(through) if rng.random() > noise]
        for card in group:
            take(rng.choice(unused) if rng.random() < noise else card)
    rng.shuffle(hand)
    return hand
