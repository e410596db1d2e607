import json

import numpy as np
import pytest
from scipy import stats

from agents.apps.reports.curves import Measure, curve_of
from agents.apps.reports.runs import group_by_method, read_runs
from agents.training.config.settings import Config

POINTS = Measure("steps", "mean_points")


@pytest.fixture
def save(tmp_path, monkeypatch):
    """Write a run folder whose points against greedy are, by step, those given."""
    monkeypatch.chdir(tmp_path)

    def saved(name, points, **settings):
        folder = tmp_path / name
        folder.mkdir(parents=True)
        (folder / "config.toml").write_text(Config.of(settings).toml())
        evaluations = [
            {
                "steps": steps,
                "seconds": steps * 3,
                "against": {
                    "greedy": {
                        "win_rate": 0.5 + mean / 100,
                        "win_rate_ci": [0, 1],
                        "mean_points": mean,
                        "mean_points_ci": [mean - 1, mean + 2],
                    }
                },
            }
            for steps, mean in points.items()
        ]
        (folder / "progress.json").write_text(json.dumps({"format": 1, "evaluations": evaluations}))
        return folder

    return saved


def labels(*folders):
    return [group.label for group in group_by_method(read_runs(folders))]


def test_the_band_is_students_interval_over_the_range_that_all_seeds_cover(save):
    folders = [
        save("a", {10: 0, 30: 20}, seed=1),
        save("b", {20: 4, 30: 6, 50: 9}, seed=2),
        save("c", {10: 1, 20: 7, 40: 15}, seed=3),
    ]
    (group,) = group_by_method(read_runs(folders))
    curve = curve_of(group, "greedy", POINTS)
    seeds = np.array([[10, 4, 7], [20, 6, 11]])
    low, high = stats.t.interval(0.95, 2, seeds.mean(axis=1), stats.sem(seeds, axis=1))
    np.testing.assert_allclose(curve, [[20, 30], seeds.mean(axis=1), low, high], atol=1e-3)
    wins = curve_of(group, "greedy", Measure("minutes", "win_rate"))
    np.testing.assert_allclose([wins.x, wins.mean], [[1, 1.5], 0.5 + seeds.mean(axis=1) / 100])


def test_one_run_keeps_its_own_interval(save):
    (group,) = group_by_method(read_runs([save("a", {10: 5})]))
    np.testing.assert_array_equal(curve_of(group, "greedy", POINTS), [[10], [5], [4], [7]])


def test_runs_group_by_all_but_the_seed_and_count_once(save, tmp_path):
    first = save("sweep/usual/1", {10: 0}, seed=1)
    save("sweep/usual/2", {10: 0}, seed=2)
    save("sweep/usual/.3.unfinished", {10: 0}, seed=3)
    save("sweep/z", {10: 0}, seed=1, rules={"knock_limit": 5})
    assert labels(tmp_path / "sweep", first) == [
        "knock_limit=10 (2 seeds)",
        "knock_limit=5 (seed 1)",
    ]


def test_a_label_leaves_out_what_a_preset_or_self_play_implies(save):
    usual = save("a", {10: 0})
    assert labels(usual, save("b", {10: 0}, preset="online", opponent="self")) == [
        "preset=standard, observation=cards, opponent=greedy (seed 0)",
        "preset=online, observation=any_table, opponent=self (seed 0)",
    ]
    assert labels(usual, save("c", {10: 0}, game="rummy")) == ["gin (seed 0)", "rummy (seed 0)"]


@pytest.mark.parametrize("is_old", [False, True])
def test_a_run_that_counted_a_draw_as_half_a_win_is_named(save, rummy, monkeypatch, is_old):
    monkeypatch.setattr("agents.apps.reports.curves.write_curves", lambda *_: None)
    path = save("a", {10: 0}, game="rummy", rules={"players": 3}) / "progress.json"
    if not is_old:
        path.write_text(path.read_text().replace('"steps"', f'"par": {1 / 3}, "steps"'))
    status, _, errors = rummy("plot", "a", "--y", "wins")
    assert (status, "a counted a draw as 50% of a win" in errors) == (0, is_old)


def test_a_name_is_no_formula_and_a_run_with_no_evaluation_is_named(save, rummy, tmp_path):
    save("a", {10: 0, 20: 1}, opponent="$\\bad$")
    save("b", {10: 0, 20: 1})
    save("young", {}, seed=1)
    status, _, errors = rummy("plot", ".", "--out", "c.svg")
    assert status == 0
    assert "young" in errors
    assert "opponent=$\\bad$ (seed 0)" in (tmp_path / "c.svg").read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("absent", "no run folder absent"),
        ("empty", "it has no config.toml"),
        ("young", "no evaluation has been made yet"),
        ("a copy", "the same seed"),
        ("a late", "have no common range of steps"),
        ("a --against nobody", "choose from greedy"),
        ("a --out a/config.toml", "must end in one of .png"),
        ("edited", "at `$.evaluations[0].against[...].mean_points`"),
        ("cut", "not a valid progress file"),
    ],
)
def test_bad_input_is_one_line(save, rummy, tmp_path, words, message):
    save("a", {10: 0})
    save("copy", {10: 0})
    save("late", {20: 0}, seed=1)
    save("young", {})
    save("edited", {10: float("nan")})
    (save("cut", {10: 0}) / "progress.json").write_text('{"format": 1, "eval')
    (tmp_path / "empty").mkdir()
    (tmp_path / "edited/progress.json").write_text(
        (tmp_path / "edited/progress.json").read_text().replace('"win_rate": NaN', '"win_rate": 0')
    )
    status, _, errors = rummy("plot", *words.split())
    assert (status, errors.count("\n")) == (2, 1)
    assert message in errors
    assert not (tmp_path / "curves.png").exists()


def test_a_label_names_no_observation_where_both_networks_read_the_same(save):
    runs = save("a", {10: 1}, gamma=0.5), save("b", {10: 1}, gamma=0.9, observation="cards")
    assert labels(*runs) == ["gamma=0.5 (seed 0)", "gamma=0.9 (seed 0)"]
