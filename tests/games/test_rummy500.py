"""Test 500 Rummy's worked examples, options, masks and whole matches."""

import random
from collections import Counter
from functools import partial

import pytest

from rummy_env import Setup
from tests.oracles import rummy500 as oracle
from tests.oracles.table_melds import JOKER, minus
from tests.support import tables
from tests.support.hidden import hands_of
from tests.support.sweeps import quick_and_full
from tests.support.table_referee import TableReferee, random_episode
from tests.support.tables import is_legal, played, table

holding = partial(tables.holding, "rummy500", others=["Ts"])
drawn = partial(tables.just_drawn, "rummy500", others=["Ts"])
SWAP = {"joker_swap": True}
WRAP = {"ace_mode": "wrap"}
CHOICES = {
    "jokers_per_deck": [0, 1],
    "card_values": ["simple"],
    "low_ace_value": [1, 5, 15],
    "ace_mode": ["wrap"],
    "top_discard_must_meld": [True],
    "deep_card_use": ["new_meld_only"],
    "layoff_requires_meld": [True],
    "must_discard_last": [True],
    "joker_swap": [True],
}


@pytest.mark.parametrize("options", [{}, {"players": 3}, {"card_values": "simple"}])
def test_defaults(options):
    expected, rules = vars(oracle.rules_of(**options)), Setup("rummy500", **options).rules
    assert {name: getattr(rules, name) for name in expected} == expected


def test_a_deep_draw():
    game = holding("9h Qc 4d", discard="5c Kd 7h 2s 8h")
    assert not is_legal(game, "draw Kd")
    assert not is_legal(game, "draw 7h", "discard 2s")
    played(game, "draw 7h", "meld 7h 8h 9h")
    assert (game.view().tabled, sorted(game.hand(0))) == ([24, 0], ["2s", "4d", "Qc"])
    assert played(game, "discard 2s").view().discard_pile == ["5c", "Kd", "2s"]


def test_a_chain_reaches_the_deep_card():
    start = partial(holding, "7s 2c", "4s 5s 6s", discard="8s Jd")
    assert played(start(), "draw 8s", "layoff 7s 0", "layoff 8s 0").view().tabled == [15, 15]
    assert not is_legal(start(deep_card_use="new_meld_only"), "draw 8s")
    assert not is_legal(start(layoff_requires_meld=True), "draw 8s")


def test_no_play_may_strand_the_deep_card():
    game = played(holding("9d 9h Th Jh", discard="9c 3d"), "draw 9c")
    assert not is_legal(game, "meld 9h Th Jh")
    assert is_legal(game, "meld 9c 9d 9h")


@pytest.mark.parametrize(
    ("meld", "options", "score"),
    [
        ("Ah 2h 3h", {}, 6),
        ("Qh Kh Ah", {}, 35),
        ("Ac Ad As", {}, 45),
        ("Kh Ah 2h", {}, None),
        ("Jk 2d 3d", {}, 20),
        ("Kh Ah 2h", WRAP, 27),
        ("Ah 2h 3h", WRAP, 6),
        ("Ah 2h 3h", {"low_ace_value": 15}, 20),
        ("Ah 2h 3h", {"card_values": "simple"}, 15),
        ("9h Th Jk", {"card_values": "simple"}, 30),
        ("set Qd Jk Jk", {}, 40),
        ("5c 5d 5h 5s Jk", {}, None),
    ],
)
def test_what_a_meld_scores(meld, options, score):
    game = drawn(f"{meld.removeprefix('set ')} 8s", **options)
    assert is_legal(game, f"meld {meld}") == (score is not None)
    assert score is None or played(game, f"meld {meld}").view().tabled == [score, 0]


TWO_TO_KING = " ".join(rank + "h" for rank in "23456789TJQK")


@pytest.mark.parametrize(
    ("run", "end", "score"),
    [
        ("2h 3h 4h", "", 1),
        ("Jh Qh Kh", "", 15),
        (TWO_TO_KING, "low", 1),
        (TWO_TO_KING, "high", 15),
    ],
)
def test_an_ace_laid_off(run, end, score):
    game = played(drawn("Ah Jk 8s", run), f"layoff Ah 0 {end}")
    assert game.view().tabled[0] == score
    assert is_legal(game, "layoff Jk 0") == (run != TWO_TO_KING)


