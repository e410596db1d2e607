"""Test kalooki's worked examples and options, and the Jamaican game's masks and matches.

European Kaluki's masks and matches are tested with those of Kalooki 51, whose oracle it shares.
"""

import random
from collections import Counter
from functools import partial

import pytest

from rummy_env import Game, Setup
from tests.oracles import jamaican as oracle
from tests.oracles import table_melds as tm
from tests.oracles.table_melds import JOKER
from tests.support import tables
from tests.support.hidden import stock_of
from tests.support.sweeps import quick_and_full
from tests.support.table_referee import KalookiReferee, random_episode
from tests.support.tables import is_legal, played, table

holding = partial(tables.holding, "kalooki", others=["Th", "Tc"], deals=[2])
drawn = partial(tables.just_drawn, "kalooki", others=["Th", "Tc"], deals=[2])
european = partial(tables.just_drawn, "kalooki", preset="european")
DOWN = {"own": ["2c 2d 2h", "3c 3d 3s", "4d 5d 6d 7d"]}
OPENED = {"own": ["3c 3d 3h 3s"]}
CHOICES = {
    "num_decks": [2, 3, 4],
    "num_jokers": [0, 6, 10],
    "extra_melds": ["any", "none"],
    "tack_both_ends": [True],
    "bend_multiplier": [1, 3],
}


@pytest.mark.parametrize("options", [{}, {"players": 5}])
def test_defaults(options):
    expected = vars(oracle.rules_of(**options)) | {"deals": "1,2,3,4,5,6,7,8,9"}
    rules = Setup("kalooki", **options).rules
    assert {name: getattr(rules, name) for name in expected} == expected


@pytest.mark.parametrize(
    ("meld", "is_valid"),
    [
        ("Kc Kc Jk", True),
        ("Qd Qs Jk Jk", True),
        ("5h Jk 7h Jk", True),
        ("9c Jk Jk", False),
        ("5h Jk Jk 8h", False),
        ("Ks As 2s 3s", False),
        ("5h 6h 7h", False),
        ("As 2s 3s 4s", True),
        ("Kc Kc Kd Kd Kh Ks Jk", True),
    ],
)
def test_threes_and_fours(meld, is_valid):
    assert is_legal(drawn(f"{meld} 8c", **DOWN), f"meld {meld}") == is_valid
    assert oracle.is_valid(tm.read_meld(meld)) == is_valid


@pytest.mark.parametrize(("four", "is_allowed"), [("9h Th Jh Qh", False), ("9s Ts Js Qs", True)])
def test_fours_differ_in_suit(four, is_allowed):
    game = drawn(f"8c 8d 8s 2h 3h 4h 5h {four} Kd", deals=[3])
    assert is_legal(game, "meld 8c 8d 8s") == is_allowed
    assert not is_allowed or is_legal(game, "meld 8c 8d 8s", "meld 2h 3h 4h 5h", f"meld {four}")


def test_threes_differ_in_rank():
    assert not is_legal(drawn("8c 8d 8s 8c 8d 8s 9c 9d 9h Kd", deals=[1]), "meld 9c 9d 9h")


@pytest.mark.parametrize("deal", oracle.DEALS)
def test_each_contract(deal):
    size, threes, fours = oracle.DEALS[deal]
    melds = [f"{r}c {r}d {r}h" for r in "9JQK"[:threes]]
    melds += [f"2{s} 3{s} 4{s} 5{s}" for s in "cdhs"[:fours]]
    game = drawn(" ".join([*melds, "8s"]), deals=[deal])
    for meld in melds:
        assert is_legal(game, "discard 8s") == (meld == melds[0])
        game.play(f"meld {meld}")
    assert played(game, "discard 8s").end_reason == "bend"
    assert Game("kalooki", seed=0, deals=[deal]).view().hand_sizes == [size] * 4


def test_the_low_end_opens_after_the_ace():
    game = drawn("8d Kd Ad Jk 9s", "9d Td Jd Qd", **DOWN)
    assert not is_legal(game, "layoff 8d 0")
    assert not is_legal(game, "layoff Kd 0", "layoff 8d 0")
    assert is_legal(game, "layoff Kd 0", "layoff Ad 0", "layoff 8d 0")
    assert is_legal(game, "layoff Kd 0", "layoff Jk 0", "layoff 8d 0")
    assert is_legal(drawn("8d 9s", "9d Td Jd Qd", tack_both_ends=True, **DOWN), "layoff 8d 0")
    assert not is_legal(drawn("Kd 9s", "9d Td Jd Qd"), "layoff Kd 0")


