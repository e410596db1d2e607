"""Test kalooki 51's worked examples and options; its masks and matches, and European Kaluki's."""

import random
from collections import Counter
from functools import partial

import pytest

from rummy_env import Game, Setup
from tests.oracles import kalooki51 as oracle
from tests.oracles import table_melds as tm
from tests.oracles.table_melds import JOKER
from tests.support import tables
from tests.support.hidden import stock_of
from tests.support.sweeps import quick_and_full
from tests.support.table_referee import KalookiReferee, random_episode
from tests.support.tables import is_legal, played, table

holding = partial(tables.holding, "kalooki51")
drawn = partial(tables.just_drawn, "kalooki51")
OPENED = {"own": ["3c 3d 3h 3s"]}
GAMES = pytest.mark.parametrize(
    ("name", "preset"),
    [("kalooki51", {}), ("kalooki", {"preset": "european"})],
    ids=["kalooki51", "european"],
)
CHOICES = {
    "num_jokers": [0, 4, 4, 4],
    "opening_needs_pure_run": [True],
    "ace_mode": ["high", "high_low"],
    "joker_penalty": [15, 25],
    "max_jokers_per_meld": [1, 1, 2],
    "discard_draw": ["free", "to_open", "must_use", "after_opening"],
    "released_joker": ["keep"],
    "unopened_penalty": [100],
    "kalooki_multiplier": [2, 3],
}


@GAMES
def test_defaults(name, preset):
    expected, rules = oracle.EUROPEAN if preset else oracle.DEFAULTS, Setup(name, **preset).rules
    assert {option: getattr(rules, option) for option in expected} == expected


def test_an_opening_of_exactly_51():
    game = played(drawn("Kc Kd Kh 6s 7s 8s 7d 2c", "4d 5d 6d"), "meld Kc Kd Kh")
    assert not is_legal(game, "layoff 7d 0")
    assert not is_legal(game, "discard 2c")
    assert played(game, "meld 6s 7s 8s", "layoff 7d 0").view().opened == [True, True]


@pytest.mark.parametrize(
    ("hand", "moves"),
    [
        ("Kc Kd Kh 2s 3s 4s 5s 6s 7d 9c", ["meld Kc Kd Kh", "meld 2s 3s 4s 5s 6s", "layoff 7d 0"]),
        ("Ac Ad As Ah 2h 3h 4h 5h 9c", ["meld Ac Ad As", "meld Ah 2h 3h 4h 5h"]),
        ("7c 7d 7s 8h 9h Jk 2c", ["meld 7c 7d 7s", "meld 8h 9h Jk"]),
        ("Kc Kd Kh 9c", ["meld Kc Kd Kh"]),
    ],
)
def test_too_little_to_open(hand, moves):
    game = drawn(hand, "4d 5d 6d")
    # Four aces and 2h to 5h do make 58, so only the run with the ace is refused there.
    assert [is_legal(game, move) for move in moves] == [move == "meld Ac Ad As" for move in moves]


def test_a_joker_counts_as_the_card_it_stands_for():
    game = played(drawn("8c 8d 8s 8h 9h Jk 2c"), "meld 8c 8d 8s")
    assert not is_legal(game, "meld Jk 8h 9h")
    assert is_legal(game, "meld 8h 9h Jk", "discard 2c")


@pytest.mark.parametrize(
    ("meld", "value"),
    [
        ("run Ah 2h 3h", 6),
        ("run Qh Kh Ah", 31),
        ("set Ac Ad Ah", 33),
        ("set Qd Jk Jk", 30),
        ("run Jk Jk Qd", 30),
        ("run Jk Qd Jk", 30),
        ("run Qd Jk Jk", 31),
        ("run Jk 2h 3h", 6),
    ],
)
def test_what_a_meld_is_worth(meld, value):
    hand = f"{meld[4:]} 8s"
    opens = [is_legal(drawn(hand, opening_points=value + n), f"meld {meld}") for n in (0, 1)]
    assert opens == [True, False]
    assert oracle.meld_value(tm.read_meld(meld)) == value


