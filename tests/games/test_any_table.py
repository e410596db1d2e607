"""Check the observation "any_table" against "cards" and its documented meaning."""

import itertools
import random

import numpy as np
import pytest

from rummy_env import Game, Setup, Views
from tests.oracles.cards import deadwood, is_meld, value
from tests.support.games import BUILT_IN, VARIANTS, observing
from tests.support.options import random_game
from tests.support.players import choose, random_style
from tests.support.sweeps import quick_for


def squashed(amount, half):
    return amount / (amount + half)


def seen(view, kind="any_table"):
    """Return each card's columns by name, and the numbers by name."""
    setup = observing(view.setup, kind)
    observation = Views.of([view]).encode(kind)[0]
    numbers = {name: observation[part] for name, part in setup.layout.items()}
    rows = {
        setup.cards[round(row[0] * len(setup.cards)) - 1]: {
            name: row[part] for name, part in setup.card_layout.items()
        }
        for row in numbers.pop("cards").reshape(setup.card_shape)
        if row[0]
    }
    return rows, numbers


def some_views(name, games, **options):
    for seed in range(games):
        rng = random.Random(seed)
        game, style = random_game(name, rng, **options), random_style(rng)
        for _ in range(200):
            game.step(choose(game.view(), style, rng))
            if game.is_over or rng.random() < 0.1:
                yield game.view(rng.randrange(game.setup.players))
            if game.is_over:
                break


def blocks_per_seat(name):
    """Return the blocks that grow with the table."""
    game, preset = VARIANTS[name]
    sizes = Setup(game, preset=preset).table_sizes
    few, many = (
        {block: part.stop - part.start for block, part in layout.items()}
        for layout in (Setup(game, preset=preset, players=sizes[end]).layout for end in (0, -1))
    )
    return {block for block in few if few[block] != many[block]}


def pooled(by_seat, is_plane):
    me, *others = by_seat
    between = np.array(others[1:-1] or [0 * me])
    places = [me, others[0], between.max(0) if is_plane else between.mean(0), others[-1]]
    return np.ravel(places + ([] if is_plane else [np.min(others, 0), np.max(others, 0)]))


@pytest.mark.parametrize("name", quick_for(["gin", "rummy500", "kalooki51"], VARIANTS))
def test_it_holds_what_cards_does_with_the_seats_pooled(name):
    pools, per_seat = 0, blocks_per_seat(name)
    for view in some_views(name, 3):
        (rows, numbers), (plain_rows, plain_numbers) = seen(view), seen(view, "cards")
        assert list(rows)[: len(plain_rows)] == list(plain_rows)
        pairs = [(rows[card], plain, True) for card, plain in plain_rows.items()]
        for own, plain, is_plane in [*pairs, (numbers, plain_numbers, False)]:
            values = np.concatenate(list(own.values()))
            assert values.min() >= 0 and values.max() <= 1, view
            for block, expected in plain.items():
                if block.startswith("past_"):
                    assert block not in own
                    continue
                if block in per_seat:
                    expected = pooled(expected.reshape(view.setup.players, -1), is_plane)
                    pools += 1
                    assert own[block].tolist() == pytest.approx(expected.tolist(), abs=1e-6), block
                else:
                    assert own[block].tolist() == expected.tolist(), block
        assert numbers["is_match"] == (view.setup.episode == "match")
        assert 2 + numbers.get("table_size", np.zeros(0)).sum() == view.setup.players
    assert bool(pools) == (len(view.setup.table_sizes) > 1)


@pytest.mark.parametrize(("game", "preset"), [*BUILT_IN.values(), ("rummy", "online")])
def test_it_has_one_shape_at_every_table_size(game, preset):
    setup = Setup(game, preset=preset, observation="any_table")
    for players in range(2, 10):
        if players not in setup.table_sizes:
            with pytest.raises(ValueError, match="players"):
                Setup(game, preset=preset, players=players)
            continue
        other = Setup(game, preset=preset, players=players, observation="any_table")
        assert (other.layout, other.card_layout) == (setup.layout, setup.card_layout)
        assert other.card_shape == setup.card_shape


def test_in_gin_the_look_ahead_is_that_of_trying_every_draw():
    knocking = 0
    for view in itertools.islice(some_views("gin", 30), 0, None, 4):
        (rows, numbers), unseen = seen(view), view.unseen
        cards = list(rows)

        def outs_of(kept, unseen=unseen):
            pairs = list(itertools.combinations(kept, 2))
            return [draw for draw in unseen if any(is_meld([*pair, draw]) for pair in pairs)]

        assert numbers["all_outs"] == pytest.approx(squashed(len(outs_of(cards)), 4))
        for card in random.Random(0).sample(cards, 2):
            kept = [other for other in cards if other != card]
            top = round(rows[card]["costliest_left"].item() * 15)
            saved = sum(max(top - value([draw]), 0) for draw in set(unseen) - set(outs_of(kept)))
            assert rows[card]["swap_gain"] == pytest.approx(
                squashed(saved, 3 * max(len(unseen), 1))
            )
            knocks = sum(
                min(deadwood({*kept, draw} - {shed}) for shed in [*kept, draw]) <= view.knock_limit
                for draw in unseen
            )
            assert rows[card]["knock_outs"] <= squashed(knocks, 4) + 1e-6
            knocking += knocks > 0 and rows[card]["knock_outs"] == pytest.approx(
                squashed(knocks, 4)
            )
    assert knocking > 5


