"""Test Three Thirteen's worked examples and options, and its agreement with the oracle."""

import random
from collections import Counter

import pytest

import agents
from rummy_env import Game, InvalidInput, Setup
from tests.games.test_rummy import played
from tests.oracles import three_thirteen as oracle
from tests.oracles.cards import DECK
from tests.oracles.match import win_rewards, zero_sum
from tests.oracles.three_thirteen import Rules
from tests.oracles.wild_melds import JOKER, crowded_hand, is_wild, pack, runs, runs_through, without
from tests.support.hidden import hands_of, stock_of
from tests.support.sweeps import quick_and_full, quick_for
from tests.support.turns import ends_of_turn

GAME = "three_thirteen"
CHOICES = {
    "jokers_per_deck": [0, 1, 2],
    "ace_mode": ["low", "high_low"],
    "ace_value": [1, 15],
    "court_values": ["ten", "rank"],
    "wild_penalty": ["face", "face", 0, 3, 25],
    "max_wilds_per_meld": [None, None, None, 0, 1, 1, 2, 3],
    "all_wild_melds": [True, False],
    "allow_discard_taken": [True, False],
    "auto_go_out": [True, False],
    "final_layoff": [True, False],
}
JOKERS = {"jokers_per_deck": 2}


def random_rules(rng, **fixed):
    return Rules(**{name: rng.choice(values) for name, values in CHOICES.items()} | fixed)


def position(*hands, **options):
    return Game.from_position(GAME, hands=hands, **options)


def pass_turn(game):
    card = stock_of(game)[0]
    return played(game, "draw stock", f"discard {card}")


@pytest.mark.parametrize(
    ("hand", "options", "penalty"),
    [
        ("3c 3d Kh", {}, 0),
        ("3c 3d 3h", {}, 0),
        ("3c 8d Kh", {}, 21),
        ("Qs Ks As 9d", {}, 30),
        ("Qs Ks As 9d", {"ace_mode": "high_low"}, 9),
        ("Qs Ks 4d 4h", {}, 0),
        ("7h 7h 7s 2c 9d", {}, 11),
        ("6h 7h 7h 8h Kc", {}, 17),
        ("7c 7d 7h 8h 9h", {}, 14),
        ("6s Kc Kd 2h 3h 9c", {}, 14),
        ("2d 6c 6h 5d 9s 9c", {}, 7),
        ("4c 5c 6c 7c 8c Qd Qh", {}, 8),
        # The worked examples end here.
        ("Ks As 2s", {"ace_mode": "high_low"}, 13),
        ("Ks As 2s", {"ace_value": 15}, 27),
        ("Js Qd Kh", {"court_values": "rank"}, 36),
        ("Jk 8d Kh", JOKERS, 38),
        ("Jk 3c 8d Kh", {"wild_penalty": 7, **JOKERS}, 28),
        ("3c 8d Kh", {"wild_penalty": 25}, 43),
        ("9c 9c 9d 9d 9h 9s", {}, 0),
        ("3c 3d Kh", {"max_wilds_per_meld": 1}, 16),
        ("3c 3d 4c", {"max_wilds_per_meld": 1}, 0),
        ("3c 3d 3h", {"max_wilds_per_meld": 0}, 0),
        ("Jk Jk Jk", JOKERS, 0),
        ("3c 3d Jk", {"all_wild_melds": False, **JOKERS}, 26),
        ("3c 3d 3d", {"all_wild_melds": False}, 0),
        ("As 2s 3s 4s 5s 6s 7s 8s 9s Ts Js Qs Kd", {}, 0),
    ],
)
def test_penalties(hand, options, penalty):
    cards = hand.split()
    assert oracle.penalty(cards, Rules(**options)) == penalty
    other = without(pack(2, 2), cards)[: len(cards)]
    game = pass_turn(position(cards, other, num_decks=2, max_turns=1, **options))
    assert game.view().first_out == (None if penalty else 0)
    assert (game if penalty else pass_turn(game)).points[0] == penalty


