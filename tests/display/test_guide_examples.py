"""Worked examples of what the guides offer and say, from the pages of rules."""

import random

import pytest

from rummy_env import Game
from rummy_env.display.words import format_card, format_cards_in
from tests.oracles import table_melds as oracle
from tests.oracles.cards import DECK, RANKS
from tests.support.guided import GIN_HANDS, after_offer, guide_of, labels, position

INDIAN_HANDS = ["2c 3c 4c 5h 6h 7h 9c 9d 9s Tc Td Ts Th", "Ac Ad 3d 4s 5s 6d 7s 8d Jc Jd Qc Qs 2s"]


def offered(game, cards=""):
    return labels(guide_of(game).offers(cards.split()))


def placed(game, cards=""):
    return [(offer.label, offer.place) for offer in guide_of(game).offers(cards.split())]


def why_not(game, cards):
    return guide_of(game).why_not(cards.split())


def test_gin_puts_a_knock_before_its_discard():
    game = position("gin", hands=GIN_HANDS, discard="Th", stock="5h")
    assert placed(game) == [("Draw from the stock", "stock"), ("Take 10♥", "pile")]
    assert why_not(game, "4d") == "First draw from the stock or take 10♥ from the pile."
    game.play("draw stock")
    assert placed(game, "5h") == [("Discard 5♥ and knock with 4", ""), ("Discard 5♥", "pile")]
    assert offered(game, "7d") == ["Discard 7♦"]
    assert labels(guide_of(game).suggested())[:2] == [
        "Discard 5♥ and knock with 4",
        "Discard 4♦ and knock with 5",
    ]


def test_gin_says_why_a_pick_is_no_move():
    game = position("gin", "draw discard", hands=GIN_HANDS, discard="Th")
    assert (
        why_not(game, "Th")
        == "It was taken from the pile this turn, so it may not be discarded yet."
    )
    assert why_not(game, "Kc") == "K♣ is not in the hand."
    assert why_not(game, "4d 4d") == "The hand has only 1 copy of 4♦."
    assert why_not(game, "Zz") == "Zz is not in the hand."
    assert why_not(game, "Ac 2c 3c").startswith("Pick just one card")
    assert why_not(game, "4d") == ""
    assert guide_of(game).playable() == set(GIN_HANDS[0].split())


def test_big_gin_needs_no_pick():
    game = position(
        "gin", "draw stock", hands=[GIN_HANDS[0].replace("4d", "4c"), GIN_HANDS[1]], stock="5c"
    )
    assert offered(game) == ["Go big gin"]
    assert offered(game, "5c")[0] == "Discard 5♣ and go gin"


def test_gin_at_the_wall_offers_only_the_knock():
    pile = [card for card in DECK if card not in " ".join([*GIN_HANDS, "Kh Ks 2h"]).split()]
    game = position("gin", hands=GIN_HANDS, discard=[*pile, "2h"], wall_knock=True)
    assert (
        guide_of(game).prompt() == "The stock is closed: take 2♥ to knock, or pass to end the hand."
    )
    game.play("draw discard")
    assert offered(game, "4d") == ["Discard 4♦ and knock with 2"]
    assert (
        why_not(game, "7d") == "You took the last discard with the stock closed, so you must knock."
    )


def test_oklahoma_shows_its_limit_and_its_double():
    game = position("gin", hands=GIN_HANDS, discard="5s", preset="oklahoma")
    assert guide_of(game).table_facts() == ["Knock at 5 or less", "Spade: scores double"]


def test_rummy_melds_cards_picked_in_any_order():
    game = position("rummy", "draw stock", hands=["7h 8h 9h Th 2c", "Ks"], stock="4d")
    (offer,) = guide_of(game).offers(["Th", "8h", "7h", "9h"])
    assert offer.label == "Meld 7♥ 8♥ 9♥ 10♥"
    assert after_offer(game, offer).view().table == [(0, ["7h", "8h", "9h", "Th"])]
    assert guide_of(game).suggested() == [offer]
    assert why_not(game, "7h 9h Th").startswith("7♥ 9♥ 10♥ is no meld")


def test_rummy_lays_off_at_both_ends_and_borrows():
    facts = {"table": [(0, "5h 6h 7h 8h")], "discard": "Th", "preset": "online"}
    game = position("rummy", "draw discard", hands=["4h 9h Qh 8c 8d", "Ks"], **facts)
    assert placed(game, "Th 4h 9h") == [("Lay off 4♥ 9♥ 10♥ on 5♥ 6♥ 7♥ 8♥", "meld:0")]
    assert placed(game, "8d 8c") == [("Borrow 8♥ to meld with 8♣ 8♦", "meld:0")]
    assert why_not(game, "9h Qh") == (
        "After 9♥, Q♥ cannot go there: the run 5♥ to 9♥ takes 4♥ or 10♥ next, not Q♥."
    )


