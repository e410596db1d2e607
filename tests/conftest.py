import gc
import os
import re
import sys

import pytest

# Compiled code has no bounds checks unless numba sees this when it is first imported.
assert "numba" not in sys.modules or "NUMBA_BOUNDSCHECK" in os.environ
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")

# Many tests expect the same weights from the same seed, which a GPU does not give.
os.environ.setdefault("CUDA_VISIBLE_DEVICES", "")

# torch and numba make millions of objects that stay, and the collector would keep walking them.
gc.set_threshold(100_000, 10, 100)

pytest.register_assert_rewrite("tests.support")

_ENGINES = re.compile(
    "european|rummy500|three_thirteen|indian|kalooki51|kalooki|canasta|trio|rummy"
    "|(?<![a-z])gin(?![a-z])"
)


def _group_of(item):
    """One worker takes a whole group, so that only one compiles a game, starts the browser or
    builds a file's fixtures."""
    if "browser" in item.fixturenames:
        return "browser"
    if found := _ENGINES.findall(item.nodeid):
        return "kalooki51" if "european" in found else found[-1]
    return item.nodeid.partition("::")[0]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if usual := item.get_closest_marker("exhaustive_beyond"):
            parameters = item.callspec.params
            if parameters.get("name", parameters.get("variant")) not in usual.args:
                item.add_marker(pytest.mark.exhaustive)
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(_group_of(item)))


def pytest_unconfigure():
    gc.freeze()  # Python would walk every object several times as it exits.


@pytest.fixture(scope="session", autouse=True)
def seeded_evaluations():
    """An evaluation that names no seed gets 0, so that no test depends on luck."""
    from agents.arena.run import schedule

    fresh_seed, schedule.fresh_seed = schedule.fresh_seed, lambda: 0
    yield fresh_seed
    schedule.fresh_seed = fresh_seed


@pytest.fixture
def fresh_seeds(seeded_evaluations, monkeypatch):
    """Draw seeds as for users."""
    monkeypatch.setattr("agents.arena.run.schedule.fresh_seed", seeded_evaluations)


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
def few_hint_worlds(monkeypatch):
    monkeypatch.setattr("agents.apps.table.advice._MIN_WORLDS", 4)
    monkeypatch.setattr("agents.apps.table.advice._MAX_WORLDS", 4)


@pytest.fixture
def rummy(capsys):
    """Run the command line; gives the exit status, the output and the errors."""
    from agents.cli import main

    def call(*words):
        status = main([str(word) for word in words])
        output, errors = capsys.readouterr()
        # Whether a game is compiled by now depends on the tests that ran before.
        return status, output, re.sub(r"rummy-env: compiling .*\n", "", errors)

    return call
