"""Test Indian Rummy's worked examples and options, and its agreement with the oracle."""

import random
from collections import Counter

import pytest

import agents
from rummy_env import Game, Setup
from tests.games.test_rummy import is_legal, played
from tests.oracles import indian as oracle
from tests.oracles.indian import IMPURE, NO_MELD, PURE, SET, Rules
from tests.oracles.match import win_rewards
from tests.oracles.wild_melds import MAX_WILDS, crowded_hand, is_wild, pack, runs, without
from tests.support.hidden import hands_of, stock_of
from tests.support.sweeps import quick_and_full, quick_for
from tests.support.turns import ends_of_turn

GAME = "indian"
CHOICES = {
    "num_decks": [2, 3],
    "jokers_per_deck": [0, 1, 2, 2],
    "wild_cards": ["rank", "rank", "rank", "none"],
    "max_set_size": [4, None],
    "take_discarded_joker": [False, True],
    "allow_discard_taken": [False, True],
    "allow_drop": [True, True, False],
    "first_drop": [20, 25],
    "middle_drop": [40, 50],
    "max_points": [80, 45, None, None],
    "lone_pure_exempt": [True, False],
    "deal_show_half": [True, False],
    "valid_loser_points": [0, 2],
    "allow_wrong_declare": [False, False, True],
}
VALID = "8c 9c Tc Jc Qc 3d 4d 5d 6d Qd Kd Ad Jd"
COUNTS_26 = "Ac 2c 3c 9d Jk Jd 5d 5h 5s 2s 4h Kc Qh"
JUNK = "Ah 3h 5h 9h Jh Kh 2d 8d Td 4s 6s Ts Qs"


def random_rules(rng, **fixed):
    return Rules(**{name: rng.choice(values) for name, values in CHOICES.items()} | fixed)


def position(*hands, wild="7s", **options):
    return Game.from_position(GAME, hands=hands, wild=wild, **options)


def moves(game):
    return {game.action_name(action) for action in game.legal_actions()}


def pass_turn(game, verb="discard"):
    card = stock_of(game)[0]
    return played(game, "draw stock", f"{verb} {card}")


def paid_by(hand, **options):
    return -pass_turn(position(VALID, hand, **options), "declare").points[1]


@pytest.mark.parametrize(
    ("cards", "options", "kind"),
    [
        ("6h 7h 8h", {}, PURE),
        ("6h 7c 8h", {}, IMPURE),
        ("6h Jk 8h", {}, IMPURE),
        ("Qs Ks As", {}, PURE),
        ("As 2s 3s", {}, PURE),
        ("Ks As 2s", {}, NO_MELD),
        ("9c 9c 9d", {}, NO_MELD),
        ("9c 9d 7c", {}, SET),
        ("9c 9d Jk 7s", {}, SET),
        ("9c 9d 9h 9s Jk", {}, NO_MELD),
        ("Ah 2h 3h", {"wild": "Jk"}, PURE),
        ("As 2h 3h", {"wild": "Jk"}, IMPURE),
        # The worked examples end here.
        ("9c 9d 9h 9s Jk", {"max_set_size": None}, SET),
        ("9c 9d 9h 9s 9s", {"max_set_size": None}, NO_MELD),
        ("9c Jk Jk", {}, IMPURE),
        ("7c 7d 7h", {}, IMPURE),
        ("7c 7d 7h", {"wild_cards": "none"}, SET),
        ("6h 7c 8h", {"wild_cards": "none"}, NO_MELD),
    ],
)
def test_melds(cards, options, kind):
    options, cards = {"num_decks": 3, "wild": "7s"} | options, cards.split()
    rules = Rules(**{name: value for name, value in options.items() if name != "wild"})
    wild = oracle.wild_rank(options["wild"], rules)
    assert oracle.kind(cards, wild, rules) == kind
    # Beside sets alone, or one pure sequence, or two, the count tells each kind from the others.
    for others in (
        "4c 4d 4s Jc Jd Js Qc Qd Qh Kh",
        "2d 3d 4d Jc Jh Js Qc Qd Qh Kh",
        "2d 3d 4d 2c 3c 4c Qc Qd Qh Kh",
    ):
        hand = (cards + others.split())[:13]
        assert paid_by(hand, **options) == oracle.loser_points(hand, wild, rules)