def test_a_joker_keeps_its_place():
    game = drawn("7c 8c 2d", "5c 6c Jk")
    assert is_legal(game, "layoff 8c 0")
    assert not is_legal(game, "layoff 7c 0")
    assert not is_legal(game, "swap 7c 0")


def test_a_meld_needs_a_natural_card():
    assert not is_legal(drawn("Jk Jk Jk 5d", others=["2c", "3c", "4c", "5c"]), "meld Jk Jk Jk")


def test_the_choice_of_meld():
    game = drawn("8h 9h 2c", "8c 8d 8s", "5h 6h 7h")
    assert not is_legal(game, "layoff 8h 0", "layoff 9h 1")
    assert is_legal(game, "layoff 8h 1", "layoff 9h 1")


def test_two_decks():
    game = drawn("6d 6d 6s 6h Jk Jk", others=["2c", "3c", "4c", "5c"])
    assert not is_legal(game, "meld 6d 6d 6s")
    assert played(game, "meld 6d 6s Jk Jk").view().tabled[0] == 42
    assert not is_legal(game, "layoff 6h 0")


def test_a_draw_names_which_copy():
    game = holding("7c 7d", discard="2s 7h 9d 7h Kc", others=["2c", "3c", "4c", "5c"])
    assert played(game.clone(), "draw 7h").view().discard_pile == ["2s", "7h", "9d"]
    assert played(game, "draw 7h 2").view().discard_pile == ["2s"]
    assert is_legal(game, "meld 7c 7d 7h", "discard 7h")


def test_the_score_of_a_hand():
    game = drawn("Ah Jk As 4c 9d", "2h 3h 4h", own=["Kc Kd Ks"], others=["Tc Jc Qc"])
    played(game, "layoff Ah 0", "discard 9d", "draw discard", "meld Tc Jc Qc")
    assert game.play("discard 9d") == [-42, 42]
    assert (game.end_reason, game.points, game.winners) == ("out", [-3, 39], [1])


@pytest.mark.parametrize(
    ("totals", "options", "winners"),
    [
        ([510, 525, 300], {}, [1]),
        ([510, 510, 300], {}, []),
        ([547, 555, 300], {}, [1]),
        ([499, 0, -40], {}, []),
        ([500, 400, 300], {}, [0]),
        ([200, 100, 100], {"target_score": 200}, [0]),
    ],
)
def test_the_end_of_a_match(totals, options, winners):
    start = [total - points for total, points in zip(totals, [27, 35, -2], strict=True)]
    options = {"others": ["Ts", "2c"], "episode": "match", "totals": start, **options}
    game = drawn("9c 9d 9h", "Ac Ad As", **options)
    game.play("meld 9c 9d 9h")
    assert (game.totals, game.is_over, game.winners) == (totals, bool(winners), winners)


def test_the_top_discard():
    start = partial(holding, "5c 5d 5s", discard="2c Kh")
    assert not is_legal(start(), "draw discard", "discard Kh")
    assert is_legal(start(), "draw discard", "meld 5c 5d 5s", "discard Kh")
    assert not is_legal(start(top_discard_must_meld=True), "draw discard")


@pytest.mark.parametrize(("top", "may_take"), [("Kh", False), ("5h", True)])
def test_an_empty_stock(top, may_take):
    pile = [*minus(oracle.shoe(oracle.rules_of()), ["5c", "5d", "Ts", top]), top]
    game = holding("5c 5d", discard=pile)
    assert not is_legal(game, "draw stock")
    assert is_legal(game, "draw discard") == may_take
    game.play("stop")
    assert (game.end_reason, game.points, game.winners) == ("stop", [-10, -10], [0, 1])
    assert not is_legal(holding("5c 5d"), "stop")


