import re

import pytest
from playwright.sync_api import expect

import agents
from rummy_env import Event, Game, GameRecord
from tests.support.browser_table import sums_in_sight

HOSTILE = "<img src=x onerror=alert(1)></script>"
ANN, BO = "As 2s 3s 7h 7d 7c 9c Tc Jc Kd", "2h 4d 6c 8s 8h 9d Ts Qh Qs Kc"
MANUAL_TIMERS = """() => {
    const timers = new Map();
    let last = 1e6;
    window.setTimeout = (run) => (timers.set(++last, run), last);
    window.clearTimeout = (id) => timers.delete(id);
    window.runTimers = () => [...timers].forEach(([id, run]) => timers.delete(id) && run());
}"""
MOVES = ["draw stock", "discard 5c", "draw stock", "discard Kc", "draw stock", "knock Kd"]


def draws_from_the_pile(view):
    return "draw discard" if len(view.hand) == 10 else view.legal_actions()[0]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """Ann goes gin for 25 and Bo's 70, and the record stops at the second deal: eight steps."""
    game = Game.from_position(
        "gin", hands=[ANN, BO], discard="5h", stock="5c 3d 4s", episode="match"
    )
    for move in MOVES:
        game.play(move)
    path = tmp_path_factory.mktemp("replay") / "game.html"
    agents.write_replay(
        path, GameRecord(game, ["Ann", HOSTILE]), ["ppo", (HOSTILE, draws_from_the_pile)]
    )
    return path.as_uri()


def faces(page, seat):
    cards = page.locator(f'#table [data-seat="{seat}"] [data-card]')
    named = cards.evaluate_all("cards => cards.map(card => card.dataset.card)")
    return {name for name in named if len(name) == 2}


def expect_step(page, step):
    expect(page.locator("#count")).to_have_text(f"{step} / 8")


@pytest.mark.exhaustive
def test_every_control_goes_to_its_step_and_a_reload_keeps_it(page, address):
    page.goto(address)
    expect_step(page, 1)
    assert (faces(page, 0), faces(page, 1)) == (set(ANN.split()), set(BO.split()))
    for button, step in [("next", 2), ("last", 8), ("back", 7), ("first", 1)]:
        page.click(f"#{button}")
        expect_step(page, step)
    for key, step in [("End", 8), ("ArrowLeft", 7), ("Home", 1), ("]", 8), ("[", 1)]:
        page.keyboard.press(key)
        expect_step(page, step)
    page.select_option("#hand", label="Hand 2")
    expect_step(page, 8)
    page.locator("#slider").fill("2")
    page.keyboard.press("ArrowRight")
    expect_step(page, 4)
    page.locator("#moves button", has_text="is scored").click()
    expect(page.locator("#showdown")).to_contain_text("+95")
    expect(page.locator("#sheet tfoot")).to_contain_text("95")
    page.select_option("#side", label="As Ann saw it")
    expect(page).to_have_url(f"{address}#step=7&side=0")
    page.reload()
    expect_step(page, 7)
    expect(page.locator("#side option:checked")).to_have_text("As Ann saw it")
    page.click("#play")
    expect_step(page, 8)
    expect(page.locator("#play")).to_have_text("Play")


@pytest.mark.exhaustive
def test_autoplay_goes_on_until_it_is_paused(page, address):
    page.goto(f"{address}#step=nonsense&side=9&agent=9")
    expect_step(page, 1)
    page.evaluate(MANUAL_TIMERS)
    for _ in ("play", "pause"):
        page.keyboard.press("Space")
        page.evaluate("runTimers(), runTimers()")
    expect_step(page, 4)


def test_the_bars_are_the_probabilities_and_names_stay_text(page, address):
    page.goto(f"{address}#step=4")
    expect(page.locator("#opinion .played")).to_contain_text("Discard K♣")
    expect(page.locator("#table .played[data-card]")).to_have_attribute("data-card", "Kc")
    expect(page.locator("#opinion .value")).to_contain_text("% of a match")
    top = page.locator("#opinion .choice").first
    share = top.locator(".bar").bounding_box()["width"] / top.bounding_box()["width"]
    stated = float(re.search(r"[\d.]+", top.locator(".number").inner_text())[0])
    assert 100 * share == pytest.approx(stated, abs=0.5)
    page.select_option("#agent", label=HOSTILE)
    expect(page.locator("#meaning")).to_contain_text("only its choice")
    page.click("#differs")
    expect_step(page, 5)
    expect(page.locator("#opinion .choice").first).to_contain_text("Take K♣")
    expect(page.locator("#moves")).to_contain_text(HOSTILE)
    expect(page.locator("img")).to_have_count(0)


