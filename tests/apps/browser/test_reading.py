"""What the table and the replays say is true, and can be read on a phone."""

import pytest
from playwright.sync_api import expect

import agents
from rummy_env import Game, GameRecord, Setup
from tests.support.guided import position

pytestmark = pytest.mark.exhaustive

PHONE = {"width": 390, "height": 844}
CUT_OFF = "cells => cells.filter(cell => cell.scrollWidth > cell.clientWidth + 1).length"


def test_the_header_and_the_rules_fit_a_phone(sit, page):
    page.set_viewport_size(PHONE | {"height": 400})
    table = sit(Setup("kalooki", preset="european"))
    tops = {button.bounding_box()["y"] for button in page.locator("header button").all()}
    assert len(tops) == 1 and page.locator("header").bounding_box()["height"] < 60
    table.click_button("Rules")
    assert page.locator("#rules").evaluate("rules => rules.scrollHeight > rules.clientHeight")
    expect(page.locator("#rules-title")).to_be_in_viewport()


def test_a_deep_pile_s_buttons_leave_the_table_in_view(sit, page):
    page.set_viewport_size(PHONE)
    pile = " ".join(rank + suit for suit in "cd" for rank in "23456789TJQ")
    table = sit(start=position("rummy500", hands=["Jk Jk 2h 9s", "Ks Kd"], discard=pile))
    assert page.locator("#offers button").count() > 19
    for part in ("#felt", "#offers"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    table.click_button("more moves")
    table.click_button("Take 22 cards")
    assert len(table.hand) == 26


def test_six_seats_have_names_that_can_be_read(sit, page):
    sit(Setup("rummy", players=6, episode="match"), opponent="greedy:version=1")
    names = page.locator("#sheet thead .number span")
    expect(names).to_have_count(6)
    for name in names.all():
        expect(name).to_have_css("font-size", "12px")
    assert page.locator("#sheet .sheet, #sheet th").evaluate_all(CUT_OFF) == 0


def test_a_replay_s_menus_have_room_and_each_seat_keeps_its_colour(page, tmp_path):
    page.set_viewport_size(PHONE)
    game = Game("indian", seed=0, players=3, episode="match", match_format="deals")
    while not game.is_over:
        game.play("drop")
    record = GameRecord(game, ["You", "expert:version=1", "search:policy=ppo"])
    agents.write_replay(tmp_path / "game.html", record, [])
    page.goto((tmp_path / "game.html").as_uri())
    expect(page.locator("main")).to_be_visible()
    for menu in ("#side", "#hand"):
        assert page.locator(menu).bounding_box()["width"] > 150
    colours = []
    for side in ("As you saw it", "As search:policy=ppo saw it"):
        page.select_option("#side", label=side)
        dots = (page.locator(f"[data-seat='{seat}'] circle").first for seat in range(3))
        colours.append([dot.get_attribute("fill") for dot in dots])
    assert colours[0] == colours[1] and len(set(colours[0])) == 3
