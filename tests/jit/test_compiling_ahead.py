"""`rummy compile`, in fresh processes."""

import os
import subprocess
import sys

import pytest

USE_GIN = """
import agents, rummy_env
for observation in ("planes", "features", "cards"):
    batch = rummy_env.Batch("gin", 4, observation=observation)
    batch.reset(), batch.step(batch.random_actions())
env = rummy_env.env("gin", episode="match", render_mode="ansi")
env.reset(), env.last(), env.render(), env.unwrapped.game.view().sample_world(0)
env.step(env.unwrapped.game.legal_actions()[0])
many = rummy_env.RummyVectorEnv("gin", 3)
many.reset(), many.step(many.action_space.sample())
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
    environment = os.environ | variables
    return subprocess.run([sys.executable, *words], env=environment, capture_output=True, text=True)


def compile_ahead(*games, **variables):
    program = "import sys; from agents.cli import main; sys.exit(main())"
    return python("-c", program, "compile", *games, **variables)


@pytest.mark.exhaustive
def test_nothing_is_left_to_compile():
    """An entry point looks in the cache before it compiles, so none may look after it has run."""
    ahead = compile_ahead("gin")
    assert (ahead.returncode, ahead.stdout) == (0, "gin is compiled\n")
    program = """
from agents.apps.compiling import compile_game
from rummy_env.jit import cache
compile_game("gin")
load = cache._Files.load
cache._Files.load = lambda files, key: print(files._name) or load(files, key)
"""
    later = python("-c", program + USE_GIN + "rummy_env.Game('rummy')")
    assert later.returncode == 0, later.stderr
    assert later.stdout.split() == ["deal", "look"]  # Only rummy's, which show that the spy works.


def test_it_refuses_an_unknown_game_before_any_work(rummy):
    status, out, err = rummy("compile", "gin", "jin")
    assert (status, out) == (2, "") and "jin" in err


def test_it_refuses_when_nothing_would_be_kept():
    refused = compile_ahead("gin", NUMBA_DISABLE_JIT="1")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "NUMBA_DISABLE_JIT" in refused.stderr