def test_a_taken_card_is_playable_if_it_can_follow_another():
    facts = {"table": [(0, "5h 6h 7h")], "discard": "9h"}
    for other, playable in [("8h", {"8h", "9h", "2c"}), ("4h", {"4h", "2c"})]:
        game = position("rummy", "draw discard", hands=[f"{other} 2c", "Ks"], **facts)
        assert guide_of(game).playable() == playable


@pytest.mark.parametrize("must_discard_last", [False, True])
def test_going_out_by_lay_offs_in_a_match(must_discard_last):
    facts = {"table": [(0, "5h 6h 7h")], "episode": "match", "must_discard_last": must_discard_last}
    game = position("rummy", "draw stock", hands=["8h", "Ks"], stock="9h", **facts)
    if must_discard_last:
        assert why_not(game, "8h 9h").endswith(
            "9♥ cannot go there: a card must be left to discard."
        )
    else:
        assert labels(guide_of(game).suggested()) == ["Lay off 8♥ 9♥ on 5♥ 6♥ 7♥ and go out"]


def test_rummy500_offers_each_reading_of_the_jokers():
    game = position("rummy500", "draw stock", hands=["Qd Jk Jk 5h 6h", "Ks"], stock="2c")
    assert offered(game, "Jk Qd Jk") == [
        "Meld Q♦ Joker Joker (Jokers as queens)",
        "Meld Q♦ Joker Joker (Jokers as K♦ A♦)",
        "Meld Joker Q♦ Joker (Jokers as J♦ K♦)",
        "Meld Joker Joker Q♦ (Jokers as 10♦ J♦)",
    ]
    game = after_offer(game, guide_of(game).offers(["Jk", "6h", "5h"])[1])
    assert guide_of(game).table_melds() == [(0, ["Jk", "5h", "6h"], ["4h", "", ""], "")]
    assert placed(game, "Jk") == [
        ("Lay off Joker as 7♥ on Joker 5♥ 6♥", "meld:0"),
        ("Lay off Joker as 3♥ on Joker 5♥ 6♥", "meld:0"),
        ("Discard Joker", "pile"),
    ]


def test_rummy500_digs_down_to_a_card_that_must_then_be_tabled():
    game = position("rummy500", hands=["8h 9h Kc Kd 2s", "Qs"], discard="Ks 4c 7h 3d")
    assert placed(game) == [
        ("Draw from the stock", "stock"),
        ("Take 3♦", "pile"),
        ("Take 2 cards down to 7♥", "pile:2"),
        ("Take 4 cards down to K♠", "pile:0"),
    ]
    game.play("draw Ks")
    assert guide_of(game).prompt() == "Before you discard, put K♠ on the table."
    assert labels(guide_of(game).suggested()) == ["Meld K♣ K♦ K♠", "Meld 7♥ 8♥ 9♥"]
    assert why_not(game, "2s") == "First put K♠ on the table."


def test_rummy500_offers_both_places_of_a_card_before_and_during_the_choice():
    table = [(1, "5h 6h 7h"), (1, "9h Th Jh")]
    game = position("rummy500", "draw stock", hands=["8h 2c 9d", "Ks Qs"], table=table)
    places = [("Lay off 8♥ on 5♥ 6♥ 7♥", "meld:0"), ("Lay off 8♥ on 9♥ 10♥ J♥", "meld:1")]
    assert placed(game, "8h") == [*places, ("Discard 8♥", "pile")]
    game.play("layoff 8h run")
    assert guide_of(game).prompt() == "Choose a place for 8♥."
    assert placed(game) == placed(game, "8h") == places


