"""These functions set up melds on a table, and compare a turn's masks with an oracle."""

from collections import Counter

from rummy_env import Game, IllegalMove
from tests.oracles import table_melds as tm
from tests.oracles.cards import RANKS, SUITS
from tests.oracles.table_melds import JOKER, Meld, Outcome, Position
from tests.support.turns import ends_of_turn

_PLENTY = 12


def played(game, *moves):
    for move in moves:
        game.play(move)
    return game


def is_legal(game, *moves):
    """Return whether the last move is legal after the others, which must be."""
    trial = played(game.clone(), *moves[:-1])
    try:
        trial.play(moves[-1])
    except IllegalMove:
        return False
    return True


def holding(name, hand, *melds, own=(), others=("Kh",), **options):
    """Seat 0 is to draw. Seat 1 owns `melds`, which come before seat 0's `own`."""
    table = [(1, meld) for meld in melds] + [(0, meld) for meld in own]
    return Game.from_position(name, hands=[hand, *others], table=table, **options)


def just_drawn(name, hand, *melds, **options):
    """Do as `holding`, and let seat 0 draw the last card of `hand` from the stock."""
    *held, last = hand.split()
    return played(holding(name, held, *melds, stock=last, **options), "draw stock")


def table(game):
    return [" ".join(cards) for _, cards in game.view().table]


def melds_of(view):
    def cards(meld):
        return tuple(sorted(meld.cards) if meld.kind == "set" else meld.cards)

    return tuple(Meld(m.kind, cards(m), tuple(m.stands_for), m.owner) for m in view.melds)


def random_rules(choices, rng):
    share = rng.choice([0, 0.3, 0.3, 0.6])
    return {name: rng.choice(values) for name, values in choices.items() if rng.random() < share}


class Crowd:
    """A crowd deals from a few ranks and mostly two suits, so that melds overlap and cards fit."""

    def __init__(self, oracle, rules, rng, width=6):
        self.oracle, self.rules, self.rng = oracle, rules, rng
        self.left = rng.sample(shoe := oracle.shoe(rules), len(shoe))
        first = rng.choice([*range(13), 0, 8, 9, 10])
        self.ranks = (RANKS * 2)[first : first + width]
        self.suits = [*SUITS, *rng.sample(SUITS, 2) * 3]

    def take(self, cards):
        if has_all := all(self.left.count(card) >= cards.count(card) for card in cards):
            self.left = list(tm.minus(self.left, cards))
        return has_all

    def meld(self, owner=0, kinds=("set", "run"), shortest_run=3, wild=0.2, besides=()):
        """Return a valid meld of another rank or suit than those of `besides`, or None."""
        rng, used = self.rng, {meld.stands_for[0][-1] for meld in besides}
        for _ in range(40):
            kind, rank, extra = rng.choice(kinds), rng.choice(self.ranks), rng.random() < 0.2
            if kind == "set":
                cards = [rank + suit for suit in rng.sample(SUITS * 2, 3 + extra)]
            else:
                first = rank + rng.choice(self.suits)
                cards = [tm.shifted(first, step - 1) for step in range(shortest_run + extra)]
            cards = [JOKER if rng.random() < wild else card for card in cards]
            if set(cards) != {JOKER}:
                meld = tm.read_meld(" ".join([kind, *cards]), owner)
                is_new = meld.stands_for[0][-1] not in used
                if is_new and self.oracle.is_valid(meld, self.rules) and self.take(cards):
                    return meld
        return None

    def cards(self, count, near=(), wild=0.1):
        """Return cards that often fit one of the melds in `near`, at once or after another card."""
        rng, cards = self.rng, []
        while len(cards) < count:
            if rng.random() < wild:
                card = JOKER
            elif not near or rng.random() < 0.25:
                card = rng.choice(self.ranks) + rng.choice(self.suits)
            elif (meld := rng.choice(near)).kind == "set":
                card = meld.stands_for[0] + rng.choice(SUITS)
            else:
                run = meld.stands_for
                ends = [tm.shifted(run[-(step > 0)], step) for step in (-2, -1, -1, 1, 1, 2)]
                card = rng.choice(ends + list(tm.minus(run, meld.cards)) * 4)
            card = card if card in self.left or rng.random() < 0.95 else self.left[0]
            cards += [card] * self.take([card])
        return cards

    def position(self, hand, melds, pile, stock, seat):
        """The other seats get two cards each."""
        hands = [self.left[2 * s : 2 * s + 2] for s in range(self.rules.players)]
        hands[seat] = hand
        return Position(hands, tuple(melds), tuple(pile), tuple(stock), seat)


def game_at(name, position, options):
    return Game.from_position(
        name,
        hands=position.hands,
        discard=list(position.pile),
        stock=list(position.stock),
        table=[(meld.owner, meld.text) for meld in position.table],
        to_move=position.seat,
        **options,
    )


def _outcome(game, seat, tally):
    view = game.view(seat)
    return Outcome(
        tuple(sorted(view.hand)),
        tuple(sorted(melds_of(view))),
        tuple(view.discard_pile),
        view.end_reason,
        tuple(view.points) if view.is_over else None,
        tally and tuple(getattr(view, tally)),
    )


def compare_turn(name, position, options, turn, rng, tally=None):
    """The masks must reach exactly the oracle's outcomes, and text moves must too."""
    game, seat = game_at(name, position, options), position.seat
    assert melds_of(game.view()) == position.table
    reached = {_outcome(end, seat, tally) for end in ends_of_turn(game)}
    missing = [line for outcome, line in turn.lines.items() if outcome not in reached]
    assert not missing, f"the masks do not allow {min(missing, key=len)}\n{position}\n{options}"
    extra = reached - turn.lines.keys()
    assert not extra, f"the rules do not allow {extra.pop()}\n{position}\n{options}"
    for outcome, line in rng.sample(list(turn.lines.items()), min(2, len(turn.lines))):
        assert _outcome(played(game.clone(), *line), seat, tally) == outcome, (line, position)


def compare_turns(name, oracle, positions, rng, features, limit, tally=None):
    """Compare the positions that have at most `limit` states, and count what they exercised.

    `positions` gives (position, options), and `features(position, rules, turn)` a set of labels.
    Time goes only to positions with a label that is still rare.
    """
    seen = Counter()
    for position, options in positions:
        rules = oracle.rules_of(**options)
        try:
            turn = oracle.turn(position, rules, limit)
        except tm.TooManyLines:
            continue
        labels = features(position, rules, turn)
        if any(seen[label] < _PLENTY for label in labels):
            compare_turn(name, position, options, turn, rng, tally)
            seen.update(labels)
            seen.update({outcome.reason for outcome in turn.lines})
    assert seen, "no position was compared"
    return seen


def too_rare(seen, labels, minimum=3):
    return {label: seen[label] for label in labels if seen[label] < minimum}