@pytest.mark.parametrize(
    ("four", "card", "both_ends", "after"),
    [
        ("5c Jk 7c 8c", "6c", False, "5c 6c 7c 8c Jk"),
        ("5c Jk 7c Jk", "6c", False, None),
        ("5c Jk 7c Jk", "8c", False, "5c Jk 7c 8c Jk"),
        ("5c Jk 7c 8c Jk", "6c", False, None),
        ("Js Jk Ks As", "Qs", False, "Jk Js Qs Ks As"),
        ("5c Jk 7c 8c", "6c", True, "5c 6c 7c 8c Jk"),
        ("5c Jk 7c Jk", "6c", True, "Jk 5c 6c 7c Jk"),
        ("5c 6c 7c Jk", "Jk", False, None),
        ("As 2s 3s 4s 5s Jk 7s 8s 9s Ts Js Qs Ks", "6s", False, None),
        ("As 2s 3s 4s 5s 6s 7s 8s 9s Ts Js Qs Ks", "As", False, None),
    ],
)
def test_a_joker_in_a_four(four, card, both_ends, after):
    game, move = drawn(f"{card} 9h", four, tack_both_ends=both_ends, **DOWN), f"layoff {card} 0"
    assert (table(played(game, move))[0] if is_legal(game, move) else None) == after
    tacks = oracle.tacks(tm.read_meld(four), card, oracle.rules_of(tack_both_ends=both_ends))
    assert [" ".join(meld.cards) for meld in tacks.values()] == [after] * bool(after)


@pytest.mark.parametrize(
    ("rule", "allowed"),
    [("contract_kinds", [True, False]), ("any", [True, True]), ("none", [False, False])],
)
def test_extra_melds(rule, allowed):
    own = ["2c 2d 2h", "3c 3d 3s", "4c 4d 4s"]
    game = drawn("9c 9d 9h 5s 6s 7s 8s Kd", own=own, deals=[1], extra_melds=rule)
    assert [is_legal(game, f"meld {meld}") for meld in ("9c 9d 9h", "5s 6s 7s 8s")] == allowed
    assert not is_legal(drawn("2c 2d 2s Kd", own=own, deals=[1], extra_melds=rule), "meld 2c 2d 2s")


def test_draws_and_discards():
    assert is_legal(holding("5c 9d", discard="Kh"), "draw discard", "discard Kh")
    assert not is_legal(holding("5c 9d", discard="Kh", **DOWN), "draw discard")
    assert not is_legal(drawn("Jk 9d"), "discard Jk")
    assert is_legal(drawn("Jk Jk"), "discard Jk")


