"""At the table, a gesture makes the move that was meant or says why not, and nothing is lost."""

import shlex
import shutil

import pytest
from playwright.sync_api import expect

from rummy_env import Game, Setup
from tests.support.browser_table import Table
from tests.support.games import VARIANTS
from tests.support.guided import position

RIVALS = ["4c 4d 4h 6c", "7c 7d 7h Qc", "4s 6s Js 7s"]
GIN = ["As 2s 3s 7h 7c 7d Tc Jc Qc 4h", "Kh Kd 9s 8d 6c 5s 4d 3c 2h Ah"]


def prompt(table):
    return expect(table.page.locator("#prompt"))


def at_the_draw(sit, name):
    game, preset = VARIANTS[name]
    table = sit(Setup(game, preset=preset))
    while table.game.view().phase != "draw":
        if table.game.view().phase == "stock_only":
            break
        table.click_button("Allow" if table.game.view().phase == "answer" else "Pass")
    return table


@pytest.mark.parametrize("name", VARIANTS)
def test_a_card_dropped_on_a_pile_before_the_draw_draws_nothing(name, sit):
    table = at_the_draw(sit, name)
    moves = table.game.moves
    table.drag(table.hand[0], "pile")
    prompt(table).to_contain_text("draw from the stock")
    table.drag(table.hand[0], "stock")
    prompt(table).to_contain_text("never go on it")
    assert table.game.moves == moves


def test_canasta_s_pile_and_the_rivals_melds_say_why_not(sit):
    hands, melds = ["5s 5s 6d 6h 2d Kd", *RIVALS], [(1, "Ac Ad As")]
    table = sit(start=position("canasta", hands=hands, table=melds, discard="9d 5c", stock="Ks"))
    table.click_anywhere_on("pile")
    prompt(table).to_contain_text("15 of the 50 points that you need to open")
    table.click_place("stock")
    table.pick("6d", "6h", "2d")
    table.click_anywhere_on("meld:0")
    prompt(table).to_contain_text("the other side's")
    assert len(table.game.view().table) == 1


def test_a_discard_lands_anywhere_on_a_spread_pile_and_a_lay_off_shows_whose_it_is(sit, page):
    hands, melds = ["8h 2c 9s", "Ks Qd"], [(1, "5h 6h 7h")]
    table = sit(
        start=position("rummy500", hands=hands, table=melds, discard="3d 4s Jc", stock="Kc")
    )
    table.click_anywhere_on("pile:0")
    prompt(table).to_contain_text("3♦ could not")
    table.click_place("stock")
    table.drag("8h", "meld:0")
    expect(page.locator("[data-card='8h'] [data-credit='0']")).to_have_count(1)
    table.drag("2c", "pile:0")
    assert table.game.view().discarded[0] == ["2c"]
    expect(page.locator("[data-credit]")).to_have_count(1)


@pytest.mark.parametrize("size", [(1280, 800), (740, 360), (390, 700), (320, 600)])
def test_no_button_covers_the_hand_or_is_cut_off(size, sit, page):
    runs = [
        (0, f"{low}{suit} {mid}{suit} {high}{suit}")
        for suit in "cdhs"
        for low, mid, high in ("345", "9TJ")
    ]
    page.set_viewport_size({"width": size[0], "height": size[1]})
    hands = ["Jk Kc Ad", "Ks Qd"]
    table = sit(start=position("rummy500", "draw stock", hands=hands, table=runs, stock="As"))
    table.pick("Jk")
    buttons = [button.bounding_box() for button in page.locator("#offers button").all()]
    cards = [card.bounding_box() for card in page.locator("[data-held]").all()]
    assert len(buttons) == 18
    assert min(box["y"] for box in buttons) > max(box["y"] + box["height"] for box in cards)
    assert all(0 <= box["x"] <= size[0] - box["width"] for box in buttons)
    assert page.locator("h1").bounding_box()["height"] < 30


def test_a_long_name_in_wide_letters_stays_on_its_plate(sit, page, tmp_path):
    bot = tmp_path / f"{'麻雀' * 20}.py"
    bot.write_text("def play(view):\n    return view.legal_actions()[0]\n")
    sit(start=position("gin", hands=GIN), opponent=f"{bot}:play")
    plate, name = (
        page.locator(f"[data-seat='1'] {part}").first.bounding_box() for part in ("rect", "text")
    )
    assert name["x"] + name["width"] <= plate["x"] + plate["width"]


def test_enter_picks_a_focused_card_and_skips_no_showdown_which_opens_again(sit, page):
    table = sit(start=position("gin", "draw stock", hands=GIN, stock="Ks", episode="match"))
    page.clock.set_fixed_time(1000)
    page.locator("[data-held][data-card='4h']").focus()
    table.press("Enter")
    expect(page.locator("[aria-pressed=true]")).to_have_attribute("data-card", "4h")
    table.press("Enter", "Enter")
    expect(page.locator("#result")).to_contain_text("knocked")
    page.clock.set_fixed_time(1010)
    table.press("Enter")
    expect(page.locator("#result-panel")).to_be_hidden()
    table.click_button("Last showdown")
    expect(page.locator("#last-score")).to_contain_text(f"+{58 - 10}")
    expect(page.locator("#last [data-seat='1'] [data-card]")).to_have_count(10)


def test_a_finished_game_is_one_click_from_its_costliest_move(sit, page):
    """The person throws a card of a meld away where a knock was sure to win."""
    table = sit(start=position("gin", "draw stock", hands=GIN, stock="Ks 9d 9h 8h 6d"))
    table.make("discard 2s")
    while not table.game.is_over:
        table.press("h", "Enter")
    command = shlex.split(page.locator("#result code").inner_text())
    assert shutil.which(command[0])
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Watch the replay").click()
    replay = opened.value
    expect(replay.locator("#verdict")).to_have_text(page.locator(".verdict").inner_text())
    expect(replay.locator("#regrets [aria-current]")).to_contain_text("Discard 2♠")
    expect(replay.locator(".choice.played")).to_be_in_viewport()
    expect(replay.locator("#side")).to_be_hidden()


def test_a_game_survives_a_restart_and_a_lost_one_is_not_replaced_in_silence(sit, page):
    table = sit(Setup("rummy", episode="match"))
    table.click_place("stock")
    hand, address = table.hand, page.url
    table = sit(Setup("rummy", episode="match"), restart=True)
    assert (table.hand, page.url) == (hand, address)
    table.make(f"discard {hand[0]}")
    sit(Setup("gin"), restart=True)
    expect(page.locator("#notice")).to_contain_text("This is a new game, because")


def test_a_second_tab_follows_the_live_game(sit, page):
    table = sit(Setup("rummy"))
    other = Table(page.context.new_page(), table.room)
    other.page.goto(page.url)
    other.settle()
    table.click_place("stock")
    other.click_button("Hint")
    expect(other.page.locator("[data-held]")).to_have_count(11)
    page.once("dialog", lambda dialog: dialog.accept())
    table.click_button("New game")
    other.page.reload()
    other.settle()
    assert other.page.url == page.url


def test_a_record_that_cannot_be_saved_is_told_on_the_page(sit, page, tmp_path):
    (tmp_path / "records").write_text("in the way")
    table = sit(start=Game("rummy", seed=0, first_dealer=1))
    table.click_place("stock")
    expect(page.locator("#notice")).to_contain_text("could not be saved")
    table.make(f"discard {table.hand[0]}")
    page.once("dialog", lambda dialog: dialog.accept())
    table.click_button("New game")
    expect(page.locator("#notice")).to_contain_text("The last game stays open")