def last_cards(stock, **options):
    """Seat 0 cannot table the up-card, and all other cards lie under it."""
    named = ["2c", "9d", "Kh", "Ts", "Js", *stock.split()]
    pile = [*minus(oracle.shoe(oracle.rules_of()), named), "Js"]
    return holding("2c 9d Kh", discard=pile, stock=stock, **options)


def test_the_upcard_may_stay_free_at_an_empty_stock():
    assert not is_legal(last_cards(""), "draw discard")
    game = played(last_cards("", empty_stock="free"), "draw discard")
    assert not is_legal(game, "discard Js")
    assert is_legal(game, "discard Kh", "stop")


def test_the_hand_may_end_with_the_stock():
    assert not played(last_cards("4h"), "draw stock", "discard Kh").is_over
    game = played(last_cards("4h", empty_stock="ends_hand"), "draw stock", "discard Kh")
    assert (game.end_reason, game.points) == ("stop", [-(2 + 9 + 4), -10])
    game = last_cards("", empty_stock="ends_hand")
    assert [game.action_name(action) for action in game.legal_actions()] == ["stop"]


def test_must_discard_last():
    game = drawn("5c 5d 5h 5s", must_discard_last=True)
    assert not is_legal(game, "meld 5c 5d 5h 5s")
    assert played(game, "meld 5c 5d 5h", "discard 5s").end_reason == "out"


@pytest.mark.parametrize(
    ("meld", "card", "after", "credit"),
    [
        ("5c 6c Jk", "7c", "5c 6c 7c", 18),
        ("Jk 2d 3d", "Ad", "Ad 2d 3d", 6),
        ("6d 6s Jk Jk", "6h", "6d 6h 6s Jk", 33),
    ],
)
def test_a_swap_credits_the_joker_s_owner(meld, card, after, credit):
    game = played(drawn(f"{card} 9s", meld, layoff_requires_meld=True, **SWAP), f"swap {card} 0")
    assert sorted(table(game)[0].split()) == sorted(after.split())
    assert (sorted(game.hand(0)), game.view().tabled) == (["9s", JOKER], [0, credit])


def test_a_joker_belongs_to_whoever_laid_it():
    game = played(drawn("Jk 8c 9s", "5c 6c 7c", **SWAP), "layoff Jk 0 high", "swap 8c 0")
    assert game.view().tabled == [8, 18]
    game = played(drawn("Jk 6h 9s", "6d 6s Jk", **SWAP), "layoff Jk 0", "swap 6h 0")
    assert game.view().tabled == [15, 18]


def test_a_swap_can_free_the_joker_that_the_deep_card_needs():
    start = partial(holding, "7c Kd 2s", "5c 6c Jk", discard="Kh 9d")
    assert is_legal(start(**SWAP), "draw Kh", "swap 7c 0", "meld Kd Kh Jk")
    assert not is_legal(start(), "draw Kh")
    assert not is_legal(holding("Kd 2s", "5c 6c Jk", discard="7c 9d", **SWAP), "draw 7c")


def crowded_position(rng):
    options = tables.random_rules(CHOICES | {"max_turns": [1, 500, 500]}, rng)
    options |= {"players": rng.choice([2, 3, 5, 6])} | (SWAP if rng.random() < 0.3 else {})
    rules = oracle.rules_of(**options)
    crowd, seat = tables.Crowd(oracle, rules, rng, width=5), rng.randrange(rules.players)
    melds = [crowd.meld(rng.randrange(rules.players), wild=0.3) for _ in range(rng.randrange(4))]
    melds = [meld for meld in melds if meld]
    hand = crowd.cards(rng.randint(1, 4), melds)
    pile = crowd.cards(rng.randint(2, 4), melds, wild=0.05)
    return crowd.position(hand, melds, pile, crowd.cards(1, melds), seat), options


