import csv
import itertools
import json
import re
from html.parser import HTMLParser

import pytest

from agents.apps.reports.page import Axis
from agents.apps.reports.publishing import write_report
from agents.arena.results.csv_files import write_results_csv
from agents.arena.results.reading import read_results
from tests.release.add_samples import SAMPLES

HOSTILE = "=1+1,\"<script>alert('é')</script>"


def result(agent, opponent, win_rate, points=-2.5):
    return {
        "agent": agent,
        "opponent": opponent,
        "n": 100,
        "win_rate": win_rate,
        "win_rate_ci": [win_rate - 0.05, win_rate + 0.05],
        "mean_points": points,
        "mean_points_ci": [points - 1.5, points + 1.5],
        "hands": 100,
        "end_reasons": {"knock": 0.75, "gin": 0.25},
        "stall_rate": 0.0,
        "truncated_rate": 0.0,
        "histogram": {"edges": [-20, -10, 0, 20], "counts": [40, 20, 40]},
        "forfeits": 0,
        "worst": [{"deal": 17, "side": 1, "points": -19.0}],
    }


def tournament(names=("weak", "strong", "fair"), ratings=(-100, 100, 0)):
    """Each 100 points of rating are worth 15% of the hands, and 2.5 points a hand."""
    entrants = list(zip(names, ratings, strict=True))
    return {
        "format": 1,
        "game": "gin",
        "preset": "standard",
        "episode": "hand",
        "rules": {"knock_limit": 7},
        "seed": 3,
        "suite": None,
        "versions": {"numpy": "2.0"},
        "results": [
            result(agent, opponent, 0.5 + 0.0015 * (own - other), (own - other) / 40)
            for (agent, own), (opponent, other) in itertools.permutations(entrants, 2)
        ],
        "agents": [
            {
                "name": name,
                "members": None,
                "rating": rating,
                "rating_ci": [rating - 10, rating + 30],
                "forfeits": 0,
                "first_forfeits": [],
                "style": {"knocks": 0.625, "turns a hand": 0.5, "ms a move": None},
            }
            for name, rating in entrants
        ],
    }


