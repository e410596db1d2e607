"""Worlds sampled from a view."""

import itertools
import random
from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

from rummy_env import Follower, Game, InvalidInput, Views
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
        if checked > 60:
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
@pytest.mark.exhaustive_beyond("kalooki51", "canasta")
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


def drawn_out(name, seed, **options):
    """A game just before its end, in which nobody melds, and few take from the pile."""
    game, rng = Game(name, seed=seed, **options), random.Random(seed)
    while not game.is_over:
        last, plain = game.clone(), ("draw stock", "discard", "pass", "call", "allow")
        legal = [a for a in game.legal_actions() if game.setup.actions[a].kind in plain]
        may_take = game.view().phase == "draw" and 1 in game.legal_actions()
        game.step(1 if may_take and rng.random() < 0.1 else rng.choice(legal))
    return last


def assert_could_have_been_played(world, seat):
    follower = Follower(world.setup.game, seat, **world.setup.options)
    follower.see("\n".join(map(str, world.events(seat))))
    assert view_bytes(follower.view()) == view_bytes(world.view(seat))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("rummy", {"players": 4, "stock_passes": 3}),
        ("rummy", {"players": 3, "stock_passes": 3, "episode": "match", "max_hands": 2}),
        ("indian", {"players": 6, "max_turns": 100}),
        ("kalooki51", {"players": 4, "stock_rebuilds": 2}),
        ("kalooki", {"players": 4, "deals": [9]}),
        ("three_thirteen", {"players": 4, "last_round": 1}),
        ("three_thirteen", {"episode": "match", "last_round": 3}),
    ],
)
@pytest.mark.exhaustive_beyond("kalooki51")
def test_a_world_has_a_legal_past_after_rebuilt_stocks_and_where_going_out_is_automatic(
    name, options
):
    for seed in range(3 if name == "three_thirteen" else 1):
        game = drawn_out(name, seed, history=2000, **options)
        view = game.view(0)
        for world in (view.sample_world(seed), Views.of([view]).sample_worlds(2, seed).game(1)):
            assert world.events(0) == game.events(0)
            assert view_bytes(world.view(0)) == view_bytes(view)
            assert every_card(world) == every_card(game)
            for rival in {1, game.setup.players - 1}:
                assert_could_have_been_played(world, rival)


def test_an_opening_that_no_hand_could_finish_has_no_world():
    """Three runs make 18 of the 51 points, and of the five cards left only one is not known."""
    follower = Follower("kalooki51", 0)
    follower.see("seat 0 deals\nseat 0 is dealt 4c 5c 6c 7c 8c 4d 5d 6d 7d 8d 4h 5h 6h")
    follower.see("Kc is turned up\nseat 1: draw discard")
    for thrown, taken in [("Th", "9s"), ("Td", "Qd"), ("Tc", "6s")]:
        follower.see(f"seat 1: discard {thrown}\nseat 0: draw stock {taken}")
        follower.see(f"seat 0: discard {taken}\nseat 1: draw discard")
    follower.see("seat 1: meld Ac 2c 3c\nseat 1: meld Ad 2d 3d")
    assert follower.view().sample_world(0).legal_actions()
    follower.see("seat 1: meld Ah 2h 3h")
    for sample in (follower.view().sample_world, Views.of([follower.view()]).sample_worlds):
        with pytest.raises(InvalidInput, match="seat 1 could finish its turn"):
            sample(1000)


def test_a_take_at_the_wall_that_no_hand_could_knock_with_has_no_world():
    hands = ["2c 2d 2h 3c 3d 3h 4c 4d 4h 5c", "Kc Qd Jh Ts 9c 8d 7h 6s Kd Qh"]
    rest = [card for card in DECK if card not in " ".join(hands).split()]
    game = Game.from_position("gin", hands=hands, discard=rest[2:], preset="open_spiel", to_move=1)
    follower = Follower("gin", 0, preset="open_spiel")
    follower.see("\n".join([*map(str, game.events(0)), "seat 1: draw discard"]))
    with pytest.raises(InvalidInput, match="seat 1 could finish its turn"):
        follower.view().sample_world(0)
