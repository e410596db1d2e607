import json

import pytest

import agents


def test_evaluate_prints_a_table_and_writes_the_json(rummy, tmp_path):
    path = tmp_path / "new" / "results.json"
    words = f"--game rummy Greedy --players 3 random --rule ace_value=11 --hands 30 --json {path}"
    status, out, _ = rummy("evaluate", *words.split(), "--seed", 5)
    document = json.loads(path.read_text())
    assert status == 0
    assert (document["format"], document["game"], document["seed"]) == (2, "rummy", 5)
    assert (document["rules"]["players"], document["rules"]["ace_value"]) == (3, 11)
    assert "rummy_env" in document["versions"]
    options = {"hands": 30, "seed": 5, "players": 3, "ace_value": 11}
    expected = agents.evaluate("rummy", ["Greedy", "random"], **options)
    for written, result in zip(document["results"], expected, strict=True):
        assert (written["agent"], written["opponent"]) == (result.agent, result.opponent)
        assert (written["n"], written["win_rate"]) == (30, result.win_rate)
        assert written["mean_points_ci"] == list(result.mean_points_ci)
        assert f"{result.mean_points:+.2f}" in out
    assert "stalled" in out


def test_train_ends_with_a_report_on_every_baseline(rummy, tmp_path):
    flags = "--steps 256 --n-envs 32 --n-steps 8 --eval-hands 8 --threads 1 --rule wall_size=10"
    status, out, _ = rummy("train", "--out", tmp_path, *flags.split())
    assert status == 0
    assert "wall_size=10" in out
    assert all(out.count(f"  {name} ") == 1 for name in agents.baselines("gin"))
    assert out.count("met greedy in training.") == 1


def test_exploit_starts_from_ppo_and_reports_its_bound(rummy, tmp_path):
    flags = "--steps 256 --n-envs 32 --n-steps 8 --eval-hands 8 --matches 60 --learning-rate 1e-5"
    folder, path = tmp_path / "run", tmp_path / "bound.json"
    status, out, _ = rummy("exploit", "greedy", "--out", folder, "--json", path, *flags.split())
    (result,) = json.loads(path.read_text())["results"]
    assert (status, result["opponent"], result["n"]) == (0, "greedy", 60)
    assert result["win_rate_ci"][0] > 0.5
    assert f"at least {result['win_rate']:.1%}" in out


def test_an_exploiter_that_loses_gives_no_bound(rummy, tmp_path):
    flags = "--steps 256 --n-envs 32 --n-steps 8 --eval-hands 8 --hands 20 --card-width 8"
    _, out, _ = rummy("exploit", "expert", "--out", tmp_path / "run", *flags.split())
    assert "found no weakness of expert: it wins -" in out and "at least" not in out


@pytest.mark.parametrize(
    "command",
    [
        "evaluate ppo greedy",
        "evaluate --table ppo greedy",
        "exploit ppo",
        "train --opponent ppo",
        "dataset ppo --out moves.parquet",
    ],
)
def test_every_command_refuses_ppo_under_untried_rules(command, rummy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, _, errors = rummy(*command.split(), "--rule", "gin_bonus=1000")
    (error,) = [line for line in errors.splitlines() if "compiling" not in line]
    assert status == 2 and not any(tmp_path.glob("**/*.*"))
    assert error.startswith("rummy: error: ppo was trained on preset standard")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("", "required"),
        ("dance", "train"),
        ("evaluate --game poker greedy random", "choose from rummy, gin"),
        ("evaluate --preset vegas greedy random", "choose from standard, online"),
        ("evaluate --rule knock=3 greedy random", "knock_limit"),
        ("evaluate --rule knock_limit=11 greedy random", "0 to 10, upcard"),
        ("evaluate --rule knock_limit greedy random", "name=value"),
        ("evaluate --rule game=gin greedy random", "not a rule"),
        ("evaluate --players 3 greedy random", "choose from 2"),
        ("evaluate --game rummy patient greedy", "choose from random, greedy, expert"),
        ("evaluate greedy", "two agents"),
        ("evaluate greedy random --hands -4", "hands must be"),
        ("evaluate greedy random --hands lots", "--hands"),
        ("evaluate greedy random --seed -1", "seed must be"),
        ("evaluate greedy random --json .", "cannot write"),
        ("evaluate greedy .", "holds no checkpoint"),
        ("train --game poker", "choose from rummy, gin"),
        ("train --steps 0", "steps must be"),
        ("train --steps 5 --minutes 1", "not both"),
        ("train --policy cnn", "choose from cards, mlp"),
        ("train --config missing.toml", "cannot read the config missing.toml"),
        ("train --resume", "no run"),
        ("train --device abacus", "choose from auto, cpu, cuda"),
        ("train --opponent self --mix greedy", "agent=share"),
        ("train --opponent self --mix nobody=1", "unknown gin agent"),
        ("evaluate search:depth=3 greedy", "choose from worlds, seed, threads"),
        ("evaluate search:worlds=0 greedy", "worlds must be"),
        ("evaluate --game rummy --players 3 ppo:version=1 greedy", "plays with 2 players"),
        ("exploit nobody", "unknown gin agent"),
        ("exploit greedy --matches 0", "matches must be"),
        ("bench --seconds 0", "more than 0"),
        ("bench --rounds 0", "rounds must be a whole number from 1"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(rummy, tmp_path, monkeypatch, command, message):
    monkeypatch.chdir(tmp_path)
    status, out, errors = rummy(*command.split())
    errors = [line for line in errors.splitlines() if not line.startswith("rummy-env: compiling")]
    assert (status, out, len(errors)) == (2, "", 1)
    assert message in errors[0]
    assert not list(tmp_path.iterdir())
