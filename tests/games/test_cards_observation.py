"""Check the observation "cards" against the planes of "features" and its documented meaning."""

import random
from collections import defaultdict

import numpy as np
import pytest

import agents
import rummy_env
from rummy_env import Batch, Game, Setup, Views
from tests.oracles.cards import DECK
from tests.support.games import BUILT_IN, GAMES, VARIANTS, observing
from tests.support.options import any_rules, random_game
from tests.support.players import choose, random_style
from tests.support.sweeps import quick_for

GET_ROWS = {"rummy500": ["upcard", "diggable", "hand"], "canasta": ["upcard", "in_question"]}


def blocks_of(views, kind):
    """Return the blocks of the first view."""
    layout = observing(views.setup, kind).layout
    observation = views.encode(kind)[0]
    return {name: observation[part] for name, part in layout.items()}


def check_against_features(view):
    """Check a view's rows, and return the number of cards that should have one."""
    setup, views = view.setup, Views.of([view])
    features, found = blocks_of(views, "features"), blocks_of(views, "cards")
    marked = [features[name].nonzero()[0] for name in GET_ROWS.get(setup.game, ["upcard", "hand"])]
    cards = list(dict.fromkeys(np.concatenate(marked)))
    expected = np.zeros(setup.card_shape, np.float32)
    planes = {
        name: features.pop(name).reshape(-1, len(setup.cards))
        for name in setup.card_layout
        if name != "card"
    }
    for row, card in zip(expected, cards, strict=False):
        row[setup.card_layout["card"]] = (card + 1) / len(setup.cards)
        for name, plane in planes.items():
            row[setup.card_layout[name]] = plane[:, card]
    np.testing.assert_array_equal(found.pop("cards"), expected.ravel(), str(view))
    assert list(found) == list(features)
    assert all(np.array_equal(found[name], features[name]) for name in found), view
    return len(cards)


@pytest.mark.parametrize("name", quick_for(["gin", *GET_ROWS], VARIANTS))
def test_it_holds_the_features_of_the_cards_that_matter(name):
    counts = set()
    for seed in range(4):
        rng = random.Random(seed)
        game, style = random_game(name, rng), random_style(rng)
        for _ in range(200):
            game.step(choose(game.view(), style, rng))
            if game.is_over or rng.random() < 0.15:
                counts.add(check_against_features(game.view(rng.randrange(game.setup.players))))
            if game.is_over:
                break
    assert len(counts) > 1


@pytest.mark.parametrize("observation", ["cards", "any_table", "any_rules"])
@pytest.mark.parametrize("game", ["gin", "rummy"])
def test_nothing_is_left_over_from_the_view_before(game, observation, monkeypatch):
    """Planes that are always written are not cleared."""
    monkeypatch.setattr(np, "empty_like", lambda scratch: np.full_like(scratch, np.nan))
    rng, played, views = random.Random(0), Game(game, seed=0), []
    while len(views) < 40 and not played.is_over:
        views.append(played.view())
        played.step(choose(views[-1], random_style(rng), rng))
    alone = [Views.of([view]).encode(observation)[0] for view in views]
    assert np.array_equal(Views.of(views).encode(observation), alone)


def test_a_hand_with_more_cards_than_rows_loses_its_last_ones():
    game = Game.from_position("rummy500", hands=[DECK[:25], DECK[25:30]], discard=[DECK[-1]])
    assert check_against_features(game.view(0)) == 26 > game.setup.card_shape[0]


def test_the_rows_name_the_up_card_and_then_the_hand():
    hands = ["Ac 2c 3c 4d 5d 7h Jh 7s 9s Ks", "Ad 2d 3h 4h 5s 6s 8c 8d Tc Qs"]
    view = Game.from_position("gin", hands=hands, discard="Qh", observation="cards").view(0)
    setup = view.setup
    rows = view.observation[setup.layout["cards"]].reshape(setup.card_shape)
    names = [setup.cards[round(52 * share) - 1] for share in rows[:, 0]]
    assert names == ["Qh", *hands[0].split()]
    assert rows[:, setup.card_layout["melded"]].ravel().tolist() == [0, 1, 1, 1, *[0] * 7]
    assert view.unseen == [card for card in DECK if card not in names]


