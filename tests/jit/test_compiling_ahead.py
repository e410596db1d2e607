"""`rummy compile`, in fresh processes with a cache of their own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

USE_GIN = """
import agents, rummy_env
for observation in ("planes", "features", "cards"):
    batch = rummy_env.Batch("gin", 4, observation=observation)
    batch.reset(), batch.step(batch.random_actions())
env = rummy_env.env("gin", episode="match", render_mode="ansi")
env.reset(), env.last(), env.render(), env.unwrapped.game.view().sample_world(0)
agents.evaluate("gin", ["ppo", "search:worlds=2", "expert", "patient"], hands=2)
batch = rummy_env.Batch("gin", 4, history=8)
batch.reset(), batch.step(batch.random_actions()), batch.views().history
batch.views().sample_worlds(2).play_out(agents.load("expert", "gin"))
seat = rummy_env.Follower("gin")
for event in env.unwrapped.game.events(0):
    seat.see(event)
seat.view().sample_world(0).events(1)
"""


def python(*words, **variables):
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "0"} | variables
    return subprocess.run([sys.executable, *words], env=environment, capture_output=True, text=True)


def compile_ahead(*games, **variables):
    program = "import sys; from agents.cli import main; sys.exit(main())"
    return python("-c", program, "compile", *games, **variables)


@pytest.mark.exhaustive
def test_nothing_is_left_to_compile_and_it_plays_as_pinned(tmp_path):
    """This is the one test of code without bounds checks, which is what users run."""
    cache = {"NUMBA_CACHE_DIR": str(tmp_path)}
    ahead = compile_ahead("gin", **cache)
    assert (ahead.returncode, ahead.stdout) == (0, "gin is compiled\n")
    assert "compiling gin's rules" in ahead.stderr
    later = python("-c", USE_GIN, **cache)
    assert (later.returncode, later.stderr) == (0, "")
    pins = Path(__file__).parents[1] / "release" / "test_pins.py"
    pinned = python("-m", "pytest", "-q", "-k", "gin", pins, **cache)
    assert pinned.returncode == 0, pinned.stdout


@pytest.mark.parametrize(
    ("games", "variables", "cause"),
    [(["gin", "jin"], {}, "jin"), (["gin"], {"NUMBA_DISABLE_JIT": "1"}, "NUMBA_DISABLE_JIT")],
)
def test_it_refuses_before_any_work(games, variables, cause):
    refused = compile_ahead(*games, **variables)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert cause in refused.stderr
