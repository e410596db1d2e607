import os
import re
import sys
from pathlib import Path

import pytest

# Compiled code has no bounds checks unless numba sees this when it is first imported.
assert "numba" not in sys.modules or "NUMBA_BOUNDSCHECK" in os.environ
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")

pytest.register_assert_rewrite("tests.support")

_ENGINES = re.compile("european|rummy500|three_thirteen|indian|kalooki51|kalooki|canasta|trio")

# What `-m quick` runs: each game's rules, the pins, and a sample of every other layer.
_QUICK = """
    test_layout.py jit/test_hooks.py jit/test_bounds_checks.py
    core/test_batch.py core/test_errors.py core/test_no_observation.py
    display/test_guide_examples.py display/test_narration.py display/test_showdown_examples.py
    games/test_gin.py games/test_rummy.py games/test_rummy500.py games/test_three_thirteen.py
    games/test_indian.py games/test_kalooki.py games/test_kalooki51.py games/test_canasta.py
    games/test_trio.py
    records/test_records.py envs/test_contracts.py envs/test_vector.py
    players/test_gin_baselines.py players/test_loading.py players/test_own_agents.py
    arena/test_intervals.py
    training/test_env.py training/test_optimizer.py training/test_rollouts.py
    training/test_settings.py training/test_self_play.py
    apps/test_play_terminal.py apps/test_reports.py
    release/test_pins.py
"""
# Within those files, the tests that try every line of play against an oracle.
_SLOW = re.compile("test_the_masks_(allow_exactly|follow_the_rules)|test_every_end_of_a_turn")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    quick = {Path(__file__).parent / name for name in _QUICK.split()}
    assert all(path.exists() for path in quick)
    for item in items:
        if item.path in quick and not _SLOW.match(item.name):
            item.add_marker(pytest.mark.quick)
        # One worker takes all of a game's tests, so that only one compiles it.
        if found := _ENGINES.findall(item.nodeid):
            engine = "kalooki51" if "european" in found else found[-1]
            item.add_marker(pytest.mark.xdist_group(engine))


@pytest.fixture(scope="session", autouse=True)
def seeded_evaluations():
    """An evaluation that names no seed gets 0, so that no test depends on luck."""
    from agents.arena.run import seeds

    fresh_seed, seeds.fresh_seed = seeds.fresh_seed, lambda: 0
    yield fresh_seed
    seeds.fresh_seed = fresh_seed


@pytest.fixture
def fresh_seeds(seeded_evaluations, monkeypatch):
    """Draw seeds as for users."""
    monkeypatch.setattr("agents.arena.run.seeds.fresh_seed", seeded_evaluations)


@pytest.fixture(scope="session")
def tiny():
    """Settings for a run of a second or two."""
    return {"n_envs": 32, "n_steps": 8, "batch_size": 64, "eval_hands": 8, "threads": 1}


@pytest.fixture(scope="session")
def run(tmp_path_factory, tiny):
    """A finished run of gin, preset eaai. Copy it before changing it."""
    import agents

    out = tmp_path_factory.mktemp("runs") / "gin"
    return agents.train("gin", out=out, preset="eaai", steps=1024, evaluations=2, **tiny)


@pytest.fixture
def rummy(capsys):
    """Run the command line; gives the exit status, the output and the errors."""
    from agents.cli import main

    def call(*words):
        status = main([str(word) for word in words])
        return status, *capsys.readouterr()

    return call