@pytest.mark.parametrize(
    ("hand", "options", "points"),
    [
        ("2h 3h 4h 5h 6h 7h Kc Kd Ks 9c 9d 9h 9s", {}, 0),
        ("2h 3h 4h 5h Kc Kd Ks 9c 9d 9h Jc Jd Js", {}, 80),
        ("2h 3h 4h 5h Kc Kd Ks 9c 9d 9h Jc Jd Js", {"max_points": None}, 87),
        ("2h 3h Jk 5s 7d 8s 7c 4c 4d 4s Tc Td Th", {}, 60),
        ("Ac 2c 3c 5d 5h 5s 2d 4s 6h 8s 9d Jh Kc", {}, 64),
        ("Ac 2c 3c 5d 5h 5s 2d 4s 6h 8s 9d Jh Kc", {"lone_pure_exempt": False}, 79),
        (COUNTS_26, {}, 26),
        ("Ac 2c 3c 4h 5h Jk Kc Kd 9s 9h 9d 2s Qh", {}, 32),
        # The worked examples end here.
        (COUNTS_26, {"max_points": 25}, 25),
        ("2s 3s 4s 2s 3s 4s Kc Kd Ks 9c 9d 9h 9s", {"num_decks": 3}, 0),
        ("As 2s 3s 4s 5s 6s 7s 8s 9s Ts Js Qs Ks", {}, 0),
    ],
)
def test_counts(hand, options, points):
    assert oracle.loser_points(hand.split(), "7", Rules(**options)) == points
    assert paid_by(hand, **options) == points
    game = played(position(hand, JUNK, stock="6c", **options), "draw stock")
    assert is_legal(game, "declare 6c") == (points == 0)


def test_a_printed_joker_set_aside_makes_aces_wild():
    hand = "As 2h 4h 6h 8h Th Qh 2s 4s 6s 8s 2c 4c"
    assert position(VALID, hand, wild="Jk").view().wild_rank == "A"
    assert paid_by(hand, wild="Jk") == 66


def test_a_loser_with_a_valid_hand():
    assert [paid_by(VALID, valid_loser_points=points) for points in (0, 2)] == [0, 2]


def test_defaults():
    rules = Setup(GAME).rules
    assert Rules(*(getattr(rules, name) for name in Rules._fields)) == Rules()


def test_drops_go_to_the_winner():
    assert oracle.results([20, 40, 26, 0], 3) == [-20, -40, -26, 86]
    game = position(JUNK, JUNK, COUNTS_26, VALID, num_decks=3)
    pass_turn(pass_turn(played(game, "drop", "drop")), "declare")
    assert (game.end_reason, game.points, game.winners) == ("declare", [-40, -40, -26, 106], [3])


def test_a_first_drop_costs_less():
    game = played(Game(GAME, seed=0, players=3, first_dealer=2), "drop")
    played(pass_turn(pass_turn(game)), "drop")
    assert (game.end_reason, game.points, game.winners) == ("last_left", [-20, -40, 60], [2])


def test_a_void_hand_forgives_drops():
    game = pass_turn(played(position(JUNK, COUNTS_26, VALID, max_turns=2), "drop"))
    assert (game.end_reason, game.points, game.winners) == ("max_turns", [0, 0, 0], [])


@pytest.mark.parametrize("max_points", [80, 30, None])
def test_a_wrong_declaration(max_points):
    options = {"allow_wrong_declare": True, "max_points": max_points}
    game = pass_turn(position(JUNK, VALID, COUNTS_26, stock="6c", **options), "declare")
    assert (game.view().dropped, game.view().upcard) == ([True, False, False], "6c")
    assert pass_turn(game, "declare").points == [-80, 106, -26]


def test_a_joker_may_be_taken_only_as_the_first_upcard():
    games = (Game(GAME, seed=seed, players=3) for seed in range(200))
    game = next(game for game in games if is_wild(game.view().upcard, game.view().wild_rank))
    assert is_legal(game, "draw discard")
    assert not is_legal(played(game, "drop"), "draw discard")


def test_the_pile_is_reshuffled_without_limit():
    pile = without(pack(2, 1), f"{VALID} {JUNK} 7s 6c".split())
    game = pass_turn(position(VALID, JUNK, discard=pile, stock="6c"))
    assert (sorted(stock_of(game)), game.view().discard_pile) == (sorted(pile), ["6c"])
    assert stock_of(game) not in (pile, pile[::-1])
    while not game.is_over:
        pass_turn(game)
    assert (game.end_reason, game.view().turn, game.view().wild_rank) == ("max_turns", 300, "7")


@pytest.mark.parametrize(
    ("total", "limit", "is_out"), [(74, 101, False), (75, 101, True), (75, 201, False)]
)
def test_the_pool_limit(total, limit, is_out):
    options = {"episode": "match", "match_format": "pool", "pool_limit": limit}
    game = pass_turn(position(VALID, COUNTS_26, totals=[100, total], **options), "declare")
    assert (game.totals, game.winners) == ([100, total + 26], [0] * is_out)


