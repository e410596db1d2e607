"""A refused click or drop names its rule: worked examples, and every gesture in bulk."""

import dataclasses
import re
from collections import Counter

import pytest

import agents
from rummy_env import Game, IllegalMove
from rummy_env.cards import cards_less
from tests.display.test_guide import CARD_NAME, moments, picks_to_try
from tests.oracles.cards import DECK
from tests.support.claims import check_claims
from tests.support.guided import each_variant, guide_of, position

RIVALS = ["4c 4d 4h 6c 6d 6h Jc Jd Jh", "7c 7d 7h Qc Qd Qh Ac Ad Ah", "4s 6s Js 7s Qs As 4c 6c Jc"]
OPENS_OTHERWISE = "5c 5d 5s Jk Kc Kd 2h 3h 4h 8s"
"""With the joker among the kings, and in no other way."""
SEVENS = (0, "7c 7d 7h 7s")


def canasta(hand, *moves, **facts):
    return position("canasta", *moves, hands=[hand, *RIVALS], **{"stock": "Ks"} | facts)


def jamaican(hand, *moves, **facts):
    table = [(0, "Ac Ad Ah"), (0, "2c 2d 2s"), (0, "3c 3d 3s")]
    facts = {"table": table, "stock": "Ks", "deals": [1], "max_calls": 0} | facts
    return position("kalooki", *moves, hands=[hand, *RIVALS], **facts)


def two_handed(name, hand, *moves, **facts):
    return position(name, *moves, hands=[hand, "Qc Qd 4s 6s"], **{"stock": "Ks"} | facts)


def fours(hand):
    table = [(0, "5h 6h 7h 8h"), (0, "2c 2d 2s"), (0, "3c 3d 3s")]
    return jamaican(hand, "draw stock", table=table, deals=[2])


def european(hand, *moves):
    return two_handed("kalooki", hand, *moves, preset="european", players=2, discard="9s")


def opened(name, hand, *table, then=(), **facts):
    """Seat 0 has a meld of its own, number 0, and has drawn the last card of `hand`."""
    *held, drawn = hand.split()
    facts = {"table": [(0, meld) for meld in ("Ac Ad Ah", *table)], "stock": drawn} | facts
    return two_handed(name, held, "draw stock", *then, **facts)


def without_stock(pile_top, table):
    hands = ["5s 6s 8s 9c", "Qc", "Qd", "Qh"]
    named = " ".join([*hands, pile_top, *(cards for _, cards in table), "3d 3d 3h 3h"]).split()
    pile = [*(Counter(DECK * 2 + ["Jk"] * 4) - Counter(named)).elements()]
    held = [card for card in pile if card[0] == "2" or card == "Jk"]
    hands[1] += " " + " ".join(held)
    pile = [*(card for card in pile if card not in held), pile_top]
    return position(
        "canasta", hands=hands, table=table, discard=pile, red_threes=["3d 3d 3h 3h", "", "", ""]
    )


