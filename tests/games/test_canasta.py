"""Test canasta's worked examples and options, and its agreement with the oracle."""

import random
from collections import Counter

import pytest

import agents
from rummy_env import Game, Setup
from tests.games.test_rummy import is_legal, played
from tests.oracles import canasta as oracle
from tests.oracles.canasta import NATURALS, Rules, Turn, group, letters
from tests.oracles.wild_melds import pack
from tests.support.hidden import hands_of, stock_of
from tests.support.sweeps import quick_and_full, quick_for
from tests.support.turns import ends_of_turn

GAME = "canasta"
CHOICES = {
    "draw_count": [1, 2],
    "canastas_to_go_out": [1, 1, 2],
    "wild_limit": ["three", "three_and_minority", "free_after_canasta"],
    "pile_always_frozen": [False, False, False, True],
    "take_with_wild": [True, True, False],
    "take_onto_canasta": [True, False],
    "concealed_waives_minimum": [True, False],
    "must_discard_last": [False, True],
    "meld_after_last_red_three": [False, True],
}
KINGS = "Kc Kc Kd Kd Kh Kh Ks"
NINES = "9c 9d 9h"
FOURS_AND_FIVES = "4c 4c 4d 4d 4h 4h 4s 5c 5d 5h 5s"


def random_rules(rng):
    return Rules(**{name: rng.choice(values) for name, values in CHOICES.items()})


def position(hand, *melds, owner=0, others=("Tc", "Td", "Th"), total=None, **options):
    """Seat 0 is to draw, and its side has `melds`."""
    if total is not None:
        options |= {"episode": "match", "totals": [total, 0, total, 0][: len(others) + 1]}
    options = {"discard": "Js", "table": [(owner, meld) for meld in melds]} | options
    return Game.from_position(GAME, hands=[hand, *others], **options)


def drawn(hand, *melds, **options):
    """Seat 0 has just drawn the last card of `hand` from the stock."""
    *held, last = hand.split()
    return played(position(held, *melds, stock=last, **options), "draw stock")


def can_play(game, *moves):
    game = game.clone()
    return all(is_legal(game, move) and played(game, move) for move in moves)


def melds_of(view, side):
    return tuple(sorted(group(letters(cards)) for owner, cards in view.table if owner % 2 == side))


@pytest.mark.parametrize(
    ("cards", "limit", "is_meld"),
    [
        ("5c 5d 2h 2s Jk", "three", True),
        ("5c 2h Jk", "three", False),
        ("5c 5d 5h 2c 2d 2h Jk", "three", False),
        ("2c 2d Jk", "three", False),
        # The worked example ends here.
        ("5c 6c 7c", "three", False),
        ("5c 5d 2h 2s", "three_and_minority", False),
        ("5c 5d 5h 2h 2s", "three_and_minority", True),
        ("5c 5d 5h 2c 2d 2h Jk", "free_after_canasta", False),
        ("5c 5d 5h 5s 2c 2d 2h Jk", "free_after_canasta", True),
        ("5c 5d 5h 5s 2c 2d 2h Jk", "three", False),
    ],
)
def test_melds(cards, limit, is_meld):
    assert oracle.is_meld(letters(cards.split()), Rules(wild_limit=limit)) == is_meld
    game = drawn(f"{cards} 8c Qd", NINES, wild_limit=limit)
    assert can_play(game, f"meld {cards}", "discard 8c") == is_meld


@pytest.mark.parametrize(
    ("total", "melds", "is_enough"),
    [
        (1500, ["Ac Ad 2s", "Kc Kd Kh"], True),
        (1500, ["Ac Ad 2s", "7c 7d 7h"], False),
        (1495, ["Ac Ad 2s", "7c 7d 7h"], True),
        (-5, ["4c 4d 4h"], True),
        (0, ["4c 4d 4h"], False),
        (2995, ["Ac Ad Jk"], True),
        (3000, ["Ac Ad Jk", "4c 4d 4h 4s 4s"], False),
        (3000, ["Ac Ad Jk", "Kc Kd Kh"], True),
    ],
)
def test_the_initial_meld(total, melds, is_enough):
    game = drawn(" ".join([*melds, "8c Qd"]), total=total, red_threes=["3h", "", "", ""])
    assert game.view().minimum == [oracle.minimum(total), 50] * 2
    assert can_play(game, *(f"meld {meld}" for meld in melds), "discard 8c") == is_enough