class Page(HTMLParser):
    """Tags with their attributes, and the rows of tables, by section."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.rows, self.text, self._section, self._cell = [], {}, "", None, None
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        if tag == "section":
            self._section = attributes["id"]
        elif tag == "tr":
            self.rows.setdefault(self._section, []).append([])
        elif tag in ("td", "th"):
            self._cell = self.rows[self._section][-1]
            self._cell.append("")
        elif tag == "small" and self._cell:
            self._cell[-1] += "|"
        self.tags.append((self._section, tag, attributes))

    def handle_endtag(self, tag):
        if tag in ("td", "th"):
            self._cell = None

    def handle_data(self, text):
        self.text += text
        if self._cell:
            self._cell[-1] += text

    def find(self, section, tag):
        return [attributes for *place, attributes in self.tags if place == [section, tag]]


@pytest.fixture
def load(tmp_path):
    def through_a_file(document):
        (tmp_path / "loaded.json").write_text(json.dumps(document))
        return read_results(tmp_path / "loaded.json")

    return through_a_file


@pytest.fixture
def page(tmp_path, load):
    def written(document):
        write_report(tmp_path / "page.html", load(document))
        return Page(tmp_path / "page.html")

    return written


@pytest.fixture
def sheet(tmp_path, load):
    def written(document):
        write_results_csv(tmp_path / "sheet.csv", load(document))
        with (tmp_path / "sheet.csv").open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    return written


def win_rates(page):
    return [[cell.split("|")[0] for cell in row] for row in page.rows["win-matrix"]]


def percent(text):
    return float(text.removesuffix("%"))


def test_the_matrix_is_row_against_column_best_first(page):
    shown = page(tournament())
    assert win_rates(shown) == [
        ["", "strong", "fair", "weak"],
        ["strong", "", "65.0%", "80.0%"],
        ["fair", "35.0%", "", "65.0%"],
        ["weak", "20.0%", "35.0%", ""],
    ]
    colours = [bytes.fromhex(cell["style"][-6:]) for cell in shown.find("win-matrix", "td") if cell]
    blueness = [blue - red for red, _, blue in colours]
    assert blueness[1] > blueness[0] > 0 > blueness[2] > blueness[4]


def test_with_three_sides_a_third_is_even(page):
    document = tournament() | {"game": "rummy", "preset": "classic", "rules": {"players": 3}}
    document["results"] = [result("weak", "strong", 0.45)]
    (cell,) = filter(None, page(document).find("win-matrix", "td"))
    red, _, blue = bytes.fromhex(cell["style"][-6:])
    assert blue > red


def test_ratings_are_drawn_where_the_axis_says(page):
    shown = page(tournament() | {"episode": "match"})
    assert shown.rows["ratings"][1][:2] == ["strong", "+100|+90 to +130"]
    strong, fair, weak = (percent(dot["cx"]) for dot in shown.find("ratings", "circle"))
    lines = shown.find("ratings", "line")
    assert {percent(line["x1"]) for line in lines if line["class"] == "zero"} == {fair}
    assert strong - fair == pytest.approx(fair - weak, abs=0.02)
    span = next(line for line in lines if line["class"] == "span")
    ends = [100 * (percent(span[end]) - fair) / (strong - fair) for end in ("x1", "x2")]
    assert ends == pytest.approx([90, 130], abs=0.1)


def test_a_bars_area_is_its_share(page):
    bars = page(tournament()).find("score-distributions", "rect")
    areas = [percent(bar["width"]) * float(bar["height"]) for bar in bars[:3]]
    assert len(bars) == 6 * 3
    assert [area / sum(areas) for area in areas] == pytest.approx([0.4, 0.2, 0.4], abs=0.002)


def test_style_tells_shares_from_amounts(page):
    assert page(tournament()).rows["style"][:2] == [
        ["agent", "knocks", "turns a hand", "ms a move"],
        ["strong", "62.5%", "0.5", "\N{EN DASH}"],
    ]


def test_names_and_errors_stay_text_and_the_page_fetches_nothing(page, sheet):
    document = tournament((HOSTILE, "b", "c")) | {"suite": HOSTILE, "versions": {HOSTILE: HOSTILE}}
    forfeit = {"opponent": HOSTILE, "seed": 3, "deal": 8, "side": 1, "error": HOSTILE}
    document["agents"][0] |= {
        "members": [HOSTILE],
        "forfeits": 12,
        "first_forfeits": [forfeit | {"member": HOSTILE}],
    }
    for agent in document["agents"]:
        agent["style"] = {HOSTILE: 0.5}
    document["differences"] = [
        {"agent": HOSTILE, "other": HOSTILE, "against": HOSTILE, "measure": "points", "deals": 9}
        | {"mean": 1, "mean_ci": [0, 2], "p_value": 0.05}
    ]
    shown = page(document)
    assert shown.rows["forfeits"][1] == [HOSTILE, "3", "8", "1", f"{HOSTILE}|by {HOSTILE}"]
    assert f"forfeits by {HOSTILE} (12)" in shown.text
    assert not {tag for _, tag, _ in shown.tags} & {"script", "link", "img", "iframe", "object"}
    links = [value for *_, found in shown.tags for key, value in found.items() if "href" in key]
    assert links == ["#forfeits"]
    assert not re.search(r"url\(|@import", shown.text)
    row = sheet(document)[0]
    assert (row["agent"], row["suite"], row["mean_points"]) == (f"'{HOSTILE}",) * 2 + ("-5",)


def test_the_csv_has_a_row_for_each_pair_at_full_precision(sheet):
    document = tournament()
    document["results"][1] |= {"mean_points": 1 / 3, "end_reasons": {"forfeit": 1.0}}
    rows = sheet(document)
    assert [(row["agent"], row["opponent"]) for row in rows] == list(
        itertools.permutations(("weak", "strong", "fair"), 2)
    )
    assert float(rows[1]["mean_points"]) == 1 / 3
    expected = {
        "mean_points_low": "3.5",
        "rating": "100",
        "rating_high": "130",
        "end_gin": "0.25",
        "end_forfeit": "0",
        "style_knocks": "0.625",
        "style_ms_a_move": "",
        "rules": "knock_limit=7",
        "format": "1",
    }
    assert {key: rows[2][key] for key in expected} == expected


def test_a_csv_file_has_no_byte_order_mark_for_scripts_to_trip_over(sheet, tmp_path):
    sheet(tournament())
    assert (tmp_path / "sheet.csv").read_bytes().startswith(b"agent,opponent,n,")


def test_a_mixed_table_of_release_0_2_is_reported(page, sheet):
    document = json.loads((SAMPLES / "table.json").read_text())
    shown, rows = page(document), sheet(document)
    assert list(shown.rows) == ["standings", "partnerships", "differences", "forfeits"]
    for section, key in [("standings", "agents"), ("partnerships", "partnerships")]:
        ranked = sorted(document[key], key=lambda row: -row["mean_points"])
        assert [[cell.split("|")[0] for cell in row[:4]] for row in shown.rows[section][1:]] == [
            [row["name"], str(row["n"]), f"{row['win_rate']:.1%}", f"{row['mean_points']:+,.2f}"]
            for row in ranked
        ]
    assert shown.rows["forfeits"][1][0] == "faulty, greedy, random, random"
    assert "par is 50.0%" in shown.text and "0.1.0" not in rows[0]["counting"]
    assert [row["kind"] for row in rows] == ["agent"] * 3 + ["partnership"] * 4
    assert [(row["agent"], row["seats"], row["version"], row["forfeits"]) for row in rows[:4]] == [
        ("greedy", "1", "1", "0"),
        ("faulty", "1", "", "6"),
        ("random", "2", "1", "0"),
        ("greedy + faulty", "", "", ""),
    ]


def test_matches_at_a_mixed_table_are_ranked_by_wins(page):
    document = json.loads((SAMPLES / "table.json").read_text()) | {"episode": "match"}
    for agent, win_rate in zip(document["agents"], (0.2, 0.7, 0.5), strict=True):
        agent["win_rate"] = win_rate
    names = [row[0].split("|")[0] for row in page(document).rows["standings"][1:]]
    assert names == ["faulty", "random", "greedy"]


def test_a_report_of_release_0_1_says_how_it_counted(rummy, tmp_path):
    document = json.loads((SAMPLES / "results.json").read_text())
    document |= {"game": "rummy", "preset": "classic", "rules": {"players": 3}}
    (tmp_path / "old.json").write_text(json.dumps(document))
    page, sheet = tmp_path / "old.html", tmp_path / "old.csv"
    flags = ["--html", page, "--csv", sheet, "--no-replays"]
    _, out, _ = rummy("report", tmp_path / "old.json", *flags)
    for text in (out, page.read_text(), sheet.read_text()):
        assert "half a win for every seat" in text and "par is" not in text
    rows = list(csv.DictReader(sheet.read_text("utf-8").splitlines()))
    assert {row["agent"]: row["version"] for row in rows} == {"scripted": "", "random": "1"}
    assert float(rows[0]["win_rate"]) == document["results"][0]["win_rate"]


def test_an_old_files_worst_episode_gets_the_error_of_its_own_forfeit(load):
    document = tournament()
    forfeit = {"opponent": "fair", "seed": 3, "deal": 17, "side": 1, "error": "mine"}
    others = [forfeit | {"side": 0, "error": "other side"}, forfeit | {"deal": 2, "error": "2"}]
    document["agents"][0] |= {"forfeits": 3, "first_forfeits": [*others, forfeit]}
    errors = [result.worst[0].get("error") for result in load(document).results]
    assert errors == [None, "mine", None, None, None, None]


def test_a_reports_work_grows_as_its_rows_do(page, monkeypatch):
    around, counts = Axis.around, []
    monkeypatch.setattr(Axis, "around", lambda ends: counts.append(len(ends)) or around(ends))

    def numbers_read_per_row(size):
        counts.clear()
        page(document := tournament([f"agent {n}" for n in range(size)], range(size)))
        return sum(counts) / len(document["results"])

    assert numbers_read_per_row(8) <= numbers_read_per_row(4)


def test_namesakes_keep_their_own_results(page, sheet):
    document = tournament(("twin", "twin", "other"))
    assert [row["rating"] for row in sheet(document)] == ["-100"] * 2 + ["100"] * 2 + ["0"] * 2
    assert win_rates(page(document))[1] == ["twin", "", "65.0%", "80.0%"]


def test_a_file_with_results_alone_is_reported(tmp_path, rummy):
    document = tournament(("twin", "twin", "other"))
    del document["agents"], document["suite"]
    document["versions"] = document["differences"] = None
    for entry, key in itertools.product(document["results"], ("histogram", "forfeits", "worst")):
        del entry[key]
    document["results"][0] |= {"histogram": None, "worst": None}
    (tmp_path / "old.json").write_text(json.dumps(document))
    status, output, _ = rummy("report", tmp_path / "old.json", "--html", tmp_path / "page.html")
    assert (status, "knock_limit=7" in output) == (0, True)
    assert list(Page(tmp_path / "page.html").rows) == ["standings", "win-matrix", "every-pair"]


@pytest.mark.parametrize(
    ("words", "encoding"), [("expert --differences", "utf-8-sig"), ("--table", "utf-16")]
)
def test_report_gives_what_evaluate_gave(tmp_path, monkeypatch, rummy, words, encoding):
    monkeypatch.chdir(tmp_path)
    flags = ["--hands", 20, "--json", "r.json", "--html", "a.html", "--csv", "a.csv"]
    status, printed, _ = rummy(
        "evaluate", "greedy", "random", *words.split(), *flags, "--no-replays"
    )
    saved = tmp_path / "r.json"
    text = json.dumps(json.loads(saved.read_text(), parse_int=float), indent=1)
    saved.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    flags = ["--html", "b.html", "--csv", "b.csv", "--no-replays"]
    assert rummy("report", saved, *flags) == (status, printed, "")
    for kind in ("html", "csv"):
        assert (tmp_path / f"a.{kind}").read_bytes() == (tmp_path / f"b.{kind}").read_bytes()
    assert not list(tmp_path.glob("*-replays"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(format=3), "format 3"),
        (lambda d: d.pop("format"), "missing required field `format`"),
        (lambda d: d.update(results=[]), "holds no results"),
        (lambda d: d.update(game="poker"), "unknown game 'poker'"),
        (lambda d: d["results"][2].pop("n"), "field `n` - at `$.results[2]`"),
        (lambda d: d["results"][1].update(win_rate=65), "at `$.results[1].win_rate`"),
        (
            lambda d: d["results"][0].update(mean_points=float("nan")),
            "at `$.results[0].mean_points`",
        ),
        (lambda d: d["results"][0].update(win_rate_ci=[0.6, 0.4]), "must be [low, high]"),
        (lambda d: d["results"][0]["histogram"]["counts"].pop(), "one more edge"),
        (lambda d: d["results"].append(d["results"][0]), "is repeated"),
        (lambda d: d["agents"][0].update(name="renamed"), "its results name 'weak'"),
        (
            lambda d: d["agents"][1]["style"].update(knocks="high"),
            "got `str` - at `$.agents[1].style",
        ),
        (lambda d: d["agents"][1]["style"].clear(), "agents[1].style must have the labels"),
        (lambda d: d["agents"][1].update(forfeits=2), "no first_forfeits"),
        (lambda d: d.update(kind="table", agents=[]), "holds no results"),
        (
            lambda d: d["agents"][1].update(
                forfeits=1, first_forfeits=[{"seed": 3, "deal": 8, "side": 1, "error": "no"}]
            ),
            "need an opponent or a seating",
        ),
    ],
)
def test_an_edited_file_is_one_line_and_nothing_is_written(tmp_path, rummy, change, message):
    change(document := tournament())
    (tmp_path / "r.json").write_text(json.dumps(document))
    status, output, errors = rummy("report", tmp_path / "r.json", "--csv", tmp_path / "r.csv")
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert "r.json" in errors and message in errors
    assert not (tmp_path / "r.csv").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("absent.json", "cannot read"),
        ("cut.json", "line 3"),
        ("r.json --html ./r.json", "a file of their own"),
        ("r.json --html out --csv out", "a file of their own"),
        ("r.json --html out --csv .", "cannot write"),
    ],
)
def test_wrong_paths_lose_nothing(tmp_path, monkeypatch, rummy, words, message):
    monkeypatch.chdir(tmp_path)
    text = json.dumps(tournament(), indent=2)
    (tmp_path / "r.json").write_text(text)
    (tmp_path / "cut.json").write_text(text[:25])
    status, _, errors = rummy("report", *words.split())
    assert (status, message in errors) == (2, True)
    assert (tmp_path / "r.json").read_text() == text
    assert not (tmp_path / "out").exists()