@pytest.mark.parametrize("ace_mode", ["high_low", "wrap"])
def test_rummy500_offers_just_the_melds_and_lay_offs_of_the_oracle(ace_mode):
    def is_valid(meld, _):
        return oracle.is_set(meld) if meld.kind == "set" else oracle.is_run(meld, ace_mode)

    def extended(meld, cards):
        if not cards:
            return {meld}
        steps = ((card, oracle.lay_offs(meld, card, is_valid, None)) for card in cards)
        return {
            result
            for card, longer in steps
            for each in longer.values()
            for result in extended(each, oracle.minus(cards, [card]))
        }

    rng, sizes = random.Random(0), set()
    for _ in range(60):
        low = rng.randrange(11)
        run = oracle.read_meld("run " + " ".join(rank + "h" for rank in RANKS[low : low + 3]))
        near = [oracle.shifted(run.cards[0], steps) for steps in (-3, -2, -1, 3, 4, 5)]
        picked = rng.sample([*near, "Jk", "Jk", near[0][0] + "s"], rng.randint(1, 4))
        facts = {"table": [(0, run.cards)], "stock": "2c", "discard": "3c", "ace_mode": ace_mode}
        game = position("rummy500", "draw stock", hands=[picked, "4c"], **facts)
        whole = [m for m in oracle.melds_in(picked, is_valid, None) if len(m.cards) == len(picked)]
        expected = [(m.kind, m.cards, m.stands_for) for m in [*whole, *extended(run, picked)]]
        offers = [offer for offer in guide_of(game).offers(picked) if offer.place != "pile"]
        found = [after_offer(game, offer).view().melds[-1] for offer in offers]
        assert sorted((kind, sorted(cards), tuple(meant)) for _, kind, cards, meant in found) == (
            sorted((kind, sorted(cards), meant) for kind, cards, meant in expected)
        )
        sizes |= {(len(picked), offer.place) for offer in offers}
    assert sizes >= {(3, ""), (4, ""), (2, "meld:0"), (3, "meld:0")}


def test_kalooki51_counts_down_an_opening():
    hands = ["Kc Kd Kh 7s 8s 9s 2c 2d 2h 4d", "Ks"]
    game = position("kalooki51", "draw stock", hands=hands, stock="6c")
    assert guide_of(game).table_facts() == ["Open with 51 points"]
    assert guide_of(game).prompt().startswith("You may open with 51 points")
    game.play("meld Kc Kd Kh")
    assert guide_of(game).prompt() == "Before you discard, finish opening with 21 more points."
    assert guide_of(game).seat_facts(0) == []
    game.play("meld 7s 8s 9s")
    assert guide_of(game).seat_facts(0) == ["opened"]

    game = position("kalooki51", "draw stock", hands=["Kc Kd Kh 4d", "Ks"], stock="6c")
    assert (
        why_not(game, "Kc Kd Kh")
        == "That makes 30 of the 51 points that you need to open, and you cannot meld the rest "
        "this turn."
    )


def test_kalooki51_releases_a_joker_and_tells_twin_melds_apart():
    table = [(0, "Jc Jd Jk"), (0, "4s 5s 6s"), (1, "4s 5s 6s")]
    game = position("kalooki51", "draw stock", hands=["Jh Js 7s 2d", "Ks"], table=table, stock="9c")
    assert offered(game, "Js Jh") == ["Swap J♥ J♠ for the Joker in the jacks"]
    assert offered(game, "7s")[:2] == [
        "Lay off 7♠ on 4♠ 5♠ 6♠ (1st)",
        "Lay off 7♠ on 4♠ 5♠ 6♠ (2nd)",
    ]
    game.play("swap Jh Js 0")
    assert (
        guide_of(game).prompt() == "Before you discard, put the joker from the swap on the table."
    )
    assert guide_of(game).suggested()[0].cards == ["Jk"]


def test_kalooki_calls_are_offered_with_the_safe_answer_first():
    hands = ["7h 2c", "Ks Qs", "7c 7d"]
    game = position("kalooki", "draw stock", "discard 7h", hands=hands, deals=[2])
    assert guide_of(game).table_facts() == ["Deal 2 needs", "2 sets of three", "1 run of four"]
    assert placed(game) == [("Pass", ""), ("Call 7♥", "pile")]
    game.play("call")
    assert placed(game) == [
        ("Allow and draw from the stock", "stock"),
        ("Refuse and take 7♥", "pile"),
    ]
    game.play("allow")
    assert guide_of(game).seat_facts(2) == ["1 of 3 calls"]


def test_kalooki_tacks_on_at_the_open_end_and_moves_a_joker():
    facts = {"table": [(0, "5h Jk 7h 8h")], "stock": "2c", "deals": [2]}
    game = position("kalooki", "draw stock", hands=["4h 6h Th", "Ks", "Qs"], **facts)
    assert offered(game, "4h") == ["Discard 4♥"]
    assert offered(game, "6h")[0] == "Put 6♥ in the Joker's place in 5♥ Joker 7♥ 8♥"
    assert offered(game, "Th 6h") == ["Lay off 6♥ 10♥ on 5♥ Joker 7♥ 8♥ (Joker as 9♥)"]