def test_buried_cards_do_not_count_towards_the_minimum():
    hand, pile = "Kc Kd 6c 6d 6h 8c Qd", "Kh 9s Ks"
    assert not is_legal(position(hand, discard=pile), "draw discard")
    game = played(
        position(f"{hand} 2c", discard=pile), "draw discard", "meld Kc Kd", "meld 6c 6d 6h"
    )
    assert not is_legal(game, "discard 8c")
    assert sorted(played(game, "layoff 2c 0").hand(0)) == ["8c", "9s", "Kh", "Qd"]


@pytest.mark.parametrize(
    ("hand", "melds", "pile", "options", "may_take"),
    [
        ("Ad Jk 8c Qd", [], "7c As", {}, False),
        ("8c Qd", [NINES], "7c 9s", {}, True),
        ("9c Jk 8c Qd", [NINES], "2d 9s", {}, False),
        ("9c 9d 8c Qd", [NINES], "2d 9s", {}, True),
        ("3s 3s 8c Qd", [KINGS], "7c 3c", {}, False),
        ("8c 8h 7d Qd", [NINES], "3c 8d", {}, True),
        # The worked examples end here.
        ("7d Qd", [NINES], "3c 9s", {}, True),
        ("8c Qd", [NINES], "3h 7c 9s", {}, False),
        ("2c 2d 8c Qd", [NINES], "7c 2h", {}, False),
        ("Ad Jk 8c Qd", [NINES], "7c As", {}, True),
        ("Ad Jk 8c Qd", [NINES], "7c As", {"take_with_wild": False}, False),
        ("8c Qd", [NINES], "7c 9s", {"pile_always_frozen": True}, False),
        ("8c Qd", [KINGS], "7c Ks", {}, True),
        ("8c Qd", [KINGS], "7c Ks", {"take_onto_canasta": False}, False),
        ("8c", [KINGS], "Ks", {}, False),
        ("8c", [KINGS], "7c Ks", {}, True),
        ("8c Qd", [NINES], "7c 9s", {"owner": 2}, True),
        ("8c Qd", [NINES], "7c 9s", {"owner": 1}, False),
    ],
)
def test_taking_the_pile(hand, melds, pile, options, may_take):
    assert is_legal(position(hand, *melds, discard=pile, **options), "draw discard") == may_take


def test_the_last_card_needs_a_canasta():
    assert not is_legal(drawn("Qs 5d", "Qc Qd Qh"), "layoff Qs 0")
    game = played(drawn("Qs 5d", "Qc Qc Qd Qd Qh Qh"), "layoff Qs 0", "discard 5d")
    assert (game.end_reason, game.winners) == ("out", [0, 2])


def test_black_threes():
    assert played(drawn("3c 3s 3s 8d", KINGS), "meld 3c 3s 3s", "discard 8d").end_reason == "out"
    assert not is_legal(drawn("3c 3s 2h 8d", KINGS), "meld 3c 3s 2h")
    assert not is_legal(drawn("3c 3s 3s 8d 9d", KINGS), "meld 3c 3s 3s")


def test_a_side_s_score():
    melds, others = [KINGS, "8c 8d 8h 8s 8s 2c Jk"], ["Tc", "Ac 5d", "Th"]
    game = drawn("4c 4d 4h", *melds, others=others, red_threes=["3h", "", "3d", ""])
    assert game.play("meld 4c 4d 4h") == [1300, -1300] * 2
    assert game.points == [1280, -20] * 2
    assert oracle.score(["KKKKKKK", "888882*", "444"], 2, "A5", "out") == 1280