LAST_TWO = (
    "You would have to put the joker from the swap on the table in this turn, and a card must"
)
EXAMPLES = [
    (
        lambda: position(
            "kalooki51", "draw stock", seed=0, stock="2c", hands=[OPENS_OTHERWISE, "Qc"]
        ),
        "5c 5d 5s Jk",
        "",
        "That makes 20 of the 51 points that you need to open, and you cannot meld the rest",
    ),
    (lambda: opened("kalooki51", "Jh Js", "Jc Jd Jk"), "Jh Js", "", LAST_TWO),
    (
        lambda: opened("kalooki", "Jh Js", "Jc Jd Jk", preset="european"),
        "Jh Js",
        "meld:1",
        LAST_TWO,
    ),
    (
        lambda: opened("kalooki51", "Jh Js 2h", "Jc Jd Jk", table=[(0, "Jc Jd Jk")]),
        "Jh Js",
        "",
        "That would leave no way to put the joker from the swap on the table in this turn.",
    ),
    (
        lambda: opened("kalooki51", "5h As", "4h Jk 6h", then=["layoff As 0"]),
        "5h",
        "meld:1",
        LAST_TWO,
    ),
    (
        lambda: two_handed(
            "rummy500",
            "8h 2c",
            "draw 9h",
            discard="9h 3d",
            table=[(1, "5h 6h 7h"), (1, "8c 8d 8s")],
        ),
        "8h",
        "meld:1",
        "That would leave no way to put 9♥ on the table in this turn.",
    ),
    (
        lambda: opened("kalooki51", "9s 2c 3d", "9c 9d 9h Jk"),
        "9s",
        "meld:1",
        "A set of four is closed, so no card goes on it, and no joker comes out.",
    ),
    (
        lambda: opened("rummy500", "Jk 2c 3d", "9c 9d 9h 9s"),
        "Jk",
        "meld:1",
        "A set of four is closed, so no card goes on it.",
    ),
    (
        lambda: without_stock("7h", [(0, "7c 7d 7s")]),
        "",
        "stock",
        "The stock is empty and 7♥ fits your meld, so you must take the pile.",
    ),
    (
        lambda: without_stock("Th", [(0, "7c 7d 7s")]),
        "",
        "stock",
        "The stock is empty, so end the hand.",
    ),
    (
        lambda: canasta("2c 2d 2h Jk 5s 6s", "draw stock", table=[(0, "7c 7d 2s")]),
        "2c 2d 2h Jk",
        "meld:0",
        "A meld holds 3 wild cards at most, not 5.",
    ),
    (
        lambda: canasta("5s 5s 5d 4d 4h 4s 9c Kd", discard="8d 5c"),
        "5s 5s 4d 4h 4s",
        "pile",
        "That makes 30 of the 50 points that you need to open",
    ),
    (
        lambda: canasta("Ks Kh 2c Jk 9c 9d", discard="8d Kc"),
        "Ks 2c",
        "pile",
        "so taking it needs 2 natural kings from your hand, and you picked 1.",
    ),
    (
        lambda: two_handed("rummy500", "8h 9h 2c", discard="7h 3d"),
        "8h 2c",
        "pile:0",
        "2♣ 7♥ 8♥ is no meld",
    ),
    (
        lambda: two_handed(
            "rummy500", "3h 4h 4c", "draw 4d", discard="4d 3d", table=[(1, "5h 6h 7h")]
        ),
        "3h 4h",
        "meld:0",
        "That would leave no way to put 4♦ on the table in this turn.",
    ),
    (
        lambda: canasta("5s 5s 9c Kd", discard="8d 5c"),
        "",
        "pile",
        "That makes 15 of the 50 points that you need to open",
    ),
    (
        lambda: canasta("5s 2c 9c Kd", discard="2d 5c", table=[SEVENS]),
        "",
        "pile",
        "The pile is frozen, so taking it needs 2 natural fives from your hand, and you hold 1.",
    ),
    (lambda: canasta("3s 3s 9c Kd", discard="8d 3c"), "", "pile", "blocked by the black three"),
    (
        lambda: canasta("9c 9d 9h 5s 8d", "draw stock"),
        "9c 9d 9h",
        "melds",
        "That makes 30 of the 50 points that you need to open",
    ),
    (lambda: canasta("Kc Kd 9h 5s", "draw stock"), "Kc Kd", "melds", "3 cards or more, not 2"),
    (lambda: canasta("8c 2d 2h 5s", "draw stock"), "8c 2d 2h", "melds", "2 natural cards, not 1"),
    (
        lambda: canasta("8c 8d 8h", "draw stock", table=[SEVENS]),
        "8c 8d 8h",
        "melds",
        "going out needs 1 canasta: your side has no canasta yet",
    ),
    (
        lambda: canasta("Ts 2c 9c Kd", "draw discard", discard="8d Th", table=[SEVENS]),
        "2c",
        "meld:1",
        "The natural card goes first",
    ),
    (
        lambda: canasta("8c 8d 2d 5s", "draw stock", table=[SEVENS, (1, "Ac Ad As")]),
        "8c 8d 2d",
        "meld:1",
        "the other side's",
    ),
    (lambda: fours("4h 9c Jk"), "4h", "meld:0", "A four grows upwards"),
    (
        lambda: fours("4h 9c Jk"),
        "Jk",
        "pile",
        "A joker may be discarded only from a hand of jokers",
    ),
    (
        lambda: jamaican("4h 9c", discard="9d"),
        "",
        "pile",
        "has laid down draws only from the stock",
    ),
    (
        lambda: jamaican("Td Jd Qd Kd 5c", "draw stock"),
        "Td Jd Qd Kd",
        "",
        "This deal allows only threes",
    ),
    (lambda: european("Ac 2c 3c 7d"), "", "pile", "only to open with it"),
    (lambda: european("Ac 2c 3c 7d", "draw stock"), "Ac 2c 3c", "", "aces are high"),
    (
        lambda: two_handed("kalooki51", "Jh Js 3c", "draw stock", table=[(1, "Jc Jd Jk")]),
        "Jh Js",
        "",
        "First open with 51 points.",
    ),
    (
        lambda: two_handed("kalooki51", "7h 8h 9h Th 3c", "draw stock"),
        "7h 8h 9h Th",
        "melds",
        "34 of the 51 points",
    ),
    (
        lambda: two_handed("rummy500", "Jh 3c", discard="9d 5s 2h"),
        "",
        "pile:0",
        "must go on the table in the same turn, and 9♦ could not",
    ),
    (
        lambda: two_handed("rummy500", "7h 3c", "draw stock", table=[(1, "5h 6h Jk")]),
        "7h",
        "meld:0",
        "no swaps",
    ),
    (
        lambda: two_handed("rummy", "9h 3c", "draw stock", table=[(0, "5h 6h 7h")]),
        "9h",
        "meld:0",
        "The run 5♥ to 7♥ takes 4♥ or 8♥ next, not 9♥.",
    ),
    (lambda: two_handed("rummy", "Qh Kh Ah 3c", "draw stock"), "Qh Kh Ah", "melds", "aces are low"),
]