@pytest.mark.parametrize("auto_go_out", [False, True], ids=["asked", "automatic"])
def test_three_thirteen_points_out_the_way_out_and_shows_the_real_wild_card(auto_go_out):
    facts = {"stock": "Kd", "auto_go_out": auto_go_out}
    game = position("three_thirteen", "draw stock", hands=["7h 3c 9h", "2c 5d Js"], **facts)
    assert guide_of(game).table_facts() == ["Round 1", "Wild: threes"]
    (offer,) = guide_of(game).suggested()
    assert offer.label == offered(game, "Kd")[0] == "Discard K♦ and go out"
    guide = guide_of(after_offer(game, offer))
    assert guide.table_melds() == [(0, ["7h", "3c", "9h"], ["", "8h", ""], "")]
    assert guide.prompt().startswith("This is your last turn")


def test_indian_never_puts_a_wrong_declaration_first():
    facts = {"stock": "Qh", "wild": "Kh", "allow_wrong_declare": True, "turn": 2}
    game = position("indian", hands=INDIAN_HANDS, discard="8s", **facts)
    assert offered(game) == ["Draw from the stock", "Take 8♠", "Drop for 40 points"]
    assert guide_of(game).wild_cards() == {"Jk", "Kc", "Kd", "Kh", "Ks"}
    assert guide_of(game).card_under_stock() == "Kh"
    game.play("draw stock")
    assert offered(game, "Qh") == ["Discard Q♥ and declare", "Discard Q♥"]
    assert offered(game, "2c") == ["Discard 2♣", "Discard 2♣ and declare wrongly"]
    assert labels(guide_of(game).suggested()) == ["Discard Q♥ and declare"]


def test_canasta_leads_through_taking_the_pile():
    hands = ["9c 9d 2h Kc Kd 5s 6s", "4c 4d", "7c 7d", "8c 8d"]
    game = position("canasta", hands=hands, discard="Jc Qc 9h")
    assert guide_of(game).table_facts() == ["First meld: 50 points"]
    assert [guide_of(game).seat_facts(seat) for seat in (1, 2)] == [[], ["partner"]]
    assert placed(game)[1] == ("Take the pile (3 cards)", "pile")
    game.play("draw discard")
    assert guide_of(game).prompt() == (
        "To get the rest of the pile, add 2 natural cards to the nines "
        "and meld 40 more points in all."
    )
    assert guide_of(game).playable() == {"9c", "9d", "2h"}
    assert why_not(game, "Kc Kd 2h") == "First add 2 natural cards to the nines."
    assert placed(game, "2h 9d 9c") == [("Add 9♣ 9♦ 2♥ to the nines", "meld:0")]
    game.play("meld 9c 9d")
    assert offered(game, "2h") == ["Add 2♥ to the nines"]
    assert offered(game, "2h Kd Kc") == ["Meld K♣ K♦ 2♥"]
    assert why_not(game, "Kc Kd") == "A new meld needs 3 cards or more, not 2."


def clicked(game, cards, place):
    """The label of the one move that a click makes, and the game after it."""
    (offer,) = guide_of(game).offers_at(cards.split(), place)
    assert offer in guide_of(game).offers(cards.split())
    return offer.label, after_offer(game, offer).view(0)


CANASTA_RIVALS = ["4c 4d", "7c 7d", "8c 8d"]


@pytest.mark.parametrize(
    ("picked", "table", "label", "melds"),
    [
        ("Ks Ks", "Qc Qd Qh", "with K♠ K♠", ["Qc Qd Qh", "Kc Ks Ks"]),
        ("2h Ks", "Qc Qd Qh", "with K♠ 2♥", ["Qc Qd Qh", "Kc Ks 2h"]),
        ("Ks", "Kd Kd Kh", "with K♠", ["Kc Kd Kd Kh Ks"]),
        ("Ks Ks 2h", "", "with K♠ K♠ 2♥", ["Kc Ks Ks 2h"]),
        ("9c Ks 2h Ks 9d", "", "with K♠ K♠ and meld 9♣ 9♦ 2♥", ["Kc Ks Ks", "9c 9d 2h"]),
    ],
)
def test_canasta_takes_the_pile_with_the_picked_cards(picked, table, label, melds):
    hands, table = ["Ks Ks 2h 9c 9d 5s 6s", *CANASTA_RIVALS], [(0, table)] if table else []
    game = position("canasta", hands=hands, table=table, discard="Jc Tc Kc")
    words, after = clicked(game, picked, "pile")
    assert words == f"Take the pile (3 cards) {label}"
    assert [" ".join(cards) for _, cards in after.table] == melds
    assert {"Jc", "Tc"} <= set(after.hand)


