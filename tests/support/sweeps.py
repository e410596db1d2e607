"""A sweep runs a quick sample by default, and in full among the exhaustive tests."""

import pytest

quick_and_full = pytest.mark.parametrize(
    "is_full",
    [pytest.param(False, id="quick"), pytest.param(True, id="full", marks=pytest.mark.exhaustive)],
)


def quick_for(quick, cases):
    """Return the cases as parameters, with all but the `quick` ones marked as exhaustive."""
    return [pytest.param(c, marks=() if c in quick else pytest.mark.exhaustive) for c in cases]
