"""At the table, a gesture makes the move that was meant or says why not."""

import shlex
import shutil

import pytest
from playwright.sync_api import expect

from agents.apps.table.screen import replay_html
from rummy_env import GameRecord, Setup
from tests.display.test_refusals import opened
from tests.support.guided import position

RIVALS = ["4c 4d 4h 6c", "7c 7d 7h Qc", "4s 6s Js 7s"]
GIN = ["As 2s 3s 7h 7c 7d Tc Jc Qc 4h", "Kh Kd 9s 8d 6c 5s 4d 3c 2h Ah"]


def prompt(table):
    return expect(table.page.locator("#prompt"))


def own_moves(table):
    return [move for seat, move in GameRecord(table.game).moves if seat == 0]


def test_only_a_click_on_the_stock_draws_and_then_a_card_is_discarded(sit, page):
    table = sit(Setup("gin"))
    while table.game.view().phase not in ("draw", "stock_only"):
        table.click_button("Pass")
    moves, hand = table.game.moves, table.hand
    table.drag(hand[0], "pile")
    assert not page.evaluate("document.getAnimations().length")  # Motion is reduced here.
    prompt(table).to_contain_text("draw from the stock")
    table.drag(hand[0], "stock")
    prompt(table).to_contain_text("never go on it")
    table.press("Escape", "ArrowRight", "Enter")
    expect(page.locator("[aria-pressed=true]")).to_have_count(1)
    table.press("Enter", "1", "Escape", "h", "ArrowRight", "Enter")
    assert table.game.moves == moves
    table.press("Escape")
    table.click_place("stock")
    assert len(table.hand) == len(hand) + 1
    legal = map(table.game.action_name, table.game.legal_actions())
    discard = next(move for move in legal if move.startswith("discard"))
    table.make(discard)
    assert own_moves(table)[-1] == discard
    assert sorted(table.hand) == sorted(table.game.hand(0))
    expect(page.locator("#log")).to_contain_text("You drew")


@pytest.mark.exhaustive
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
    assert table.game.view().discarded[0] == ["2c", "4s"]  # The 4s is from the turn before.
    expect(page.locator("[data-credit]")).to_have_count(1)


@pytest.mark.parametrize("size", [(740, 360), (320, 600)])
@pytest.mark.exhaustive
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
    expect(page.locator("#offers button:visible")).to_have_count(5)
    table.click_button("14 more moves")
    buttons = [button.bounding_box() for button in page.locator("#offers button").all()]
    cards = [card.bounding_box() for card in page.locator("[data-held]").all()]
    assert len(buttons) == 18
    assert min(box["y"] for box in buttons) > max(box["y"] + box["height"] for box in cards)
    assert all(0 <= box["x"] <= size[0] - box["width"] for box in buttons)
    assert page.locator("h1").bounding_box()["height"] < 30


@pytest.mark.exhaustive
def test_enter_picks_a_focused_card_and_skips_no_showdown_which_opens_again(sit, page):
    table = sit(start=position("gin", "draw stock", hands=GIN, stock="Ks", episode="match"))
    table.freeze_time()
    page.locator("[data-held][data-card='4h']").focus()
    table.press("Enter")
    expect(page.locator("[aria-pressed=true]")).to_have_attribute("data-card", "4h")
    table.press("Enter", "Enter")
    expect(page.locator("#scoring")).to_contain_text("knocked")
    table.freeze_time(False)
    table.press("Enter")
    expect(page.locator("#scoring-panel")).to_be_hidden()
    table.click_button("Last showdown")
    expect(page.locator("#last-score")).to_contain_text(f"+{58 - 10}")
    expect(page.locator("#last [data-seat='1'] [data-card]")).to_have_count(10)