def test_canasta_asks_which_meld_a_spare_wild_card_joins_and_takes_nothing_for_a_lone_card():
    game = position("canasta", hands=["Ks Ks Jk 9c 9d 9h 5s", *CANASTA_RIVALS], discard="Jc Kc")
    assert offered(game, "Ks Ks Jk 9c 9d 9h") == [
        "Take the pile (2 cards) with K♠ K♠ Joker and meld 9♣ 9♦ 9♥",
        "Take the pile (2 cards) with K♠ K♠ and meld 9♣ 9♦ 9♥ Joker",
    ]
    assert offered(game, "Ks") == offered(game, "5s") == offered(game, "9c 9d 9h") == []
    _, after = clicked(game, "Ks Ks", "pile")
    assert after.discard_pile == ["Jc"]  # It waits for the rest of the opening.


@pytest.mark.parametrize(
    ("picked", "place", "label", "meld"),
    [
        ("Kc Kd", "pile:0", "Take 5 cards down to K♠, then meld K♣ K♦ K♠", "Kc Kd Ks"),
        ("8h", "pile:1", "Take 4 cards down to 7♥, then meld 6♥ 7♥ 8♥", "6h 7h 8h"),
        (
            "5c",
            "pile:2",
            "Take 3 cards down to 4♣, then lay off 4♣ 5♣ on 6♣ 7♣ 8♣",
            "4c 5c 6c 7c 8c",
        ),
        ("3s 3h", "pile", "Take 3♦, then meld 3♦ 3♥ 3♠", "3d 3h 3s"),
    ],
)
def test_rummy500_digs_and_melds_with_the_picked_cards(picked, place, label, meld):
    hands, table = ["8h Kc Kd 5c 3s 3h Js", "Qs"], [(1, "6c 7c 8c")]
    game = position("rummy500", hands=hands, table=table, discard="Ks 7h 4c 6h 3d")
    words, after = clicked(game, picked, place)
    assert (words, " ".join(after.table[-1][1])) == (label, meld)
    assert guide_of(game).offers_at(["Js"], place) == []


@pytest.mark.parametrize("name", ["rummy", "kalooki51"])
def test_picked_cards_meld_with_the_top_discard_in_other_games_too(name):
    game = position(name, hands=["Qh Kh Jc Jd Js 2c", "Ks"], discard="Jh")
    label, after = clicked(game, "Qh Kh", "pile")
    assert (label, after.table) == ("Take J♥, then meld J♥ Q♥ K♥", [(0, ["Jh", "Qh", "Kh"])])


def test_canasta_sends_a_wild_card_first_where_it_makes_a_canasta():
    table = [(0, "4c 4d 4h"), (1, "Qc Qd Qh"), (2, "Tc Tc Td Td Th Th")]
    hands = ["Jk 5s 6s 8s", "9c 9d", "7c 7d", "8c 8d"]
    game = position("canasta", "draw stock", hands=hands, table=table, stock="Ac")
    assert placed(game, "Jk") == [
        ("Add Joker to the tens", "meld:2"),
        ("Add Joker to the fours", "meld:0"),
        ("Discard Joker", "pile"),
    ]
    (offer,) = guide_of(game).suggested()
    assert guide_of(after_offer(game, offer)).table_melds()[2].note == "mixed canasta"


def test_text_moves_read_the_signs_of_labels():
    for card in DECK:
        rival = "2c" if card != "2c" else "3c"
        game = position("rummy", "draw stock", hands=[card, rival])
        game.play(f"Discard {format_card(card)}")
        assert game.view().discard_pile[-1] == card


@pytest.mark.parametrize(
    ("name", "table", "move", "result"),
    [
        ("rummy500", "7h 8h 9h", "layoff Joker 0 low", "Jk 7h 8h 9h"),
        ("rummy500", "7h 8h 9h", "layoff Joker for 10♥", "7h 8h 9h Jk"),
        ("rummy500", "7h 8h 9h", "meld 10♠ Joker Q♠", "Ts Jk Qs"),
        ("canasta", "Tc Td Th", "layoff Joker for 10", "Tc Td Th Jk"),
        ("canasta", "Tc Td Th", "layoff 2♥ for 10", "Tc Td Th 2h"),
    ],
)
def test_text_moves_read_jokers_and_tens_as_labels_print_them(name, table, move, result):
    game = Game.from_position(
        name, hands=["Jk Ts Qs 2h 5c", "Kc"], table=[(0, table)], stock="6d 6c"
    )
    game.play("draw stock")
    game.play(move)
    assert game.view().table[-1] == (0, result.split())


def test_a_rank_in_the_plural_is_not_taken_for_a_spade():
    assert format_cards_in("Ts does not fit a meld of kings") == "10♠ does not fit a meld of kings"