def test_red_threes_count_against_a_side_with_no_meld():
    others, threes = ["Jk Jk", "Tc", "Ac Td 5d"], ["", "3h 3h 3d", "", "3d"]
    game = played(
        drawn("Ks 5c", KINGS, others=others, red_threes=threes), "layoff Ks 0", "discard 5c"
    )
    assert game.points[1] == oracle.score([], 4, "**AT5") == -935


@pytest.mark.parametrize("is_waived", [True, False])
def test_a_concealed_finish_needs_no_minimum(is_waived):
    game = drawn(f"{FOURS_AND_FIVES} 8d", total=3000, concealed_waives_minimum=is_waived)
    moves = "meld 4c 4c 4d 4d 4h 4h 4s", "meld 5c 5d 5h 5s", "discard 8d"
    assert can_play(game, *moves) == is_waived
    if is_waived:
        assert (played(game, *moves).end_reason, game.points[0]) == ("concealed", 755 - 10)


@pytest.mark.parametrize(
    ("owner", "last", "reason"),
    [(2, "discard 9s", "concealed"), (2, "layoff 9s 0", "out"), (0, "discard 9s", "out")],
)
def test_what_spoils_a_concealed_finish(owner, last, reason):
    game = played(drawn(f"{KINGS} 9s", NINES, owner=owner), f"meld {KINGS}", last)
    assert game.end_reason == reason


def test_red_threes_are_replaced_only_from_the_stock():
    game = position("9s 9s 8c Qd", NINES, discard="3h 7c 9c", stock="3d 3d 5s")
    took, drew = played(game.clone(), "draw discard", "meld 9s 9s"), played(game, "draw stock")
    assert (sorted(took.hand(0)), took.view().red_threes[0]) == (["7c", "8c", "Qd"], 1)
    assert (sorted(drew.hand(0)), drew.view().red_threes[0]) == (["5s", "8c", "9s", "9s", "Qd"], 2)


@pytest.mark.parametrize(("players", "size", "count"), [(4, 11, 1), (2, 15, 2)])
def test_defaults(players, size, count):
    rules, expected = Setup(GAME, players=players).rules, Rules(count, count)
    assert Rules(*(getattr(rules, name) for name in Rules._fields)) == expected
    assert (rules.hand_size, rules.target_score, Setup(GAME).players) == (size, 5000, 4)


@pytest.mark.parametrize(
    ("totals", "options", "winners"),
    [
        ([4325, 0], {}, []),
        ([4330, 0], {}, [0, 2]),
        ([4330, 5020], {"target_score": 5025}, []),
        ([4330, 4990], {"target_score": 4995}, [0, 2]),
        ([0, 690], {"target_score": None}, [0, 1, 2, 3]),
    ],
)
def test_the_end_of_a_match(totals, options, winners):
    game = drawn("Ks 5c", KINGS, episode="match", totals=totals * 2, **options)
    played(game, "layoff Ks 0", "discard 5c")
    assert (game.points, game.is_over, game.winners) == ([670, -20] * 2, bool(winners), winners)


def test_equal_totals_play_another_hand():
    table = [(0, KINGS), (1, "Qc Qc Qd Qd Qh Qh Qs"), (1, "Ac Ad Ah As As"), (1, NINES)]
    game = drawn("Ks 5c", table=table, episode="match", totals=[4500, 4490] * 2)
    played(game, "layoff Ks 0", "discard 5c")
    assert (game.totals, game.is_over) == ([5170] * 4, False)