@pytest.mark.parametrize(
    ("meld", "options"),
    [
        ("Kh Ah 2h", {}),
        ("5c 5c 5d", {}),
        ("5c 5d 5h 5s Jk", {}),
        ("Jk Jk Jk", {"num_jokers": 4}),
        ("Ah 2h 3h", {"ace_mode": "high"}),
        ("5c Jk Jk 8c", {"max_jokers_per_meld": 1}),
        ("5c Jk Jk Jk", {"max_jokers_per_meld": 2, "num_jokers": 4}),
    ],
)
def test_what_is_not_a_meld(meld, options):
    assert not is_legal(drawn(f"{meld} 8s", **OPENED, **options), f"meld {meld}")


def test_the_longest_run_has_two_aces():
    game = drawn("Ah Ah Jk 8s", " ".join(rank + "h" for rank in "23456789TJQK"), **OPENED)
    played(game, "layoff Ah 0 low", "layoff Ah 0")
    assert table(game)[0].split() == [rank + "h" for rank in "A23456789TJQKA"]
    assert not is_legal(game, "layoff Jk 0")


def test_identical_melds():
    game = played(drawn("9c 9d 9h 9c 9d 9h 2s"), "meld 9c 9d 9h", "meld 9c 9d 9h", "discard 2s")
    assert game.end_reason == "kalooki"


def test_a_joker_released_from_a_run():
    game = played(drawn("5s Kc Kd 2h", "4s Jk 6s", **OPENED), "release 5s 0")
    assert not is_legal(game, "discard 2h")
    assert not is_legal(game, "discard Jk")
    assert played(game, "meld Kc Kd Jk", "discard 2h").winners == [0]
    assert not is_legal(drawn("5s Kc Kd 2h", "4s Jk 6s"), "release 5s 0")


def test_a_joker_released_from_a_set():
    game = drawn("Jh Js 9c 9d 2h", "Jc Jd Jk", **OPENED)
    assert not is_legal(game, "release Jh 0")
    assert not any(is_legal(game, "layoff Jh 0", f"{move} Js 0") for move in ("layoff", "release"))
    assert sorted(table(played(game, "release Jh Js 0"))[0].split()) == ["Jc", "Jd", "Jh", "Js"]
    assert JOKER in game.hand(0)


@pytest.mark.parametrize("rule", ["use_now", "keep"])
def test_a_released_joker_with_nowhere_to_go(rule):
    game = drawn("Jh Js 2h", "Jc Jd Jk", released_joker=rule, **OPENED)
    assert is_legal(game, "release Jh Js 0") == (rule == "keep")


def test_a_card_must_be_left_to_discard():
    game = played(drawn("7h 8h", "4h 5h 6h", **OPENED), "layoff 7h 0")
    assert not is_legal(game, "layoff 8h 0")
    assert (played(game, "discard 8h").end_reason, game.winners) == ("out", [0])


def test_the_card_just_taken_and_its_twin():
    game = played(holding("9h 5c 5d 5s", discard="9h", **OPENED), "draw discard")
    assert not is_legal(game, "discard 9h")
    assert is_legal(game, "meld 5c 5d 5s", "discard 9h")


@pytest.mark.parametrize(
    ("rule", "before_opening", "once_opened"),
    [
        ("free", "Ks 7d 2h", "Ks 7d 2h"),
        ("to_open", "Ks", "Ks 7d 2h"),
        ("must_use", "Ks 7d", "Ks 7d"),
        ("after_opening", "", "Ks 7d 2h"),
    ],
)
def test_discard_draw(rule, before_opening, once_opened):
    start = partial(holding, "Kc Kd Kh 6s 7s 8s 2c", "4d 5d 6d", discard_draw=rule)
    for own, expected in [({}, before_opening), (OPENED, once_opened)]:
        tops = [c for c in ("Ks", "7d", "2h") if is_legal(start(discard=c, **own), "draw discard")]
        assert tops == expected.split()


@pytest.mark.parametrize("rule", ["use_now", "keep"])
def test_the_last_card_can_be_used_by_releasing_a_joker_to_discard(rule):
    options = {"discard": "3s", "discard_draw": "must_use", "released_joker": rule}
    game = holding("Ac Ad Ah", "2s Jk 4s", opening_points=33, **options)
    assert is_legal(game, "draw discard") == (rule == "keep")
    moves = "draw discard", "meld Ac Ad Ah", "release 3s 0", "discard Jk"
    assert rule != "keep" or played(game, *moves).end_reason == "kalooki"


