"""Check the observation "any_rules" against "any_table", the planes and its documented meaning."""

from math import comb

import numpy as np
import pytest

from rummy_env import Game, Setup, Views
from tests.games.test_any_table import seen, some_views, squashed
from tests.support.games import BUILT_IN, VARIANTS, observing
from tests.support.sweeps import quick_for

RANKS = "A23456789TJQK"


def planes_of(view):
    """Return each block of `planes` with a row for each of its planes."""
    setup, observation = observing(view.setup, "planes"), Views.of([view]).encode("planes")[0]
    return {
        name: observation[part].reshape(-1, len(setup.cards))
        for name, part in setup.layout.items()
        if (part.stop - part.start) % len(setup.cards) == 0
    }


@pytest.mark.parametrize("name", quick_for(["gin", "canasta", "indian", "trio"], VARIANTS))
def test_it_holds_all_that_any_table_does(name):
    for view in some_views(name, 3):
        (rows, numbers), (old_rows, old_numbers) = seen(view, "any_rules"), seen(view)
        assert list(rows) == list(old_rows)
        for new, old in [
            *zip(rows.values(), old_rows.values(), strict=True),
            (numbers, old_numbers),
        ]:
            values = np.concatenate(list(new.values()))
            assert values.min() >= 0 and values.max() <= 1, view
            for block in old:
                np.testing.assert_array_equal(new[block], old[block])


@pytest.mark.parametrize(
    "name", quick_for(["gin", "indian"], sorted(BUILT_IN.keys() - {"canasta"}))
)
def test_it_says_where_the_cards_outside_the_hand_lie(name):
    checked = 0
    for view in some_views(name, 3):
        (rows, numbers), planes = seen(view, "any_rules"), planes_of(view)
        (recency,), (pile,) = planes["recency"], planes.get("pile", planes.get("buried"))
        surveyed = [planes["hand"][0], planes["unseen"][0], planes["known"][1]]
        surveyed += [planes["discarded"][1] * recency, pile * recency]
        by_card = [dict(zip(view.setup.cards, plane, strict=True)) for plane in surveyed]
        groups = {rank: [rank + suit for suit in "cdhs"] for rank in RANKS}
        groups |= {"Jk": ["Jk"]} if "Jk" in view.setup.cards else {}
        means = [
            {g: np.mean([p[c] for c in cards]) for g, cards in groups.items()} for p in by_card
        ]
        expected = [mean for plane in means for mean in plane.values()]
        np.testing.assert_allclose(numbers["by_rank"], expected, atol=1e-6)
        for card, row in rows.items():
            beside, group = ["none"] * 4, card
            if card != "Jk":
                padded, group = f"--{RANKS}--", card[0]
                beside = [padded[padded.index(group) + step] + card[1] for step in (-2, -1, 1, 2)]
            expected = [plane.get(other, 0) for plane in by_card for other in beside]
            np.testing.assert_allclose(row["neighbours"], expected, atol=1e-6)
            np.testing.assert_allclose(row["rank_mates"], [p[group] for p in means], atol=1e-6)
            checked += any(expected[8:16])
    assert checked > 10


def shown_rules(**options):
    return seen(Game("gin", seed=0, **options).view(), "any_rules")[1]["rules"]


@pytest.mark.parametrize(
    ("rule", "values", "sizes"),
    [
        ("knock_limit", [5, "upcard"], [5 / 16, 1]),
        ("gin_bonus", [10, 50], [15 / 36, 25 / 76]),
        ("max_takes", [50], [1]),
        ("spade_doubles", [True], [1]),
        ("next_dealer", ["loser", "alternate"], [1, 1]),
    ],
)
def test_each_way_of_changing_a_rule_has_a_number_of_its_own(rule, values, sizes):
    changed = np.array([shown_rules(**{rule: value}) for value in values])
    np.testing.assert_allclose(changed.sum(axis=1), sizes, rtol=1e-6)
    assert np.count_nonzero(changed) == np.count_nonzero(changed.any(axis=0)) == len(values)


def test_the_default_rules_are_all_zero_for_any_number_of_players():
    assert not shown_rules(first_dealer=1, max_hands=3).any()
    for players in Setup("rummy").table_sizes:
        assert not seen(Game("rummy", players=players).view(), "any_rules")[1]["rules"].any()


def test_the_lead_is_over_the_highest_and_the_lowest_opponent():
    checked = 0
    for view in some_views("rummy", 6, episode="match", players=4):
        own, others = view.totals[view.seat], np.delete(view.totals, view.seat)
        leads = [sign * (own - other) for other in (max(others), min(others)) for sign in (1, -1)]
        expected = [squashed(max(lead, 0), 50) for lead in leads]
        np.testing.assert_allclose(seen(view, "any_rules")[1]["lead"], expected, atol=1e-6)
        checked += any(expected)
    assert checked > 5


@pytest.mark.parametrize("match_format", ["deals", "pool"])
def test_indian_rummy_knows_when_a_drop_loses_the_match(match_format):
    rules, answers = {"match_format": match_format, "num_deals": 3, "pool_limit": 61}, set()
    for seed in range(12):
        game, rng = Game("indian", seed=seed, episode="match", **rules), np.random.default_rng(seed)
        while not game.is_over:
            view = game.view()
            moves = list(map(view.action_name, view.legal_actions()))
            if "drop" not in moves or rng.random() < 0.7:
                game.play(next(move for move in moves if move != "drop"))
                continue
            game.play("drop")
            has_lost = game.is_over and view.seat not in game.view(0).winners
            assert seen(view, "any_rules")[1]["drop_loses"] == has_lost
            answers.add(has_lost)
    assert answers == {False, True}


def test_canasta_s_odds_are_those_of_a_random_hand():
    game = Game("canasta", seed=3)
    view, (rows, numbers) = game.view(), seen(game.view(), "any_rules")
    visible = [*view.hand, *view.discard_pile]
    unseen = 104 - sum(card not in ("3d", "3h") for card in visible)

    def odds(copies):
        none, one = (comb(copies, n) * comb(unseen - copies, 11 - n) for n in (0, 1))
        return 1 - np.cumsum([none, one]) / comb(unseen, 11)

    naturals = rows.keys() & set("A456789TJQK")
    for rank in naturals:
        copies = 8 - sum(card[0] == rank and card != "Jk" for card in visible)
        np.testing.assert_allclose(rows[rank]["rival_holds"], odds(copies), rtol=1e-5)
    wilds = 12 - sum(card[0] == "2" or card == "Jk" for card in visible)
    np.testing.assert_allclose(numbers["rival_wild"], odds(wilds)[0], rtol=1e-5)
    assert len(naturals) > 3