@pytest.mark.parametrize(
    ("make", "cards", "place", "words"), EXAMPLES, ids=[e[3] for e in EXAMPLES]
)
def test_a_refusal_names_its_rule(make, cards, place, words):
    assert words in guide_of(make()).why_not(cards.split(), place)


def test_the_engine_gives_the_same_reason():
    game = canasta("9c 9d 9h 5s 8d", "draw stock")
    with pytest.raises(IllegalMove, match="30 of the 50 points that you need to open"):
        game.play("meld 9c 9d 9h")
    game = Game("kalooki51", seed=100)
    game.play("draw stock")
    with pytest.raises(IllegalMove, match="20 of the 51 points that you need to open"):
        game.play("meld 5c 5d 5s Jk")
    with pytest.raises(IllegalMove, match="20 of the 51 points that you need to open"):
        agents.TextAgent.read(game.view(), "MOVE: meld 5c 5d 5s Jk")


@pytest.mark.parametrize("move", ["swap Jh Js 1", "release Js Jh 1"])
def test_a_barred_place_is_refused_by_its_rule_as_text_and_as_an_action(move):
    game = opened("kalooki51", "Jh Js", "Jc Jd Jk")
    with pytest.raises(IllegalMove, match=LAST_TWO[1:]):
        game.play(move)
    game.play("layoff Jh set")
    with pytest.raises(IllegalMove, match=LAST_TWO[1:]):
        game.play("choose 1")


def test_a_refused_meld_names_every_card_that_the_hand_lacks():
    for name in ("rummy", "rummy500"):
        with pytest.raises(IllegalMove, match="7h and Jh are not in the hand"):
            two_handed(name, "8h 9h Th", "draw stock").play("meld 7h 8h 9h Th Jh")
    with pytest.raises(IllegalMove, match="the hand has only 1 copy of 9c"):
        canasta("9c 9d 5s", "draw stock").play("meld 9c 9c 9d")


def test_an_action_that_turns_the_corner_is_refused_for_that():
    game = opened("kalooki51", "Kc Ac Jk 2d")
    action = [action.name for action in game.setup.actions].index("meld run Kc Ac Jk")
    with pytest.raises(IllegalMove, match="may not turn the corner"):
        game.step(action)


def test_a_compulsory_take_is_announced():
    assert "you must take the pile" in guide_of(without_stock("7h", [(0, "7c 7d 7s")])).prompt()


def test_a_concealed_finish_is_not_called_an_opening():
    fours_and_fives = "4c 4d 4d 4h 4h 4s 4s 5c 5d 5h 5s"
    hands = [fours_and_fives, "6c 6d", "7c 7d", "8c 8d"]
    game = position(
        "canasta", "draw stock", hands=hands, stock="9c", episode="match", totals=[3000, 0, 3000, 0]
    )
    assert "cannot open with 120 points, but may meld your whole hand" in guide_of(game).prompt()
    game.play("meld 4c 4d 4d 4h 4h 4s 4s")
    assert guide_of(game).prompt() == "Meld your cards to go out."


