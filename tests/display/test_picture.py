"""The picture of the table, and the render mode and notebooks that show it."""

import random
import re
import sys
from collections import Counter
from xml.etree import ElementTree

import gymnasium
import numpy as np
import pytest

import rummy_env
from rummy_env import Game
from rummy_env.display.picture.cards import deck
from rummy_env.display.picture.table import draw_table
from tests.oracles.cards import DECK
from tests.support.guided import each_variant
from tests.support.hidden import hands_of
from tests.support.options import random_game
from tests.support.players import choose, random_style

SVG = "{http://www.w3.org/2000/svg}"


def parsed(view, **options):
    return ElementTree.fromstring(draw_table(view, **options).svg())


def cards_in(node):
    return [card.get("data-card") for card in node.iterfind(".//*[@data-card]")]


def zone(root, key, value):
    return root.find(f".//*[@data-{key}='{value}']")


def moments(name):
    for seed in range(2):
        rng = random.Random(seed)
        game, style = random_game(name, rng, episode="hand"), random_style(rng)
        while not game.is_over:
            if rng.random() < 8 / (len(game.moves) + 40):
                yield game, rng
            game.step(choose(game.view(), style, rng))
        yield game, rng


@each_variant("gin", "rummy500")
def test_the_picture_has_each_card_in_its_place_and_within_the_frame(name):
    for game, rng in moments(name):
        seat = rng.randrange(game.setup.players)
        view, root = game.view(seat), parsed(game.view(seat), shape=rng.choice(["wide", "narrow"]))
        held = [card.get("data-card") for card in root.iterfind(".//*[@data-held]")]
        first_out = getattr(view, "first_out", None)  # That hand lies in the middle, as melds.
        assert sorted(held) == ([] if seat == first_out else sorted(game.hand(seat)))
        for other, hand in enumerate(hands_of(game)):
            drawn = Counter(cards_in(zone(root, "seat", other)))
            if other == first_out:
                for number in range(len(view.melds)):
                    drawn.update(cards_in(zone(root, "place", f"meld:{number}")))
            assert drawn.total() == len(hand)
            if other != seat:
                assert drawn - Counter(back=len(hand)) == Counter(view.known[other])
        for number, (_, meld) in enumerate(getattr(view, "table", [])):
            assert sorted(cards_in(zone(root, "place", f"meld:{number}"))) == sorted(meld)
        assert cards_in(zone(root, "place", "pile"))[-1:] == view.discard_pile[-1:]
        for card in root.iterfind(".//*[@data-card]"):
            x, y, scale = map(float, re.findall(r"[-\d.]+", card.get("transform")))
            assert 0 <= x <= int(root.get("width")) - 72 * scale
            assert 0 <= y <= int(root.get("height")) - 100 * scale
        used = {use.get("href")[1:] for use in root.iter(f"{SVG}use")}
        assert used <= {node.get("id") for node in root.iter()}


def test_further_views_lay_their_hands_open():
    game = Game("rummy", seed=1, players=3)
    root = parsed(game.view(0), other_views=[game.view(2)])
    assert sorted(cards_in(zone(root, "seat", 2))) == sorted(game.hand(2))
    assert set(cards_in(zone(root, "seat", 1))) == {"back"}


def test_a_number_card_has_that_many_pips():
    cards = ElementTree.fromstring(deck())
    for card in DECK:
        if card[0] not in "JQK":
            drawn = cards.find(f"*[@id='card-{card}']")
            pips = drawn.findall(f"use[@href='#suit-{card[1]}']")
            assert len(pips) - 1 == "A23456789T".index(card[0]) + 1  # One is under the rank.


def test_names_stay_text():
    name = '<script>"&\x00'
    root = parsed(Game("gin", seed=0).view(0), names=["You", name])
    assert '<script>"& ' in [text.text for text in root.iter(f"{SVG}text")]
    assert not list(root.iter(f"{SVG}script"))


def test_a_notebook_shows_the_mover_s_side():
    game = Game("gin", seed=0)
    root = ElementTree.fromstring(game._repr_svg_())
    assert set(cards_in(root)) == {*game.hand(game.to_move), game.view().upcard, "back"}


def test_a_frame_has_the_colours_of_the_hand():
    def red_pixels(hand):
        env = rummy_env.raw_env("rummy", render_mode="rgb_array")
        game = Game.from_position("rummy", hands=[hand, "9s 9c"], discard="2c")
        env.reset(options={"game": game})
        frame = env.render()
        assert (frame.shape, frame.dtype) == ((640, 960, 3), np.uint8)
        return ((frame[..., 0] > 180) & (frame[..., 1] < 70)).sum()

    assert red_pixels("3s 5c 8s") == 0
    assert red_pixels("3h 5d 8h") > 1000


@pytest.mark.exhaustive
def test_the_video_recorder_films_a_hand(tmp_path):
    env = gymnasium.make("rummy_env/Gin-v0", render_mode="rgb_array", max_turns=4)
    env = gymnasium.wrappers.RecordVideo(env, str(tmp_path / "videos"))
    (_, info), is_over = env.reset(seed=0), False
    while not is_over:
        _, _, is_over, _, info = env.step(info["action_mask"].argmax())
    frames = list(env.recorded_frames)
    env.close()
    assert len({frame.tobytes() for frame in frames}) >= 4
    (video,) = tmp_path.glob("videos/*.mp4")
    assert video.stat().st_size > 5000


def test_the_vector_env_gives_a_frame_for_each_game():
    envs = gymnasium.make_vec("rummy_env/Gin-v0", num_envs=2, render_mode="rgb_array")
    envs.reset(seed=0)
    first, second = envs.render()
    assert first.shape == second.shape == (640, 960, 3)
    assert (first != second).any()


def test_a_missing_extra_is_named_at_the_first_picture(monkeypatch):
    monkeypatch.setitem(sys.modules, "resvg_py", None)
    monkeypatch.delitem(sys.modules, "rummy_env.display.picture.raster", raising=False)
    env = rummy_env.env("gin", render_mode="rgb_array")
    env.reset()
    with pytest.raises(rummy_env.InvalidInput, match=r"rgb_array needs resvg_py; .* \[play\]$"):
        env.render()