@pytest.mark.parametrize(
    ("options", "reason", "penalty"),
    [({}, "bend", 166), ({"bend_multiplier": 3}, "bend", 249), (DOWN, "out", 83)],
)
def test_penalties(options, reason, penalty):
    game = drawn("8c 8d 8s 9c 9d 9h 4s 5s 6s 7s", others=["Jk As Ah Kd 7c", "Ad"], **options)
    played(game, "meld 8c 8d 8s", "meld 9c 9d 9h", "meld 4s 5s 6s 7s")
    assert (game.end_reason, game.points) == (reason, [0, penalty, penalty // 83])


def discarded(**options):
    """Seat 0 has discarded 7d, and seat 1 is the next to draw."""
    game = holding("7d 2s", others=["Th", "Tc", "Td"], discard="Qc", stock="9s Kc Kd", **options)
    return played(game, "draw stock", "discard 7d")


def test_an_allowed_call():
    game = discarded()
    assert (game.to_move, played(game, "call").to_move) == (2, 1)
    game.play("allow")
    if not is_legal(game, "discard Th"):
        assert not is_legal(game, "draw discard")
        game.play("draw stock")
    assert [sorted(game.hand(seat)) for seat in (1, 2)] == [["Kd", "Th"], ["7d", "Kc", "Tc"]]
    assert (game.view().calls, game.view().discard_pile) == ([0, 0, 1, 0], ["Qc"])
    assert played(game, "discard Th", "pass", "pass").to_move == 2


def test_a_refused_call():
    game = played(discarded(), "call", "refuse")
    assert (game.to_move, sorted(game.hand(1)), game.hand(2)) == (1, ["7d", "Th"], ["Tc"])
    assert game.view().calls == [0] * 4
    assert is_legal(game, "discard Th")


def test_a_mover_who_has_laid_down_cannot_refuse():
    game = holding("7d 2s", *DOWN["own"], stock="9s Kc")
    played(game, "draw stock", "discard 7d", "call")
    assert (sorted(game.hand(2)), game.to_move) == (["7d", "Kc", "Tc"], 1)


def test_no_calling():
    assert is_legal(discarded(max_calls=0), "draw discard")


def test_a_call_can_need_a_new_stock():
    pile = tm.minus(oracle.shoe(oracle.rules_of()), ["7d", "2s", "Th", "Tc", "9s"])
    game = holding("7d 2s", discard=list(pile), stock="9s")
    played(game, "draw stock", "discard 7d", "call", "allow")
    assert (len(game.hand(2)), game.view().discard_pile) == (3, [pile[-1]])
    assert len(stock_of(game)) + len(game.hand(1)) == len(pile) - 1


def test_the_lowest_totals_share_the_match():
    game = drawn("8d 9d", episode="match", totals=[30, 20, 21], **DOWN)
    played(game, "layoff 8d 2", "layoff 9d 2")
    assert (game.totals, game.winners) == ([30, 30, 31], [0, 1])


@pytest.mark.parametrize(
    ("melds", "opens"),
    [(["Tc Td Th", "2s 3s 4s"], False), (["Ac Ad Jk", "2s 3s 4s"], True), (["Jk Qh Kh Ah"], True)],
)
def test_european_openings(melds, opens):
    game, moves = european(" ".join([*melds, "8c"])), [f"meld {meld}" for meld in melds]
    assert is_legal(game, moves[0]) == opens
    assert not opens or played(game, *moves, "discard 8c").end_reason == "kalooki"


@pytest.mark.parametrize("meld", ["Ah 2h 3h", "8c 8c 8d"])
def test_not_european_melds(meld):
    assert not is_legal(european(f"{meld} 9s", **OPENED), f"meld {meld}")


def test_a_european_run_holds_13_cards():
    run = " ".join(rank + "h" for rank in "A23456789TJQK")
    assert not is_legal(european("Ah 9s", run, ace_mode="high_low", **OPENED), "layoff Ah 0")


def test_a_european_joker_in_a_set():
    game = european("9h 9s Kc Kd 2h", "9c 9d Jk", **OPENED)
    assert is_legal(game, "release 9h 9s 0", "meld Kc Kd Jk")
    assert not any(is_legal(game, "layoff 9h 0", f"{move} 9s 0") for move in ("layoff", "release"))


def test_a_european_turn_ends_with_a_discard():
    assert not is_legal(european("5d 6d 7d", **OPENED), "meld 5d 6d 7d")


@pytest.mark.parametrize(("total", "winners"), [(110, []), (111, [0])])
def test_european_elimination(total, winners):
    options = {"others": ["Jk Ad Qs 4c"], "episode": "match", "totals": [0, total], **OPENED}
    game = played(european("7h 8h", "4h 5h 6h", **options), "layoff 7h 0", "discard 8h")
    assert (game.points, game.winners) == ([0, 40], winners)


def crowded_position(rng):
    deal = rng.choice([1, 1, 2, 2, 2, 3, 3, 4, 5, 6, 7, 8, 9])
    options = tables.random_rules(CHOICES | {"max_turns": [1, 500, 500]}, rng)
    options |= {"players": rng.choice([3, 5]), "deals": [deal]}
    rules = oracle.rules_of(**options)
    crowd, seat = tables.Crowd(oracle, rules, rng, width=7), rng.randrange(rules.players)

    def melds_for(kinds, owner, wild, may_clash=False):
        melds = []
        for kind in kinds:
            meld = crowd.meld(owner, [kind], 4, wild, () if may_clash else melds)
            melds += [meld] if meld else []
        return melds

    is_down, contract = rng.random() < 0.5, oracle.contract(deal)
    own = melds_for(contract, seat, 0.35 if is_down else 0.1, not is_down and rng.random() < 0.3)
    if is_down and len(own) == len(contract):
        melds, held = own, melds_for(rng.choice([[], ["set"], ["run"]]), seat, 0.1)
    else:
        melds, held = melds_for(rng.choice([[], ["run"]]), (seat + 1) % rules.players, 0.3), own
    cards = [card for meld in held for card in meld.cards]
    cards += crowd.cards(rng.randint(1, 2) if held else rng.randint(2, 4), held + melds)
    rng.shuffle(cards)
    stock = crowd.cards(1, held + melds)
    return crowd.position(cards[1:], melds, cards[:1], stock, seat), options


def features(position, rules, turn):
    hand, lines = position.hands[position.seat], turn.lines.values()
    if any(meld.owner == position.seat for meld in position.table):
        labels = set()
        if tm.melds_in([*hand, *position.stock], oracle.is_valid, rules):
            may_meld = any(move.startswith("meld") for line in lines for move in line)
            labels.add(f"{rules.extra_melds} {'allows' if may_meld else 'refuses'}")
        for meld in (meld for meld in position.table if meld.kind == "run"):
            for card in hand:
                ends = oracle.tacks(meld, card, rules)
                if tm.in_jokers_place(meld, card):
                    labels.add(f"joker moves {next(iter(ends), 'nowhere')}")
                elif "low" in tm.lay_offs(meld, card, oracle.is_valid, rules):
                    labels.add("low end open" if "low" in ends else "low end shut")
        return labels
    draws = {line[0] for line in lines if line[1].startswith("meld")}
    labels = {["no contract", "one draw makes it", "either draw makes it"][len(draws)]}
    if draws:
        labels.add(f"{len(oracle.contract(rules.deals[0]))} melds")
        labels |= {"with a joker"} if JOKER in hand else set()
    return labels


@quick_and_full
def test_the_masks_allow_exactly_what_the_rules_do(is_full):
    rng = random.Random(0)
    positions = (crowded_position(rng) for _ in range(500 if is_full else 90))
    seen = tables.compare_turns("kalooki", oracle, positions, rng, features, 20)
    assert not is_full or not tables.too_rare(
        seen,
        [
            *["no contract", "one draw makes it", "either draw makes it", "with a joker"],
            *["3 melds", "4 melds", "bend", "out", "max_turns", "low end open", "low end shut"],
            *[f"joker moves {end}" for end in ("high", "low", "nowhere")],
            *["contract_kinds allows", "contract_kinds refuses", "any allows", "none refuses"],
        ],
        minimum=2,
    )


class Referee(KalookiReferee):
    oracle = oracle

    def start_hand(self):
        self.deal = self.game.view().deal
        if self.rules.episode == "match":
            assert self.deal == self.rules.deals[self.deals_scored]
        assert self.deal in self.rules.deals
        self.was_down, self.calls = [False] * self.rules.players, [0] * self.rules.players
        self.to_ask = oracle.callers(
            self.left_of(self.dealer), None, self.was_down, self.calls, self.rules
        )
        return oracle.DEALS[self.deal][0]

    def seat_to_act(self):
        return self.to_ask[0] if self.to_ask else self.mover

    def check_step(self, before, move):
        old, view = before.view(), self.game.view()
        assert (move[0] in ("call", "pass")) == bool(self.to_ask)
        if move[0] == "pass":
            self.to_ask.pop(0)
        elif move[0] == "call":
            self.caller, self.to_ask = old.seat, []
        elif move[0] == "refuse":
            assert sorted(view.hand) == sorted([*old.hand, old.upcard])
        elif move[0] == "discard":
            self.was_down = self.opened()
            assert view.opened == self.was_down
            own = [meld for meld in self.melds if meld.owner == old.seat]
            assert not own or oracle.may_own(own, self.deal, self.rules)
            self.to_ask = oracle.callers(
                self.mover, old.seat, self.was_down, self.calls, self.rules
            )
        if move[0] == "allow" or (move[0] == "call" and self.was_down[self.mover]):
            self.calls[self.caller] += 1
            gained = tm.minus(self.game.hand(self.caller), before.hand(self.caller))
            assert len(gained) == 2 and old.upcard in gained
            self.seen["last call"] += self.calls[self.caller] == self.rules.max_calls
        assert view.calls == self.calls

    def penalties(self, hands, opened, reason):
        if reason in ("out", "bend"):
            assert (reason == "out") == self.was_down[self.mover]
        return oracle.points(hands, reason, self.rules)

    def move_on(self):
        if self.deals_scored == len(self.rules.deals):
            return tm.lowest(self.totals, self.seats)
        if not self.voids:
            self.dealer = self.left_of(self.dealer)
        return None


@quick_and_full
def test_whole_hands_and_matches(is_full):
    rng, seen = random.Random(0), Counter()
    choices = CHOICES | {"num_decks": [3, 4], "max_calls": [0, 1, 5], "max_turns": [2, 2, 30]}
    for players in [3, 4, 5, 6] * (12 if is_full else 3):
        options = random_episode(choices, players, rng)
        options["deals"] = sorted(rng.sample(list(oracle.DEALS), rng.choice([1, 2])))
        Referee("kalooki", options, rng, seen).run()
    labels = ["out", "max_turns", "third void", "match", "allow", "refuse", "last call"]
    assert not is_full or not tables.too_rare(seen, labels, minimum=1)