def test_a_deal_show():
    assert oracle.loser_points(COUNTS_26.split(), "7", Rules(), has_played=False) == 13
    shows = Counter()
    for seed in range(2000):
        rules = Rules(num_decks=3, jokers_per_deck=2, deal_show_half=shows[True] < 3)
        game = Game(GAME, seed=seed, players=6, first_dealer=5, **rules._asdict())
        for seat in range(5):
            card = stock_of(game)[0]
            game.play("draw stock")
            if declarations := sorted(move for move in moves(game) if "declare" in move):
                hands, wild = hands_of(game), game.view().wild_rank
                paid = [
                    0 if loser == seat else oracle.loser_points(hand, wild, rules, loser < seat)
                    for loser, hand in enumerate(hands)
                ]
                assert played(game, declarations[0]).points == oracle.results(paid, seat)
                shows[rules.deal_show_half] += 1
                break
            game.play(f"discard {card}")
        if shows[False]:
            break
    assert shows == {True: 3, False: 1}


def nearly_valid_hand(rng, unused, wild):
    """Move 13 cards from `unused` into melds, or near misses, with jokers in some places."""
    while True:
        hand = []
        for size in rng.choice(
            [(3, 3, 3, 4), (3, 3, 3, 4), (3, 5, 5), (4, 4, 5), (3, 4, 6), (6, 7)]
        ):
            run = rng.choice(runs(size, rng.choice(["high_low", "high_low", "wrap"])))
            suits = rng.sample("cdhs", 4) + rng.choices("cdhs", k=size)
            is_set = size <= 6 and rng.random() < 0.45
            hand += [run[0][0] + suit for suit in suits[:size]] if is_set else run
        jokers = [card for card in unused if is_wild(card, wild)]
        chosen = rng.sample(jokers, min(len(jokers), rng.randint(0, 4)))
        start = rng.randrange(13)
        places = rng.choice([rng.sample(range(13), 5), range(start, start - 5, -1)])
        for place, joker in zip(places, chosen, strict=False):
            hand[place] = joker
        if Counter(hand) <= Counter(unused) and sum(card in jokers for card in hand) <= MAX_WILDS:
            unused[:] = without(unused, hand)
            return hand


def outcome(game):
    view = game.view(0)
    points = (view.end_reason, *view.points) if view.is_over else None
    return tuple(sorted(view.hand)), tuple(view.discard_pile), view.dropped[0], points


@quick_and_full
def test_every_end_of_a_turn(is_full):
    seen = Counter()
    for seed in range(36 if is_full else 8):
        rng = random.Random(seed)
        rules = random_rules(rng)
        unused = pack(rules.num_decks, rules.jokers_per_deck)
        set_aside = unused.pop(rng.choice([-1, *rng.choices(range(52), k=5)]))
        wild = oracle.wild_rank(set_aside, rules)
        hand = nearly_valid_hand(rng, unused, wild)
        upcard, drawn = crowded_hand(rng, unused, 2, wild, near=hand)
        other = crowded_hand(rng, unused, 13, wild)
        cards = {"discard": [upcard], "stock": [drawn], "wild": set_aside}
        game = position(hand, other, **cards, **rules._asdict())
        openings, expected = oracle.openings(upcard, wild, rules), set()
        won = ("declare", *oracle.results([0, oracle.loser_points(other, wild, rules)], 0))
        wrong = ("last_left", -oracle.WRONG_DECLARATION, oracle.WRONG_DECLARATION)
        if "drop" in openings:
            dropped = ("last_left", -rules.middle_drop, rules.middle_drop)
            expected.add((tuple(sorted(hand)), (upcard,), True, dropped))
        draws = {"draw stock": (drawn, None, [upcard]), "draw discard": (upcard, upcard, [])}
        for gained, taken, pile in (draws[move] for move in openings - {"drop"}):
            valid = oracle.declarations([*hand, gained], wild, rules)
            seen["valid" if valid else "invalid"] += 1
            seen["valid but for the card taken"] += taken in valid and not rules.allow_discard_taken
            for card in {*hand, gained} - {None if rules.allow_discard_taken else taken}:
                left = tuple(sorted(without([*hand, gained], [card]))), (*pile, card)
                expected.add((*left, False, None))
                if card in valid:
                    expected.add((*left, False, won))
                elif rules.allow_wrong_declare:
                    expected.add((*left, True, wrong))
        seen["joker refused"] += "draw discard" not in openings
        assert {outcome(end) for end in ends_of_turn(game)} == expected, (seed, rules)
    assert not is_full or min(seen.values()) >= 4, seen