def random_turn(rng, rules):
    """Return a small position, with a few ranks, so that its cards fit together."""
    ranks = rng.sample(NATURALS, 3)
    while True:
        melds = []
        for rank in ranks[: rng.choice([0, 0, 1, 1, 2, 2])]:
            wilds = rng.choices("22*", k=rng.choice([0, 0, 1, 2, 3]))
            melds.append(group([*rank * (rng.choice([3, 5, 6, 6, 7, 7]) - len(wilds)), *wilds]))
        pool = ranks * 3 + [*"22*33", rng.choice(NATURALS)]
        hand = rng.choice(["", "", "", "333", ranks[2] * 2, ranks[2] * rng.randint(4, 6)])
        hand += "".join(rng.choices(pool, k=rng.randint(not hand, 3 if len(hand) > 3 else 4)))
        hand += "" if melds else ranks[0] * rng.choice([0, 2])
        total = rng.choice([0, 0, 0, -5, 1500, 3000])
        if rng.random() < 0.25:  # Nearly a concealed finish.
            total = rng.choice([0, 3000])
            melds = melds[: rng.choice([0, 0, 1])]
            hand = ranks[2] * rng.choice([4, 5, 6, 7, 7]) + "".join(
                rng.choices(pool, k=rng.randint(0, 2))
            )
        pile = rng.choices([*pool, "R"], k=rng.choice([0, 1, 1, 2, 3]))
        pile += rng.choices(ranks * 6 + [*"23"])
        if rng.random() < 0.15:  # A take that uses up the hand, so that the pile must finish it.
            hand = pile[-1] + rng.choice(["", pile[-1], pile[-1], "2"]) + rng.choice(["", "*"])
            pile = pile[-rng.randint(1, 3) :]
        stock = rng.choices([*pool, "R", "R"], k=rng.choice([0, 1, 2, 3, 3, 3]))
        has_melded = rng.random() < 0.6
        turn = Turn(
            group(hand),
            tuple(sorted(melds)),
            "".join(pile),
            "".join(stock),
            total,
            has_melded and bool(melds),
        )
        is_in_pack = not oracle.minus("".join([hand, *melds, *pile, *stock]), letters(pack(2, 2)))
        if is_in_pack and all(oracle.is_meld(meld, rules) for meld in melds):
            return turn


def game_at(turn, rules, players):
    """Return the position of a Turn. Seat 1 holds the cards left over, so the stock can be
    short."""
    unused = pack(2, 2)

    def named(ranks):
        return [unused.pop(letters(unused).index(rank)) for rank in ranks]

    table = [(0 if turn.has_melded else 2, named(meld)) for meld in turn.melds]
    hand, pile, stock = named(turn.hand), named(turn.pile), named(turn.stock)
    threes = [[], named("R" * letters(unused).count("R")), [], []][:players]
    others = [unused[players - 2 :], *([card] for card in unused[: players - 2])]
    options = {"table": table, "discard": pile, "stock": stock, "red_threes": threes}
    return position(hand, others=others, total=turn.total or None, **options, **rules._asdict())


def check_ends(turn, rules, players=4):
    """Check that the masks reach exactly the oracle's ends of the turn, and return those."""
    game = game_at(turn, rules, players)
    held = [letters(hand) for hand in hands_of(game)]
    theirs = oracle.score((), game.view().red_threes[1], "".join(held[1::2]))
    ends, expected, reached = oracle.ends(turn, rules), set(), set()
    for end in ends:
        ours = oracle.score(end.melds, end.red_threes, end.hand + "".join(held[2:3]), end.reason)
        points = (end.reason, ours, theirs) if end.reason else None
        # A match deals again at once, so only the result of its hand can be seen.
        expected.add((points, None if points and turn.total else end[:4]))
    for end in ends_of_turn(game):
        view = end.view(0)
        points = (view.end_reason, *view.points[:2]) if view.end_reason else None
        hand, pile = group(letters(view.hand)), letters(view.discard_pile)
        cards = hand, melds_of(view, 0), pile, view.red_threes[0]
        reached.add((points, None if points and turn.total else cards))
    assert reached == expected, (turn, rules)
    return ends