def test_a_seats_side_on_a_phone_shows_nothing_of_the_others(page, address):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(f"{address}#step=4&side=all")
    expect(page.locator("#moves")).to_contain_text("3♦")
    expect(page.locator("#moves")).to_contain_text("4♠")
    page.select_option("#side", label="As Ann saw it")
    assert (faces(page, 0), faces(page, 1)) == (set(ANN.split()), set())
    expect(page.locator("main")).not_to_contain_text(re.compile("3♦|4♠|K♣"))
    expect(page.locator("#opinion .choice, #opinion .value, #chart circle")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("#next")).to_be_in_viewport()


@pytest.mark.usefixtures("few_cost_worlds")
def test_the_belief_is_that_of_the_side_shown(page, tmp_path):
    game = Game.from_position("gin", hands=[ANN, BO], discard="5h")
    game.play("draw discard")
    agents.write_replay(tmp_path / "game.html", GameRecord(game, [HOSTILE, "Bo"]), ["greedy"])
    page.goto(f"{(tmp_path / 'game.html').as_uri()}#step=2&side=1")
    expect(page.locator("#count")).to_have_text("2 / 2")
    expect(page.locator("#belief")).to_be_empty()
    page.keyboard.press("b")
    grid = page.get_by_role("table", name=f"{HOSTILE}, 11 cards")
    hearts = grid.get_by_role("row", name="hearts").get_by_role("cell")
    expect(hearts.nth(4)).to_have_accessible_name("1.0 known")
    expect(hearts.filter(has_text="none")).to_have_count(3)
    for rank in (2, 8, 12):  # Bo holds these.
        expect(hearts.nth(rank - 1)).to_have_accessible_name("none")
    ace = agents.belief([game.view(1)])[0, 0, Event.CARDS.index("Ah")]
    assert float(hearts.first.inner_text()) == pytest.approx(ace, abs=0.0051)
    page.select_option("#side", label=f"As {HOSTILE} saw it")
    expect(page.locator("#belief caption")).to_have_text("Bo, 10 cards")
    expect(page.locator("#belief .known, img")).to_have_count(0)


@pytest.mark.exhaustive
@pytest.mark.usefixtures("few_cost_worlds")
def test_equal_cards_are_no_disagreement_and_the_move_played_stays_in_sight(page, tmp_path):
    """Suits do not matter in canasta, so ppo has no choice within a pair."""
    hands = ["Kc Kd 9c 9d 8h 8s 6d 6h 5s", "4c 4d 4h 6c", "7c 7d 7h Qc", "4s 6s Js 7s"]
    start = Game.from_position("canasta", hands=hands, stock="5c")
    start.play("draw stock")
    odds = agents.load("ppo", "canasta").opinion([start.view()]).probabilities[0]
    by_odds = sorted(start.legal_actions(), key=odds.__getitem__)
    assert odds[by_odds[-1]] == odds[by_odds[-2]]
    for action, differences in [(max(by_odds[-2:]), 0), (by_odds[0], 1)]:
        game, path = start.clone(), tmp_path / f"{action}.html"
        game.step(action)
        agents.write_replay(path, game, seat=0)
        page.goto(f"{path.as_uri()}#step=2")
        expect(page.locator(".choice.played")).to_be_in_viewport(ratio=0.9)
        expect(page.locator("#moves [aria-current] .differs")).to_have_count(differences)


@pytest.mark.exhaustive
def test_a_long_match_says_who_won_and_shows_every_hand(page, tmp_path):
    game, greedy = (
        Game("gin", seed=0, preset="mini", episode="match", target_score=40),
        agents.load("greedy", "gin", seed=0),
    )
    while not game.is_over:
        game.step(greedy.choose(game.view()))
    assert game.view().hands_played > 12
    agents.write_replay(tmp_path / "match.html", GameRecord(game, ["Ann", "Bo"]), [], seat=0)
    page.goto((tmp_path / "match.html").as_uri())
    expect(page.locator("#result")).to_have_text(f"{['Ann', 'Bo'][game.winners[0]]} won the match.")
    page.click("#last")
    assert sums_in_sight(page) == game.totals
