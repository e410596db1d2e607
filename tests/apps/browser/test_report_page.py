"""A report and its replays can be read on a phone and in the dark."""

import re

import pytest
from playwright.sync_api import expect

from agents.cli import main
from tests.release.add_samples import SAMPLES

CUT_OFF = """cells => cells.filter(cell => {
    const box = cell.getBoundingClientRect();
    return box.right > innerWidth || cell.scrollWidth > box.width + 1;
}).map(cell => cell.textContent)"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / "bot.py").write_text("def play(view):\n    raise KeyError('no plan')\n")
    agents = ["greedy", "expert", f"{folder}/bot.py:play"]
    terms = ["--matches=4", "--rule=target_score=40", "--judge=expert"]
    main(["evaluate", *agents, *terms, f"--html={folder}/out.html"])
    return folder / "out.html"


@pytest.mark.parametrize("width", [320, pytest.param(740, marks=pytest.mark.exhaustive)])
def test_no_figure_is_cut_off_or_loses_its_label(report, page, width):
    page.set_viewport_size({"width": width, "height": 700})
    page.goto(report.as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.locator("td:not(.wide), tbody th").evaluate_all(CUT_OFF) == []
    label = "cell => getComputedStyle(cell, '::before').content"
    assert '"was undercut"' in [cell.evaluate(label) for cell in page.locator(".style td").all()]
    assert not re.search(
        r"\de[+-]\d|[+-]\d{4}|,\d{3},\d{3}\.",
        page.locator("body").inner_text().replace(str(report.parent), ""),
    )


def test_a_mixed_tables_page_fits_a_phone(page, tmp_path):
    main(["report", str(SAMPLES / "table.json"), f"--html={tmp_path}/table.html"])
    page.set_viewport_size({"width": 320, "height": 700})
    page.goto((tmp_path / "table.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert page.locator("td:not(.wide), tbody th").evaluate_all(CUT_OFF) == []


def test_it_follows_the_dark_theme(report, page):
    def brightness(part):
        colour = page.evaluate(f"getComputedStyle(document.body).{part}")
        return sum(map(int, re.findall(r"\d+", colour))) / 3

    page.goto(report.as_uri())
    assert brightness("backgroundColor") > 200 > 60 > brightness("color")
    page.emulate_media(color_scheme="dark")
    assert brightness("color") > 200 > 60 > brightness("backgroundColor")


def test_its_replays_say_who_won_or_what_failed(report, page):
    page.goto(report.as_uri())
    page.locator(".losses tr", has_text="forfeited").get_by_text("replay", exact=True).last.click()
    expect(page.locator("#caption")).to_contain_text("KeyError: 'no plan'")
    page.goto(report.as_uri())
    row = page.locator(".losses tr", has=page.locator("th", has_text="greedy")).first
    row.get_by_text("replay", exact=True).click()
    expect(page.get_by_role("banner")).to_contain_text("expert won the match.")
    expect(page.locator("#caption")).to_contain_text("zero-sum")
    page.click("#last")
    page.get_by_label("Previous disagreement").click()
    expect(page.locator("#moves [aria-current] .differs")).to_be_visible()


@pytest.mark.usefixtures("few_cost_worlds")
def test_replaying_its_record_leaves_its_own_replay_alone(report):
    record = report.parent / "out-replays" / "agent1-loss1.jsonl"
    before = record.with_suffix(".html").read_bytes()
    main(["replay", str(record)])
    assert record.with_suffix(".html").read_bytes() == before
    assert record.with_name("agent1-loss1-whole.html").exists()


@pytest.fixture(scope="module")
def of_a_group(tmp_path_factory):
    """Each member fails in every deal, and names itself and the first card that it was dealt."""
    folder = tmp_path_factory.mktemp("group")
    (folder / "bots.py").write_text(
        "def ann(view):\n    raise KeyError(f'ann holds {view.hand[0]}')\n"
        "def bo(view):\n    raise KeyError(f'bo holds {view.hand[0]}')\n"
    )
    group = ["--group", "bots", f"{folder}/bots.py:ann", f"{folder}/bots.py:bo", "--hands=16"]
    main(["evaluate", "greedy", *group, "--seed=0", f"--json={folder}/out.json"])
    main(["report", f"{folder}/out.json", f"--html={folder}/out.html"])
    return folder / "out.html"


def test_each_forfeit_s_replay_has_its_own_error(of_a_group, page):
    for rank in range(3):
        page.goto(of_a_group.as_uri())
        page.locator(".losses tr", has_text="forfeited").nth(rank).locator(".watch a").click()
        caption = page.locator("#caption")
        expect(caption).to_contain_text(re.compile(r"bots.py:(\w+) forfeited.*'\1 holds"))
        card = re.search(r"holds (..)", caption.inner_text())[1]
        expect(page.locator(f"[data-held][data-card='{card}']")).to_have_count(1)


def test_every_pair_names_members_and_gives_a_gain_its_sign(of_a_group, page):
    page.goto(of_a_group.as_uri())
    winner, loser = (page.locator(".pairs .long").nth(row).locator("small").first for row in (0, 1))
    expect(winner).to_have_text(re.compile(r"^\+\d+ in deal .*, against .*bots.py:ann$"))
    expect(loser).to_have_text(re.compile(r"^-\d+ in deal .*, by .*bots.py:ann, forfeited$"))