def gin_after(*moves):
    hands = ["Ac 2c 3c 7d 7s 9h Th Kd Qs 4s", "8h 6h 5d 5c 2d 3d Jc Kc Ah 9c"]
    game = Game.from_position("gin", hands=hands, discard="7h", stock="Js 6d", to_move=1)
    for move in moves:
        game.play(move)
    return seen(game.view(0))


def test_a_pick_is_read_as_one_of_the_melds_that_are_left():
    rows, numbers = gin_after("draw discard", "discard Kc")
    # With two sevens and the 9h mine, 7h is in 5-6-7 or 6-7-8, or with odds of 0.15 in neither.
    assert rows["9h"]["extends_picks"] == pytest.approx(1 / 2.15)
    assert rows["7d"]["extends_picks"] == rows["Th"]["extends_picks"] == 0
    # Of the outs 8h and Jh, that seat may have the first in its meld.
    wanted = 1 / 2.15
    assert rows["Th"]["out_clues"][0] == pytest.approx(squashed(wanted, 1))
    assert rows["Th"]["costliest_left"] == pytest.approx(10 / 15)
    assert numbers["last_discards"] == pytest.approx([10 / 15, 0, 0])
    assert rows["Kd"]["discarded_near"] == pytest.approx([squashed(1, 1), 0, 0])


def test_a_discard_counts_for_less_as_it_ages():
    rows, numbers = gin_after(
        *("draw discard", "discard Kc", "draw stock", "discard Js", "draw stock", "discard 2d")
    )
    recency = 6 / (6 + 2)
    assert rows["Kd"]["discarded_near"][0] == pytest.approx(squashed(recency, 1))
    assert rows["Kd"]["feeds_lately"] == pytest.approx([(1 - recency) / 3, 1 / 3])
    assert numbers["last_discards"] == pytest.approx([2 / 15, 10 / 15, 0])


def test_with_several_packs_a_pair_keeps_its_outs_though_a_wild_completes_it():
    hands = ["4h 5h 6h 9c Tc Jk Kd Ks 2s", "Ac 2c 3c 4c 5c 6c 7c Ad 2d"]
    game = Game.from_position(
        "kalooki51",
        hands=hands,
        discard="7d",
        stock="Qh",
        table=[(0, "Th Jh Qh Kh Ah"), (1, "9s Ts Js Qs Ks As")],
    )
    rows, numbers = seen(game.view(0))
    assert {card for card, row in rows.items() if row["spare"]} == {
        "9c",
        "Tc",
        "Kd",
        "Ks",
        "2s",
        "7d",
    }
    # Two each of 8c and Jc, for 19 points; two Kc and one Kh, for 20.
    assert numbers["all_outs"] == pytest.approx(squashed(7, 8))
    assert numbers["pairs"] == pytest.approx(squashed(2, 2))
    unseen = 106 - 9 - 1 - 11
    for card, outs, points in [("9c", 4, 19), ("Kd", 3, 20), ("2s", 0, 0), ("5h", 0, 0)]:
        assert rows[card]["own_outs"] == pytest.approx(squashed(outs, 4))
        assert rows[card]["outs_left"] == pytest.approx(squashed(7 - outs, 8))
        assert rows[card]["own_gain"] == pytest.approx(squashed(outs * points / unseen, 1))
        assert rows[card]["gain_left"] == pytest.approx(squashed((136 - outs * points) / unseen, 3))
        assert rows[card]["in_pair"] == bool(outs)
    assert numbers["wilds_unseen"] == pytest.approx(squashed(1, 4))
    # For 5h: three pairs of other fives; and 3-4, 4-6 and 6-7, with half of 4h and 6h unseen.
    assert rows["5h"]["feeds"] == pytest.approx([squashed(3, 1), squashed(0.5 + 0.25 + 0.5, 1)])


def test_in_500_it_sees_what_a_discard_would_make_of_the_pile():
    game = Game.from_position("rummy500", hands=["7h 9s Kd", "2c 3d 4s"], discard="5h 9c 6h Ad")
    game.play("draw stock")
    rows, numbers = seen(game.view(0))
    assert [rows[card]["pile_melds"][0] for card in ("7h", "9s", "Kd")] == [1, 0, 0]
    assert rows["7h"]["pile_near"].tolist() == [0, 0.5, 0.5]
    assert rows["9s"]["pile_near"].tolist() == [0.5, 0, 0]
    assert numbers["pile_value"] == pytest.approx(squashed(5 + 9 + 6 + 15, 100))
