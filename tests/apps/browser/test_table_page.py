"""The table of `rummy play` in a real browser."""

from itertools import pairwise

import pytest
from playwright.sync_api import expect

import agents
from rummy_env import Game, Setup, load_records


def position(**options):
    return Game.from_position(
        "rummy",
        hands=["9c 9d 9h Ts 2s 5d", "Kh Qs 4c"],
        discard="Jc",
        stock="3h 8d 7c",
        table=[(1, "6s 7s 8s 9s")],
        **options,
    )


@pytest.mark.exhaustive
def test_a_hand_is_played_to_its_end_by_clicks_on_a_phone(sit, page, tmp_path):
    hands, melds = ["9c 9d 9h Ts 2s", "Kh Qs 4c"], [(1, "6s 7s 8s 9s")]
    start = Game.from_position("rummy", hands=hands, stock="3h 8d Js", discard="Jc", table=melds)
    page.set_viewport_size({"width": 360, "height": 740})
    table, player, meant = sit(start=start), agents.load("greedy", "rummy", seed=0), []
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    lefts = [card.bounding_box()["x"] for card in page.locator("[data-held]").all()]
    assert min(abs(right - left) for left, right in pairwise(lefts)) >= 24
    while not table.game.is_over:
        assert sorted(table.hand) == sorted(table.game.hand(0))
        meant.append(table.game.action_name(player.choose(table.game.view(0))))
        table.make(meant[-1])
    (record,) = load_records(*(tmp_path / "records").iterdir())
    assert [move for seat, move in record.moves if seat == 0] == meant
    assert any(record.replay().points)
    expect(page.locator("#sheet tbody .number")).to_have_text(list(map(str, table.game.points)))
    expect(page.locator("#scoring")).to_contain_text(f"+{max(table.game.points)}")
    expect(page.locator("#scoring")).to_contain_text("rummy replay")
    expect(page.locator("[data-card=back]")).to_have_count(0)
    table.click_button("New game")
    assert not table.game.is_over
    picture = page.locator("#felt > svg")
    upright = picture.get_attribute("viewBox")
    page.set_viewport_size({"width": 740, "height": 360})  # A phone on its side gets a wide table.
    expect(picture).not_to_have_attribute("viewBox", upright)


def test_a_turn_is_played_by_keyboard(sit):
    table = sit(start=position())
    table.press("s", "ArrowRight")
    assert table.hand[:3] == ["9c", "9d", "9h"]
    table.press(" ", "ArrowRight", " ", "ArrowRight", " ", "Enter")
    assert table.game.view().table[1] == (0, ["9c", "9d", "9h"])
    table.press(" ", "Escape")
    expect(table.page.locator("[aria-pressed=true]")).to_have_count(0)
    table.press("h")
    expect(table.page.locator("#prompt")).to_contain_text("Hint from greedy")
    expect(table.page.locator("#values tr").first).to_contain_text(" to ")
    table.press("Enter")
    expect(table.page.locator("#values")).to_be_empty()
    assert table.game.view().table[0] == (1, ["6s", "7s", "8s", "9s", "Ts"])
    table.press(" ")
    picked = table.page.locator("[aria-pressed=true]").get_attribute("data-card")
    table.press("d")
    assert picked in table.game.view().discarded[0]


def test_the_belief_is_asked_for_only_while_it_is_open_and_follows_the_play(sit, page):
    """A rival that has not moved holds any 10 of the cards that are out of sight."""
    page.set_viewport_size({"width": 320, "height": 700})
    asked = []
    page.route("**/api/belief", lambda route: (asked.append(route), route.continue_()))
    table = sit(Setup("rummy", first_dealer=1))
    cells = page.get_by_role("table", name="greedy, 10 cards").locator("tbody td")
    table.click_button("Sort")
    assert not asked
    page.locator("summary", has_text="may hold").press("Enter")
    expect(cells.filter(has_text=".24")).to_have_count(41)
    expect(page.locator("#belief")).to_contain_text("41 cards tie at .24")
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    table.press("s")
    expect(cells.filter(has_text=".25")).to_have_count(40)
    table.press("b")
    expect(page.locator("#belief")).to_be_empty()


@pytest.mark.exhaustive
def test_a_card_is_dragged_to_the_pile_and_the_reply_is_played_out(sit, page):
    page.emulate_media(reduced_motion="no-preference")
    table = sit(start=position())
    table.click_place("stock")
    table.drag("2s", "pile")
    expect(page.locator("#recent")).to_contain_text("greedy")
    assert table.game.view().discarded[0] == ["2s"]


@pytest.mark.exhaustive
def test_a_double_click_makes_one_move(sit, page):
    table = sit(start=position())
    table.freeze_time()
    draw = page.get_by_role("button", name="Draw from the stock").bounding_box()
    page.mouse.click(draw["x"] + 20, draw["y"] + 9)
    table.settle()
    meld = page.get_by_role("button", name="Meld").bounding_box()
    page.mouse.move(meld["x"] + 20, meld["y"] + 9)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    table.settle()
    assert len(table.game.moves) == 1
    table.freeze_time(False)
    page.mouse.down(click_count=3)
    page.mouse.up(click_count=3)
    table.settle()
    assert len(table.game.moves) == 2


@pytest.mark.exhaustive
def test_enter_follows_a_hint_asked_for_by_mouse_and_sort_reorders_the_hand(sit):
    table = sit(start=position())
    assert table.hand[3:] == ["2s", "5d", "Ts"]
    table.click_button("Sort")
    assert table.hand[3:] == ["5d", "2s", "Ts"]
    table.click_button("Hint")
    table.wait_for_hint()
    table.press("Enter")
    assert len(table.game.moves) == 1


def test_an_agent_s_name_stays_text_and_stays_on_its_plate(sit, page, tmp_path):
    bot = tmp_path / f"<img src=x onerror=alert(1)>{'麻雀' * 20}.py"
    bot.write_text("def play(view):\n    return view.legal_actions()[0]\n")
    table = sit(start=position(), opponent=f"{bot}:play", note="A note on <img>.")
    for move in ("draw stock", "discard 2s"):
        table.make(move)
    for panel in ("#recent", "#log", "#sheet", "#felt"):
        expect(page.locator(panel)).to_contain_text(bot.name)
    expect(page.locator("#note")).to_have_text("A note on <img>.")
    expect(page.locator("img")).to_have_count(0)
    plate, name = (
        page.locator(f"[data-seat='1'] {part}").first.bounding_box() for part in ("rect", "text")
    )
    assert name["x"] + name["width"] <= plate["x"] + plate["width"]
