import pytest


@pytest.fixture
def few_cost_worlds(monkeypatch):
    """A replay's costs take most of its time, and most tests do not read them."""
    monkeypatch.setattr("agents.apps.replay.costs.DEFAULT_WORLDS", 2)
