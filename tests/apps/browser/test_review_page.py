"""A review's page can be read on a phone and in the dark, and each mistake is a click away."""

import dataclasses
import re

import pytest
from playwright.sync_api import expect

import agents
from agents.analysis.reference import Reference
from rummy_env import read_hands
from tests.apps.browser.test_replay_page import faces
from tests.apps.browser.test_report_page import CUT_OFF
from tests.support.reviewed import HOSTILE, OWN, RIVAL, TYPED, missed_gin

NAME = HOSTILE.split("\x1b")[0] + "x" * 60
LOWEST_CONTRAST = """() => {
    const luminance = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((value) => value / 255)
        .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4))
        .reduce((sum, value, index) => sum + value * [0.2126, 0.7152, 0.0722][index], 0);
    const page = luminance(getComputedStyle(document.body).backgroundColor);
    const ratios = [...document.querySelectorAll("#summary *")].map((node) => {
        const style = getComputedStyle(node);
        const ink = luminance(node.tagName === "text" ? style.fill : style.color);
        return (Math.max(ink, page) + 0.05) / (Math.min(ink, page) + 0.05);
    });
    return [page, Math.min(...ratios)];
}"""


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """The sections are of a typed hand, of NAME in two recorded hands, and of Bo."""
    games = [missed_gin((NAME, "Bo"), stock=stock) for stock in ("3d 5c", "5c 3d")]
    reviews = agents.review_players([*games, *read_hands(TYPED, "gin")], worlds=8)
    own, ours = reviews.players[1], [Reference("greedy", 6, (5, 7), "standard")]
    placed = dataclasses.replace(own.review, our_agents=ours, decisions=own.review.decisions * 20)
    reviews.players[1] = dataclasses.replace(own, review=placed)
    reviews.save_html(path := tmp_path_factory.mktemp("review") / "review.html")
    return path.as_uri()


def test_it_fits_a_phone_and_names_stay_text(page, address):
    page.set_viewport_size({"width": 320, "height": 700})
    page.goto(address)
    expect(page.locator("#player-2 h2")).to_contain_text(NAME)
    expect(page.locator("#player-2 .own")).to_contain_text(NAME)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert page.locator("td:not(.wide), tbody th, dd, .worst span").evaluate_all(CUT_OFF) == []
    page.locator("#player-2 .worst a").first.click()
    expect(page.locator("#moves")).to_contain_text(NAME)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    expect(page.locator("img")).to_have_count(0)


def test_all_text_has_the_contrast_that_wcag_asks_in_both_themes(page, address):
    page.goto(address)
    for scheme, is_dark in [("light", False), ("dark", True)]:
        page.emulate_media(color_scheme=scheme)
        background, contrast = page.evaluate(LOWEST_CONTRAST)
        assert (background < 0.1) == is_dark and contrast >= 4.5


def test_a_mistake_is_one_click_from_its_replay_and_one_back(page, address):
    page.goto(address)
    link = page.locator("#player-2 .worst a", has_text="Discard 2♠").last
    link.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    link.click()
    expect(page.locator("#opinion .played")).to_contain_text("Discard 2♠")
    expect(page.locator("#regrets [aria-current]")).to_contain_text(re.compile("Better: .*K♦"))
    expect(page.locator("#summary")).to_be_hidden()
    assert faces(page, 1) == set()
    page.select_option("#side", label="All cards")
    assert faces(page, 1) == set(RIVAL.split())
    page.go_back()
    expect(link).to_be_in_viewport()
    assert page.evaluate("scrollY") == place > 0
    page.locator("#player-1 .worst a", has_text="Discard 2♠").click()
    expect(page.locator("#count")).to_have_text("4 / 7")
    page.keyboard.press("ArrowRight")  # Only the open replay may answer.
    expect(page).to_have_url(re.compile("#replay=1&step=5&side=0$"))
    page.reload()
    expect(page.locator("#count")).to_have_text("5 / 7")
    page.get_by_role("link", name="Back to the review").click()
    expect(page.locator("#summary")).to_be_visible()


def test_a_typed_hand_s_replay_has_only_its_own_seat_s_cards(page, address):
    page.goto(address)
    page.locator("#player-1 .worst a", has_text="Discard 2♠").click()
    expect(page.locator("#table .played[data-card]")).to_have_attribute("data-card", "2s")
    expect(page.locator("#side")).to_be_hidden()
    for _ in range(4):
        assert faces(page, 1) == set() and faces(page, 0) <= {*OWN.split(), "4s"}
        page.keyboard.press("ArrowRight")
    expect(page.locator("#now")).to_contain_text("discarded K♣")
