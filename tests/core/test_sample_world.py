"""Worlds sampled from a view."""

import itertools
import random
from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

from rummy_env import Game
from tests.oracles.cards import DECK, deadwood
from tests.support.games import (
    GAMES,
    ONE_DECK,
    VARIANTS,
    short_match,
)
from tests.support.hidden import every_card, hands_of, rearranged, stock_of, view_bytes
from tests.support.options import random_game
from tests.support.players import Style, choose, play_on, random_style


@pytest.mark.parametrize("name", VARIANTS)
def test_a_world_agrees_with_the_view_and_can_be_played(name):
    checked = 0
    for seed in itertools.count():
        if checked > 150:
            break
        rng = random.Random(seed)
        game, style = random_game(name, rng), random_style(rng)
        while not game.is_over:
            game.step(choose(game.view(), style, rng))
            if game.is_over or rng.random() < 0.08:
                view = game.view(rng.randrange(game.setup.players))
                world = view.sample_world(seed)
                assert view_bytes(world.view(view.seat)) == view_bytes(view)
                assert [len(hand) for hand in hands_of(world)] == view.hand_sizes
                assert all(Counter(k) <= Counter(world.hand(s)) for s, k in enumerate(view.known))
                assert every_card(world) == every_card(game)
                play_on(world, seed, moves=20)
                assert every_card(world) == every_card(game)
                checked += 1


@pytest.mark.parametrize("name", GAMES)
def test_unseen_cards_are_spread_evenly(name):
    game = Game(name, seed=3, **{"first_round": 9} if name == "three_thirteen" else {})
    play_on(game, 0, Style(eagerness=int(name in ONE_DECK)), moves=8)
    view = game.view(0)
    worlds = [view.sample_world(seed) for seed in range(1000)]
    held = Counter(card for world in worlds for card in world.hand(1))
    tops, bottoms = (Counter(stock_of(world)[end] for world in worlds) for end in (0, -1))
    for counts in (held, tops, bottoms):
        unseen = Counter(view.unseen)
        if name == "canasta":  # Red threes can only be in the stock.
            del unseen["3d"], unseen["3h"]
        counts = counts - Counter(view.known[1] * len(worlds)) if counts is held else counts
        found, copies = np.array([[counts[card], unseen[card]] for card in unseen]).T
        assert chisquare(found, copies * found.sum() / copies.sum()).pvalue > 0.001


@pytest.mark.parametrize("name", GAMES)
def test_a_world_follows_from_the_view_and_the_seed_alone(name):
    game = Game(name, seed=0, **short_match(name))
    twin = rearranged(game, hands_of(game), stock_of(game)[::-1])
    worlds = [g.view().sample_world(seed) for g, seed in [(game, 1), (twin, 1), (game, 2)]]
    assert stock_of(worlds[0]) == stock_of(worlds[1]) != stock_of(worlds[2])
    for played in (game, worlds[0]):
        while not played.view().hands_played:
            play_on(played, 0, moves=1)
    assert hands_of(game) != hands_of(worlds[0])


@pytest.mark.parametrize("name", ["rummy500", "kalooki51", "european", "kalooki", "canasta"])
def test_a_mover_in_the_midst_of_a_duty_gets_cards_that_can_meet_it(name):
    checked = 0
    for seed in itertools.count():
        rng = random.Random(seed)
        game = random_game(name, rng, episode="hand")
        while not game.is_over:
            kinds = {game.setup.actions[action].kind for action in game.legal_actions()}
            if game.view().phase in ("play", "choice") and "discard" not in kinds:
                world = game.view((game.to_move + 1) % game.setup.players).sample_world(seed)
                assert every_card(world) == every_card(game)
                while not world.is_over and world.view().turn == game.view().turn:
                    world.step(rng.choice(world.legal_actions()))
                checked += 1
            game.step(choose(game.view(), Style(skill=0.8), rng))
        if checked > 200:
            break


def test_a_hand_that_stayed_in_at_three_thirteen_is_not_complete():
    game = Game.from_position("three_thirteen", hands=["2c 7d Kh", "4c 9d Qh"], stock="5s")
    game.play("draw stock"), game.play("discard 5s")
    for seed in range(200):
        world = game.view(1).sample_world(seed)
        world.play("draw discard"), world.play("discard 5s")
        world.play("draw discard"), world.play("discard 5s")
        assert world.view().first_out is None


def after_recycling(recycle):
    hands = ["2c 5d", "Jc 9s", "3h 8h"]
    pile = [card for card in DECK if card not in [*" ".join(hands).split(), "Kd"]]
    game = Game.from_position("rummy", hands=hands, discard=pile, stock="Kd", recycle=recycle)
    for move in ("draw stock", "discard Kd", "draw stock", "discard Jc"):
        game.play(move)
    return game, set(pile)


def test_a_reshuffled_stock_holds_only_recycled_cards():
    game, recycled = after_recycling("shuffle")
    drawn = set()
    for seed in range(50):
        world = game.view(0).sample_world(seed)
        assert set(stock_of(world)) < recycled
        assert [len(recycled.intersection(hand)) for hand in hands_of(world)] == [0, 1, 0]
        drawn |= recycled.intersection(world.hand(1))
    assert len(drawn) > 15


def test_a_flipped_stock_keeps_its_order():
    game, recycled = after_recycling("flip")
    for seed in range(10):
        world = game.view(0).sample_world(seed)
        assert stock_of(world) == stock_of(game)
        assert recycled.intersection(world.hand(1)) == recycled.intersection(game.hand(1))


def test_whoever_takes_at_the_wall_can_knock():
    hands = ["4h 5h 6h 9c 9d 9h Js Qs Ks 3c", "7h 8h 9s Ts 2c 2d 2s Kd 7c 4c"]
    rest = [card for card in DECK if card not in [*" ".join(hands).split(), "Ad"]]
    game = Game.from_position("gin", hands=hands, discard=[*rest[2:], "Ad"], preset="open_spiel")
    game.play("draw discard")
    sampled = {frozenset(game.view(1).sample_world(seed).hand(0)) for seed in range(60)}
    assert len(sampled) > 1
    assert all(min(deadwood(hand - {card}) for card in hand) <= 10 for hand in sampled)