@pytest.mark.exhaustive
def test_a_finished_game_is_one_click_from_its_costliest_move(sit, page):
    """The person throws a card of a meld away where a knock was sure to win."""
    table = sit(start=position("gin", "draw stock", hands=GIN, stock="Ks 9d 9h 8h 6d"))
    table.make("discard 2s")
    while not table.session.is_over:
        table.session.play(table.session.hint().moves)
    replay_html(table.session)  # This compiles the search, so that no wait includes that.
    page.reload()
    table.settle()
    command = shlex.split(page.locator("#scoring code").inner_text())
    assert shutil.which(command[0])
    with page.expect_popup() as popup:
        page.get_by_role("link", name="Watch the replay").click()
    replay = popup.value
    expect(replay.locator("#result")).to_have_text(page.locator(".result").inner_text())
    expect(replay.locator("#regrets [aria-current]")).to_contain_text("Discard 2♠")
    expect(replay.locator(".choice.played")).to_be_in_viewport()
    expect(replay.locator("#side")).to_be_hidden()


@pytest.mark.parametrize("gesture", ["tap", "Enter"])
@pytest.mark.exhaustive
def test_a_doubled_discard_draws_no_card(gesture, sit, page):
    table = sit(
        start=position("rummy", "draw stock", hands=["2c 5d 9h Js", "Ks Qd 7c"], stock="3h")
    )
    table.freeze_time()
    table.pick("9h")
    box = page.locator("[data-place=pile] > .glow").bounding_box()
    for _ in range(2):
        if gesture == "tap":
            page.touchscreen.tap(box["x"] + 30, box["y"] + 30)
            table.settle()
        else:
            table.press(gesture)
    assert own_moves(table) == ["draw stock", "discard 9h"]
    table.freeze_time(False)
    table.press("Enter", "Enter")
    assert own_moves(table) == ["draw stock", "discard 9h"]


@pytest.mark.exhaustive
def test_enter_on_another_card_than_the_hinted_one_picks_that_card(sit, page):
    table = sit(start=position("gin", "draw stock", hands=GIN, stock="Ks"))
    table.press("h", "ArrowRight", "Enter")
    expect(page.locator("[aria-pressed=true]")).to_have_attribute("data-card", table.hand[0])
    assert own_moves(table) == ["draw stock"]


@pytest.mark.parametrize("meanwhile", ["move", "pick"])
@pytest.mark.exhaustive
def test_a_late_hint_is_dropped(meanwhile, sit, page):
    table, held = sit(start=position("gin", hands=GIN, stock="Ks")), []
    if meanwhile == "pick":
        table.press("s")
    page.route("**/api/hint", lambda route: held.append((route, route.fetch())))
    page.evaluate("void (window.hinting = requestHint())")
    while not held:
        page.wait_for_timeout(10)
    table.press("s") if meanwhile == "move" else table.pick("7h")
    before = page.locator("#turn").inner_html()
    held[0][0].fulfill(response=held[0][1])
    page.evaluate("hinting")
    table.settle()
    assert page.locator("#turn").inner_html() == before


@pytest.mark.exhaustive
def test_showing_a_pair_takes_canasta_s_pile(sit):
    hands, melds = ["Ks Ks 9c 9d 5s 6s", *RIVALS], [(0, "Ac Ad As")]
    table = sit(start=position("canasta", hands=hands, table=melds, discard="Jc Kc"))
    table.pick("Ks", "Ks")
    table.press("Enter")
    assert (0, ["Kc", "Ks", "Ks"]) in table.game.view().table
    assert "Jc" in table.hand


@pytest.mark.exhaustive
def test_showing_a_pair_digs_in_rummy500(sit):
    table = sit(start=position("rummy500", hands=["Kc Kd 5c 3s", "Qs"], discard="2d Ks 7h 9c"))
    table.pick("Kc", "Kd")
    table.click_anywhere_on("pile:1")
    assert table.game.view().table == [(0, ["Kc", "Kd", "Ks"])]
    assert sorted(table.hand) == ["3s", "5c", "7h", "9c"]


@pytest.mark.exhaustive
def test_the_page_says_why_cards_make_no_move_when_picked_and_when_placed(sit, page):
    table = sit(start=opened("kalooki51", "Jh Js", "Jc Jd Jk"))
    moves = table.game.moves
    table.pick("Jh", "Js")
    prompt(table).to_contain_text("joker from the swap")
    expect(page.locator("[data-place].open")).to_have_count(0)
    table.click_anywhere_on("meld:1")
    expect(page.locator("#prompt.refused")).to_contain_text("joker from the swap")
    assert table.game.moves == moves