def test_a_pure_run_takes_its_joker_only_after_the_opening():
    start = partial(drawn, "9s Ts Js Jk 2c", opening_needs_pure_run=True)
    assert not is_legal(start(opening_points=30), "meld 9s Ts Js")
    assert is_legal(start(opening_points=29), "meld 9s Ts Js", "layoff Jk 0 high")
    assert not is_legal(drawn("Kc Kd Kh Qc Qd Qh 2c", opening_needs_pure_run=True), "meld Kc Kd Kh")


@pytest.mark.parametrize(
    ("options", "reason", "points", "stakes"),
    [
        (OPENED, "out", [0, 51, 4], [2, -1, -1]),
        ({}, "kalooki", [0, 51, 4], [4, -2, -2]),
        ({"kalooki_multiplier": 2}, "kalooki", [0, 102, 8], [4, -2, -2]),
        ({"kalooki_multiplier": 2, **OPENED}, "out", [0, 51, 4], [2, -1, -1]),
        ({"joker_penalty": 15}, "kalooki", [0, 41, 4], [4, -2, -2]),
        ({"unopened_penalty": 100}, "kalooki", [0, 51, 100], [4, -2, -2]),
    ],
)
def test_penalties_and_stakes(options, reason, points, stakes):
    game = drawn("Kc Kd Kh 6s 7s 8s 7d 2c", "4d 5d 6d", others=["Jk As 2s 3s Qd", "4c"], **options)
    played(game, "meld Kc Kd Kh", "meld 6s 7s 8s", "layoff 7d 0", "discard 2c")
    assert (game.end_reason, game.points, game.view().stakes) == (reason, points, stakes)


def with_no_stock(**options):
    pile = list(tm.minus(oracle.shoe(oracle.rules_of()), ["2c", "5d", "Kh"]))
    return holding("2c 5d", discard=pile, **options), pile


def test_the_pile_becomes_the_stock_when_a_card_is_needed():
    game, pile = with_no_stock()
    assert played(game.clone(), "draw discard", "discard 2c").view().stock_size == 0
    game.play("draw stock")
    cards = [*tm.minus(game.hand(0), ["2c", "5d"]), *stock_of(game)]
    assert (game.view().discard_pile, sorted(cards)) == (pile[-1:], sorted(pile[:-1]))
    assert cards not in (pile[:-1], pile[-2::-1])


@pytest.mark.parametrize("episode", ["hand", "match"])
def test_a_second_reshuffle_voids_the_deal(episode):
    game, pile = with_no_stock(episode=episode)
    for _ in pile[1:]:
        played(game, "draw stock")
        played(game, f"discard {game.view().hand[0]}")
    assert game.play("draw stock") == [0, 0]
    assert (game.end_reason, game.points, game.winners) == ("void", [0, 0], [])
    assert (game.is_over, game.view().dealer) == (episode == "hand", 1)


@pytest.mark.parametrize(("limit", "rebuilt"), [(0, 0), (2, 2), ("unlimited", 4)])
def test_how_often_the_stock_is_rebuilt(limit, rebuilt):
    game, pile = with_no_stock(stock_rebuilds=limit, max_turns=5 * 102)
    assert len(pile) == 102 + 1
    while not played(game, "draw stock").is_over:
        if played(game, f"discard {game.view().hand[0]}").is_over:
            break
    assert game.view().turn == (1 + rebuilt) * 102  # The first stock has been drawn.
    assert game.end_reason == ("max_turns" if limit == "unlimited" else "void")


@pytest.mark.parametrize("rule", ["to_open", "must_use", "after_opening"])
def test_only_the_first_player_takes_the_upcard_freely(rule):
    options = {"preset": "european", "opening_points": 150, "discard_draw": rule, "seed": 0}
    assert not is_legal(Game("kalooki", **options), "draw discard")
    game = played(Game("kalooki", first_upcard_free=True, **options), "draw discard")
    game.step(game.legal_actions()[0])
    assert game.view().turn == 1 and not is_legal(game, "draw discard")


def test_the_last_natural_card_releases_the_joker():
    start = partial(drawn, "9s Kc Kd 2h", "9c 9d 9h Jk", **OPENED)
    assert not is_legal(start(), "release 9s 0")
    game = played(start(release_from_full_set=True), "release 9s 0")
    assert table(game)[0] == "9c 9d 9h 9s" and not is_legal(game, "discard 2h")
    assert played(game, "meld Kc Kd Jk", "discard 2h").end_reason == "out"
    two_jokers = drawn("9s Kc Kd 2h", "9c 9d Jk Jk", release_from_full_set=True, **OPENED)
    assert not is_legal(two_jokers, "release 9s 0")