@pytest.mark.parametrize(
    ("turn", "options", "reasons"),
    [
        # Two canastas are concealed only if the player lays both.
        (Turn("44444445555555", (), "J", "9", 3000), {"canastas_to_go_out": 2}, {"concealed"}),
        (Turn("4444444", ("5555555",), "J", "9"), {"canastas_to_go_out": 2}, {"out"}),
        # Only the black threes make up the minimum.
        (Turn("3334444444", (), "J", "9"), {"concealed_waives_minimum": False}, {"concealed"}),
        (Turn("333444444", (), "94", "9"), {}, {"concealed"}),
        (Turn("33344", (), "44444", "9", -5), {}, {"concealed"}),
        (Turn("333888", (), "8888", "9"), {}, {"concealed"}),
        # Nothing waives the minimum of a take.
        (Turn("444444", (), "94", "J"), {}, set()),
    ],
)
def test_rare_finishes(turn, options, reasons):
    assert {end.reason for end in check_ends(turn, Rules(**options))} - {None} == reasons


@pytest.mark.parametrize("may_meld", [False, True])
def test_the_last_card_of_the_stock_is_a_red_three(may_meld):
    rules = Rules(meld_after_last_red_three=may_meld)
    game = played(game_at(Turn("59", ("999",), "J", "R"), rules, 4), "draw stock")
    assert game.is_over != may_meld
    if may_meld:
        assert {game.setup.actions[a].kind for a in game.legal_actions()} == {"meld", "stop"}
        played(game, f"meld {next(card for card in game.hand(0) if card[0] == '9')}", "stop")
    ours, partners = 100 + 30 - 5 + (10 if may_meld else -10), oracle.value(letters(game.hand(2)))
    assert (game.end_reason, game.points[0]) == ("stock", ours - partners)


@quick_and_full
def test_every_end_of_a_last_turn_without_a_discard(is_full):
    reasons = Counter()
    for seed in range(60 if is_full else 15):
        rng = random.Random(seed)
        rules = random_rules(rng)._replace(meld_after_last_red_three=True)
        turn = random_turn(rng, rules)
        check_ends(turn := turn._replace(stock="R"), rules)
        reasons.update({end.reason for end in oracle.ends_after_drawing(turn, rules)})
    assert not is_full or reasons.keys() == {"stock", "out", "concealed"}


@quick_and_full
def test_every_end_of_a_turn(is_full):
    seen = Counter()
    for seed in range(140 if is_full else 50):
        rng = random.Random(seed)
        rules = random_rules(rng)
        turn = random_turn(rng, rules)
        players = 4 if turn.melds and not turn.has_melded else rng.choice([2, 4])
        seen.update(features(turn, check_ends(turn, rules, players), rules))
    assert not is_full or (len(seen) == 13 and min(seen.values()) >= 2), seen


def features(turn, ends, rules):
    """Return the rules that a position puts to work."""
    taking, reasons = oracle.ends_after_taking(turn, rules), {end.reason for end in ends}
    laid = {oracle.value("".join(end.melds)) for end in ends if not turn.melds} - {0}
    found = {
        "frozen take": taking and turn.melds and oracle.is_frozen(turn, rules),
        "open take": taking and not oracle.is_frozen(turn, rules),
        "opening take": taking and not turn.melds,
        "take with no finish": not taking and oracle.takes(turn, rules),
        "forced take": not turn.stock and "stock" not in reasons,
        "optional take": not turn.stock and "stock" in reasons and taking,
        "last card a red three": turn.stock and "stock" in reasons,
        "out": "out" in reasons,
        "concealed": "concealed" in reasons,
        "concealed take": any(end.reason == "concealed" for end in taking),
        "minimum waived": laid and min(laid) < oracle.minimum(turn.total),
        "black threes": any("333" in end.melds for end in ends),
        "fourth wild": any(oracle.wilds_in(meld) > 3 for end in ends for meld in end.melds),
    }
    return [name for name, occurs in found.items() if occurs]


