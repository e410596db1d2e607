import pytest

from tests.support.programs import Program


@pytest.fixture
def program(tmp_path):
    """No process of this program may be left after a test."""
    program = Program(tmp_path / "messages.jsonl")
    yield program
    assert not program.survivors()