def test_everyone_else_gets_one_more_turn():
    game = position("2c 8d Kh", "5c 5d 9h", "9c 9d Qs", stock="5h Jd", to_move=1)
    played(game, "draw stock", "discard 9h", "draw discard", "discard Qs")
    assert (game.is_over, game.to_move, game.view().first_out) == (False, 0, 1)
    played(game, "draw stock", "discard Kh")
    assert (game.end_reason, game.points, game.winners) == ("out", [20, 0, 0], [1, 2])


def test_defaults():
    rules = Setup(GAME).rules
    assert Rules(*(getattr(rules, name) for name in Rules._fields)) == Rules()
    assert (rules.players, rules.first_round, rules.last_round, rules.max_turns) == (2, 1, 11, 300)
    assert [Setup(GAME, players=n).rules.num_decks for n in range(2, 7)] == [1, 2, 2, 3, 3]


@pytest.mark.parametrize(
    "options",
    [{"players": 4, "num_decks": 1}, {"first_round": 5, "last_round": 4}, {"last_round": 12}],
)
def test_impossible_options(options):
    with pytest.raises(InvalidInput):
        Setup(GAME, **options)


def test_a_complete_hand_still_draws_and_discards():
    game = position("5c 5d 5h", "2c 8d Kh", stock="9s")
    assert {game.action_name(a) for a in game.legal_actions()} == {"draw stock", "draw discard"}
    assert played(game, "draw stock").view().first_out is None
    assert played(game, "discard 5c").view().first_out is None


def test_a_hand_of_jokers_can_return_the_joker_that_it_took():
    options = {"num_decks": 2, "allow_discard_taken": False, **JOKERS}
    game = played(position("Jk Jk Jk", "2c 8d Kh", discard="Jk", **options), "draw discard")
    assert played(game, "discard Jk").view().first_out == 0


def test_the_pile_is_reshuffled_without_limit():
    pile = without(DECK, ["2c", "8d", "Kh", "2d", "8h", "Ks", "5s"])
    game = pass_turn(position("2c 8d Kh", "2d 8h Ks", discard=pile, stock="5s"))
    assert (sorted(stock_of(game)), game.view().discard_pile) == (sorted(pile), ["5s"])
    assert stock_of(game) not in (pile, pile[::-1])
    while not game.is_over:
        pass_turn(game)
    assert (game.end_reason, game.view().turn, game.points) == ("max_turns", 300, [20, 20])


@pytest.mark.parametrize(
    ("out", "hand", "options", "penalty"),
    [
        ("6h 7h 8h", "9h Th Kc", {"final_layoff": False}, 29),
        ("6h 7h 8h", "9h Th Kc", {}, 10),
        ("6h 7h 8h", "3c Th 5h", {}, 0),
        ("6h 3c 8h", "7h 9h Kc", {}, 17),
        ("6h 3c 8h", "3d Th 5h", {"max_wilds_per_meld": 1}, 13),
        ("9c 9d 9h", "9s 3c Kc", {}, 10),
        ("Jh Qh Kh", "Ah 2h 5c", {}, 8),
        ("Jh Qh Kh", "Ah 2h 5c", {"ace_mode": "high_low"}, 7),
        ("3c 3d 3h", "Jk 3s Kh", {"all_wild_melds": False, "max_wilds_per_meld": 1, **JOKERS}, 30),
    ],
)
def test_final_layoff(out, hand, options, penalty):
    game = position(out, hand, **{"final_layoff": True} | options)
    assert pass_turn(pass_turn(game)).points == [0, penalty]


def check_shown(view, hand, rules):
    """The melds shown are legal as they are read, and are the whole hand."""
    wild, rest = oracle.wild_rank(len(hand)), hand
    for meld in view.melds:
        own = [card for card in meld.cards if card != JOKER]
        rest = without(rest, own)
        assert oracle.is_meld(meld.cards, wild, rules)
        if meld.kind == "run":
            assert tuple(meld.stands_for) in runs(len(meld.cards), rules.ace_mode)
            assert all(
                c in (JOKER, place) for c, place in zip(meld.cards, meld.stands_for, strict=True)
            )
        else:
            assert {card[0] for card in own} <= set(meld.stands_for)
        assert (
            rules.max_wilds_per_meld is None or meld.cards.count(JOKER) <= rules.max_wilds_per_meld
        )
    assert all(is_wild(card, wild) for card in rest)
    assert sum(len(meld.cards) for meld in view.melds) == len(hand)