def check_deal(game, size):
    view = game.view()
    assert (view.hand_sizes, view.table) == ([size] * game.setup.players, [])
    *buried, top = letters(view.discard_pile)
    assert set(buried) <= set("2*R") and top not in "2*R"
    assert view.is_frozen == bool(buried) or game.setup.rules.pile_always_frozen
    assert sum(view.red_threes) + buried.count("R") + letters(stock_of(game)).count("R") == 4


def referee_hand(game, choose, rules):
    """Play a hand, checking each turn, and return the last step's rewards."""
    start, players = game.view(), game.setup.players
    assert start.minimum == [oracle.minimum(total) for total in start.totals]
    seat, have_melded = start.dealer, set()
    while True:
        seat, before = (seat + 1) % players, game.view()
        while (game.view().turn, game.view().hands_played) == (before.turn, start.hands_played):
            assert game.to_move == seat
            rewards = game.step(choose(game.view()))
        view = game.view(seat)
        is_last = view.hands_played > start.hands_played
        if is_last and not game.is_over:
            return rewards
        old, new = melds_of(before, seat % 2), melds_of(view, seat % 2)
        assert melds_of(view, 1 - seat % 2) == melds_of(before, 1 - seat % 2)
        assert all(oracle.is_meld(meld, rules) for meld in new)
        assert len({oracle.rank_of(meld) for meld in new}) == len(new)
        assert "R" not in letters(view.hand)
        if is_last:
            is_concealed = oracle.is_concealed(old, new, seat in have_melded, rules)
            check_ending(game, seat, is_concealed, rules)
            return rewards
        assert view.hand and not any("3" in meld for meld in new)
        if new != old:
            assert old or oracle.value("".join(new)) >= start.minimum[seat]
            have_melded.add(seat)


def check_ending(game, seat, is_concealed, rules):
    view, hands = game.view(), [letters(hand) for hand in hands_of(game)]
    if hands[seat]:
        assert (game.end_reason, view.stock_size) == ("stock", 0)
    else:
        assert game.end_reason == ("concealed" if is_concealed else "out")
        assert len(oracle.canastas(melds_of(view, seat % 2))) >= rules.canastas_to_go_out
    for side in (0, 1):
        threes, held = sum(view.red_threes[side::2]), "".join(hands[side::2])
        reason = game.end_reason if side == seat % 2 else None
        assert set(game.points[side::2]) == {
            oracle.score(melds_of(view, side), threes, held, reason)
        }


@pytest.mark.parametrize("seed", quick_for(range(8), range(36)))
def test_whole_games(seed):
    rng, players = random.Random(seed), 2 + 2 * (seed % 2)
    rules, size, reward = random_rules(rng), rng.choice([7, 11, 15]), rng.choice(["points", "win"])
    episode, target = ("hand", 5000) if seed % 3 else ("match", rng.choice([None, 2000, 5000]))
    options = {"players": players, "hand_size": size, "target_score": target, **rules._asdict()}
    game = Game(GAME, seed=seed, episode=episode, reward=reward, **options)
    greedy, skill = agents.load("greedy", GAME, seed=seed), rng.choice([0.5, 0.9])

    def choose(view):
        return greedy.choose(view) if rng.random() < skill else rng.choice(view.legal_actions())

    totals, dealer, is_over = [0] * players, game.view().dealer, False
    while not is_over:
        assert game.view().dealer == dealer
        check_deal(game, size)
        rewards, points = referee_hand(game, choose, rules), game.points
        totals, dealer = (
            [a + b for a, b in zip(totals, points, strict=True)],
            (dealer + 1) % players,
        )
        is_single = episode == "hand" or target is None
        is_over = is_single or (max(totals) >= target and totals[0] != totals[1])
        winners = [seat for seat in range(players) if is_over and totals[seat] == max(totals)]
        assert (game.is_over, game.totals, game.winners) == (is_over, totals, winners)
        if reward == "win":
            lead = is_over * ((totals[0] > totals[1]) - (totals[0] < totals[1]))
        else:
            lead = points[0] - points[1]
        assert rewards == [lead, -lead] * (players // 2)
