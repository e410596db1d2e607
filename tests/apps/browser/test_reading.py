"""What the table and the replays say is true, and can be read on a phone."""

from collections import Counter

import pytest
from playwright.sync_api import expect

import agents
from agents.apps.table.screen import replay_html
from rummy_env import Game, GameRecord, Setup
from tests.support.browser_table import sums_in_sight
from tests.support.guided import position

pytestmark = pytest.mark.exhaustive

PHONE = {"width": 390, "height": 844}
CUT_OFF = "cells => cells.filter(cell => cell.scrollWidth > cell.clientWidth + 1).length"


@pytest.fixture
def replay(page, tmp_path):
    def show(game, names=None, *, step=1, side="all", **options):
        path = tmp_path / "game.html"
        agents.write_replay(path, GameRecord(game, names), **options)
        page.goto(f"{path.as_uri()}#step={step}&side={side}")
        expect(page.locator("main")).to_be_visible()

    return show


def played_until(game, is_reached):
    greedy = agents.load("greedy", game.setup, seed=0)
    while not is_reached(game):
        game.step(greedy.choose(game.view()))
    return game


def test_the_table_s_score_sheet_shows_every_hand(sit, page):
    setup = Setup("indian", episode="match", match_format="deals", num_deals=20)
    table = sit(setup)
    session = table.session
    while len(session.hand_ends) < 12:
        session.deal_next() if session.is_paused else session.play(["drop"])
    page.reload()
    table.settle()
    assert sums_in_sight(page) == table.game.totals != [0, 0]


@pytest.mark.parametrize(
    "options", [{"game": "three_thirteen"}, {"game": "kalooki", "preset": "european"}]
)
def test_the_header_and_the_rules_fit_a_phone(options, sit, page):
    page.set_viewport_size(PHONE | {"height": 400})
    table = sit(Setup(**options))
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


def test_a_replay_s_menus_have_room_and_each_seat_keeps_its_colour(replay, page):
    page.set_viewport_size(PHONE)
    game = Game("indian", seed=0, players=3, episode="match", match_format="deals")
    while not game.is_over:
        game.play("drop")
    replay(game, ["You", "expert:version=1", "search:policy=ppo"], agents=[])
    for menu in ("#side", "#hand"):
        assert page.locator(menu).bounding_box()["width"] > 150
    colours = []
    for side in ("As you saw it", "As search:policy=ppo saw it"):
        page.select_option("#side", label=side)
        dots = (page.locator(f"[data-seat='{seat}'] circle").first for seat in range(3))
        colours.append([dot.get_attribute("fill") for dot in dots])
    assert colours[0] == colours[1] and len(set(colours[0])) == 3


def test_a_pass_on_a_call_is_told_as_one(replay, page):
    game = played_until(Game("kalooki", seed=0), lambda game: game.view().phase == "call")
    passer = game.to_move
    game.play("pass")
    names = ["Ann" if seat == passer else "Bo" for seat in range(game.setup.players)]
    other = (passer + 1) % game.setup.players
    replay(game, names, step=len(game.moves) + 1, side=other, agents=[])
    expect(page.locator("#now")).to_contain_text("Ann passed.")


def test_the_hand_that_went_out_is_drawn_once(replay, page):
    game = played_until(Game("three_thirteen", seed=0), lambda game: game.is_over)
    replay(game, step=999, agents=[])
    cards = "cards => cards.map(card => card.dataset.card)"
    drawn = page.locator("[data-seat] [data-card], [data-place^=meld] [data-card]")
    held = Counter(card for seat in range(game.setup.players) for card in game.hand(seat))
    assert Counter(drawn.evaluate_all(cards)) == held


@pytest.mark.parametrize(
    ("other_rules", "words"), [(False, "expert has no values"), (True, "ppo counts winnings")]
)
def test_a_drop_in_a_pool_is_given_no_cost_in_winnings(other_rules, words, sit, page):
    setup = Setup("indian", episode="match", match_format="pool", pool_limit=20, first_dealer=1)
    table = sit(setup, other_rules=other_rules, note="A note on <b>agents</b>.")
    expect(page.locator("#note")).to_have_text("A note on <b>agents</b>.")
    table.click_button("Drop")
    replay_html(table.session)  # This compiles the network, so that no wait includes that.
    page.goto(page.get_by_role("link", name="Watch the replay").evaluate("link => link.href"))
    expect(page.locator("#cost-meaning")).to_contain_text(words)
    expect(page.locator("#regrets li")).to_have_count(0)
    assert ("--other-rules brings ppo back" in page.inner_text("#caption")) != other_rules