@quick_and_full
def test_counts_of_crowded_hands(is_full):
    seen = Counter()
    for seed in range(32 if is_full else 8):
        rng = random.Random(seed)
        rules = random_rules(rng, num_decks=3)
        unused = without(pack(3, rules.jokers_per_deck), VALID.split())
        set_aside = unused.pop(rng.choice([-1, *rng.choices(range(52), k=5)]))
        wild = oracle.wild_rank(set_aside, rules)
        hands = [nearly_valid_hand(rng, unused, wild)]
        hands += [crowded_hand(rng, unused, 13, wild) for _ in range(2)]
        paid = [0] + [oracle.loser_points(hand, wild, rules) for hand in hands]
        game = pass_turn(position(VALID, *hands, wild=set_aside, **rules._asdict()), "declare")
        assert game.points == oracle.results(paid, 0), (seed, rules)
        seen.update(min(points // 20, 3) for points in paid[1:])
    assert not is_full or min(seen[band] for band in range(4)) >= 4, seen


def referee_hand(game, choose, rules, seats):
    """Play a hand among `seats`, the first player first. Return (results, winner, rewards)."""
    start, players = game.view(), game.setup.players
    wild = oracle.wild_rank(start.set_aside, rules)
    assert start.wild_rank == wild
    assert start.hand_sizes == [13 * (seat in seats) for seat in range(players)]
    assert (
        start.stock_size == len(pack(rules.num_decks, rules.jokers_per_deck)) - 13 * len(seats) - 2
    )
    queue, have_drawn, paid = list(seats), set(), [0] * players
    for turn in range(rules.max_turns):
        seat, upcard, hands = queue.pop(0), game.view().upcard, hands_of(game)
        assert (game.to_move, moves(game)) == (
            seat,
            oracle.openings(upcard, wild, rules, turn == 0),
        )
        rewards = game.play(move := choose(game.view()))
        if move == "drop":
            paid[seat] = rules.middle_drop if seat in have_drawn else rules.first_drop
        else:
            have_drawn.add(seat)
            hand = game.hand(seat)
            verb, card = choose(game.view()).split()
            rewards = game.play(f"{verb} {card}")
            if verb == "discard":
                queue.append(seat)
            elif oracle.is_valid(without(hand, [card]), wild, rules):
                for loser in queue:
                    paid[loser] = oracle.loser_points(
                        hands[loser], wild, rules, loser in have_drawn
                    )
                assert game.end_reason == "declare"
                return oracle.results(paid, seat), seat, rewards
            else:
                assert rules.allow_wrong_declare
                paid[seat] = oracle.WRONG_DECLARATION
        if len(queue) == 1:
            assert game.end_reason == "last_left"
            return oracle.results(paid, queue[0]), queue[0], rewards
    assert game.end_reason == "max_turns"
    return [0] * players, None, rewards


@pytest.mark.parametrize("seed", quick_for(range(10), range(30)))
def test_whole_games(seed):
    rng, players = random.Random(seed), 2 + seed % 5
    match_format, reward = ["points", "deals", "pool"][seed % 3], rng.choice(["points", "win"])
    limits = {"num_deals": rng.randint(1, 3), "max_turns": rng.choice([25, 80, 80])}
    rules = random_rules(rng, match_format=match_format, **limits)
    episode = "hand" if match_format == "points" and seed % 2 else "match"
    game = Game(GAME, seed=seed, players=players, episode=episode, reward=reward, **rules._asdict())
    greedy = agents.load("greedy", GAME, seed=seed)

    def choose(view):
        is_greedy = rng.random() < 0.9
        return view.action_name(
            greedy.choose(view) if is_greedy else rng.choice(view.legal_actions())
        )

    history, eliminated, winners, first = [], [False] * players, None, game.to_move
    while winners is None:
        assert not game.is_over
        seats = [seat % players for seat in range(first, first + players)]
        seats = [seat for seat in seats if not eliminated[seat]]
        results, winner, rewards = referee_hand(game, choose, rules, seats)
        history.append(results)
        totals, eliminated, winners = oracle.standing(history, rules)
        if match_format == "points":
            winners = [] if winner is None else [winner]
        assert (game.points, game.totals, game.winners) == (results, totals, winners or [])
        assert (game.view().eliminated, game.view().hands_played) == (eliminated, len(history))
        assert rewards == pytest.approx(
            win_rewards(winners or [], players) if reward == "win" else results
        )
        first = seats[0] + 1
    assert game.is_over
