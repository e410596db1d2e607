"""Check every block of the observations against a plain oracle of its documented meaning."""

import random

import numpy as np
import pytest

from rummy_env import Batch, Game, Setup
from tests.oracles import observation as oracle
from tests.oracles.cards import DECK
from tests.support.games import (
    GAMES,
    GIN_AND_RUMMY,
    ONE_DECK,
    VARIANTS,
)
from tests.support.options import crowded_game, random_game
from tests.support.players import choose, random_style
from tests.support.referee import Referee
from tests.support.sweeps import quick_and_full, quick_for


def positions(name, games, share):
    """Yield a sample of the positions of seeded games, each with a seat, to move or not."""
    for seed in range(games):
        rng, is_position = random.Random(seed), seed % 2 == 1
        game = (crowded_game if is_position else random_game)(name, rng)
        referee, style = Referee(game, is_position), random_style(rng)
        while not game.is_over:
            if rng.random() < share:
                yield referee, rng.randrange(game.setup.players)
            referee.step(choose(game.view(), style, rng))


def blocks_of(view):
    observation = view.observation
    return {name: observation[part] for name, part in view.setup.layout.items()}


def assert_blocks(view, expected):
    blocks = blocks_of(view)
    wrong = [k for k in expected if not (abs(blocks[k] - expected[k]) <= 1e-6).all()]
    assert not wrong, f"{view.setup}\n{view}"
    return {name for name in expected if any(expected[name])}


@pytest.mark.parametrize("name", ["gin", "rummy"])
@quick_and_full
def test_planes_and_features(name, is_full):
    exercised = set()
    sample = positions(name, games=60 if is_full else 16, share=0.25)
    for number, (referee, seat) in enumerate(sample):
        exercised |= assert_planes(name, referee, seat)
        # The features' oracle is slow. With high_low they are estimates, which may count an ace at
        # both ends of its suit.
        if number % 10 == 0 and referee.rules.get("ace_mode") != "high_low":
            exercised |= assert_features(name, referee, seat)
    assert not is_full or exercised >= set(Setup(name).layout)


def assert_planes(name, referee, seat):
    hand, memory, history = referee.hand, referee.memory, referee.history
    view = referee.game.view(seat)
    reasons = view.setup.end_reasons[1:]
    expected = oracle.hand_planes(seat, hand, memory, referee.dealer)
    expected |= oracle.match_planes(seat, referee.rules, history, referee.totals, reasons)
    if name == "gin":
        expected |= oracle.gin_planes(hand)
    else:
        expected |= oracle.rummy_planes(seat, hand, memory, len(history))
    for fact in ("known", "discarded", "passed"):
        assert [set(cards) for cards in getattr(view, fact)] == getattr(memory, fact)
    assert view.discard_turns == memory.discard_turns
    assert set(view.unseen) == oracle.unseen_by(seat, hand, memory)
    return assert_blocks(view, expected)


def assert_features(name, referee, seat):
    view, features = referee.game.view(seat), oracle.Features(seat, referee.hand, referee.memory)
    assert_one_of_the_tied_arrangements(blocks_of(view), features)
    exercised = assert_blocks(view, features.shared() | getattr(features, name)())
    return exercised | {"melded", "loose_left", "loose_count"}


def test_a_hand_with_more_cards_than_lanes():
    hand = "Ac 3c 5c 7c 9c Jc Kc 2d 4d 6d 8d Td Qd 7h 7s Js Qs Ks"
    game = Game.from_position("rummy", hands=[hand, "2s"], discard="Kh", hand_size=18)
    referee = Referee(game, True)
    assert {"deadwood_left", "gain"} <= assert_features("rummy", referee, 0)


def assert_one_of_the_tied_arrangements(blocks, features):
    def counts(cards):
        return [pytest.approx(oracle.squash(len(r), 4)) for r in features.best_leftovers(cards)]

    cards = features.cards
    melded = [oracle.marks(cards - rest) for rest in features.best_leftovers(cards)]
    assert blocks["melded"].tolist() in melded
    for card, number in zip(DECK, blocks["loose_left"].tolist(), strict=True):
        assert number in (counts(cards - {card}) if card in cards else [0])
    if "loose_count" in blocks:
        assert blocks["loose_count"].item() in counts(features.mine)


@pytest.mark.parametrize("name", GAMES)
def test_features_begin_with_the_planes(name):
    planes, features = (Batch(name, 8, seed=1, observation=kind) for kind in ("planes", "features"))
    planes.reset(), features.reset()
    for _ in range(30):
        actions = planes.random_actions()
        short, long = planes.step(actions).observation, features.step(actions).observation
        assert short.shape[1] < long.shape[1]
        assert np.array_equal(short, long[:, : short.shape[1]])


@pytest.mark.parametrize("name", GAMES)
def test_blocks_tile_the_observation(name):
    setup = Setup(name)
    columns = range(setup.observation_size)
    assert [column for part in setup.layout.values() for column in columns[part]] == list(columns)


@pytest.mark.parametrize("name", VARIANTS)
@quick_and_full
def test_values_stay_between_zero_and_one_to_the_very_end(name, is_full):
    for seed in range((20 if name in ONE_DECK else 5) if is_full else 2):
        rng = random.Random(seed)
        start = crowded_game if seed % 2 and name in GIN_AND_RUMMY else random_game
        game, style, rows = start(name, rng), random_style(rng), []
        while not game.is_over:
            game.step(choose(game.view(), style, rng))
            rows.append(game.view(rng.randrange(game.setup.players)).observation)
        assert np.min(rows) >= 0 and np.max(rows) <= 1, game.setup


@pytest.mark.parametrize("count", [3, 8, 13])
@pytest.mark.parametrize("observation", ["planes", "features", "cards"])
@pytest.mark.parametrize("name", quick_for(["gin", "rummy500"], GAMES))
def test_streaming_past_the_cache_changes_nothing(name, observation, count, monkeypatch):
    batch = Batch(name, count, seed=0, episode="match", observation=observation)
    batch.reset()
    for _ in range(40):
        step = batch.step(batch.random_actions())
    monkeypatch.setattr("rummy_env.engine.staging.MAX_CACHED_BYTES", 0)
    assert (batch.views().observation == step.observation).all()


def test_a_position_shows_the_totals_that_it_was_given():
    hands = ["Ac 2c 3c 4d 5d 7h 7s 9s Jh Kd", "Ad 2d 3h 4h 5s 6s 8c 8d Tc Qs"]
    view = Game.from_position("gin", hands=hands, episode="match", totals=[50, 0]).view(1)
    assert view.observation[view.setup.layout["totals"]].tolist() == [0, 0.5]