@pytest.mark.parametrize(
    ("totals", "options", "eliminated", "winners"),
    [
        ([0, 140, 141], {}, [False, False, True], []),
        ([150, 141, 141], {}, [False, True, True], [0]),
        ([0, 41, 40], {"elimination_score": 50}, [False, True, False], []),
        ([10, 0, 141], {"num_deals": 1}, [False] * 3, [0, 1]),
        ([0, 141, 141], {"num_deals": 3}, [False] * 3, []),
    ],
)
def test_the_end_of_a_match(totals, options, eliminated, winners):
    options = {"episode": "match", "totals": totals, **OPENED, **options}
    game = played(drawn("7h 8h", "4h 5h 6h", others=["Kh", "Kd"], **options), "layoff 7h 0")
    game.play("discard 8h")
    assert (game.view().eliminated, game.winners) == (eliminated, winners)


def test_all_go_over_together_on_a_third_void():
    game = holding("2c 5d", episode="match", totals=[150, 149], max_turns=1)
    for _ in range(3):
        assert (game.totals, game.view().dealer) == ([150, 149], 1)
        hands = [game.hand(0), game.hand(1)]
        played(game, "draw stock")
        game.play(f"discard {tm.minus(game.hand(0), hands[0])[0]}")
    totals = oracle.points(hands, [False] * 2, "void", oracle.rules_of())
    totals = [150 + totals[0], 149 + totals[1]]
    assert (game.totals, game.winners) == (totals, tm.lowest(totals, [0, 1]))


def crowded_position(preset, rng):
    options = preset | tables.random_rules(CHOICES | {"max_turns": [1, 500, 500]}, rng)
    options |= {"players": rng.choice([2, 3])}
    options.setdefault("discard_draw", rng.choice(["free", "to_open", "must_use", "must_use"]))
    rules = oracle.rules_of(**options)
    crowd, seat = tables.Crowd(oracle, rules, rng), rng.randrange(rules.players)
    is_opened, other = rng.random() < 0.4, (seat + 1) % rules.players
    owners = [seat] * is_opened + [other] * rng.randrange(3)
    melds = [meld for owner in owners if (meld := crowd.meld(owner, wild=0.35))]
    if rules.release_from_full_set and is_opened:
        cards = [crowd.ranks[0] + suit for suit in rng.sample("cdhs", 3)] + [JOKER]
        melds += [tm.read_meld(" ".join(cards), other)] * crowd.take(cards)
    count = rng.choice([0, 0, 1] if is_opened else [1, 1, 2, 2])
    held = [meld for _ in range(count) if (meld := crowd.meld(wild=0.12))]
    cards = [card for meld in held for card in meld.cards]
    cards += crowd.cards(rng.randint(1, 2) if held else rng.randint(2, 5), held + melds)
    rng.shuffle(cards)
    # An opening is put to the test when the hand is just enough for it, or just short.
    worth = sum(map(oracle.meld_value, held))
    options["opening_points"] = max(worth + rng.choice([-12, -3, 0, 0, 1, 3, 8]), 1)
    stock = crowd.cards(1, held + melds)
    return crowd.position(cards[1:], melds, cards[:1], stock, seat), options


def features(position, rules, turn):
    stage = "opened" if any(meld.owner == position.seat for meld in position.table) else "unopened"
    lines = list(turn.lines.values())
    if all(len(line) == 2 for line in lines):
        could_meld = tm.melds_in(position.hands[position.seat], oracle.is_valid, rules)
        return {"too little"} if could_meld and stage == "unopened" else set()
    takes = [line for line in lines if line[0] == "draw discard"]
    labels = {f"{stage} {rules.discard_draw} {'takes' if takes else 'may not take'}"}
    labels |= {f"{move} is a trap" for move in turn.traps}
    for move in {move for line in lines for move in line if move.startswith("release")}:
        *cards, number = move.split()[1:]
        melds = dict(enumerate(position.table))
        is_set = len(cards) == 2 or (int(number) in melds and melds[int(number)].kind == "set")
        labels.add(f"{rules.released_joker} from a {'set' if is_set else 'run'}")
        labels |= {"from a full set"} if is_set and len(cards) == 1 else set()
    if takes and rules.discard_draw == "must_use":
        quickest = min(takes, key=len)
        labels.add(f"used by {quickest[-2].split()[0]}")
    if stage == "unopened" and rules.opening_needs_pure_run:
        labels.add("pure run")
    return labels


