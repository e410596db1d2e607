"""A refused click or drop names its rule: worked examples, and every gesture in bulk."""

import dataclasses
import re

import pytest

from rummy_env import IllegalMove
from rummy_env.display.words import card_sign, plural_rank
from tests.display.test_guide import CARD_NAME, moments, picks_to_try
from tests.support.games import VARIANTS
from tests.support.guided import guide_of, position

RIVALS = ["4c 4d 4h 6c 6d 6h Jc Jd Jh", "7c 7d 7h Qc Qd Qh Ac Ad Ah", "4s 6s Js 7s Qs As 4c 6c Jc"]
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


EXAMPLES = [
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
^First.(put|open|finish|lay.down|add) no.way.to.(put|open|finish|lay.down) hand.of.jokers
laid.down.draws call.or.pass deal.allows.only no.new.melds contract.comes.first must.differ.in
\d+.of.the.\d+.points may.be.taken.only pile.is.(blocked|frozen) aking.the.pile.needs
pile.of.one.card more.natural.cards.than one.meld.of.each.rank Black.threes of.one.rank
other.side's oing.out.needs.\d natural.card.goes.first no.card.to.keep has.no.discard
needs.3.cards,.and.you.hold hand.ends.when
"""
RULES = re.compile("|".join(ONE_RULE_EACH.split()))


def gestures(guide, rng):
    """Picks that are moves, picks that nearly are, and none; on the piles and on some melds."""
    hand, places, picks = guide.view.hand, guide.places(), picks_to_try(guide, rng)
    picks = [(), *rng.sample(picks, min(len(picks), 4))]
    for part in (0, 1):
        model = rng.choice(hand)
        alike = [card for card in hand if card[part] == model[part] or card in guide.wild_cards()]
        picks.append(rng.sample(alike, rng.randint(1, min(len(alike), 5))))
    aims = {"stock", "pile", "melds", *rng.sample(places, 3)}
    return [(pick, place) for pick in picks for place in sorted(aims)]


def check_claims(guide, picked, place, reason):
    """The numbers and cards that a reason quotes are those on the table."""
    view = guide.view
    if found := re.search(r"natural (\w+) from your hand.*you hold (\d|none)", reason):
        held = [card for card in view.hand if card[0] == view.upcard[0] and card != "Jk"]
        assert found.groups() == (plural_rank(view.upcard[0]), str(len(held) or "none"))
        assert len(held) < 2
    if found := re.search(r"(\d+) of the (\d+) points", reason):
        assert 0 < int(found[1]) < int(found[2])
    if found := re.search(r"takes (.+) next, not (.+)\.", reason):
        assert found[2] in map(card_sign, picked)
        assert found[2] not in found[1].split(" or ")
    if found := re.search(r"cannot have another (.+)\.", reason):
        there = guide.table_melds()[int(place[5:])].cards if place.startswith("meld:") else []
        assert list(map(card_sign, [*picked, *there])).count(found[1]) > 1
    if "no canasta yet" in reason:
        assert all(len(cards) < 7 for owner, cards in view.table if owner % 2 == view.seat % 2)


@pytest.mark.parametrize("name", VARIANTS)
def test_no_gesture_gets_a_catch_all(name):
    refused = set()
    for game, rng in moments(name, range(5), share=0.02):
        guide = guide_of(game)
        settings = [
            field.name for field in dataclasses.fields(game.setup.rules) if "_" in field.name
        ]
        for picked, place in gestures(guide, rng):
            offers, reason = guide.offers_at(picked, place), guide.why_not(picked, place)
            assert bool(offers) != bool(reason), (picked, place, str(game))
            assert all(sorted(offer.cards) == sorted(picked) for offer in offers if picked)
            words = " ".join([reason, *(offer.label for offer in offers)])
            assert not re.search(r"meld \d+\b(?! more|[♣♦♥♠])|draw discard|layoff", words)
            assert not CARD_NAME.search(words)
            assert not any(setting in words for setting in settings)
            if reason:
                found = RULES.search(reason)
                assert found, (reason, picked, place)
                check_claims(guide, picked, place, reason)
                refused.add(found[0])
    assert len(refused) >= 5
