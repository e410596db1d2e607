import pytest


@pytest.fixture(autouse=True)
def no_curves(monkeypatch):
    """Drawing the curve takes longer than a brief run. The shared fixture `run` still draws it."""
    monkeypatch.setattr("agents.training.run.run_folder._plot_curve", lambda *_: b"a curve")