@pytest.mark.parametrize(
    ("name", "preset", "is_full"),
    [
        ("kalooki51", {}, False),  # The next test sweeps this preset in full.
        ("kalooki", {"preset": "european"}, False),
        pytest.param("kalooki", {"preset": "european"}, True, marks=pytest.mark.exhaustive),
    ],
)
def test_the_masks_allow_exactly_what_the_rules_do(name, preset, is_full):
    rng = random.Random(name)
    positions = (crowded_position(preset, rng) for _ in range(900 if is_full else 130))
    seen = tables.compare_turns(name, oracle, positions, rng, features, 50, "stakes")
    draws = ["unopened to_open", "unopened must_use", "opened must_use"]
    assert not is_full or not tables.too_rare(
        seen,
        [
            *["too little", "pure run", "out", "kalooki", "max_turns"],
            *[f"{draw} {verdict}" for draw in draws for verdict in ("takes", "may not take")],
            *[f"{move} is a trap" for move in ("meld", "layoff", "release")],
            *[f"used by {move}" for move in ("meld", "layoff", "release")],
            *["use_now from a run", "use_now from a set", "keep from a run"],
        ],
        minimum=2,
    )


@quick_and_full
def test_the_masks_follow_the_rules_on_full_sets_and_the_first_upcard_in_kalooki51(is_full):
    rng, house = random.Random(0), {"release_from_full_set": True, "first_upcard_free": True}
    positions = (crowded_position(house, rng) for _ in range(900 if is_full else 130))
    seen = tables.compare_turns("kalooki51", oracle, positions, rng, features, 50, "stakes")
    labels = ["from a full set", "used by release", "release is a trap", "unopened must_use takes"]
    assert not is_full or not tables.too_rare(seen, labels)


class Referee(KalookiReferee):
    oracle = oracle
    stakes = None

    def start_hand(self):
        self.had_opened = [False] * self.rules.players
        self.stakes = self.stakes or [0] * self.rules.players
        return self.rules.hand_size

    def check_step(self, before, move):
        if move[0] == "discard":
            self.had_opened = self.opened()
            assert self.game.view().opened == self.had_opened

    def penalties(self, hands, opened, reason):
        if reason in ("out", "kalooki"):
            assert (reason == "out") == self.had_opened[self.mover]
            won = oracle.stakes(self.mover, self.seats, reason, self.rules)
            self.stakes = [a + b for a, b in zip(self.stakes, won, strict=True)]
        assert self.game.view().stakes == self.stakes
        return oracle.points(hands, opened, reason, self.rules)

    def move_on(self):
        if self.voids:
            return None
        winners = oracle.match_winners(self.totals, self.seats, self.deals_scored, self.rules)
        if winners is None:
            self.seats = oracle.survivors(self.totals, self.seats, self.rules)
            self.dealer = self.left_of(self.dealer)
            eliminated = [seat not in self.seats for seat in range(self.rules.players)]
            assert self.game.view().eliminated == eliminated
            self.seen["plays on without a seat"] += any(eliminated)
        return winners


@GAMES
@quick_and_full
def test_whole_hands_and_matches(name, preset, is_full):
    rng, seen = random.Random(name), Counter()
    choices = CHOICES | {"opening_points": [25, 70], "num_deals": [1, 2], "max_turns": [2, 25]}
    choices |= {"release_from_full_set": [True], "first_upcard_free": [True]}
    if preset:
        choices |= {"num_decks": [3, 4], "num_jokers": [0, 5, 10]}
    for players in ([2, 3, 4, 5] if preset else [2, 3, 4, 4]) * (16 if is_full else 3):
        options = preset | random_episode(choices, players, rng)
        Referee(name, options | {"elimination_score": rng.choice([20, 60])}, rng, seen).run()
    labels = ["out", "max_turns", "third void", "match", "plays on without a seat", "release"]
    assert not is_full or not tables.too_rare(seen, labels, minimum=1)
