"""At the table, no match is lost: to a restart, to another table, or to another tab."""

import pytest
from playwright.sync_api import expect

from rummy_env import Game, Setup
from tests.support.browser_table import Table
from tests.support.guided import position

GIN = ["As 2s 3s 7h 7c 7d Tc Jc Qc 4h", "Kh Kd 9s 8d 6c 5s 4d 3c 2h Ah"]


def knocked(sit, **options):
    """Knock for 58 - 4 points."""
    start = position("gin", hands=GIN, stock="Ks", **options)
    table = sit(start=start)
    for move in ("draw stock", "knock Ks"):
        table.make(move)
    return table, start.setup


def in_the_second_hand(sit):
    table, setup = knocked(sit, episode="match", next_dealer="loser")
    expect(table.page.locator("#scoring th.number").first).to_have_text(f"+{58 - 4}")
    table.click_button("Next hand")
    expect(table.page.locator("#scoring-panel")).to_be_hidden()
    assert table.game.moves[-1][0] == 0, "no move may tell the record that the hand was dealt"
    return table, setup


def expect_the_second_hand(table, hand):
    expect(table.page.locator("#sheet tfoot .number")).to_have_text(["54", "0"])
    assert table.hand == hand


def second_tab(table):
    other = Table(table.page.context.new_page(), table.store)
    other.page.goto(table.page.evaluate("location.href"))
    other.settle()
    return other


@pytest.mark.exhaustive
def test_a_match_outlasts_a_visit_to_another_table(sit, page):
    table, setup = in_the_second_hand(sit)
    hand = table.hand
    table = sit(Setup("rummy", first_dealer=1), restart=True)
    expect(page.locator("#notice")).to_contain_text("against greedy has other rules or players")
    expect(page.locator("#unfinished")).to_be_hidden()
    table.click_place("stock")
    expect_the_second_hand(sit(setup, restart=True), hand)


@pytest.mark.exhaustive
def test_a_browser_that_has_forgotten_a_match_is_offered_it(sit, page):
    table, setup = in_the_second_hand(sit)
    table.press("1")
    hand = table.hand
    page.evaluate("localStorage.clear(); history.replaceState(null, '', '/')")
    table = sit(setup, restart=True)
    expect(page.locator("#saved-games option")).to_contain_text(["Hand 2, 54 to 0"])
    table.click_button("Resume")
    expect_the_second_hand(table, hand)
    expect(page.locator("#unfinished")).to_be_hidden()
    page.reload()
    table.settle()
    expect_the_second_hand(table, hand)


@pytest.mark.exhaustive
def test_a_restart_just_after_next_hand_takes_the_next_move(sit, page):
    table, setup = in_the_second_hand(sit)
    moves = table.game.moves
    table = sit(setup, restart=True, reload=False)
    table.press("1")
    assert len(table.game.moves) > len(moves)
    expect(page.locator("#prompt.refused")).to_have_count(0)
    table.click_button("Rules")
    expect(page.locator("#options .changed td")).to_have_text(["next_dealer", "loser"])


@pytest.mark.exhaustive
def test_a_second_tab_follows_the_game_and_asks_before_it_leaves_it(sit, page):
    table, questions = sit(Setup("rummy", first_dealer=1)), []
    follower, stale = second_tab(table), second_tab(table)
    table.click_place("stock")
    follower.click_button("Hint")
    expect(follower.page.locator("[data-held]")).to_have_count(11)
    stale.page.once("dialog", lambda dialog: (questions.append(dialog.message), dialog.accept()))
    stale.click_button("New game")
    assert len(questions) == 1 and stale.game is not table.game
    table.make(f"discard {table.hand[0]}")
    assert len(table.game.view().discarded[0]) == 1
    follower.click_anywhere_on("stock")
    expect(follower.page.locator("#prompt")).to_contain_text("repeated or late")
    assert follower.hand == table.hand
    stale.click_button("Resume")
    assert stale.game is table.game


@pytest.mark.exhaustive
def test_a_record_that_cannot_be_saved_is_told_on_the_page(sit, page, tmp_path):
    (tmp_path / "records").write_text("in the way")
    table = sit(start=Game("rummy", seed=0, first_dealer=1))
    table.click_place("stock")
    expect(page.locator("#notice")).to_contain_text("could not be saved")
    table.make(f"discard {table.hand[0]}")
    page.once("dialog", lambda dialog: dialog.accept())
    table.click_button("New game")
    expect(page.locator("#notice")).to_contain_text("The last game stays open")
