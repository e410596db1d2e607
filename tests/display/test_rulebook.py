"""The rules in words are those in force, with nothing retracted and no setting's name."""

import contextlib
import dataclasses
import itertools
import random
import re

import pytest

from rummy_env import InvalidInput, Setup
from rummy_env.display.rulebook import rules_in_words
from tests.support.games import VARIANTS
from tests.support.guided import each_variant
from tests.support.options import random_options

PLAIN_FROM_THE_TABLE = {"players", "hand_size", "first_dealer", "next_dealer", "max_hands"}
NEVER_MATTERS = {"max_set_size"}


def told(name, **options):
    return rules_in_words(Setup(name, **options | {"episode": "match"}), with_text_moves=False)


@each_variant("gin")
def test_every_rule_is_told_and_no_setting_is_named(name):
    rng, game = random.Random(0), VARIANTS[name][0]
    tables = (random_options(name, rng) for _ in range(400))
    rules = dataclasses.fields(Setup(game, **next(tables)).rules)
    untold = {field.name for field in rules} - PLAIN_FROM_THE_TABLE - NEVER_MATTERS
    for count, (options, other) in enumerate(itertools.pairwise(tables)):
        text = told(game, **options)
        assert not re.search(r"_|None|True|False|[{}<>]|  |[ ,][.,]|multiplied by 1\b", text)
        for rule in untold & set(other):
            with contextlib.suppress(InvalidInput):
                if told(game, **options | {rule: other[rule]}) != text:
                    untold.remove(rule)
        if count > 40 and not untold:
            break
    assert not untold


@pytest.mark.parametrize(
    ("name", "options", "said", "unsaid"),
    [
        ("gin", {"preset": "online"}, "9 deadwood or less", "big gin"),
        ("gin", {"preset": "online"}, "the winner's bonus is 200", "first up-card"),
        ("gin", {"preset": "straight"}, "have no deadwood", "difference"),
        ("kalooki", {"preset": "european"}, "ace high.", "low ace"),
        ("kalooki", {"max_calls": 0}, "whole contract", "call"),
        ("rummy", {"preset": "online"}, "one new meld", "multiplied"),
        ("rummy500", {"jokers_per_deck": 0, "joker_swap": True}, "aces 15", "oker"),
        ("canasta", {"pile_always_frozen": True}, "two natural cards", "will do"),
        ("indian", {"allow_drop": False, "max_points": None}, "pays the winner", "80"),
        ("gin", {}, "cards that extend the knocker's melds", "spade"),
        ("gin", {"preset": "straight"}, "with no lay-offs", "the defender lays off"),
        ("rummy", {"num_deals": 3}, "highest total after 3 hands wins", "100"),
        ("rummy500", {"players": 5}, "It scores for you, whoever owns the meld", "1 deck"),
        (
            "kalooki",
            {"deals": [2, 9]},
            "Deal 2 has 10 cards and needs 2 threes and 1 four",
            "Deal 1",
        ),
        ("kalooki", {}, "Deal 9 has 16 cards and needs 4 fours.", "stake"),
        ("kalooki51", {}, "pays the winner 1 stake, or 2 for a kalooki", "release"),
        ("kalooki51", {}, "A set of four is closed", "lone joker"),
        ("kalooki", {"preset": "european"}, "swap for a table joker", "release"),
        ("canasta", {}, "With the stock empty, you must take the pile", "may meld, but not"),
        ("canasta", {"pile_always_frozen": True, "players": 2}, "one meld of each", "must take"),
        ("three_thirteen", {"court_values": "rank"}, "king 13", "courts 10"),
    ],
)
def test_a_rule_that_does_not_hold_is_not_stated(name, options, said, unsaid):
    assert said in told(name, **options)
    assert unsaid not in told(name, **options)


@pytest.mark.parametrize("name", VARIANTS)
def test_the_rules_at_the_table_name_no_text_move(name):
    rules = told(VARIANTS[name][0], preset=VARIANTS[name][1])
    assert "On a turn" in rules
    assert not re.search(r"[<>]|\b[2-9TJQK][cdhs]\b", rules)
