"""At the table, a gesture makes the move that was meant or says why not."""

import shlex
import shutil

import pytest
from playwright.sync_api import expect

from rummy_env import GameRecord, Setup
from tests.display.test_refusals import OPENS_OTHERWISE, opened, two_handed, without_stock
from tests.support.games import VARIANTS
from tests.support.guided import position

RIVALS = ["4c 4d 4h 6c", "7c 7d 7h Qc", "4s 6s Js 7s"]
GIN = ["As 2s 3s 7h 7c 7d Tc Jc Qc 4h", "Kh Kd 9s 8d 6c 5s 4d 3c 2h Ah"]


def prompt(table):
    return expect(table.page.locator("#prompt"))


def own_moves(table):
    return [move for seat, move in GameRecord(table.game).moves if seat == 0]


def at_the_draw(sit, name):
    game, preset = VARIANTS[name]
    table = sit(Setup(game, preset=preset))
    while table.game.view().phase != "draw":
        if table.game.view().phase == "stock_only":
            break
        table.click_button("Allow" if table.game.view().phase == "answer" else "Pass")
    return table


@pytest.mark.parametrize("name", VARIANTS)
def test_before_the_draw_neither_a_dropped_card_nor_enter_draws(name, sit, page):
    table = at_the_draw(sit, name)
    moves = table.game.moves
    table.drag(table.hand[0], "pile")
    assert not page.evaluate("document.getAnimations().length")  # Motion is reduced here.
    prompt(table).to_contain_text("draw from the stock")
    table.drag(table.hand[0], "stock")
    prompt(table).to_contain_text("never go on it")
    table.press("Escape", "ArrowRight", "Enter")
    expect(page.locator("[aria-pressed=true]")).to_have_count(1)
    table.press("Enter", "1", "Escape", "h", "ArrowRight", "Enter")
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
    assert table.game.view().discarded[0] == ["2c", "4s"]  # The 4s is from the turn before.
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
    expect(page.locator("#offers button:visible")).to_have_count(5)
    table.click_button("14 more moves")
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


@pytest.mark.parametrize("gesture", ["tap", "Enter", "1", "d"])
def test_a_doubled_discard_draws_no_card(gesture, sit, page):
    table = sit(
        start=position("rummy", "draw stock", hands=["2c 5d 9h Js", "Ks Qd 7c"], stock="3h")
    )
    page.clock.set_fixed_time(1000)  # However slow the server, the two are close.
    table.pick("9h")
    box = page.locator("[data-place=pile] > .glow").bounding_box()
    for _ in range(2):
        if gesture == "tap":
            page.touchscreen.tap(box["x"] + 30, box["y"] + 30)
            table.settle()
        else:
            table.press(gesture)
    assert own_moves(table) == ["draw stock", "discard 9h"]
    page.clock.set_fixed_time(1001)
    table.press("Enter", "Enter")
    assert own_moves(table) == ["draw stock", "discard 9h"]


def test_enter_on_another_card_than_the_hinted_one_picks_that_card(sit, page):
    table = sit(start=position("gin", "draw stock", hands=GIN, stock="Ks"))
    table.press("h", "ArrowRight", "Enter")
    expect(page.locator("[aria-pressed=true]")).to_have_attribute("data-card", table.hand[0])
    assert own_moves(table) == ["draw stock"]


@pytest.mark.parametrize("meanwhile", ["move", "pick"])
def test_a_late_hint_is_dropped(meanwhile, sit, page):
    table, held = sit(start=position("gin", hands=GIN, stock="Ks")), []
    if meanwhile == "pick":
        table.press("s")
    page.route("**/api/hint", lambda route: held.append((route, route.fetch())))
    table.press("h")
    while not held:
        page.wait_for_timeout(10)
    table.press("s") if meanwhile == "move" else table.pick("7h")
    before = page.locator("#turn").inner_html()
    with page.expect_request_finished():
        held[0][0].fulfill(response=held[0][1])
    page.evaluate("new Promise(requestAnimationFrame)")
    table.settle()
    assert page.locator("#turn").inner_html() == before


@pytest.mark.parametrize("gesture", ["click", "Enter"])
def test_showing_a_pair_takes_canasta_s_pile(gesture, sit):
    hands, melds = ["Ks Ks 9c 9d 5s 6s", *RIVALS], [(0, "Ac Ad As")]
    table = sit(start=position("canasta", hands=hands, table=melds, discard="Jc Kc"))
    table.pick("Ks", "Ks")
    table.click_place("pile") if gesture == "click" else table.press("Enter")
    assert (0, ["Kc", "Ks", "Ks"]) in table.game.view().table
    assert "Jc" in table.hand


def test_showing_a_pair_digs_in_rummy500(sit):
    table = sit(start=position("rummy500", hands=["Kc Kd 5c 3s", "Qs"], discard="2d Ks 7h 9c"))
    table.pick("Kc", "Kd")
    table.click_anywhere_on("pile:1")
    assert table.game.view().table == [(0, ["Kc", "Kd", "Ks"])]
    assert sorted(table.hand) == ["3s", "5c", "7h", "9c"]


@pytest.mark.parametrize(
    ("start", "picked", "place", "words"),
    [
        (
            lambda: two_handed("kalooki51", OPENS_OTHERWISE, "draw stock", stock="2c"),
            *("5c 5d 5s Jk", "", "20 of the 51 points"),
        ),
        (lambda: opened("kalooki51", "Jh Js", "Jc Jd Jk"), "Jh Js", "", "joker from the swap"),
        (
            lambda: opened("kalooki", "Jh Js", "Jc Jd Jk", preset="european"),
            *("Jh Js", "meld:1", "joker from the swap"),
        ),
        (
            lambda: two_handed(
                "rummy500",
                "8h 2c",
                "draw 9h",
                discard="9h 3d",
                table=[(1, "5h 6h 7h"), (1, "8c 8d 8s")],
            ),
            *("8h", "meld:1", "no way to put 9♥ on the table"),
        ),
        (lambda: opened("kalooki51", "9s 2c 3d", "9c 9d 9h Jk"), "9s", "meld:1", "four is closed"),
        (lambda: without_stock("7h", [(0, "7c 7d 7s")]), "", "stock", "you must take the pile"),
    ],
)
def test_a_refusal_speaks_of_the_whole_move(start, picked, place, words, sit):
    table = sit(start=start())
    moves = table.game.moves
    table.pick(*picked.split())
    if place:
        table.click_anywhere_on(place)
    prompt(table).to_contain_text(words)
    assert table.game.moves == moves
