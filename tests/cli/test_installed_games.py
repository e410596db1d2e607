"""A package registers a game by an entry point. These run in fresh processes, as commands do."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
COMMANDS = """
import sys
from agents.cli import main
print([main(line.split()) for line in sys.argv[1:]])
"""


@pytest.fixture
def python(tmp_path):
    """Runs a program beside packages that declare these entry points, one each."""

    def run(entry_points, *words):
        for number, line in enumerate(entry_points):
            (folder := tmp_path / f"package{number}-1.dist-info").mkdir(exist_ok=True)
            (folder / "METADATA").write_text(f"Name: package{number}\nVersion: 1\n")
            (folder / "entry_points.txt").write_text(f"[rummy_env.games]\n{line}\n")
        paths = [str(tmp_path), str(ROOT), *filter(None, [os.environ.get("PYTHONPATH")])]
        done = subprocess.run(
            [sys.executable, "-c", *words],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
            input="draw stock\nquit\n",
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout, done.stderr

    return run


@pytest.mark.exhaustive
def test_the_commands_and_their_workers_play_trio(python, tmp_path):
    # An agent of one's own is played in worker processes, which must find the game too.
    (tmp_path / "first.py").write_text("def play(view):\n    return view.legal_actions()[0]\n")
    printed, errors = python(
        ["trio-v2 = tests.trio"],
        COMMANDS,
        "evaluate --game trio first.py:play expert --hands 8 --workers 1 --processes --strict "
        "--json r.json",
        "dataset --game trio expert --hands 1 --out d.parquet --records games.jsonl",
        "replay games.jsonl",
        "play --game trio --terminal --seed 1",
    )
    assert printed.endswith("[0, 0, 0, 0]\n"), errors
    assert json.loads((tmp_path / "r.json").read_text())["game"] == "trio"
    assert (tmp_path / "games.html").exists() and list(tmp_path.glob("records/trio-*.jsonl"))


def test_trio_has_its_ids_before_it_is_imported(python):
    program = """
import sys, gymnasium, pettingzoo, rummy_env
print("tests.trio" in sys.modules)
print(gymnasium.make("rummy_env/Trio-v2").unwrapped.setup.version)
print(pettingzoo.make("aec", "rummy_env/trio-v2").unwrapped.setup.game)
"""
    assert python(["trio-v2 = tests.trio"], program)[0] == "False\ntrio-v2\ntrio\n"


def test_a_broken_package_says_what_is_wrong_and_harms_no_other_game(python, tmp_path):
    sources = {
        "crashing": "1 / 0",
        "empty": "",
        "wrong": "SPEC = 7",
        "lonely": "from rummy_env.games.gin.spec import SPEC",
    }
    for name, source in sources.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "spec.py").write_text(source)
    declared = [f"{name} = {name}" for name in [*sources, "missing"]]
    declared += ["gin = crashing", "My Game = empty", "twice = empty", "twice = wrong"]
    games = [*sources, "missing", "twice", "gin"]
    commands = [f"evaluate --game {game} greedy random --hands 2 --workers 1" for game in games]
    printed, errors = python(declared, COMMANDS, *commands)
    assert printed.endswith("[2, 2, 2, 2, 2, 2, 0]\n") and "Traceback" not in errors
    for words in [
        "the game crashing cannot be loaded from crashing.spec: ZeroDivisionError",
        "'empty.spec' has no attribute 'SPEC'",
        "the SPEC of the game wrong must be a GameSpec, not 7",
        "the game lonely cannot be loaded from lonely.baselines",
        "No module named 'missing'",
        "the game 'gin' of crashing is left out",
        "the game 'My Game' of empty is left out",
        "empty and wrong both claim it",
    ]:
        assert words in errors