ONE_RULE_EACH = r"""
^First.(draw|take|dig|end|choose|allow) ^Not.yet: ^You.have.drawn.already: ^Pick.a.card.first
^Put.your.cards.back never.go.on.it discard.is.one.card melds.stay.in.the.hand
may.not.be.discarded.yet must.be.(left.to|a).discard stock.is.(empty|closed)
passed.the.up-card up-card.is.on.offer you.must.knock on.the.hand's.first.turn
needs.\d.cards.or.more,.not \d.ranks?.and.\d.suits? has.no.gaps holds.each.(suit|card).once
holds.\d+.(wild.)?cards.at.most natural.cards?,.not aces.are.(high|low) Aces.are.(high|low)
turn.the.corner ^Only.\w+.(and.wild.cards.)?go.on takes.[^,]+.next,.not only.\d.jokers?
side.by.side grows.upwards no.swaps move.of.its.own no.end.to.move.to meld.of.your.own
can.be.borrowed allow.borrowing one.meld.a.turn in.the.same.turn,.and has.been.shown
^First.(put|open|finish|lay.down|add) no.way.to.(put|meld|open|finish|lay.down) hand.of.jokers
laid.down.draws call.or.pass deal.allows.only no.new.melds contract.comes.first must.differ.in
\d+.of.the.\d+.points may.be.taken.only pile.is.(blocked|frozen) aking.the.pile.needs
pile.of.one.card more.natural.cards.than one.meld.of.each.rank Black.threes of.one.rank
other.side's oing.out.needs.\d natural.card.goes.first no.card.to.keep has.no.discard
needs.3.cards,.and.you.hold hand.ends.when set.of.four.is.closed to.take.the.pile.with
"""
RULES = re.compile("|".join(ONE_RULE_EACH.split()))


CLAIMS_MET = {
    "rummy": {"meld_size", "ranks_and_suits", "next_cards"},
    "rummy500": {"meld_size", "gaps", "next_cards"},
    "kalooki51": {"opening_points", "points_due", "closed_set"},
    "european": {"opening_points", "points_due"},
    "kalooki": {"contract", "meld_size"},
    "canasta": {"opening_points", "pair_held", "wild_count", "canastas"},
}


def gestures(guide, rng):
    """Picks that are moves, picks that nearly are, and none; on the piles and on some melds."""
    view, places, picks = guide.view, guide.places(), picks_to_try(guide, rng)
    hand, wilds = view.hand, [card for card in view.hand if card in guide.wild_cards()]
    plays = [pick for pick in picks if len(pick) > 1 and guide.offers(pick)]
    picks = [(), *rng.sample(picks, min(len(picks), 4))]
    for pick in rng.sample(plays, min(len(plays), 2)):  # A legal play, and a wild card too many.
        picks += [[*pick, wild] for wild in cards_less(wilds, pick)[:1]]
    for part, model in [(0, rng.choice(hand)), (1, rng.choice(hand)), (0, view.upcard)]:
        if model and (alike := [c for c in hand if c[part] == model[part] or c in wilds]):
            picks.append(rng.sample(alike, rng.randint(1, min(len(alike), 5))))
    aims = {"", "stock", "pile", "melds", *rng.sample(places, 3)}
    return [(pick, place) for pick in picks for place in sorted(aims) if pick or place]


@each_variant("gin")
def test_every_refusal_names_a_rule_and_its_numbers_are_true(name):
    refused, checked = set(), Counter()
    for game, rng in moments(name, range(5), share=0.02):
        guide = guide_of(game)
        settings = [
            field.name for field in dataclasses.fields(game.setup.rules) if "_" in field.name
        ]
        for picked, place in gestures(guide, rng):
            offers = guide.offers_at(picked, place) if place else guide.offers(picked)
            reason = guide.why_not(picked, place)
            assert bool(offers) != bool(reason), (picked, place, str(game))
            assert all(sorted(offer.cards) == sorted(picked) for offer in offers if picked)
            words = " ".join([reason, *(offer.label for offer in offers)])
            assert not re.search(r"meld \d+\b(?! more|[♣♦♥♠])|draw discard|layoff", words)
            assert not CARD_NAME.search(words)
            assert not any(setting in words for setting in settings)
            if reason:
                found = RULES.search(reason)
                assert found, (reason, picked, place)
                checked.update(check_claims(guide.view, picked, place, reason))
                refused.add(found[0])
    assert len(refused) >= 5
    assert set(checked) >= CLAIMS_MET.get(name, set())