def crowded_position(rng, rules, **options):
    size, decks = rng.randint(3, 13), rng.choice([1, 2, 3, 3])
    unused, wild = pack(decks, rules.jokers_per_deck), oracle.wild_rank(size)
    *hand, upcard, drawn = crowded_hand(rng, unused, size + 2, wild)
    other = crowded_hand(rng, unused, size, wild)
    options |= rules._asdict()
    return position(hand, other, discard=[upcard], stock=[drawn], num_decks=decks, **options)


def draws(game):
    """Return (the hand, the card taken, the pile) after each way to draw."""
    hand, pile = game.view().hand, game.view().discard_pile
    return [([*hand, stock_of(game)[0]], None, pile), ([*hand, pile[-1]], pile[-1], pile[:-1])]


def outcome(game, seat):
    view = game.view(seat)
    points = (view.end_reason, *view.points) if view.is_over else None
    return tuple(sorted(view.hand)), tuple(view.discard_pile), view.first_out, points


@quick_and_full
def test_every_end_of_a_turn(is_full):
    seen = Counter()
    for seed in range(65 if is_full else 25):
        rng = random.Random(seed)
        rules = random_rules(rng)
        # The cap has every hand scored at once, unless the mover goes out.
        game = crowded_position(rng, rules, max_turns=1)
        expected, other = set(), oracle.penalty(game.hand(1), rules)
        for hand, taken, pile in draws(game):
            for card, (penalty, is_complete) in oracle.discards(hand, taken, rules).items():
                cards = tuple(sorted(without(hand, [card]))), (*pile, card)
                if is_complete:
                    expected.add((*cards, 0, None))
                if not (is_complete and rules.auto_go_out):
                    expected.add((*cards, None, ("max_turns", penalty, other)))
                seen["out", rules.auto_go_out] += is_complete
                seen["out with a big hand"] += is_complete and len(hand) > 10
                seen["free but not melded"] += not penalty and not is_complete
        ends = ends_of_turn(game)
        assert {outcome(end, 0) for end in ends} == expected, (seed, rules)
        for end in ends:
            if not end.is_over:
                check_shown(end.view(), end.hand(0), rules)
    assert not is_full or min(seen.values()) > 0, seen


@quick_and_full
def test_every_end_of_a_final_turn(is_full):
    seen = Counter()
    for seed in range(120 if is_full else 40):
        rng = random.Random(seed)
        rules = random_rules(rng, final_layoff=True, auto_go_out=True)
        size = rng.choice([3, 4, 5, 6, 6, 7, 7, 8, 9, 10])
        wild, unused = oracle.wild_rank(size), pack(3, rules.jokers_per_deck)
        out = complete_hand(rng, unused, size, rules)
        *hand, upcard, drawn = neighbours(rng, unused, out, wild)
        game = position(out, hand, stock=[upcard, drawn], num_decks=3, **rules._asdict())
        shown, expected = pass_turn(game).view().melds, set()
        check_shown(game.view(), out, rules)
        for cards, taken, pile in draws(game):
            for card, (penalty, _) in oracle.discards(cards, taken, rules, shown).items():
                kept = tuple(sorted(without(cards, [card])))
                expected.add((kept, (*pile, card), 0, ("out", 0, penalty)))
        assert {outcome(end, 1) for end in ends_of_turn(game)} == expected, (seed, rules, shown)
        seen[oracle.penalty(hand, rules, shown) < oracle.penalty(hand, rules)] += 1
    assert seen[True] > seen.total() / 5, seen


def neighbours(rng, unused, out, wild):
    """Return a hand and two more cards: some wilds, and cards that could meld with those of
    `out`."""
    beside = {card for held in out for run in runs_through((held,), 3, "high_low") for card in run}
    near = [card for card in unused if card in beside or card[0] in {held[0] for held in out}]
    wilds = rng.sample([card for card in unused if is_wild(card, wild)], rng.randint(0, 3))
    plain = [card for card in near if not is_wild(card, wild)]
    cards = wilds + rng.sample(plain, len(out) + 2 - len(wilds))
    return rng.sample(cards, len(cards))