@pytest.mark.parametrize("name", GAMES)
def test_blocks_tile_the_observation_and_a_row(name):
    setup = Setup(name, observation="cards")
    rows, width = setup.card_shape
    assert setup.layout["cards"] == slice(0, rows * width)
    for layout, size in [(setup.layout, setup.observation_size), (setup.card_layout, width)]:
        assert [column for part in layout.values() for column in range(size)[part]] == [
            *range(size)
        ]


@pytest.mark.parametrize(
    ("name", "action", "cards"),
    [
        ("gin", "draw discard", ""),
        ("gin", "knock Ks", "Ks"),
        ("rummy", "discard Ac", "Ac"),
        ("rummy", "meld Kc Kd Kh", "Kc Kd Kh"),
        ("rummy", "borrow Ks Kc Kd", "Kc Kd"),
        ("rummy500", "meld run Ks Jk Jk", "Ks Jk Jk"),
        ("kalooki", "meld run Js Qs Ks As", "Js Qs Ks As"),
        ("kalooki51", "layoff Jk for Ks", "Jk"),
        ("three_thirteen", "out 7h", "7h"),
        ("indian", "drop", ""),
        ("canasta", "layoff Jk for K", "Jk K"),
    ],
)
def test_the_table_of_the_cards_that_each_action_uses(name, action, cards):
    setup = Setup(name)
    table, used = setup.action_cards, [setup.cards.index(card) for card in cards.split()]
    assert (len(table), table.dtype) == (len(setup.actions), np.int64)
    row = table[[each.name for each in setup.actions].index(action)].tolist()
    assert row == used + [-1] * (len(row) - len(used))


@pytest.mark.exhaustive
def test_the_sizes_of_the_spaces_tell_the_layout():
    """A model that stable-baselines3 saved records no more than those."""
    layouts = defaultdict(set)
    for name, preset in BUILT_IN.values():
        for seed in range(100):
            setup = Setup(name, **any_rules(name, random.Random(seed), preset))
            for kind in ("planes", "features", "cards"):
                layout = setup._layouts[kind]
                layouts[layout.size, len(setup.actions)].add((layout.blocks, setup.actions))
    assert len(layouts) > 100 and all(len(found) == 1 for found in layouts.values())


def test_every_interface_gives_it():
    name = "gin"

    def expected(game, seat=None):
        return Views.of([game.view(seat)]).encode("cards")[0]

    batch = Batch(name, 12, seed=0, threads=3, observation="cards")
    batch.reset()
    for _ in range(20):
        step = batch.step(batch.random_actions())
    np.testing.assert_array_equal(step.observation, [expected(batch.game(i)) for i in range(12)])

    aec = rummy_env.raw_env(name, observation="cards")
    aec.reset(seed=0)
    assert aec.observation_space(aec.agent_selection).contains(aec.last()[0])
    np.testing.assert_array_equal(aec.last()[0]["observation"], expected(aec.game))

    options = {"opponent": agents.load("greedy", name), "observation": "cards"}
    env = rummy_env.RummyEnv(name, **options)
    observation, _ = env.reset(seed=0)
    assert env.observation_space.contains(observation)
    np.testing.assert_array_equal(observation, expected(env.game))

    vector = rummy_env.RummyVectorEnv(name, 3, **options)
    observations, _ = vector.reset(seed=0)
    assert vector.observation_space.contains(observations)
    np.testing.assert_array_equal(observations, vector.views().encode("cards"))
    np.testing.assert_array_equal(
        agents.RummyVecEnv(name, 3, seed=0, **options).reset(), observations
    )