def features(position, rules, turn):
    """Return what the deep draws of a position put to the test."""
    labels = {f"{move} strands the card" for move in turn.traps - {"draw"}}
    lines = [line for line in turn.lines.values() if line[0] != "draw stock"]
    for draw in {line[0] for line in lines} - {"draw discard"}:
        # The quickest way to table the deep card shows what it depends on.
        plays = min((line[1:] for line in lines if line[0] == draw), key=len)
        kinds = [play.split()[0] for play in plays if not play.startswith("discard")]
        labels |= {" then ".join(kinds[:2]), "deep joker" if JOKER in draw else "deep"}
        labels |= {"second copy"} if len(draw.split()) == 3 else set()
        labels |= {name for name in CHOICES if getattr(rules, name) in CHOICES[name]}
    return labels and labels | {"refused" for trap in turn.traps if trap == "draw"}


@quick_and_full
def test_the_masks_allow_exactly_what_the_rules_do(is_full):
    rng = random.Random(0)
    positions = (crowded_position(rng) for _ in range(1500 if is_full else 250))
    seen = tables.compare_turns("rummy500", oracle, positions, rng, features, 40, "tabled")
    assert not is_full or not tables.too_rare(
        seen,
        [
            *CHOICES,
            *["refused", "deep joker", "second copy", "out", "max_turns"],
            *["layoff then layoff", "meld then layoff", "swap then meld"],
            *[f"{move} strands the card" for move in ("meld", "layoff", "swap")],
        ],
    )


class Referee(TableReferee):
    oracle = oracle

    def start_hand(self):
        self.tabled, self.jokers = [0] * self.rules.players, []
        return self.rules.hand_size

    def check_step(self, before, move):
        rules, old_melds = self.rules, dict(enumerate(self.old_melds))
        for number, meld in enumerate(self.melds):
            old = old_melds.get(number)
            if meld == old:
                continue
            added = minus(meld.cards, old.cards if old else ())
            seat = self.mover
            if old and len(old.cards) == len(meld.cards):
                slot = number, oracle.joker_slot(meld, added[0])
                joker = next(joker for joker in self.jokers if joker[:2] == slot)
                self.jokers.remove(joker)
                seat = joker[2]
                self.tabled[seat] -= 15
            self.tabled[seat] += sum(oracle.placed_value(card, meld, rules) for card in added)
            places = minus(meld.stands_for, [*meld.naturals, *(old.stands_for if old else ())])
            for place in places if meld.kind == "run" else [JOKER] * added.count(JOKER):
                self.jokers.append((number, place, seat))
        assert self.game.view().tabled == self.tabled

    def score(self, before, move):
        hands, reason, seat = hands_of(before), self.game.end_reason, self.mover
        last_cards = hands[seat]
        if move[0] != "stop":
            hands[seat] = minus(last_cards, move[1:]) if move[0] == "discard" else []
        is_spent = self.rules.empty_stock == "ends_hand" and not before.view().stock_size
        stops = move[0] == "stop" or (is_spent and hands[seat])
        assert reason == ("stop" if stops else "max_turns" if hands[seat] else "out")
        assert reason != "stop" or not before.view().stock_size
        points = oracle.points(self.tabled, hands, self.rules)
        if move[0] not in ("stop", "discard"):
            points[seat] += oracle.hand_value(last_cards, self.rules)
            # The next deal hides where a last ace went. The masks' test checks that.
            as_low_ace = points[seat] - 15 + self.rules.low_ace_value
            if any(card[0] == "A" for card in last_cards) and self.game.points[seat] == as_low_ace:
                points[seat] = as_low_ace
        return points, oracle.highest(points)

    def move_on(self):
        self.dealer = self.left_of(self.dealer)
        return oracle.match_winners(self.totals, self.rules)


@quick_and_full
def test_whole_hands_and_matches(is_full):
    rng, seen = random.Random(0), Counter()
    choices = CHOICES | {"hand_size": [3, 5, 12, 12], "max_turns": [5, 20]}
    choices["empty_stock"] = ["free", "ends_hand"]
    for players in [*range(2, 9)] * (15 if is_full else 3):
        options = random_episode(choices, players, rng) | {"target_score": rng.choice([60, 150])}
        Referee("rummy500", options, rng, seen).run()
    assert not is_full or not tables.too_rare(
        seen, ["out", "stop", "max_turns", "match", "swap"], minimum=1
    )
