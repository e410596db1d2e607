import pytest

import agents
from agents._cli import main


@pytest.fixture(scope="session")
def tiny():
    """Settings for a run of a second or two."""
    return {"n_envs": 32, "n_steps": 8, "batch_size": 64, "eval_hands": 8, "threads": 1}


@pytest.fixture(scope="session")
def run(tmp_path_factory, tiny):
    """A finished run of gin, preset eaai. Copy it before changing it."""
    out = tmp_path_factory.mktemp("runs") / "gin"
    return agents.train("gin", out=out, preset="eaai", steps=1024, evaluations=2, **tiny)


@pytest.fixture
def rummy(capsys):
    """Run the command line; gives the exit status, the output and the errors."""

    def call(*words):
        status = main([str(word) for word in words])
        return status, *capsys.readouterr()

    return call