def complete_hand(rng, unused, size, rules):
    """Move cards from `unused` into a hand that can go out."""
    wild = oracle.wild_rank(size)
    while True:
        hand = []
        while left := size - len(hand):
            length = rng.choice([left, *range(3, left - 2)])
            rank = rng.choice(DECK)[0]
            as_set = [rank + rng.choice("cdhs") for _ in range(length)]
            hand += rng.choice([as_set, *rng.choices(runs(length, rules.ace_mode), k=2)])
        wilds = [card for card in unused if is_wild(card, wild)]
        for place in rng.sample(range(size), rng.randint(0, 3)):
            hand[place] = rng.choice(wilds)
        if Counter(hand) <= Counter(unused) and oracle.is_complete(hand, rules):
            unused[:] = without(unused, hand)
            return hand


def referee_round(game, choose, rules):
    """Play a round, checking each turn. Return the penalties and the last step's rewards."""
    start, players = game.view(), game.setup.players
    hands, size = hands_of(game), start.round + 2
    assert start.wild_rank == oracle.wild_rank(size)
    assert ([len(hand) for hand in hands], len(start.discard_pile)) == ([size] * players, 1)
    cards = pack(game.setup.rules.num_decks, rules.jokers_per_deck)
    assert start.stock_size == len(cards) - players * size - 1
    first_out, shown, turn, last_turn = None, (), 0, game.setup.rules.max_turns
    while turn < last_turn:
        seat, turn = (start.dealer + 1 + turn) % players, turn + 1
        assert (game.to_move, game.view().first_out) == (seat, first_out)
        assert not any(game.step(choose(game.view())))
        hand, action = game.hand(seat), choose(game.view())
        verb, card = game.action_name(action).split()
        hands[seat], rewards = without(hand, [card]), game.step(action)
        if first_out is None and (verb == "out" or rules.auto_go_out):
            is_complete = oracle.is_complete(hands[seat], rules)
            assert is_complete or verb != "out"
            if is_complete:
                first_out, shown, last_turn = seat, game.view().melds, turn + players - 1
                check_shown(game.view(), hands[seat], rules)
    assert game.view().hands_played == start.hands_played + 1
    assert game.end_reason == ("max_turns" if first_out is None else "out")
    return [oracle.penalty(hand, rules, shown) for hand in hands], rewards


@pytest.mark.parametrize("seed", quick_for(range(10), range(30)))
def test_whole_games(seed):
    rng, players = random.Random(seed), 2 + seed % 5
    rules, first = random_rules(rng), 1 if seed == 0 else rng.randint(1, 11)
    last = 11 if seed == 0 else min(first + rng.randint(0, 2), 11)
    episode, reward = "hand" if seed % 3 == 2 else "match", rng.choice(["points", "points", "win"])
    options = {"first_round": first, "last_round": last, "max_turns": rng.choice([7, 40, 40])}
    options |= {"players": players, "episode": episode, "reward": reward, **rules._asdict()}
    game, greedy = Game(GAME, seed=seed, **options), agents.load("greedy", GAME, seed=seed)

    def choose(view):
        return greedy.choose(view) if rng.random() < 0.9 else rng.choice(view.legal_actions())

    assert first <= game.view().round <= last
    rounds = range(first, last + 1) if episode == "match" else [game.view().round]
    totals, dealer = [0] * players, game.view().dealer
    for number in rounds:
        assert (game.is_over, game.view().round, game.view().dealer) == (False, number, dealer)
        points, rewards = referee_round(game, choose, rules)
        totals, dealer = (
            [a + b for a, b in zip(totals, points, strict=True)],
            (dealer + 1) % players,
        )
        best = [seat for seat in range(players) if totals[seat] == min(totals)]
        winners = best if number == rounds[-1] else []
        assert (game.points, game.totals, game.winners) == (points, totals, winners)
        paid = win_rewards(winners, players) if reward == "win" else zero_sum([-p for p in points])
        assert rewards == pytest.approx(paid, abs=1e-4)
    assert game.is_over
